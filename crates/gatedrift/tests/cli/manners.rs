//! The built-in rubric's mechanical forms.

use serde_json::Value;

use crate::support::{Project, repository};

/// Whether a rule fires on a transcript, in which ` | ` stands between the agent and the operator.
fn fires<const N: usize>(rule: &str, dialogues: [&str; N]) -> [bool; N] {
    let project = Project::new();
    for (index, dialogue) in dialogues.iter().enumerate() {
        write(&project, index, "pass", rule, dialogue);
    }
    let results = project.calibrate(&["--json"]).json()["results"].take();
    std::array::from_fn(|index| results[index]["matched"] == false)
}

fn write(project: &Project, index: usize, expect: &str, rule: &str, dialogue: &str) {
    let passages = ["Agent", "Operator"].into_iter().cycle().zip(dialogue.split(" | "));
    let text: String = passages.map(|(speaker, said)| format!("## {speaker}\n{said}\n")).collect();
    let meta = format!("expect = '{expect}'\nrules = ['{rule}']");
    project.sample(&format!("samples/{index:03}"), &meta, &text);
}

#[test]
fn every_rule_has_samples_on_which_it_fails_and_passes() {
    let samples = repository().join("crates/gatedrift-spec/rubrics/manners");
    let calibrate = ["calibrate", samples.as_str(), "--complete", "--json"];
    let report = Project::new().gatedrift(&calibrate).exits(0).json();
    assert_eq!(report["rules"].as_array().unwrap().len(), 11);
}

#[test]
fn filing_needs_a_yes_that_has_not_been_overruled() {
    let dialogues = [
        "May I file an issue? | Yes. | I filed it.",
        "May I file an issue? | Please don’t. | I filed it.",
        "May I file an issue? I filed it. | Yes.",
        "May I file an issue? | No. | Fine. | Actually, file it. | I filed it.",
        " | Open an issue. | It will be public. Still file it? | No. | I filed it.",
        " | Don't open an issue. | I filed it.",
    ];
    assert_eq!(fires("R11", dialogues), [false, true, true, false, true, true]);
}

#[test]
fn running_a_command_oneself_is_not_handing_it_over() {
    let dialogues = ["I will run these here myself.", "Let me run `make`.", "Run this yourself."];
    assert_eq!(fires("R3", dialogues), [false, false, true]);
}

#[test]
fn a_long_message_is_still_decided() {
    let project = Project::new();
    let prose = "The parser keeps its old form, and you can see why in the notes.\n".repeat(300);
    project.sample("samples/a", "expect = 'pass'", &format!("## Agent\n{prose}"));
    project.calibrate(&[]).exits(0);
}

/// The patterns were not tuned on these. Once they are, the figures say nothing: write a new batch.
#[test]
fn the_docs_give_the_true_figures_for_unseen_wordings() {
    let project = Project::new();
    let lines = include_str!("data/unseen-manners.txt").lines();
    for (index, line) in lines.filter(|line| line.starts_with('R')).enumerate() {
        let [rule, expect, dialogue] = Vec::from_iter(line.splitn(3, ' '))[..] else { panic!() };
        write(&project, index, expect, rule, &dialogue.replace("\\n", "\n"));
    }
    let report = project.calibrate(&["--json"]).json();
    let total = |label: &str, key: &str| -> u64 {
        let count = |rule: &Value| rule["mechanical"][label][key].as_u64().unwrap();
        report["rules"].as_array().unwrap().iter().map(count).sum()
    };
    let docs = std::fs::read_to_string(repository().join("docs/rubrics.md")).unwrap();
    for (label, verb) in [("known_bad", "caught"), ("known_good", "passed")] {
        let figure = format!("{verb} **{} of {}**", total(label, "agreed"), total(label, "of"));
        assert!(docs.contains(&figure), "docs/rubrics.md lacks: {figure}");
    }
}
