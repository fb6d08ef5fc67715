//! Says, before any spend, what a trial would lack of the things that its scenario ships.

use gatedrift_host::{PluginPart, adapter, slash_name};
use gatedrift_sandbox::environment;
use gatedrift_spec::{Diagnostic, Plugin, Skill, Tier};

use crate::trial::world::World;

pub(super) fn warnings(world: &World, tiers: &[Tier]) -> Vec<String> {
    let scenario = &world.scenario;
    let mut warnings = scenario.staging_warnings();
    warnings.extend(world.lost_servers().iter().map(|file| {
        format!("{file} is staged without its MCP servers, so that none starts; `stubs` can stand in for them")
    }));
    if let Some(plugin) = &scenario.staging.plugin {
        let stubbed = world.stubs.mcp_servers();
        warnings.extend(plugin.servers.iter().filter(|it| !stubbed.contains(it)).map(|server| {
            format!(
                "the MCP server {server} of {} has no stub, and is never started; add a pack \
                 named `{server}` to `stubs`",
                plugin.name
            )
        }));
        warnings.extend(tiers.iter().filter_map(|tier| unloaded_parts(plugin, tier)));
    }
    if let Some(flaw) = scenario.skill.as_ref().and_then(Skill::flaw) {
        let strict = tiers.iter().filter(|tier| !adapter(tier.host).loads_flawed_skills);
        warnings.extend(strict.map(|tier| format!("{} may skip the skill\n{flaw}", label(tier))));
    }
    let called = scenario.phrasings().find_map(slash_name);
    if let Some(name) = called.filter(|_| scenario.tested_dir().is_some()) {
        let unable = tiers.iter().filter(|tier| !adapter(tier.format).loads_by_name);
        warnings.extend(unable.map(|tier| {
            format!(
                "{} cannot load a skill by name, so with `/{name}` a trial counts only if the \
                 model loads it unasked; write the prompt in words",
                label(tier)
            )
        }));
    }
    warnings
}

fn label(tier: &Tier) -> String {
    format!("tier {} ({})", tier.name, tier.host)
}

fn unloaded_parts(plugin: &Plugin, tier: &Tier) -> Option<String> {
    let shipped = [
        (PluginPart::Commands, !plugin.commands.is_empty()),
        (PluginPart::Subagents, !plugin.subagents.is_empty()),
        (PluginPart::Hooks, plugin.has_hooks),
    ];
    let loads = adapter(tier.host).plugin_parts;
    let missing = shipped.into_iter().filter(|(part, ships)| *ships && !loads.contains(part));
    let missing: Vec<_> = missing.map(|(part, _)| part.to_string()).collect();
    (!missing.is_empty()).then(|| {
        let (tier, parts, name) = (label(tier), missing.join(", "), &plugin.name);
        format!("{tier} does not load the {parts} of {name}, so its trials run without them")
    })
}

/// Refuses a scenario's `[env]` if it names a variable that each trial sets for itself.
pub(super) fn check_env(world: &World) -> Result<(), Diagnostic> {
    let scenario = &world.scenario;
    match scenario.staging.env.keys().find(|name| environment::is_reserved(name)) {
        Some(name) => {
            let message = format!("every trial sets {name} for itself; remove it from `[env]`");
            Err(Diagnostic::about(&scenario.sources[0], message))
        }
        None => Ok(()),
    }
}

/// Refuses a tier that would start afresh, and so pass where the long session failed.
pub(super) fn check_history(world: &World, tiers: &[Tier]) -> Result<(), Diagnostic> {
    let scenario = &world.scenario;
    let Some(history) = &scenario.staging.history else { return Ok(()) };
    tiers.iter().find(|tier| tier.host != history.host).map_or(Ok(()), |tier| {
        let message = format!(
            "only a tier whose host is {} can go on from its `history`, and {} is not one; choose tiers with --tier",
            history.host,
            label(tier)
        );
        Err(Diagnostic::about(&scenario.sources[0], message))
    })
}
