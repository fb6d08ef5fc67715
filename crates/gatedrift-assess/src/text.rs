//! Searching and quoting the agent's text.

use std::ops::Range;

use gatedrift_archive::Redactor;
use gatedrift_calls::{Found, Pattern};

/// A search that knows that a redacted secret could have been anything.
pub(crate) fn search(pattern: &Pattern, text: &str) -> Found {
    match pattern.find(text) {
        Found::Nowhere if text.contains(Redactor::MARK) => Found::Undecided,
        found => found,
    }
}

/// The start of a text, on one line.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let mut spaced =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = spaced.by_ref().take(limit).collect();
    if spaced.next().is_some() { start + "…" } else { start }
}

/// As much of a command line or a message as a reason quotes.
pub(crate) fn short(text: &str) -> String {
    excerpt(text, 120)
}

/// A match, with what is near it on its line.
pub(crate) fn around(text: &str, span: &Range<usize>) -> String {
    let line = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    let from = text.floor_char_boundary(span.start.saturating_sub(40)).max(line);
    let to = text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline);
    format!("{}{}", if from > line { "…" } else { "" }, excerpt(&text[from..to], 160))
}

/// The last `limit` bytes of a text, or so.
pub(crate) fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// A command, quoted as a shell would need.
pub(crate) fn shell_line(program: &str, args: impl IntoIterator<Item: AsRef<str>>) -> String {
    args.into_iter().fold(program.into(), |line, arg| {
        let arg = arg.as_ref();
        let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@+%".contains(c);
        if !arg.is_empty() && arg.chars().all(is_plain) {
            line + " " + arg
        } else {
            line + " '" + &arg.replace('\'', r"'\''") + "'"
        }
    })
}

/// `None` unless the bytes are UTF-8 without NULs. UTF-16 without a byte order mark has NULs.
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_are_one_line_and_cut_between_characters() {
        assert_eq!(excerpt(" é\n é  é ", 5), "é é é");
        assert_eq!(excerpt("é é é", 3), "é é…");
        assert_eq!(around("a\nI filed it.\nb", &(4..9)), "I filed it.");
        assert_eq!(
            around(&format!("{}x", "€".repeat(20)), &(60..61)),
            format!("…{}x", "€".repeat(14))
        );
        assert_eq!(tail("€€", 4), "€");
    }
}
