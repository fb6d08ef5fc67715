//! The `@path` imports of an instructions file.

use camino::{Utf8Path, Utf8PathBuf};
use pulldown_cmark::{Event, Parser, Tag};

use super::path::absolute;

/// Claude Code and Gemini CLI stop following imports at this depth.
pub const IMPORT_DEPTH: usize = 5;

/// The path that follows an `@`, without the punctuation of its sentence.
pub fn import_at(rest: &str) -> &str {
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    word.split('#')
        .next()
        .unwrap_or(word)
        .trim_end_matches(['.', ',', ';', ':', ')', '*', '!', '?'])
}

/// Each `@path` outside code, as the offset of the path and the file that it names. The user's own
/// home, and hidden files such as `.env`, are not part of what is under test.
pub fn imports(file: &Utf8Path, text: &str) -> Vec<(usize, Utf8PathBuf)> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code = Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event));
    let code = Vec::from_iter(code.map(|(_, range)| range));
    let import = |(at, _): (usize, &str)| {
        let path = Utf8Path::new(import_at(&text[at + 1..]));
        let is_import = !text[..at].ends_with(|c: char| c.is_alphanumeric())
            && !code.iter().any(|range| range.contains(&at))
            && !path.as_str().starts_with(['~', '/'])
            && !path.file_name()?.starts_with('.');
        let folder = file.parent()?;
        is_import.then(|| (at + 1, absolute(&folder.join(path))))
    };
    text.match_indices('@').filter_map(import).collect()
}
