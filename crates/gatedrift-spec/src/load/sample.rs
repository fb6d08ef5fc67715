//! A scenario's `[[sample]]` tables.

use super::file::SampleTable;
use super::layers::Layers;
use crate::model::{Scenario, ScriptedSample};
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Diagnostics, Placed};

/// The script travels in a variable, and Linux takes none of twice this size.
const SCRIPT_LIMIT: usize = 64 << 10;

/// Those of the nearest file that has any. `breaks` is exact, so a base's samples could not be right
/// for a scenario that adds checks.
pub(super) fn load(layers: &Layers, faults: &mut Diagnostics) -> Vec<ScriptedSample> {
    let nearest = layers.nearest_first().find_map(|it| Some((it.file.sample.as_ref()?, &it.top)));
    let tables = nearest.into_iter().flat_map(|(tables, top)| Placed::each(tables, top, "sample"));
    tables.filter_map(|table| faults.note(sample(table))).collect()
}

fn sample(
    Placed { value: table, place }: Placed<&SampleTable>,
) -> Result<ScriptedSample, Diagnostic> {
    let SampleTable { description, agent, breaks, answers, tools } = table.clone();
    let refuse = |key, message| Err(place.key(key).error(message));
    let has_a_blank = |texts: &[String]| texts.iter().any(|text| text.trim().is_empty());
    if agent.trim().is_empty() {
        refuse("agent", "the script is empty; for an agent that does nothing, write \"true\"")
    } else if agent.len() > SCRIPT_LIMIT || agent.contains('\0') {
        refuse("agent", "a script may have 64 KiB and no NUL; put its data in the fixture")
    } else if has_a_blank(&answers) {
        refuse("answers", "an answer is empty; write what the user says")
    } else if tools.as_deref().is_some_and(has_a_blank) {
        refuse("tools", "an entry is empty; give a tool's name and input, such as \"Skill ship\"")
    } else {
        Ok(ScriptedSample { description, agent, breaks, answers, tools, place })
    }
}

/// Holds a sample to the scenario that it is to play.
pub(super) fn check_fit(sample: &ScriptedSample, scenario: &Scenario) -> Result<(), Diagnostic> {
    for Placed { value: id, place } in Placed::each(&sample.breaks, &sample.place, "breaks") {
        let Some(check) = scenario.checks.iter().find(|check| check.id == *id) else {
            let known = scenario.checks.iter().map(|check| check.id.as_str());
            let kind = format!("check of {}", scenario.id);
            return Err(place.error(not_one_of(&kind, id, known)));
        };
        if !sample.can_decide(check) {
            return Err(place.error(format!(
                "`{id}` is about the host's own tools, which a script does not use; say which this \
                 sample uses, as in `tools = [\"Skill NAME\"]` or `tools = []`"
            )));
        }
    }
    let most = scenario.user.as_ref().map_or(0, |user| user.max_turns as usize);
    let message = match most {
        _ if sample.answers.len() <= most => return Ok(()),
        0 => "`answers` stand in for a [user], and there is none; write them as turns".into(),
        _ => format!("the user gives at most {most} answers; remove some, or raise `max_turns`"),
    };
    Err(sample.place.key("answers").error(message))
}
