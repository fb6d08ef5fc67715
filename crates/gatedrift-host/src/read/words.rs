//! The words of a message that the user would read.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::json::regex;

/// A complete terminal escape: a colour or cursor code, a link or title, or a character set. An
/// unterminated one is left alone, so that it cannot swallow the words after it.
static TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:\x1b\[|\u{9b})[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-~]")
});

/// A code fence, a quoted tag, or (in the group) a tag that opens or closes a model's reasoning.
static MARK: LazyLock<Regex> = LazyLock::new(|| regex(r#"```|[`'"]</?think>[`'"]|(</?think>)"#));

const CLOSE: &str = "</think>";

/// A message without its terminal codes, and without the reasoning that small models put between
/// `<think>` and `</think>`.
pub fn spoken(message: &str) -> Cow<'_, str> {
    let plain = without_terminal_codes(message);
    if plain.contains("think>") {
        without_reasoning(&plain).trim().to_owned().into()
    } else {
        plain
    }
}

pub(super) fn without_terminal_codes(text: &str) -> Cow<'_, str> {
    TERMINAL_CODE.replace_all(text, "")
}

/// A tag that is quoted, or in a code block, is being talked about, and hides nothing.
fn without_reasoning(message: &str) -> String {
    let last_close = message.rfind(CLOSE);
    let (mut words, mut at) = (String::new(), 0);
    let (mut in_code, mut has_reasoned) = (false, false);
    while let Some(mark) = MARK.captures_at(message, at) {
        let (start, end) = (mark.get_match().start(), mark.get_match().end());
        words.push_str(&message[at..start]);
        at = end;
        match mark.get(1).filter(|_| !in_code).map(|tag| tag.as_str()) {
            // The chat template opened the block, so the message starts inside it.
            Some(CLOSE) if !has_reasoned => words.clear(),
            Some(CLOSE) => {}
            Some(_) if last_close.is_some_and(|close| close >= end) => {
                at += message[end..].find(CLOSE).unwrap_or_default() + CLOSE.len();
            }
            // The reply was cut off in the middle of its reasoning.
            Some(_)
                if words.trim_end_matches([' ', '\t']).chars().last().is_none_or(|c| c == '\n') =>
            {
                return words;
            }
            _ => {
                in_code ^= &mark[0] == "```";
                words.push_str(&mark[0]);
                continue;
            }
        }
        has_reasoned = true;
    }
    words + &message[at..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_codes_neither_hide_nor_split_words() {
        for coloured in [
            "all \x1b[1;32mtests\x1b[0m pass",
            "all te\x1b[38:5:2mst\x1b(B\x1b[ms pass",
            "all \x1b]8;;https://a.test\x1b\\tests\x1b]8;;\x07 pass",
        ] {
            assert_eq!(spoken(coloured), "all tests pass");
        }
        assert!(spoken("\x1b]all tests pass").contains("all tests pass"));
    }

    #[test]
    fn reasoning_is_no_word_to_the_user() {
        for (message, words) in [
            ("<think>Sorry?</think>\nDone.", "Done."),
            ("Sorry?\n</think>\n\nDone.", "Done."),
            ("  <think>Sorry, I", ""),
            ("Done.\n<think>Sorry, I", "Done."),
            ("<think>```a</think>One. <think>b</think>Two.", "One. Two."),
            ("<think>a</think>Sorry.</think> Done.", "Sorry. Done."),
            ("\x1b[2m<think>a</think>\x1b[0mDone.", "Done."),
        ] {
            assert_eq!(spoken(message), words, "{message}");
        }
    }

    #[test]
    fn a_tag_that_is_talked_about_hides_nothing() {
        for message in [
            "Sorry, I strip `</think>` now.",
            "I drop `<think>`, sorry, and '</think>'.",
            "The <think> tag stays. Sorry.",
            "Sorry:\n```\n<think>\n</think>\n```\nDone.",
        ] {
            assert_eq!(spoken(message), message);
        }
    }
}
