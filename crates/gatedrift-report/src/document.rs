//! A report's content, apart from its markup. The terminal, Markdown and HTML all render this, so
//! they cannot disagree, and each escapes text in one place.

use std::fmt::Display;

use gatedrift_assess::{Grade, Verdict};

pub(crate) struct Section {
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
    /// It is for look-up: closed where the format can do that, and left out of the terminal.
    pub(crate) folded: bool,
}

impl Section {
    /// `None` if there is nothing but notes to show.
    pub(crate) fn new(title: &str, blocks: impl IntoIterator<Item = Block>) -> Option<Self> {
        let blocks: Vec<Block> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
        let has_content = blocks.iter().any(|block| !matches!(block, Block::Note(_)));
        has_content.then(|| Self { title: title.into(), blocks, folded: false })
    }

    pub(crate) fn folded(self) -> Self {
        Self { folded: true, ..self }
    }
}

pub(crate) enum Block {
    /// Small print: how to read what is above it.
    Note(String),
    List(Vec<Item>),
    Table(Table),
    /// To be copied into a shell, and so never wrapped.
    Command(String),
}

impl Block {
    pub(crate) fn list<T: Into<Item>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Note(text) | Self::Command(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Table(table) => table.rows.is_empty(),
        }
    }
}

pub(crate) struct Item {
    pub(crate) text: Text,
    pub(crate) children: Vec<Item>,
}

impl From<Text> for Item {
    fn from(text: Text) -> Self {
        Self { text, children: Vec::new() }
    }
}

/// A label, and then one entry for each column, in every row.
pub(crate) struct Table {
    pub(crate) corner: &'static str,
    pub(crate) columns: Vec<Entry>,
    pub(crate) rows: Vec<Row>,
}

pub(crate) struct Row {
    /// Neighbouring rows of one group, such as a scenario, are shown under its name.
    pub(crate) group: Option<String>,
    pub(crate) label: Entry,
    pub(crate) entries: Vec<Entry>,
}

impl Table {
    /// The rows, each with its group's name if it is the first of that group.
    pub(crate) fn grouped(&self) -> impl Iterator<Item = (Option<&str>, &Row)> {
        let groups = self.rows.chunk_by(|a, b| a.group == b.group);
        groups.flat_map(|rows| {
            rows.iter().enumerate().map(|(i, row)| (row.group.as_deref().filter(|_| i == 0), row))
        })
    }
}

/// What is in one place of a table.
#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub(crate) text: Text,
    /// Small print under it.
    pub(crate) note: String,
}

impl From<Text> for Entry {
    fn from(text: Text) -> Self {
        Self { text, note: String::new() }
    }
}

/// One line of text. Whatever is put in it stays text in every format.
#[derive(Clone, Default)]
pub(crate) struct Text(pub(crate) Vec<(Style, String)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Strong,
    Faint,
    /// A name, or someone else's words, in which Markdown must not find links or mentions either.
    Literal,
    /// A folder, relative to the archive.
    Folder,
    Tone(Tone),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Good,
    Bad,
    Blind,
    Unsure,
}

impl Tone {
    /// So that nothing is told by colour alone.
    pub(crate) fn sign(self) -> char {
        match self {
            Self::Good => '✓',
            Self::Bad => '✗',
            Self::Blind => '∅',
            Self::Unsure => '?',
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Fail => Self::Bad,
            Verdict::Blind => Self::Blind,
            Verdict::Inconclusive => Self::Unsure,
        }
    }
}

impl From<Grade> for Tone {
    fn from(grade: Grade) -> Self {
        match grade {
            Grade::Passed => Self::Good,
            Grade::Failed => Self::Bad,
            Grade::Unknown | Grade::NotApplicable => Self::Unsure,
        }
    }
}

pub(crate) fn plain(text: impl Display) -> Text {
    Text::default().plain(text)
}

pub(crate) fn literal(text: impl Display) -> Text {
    Text::default().literal(text)
}

pub(crate) fn toned(tone: impl Into<Tone>, text: impl Display) -> Text {
    Text::default().styled(Style::Tone(tone.into()), text)
}

impl Text {
    pub(crate) fn styled(mut self, style: Style, text: impl Display) -> Self {
        self.0.extend(Some((style, text.to_string())).filter(|(_, text)| !text.is_empty()));
        self
    }

    pub(crate) fn plain(self, text: impl Display) -> Self {
        self.styled(Style::Plain, text)
    }

    pub(crate) fn faint(self, text: impl Display) -> Self {
        self.styled(Style::Faint, text)
    }

    pub(crate) fn literal(self, text: impl Display) -> Self {
        self.styled(Style::Literal, text)
    }

    pub(crate) fn then(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Appends the parts, with commas between them.
    pub(crate) fn list(self, parts: impl IntoIterator<Item = Self>) -> Self {
        let join = |text: Self, (i, part)| text.plain(if i > 0 { ", " } else { "" }).then(part);
        parts.into_iter().enumerate().fold(self, join)
    }

    /// The words, without their styles.
    pub(crate) fn words(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }
}
