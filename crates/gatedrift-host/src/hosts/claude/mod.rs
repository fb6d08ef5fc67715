//! Claude Code.

mod cloud;
mod control;
mod launch;
mod listing;
mod login;
mod read;
mod tools;

use std::collections::BTreeMap;

use self::control::Control;
use self::listing::Listing;
use crate::adapter::{names_host, same_model};
use crate::login::Env;
use crate::read::subtract_earlier_turns;
use crate::{
    Adapter, Launch, Login, PluginPart, PluginSupport, Responder, Session, Settings, TurnContext,
    TurnOutput, TurnReading, slash_name,
};

pub(super) struct Claude;

impl Adapter for Claude {
    fn program(&self) -> Option<&'static str> {
        Some("claude")
    }

    fn skills_dir(&self) -> &'static str {
        ".claude/skills"
    }

    fn instructions_file(&self) -> &'static str {
        "CLAUDE.md"
    }

    fn plugin_support(&self, name: &str) -> PluginSupport {
        PluginSupport::loading(
            name,
            &[PluginPart::Commands, PluginPart::Subagents, PluginPart::Hooks],
        )
    }

    fn hides_manual_skills(&self) -> bool {
        true
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
        login::find(settings, tier, user)
    }

    fn launch(&self, session: &Session) -> Launch {
        launch::unattended(session)
    }

    fn launch_turn(&self, turn: &TurnContext) -> Launch {
        launch::attended(turn, turn.plugin_dir(self))
    }

    fn responder(&self, turn: &TurnContext) -> Option<Box<dyn Responder>> {
        Some(Box::new(Control::new(turn)))
    }

    fn sandbox_programs(&self) -> Option<&'static [&'static str]> {
        Some(if cfg!(target_os = "macos") { &["sandbox-exec"] } else { &["bwrap", "socat"] })
    }

    fn extras(&self, session: &Session) -> BTreeMap<String, String> {
        let listing = Listing::find(session.home).and_then(|it| serde_json::to_string(&it).ok());
        listing.map(|json| (listing::EXTRA.into(), json)).into_iter().collect()
    }

    fn read_prompt(&self, prompt: &str, turn: &mut TurnReading) {
        let Some(name) =
            slash_name(prompt).filter(|_| turn.notice.is_none() && !turn.has_loaded_by_name())
        else {
            return;
        };
        let is_among = |names: &[String]| names.iter().any(|known| known == name);
        match &turn.reading.skills_offered {
            // Without the echo, all that is known is that the host had a skill of this name.
            Some(skills) if !turn.echoes_prompt && is_among(skills) => turn.load_by_name(name),
            None if !turn.echoes_prompt => {}
            _ if is_among(&turn.commands) => {}
            _ => turn.unresolved = Some(name.into()),
        }
    }

    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        subtract_earlier_turns(turns.iter().map(read::read_turn).collect())
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn omits_zero_exit_code(&self) -> bool {
        true
    }

    fn own_traffic(&self, url: &str) -> bool {
        names_host(url, &["api.anthropic.com", "statsig.anthropic.com", "downloads.claude.ai"])
    }

    fn serves(&self, asked: &str, answered: &str) -> bool {
        match asked.trim_end_matches("[1m]") {
            "default" | "best" => true,
            // The ARN of an inference profile need not name its model.
            arn if arn.starts_with("arn:") => true,
            "opusplan" => answered.contains("opus") || answered.contains("sonnet"),
            family if family.chars().all(char::is_alphabetic) => answered.contains(family),
            model => same_model(&without_cloud(model), &without_cloud(answered)),
        }
    }
}

/// A model's name as Anthropic spells it, from Bedrock's `us.anthropic.NAME-v1:0` or Vertex AI's
/// `NAME@DATE`.
fn without_cloud(model: &str) -> String {
    let model = model.trim_end_matches("[1m]");
    match model.split_once("anthropic.") {
        Some((_, name)) => name.rsplit_once("-v").map_or(name, |(name, _)| name).into(),
        None => model.replace('@', "-"),
    }
}
