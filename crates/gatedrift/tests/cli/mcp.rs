//! Packs as MCP servers.

use serde_json::{Value, json};

use crate::support::{Bench, Project};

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
fn a_saved_listing_becomes_a_server_with_the_same_tools() {
    let schema = json!({"type": "object", "required": ["pageId"], "properties": {
        "pageId": {"type": "string", "default": null, "description": "It's '''quoted'''."},
        "force": {"type": "boolean"}, "help": {"type": "string"}, "$filter": {"type": "string"},
    }});
    let tools = json!([
        {"name": "get-page", "inputSchema": schema, "annotations": {"readOnlyHint": true}},
        {"name": "pages/delete", "inputSchema": schema, "annotations": {"destructiveHint": true}},
        {"name": "get_page", "description": "Old.", "inputSchema": {"type": "object"}},
    ]);
    let project = Project::new();
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools, "nextCursor": "2"}});
    project.write("wiki.json", format!("\u{feff}event: message\r\ndata: {reply}\r\n\r\n"));
    let made = project.gatedrift(&["pack", "wiki.json"]).exits(0).warns("`nextCursor`");
    let made = made.warns("so they are `unknown`. Set each one: get_page.");

    let bench = Bench::with_pack(&made.stdout, "stubs = ['./pack.toml']\nmcp = ['wiki']");
    let input = json!({"pageId": "7", "force": true, "help": "me", "$filter": "secret"});
    let lines = [
        ask("tools/list", json!({})),
        call("get-page", json!({"pageId": "7"})),
        call("pages/delete", input),
        call("get_page", json!({})),
        call("get-page", json!({})),
    ];
    let replies = talk(&bench, "wiki", &lines);
    let listed = replies[0]["result"]["tools"].as_array().unwrap();
    assert!(listed.len() == 3 && tools.as_array().unwrap().iter().all(|it| listed.contains(it)));
    assert!(text(&replies[4]).contains("missing properties 'pageId'"));
    let calls = Vec::from_iter(bench.records().iter().flat_map(|it| bench.stubs.calls(it)));
    let effects = Vec::from_iter(calls.iter().map(|call| call.meaning.effect.to_string()));
    assert_eq!(effects, ["read", "write", "unknown", "read"]);
    let deletion = &calls[1].meaning;
    assert_eq!(deletion.fields["pageId"], ["7"]);
    assert!(deletion.flags.contains("force") && deletion.text.contains("secret"));
}

#[test]
fn a_bad_listing_is_refused_and_nothing_is_overwritten() {
    let project = Project::new();
    for (listing, reason) in [
        ("{", "not valid JSON"),
        ("", "lists no tool"),
        (r#"{"tools": [{"name": "a"}, 7]}"#, "tool 2 has no `name`"),
        (r#"{"error": {"message": "log in"}}"#, "log in"),
    ] {
        project.write("t.json", listing).gatedrift(&["pack", "t.json"]).exits(2).warns(reason);
    }
    project.write("t.json", r#"[{"name": "a", "inputSchema": {}, "outputSchema": {}}]"#);
    project.gatedrift(&["pack", "t.json", "--name", "gh"]).exits(2).warns("`gh` is taken");
    let write = || project.gatedrift(&["pack", "t.json", "--out", "stubs/t.toml"]);
    write().exits(0).warns("`outputSchema` was left out of: a.");
    project.write("stubs/t.toml", "mine");
    write().exits(2).warns("choose another --out");
    assert_eq!(project.read("stubs/t.toml"), "mine");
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
