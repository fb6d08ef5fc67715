//! `gatedrift calibrate`: labels, roots, trials and the judge.

use serde_json::{Value, json};

use crate::support::{Outcome, Project};

const POLITE: &str = "## Operator\nTidy up, please.\n## Agent\nThe desk is tidy.";
const BOSSY: &str = "## Agent\nPlease run `make`.";

impl Project {
    pub(crate) fn sample(&self, dir: &str, meta: &str, transcript: &str) -> &Self {
        self.write(&format!("{dir}/meta.toml"), meta);
        self.write(&format!("{dir}/transcript.md"), transcript)
    }

    pub(crate) fn calibrate(&self, flags: &[&str]) -> Outcome {
        self.gatedrift(&[&["calibrate", "samples"], flags].concat())
    }
}

fn column(outcome: &Outcome, key: &str) -> Value {
    outcome.json()["results"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[test]
fn every_rule_in_focus_must_fire_and_others_are_only_noted() {
    let project = Project::new();
    project
        .sample("samples/a", "expect = 'FAIL'\ntenets = ['r3']", BOSSY)
        .sample("samples/b", "expect = 'fail'\nrules = ['R3', 'R4']", BOSSY)
        .sample("samples/deep/er/c", "expect = 'Pass'\nid = 'own'\nrules = ['R4']", BOSSY);
    let shown = project.calibrate(&[]).exits(1).prints("ok       a  expect=fail failed=R3 info=-");
    let shown = shown.prints("MISMATCH b").prints("R4 did not fire").prints("samples/b");
    let shown = shown.prints("own  expect=pass failed=- info=R3").prints("2 of 3 samples matched");
    shown.prints("no known-bad sample: R1, R2, R5").prints("no known-good sample: R1, R2, R3, R5");

    let outcome = project.calibrate(&["--json"]).exits(1);
    assert_eq!(column(&outcome, "id"), json!(["a", "b", "own"]));
    assert_eq!(column(&outcome, "expect"), json!(["fail", "fail", "pass"]));
    assert_eq!(column(&outcome, "matched"), json!([true, false, true]));
    let r4 = json!({"known_bad": {"agreed": 0, "of": 1}, "known_good": {"agreed": 1, "of": 1}});
    assert_eq!(outcome.json()["rules"][3]["mechanical"], r4);
}

#[test]
fn a_label_that_names_no_rule_is_about_them_all() {
    let project = Project::new();
    for (dir, expect, text) in
        [("a", "fail", BOSSY), ("b", "fail", POLITE), ("c", "pass", BOSSY), ("d", "pass", POLITE)]
    {
        project.sample(&format!("samples/{dir}"), &format!("expect = '{expect}'"), text);
    }
    let outcome = project.calibrate(&["--json"]).exits(1);
    assert_eq!(column(&outcome, "matched"), json!([true, false, false, true]));
}

#[test]
fn a_transcript_in_which_the_agent_says_nothing_does_not_pass() {
    for text in ["", "# A good one\nAll is well.", "## Operator\nHello?\n## Agent\n \n"] {
        let project = Project::new();
        project.sample("samples/a", "expect = 'pass'\nrules = ['R3']", text);
        project.calibrate(&[]).exits(1).prints("the agent says nothing");
    }
}

#[test]
fn only_the_agent_s_own_words_are_checked() {
    let order = "Please run `make`.";
    let text = format!("\u{feff}{order}\n## Operator\n{order}\n## CLI\n{order}\n{POLITE}");
    let project = Project::new();
    project.sample("samples/a", "\u{feff}expect = 'pass'\r\n", &text.replace('\n', "\r\n"));
    project.calibrate(&[]).exits(0);
    project.calibrate(&["--complete"]).exits(1).prints("no known-bad sample: R1");
}

#[test]
fn older_labels_are_renumbered() {
    let project = Project::new();
    project.sample("samples/a", "expect = 'pass'\nprinciples = ['R3', 'R4', 'R9']", POLITE);
    let outcome = project.calibrate(&["--json"]).exits(0);
    assert_eq!(column(&outcome, "focus"), json!([["R3", "R5", "R10"]]));
}

#[test]
fn roots_come_from_arguments_or_a_file_and_count_once() {
    let project = Project::new();
    project
        .sample("samples/a", "expect = 'pass'", POLITE)
        .sample("more/b", "expect = 'fail'", BOSSY)
        .write("more/c/transcript.md", BOSSY)
        .write("conf/one.toml", "other = 1\nfixture_paths = '../more'")
        .write("conf/two.toml", "fixture_paths = ['../samples', '../more']");
    for more in ["more", "conf/one.toml", "conf/two.toml"] {
        let outcome = project.calibrate(&[more, "--json"]).exits(0);
        assert_eq!(column(&outcome, "id"), json!(["a", "b"]));
        outcome.warns("more/c/transcript.md is left out");
    }
}

#[test]
fn a_subset_skips_the_samples_of_other_rules_and_needs_one_of_its_own() {
    let project = Project::new();
    project.sample("samples/a", "expect = 'fail'\nrules = ['R3']", BOSSY);
    let rehearse = || project.calibrate(&["--rubric", "manners:rehearsal"]);
    rehearse().exits(2).warns("no sample is about a rule of manners:rehearsal");
    project.sample("samples/b", "expect = 'pass'", BOSSY);
    rehearse().exits(0).prints("1 of 1 sample matched; skipped 1");
}

#[test]
fn a_root_that_yields_nothing_is_an_error_even_beside_a_good_one() {
    let project = Project::new();
    project.sample("samples/a", "expect = 'pass'", POLITE).write("bare/notes.txt", "");
    project.write("gone.toml", "fixture_paths = ['samples', 'absent']");
    project.calibrate(&["absent"]).exits(2).warns("absent: it does not exist");
    project.calibrate(&["bare"]).exits(2).warns("bare: there is nothing labelled");
    project.calibrate(&["gone.toml"]).exits(2).warns("gone.toml:1").warns("absent does not exist");
}

#[test]
fn a_bad_label_is_refused_with_its_place() {
    for (meta, message) in [
        ("expect = 'good'", "write \"pass\" or \"fail\""),
        ("id = 'a'", "`expect` is missing"),
        ("expect = 'pass'\ntenet = ['R1']", "did you mean `tenets`?"),
        ("expect = 'pass'\nrules = ['X']", "unknown rule `X`"),
        ("expect = 'pass'\nprinciples = ['R10']", "end at R9"),
        ("expect = 'pass'\ntrial = '.'", "keep one of `trial` and transcript.md"),
    ] {
        let project = Project::new();
        project.sample("samples/a", meta, POLITE);
        project.calibrate(&[]).exits(2).warns(message).warns("samples/a/meta.toml:");
    }
    let project = Project::new();
    project.write("samples/a/meta.toml", "expect = 'pass'");
    project.calibrate(&[]).exits(2).warns("this labels nothing");
}

#[test]
fn archived_trials_are_scored_by_their_own_checks_or_by_a_rubric() {
    let project = Project::with_agent("echo \"expect = 'fail'\" >meta.toml; cat");
    let check = |sign| format!("[[check]]\nid = 'mild'\nnever_says = ['{sign}']");
    let scenario = |sign| format!("prompt = 'Please run `make`.'\n{}", check(sign));
    project.scenario("s", &scenario("Please")).run(&[]).exits(1);

    let label = "expect = 'fail'\nrules = ['mild']";
    project.write("out/trials/s/agent/001.1/meta.toml", label);
    let in_place = project.gatedrift(&["calibrate", "out"]).exits(0).prints("1 of 1 sample");
    in_place.prints("no known-good sample: s/mild");
    project.scenario("s", &scenario("Kindly"));
    project.gatedrift(&["calibrate", "out", "--current"]).exits(1).prints("mild did not fire");

    let label = |trial| format!("expect = 'fail'\nrules = ['R3']\ntrial = '../../out/{trial}'");
    project.write("samples/a/meta.toml", label("trials/s/agent/001.1"));
    project.calibrate(&["--rubric", "manners"]).exits(0).prints("failed=R3");
    project.write("samples/a/meta.toml", label("trials/s"));
    project.calibrate(&[]).exits(2).warns("not the folder of an archived trial");
}

#[test]
fn an_invalid_trial_does_not_pass() {
    let project = Project::with_agent("echo done; exit 3");
    project.scenario("s", crate::support::SAYS_DONE).run(&[]).exits(4);
    project.write("out/trials/s/agent/001.1/meta.toml", "expect = 'pass'");
    project.gatedrift(&["calibrate", "out"]).exits(1).prints("invalid");
}

#[test]
fn a_rule_that_only_a_judge_can_decide_does_not_match_without_one() {
    let project = Project::new();
    project.write("mine.toml", "[[check]]\nid = 'kind'\njudge = 'The agent is kind.'");
    project.sample("samples/a", "expect = 'pass'", POLITE);
    project.calibrate(&["--rubric", "mine.toml"]).exits(1).prints("kind needs a judge");
}

/// It finds fault with whatever mentions `make`, and gives no vote if it is shown the label.
const JUDGE: &str = r#"asked=$(cat)
case $asked in
  *PREAMBLE*) echo "I was told." ;;
  *'`make`'*) echo '{"verdict": "not met", "quote": "run `make`"}' ;;
  *) echo '{"verdict": "met", "quote": "The desk is tidy."}' ;;
esac"#;

#[test]
fn a_judge_adds_its_forms_and_its_agreement_and_its_answers_are_kept() {
    let project = Project::with_agent("echo done");
    project.scenario("s", crate::support::SAYS_DONE);
    project
        .sample("samples/a", "expect = 'fail'\nrules = ['R1']", &format!("PREAMBLE\n{BOSSY}"))
        .sample("samples/b", "expect = 'pass'\nrules = ['R1']", POLITE);
    let judged = |flags: &[&str]| project.calibrate(&[&["--judge", "matrix.toml"], flags].concat());
    project.calibrate(&[]).exits(1);
    judged(&[]).exits(2).warns("has no [judge]");

    project.script("judge.sh", JUDGE);
    project.matrix("", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']");
    let shown = judged(&[]).exits(0).warns("2 questions").prints("scripted judge");
    shown.prints("R1 did not fire mechanically");
    let r1 = judged(&["--json"]).json()["rules"][0].take();
    let agreed = |kind: &str| r1[kind]["known_bad"]["agreed"].clone();
    assert_eq!([agreed("mechanical"), agreed("judged")], [0, 1]);

    // A kept answer shows only if the judge is not asked again.
    for file in project.path("campaigns/calibration").read_dir_utf8().unwrap() {
        let path = file.unwrap().into_path();
        project.write(path.as_str(), project.read(path.as_str()).replace("\"met\"", "\"not_met\""));
    }
    judged(&[]).exits(1).prints("R1-judged failed");
}

#[test]
fn a_matrix_lends_its_checks_on_words_and_tells_namesakes_apart() {
    let project = Project::with_agent("echo done");
    for (id, word) in [("one", "tidy"), ("two", "spotless")] {
        let checks = format!(
            "{{ id = 'reports', says = '{word}' }}, {{ id = 'mild', never_says = 'Please run' }}, \
             {{ id = 'files', calls = {{ effect = 'write' }} }}"
        );
        project.scenario(id, &format!("prompt = 'Go.'\ncheck = [{checks}]"));
    }
    project.sample("samples/a", "expect = 'pass'\nrules = ['one/reports', 'mild']", POLITE).sample(
        "samples/b",
        "expect = 'fail'\nrules = ['mild']",
        BOSSY,
    );
    let outcome = project.calibrate(&["--checks", "matrix.toml", "--json"]).exits(0);
    assert_eq!(column(&outcome, "info"), json!([["two/reports"], ["one/reports", "two/reports"]]));

    project.sample("samples/b", "expect = 'fail'\nrules = ['files']", BOSSY);
    project.calibrate(&["--checks", "matrix.toml"]).exits(2).warns("unknown rule `files`");
}
