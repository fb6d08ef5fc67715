//! A report's sections as HTML.

use gatedrift_assess::Cell;
use itertools::Itertools;
use maud::{Markup, html};

use crate::document::{Block, Entry, Item, Section, Style, Table, Text, Tone};
use crate::inert::inline;

pub(super) fn section(section: &Section) -> Markup {
    let blocks = html! {
        @for block in &section.blocks {
            @match block {
                Block::Note(note) => p.note { (inline(note)) },
                Block::List(items) => (list(items)),
                Block::Command(line) => pre { (inline(line)) },
                Block::Table(contents) => (scrolling(&section.title, table(contents))),
            }
        }
    };
    html! {
        @if section.folded {
            details.folded { summary { h2 { (section.title) } } (blocks) }
        } @else {
            section { h2 { (section.title) } (blocks) }
        }
    }
}

/// A wide table scrolls by itself, by keyboard too.
pub(super) fn scrolling(name: &str, table: Markup) -> Markup {
    html! { div.scroll role="region" aria-label=(name) tabindex="0" { (table) } }
}

fn list(items: &[Item]) -> Markup {
    html! {
        @if !items.is_empty() {
            ul { @for item in items { li { (text(&item.text)) (list(&item.children)) } } }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        table {
            thead { tr {
                th scope="col" { (table.corner) }
                @for column in &table.columns { th scope="col" { (entry(column)) } }
            } }
            @for rows in table.rows.chunk_by(|a, b| a.group == b.group) {
                tbody {
                    @if let Some(group) = &rows[0].group { (group_row(group, table.columns.len(), "")) }
                    @for row in rows {
                        tr {
                            th scope="row" { (entry(&row.label)) }
                            @for value in &row.entries { td { (entry(value)) } }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn group_row(name: &str, columns: usize, classes: &str) -> Markup {
    html! { tr.group.(classes) { th scope="rowgroup" colspan=(columns + 1) { span { (inline(name)) } } } }
}

pub(super) fn entry(entry: &Entry) -> Markup {
    html! { (text(&entry.text)) @if !entry.note.is_empty() { small { (inline(&entry.note)) } } }
}

pub(super) fn text(text: &Text) -> Markup {
    html! {
        @for (style, words) in &text.0 {
            @let words = inline(words);
            @match style {
                Style::Plain => (words),
                Style::Strong => strong { (words) },
                Style::Faint => span.faint { (words) },
                Style::Literal => code { (words) },
                Style::Folder => a.folder href={ "#" (anchor(&words)) } { (words) },
                Style::Tone(tone) => b.tone.(class(*tone)) {
                    span aria-hidden="true" { (tone.sign()) " " } (words)
                },
            }
        }
    }
}

/// The id of an attempt's timeline. Folders' names are plain, and none has a colon.
pub(super) fn anchor(dir: &str) -> String {
    dir.replace('/', ":")
}

/// The id of a cell's page. It is made of names, so a shared link outlives a new report.
pub(super) fn cell_anchor(cell: &Cell) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("~{byte:02x}"),
    };
    let names = [&cell.scenario, &cell.tier].into_iter().chain(&cell.variant).chain([&cell.check]);
    format!("cell:{}", names.map(|name| name.bytes().map(escape).join("")).join(":"))
}

pub(super) fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Blind => "blind",
        Tone::Unsure => "unsure",
    }
}
