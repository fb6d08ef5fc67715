//! Reads a model's reply: the files that it sends, and the rules that it leaves out.

use std::sync::LazyLock;

use regex::Regex;

static FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s*<file path="([^"]*)">\s*$"#).expect("a valid regex"));
static LEFT_OUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<left-out rules?="([^"]*)">([^<]*(?:<[^/][^<]*)*)</left-out>"#)
        .expect("a valid regex")
});

#[derive(Debug, Default, PartialEq)]
pub(super) struct Contents {
    /// Each path, as the model wrote it, with its text.
    pub files: Vec<(String, String)>,
    /// The paths of the files that were cut off, and not sent again.
    pub unfinished: Vec<String>,
    /// Each rule's number in the request, with the reason.
    pub left_out: Vec<(usize, String)>,
}

impl Contents {
    pub(super) fn of(reply: &str) -> Self {
        let (mut contents, mut prose) = (Self::default(), String::new());
        let mut open: Option<(String, Vec<&str>)> = None;
        for line in reply.lines() {
            if let Some(tag) = FILE.captures(line) {
                let cut_off = open.replace((tag[1].into(), Vec::new()));
                contents.unfinished.extend(cut_off.map(|(path, _)| path));
            } else if let Some((path, body)) = open.take_if(|_| line.trim() == "</file>") {
                contents.unfinished.retain(|other| *other != path);
                contents.files.push((path, unfenced(&body)));
            } else if let Some((_, body)) = &mut open {
                body.push(line);
            } else {
                prose.extend([line, "\n"]);
            }
        }
        contents.unfinished.extend(open.map(|(path, _)| path));
        for (_, [numbers, reason]) in LEFT_OUT.captures_iter(&prose).map(|it| it.extract()) {
            let reason = Vec::from_iter(reason.split_whitespace()).join(" ");
            let numbers = numbers.split([' ', ',']).filter_map(|it| it.parse().ok());
            contents.left_out.extend(numbers.map(|number| (number, reason.clone())));
        }
        contents
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.left_out.is_empty()
    }
}

/// Models put a code fence around a file even when they are told not to.
fn unfenced(lines: &[&str]) -> String {
    let is_fence = |line: &&str| line.starts_with("```");
    let lines = match lines {
        [first, inner @ .., "```"] if is_fence(first) && !inner.iter().any(is_fence) => inner,
        _ => lines,
    };
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn files_and_reasons_are_found_among_prose_and_a_file_that_was_cut_off_is_not_kept() {
        let reply = "<file path=\"a.toml\">\nb\nAgain:\r\n<file path=\"a.toml\">\r\n```toml\r\n  b = 1\r\n```\r\n</file>\n\
                     <file path=\"a/x\">\n<left-out rules=\"9\">Text.</left-out>\n</file>\n\
                     <left-out rules=\"2, 4\">No\n  <order>.</left-out>\n<file path=\"c.toml\">\nd =";
        let files = [("a.toml", "  b = 1\n"), ("a/x", "<left-out rules=\"9\">Text.</left-out>\n")];
        let expected = Contents {
            files: files.map(|(path, text)| (path.into(), text.into())).into(),
            unfinished: vec!["c.toml".into()],
            left_out: [2, 4].map(|number| (number, "No <order>.".into())).into(),
        };
        assert_eq!(Contents::of(reply), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_file_comes_through_whatever_is_said_before_it(
            prose in "(é|\n|```|</file>|<left-out rules=\"1\">|<file| ){0,12}",
            text in "((é| |<file path=\"b\">|`){0,4}x\n){0,4}",
        ) {
            let contents = Contents::of(&format!("{prose}\n<file path=\"a\">\n{text}</file>"));
            prop_assert_eq!(contents.files, [("a".to_owned(), text)]);
        }
    }
}
