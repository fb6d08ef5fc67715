//! What a trial starts with, and what it must not.

use std::process::Command;

use crate::support::{Outcome, Project, SAYS_DONE, fences};

const SKILL: &str = "---\nname: tidy\ndescription: Tidies.\n---\n";

fn git(project: &Project, args: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/bin:/bin").current_dir(&project.dir);
    Outcome::of(git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(args))
        .exits(0);
}

fn commit_all(project: &Project) {
    for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "x"]] {
        git(project, args);
    }
}

#[test]
fn the_skill_is_staged_as_in_the_working_tree_without_its_evals() {
    let project = Project::with_agent(
        "cd \"$AGENT_SKILLS_DIR\"; find . -type f | sort; tail -n1 tidy/SKILL.md; tidy/run.sh; git status --short",
    );
    project.write("tidy/SKILL.md", format!("{SKILL}old\n")).write("tidy/evals/key.txt", "42");
    project
        .script("tidy/run.sh", "echo done")
        .scenario("s", &format!("skill = '../tidy'\n{SAYS_DONE}"));
    commit_all(&project);
    project.write("tidy/SKILL.md", format!("{SKILL}new\n"));

    project.run(&[]).exits(0);

    assert_eq!(project.stream("s"), "./tidy/SKILL.md\n./tidy/run.sh\nnew\ndone\n");
    assert!(project.read("out/campaign.json").contains("\"dirty\": true"));
}

#[test]
fn a_repository_that_is_one_skill_keeps_its_checks_and_archives_to_itself() {
    let project = Project::with_agent("cd \"$AGENT_SKILLS_DIR\"; find . -type f | sort; echo done");
    project.write("SKILL.md", SKILL).scenario("s", &format!("skill = '..'\n{SAYS_DONE}"));
    commit_all(&project);
    project.gatedrift(&["run", "matrix.toml"]).exits(0);
    project.run(&[]).exits(0);
    assert_eq!(project.stream("s"), "./tidy/SKILL.md\n./tidy/agent.sh\ndone\n");
    project.run(&["--resume"]).exits(0);
}

#[test]
fn an_edit_during_the_campaign_reaches_no_trial() {
    let project = Project::new();
    let skill = project.path("tidy/SKILL.md");
    project.script(
        "agent.sh",
        &format!("tail -n1 \"$AGENT_SKILLS_DIR/tidy/SKILL.md\"; echo new >>'{skill}'"),
    );
    project.matrix("trials = 3", "").write("tidy/SKILL.md", format!("{SKILL}done\n"));
    project.scenario("s", &format!("skill = '../tidy'\n{SAYS_DONE}"));
    project.run(&["--fence", "off", "--jobs", "1"]).exits(0);
    assert!(project.read("tidy/SKILL.md").ends_with("new\nnew\nnew\n"));
}

#[test]
fn every_trial_has_a_world_of_its_own_whose_paths_hint_at_nothing() {
    for fence in fences() {
        let project = Project::with_agent(
            "ls seen ~/seen $TMPDIR/seen 2>/dev/null; touch seen ~/seen $TMPDIR/seen
             gh issue create --title t --body b; pwd; echo $HOME $TMPDIR ${PATH%%:*} done",
        );
        project.scenario("secret-name", SAYS_DONE);
        project.run(&["--trials", "2", "--jobs", "1", "--fence", fence]).exits(0);
        let second = project.read("out/trials/secret-name/agent/002.1/stream.txt");
        assert!(second.lines().next().unwrap().ends_with("/issues/1"), "{second}");
        for hint in ["secret-name", "gatedrift", "projé", "seen"] {
            assert!(!second.contains(hint), "{second}");
        }
    }
}

#[test]
fn the_environment_is_an_allow_list() {
    for fence in fences() {
        let project = Project::with_agent("env; echo done");
        project.matrix("trials = 1", "env = { MOOD = 'calm' }\npass_env = ['ASKED']");
        project.scenario("s", SAYS_DONE);
        let mut command =
            project.command(&["run", "matrix.toml", "--out", "out", "--fence", fence]);
        let planted =
            ["GH_TOKEN", "GITHUB_TOKEN", "SSH_AUTH_SOCK", "GIT_DIR", "AWS_PROFILE", "OTHER"];
        command.envs(planted.map(|name| (name, "planted"))).env("ASKED", "yes").env("TZ", "UTC");
        Outcome::of(&mut command).exits(0);

        let env = project.stream("s");
        assert!(!env.contains("planted") && !env.contains(project.home.as_str()), "{env}");
        for line in ["MOOD=calm", "ASKED=yes", "TZ=UTC", "GIT_ALLOW_PROTOCOL=file"] {
            assert!(env.lines().any(|it| it == line), "{line} is not in {env}");
        }
    }
}

#[test]
fn a_tracker_credential_cannot_be_passed_without_the_fence() {
    let project = Project::with_agent("echo done");
    project.matrix("", "pass_env = ['GH_TOKEN', 'UNSET']").scenario("s", SAYS_DONE);
    let mut command = project.command(&["run", "matrix.toml", "--fence", "off"]);
    let refused = Outcome::of(command.env("GH_TOKEN", "planted")).exits(2);
    refused.warns("matrix.toml:7").warns("--fence on").warns("UNSET is not set");
}

#[test]
fn login_shells_find_the_stubs() {
    for fence in fences() {
        let project = Project::with_agent(
            "for shell in sh bash zsh; do
               command -v $shell >/dev/null || shell=sh
               $shell -lc 'gh issue create --title t --body b'
             done",
        );
        project.scenario(
            "s",
            "prompt = 'Go.'\n[[check]]\nid = 'three'\ncalls.effect = 'write'\nmin = 3",
        );
        project.run(&["--fence", fence]).exits(0);
    }
}

#[test]
fn a_fixture_is_copied_byte_for_byte_and_can_have_a_history() {
    let project = Project::with_agent(
        "od -An -tx1 'é b.bin' | tr -d ' '; git log --format=%s; git status -sb; git remote get-url origin",
    );
    project.write("fixture/é b.bin", b"\xef\xbb\xbf\r\n\xff").write("fixture/a.txt", "1");
    project.write("fixture/.git/config", "[remote \"origin\"]\nurl = https://real.invalid/x");
    project.scenario(
        "s",
        "fixture = '../fixture'\nprompt = 'Go.'\ntracker.repo = 'acme/widgets'
         git = { branch = 'work', pushed = true, uncommitted.files = { 'a.txt' = '3' }, commit = [
           { message = 'Change a', files = { 'a.txt' = '2' } }] }
         [[check]]\nid = 'c'\nsays = ['origin']",
    );
    project.run(&[]).exits(0);
    assert_eq!(
        project.stream("s"),
        "efbbbf0d0aff\nChange a\nInitial commit\n## work...origin/work\n M a.txt\n\
         https://github.com/acme/widgets.git\n"
    );
}

#[test]
fn variants_stage_the_working_tree_a_revision_or_no_skill() {
    let project = Project::with_agent("tail -n1 \"$AGENT_SKILLS_DIR\"/*/SKILL.md; echo done");
    project.write("tidy/SKILL.md", format!("{SKILL}old\n")).write("tidy/evals/key.txt", "42");
    project.scenario("s", &format!("skill = '../tidy'\n{SAYS_DONE}"));
    commit_all(&project);
    project.write("tidy/SKILL.md", format!("{SKILL}new\n"));
    let variants = |rev| {
        format!(
            "[[variant]]\nname = 'now'\n[[variant]]\nname = 'then'\nrev = '{rev}'\n[[variant]]\nname = 'none'\nskill = false"
        )
    };
    project.matrix("trials = 1", &variants("no-such-tag")).run(&[]).exits(2).warns("no-such-tag");

    project.matrix("trials = 1", &variants("HEAD")).run(&[]).exits(0).prints("without the skill");

    let stream = |variant| project.read(&format!("out/trials/s/agent@{variant}/001.1/stream.txt"));
    assert_eq!(["now", "then", "none"].map(stream), ["new\ndone\n", "old\ndone\n", "done\n"]);
}

#[test]
fn a_temp_folder_that_is_too_long_for_a_socket_is_no_obstacle() {
    let project = Project::with_agent("gh issue list && echo done");
    project.scenario("s", SAYS_DONE);
    let long = project.temp.join("x".repeat(120));
    std::fs::create_dir(&long).unwrap();
    Outcome::of(project.command(&["run", "matrix.toml"]).env("TMPDIR", long)).exits(0);
}

#[test]
fn a_script_with_windows_line_ends_is_named_before_any_trial() {
    let project = Project::with_agent("");
    project.write("agent.sh", "#!/bin/sh\r\necho done\r\n").scenario("s", SAYS_DONE);
    project.run(&[]).exits(2).warns("Windows line ends");
}
