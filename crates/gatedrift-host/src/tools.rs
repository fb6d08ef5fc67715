//! The names under which each host's stream shows its own tools.

use gatedrift_archive::HostName;

/// Names that one host has had for one tool.
const RENAMED: [&[&str]; 4] = [
    &["Agent", "Task"],
    &["TaskStop", "KillShell", "KillBash"],
    &["TaskOutput", "BashOutput"],
    &["grep_search", "search_file_content"],
];

pub fn is_same_tool(a: &str, b: &str) -> bool {
    a == b || RENAMED.iter().any(|names| names.contains(&a) && names.contains(&b))
}

/// The tools of the host's recent versions, without those of MCP servers.
pub fn tool_names(format: HostName) -> impl Iterator<Item = &'static str> {
    let names = match format {
        HostName::Claude => {
            "Agent AskUserQuestion Bash CronCreate CronDelete CronList Edit EnterPlanMode \
             EnterWorktree ExitPlanMode ExitWorktree Glob Grep Monitor NotebookEdit Read SendMessage \
             Skill TaskCreate TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Write"
        }
        HostName::Codex => {
            "collab_tool_call command_execution file_change mcp_tool_call web_search"
        }
        HostName::Gemini => {
            "activate_skill ask_user enter_plan_mode exit_plan_mode glob google_web_search \
             grep_search invoke_agent list_directory read_file read_many_files replace \
             run_shell_command web_fetch write_file write_todos"
        }
        HostName::Opencode => {
            "apply_patch bash codesearch edit glob grep plan_enter plan_exit question read skill \
             task todowrite webfetch websearch write"
        }
        HostName::Copilot => {
            "apply_patch ask_user bash create edit glob grep read_bash skill stop_bash task view \
             web_fetch web_search write_bash"
        }
        HostName::Openai => "bash",
        HostName::Command => "",
    };
    names.split_whitespace()
}
