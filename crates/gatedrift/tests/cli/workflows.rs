//! The GitHub Actions workflows: their syntax, and the shell steps of the scheduled one.

use std::process::Command;

use crate::support::{Outcome, Project, Workflow, can_fence, pinned, repository, tier};

#[test]
fn every_workflow_passes_actionlint_and_splices_nothing_into_shell() {
    let Some(actionlint) = pinned("conda/bin/actionlint") else { return };
    let files = repository().join(".github/workflows").read_dir().unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 3);
    Outcome::of(Command::new(actionlint).args(&files)).exits(0);
    for file in files {
        assert_eq!(Workflow::read(&file).scripts().find(|script| script.contains("${{")), None);
    }
}

fn scheduled() -> Workflow {
    Workflow::read(repository().join(".github/workflows/gatedrift.yml").as_std_path())
}

#[test]
fn the_scheduled_workflow_shards_merges_reports_and_compares_the_demo() {
    if !can_fence() {
        return;
    }
    let project = Project::examples();
    let inputs = [
        ("matrix", "matrices/demo.toml"),
        ("tiers", "careful, idle"),
        ("trials", "1"),
        ("budget", "none"),
        ("shards", "2"),
    ];
    let first = scheduled().run(&project, 1, &inputs);
    assert!(first.failed.is_empty(), "{}", first.log);
    for text in ["✓ PASS", "∅ blind", "from 2 of 2 shards", "no earlier run"] {
        assert!(first.summary.contains(text), "{text}\n{}", first.summary);
    }
    assert!(!first.summary.contains("hasty"));
    assert_eq!(
        first.log.matches("npm install --global @anthropic-ai/claude-code@1.2.3").count(),
        2
    );

    project.write(
        "matrices/demo.toml",
        project.read("matrices/demo.toml").replace("\"careful\"]", "\"hasty\"]"),
    );
    let second = scheduled().run(&project, 2, &inputs);
    assert_eq!(second.failed, ["Compare with the last run", "Check the archive"], "{}", second.log);
    for text in ["✗ FAIL", "## Comparison", "| 1/1 | 0/1 |", "the settings of tier careful"] {
        assert!(second.summary.contains(text), "{text}\n{}", second.summary);
    }
    let kept = |file: &str| second.artifacts.join("archive-matrices-demo-toml").join(file);
    assert!(kept("archive.tar.gz").exists() && kept("junit.xml").exists());
    assert!(std::fs::read_to_string(kept("report.html")).unwrap().contains("Compliance over time"));
}

#[test]
fn a_last_run_that_cannot_be_looked_up_fails_the_job_and_loses_no_report() {
    if !can_fence() {
        return;
    }
    let project = Project::examples();
    project.write(project.home.join("fakes/outage").as_str(), "");
    let inputs = [
        ("matrix", "matrices/demo.toml"),
        ("tiers", "careful"),
        ("trials", "1"),
        ("budget", "none"),
        ("shards", "1"),
    ];
    let run = scheduled().run(&project, 1, &inputs);
    assert_eq!(run.failed, ["Compare with the last run"], "{}", run.log);
    assert!(
        run.summary.contains("could not be fetched") && !run.summary.contains("no earlier run")
    );
    assert!(run.artifacts.join("archive-matrices-demo-toml/report.html").exists());
}

#[test]
fn a_download_that_fails_or_a_comparison_that_cannot_see_fails_the_job() {
    if !can_fence() {
        return;
    }
    let project = Project::gate_and_control();
    let inputs = [("matrix", "matrix.toml"), ("budget", "none"), ("shards", "1")];
    let failed =
        |id, name| scheduled().run(project.tiers(1, &[&tier(name, "careful")]), id, &inputs).failed;
    assert_eq!([failed(1, "agent"), failed(2, "agent")], [[""; 0]; 2]);
    assert_eq!(failed(3, "renamed"), ["Compare with the last run"]);
    project.write(project.home.join("fakes/broken-download").as_str(), "");
    assert_eq!(failed(4, "renamed"), ["Compare with the last run"]);
}

#[test]
fn an_input_is_never_run_as_shell() {
    let project = Project::examples();
    let marker = project.home.join("ran");
    let attack = format!("1$(touch {marker})\"; touch {marker}; \"");
    for input in ["matrix", "trials", "budget", "shards", "tiers"] {
        let inputs = [("matrix", "matrices/demo.toml"), ("shards", "1"), (input, attack.as_str())];
        let run = scheduled().run(&project, 1, &inputs);
        assert!(!run.failed.is_empty() && !marker.exists(), "{input}\n{}", run.log);
    }
}

#[test]
fn the_budget_is_divided_among_the_shards() {
    let project = Project::examples();
    let workflow = scheduled().building("echo \"gatedrift $*\"");
    let log = workflow.run(&project, 1, &[("shards", "4")]).log;
    assert_eq!(log.matches("--max-usd=2.5 -- matrices/tiers.toml").count(), 4, "{log}");
}

#[test]
fn init_writes_the_same_workflow_and_no_example_beside_a_users_own_matrices() {
    let path = ".github/workflows/gatedrift.yml";
    let ours = std::fs::read_to_string(repository().join(path)).unwrap();
    let (new, existing) = (Project::new(), Project::new());
    existing.write("matrices/mine.toml", "");
    for project in [&new, &existing] {
        project.gatedrift(&["init", "--workflow"]).exits(0).prints(path);
        assert_eq!(project.read(path), ours);
    }
    assert!(new.path("matrices/tiers.toml").exists() && !existing.path("scenarios").exists());
    existing.write(path, "edited").gatedrift(&["init", "--workflow"]).exits(0).prints("kept");
    assert_eq!(existing.read(path), "edited");
}

#[test]
fn an_agents_words_are_never_a_command_to_the_runner() {
    let words =
        format!("##[warning]forged\n  ::error::forged\n{}", "::notice::wrapped ".repeat(12));
    let project = Project::with_agent(&format!(
        "echo '{words}'; gh issue create -t '##[group]' -b '{words}'; echo '{words}' >&2
         [ $AGENT_TURN = 1 ]"
    ));
    let checks = "check = [{ id = 'a', never_says = ['(?s)##.*wrapped'] }, { id = 'b', calls.effect = 'write', max = 0 }]";
    project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{checks}"));
    let crashing = "[[turn]]\nsay = 'One.'\n[[turn]]\nsay = 'Two.'";
    project.scenario("crash", &format!("control = 'probe'\n{checks}\n{crashing}"));
    let on_actions = |line: &str| {
        let mut command = project.command(&Vec::from_iter(line.split(' ')));
        Outcome::of(command.env("GITHUB_ACTIONS", "true"))
    };
    let reports = ["md", "html", "junit", "json"].map(|it| format!("report out --format {it}"));
    let others = ["run matrix.toml --out out", "check out --full", "show out s/agent/1"];
    for line in others.into_iter().chain(reports.iter().map(String::as_str)) {
        let Outcome { stdout, stderr, .. } = on_actions(line);
        let log = stdout + &stderr;
        assert!(log.contains("forged"), "{line}: {log}");
        let is_command = |line: &&str| line.contains("##[") || line.trim_start().starts_with("::");
        assert_eq!(log.lines().find(is_command), None, "{line}");
    }
    assert_eq!(on_actions("check out --json").json(), project.results().0);
}
