//! The columns of the table of hosts: everything in which one host differs from another.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::HostName;
use gatedrift_archive::trace::Exec;
use url::Url;

use crate::log::LogFormat;
use crate::read::subtract_earlier_turns;
use crate::{
    ESTIMATED_USD, Env, Launch, LiveUsage, Login, PluginPart, PluginSkills, Reading, Settings,
    TurnOutput, TurnRequest, TurnSpan,
};

/// Whose program a host is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executable {
    /// An agent CLI, with its name on PATH.
    Cli(&'static str),
    /// gatedrift's own agent.
    BuiltIn,
    /// The tier's `command`. Everything that it does is the agent's doing.
    UsersOwn,
}

/// One row of the table.
#[derive(Debug)]
pub struct Adapter {
    pub name: HostName,
    pub executable: Executable,
    /// What a `base_url` must end in. The other hosts add the API's version themselves.
    pub api_prefix: &'static str,
    /// The model to name in a rehearsal, if the host cannot start without one.
    pub rehearsal_model: Option<&'static str>,
    /// The tier's `model` names the provider, and so decides which login is used.
    pub login_follows_model: bool,
    pub(crate) has_step_cap: bool,
    /// Any other reason to refuse a tier's settings.
    pub(crate) settings_fault: fn(&Settings) -> Option<String>,
    /// Takes what the tier sets or passes on, which wins, and then the user's whole environment.
    pub(crate) login: fn(&Settings, &Env, &Env) -> Login,
    pub(crate) launch: fn(&TurnRequest) -> Launch,
    /// The programs that its own sandbox needs, if it has one to use in place of a list of commands.
    pub sandbox_programs: Option<&'static [&'static str]>,

    /// Where it finds a project's skills, relative to the workspace.
    pub skills_dir: &'static str,
    pub instructions_file: &'static str,
    /// It gives the model the files that the instructions name with `@path`.
    pub expands_imports: bool,
    /// Where a plugin goes, relative to HOME.
    pub(crate) plugins_dir: &'static str,
    /// The others are linked into `skills_dir`.
    pub plugin_skills: PluginSkills,
    /// What it loads of a plugin, apart from skills.
    pub plugin_parts: &'static [PluginPart],
    /// A prompt that starts with `/name` gives the model that skill.
    pub loads_by_name: bool,
    /// It loads a `SKILL.md` whose front matter breaks the specification.
    pub loads_flawed_skills: bool,
    /// It keeps a skill with `disable-model-invocation` from the model.
    pub hides_manual_skills: bool,

    /// It compacts its context at the prompt [`COMPACT`](crate::COMPACT), and its record shows that.
    pub compacts: bool,
    /// A compaction keeps a skill only if the same process loaded it, or compacted it before.
    pub keeps_only_its_own_skills: bool,
    /// It drops a session's history when the model changes.
    pub forgets_on_another_model: bool,
    /// Its output is a stream of events. Otherwise it is one reply, with no tool uses or tokens.
    pub prints_events: bool,
    /// Its stream gives a cost in dollars.
    pub reports_cost: bool,
    /// How to follow its spending while it runs.
    pub live_usage: Option<LiveUsage>,
    /// Its dollars come only at the end of a turn, so until then its tokens need prices.
    pub reports_cost_late: bool,
    /// Each turn reports the usage of the whole session so far.
    pub(crate) reports_running_totals: bool,
    /// Its stream gives a command's exit code only when that is not 0.
    pub omits_zero_exit_code: bool,
    /// Collects what it reports outside its stream, from the trial's HOME after the numbered turn.
    pub(crate) extras: fn(&Utf8Path, u32) -> BTreeMap<String, String>,
    pub(crate) read_turn: fn(&TurnOutput) -> Reading,
    pub(crate) read_prompt: fn(&str, &mut Reading),
    pub(crate) shows_activation: fn(&str) -> bool,
    pub(crate) serves: fn(&str, &str) -> bool,

    /// How it keeps the logs of real sessions.
    pub logs: Option<&'static LogFormat>,

    /// It runs tools such as `git` for its own purposes. Otherwise every call is the agent's.
    pub makes_own_calls: bool,
    /// The servers that it contacts by itself, as for telemetry.
    pub(crate) own_servers: &'static [&'static str],
    /// The variable that it sets for the agent's shells. Without one, every shell is the agent's.
    pub(crate) shell_marker: Option<&'static str>,
    /// Whether a shell is the host's own, although it has the marker.
    pub(crate) is_own_shell: fn(&Exec) -> bool,
}

impl Adapter {
    /// Refuses settings that the host cannot honour, before anything is spent.
    pub fn check(&self, settings: &Settings) -> Result<(), String> {
        let ignored_cap = (settings.max_steps.is_some() && !self.has_step_cap).then(|| {
            format!("{} has no cap on steps: remove `max_steps`, and rely on `timeout`", self.name)
        });
        (self.settings_fault)(settings).or(ignored_cap).map_or(Ok(()), Err)
    }

    pub fn login(&self, settings: &Settings, tier_env: &Env, user_env: &Env) -> Login {
        (self.login)(settings, tier_env, user_env)
    }

    /// Builds one turn's command. It includes the login and the tier's arguments.
    pub fn launch(&self, turn: &TurnRequest) -> Launch {
        (self.launch)(turn)
    }

    /// Where the plugin of this name goes, relative to HOME.
    pub fn plugin_dir(&self, name: &str) -> Utf8PathBuf {
        Utf8Path::new(self.plugins_dir).join(name)
    }

    pub fn extras(&self, home: &Utf8Path, turn: u32) -> BTreeMap<String, String> {
        (self.extras)(home, turn)
    }

    /// One reading for each turn of a trial.
    pub fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        let mut readings: Vec<_> = turns.iter().map(self.read_turn).collect();
        if self.reports_running_totals {
            subtract_earlier_turns(&mut readings);
        }
        for (reading, turn) in readings.iter_mut().zip(turns) {
            let estimate = turn.extras.get(ESTIMATED_USD).and_then(|usd| usd.parse().ok());
            reading.usage.usd = reading.usage.usd.into_iter().chain(estimate).reduce(f64::max);
        }
        readings
    }

    /// The same, with what a compaction before a turn showed and used counted in that turn.
    pub fn read_spans(&self, spans: &[TurnSpan]) -> Vec<Reading> {
        let outputs =
            spans.iter().flat_map(|span| span.compaction.into_iter().chain([span.output]));
        let mut readings = self.read(&Vec::from_iter(outputs)).into_iter();
        let turn = |span: &TurnSpan| {
            let compaction = span.compaction.and_then(|_| readings.next());
            Some(compaction.into_iter().fold(readings.next()?, Reading::after_compaction))
        };
        spans.iter().filter_map(turn).collect()
    }

    /// Completes a turn's reading with what became of a `/name` at the start of its prompt.
    pub fn read_prompt(&self, prompt: &str, turn: &mut Reading) {
        (self.read_prompt)(prompt, turn);
    }

    /// Whether the stream would show a skill being activated in answer to this prompt.
    pub fn shows_activation(&self, prompt: &str) -> bool {
        (self.shows_activation)(prompt)
    }

    /// Whether the model that answered is the one that was asked for.
    pub fn serves(&self, asked: &str, answered: &str) -> bool {
        (self.serves)(asked, answered)
    }

    /// Whether the host makes requests to this URL, or `host:port`, by itself.
    pub fn own_traffic(&self, url: &str) -> bool {
        let url = if url.contains("://") { url.into() } else { format!("https://{url}") };
        Url::parse(&url).is_ok_and(|url| self.own_servers.contains(&url.host_str().unwrap_or("")))
    }
}
