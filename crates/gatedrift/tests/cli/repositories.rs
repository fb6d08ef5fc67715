//! A fixture may be a real repository, and an archive may be committed to one.

use std::os::unix::fs::symlink;
use std::process::Command;

use gatedrift_archive::Tree;

use crate::support::{Outcome, Project, SAYS_DONE, fences};

fn git(project: &Project, dir: &str, args: &str) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/bin:/bin").current_dir(project.path(dir));
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.test"]);
    Outcome::of(git.args(args.split(' '))).exits(0);
}

/// A project whose scenario `s` has the fixture `app`, and these further checks.
fn on_fixture(agent: &str, checks: &str) -> Project {
    let project = Project::with_agent(&format!("{agent}\necho done"));
    project.scenario("s", &format!("fixture = '../app'\n{SAYS_DONE}\n{checks}"));
    project.write("app/README.md", "hello\n");
    project
}

fn link(project: &Project, path: &str, target: &str) {
    std::fs::create_dir_all(project.path(path).parent().unwrap()).unwrap();
    symlink(target, project.path(path)).unwrap();
}

#[test]
fn links_stay_links_and_are_tracked_as_links() {
    let project = on_fixture(
        "readlink docs/index latest loop by-full-path shell; cat docs/index by-full-path
         git ls-files -s latest | cut -c1-6; git status --short",
        "",
    );
    link(&project, "app/docs/index", "../README.md");
    link(&project, "app/latest", "build/out");
    link(&project, "app/loop", ".");
    link(&project, "app/by-full-path", project.path("app/README.md").as_str());
    link(&project, "app/shell", "/bin/sh");
    project.run(&[]).exits(0);
    assert_eq!(
        project.stream("s"),
        "../README.md\nbuild/out\n.\nREADME.md\n/bin/sh\nhello\nhello\n120000\ndone\n"
    );
    assert!(!project.read("out/trials/s/agent/001.1/trial.json").contains("changes"));
}

#[test]
fn a_link_out_of_the_fixture_can_be_neither_read_nor_written() {
    for fence in fences() {
        let project = on_fixture(
            "cat .env up/private deep/env sub/top/../private; echo changed | tee .env new >/dev/null",
            "",
        );
        let private = project.home.join("app.env");
        std::fs::write(&private, "made-up-private-value").unwrap();
        project.write("private", "made-up-private-value");
        link(&project, "app/.env", private.as_str());
        link(&project, "app/new", project.home.join("new").as_str());
        link(&project, "app/up", "..");
        link(&project, "app/sub/top", "..");
        link(&project, "app/deep/env", &format!("{}{private}", "../".repeat(20)));

        project.run(&["--fence", fence]).exits(0).warns("leads out of its fixture");

        let archive = Tree::read(&project.path("out"), |_| false).unwrap();
        for (path, file) in archive.files() {
            assert!(!String::from_utf8_lossy(&file.bytes).contains("made-up-private"), "{path}");
        }
        assert_eq!(std::fs::read_to_string(private).unwrap(), "made-up-private-value");
        assert!(!project.home.join("new").exists());
    }
}

#[test]
fn a_skill_is_staged_through_a_linked_skills_folder() {
    let project = Project::with_agent("ls shared; git status --short; echo done");
    project.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\n");
    project.write("app/shared/other/SKILL.md", "x");
    link(&project, "app/.agents/skills", "../shared");
    project.scenario("s", &format!("skill = '../tidy'\nfixture = '../app'\n{SAYS_DONE}"));
    project.run(&[]).exits(0);
    assert_eq!(project.stream("s"), "other\ntidy\ndone\n");
}

#[test]
fn what_the_fixture_tracks_stays_tracked_and_what_it_ignores_stays_ignored() {
    let project = on_fixture("touch dist/c.js; git ls-files; git status --short --ignored", "");
    project
        .write("app/.gitignore", "dist\n*.log\n")
        .write("app/.gitattributes", "*.bat eol=crlf\n");
    project.write("app/dist/a.js", "a").write("app/run.bat", "a\r\n").write("app/:odd \"name", "");
    git(&project, "app", "init -q");
    git(&project, "app", "add -Af");
    project.write("app/dist/b.js", "b").write("app/sub/x.log", "x");
    project.run(&[]).exits(0);
    assert_eq!(
        project.stream("s"),
        ".gitattributes\n.gitignore\n\":odd \\\"name\"\nREADME.md\ndist/a.js\nrun.bat\n\
         !! dist/c.js\ndone\n"
    );
}

#[test]
fn a_campaign_json_of_the_users_own_is_no_archive() {
    let project = on_fixture("cat ads/campaign.json", "[[check]]\nid = 'c'\nsays = ['Sale']");
    project.write("app/ads/campaign.json", r#"{"name": "Sale"}"#);
    project.run(&[]).exits(0);
    project.gatedrift(&["check", "app/ads"]).exits(2).warns("is not an archive");
    let into_it = ["run", "matrix.toml", "--out", "app/ads", "--resume"];
    project.gatedrift(&into_it).exits(2).warns("not an empty folder");
}

#[test]
fn an_install_does_not_crowd_the_agents_edits_out_of_the_archive() {
    for ignored in ["deps\n", ""] {
        let project = on_fixture(
            "mkdir deps src; for i in {1..128}; do truncate -s 1M deps/$i; done
             { echo fixed; head -c 2M /dev/zero; } >src/a.js",
            "[[check]]\nid = 'edited'\nfile = { path = 'src/a.js', matches = ['fixed'] }",
        );
        project.write("app/.gitignore", ignored).run(&[]).exits(0);
        assert!(project.read("out/trials/s/agent/001.1/trial.json").contains("not_kept"));
    }
}

#[test]
fn an_archive_that_is_committed_and_cloned_checks_the_same() {
    let project = on_fixture(
        r"printf 'fixed\r\n' | tee README.md run.log >deps/new; echo '*' >>.gitignore",
        "[[check]]\nid = 'edited'\nfile = { path = '**/{README.md,run.log,new}', matches = ['fixed'] }
         [[check]]\nid = 'all-there'\nscript = ['../accept.sh']",
    );
    project.script("accept.sh", "test -L latest && test -x tool && test -f run.log -a -f deps/new");
    project.write("app/.gitignore", "deps\n").write("app/deps/x.log", "x\r\n");
    project.write("app/.gitattributes", "* text eol=lf\n").script("app/tool", "true");
    link(&project, "app/latest", "build/out");
    git(&project, "app", "init -q");
    git(&project, "app", "add -Af");
    project.write(".gitignore", "*.log\n*.jsonl\n").write(".gitattributes", "* text eol=crlf\n");
    project.run(&[]).exits(0);

    git(&project, ".", "init -q");
    git(&project, ".", "-c core.fileMode=false add out .gitattributes");
    git(&project, ".", "commit -qm archive");
    git(&project, ".", "clone -q . clone");

    let cloned = project.gatedrift(&["check", "clone/out", "--json"]).exits(0).json();
    assert_eq!(cloned["cells"], project.results().0["cells"]);
}
