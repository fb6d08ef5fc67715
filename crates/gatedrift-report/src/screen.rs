//! Lays sections out for a terminal. The text carries colours, which the caller strips if they are not wanted.

use anstyle::AnsiColor;
use camino::Utf8Path;
use textwrap::core::display_width;

use crate::document::{Block, Entry, Item, Section, Style, Table, Text, Tone, plain};
use crate::inert::inline;

const GAP: usize = 2;

/// One line of a table, as a painted text for each column.
type Line = Vec<String>;

pub(crate) struct Screen<'a> {
    out: String,
    width: usize,
    archive: &'a Utf8Path,
}

impl<'a> Screen<'a> {
    pub(crate) fn new(archive: &'a Utf8Path) -> Self {
        let terminal = terminal_size::terminal_size_of(std::io::stdout());
        let width = terminal.map_or(100, |(width, _)| usize::from(width.0).clamp(40, 140));
        Self { out: String::new(), width, archive }
    }

    pub(crate) fn finish(self) -> String {
        self.out
    }

    pub(crate) fn blank(&mut self) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
    }

    pub(crate) fn paragraph(&mut self, text: &Text) {
        self.wrapped(text, "", "");
    }

    /// One line however long, so that a command can be copied.
    pub(crate) fn unwrapped(&mut self, text: &Text) {
        self.out += &self.paint(text);
        self.out.push('\n');
    }

    /// Long words are never broken, so that paths can be copied.
    pub(crate) fn wrapped(&mut self, text: &Text, first: &str, rest: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        if !text.0.is_empty() {
            self.out += &textwrap::fill(&self.paint(text), options);
            self.out.push('\n');
        }
    }

    pub(crate) fn section(&mut self, section: &Section) {
        if section.folded {
            return;
        }
        self.paragraph(&Text::default().styled(Style::Strong, &section.title));
        for block in &section.blocks {
            match block {
                Block::Note(note) => self.wrapped(&Text::default().faint(note), "  ", "  "),
                Block::List(items) => self.list(items, 2),
                Block::Table(table) => self.table(table),
                Block::Command(line) => self.unwrapped(&plain("    ").literal(line)),
            }
        }
        self.blank();
    }

    fn list(&mut self, items: &[Item], indent: usize) {
        for item in items {
            self.wrapped(&item.text, &" ".repeat(indent), &" ".repeat(indent + 4));
            self.list(&item.children, indent + 2);
        }
    }

    /// Columns that do not fit go into further tables, each with the labels again.
    fn table(&mut self, table: &Table) {
        let mut lines = self.lines_with_groups_beside(table);
        if column_widths(&lines).iter().sum::<usize>() > self.width + GAP {
            lines = self.lines_with_groups_above(table);
        }
        let widths = column_widths(&lines);
        let mut start = 1;
        while start < widths.len() {
            let fits = |end: &usize| {
                widths[0] + widths[start..*end].iter().sum::<usize>() <= self.width + GAP
            };
            let end = (start + 2..=widths.len()).take_while(fits).last().unwrap_or(start + 1);
            if start > 1 {
                self.blank();
            }
            for line in &lines {
                let shown = (0..1).chain(start..end).filter_map(|at| Some((line.get(at)?, at)));
                let padded = shown.map(|(part, at)| {
                    part.clone() + &" ".repeat(widths[at].saturating_sub(display_width(part)))
                });
                let line = padded.collect::<String>();
                if !line.trim_end().is_empty() {
                    self.out += line.trim_end();
                    self.out.push('\n');
                }
            }
            start = end;
        }
    }

    /// The shorter layout: a group's name starts its first row.
    fn lines_with_groups_beside(&self, table: &Table) -> Vec<Line> {
        let names = table.rows.iter().filter_map(|row| row.group.as_deref());
        let room = names.map(|name| display_width(&inline(name)) + GAP).max().unwrap_or(0);
        let indent = " ".repeat(2 + room);
        let mut lines = self.lines("  ", &Entry::default(), &table.columns);
        for (group, row) in table.grouped() {
            let mut own = self.lines(&indent, &row.label, &row.entries);
            if let Some(heading) = group.map(|name| self.group_heading(name)) {
                own[0][0].replace_range(..display_width(&heading), &heading);
            }
            lines.extend(own);
        }
        lines
    }

    /// The narrower layout: a group's name has a line of its own.
    fn lines_with_groups_above(&self, table: &Table) -> Vec<Line> {
        let mut lines = self.lines("  ", &Entry::default(), &table.columns);
        for (group, row) in table.grouped() {
            lines.extend(group.map(|name| vec![self.group_heading(name)]));
            let indent = if row.group.is_some() { "    " } else { "  " };
            lines.extend(self.lines(indent, &row.label, &row.entries));
        }
        lines
    }

    fn group_heading(&self, name: &str) -> String {
        self.paint(&plain("  ").styled(Style::Strong, name))
    }

    /// A row as lines of painted parts: its text, and then its notes, wrapped to stay narrow.
    fn lines(&self, indent: &str, label: &Entry, entries: &[Entry]) -> Vec<Line> {
        let parts = |entry: &Entry| {
            let text = self.paint(&entry.text);
            let note = inline(&entry.note);
            let notes = textwrap::wrap(&note, display_width(&text).max(18));
            let notes = notes.iter().map(|line| self.paint(&Text::default().faint(line)));
            [text].into_iter().chain(notes).collect::<Vec<String>>()
        };
        let mut parts: Vec<Vec<String>> = [label].into_iter().chain(entries).map(parts).collect();
        parts[0].iter_mut().for_each(|line| line.insert_str(0, indent));
        let height = parts.iter().map(Vec::len).max().unwrap_or(0);
        let line =
            |at| parts.iter().map(|part| part.get(at).cloned().unwrap_or_default()).collect();
        (0..height).map(line).collect()
    }

    fn paint(&self, text: &Text) -> String {
        let span = |(style, words): &(Style, String)| {
            let none = anstyle::Style::new();
            let ansi = match style {
                Style::Plain | Style::Literal => none,
                Style::Strong => none.bold(),
                Style::Faint | Style::Folder => none.dimmed(),
                Style::Tone(Tone::Good) => AnsiColor::Green.on_default(),
                Style::Tone(Tone::Bad) => AnsiColor::Red.on_default().bold(),
                Style::Tone(Tone::Blind) => AnsiColor::Magenta.on_default().bold(),
                Style::Tone(Tone::Unsure) => AnsiColor::Yellow.on_default(),
            };
            let words = match style {
                Style::Folder => inline(self.archive.join(words).as_str()),
                _ => inline(words),
            };
            format!("{ansi}{words}{ansi:#}")
        };
        text.0.iter().map(span).collect()
    }
}

/// Each column's width with its gap. The first line is the header, and a group's own line may overhang.
fn column_widths(lines: &[Line]) -> Vec<usize> {
    let width = |column: usize| {
        let parts = lines.iter().filter(|line| line.len() > 1).map(|line| &line[column]);
        parts.map(|part| display_width(part) + GAP).max().unwrap_or(0)
    };
    (0..lines[0].len()).map(width).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Row;

    fn render(width: usize) -> String {
        let entries = |texts: [&str; 3]| texts.map(|text| plain(text).into()).to_vec();
        let row = Row {
            group: Some("gate".into()),
            label: plain("no-writes").into(),
            entries: entries(["pass 5/5", "fail 0/5", "blind"]),
        };
        let table = Table { corner: "", columns: entries(["a", "模型", "c"]), rows: vec![row] };
        let mut screen = Screen { out: String::new(), width, archive: "".into() };
        screen.table(&table);
        screen.finish().replace("\x1b[1m", "").replace("\x1b[0m", "")
    }

    #[test]
    fn columns_line_up_under_wide_characters() {
        let lines = ["               a         模型      c", "  gate"];
        assert_eq!(render(40), lines.join("\n") + "\n    no-writes  pass 5/5  fail 0/5  blind\n");
    }

    #[test]
    fn a_group_starts_its_first_row_where_that_fits() {
        assert!(render(44).ends_with("c\n  gate  no-writes  pass 5/5  fail 0/5  blind\n"));
        assert_eq!(render(43), render(40));
    }

    #[test]
    fn columns_that_do_not_fit_get_a_table_of_their_own() {
        let narrow = render(39);
        assert!(narrow.lines().all(|line| display_width(line) <= 39));
        assert!(
            narrow.ends_with("\n\n               c\n  gate\n    no-writes  blind\n"),
            "{narrow}"
        );
    }
}
