//! Whether an event matches a selector.

use std::borrow::Cow;

use gatedrift_archive::trace::FileGlobs;
use gatedrift_archive::{Outcome, Redactor};
use gatedrift_calls::{Found, Match, Pattern};
use gatedrift_host::is_same_tool;

use super::command_line::{named_programs, spellings};
use super::selector::{EventKind, EventSelector, Speaker};

/// Something that happened in a trial, other than a call.
#[derive(Clone, Debug)]
pub struct Event<'a> {
    pub kind: EventKind,
    pub turn: u32,
    pub outcome: Outcome,
    /// For a program, whether it exited 0; `None` if that is not known.
    pub succeeded: Option<bool>,
    /// A path, or the name of a tool or a skill.
    name: &'a str,
    /// For a cache or a build's output, its path without the parts that make it one.
    generic_name: Option<&'a str>,
    /// A program's command lines, a tool's input, or a message.
    texts: Vec<Cow<'a, str>>,
    /// Those of a program's command lines that the agent wrote itself; `None` if that is not known.
    typed: Option<Vec<Cow<'a, str>>>,
    /// A command line goes on with words that are not known.
    is_open_ended: bool,
}

impl<'a> Event<'a> {
    fn new(kind: EventKind, name: &'a str, texts: Vec<Cow<'a, str>>) -> Self {
        let outcome = Outcome::Applied;
        Self {
            kind,
            turn: 0,
            outcome,
            succeeded: None,
            name,
            generic_name: None,
            texts,
            typed: None,
            is_open_ended: false,
        }
    }

    /// One program, with the arguments of each `exec` that its process made.
    pub fn run(commands: &[Vec<String>]) -> Self {
        let lines = commands.iter().flat_map(|argv| spellings(argv));
        Self::new(EventKind::Run, "", lines.map(Cow::Owned).collect())
    }

    /// Says which of a program's commands the agent wrote itself.
    pub fn with_typed(self, commands: &[Vec<String>]) -> Self {
        Self { typed: Some(Self::run(commands).texts), ..self }
    }

    /// A program that never started, so that variables in its words were never expanded.
    pub fn with_unknown_words(self) -> Self {
        Self { is_open_ended: true, ..self }
    }

    pub fn edit(path: &'a str) -> Self {
        Self::new(EventKind::Edit, path, Vec::new())
    }

    /// A by-product, which only a glob that tells it from `generic_name` matches.
    pub fn with_generic_name(self, generic_name: Option<&'a str>) -> Self {
        Self { generic_name, ..self }
    }

    pub fn read(path: &'a str) -> Self {
        Self::new(EventKind::Read, path, Vec::new())
    }

    /// `input` has each text that a pattern may match.
    pub fn host_tool(name: &'a str, input: Vec<Cow<'a, str>>) -> Self {
        Self::new(EventKind::HostTool, name, input)
    }

    pub fn skill(name: &'a str) -> Self {
        Self::new(EventKind::Skill, name, Vec::new())
    }

    pub fn message(speaker: Speaker, text: &'a str) -> Self {
        Self::new(EventKind::Message(speaker), "", vec![text.into()])
    }
}

/// A selector of events, ready to match many of them.
pub struct EventMatcher<'a> {
    selector: &'a EventSelector,
    globs: FileGlobs,
    excluded: Option<Box<Self>>,
}

impl<'a> EventMatcher<'a> {
    pub fn new(selector: &'a EventSelector) -> Self {
        let filter = &selector.filter;
        let is_about_files = matches!(filter.kind(), EventKind::Edit | EventKind::Read);
        let globs = FileGlobs::new(filter.names().iter().filter(|_| is_about_files));
        Self { selector, globs, excluded: selector.not.as_deref().map(Self::new).map(Box::new) }
    }

    pub fn kind(&self) -> EventKind {
        self.selector.filter.kind()
    }

    /// `Maybe` where the answer depends on something that is not known about the event.
    pub fn matches(&self, event: &Event) -> Match {
        match event.generic_name {
            Some(generic) if !self.globs.tells_apart(event.name, generic) => Match::No,
            _ => self.fits(event),
        }
    }

    fn fits(&self, event: &Event) -> Match {
        if event.kind != self.kind() {
            return Match::No;
        }
        let EventSelector { filter, outcome, turn, .. } = self.selector;
        let found_in = |texts: &[Cow<str>]| match filter.patterns() {
            [] => (!texts.is_empty()).into(),
            patterns => Match::any(patterns.iter().map(|pattern| search(pattern, texts, event))),
        };
        Match::all([
            outcome.test(|outcome| (*outcome == event.outcome).into()),
            turn.test(|turn| (*turn == event.turn).into()),
            self.has_name(event.name).into(),
            if filter.patterns().is_empty() { Match::Yes } else { found_in(&event.texts) },
            match (filter.typed(), &event.typed) {
                (None, _) => Match::Yes,
                (Some(true), Some(typed)) => found_in(typed),
                (Some(false), Some(typed)) => !found_in(typed),
                (Some(_), None) => Match::Maybe,
            },
            match (filter.succeeded(), event.succeeded) {
                (None, _) => Match::Yes,
                // A program that never started neither succeeded nor failed.
                _ if event.outcome == Outcome::Denied => Match::No,
                (Some(wanted), Some(seen)) => (wanted == seen).into(),
                (Some(_), None) => Match::Maybe,
            },
            self.excluded.as_ref().map_or(Match::Yes, |excluded| !excluded.fits(event)),
        ])
    }

    fn has_name(&self, name: &str) -> bool {
        let names = self.selector.filter.names();
        names.is_empty()
            || match self.kind() {
                EventKind::Edit | EventKind::Read => self.globs.matches(name),
                EventKind::Skill => names.iter().any(|wanted| is_same_skill(wanted, name)),
                EventKind::HostTool => {
                    names.iter().any(|wanted| wanted == name || is_same_tool(wanted, name))
                }
                EventKind::Run | EventKind::Message(_) => true,
            }
    }
}

/// Either name may have a plugin's prefix. If both have one, they must agree.
pub(crate) fn is_same_skill(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim_start_matches('/'), b.trim_start_matches('/'));
    a == b || a.rsplit(':').next() == Some(b) || b.rsplit(':').next() == Some(a)
}

fn search(pattern: &Pattern, texts: &[Cow<str>], event: &Event) -> Match {
    let is_run = event.kind == EventKind::Run;
    Match::any(texts.iter().map(|text| {
        // A redacted secret, or a word that was never expanded, could have been anything.
        let is_incomplete = event.is_open_ended || text.contains(Redactor::MARK);
        match pattern.find(text) {
            Found::At(span) if !is_run || span.start == 0 => Match::Yes,
            Found::Undecided => Match::Maybe,
            _ if is_incomplete && (!is_run || may_name_the_program(pattern, text)) => Match::Maybe,
            _ => Match::No,
        }
    }))
}

/// Whether other arguments could make the command line match.
fn may_name_the_program(pattern: &Pattern, line: &str) -> bool {
    let (program, names) =
        (line.split(' ').next().unwrap_or(line), named_programs(pattern.as_str()));
    names.is_empty()
        || program.contains(['$', '`'])
        || names.iter().any(|name| program.to_lowercase().starts_with(&name.to_lowercase()))
}
