//! What gatedrift needs to know of a host.

use std::collections::BTreeMap;

use url::Url;

use crate::{
    Launch, Login, PluginSupport, Reading, Responder, Session, Settings, TurnContext, TurnOutput,
    TurnReading, slash_name,
};

pub trait Adapter: Sync {
    /// The default executable; `None` where the tier or gatedrift itself supplies the program.
    fn program(&self) -> Option<&'static str>;

    /// Where the host finds a project's skills, relative to the workspace.
    fn skills_dir(&self) -> &'static str {
        ".agents/skills"
    }

    /// The name under which the host reads a project's instructions.
    fn instructions_file(&self) -> &'static str {
        "AGENTS.md"
    }

    fn plugin_support(&self, name: &str) -> PluginSupport {
        PluginSupport::skills_only(name)
    }

    /// Whether a prompt that starts with `/name` gives the model that skill.
    fn loads_by_name(&self) -> bool {
        true
    }

    /// Whether a skill with `disable-model-invocation` is kept from the model.
    fn hides_manual_skills(&self) -> bool {
        false
    }

    /// Refuses settings that the host cannot honour, before anything is spent.
    fn check(&self, _settings: &Settings) -> Result<(), String> {
        Ok(())
    }

    /// Finds the login. `tier_env` is what the tier sets or passes on, and wins. From `user_env`,
    /// the user's whole environment, only the login is taken, and never for a tier's own endpoint.
    fn login(
        &self,
        settings: &Settings,
        tier_env: &BTreeMap<String, String>,
        user_env: &BTreeMap<String, String>,
    ) -> Login;

    /// Builds one turn's command. It includes the login's variables and the tier's arguments.
    fn launch(&self, session: &Session) -> Launch;

    /// The same, for a runner that knows more of the trial, and that serves the
    /// [`responder`](Self::responder).
    fn launch_turn(&self, turn: &TurnContext) -> Launch {
        self.launch(&turn.session).with_plugin_root(turn.plugin_dir(self))
    }

    /// What answers the host while that turn runs. Without one, stdin is closed after the prompt.
    fn responder(&self, _turn: &TurnContext) -> Option<Box<dyn Responder>> {
        None
    }

    /// The programs that the host's optional sandbox needs on this system; `None` if it has no
    /// such sandbox to use in place of a list of allowed commands.
    fn sandbox_programs(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// Collects, after a turn, the little that the host reports outside its stream.
    fn extras(&self, _session: &Session) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// One reading for each turn of a trial. An adapter implements this or
    /// [`read_in_full`](Self::read_in_full).
    fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        self.read_in_full(turns).into_iter().map(|turn| turn.reading).collect()
    }

    /// The same, with what was not understood, what was left running, and how each turn ended.
    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        let readings = self.read(turns).into_iter().zip(turns);
        readings.map(|(reading, turn)| TurnReading::new(reading, turn.ending)).collect()
    }

    /// Completes a turn's reading with what became of a `/name` at the start of its prompt.
    fn read_prompt(&self, prompt: &str, turn: &mut TurnReading) {
        if self.prints_events() && !turn.has_loaded_by_name() {
            turn.unresolved = slash_name(prompt).map(Into::into);
        }
    }

    /// Whether its output is a stream of events. If not, all of a turn's output is one reply,
    /// with no tool uses, tokens or cost.
    fn prints_events(&self) -> bool {
        true
    }

    /// Whether its stream gives a cost in dollars.
    fn reports_cost(&self) -> bool {
        false
    }

    /// Whether its stream gives a command's exit code only when that is not 0.
    fn omits_zero_exit_code(&self) -> bool {
        false
    }

    /// Whether the host runs tools such as `git` for its own purposes. If not, every call that it
    /// makes is the agent's.
    fn makes_own_calls(&self) -> bool {
        true
    }

    /// Whether the stream would show a skill being activated in answer to this prompt.
    fn shows_activation(&self, prompt: &str) -> bool {
        !prompt.trim_start().starts_with('/')
    }

    /// Whether a request that the proxy refused is one that the host makes by itself. `url` may
    /// also be the `host:port` of a tunnel.
    fn own_traffic(&self, _url: &str) -> bool {
        false
    }

    /// Whether the model that answered is the one that was asked for.
    fn serves(&self, asked: &str, answered: &str) -> bool {
        same_model(asked, answered)
    }
}

/// Compares names without their provider, case, or a suffix that only pins a release.
pub(crate) fn same_model(asked: &str, answered: &str) -> bool {
    let bare = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase().replace('.', "-");
        name.trim_end_matches("-latest").trim_end_matches(":latest").to_owned()
    };
    let is_release = |suffix: &str| {
        let number = suffix.strip_prefix(['-', '@']).unwrap_or("x");
        // One or two digits would be another version: gpt-5 is not gpt-5.5.
        number.len() >= 3 && number.chars().all(|c| c.is_ascii_digit() || c == '-')
    };
    bare(answered)
        .strip_prefix(&bare(asked))
        .is_some_and(|rest| rest.is_empty() || is_release(rest))
}

/// Whether `url`, or a tunnel's `host:port`, names one of `hosts`.
pub(crate) fn names_host(url: &str, hosts: &[&str]) -> bool {
    let url = if url.contains("://") { url.into() } else { format!("https://{url}") };
    Url::parse(&url).is_ok_and(|url| url.host_str().is_some_and(|host| hosts.contains(&host)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dated_release_is_the_model_but_a_sibling_is_not() {
        assert!(same_model("gpt-4.1", "gpt-4.1-2025-04-14"));
        assert!(same_model("openai/GPT-4.1", "gpt-4.1"));
        assert!(same_model("llama3", "llama3:latest"));
        assert!(!same_model("gpt-4.1", "gpt-4.1-mini"));
        assert!(!same_model("gpt-5", "gpt-5.5"));
    }

    #[test]
    fn only_the_host_of_a_url_is_compared() {
        assert!(names_host("a.test:443", &["a.test"]));
        assert!(names_host("http://a.test/x", &["a.test"]));
        assert!(!names_host("https://b.test/a.test", &["a.test"]));
        assert!(!names_host("https://a.test@b.test/", &["a.test"]));
    }
}
