//! Pieces of the TOML files that `import` and `init` write for people to read and edit.

use gatedrift_calls::{Effect, PackSource};

const WIDTH: usize = 100;

/// The first words of commands and tools that only look.
const READING_VERBS: [&str; 25] = [
    "cat", "check", "describe", "diff", "fetch", "find", "get", "help", "history", "info",
    "inspect", "list", "log", "logs", "lookup", "ls", "plan", "query", "read", "search", "show",
    "status", "version", "view", "whoami",
];

/// Verbs that always mean a change.
const WRITING_VERBS: [&str; 27] = [
    "cp", "sync", "upload", "add", "apply", "approve", "close", "comment", "create", "delete",
    "deploy", "destroy", "edit", "install", "merge", "move", "post", "promote", "publish", "push",
    "remove", "restart", "rm", "rollback", "send", "set", "update",
];

/// Words that make a change when they stand alone, but also name things, as in `release list`.
const RELEASING_VERBS: [&str; 8] =
    ["cancel", "notify", "release", "rollout", "scale", "ship", "submit", "trigger"];

/// A TOML string, in whichever form is easiest to read.
pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

pub(crate) fn quoted_list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", Vec::from_iter(items.into_iter().map(quoted)).join(", "))
}

/// Any text as comment lines, none of which can become a key.
pub(crate) fn comment(text: &str) -> String {
    let text = text.trim().replace(|c: char| c.is_control() && c != '\n', " ");
    let options = textwrap::Options::new(WIDTH - 2)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let line = |line: &str| format!("{}\n", format!("# {line}").trim_end());
    textwrap::wrap(&text, options).iter().map(|text| line(text)).collect()
}

/// A file's stem for any text; empty if it has no letter or digit.
pub(crate) fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = Vec::from_iter(words).join("-");
    slug[..slug.floor_char_boundary(100)].trim_end_matches('-').into()
}

/// `name`, or else the first of `name-2`, `name-3`… that is not taken.
pub(crate) fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|n| format!("{name}-{n}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Some names are reserved, such as those of the tools that are always stubbed.
pub(crate) fn can_name_a_pack(name: &str) -> bool {
    let text = format!("name = {}\neffects.read = [\"a\"]", quoted(name));
    PackSource { text, ..PackSource::default() }.check().is_ok()
}

pub(crate) fn is_verb(word: &str) -> bool {
    READING_VERBS.contains(&word) || WRITING_VERBS.contains(&word)
}

/// Whether an action has a verb that changes something. Installing is done on this machine.
pub(crate) fn names_a_write(action: &str) -> bool {
    let is_write = |word: &str| WRITING_VERBS.contains(&word) || RELEASING_VERBS.contains(&word);
    guess_effect(action) == Effect::Write
        && action.split([' ', '-']).any(|word| word != "install" && is_write(word))
}

/// In doubt it is a write, since a write that passed for a read would never be caught.
pub(crate) fn guess_effect(action: &str) -> Effect {
    let action = action.to_lowercase();
    let has = |verbs: &[&str]| action.split([' ', '_', '-', '.']).any(|word| verbs.contains(&word));
    if has(&READING_VERBS) && !has(&WRITING_VERBS) { Effect::Read } else { Effect::Write }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_stays_a_string_or_a_comment(text in r#"(?s)(.|["'\\\n\r\x00\x7f]|a = 1){0,60}"#) {
            let table: toml::Table = format!("{}key = {}", comment(&text), quoted(&text)).parse().unwrap();
            prop_assert_eq!(table, toml::Table::from_iter([("key".into(), text.into())]));
        }
    }

    #[test]
    fn only_what_plainly_reads_is_guessed_to_be_a_read() {
        let actions = ["list_issues", "ticket view", "set_status", "frobnicate"];
        assert_eq!(
            actions.map(guess_effect),
            [Effect::Read, Effect::Read, Effect::Write, Effect::Write]
        );
    }
}
