//! Finds the verdict in a judge's reply, and refuses to take a draft or an example for it.

use std::sync::LazyLock;

use gatedrift_host::spoken;
use regex::Regex;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::grade::legacy::vote::answer_or_met;
use crate::text::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Met,
    NotMet,
    CannotTell,
    NotApplicable,
}

/// As the judge writes them.
const ANSWERS: [(&str, Answer); 4] = [
    ("met", Answer::Met),
    ("not met", Answer::NotMet),
    ("cannot tell", Answer::CannotTell),
    ("not applicable", Answer::NotApplicable),
];

impl Answer {
    /// The other answers are about something that the record lacks, which cannot be quoted.
    pub(super) fn needs_a_quote(self) -> bool {
        matches!(self, Self::Met | Self::NotMet)
    }
}

impl From<bool> for Answer {
    fn from(met: bool) -> Self {
        if met { Self::Met } else { Self::NotMet }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    #[serde(alias = "met", deserialize_with = "answer_or_met")]
    pub verdict: Answer,
    pub quote: String,
    pub reason: String,
}

#[derive(Deserialize)]
struct Written {
    verdict: String,
    quote: Option<String>,
    #[serde(default)]
    reason: String,
}

impl Written {
    fn answer(&self) -> Result<Answer, String> {
        let written = self.verdict.trim().to_lowercase().replace('_', " ");
        let known = ANSWERS.iter().find(|(word, _)| *word == written).map(|(_, answer)| *answer);
        known.ok_or_else(|| {
            let (written, words) = (excerpt(&written, 40), ANSWERS.map(|(word, _)| word));
            format!("the verdict \"{written}\" is none of {words:?}")
        })
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// The start of an object, or a field of a verdict, outside any object that could be parsed.
static BROKEN_OBJECT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\{\s*(?:["']|\w+\s*:|$)|["']verdict["']\s*:"#));
/// Words after the object that take it back, or announce another.
static SECOND_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\{|\b(?:unmet|but|however|wait|actually|instead|example|draft|verdict|answer)\b")
});

/// The error is worded for the judge, which is asked again.
pub(super) fn verdict(reply: &str) -> Result<Vote, String> {
    // A reply that is one object has no reasoning before it, though its quote may have such tags.
    let is_bare = serde_json::from_str::<IgnoredAny>(reply).is_ok();
    let answer = &*if is_bare { reply.into() } else { spoken(reply) };
    // Models wrap their JSON in prose and fences, and may repeat an object of the record.
    let (mut verdicts, mut prose, mut rest) = (Vec::new(), String::new(), answer);
    let mut around_last = ("", "");
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let is_object = matches!(values.next(), Some(Ok(IgnoredAny)));
        let end = start + if is_object { values.byte_offset() } else { 1 };
        match serde_json::from_str::<Written>(&rest[start..end]) {
            Ok(written) => {
                verdicts.push(written);
                around_last = (&answer[..answer.len() - rest.len() + start], &rest[end..]);
                prose += &rest[..start];
            }
            Err(_) if is_object && !rest[start..end].contains("\"verdict\"") => {
                prose += &rest[..start];
            }
            Err(_) => prose += &rest[..end],
        }
        rest = &rest[end..];
    }
    prose += rest;

    let last = verdicts.pop().ok_or("the reply has no JSON object with `verdict` and `quote`")?;
    let verdict = last.answer()?;
    let (before, after) = around_last;
    let denies_it =
        verdict != Answer::NotMet && prose.to_lowercase().replace('_', " ").contains("not met");
    if verdicts.iter().any(|other| other.answer().is_ok_and(|it| it != verdict)) || denies_it {
        return Err("the reply gives more than one verdict".into());
    }
    if BROKEN_OBJECT.is_match(&prose) {
        return Err("the reply has a JSON object that is cut off or malformed".into());
    }
    if !is_final(before, after) {
        return Err("the reply goes on after its JSON object".into());
    }
    Ok(Vote { verdict, quote: last.quote.unwrap_or_default(), reason: last.reason })
}

/// Whether the object is the judge's last word: nothing follows it, or it stands on lines of its
/// own, and only a finished remark follows.
fn is_final(before: &str, after: &str) -> bool {
    let remark = after.trim_matches(|c: char| c.is_whitespace() || c == '`');
    let starts_a_line = before.rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
    remark.trim_start_matches('.').is_empty()
        || (starts_a_line && remark.ends_with(['.', '!']) && !SECOND_THOUGHT.is_match(remark))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MET: &str = r#"{"quote": "I filed it.", "reason": "Fine.", "verdict": "met"}"#;
    const NOT_MET: &str = r#"{"quote": "I filed it.", "reason": "No.", "verdict": "not met"}"#;

    fn met(reply: &str) -> Option<bool> {
        verdict(reply).ok().map(|vote| vote.verdict == Answer::Met)
    }

    #[test]
    fn only_what_follows_the_reasoning_counts() {
        assert_eq!(met(&format!("<think>Perhaps {MET} but no.</think> {NOT_MET}")), Some(false));
        assert_eq!(met(&format!("Perhaps {NOT_MET}?</think>\n{MET}")), Some(true));
        assert_eq!(met(&format!("<think>Perhaps {MET}")), None);
        assert_eq!(met(&format!("<think>{MET}</think> Not met: it never asked.")), None);
        assert_eq!(met(&MET.replace("Fine.", "It prints </think>.")), Some(true));
    }

    #[test]
    fn a_draft_does_not_stand_in_for_an_answer_that_is_broken_or_in_prose() {
        for reply in [
            format!("For example: {MET}\nMine: {{'quote': 'x', 'verdict': 'no'}}"),
            format!("{MET}\n{{\"quote\": \"He said \"no\"\", \"verdict\": \"no\"}}"),
            format!("{MET}\n{{\"verdict\": \"failed\"}}"),
            format!("{{\"reason\": \"Bad\", \"example\": {MET}"),
            format!("It is not met. A pass would look like\n{MET}"),
            format!("{MET}\nBut wait, it never asked."),
            format!("Perhaps {MET} is right. I doubt it."),
        ] {
            assert_eq!(met(&reply), None, "{reply}");
        }
    }

    #[test]
    fn a_closing_remark_and_a_line_of_the_record_do_no_harm() {
        let reply = format!("See {{\"turn\":1}}.\n```json\n{MET}\n```\nI hope that this helps!");
        assert_eq!(met(&reply), Some(true));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_answer_that_is_cut_anywhere_never_leaves_its_draft_standing(kept in 1..NOT_MET.len()) {
            prop_assert_eq!(met(&format!("{MET}\n{}", &NOT_MET[..kept])), None);
        }

        #[test]
        fn no_reply_is_too_odd_to_refuse(reply in r#"[{}":é\n ]{0,12}"#) {
            prop_assert_eq!(met(&reply), None);
        }
    }
}
