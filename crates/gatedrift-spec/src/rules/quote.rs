//! Finds a quote in a file by its words, so that case, punctuation, wrapping and markup do not count.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::parts::{PartKind, TextPart, text_parts};
use crate::source::Source;
use crate::source::front_matter::FrontMatter;

/// What makes a line part of a list or a quotation.
const MARKERS: &str = r"(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]))+";

/// Each word in lower case, with its offset.
fn words(markdown: &str) -> impl Iterator<Item = (usize, String)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        // A reader sees neither a line's markers nor a link's target, and so may not quote them.
        let markup = format!(r"^{MARKERS}|\]\([^)\s]*\)|</?[\w-]+>");
        // These scripts put no space between words.
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}";
        let word =
            format!(r"[\p{{L}}&&[{unspaced}]]|[\p{{L}}\p{{M}}\p{{N}}--[{unspaced}]]+|[<>=+%]");
        Regex::new(&format!("(?m){markup}|({word})")).expect("a valid regex")
    });
    let found = TOKEN.captures_iter(markdown).filter_map(|token| token.get(1));
    found.map(|word| (word.start(), word.as_str().to_lowercase()))
}

/// A file of rules, ready to be searched.
pub(super) struct RuleFile {
    pub source: Arc<Source>,
    pub parts: Vec<TextPart>,
    words: Vec<String>,
    /// For each word, the position of the innermost part that holds it.
    owners: Vec<Option<usize>>,
}

/// One place at which a file has a quote.
pub(super) struct Occurrence {
    /// The positions of the parts that it runs through.
    pub parts: BTreeSet<usize>,
    /// It has every word of those parts.
    pub is_whole: bool,
}

impl RuleFile {
    pub(super) fn new(source: Arc<Source>) -> Self {
        let parts = text_parts(&source);
        let (offsets, words): (Vec<_>, Vec<_>) = words(&source.text).unzip();
        let mut owners = vec![None; words.len()];
        for (position, part) in parts.iter().enumerate() {
            let [start, end] = [part.span.start, part.span.end]
                .map(|offset| offsets.partition_point(|&word| word < offset));
            owners[start..end].fill(Some(position));
        }
        Self { source, parts, words, owners }
    }

    pub(super) fn find(&self, quote: &str) -> Vec<Occurrence> {
        let quote = Vec::from_iter(words(quote).map(|(_, word)| word));
        let occurrence = |Range { start, end }| {
            let parts = BTreeSet::from_iter(self.owners[start..end].iter().flatten().copied());
            let goes_on = |word: Option<usize>| {
                word.and_then(|word| *self.owners.get(word)?).is_some_and(|it| parts.contains(&it))
            };
            let is_whole = !goes_on(usize::checked_sub(start, 1)) && !goes_on(Some(end));
            Occurrence { parts, is_whole }
        };
        let windows = self.words.windows(quote.len().max(1)).enumerate();
        let starts = windows.filter(|(_, window)| **window == quote).map(|(start, _)| start);
        starts.map(|start| occurrence(start..start + quote.len())).collect()
    }

    /// A part's words on one line, up to the first part inside it. For the front matter, they are
    /// its description.
    pub(super) fn own_text(&self, position: usize) -> String {
        // In the middle of a line they would be taken for words, and the text could not be quoted.
        static LATER_MARKERS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!(r"\n{MARKERS}")).expect("a valid regex"));
        let TextPart { kind, span, .. } = &self.parts[position];
        let next = self.parts.get(position + 1).map(|next| next.span.start);
        let end = next.filter(|next| *next > span.start).unwrap_or(span.end).min(span.end);
        let keys = (*kind == PartKind::FrontMatter).then(|| FrontMatter::of(&self.source).keys);
        let description = keys.as_ref().and_then(|keys| keys.get("description")?.as_str());
        let text = description.unwrap_or(&self.source.text[span.start..end]);
        Vec::from_iter(LATER_MARKERS.replace_all(text, " ").split_whitespace()).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The ids of the parts at each place that has the quote.
    fn found(text: &str, quote: &str) -> Vec<String> {
        let file = RuleFile::new(Source::new("SKILL.md", text));
        let ids = |it: Occurrence| {
            Vec::from_iter(it.parts.iter().map(|&part| &*file.parts[part].id)).join("+")
        };
        file.find(quote).into_iter().map(ids).collect()
    }

    #[test]
    fn a_quote_may_be_copied_from_the_file_or_from_the_rendered_page() {
        let text = "\u{feff}# T\r\n\r\n> 1. **Don’t** run `git push`\r\n>    before the [“lint” \
                    step](ci.md) is _green_.\r\n";
        for quote in [
            "Don't run git push before the \"lint\" step is green",
            "**Don’t** run `git push` before the [“lint” step](ci.md)",
            "1. don't RUN\n  git push",
        ] {
            assert_eq!(found(text, quote), ["rule-1"], "{quote}");
        }
        assert_eq!(RuleFile::new(Source::new("a.md", text)).own_text(2).matches('>').count(), 1);
        assert_eq!(found("- コミットの前にテストを実行する。", "テストを実行"), ["rule-1"]);
    }

    #[test]
    fn a_changed_word_number_or_sign_is_another_rule() {
        let text = "- Ask at most 30 questions.\n- Keep files < 500 lines.\n- Do not push.";
        for quote in ["at most 3", "files > 500", "Do push", "…", ""] {
            assert_eq!(found(text, quote), [""; 0], "{quote}");
        }
    }

    #[test]
    fn a_quote_belongs_to_the_innermost_parts_that_it_runs_through() {
        let text = "---\ndescription: Ships it\n---\n# No force\n\nIntro.\n\n- Git\n  - Pull\n  \
                    - Push\n\n  At last.\n\n```\nmake\n```\n";
        for (quote, parts) in [
            ("ships it", "front-matter"),
            ("no force", "section-1"),
            ("intro", "paragraph-1"),
            ("pull", "rule-2"),
            ("pull, push", "rule-2+rule-3"),
            ("at last", "rule-1"),
            ("make", "paragraph-2"),
        ] {
            assert_eq!(found(text, quote), [parts], "{quote}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn the_text_that_is_shown_for_a_part_finds_that_part(
            text in "(# |- |> |\t|  |é |go |\\*|\n|\n\n|```|---){0,24}"
        ) {
            let file = RuleFile::new(Source::new("SKILL.md", &text));
            for &part in file.owners.iter().flatten() {
                let shown = file.own_text(part);
                prop_assert!(words(&shown).next().is_none() || !file.find(&shown).is_empty());
            }
        }
    }
}
