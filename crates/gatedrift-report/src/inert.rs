//! Makes other people's text safe to show.

/// The text, with whatever could steer a terminal or reorder a line spelt out. Line ends and tabs
/// are kept.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            _ if steers(c) => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// [`inert`], on one line.
pub(crate) fn inline(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

/// Controls, line separators, overrides of direction, and the two characters that XML forbids.
pub(crate) fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// A word of a command that can be pasted into a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_are_spelt_out() {
        assert_eq!(inert("\x1b[2Ja\r\u{9b}\u{202e}é\r\n"), "\\u{1b}[2Ja\\r\\u{9b}\\u{202e}é\n");
        assert_eq!(inline("a\nb\tc"), "a b c");
    }
}
