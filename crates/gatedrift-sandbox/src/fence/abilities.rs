//! What the bridge can do on this machine: trace the host, and answer for outside names.

use std::process::Command;
use std::{env, fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::Scope;
use nix::unistd::{User, getgid, getuid};

use super::view::{Layer, View};
use super::{Fence, ISOLATION};
use crate::dirs::FENCED_ROOT;
use crate::protocol::{Abilities, BRIDGE, BridgeSettings};
use crate::system::process::OutputWithin;

/// With these the bridge is root in the fence's namespace, so it can bind low ports, and can map
/// the user's own id back for the host. `--cap-add` alone is not enough, because `--dev` makes
/// bubblewrap nest a second user namespace for any other id.
const AS_ROOT: &[&str] = &[
    "--unshare-user",
    "--uid",
    "0",
    "--gid",
    "0",
    "--cap-add",
    "CAP_NET_BIND_SERVICE",
    "--cap-add",
    "CAP_SETFCAP",
];

/// The abilities that were found to work on this machine.
#[derive(Debug, Default)]
pub(crate) struct Probed {
    pub(crate) abilities: Abilities,
    /// Why an ability is missing, in the words of what failed.
    pub(crate) obstacle: Option<String>,
    /// The files under `/etc` that say how names are looked up, each with its stand-in.
    name_files: Vec<(&'static str, Utf8PathBuf)>,
}

impl Fence {
    /// `binary` is the run's copy of gatedrift, beside which the fence may keep files.
    pub(crate) fn probed(&self, binary: &Utf8Path) -> &Probed {
        self.probed.get_or_init(|| {
            let name_files = write_name_files(binary.parent().unwrap_or(binary));
            let mut probed =
                Probed { name_files: name_files.unwrap_or_default(), ..Probed::default() };
            for (tracing, names) in [(true, true), (true, false), (false, true)] {
                let abilities =
                    Abilities { tracing, names: names && !probed.name_files.is_empty() };
                match self.try_bridge(binary, abilities, &probed) {
                    Ok(()) => return Probed { abilities, ..probed },
                    Err(why) => probed.obstacle = probed.obstacle.or(Some(why)),
                }
            }
            probed
        })
    }

    fn try_bridge(
        &self,
        binary: &Utf8Path,
        abilities: Abilities,
        probed: &Probed,
    ) -> Result<(), String> {
        let (mut view, bridge) = (self.common.clone(), Utf8Path::new("/run").join(BRIDGE));
        view.set(&bridge, Layer::Cover(binary.into()));
        let mut command = Command::new(&self.bwrap);
        command.env_clear().args(ISOLATION).args(probed.apply(abilities, &mut view));
        command.args(view.arguments()).arg(bridge);
        command.arg(
            BridgeSettings::new(
                abilities,
                Scope { workspace: "/nonexistent".into(), ..Scope::default() },
            )
            .to_argument(),
        );
        // The redirection makes the tracer read a system call, which old kernels do not allow.
        match command.args(["/bin/sh", "-c", ": >/dev/null"]).quick_output() {
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().into()),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl Probed {
    /// Adds the mounts that these abilities need, and returns bubblewrap's flags for them.
    pub(super) fn apply(&self, abilities: Abilities, view: &mut View) -> &'static [&'static str] {
        if !abilities.names {
            return &[];
        }
        for (path, stand_in) in &self.name_files {
            // Where one is missing, the C library's defaults do the same.
            if let Ok(real) = Utf8Path::new(path).canonicalize_utf8() {
                view.cover(path.as_ref(), &real, stand_in.clone());
            }
        }
        AS_ROOT
    }
}

fn write_name_files(dir: &Utf8Path) -> io::Result<Vec<(&'static str, Utf8PathBuf)>> {
    let hostname = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    let switch = fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default();
    let others = switch.lines().filter(|line| !line.trim_start().starts_with("hosts"));
    let files = [
        ("/etc/hosts", format!("127.0.0.1 localhost {0}\n::1 localhost {0}\n", hostname.trim())),
        ("/etc/nsswitch.conf", others.chain(["hosts: files dns\n"]).collect::<Vec<_>>().join("\n")),
        ("/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n".into()),
    ];
    let write = |(path, content): (&'static str, String)| {
        let stand_in = dir.join(path.replace('/', "."));
        fs::write(&stand_in, content).map(|()| (path, stand_in))
    };
    files.into_iter().chain(users_with_ours()).map(write).collect()
}

/// Docker runs a container as a user that its image does not list, and `whoami` and Node then fail.
fn users_with_ours() -> Option<(&'static str, String)> {
    const USERS: &str = "/etc/passwd";
    let (uid, gid) = (getuid(), getgid());
    let others =
        fs::read_to_string(USERS).ok().filter(|_| matches!(User::from_uid(uid), Ok(None)))?;
    let name = env::var("USER").unwrap_or_else(|_| "dev".into());
    Some((USERS, format!("{others}{name}:x:{uid}:{gid}::{FENCED_ROOT}/home:/bin/bash\n")))
}
