//! Failures of the model's API, as each host words them, and refusals.

use gatedrift_archive::HostName::{Claude, Codex, Copilot, Gemini, Openai, Opencode};
use gatedrift_archive::{Ending, HostName};
use gatedrift_host::ApiErrorKind::{self, Login, Other, Quota, RateLimit};
use gatedrift_host::Close;
use serde_json::{Value, json};

use crate::captured::{lines, read_text};

const GOOGLE: &str = "You exceeded your current quota, please check your plan and billing details.";

fn kind(host: HostName, events: &[Value], ending: Ending) -> Option<ApiErrorKind> {
    match read_text(host, &[&lines(events)], ending).remove(0).close {
        Close::Failed(error) => Some(error.kind),
        _ => None,
    }
}

fn claude(before: &[Value], code: &str, message: &str) -> Option<ApiErrorKind> {
    let notice = json!({"type": "assistant", "message": {"model": "<synthetic>"}, "error": code});
    let result = json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": 429, "result": message});
    kind(Claude, &[before, &[notice, result]].concat(), Ending::Exit(1))
}

#[test]
fn claude_codes_fields_outrank_its_words() {
    let limit = |info| [json!({"type": "rate_limit_event", "rate_limit_info": info})];
    let weekly = limit(json!({"status": "rejected", "rateLimitType": "seven_day"}));
    assert_eq!(claude(&weekly, "rate_limit", "New words"), Some(Quota));
    assert_eq!(
        claude(&limit(json!({"status": "rejected"})), "rate_limit", "New words"),
        Some(RateLimit)
    );
    assert_eq!(claude(&[], "billing_error", "New words"), Some(Quota));
    assert_eq!(claude(&[], "cloud_credential_error", "New words"), Some(Login));
    assert_eq!(claude(&[], "overloaded", "usage limit"), Some(Other));
}

#[test]
fn each_way_in_which_claude_code_words_a_spent_limit_is_a_quota() {
    for message in [
        "You've hit your monthly spend limit · /usage-credits to raise it",
        "You've hit your channel's monthly spend limit.",
        "You've hit your Opus limit · resets 3pm",
        "You've reached your weekly limit",
        "You're out of usage credits",
        "You're out of extra usage",
        "Your org is out of usage · contact your admin",
        "Your seat type doesn't include usage credits",
        "Your usage allocation has been disabled by your admin",
        "Your group's usage limit is set to $0",
    ] {
        assert_eq!(claude(&[], "rate_limit", message), Some(Quota), "{message}");
    }
    let short = "Server is temporarily limiting requests (not your usage limit)";
    assert_eq!(claude(&[], "rate_limit", short), Some(RateLimit));
}

#[test]
fn googles_limit_by_the_minute_is_a_rate_limit_on_every_host() {
    let gemini = |name, rest| {
        let error = json!({"type": name, "message": format!("[API Error: {GOOGLE} {rest}]")});
        kind(
            Gemini,
            &[json!({"type": "result", "status": "error", "error": error})],
            Ending::Exit(173),
        )
    };
    assert_eq!(gemini("Error", ""), Some(RateLimit));
    assert_eq!(gemini("Error", "limit: 10\nPlease retry in 21.5s."), Some(RateLimit));
    assert_eq!(gemini("Error", "limit: 0, model: pro\nPlease retry in 21.5s."), Some(Quota));
    assert_eq!(gemini("Error", "Suggested retry after 3600s."), Some(Quota));
    assert_eq!(gemini("TerminalQuotaError", ""), Some(Quota));

    for (quota, expected) in [("RequestsPerMinute", RateLimit), ("RequestsPerDay", Quota)] {
        let body = json!({"error": {"message": GOOGLE, "details": [{"quotaId": quota}, {"retryDelay": "21s"}]}});
        let data = json!({"statusCode": 429, "message": GOOGLE, "responseBody": body.to_string()});
        let error = json!({"type": "error", "error": {"name": "APIError", "data": data}});
        assert_eq!(kind(Opencode, &[error], Ending::Exit(1)), Some(expected));
        let failed =
            json!({"type": "failed", "status": 429, "message": format!("HTTP 429: [{body}]")});
        assert_eq!(kind(Openai, &[failed], Ending::Exit(1)), Some(expected));
    }
    let openai = json!({"type": "failed", "status": 429, "message": GOOGLE});
    assert_eq!(kind(Openai, &[openai], Ending::Exit(1)), Some(Quota));
}

#[test]
fn a_refusal_finishes_the_turn_whatever_the_exit_code() {
    let refusals = [
        (
            Claude,
            json!({"type": "result", "subtype": "success", "is_error": true, "stop_reason": "refusal", "terminal_reason": "api_error"}),
        ),
        (
            Codex,
            json!({"type": "turn.failed", "error": {"message": "This request has been flagged for possible cybersecurity risk."}}),
        ),
        (
            Codex,
            json!({"type": "turn.failed", "error": {"message": "Incomplete response returned, reason: content_filter"}}),
        ),
        (
            Gemini,
            json!({"type": "error", "severity": "error", "message": "The model response was blocked due to safety settings."}),
        ),
        (Opencode, json!({"type": "step_finish", "part": {"reason": "content-filter"}})),
        (Opencode, json!({"type": "error", "error": {"name": "ContentFilterError"}})),
        (
            Copilot,
            json!({"type": "session.error", "data": {"statusCode": 400, "message": "Output blocked by content filtering policy"}}),
        ),
        (
            Openai,
            json!({"type": "failed", "status": 400, "message": r#"HTTP 400: {"error":{"code":"cyber_policy"}}"#}),
        ),
    ];
    for (host, event) in refusals {
        let turn = read_text(host, &[&event.to_string()], Ending::Exit(1)).remove(0);
        assert!(turn.refusal.is_some(), "{event}");
        assert_eq!((turn.close, turn.ending), (Close::Finished, Ending::Exit(0)));
    }
}

#[test]
fn a_timeout_while_the_host_retries_is_the_apis_failure() {
    let retry = json!({"type": "system", "subtype": "api_retry", "error": "overloaded", "error_status": 529});
    let answer = json!({"type": "assistant", "message": {"content": []}});
    assert_eq!(kind(Claude, std::slice::from_ref(&retry), Ending::Timeout), Some(Other));
    assert_eq!(kind(Claude, &[retry, answer], Ending::Timeout), None);
    let retry = json!({"type": "error", "message": "Reconnecting... 2/5"});
    assert_eq!(kind(Codex, &[retry], Ending::Timeout), Some(Other));
}
