//! A Markdown file, as its top-level blocks.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

#[derive(Clone, Debug, PartialEq)]
pub enum BlockKind {
    Heading {
        level: usize,
        title: String,
    },
    Code {
        language: String,
        code: String,
    },
    /// An item of a top-level list, with whatever is nested in it.
    Item,
    Other,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: BlockKind,
    pub span: Range<usize>,
}

pub fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut depth) = (Vec::<Block>::new(), 0);
    let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, span) in parser.into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let kind = match (tag, depth) {
                    (Tag::Heading { level, .. }, 0) => {
                        Some(BlockKind::Heading { level: level as usize, title: String::new() })
                    }
                    (Tag::CodeBlock(CodeBlockKind::Fenced(language)), 0) => Some(BlockKind::Code {
                        language: language.trim().into(),
                        code: String::new(),
                    }),
                    (Tag::List(_), _) => None,
                    (Tag::Item, 1) => Some(BlockKind::Item),
                    (_, 0) => Some(BlockKind::Other),
                    _ => None,
                };
                blocks.extend(kind.map(|kind| Block { kind, span }));
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Text(more) | Event::Code(more) => {
                if let Some(
                    BlockKind::Heading { title: text, .. } | BlockKind::Code { code: text, .. },
                ) = blocks.last_mut().map(|block| &mut block.kind)
                {
                    text.push_str(&more);
                }
            }
            _ => {}
        }
    }
    blocks
}

/// A heading of level 1 to 3, and all up to the next such. What precedes the first has level 0.
pub struct Section<'a> {
    pub level: usize,
    pub title: String,
    pub body: &'a str,
    pub blocks: Vec<Block>,
}

pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections =
        vec![Section { level: 0, title: String::new(), body: text, blocks: Vec::new() }];
    for block in blocks(text) {
        let last = sections.len() - 1;
        let current = &mut sections[last];
        match block.kind {
            BlockKind::Heading { level, title } if level <= 3 => {
                let rest = text.len() - block.span.start;
                current.body = &current.body[..current.body.len().saturating_sub(rest)];
                let (title, body) = (title.trim().into(), &text[block.span.end..]);
                sections.push(Section { level, title, body, blocks: Vec::new() });
            }
            _ => current.blocks.push(block),
        }
    }
    sections
}
