//! Decides who each program belongs to, from the program that started it.

use std::collections::HashMap;

use gatedrift_archive::HostName;
use gatedrift_archive::trace::{Exec, ProgramId, SHELLS};

use super::git::GitCommand;
use crate::{Adapter, CLIS, Executable, adapter};

/// Whether some host sets this variable for the agent's commands. The observer records it for a shell.
pub fn is_marker(variable: &str) -> bool {
    CLIS.iter().any(|host| host.shell_marker == Some(variable))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The host, or a program that it runs for itself. Its edits are those of its file tools.
    Host,
    /// A shell that the host runs for itself, such as a hook, or a program under that shell.
    Hook(ProgramId),
    /// The shell that runs one of the agent's commands.
    Shell,
    Agent,
    /// Part of how one of the agent's programs works: the real tool behind a stub, or git's helpers.
    Internal,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) role: Role,
    /// It is git, or one of git's helpers.
    pub(super) is_git: bool,
    /// The run of git that says what its writes and reads mean, which may be itself.
    git_command: Option<ProgramId>,
    is_shell: bool,
    /// It is a program that searches the content of files.
    pub(super) searches: bool,
    is_stub: bool,
    /// It is `env`, on its way to a script's interpreter.
    is_env: bool,
    /// It is a shell that git started, for an alias or `rebase --exec`.
    is_gits_shell: bool,
}

/// The programs of one trial.
#[derive(Clone, Debug)]
pub struct Lineage {
    host: &'static Adapter,
    prints_events: bool,
    nodes: HashMap<ProgramId, Node>,
    git_commands: HashMap<ProgramId, GitCommand>,
}

impl Lineage {
    /// `format` is the host whose stream the tier prints.
    pub fn new(host: HostName, format: HostName) -> Self {
        Self {
            host: adapter(host),
            prints_events: adapter(format).prints_events,
            nodes: HashMap::new(),
            git_commands: HashMap::new(),
        }
    }

    /// Takes the next program.
    pub fn add(&mut self, exec: &Exec) {
        let parent = exec.parent.and_then(|id| self.node(id));
        let role = parent.map_or(Role::Host, |parent| self.role_under(parent, exec));
        let caller = parent.filter(|_| role == Role::Internal);
        let is_git = exec.name() == "git" || caller.is_some_and(|it| it.is_git);
        // `git stash` runs `git reset`, which is part of it. An alias or `gh` only passes a command on.
        let git_command = caller.and_then(|it| it.git_command).or_else(|| {
            let command = (exec.name() == "git").then(|| GitCommand::of(exec))??;
            self.git_commands.insert(exec.id, command);
            Some(exec.id)
        });
        let is_shell = SHELLS.contains(&&*exec.started_as());
        let searches = ["rg", "grep", "ugrep"].contains(&&*exec.started_as());
        let is_stub = (exec.stub || is_rm_guard(exec)) && parent.is_some();
        let is_env = exec.argv.first().is_some_and(|name| name.text().ends_with("/env"));
        let is_gits_shell = parent.is_some_and(|it| it.is_git) && exec.shell_script().is_some();
        self.nodes.insert(
            exec.id,
            Node { role, is_git, git_command, is_shell, searches, is_stub, is_env, is_gits_shell },
        );
    }

    /// Whether the program runs at the agent's request, and not for the host.
    pub fn is_agents(&self, program: ProgramId) -> bool {
        match self.node(program).map(|node| node.role) {
            Some(Role::Hook(_)) => false,
            // A `command` tier's own program is the agent.
            Some(Role::Host) => self.is_users_program(),
            _ => true,
        }
    }

    /// Whether the agent has run the real git past its stub, as a git hook does: git puts its own
    /// folder first on a hook's PATH. The commands of an alias are known from the call that ran it.
    pub fn bypasses_git_stub(&self, exec: &Exec) -> bool {
        let is_git =
            exec.argv.first().is_some_and(|name| name.text().rsplit('/').next() == Some("git"));
        is_git
            && !exec.stub
            && self.node(exec.id).is_some_and(|node| node.role == Role::Agent && node.is_git)
            && !exec.parent.and_then(|id| self.node(id)).is_some_and(|it| it.is_gits_shell)
    }

    pub(super) fn node(&self, program: ProgramId) -> Option<Node> {
        self.nodes.get(&program).copied()
    }

    pub(super) fn git_command(&self, program: ProgramId) -> Option<&GitCommand> {
        self.git_commands.get(&self.node(program)?.git_command?)
    }

    /// Whether its git command came from an alias, or from a tool such as `gh`.
    pub(super) fn is_git_passed_on(&self, program: ProgramId) -> bool {
        let command = self.node(program).and_then(|node| self.node(node.git_command?));
        command.is_some_and(|node| node.role == Role::Internal)
    }

    /// Whether a `command` tier's own program is the agent. One that prints a host's stream stands
    /// for that host, which also opens files for itself, unless it is a shell script.
    pub(super) fn is_the_agent_itself(&self, program: ProgramId) -> bool {
        self.is_users_program()
            && (!self.prints_events || self.node(program).is_some_and(|it| it.is_shell))
    }

    fn role_under(&self, parent: Node, exec: &Exec) -> Role {
        match parent.role {
            Role::Host | Role::Hook(_) if self.runs_a_command(exec) => Role::Shell,
            Role::Host if parent.is_env && exec.replaces => Role::Host,
            Role::Host if self.is_users_program() => self.role_under_script(exec),
            Role::Host if exec.shell_script().is_some() => Role::Hook(exec.id),
            role @ (Role::Host | Role::Hook(_)) => role,
            Role::Shell
                if is_rm_guard(exec) && exec.argv.len() == 3 && exec.argv[2].text() == "-f" =>
            {
                Role::Internal
            }
            _ if parent.is_stub || (parent.is_git && is_git_helper(exec)) => Role::Internal,
            // The real tool is a script, and this is its interpreter.
            Role::Internal if exec.replaces && !parent.is_git => Role::Internal,
            Role::Shell | Role::Agent | Role::Internal => Role::Agent,
        }
    }

    /// A `command` tier is the user's own program, so all that it starts is the agent's. The
    /// exception is the process that prints a host's stream, which stands for that host.
    fn role_under_script(&self, exec: &Exec) -> Role {
        match exec.replaces && self.prints_events {
            true => Role::Host,
            // gatedrift's own MCP server.
            false if exec.stub && exec.name().starts_with('.') => Role::Hook(exec.id),
            false => Role::Agent,
        }
    }

    fn runs_a_command(&self, exec: &Exec) -> bool {
        if exec.shell_script().is_none() {
            false
        } else if self.is_users_program() {
            self.prints_events && !exec.replaces
        } else {
            self.host.shell_marker.is_none_or(|marker| exec.markers.contains_key(marker))
                && !(self.host.is_own_shell)(exec)
        }
    }

    fn is_users_program(&self) -> bool {
        self.host.executable == Executable::UsersOwn
    }
}

/// Claude Code puts a script of its own before `rm`, which runs the real one as a stub would. It
/// tries that script out before each command, with `-f` and no file.
fn is_rm_guard(exec: &Exec) -> bool {
    exec.path.text().contains("/.claude/rm-guard/")
}

/// git runs itself for parts of its work: `git stash` runs `git reset --hard`.
fn is_git_helper(exec: &Exec) -> bool {
    let name = exec.shell_script().unwrap_or_else(|| exec.name());
    name == "git" || name.starts_with("git-")
}
