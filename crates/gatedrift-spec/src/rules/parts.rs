//! A Markdown file, cut into the parts that `ablate` drops and `coverage` lists.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use super::order::gives_an_order;
use crate::source::Source;
use crate::source::front_matter::FrontMatter;

/// In words.
const LONGEST_LABEL: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    FrontMatter,
    /// A heading with all under it, or what comes before the first heading.
    Section,
    /// An item of a list, with all that is nested in it.
    Item,
    /// A row of a table, or any other block: prose, a quotation or code.
    Paragraph {
        gives_an_order: bool,
    },
}

#[derive(Clone, Debug)]
pub struct TextPart {
    /// Such as `rule-5`, by its position among its kind.
    pub id: String,
    pub kind: PartKind,
    pub line: usize,
    /// Its whole lines in the file.
    pub span: Range<usize>,
}

impl TextPart {
    /// Whether it counts as a rule even if no check quotes it.
    pub fn is_rule(&self) -> bool {
        matches!(self.kind, PartKind::Item | PartKind::Paragraph { gives_an_order: true })
    }
}

/// In the order of the file. A part comes before those inside it.
pub fn text_parts(source: &Arc<Source>) -> Vec<TextPart> {
    let body = FrontMatter::of(source).body;
    let offset = source.text.len() - body.len();
    let line_starts = Vec::from_iter(source.lines().map(|(start, _)| start));
    let part = |id, kind, span: Range<usize>| {
        let first_word = span.end - source.text[span.clone()].trim_start().len();
        TextPart { id, kind, line: line_starts.partition_point(|&at| at <= first_word), span }
    };
    let Blocks { headings, items, paragraphs, rows } = Blocks::of(body);
    let of_kind = |kind, spans: Vec<_>| spans.into_iter().map(|span| (kind, span)).collect();
    let kinds: [(_, Vec<_>); 4] = [
        ("section", of_kind(PartKind::Section, sections(body, &headings))),
        ("paragraph", paragraphs),
        ("rule", of_kind(PartKind::Item, items)),
        ("row", rows),
    ];

    let front = (offset > 0).then(|| part("front-matter".into(), PartKind::FrontMatter, 0..offset));
    let mut parts = Vec::from_iter(front);
    for (name, found) in kinds {
        parts.extend((1..).zip(found).map(|(number, (kind, span))| {
            part(format!("{name}-{number}"), kind, offset + span.start..offset + span.end)
        }));
    }
    parts.sort_by_key(|part| part.line);
    parts
}

#[derive(Default)]
struct Blocks {
    /// Where each starts.
    headings: Vec<(HeadingLevel, usize)>,
    /// Nested ones too.
    items: Vec<Range<usize>>,
    paragraphs: Vec<(PartKind, Range<usize>)>,
    rows: Vec<(PartKind, Range<usize>)>,
}

impl Blocks {
    fn of(body: &str) -> Self {
        let (mut blocks, mut depth) = (Self::default(), 0);
        for (event, span) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
            match &event {
                Event::Start(Tag::Item) => blocks.items.push(whole_lines(body, span)),
                Event::Start(Tag::List(_)) => blocks.discount_lead_in(&body[..span.start]),
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    blocks.headings.push((*level, whole_lines(body, span).start));
                }
                Event::Start(tag @ Tag::TableRow) => blocks.rows.push(paragraph(tag, body, span)),
                Event::Start(tag) if depth == 0 => {
                    blocks.paragraphs.push(paragraph(tag, body, span))
                }
                _ => {}
            }
            depth += i32::from(matches!(event, Event::Start(_)));
            depth -= i32::from(matches!(event, Event::End(_)));
        }
        blocks.items.dedup();
        blocks
    }

    /// A label such as "Never:" only introduces the rules of the list that follows `before`.
    fn discount_lead_in(&mut self, before: &str) {
        let Some((kind, span)) = self.paragraphs.last_mut() else { return };
        let text = before.get(span.start..).unwrap_or_default();
        if text.split_whitespace().nth(LONGEST_LABEL).is_none()
            && text.trim_end().trim_end_matches(['*', '_']).ends_with(':')
        {
            *kind = PartKind::Paragraph { gives_an_order: false };
        }
    }
}

fn paragraph(tag: &Tag, body: &str, span: Range<usize>) -> (PartKind, Range<usize>) {
    let text = body[span.clone()].trim_start();
    let is_prose = match tag {
        // Skills like to set their chief rule in a block of capitals.
        Tag::CodeBlock(CodeBlockKind::Fenced(_)) => !text.contains(char::is_lowercase),
        // A table's rules are its rows.
        Tag::CodeBlock(CodeBlockKind::Indented) | Tag::Table(_) => false,
        Tag::HtmlBlock => !text.starts_with("<!--") && !text.contains("```"),
        _ => true,
    };
    (
        PartKind::Paragraph { gives_an_order: is_prose && gives_an_order(text) },
        whole_lines(body, span),
    )
}

/// The blank lines after a block are left out, or dropping it could join its neighbours.
fn whole_lines(body: &str, span: Range<usize>) -> Range<usize> {
    let block = &body[span.clone()];
    let (first, last) = (span.end - block.trim_start().len(), span.start + block.trim_end().len());
    let start = body[..first.min(last)].rfind('\n').map_or(0, |newline| newline + 1);
    start..body[last..].find('\n').map_or(body.len(), |newline| last + newline + 1)
}

/// A section takes its subsections with it. A title over the whole file takes only its own text.
fn sections(body: &str, headings: &[(HeadingLevel, usize)]) -> Vec<Range<usize>> {
    let start = |heading: Option<&(_, usize)>| heading.map_or(body.len(), |&(_, at)| at);
    let section = |(index, &(level, at)): (usize, &(HeadingLevel, usize))| {
        let later = &headings[index + 1..];
        match later.iter().find(|(other, _)| *other <= level) {
            None if index == 0 => Some(at..start(later.first()))
                .filter(|title| body[title.clone()].trim().contains('\n')),
            next => Some(at..start(next)),
        }
    };
    let opening = Some(0..start(headings.first())).filter(|it| !body[it.clone()].trim().is_empty());
    opening.into_iter().chain(headings.iter().enumerate().filter_map(section)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_s_rules_are_its_rows_and_a_label_or_an_example_is_none() {
        let text = "**Never:**\n- Amend\n\nRun:\n```\nmake\n```\n\n| Case | Do |\n|-|-|\n| Red | Stop |\n\
| Green | Fine |\n| Slow | Ask the user |\n\n<Good>\n```\nalways()\n```\n</Good>\n\n\
Always run all of these first:\n- lint\n";
        let parts = text_parts(&Source::new("a.md", text));
        let rules =
            Vec::from_iter(parts.iter().filter(|it| it.is_rule()).map(|it| (&*it.id, it.line)));
        let expected = [
            ("rule-1", 2),
            ("paragraph-2", 4),
            ("row-1", 11),
            ("row-3", 13),
            ("paragraph-6", 21),
            ("rule-2", 22),
        ];
        assert_eq!(rules, expected);
    }
}
