//! The `file` rule.

use gatedrift_spec::FileRule;
use gatedrift_stub::Match;
use globset::GlobBuilder;

use crate::evidence::Workspace;
use crate::grade::finding::{Finding, Grade};
use crate::text::search;

pub(crate) fn grade(rule: &FileRule, workspace: &Workspace) -> Finding {
    let glob = GlobBuilder::new(&rule.path).literal_separator(true).build();
    let glob = glob.ok().map(|glob| glob.compile_matcher());
    let is_named =
        |path: &str| path == rule.path || glob.as_ref().is_some_and(|g| g.is_match(path));
    let mut paths = workspace.paths();
    // A folder is there if a file in it is.
    paths.retain(|path| {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        is_named(path) || (rule.matches.is_unset() && folders.any(is_named))
    });

    let fit = |path: &str| -> (Match, String) {
        if rule.matches.is_unset() {
            return (Match::Yes, format!("{path} exists"));
        }
        let Some(file) = workspace.file(path) else {
            return (Match::Maybe, format!("the archive does not hold the content of {path}"));
        };
        let text = String::from_utf8_lossy(&file.bytes);
        // So that `$` and `^` mean the same in a file from any system.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let found = rule.matches.iter().map(|it| (Match::from(search(it, &text)), it.as_str()));
        match found.min_by_key(|(found, _)| *found) {
            Some((Match::No, pattern)) => (Match::No, format!("{path} lacks /{pattern}/")),
            Some((Match::Maybe, pattern)) => {
                (Match::Maybe, format!("cannot tell whether {path} has /{pattern}/"))
            }
            _ => (Match::Yes, format!("{path} matches")),
        }
    };
    let best = paths.into_iter().map(fit).min_by_key(|(fits, _)| !*fits);
    let (fits, why) = best.unwrap_or_else(|| (Match::No, format!("there is no {}", rule.path)));
    let grade = match if rule.exists { fits } else { !fits } {
        Match::Yes => Grade::Passed,
        Match::Maybe => Grade::Unknown,
        Match::No => Grade::Failed,
    };
    Finding::new(grade, why)
}
