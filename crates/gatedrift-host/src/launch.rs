//! What an adapter is given, and what it asks for, to start one turn.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Env, Login, Reading, Responder, Settings, Staged};

/// What a restricted agent may run beside the stubs. None of these starts another program.
const EVERYDAY_COMMANDS: &[&str] = &[
    "basename", "cat", "cd", "cut", "date", "diff", "dirname", "echo", "false", "grep", "head",
    "jq", "ls", "nl", "printf", "pwd", "stat", "tail", "test", "tr", "true", "wc", "which",
];

/// The system prompt of a model with no tools. A coding agent's own would cost thousands of tokens
/// a request, and pull a judge or a simulated user out of its part.
pub(crate) const ANSWER_ONLY: &str = "Do exactly what the message asks, in words alone.";

/// Only Claude Code fills this in within a skill's text. On other hosts the shell must.
pub(crate) const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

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

/// What a host is started with, for one turn. Paths are as the trial's programs see them.
#[derive(Clone, Copy, Debug)]
pub struct TurnRequest<'a> {
    pub settings: &'a Settings,
    pub login: &'a Login,
    pub access: &'a Access,
    pub prompt: &'a str,
    /// The turns before this one.
    pub earlier: &'a [Reading],
    pub staged: &'a Staged,
    pub mcp: &'a [McpServer],
    pub workspace: &'a Utf8Path,
    /// The trial's private HOME.
    pub home: &'a Utf8Path,
    /// The folder that holds the workspace, HOME and the recorder's socket.
    pub root: &'a Utf8Path,
    /// The port of the trial's proxy, if the host is to run commands in its own sandbox.
    pub sandbox_proxy_port: Option<u16>,
    /// Its usage is followed while it runs.
    pub is_metered: bool,
}

impl<'a> TurnRequest<'a> {
    /// From 1.
    pub(crate) fn number(&self) -> u32 {
        self.earlier.len() as u32 + 1
    }

    /// The host's id for the session to resume.
    pub(crate) fn session(&self) -> Option<&'a str> {
        let latest = self.earlier.iter().rev().find_map(|turn| turn.session.as_deref());
        latest.or(self.staged.prelude.as_deref())
    }

    /// The log of the real session that this turn goes on from.
    pub(crate) fn history(&self) -> Option<String> {
        let history = self.staged.history.as_ref().filter(|_| self.session().is_none())?;
        Some(history.log(self.workspace, self.settings.model.as_deref()))
    }

    pub(crate) fn plugin_dir(&self) -> Option<Utf8PathBuf> {
        Some(self.home.join(&self.staged.plugin.as_ref()?.dir))
    }

    /// The servers as the `mcpServers` table that most hosts read.
    pub(crate) fn mcp_servers(&self) -> Value {
        let entry = |server: &McpServer| json!({"command": server.program, "args": server.args});
        self.mcp.iter().map(|server| (server.name.clone(), entry(server))).collect()
    }
}

/// A way to give a host its key that leaves nothing behind for the agent's commands.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyHandover {
    /// The key itself, for a pipe at descriptor [`Self::DESCRIPTOR`].
    Pipe(String),
    /// One of the launch's files, to be emptied once the host has connected to its model.
    File(Utf8PathBuf),
}

impl KeyHandover {
    pub const DESCRIPTOR: i32 = 3;
}

/// How to start a turn. The program, and the variables that every host gets, are the runner's.
#[derive(Default)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: Env,
    /// Written to stdin, which is then closed unless the turn has a responder.
    pub stdin: String,
    pub responder: Option<Box<dyn Responder>>,
    /// The start of the lines that are printed only for the meter, and are not archived.
    pub metering_lines: Option<&'static str>,
    /// Files to write first, by absolute path.
    pub files: BTreeMap<Utf8PathBuf, String>,
    /// How the host gets its key, if not in `env`, where the agent's commands could read it.
    pub key: Option<KeyHandover>,
    /// Symbolic links to make first, from the link to its target.
    pub links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
}

impl Launch {
    /// The prompt on stdin, where its size and first character cannot matter, and the login.
    pub(crate) fn new(turn: &TurnRequest) -> Self {
        let mut launch =
            Self { stdin: turn.prompt.into(), env: turn.login.env.clone(), ..Self::default() };
        for (path, content) in &turn.login.files {
            launch.file(&turn.home.join(path), content);
        }
        launch.env.extend(turn.plugin_dir().map(|dir| (PLUGIN_ROOT.into(), dir.into())));
        launch
    }

    /// Takes the variable out of the environment, if it holds a real key and not a placeholder.
    pub(crate) fn take_key(&mut self, name: &str, login: &Login) -> Option<String> {
        self.env.get(name).filter(|value| login.secrets.contains(value))?;
        self.env.remove(name)
    }

    pub(crate) fn key_file(&mut self, path: &Utf8Path, content: impl Display) {
        self.file(path, content);
        self.key = Some(KeyHandover::File(path.into()));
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

    pub(crate) fn file(&mut self, path: &Utf8Path, content: impl Display) {
        self.files.insert(path.into(), content.to_string());
    }
}
