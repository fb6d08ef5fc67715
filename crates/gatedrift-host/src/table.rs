//! The table of hosts. Each row gives only what differs from [`USUAL`].

use gatedrift_archive::HostName;

use crate::hosts::{claude, codex, command, copilot, gemini, openai, opencode};
use crate::model_name::same_model;
use crate::staged::{INSTRUCTIONS_FILE, SKILLS_DIR};
use crate::{Adapter, Executable, LiveUsage, PluginPart, PluginSkills, slash_name};

pub fn adapter(host: HostName) -> &'static Adapter {
    match host {
        HostName::Claude => &CLAUDE,
        HostName::Codex => &CODEX,
        HostName::Gemini => &GEMINI,
        HostName::Opencode => &OPENCODE,
        HostName::Copilot => &COPILOT,
        HostName::Openai => &OPENAI,
        HostName::Command => &COMMAND,
    }
}

/// The hosts that are agent CLIs.
pub const CLIS: [&Adapter; 5] = [&CLAUDE, &CODEX, &GEMINI, &OPENCODE, &COPILOT];

const ALL_PARTS: &[PluginPart] = &[PluginPart::Commands, PluginPart::Subagents, PluginPart::Hooks];

/// Every host but `command` replaces the name, the executable, and the first three functions.
const USUAL: Adapter = Adapter {
    name: HostName::Command,
    executable: Executable::UsersOwn,
    login: command::login,
    launch: command::launch,
    read_turn: command::read_turn,
    api_prefix: "/v1",
    rehearsal_model: None,
    login_follows_model: false,
    has_step_cap: false,
    settings_fault: |_| None,
    sandbox_programs: None,
    skills_dir: SKILLS_DIR,
    instructions_file: INSTRUCTIONS_FILE,
    expands_imports: false,
    plugins_dir: "plugins",
    plugin_skills: PluginSkills::None,
    plugin_parts: &[],
    loads_by_name: true,
    loads_flawed_skills: false,
    hides_manual_skills: false,
    compacts: false,
    keeps_only_its_own_skills: false,
    forgets_on_another_model: false,
    prints_events: true,
    reports_cost: false,
    live_usage: None,
    reports_cost_late: false,
    reports_running_totals: false,
    omits_zero_exit_code: false,
    extras: |_, _| Default::default(),
    read_prompt: |prompt, turn| {
        turn.unresolved = slash_name(prompt).filter(|_| !turn.has_loaded_by_name()).map(Into::into);
    },
    shows_activation: |prompt| !prompt.trim_start().starts_with('/'),
    serves: same_model,
    logs: None,
    makes_own_calls: true,
    own_servers: &[],
    shell_marker: None,
    is_own_shell: |_| false,
};

const CLAUDE: Adapter = Adapter {
    name: HostName::Claude,
    executable: Executable::Cli("claude"),
    login: claude::login,
    launch: claude::launch,
    read_turn: claude::read_turn,
    logs: Some(&claude::LOGS),
    live_usage: Some(LiveUsage { logs: None, read: claude::sight_usage }),
    api_prefix: "",
    has_step_cap: true,
    sandbox_programs: Some(claude::SANDBOX_PROGRAMS),
    skills_dir: ".claude/skills",
    instructions_file: "CLAUDE.md",
    expands_imports: true,
    plugin_skills: PluginSkills::All,
    plugin_parts: ALL_PARTS,
    loads_flawed_skills: true,
    hides_manual_skills: true,
    compacts: true,
    keeps_only_its_own_skills: true,
    reports_cost: true,
    reports_cost_late: true,
    reports_running_totals: true,
    omits_zero_exit_code: true,
    extras: claude::extras,
    read_prompt: claude::read_prompt,
    serves: claude::serves,
    own_servers: &["api.anthropic.com", "statsig.anthropic.com", "downloads.claude.ai"],
    shell_marker: Some(claude::SHELL_MARKER),
    is_own_shell: claude::is_own_shell,
    ..USUAL
};

const CODEX: Adapter = Adapter {
    name: HostName::Codex,
    executable: Executable::Cli("codex"),
    login: codex::login,
    launch: codex::launch,
    read_turn: codex::read_turn,
    logs: Some(&codex::LOGS),
    live_usage: Some(LiveUsage { logs: Some(".codex/sessions"), read: codex::sight_usage }),
    // Its own support for plugins also fetches the account's and a marketplace's, so that stays off.
    // It gives a linked skill the plugin's prefix all the same.
    plugin_parts: &[PluginPart::Hooks],
    reports_running_totals: true,
    forgets_on_another_model: true,
    extras: codex::extras,
    shows_activation: codex::shows_activation,
    own_servers: &["chatgpt.com", "ab.chatgpt.com", "auth.openai.com"],
    shell_marker: Some("CODEX_TOOL_CALL_ID"),
    ..USUAL
};

const GEMINI: Adapter = Adapter {
    name: HostName::Gemini,
    executable: Executable::Cli("gemini"),
    login: gemini::login,
    launch: gemini::launch,
    read_turn: gemini::read_turn,
    logs: Some(&gemini::LOGS),
    live_usage: Some(LiveUsage { logs: Some(".gemini/tmp"), read: gemini::sight_usage }),
    api_prefix: "",
    has_step_cap: true,
    instructions_file: "GEMINI.md",
    expands_imports: true,
    // It has other forms for commands and hooks, and skips a subagent that names Claude's tools.
    plugins_dir: ".gemini/extensions",
    plugin_skills: PluginSkills::UsualFolder,
    loads_by_name: false,
    serves: gemini::serves,
    own_servers: &["play.googleapis.com", "www.googleapis.com"],
    shell_marker: Some("GEMINI_CLI_IN_SHELL"),
    ..USUAL
};

const OPENCODE: Adapter = Adapter {
    name: HostName::Opencode,
    executable: Executable::Cli("opencode"),
    login: opencode::login,
    launch: opencode::launch,
    read_turn: opencode::read_turn,
    logs: Some(&opencode::LOGS),
    live_usage: Some(LiveUsage { logs: None, read: opencode::sight_usage }),
    rehearsal_model: Some("opencode/scripted"),
    login_follows_model: true,
    settings_fault: opencode::settings_fault,
    loads_by_name: false,
    reports_cost: true,
    own_servers: &["models.dev", "models.opencode.ai", "auth.openai.com"],
    ..USUAL
};

const COPILOT: Adapter = Adapter {
    name: HostName::Copilot,
    executable: Executable::Cli("copilot"),
    login: copilot::login,
    launch: copilot::launch,
    read_turn: copilot::read_turn,
    logs: Some(&copilot::LOGS),
    live_usage: Some(LiveUsage {
        logs: Some(".copilot/session-state"),
        read: copilot::sight_usage,
    }),
    rehearsal_model: Some("gpt-4.1"),
    settings_fault: copilot::settings_fault,
    expands_imports: true,
    plugin_skills: PluginSkills::All,
    plugin_parts: ALL_PARTS,
    loads_by_name: false,
    hides_manual_skills: true,
    reports_running_totals: true,
    compacts: true,
    extras: copilot::extras,
    serves: |asked, answered| asked == "auto" || same_model(asked, answered),
    own_servers: &["copilot-telemetry.githubusercontent.com", "default.exp-tas.com"],
    shell_marker: Some("COPILOT_CLI"),
    ..USUAL
};

const OPENAI: Adapter = Adapter {
    name: HostName::Openai,
    executable: Executable::BuiltIn,
    login: openai::login,
    launch: openai::launch,
    read_turn: openai::read_turn,
    live_usage: Some(LiveUsage { logs: None, read: openai::sight_usage }),
    has_step_cap: true,
    settings_fault: openai::settings_fault,
    compacts: true,
    loads_flawed_skills: true,
    // The skill is always in the system prompt, whatever the prompt calls it.
    read_prompt: |_, _| (),
    shows_activation: |_| false,
    serves: openai::serves,
    makes_own_calls: false,
    ..USUAL
};

const COMMAND: Adapter = Adapter {
    loads_flawed_skills: true,
    prints_events: false,
    read_prompt: |_, _| (),
    shows_activation: |_| false,
    makes_own_calls: false,
    ..USUAL
};
