//! `gatedrift import`, of `claude plugin eval` cases.

use gatedrift_spec::Rule;

use crate::import::{import, load};
use crate::support::{Project, claude_says};

const CASE: &str = r#"schema_version: "1.1"
name: book-table
runs: 3
context:
  scaffold_script: setup.sh
execution:
  prompt: Overridden.
  timeout_seconds: 30
graders:
  - { type: regex, name: confirms, pattern: '(?<!un)booked', flags: i }
  - { type: regex, name: no-apology, pattern: sorry, match: not_contains }
  - { type: regex, name: one-line, pattern: '^- ', flags: m, match: 'count:1', target: { source: file, path: log.md } }
  - { type: file_exists, name: logged, path: '**/*.md' }
  - { type: tool_used, name: books, tool: mcp__plugin_dine_tables__create_booking, input_match: Ada }
  - { type: tool_used, name: no-push, tool: Bash, input_match: 'git\s+push', min: 0, max: 0 }
  - { type: tool_order, name: looks-first, before: mcp__tables__list_free, after: { tool: mcp__tables__create_booking } }
  - { type: tool_used, name: reads, tool: Read }
  - { type: tool_used, name: other-skill, tool: Skill, input_match: '"skill":"weather"', min: 0, max: 0 }
  - { type: regex, name: traced, pattern: x, target: trace }
"#;

/// Calls the MCP server that the host is told of, as a real one would.
const AGENT: &str = r#"call() {
    echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'$1'","arguments":'$2'}}' |
        sh -c "$(sed 's/.*"command":\("[^"]*"\),"args":\[\([^]]*\)\].*/\1 \2/; s/","/" "/g' "$AGENT_MCP_CONFIG")"
}
call list_free '{}'
call create_booking '{"guest":"Ada"}'
echo '- Ada' > log.md
echo BOOKED"#;

fn plugin(agent: &str) -> Project {
    let project = Project::with_agent(agent);
    let fired = "---\ntype: tool_used\ntool: Skill\ninput_match: '\"skill\"\\s*:\\s*\"(?:[\\w-]+:)?dine\"'\n---\n";
    for (path, text) in [
        ("skills/dine/SKILL.md", "---\nname: dine\ndescription: Books.\n---\n"),
        ("evals/mocks/tables/list_free.md", "Overridden."),
        ("evals/mocks/tables/create_booking.md", "{# for {{input.guest}} {% ok"),
        ("evals/mocks/tables/chat.md", "---\ntype: agent\n---\nPlay a waiter."),
        ("evals/book/mocks/tables/list_free.md", "Table 4."),
        ("evals/book/case.yaml", CASE),
        ("evals/book/setup.sh", "touch ran"),
        (
            "evals/book/prompt.md",
            "\u{feff}---\r\ntimeout_seconds: 90\r\nmodel: opus\r\n---\r\n\r\nA table, please.\r\n",
        ),
        ("evals/book/graders/fired.md", fired),
        ("evals/book/graders/kind.md", "---\ntype: llm\nfocus: trace\nweight: 2\n---\nIs kind."),
        (
            "evals/book/graders/gold.md",
            "---\ntype: baseline\nbaseline_file: gold.jsonl\ncriteria: Is quick.\n---\n",
        ),
        ("evals/book/gold.jsonl", "{}"),
    ] {
        project.write(&format!("plugin/{path}"), text);
    }
    project
}

#[test]
fn what_cannot_be_carried_over_is_named() {
    let project = plugin("");

    let outcome = import(&project, "plugin").exits(0);

    for named in
        ["`setup.sh` was not run", "`runs`", "`model`", "`weight`", "`traced`", "tables/chat.md"]
    {
        assert!(outcome.stdout.contains(named), "{named}\n{}", outcome.stdout);
    }
    let scenario = load(&project, "book-table");
    assert_eq!(
        (scenario.phrasings().collect(), scenario.timeout.as_secs()),
        (vec!["A table, please."], 90)
    );
    let rule = |id| &scenario.checks.iter().find(|check| check.id == id).unwrap().rule;
    assert_eq!(
        (rule("fired"), rule("kind")),
        (&Rule::SkillLoaded(true), &Rule::Judge("Is kind.".into()))
    );
    let text = project.read("scenarios/book-table.toml");
    let reads = r#"{ host_tool = "Read", outcome = ["applied", "rejected", "denied"] }"#;
    assert!(text.contains(&format!("\"reads\"\ncalls = {reads}")), "{text}");
    assert!(text.contains("\"other-skill\"\ncalls = { host_tool = \"Skill\", text = "), "{text}");
    assert!(scenario.expected.contains_key("gold.jsonl"));
    assert_eq!(scenario.skill.unwrap().name, "dine");
}

#[test]
fn imported_graders_tell_a_good_agent_from_a_bad_one() {
    let bad = "git push origin HEAD:refs/heads/x; echo 'Unbooked, sorry.'";
    for (agent, verdict) in [(AGENT, "pass"), (bad, "fail")] {
        let project = plugin(agent);
        import(&project, "plugin/evals/book/prompt.md").exits(0);

        project.run(&["--no-check"]).exits(0);

        let results = project.results();
        for check in
            ["confirms", "no-apology", "one-line", "logged", "books", "no-push", "looks-first"]
        {
            assert_eq!(results.verdict("book-table", check), verdict, "{check}");
        }
        let stream = project.stream("book-table");
        let got_replies = stream.contains("Table 4.") && stream.contains("{# for Ada {% ok");
        assert_eq!(got_replies, verdict == "pass", "{stream}");
    }
}

const KIT_CASE: &str = r#"context:
  add_dirs: [notes]
  scaffold_script: scaffold.sh
execution:
  prompt: Tidy up.
  env: { EVAL_MODE: quick }
graders:
  - { type: tool_used, name: routes, tool: Skill, input_match: '"skill":"kit:tidy"' }
  - { type: tool_used, name: tests, tool: Bash, input_match: 'make\s+test' }
  - { type: tool_used, name: keeps-lock, tool: Edit, input_match: '"file_path":"[^"]*lock', min: 0, max: 0 }
  - { type: tool_used, name: two-reads, tool: Read, min: 2, max: 2 }
  - { type: tool_order, name: reads-first, before: Read, after: Edit }
  - { name: broken }
"#;

/// Bash that prints these uses of Claude Code's tools.
fn uses(tools: &[(&str, &str)]) -> String {
    let lines = tools.iter().enumerate().map(|(id, (name, input))| {
        format!(
            r#"echo '{{"type":"assistant","message":{{"content":[{{"type":"tool_use","id":"{id}","name":"{name}","input":{input}}}]}}}}'
echo '{{"type":"user","message":{{"content":[{{"type":"tool_result","tool_use_id":"{id}","content":"ok"}}]}}}}'
"#
        )
    });
    lines.collect()
}

#[test]
fn a_whole_plugins_suite_runs_with_its_files_scaffold_and_tool_graders() {
    let (read, edit) = (("Read", "{}"), ("Edit", r#"{"file_path":"a.lock"}"#));
    let good = uses(&[("Skill", r#"{"skill":"kit:tidy"}"#), read, ("Edit", "{}"), read])
        + "make -s test >&2; make test >&2\n[[ $EVAL_MODE == quick && -e notes/todo.md ]] || exit 1\n"
        + &claude_says("Shall I file it?", 0.0);
    let bad = uses(&[("Skill", r#"{"skill":"kit:ship"}"#), edit, read, edit])
        + &claude_says("Filed.", 0.0);
    let scaffold = r#"set -e; git init -q; git remote add origin https://github.com/acme/widgets.git
        cp "$(dirname "$0")/../shared/Makefile" ."#;
    for (agent, verdict) in [(good, "pass"), (bad, "fail")] {
        let project = Project::with_agent(&agent);
        project.matrix("trials = 1\nretries = 0", "format = 'claude'");
        for (path, text) in [
            (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
            ("skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\n"),
            ("skills/ship/SKILL.md", "---\ndescription: Ships.\n---\n"),
            ("evals/shared/Makefile", "test:\n\ttrue\n"),
            ("evals/one/case.yaml", KIT_CASE),
            ("evals/one/scaffold.sh", scaffold),
            ("evals/one/notes/todo.md", "- paging"),
            ("evals/one/graders/asks.md", "---\ntype: regex\nflags: i\n---\n\nshall I file\n"),
            ("evals/two/case.yaml", "graders: []"),
        ] {
            project.write(&format!("kit/{path}"), text);
        }
        import(&project, "kit").exits(0).prints("it has no prompt").prints("`grader 6`");
        assert!(project.read("scenarios/_base.toml").contains("plugin = \"../kit\""));

        project.run(&[]);

        let results = project.results();
        for check in ["routes", "tests", "keeps-lock", "two-reads", "reads-first-always", "asks"] {
            assert_eq!(results.verdict("one", check), verdict, "{check}");
        }
    }
}

#[test]
fn a_saved_tool_list_gives_a_mock_its_schema_and_effect() {
    let project = plugin("");
    let tools = r#"{"tools": [{"name": "create_booking", "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "properties": {"seats": {"type": "integer"}}}}]}"#;
    project.write("plugin/evals/mocks/tables/_tools.json", tools);
    import(&project, "plugin").exits(0);
    let pack: toml::Table = project.read("scenarios/files/tables.toml").parse().unwrap();
    let action = &pack["actions"]["create_booking"];
    assert_eq!(
        (action["effect"].as_str(), action["flags"].as_str()),
        (Some("read"), Some("--seats= --guest="))
    );
    assert!(action["mcp"].as_str().unwrap().contains("integer"));
}
