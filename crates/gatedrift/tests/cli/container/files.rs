//! The container has the user's files under their own paths, and writes only the archive.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::kit::{Contained, DONE};
use crate::support::Outcome;

#[test]
fn inputs_elsewhere_are_staged_as_they_are_outside() {
    let Some(project) =
        Contained::with_agent("find . -type f -not -path './.git/*' | sort; echo done")
    else {
        return;
    };
    // A skill that a link in the home leads to, in a worktree of another repository.
    project.shell(
        r#"git init -q ../main; git -C ../main -c user.name=a -c user.email=a@a.test commit -qm A --allow-empty
        tree='../a "b", c:d=e'; git -C ../main worktree add -qd "$tree"
        mkdir -p "$tree/skills/tidy" ~/.claude/skills ~/.config/git ~/fixture; cd "$tree/skills/tidy"
        printf -- '---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n' > SKILL.md
        echo '*.key' > ../../.gitignore; touch ignored.key tracked.key; git add -f tracked.key
        ln -s "$PWD" ~/.claude/skills/tidy
        echo .env > ~/.config/git/ignore; touch ~/fixture/{.env,notes.md}"#,
    );
    project
        .scenario("s", &format!("skill = '~/.claude/skills/tidy'\nfixture = '~/fixture'\n{DONE}"));
    project.run(&[]).exits(0);
    let inside = project.stream("s");
    assert!(inside.contains("tracked.key") && inside.contains("notes.md"), "{inside}");
    assert!(!inside.contains("ignored.key") && !inside.contains(".env"), "{inside}");
    let run = &project.calls("run")[0];
    let mounts = run.split(" --").filter(|flag| flag.starts_with("mount=type=bind"));
    let written = Vec::from_iter(mounts.filter(|flag| !flag.ends_with(",readonly")));
    assert!(matches!(written[..], [only] if only.ends_with("/out\"")), "{run}");
    assert!(!run.contains(&format!("source={}\"", project.home)), "{run}");

    fs::remove_dir_all(project.path("out")).unwrap();
    crate::support::Project::run(&project, &[]).exits(0);
    assert_eq!(project.stream("s"), inside);
}

#[test]
fn the_archive_may_be_anywhere_and_is_the_users_own() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.shell("mkdir ../elsewhere ../store; ln -s store ../link");
    let run = |args: &[&str]| {
        let mut command = project.command(&[&["run", "../my projé/matrix.toml"], args].concat());
        Outcome::of(command.current_dir(project.path("../elsewhere")))
    };
    let first = "../link/new, one/first";
    run(&["--out", first, "--dry-run"]).exits(0).prints(first);
    run(&["--out", first, "--reuse", "missing"]).exits(2);
    assert_eq!(project.shell("find ../store ../elsewhere -mindepth 1"), "");

    run(&["--out", first]).exits(0).warns(&format!("archived in {first}"));
    let owner = |path| project.path(path).metadata().map(|it| (it.uid(), it.gid())).unwrap();
    assert_eq!(owner("../store/new, one/first/campaign.json"), owner("matrix.toml"));
    run(&["--reuse", first]).exits(0).warns("1 of 1 trials are in the archive already");
    run(&["--resume"]).exits(0).warns("archived in campaigns/matrix-");
    run(&["--out", "."]).exits(2);
}

#[test]
fn packages_and_programs_for_another_platform_are_named() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    let for_macos = [&[0xcf, 0xfa, 0xed, 0xfe][..], &[0; 60]].concat();
    project
        .write("app/.gitignore", "node_modules")
        .write("app/node_modules/any/mac/a.node", &for_macos);
    project.write("app/node_modules/any/linux/a.node", fs::read("/bin/true").unwrap());
    project.scenario("s", &format!("fixture = '../app'\n{DONE}"));
    let plan = project.run(&["--dry-run"]).exits(0).prints("app/node_modules, lent to each trial");
    assert!(!plan.stdout.contains("another platform"), "{plan:?}");

    project.write("app/node_modules/@build/darwin/bin/tool", &for_macos);
    let plan = project.run(&["--dry-run"]).prints("node_modules/@build/darwin is for macOS");
    plan.prints("the scenario's `setup`, or install the packages in the image");

    project.script("../home/.local/bin/claude", "").write("../home/.local/bin/claude", &for_macos);
    for (program, fault) in [
        ("~/.local/bin/claude", "is for macOS, and cannot run in the container; remove `program`"),
        ("/opt/homebrew/bin/claude", "the container has no `/opt/homebrew/bin/claude`; remove"),
    ] {
        project
            .matrix("", &format!("[[tier]]\nname = 'c'\nhost = 'claude'\nprogram = '{program}'"));
        project.run(&["--dry-run"]).exits(2).warns(fault);
    }
}
