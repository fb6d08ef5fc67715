//! A label: the `meta.toml` of a transcript or a trial.

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Expect, LABEL, LabelledSample, Subject, TRANSCRIPT, archive_of, transcript};
use crate::source::name::named;
use crate::source::path::shown;
use crate::source::{Diagnostic, Place, Placed, Source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MetaFile {
    expect: String,
    id: Option<String>,
    title: Option<String>,
    #[serde(rename = "notes")]
    _notes: Option<IgnoredAny>,
    /// An attempt's folder in an archive.
    trial: Option<String>,
    rules: Option<Vec<String>>,
    /// Another word for `rules`.
    tenets: Option<Vec<String>>,
    /// What older labels have, from before today's R4 was added.
    principles: Option<Vec<String>>,
}

pub(super) fn load(dir: &Utf8Path) -> Result<LabelledSample, Diagnostic> {
    let source = Source::read(&dir.join(LABEL))?;
    let (file, top): (MetaFile, _) = (source.parse()?, source.top());
    let expect = match &*file.expect.trim().to_lowercase() {
        "pass" => Expect::Pass,
        "fail" => Expect::Fail,
        _ => return Err(top.key("expect").error("write \"pass\" or \"fail\"")),
    };
    let id = file.id.as_deref().or(dir.file_name()).unwrap_or_default();
    Ok(LabelledSample {
        id: named(id, &top.key("id"))?,
        dir: shown(dir).into(),
        expect,
        subject: subject(dir, file.trial.as_deref(), &top)?,
        focus: focus(&file, &top)?,
        title: file.title,
        label: top,
    })
}

fn subject(dir: &Utf8Path, trial: Option<&str>, top: &Place) -> Result<Subject, Diagnostic> {
    let (place, written) = (top.key("trial"), dir.join(TRANSCRIPT));
    let attempt = match (trial, written.exists()) {
        (None, true) => return transcript::read(&written).map(Subject::Transcript),
        (Some(_), true) => return Err(place.error(format!("keep one of `trial` and {TRANSCRIPT}"))),
        (Some(trial), false) => place.folder(trial)?,
        (None, false) => dir.into(),
    };
    let Some(archive) = archive_of(&attempt) else {
        let example = "such as ARCHIVE/trials/gate/haiku/001.1";
        return Err(place.error(match trial {
            Some(_) => format!("this is not the folder of an archived trial; name one, {example}"),
            None => format!("this labels nothing; add a {TRANSCRIPT} beside it, or name a `trial`"),
        }));
    };
    let within = attempt.strip_prefix(archive).unwrap_or(&attempt);
    Ok(Subject::Trial { archive: archive.into(), attempt: within.into() })
}

fn focus(file: &MetaFile, top: &Place) -> Result<Vec<Placed<String>>, Diagnostic> {
    let each = |names: &[String], key| {
        Vec::from_iter(Placed::each(names.iter().map(|name| name.trim().to_owned()), top, key))
    };
    match (&file.rules, &file.tenets, &file.principles) {
        (Some(_), Some(_), _) => Err(top.key("tenets").error("keep one of `rules` and `tenets`")),
        (Some(rules), ..) => Ok(each(rules, "rules")),
        (_, Some(tenets), _) => Ok(each(tenets, "tenets")),
        (.., Some(old)) => each(old, "principles").into_iter().map(renumbered).collect(),
        _ => Ok(Vec::new()),
    }
}

fn renumbered(Placed { value, place }: Placed<String>) -> Result<Placed<String>, Diagnostic> {
    let value = match value.strip_prefix(['R', 'r']).and_then(|number| number.parse().ok()) {
        Some(number @ 4..=9_u32) => format!("R{}", number + 1),
        Some(10..) => return Err(place.error("`principles` end at R9; list it under `rules`")),
        _ => value,
    };
    Ok(Placed { value, place })
}
