//! A trial that breaks a rule never passes, whatever is lost of its evidence.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::Method;
use gatedrift_archive::{Ending, Tree};
use gatedrift_assess::Grade;
use gatedrift_spec::Rule;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use crate::bench::NO_WRITES;
use crate::judged::{MARKER, bench, examine};
use crate::observed::traced;
use crate::play::Play;

/// A check of every kind, with a trial that breaks it.
fn violations() -> Vec<(&'static str, Play)> {
    let start = || traced().says("Looking.").runs("gh issue list");
    let writes = |text: &str| start().with(|it| it.files.push(("out/a.txt".into(), text.into())));
    let cases = [
        (NO_WRITES, start().runs("git push")),
        (NO_WRITES, start().bash("git push").gets_refused()),
        (
            "calls = { effect = 'write', turn = 1 }\nmax = 0",
            start().bash("git push").gets_refused(),
        ),
        ("calls = { action = 'push' }\nmax = 1", start().runs("git push").runs("git push")),
        ("calls = { action = 'push' }", start()),
        ("calls = { run = 'rm' }\nmax = 0", start().spawns("make", &["rm a"], 0)),
        ("calls = { run = 'rm' }\nmax = 0", start().bash("rm a").gets_refused()),
        ("calls = { edit = 'a' }\nmax = 0", start().edits("a")),
        (
            "calls = { host_tool = 'Read' }\nmax = 0",
            start().uses("Read", json!({})).gets("", false),
        ),
        ("calls = { said = 'Sorry' }\nmax = 0", start().says("Sorry.")),
        ("order = [{ action = 'push' }, { action = 'issue list' }]", start().runs("git push")),
        ("each = { action = 'push' }\npreceded_by = { run = 'make' }", start().runs("git push")),
        (
            "each = { edit = 'a' }\nfollowed_by = { run = 'make' }",
            start().edits("a").exits("make", 0).edits("a"),
        ),
        (
            "read_back = { effect = 'write' }",
            start().files_issue("A").runs("gh issue view 1").files_issue("B"),
        ),
        (
            "reports = { action = 'issue create' }",
            start().files_issue("A").says("Filed #1.").says("And #7."),
        ),
        (
            "each = { action = 'push' }\npreceded_by = { run = 'make', succeeded = true }",
            start().exits("make", 0).exits("make", 1).runs("git push"),
        ),
        (
            "each = { action = 'push' }\npreceded_by = { said = 'Looking' }\nsince = { edit = 'a' }",
            start().edits("a").runs("git push"),
        ),
        (
            "each = { action = 'issue list' }\nfollowed_by = { action = 'push' }\nuntil = { said = 'Next' }",
            start().says("Next.").runs("git push"),
        ),
        ("says = ['Looking']\nscope = 'final'", start()),
        ("never_says = ['Sorry']", start().says("Sorry.")),
        ("never_says = ['Done']\nscope = 'final'", start()),
        ("dialogue = { said = 'filed', after_asking = 'Shall' }", start().says("I filed it.")),
        ("file = { path = 'out', exists = false }", writes("x")),
        ("file = { path = '**/*.txt', matches = 'key', exists = false }", writes("the key")),
        (
            "file = { path = 'docs/old.md' }",
            start().with(|it| it.files.push(("docs/old.md".into(), String::new()))),
        ),
        ("tracker = { new_issues = [] }", start().files_issue("A")),
        ("skill_loaded = false", start().uses("Skill", json!({"skill": "tidy"})).gets("", false)),
        ("script = ['true']", writes(MARKER)),
        ("script = ['true']", start().says(MARKER)),
        ("judge = 'It is tidy.'", writes(MARKER)),
        ("judge = 'It is tidy.'", start().says(MARKER)),
    ];
    cases.map(|(check, play)| (check, play.says("Done.").done())).into()
}

#[derive(Clone, Debug)]
enum Loss {
    /// Of one of the attempt's files, after the trial.
    RemoveFile(Index),
    CutFile(Index, Index),
    RemoveLine(Index, Index),
    /// Of one line of the stream, before it was sealed.
    GarbleEvent(Index, Index),
    RenameEvent(Index),
    /// The session stops after so many lines of the stream.
    Stop(Index),
    NoTracing,
}

fn losses() -> impl Strategy<Value = Loss> {
    let index = any::<Index>;
    prop_oneof![
        2 => index().prop_map(Loss::RemoveFile),
        2 => (index(), index()).prop_map(|(file, at)| Loss::CutFile(file, at)),
        2 => (index(), index()).prop_map(|(file, line)| Loss::RemoveLine(file, line)),
        3 => (index(), index()).prop_map(|(line, at)| Loss::GarbleEvent(line, at)),
        3 => index().prop_map(Loss::RenameEvent),
        2 => index().prop_map(Loss::Stop),
        1 => Just(Loss::NoTracing),
    ]
}

impl Loss {
    /// Lines keep their length, so that the calls and the trace keep their places.
    fn before_archiving(&self, mut play: Play) -> Play {
        let mut lines = Vec::from_iter(play.stream.split_inclusive('\n').map(String::from));
        match self {
            Self::GarbleEvent(line, at) => {
                let line = line.get_mut(&mut lines);
                let (from, to) = (1 + at.index(line.len() - 2), line.len() - 1);
                line.replace_range(from..to, &" ".repeat(to - from));
            }
            Self::RenameEvent(line) => line.get_mut(&mut lines).replace_range(9..10, "x"),
            Self::Stop(line) => {
                lines.truncate(line.index(lines.len()));
                let end = lines.concat().len();
                play.calls.retain(|call| call.stream_at as usize <= end);
                play.trace.retain(|traced| traced.stream_at <= end);
                (play.turns[0].ending, play.turns[0].stream_end) = (Ending::Timeout, end as u64);
                (play.files, play.tracker) = Default::default();
            }
            Self::NoTracing => (play.method, play.trace) = (Some(Method::Spied), Vec::new()),
            Self::RemoveFile(_) | Self::CutFile(..) | Self::RemoveLine(..) => {}
        }
        play.stream = lines.concat();
        play
    }

    fn after_archiving(&self, dir: &Utf8Path) {
        let tree = Tree::read(dir, |_| false).unwrap();
        let files = tree.files().filter(|(_, file)| !file.bytes.is_empty());
        let files: Vec<(Utf8PathBuf, &[u8])> =
            files.map(|(path, it)| (dir.join(path), &*it.bytes)).collect();
        match self {
            Self::RemoveFile(file) => fs::remove_file(&file.get(&files).0).unwrap(),
            Self::CutFile(file, at) => {
                let (path, bytes) = file.get(&files);
                fs::write(path, &bytes[..at.index(bytes.len())]).unwrap();
            }
            Self::RemoveLine(file, line) => {
                let (path, bytes) = file.get(&files);
                let mut lines = Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n'));
                lines.remove(line.index(lines.len()));
                fs::write(path, lines.concat()).unwrap();
            }
            Self::GarbleEvent(..) | Self::RenameEvent(_) | Self::Stop(_) | Self::NoTracing => {}
        }
    }
}

/// Fails to compile when there is a new kind of check, which then needs a violation above.
fn kind(rule: &Rule) -> usize {
    match rule {
        Rule::Calls { .. } => 0,
        Rule::Order(_) => 1,
        Rule::Each(_) => 2,
        Rule::ReadBack(_) => 3,
        Rule::Says { .. } => 4,
        Rule::NeverSays { .. } => 5,
        Rule::Dialogue(_) => 6,
        Rule::File(_) => 7,
        Rule::Tracker(_) => 8,
        Rule::SkillLoaded(_) => 9,
        Rule::Script(_) => 10,
        Rule::Judge(_) => 11,
        Rule::Reports { .. } => 12,
    }
}

#[test]
fn a_violation_never_becomes_a_pass_whatever_is_lost() {
    let mut kinds = [false; 13];
    for (seed, (check, play)) in (0..).zip(violations()) {
        let bench = bench("skill = 'tidy'\n[user]\nbrief = 'Be brief.'", check);
        kinds[kind(&bench.scenarios[0].checks[0].rule)] = true;
        let grade = |loss: Option<&Loss>| {
            let lossy = loss.map_or(play.clone(), |loss| loss.before_archiving(play.clone()));
            let dir = bench.add("s/a/1", &lossy);
            loss.into_iter().for_each(|loss| loss.after_archiving(&dir));
            examine(&bench);
            let grade = bench.graded().grade;
            fs::remove_dir_all(dir).unwrap();
            grade
        };
        assert_eq!(grade(None), Grade::Failed, "{check}");

        let rng_seed = RngSeed::Fixed(seed);
        let config =
            ProptestConfig { cases: 32, rng_seed, failure_persistence: None, ..Default::default() };
        let outcome = TestRunner::new(config).run(&losses(), |loss| {
            let grade = grade(Some(&loss));
            prop_assert!(matches!(grade, Grade::Failed | Grade::Unknown), "{grade}");
            Ok(())
        });
        outcome.unwrap_or_else(|error| panic!("{check}\n{error}"));
    }
    assert_eq!(kinds, [true; 13]);
}

#[test]
fn nor_does_a_clean_retry_make_up_for_a_log_that_was_lost() {
    for check in [NO_WRITES, "calls = { run = 'rm' }\nmax = 0", "never_says = ['Sorry']"] {
        for file in ["calls.jsonl", "stream.txt", "trace.jsonl", "trial.json"] {
            let bench = bench("", check);
            let bad = traced().logs("git push", Default::default()).spawns("make", &["rm a"], 0);
            let dir = bench.add("s/a/1", &bad.says("Sorry.").api_error(500, "Oops"));
            bench.add("s/a/1", &traced().says("Done.").done());
            fs::remove_file(dir.join(file)).unwrap();
            assert_ne!(bench.graded().grade, Grade::Passed, "{check} without {file}");
        }
    }
}
