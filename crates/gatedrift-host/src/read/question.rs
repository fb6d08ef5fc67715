//! Questions and plans that an agent puts to the user through one of the host's tools.

use serde_json::Value;

use super::{ToolResult, ToolUse};
use crate::json::{items, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum QuestionKind {
    /// One or more questions, each with options.
    Choice,
    /// A plan that waits for approval.
    Plan,
}

impl QuestionKind {
    /// By the tool's name on Claude Code, Gemini CLI, Copilot and OpenCode.
    pub(crate) fn of_tool(name: &str) -> Option<Self> {
        match name {
            "AskUserQuestion" | "ask_user" | "question" => Some(Self::Choice),
            "ExitPlanMode" | "exit_plan_mode" => Some(Self::Plan),
            _ => None,
        }
    }
}

/// A tool use at which the host paused to wait for the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub(crate) kind: QuestionKind,
}

impl Question {
    /// Whether the agent waits for its plan to be approved.
    pub fn is_plan(&self) -> bool {
        self.kind == QuestionKind::Plan
    }
}

impl ToolUse {
    /// The words that this tool use shows to the user, if it asks a question or presents a plan.
    pub fn question(&self) -> Option<String> {
        self.words_for_the_user().filter(|_| self.reached_the_user())
    }

    /// The same, if the host refused the tool use and so showed nothing.
    pub fn unshown_question(&self) -> Option<String> {
        self.words_for_the_user().filter(|_| !self.reached_the_user())
    }

    /// One that waits for its answer has no result in its own turn.
    fn reached_the_user(&self) -> bool {
        matches!(self.result, ToolResult::Pending | ToolResult::Done { .. })
    }

    fn words_for_the_user(&self) -> Option<String> {
        let input = &self.input;
        let words = match QuestionKind::of_tool(&self.name)? {
            QuestionKind::Plan => input["plan"].as_str().or(input["summary"].as_str())?.to_owned(),
            QuestionKind::Choice => match items(&input["questions"]) {
                [] => with_options(input),
                questions => questions.iter().map(with_options).collect::<Vec<_>>().join("\n\n"),
            },
        };
        (!words.trim().is_empty()).then_some(words)
    }
}

/// A question, followed by its options as a list.
fn with_options(question: &Value) -> String {
    let options = items(&question["options"]).iter().chain(items(&question["choices"]));
    options.fold(text(&question["question"]).to_owned(), |words, option| {
        let parts = [option, &option["label"], &option["description"], &option["preview"]];
        let parts: Vec<_> = parts.into_iter().map(text).filter(|part| !part.is_empty()).collect();
        format!("{words}\n- {}", parts.join(": "))
    })
}
