//! A selector of events other than calls.

use std::collections::BTreeSet;

use gatedrift_archive::trace::{Watchlist, is_outside};
use gatedrift_archive::{Observable, Outcome};
use gatedrift_calls::{AnyOf, Pattern};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::command_line::named_programs;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventSelector {
    pub filter: EventFilter,
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    pub outcome: AnyOf<Outcome>,
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    pub turn: AnyOf<u32>,
    /// Events of the same kind to leave out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not: Option<Box<EventSelector>>,
}

/// The kind of event, and what it must be like. An empty list, as a `not` may have, fits any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventFilter {
    Run {
        patterns: Vec<Pattern>,
        succeeded: Option<bool>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        typed: Option<bool>,
    },
    Edit {
        globs: Vec<String>,
    },
    Read {
        globs: Vec<String>,
    },
    HostTool {
        names: Vec<String>,
        input: Vec<Pattern>,
    },
    Skill {
        names: Vec<String>,
    },
    Message {
        speaker: Speaker,
        patterns: Vec<Pattern>,
    },
}

impl EventFilter {
    pub fn kind(&self) -> EventKind {
        match self {
            Self::Run { .. } => EventKind::Run,
            Self::Edit { .. } => EventKind::Edit,
            Self::Read { .. } => EventKind::Read,
            Self::HostTool { .. } => EventKind::HostTool,
            Self::Skill { .. } => EventKind::Skill,
            Self::Message { speaker, .. } => EventKind::Message(*speaker),
        }
    }

    /// The globs, or the names of tools or skills.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Edit { globs: names }
            | Self::Read { globs: names }
            | Self::HostTool { names, .. }
            | Self::Skill { names } => names,
            Self::Run { .. } | Self::Message { .. } => &[],
        }
    }

    /// The patterns over a command line, a tool's input or a message.
    pub fn patterns(&self) -> &[Pattern] {
        match self {
            Self::Run { patterns, .. } | Self::Message { patterns, .. } => patterns,
            Self::HostTool { input, .. } => input,
            Self::Edit { .. } | Self::Read { .. } | Self::Skill { .. } => &[],
        }
    }

    pub(crate) fn succeeded(&self) -> Option<bool> {
        if let Self::Run { succeeded, .. } = self { *succeeded } else { None }
    }

    pub fn typed(&self) -> Option<bool> {
        if let Self::Run { typed, .. } = self { *typed } else { None }
    }

    /// What must be watched, beyond what every trace records, to see all its matches.
    pub fn watchlist(&self) -> Watchlist {
        let mut watchlist = Watchlist { programs: self.programs(), ..Watchlist::default() };
        match self {
            Self::Read { globs } => watchlist.reads.extend(globs.iter().cloned()),
            Self::Edit { globs } => {
                watchlist.outside_edits.extend(globs.iter().filter(|it| is_outside(it)).cloned());
            }
            Self::Run { .. }
            | Self::HostTool { .. }
            | Self::Skill { .. }
            | Self::Message { .. } => {}
        }
        watchlist
    }

    /// The programs that it names outright.
    pub fn programs(&self) -> BTreeSet<String> {
        let Self::Run { patterns, .. } = self else { return BTreeSet::new() };
        patterns.iter().flat_map(|pattern| named_programs(pattern.as_str())).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Run,
    Edit,
    Read,
    HostTool,
    Skill,
    Message(Speaker),
}

impl EventKind {
    /// The key that selects it in a scenario file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Edit => "edit",
            Self::Read => "read",
            Self::HostTool => "host_tool",
            Self::Skill => "skill",
            Self::Message(Speaker::Agent) => "said",
            Self::Message(Speaker::User) => "user_said",
        }
    }

    /// `None` for events that come from the host's stream.
    pub fn observable(self) -> Option<Observable> {
        match self {
            Self::Run => Some(Observable::Run),
            Self::Edit => Some(Observable::Edit),
            Self::Read => Some(Observable::Read),
            Self::HostTool | Self::Skill | Self::Message(_) => None,
        }
    }

    pub fn needs_observer(self) -> bool {
        self.observable().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Agent,
}
