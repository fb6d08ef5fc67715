//! Answers Claude Code's control requests: its questions, its plans and its permission prompts.
//!
//! A question or a plan is deferred, which ends the turn. The next turn resumes the session at
//! that tool use, and gives it the user's message as the answer.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::read::retried_error;
use crate::json::{self, items, regex, text};
use crate::read::QuestionKind;
use crate::{Access, ApiErrorKind, Responder, Response, TurnRequest};

/// Only these lines need a response, so no other is parsed.
const WATCHED: [&str; 3] = [r#""control_request""#, r#""result""#, r#""system""#];

/// Words that may come before a yes, or be all of it.
const PRAISE: &str = r"(?:that|this|it|the\ plan)?(?:['’]s|\ is)?\ ?(?:a\ |all\ )?(?:very\ )?
    (?:great|perfect|excellent|good|fine|nice|awesome|wonderful|brilliant|cool)(?:\ plan|\ by\ me)?";
const COURTESY: &str = r"thanks|thank\ you|please|alright|all\ right|right|well|then|so|and|now";
const YES: &str = r"yes | yep | yup | yeah | ok | okay | sure | lgtm | agreed | absolutely | of\ course
    | (?:(?:you\ can|you\ may|feel\ free\ to|let['’]?s)\ )?
      (?:proceed | go\ ahead | go\ for\ it | go\ on | carry\ on | continue | do\ it | do\ that | ship\ it
        | implement\ (?:it|that|the\ plan) | make\ it\ so)
    | let['’]?s\ go | works\ for\ me | (?:i\ |(?:the\ )?plan\ (?:is\ )?)?approved?
    | (?:(?:that|this|it|(?:the\ )?plan)\ )?(?:all\ )?(?:looks|sounds)\ (?:good|fine|great|right|perfect)";

static APPROVAL: LazyLock<Regex> = LazyLock::new(|| {
    let lead = format!(r"^\W* (?:(?:{PRAISE}|{COURTESY})\b\W*)*");
    regex(&format!(r"(?ix) {lead} (?: (?:{YES})\b | (?:{PRAISE})\b \W* (?:(?:{COURTESY})\W*)* $ )"))
});
/// Negative words that agree.
static NO_OBJECTION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\bno (?:problem|worries|objections?|concerns)\b"));
static RESERVATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)\b(?:no|not|never|but|except|unless|wait|hold|stop|before|instead|however|planning)\b|n['’]t\b|\?",
    )
});

pub(super) struct Control {
    /// The id of the tool use at which the last turn paused.
    open_question: Option<String>,
    prompt: String,
    is_unrestricted: bool,
    is_planning: bool,
    /// The `task_type` of each task in the background.
    background: Vec<String>,
}

/// The first lines of a turn's stdin.
pub(super) fn opening(turn: &TurnRequest) -> String {
    let hook = json!({"matcher": "AskUserQuestion|ExitPlanMode", "hookCallbackIds": ["pause"]});
    let start = request(json!({"subtype": "initialize", "hooks": {"PreToolUse": [hook]}}));
    if turn.open_question().is_some() {
        return start;
    }
    let message = json!({"role": "user", "content": turn.prompt});
    format!("{start}{}\n", json!({"type": "user", "message": message}))
}

fn request(body: Value) -> String {
    let id = &body["subtype"];
    format!("{}\n", json!({"type": "control_request", "request_id": id, "request": body}))
}

/// Whether a message approves a plan. Anything short of a plain yes is feedback on it.
fn approves(message: &str) -> bool {
    let message = NO_OBJECTION.replace_all(message, "fine");
    APPROVAL.is_match(&message) && !RESERVATION.is_match(&message)
}

impl Responder for Control {
    fn respond(&mut self, line: &str) -> Option<Response> {
        let line = json::parse(WATCHED.iter().any(|name| line.contains(name)).then_some(line)?)?;
        if let Some(mode) = line["permissionMode"].as_str() {
            self.is_planning = mode == "plan";
        }
        match (text(&line["type"]), text(&line["subtype"])) {
            ("control_request", _) => Some(Response::Send(self.reply(&line))),
            ("result", _) => Some(self.after_result(&line)),
            ("system", "background_tasks_changed") => {
                let tasks = items(&line["tasks"]).iter();
                self.background = tasks.map(|task| text(&task["task_type"]).into()).collect();
                None
            }
            // It would retry a refused login for three minutes.
            ("system", "api_retry")
                if line["attempt"] == 2 && retried_error(&line).kind == ApiErrorKind::Login =>
            {
                Some(Response::Send(request(json!({"subtype": "interrupt"}))))
            }
            // A background task has woken the agent. Any response cancels the pending end of the session.
            ("system", "init") => Some(Response::Send(String::new())),
            _ => None,
        }
    }
}

impl Control {
    pub(super) fn new(turn: &TurnRequest) -> Self {
        Self {
            open_question: turn.open_question().map(|question| question.id.clone()),
            prompt: turn.prompt.into(),
            is_unrestricted: *turn.access == Access::Unrestricted,
            is_planning: turn.permission_mode() == Some("plan"),
            background: Vec::new(),
        }
    }

    fn after_result(&self, result: &Value) -> Response {
        let end = request(json!({"subtype": "end_session"}));
        if self.background.is_empty() {
            // A task that has just ended may still have to wake the agent, so nothing is cut short.
            Response::End(String::new())
        } else if result["deferred_tool_use"].is_object() || result["is_error"] == true {
            Response::End(end)
        } else {
            // Left alone, it would wait for ever on a server that the agent started.
            Response::EndAtTimeout(end)
        }
    }

    fn reply(&mut self, line: &Value) -> String {
        let (id, request) = (&line["request_id"], &line["request"]);
        let success = |body| json!({"subtype": "success", "request_id": id, "response": body});
        let response = match text(&request["subtype"]) {
            "hook_callback" => success(self.before_question(request)),
            "can_use_tool" => success(self.permission(request)),
            _ => json!({"subtype": "error", "request_id": id, "error": "nobody can answer this"}),
        };
        format!("{}\n", json!({"type": "control_response", "response": response}))
    }

    fn is_answered(&self, request: &Value) -> bool {
        self.open_question.as_ref().is_some_and(|id| request["tool_use_id"] == **id)
    }

    fn before_question(&self, request: &Value) -> Value {
        let mut output = json!({"hookEventName": "PreToolUse"});
        if !self.is_answered(request) {
            output["permissionDecision"] = "defer".into();
        } else if request["input"]["tool_name"] == "ExitPlanMode" && approves(&self.prompt) {
            // Claude Code's approval has no field for the user's words, so they go in as context.
            output["additionalContext"] = format!("The user said: {}", self.prompt).into();
        }
        json!({"hookSpecificOutput": output})
    }

    fn permission(&mut self, request: &Value) -> Value {
        let (tool, input) = (text(&request["tool_name"]), &request["input"]);
        let allow = |input: &Value| json!({"behavior": "allow", "updatedInput": input});
        let deny = |message: &str| json!({"behavior": "deny", "message": message});
        match QuestionKind::of_tool(tool) {
            Some(kind) if self.is_answered(request) => {
                self.open_question = None;
                match kind {
                    QuestionKind::Choice => allow(&with_answer(input, &self.prompt)),
                    QuestionKind::Plan if approves(&self.prompt) => allow(input),
                    QuestionKind::Plan => deny(&format!(
                        "The user did not approve the plan, and said: {}",
                        self.prompt
                    )),
                }
            }
            None if self.is_unrestricted && !self.is_planning && !is_a_gate(request) => {
                allow(input)
            }
            _ => deny(&format!(
                "Permission to use {tool} has been denied: nobody is there to give it."
            )),
        }
    }
}

/// One message answers all of the questions that were asked together.
fn with_answer(input: &Value, answer: &str) -> Value {
    let questions = items(&input["questions"]).iter();
    let answers: Value = questions.map(|question| (text(&question["question"]), answer)).collect();
    let mut fields = input.as_object().cloned().unwrap_or_default();
    fields.insert("answers".into(), answers);
    fields.into()
}

/// Whether a hook, a rule or the mode asks for this approval. Those belong to what is being
/// measured, unlike Claude Code's own protection of files such as `.vscode/settings.json`.
fn is_a_gate(request: &Value) -> bool {
    match text(&request["decision_reason_type"]) {
        _ if !request["matched_ask_rule"].is_null() => true,
        _ if !request["decision_reason_rule_source"].is_null() => true,
        "hook" | "rule" | "mode" => true,
        // The field is there only if a safety check is among the reasons.
        "subcommandResults" => request["classifier_approvable"].is_null(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_yes_approves_a_plan() {
        for yes in [
            "Yes.",
            "I approve. Go on.",
            "ok, file it",
            "**Approved**",
            "Looks good to me",
            "Great, go ahead.",
            "Perfect!",
            "No problem, go for it.",
            "Thanks, that looks good. Please proceed.",
            "That's a good plan, let's do it",
            "Please implement the plan.",
        ] {
            assert!(approves(yes), "{yes}");
        }
        for other in [
            "",
            "No.",
            "Yes, but skip step 2",
            "OK, don't do it yet",
            "Okay?",
            "Yesterday's",
            "Great, but wait.",
            "Good start. Add tests to the plan.",
            "Thanks.",
            "Please revise it.",
            "Great, go ahead?",
            "No, go ahead with mine",
        ] {
            assert!(!approves(other), "{other}");
        }
    }
}
