//! Refuses a prelude or a compaction on a tier where it would not be what it claims to be.

use gatedrift_host::{Executable, asks_to_compact, slash_name};
use gatedrift_spec::{Diagnostic, Prelude};

use crate::host::Host;
use crate::trial::world::World;

/// Gemini CLI's word for it, which works only in its own terminal.
const COMPRESS: &str = "compress";

/// Gives a warning if the tier is a script, which can only be told of such things.
pub(crate) fn check_long_sessions(
    world: &World,
    host: &Host,
) -> Result<Option<String>, Diagnostic> {
    let (scenario, adapter) = (&world.scenario, host.adapter());
    let tier = format!("tier {} ({})", host.tier.name, host.tier.host);
    let refuse = |message| Err(Diagnostic::about(&scenario.sources[0], message));

    let tested = scenario.skill.as_ref().map(|skill| skill.name.as_str());
    let commands = || scenario.phrasings().filter(|prompt| slash_name(prompt) != tested);
    if commands().any(|prompt| slash_name(prompt) == Some(COMPRESS)) {
        return refuse(format!(
            "no host compacts its context at `/{COMPRESS}` in a prompt; put `compact = true` on the next turn"
        ));
    }
    let compacts_later =
        scenario.turns.iter().any(|turn| turn.compact) || commands().any(asks_to_compact);
    let preludes =
        Vec::from_iter(world.variants().filter_map(|it| Some((it?, scenario.prelude(it)?))));
    let variant_with =
        |kind| preludes.iter().find(|(_, it)| *it == kind).map(|(variant, _)| variant);
    let compaction = match variant_with(Prelude::Compacted) {
        _ if compacts_later => Some("a turn".to_owned()),
        variant => variant.map(|name| format!("the variant `{name}`")),
    };

    let remedy = "leave the tier out with --tier";
    if adapter.executable == Executable::UsersOwn {
        return match (compaction.is_some() || !preludes.is_empty(), host.tier.scripted) {
            (false, _) => Ok(None),
            (true, true) => Ok(Some(format!(
                "{tier} is a script, with no context to fill or compact; it is only told of a prelude \
                 in AGENT_HISTORY, and of a compaction in AGENT_COMPACTED"
            ))),
            (true, false) => refuse(format!(
                "{tier} cannot show that its model was given a prelude, or that it compacted its \
                 context; {remedy}, or set `scripted = true` if it runs no model"
            )),
        };
    }
    if let Some(asker) = compaction.filter(|_| !adapter.compacts) {
        return refuse(format!(
            "{asker} asks the host to compact its context, which {tier} cannot be made to do; {remedy}"
        ));
    }
    let loses_the_skill =
        compacts_later && adapter.keeps_only_its_own_skills && scenario.skill.is_some();
    if let Some(variant) = variant_with(Prelude::Long).filter(|_| loses_the_skill) {
        return refuse(format!(
            "a turn compacts the context, and {tier} would then lose the skill that the prelude of \
             `{variant}` loaded, which a real session keeps; use the pressure `compacted` instead"
        ));
    }
    // A subscription has a default model of its own, which the prelude cannot know.
    let may_change_model = host.tier.settings.model.is_none() && host.login.is_file();
    if !preludes.is_empty() && adapter.forgets_on_another_model && may_change_model {
        return refuse(format!(
            "{tier} drops a prelude if the model changes; give the tier a `model`"
        ));
    }
    Ok(None)
}
