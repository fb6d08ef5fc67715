//! Mounts overlays in a user namespace, and then becomes bubblewrap, which shows them to the trial.
//! bubblewrap can do this itself only from version 0.11.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getgid, getuid};

use super::{LOWER, MERGED, UPPER};

/// Its arguments are the loans' folders, `--`, and the command to run.
pub(crate) fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let mut parts = args.splitn(2, |arg| arg == "--");
    let (loans, command) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let error = match (mount_all(loans), command) {
        (Ok(()), []) => return ExitCode::SUCCESS,
        (Ok(()), [program, args @ ..]) => Command::new(program).args(args).exec(),
        (Err(error), _) => error,
    };
    eprintln!("cannot lend the packages: {error}");
    ExitCode::from(126)
}

fn mount_all(loans: &[OsString]) -> io::Result<()> {
    let (user, group, here) = (getuid(), getgid(), env::current_dir()?);
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    loans.iter().try_for_each(|loan| mount_one(loan.as_ref()))?;
    env::set_current_dir(here)
}

fn mount_one(loan: &Path) -> io::Result<()> {
    // With relative names, no comma or colon in a path needs escaping.
    env::set_current_dir(loan)?;
    // `volatile` saves a sync of the whole disk, but its work folder serves only one mount.
    let work = tempfile::tempdir_in(".")?.keep();
    let work = work.file_name().unwrap_or_default().display();
    let options = format!("lowerdir={LOWER},upperdir={UPPER},workdir={work},userxattr,volatile");
    Ok(mount(Some("overlay"), MERGED, Some("overlay"), MsFlags::empty(), Some(&*options))?)
}
