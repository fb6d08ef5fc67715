//! Graders, as checks. One that no check would decide the same way is named, not approximated.

use camino::Utf8Path;
use gatedrift_stub::{Found, Pattern};
use serde_json::Value;

use super::mock::Server;
use super::pattern::Demand;
use crate::authoring::emit::quoted;
use crate::authoring::import::case::Case;
use crate::authoring::import::files::Named;
use crate::authoring::import::keys::Keys;
use crate::load::file::InputRole;
use crate::load::suggest;
use crate::model::Skill;
use crate::source::Diagnostic;
use crate::source::path::inside_workspace;

/// Another tool's cases have no control, so absence checks settle for the recorder's self-test.
const PROBE: &str = "control = \"probe\"  # Better: a scenario in which such a call is allowed.";

pub(super) struct Graders<'a> {
    pub dir: &'a Utf8Path,
    pub skill: Option<&'a Skill>,
    pub servers: &'a [Server],
}

/// A check's keys, or why there can be none.
type Carried = Result<String, String>;

impl Graders<'_> {
    pub(super) fn add(
        &self,
        name: &str,
        mut keys: Keys,
        body: &str,
        case: &mut Case,
    ) -> Result<(), Diagnostic> {
        let name = keys.text(&["name"])?.unwrap_or(name.into());
        let original = format!("{keys}\n{body}");
        let kind = keys.required(&["type"])?;
        let carried = match kind.as_str() {
            "llm" | "baseline" => {
                let sentence = self.sentence(&mut keys, body, case)?;
                case.judge(&name, &sentence);
                keys.leave_rest("a grader's", &mut case.notes);
                return Ok(());
            }
            "regex" => regex(&mut keys)?,
            "tool_used" => self.tool_used(&mut keys)?,
            "tool_order" => {
                let mut step = |key| {
                    let step = keys.take(key).unwrap_or_default();
                    let tool = step.as_str().or(step["tool"].as_str()).unwrap_or_default();
                    self.selector(tool, step["input_match"].as_str())
                };
                step("before")
                    .and_then(|before| Ok(format!("order = [{before}, {}]", step("after")?)))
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
            Named { path: &path, role: InputRole::Expected, at: None }.add_to(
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
        if tool == "Skill" {
            return Ok(match (min, max) {
                _ if !self.names_the_skill(input.as_deref()) => {
                    Err("it is about another skill".into())
                }
                (0, Some(0)) => Ok("skill_loaded = false".into()),
                (1, None) => Ok("skill_loaded = true".into()),
                _ => Err("a skill's activations are not counted".into()),
            });
        }
        Ok(self.selector(&tool, input.as_deref()).map(|selector| {
            let max = max.map(|max| format!("\nmax = {max}")).unwrap_or_default();
            match min {
                0 => format!("calls = {selector}{max}\n{PROBE}"),
                min => format!("calls = {selector}\nmin = {min}{max}"),
            }
        }))
    }

    fn names_the_skill(&self, input: Option<&str>) -> bool {
        let (Some(skill), Some(input)) = (self.skill, input) else { return true };
        let call = format!(r#"{{"skill":"{}"}}"#, skill.name);
        let matches = |pattern: Pattern| matches!(pattern.find(&call), Found::At(_));
        // A pattern may insist on the plugin's prefix, which is not known here.
        input.contains(&format!(":{}\"", skill.name))
            || input.to_owned().try_into().is_ok_and(matches)
    }

    fn selector(&self, tool: &str, input: Option<&str>) -> Carried {
        let of_server = self.servers.iter().find_map(|server| server.selector_keys(tool));
        let keys = match (of_server, tool) {
            (Some(keys), _) => keys,
            (None, "WebFetch" | "WebSearch") => "tool = \"net\"".into(),
            (None, "Bash") => {
                let line = input.unwrap_or_default().replace(r"\s+", " ").replace(r"\b", "");
                let selector = suggest::of_command(&line).filter(|selector| {
                    // Anything beyond the tool and its action would be lost.
                    line.split_once(' ')
                        .is_some_and(|(_, action)| selector.contains(&quoted(action)))
                });
                return selector.ok_or("only commands of stubbed tools are recorded".into());
            }
            (None, _) => return Err(format!("uses of `{tool}` are not recorded as calls")),
        };
        match input {
            None => Ok(format!("{{ {keys} }}")),
            Some(input) if !input.contains('"') && Pattern::try_from(input.to_owned()).is_ok() => {
                Ok(format!("{{ {keys}, text = {} }}", quoted(input)))
            }
            Some(_) => {
                Err("its `input_match` is written for JSON; use `fields` in a `calls` check".into())
            }
        }
    }
}

fn regex(keys: &mut Keys) -> Result<Carried, Diagnostic> {
    let (pattern, flags) = (keys.required(&["pattern"])?, keys.text(&["flags"])?);
    let how = keys.text(&["match"])?.unwrap_or("contains".into());
    let Some(demand) = Demand::new(&pattern, &flags.unwrap_or_default(), &how) else {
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
