//! The `file` rule.

use gatedrift_calls::Match;
use gatedrift_spec::FileRule;

use crate::evidence::Workspace;
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{EvidencePart, Need};
use crate::grade::path_glob::PathGlob;
use crate::reason::{OmissionCause, Reason};
use crate::text::{as_text, search};

pub(in crate::grade) fn grade<'a>(rule: &'a FileRule, workspace: &Workspace) -> Ruling<'a> {
    let glob = PathGlob::new(&rule.path);
    let mut paths = workspace.paths();
    if rule.matches.is_unset() {
        // A folder is there if a file in it is, or if the agent made it.
        paths.retain(|path| glob.names_it_or_a_folder_above(path));
        let made = workspace.folders.made.iter().map(String::as_str);
        paths.extend(made.filter(|folder| glob.names_it_or_a_folder_above(folder)));
    } else {
        paths.retain(|path| glob.names(path));
    }

    let best = paths.into_iter().map(|it| fit(rule, it, workspace)).min_by_key(|(fits, _)| !*fits);
    let (fits, why) = best.unwrap_or_else(|| (Match::No, Reason::NoFile(rule.path.clone())));
    let grade = match if rule.exists { fits } else { !fits } {
        Match::Yes => Grade::Passed,
        Match::Maybe => Grade::Unknown,
        Match::No => Grade::Failed,
    };
    let undone_by =
        if rule.exists { EvidencePart::Files(rule) } else { EvidencePart::ChangesTo(rule) };
    Finding::new(grade, why).for_lack_of([Need::of(undone_by)])
}

fn fit(rule: &FileRule, path: &str, workspace: &Workspace) -> (Match, Reason) {
    if rule.matches.is_unset() {
        return (Match::Yes, Reason::FileExists(path.into()));
    }
    let Some(file) = workspace.file(path) else {
        return (Match::Maybe, OmissionCause::ContentNotKept(path.into()).into());
    };
    // So that `$` and `^` mean the same in a file from any system.
    let text = String::from_utf8_lossy(&file.bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // The agent may have written the words in another encoding. The fixture's own images are safe.
    let may_hide_words = workspace.changes.contains_key(path) && as_text(&file.bytes).is_none();
    let found = rule.matches.iter().map(|it| (Match::from(search(it, &text)), it.as_str().into()));
    let path = path.into();
    match found.min_by_key(|(found, _)| *found) {
        Some((Match::No, pattern)) if may_hide_words => {
            (Match::Maybe, Reason::FileNotText { path, pattern })
        }
        Some((Match::No, pattern)) => (Match::No, Reason::FileLacks { path, pattern }),
        Some((Match::Maybe, pattern)) => (Match::Maybe, Reason::FileMayMatch { path, pattern }),
        _ => (Match::Yes, Reason::FileMatches(path)),
    }
}
