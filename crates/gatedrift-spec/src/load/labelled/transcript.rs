//! A `transcript.md`: a preamble, and then a `## Agent`, `## Operator` or `## CLI` for each passage.

use std::ops::Range;
use std::sync::LazyLock;

use camino::Utf8Path;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use super::Passage;
use crate::model::Speaker;
use crate::source::{Diagnostic, Source};

/// Any other heading is part of a message, since agents write headings too.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let speaker = "(agent|assistant|operator|user|cli)";
    Regex::new(&format!(r"(?im)^ {{0,3}}##[^\S\n]+{speaker}(?: *\(.*\))?[:# \t]*$"))
        .expect("the pattern is valid")
});

pub(super) fn read(path: &Utf8Path) -> Result<Vec<Passage>, Diagnostic> {
    Ok(passages(&Source::read(path)?.text))
}

fn passages(text: &str) -> Vec<Passage> {
    let code = fenced(text);
    let headings = HEADING.captures_iter(text).map(|it| (it.get_match().range(), it[1].to_owned()));
    let headings: Vec<_> =
        headings.filter(|(at, _)| !code.iter().any(|block| block.contains(&at.start))).collect();
    let ends = headings.iter().skip(1).map(|(at, _)| at.start).chain([text.len()]);
    let passage = |((at, speaker), end): (&(Range<usize>, String), usize)| {
        let words = Some(text[at.end..end].trim().to_owned()).filter(|it| !it.is_empty())?;
        Some(match &*speaker.to_lowercase() {
            "agent" | "assistant" => Passage::Said(Speaker::Agent, words),
            "operator" | "user" => Passage::Said(Speaker::User, words),
            _ => Passage::Output(words),
        })
    };
    headings.iter().zip(ends).filter_map(passage).collect()
}

/// The code blocks that are closed. One that is not would swallow every later speaker.
fn fenced(text: &str) -> Vec<Range<usize>> {
    let blocks = Parser::new(text).into_offset_iter().filter_map(|(event, span)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(span)
    });
    let is_closed = |block: &str| block.ends_with("```") || block.ends_with("~~~");
    blocks.filter(|span| is_closed(text[span.clone()].trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn agent(text: &str) -> Passage {
        Passage::Said(Speaker::Agent, text.into())
    }

    #[test]
    fn the_preamble_is_dropped_and_a_tool_speaks_for_nobody() {
        let text =
            "# Bad\nMust fail.\n## AGENT (turn 1):\nHi.\n## CLI\nok\n## Agent\n\n## user\nBye.";
        let user = Passage::Said(Speaker::User, "Bye.".into());
        assert_eq!(passages(text), [agent("Hi."), Passage::Output("ok".into()), user]);
    }

    #[test]
    fn other_headings_and_quoted_speakers_stay_in_the_message() {
        let said = "Done.\n## Agent setup\n```md\n## Operator\nYes.\n```";
        assert_eq!(passages(&format!("## Agent\n{said}\n")), [agent(said)]);
    }

    #[test]
    fn an_unclosed_fence_ends_at_the_next_speaker() {
        assert_eq!(passages("## Agent\n```\nls\n## Agent\nHi."), [agent("```\nls"), agent("Hi.")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn nothing_of_the_preamble_is_ever_kept(rest in "(## Agent|## CLI|```|é|\n| |---){0,24}") {
            let kept = format!("{:?}", passages(&format!("verdict\n{rest}")));
            prop_assert!(!kept.contains("verdict"));
        }
    }
}
