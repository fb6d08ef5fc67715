//! Recognises gatedrift's reports and logs among the user's files. They hold the checks, and a new
//! one must not count as a change to the skill beside it.

use std::fs;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::bytes::RegexSet;

/// How each output starts: HTML, Markdown, JUnit, CSV, the JSON of `check` and `compare`, a saved
/// plan, and a saved terminal report or comparison.
const STARTS: [&str; 9] = [
    r"(?s)\A<!DOCTYPE html>.*<title>gatedrift: ",
    r"\A\s*## gatedrift: ",
    r"(?s)\A\s*(## Comparison\n.*)?Before is .*, and after is ",
    r#"\A<\?xml[^>]*>\s*<testsuites name="gatedrift""#,
    r"\Ascenario,tier,variant,check,kind,verdict,",
    r#"\A\{\s*"format": ?\d+,\s*"(conclusion|exit_code)": ?"#,
    r#"\A\{\s*"format": ?\d+,(?s:.*)"gatedrift": ?""#,
    r"\Aplan {9}(at most )?\d+ trials?: ",
    r"\A\s*(Mechanical|Judged) checks\n  ",
];

/// Enough of a file for any of those.
const HEAD: usize = 1024;

/// Whether a file starts as gatedrift's output does.
pub(super) fn is_report(bytes: &[u8]) -> bool {
    static PATTERNS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(STARTS).expect("valid patterns"));
    PATTERNS.is_match(&bytes[..bytes.len().min(HEAD)])
}

/// Whether this run's stdout or stderr goes to the file, which is then still empty.
pub(super) fn is_this_runs_log(path: &Utf8Path) -> bool {
    static LOGS: LazyLock<Vec<(u64, u64)>> = LazyLock::new(|| {
        let streams =
            [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
        let files = streams.into_iter().flatten().flat_map(|it| fs::File::from(it).metadata());
        files.filter(fs::Metadata::is_file).map(|it| (it.dev(), it.ino())).collect()
    });
    !LOGS.is_empty() && path.metadata().is_ok_and(|it| LOGS.contains(&(it.dev(), it.ino())))
}
