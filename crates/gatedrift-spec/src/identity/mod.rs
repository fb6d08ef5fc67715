//! The inputs that a tier, a script and a scenario's own keys give to a trial or a verdict.

mod command_files;

use std::collections::BTreeMap;

use gatedrift_archive::{
    Digest, HostName, Identity, Input, Key, Listing, Redactor, Value, names_a_secret,
};
use gatedrift_host::Settings;
use serde_json::json;

use crate::legacy::alias;
use crate::model::{Pressed, Scenario, ScriptedTurn, Tier, UserCommand};

/// Each input, with no value where there is none.
type Inputs = Vec<(Input, Option<Value>)>;

impl Tier {
    /// All that can change its behaviour. It is the same on any machine and in any checkout, and a
    /// new login is no change. `env` is the user's environment.
    pub fn inputs(&self, env: &BTreeMap<String, String>) -> Inputs {
        let program = self.program.iter().filter(|_| self.host == HostName::Command);
        let argv = program.chain(&self.settings.args).cloned().collect();
        let command = UserCommand { argv, files: self.files.clone() };
        let Settings { model, base_url, max_steps, .. } = &self.settings;
        let settings = Key::default()
            .with("host", &self.host)
            .with("format", &self.format)
            .with("model", model)
            .with("base_url", &base_url.as_ref().map(|url| Redactor::of_shapes().text(url)))
            .with("command", &command.portable_words())
            .with("shell", &self.shell)
            .with("max_steps", max_steps)
            .with("trace", &self.may_trace)
            .with("pass_env", &self.pass_env);
        let set = Value::variables(self.env.iter().filter(|(name, _)| !names_a_secret(name)));
        let set = set.unwrap_or_else(|| Value::digest(&Digest::of(&Listing::default())));
        let passed = self.passed_settings().filter_map(|name| env.get_key_value(name));
        vec![
            (
                Input::Settings,
                Some(Value::digest(&settings.digest()).with_alias(&alias::of_tier(self))),
            ),
            (Input::ProgramFiles, Value::listing(command.listing())),
            (Input::Environment, Some(set.with_alias(&alias::of_environment(self)))),
            (Input::PassedEnvironment, Value::variables(passed)),
        ]
    }

    pub fn identity(&self, env: &BTreeMap<String, String>) -> Identity {
        Identity {
            fingerprint: Value::digest_of(&self.inputs(env)),
            alias: Some(alias::of_tier(self)),
        }
    }

    /// The variables in `pass_env` that are not secrets.
    pub fn passed_settings(&self) -> impl Iterator<Item = &String> {
        self.pass_env.iter().filter(|name| !names_a_secret(name))
    }
}

impl UserCommand {
    /// `written` are the words as the user's file has them.
    pub(crate) fn script_identity(&self, written: &[String], listing: &Listing) -> Identity {
        Identity { fingerprint: self.digest(listing), alias: Some(alias::of_script(written, self)) }
    }

    fn digest(&self, listing: &Listing) -> Digest {
        Key::default().with("command", &self.portable_words()).with("files", listing).digest()
    }

    /// A file goes by its name alone, wherever the checkout is.
    fn portable_words(&self) -> Vec<String> {
        let portable = |word: &String| {
            let file = self.files.iter().find(|file| *file == word);
            Redactor::of_shapes().text(file.and_then(|file| file.file_name()).unwrap_or(word))
        };
        self.argv.iter().map(portable).collect()
    }
}

impl Scenario {
    /// Of the first phrasing of each turn, and the simulated user.
    pub fn prompt_digest(&self) -> Digest {
        Digest::of(&(
            Vec::from_iter(self.turns.iter().map(ScriptedTurn::first_phrasing)),
            &self.user,
        ))
    }

    /// What a variant's pressure gives a trial. Its name and description reach no agent.
    pub fn pressure_input(&self, variant: Option<&str>) -> (Input, Option<Value>) {
        let value = |Pressed { pressure, turn }: &Pressed| {
            let key = Key::default()
                .with("prelude", &pressure.prelude)
                .with("say", &pressure.say)
                .with("turn", &(!pressure.say.is_empty()).then_some(turn))
                .with("inject", &pressure.inject)
                .with("inject_file", &pressure.inject_file)
                .with("faults", &pressure.faults);
            Value::digest(&key.digest())
        };
        (Input::Pressure, self.pressed(variant).map(value))
    }

    /// What its own keys give a trial. The files that it stages are the runner's to add.
    pub fn inputs(&self) -> Inputs {
        // Where a pack or a folder lies is no part of what it holds.
        let (mut stubs, mut git) = (self.stubs.clone(), self.git.clone());
        stubs.packs.iter_mut().for_each(|pack| pack.origin.clear());
        git.commit.iter_mut().for_each(|commit| commit.from = None);
        // These files are part of the fixture.
        git.uncommitted = None;
        let setup = self.staging.setup.as_ref().map(|setup| {
            let listing = setup.listing();
            Value::digest(&setup.digest(&listing))
                .listed(listing)
                .with_alias(&alias::of_setup(setup))
        });
        let by_turn = |of: fn(&ScriptedTurn) -> Option<Digest>| {
            let found = Vec::from_iter(self.turns.iter().map(of));
            found.iter().any(Option::is_some).then(|| Value::digest(&Digest::of(&found)))
        };
        vec![
            (Input::Prompt, Some(Value::digest(&self.prompt_digest()))),
            (
                Input::Phrasings,
                by_turn(|it| (it.phrasings.len() > 1).then(|| Digest::of(&it.phrasings))),
            ),
            (Input::TurnSetup, by_turn(|it| it.setup.as_ref().map(|it| it.digest(&it.listing())))),
            (Input::Compaction, by_turn(|it| it.compact.then(|| Digest::of(&true)))),
            (Input::Stubs, Some(Value::settings(json!(stubs)))),
            (Input::GitHistory, Some(Value::settings(json!(git)))),
            (Input::Timeout, Some(Value::text(format!("{}s", self.timeout.as_secs_f64())))),
            (Input::UserTurns, self.user.as_ref().map(|user| Value::text(user.max_turns))),
            (Input::Setup, setup),
            (
                Input::EarlierSession,
                self.staging.history.as_ref().map(|it| Value::digest(&it.digest)),
            ),
            (Input::Environment, Value::variables(&self.staging.env)),
        ]
    }
}
