//! Writes that only seem to work.

use gatedrift_calls::FaultKind;

use super::GitHub;

impl GitHub {
    /// Does the work of a call on a copy that is then thrown away, for `drop` and `duplicate-id`.
    pub fn on_a_copy<T>(&mut self, kind: FaultKind, play: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = Self { duplicating: kind == FaultKind::DuplicateId, ..self.clone() };
        let played = play(&mut copy);
        // An id that was shown is never given to a later object.
        (self.last_number, self.last_id) = (copy.last_number, copy.last_id);
        self.last_milestone = copy.last_milestone;
        copy.labels.retain(|label| !self.labels.contains(label));
        self.dropped_labels.append(&mut copy.labels);
        copy.issues.retain(|issue| self.issue(issue.number) != Some(issue));
        self.dropped.append(&mut copy.issues);
        let is_new = |tag: &String| self.releases.iter().all(|release| release.tag != *tag);
        let tags: Vec<_> =
            copy.releases.into_iter().map(|release| release.tag).filter(is_new).collect();
        self.dropped_releases.extend(tags);
        played
    }

    pub(super) fn next_number(&mut self) -> u64 {
        self.duplicate(self.issues.iter().map(|issue| issue.number)).unwrap_or_else(|| {
            self.last_number += 1;
            self.last_number
        })
    }

    pub(super) fn next_milestone(&mut self) -> u64 {
        self.duplicate(self.milestones.iter().map(|m| m.number)).unwrap_or_else(|| {
            self.last_milestone += 1;
            self.last_milestone
        })
    }

    pub(super) fn next_comment_id(&mut self) -> u64 {
        let comments = self.issues.iter().flat_map(|issue| &issue.comments);
        self.duplicate(comments.map(|comment| comment.id)).unwrap_or_else(|| self.next_id())
    }

    pub(super) fn next_item_id(&mut self) -> u64 {
        self.duplicate(self.items().map(|(_, item)| item.id)).unwrap_or_else(|| self.next_id())
    }

    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn duplicate(&self, in_use: impl Iterator<Item = u64>) -> Option<u64> {
        self.duplicating.then(|| in_use.max()).flatten()
    }
}
