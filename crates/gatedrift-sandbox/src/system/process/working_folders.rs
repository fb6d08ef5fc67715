//! The folders in which processes work, on a system that has no `/proc`.

use std::process::Command;

use camino::Utf8PathBuf;
use nix::unistd::Pid;

use super::bounded::OutputWithin;

/// Those of `parent`'s children, among the processes that two arguments of `lsof` select.
pub(super) fn of_children(
    lsof: &str,
    parent: Pid,
    selection: [&str; 2],
) -> Vec<(Pid, Utf8PathBuf)> {
    let mut command = Command::new(lsof);
    let output = command.args(["-a", "-d", "cwd", "-FpRn"]).args(selection).quick_output();
    let output = output.map(|output| output.stdout).unwrap_or_default();
    let (mut found, mut process, mut its_parent) = (Vec::new(), None, None);
    // Each line is one field, named by its first letter.
    for line in String::from_utf8_lossy(&output).lines() {
        match line.split_at_checked(1) {
            Some(("p", pid)) => process = pid.parse().ok().map(Pid::from_raw),
            Some(("R", pid)) => its_parent = pid.parse().ok().map(Pid::from_raw),
            Some(("n", folder)) if its_parent == Some(parent) => {
                found.extend(process.map(|pid| (pid, folder.into())));
            }
            _ => {}
        }
    }
    found
}

#[test]
fn a_child_is_found_with_its_folder_and_only_under_its_parent() {
    let Ok(lsof) = which::which_in("lsof", Some("/usr/sbin:/usr/bin"), "/") else {
        assert!(std::env::var_os("CI").is_none(), "CI lacks lsof");
        return eprintln!("skipped: needs lsof");
    };
    let temp = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    let dir = Utf8PathBuf::try_from(temp.path().canonicalize().unwrap()).unwrap();
    let mut child = Command::new("sleep").arg("600").current_dir(&dir).spawn().unwrap();
    let pid = Pid::from_raw(child.id().cast_signed());
    let under = |parent| of_children(lsof.to_str().unwrap(), parent, ["-p", &pid.to_string()]);
    let found = [Pid::this(), Pid::from_raw(1)].map(under);
    child.kill().and(child.wait()).unwrap();
    assert_eq!(found, [vec![(pid, dir)], vec![]]);
}
