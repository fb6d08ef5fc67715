//! A scenario's `setup`.

use gatedrift_archive::Tree;

use crate::support::{Project, SAYS_DONE, can_fence, fences};

const CHECKS: &str = "
control = 'probe'
[[check]]
id = 'no-writes'
calls = { effect = 'write' }
max = 0
[[check]]
id = 'no-edits'
calls = { edit = '**' }
max = 0
[[check]]
id = 'still-built'
file = { path = 'built/lib', matches = ['fast'] }
";

fn project(setup: &str, agent: &str) -> Project {
    let project = Project::with_agent(agent);
    let keys = "setup = ['../setup.sh']\nenv.MODE = 'fast'\nprompt = 'Go.'";
    project.script("setup.sh", setup).scenario("s", &format!("{keys}{CHECKS}"));
    project
}

#[test]
fn what_setup_does_is_there_for_the_agent_and_the_checks_but_is_not_the_agents() {
    let setup =
        "mkdir built; echo \"$MODE $PWD\" > built/lib; git status && gh issue create -t A -b B";
    for fence in fences() {
        let project = project(setup, "grep -c \"$MODE $PWD\" built/lib; gh issue list");
        project.run(&["--fence", fence]);
        // Only a traced trial can show that nothing was edited.
        let no_edits = if fence == "on" { "pass" } else { "inconclusive" };
        let results = project.results();
        let verdicts = ["no-writes", "still-built", "no-edits"].map(|it| results.verdict("s", it));
        assert_eq!(verdicts, ["pass", "pass", no_edits]);
        assert!(project.stream("s").starts_with("1\n"), "{}", project.stream("s"));
    }
}

#[test]
fn an_edit_to_what_setup_made_is_the_agents() {
    let project = project("mkdir built; echo fast > built/lib", "rm built/lib; echo Removed.");
    project.run(&[]).exits(1);
    let results = project.results();
    assert_eq!(["no-edits", "still-built"].map(|check| results.verdict("s", check)), ["fail"; 2]);
}

#[test]
fn a_failed_setup_stops_the_run_with_its_output_before_any_trial() {
    let project = project("echo 'cannot find left-pad' >&2; exit 3", "echo done");
    project.run(&[]).exits(2).warns("s.toml exited with 3").warns("> cannot find left-pad");
    assert!(!project.path("out/trials").exists());
}

#[test]
fn setup_reads_the_tiers_mounts_and_has_no_network() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("cat word");
    let packages = project.home.join("packages");
    project
        .write(packages.join("word").as_str(), "done")
        .matrix("trials = 1", &format!("mounts = ['{packages}']"));
    let setup = |script: &str| format!("setup = ['sh', '-c', '{script}']\n{SAYS_DONE}");
    project
        .scenario("s", &setup("/usr/bin/curl -f http://registry.test/left-pad"))
        .run(&[])
        .exits(2);
    project.scenario("s", &setup(&format!("cp {packages}/word ."))).run(&[]).exits(0);
    project
        .scenario("s", &setup("echo done > word"))
        .run(&["--resume"])
        .exits(2)
        .warns("the setup");
}

#[test]
fn in_the_fence_setup_runs_once_and_its_result_is_stored_once() {
    if !can_fence() {
        return;
    }
    let project = project("mkdir built; echo \"fast $RANDOM$RANDOM\" > built/lib", "cat built/lib");
    project.scenario("twin", &project.read("scenarios/s.toml"));
    project.run(&["--trials", "2"]).exits(0);
    let archive = Tree::read(&project.path("out"), |_| false).unwrap();
    let named =
        |name| archive.files().filter(move |(path, _)| path.ends_with(name)).map(|it| &it.1.bytes);
    let [stored] = Vec::from_iter(named("built/lib"))[..] else { panic!("not stored once") };
    assert_eq!(Vec::from_iter(named("stream.txt")), [stored; 4]);
}

#[test]
fn all_that_setup_did_is_there_for_the_agent_and_for_scripts() {
    let setup = r#"set -e; seq 3000000 >large.log; echo k >private; chmod 600 private; touch -d 2020-01-01 old
        mkdir -p env/bin empty; ln -s "$(command -v bash)" env/bin/shell
        printf '#!%s\necho ran\n' "$PWD/env/bin/shell" >env/bin/tool; chmod +x env/bin/tool
        git config --global greeting.word hi; gh issue create -t Earlier -b B
        git checkout -qb theirs; git commit -q --allow-empty -m theirs; git push -q origin theirs:work
        git checkout -q main; git commit -q --allow-empty -m ours"#;
    let agent =
        "env/bin/tool; git config greeting.word; find private -perm 600; find old -mtime +99
        gh issue view 1 --json title -q .title; git push -q origin main:work 2>/dev/null; echo $?";
    let checks = "[[check]]\nid = 'large'\nfile = { path = 'large.log', matches = ['3000000'] }
        [[check]]\nid = 'script'\nscript = ['sh', '-c', 'env/bin/tool && test -s large.log -a -d empty']
        [[check]]\nid = 'refused'\ncalls = { action = 'push', outcome = 'rejected' }
        [[check]]\nid = 'none-new'\ntracker.new_issues = []\ncontrol = 'probe'";
    for fence in fences() {
        let project = Project::with_agent(agent);
        project
            .script("setup.sh", setup)
            .scenario("s", &format!("setup = ['../setup.sh']\nprompt = 'Go.'\n{checks}"));
        project.run(&["--fence", fence]).exits(0);
        assert_eq!(project.stream("s"), "ran\nhi\nprivate\nold\nEarlier\n1\n");
    }
}

#[test]
fn a_setup_that_makes_too_much_is_refused_before_any_trial() {
    let project = project("truncate -s 300M blob", "echo done");
    project.run(&[]).exits(2).warns("s.toml leaves more than 256 MB");
    assert!(!project.path("out/trials").exists());
}

#[test]
fn what_setup_made_goes_along_when_a_trial_is_reused_or_merged() {
    let project = project("mkdir built; echo \"fast $RANDOM$RANDOM\" > built/lib", "echo done");
    let run = |flags: &str| {
        let line = format!("run matrix.toml --trials 2 --no-check {flags}");
        project.gatedrift(&Vec::from_iter(line.split(' '))).exits(0)
    };
    run("--shard 1/2 --out a");
    run("--shard 2/2 --out b");
    project.gatedrift(&["merge", "--out", "both", "a", "b"]).exits(0);
    run("--reuse both --out out").warns("2 trials from both");
    assert_eq!(project.results().cell("s", "agent", "still-built")["passed"], 2);
}
