//! GitHub-flavoured Markdown, for a pull request or a job summary. The same archive always gives
//! the same text, wherever it is.

use std::fmt::Write;

use crate::document::{Block, Entry, Item, Section, Style, Table, Text, Tone, literal};
use crate::inert::inline;
use crate::report::Report;
use crate::sections;

impl Report<'_> {
    /// With a trend if there are `earlier` campaigns, oldest first.
    pub fn markdown(&self, earlier: &[Self]) -> String {
        let mut all =
            Vec::from_iter(sections::variants(self).into_iter().chain(sections::gate(self)));
        all.extend(sections::checks(self));
        all.extend(sections::trend(&Vec::from_iter(earlier.iter().chain([self]))));
        all.extend(sections::details(self));
        let lead = [sections::headline(self), sections::safe_tiers(self)];
        document(&format!("gatedrift: {}", sections::title(&self.assessment.campaign)), &lead, &all)
    }
}

pub(crate) fn document(title: &str, lead: &[Text], sections: &[Section]) -> String {
    let mut parts = vec![format!("## {}\n", escape(title))];
    parts.extend(lead.iter().filter(|text| !text.0.is_empty()).map(|text| spans(text) + "\n"));
    for section in sections {
        let title = escape(&section.title);
        parts.push(match section.folded {
            true => format!("<details><summary>{title}</summary>\n"),
            false => format!("### {title}\n"),
        });
        parts.extend(section.blocks.iter().map(block));
        parts.extend(section.folded.then(|| "</details>\n".into()));
    }
    parts.join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Note(note) => format!("<sub>{}</sub>\n", escape(note)),
        Block::List(items) => list(items, 0),
        Block::Table(contents) => table(contents),
        Block::Command(line) => code(line) + "\n",
    }
}

fn list(items: &[Item], depth: usize) -> String {
    items.iter().fold(String::new(), |mut out, item| {
        let _ = writeln!(out, "{}- {}", "  ".repeat(depth), spans(&item.text));
        out + &list(&item.children, depth + 1)
    })
}

fn table(table: &Table) -> String {
    let entry = |entry: &Entry| match entry.note.as_str() {
        "" => spans(&entry.text),
        note => format!("{}<br><sub>{}</sub>", spans(&entry.text), escape(note)),
    };
    let has_groups = table.rows.iter().any(|row| row.group.is_some());
    let line = |group: String, label: String, entries: &[Entry]| {
        let group = has_groups.then_some(group).into_iter();
        let parts: Vec<String> = group.chain([label]).chain(entries.iter().map(entry)).collect();
        format!("| {} |\n", parts.join(" | "))
    };
    let mut out = line(String::new(), table.corner.into(), &table.columns);
    out += &"|---".repeat(usize::from(has_groups) + 1 + table.columns.len());
    out += "|\n";
    for (group, row) in table.grouped() {
        let group = group.map(|name| spans(&literal(name))).unwrap_or_default();
        out += &line(group, entry(&row.label), &row.entries);
    }
    out
}

fn spans(text: &Text) -> String {
    let span = |(style, words): &(Style, String)| match style {
        Style::Plain | Style::Faint => escape(words),
        Style::Strong => format!("**{}**", escape(words.trim())),
        Style::Literal | Style::Folder => code(words),
        Style::Tone(tone @ Tone::Good) => format!("{} {}", tone.sign(), escape(words)),
        Style::Tone(tone) => format!("**{} {}**", tone.sign(), escape(words)),
    };
    text.0.iter().map(span).collect()
}

/// Backticks, unless the text could end a table's cell, or be a tag to a careless renderer.
fn code(text: &str) -> String {
    let line = inline(text);
    if line.contains(['|', '<']) || line.contains("``") || line.trim() != line {
        format!("<code>{}</code>", escape(text))
    } else if line.contains('`') {
        format!("`` {line} ``")
    } else {
        format!("`{line}`")
    }
}

fn escape(text: &str) -> String {
    let text = inline(text);
    // What would start a list, if this came first on its line.
    let marker = text.find(|c: char| !c.is_ascii_digit()).filter(|&at| {
        let starts = if at == 0 { ["- ", "+ "] } else { [". ", ") "] };
        starts.iter().any(|start| text[at..].starts_with(start))
    });
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => out.extend(['\\', c]),
            _ if marker == Some(at) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;
    use crate::document::{Row, plain};

    /// What a reader sees, and how many cells the table has. Any markup but ours is a failure.
    fn read(markdown: &str) -> (String, usize) {
        let (mut seen, mut cells) = (String::new(), 0);
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(text) | Event::Code(text) => seen += &text,
                Event::InlineHtml(tag) => assert!(tag.ends_with("code>"), "{markdown}"),
                Event::Start(Tag::TableCell) => cells += 1,
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) => {}
                other => panic!("{other:?} in {markdown}"),
            }
        }
        (seen, cells)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn any_text_stays_text_in_a_table(text in r"[-a1.<>&;|\\`*_~#$!:()\[\]]{1,12}") {
            let row = Row { group: None, label: plain(&text).into(), entries: vec![literal(&text).into()] };
            let markdown = table(&Table { corner: "", columns: vec![Entry::default()], rows: vec![row] });
            prop_assert_eq!(read(&markdown), (text.repeat(2), 4));
        }
    }

    #[test]
    fn text_cannot_start_a_list() {
        assert_eq!(["- a", "12. a", "1.5 s"].map(escape), ["\\- a", "12\\. a", "1.5 s"]);
    }
}
