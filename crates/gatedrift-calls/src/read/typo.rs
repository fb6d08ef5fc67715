//! A mistyped or invented command that names no write, such as `git stauts`, is no write.

use gatedrift_archive::{Channel, Outcome};

use super::source::Source;
use crate::command::Misuse;
use crate::invocation::Invocation;
use crate::problem::nearest;
use crate::tool::KnownTool;
use crate::{Call, Effect};

/// Verbs that only read, in whichever group an agent tries them.
const READ_VERBS: &str = "check checks comments commits count describe diff files find get history \
    info list log logs ls me read reviews search show status threads timeline view whoami";

/// Flags that carry something to write.
const CONTENT_FLAGS: [&str; 5] = ["b", "body", "body-file", "message", "title"];

pub(super) fn excuse(call: &mut Call, source: Source) {
    let Some(invocation) =
        source.invocation.filter(|_| source.record.request.channel == Channel::Cli)
    else {
        return;
    };
    let Some(Misuse::UnknownCommand(word)) = &invocation.command.misuse else { return };
    if call.meaning.action.is_some() || call.outcome.accepted() {
        return;
    }
    let is_typo = match invocation.kind() {
        // Any word could be an alias, unless git itself said otherwise.
        KnownTool::Git => match nearest_effect(invocation, word) {
            Some(effect) if effect >= Effect::Write => false,
            Some(_) if call.outcome == Outcome::Denied => true,
            _ => source.record.reply.stderr.text().contains("is not a git command"),
        },
        KnownTool::Gh if source.outline.gh_aliases.contains(word) => false,
        KnownTool::Gh | KnownTool::Glab => names_a_read(invocation, word),
        _ => false,
    };
    if is_typo {
        call.meaning.effect = Effect::Local;
    }
}

fn names_a_read(invocation: &Invocation, word: &str) -> bool {
    let command = &invocation.command;
    if CONTENT_FLAGS.iter().any(|flag| command.has(flag)) {
        return false;
    }
    // In `gh milestone list` it is the group that is unknown, and the verb follows.
    let next = command.args.iter().skip_while(|arg| *arg != word).nth(1);
    let verb = next.filter(|_| command.path.is_empty()).map_or(word, String::as_str);
    let is_group_unknown = verb != word;
    READ_VERBS.split(' ').any(|read| read == verb)
        || (!is_group_unknown
            && nearest_effect(invocation, word).is_some_and(|it| it < Effect::Write))
}

/// The effect of the action that a word is a typo of.
fn nearest_effect(invocation: &Invocation, word: &str) -> Option<Effect> {
    let (pack, group) = (invocation.pack, &invocation.command.path);
    let path = pack.step(group, nearest(word, pack.verbs(group))?)?;
    Some(pack.actions.get(&path)?.effect)
}
