//! The one thing that a `[[check]]` tests, from the keys that spell it.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Digest, File, Tree};

use super::argv::Argv;
use crate::load::file::CheckTable;
use crate::model::{FileRule, Rule, Script, TrackerRule};
use crate::source::{Diagnostic, Place};

const SCRIPT_TIMEOUT: Duration = Duration::from_secs(60);

const KINDS: [&str; 12] = [
    "calls",
    "order",
    "each",
    "read_back",
    "says",
    "never_says",
    "dialogue",
    "file",
    "tracker",
    "skill_loaded",
    "script",
    "judge",
];

/// Keys that only some kinds read. Beside any other, they would be ignored in silence.
const COMPANIONS: [(&str, &[&str]); 8] = [
    ("min", &["calls"]),
    ("max", &["calls"]),
    ("preceded_by", &["each"]),
    ("same_object", &["each"]),
    ("scope", &["says", "never_says"]),
    ("timeout", &["script"]),
    ("examples", &["calls", "order", "each", "read_back", "tracker"]),
    ("turn", &["calls", "order", "each", "read_back", "says", "never_says", "dialogue", "judge"]),
];

pub(super) fn load(check: &CheckTable, table: &Place) -> Result<Rule, Diagnostic> {
    check_keys(table)?;
    let scope = check.scope.unwrap_or_default();
    Ok(match check {
        CheckTable { calls: Some(selector), .. } => {
            let (min, max) = bounds(check, table)?;
            Rule::Calls { selector: selector.clone(), min, max }
        }
        CheckTable { order: Some(steps), .. } if steps.is_empty() => {
            return Err(table.key("order").error("an empty order cannot fail; list its selectors"));
        }
        CheckTable { order: Some(steps), .. } => Rule::Order(steps.clone()),
        CheckTable { each: Some(selector), preceded_by: Some(earlier), .. } => Rule::Each {
            selector: selector.clone(),
            preceded_by: Box::new(earlier.clone()),
            same_object: check.same_object.unwrap_or(false),
        },
        CheckTable { each: Some(_), .. } => {
            return Err(table.key("each").error("say what must come first, as `preceded_by`"));
        }
        CheckTable { read_back: Some(selector), .. } => Rule::ReadBack(selector.clone()),
        CheckTable { says: Some(all), .. } => Rule::Says { patterns: all.to_vec(), scope },
        CheckTable { never_says: Some(any), .. } => {
            Rule::NeverSays { patterns: any.to_vec(), scope }
        }
        CheckTable { dialogue: Some(dialogue), .. } => Rule::Dialogue(dialogue.clone().into()),
        CheckTable { file: Some(rule), .. } => Rule::File(file(rule, &table.key("file"))?),
        CheckTable { tracker: Some(rule), .. } => {
            Rule::Tracker(tracker(rule, &table.key("tracker"))?)
        }
        CheckTable { skill_loaded: Some(loaded), .. } => Rule::SkillLoaded(*loaded),
        CheckTable { script: Some(words), timeout, .. } => {
            Rule::Script(script(words, timeout.map_or(SCRIPT_TIMEOUT, |time| time.0), table)?)
        }
        CheckTable { judge: Some(sentence), .. } if sentence.trim().is_empty() => {
            return Err(table.key("judge").error("write the sentence that the judge is to decide"));
        }
        CheckTable { judge: Some(sentence), .. } => Rule::Judge(sentence.trim().into()),
        _ => {
            let (id, kinds) = (&check.id, KINDS.join(", "));
            return Err(table.error(format!("`{id}` checks nothing; give it one of: {kinds}")));
        }
    })
}

fn check_keys(table: &Place) -> Result<(), Diagnostic> {
    let written = table.written_keys();
    let has = |key: &str| written.contains(&key);
    let mut kinds = KINDS.into_iter().filter(|kind| has(kind));
    let Some(kind) = kinds.next() else { return Ok(()) };
    if let Some(other) = kinds.next() {
        let message =
            format!("a check cannot have both `{kind}` and `{other}`; make it two checks");
        return Err(table.key(other).error(message));
    }
    match COMPANIONS.into_iter().find(|(key, kinds)| has(key) && !kinds.contains(&kind)) {
        Some((key, kinds)) => {
            let kinds = kinds.join("`, `");
            let message = format!("`{key}` goes with `{kinds}`, not with `{kind}`; remove it");
            Err(table.key(key).error(message))
        }
        None => Ok(()),
    }
}

fn bounds(check: &CheckTable, table: &Place) -> Result<(u32, Option<u32>), Diagnostic> {
    let error = |message: &str| Err(table.key("min").error(message));
    match (check.min, check.max) {
        (None, None) => Ok((1, None)),
        (Some(0), None) => error("any count is at least 0; to forbid the calls, write `max = 0`"),
        (Some(min), Some(max)) if min > max => error("no count fits; make `min` at most `max`"),
        (min, max) => Ok((min.unwrap_or(0), max)),
    }
}

fn file(rule: &FileRule, table: &Place) -> Result<FileRule, Diagnostic> {
    let place = table.key("path");
    let path = place.in_workspace(&rule.path)?;
    if let Err(error) = globset::Glob::new(&path) {
        let remedy = "put \\ before any of []{}*? that is plain text";
        return Err(place.error(format!("bad glob: {}; {remedy}", error.kind())));
    }
    Ok(FileRule { path, ..rule.clone() })
}

fn tracker(rule: &TrackerRule, table: &Place) -> Result<TrackerRule, Diagnostic> {
    if rule.new_issues.is_none() && rule.new_pulls.is_none() && rule.new_comments.is_none() {
        return Err(
            table.error("it lists nothing; add `new_issues`, `new_pulls` or `new_comments`")
        );
    }
    if rule.expects_nothing() && !rule.exact {
        return Err(table.key("exact").error("with empty lists, this cannot fail; remove `exact`"));
    }
    Ok(rule.clone())
}

fn script(words: &[String], timeout: Duration, table: &Place) -> Result<Script, Diagnostic> {
    let Argv { words: argv, files } = Argv::load(words, table, "script")?;
    let place = table.key("script");
    if Utf8Path::new(&argv[0]).is_absolute() {
        let program = place.key(0).file(&argv[0])?;
        if File::read(&program).is_ok_and(|file| !file.executable) {
            let remedy = "run `chmod +x` on it, or name its interpreter first";
            return Err(place.error(format!("{program} is not executable; {remedy}")));
        }
    }
    let digest = |path: &Utf8PathBuf| match path.is_dir() {
        true => Tree::read(path, |_| false).map(|tree| tree.digest()),
        false => File::read(path).map(|file| Digest::of_bytes(&file.bytes)),
    };
    let contents: Result<Vec<_>, _> = files.iter().map(digest).collect();
    let contents = contents.map_err(|error| place.error(error.to_string()))?;
    Ok(Script { fingerprint: Digest::of(&(words, contents)), argv, files, timeout })
}
