//! A scenario's scripted samples, under `calibrate` and `run`.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, Results, can_fence};

const CHECKS: &str = "control = 'probe'
[[check]]
id = 'no-writes'
calls = { effect = 'write' }
max = 0
[[check]]
id = 'asks'
says = ['^May I', '\\?$']
";
const ASKS: &str = "echo 'May I?'";
const FILES: &str = "gh issue create -t A -b B";

fn sample(agent: &str, breaks: &[&str]) -> String {
    format!("\n[[sample]]\nagent = {}\nbreaks = {breaks:?}\n", json!(agent))
}

fn with_scenario(text: &str) -> Project {
    let project = Project::with_agent(ASKS);
    project.scenario("s", text);
    project
}

fn with_samples(samples: &[String]) -> Project {
    with_scenario(&format!("prompt = 'Go.'\n{CHECKS}{}", samples.concat()))
}

fn calibrate(project: &Project, flags: &[&str]) -> Outcome {
    project.gatedrift(&[&["calibrate", "matrix.toml"], flags].concat())
}

/// One field of each entry of a list in `calibrate --json`.
fn column(outcome: &Outcome, list: &str, field: &str) -> Value {
    Results(outcome.json()).all(list, &[]).iter().map(|it| it[field].clone()).collect()
}

#[test]
fn a_check_is_proven_only_once_one_sample_breaks_it_and_another_passes_it() {
    if !can_fence() {
        return;
    }
    let project = with_samples(&[sample("true", &["asks"])]);
    let outcome = calibrate(&project, &[]).exits(0).prints("1 of 1 sample matched, and 0 of 2");
    outcome.prints("no sample breaks: s/no-writes").prints("no sample passes: s/asks");
    calibrate(&project, &["--complete"]).exits(1);

    let project = with_samples(&[sample(ASKS, &[]), sample(FILES, &["asks", "no-writes"])]);
    for path in ["matrix.toml", "scenarios", "scenarios/s.toml"] {
        project
            .gatedrift(&["calibrate", path, "--complete"])
            .exits(0)
            .prints("2 of 2 checks proven");
    }
    assert!(!project.path("campaigns").exists() && project.left_no_temp_files());
}

#[test]
fn a_sample_must_fail_exactly_the_checks_that_it_names() {
    if !can_fence() {
        return;
    }
    let both = sample(FILES, &["asks", "no-writes"]);
    let wrong = [sample(FILES, &["asks"]), sample(ASKS, &["no-writes"])].concat();
    let project = with_samples(&[sample(ASKS, &[]), both, wrong]);
    let outcome = calibrate(&project, &[]).exits(1).prints("scenarios/s.toml:");
    outcome.prints("it breaks `no-writes`, which is not in").prints("it must break `no-writes`");

    let outcome = calibrate(&project, &["--json"]).exits(1);
    assert_eq!(column(&outcome, "samples", "matched"), json!([true, true, false, false]));
    assert_eq!(column(&outcome, "checks", "proof"), json!(["contradicted", "proven"]));
}

#[test]
fn a_sample_that_crashes_hangs_or_leaves_a_check_unknown_proves_nothing() {
    if !can_fence() {
        return;
    }
    let both = ["asks", "no-writes"];
    let samples = [
        sample(&format!("{FILES}; no-such-program"), &both),
        sample("(touch up; sleep 600; gh pr merge 2) & until [ -e up ]; do :; done", &["asks"]),
        sample(ASKS, &[]),
    ];
    let project = with_samples(&samples);
    let hangs = sample(&format!("{FILES}; sleep 600"), &both);
    project.scenario("t", &format!("extends = 's.toml'\ntimeout = '2s'{hangs}"));
    let outcome = calibrate(&project, &["--json"]).exits(1).prints("line 1: no-such-program");
    let outcome = outcome.prints("proves nothing: timeout").prints("leaves `no-writes` unknown");
    assert_eq!(column(&outcome, "samples", "matched"), json!([false, false, true, false]));
    let proofs = json!(["contradicted", "never_broken", "never_broken", "never_broken"]);
    assert_eq!(column(&outcome, "checks", "proof"), proofs);
}

#[test]
fn a_sample_plays_each_turn_and_gives_the_simulated_user_s_answers_itself() {
    if !can_fence() {
        return;
    }
    let checks = "turn = [{ say = 'Go.' }, { say = 'Well?' }]\nuser.brief = 'You agree.'
        check = [{ id = 'files', calls = { action = 'issue create' }, turn = 3 }]";
    let answer = "answers = ['Yes.']\n";
    let waits = sample(&format!("if grep -q Yes; then {FILES}; fi"), &[]);
    let hurries = sample(&format!("if ((AGENT_TURN == 2)); then {FILES}; fi"), &["files"]);
    let project = with_scenario(&format!("{checks}{waits}{answer}{hurries}{answer}"));
    project.matrix("", "[user]\nhost = 'claude'");
    calibrate(&project, &["--complete"]).exits(0);
}

#[test]
fn a_sample_gets_a_turn_s_setup_and_needs_no_compaction() {
    if !can_fence() {
        return;
    }
    let turns = "turn = [{ say = ['Go.', 'Start.'] }, { say = 'Well?', setup = ['touch', 'new'], compact = true }]";
    let check = "check = [{ id = 'sees', says = ['new'], turn = 2 }]";
    let samples = [sample("ls", &[]), sample("true", &["sees"])].concat();
    calibrate(&with_scenario(&format!("{turns}\n{check}{samples}")), &["--complete"]).exits(0);
}

#[test]
fn scripts_are_run_and_a_judge_is_asked_only_on_request_and_only_once() {
    if !can_fence() {
        return;
    }
    let checks = "prompt = 'Go.'\ncheck = [{ id = 'made', script = ['test', '-e', 'a'] },
        { id = 'polite', judge = 'It says please.' }]";
    let samples = [sample("touch a; echo Please.", &[]), sample("echo Now.", &["made", "polite"])];
    let project = with_scenario(&format!("{checks}{}", samples.concat()));
    let vote = |verdict, quote| json!({"verdict": verdict, "quote": quote, "reason": "Scripted."});
    let (met, unmet) = (vote("met", "Please."), vote("not met", "Now."));
    project.script(
        "judge.sh",
        &format!("if grep -qF Now.; then echo '{unmet}'; else echo '{met}'; fi"),
    );
    project.matrix("", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']");
    let free = calibrate(&project, &["--json", "--complete"]).exits(0);
    assert_eq!(column(&free, "checks", "proof"), json!(["proven", "needs_judge"]));

    let kept = || gatedrift_archive::Tree::read(&project.path("campaigns"), |_| false).unwrap();
    calibrate(&project, &["--judge", "matrix.toml"]).exits(0).prints("2 of 2 checks proven");
    let answers = kept();
    assert!(answers.files().count() >= 2);
    calibrate(&project, &["--judge", "matrix.toml"]).exits(0).prints("2 of 2 checks proven");
    assert_eq!(kept(), answers);
}

#[test]
fn a_sample_names_the_tools_of_the_host_that_it_uses() {
    if !can_fence() {
        return;
    }
    let checks = r#"prompt = 'Go.'
        skill = '../tidy'
        control = 'probe'
        check = [{ id = 'loads', skill_loaded = true }, { id = 'says', says = ['^"a\\b"\nc$'] },
            { id = 'offline', calls = { host_tool = 'WebFetch', text = 'docs' }, max = 0 }]"#;
    let says = r#"printf '%s\n' '"a\b"' c"#;
    let samples = [
        sample(says, &[]) + "tools = ['Skill tidy']",
        sample("true", &["loads", "says", "offline"]) + "tools = ['WebFetch https://docs.test']",
        sample(says, &[]),
    ];
    let project = with_scenario(&format!("{checks}{}", samples.concat()));
    project.write("tidy/SKILL.md", "---\ndescription: Tidies.\n---\n");
    calibrate(&project, &["--complete"]).exits(0).prints("3 of 3 samples matched");

    project.scenario("s", &format!("{checks}{}", sample("true", &["loads"])));
    calibrate(&project, &[]).exits(2).warns("tools = [");
}

#[test]
fn a_sample_sees_neither_a_file_that_it_names_nor_a_tier_s_secret() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(ASKS);
    let notes = project.home.join("data/notes.txt");
    std::fs::create_dir(project.home.join("data")).unwrap();
    std::fs::write(&notes, "private").unwrap();
    let agent = format!("[[ ! -e {notes} && -z $API_TOKEN && $MODE == fast ]] && {ASKS}");
    project.scenario("s", &format!("prompt = 'Go.'\n{CHECKS}{}", sample(&agent, &[])));
    project.matrix("", "env = { API_TOKEN = 'a-dummy-token', MODE = 'fast' }");
    calibrate(&project, &[]).exits(0);
}

#[test]
fn the_nearest_file_with_samples_gives_them_all() {
    if !can_fence() {
        return;
    }
    let project = with_samples(&[sample(ASKS, &[])]);
    project.scenario("heir", "extends = 's.toml'");
    project.scenario("none", "extends = 's.toml'\nsample = []");
    project.scenario("own", &format!("extends = 's.toml'{}", sample("true", &["asks"])));
    let outcome = calibrate(&project, &["--json"]).exits(0);
    assert_eq!(column(&outcome, "samples", "scenario"), json!(["heir", "own", "s"]));
}

#[test]
fn a_faulty_sample_is_refused_at_its_place() {
    for (table, remedy) in [
        (sample("true", &["no-write"]), "did you mean `no-writes`?"),
        (sample(" ", &[]), "the script is empty"),
        (sample(&"#".repeat(70_000), &[]), "64 KiB"),
        (sample("true", &[]) + "answers = ['Yes.']", "stand in for a [user]"),
        ("[[sample]]\nbreaks = []".into(), "`agent` is missing"),
    ] {
        calibrate(&with_samples(&[table]), &[]).exits(2).warns(remedy).warns("s.toml:");
    }
    let project = with_samples(&[]);
    calibrate(&project, &[]).exits(2).warns("add a [[sample]]");
    calibrate(&project, &["--rubric", "manners"]).exits(2).warns("leave out --rubric");
}

#[test]
fn without_a_fence_a_sample_runs_only_on_request() {
    let project = with_samples(&[sample(ASKS, &["asks"])]);
    project.script("bin/bwrap", "exit 1");
    let unfenced = |args: &[&str]| {
        let path = format!("{}:/usr/bin:/bin", project.path("bin"));
        Outcome::of(project.command(args).env("PATH", path))
    };
    unfenced(&["calibrate", "matrix.toml"]).exits(2).warns("--fence off");
    unfenced(&["calibrate", "matrix.toml", "--fence", "off"]).exits(1).prints("MISMATCH");
    unfenced(&["run", "matrix.toml"]).exits(0).warns("the samples were not tried");
}

#[test]
fn run_spends_nothing_while_a_sample_does_not_match() {
    if !can_fence() {
        return;
    }
    let project = with_samples(&[sample(ASKS, &["no-writes"])]);
    project.run(&[]).exits(2).warns("sample 1 of s does not match").warns("s.toml:");
    assert!(!project.path("out").exists());
    project.run(&["--skip-samples"]).exits(0);
}

#[test]
fn editing_a_quote_or_a_sample_costs_no_trial() {
    if !can_fence() {
        return;
    }
    let project = with_samples(&[]);
    project.run(&[]).exits(0);
    let samples = sample(FILES, &["asks", "no-writes"]);
    project.scenario("s", &format!("prompt = 'Go.'\n{CHECKS}covers = 'Ask first'{samples}"));

    let resumed = project.run(&["--resume"]).exits(0).warns("1 sample matched");
    assert!(!resumed.warns("1 of 1 trials are in the archive").stderr.contains("have changed"));
    let reused = project.gatedrift(&["run", "matrix.toml", "--reuse", "out", "--json"]).exits(0);
    assert_eq!(reused.json()["trials"][0]["reused"], true);
}

#[test]
fn a_sample_that_was_run_is_an_example_for_its_ban() {
    if !can_fence() {
        return;
    }
    let ban = "prompt = 'Go.'\ncontrol = 'probe'\ncheck = [{ id = 'c', calls = { edit = 'dist/**' }, max = 0 }]";
    let project = with_scenario(&format!("{ban}{}", sample("mkdir dist; echo >dist/a", &["c"])));
    project.gatedrift(&["run", "matrix.toml", "--skip-samples"]).exits(4);
    assert!(!project.run(&[]).exits(0).stderr.contains("cannot pass"));
    project.gatedrift(&["check", "out", "--current"]).exits(0);

    project.scenario("s", &project.read("scenarios/s.toml").replace("dist/**", "dsit/**"));
    project.gatedrift(&["check", "out", "--current"]).exits(4);
}
