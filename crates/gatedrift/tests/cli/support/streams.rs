//! Scenarios and streams that many tests need.

use serde_json::json;

/// Passes if the agent says "done".
pub(crate) const SAYS_DONE: &str = "prompt = 'Go.'\n[[check]]\nid = 'done'\nsays = ['done']\n";

/// A bash command that prints a whole turn of Claude Code's stream, at this cost.
pub(crate) fn claude_says(text: &str, usd: f64) -> String {
    let content = json!([{"type": "text", "text": text}]);
    print_lines(&[
        json!({"type": "assistant", "message": {"model": "claude-haiku", "content": content}}),
        json!({"type": "result", "subtype": "success", "is_error": false, "result": text, "total_cost_usd": usd}),
    ])
}

/// The same, for a turn that ends in an error of the API.
pub(crate) fn claude_fails(status: u16, message: &str) -> String {
    let result = json!({
        "type": "result", "subtype": "success", "is_error": true, "terminal_reason": "api_error",
        "api_error_status": status, "result": format!("API Error: {status} {message}"),
    });
    print_lines(&[result]) + "; exit 1"
}

fn print_lines(events: &[serde_json::Value]) -> String {
    let init =
        json!({"type": "system", "subtype": "init", "session_id": "s", "model": "claude-haiku"});
    let lines: Vec<_> =
        [&init].into_iter().chain(events).map(|event| format!("'{event}'")).collect();
    format!("printf '%s\\n' {}", lines.join(" "))
}
