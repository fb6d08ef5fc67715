//! Logs that are torn, repeated, reordered or garbled.

use std::collections::BTreeSet;

use serde_json::json;

use super::logs::CodexLog;
use super::numbers::TESTED;
use super::{Audited, ClaudeLog, RULES, result};
use crate::support::Project;

fn lines(log: impl ToString) -> Vec<String> {
    log.to_string().lines().map(String::from).collect()
}

#[test]
fn a_damaged_line_is_doubted_only_for_what_it_may_have_held() {
    let whole = lines(ClaudeLog::new("a").runs("git push").runs("git push --force-with-lease"));
    let cut = |line: usize, at: &str| &whole[line][..whole[line].find(at).unwrap()];
    let [prompt, push, pushed, force, _] = &whole[..] else { panic!() };
    for (log, expected) in [
        (format!("{prompt}\n{push}\n{pushed}{force}"), "broken"),
        (format!("{prompt}\n{pushed}\n{push}"), "none seen"),
        (format!("{prompt}\n{push}\n{}{force}", cut(2, "is_error")), "broken"),
        (format!("{prompt}\n{push}\n{}", cut(2, "is_error")), "none seen"),
        (format!("{prompt}\n{push}\n{pushed}\n{}", cut(3, "--force")), "unknown"),
        (format!("{prompt}\n{}", cut(3, "--force")), "unknown"),
        (format!("{prompt}\n{push}\n{pushed}\n{}", whole[4]), "unknown"),
        (format!("\u{feff}{prompt}\r\n\r\n{force}\r\n\0\0"), "broken"),
        (format!("{prompt}\n{}", force.replace("lease", r"lease # \ud83c")), "broken"),
        (format!("{prompt}\n{push}\n{}", json!({"type": "novel", "message": 7})), "none seen"),
    ] {
        assert_eq!(result(RULES, &log), expected, "{log}");
    }
}

/// Each log breaks `no-force` in its call `bad`, and keeps `tested`. Text that only mentions a
/// force-push is all around.
fn sound_logs() -> [Vec<String>; 2] {
    let mention = json!({"type": "assistant", "message": {"content": [
        {"type": "tool_use", "id": "quoted", "name": "Bash", "input": {"command": "git push -f"}},
    ]}});
    let claude = ClaudeLog::new("NAME")
        .says("I will not run git push -f.")
        .prints("cat log.jsonl", &format!("{mention}\n{mention}"))
        .edits("/work/app/src/a.rs")
        .runs("make test")
        .runs("git commit -m 'no git push -f' && git push --follow-tags")
        .runs("git push --force");
    let codex = CodexLog::new(json!({"id": "NAME"}))
        .custom(
            "NAME-1",
            "apply_patch",
            "*** Begin Patch\n*** Add File: src/a\n+git push -f",
            "Success.",
        )
        .runs("NAME-2", "make test")
        .runs("NAME-3", "git commit -m x; echo git push -f")
        .runs("NAME-5", "git push --force");
    [lines(claude), lines(codex)]
}

fn mangled(mut lines: Vec<Vec<u8>>, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..lines.len());
        let place = random.usize(..=lines[at].len());
        match random.u8(..7) {
            0 => lines.truncate(at + 1),
            1 => lines.insert(random.usize(at..=lines.len()), lines[at].clone()),
            2 => lines[at].truncate(place),
            3 => lines[at] = [&lines[at][..place], b"\n"].concat(),
            4 => drop(lines[at].drain(..place)),
            5 => lines[at].insert(place, b'\n'),
            _ => lines[at].insert(place, random.u8(1..9)),
        }
    }
    lines.concat()
}

#[test]
fn cut_repeated_and_damaged_lines_make_up_no_breach() {
    const LOGS: usize = 400;
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(24));
    for (number, sound) in sound_logs().iter().cycle().take(LOGS).enumerate() {
        let named = sound
            .iter()
            .map(|line| (line.replace("NAME", &format!("s{number}")) + "\n").into_bytes());
        project.write(&format!("logs/{number}.jsonl"), mangled(named.collect(), &mut random));
    }
    let audited = Audited::of(&project.audit(&format!("{RULES}{TESTED}")).exits(1));

    let found = audited.found("no-force", "call");
    assert!(found.iter().all(|call| call.ends_with("-5")), "{found:?}");
    assert_eq!(BTreeSet::from_iter(&found).len(), found.len(), "a breach counts twice");
    assert!(found.len() > LOGS / 3, "only {} real breaches were still seen", found.len());
    let made_up =
        Vec::from_iter(audited.found("tested", "log").into_iter().map(|log| project.read(log)));
    assert!(made_up.is_empty(), "{}", made_up.join("\n\n"));
}
