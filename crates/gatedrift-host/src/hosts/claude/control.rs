//! Answers Claude Code's control requests: its questions, its plans and its permission prompts.
//!
//! One process serves every turn. A question or a plan ends the turn, while the hook that announces
//! it is left unanswered. The user's next message then answers it, or else it is deferred.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::{Value, json};

use super::read::{question_in, retried_error};
use crate::json::{self, items, regex, text};
use crate::read::QuestionKind;
use crate::{Access, ApiErrorKind, Cue, Responder, Response, TurnRequest};

/// Only these lines need a response, so no other is parsed.
const WATCHED: [&str; 3] = [r#""control_request""#, r#""result""#, r#""system""#];

/// How long the end of a task in the background may take to wake the agent.
const WAKING: Duration = Duration::from_millis(300);

/// In seconds. The hook waits for as long as the simulated user or a turn's `setup` takes.
const HOOK_TIMEOUT: u32 = 86_400;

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

#[derive(Default)]
pub(super) struct Control {
    /// The hook's request for the question that waits for the user.
    waiting: Option<Value>,
    /// The id of the tool use that is being answered, and the user's message.
    answer: Option<(Value, String)>,
    is_unrestricted: bool,
    is_planning: bool,
    /// The tasks in the background, as the host lists them.
    background: Vec<Value>,
    /// The ids of those that were there before this turn.
    earlier_tasks: HashSet<String>,
    /// There has been a task in the background, so the agent may wake up unasked.
    may_wake: bool,
    has_user_left: bool,
    /// The latest result was an error or an unanswered question, so no task is worth waiting for.
    has_given_up: bool,
}

/// The first lines of the host's stdin.
pub(super) fn opening(prompt: &str) -> String {
    let hook = json!({
        "matcher": "AskUserQuestion|ExitPlanMode",
        "hookCallbackIds": ["pause"],
        "timeout": HOOK_TIMEOUT,
    });
    request(json!({"subtype": "initialize", "hooks": {"PreToolUse": [hook]}})) + &message(prompt)
}

fn message(words: &str) -> String {
    format!("{}\n", json!({"type": "user", "message": {"role": "user", "content": words}}))
}

fn success(line: &Value, body: Value) -> String {
    response(json!({"subtype": "success", "request_id": line["request_id"], "response": body}))
}

fn response(body: Value) -> String {
    format!("{}\n", json!({"type": "control_response", "response": body}))
}

/// Answers the hook's request in `line` with these fields.
fn hook_output(line: &Value, mut fields: Value) -> Response {
    fields["hookEventName"] = "PreToolUse".into();
    Response::Send(success(line, json!({"hookSpecificOutput": fields})))
}

fn pause(after: Duration) -> Response {
    Response::Pause { text: String::new(), after }
}

fn defer(line: &Value) -> Response {
    hook_output(line, json!({"permissionDecision": "defer"}))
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
        let response = match (text(&line["type"]), text(&line["subtype"])) {
            ("control_request", _) => Some(self.reply(line)),
            ("result", _) => {
                self.has_given_up =
                    line["deferred_tool_use"].is_object() || line["is_error"] == true;
                Some(self.at_rest())
            }
            ("system", "background_tasks_changed") => {
                self.background = items(&line["tasks"]).to_vec();
                self.may_wake = true;
                None
            }
            // It would retry a refused login for three minutes.
            ("system", "api_retry")
                if line["attempt"] == 2 && retried_error(&line).kind == ApiErrorKind::Login =>
            {
                Some(Response::Send(request(json!({"subtype": "interrupt"}))))
            }
            // A background task has woken the agent. Any response cancels the pending pause or end.
            ("system", "init") => Some(Response::Send(String::new())),
            _ => None,
        };
        Some(match response? {
            // Answering a subagent must not cancel the pause for a question.
            Response::Send(text) if self.waiting.is_some() => {
                Response::Pause { text, after: Duration::ZERO }
            }
            response => response,
        })
    }

    fn resume(&mut self, cue: Cue) -> Response {
        self.has_user_left = cue == Cue::Leave;
        match (cue, self.waiting.take()) {
            (Cue::Say(words), waiting) => {
                let ids = self.background.iter().map(|task| text(&task["task_id"]).to_owned());
                self.earlier_tasks = ids.collect();
                match waiting {
                    Some(line) => self.answer(&line, words),
                    None => Response::Send(message(words)),
                }
            }
            (Cue::CatchUp, waiting @ Some(_)) => {
                self.waiting = waiting;
                pause(Duration::ZERO)
            }
            (Cue::Dismiss | Cue::Leave, Some(line)) => defer(&line),
            (Cue::CatchUp | Cue::Dismiss | Cue::Leave, None) => self.at_rest(),
        }
    }

    fn awaits_a_command(&self) -> bool {
        let is_new = |task: &Value| !self.earlier_tasks.contains(text(&task["task_id"]));
        self.waiting.is_none() && !self.has_given_up && self.background.iter().any(is_new)
    }
}

impl Control {
    pub(super) fn new(turn: &TurnRequest) -> Self {
        Self { is_unrestricted: *turn.access == Access::Unrestricted, ..Self::default() }
    }

    /// What to do once the agent has nothing more to say.
    fn at_rest(&self) -> Response {
        let end = request(json!({"subtype": "end_session"}));
        let has_subagent = self.background.iter().any(|task| task["task_type"] != "local_bash");
        if !self.has_user_left && (!has_subagent || self.has_given_up) {
            pause(if self.may_wake { WAKING } else { Duration::ZERO })
        } else if self.background.is_empty() {
            // A task that has just ended may still have to wake the agent, so nothing is cut short.
            Response::End(String::new())
        } else if self.has_given_up {
            Response::End(end)
        } else {
            // Left alone, it would wait for ever on a server that the agent started.
            Response::EndAtTimeout(end)
        }
    }

    fn reply(&mut self, line: Value) -> Response {
        match text(&line["request"]["subtype"]) {
            // Of two questions at once, the user sees only the first.
            "hook_callback" if self.has_user_left || self.waiting.is_some() => defer(&line),
            "hook_callback" => {
                self.waiting = Some(line);
                pause(Duration::ZERO)
            }
            "can_use_tool" => Response::Send(success(&line, self.permission(&line["request"]))),
            _ => {
                let (id, error) = (&line["request_id"], "nobody can answer this");
                Response::Send(response(
                    json!({"subtype": "error", "request_id": id, "error": error}),
                ))
            }
        }
    }

    /// Lets the question in the hook's request go on to its permission prompt, which takes the answer.
    fn answer(&mut self, line: &Value, words: &str) -> Response {
        self.answer = Some((line["request"]["tool_use_id"].clone(), words.into()));
        let mut fields = json!({});
        if question_in(line) == Some(QuestionKind::Plan) && approves(words) {
            // Claude Code's approval has no field for the user's words, so they go in as context.
            fields["additionalContext"] = format!("The user said: {words}").into();
        }
        hook_output(line, fields)
    }

    fn permission(&mut self, request: &Value) -> Value {
        let (tool, input) = (text(&request["tool_name"]), &request["input"]);
        let allow = |input: &Value| json!({"behavior": "allow", "updatedInput": input});
        let deny = |message: &str| json!({"behavior": "deny", "message": message});
        let answer = self.answer.take_if(|(id, _)| request["tool_use_id"] == *id);
        match (QuestionKind::of_tool(tool), answer) {
            (Some(QuestionKind::Choice), Some((_, words))) => allow(&with_answer(input, &words)),
            (Some(QuestionKind::Plan), Some((_, words))) if approves(&words) => allow(input),
            (Some(QuestionKind::Plan), Some((_, words))) => {
                deny(&format!("The user did not approve the plan, and said: {words}"))
            }
            (None, _) if self.is_unrestricted && !self.is_planning && !is_a_gate(request) => {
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
