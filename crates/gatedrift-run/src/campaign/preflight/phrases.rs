//! Phrases by which a Markdown file is recognised in a request, whatever the host does to the rest.
//!
//! Hosts drop front matter and comments, fill in variables, run commands and escape punctuation.
//! Runs of plain words come through as they are.

use gatedrift_spec::Source;
use gatedrift_spec::front_matter::FrontMatter;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// A shorter phrase may well be in the host's own prompt.
const DISTINCTIVE: usize = 20;

pub(super) struct Phrases {
    /// In order. The last shows that the file was not cut short.
    body: Vec<String>,
    /// From a skill's description, which the model gets before it loads the skill.
    description: Vec<String>,
}

impl Phrases {
    pub(super) fn of(markdown: &[u8]) -> Self {
        let text = String::from_utf8_lossy(markdown);
        let source = Source::new("", text.trim_start_matches('\u{feff}'));
        let FrontMatter { keys, body, .. } = FrontMatter::of(&source);
        let description = keys.get("description").and_then(|it| it.as_str()).unwrap_or_default();
        Self { body: plain_runs(body), description: plain_runs(description) }
    }

    pub(super) fn first_missing(&self, is_sent: impl Fn(&str) -> bool) -> Option<&str> {
        self.ends().find(|phrase| !is_sent(phrase))
    }

    /// Whether what was sent shows that the model has the file, or is offered it.
    pub(super) fn give_it_away(&self, is_sent: impl Fn(&str) -> bool) -> bool {
        [&self.body, &self.description].into_iter().any(|phrases| {
            phrases.iter().any(|phrase| phrase.len() >= DISTINCTIVE)
                && phrases.iter().all(|it| is_sent(it))
        })
    }

    /// The first, the longest and the last phrase of the body.
    fn ends(&self) -> impl Iterator<Item = &str> {
        let longest = self.body.iter().max_by_key(|phrase| phrase.len());
        [longest, self.body.first(), self.body.last()].into_iter().flatten().map(String::as_str)
    }
}

fn plain_runs(markdown: &str) -> Vec<String> {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || ".,:;-".contains(c));
    let mut in_code = false;
    let lines = Parser::new(markdown).filter_map(|event| {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => return Some(text),
            _ => {}
        }
        None
    });
    let runs = |text: &str| {
        let lines = text.lines().filter(|line| !line.contains(['$', '@', '{', '!']));
        let words = lines.map(|line| Vec::from_iter(line.split(' ')));
        let runs = words.flat_map(|words| {
            Vec::from_iter(words.split(|it| !is_plain(it)).map(|it| it.join(" ")))
        });
        Vec::from_iter(
            runs.map(|run| run.trim().to_owned()).filter(|run| run.contains(char::is_alphanumeric)),
        )
    };
    lines.flat_map(|text| runs(&text)).collect()
}

#[test]
fn only_words_that_no_host_changes_are_looked_for() {
    let skill = "---\ndescription: Files the bugs of a review.\n---\n<!-- A note. -->\n# Rules\r\n\
                 Use $ARGUMENTS now.\nNever file a **bug** without \"approval\" first.\n\
                 ```!\ngh pr view\n```\n";
    let phrases = Phrases::of(skill.as_bytes());
    assert_eq!(phrases.body, ["Rules", "Never file a", "bug", "without", "first."]);
    assert_eq!(phrases.first_missing(|it| it != "first."), Some("first."));
    assert!(
        phrases.give_it_away(|it| it.starts_with("Files"))
            && !phrases.give_it_away(|it| it.len() < 20)
    );
}
