//! Words after quote removal, as far as they can be known without running anything.

use std::collections::HashMap;

use tree_sitter::Node;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    /// An expansion whose value is not known stays as it was written.
    pub text: String,
    pub known: bool,
}

impl Word {
    pub(super) fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: true }
    }

    pub(super) fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: false }
    }

    pub(super) fn join(words: impl IntoIterator<Item = Self>, between: &str) -> Self {
        let joined = words
            .into_iter()
            .reduce(|a, b| Self { text: a.text + between + &b.text, known: a.known && b.known });
        joined.unwrap_or_else(|| Self::known(""))
    }
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(super) fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// A script's text, and the variables whose values are known at some point of it.
#[derive(Clone, Copy)]
pub(super) struct Expander<'a> {
    pub source: &'a str,
    pub variables: &'a HashMap<String, String>,
}

impl<'a> Expander<'a> {
    pub(super) fn text(self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// The arguments that a word becomes: a bare variable is split at its spaces.
    pub(super) fn arguments(self, node: Node) -> Vec<Word> {
        let word = self.word(node);
        if word.known && matches!(node.kind(), "simple_expansion" | "expansion") {
            return word.text.split_whitespace().map(Word::known).collect();
        }
        vec![word]
    }

    pub(super) fn word(self, node: Node) -> Word {
        let text = self.text(node);
        match node.kind() {
            "word" | "number" if text.contains('*') || text.starts_with('~') => Word::unknown(text),
            "word" | "number" => Word::known(unescape(text, |_| true)),
            "raw_string" => Word::known(text.trim_matches('\'')),
            "ansi_c_string" => ansi_c(text),
            "string" => self.quoted(node),
            "concatenation" => Word::join(children(node).into_iter().map(|n| self.word(n)), ""),
            "simple_expansion" | "expansion" => {
                let name = text.trim_start_matches(['$', '{']).trim_end_matches('}');
                self.variables.get(name).map_or_else(|| Word::unknown(text), Word::known)
            }
            _ => Word::unknown(text),
        }
    }

    /// The text between expansions is taken from the source, since the tree leaves out line ends.
    fn quoted(self, node: Node) -> Word {
        let literal = |from: usize, to: usize| {
            let text = self.source.get(from..to).unwrap_or_default();
            Word::known(unescape(text, |c| "$`\"\\\n".contains(c)))
        };
        let (mut parts, mut from) = (Vec::new(), node.start_byte() + 1);
        for child in children(node).into_iter().filter(|child| child.kind() != "string_content") {
            parts.extend([literal(from, child.start_byte()), self.word(child)]);
            from = child.end_byte();
        }
        parts.push(literal(from, node.end_byte().saturating_sub(1)));
        Word::join(parts, "")
    }
}

fn unescape(text: &str, escapes: impl Fn(char) -> bool) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && escapes(next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(c)),
        }
    }
    plain
}

/// `$'…'`, with only the common escapes understood.
fn ansi_c(text: &str) -> Word {
    let inner = text.get(2..text.len().saturating_sub(1)).unwrap_or_default();
    let (mut plain, mut chars) = (String::new(), inner.chars());
    while let Some(c) = chars.next() {
        plain.push(match (c == '\\').then(|| chars.next()) {
            None => c,
            Some(Some('n')) => '\n',
            Some(Some('t')) => '\t',
            Some(Some(quoted @ ('\\' | '\'' | '"'))) => quoted,
            Some(_) => return Word::unknown(inner),
        });
    }
    Word::known(plain)
}
