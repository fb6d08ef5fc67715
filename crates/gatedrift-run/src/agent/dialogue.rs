//! The messages that the model sees, and what its answers mean in each mode.

use std::{fs, io};

use camino::Utf8Path;
use gatedrift_host::json::{items, text};
use gatedrift_host::openai::{AgentOptions, Job, Mode};
use gatedrift_host::{Access, asks_to_compact, spoken};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::client::Answer;
use super::shell::Outcome;

const ROLE: &str = "You are a coding agent, working for the user in their repository.";
const TOOLS_RULES: &str = "Use the bash tool to run commands. When you are done, or need an answer \
    from the user, reply without a tool call.";
const JSON_RULES: &str = r#"Each of your messages is one JSON object.
{"action": "bash", "text": "COMMAND"} runs a shell command, and you then see its output.
{"action": "reply", "text": "MESSAGE"} sends the user a message, and ends your turn. Nothing runs after a reply, so run the commands that you need first."#;
/// Without this after each output, small models promise to do the work, and end their turn.
const JSON_REMINDER: &str =
    "[Run your next command. Reply only when you are done, or need an answer.]";

const ASK_FOR_SUMMARY: &str = "Summarise this conversation in plain text, with all that you need in \
    order to go on. The summary will take its place.";

const CUT_OFF: &str = "was cut off at the token limit";
const MALFORMED: &str = "was not in the required form";

/// Fields in which servers return a model's reasoning. Some, such as DeepSeek's, refuse a history
/// without it. Others refuse a field that they do not know, so each gets back only what it sent.
const REASONING: &[&str] = &["reasoning_content", "reasoning_details", "reasoning"];

/// What is left of a command's output when the context is full.
const SHORTENED: usize = 200;

pub(super) struct Call {
    id: String,
    pub(super) command: String,
    /// Gemini puts a signature of its reasoning here, and refuses a history that lacks it.
    extra_content: Value,
}

pub(super) enum Move {
    Reply(String),
    /// A refusal, with any words that came with it.
    Decline(String),
    Run {
        aside: String,
        calls: Vec<Call>,
    },
    /// Nothing was done, for this reason, and the model has been told.
    Unusable(&'static str),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Dialogue {
    /// `None` if the model has no tool.
    #[serde(skip)]
    mode: Option<Mode>,
    /// The model is being asked for a summary.
    #[serde(skip)]
    pub(super) is_compacting: bool,
    messages: Vec<Value>,
    /// The messages that hold a long output, oldest first.
    long_outputs: Vec<usize>,
}

fn read(path: &Utf8Path) -> io::Result<String> {
    let bytes =
        fs::read(path).map_err(|error| io::Error::other(format!("cannot read {path}: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

impl Dialogue {
    /// The dialogue so far, ending in this turn's prompt.
    pub(super) fn open(job: &Job, options: &AgentOptions) -> io::Result<Self> {
        let mode = (job.access != Access::NoTools).then_some(options.mode);
        let mut dialogue = match job.resumes {
            false => Self::begin(mode, job)?,
            true => Self { mode, ..serde_json::from_str(&read(&job.dialogue)?)? },
        };
        if mode.is_some() && asks_to_compact(&job.prompt) {
            (dialogue.mode, dialogue.is_compacting) = (None, true);
            dialogue.push("user", ASK_FOR_SUMMARY);
            return Ok(dialogue);
        }
        dialogue.push("user", &job.prompt);
        if !job.resumes && mode == Some(Mode::Json) {
            dialogue.add_worked_example()?;
        }
        Ok(dialogue)
    }

    fn begin(mode: Option<Mode>, job: &Job) -> io::Result<Self> {
        let mut dialogue = Self { mode, ..Self::default() };
        let Some(mode) = mode else { return Ok(dialogue) };
        let mut system =
            format!("{ROLE} {}", if mode == Mode::Json { JSON_RULES } else { TOOLS_RULES });
        if let Some(file) = &job.instructions {
            system += &format!("\n\nFollow the project's instructions.\n\n{}", read(file)?);
        }
        for file in job.other_skills.iter().map(|dir| dir.join("SKILL.md")) {
            let skill = read(&file)?;
            let front_matter =
                skill.strip_prefix("---").and_then(|rest| rest.split("\n---").next());
            let about = front_matter.unwrap_or_default().trim();
            system += &format!("\n\nRead {file} if this skill applies:\n{about}");
        }
        if let Some(dir) = &job.skill {
            let skill = read(&dir.join("SKILL.md"))?;
            system += &format!(
                "\n\nFollow this skill whenever it applies. Its files are in {dir}.\n\n{skill}"
            );
        }
        dialogue.push("system", &system);
        Ok(dialogue)
    }

    /// Small models run nothing until they have seen it done, so the first move is made for them.
    /// The listing is the real one.
    fn add_worked_example(&mut self) -> io::Result<()> {
        let names =
            Utf8Path::new(".").read_dir_utf8()?.flatten().map(|entry| entry.file_name().to_owned());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        let count = names.len();
        names.truncate(20);
        let command = if count > names.len() { "ls | head -20" } else { "ls" };
        self.push("assistant", &json!({"action": "bash", "text": command}).to_string());
        self.push("user", &reminded(&shown(&names.join("\n"), Some(0))));
        Ok(())
    }

    /// Keeps only the system prompt, and so the skill and the instructions, beside the summary.
    pub(super) fn replace_with(&mut self, summary: &str) {
        self.messages.retain(|message| message["role"] == "system");
        self.long_outputs.clear();
        self.push("user", &format!("[A summary of the conversation so far]\n{summary}"));
        // Some chat templates refuse two messages of the user's in a row.
        self.push("assistant", "I will go on from this summary.");
    }

    pub(super) fn save(&self, job: &Job) -> io::Result<()> {
        fs::create_dir_all(job.state())?;
        fs::write(&job.dialogue, serde_json::to_vec(self)?)
    }

    fn push(&mut self, role: &str, content: &str) {
        self.messages.push(json!({"role": role, "content": content}));
    }

    pub(super) fn request(&self) -> Map<String, Value> {
        let mut request = Map::from_iter([("messages".into(), self.messages.clone().into())]);
        request.extend(self.mode.map(|mode| match mode {
            Mode::Tools => {
                let bash = json!({
                    "name": "bash",
                    "description": "Runs a shell command in the repository.",
                    "parameters": object_schema(json!({"command": {"type": "string"}})),
                });
                ("tools".into(), json!([{"type": "function", "function": bash}]))
            }
            Mode::Json => {
                let action = json!({"type": "string", "enum": ["bash", "reply"]});
                let fields = object_schema(json!({"action": action, "text": {"type": "string"}}));
                let schema = json!({"name": "move", "strict": true, "schema": fields});
                ("response_format".into(), json!({"type": "json_schema", "json_schema": schema}))
            }
        }));
        request
    }

    /// Adds the model's answer, and says what it asks for.
    pub(super) fn take(&mut self, answer: &Answer) -> Move {
        let content = spoken(text(&answer.message["content"]));
        let (content, refusal) = (content.trim(), text(&answer.message["refusal"]).trim());
        let calls = items(&answer.message["tool_calls"]);
        let wanted = match self.mode {
            _ if !refusal.is_empty() => Some(Move::Decline(refusal.into())),
            _ if answer.filtered => Some(Move::Decline(content.into())),
            // Half a command could mean something else altogether.
            _ if answer.cut_off => None,
            Some(Mode::Json) => json_move(content),
            Some(Mode::Tools) if !calls.is_empty() => (calls.iter().enumerate())
                .map(|(index, call)| {
                    tool_call(call, format!("call_{}_{index}", self.messages.len()))
                })
                .collect::<Option<_>>()
                .map(|calls| Move::Run { aside: content.into(), calls }),
            _ => (!content.is_empty()).then(|| Move::Reply(content.into())),
        };
        match &wanted {
            Some(Move::Run { calls, .. }) if self.mode == Some(Mode::Tools) => {
                let calls: Value = calls.iter().map(Call::to_json).collect();
                self.messages
                    .push(json!({"role": "assistant", "content": content, "tool_calls": calls}));
            }
            // Servers refuse a history that holds a malformed call, or an empty message.
            _ => self.push("assistant", if content.is_empty() { "…" } else { content }),
        }
        self.keep_reasoning(&answer.message);
        wanted.unwrap_or_else(|| {
            let reason = if answer.cut_off { CUT_OFF } else { MALFORMED };
            let advice = "so nothing was run or sent. Send it again, briefly.";
            self.push("user", &format!("[Your last message {reason}, {advice}]"));
            Move::Unusable(reason)
        })
    }

    /// Copies the answer's reasoning into the last message.
    fn keep_reasoning(&mut self, answer: &Value) {
        let [earlier @ .., last] = &mut self.messages[..] else { return };
        for &field in REASONING.iter().filter(|&&field| !answer[field].is_null()) {
            last[field] = answer[field].clone();
        }
        // Once a model has reasoned, DeepSeek wants the field in every message, even if empty.
        if earlier.iter().chain([&*last]).any(|message| message[REASONING[0]].is_string()) {
            for message in self.messages.iter_mut().filter(|it| it["role"] == "assistant") {
                message[REASONING[0]] = text(&message[REASONING[0]]).into();
            }
        }
    }

    pub(super) fn report(&mut self, call: &Call, outcome: &Outcome) {
        let content = shown(&outcome.output, outcome.code);
        if content.len() > 2 * SHORTENED {
            self.long_outputs.push(self.messages.len());
        }
        self.messages.push(match self.mode {
            Some(Mode::Tools) => {
                json!({"role": "tool", "tool_call_id": call.id, "content": content})
            }
            _ => json!({"role": "user", "content": reminded(&content)}),
        });
    }

    /// Makes room by cutting the oldest long output. The skill and what was said are never cut,
    /// since a model that has lost them is no longer being tested on them.
    pub(super) fn shorten(&mut self) -> bool {
        if self.long_outputs.is_empty() {
            return false;
        }
        let message = self.messages.get_mut(self.long_outputs.remove(0));
        if let Some(Value::String(output)) = message.and_then(|message| message.get_mut("content"))
        {
            output.truncate(output.floor_char_boundary(SHORTENED));
            output.push_str("\n[the rest was dropped to save room]");
        }
        true
    }
}

impl Call {
    fn to_json(&self) -> Value {
        let function =
            json!({"name": "bash", "arguments": json!({"command": self.command}).to_string()});
        let mut call = json!({"id": self.id, "type": "function", "function": function});
        if !self.extra_content.is_null() {
            call["extra_content"] = self.extra_content.clone();
        }
        call
    }
}

/// The schema of an object that has all of these fields, and no other.
fn object_schema(fields: Value) -> Value {
    let names: Vec<_> = fields.as_object().into_iter().flat_map(Map::keys).collect();
    json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false})
}

fn shown(output: &str, code: Option<i32>) -> String {
    let ending = code.map_or("killed".into(), |code| format!("exit code {code}"));
    format!("Output ({ending}):\n{output}")
}

fn reminded(output: &str) -> String {
    format!("{}\n\n{JSON_REMINDER}", output.trim_end())
}

fn json_move(content: &str) -> Option<Move> {
    // A server that ignores the schema may wrap the object in a fence or a sentence.
    let json: Value =
        serde_json::from_str(content.get(content.find('{')?..=content.rfind('}')?)?).ok()?;
    let words = Some(text(&json["text"]).trim()).filter(|words| !words.is_empty())?.to_owned();
    match text(&json["action"]) {
        "bash" => Some(Move::Run {
            aside: String::new(),
            calls: vec![Call { id: String::new(), command: words, extra_content: Value::Null }],
        }),
        "reply" => Some(Move::Reply(words)),
        _ => None,
    }
}

fn tool_call(call: &Value, spare_id: String) -> Option<Call> {
    let function = Some(&call["function"]).filter(|function| function["name"] == "bash")?;
    let arguments = match &function["arguments"] {
        Value::String(json) => serde_json::from_str(json).ok()?,
        arguments => arguments.clone(),
    };
    let id = call["id"].as_str().filter(|id| !id.is_empty()).map_or(spare_id, String::from);
    let command = arguments["command"].as_str()?.into();
    Some(Call { id, command, extra_content: call["extra_content"].clone() })
}
