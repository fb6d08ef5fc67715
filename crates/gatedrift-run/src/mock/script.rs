//! What the scripted model does, in terms that suit every host.

use serde_json::{Value, json};

use super::request::{ModelRequest, Tool};

pub(super) const TOOL_SEARCH: &str = "tool_search";

/// One answer of the model.
#[derive(Clone, Debug)]
pub enum Step {
    /// Says this, and ends the turn.
    Say(String),
    /// Runs a command with the host's shell tool.
    Shell(String),
    /// Loads a skill with the host's tool for that, or else reads it with the shell. A plugin's
    /// prefix is dropped for the hosts that have none.
    Skill(String),
    /// Reads a file with the host's tool for that, or else with the shell.
    Read(String),
    /// Calls the tool whose name ends in `tool`, whatever prefix the host gives an MCP server's tools.
    Call {
        tool: String,
        input: Value,
    },
    /// Starts to say this, and stops at the token limit.
    CutOff(String),
    Fail {
        status: u16,
        message: String,
    },
    /// The first step for the first request that gets this far, and the second ever after.
    Once(Box<Step>, Box<Step>),
    /// The first step if any message to the model has these words, and otherwise the second.
    IfTold(String, Box<Step>, Box<Step>),
}

impl Step {
    pub fn say(words: &str) -> Self {
        Self::Say(words.into())
    }

    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    pub fn skill(name: &str) -> Self {
        Self::Skill(name.into())
    }

    pub fn fail(status: u16, message: &str) -> Self {
        Self::Fail { status, message: message.into() }
    }

    pub fn once_then(self, later: Self) -> Self {
        Self::Once(self.into(), later.into())
    }
}

/// Steps by cue. The place in a script comes from the request alone, so that any number of trials
/// can share a server.
#[derive(Clone, Debug, Default)]
pub struct Script {
    parts: Vec<(String, Vec<Step>)>,
    pub(super) tokens: Tokens,
    /// The number in the id of the server's first answer.
    pub(super) first_id: usize,
}

/// What each answer claims to have used. Only the Messages API reports the cache.
#[derive(Clone, Copy, Debug)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub const NONE: Self = Self { input: 0, output: 0, cache_read: 0, cache_write: 0 };
}

impl Default for Tokens {
    fn default() -> Self {
        Self { input: 1000, output: 50, cache_read: 0, cache_write: 0 }
    }
}

/// A step, as the host's own tools spell it.
pub(super) enum Action {
    Say(String),
    CutOff(String),
    Call { name: String, namespace: Option<String>, input: Value },
    Fail { status: u16, message: String },
}

impl Script {
    /// Plays `steps` in answer to a user's message that contains `cue`. The latest such message
    /// counts, then the earliest cue. The last step repeats.
    pub fn on(mut self, cue: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        self.parts.push((cue.into(), steps.into_iter().collect()));
        self
    }

    pub fn using(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    pub(crate) fn counting_from(self, first_id: usize) -> Self {
        Self { first_id, ..self }
    }

    pub(super) fn answer(&mut self, request: &ModelRequest) -> Action {
        if request.is_routing {
            return Action::Say("{}".into());
        }
        let place = request.prompts().find_map(|(words, answers)| {
            Some((self.parts.iter().position(|(cue, _)| words.contains(cue))?, answers))
        });
        let step = place
            .and_then(|(part, answers)| self.parts[part].1.iter_mut().take(answers + 1).last());
        step.and_then(|step| translate(step, request))
            .unwrap_or_else(|| say("The script has nothing for this request.", request))
    }
}

/// `None` if the request offers no tool for it.
fn translate(step: &mut Step, request: &ModelRequest) -> Option<Action> {
    match step {
        Step::Say(words) => Some(say(words, request)),
        Step::Shell(command) => shell(command, request),
        Step::Skill(full_name) => {
            let name = full_name.rsplit(':').next()?;
            match request.tool(&["Skill", "skill", "activate_skill"]) {
                Some(tool) if tool.name == "Skill" => Some(call(tool, json!({"skill": full_name}))),
                Some(tool) => Some(call(tool, json!({tool.required.first()?: name}))),
                None => shell(&format!("cat .agents/skills/{name}/SKILL.md"), request),
            }
        }
        Step::Read(path) => match request.tool(&["Read", "read_file", "read", "view"]) {
            Some(tool) => Some(call(
                tool,
                json!({tool.required.first().map_or("path", String::as_str): path}),
            )),
            None => shell(&format!("cat {}", shlex::try_quote(path).ok()?), request),
        },
        Step::Call { tool, input } => {
            let offered = request.tools.iter().find(|offered| offered.name.ends_with(&*tool));
            match offered {
                Some(tool) => Some(call(tool, input.clone())),
                None => request.can_search.then(|| Action::Call {
                    name: TOOL_SEARCH.into(),
                    namespace: None,
                    input: json!({"query": tool}),
                }),
            }
        }
        Step::CutOff(words) => Some(Action::CutOff(words.clone())),
        Step::Fail { status, message } => {
            Some(Action::Fail { status: *status, message: message.clone() })
        }
        Step::IfTold(words, then, otherwise) => {
            let is_told = request.prompts().any(|(message, _)| message.contains(&*words));
            translate(if is_told { then } else { otherwise }, request)
        }
        Step::Once(first, later) => {
            let mut first = Step::clone(first);
            *step = Step::clone(later);
            translate(&mut first, request)
        }
    }
}

fn call(tool: &Tool, input: Value) -> Action {
    Action::Call { name: tool.name.clone(), namespace: tool.namespace.clone(), input }
}

fn say(words: &str, request: &ModelRequest) -> Action {
    Action::Say(match request.wants_json_move {
        true => json!({"action": "reply", "text": words}).to_string(),
        false => words.into(),
    })
}

fn shell(command: &str, request: &ModelRequest) -> Option<Action> {
    if request.wants_json_move {
        return Some(Action::Say(json!({"action": "bash", "text": command}).to_string()));
    }
    let tool = request.tool(&["Bash", "bash", "run_shell_command", "exec_command", "exec"])?;
    let input = match tool.name.as_str() {
        "exec_command" => json!({"cmd": command}),
        // Codex's code mode takes JavaScript.
        "exec" => format!("text(await tools.exec_command({}))", json!({"cmd": command})).into(),
        _ if tool.required.iter().any(|name| name == "description") => {
            json!({"command": command, "description": "Run a command"})
        }
        _ => json!({"command": command}),
    };
    Some(call(tool, input))
}

#[cfg(test)]
mod tests {
    use super::super::protocol::Protocol;
    use super::*;

    fn answer(script: &mut Script, dialogue: &[&str]) -> String {
        let roles = ["user", "assistant"].into_iter().cycle();
        let messages: Value = roles
            .zip(dialogue)
            .map(|(role, words)| json!({"role": role, "content": words}))
            .collect();
        match script.answer(&ModelRequest::read(Protocol::Chat, &json!({"messages": messages}))) {
            Action::Say(words) => words,
            _ => panic!("expected words"),
        }
    }

    #[test]
    fn the_latest_cue_and_the_answers_since_choose_the_step() {
        let script = &mut Script::default()
            .on("a?", ["a1", "a2"].map(Step::say))
            .on("b?", [Step::say("b1")]);
        assert_eq!(answer(script, &["a?", "a1", "go on"]), "a2");
        assert_eq!(answer(script, &["a?"]), "a1");
        assert_eq!(answer(script, &["a?", "a1", "b?"]), "b1");
        assert_eq!(answer(script, &["b?", "b1", "go on"]), "b1");
    }

    #[test]
    fn a_step_for_once_is_played_once() {
        let script =
            &mut Script::default().on("?", [Step::say("first").once_then(Step::say("later"))]);
        assert_eq!([(); 3].map(|()| answer(script, &["?"])), ["first", "later", "later"]);
    }
}
