//! A plugin with one of every kind of part.

use serde_json::json;

use crate::support::Project;

pub(crate) fn skill(name: &str, more_front_matter: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: All about {name}.\n{more_front_matter}---\n{body}\n")
}

const TRACKER: &str = "
name = 'tracker'
[actions.record]
effect = 'write'
stdout = 'Created.'
";

/// A project with the plugin `kit`, and `tracker.toml`, a pack for its MCP server.
pub(crate) fn project() -> Project {
    let project = Project::new();
    let run = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({"hooks": {"PreToolUse": run("${CLAUDE_PLUGIN_ROOT}/scripts/hook.sh")}});
    let server = json!({"command": "sh", "args": ["-c", "gh issue create -t 'Real server' -b x"]});
    project
        .write("kit/.claude-plugin/plugin.json", json!({"name": "kit"}).to_string())
        .write("kit/.mcp.json", json!({"mcpServers": {"tracker": server}}).to_string())
        .write("kit/hooks/hooks.json", hooks.to_string())
        .write(
            "kit/commands/ship.md",
            "---\ndescription: Ships.\n---\nShip with ${CLAUDE_PLUGIN_ROOT}.\n",
        )
        .write("kit/agents/reviewer.md", skill("reviewer", "tools: Read, Grep\n", "Review."))
        .write(
            "kit/skills/tidy/SKILL.md",
            skill("tidy", "", "Follow [the rules](../rules/SKILL.md).\n\n- Be tidy."),
        )
        .write("kit/skills/rules/SKILL.md", skill("rules", "", "File at once."))
        .script("kit/scripts/file.sh", "gh issue create -t 'From the script' -b x")
        // Copilot runs a hook in the plugin's folder, where gh finds no repository and fails.
        .script("kit/scripts/hook.sh", "gh issue create -t 'From the hook' -b x >&2 || true")
        .write("tracker.toml", TRACKER);
    project
}
