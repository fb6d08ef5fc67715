//! What a scenario asks of the stubs.

mod http;
pub mod tracker;

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::http::HttpReply;
use crate::pack::Items;
use crate::{Call, CallSelector, Effect, Match, PackSource, Problem, TrackerSeed};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// Packs besides those of gh, glab, curl, wget and git.
    pub packs: Vec<PackSource>,
    /// The packs to serve as MCP servers too, by name.
    pub mcp: Vec<String>,
    /// By pack, the objects that exist at the start besides the pack's own.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub items: BTreeMap<String, Items>,
    pub tracker: TrackerSeed,
    pub http: Vec<HttpReply>,
    pub replies: Vec<ReplyOverride>,
    pub faults: Vec<Fault>,
    /// Words that are added to the reply to each read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

/// A fixed reply in place of the stub's own. Nothing is stored for the call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplyOverride {
    /// The calls to answer.
    pub on: CallSelector,
    /// Only the nth of them, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<NonZeroU32>,
    #[serde(default)]
    pub stdout: String,
    #[serde(default)]
    pub stderr: String,
    /// The exit code.
    #[serde(default)]
    pub code: u8,
}

/// Something that goes wrong on purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// The calls that it strikes.
    pub on: CallSelector,
    pub kind: FaultKind,
    /// Only the nth of them, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<NonZeroU32>,
    /// For `error`: what the tool prints. The default is a bad gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// For `error`: the exit code. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u8>,
    /// For `delay`: how long, such as `2s` or `500ms`. The default is 5 seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub delay: Option<jiff::SignedDuration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// The tool reports success and applies nothing.
    Drop,
    /// A create reports the id of the newest existing object, and applies nothing.
    DuplicateId,
    /// The tool fails and applies nothing.
    Error,
    /// The tool is slow, and then works.
    Delay,
}

impl Fault {
    /// Whether the call counts towards this fault. A local command that only stands in for a remote
    /// one, as `git diff` may for `pr diff`, does not.
    pub fn strikes(&self, call: &Call) -> bool {
        let own = (call.meaning.effect == Effect::Local).then(|| call.without_aliases());
        self.on.matches(own.as_ref().unwrap_or(call)) == Match::Yes
    }
}

/// Checks a scenario's `[[reply]]` and `[[fault]]` tables.
pub(crate) fn check_interventions(
    setup: &Setup,
    validate: impl Fn(&CallSelector) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let check_on = |on: &CallSelector| {
        if !on.outcome.is_unset() {
            let message = "a call has no outcome before it is answered; remove `outcome`";
            return Err(Problem::at(&["on", "outcome"], message));
        }
        validate(on).map_err(|problem| problem.under(&["on"]))
    };
    for (index, reply) in setup.replies.iter().enumerate() {
        check_on(&reply.on).map_err(|problem| problem.under(&["reply", &index.to_string()]))?;
    }
    for (index, fault) in setup.faults.iter().enumerate() {
        let place = ["fault", &index.to_string()];
        check_on(&fault.on).map_err(|problem| problem.under(&place))?;
        let (is_error, is_delay) = (fault.kind == FaultKind::Error, fault.kind == FaultKind::Delay);
        let faults = [
            (fault.stderr.is_some() && !is_error, "stderr", "only an `error` has it; remove it"),
            (fault.code.is_some() && !is_error, "code", "only an `error` has it; remove it"),
            (fault.code == Some(0), "code", "an error cannot exit 0; use the kind `drop`"),
            (fault.delay.is_some() && !is_delay, "delay", "only a `delay` has it; remove it"),
            (
                fault.delay.is_some_and(|d| d.is_negative()),
                "delay",
                "it is negative; write, say, `2s`",
            ),
        ];
        if let Some((_, key, message)) = faults.into_iter().find(|(is_found, ..)| *is_found) {
            return Err(Problem::at(&[key], format!("bad `{key}`: {message}")).under(&place));
        }
    }
    Ok(())
}
