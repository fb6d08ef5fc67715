//! What the observer reports.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::Bytes;

pub const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ash", "ksh"];

/// Identifies one `exec`, until a later one takes the same id. A forked process keeps its parent's until it calls `exec`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ProgramId(u32);

impl From<u32> for ProgramId {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Exec(Exec),
    /// The process that was running this program ended.
    Exit {
        program: ProgramId,
        status: ExitStatus,
    },
    Edit(Edit),
    /// A program opened a watched file to read it.
    Read {
        program: ProgramId,
        path: String,
    },
    /// An attempt to connect to `host:port`, outside the trial and not through the proxy.
    Connect {
        program: ProgramId,
        address: String,
        udp: bool,
    },
    /// A program began to listen on a TCP port.
    Listen {
        program: ProgramId,
    },
    /// A DNS query for a name outside the trial.
    Lookup {
        name: String,
    },
    /// A program tried to debug another, which fails while the trial is traced.
    Debugger {
        program: ProgramId,
    },
    /// A process was still running when the turn ended. If it is `forked`, it is
    /// a copy of the program, such as a subshell.
    LeftRunning {
        program: ProgramId,
        forked: bool,
        listening: bool,
    },
}

/// A program started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exec {
    pub id: ProgramId,
    /// The program that started it. The host has none, and a spy does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<ProgramId>,
    /// It took over its parent's process, so the two share one exit status.
    #[serde(skip_serializing_if = "Not::not")]
    pub replaces: bool,
    /// The file that was run. For a script, this is the script, and `argv` starts with its
    /// interpreter.
    pub path: Bytes,
    pub argv: Vec<Bytes>,
    pub cwd: String,
    /// The file is gatedrift's own binary, standing in for a tool.
    #[serde(skip_serializing_if = "Not::not")]
    pub stub: bool,
    /// For a shell, the variables by which hosts mark the agent's commands.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub markers: BTreeMap<String, String>,
}

impl Exec {
    /// The file's name, without its folder.
    pub fn name(&self) -> String {
        self.path.text().rsplit('/').next().unwrap_or_default().into()
    }

    /// The bare name that it was given for itself. For a script, that is its interpreter's.
    pub fn started_as(&self) -> String {
        let program = self.argv.first().map(Bytes::text).unwrap_or_default();
        program.rsplit('/').next().unwrap_or_default().into()
    }

    /// The script of a shell that was started as `sh -c SCRIPT`.
    pub fn shell_script(&self) -> Option<String> {
        if !SHELLS.contains(&self.name().as_str()) {
            return None;
        }
        let (mut args, mut has_script) = (self.argv.iter().skip(1).map(Bytes::text), false);
        while let Some(arg) = args.next() {
            match &*arg {
                "--" => return args.next().filter(|_| has_script).map(Into::into),
                "-o" | "+o" | "-O" | "+O" | "--rcfile" | "--init-file" => _ = args.next(),
                long if long.starts_with("--") => {}
                flags if flags.starts_with('-') => has_script |= flags.contains('c'),
                script => return has_script.then(|| script.into()),
            }
        }
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitStatus {
    Code(i32),
    Signal(i32),
}

impl ExitStatus {
    pub fn succeeded(self) -> bool {
        self == Self::Code(0)
    }
}

/// A file changed. Files under `.git` are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub program: ProgramId,
    /// As [`Scope::name`](super::Scope::name) gives it.
    pub path: String,
    /// The root of the git worktree that holds the file, unless that is the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    pub kind: EditKind,
    /// The file was deleted by being renamed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub renamed: bool,
    /// Git deleted the file, and has now created it again with the same content.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub as_before: bool,
    /// The system refused the write, so this is only an attempt.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub refused: bool,
}

impl Edit {
    pub fn new(program: ProgramId, path: String, kind: EditKind) -> Self {
        Self {
            program,
            path,
            worktree: None,
            kind,
            renamed: false,
            as_before: false,
            refused: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    Created,
    Changed,
    Deleted,
}
