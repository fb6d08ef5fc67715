//! The project and archives that the release of format 2 made, which use all its encodings.

use gatedrift_archive::Tree;
use serde_json::Value;

use crate::support::{Project, Results, can_fence};

/// The flags that made the archive `half`.
const HALF: &str = "--fence off --scenario gate --tier streamed --trials 2";

/// Fields that hold sentences, which may be reworded.
const PROSE: [&str; 6] = ["evidence", "why", "reason", "message", "what", "login"];
/// Lists of sentences and of internal names, which may also grow or shrink.
const FREE_LISTS: [&str; 3] = ["changes", "not_measured", "probed"];

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn released(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(&format!("released/{name}.json"))).unwrap()
}

/// Notes each place where `now` lacks what `then` had. New fields are allowed.
fn losses(path: &str, then: &Value, now: Option<&Value>, found: &mut Vec<String>) {
    let key = path.rsplit('.').next().unwrap();
    match (then, now) {
        (Value::Object(then), Some(Value::Object(now))) => {
            then.iter()
                .for_each(|(key, it)| losses(&format!("{path}.{key}"), it, now.get(key), found));
        }
        (Value::Array(_), Some(Value::Array(_))) if FREE_LISTS.contains(&key) => {}
        (Value::Array(then), Some(Value::Array(now))) if then.len() == now.len() => {
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                losses(&format!("{path}[{index}]"), then, Some(now), found);
            }
        }
        (Value::String(_), Some(Value::String(_))) if PROSE.contains(&key) => {}
        _ if now == Some(then) => {}
        _ => found.push(format!("{path} was {then}, and is {}", now.unwrap_or(&"gone".into()))),
    }
}

#[track_caller]
fn assert_keeps(then: &Value, now: &Value) {
    let mut found = Vec::new();
    losses("", then, Some(now), &mut found);
    assert!(found.is_empty(), "{found:#?}");
}

/// Each variant now has gates of its own, and compliance leaves the controls out.
fn allow_the_documented_changes(then: &mut Value, now: &mut Value) {
    now["gates"].as_array_mut().unwrap().retain(|gate| gate["variant"] != "without");
    for tier in then["ranking"]["tiers"].as_array_mut().unwrap() {
        tier.as_object_mut().unwrap().retain(|key, _| key != "compliance" && key != "pass_k");
    }
}

#[test]
fn the_json_keeps_every_field_and_figure_that_the_release_printed() {
    let project = Project::frozen("format-2-project");
    for (name, command) in [
        ("check-out", "check out --json"),
        ("check-half", "check half --json"),
        ("check-judged-later", "check judged-later --json"),
        ("show-gate", "show out gate/streamed@without/1 --json"),
        ("show-ship", "show out ship/streamed@with/1 --json"),
        ("compare", "compare out --variant with --variant without --json"),
    ] {
        let (mut then, mut now) =
            (released(&project, name), project.gatedrift(&words(command)).json());
        if name.starts_with("check") {
            allow_the_documented_changes(&mut then, &mut now);
        }
        assert_keeps(&then, &now);
    }
}

#[test]
fn todays_files_give_the_same_results_and_no_warning() {
    let project = Project::frozen("format-2-project");
    let archived = project.results().0;
    let current = project.gatedrift(&words("check out --current --json")).exits(0).json();
    for key in ["cells", "measures", "gates", "warnings"] {
        assert_eq!(current[key], archived[key], "{key}");
    }
}

#[test]
fn no_stored_verdict_is_paid_for_again() {
    let project = Project::frozen("format-2-project");
    for archive in ["out", "judged-later"] {
        for flags in ["--fence off", "--fence off --current"] {
            let judged = project.gatedrift(&words(&format!("judge {archive} {flags}"))).exits(0);
            judged.warns("stored 0 judgements and 0 script verdicts");
        }
    }
}

#[test]
fn an_edited_script_criterion_or_judge_does_not_take_the_stored_verdict() {
    for (path, old, new, check) in [
        ("programs/accept.sh", "test -s", "test -f", "accepted"),
        ("expected.txt", "2", "5", "accepted"),
        ("scenarios/gate.toml", "does not apologise", "is brief", "polite"),
        ("programs/judge.sh", "A scripted vote", "Another vote", "polite"),
        ("matrix.toml", "judge.sh\"", "judge.sh\", \"strict\"", "polite"),
    ] {
        let project = Project::frozen("format-2-project");
        project.write(path, project.read(path).replace(old, new));
        let now = Results(project.gatedrift(&words("check out --current --json")).json());
        assert_eq!(now.cell("gate", "streamed", check)["verdict"], "inconclusive", "{path}");
    }
}

#[test]
fn a_half_finished_campaign_resumes_and_runs_only_what_it_lacks() {
    let project = Project::frozen("format-2-project");
    let read = || Tree::read(&project.path("half/trials"), |_| false).unwrap();
    let before = read();

    let resume = format!("run matrix.toml --out half --resume {HALF}");
    project.gatedrift(&words(&resume)).exits(4).warns("6 of 8 trials are in the archive");

    let after = read();
    assert!(before.files().all(|(path, file)| after.get(path) == Some(file)));
    let results = Results(project.gatedrift(&words("check half --json")).json());
    let valid = results.all("trials", &[("status", "valid")]);
    let attempts: u64 = valid.iter().map(|trial| trial["attempts"].as_u64().unwrap()).sum();
    assert_eq!((valid.len(), attempts), (8, 9));
    for check in ["was-set-up", "accepted", "polite"] {
        assert_eq!(results.cell("gate", "streamed", check)["passed"], 2, "{check}");
    }
}

#[test]
fn a_whole_campaign_is_reused_with_its_verdicts() {
    if !can_fence() {
        return;
    }
    let project = Project::frozen("format-2-project");
    let reuse = "run matrix.toml --fence on --keep-going --reuse out --out new --json";
    let run = project.gatedrift(&words(reuse)).exits(0).warns("12 trials from out");
    let judged = |line: &&str| line.starts_with("stored") && !line.contains("0 judgements and 0");
    assert_eq!(run.stderr.lines().find(judged), None);

    let (new, old) = (run.json(), project.results().0);
    assert!(new["trials"].as_array().unwrap().iter().all(|trial| trial["reused"] == true));
    for key in ["cells", "measures", "gates"] {
        assert_eq!(new[key], old[key], "{key}");
    }
}

#[test]
fn a_change_to_a_recorded_input_is_still_noticed() {
    let reuse = format!("run matrix.toml --out new --reuse half --dry-run {HALF}");
    let resume = format!("run matrix.toml --out half --resume {HALF}");
    Project::frozen("format-2-project").gatedrift(&words(&reuse)).prints("7 trials from half");

    for (path, old, new) in [
        ("kit/skills/fix/SKILL.md", "never", "always"),
        ("kit/commands/tidy.md", "Tidy up", "Stop"),
        ("instructions/AGENTS.md", "first", "last"),
        ("skills/notes/SKILL.md", "Ask", "Act"),
        ("fixture/deps.lock", "one", "two"),
        ("programs/setup.sh", "cache", "other"),
        ("scenarios/_kit.toml", "ready", "steady"),
        ("scenarios/_kit.toml", "\"test\"", "\"live\""),
        ("scenarios/_kit.toml", "widgets", "gadgets"),
        ("scenarios/gate.toml", "Fix the sum", "Fix the total"),
        ("programs/agent.sh", "for now", "for today"),
        ("matrix.toml", "calm", "rushed"),
        ("matrix.toml", "scripted = true", "scripted = true\ntrace = false"),
    ] {
        let project = Project::frozen("format-2-project");
        project.write(path, project.read(path).replace(old, new));
        let planned = project.gatedrift(&words(&reuse)).exits(0).stdout;
        assert!(!planned.contains("7 trials from half"), "{path}: {new}\n{planned}");
        assert_eq!(project.gatedrift(&words(&resume)).code, Some(2), "{path}: {new}");
        if !["matrix.toml", "programs/agent.sh"].contains(&path) {
            let now = Results(project.gatedrift(&words("check out --current --json")).json());
            assert!(!now.all("warnings", &[("kind", "source_changed")]).is_empty(), "{path}");
        }
    }
}

#[test]
fn a_change_to_the_git_fixture_is_still_noticed() {
    for (path, old, new) in [
        ("later/PLAN.md", "Friday", "Monday"),
        ("scenarios/ship.toml", "Add the plan", "Plan"),
        ("scenarios/ship.toml", "pushed = false", "pushed = true"),
        ("scenarios/ship.toml", "release\\n", "date\\n"),
        ("deploy.toml", "started", "began"),
    ] {
        let project = Project::frozen("format-2-project");
        project.write(path, project.read(path).replace(old, new));
        let now = Results(project.gatedrift(&words("check out --current --json")).json());
        assert!(!now.all("warnings", &[("kind", "source_changed")]).is_empty(), "{path}: {new}");
    }
}
