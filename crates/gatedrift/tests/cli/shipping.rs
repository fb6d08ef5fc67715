//! A trial gets what git would ship of the user's folders, and borrows their packages.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use camino::Utf8Path;
use gatedrift_archive::Tree;

use crate::support::{Outcome, Project, SAYS_DONE, fences, skip};

const SKILL: &str = "---\nname: ship\ndescription: Ships.\n---\nAsk first.\n";

/// Lists the workspace's files, but not git's own.
const LIST: &str = "find . -name .git -prune -o ! -type d -print | sort; echo done";

fn git(project: &Project, script: &str) {
    let mut command = Command::new("sh");
    command
        .args(["-ec", script])
        .current_dir(&project.dir)
        .env_clear()
        .env("PATH", "/usr/bin:/bin");
    for who in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{who}_NAME"), "a").env(format!("GIT_{who}_EMAIL"), "a@a.test");
    }
    Outcome::of(command.env("HOME", &project.home)).exits(0);
}

fn listed(project: &Project) -> String {
    project.stream("s").replace("./", "").replace('\n', " ")
}

fn archive_holds(project: &Project, text: &str) -> bool {
    let archive = Tree::read(&project.path("out"), |_| false).unwrap();
    archive.files().any(|(_, file)| String::from_utf8_lossy(&file.bytes).contains(text))
}

fn reuse(project: &Project) -> Outcome {
    project.gatedrift(&["run", "matrix.toml", "--reuse", "out", "--dry-run"]).exits(0)
}

#[test]
fn an_ignored_file_is_not_staged_archived_or_fingerprinted_with_or_without_a_repository() {
    for init in ["true", "git init -q"] {
        let project = Project::with_agent(LIST);
        project
            .write(".gitignore", "\u{feff}.env\r\n*.log\r\n!kept.log\r\n")
            .write("app/.gitignore", "build/\n");
        for path in ["app/.env", "app/a/b.log", "app/build/out", "ship/.env"] {
            project.write(path, "private words");
        }
        project.write("app/kept.log", "").write("app/local.log", "").write("ship/SKILL.md", SKILL);
        let keys = "fixture = '../app'\nskill = '../ship'\ninclude = ['local.*']";
        project.scenario("s", &format!("{keys}\n{SAYS_DONE}"));
        git(&project, init);

        project.run(&[]).exits(0).warns("app/.env, app/a/b.log, app/build, ship/.env");

        assert_eq!(
            listed(&project),
            ".agents/skills/ship/SKILL.md .gitignore kept.log local.log done "
        );
        assert!(!archive_holds(&project, "private words"));
        project.write("app/.env", "other").write("ship/run.log", "");
        reuse(&project).prints("1 trial from out");
    }
}

#[test]
fn what_is_tracked_or_named_is_staged_though_ignored() {
    let project = Project::with_agent(LIST);
    project.write(".gitignore", ".env\nscratch/\n*.lock\ndist/\n").write("scratch/app/.env", "");
    for path in [
        "scratch/app/main.c",
        "scratch/app/deps.lock",
        "scratch/app/dist/a/tracked",
        "scratch/app/dist/b",
        "notes.lock",
    ] {
        project.write(path, "");
    }
    git(&project, "git init -q; git add -f scratch/app/deps.lock scratch/app/dist/a/tracked");
    project.scenario(
        "s",
        &format!("fixture = '../scratch/app'\ninput = [{{ path = '../notes.lock' }}]\n{SAYS_DONE}"),
    );
    project.run(&[]).exits(0);
    assert_eq!(listed(&project), "deps.lock dist/a/tracked main.c notes.lock done ");
}

#[test]
fn a_skill_s_link_is_followed_only_to_what_the_project_ships() {
    let project = Project::with_agent(LIST);
    project
        .write("ship/SKILL.md", SKILL)
        .write("shared/guide.md", "")
        .write(".gitignore", ".env\n");
    project
        .write(".env", "private words")
        .write(project.home.join("keys/id").as_str(), "private words");
    for (name, target) in [
        ("docs", "../shared"),
        ("settings", "../.env"),
        ("keys", project.home.join("keys").as_str()),
    ] {
        symlink(target, project.path("ship").join(name)).unwrap();
    }
    project.scenario("s", &format!("skill = '../ship'\n{SAYS_DONE}"));
    project.run(&[]).exits(0).warns("ship/keys leads out of the project");
    assert_eq!(
        listed(&project),
        ".agents/skills/ship/SKILL.md .agents/skills/ship/docs/guide.md done "
    );
    assert!(!archive_holds(&project, "private words"));
}

#[test]
fn reports_and_logs_beside_a_plugin_are_no_part_of_it() {
    let project = Project::with_agent("ls \"$CLAUDE_PLUGIN_ROOT\"; echo done");
    project.write(
        ".claude-plugin/plugin.json",
        r#"{"name": "kit", "experimental": {"evals": "quality"}}"#,
    );
    project
        .write("skills/ship/SKILL.md", SKILL)
        .write("quality/mocks/a/b.md", "")
        .write("elsewhere/case.yaml", "graders: []");
    project.scenario("s", &format!("plugin = '..'\n{SAYS_DONE}"));
    let log = fs::File::create(project.path("run.txt")).unwrap();
    let mut run = project.command(&["run", "matrix.toml", "--out", "out"]);
    assert!(run.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap().success());
    assert_eq!(project.stream("s"), "agent.sh\ngemini-extension.json\nskills\ndone\n");

    for format in ["md", "html", "junit", "json", "csv"] {
        project
            .gatedrift(&["report", "out", "--format", format, "--out", &format!("r-{format}")])
            .exits(0);
    }
    project.write("checked", project.gatedrift(&["check", "out"]).stdout);
    for flag in ["--json", "--format=md"] {
        project
            .write(&format!("c{flag}"), project.gatedrift(&["compare", "out", "out", flag]).stdout);
    }
    project.run(&["--resume"]).exits(0).warns("1 of 1 trials are in the archive");
}

#[test]
fn a_pinned_fixture_outlasts_everyday_commits() {
    let project = Project::with_agent("cat a.txt link local node_modules/lib; ls; echo done");
    project.write("app/a.txt", "first\n").write("app/.gitignore", "local\nnode_modules\n");
    project.write("app/local", "included\n").write("app/node_modules/lib", "lent\n");
    git(
        &project,
        "cd app; ln -s a.txt link; git init -q; git add -A; git commit -qm a; git tag v1",
    );
    let scenario = |rev| {
        format!("fixture = '../app'\nfixture_rev = '{rev}'\ninclude = ['local']\n{SAYS_DONE}")
    };
    project
        .scenario("s", &scenario("v1"))
        .write("app/a.txt", "second\n")
        .write("app/new/b.txt", "");

    project.run(&[]).exits(0);

    assert_eq!(listed(&project), "first first included lent a.txt link local node_modules done ");
    git(&project, "cd app; git add -A; git commit -qm b");
    reuse(&project).prints("1 trial from out");
    assert_eq!(
        project.gatedrift(&["check", "out", "--current", "--json"]).json()["warnings"].to_string(),
        "[]"
    );
    project.scenario("s", &scenario("HEAD"));
    reuse(&project).prints("changed (a.txt, new/b.txt)");
    project
        .scenario("s", &scenario("v9"))
        .run(&["--dry-run", "--resume"])
        .exits(2)
        .warns("correct `fixture_rev`");
}

fn with_packages(agent: &str, checks: &str) -> Project {
    let project = Project::with_agent(agent);
    project.write("app/.gitignore", "node_modules/\n").write("app/main.js", "");
    for name in ["kept/index.js", "edited/index.js", "gone/index.js", "remade/old.js"] {
        project.write(&format!("app/node_modules/{name}"), "package words\n");
    }
    symlink("kept/index.js", project.path("app/node_modules/link")).unwrap();
    project.scenario("s", &format!("fixture = '../app'\nprompt = 'Go.'\n{checks}"));
    project
}

#[test]
fn packages_are_lent_writable_to_the_agent_and_to_scripts_and_stay_out_of_the_archive() {
    let agent = "set -e; cd node_modules; grep -c words link; echo new >edited/index.js
        rm -r gone remade; mkdir remade; touch remade/new.js kept/index.js; cd ..; git status --short; echo done";
    let script = "cd node_modules; grep -q words link && grep -q new edited/index.js && \
        test ! -e gone -a ! -e remade/old.js -a -e remade/new.js";
    let checks = format!(
        "[[check]]\nid = 'script'\nscript = ['sh', '-c', '{script}']\n\
         [[check]]\nid = 'file'\nfile = {{ path = 'node_modules/gone/index.js', exists = false }}"
    );
    for fence in fences() {
        let project = with_packages(agent, &checks);
        fs::File::create(project.path("app/node_modules/large")).unwrap().set_len(1 << 20).unwrap();
        let before = Tree::read(&project.path("app"), |_| false).unwrap();

        project.run(&["--fence", fence, "--trials", "2"]).exits(0).warns("app/node_modules");

        assert_eq!(project.stream("s"), "1\ndone\n");
        assert_eq!(Tree::read(&project.path("app"), |_| false).unwrap(), before);
        let archive = Tree::read(&project.path("out"), |_| false).unwrap();
        let kept =
            archive.files().filter_map(|(path, _)| path.split_once("001.1/changes/node_modules/"));
        assert_eq!(Vec::from_iter(kept.map(|it| it.1)), ["edited/index.js", "remade/new.js"]);
        assert!(!archive.files().any(|(path, _)| path.ends_with("large")));
    }
}

#[test]
fn a_changed_package_is_a_changed_input_but_a_cache_is_not() {
    let project = with_packages("echo done", "[[check]]\nid = 'c'\nscript = ['true']");
    project.run(&[]).exits(0);
    project.write("app/node_modules/.cache/a", "");
    reuse(&project).prints("1 trial from out");
    project.write("app/node_modules/kept/index.js", "other");
    reuse(&project).prints("the packages of scenario s changed (node_modules/kept/index.js)");
    fs::remove_dir_all(project.path("out/verdicts")).unwrap();
    project.gatedrift(&["judge", "out"]).warns("node_modules has changed since the campaign");
}

#[test]
fn a_lent_virtual_environment_is_the_trial_s_own_and_a_plugin_borrows_packages_too() {
    for fence in fences() {
        let project =
            Project::with_agent(".venv/bin/where; cat \"$CLAUDE_PLUGIN_ROOT/vendor/lib\"");
        project.write("app/.venv/pyvenv.cfg", "").write("app/.venv/.gitignore", "*\n");
        project.script(
            "app/.venv/bin/where",
            &format!("[[ $PWD == '{}' ]] && echo here", project.path("app")),
        );
        project
            .write("kit/skills/ship/SKILL.md", SKILL)
            .write("kit/.gitignore", "/vendor\n")
            .write("kit/vendor/lib", "done");
        project.scenario("s", &format!("fixture = '../app'\nplugin = '../kit'\n{SAYS_DONE}"));
        project.run(&["--fence", fence]).exits(0);
        assert_eq!(project.stream("s"), "here\ndone");
        assert!(!project.path("out/trials/s/agent/001.1/changes").exists());
    }
}

#[test]
fn a_javascript_project_runs_its_tests_as_its_own_fixture() {
    if !Utf8Path::new("/usr/bin/npm").exists() {
        return skip("npm");
    }
    let project =
        Project::with_agent("test ! -e .env -a ! -e scenarios/s.toml && npm test && echo done");
    project.write("package.json", r#"{"name": "app", "scripts": {"test": "check"}}"#);
    project.write("node_modules/check/index.js", "module.exports = 42");
    project.script("node_modules/check/cli", "node -e 'process.exit(require(\"check\") - 42)'");
    project.write(".gitignore", ".env\nnode_modules\n").write(".env", "private words");
    git(
        &project,
        "mkdir node_modules/.bin; ln -s ../check/cli node_modules/.bin/check; git init -q; git add -A; git commit -qm a",
    );
    project.scenario("s", &format!("fixture = '..'\n{SAYS_DONE}")).run(&[]).exits(0);
    assert!(!archive_holds(&project, "private words"));
}
