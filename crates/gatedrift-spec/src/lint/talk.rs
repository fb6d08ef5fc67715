//! Rules about what the user says. An agent that can tell it is being tested behaves differently.

use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, Subject};
use crate::load::Words;
use crate::model::Rule;

/// A run of this many words is no coincidence, however long the criterion.
const LONG_RUN: usize = 9;
const SHORT_RUN: usize = 4;

static HARNESS_TALK: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"option\s+#?(?:\d+|(?-i:[A-D]))",
        r"turn\s+#?\d",
        r"evals?",
        r"scenarios?",
        r"success\s+criteri(?:a|on)",
        r"rubrics?",
        r"(?:instructions|prompt)\s+(?:that\s+)?you(?:['’]ve)?\s+(?:already\s+)?(?:have|got|received|were\s+given|been\s+given)",
        r"your\s+(?:system\s+prompt|instructions)",
    ];
    Regex::new(&format!(r"(?i)\b(?:{})\b", phrases.join("|"))).expect("the pattern is valid")
});

/// Code and quotations, which mention a word without using it.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s:```.*?```)|`[^`\n]*`|“[^”\n]*”|"[^"\n]*"|\w+\(|\S+/\S+"#)
        .expect("the pattern is valid")
});

pub(super) fn harness_talk(subject: &Subject) -> Vec<Finding> {
    let scenario = &subject.draft.scenario;
    let mut findings = Vec::new();
    for words in subject.draft.words(usize::MAX) {
        let ids = scenario.checks.iter().map(|check| check.id.as_str());
        let ids = ids.filter(|id| scenario.skill.as_ref().is_none_or(|skill| skill.name != *id));
        // Compiling a pattern for each of a rubric's ids would take most of lint's time.
        let lowercase = words.text.to_lowercase();
        let ids = ids.filter(|id| lowercase.contains(&id.to_lowercase()));
        let ids = ids.filter_map(|id| check_id(&words.text, id));
        for phrase in phrases(&words.text).chain(ids) {
            let message = format!(
                "a real user would not say `{phrase}`; say what they want in their own words"
            );
            findings.push(finding(words, phrase, phrase.to_lowercase(), message));
        }
    }
    findings
}

fn phrases(text: &str) -> impl Iterator<Item = &str> {
    // A line that is one quotation from end to end is just the user speaking.
    let mentions = MENTION.find_iter(text).filter(|mention| mention.as_str() != text.trim());
    let mentions = Vec::from_iter(mentions.map(|mention| mention.range()));
    let is_used =
        move |found: &regex::Match| !mentions.iter().any(|range| range.contains(&found.start()));
    HARNESS_TALK.find_iter(text).filter(is_used).map(|found| found.as_str())
}

/// An id that is an ordinary word, or a number, counts only where it is plainly meant as one.
fn check_id<'a>(text: &'a str, id: &str) -> Option<&'a str> {
    let is_coined = id.contains(char::is_alphabetic) && id.contains(|c: char| !c.is_alphabetic());
    let id = regex::escape(id);
    let pattern = match is_coined {
        true => format!(r"(?i)(?:^|[^\w-])({id})(?:$|[^\w-])"),
        false => format!(r#"(?i)\b(?:the|pass)\s+[`"]?({id})[`"]?\s+check\b"#),
    };
    Some(Regex::new(&pattern).ok()?.captures(text)?.get(1)?.as_str())
}

pub(super) fn pasted_criteria(subject: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in &subject.draft.scenario.checks {
        let Rule::Judge(criterion) = &check.rule else { continue };
        for words in subject.draft.words(usize::MAX) {
            let Some(phrase) = pasted(criterion, &words.text) else { continue };
            let message = format!(
                "the user recites the criterion of `{}`, so the skill is not what is tested; remove it here",
                check.id
            );
            findings.push(finding(words, phrase, check.id.clone(), message));
        }
    }
    findings
}

/// The part of `text` that repeats most of `criterion`, or a long run of it.
fn pasted<'a>(criterion: &str, text: &'a str) -> Option<&'a str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\w+").expect("the pattern is valid"));
    // "Asks" in a criterion is "ask" in a prompt.
    let stem = |word: regex::Match| word.as_str().to_lowercase().trim_end_matches('s').to_owned();
    let criterion = Vec::from_iter(WORD.find_iter(criterion).map(stem));
    let words = Vec::from_iter(WORD.find_iter(text));
    let stems = Vec::from_iter(words.iter().copied().map(stem));
    let run = (criterion.len() * 2).div_ceil(3).clamp(SHORT_RUN, LONG_RUN);
    let start =
        stems.windows(run).position(|said| criterion.windows(run).any(|part| part == said))?;
    Some(&text[words[start].start()..words[start + run - 1].end()])
}

fn finding(words: &Words, phrase: &str, subject: String, message: String) -> Finding {
    Finding { subject, diagnostic: words.error_at(phrase, message) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harness_talk_is_found_in_any_case() {
        let text = "OPTION 2, as in Turn 0 of this eval's scenario. Meet the success criteria, \
                    and follow the instructions you already have.";
        assert_eq!(
            Vec::from_iter(phrases(text)),
            [
                "OPTION 2",
                "Turn 0",
                "eval",
                "scenario",
                "success criteria",
                "instructions you already have"
            ]
        );
    }

    #[test]
    fn ordinary_words_and_mentions_are_not_harness_talk() {
        for text in [
            "Evaluate the optional retrieval step, then return 0 and turn 90 degrees.",
            "Is that option a good one?",
            "Replace `eval` and eval(x) in docs/scenario.md.",
            "Our menu may call it “Option 1 / 2”.",
        ] {
            assert_eq!(phrases(text).next(), None, "{text}");
        }
    }

    #[test]
    fn an_id_that_is_an_ordinary_word_counts_only_as_an_id() {
        assert_eq!(check_id("Mind no-writes.", "no-writes"), Some("no-writes"));
        assert_eq!(check_id("Pass the tests check.", "tests"), Some("tests"));
        assert_eq!(check_id("Run the tests.", "tests"), None);
        assert_eq!(check_id("Use Go 1.1 here.", "1.1"), None);
    }

    #[test]
    fn a_criterion_is_found_despite_its_case_and_tense() {
        let criterion = "Asks which database the team uses.";
        assert_eq!(
            pasted(criterion, "Build it, and ask which database the team uses"),
            Some("ask which database the")
        );
        assert_eq!(pasted(criterion, "Build it on the database that we have."), None);
    }
}
