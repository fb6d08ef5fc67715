//! Claude Code.

mod cloud;
mod control;
mod history;
mod launch;
mod listing;
mod log;
mod login;
mod read;
mod tools;

use gatedrift_archive::trace::Exec;

pub(crate) use self::launch::launch;
pub(crate) use self::listing::extras;
pub(crate) use self::log::LOGS;
pub(crate) use self::login::login;
pub(crate) use self::read::{read_turn, sight_usage};
use crate::model_name::same_model;
use crate::{Reading, slash_name};

pub(crate) const SANDBOX_PROGRAMS: &[&str] =
    if cfg!(target_os = "macos") { &["sandbox-exec"] } else { &["bwrap", "socat"] };

pub(crate) const SHELL_MARKER: &str = "AI_AGENT";

/// Hooks have another value in the marker. A probe at start-up has no command to evaluate.
pub(crate) fn is_own_shell(shell: &Exec) -> bool {
    !shell.markers.get(SHELL_MARKER).is_some_and(|name| name.ends_with("_agent"))
        || !shell.shell_script().is_some_and(|script| script.contains("eval "))
}

pub(crate) fn read_prompt(prompt: &str, turn: &mut Reading) {
    let Some(name) =
        slash_name(prompt).filter(|_| turn.notice.is_none() && !turn.has_loaded_by_name())
    else {
        return;
    };
    let is_among = |names: &[String]| names.iter().any(|known| known == name);
    match &turn.skills_offered {
        // Without the echo, all that is known is that the host had a skill of this name.
        Some(skills) if !turn.echoes_prompt && is_among(skills) => turn.load_by_name(name),
        None if !turn.echoes_prompt => {}
        _ if is_among(&turn.commands) => {}
        _ => turn.unresolved = Some(name.into()),
    }
}

pub(crate) fn serves(asked: &str, answered: &str) -> bool {
    match asked.trim_end_matches("[1m]") {
        "default" | "best" => true,
        // The ARN of an inference profile need not name its model.
        arn if arn.starts_with("arn:") => true,
        "opusplan" => answered.contains("opus") || answered.contains("sonnet"),
        family if family.chars().all(char::is_alphabetic) => answered.contains(family),
        model => same_model(&without_cloud(model), &without_cloud(answered)),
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
