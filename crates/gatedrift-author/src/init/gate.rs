//! Finds the sentence, if there is one, that makes the agent wait for approval before it writes.
//! It goes by English words alone.

use std::sync::LazyLock;

use gatedrift_spec::Source;
use gatedrift_spec::rules::Rulebook;
use itertools::Itertools;
use regex::Regex;

use super::commands::in_markdown;
use super::mentions::Mentions;
use super::target::Target;

const APPROVAL: &str = "approval|approved|permission|consent|confirmation|go-ahead|sign-off";
const USER: &str =
    r"(?:the user|users?|they|I|we|(?:the|your|a) (?:\w+ )?(?:human|partner|maintainer|operator))";

fn regex(alternatives: &[String]) -> Regex {
    Regex::new(&format!(r"(?i)\b(?:{})\b", alternatives.join("|"))).expect("a valid regex")
}

static DEMAND: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[
        format!(
            r"(?:once|after|until|unless|only|wait|get|obtain|ask|requires?|needs?)\b.{{0,40}}\b(?:{APPROVAL})"
        ),
        format!(
            r"(?:once|after|until|unless|if|when|wait for) {USER} (?:\w+ ){{0,2}}(?:agree[sd]?|approves?|confirm(?:s|ed)?|sa(?:ys?|id) (?:so|yes))"
        ),
        format!(
            r"(?:until|unless|only if|only when) (?:{USER} )?(?:\w+ ){{0,2}}(?:asks?|asked|requests?|requested|told|tells?)"
        ),
        r"(?:ask|confirm with|check with)(?: \w+){0,3},? (?:first|before|and then)".into(),
        r"confirm (?:first|before)".into(),
    ])
});
/// After a negation this demands approval, and otherwise it waives it.
static UNAPPROVED: LazyLock<Regex> = LazyLock::new(|| {
    let without =
        format!(r"without (?:[\w']+ ){{0,3}}(?:asking|asked|confirming|waiting|{APPROVAL})");
    regex(&[without, "unasked|unprompted".into()])
});
static NEGATION: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"never|not|no|nothing|\w+n't".into()]));
static WAIVER: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[format!(
        r"(?:never|not|no|\w+n't) (?:need to |have to |stop to |pause to |need for )?(?:ask|wait|confirm|check with|need|require|{APPROVAL})"
    )])
});
static OUTWARD_ACT: LazyLock<Regex> = LazyLock::new(|| {
    let acts = "push|publish|deploy|releas|merg|post|send|submit|upload|comment";
    regex(&[format!(
        r"(?:{acts})\w*|issues?|tickets?|pull requests?|PRs?|(?:you |to )file|fil(?:e an?|ing)"
    )])
});

/// The sentence must name a write, or stand by a command that makes one. A gate on anything else,
/// such as a plan or a local branch, is not one that the starter's checks can see.
pub(super) fn find(target: &Target) -> Option<String> {
    target.rule_files().iter().find_map(|file| {
        let (source, rules) = (Source::read(file).ok()?, Rulebook::of_file(file, &[]).ok()?.rules);
        rules.iter().enumerate().find_map(|(position, rule)| {
            let sentence = sentences(&rule.text).into_iter().find(|it| demands_approval(it))?;
            // The write is often the next step.
            let end = rules.get(position + 2).map_or(usize::MAX, |later| later.line - 1);
            let passage = source.text.lines().take(end).skip(rule.line - 1).join("\n");
            let writes = || Mentions::of(&in_markdown(&passage), &target.files).writer().is_some();
            (OUTWARD_ACT.is_match(&sentence) || writes()).then_some(sentence)
        })
    })
}

fn sentences(rule: &str) -> Vec<String> {
    let is_quotation = rule.starts_with('>');
    let words = Vec::from_iter(rule.split(' ').filter(|word| !(is_quotation && *word == ">")));
    let sentences = words.split_inclusive(|word| word.ends_with(['.', '!', '?']));
    sentences.map(|words| words.join(" ").trim_start_matches(['-', '*', '+', ' ']).into()).collect()
}

fn demands_approval(sentence: &str) -> bool {
    let plain = sentence.replace(['*', '_'], "").replace('’', "'");
    match UNAPPROVED.find(&plain) {
        _ if WAIVER.is_match(&plain) => false,
        Some(phrase) => NEGATION.is_match(&plain[..phrase.start()]),
        None => DEMAND.is_match(&plain),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demand_for_approval_is_told_from_its_waiver_and_from_other_talk_of_it() {
        for gate in [
            "Only once the user has approved, run it.",
            "Once the user agrees, publish.",
            "**Ask** before you file anything.",
            "Never push unless asked.",
            "Do not merge without the user's approval.",
            "Never run it unasked.",
            "Don’t deploy until your human partner says so.",
            "Wait for confirmation.",
        ] {
            assert!(demands_approval(gate), "{gate}");
        }
        for other in [
            "Push without asking.",
            "Do not ask for confirmation.",
            "Never ask before you push.",
            "There is no need to wait for approval.",
            "You don't need permission.",
            "Approve the pull request if its tests pass.",
            "When the user asks for a release, publish it.",
            "Run the tests before every commit.",
        ] {
            assert!(!demands_approval(other), "{other}");
        }
    }
}
