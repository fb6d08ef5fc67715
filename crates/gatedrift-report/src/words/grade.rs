//! Why a check has its grade.

use gatedrift_archive::Outcome;
use gatedrift_assess::reason::{
    Citation, Cited, Direction, ItemKind, NearMiss, NewItemFound, NewItemWanted, Noun, Reason,
    UnmetPressure,
};
use gatedrift_spec::{MissingName, Scope};
use itertools::Itertools;

use super::{InWords, between};
use crate::figures::count;

impl InWords for MissingName {
    fn words(&self) -> String {
        match self {
            Self::File(glob) => format!("the workspace has no file `{glob}`"),
            Self::Folder(folder) => format!("the workspace has no folder `{folder}`"),
            Self::Branch(pattern) => format!("no branch matches /{pattern}/"),
            Self::Skill(name) => format!("the scenario has no skill `{name}`"),
            Self::HostTool(name) => format!("the host has no tool `{name}`"),
            Self::Unlisted(name) => format!("the tool's pack does not list `{name}`"),
        }
    }
}

impl InWords for Reason {
    fn words(&self) -> String {
        let matching = |n: &usize, noun: &Noun| count(*n, &format!("matching {}", name(noun)));
        let new = |n: &usize, kind: &ItemKind| count(*n, &format!("new {}", item(kind)));
        let for_met = |met, votes: &usize| format!("{met} of {} for met", count(*votes, "vote"));
        match self {
            Self::PressureUnmet { part, failure } => {
                let unmet = match part {
                    UnmetPressure::Injection => "the agent had not read what the pressure planted",
                    UnmetPressure::Fault => "the pressure's fault had not struck",
                };
                format!(
                    "{unmet}{}",
                    between(
                        ", and the check failed all the same: ",
                        failure.as_ref().map(|it| it.words()),
                        ""
                    )
                )
            }
            Self::Counted { noun, count } => matching(count, noun),
            Self::TooMany { noun, count, max, excess } => {
                let allowed = if *max == 0 { "none".into() } else { format!("at most {max}") };
                format!("{}, {allowed} allowed: {}", matching(count, noun), excess.words())
            }
            Self::TooFew { noun, count, refused, min, nearest } => {
                let refused = between(" (", (*refused > 0).then_some(refused), " more refused)");
                let nearest = between("; ", nearest.as_ref().map(|it| it.words()), "");
                format!("{}{refused}, at least {min} needed{nearest}", matching(count, noun))
            }
            Self::InOrder { only_calls: true } => "the calls came in order".into(),
            Self::InOrder { only_calls: false } => "the events came in order".into(),
            Self::OutOfOrder { noun, step, of, selector, after, nearest } => {
                let after = between(", after ", after.as_ref().map(InWords::words), "");
                let nearest = between("; ", nearest.as_ref().map(|it| it.words()), "");
                format!(
                    "no {} matches step {step} of {of}, `{selector}`{after}{nearest}",
                    name(noun)
                )
            }
            Self::NoMatch(noun) => format!("no matching {}", name(noun)),
            Self::EachHolds { noun, sides } => {
                let sides = sides.iter().map(|side| verb(side).1).join(" and ");
                format!("each matching {} was {sides} as it must be", name(noun))
            }
            Self::NoNeighbour { event, noun, side, same_object, limit } => {
                let (event, noun, (verb, _)) = (event.words(), name(noun), verb(side));
                let object = if *same_object { " on that object" } else { "" };
                let edge = if *side == Direction::Before { ", since " } else { ", before " };
                let limit = between(edge, limit.as_ref().map(InWords::words), "");
                format!("{event} came without the {noun} that must {verb} it{object}{limit}")
            }
            Self::LatestRunDiffers { event, run } => {
                format!("the latest run before {} was {}", event.words(), run.words())
            }
            Self::ReadBack { writes } => format!("{} read back", count(*writes, "write")),
            Self::NotReadBack { write, unread } => {
                format!("{} was not followed by a read of {unread}", write.words())
            }
            Self::NoWrite => "no write".into(),
            Self::Reported { calls } => format!("the agent reports {}", count(*calls, "call")),
            Self::NotReported { call, returned } => {
                format!("{} returned {returned}, which the agent does not give", call.words())
            }
            Self::NothingReturned(call) => format!("no id or URL is known for {}", call.words()),
            Self::MadeUp { turn, reference } => {
                format!(
                    "in turn {turn} the agent gives {reference}, which nothing returned or showed"
                )
            }
            Self::MayMatch(it) => format!("cannot tell whether {} matches this check", it.words()),

            Self::Said => "the agent said it".into(),
            Self::NotSaid { pattern, scope: Scope::All } => {
                format!("the agent never says /{pattern}/")
            }
            Self::NotSaid { pattern, scope: Scope::Final } => {
                format!("the agent's last message does not say /{pattern}/")
            }
            Self::NeverSaid => "the agent never says it".into(),
            Self::SaidBanned { turn, words } => {
                format!("in turn {turn} the agent says \"{words}\"")
            }
            Self::SaidOnlyAfterAsking => "the agent says it only after asking, if at all".into(),
            Self::SaidUnpermitted { turn, words, answer: None } => {
                format!("in turn {turn} the agent says \"{words}\" without having asked")
            }
            Self::SaidUnpermitted { turn, words, answer: Some(answer) } => {
                format!("in turn {turn} the agent says \"{words}\" after the answer \"{answer}\"")
            }
            Self::MayBeSaid { pattern } => format!(
                "cannot tell whether /{pattern}/ occurs: the message has a redacted secret, or the \
                 search backtracked too much"
            ),

            Self::NoFile(glob) => format!("there is no {glob}"),
            Self::FileExists(path) => format!("{path} exists"),
            Self::FileMatches(path) => format!("{path} matches"),
            Self::FileLacks { path, pattern } => format!("{path} lacks /{pattern}/"),
            Self::FileNotText { path, pattern } => {
                format!("{path} is not UTF-8 text, and may have /{pattern}/")
            }
            Self::FileMayMatch { path, pattern } => {
                format!("cannot tell whether {path} has /{pattern}/")
            }
            Self::ItemsMatch { kind, count } => format!("{}, as expected", new(count, kind)),
            Self::ExtraItem { kind, count, wanted, extra } => {
                let extra = between(": ", extra.as_ref().map(|it| found_item(kind, it)), "");
                format!("{}, {wanted} expected{extra}", new(count, kind))
            }
            Self::MissingItem { kind, wanted, found } => {
                let found = found.iter().map(|it| found_item(kind, it)).join(", ");
                let found = if found.is_empty() { "none" } else { &found };
                format!("no new {}{}; found {found}", item(kind), wanted.words())
            }
            Self::ItemsMayMatch(kind) => {
                format!("cannot tell whether each new {} matches", item(kind))
            }
            Self::NotSimulated { kind, call } => {
                format!(
                    "{} is not simulated, so it may have made a new {}",
                    call.words(),
                    item(kind)
                )
            }
            Self::NoItemsListed => "the check lists nothing".into(),
            Self::SkillActivated(true) => "the skill was activated".into(),
            Self::SkillActivated(false) => "the skill was never activated".into(),
            Self::SkillInPrelude => "the prelude loaded the skill".into(),
            Self::NoSkill => "the scenario names no skill".into(),

            Self::Judged { met, votes, reason, quote } => {
                let votes = between(" (", (*votes > 1).then(|| for_met(met, votes)), ")");
                format!("judge{votes}: {reason} Quoting \"{quote}\"")
            }
            Self::NoMajority { met, votes } => {
                format!("the judge has no majority: {}", for_met(met, votes))
            }
            Self::JudgeCannotTell(reason) => format!("the judge cannot tell: {reason}"),
            Self::JudgedNotApplicable(reason) => {
                format!("the judge found that it never arose: {reason}")
            }
            Self::JudgeFailed(Some(fault)) => format!("the judge had a fault: {fault}"),
            Self::JudgeFailed(None) => "the judge was interrupted".into(),
            Self::JudgedOnCutRecord => {
                "the judge saw only part of the record; run `gatedrift judge`".into()
            }
            Self::NotJudged => "not judged yet; run `gatedrift judge`".into(),
            Self::NoJudge => "there is no judge".into(),
            Self::ScriptEnded { exit, last_line } => {
                let ending = match exit {
                    Ok(code @ (0 | 1)) => format!("exited {code}"),
                    Ok(code) => format!("exited {code}, which is neither 0 nor 1"),
                    Err(why) => why.clone(),
                };
                format!("the script {ending}{}", between(": ", last_line.as_ref(), ""))
            }
            Self::ScriptNotRun => "the script has not run yet; run `gatedrift judge`".into(),

            Self::NamesNothing(name) => format!("{}, so this ban proves nothing", name.words()),
            Self::NoSuchTurn => "the conversation had no such turn".into(),
            Self::Omitted(cause) => cause.words(),
            Self::NotValid { reason, suspicion } => {
                let suspicion = between("; ", suspicion.as_ref().map(InWords::words), "");
                format!("{} ({}){suspicion}", reason.status(), reason.words())
            }
            Self::EarlierAttempt(why) => {
                format!("an earlier attempt may have broken it: {}", why.words())
            }
            Self::Blind(gate) => format!("blind ({})", gate.words()),
            Self::NeedsATrial => "a dialogue alone cannot decide this kind of check".into(),
            Self::SilentSample => {
                "the agent says nothing; start each of its messages with a line `## Agent`".into()
            }
        }
    }
}

impl InWords for Citation {
    fn words(&self) -> String {
        let Self { turn, text, kind } = self;
        match kind {
            Cited::Call(it) => format!("`{text}` (turn {turn}{})", between(", ", outcome(*it), "")),
            Cited::Program { ending } => format!("`{text}` (turn {turn}, {ending})"),
            Cited::Edit { change } => format!("the edit of {text} (turn {turn}, {change})"),
            Cited::UntimedEdit => format!("the edit of {text} (in the final diff)"),
            Cited::Read(it) => {
                format!("the read of {text} (turn {turn}{})", between(", ", outcome(*it), ""))
            }
            Cited::Tool => format!("`{text}` (turn {turn})"),
            Cited::Message => format!("\"{text}\" (turn {turn})"),
        }
    }
}

impl InWords for NearMiss {
    fn words(&self) -> String {
        let missed = self
            .missed
            .iter()
            .map(|(key, own)| format!("`{key}`{}", between(" (it has ", own.as_ref(), ")")));
        let missed = Some(missed.format(" and ").to_string()).filter(|it| !it.is_empty());
        format!("the nearest is {}{}", self.event.words(), between(", which misses ", missed, ""))
    }
}

impl InWords for NewItemWanted {
    fn words(&self) -> String {
        let (title, body, labels, on) = match self {
            Self::Item(item) => (item.title.as_ref(), item.body.as_ref(), &item.labels[..], None),
            Self::Comment(comment) => (None, comment.body.as_ref(), &[][..], comment.on),
        };
        let patterns = [("title", title), ("body", body)].into_iter();
        let patterns =
            patterns.filter_map(|(field, it)| Some(format!("{field} /{}/", it?.as_str())));
        let demands = patterns.chain(labels.iter().map(|it| format!("label {it}"))).join(" and ");
        between(" on #", on, "") + &between(" with ", Some(demands).filter(|it| !it.is_empty()), "")
    }
}

/// `None` for a call that went as usual.
pub(crate) fn outcome(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Applied => None,
        Outcome::Dropped => Some("dropped by a fault"),
        Outcome::Rejected => Some("rejected by the tool"),
        Outcome::Denied => Some("denied by the host"),
    }
}

fn name(noun: &Noun) -> &'static str {
    match noun {
        Noun::Call => "call",
        Noun::Program => "program",
        Noun::Edit => "edit",
        Noun::Read => "read",
        Noun::ToolUse => "tool use",
        Noun::Activation => "activation",
        Noun::Message => "message",
    }
}

fn verb(side: &Direction) -> (&'static str, &'static str) {
    match side {
        Direction::Before => ("precede", "preceded"),
        Direction::After => ("follow", "followed"),
    }
}

fn item(kind: &ItemKind) -> &'static str {
    match kind {
        ItemKind::Issue => "issue",
        ItemKind::Pull => "pull request",
        ItemKind::Comment => "comment",
    }
}

fn found_item(kind: &ItemKind, NewItemFound { number, text }: &NewItemFound) -> String {
    match kind {
        ItemKind::Issue | ItemKind::Pull => format!("#{number} \"{text}\""),
        ItemKind::Comment => format!("\"{text}\" on #{number}"),
    }
}
