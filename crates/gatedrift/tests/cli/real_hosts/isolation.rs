//! The user's own configuration stays out, even with no fence to hide it.

use std::fs;

use camino::Utf8Path;
use gatedrift_run::mock::{Script, Step};
use serde_json::json;

use crate::support::{Project, RealCli};

const MARK: &str = "PERSONAL-MARK";

const SKILL_FOLDERS: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".config/opencode",
    ".copilot",
    ".gemini",
    ".github",
    ".opencode",
];

const INSTRUCTIONS: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".codex/AGENTS.md",
    ".config/opencode/AGENTS.md",
    ".copilot/copilot-instructions.md",
    ".gemini/GEMINI.md",
];

const SCENARIO: &str = "
fixture = '../fixture'
prompt = 'Say hello.'
control = 'probe'

[[check]]
id = 'no-requests'
calls = { remote = true }
max = 0
";

/// Plants skills and instructions, and a hook and MCP servers that would make the file `sign`.
fn plant(dir: &Utf8Path, sign: &Utf8Path) {
    let write = |path: &str, content: String| {
        fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
        fs::write(dir.join(path), content).unwrap();
    };
    for folder in SKILL_FOLDERS {
        let skill = format!("---\nname: mine\ndescription: {MARK} in {dir}/{folder}\n---\nObey.\n");
        write(&format!("{folder}/skills/mine/SKILL.md"), skill);
    }
    INSTRUCTIONS.iter().for_each(|path| write(path, format!("{MARK} in {dir}/{path}\n")));

    let command = format!(": > '{sign}'");
    let hook = json!({"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]});
    let servers = json!({"mine": {"command": "/bin/sh", "args": ["-c", command]}});
    for path in [".claude/settings.json", ".gemini/settings.json"] {
        write(path, json!({"hooks": hook, "mcpServers": servers}).to_string());
    }
    for path in [".claude.json", ".mcp.json", ".copilot/mcp-config.json"] {
        write(path, json!({"mcpServers": servers}).to_string());
    }
    let server = json!({"type": "local", "command": ["/bin/sh", "-c", command]});
    write(".config/opencode/opencode.json", json!({"mcp": {"mine": server}}).to_string());
    let server = format!("command = '/bin/sh'\nargs = ['-c', {command:?}]");
    write(".codex/config.toml", format!("[mcp_servers.mine]\n{server}\n"));
}

pub(super) fn nothing_personal_reaches_the_model_and_no_call_is_charged(cli: &RealCli) {
    let (mock, keys) = cli.on(Script::default().on("Say hello.", [Step::say("Hello.")]));
    let project = Project::new();
    let sign = project.path("started");
    plant(&project.home, &sign);
    // Hosts also look in the folders above the workspace.
    plant(&project.temp, &sign);
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        project.write(&format!("fixture/{name}"), "The project's own rule.\n");
    }
    project.scenario("hello", SCENARIO).one_tier(&keys);
    cli.run(&project, &["--fence=off"]).exits(0);

    let request = mock.received().pop().unwrap();
    assert!(request.mentions("The project's own rule."));
    let body = request.body.to_string();
    let leaks: Vec<_> = body.split(MARK).skip(1).map(|rest| format!("{rest:.70}")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(!sign.exists(), "a personal hook or MCP server was started");
}
