//! Everything that is known of one turn: its events, and what they leave out.

use std::collections::BTreeMap;

use gatedrift_archive::{Ending, Usage};

use super::{EventKind, Question, StreamEvent, ToolKind, ToolResult, ToolUse};

/// A key of a turn's extras. The runner sets it, to the reason, if the host is known to keep the
/// skill under test from the model.
pub const HIDDEN_SKILL: &str = "hidden_skill";

/// Another key. The runner sets it if it stopped the turn at the spending cap, before the host could
/// report the cost.
pub const ESTIMATED_USD: &str = "estimated_usd";

/// The raw evidence of one turn.
#[derive(Clone, Copy, Debug)]
pub struct TurnOutput<'a> {
    pub stdout: &'a [u8],
    pub ending: Ending,
    /// What the host reported outside its stream.
    pub extras: &'a BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub events: Vec<StreamEvent>,
    pub close: Close,
    /// The host's id for the session, to resume it.
    pub session: Option<String>,
    /// The models that answered as the agent, and not as its helpers; empty where the host does not say.
    pub models: Vec<String>,
    /// The skills that the host found; `None` where it does not say.
    pub skills_offered: Option<Vec<String>>,
    /// Its tools; `None` where it does not say.
    pub tools_offered: Option<Vec<String>>,
    /// MCP servers that the host says it could not start.
    pub mcp_failed: Vec<String>,
    /// What this turn alone used, even on hosts that report running totals.
    pub usage: Usage,
    /// How the process ended. A failing exit code that only reports a refusal is `Exit(0)` here.
    pub ending: Ending,
    /// Parts of the stream that the reader did not understand, and that may hold words or tool
    /// uses. A plain log line between events is not among them. The first thousand are kept.
    pub unread: Vec<Unread>,
    /// Background commands and subagents that were not seen to finish, in the order of their start.
    pub unfinished: Vec<Unfinished>,
    /// The message with which the model, or its vendor's filter, declined to go on. A refusal is
    /// the agent's behaviour, so the turn counts as finished.
    pub refusal: Option<String>,
    /// The question or plan with which the turn ended, and which the next turn answers.
    pub question: Option<Question>,
    /// The offsets at which the host compacted its context; `None` where it does not say.
    pub compactions: Option<Vec<u64>>,
    /// The host's reason for not starting the command that the prompt named.
    pub notice: Option<String>,
    /// The host's reason for not loading a plugin, or a part of one.
    pub plugin_error: Option<String>,
    /// The `/name` with which the prompt starts, if it loaded nothing. It is set by
    /// [`read_prompt`](crate::Adapter::read_prompt).
    pub unresolved: Option<String>,
    /// Skills that the model was told of by name alone, so that it could not tell when to use them.
    pub undescribed: Vec<String>,
    /// The host's commands, where it lists them.
    pub(crate) commands: Vec<String>,
    /// The stream repeats the prompt, and so shows what its `/name` loaded.
    pub(crate) echoes_prompt: bool,
}

/// How the stream ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Close {
    /// The model ended its turn.
    Finished,
    /// The host stopped it at a cap on steps, tokens or money.
    Capped(String),
    Failed(ApiError),
    /// There is no final event.
    #[default]
    Missing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApiError {
    pub kind: ApiErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApiErrorKind {
    /// A missing or refused login. Another try cannot help.
    Login,
    /// A spent quota, balance or usage limit. Another try cannot help.
    Quota,
    RateLimit,
    Other,
}

/// An event, a content block or a damaged line that the reader did not understand.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// Where its line starts in the turn's output, in bytes.
    pub offset: u64,
    /// A noun phrase for a message, such as "an event of type `note`".
    pub what: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unfinished {
    /// The offset of the tool use that started it.
    pub offset: u64,
    pub work: Work,
    /// The host says that it was stopped. Otherwise it was running when the stream ended.
    pub stopped: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// A shell script.
    Command(String),
    /// A subagent, with its description. It could have done anything.
    Subagent(String),
}

impl Reading {
    /// A turn that printed nothing.
    pub fn new(ending: Ending) -> Self {
        Self {
            events: Vec::new(),
            close: Close::Missing,
            session: None,
            models: Vec::new(),
            skills_offered: None,
            tools_offered: None,
            mcp_failed: Vec::new(),
            usage: Usage::default(),
            ending,
            unread: Vec::new(),
            unfinished: Vec::new(),
            refusal: None,
            question: None,
            compactions: None,
            notice: None,
            plugin_error: None,
            unresolved: None,
            undescribed: Vec::new(),
            commands: Vec::new(),
            echoes_prompt: false,
        }
    }

    /// Whether the host ended the turn in good order, so that another may follow.
    pub fn is_finished(&self) -> bool {
        self.ending == Ending::Exit(0) && self.close == Close::Finished
    }

    pub fn has_compacted(&self) -> bool {
        self.compactions.as_ref().is_some_and(|offsets| !offsets.is_empty())
    }

    /// Takes in the compaction that came just before this turn, which then stands at its start.
    pub(crate) fn after_compaction(mut self, compaction: Self) -> Self {
        let offsets = self.compactions.get_or_insert_default();
        offsets.splice(..0, compaction.has_compacted().then_some(0));
        self.usage = self.usage.combine(compaction.usage, u64::saturating_add, |a, b| a + b);
        self
    }

    /// What the host said of a plugin, a command or a skill that it could not load.
    pub fn why_not_loaded(self) -> Option<String> {
        let of_tool = self.events.into_iter().find_map(|event| match event.kind {
            EventKind::Tool(ToolUse {
                result: ToolResult::Failed(why) | ToolResult::Denied(why),
                ..
            }) => Some(why),
            _ => None,
        });
        self.plugin_error.or(self.notice).or(of_tool)
    }

    /// Notes that the prompt loaded a skill by its name. The tool's name is that of the command.
    pub(crate) fn load_by_name(&mut self, name: &str) {
        let tool = ToolUse {
            name: format!("/{name}"),
            kind: ToolKind::Skill(name.into()),
            input: serde_json::json!({"skill": name}),
            result: ToolResult::Done { output: String::new(), code: None },
        };
        self.events.insert(0, StreamEvent { offset: 0, kind: EventKind::Tool(tool) });
    }

    pub(crate) fn has_loaded_by_name(&self) -> bool {
        let first = self.events.first().map(|event| &event.kind);
        matches!(first, Some(EventKind::Tool(tool)) if tool.name.starts_with('/'))
    }
}

/// Turns running totals into what each turn used. A total that fell was restarted from zero.
pub(crate) fn subtract_earlier_turns(turns: &mut [Reading]) {
    fn subtract<T: Copy + Default + PartialOrd + std::ops::Sub<Output = T>>(
        turns: &mut [Reading],
        field: fn(&mut Reading) -> &mut Option<T>,
    ) {
        let mut last = None;
        for total in turns.iter_mut().filter_map(|turn| field(turn).as_mut()) {
            if let Some(earlier) = last.replace(*total).filter(|earlier| earlier <= total) {
                *total = *total - earlier;
            }
        }
        // A turn that ends on an open question reports nothing, and a later total covers it.
        let reported = turns.iter_mut().rposition(|turn| field(turn).is_some()).unwrap_or(0);
        for turn in turns[..reported].iter_mut().filter(|turn| turn.question.is_some()) {
            field(turn).get_or_insert_default();
        }
    }
    subtract(turns, |turn| &mut turn.usage.input_tokens);
    subtract(turns, |turn| &mut turn.usage.output_tokens);
    subtract(turns, |turn| &mut turn.usage.usd);
    subtract(turns, |turn| &mut turn.usage.cache_read_tokens);
    subtract(turns, |turn| &mut turn.usage.cache_write_tokens);
}
