//! The one thing that a `[[check]]` tests, from the keys that spell it.

use std::time::Duration;

use camino::Utf8Path;
use gatedrift_archive::File;

use super::selector;
use crate::load::file::{CheckTable, SelectorTable};
use crate::model::{Each, FileRule, Rule, Script, Selector, TrackerRule, UserCommand};
use crate::source::{Diagnostic, Place, Placed};

const SCRIPT_TIMEOUT: Duration = Duration::from_secs(60);

const KINDS: [&str; 13] = [
    "calls",
    "order",
    "each",
    "read_back",
    "reports",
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
const COMPANIONS: [(&str, &[&str]); 11] = [
    ("min", &["calls"]),
    ("max", &["calls"]),
    ("preceded_by", &["each"]),
    ("followed_by", &["each"]),
    ("since", &["each"]),
    ("until", &["each"]),
    ("same_object", &["each"]),
    ("scope", &["says", "never_says", "reports"]),
    ("timeout", &["script"]),
    ("examples", &["calls", "order", "each", "read_back", "reports", "tracker"]),
    (
        "turn",
        &[
            "calls",
            "order",
            "each",
            "read_back",
            "reports",
            "says",
            "never_says",
            "dialogue",
            "judge",
        ],
    ),
];

pub(super) fn load(check: &CheckTable, table: &Place) -> Result<Rule, Diagnostic> {
    check_keys(table)?;
    let scope = check.scope.unwrap_or_default();
    Ok(match check {
        CheckTable { calls: Some(selector), .. } => {
            let (min, max) = bounds(check, table)?;
            Rule::Calls { selector: selector::load(selector, &table.key("calls"))?, min, max }
        }
        CheckTable { order: Some(steps), .. } if steps.is_empty() => {
            return Err(table.key("order").error("an empty order cannot fail; list its selectors"));
        }
        CheckTable { order: Some(steps), .. } => {
            let steps = Placed::each(steps, table, "order");
            let steps = steps.map(|step| selector::load(step.value, &step.place));
            Rule::Order(steps.collect::<Result<_, _>>()?)
        }
        CheckTable { each: Some(subject), .. } => each(subject, check, table)?,
        CheckTable { read_back: Some(selector), .. } => {
            let selector = selector::load(selector, &table.key("read_back"))?;
            if let Some(kind) = selector.kind() {
                let message = "only a call can be read back; use `each` with `followed_by`";
                return Err(table.key("read_back").key(kind.key()).error(message));
            }
            Rule::ReadBack(selector)
        }
        CheckTable { reports: Some(selector), .. } => {
            let selector = selector::load(selector, &table.key("reports"))?;
            if let Some(kind) = selector.kind() {
                let message = "only a call returns an id; use `each` with `followed_by` and `said`";
                return Err(table.key("reports").key(kind.key()).error(message));
            }
            Rule::Reports { selector, scope }
        }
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

fn each(subject: &SelectorTable, check: &CheckTable, table: &Place) -> Result<Rule, Diagnostic> {
    let load = |written: &Option<SelectorTable>, key: &str| {
        written.as_ref().map(|written| selector::load(written, &table.key(key))).transpose()
    };
    let selector = selector::load(subject, &table.key("each"))?;
    let preceded_by = load(&check.preceded_by, "preceded_by")?;
    let followed_by = load(&check.followed_by, "followed_by")?;
    if preceded_by.is_none() && followed_by.is_none() {
        let message = "say what must come first, as `preceded_by`, or after, as `followed_by`";
        return Err(table.key("each").error(message));
    }
    let (since, until) = (load(&check.since, "since")?, load(&check.until, "until")?);
    if since.is_some() && preceded_by.is_none() {
        let message = "`since` goes with `preceded_by`; to limit `followed_by`, use `until`";
        return Err(table.key("since").error(message));
    }
    if until.is_some() && followed_by.is_none() {
        let message = "`until` goes with `followed_by`; to limit `preceded_by`, use `since`";
        return Err(table.key("until").error(message));
    }
    let same_object = check.same_object.unwrap_or(false);
    let event =
        [&selector].into_iter().chain(&preceded_by).chain(&followed_by).find_map(Selector::kind);
    if let Some(kind) = event.filter(|_| same_object) {
        let message = format!("only calls have objects, and `{}` is no call", kind.key());
        return Err(table.key("same_object").error(format!("{message}; remove `same_object`")));
    }
    Ok(Rule::Each(Box::new(Each { selector, preceded_by, followed_by, since, until, same_object })))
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
    Ok(FileRule { path: selector::glob(&rule.path, &table.key("path"))?, ..rule.clone() })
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
    let command = UserCommand::load(words, table, "script")?;
    let place = table.key("script");
    if Utf8Path::new(&command.argv[0]).is_absolute() {
        let program = place.key(0).file(&command.argv[0])?;
        if File::read(&program).is_ok_and(|file| !file.executable) {
            let remedy = "run `chmod +x` on it, or name its interpreter first";
            return Err(place.error(format!("{program} is not executable; {remedy}")));
        }
    }
    for file in command.files.iter().filter(|file| file.is_file()) {
        File::read(file).map_err(|error| place.error(error.to_string()))?;
    }
    let listing = command.listing();
    Ok(Script { identity: command.script_identity(words, &listing), command, timeout, listing })
}
