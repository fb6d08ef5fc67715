//! Made-up logs in the forms of Claude Code and of Codex.

use std::fmt;

use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct ClaudeLog {
    pub(crate) rows: Vec<Value>,
    /// The fields that each row has.
    common: Value,
    calls: usize,
}

impl ClaudeLog {
    /// It starts with a prompt, in `/work/app`. Its calls have the ids `NAME-1`, `NAME-2` and so on.
    pub(crate) fn new(name: &str) -> Self {
        Self::with(name, json!({})).user("Go on.")
    }

    /// It is empty, and each of its rows will have these fields.
    pub(crate) fn with(name: &str, fields: Value) -> Self {
        let common = json!({"sessionId": name, "name": name, "cwd": "/work/app", "timestamp": "2026-03-04T10:00:00Z"});
        Self { rows: Vec::new(), common, calls: 0 }.later_with(fields)
    }

    pub(crate) fn later_with(mut self, fields: Value) -> Self {
        merge(&mut self.common, fields);
        self
    }

    pub(crate) fn row(mut self, fields: Value) -> Self {
        let uuid = format!("{}-row-{}", self.common["name"].as_str().unwrap(), self.rows.len());
        let mut row = json!({"parentUuid": self.rows.last().map(|it| &it["uuid"]), "uuid": uuid});
        [fields, self.common.clone()].into_iter().for_each(|fields| merge(&mut row, fields));
        self.rows.push(row);
        self
    }

    /// Adds fields to the last row.
    pub(crate) fn and(mut self, fields: Value) -> Self {
        merge(self.rows.last_mut().unwrap(), fields);
        self
    }

    pub(crate) fn user(self, text: &str) -> Self {
        self.row(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub(crate) fn says(self, text: &str) -> Self {
        self.assistant(json!({"type": "text", "text": text}))
    }

    fn assistant(self, block: Value) -> Self {
        self.row(json!({"type": "assistant", "message": {"role": "assistant", "content": [block]}}))
    }

    pub(crate) fn tool(mut self, name: &str, input: Value, output: &str, is_error: bool) -> Self {
        self.calls += 1;
        let id = format!("{}-{}", self.common["name"].as_str().unwrap(), self.calls);
        let result = json!({"tool_use_id": id, "type": "tool_result", "content": output, "is_error": is_error});
        self.assistant(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
            .row(json!({"type": "user", "message": {"role": "user", "content": [result]}}))
    }

    pub(crate) fn runs(self, command: &str) -> Self {
        self.prints(command, "")
    }

    pub(crate) fn prints(self, command: &str, output: &str) -> Self {
        self.tool("Bash", json!({"command": command}), output, false)
    }

    pub(crate) fn fails(self, command: &str, output: &str) -> Self {
        self.tool("Bash", json!({"command": command}), output, true)
    }

    pub(crate) fn edits(self, path: &str) -> Self {
        self.tool(
            "Edit",
            json!({"file_path": path, "old_string": "a", "new_string": "b"}),
            "",
            false,
        )
    }

    pub(crate) fn delegates(self, agent: &str) -> Self {
        self.tool("Agent", json!({"prompt": "Do it."}), "Done.", false)
            .and(json!({"toolUseResult": {"agentId": agent}}))
    }

    pub(crate) fn subagent(parent: &str, agent: &str) -> Self {
        Self::with(agent, json!({"sessionId": parent, "isSidechain": true, "agentId": agent}))
            .user("Do it.")
    }
}

impl fmt::Display for ClaudeLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}

fn merge(into: &mut Value, fields: Value) {
    into.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
}

#[derive(Clone)]
pub(super) struct CodexLog(String);

impl CodexLog {
    /// `meta` has the fields of its first line, apart from its folder.
    pub(super) fn new(mut meta: Value) -> Self {
        meta["cwd"] = "/work/app".into();
        Self(String::new()).row("session_meta", meta).user("Go on.")
    }

    pub(super) fn row(self, kind: &str, payload: Value) -> Self {
        let row = json!({"timestamp": "2026-03-04T10:00:00Z", "type": kind, "payload": payload});
        Self(format!("{}{row}\n", self.0))
    }

    pub(super) fn user(self, text: &str) -> Self {
        self.row("event_msg", json!({"type": "user_message", "message": text}))
    }

    pub(super) fn call(self, id: &str, name: &str, arguments: Value, output: &str) -> Self {
        let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        self.row("response_item", call).row(
            "response_item",
            json!({"type": "function_call_output", "call_id": id, "output": output}),
        )
    }

    pub(super) fn runs(self, id: &str, command: &str) -> Self {
        self.call(
            id,
            "exec_command",
            json!({"cmd": command}),
            "Process exited with code 0\nOutput:\n",
        )
    }

    pub(super) fn custom(self, id: &str, name: &str, input: &str, output: &str) -> Self {
        self.row(
            "response_item",
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}),
        )
        .row(
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": id, "output": output}),
        )
    }
}

impl fmt::Display for CodexLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
