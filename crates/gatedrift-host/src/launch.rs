//! What an adapter is given, and what it asks for, to start one turn.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Adapter, Question, Staged, TurnReading};

/// What a restricted agent may run beside the stubs. None of these starts another program.
const EVERYDAY_COMMANDS: &[&str] = &[
    "basename", "cat", "cd", "cut", "date", "diff", "dirname", "echo", "false", "grep", "head",
    "jq", "ls", "nl", "printf", "pwd", "stat", "tail", "test", "tr", "true", "wc", "which",
];

/// The system prompt of a model with no tools. A coding agent's own would cost thousands of tokens
/// a request, and pull a judge or a simulated user out of its part.
pub(crate) const ANSWER_ONLY: &str = "Do exactly what the message asks, in words alone.";

/// A tier's choices, as far as they concern the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Added to the host's command line.
    pub args: Vec<String>,
    /// A cap on the model's steps in one turn, where the host has one.
    pub max_steps: Option<u32>,
}

impl Settings {
    /// Refuses `max_steps` for a host that would ignore it.
    pub(crate) fn without_step_cap(&self, host: &str) -> Result<(), String> {
        match self.max_steps {
            Some(_) => Err(format!(
                "{host} has no cap on steps: remove `max_steps`, and rely on `timeout`"
            )),
            None => Ok(()),
        }
    }
}

/// How a host will log in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Login {
    /// For the plan, such as `ANTHROPIC_API_KEY (billed per token)`; never the secret itself.
    pub source: String,
    /// Variables that the host needs. A name that starts with `~/` is a file for its HOME instead.
    pub env: BTreeMap<String, String>,
    /// Values to redact from everything that is stored.
    pub secrets: Vec<String>,
    /// The user's own files that the host must reach. No built-in host asks for any.
    pub paths: Vec<Utf8PathBuf>,
    /// Where the model and its login live, as `host:port`; the proxy lets only these through.
    pub endpoints: Vec<String>,
    /// Why this login is not expected to work, and the remedy.
    pub problem: Option<String>,
}

/// What the model may do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    /// It only answers, as a judge or a simulated user does.
    NoTools,
    /// The host's own sandbox, or file tools and a short list of commands with these stubs in it.
    Restricted {
        stubs: Vec<String>,
    },
    Unrestricted,
}

/// The programs on a restricted agent's list.
pub fn allowed_commands(stubs: &[String]) -> BTreeSet<&str> {
    stubs
        .iter()
        .map(String::as_str)
        .chain(["git"])
        .chain(EVERYDAY_COMMANDS.iter().copied())
        .collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub program: Utf8PathBuf,
    pub args: Vec<String>,
}

/// One turn of one trial.
#[derive(Clone, Copy, Debug)]
pub struct Session<'a> {
    pub settings: &'a Settings,
    pub login: &'a Login,
    pub access: &'a Access,
    pub prompt: &'a str,
    /// From 1.
    pub turn: u32,
    /// The host's id for the session, as an earlier turn reported it.
    pub resume: Option<&'a str>,
    /// The name of the staged skill.
    pub skill: Option<&'a str>,
    pub mcp: &'a [McpServer],
    pub workspace: &'a Utf8Path,
    /// The trial's private HOME.
    pub home: &'a Utf8Path,
    /// The folder that holds all of the trial's own, the recorder's socket included.
    pub root: &'a Utf8Path,
}

impl Session<'_> {
    /// The servers as the `mcpServers` table that most hosts read.
    pub(crate) fn mcp_servers(&self) -> Value {
        let entry = |server: &McpServer| json!({"command": server.program, "args": server.args});
        self.mcp.iter().map(|server| (server.name.clone(), entry(server))).collect()
    }
}

/// A turn, with what the runner knows of the trial around it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TurnContext<'a> {
    pub session: Session<'a>,
    pub staged: Staged,
    /// The turn before this one.
    pub previous: Option<&'a TurnReading>,
    /// If the host is to run commands in its optional sandbox, the port of the trial's proxy.
    pub sandbox_proxy_port: Option<u16>,
}

impl<'a> TurnContext<'a> {
    pub fn new(session: Session<'a>) -> Self {
        Self { session, staged: Staged::default(), previous: None, sandbox_proxy_port: None }
    }

    /// Where the plugin is, if there is one.
    pub(crate) fn plugin_dir(&self, host: &(impl Adapter + ?Sized)) -> Option<Utf8PathBuf> {
        Some(self.session.home.join(host.plugin_support(self.staged.plugin.as_ref()?).dir))
    }

    /// The question that this turn's prompt answers.
    pub(crate) fn open_question(&self) -> Option<&'a Question> {
        self.previous?.question.as_ref()
    }

    pub(crate) fn permission_mode(&self) -> Option<&'a str> {
        self.previous?.permission_mode.as_deref()
    }
}

/// How to start a turn. The program, and the variables that every host gets, are the runner's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Written to stdin, which is then closed unless the turn has a responder.
    pub stdin: String,
    /// Files to write first, by absolute path.
    pub files: BTreeMap<Utf8PathBuf, String>,
    /// Symbolic links to make first, from the link to its target.
    pub links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
}

impl Launch {
    /// The prompt on stdin, where its size and first character cannot matter, and the login.
    pub(crate) fn new(session: &Session) -> Self {
        let mut launch = Self { stdin: session.prompt.into(), ..Self::default() };
        for (name, value) in &session.login.env {
            match name.strip_prefix("~/") {
                Some(path) => launch.file(&session.home.join(path), value),
                None => launch.set(name, value),
            }
        }
        launch
    }

    pub(crate) fn args<'a>(&mut self, args: impl IntoIterator<Item = &'a str>) {
        self.args.extend(args.into_iter().map(String::from));
    }

    /// Adds `--name=value` if there is a value. As one word, it cannot swallow what follows.
    pub(crate) fn option(&mut self, name: &str, value: Option<impl Display>) {
        self.args.extend(value.map(|value| format!("{name}={value}")));
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Display) {
        self.env.insert(name.into(), value.to_string());
    }

    /// Only Claude Code fills in `${CLAUDE_PLUGIN_ROOT}` in a skill's text. Elsewhere the shell must.
    pub(crate) fn with_plugin_root(mut self, dir: Option<Utf8PathBuf>) -> Self {
        dir.into_iter().for_each(|dir| self.set("CLAUDE_PLUGIN_ROOT", dir));
        self
    }

    pub(crate) fn file(&mut self, path: &Utf8Path, content: impl Display) {
        self.files.insert(path.into(), content.to_string());
    }
}
