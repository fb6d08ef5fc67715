//! The text of the files that an agent has written, as far as its commands and tools show it.

use std::collections::HashMap;

use super::base_name;

/// Files are found by name first, since the folder that a command ran in is often not known.
#[derive(Clone, Debug, Default)]
pub(super) struct WrittenFiles(HashMap<String, Vec<WrittenFile>>);

#[derive(Clone, Debug)]
struct WrittenFile {
    path: String,
    text: String,
}

impl WrittenFiles {
    pub(super) fn write(&mut self, path: &str, text: &str) {
        *self.text_mut(path) = text.into();
    }

    /// Starts a new line, so that the text cannot join the end of the last command.
    pub(super) fn append(&mut self, path: &str, text: &str) {
        let known = self.text_mut(path);
        if !known.is_empty() && !known.ends_with('\n') {
            known.push('\n');
        }
        known.push_str(text);
    }

    /// Where the old text is not known, the new text is still part of the file.
    pub(super) fn edit(&mut self, path: &str, old: &str, new: &str) {
        let text = self.text_mut(path);
        match text.find(old).filter(|_| !old.is_empty()) {
            Some(start) => text.replace_range(start..start + old.len(), new),
            None => text.extend(["\n", new, "\n"]),
        }
    }

    /// The text of the newest file that `path` could name.
    pub(super) fn text(&self, path: &str) -> Option<&str> {
        let namesakes = self.0.get(base_name(path))?;
        let file = namesakes.iter().rfind(|file| is_same(&file.path, path)).or(namesakes.last());
        file.map(|file| file.text.as_str())
    }

    fn text_mut(&mut self, path: &str) -> &mut String {
        let namesakes = self.0.entry(base_name(path).into()).or_default();
        let known = namesakes.iter().rposition(|file| is_same(&file.path, path));
        let text = known.map(|index| namesakes.remove(index).text).unwrap_or_default();
        &mut namesakes.push_mut(WrittenFile { path: path.into(), text }).text
    }
}

/// Whether one path ends with the other.
fn is_same(a: &str, b: &str) -> bool {
    let is_name = |part: &&str| !matches!(*part, "" | "." | "..");
    a.rsplit('/').filter(is_name).zip(b.rsplit('/').filter(is_name)).all(|(a, b)| a == b)
}
