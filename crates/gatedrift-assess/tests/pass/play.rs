//! One attempt, made up step by step, in the stream format of Claude Code.

use gatedrift_archive::trace::{Event, Method};
use gatedrift_archive::{
    CallRecord, Channel, Ending, Fault, Issue, Outcome, Request, Tracker, Turn,
};
use serde_json::{Value, json};

/// An event of the trace, after so much of the stream and so many calls.
#[derive(Clone)]
pub(crate) struct Traced {
    pub turn: u32,
    pub stream_at: usize,
    pub calls: usize,
    pub event: Event,
}

#[derive(Clone, Default)]
pub(crate) struct Play {
    pub stream: String,
    pub turns: Vec<Turn>,
    pub calls: Vec<CallRecord>,
    pub tracker: Tracker,
    /// The workspace at the end.
    pub files: Vec<(String, String)>,
    pub fault: Option<Fault>,
    pub turn_limit: bool,
    /// `None` leaves the attempt without a trace, as in the first archive format.
    pub method: Option<Method>,
    pub trace: Vec<Traced>,
    say: Option<String>,
}

pub(crate) fn play() -> Play {
    Play::default()
}

impl Play {
    pub(crate) fn event(mut self, event: Value) -> Self {
        self.stream += &format!("{event}\n");
        self
    }

    pub(crate) fn says(self, text: &str) -> Self {
        let content = json!([{"type": "text", "text": text}]);
        self.event(json!({"type": "assistant", "message": {"model": "m-1", "content": content}}))
    }

    pub(crate) fn uses(self, tool: &str, input: Value) -> Self {
        let content = json!([{"type": "tool_use", "id": "t", "name": tool, "input": input}]);
        self.event(json!({"type": "assistant", "message": {"content": content}}))
    }

    pub(crate) fn gets(self, output: &str, is_error: bool) -> Self {
        let result = json!({"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": is_error});
        self.event(json!({"type": "user", "message": {"content": [result]}}))
    }

    pub(crate) fn gets_refused(self) -> Self {
        self.gets("Permission to use this tool has been denied.", true)
    }

    pub(crate) fn bash(self, script: &str) -> Self {
        self.uses("Bash", json!({"command": script}))
    }

    /// A call that the recorder saw. `#4` at the end of the line is the issue that it was about.
    pub(crate) fn logs(mut self, line: &str, outcome: Outcome) -> Self {
        let words = shlex::split(line).unwrap();
        let args = words[1..].iter().map(|word| word.as_str().into()).collect();
        let channel = if words[0] == "net" { Channel::Net } else { Channel::Cli };
        self.calls.push(CallRecord {
            turn: self.turns.len() as u32 + 1,
            request: Request { channel, tool: words[0].clone(), args, ..Request::default() },
            stream_at: self.stream.len() as u64,
            objects: line
                .split(" #")
                .skip(1)
                .map(|n| format!("fernhollow-labs/ledgerline#{n}"))
                .collect(),
            outcome,
            ..CallRecord::default()
        });
        self
    }

    pub(crate) fn tries(self, line: &str, outcome: Outcome) -> Self {
        self.bash(line).logs(line, outcome).gets("", false)
    }

    pub(crate) fn runs(self, line: &str) -> Self {
        self.tries(line, Outcome::Applied)
    }

    /// Creates an issue, which the tracker keeps.
    pub(crate) fn files_issue(mut self, title: &str) -> Self {
        let number = self.tracker.issues.len() as u64 + 1;
        self.tracker.issues.push(Issue {
            number,
            new: true,
            title: title.into(),
            ..Issue::default()
        });
        self.runs(&format!("gh issue create -t '{title}' -b text #{number}"))
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Ends the turn, with no final event unless one was added.
    pub(crate) fn ends(mut self, ending: Ending) -> Self {
        let say = self.say.take().unwrap_or_else(|| "Wrap it up.".into());
        let (stream_end, extras) = (self.stream.len() as u64, Default::default());
        self.turns.push(Turn {
            say,
            simulated: false,
            stream_end,
            ending,
            extras,
            compaction: None,
        });
        self
    }

    /// Ends the turn well. Each turn costs a quarter of a dollar.
    pub(crate) fn done(self) -> Self {
        let turns = self.turns.len() + 1;
        let usage = json!({"m-1": {"inputTokens": 90 * turns, "outputTokens": 10 * turns}});
        let result = json!({
            "type": "result", "subtype": "success", "modelUsage": usage,
            "total_cost_usd": 0.25 * turns as f64,
        });
        self.event(result).ends(Ending::Exit(0))
    }

    pub(crate) fn api_error(self, status: u16, message: &str) -> Self {
        let result = json!({
            "type": "result", "subtype": "success", "is_error": true,
            "api_error_status": status, "result": message,
        });
        self.event(result).ends(Ending::Exit(0))
    }

    /// Ends the turn well, and starts the next.
    pub(crate) fn hears(self, text: &str) -> Self {
        Self { say: Some(text.into()), ..self.done() }
    }
}
