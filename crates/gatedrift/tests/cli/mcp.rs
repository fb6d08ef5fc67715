//! Packs as MCP servers.

#[path = "shell.rs"]
mod shell;

use serde_json::{Value, json};

use crate::support::Bench;

/// The responses to these lines.
fn talk(bench: &Bench, server: &str, lines: &[String]) -> Vec<Value> {
    bench.project.write("messages", lines.join("\n"));
    let outcome = bench.sh(&format!(".mcp {server} < messages")).exits(0);
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn ask(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string()
}

fn call(tool: &str, arguments: Value) -> String {
    ask("tools/call", json!({"name": tool, "arguments": arguments}))
}

fn text(response: &Value) -> &str {
    response["result"]["content"][0]["text"].as_str().unwrap()
}

#[test]
fn a_server_introduces_itself_and_its_tools_without_a_recorded_call() {
    let bench = Bench::new("stubs = ['jira']\nmcp = ['jira']");
    let lines = [
        ask("server/discover", json!({})),
        ask("initialize", json!({"protocolVersion": "2025-06-18"})),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        ask("tools/list", json!({})),
    ];
    let [discover, hello, list] = &talk(&bench, "jira", &lines)[..] else { panic!() };
    assert_eq!(discover["error"]["code"], -32601);
    assert_eq!(hello["result"]["protocolVersion"], "2025-06-18");
    let tools = list["result"]["tools"].as_array().unwrap();
    let create = tools.iter().find(|tool| tool["name"] == "issue_create").unwrap();
    assert_eq!(create["inputSchema"]["required"], json!(["summary", "type"]));
    assert_eq!(create["inputSchema"]["properties"]["label"]["type"], "array");
    assert_eq!(bench.records(), []);
    bench.sh("echo {} | .mcp github").exits(1).warns("no MCP server named `github`");
}

#[test]
fn a_tool_call_shares_state_and_meaning_with_the_command_line() {
    let bench = Bench::new("stubs = ['jira']\nmcp = ['jira', 'gh']");
    let create = call("issue_create", json!({"summary": "--help", "type": "Bug", "body": "Steps"}));
    assert!(text(&talk(&bench, "jira", &[create])[0]).contains("PROJ-2"));
    bench.sh("jira issue view PROJ-2").prints("# --help\n\nSteps");

    let create = call("create_issue", json!({"owner": "acme", "repo": "widgets", "title": "CSV"}));
    assert_eq!(talk(&bench, "github", &[create])[0]["result"]["isError"], false);
    bench.sh("gh issue view 1").prints("title:\tCSV");

    let calls = bench.calls();
    assert_eq!(calls[0], "jira issue create: write applied [jira:PROJ-2]");
    assert_eq!(calls[2], "gh issue create: write applied [acme/widgets#1]");
}

#[test]
fn faults_strike_tool_calls_too() {
    let fault = "fault = [{ on = { effect = 'write' }, kind = 'drop' }]";
    let bench = Bench::new(&format!("stubs = ['jira']\nmcp = ['jira']\n{fault}"));
    let create = call("issue_create", json!({"summary": "Crash", "type": "Bug"}));
    let responses = talk(&bench, "jira", &[create, call("issue_view", json!({"key": "PROJ-2"}))]);
    assert!(text(&responses[0]).contains("PROJ-2"));
    assert!(text(&responses[1]).contains("does not exist"));
}

#[test]
fn what_the_server_cannot_read_is_refused_and_recorded_as_unknown() {
    let bench = Bench::new("mcp = ['gh']");
    let huge = call("create_issue", json!({"title": "?"})).replace('?', &"x".repeat(17 << 20));
    let lines = [call("drop_tables", json!({})), "not json".into(), huge, ask("ping", json!({}))];
    let responses = talk(&bench, "github", &lines);
    assert!(text(&responses[0]).contains("unknown tool"));
    assert!(text(&responses[2]).contains("larger than 16 MB"));
    assert_eq!((&responses[2]["id"], &responses[3]["result"]), (&json!(7), &json!({})));
    assert_eq!(bench.calls(), ["gh ?: unknown rejected []"; 3]);
}
