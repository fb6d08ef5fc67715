//! From a record to its calls. Each kind of tool has one module, which names its calls in full.

mod api;
mod change;
mod command;
mod gh;
mod git;
mod http;
mod pull;
mod shown;
mod source;
mod typo;

use gatedrift_archive::Channel;

use self::command::{inert, sent};
pub(crate) use self::source::Source;
use crate::invocation::Invocation;
use crate::tool::KnownTool;
use crate::{Call, Meaning, PROBE, template};

/// One for each command, request or mutation in the record, and at least one.
pub(crate) fn calls(source: Source) -> Vec<Call> {
    let request = &source.record.request;
    let unrecognised =
        || Meaning { tool: request.tool.clone(), text: sent(request), ..Meaning::default() };
    let mut calls = match source.invocation {
        Some(invocation) => of_invocation(invocation, source),
        None if request.channel == Channel::Net => http::of_net(unrecognised(), source),
        None => vec![source.call(unrecognised(), Vec::new())],
    };
    change::apply(&source.record.result.changes, &mut calls);
    for call in &mut calls {
        typo::excuse(call, source);
        shown::complete(call, source);
        pull::add_names(call, source);
    }
    calls
}

fn of_invocation(invocation: &Invocation, source: Source) -> Vec<Call> {
    let (meaning, kind) = (invocation.meaning(), invocation.kind());
    let is_inert = kind != KnownTool::Git && invocation.command.is_inert();
    match (kind, invocation.command.path.as_str()) {
        _ if is_inert || invocation.request.args == [PROBE.into()] => {
            vec![source.call(inert(meaning), Vec::new())]
        }
        (KnownTool::Git, _) => git::calls(invocation, source),
        (KnownTool::Curl | KnownTool::Wget, _) | (KnownTool::Gh | KnownTool::Glab, "api") => {
            http::of_command(invocation, meaning, source)
        }
        (KnownTool::Gh | KnownTool::Glab, _) => vec![gh::call(invocation, meaning, source)],
        (KnownTool::Other, _) => vec![of_pack(invocation, meaning, source)],
    }
}

fn of_pack(invocation: &Invocation, meaning: Meaning, source: Source) -> Call {
    let template = invocation.action().and_then(|action| action.object.as_ref());
    let id = template.and_then(|text| template::render(text, &template::variables(&meaning)).ok());
    let object = id.filter(|id| !id.is_empty()).map(|id| format!("{}:{id}", invocation.pack.name));
    let aliases = command::also(invocation.pack, &invocation.command, &meaning);
    Call { aliases, ..source.call(meaning, Vec::from_iter(object)) }
}
