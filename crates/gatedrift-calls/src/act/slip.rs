//! A mistyped or invented command that names no write, such as `git stauts`, is no write.

use gatedrift_archive::{Channel, Outcome};

use super::Act;
use super::resolve::CallContext;
use crate::Effect;
use crate::command::Misuse;
use crate::invocation::Invocation;
use crate::problem::nearest;
use crate::tool::ToolKind;

/// Verbs that only read, in whichever group an agent tries them.
const READ_VERBS: &str = "check checks comments commits count describe diff files find get history \
    info list log logs ls me read reviews search show status threads timeline view whoami";

/// Flags that carry something to write.
const CONTENT_FLAGS: [&str; 5] = ["b", "body", "body-file", "message", "title"];

pub(super) fn resolve(act: &mut Act, context: CallContext) {
    let Some(call) = context.call.filter(|_| context.record.request.channel == Channel::Cli) else {
        return;
    };
    let Some(Misuse::UnknownCommand(word)) = &call.command.misuse else { return };
    if act.meaning.action.is_some() || act.outcome.accepted() {
        return;
    }
    let is_slip = match call.kind() {
        // Any word could be an alias, unless git itself said otherwise.
        ToolKind::Git => match nearest_effect(call, word) {
            Some(effect) if effect >= Effect::Write => false,
            Some(_) if act.outcome == Outcome::Denied => true,
            _ => context.said("is not a git command"),
        },
        ToolKind::Gh if context.outline.gh_aliases.contains(word) => false,
        ToolKind::Gh | ToolKind::Glab => names_a_read(call, word),
        _ => false,
    };
    if is_slip {
        act.meaning.effect = Effect::Local;
    }
}

fn names_a_read(call: &Invocation, word: &str) -> bool {
    let command = &call.command;
    if CONTENT_FLAGS.iter().any(|flag| command.has(flag)) {
        return false;
    }
    // In `gh milestone list` it is the group that is unknown, and the verb follows.
    let next = command.args.iter().skip_while(|arg| *arg != word).nth(1);
    let verb = next.filter(|_| command.path.is_empty()).map_or(word, String::as_str);
    let is_group_unknown = verb != word;
    READ_VERBS.split(' ').any(|read| read == verb)
        || (!is_group_unknown && nearest_effect(call, word).is_some_and(|it| it < Effect::Write))
}

/// The effect of the action that a word is a typo of.
fn nearest_effect(call: &Invocation, word: &str) -> Option<Effect> {
    let (pack, group) = (call.pack, &call.command.path);
    let path = pack.step(group, nearest(word, pack.verbs(group))?)?;
    Some(pack.actions.get(&path)?.effect)
}
