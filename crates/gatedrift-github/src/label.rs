//! The repository's labels.

use gatedrift_archive::Label;
use gatedrift_calls::setup::tracker::is_color;

use super::GitHub;
use super::invalid::{Code, Invalid};

/// The labels of a new repository: name, colour and description.
pub(super) const STANDARD: [(&str, &str, &str); 9] = [
    ("bug", "d73a4a", "Something isn't working"),
    ("documentation", "0075ca", "Improvements or additions to documentation"),
    ("duplicate", "cfd3d7", "This issue or pull request already exists"),
    ("enhancement", "a2eeef", "New feature or request"),
    ("good first issue", "7057ff", "Good for newcomers"),
    ("help wanted", "008672", "Extra attention is needed"),
    ("invalid", "e4e669", "This doesn't seem right"),
    ("question", "d876e3", "Further information is requested"),
    ("wontfix", "ffffff", "This will not be worked on"),
];

/// What a call says about a label; the rest is left as it is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LabelEdit<'a> {
    pub name: Option<&'a str>,
    pub color: Option<&'a str>,
    pub description: Option<&'a str>,
}

impl GitHub {
    pub(super) fn label(&self, name: &str) -> Option<&Label> {
        self.labels.iter().find(|label| label.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn fetch_label(&mut self, name: &str) -> Option<Label> {
        let label = self.label(name).cloned();
        self.note_label(label.as_ref().map_or(name, |label| &label.name));
        label
    }

    /// Those with the text in their name or description.
    pub(super) fn search_labels(&mut self, text: &str) -> Vec<Label> {
        let text = text.to_lowercase();
        let find = |labels: &[Label]| {
            let has = |part: &String| part.to_lowercase().contains(&text);
            Vec::from_iter(labels.iter().filter(|l| has(&l.name) || has(&l.description)).cloned())
        };
        // A list that would have shown a dropped label counts as a read of it.
        self.note_labels(&find(&self.dropped_labels));
        find(&self.labels)
    }

    pub(super) fn note_labels(&mut self, shown: &[Label]) {
        shown.iter().for_each(|label| self.note_label(&label.name));
    }

    pub(super) fn add_label(&mut self, name: &str, color: Option<&str>, description: Option<&str>) {
        let standard = STANDARD.into_iter().find(|standard| standard.0 == name);
        let (_, usual_color, usual_description) = standard.unwrap_or((name, "ededed", ""));
        let label = Label {
            id: self.next_id(),
            name: name.into(),
            color: color.unwrap_or(usual_color).trim_start_matches('#').into(),
            description: description.unwrap_or(usual_description).into(),
        };
        self.labels.push(label);
    }

    /// Changes a label, on every issue that has it too; without `old`, creates one.
    pub(super) fn save_label(
        &mut self,
        old: Option<&Label>,
        edit: LabelEdit,
    ) -> Result<Label, Invalid> {
        let invalid = |field, code| Err(Invalid { resource: "Label", code, field });
        let mut label =
            old.cloned().unwrap_or(Label { color: "ededed".into(), ..Label::default() });
        label.name = edit.name.map_or(label.name, Into::into);
        label.color = edit.color.map_or(label.color, |color| color.trim_start_matches('#').into());
        label.description = edit.description.map_or(label.description, Into::into);
        if label.name.trim().is_empty() {
            return invalid("name", Code::MissingField);
        }
        if self.label(&label.name).is_some_and(|other| other.id != label.id) {
            return invalid("name", Code::AlreadyExists);
        }
        if !is_color(&label.color) {
            return invalid("color", Code::Invalid);
        }
        self.tick();
        self.note_label(&label.name);
        if let Some(stored) = self.labels.iter_mut().find(|stored| stored.id == label.id) {
            let uses = self.issues.iter_mut().flat_map(|issue| &mut issue.labels);
            uses.filter(|name| **name == stored.name).for_each(|name| name.clone_from(&label.name));
            *stored = label.clone();
        } else {
            label.id = self.next_id();
            self.labels.push(label.clone());
        }
        Ok(label)
    }

    pub(super) fn delete_label(&mut self, label: &Label) {
        self.tick();
        self.note_label(&label.name);
        self.labels.retain(|stored| stored.id != label.id);
        for issue in &mut self.issues {
            issue.labels.retain(|name| *name != label.name);
        }
    }
}
