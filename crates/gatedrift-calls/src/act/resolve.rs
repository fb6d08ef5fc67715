//! From a record, and the operations that its words name, to its acts.

use std::sync::Arc;

use gatedrift_archive::{CallRecord, Channel};

use super::operation::Alias;
use super::outline::Outline;
use super::{Act, api, change, gh, git, pull, shown, slip};
use crate::Call;
use crate::classify::{ApiRequest, Classified};
use crate::invocation::Invocation;
use crate::tool::ToolKind;

/// What is known of one call.
#[derive(Clone, Copy)]
pub(super) struct CallContext<'a> {
    pub record: &'a CallRecord,
    /// `None` if no pack reads the request.
    pub call: Option<&'a Invocation<'a>>,
    pub outline: &'a Outline,
}

impl CallContext<'_> {
    pub(super) fn fact(&self, name: &str) -> Option<&str> {
        self.record.request.context.get(name).map(String::as_str)
    }

    /// Whether the tool printed this on stderr.
    pub(super) fn said(&self, text: &str) -> bool {
        self.record.reply.stderr.text().contains(text)
    }
}

pub(crate) fn acts(
    record: &CallRecord,
    call: Option<&Invocation>,
    classified: Vec<Classified>,
    outline: &Outline,
) -> Vec<Act> {
    let context = CallContext { record, call, outline };
    let mut acts: Vec<Act> = Vec::new();
    let mut previous: Option<Arc<ApiRequest>> = None;
    for Classified { meaning, objects, api } in classified {
        let is_same_request =
            previous.as_ref().zip(api.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        if let Some(act) = acts.last_mut().filter(|_| is_same_request) {
            act.folded += 1;
            act.add_operation(Alias::renamed(&meaning, meaning.action.as_deref().unwrap_or("")));
            continue;
        }
        let mut act =
            Act::from(Call { meaning, outcome: record.outcome, turn: record.turn, objects });
        match (&api, call.map(|call| (call.kind(), call))) {
            (Some(request), _) => api::resolve(&mut act, request, context),
            (None, Some((ToolKind::Gh, call))) => gh::resolve(&mut act, call, context),
            (None, Some((ToolKind::Glab, call))) => gh::resolve_glab(&mut act, call),
            (None, Some((ToolKind::Git, call))) => git::resolve(&mut act, call, context),
            _ => {}
        }
        // Whatever else a script's request amounts to, it is still a request.
        if record.request.channel == Channel::Net && !act.meaning.is("request") {
            act.aliases.push(Alias::renamed(&act.meaning, "request"));
        }
        slip::resolve(&mut act, context);
        act.shown = shown::of(&act, api.as_deref(), context);
        previous = api;
        acts.push(act);
    }
    change::apply(&record.request, &mut acts);
    acts.iter_mut().for_each(|act| pull::resolve(act, context));
    acts
}
