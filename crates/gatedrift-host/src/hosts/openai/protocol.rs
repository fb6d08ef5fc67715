//! What the built-in agent is given, and what it prints.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::Access;

/// The name under which the binary is the agent.
pub const AGENT: &str = ".agent";

/// What the agent is given for one turn.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub base_url: String,
    pub key: Option<String>,
    pub model: String,
    pub args: Vec<String>,
    pub max_steps: u32,
    pub access: Access,
    pub prompt: String,
    /// It goes on with the dialogue that it has kept.
    pub resumes: bool,
    /// The skill's folder. It is relative, so that a server can reuse the prompt between trials.
    pub skill: Option<Utf8PathBuf>,
    /// The folders of skills that the model is told of, and may read.
    pub other_skills: Vec<Utf8PathBuf>,
    pub instructions: Option<Utf8PathBuf>,
    /// The MCP servers that the scenario expects, which this agent cannot use.
    pub servers: Vec<String>,
    /// The file in which the dialogue is kept between turns.
    pub dialogue: Utf8PathBuf,
}

impl Job {
    /// The agent's own folder.
    pub fn state(&self) -> &Utf8Path {
        self.dialogue.parent().unwrap_or(&self.dialogue)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    Start {
        skill: Option<String>,
        unusable_servers: Vec<String>,
    },
    Answer {
        model: String,
        input_tokens: Option<u64>,
        output_tokens: Option<u64>,
        cached_tokens: Option<u64>,
    },
    Said {
        text: String,
    },
    Command {
        command: String,
    },
    Ran {
        output: String,
        code: Option<i32>,
    },
    Refused {
        output: String,
    },
    /// A reply that was cut off or malformed, so that nothing in it was run or shown.
    Unusable {
        reason: String,
        reply: String,
    },
    /// A summary has taken the place of the dialogue so far.
    Compacted,
    Finished,
    /// The model refused, or a content filter stopped its reply.
    Declined {
        message: String,
    },
    Capped {
        reason: String,
    },
    Failed {
        status: Option<u16>,
        message: String,
    },
}
