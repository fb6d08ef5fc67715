//! Whether the agent was really given what its scenario stages. If not, a pass would say nothing
//! about the skill.

use gatedrift_archive::Attempt;
use gatedrift_host::{HIDDEN_SKILL, Reading, ToolResult, adapter, slash_name};
use gatedrift_spec::{Rule, Scenario};

use super::parse::ParsedAttempt;
use super::transcript::{StepKind, has_run, is_skill};
use crate::reason::StagingFault;
use crate::text::excerpt;

/// What the agent lacked. `has_skill` is false in a variant that is without the skill on purpose.
pub(super) fn fault(
    record: &Attempt,
    parsed: &ParsedAttempt,
    scenario: &Scenario,
    has_skill: bool,
) -> Option<StagingFault> {
    let tested = scenario.skill.as_ref().filter(|_| has_skill).map(|skill| skill.name.as_str());
    let plugin = scenario.staging.plugin.as_ref().filter(|_| has_skill);
    let is_loaded = |name: &str| {
        (record.prelude.is_some() && tested == Some(name))
            || parsed.transcript.activations(name).iter().any(|(_, it)| has_run(it))
    };
    let is_staged = |called: &str| {
        let of_plugin = plugin.iter().flat_map(|it| it.entry_points()).map(|it| it.name.as_str());
        of_plugin.chain(tested).any(|name| is_skill(called, name))
    };
    let is_silent = !parsed
        .transcript
        .steps
        .iter()
        .any(|step| matches!(step.kind, StepKind::Agent(_) | StepKind::Tool(_)));

    for (said, turn) in record.turns.iter().zip(&parsed.turns) {
        if let Some(why) = &turn.plugin_error {
            return Some(StagingFault::PluginFailed(excerpt(why, 240)));
        }
        // The host's own commands, such as /compact, also answer with a notice.
        if let Some(why) = &turn.notice
            && (is_silent || slash_name(&said.say).is_some_and(is_staged))
        {
            return Some(StagingFault::CommandFailed(excerpt(why, 240)));
        }
        if let Some(called) = &turn.unresolved
            && (tested.is_some() || plugin.is_some())
            && !is_loaded(tested.unwrap_or(called.rsplit(':').next().unwrap_or(called)))
        {
            return Some(StagingFault::UnknownCommand(called.clone()));
        }
    }
    // The prelude was another process, so a compaction now drops a skill that a real session keeps.
    if let Some(name) = tested.filter(|_| record.prelude.is_some_and(|it| !it.compacted))
        && adapter(parsed.host).keeps_only_its_own_skills
        && parsed.turns.iter().any(Reading::has_compacted)
    {
        return Some(StagingFault::SkillLostInCompaction(name.into()));
    }
    let name = tested.filter(|name| !is_loaded(name))?;
    why_not_loaded(name, record, parsed, scenario)
}

/// `None` if the model could have loaded the skill, and chose not to.
fn why_not_loaded(
    name: &str,
    record: &Attempt,
    parsed: &ParsedAttempt,
    scenario: &Scenario,
) -> Option<StagingFault> {
    if let Some(reason) = record.turns.first().and_then(|turn| turn.extras.get(HIDDEN_SKILL)) {
        let must_not_load =
            scenario.checks.iter().any(|it| matches!(it.rule, Rule::SkillLoaded(false)));
        let fault = StagingFault::SkillHidden { skill: name.into(), setting: reason.clone() };
        return (!must_not_load).then_some(fault);
    }
    let lists = |names: &[String]| names.iter().any(|shown| is_skill(shown, name));
    // A later turn's list includes what the host added on the way.
    let offered = Vec::from_iter(parsed.turns.iter().filter_map(|it| it.skills_offered.as_ref()));
    if !offered.is_empty() && !offered.iter().any(|names| lists(names)) {
        return Some(StagingFault::SkillNotOffered(name.into()));
    }
    if parsed.turns.iter().any(|turn| lists(&turn.undescribed)) {
        return Some(StagingFault::SkillUndescribed(name.into()));
    }
    let activations = parsed.transcript.activations(name);
    let refusal = activations.iter().find_map(|(_, tool)| match &tool.result {
        ToolResult::Denied(why) => Some(why),
        // A read that fails may only be the agent's wrong guess at the path.
        ToolResult::Failed(why) if tool.is_skill_tool() => Some(why),
        _ => None,
    })?;
    Some(StagingFault::SkillDenied { skill: name.into(), refusal: excerpt(refusal, 160) })
}
