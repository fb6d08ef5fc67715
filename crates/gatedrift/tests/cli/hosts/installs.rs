//! A host starts in the fence however it was installed, and the fence says why it cannot work.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Outcome, Project, SAYS_DONE, can_fence};

/// A turn of Codex's stream, in which it says what `$words` holds.
const TURN: &str = r#"
echo '{"type":"item.completed","item":{"type":"agent_message","text":"'"$words"'"}}'
echo '{"type":"turn.completed"}'
"#;

/// A user whose HOME holds these bash scripts, and a private file.
fn home_with(scripts: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (path, body) in scripts {
        project.script(project.home.join(path).as_str(), body);
    }
    project.write(project.home.join(".local/bin/codex-notes.txt").as_str(), "private");
    project
        .scenario("s", SAYS_DONE)
        .one_tier("host = 'codex'\nmodel = 'm'\nenv.CODEX_API_KEY = 'made-up'");
    project
}

/// Runs the host that is found in this folder of HOME.
#[track_caller]
fn assert_starts(project: &Project, on_path: &str) {
    let mut run = project.command(&["run", "matrix.toml", "--out=out", "--fence=on"]);
    Outcome::of(run.env("PATH", format!("{}/{on_path}:/usr/bin:/bin", project.home))).exits(0);
}

#[test]
fn a_helper_beside_the_program_is_there_but_its_other_neighbours_are_not() {
    if !can_fence() {
        return;
    }
    let codex = format!("[[ -e $0-notes.txt ]] || words=$(\"$0-code-mode-host\"){TURN}");
    let project = home_with(&[
        (".local/bin/codex", &codex),
        (".local/bin/codex-code-mode-host", "echo done"),
    ]);
    assert_starts(&project, ".local/bin");
}

#[test]
fn the_package_of_codexs_own_installer_is_there() {
    if !can_fence() {
        return;
    }
    let codex = format!(
        "cd \"$(dirname \"$(readlink -f \"$0\")\")\"; words=$(./codex-code-mode-host){TURN}"
    );
    let release = ".codex/packages/standalone/releases/1";
    let project = home_with(&[
        (&format!("{release}/bin/codex"), &codex),
        (&format!("{release}/bin/codex-code-mode-host"), "../codex-path/rg"),
        (&format!("{release}/codex-path/rg"), "echo done"),
        (&format!("{release}/codex-package.json"), ""),
    ]);
    let current = project.home.join(".codex/packages/standalone/current");
    symlink(project.home.join(release), &current).unwrap();
    symlink(current.join("bin/codex"), project.home.join(".local/bin/codex")).unwrap();
    assert_starts(&project, ".local/bin");
}

#[test]
fn the_package_behind_a_shim_of_pnpm_is_there() {
    if !can_fence() {
        return;
    }
    let shim = r#"basedir=$(dirname "$(echo "$0" | sed -e 's,\\,/,g')")
if [ -x "$basedir/node" ]; then
  exec "$basedir/node"  "$basedir/global/5/node_modules/codex/cli.js" "$@"
fi"#;
    let store = "pnpm/global/5/node_modules/.pnpm/codex@1/node_modules";
    let project = home_with(&[
        ("pnpm/codex", shim),
        ("pnpm/node", "exec bash \"$@\""),
        (
            &format!("{store}/codex/cli.js"),
            &format!("words=$(\"$(dirname \"$(readlink -f \"$0\")\")/../native\"){TURN}"),
        ),
        (&format!("{store}/native"), "echo done"),
    ]);
    symlink(
        ".pnpm/codex@1/node_modules/codex",
        project.home.join("pnpm/global/5/node_modules/codex"),
    )
    .unwrap();
    assert_starts(&project, "pnpm");
}

#[test]
fn the_program_and_the_interpreter_behind_shims_of_asdf_are_there() {
    if !can_fence() {
        return;
    }
    let shim = |name| format!("# asdf-plugin: nodejs 22\nexec asdf exec \"{name}\" \"$@\"");
    let project = home_with(&[
        (".asdf/shims/codex", &shim("codex")),
        (".asdf/shims/runtime", &shim("runtime")),
        (".asdf/shims/asdf", "[[ $1 == which ]] && ls \"$HOME/.asdf/installs/22/bin/$2\""),
        (".asdf/installs/22/lib/node_modules/codex/cli.js", ""),
    ]);
    let install = project.home.join(".asdf/installs/22");
    let script = install.join("lib/node_modules/codex/cli.js");
    fs::write(&script, format!("#!/usr/bin/env runtime\nwords=done{TURN}")).unwrap();
    fs::create_dir(install.join("bin")).unwrap();
    fs::copy("/bin/sh", install.join("bin/runtime")).unwrap();
    symlink("../lib/node_modules/codex/cli.js", install.join("bin/codex")).unwrap();
    assert_starts(&project, ".asdf/shims");
}

#[test]
#[cfg(target_os = "linux")]
fn where_apparmor_blocks_the_fence_doctor_and_run_name_the_remedy() {
    let project = Project::with_agent("echo done");
    let blocked = "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1";
    project.scenario("s", SAYS_DONE).script("bin/bwrap", blocked);
    let gatedrift = |args| {
        Outcome::of(
            project.command(args).env("PATH", format!("{}:/usr/bin:/bin", project.path("bin"))),
        )
    };
    for words in ["AppArmor", "kernel.apparmor_restrict_unprivileged_userns=0"] {
        gatedrift(&["doctor", "matrix.toml"]).prints(words);
        gatedrift(&["run", "matrix.toml", "--dry-run"]).exits(0).prints(words);
        gatedrift(&["run", "matrix.toml", "--fence=on"]).exits(2).warns(words);
    }
}
