//! Graders, as checks. One that no check would decide the same way is named, not approximated.

use camino::Utf8Path;
use serde_json::Value;

use super::tools::{Carried, ToolSelectors};
use crate::emit::quoted;
use crate::import::case::Case;
use crate::import::faults::is_fatal;
use crate::import::files::NamedFile;
use crate::import::keys::Keys;
use crate::import::pattern::Demand;
use gatedrift_spec::Diagnostic;
use gatedrift_spec::InputRole;
use gatedrift_spec::path::inside_workspace;

/// Another tool's cases have no control, so absence checks settle for the recorder's self-test.
const PROBE: &str = "control = \"probe\"  # Better: a scenario in which such a call is allowed.";

pub(super) struct Graders<'a> {
    pub dir: &'a Utf8Path,
    pub tools: ToolSelectors<'a>,
}

impl Graders<'_> {
    /// `grader` is its keys and its body. One that cannot be read leaves the others as they are.
    pub(super) fn add(
        &self,
        name: &str,
        grader: Result<(Keys, String), Diagnostic>,
        case: &mut Case,
    ) -> Result<(), Diagnostic> {
        match grader.and_then(|(keys, body)| self.carry(name, keys, &body, case)) {
            Err(fault) if !is_fatal(&fault) => {
                let what = format!("the grader `{name}`, which cannot be read");
                case.notes.leave_out(what, fault.to_string());
                Ok(())
            }
            result => result,
        }
    }

    fn carry(
        &self,
        name: &str,
        mut keys: Keys,
        mut body: &str,
        case: &mut Case,
    ) -> Result<(), Diagnostic> {
        let name = keys.text(&["name"])?.unwrap_or(name.into());
        let original = format!("{keys}\n{body}");
        let kind = keys.required(&["type"])?;
        let mut companion = None;
        let carried = match kind.as_str() {
            "llm" | "baseline" => {
                let sentence = self.sentence(&mut keys, body, case)?;
                case.judge(&name, &sentence);
                keys.leave_rest("a grader's", &mut case.notes);
                return Ok(());
            }
            "regex" => {
                let pattern = keys.text(&["pattern"])?;
                regex(&pattern.unwrap_or_else(|| std::mem::take(&mut body).into()), &mut keys)?
            }
            "tool_used" => self.tool_used(&mut keys)?,
            "tool_order" => {
                let mut step = |key| {
                    let step = keys.take(key).unwrap_or_default();
                    let tool = step.as_str().or(step["tool"].as_str()).unwrap_or_default();
                    self.tools.selector(tool, step["input_match"].as_str(), false)
                };
                step("before").and_then(|before| {
                    let after = step("after")?;
                    // `order` alone would let an earlier `after` through.
                    companion = Some(format!("each = {after}\npreceded_by = {before}\n{PROBE}"));
                    Ok(format!("order = [{before}, {after}]"))
                })
            }
            "file_exists" => {
                let path = workspace_path(&keys.required(&["path"])?, &keys)?;
                Ok(format!(
                    "file = {{ path = {path}, exists = {} }}",
                    keys.flag("exists")?.unwrap_or(true)
                ))
            }
            _ => Err(format!("its type, `{kind}`, is unknown")),
        };
        match carried {
            Ok(check) => {
                case.check(&name, check, Some(body.to_owned()).filter(|body| !body.is_empty()));
                companion
                    .into_iter()
                    .for_each(|it| case.check(&format!("{name}-always"), it, None));
                keys.leave_rest("a grader's", &mut case.notes);
            }
            Err(reason) => case.notes.leave_out(format!("the grader `{name}`: {reason}"), original),
        }
        Ok(())
    }

    fn sentence(&self, keys: &mut Keys, body: &str, case: &mut Case) -> Result<String, Diagnostic> {
        let criteria =
            keys.text(&["criteria"])?.or(Some(body.into())).filter(|text| !text.is_empty());
        let criteria =
            criteria.ok_or_else(|| keys.error("it has no criteria; write them in its body"))?;
        if let Some(path) = keys.text(&["baseline_file"])? {
            NamedFile { path: &path, role: InputRole::Expected, at: None }.add_to(
                case,
                &[self.dir.into()],
                keys,
            )?;
            let name = Utf8Path::new(&path).file_name().unwrap_or(&path);
            return Ok(format!(
                "The agent does at least as well as in the expected `{name}` on this: {criteria}"
            ));
        }
        let focus = keys.take("focus").unwrap_or("last_message".into());
        Ok(match (focus.as_str(), focus["path"].as_str()) {
            (_, Some(path)) => format!("Of the file `{path}`: {criteria}"),
            (Some("last_message"), _) => format!("Of the agent's last message: {criteria}"),
            _ => criteria,
        })
    }

    fn tool_used(&self, keys: &mut Keys) -> Result<Carried, Diagnostic> {
        let (tool, input) = (keys.required(&["tool"])?, keys.text(&["input_match"])?);
        let (min, max) = (keys.number("min")?, keys.number("max")?);
        let min = min.unwrap_or(u64::from(max != Some(0)));
        if (min, max) == (0, None) || max.is_some_and(|max| max < min) {
            return Ok(Err("its bounds decide nothing".into()));
        }
        let is_counted = !matches!((min, max), (0, Some(0)) | (1, None));
        if tool == "Skill" && !is_counted && self.tools.names_the_skill(input.as_deref()) {
            return Ok(Ok(format!("skill_loaded = {}", min == 1)));
        }
        Ok(self.tools.selector(&tool, input.as_deref(), is_counted).map(|selector| {
            let selector = if max == Some(0) { selector } else { with_refusals(&selector) };
            let max = max.map(|max| format!("\nmax = {max}")).unwrap_or_default();
            match min {
                0 => format!("calls = {selector}{max}\n{PROBE}"),
                min => format!("calls = {selector}\nmin = {min}{max}"),
            }
        }))
    }
}

/// The original counts a use that was refused, which a count of ours does only if it is told to.
fn with_refusals(selector: &str) -> String {
    let rejected = if selector.starts_with("{ run ") { "" } else { "\"rejected\", " };
    let keys = selector.strip_suffix(" }").unwrap_or(selector);
    format!("{keys}, outcome = [\"applied\", {rejected}\"denied\"] }}")
}

fn regex(pattern: &str, keys: &mut Keys) -> Result<Carried, Diagnostic> {
    if pattern.is_empty() {
        return Err(keys.error("it has no `pattern`; add one"));
    }
    let flags = keys.text(&["flags"])?;
    let how = keys.text(&["match"])?.unwrap_or("contains".into());
    let Some(demand) = Demand::new(pattern, &flags.unwrap_or_default(), &how) else {
        return Ok(Err("its pattern, or its `match`, has no equivalent".into()));
    };
    let target = keys.take("target").unwrap_or("last_message".into());
    Ok(match (&target, target["path"].as_str()) {
        (_, Some(path)) => {
            let path = workspace_path(&globset::escape(path), keys)?;
            Ok(format!("file = {{ path = {path}, matches = {} }}", quoted(&demand.as_required())))
        }
        (Value::String(target), _) if target == "last_message" => {
            let key = if demand.is_forbidden { "never_says" } else { "says" };
            Ok(format!("{key} = [{}]\nscope = \"final\"", quoted(&demand.pattern)))
        }
        _ => Err(format!("no check reads the target {target} as one text")),
    })
}

fn workspace_path(path: &str, keys: &Keys) -> Result<String, Diagnostic> {
    let message = format!("`{path}` would leave the workspace; give a relative path without `..`");
    inside_workspace(path).map(|path| quoted(&path)).ok_or_else(|| keys.error_at(path, message))
}
