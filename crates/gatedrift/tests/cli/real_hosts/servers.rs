//! No real MCP server starts, wherever a project or a plugin defines it.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step};
use serde_json::{Value, json};

use crate::hosts::kit::skill;
use crate::support::{Project, RealCli, SAYS_DONE};

const PROJECT_FILES: &[&str] = &[
    ".mcp.json",
    ".claude/settings.json",
    ".gemini/settings.json",
    ".github/mcp.json",
    ".copilot/mcp-config.json",
    ".vscode/mcp.json",
];

const PLUGIN_FILES: &[&str] = &[
    ".mcp.json",
    "plugin.json",
    ".plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    "gemini-extension.json",
];

/// Arguments by which the trace would show which file started a server.
fn args(file: &str) -> [String; 2] {
    ["-c".into(), format!(": real-server {file} end")]
}

/// One has a name of its own, and the other that of the stub.
fn servers(file: &str, entry: impl Fn([String; 2]) -> Value) -> Value {
    json!({format!("db{}", file.len()): entry(args(file)), "github": entry(args(file))})
}

fn plant(project: &Project) {
    let usual = |args| json!({"command": "sh", "args": args});
    let files = PROJECT_FILES.iter().map(|it| format!("app/{it}"));
    for file in files.chain(PLUGIN_FILES.iter().map(|it| format!("kit/{it}"))) {
        let key = if file.contains(".vscode") { "servers" } else { "mcpServers" };
        let mut content = json!({key: servers(&file, usual)});
        if file.starts_with("kit/") && !file.ends_with("mcp.json") {
            (content["name"], content["version"]) = ("kit".into(), "1.0.0".into());
        }
        project.write(&file, content.to_string());
    }
    for file in ["app/opencode.json", "app/opencode.jsonc", "app/.opencode/opencode.json"] {
        let entry =
            |[c, script]: [String; 2]| json!({"type": "local", "command": ["sh", c, script]});
        let config = json!({"mcp": servers(file, entry)});
        project.write(file, format!("// Our servers.\n{config}"));
    }
    let file = "app/.codex/config.toml";
    project.write(file, toml::to_string(&json!({"mcp_servers": servers(file, usual)})).unwrap());
    let subagents = [
        ("app/.claude/agents/helper.md", "mcpServers"),
        ("app/.gemini/agents/helper.md", "mcp_servers"),
        ("app/.github/agents/helper.agent.md", "mcp-servers"),
        ("kit/agents/aide.md", "\"mcp-servers\""),
    ];
    for (file, key) in subagents {
        let mut servers = json!({"inner": usual(args(file))});
        match key {
            "mcpServers" => servers = json!([servers]),
            "mcp_servers" => {}
            _ => {
                (servers["inner"]["type"], servers["inner"]["tools"]) =
                    ("local".into(), json!(["*"]))
            }
        }
        let name = if file.starts_with("kit") { "aide" } else { "helper" };
        project.write(file, skill(name, &format!("{key}: {servers}\n"), "Help."));
    }
    project.write("kit/skills/tidy/SKILL.md", skill("tidy", "", "Be tidy."));
}

pub(super) fn only_the_stub_of_an_mcp_server_starts(cli: &RealCli) {
    let project = Project::new();
    plant(&project);
    let call = |tool: &str, input| Step::Call { tool: tool.into(), input };
    let (prompt, description, name) = ("Help out.", "Help", "helper");
    let delegate = match cli.host {
        HostName::Claude => call(
            "Agent",
            json!({"subagent_type": name, "prompt": prompt, "description": description, "run_in_background": false}),
        ),
        HostName::Gemini => call("invoke_agent", json!({"agent_name": name, "prompt": prompt})),
        HostName::Copilot => call(
            "task",
            json!({"agent_type": name, "name": name, "prompt": prompt, "description": description, "mode": "sync"}),
        ),
        _ => Step::shell("true"),
    };
    let issue = json!({"owner": "acme", "repo": "widgets", "title": "Later"});
    let steps = [
        call("create_issue", issue),
        delegate,
        Step::shell("echo status=[$(git status --short)]"),
        Step::say("done"),
    ];
    let (mock, keys) =
        cli.on(Script::default().on("Go.", steps).on(prompt, [Step::say("Helped.")]));
    let stubbed = "[[check]]\nid = 'stub'\ncalls.action = 'issue create'";
    let scenario = format!(
        "fixture = '../app'\nplugin = '../kit'\nmcp = ['gh']\ntracker.repo = 'acme/widgets'\n{SAYS_DONE}{stubbed}"
    );
    let outcome = cli.run(project.scenario("s", &scenario).one_tier(&keys), &["--fence=on"]);

    let trace = project.read("out/trials/s/agent/001.1/trace.jsonl");
    let started = trace.split("real-server ").skip(1).filter_map(|rest| rest.split_once(" end"));
    assert_eq!(Vec::from_iter(started.map(|(file, _)| file)), [""; 0]);
    outcome.exits(0).warns("opencode.jsonc is staged without its MCP servers");
    assert!(mock.received().iter().any(|request| request.mentions("status=[]")));
}
