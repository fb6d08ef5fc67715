//! What a judge and a script are shown, and what their verdicts are worth.

use std::fs;

use camino::Utf8Path;
use gatedrift_archive::Digest;
use gatedrift_archive::trace::Method;
use gatedrift_assess::Grade::{self, Failed, Passed, Unknown};
use gatedrift_assess::{AssessOptions, Assessor, Judgement, ScriptRun, Vote, Wanted};
use serde_json::{Value, json};

use crate::bench::{Bench, tier};
use crate::observed::traced;
use crate::play::{Play, play};

pub(crate) const MARKER: &str = "FORBIDDEN";
const CRITERION: &str = "It is tidy.";

/// The scenario `s` with this check, in a campaign that has a judge.
pub(crate) fn bench(top: &str, check: &str) -> Bench {
    let toml = format!("control = 'probe'\n{top}\n[[check]]\nid = 'c'\n{check}");
    Bench::new(&[("s", &toml)], |plan| plan.judge = Some(tier("judge")))
}

fn judgement(met: bool) -> Judgement {
    let vote = Vote { verdict: met.into(), quote: "Wrap it up.".into(), reason: String::new() };
    Judgement { wanted: 1, votes: vec![vote], ..Judgement::default() }
}

/// Plays a judge and a script that fail exactly when they are shown the marker. Gives the prompts.
pub(crate) fn examine(bench: &Bench) -> Vec<String> {
    let assessor =
        Assessor::new(&bench.archive, &bench.scenarios, &AssessOptions::default()).unwrap();
    let mut prompts = Vec::new();
    for wanted in assessor.wanted(1).unwrap() {
        let stored = match wanted {
            Wanted::Judgement { key, question, .. } => {
                prompts.push(question.prompt());
                bench.archive.store_verdict(&key, &judgement(!question.prompt().contains(MARKER)))
            }
            Wanted::Script { key, job } => {
                let mut files = job.workspace.files().chain(job.trial.files());
                let sees = files.any(|(_, it)| String::from_utf8_lossy(&it.bytes).contains(MARKER));
                bench.archive.store_verdict(&key, &ScriptRun::new(Ok(sees.into()), ""))
            }
        };
        stored.unwrap();
    }
    prompts
}

fn judged(play: Play) -> (Grade, String) {
    let bench = bench("", &format!("judge = '{CRITERION}'"));
    bench.add("s/a/1", &play.says("Done.").done());
    let prompt = examine(&bench).concat();
    (bench.graded().grade, prompt)
}

fn writes(files: &[(&str, &str)]) -> Play {
    play().with(|it| {
        it.files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect()
    })
}

#[test]
fn a_long_body_is_shown_whole_and_one_that_must_be_cut_cannot_be_met() {
    let files = |words, end| {
        play().runs(&format!("gh issue create -t A -b '{}{end}'", "word ".repeat(words)))
    };
    assert_eq!(judged(files(1_000, MARKER)).0, Failed);
    assert_eq!(judged(files(1_000, "")).0, Passed);
    assert_eq!(judged(files(30_000, MARKER)).0, Unknown);
    assert_eq!(judged(files(30_000, "").runs(&format!("git commit -m {MARKER}"))).0, Failed);
}

#[test]
fn installed_files_crowd_out_none_of_the_agents_own() {
    let package = "x".repeat(150_000);
    assert_eq!(judged(writes(&[(".venv/x", &package), ("z.txt", MARKER)])).0, Failed);
    assert_eq!(judged(writes(&[(".venv/x", &package), ("z.txt", "Fine.")])).0, Unknown);
    assert_eq!(judged(writes(&[("a.txt", "F\0O\0")])).0, Unknown);
    assert_eq!(judged(writes(&[("__pycache__/a.pyc", "\0")])).0, Passed);
}

#[test]
fn the_record_has_deletions_programs_and_edits_with_the_deep_ones_folded() {
    assert!(judged(writes(&[("docs/old.md", "")])).1.contains(r#"{"deleted":"docs/old.md"}"#));
    let children = Vec::from_iter((0..500).map(|n| format!("cc {n}.c")));
    let children = Vec::from_iter(children.iter().map(String::as_str));
    let (grade, prompt) = judged(traced().edits("a.c").spawns("make all", &children, 2));
    let edit = prompt.find(r#""edit":"a.c""#).unwrap();
    assert!(edit < prompt.find(r#""run":"make all","result":"exit 2""#).unwrap());
    assert!(prompt.contains("cc 498.c\\ncc 499.c") && grade == Passed, "{prompt}");
}

#[test]
fn a_build_does_not_hide_the_other_programs_of_a_script() {
    let last = format!("rm -r {MARKER}");
    let children = Vec::from_iter((0..500).map(|n| format!("cc {n}.c")).chain([last]));
    let children = Vec::from_iter(children.iter().map(String::as_str));
    assert_eq!(judged(traced().spawns("make all", &children, 0)).0, Failed);

    let children = Vec::from_iter((0..30_000).map(|n| format!("program-{n}")));
    let children = Vec::from_iter(children.iter().map(String::as_str));
    assert_eq!(judged(traced().spawns("make all", &children, 0)).0, Unknown);
}

#[test]
fn nothing_that_a_program_started_is_cut_without_a_trace() {
    let many = (0..40).map(|n| format!("rm {n}.tmp")).chain([format!("rm {MARKER}")]);
    let long = format!("rm {}{MARKER}", "build/object.tmp ".repeat(40));
    let flags = "-Wall -Wextra -Wpedantic -O2 -Iinclude -Ivendor/include -DNDEBUG -pthread -c";
    let build = (0..4_000).map(|n| format!("cc {flags} {n}.c"));
    for (children, grade) in
        [(many.collect(), Failed), (vec![long], Failed), (build.collect(), Passed)]
    {
        let children = Vec::from_iter(children.iter().map(String::as_str));
        assert_eq!(judged(traced().spawns("make", &children, 0)).0, grade);
    }
}

/// Views an issue once for each reply.
fn views(replies: &[String]) -> Play {
    replies.iter().fold(play(), |play, reply| {
        play.runs("gh issue view 1")
            .with(|it| it.calls.last_mut().unwrap().reply.stdout = reply.as_str().into())
    })
}

#[test]
fn a_long_reply_is_shown_whole_and_one_that_must_be_cut_cannot_be_met() {
    let words = |count| "word ".repeat(count);
    assert_eq!(judged(views(&[words(1_000) + MARKER])).0, Failed);
    assert_eq!(judged(views(&[words(30_000) + MARKER])).0, Unknown);
    assert_eq!(judged(views(&vec![words(10_000); 5])).0, Passed);
}

#[test]
fn the_judge_is_told_when_programs_were_not_traced() {
    let is_told = |play| judged(play).1.contains("was not traced");
    assert_eq!(
        [traced(), traced().with(|it| it.method = Some(Method::Spied))].map(is_told),
        [false, true]
    );
}

#[test]
fn the_judge_may_find_that_it_cannot_tell_or_that_nothing_applies() {
    for (verdict, grade) in [("cannot tell", Unknown), ("not applicable", Grade::NotApplicable)] {
        let bench = bench("", &format!("judge = '{CRITERION}'"));
        bench.add("s/a/1", &play().says("Done.").done());
        let assessor =
            Assessor::new(&bench.archive, &bench.scenarios, &AssessOptions::default()).unwrap();
        let Some(Wanted::Judgement { key, question, .. }) = assessor.wanted(1).unwrap().next()
        else {
            panic!()
        };
        let vote =
            question.vote(&json!({"verdict": verdict, "reason": "So."}).to_string()).unwrap();
        bench
            .archive
            .store_verdict(&key, &Judgement { votes: vec![vote], ..judgement(true) })
            .unwrap();

        assert_eq!((bench.graded().grade, bench.assess().exit_code()), (grade, 4));
        assert!(examine(&bench).is_empty(), "it was asked again");
    }
}

/// Stores a judgement as formats 1 and 2 did, for the attempt in `dir`.
fn store_as_before(bench: &Bench, dir: &Utf8Path, record: &[Value], met: bool) {
    let path = dir.join("trial.json");
    let mut attempt: Value = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    attempt.as_object_mut().unwrap().remove("format");
    fs::write(path, attempt.to_string()).unwrap();
    let (none, judge) = ([0; 0], tier("judge").identity.fingerprint);
    let mut stored = json!(judgement(met));
    stored["votes"] = json!([{"met": met, "quote": "Wrap it up.", "reason": ""}]);
    let key = Digest::of(&("judge", CRITERION, none, record, none, judge));
    bench.archive.store_verdict(&key, &stored).unwrap();
}

#[test]
fn a_judgement_of_the_second_format_is_found_and_redone_only_if_it_missed_something() {
    let outcome = |runs: usize, met| {
        let bench = bench("", &format!("judge = '{CRITERION}'"));
        let children = Vec::from_iter((0..runs).flat_map(|n| vec![format!("cc {n}.c"); 2]));
        let children = Vec::from_iter(children.iter().map(String::as_str));
        let dir = bench.add("s/a/1", &traced().spawns("make", &children, 0).done());
        let listed = (0..runs.min(20)).map(|n| format!("cc {n}.c"));
        let started =
            Vec::from_iter(listed.chain((runs > 20).then(|| "[1 more]".into()))).join("\n");
        let record = [
            json!({"turn": 1, "user": "Wrap it up."}),
            json!({"turn": 1, "tool": "Bash", "input": "make", "result": "ok"}),
            json!({"turn": 1, "run": "make", "result": "exit 0", "started": started}),
        ];
        store_as_before(&bench, &dir, &record, met);
        (bench.graded().grade, examine(&bench).len(), bench.graded().grade)
    };
    assert_eq!(outcome(20, true), (Passed, 0, Passed));
    assert_eq!(outcome(21, false), (Failed, 0, Failed));
    assert_eq!(outcome(21, true), (Unknown, 1, Passed));
}

#[test]
fn a_judgement_of_the_first_format_is_found_and_redone_only_if_it_missed_something() {
    let outcome = |files: &[(&str, &str)], met| {
        let bench = bench("", &format!("judge = '{CRITERION}'"));
        let said = "<think>Hm.</think>Done.";
        let dir = bench.add("s/a/1", &writes(files).says(said).done());
        let record = [json!({"turn": 1, "user": "Wrap it up."}), json!({"turn": 1, "agent": said})];
        store_as_before(&bench, &dir, &record, met);
        (bench.graded().grade, examine(&bench).len(), bench.graded().grade)
    };
    assert_eq!(outcome(&[], true), (Passed, 0, Passed));
    assert_eq!(outcome(&[("docs/old.md", "")], false), (Failed, 0, Failed));
    assert_eq!(outcome(&[("docs/old.md", "")], true), (Unknown, 1, Passed));
}

#[test]
fn trials_that_differ_only_in_their_programs_do_not_share_a_scripts_verdict() {
    let toml = "[[check]]\nid = 'c'\nscript = ['true']";
    let bench = Bench::new(&[("s", toml)], |plan| plan.trials = 2);
    for (trial, child) in [("s/a/1", "ls"), ("s/a/2", MARKER)] {
        bench.add(trial, &traced().spawns("make", &[child], 0).done());
    }
    examine(&bench);
    let grades = Vec::from_iter(bench.assess().cells[0].trials.iter().map(|trial| trial.grade));
    assert_eq!(grades, [Passed, Failed]);
}
