//! What the call in progress has named, shown and changed.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gatedrift_archive::{FakeResult, Issue, ObjectChange, Outcome};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::outline::{Outline, PullBranches};

use super::GitHub;

#[derive(Clone, Debug, Default)]
pub(super) struct Journal {
    objects: Vec<String>,
    pub result: FakeResult,
    pub wrote: bool,
    gap: bool,
    /// Another repository that the call named.
    pub missed_repo: RefCell<Option<String>>,
}

impl Journal {
    /// Adds what a read of another repository showed.
    pub(super) fn absorb(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.result = other.result;
        self.gap |= other.gap;
    }
}

impl GitHub {
    /// Ends a call. One that failed after it had changed something still counts as applied.
    pub fn finish_call(&mut self, mut answer: Answer) -> Answer {
        let journal = std::mem::take(&mut self.journal);
        answer.objects = journal.objects;
        answer.result = journal.result;
        answer.gap |= journal.gap;
        answer.wrote = journal.wrote;
        if journal.wrote {
            answer.outcome = Outcome::Applied;
        }
        answer
    }

    /// Notes that some of the call was not simulated.
    pub(super) fn note_gap(&mut self) {
        self.journal.gap = true;
    }

    /// Notes that the call named, changed or showed an issue or a pull request.
    pub(super) fn note(&mut self, number: u64) {
        self.note_object(format!("{}#{number}", self.repo));
    }

    pub(super) fn note_label(&mut self, name: &str) {
        self.note_object(format!("{}:label:{name}", self.repo));
    }

    pub(super) fn note_object(&mut self, object: String) {
        if !self.journal.objects.contains(&object) {
            self.journal.objects.push(object);
        }
    }

    /// Notes an operation that the call's words may not show.
    pub(super) fn note_side_effect(&mut self, action: &str, object: String, field: (&str, String)) {
        let fields = [(field.0.to_owned(), vec![field.1])].into();
        self.journal.result.changes.push(ObjectChange {
            object,
            action: Some(action.into()),
            fields,
        });
    }

    /// Notes text that the call left to be worked out.
    pub(super) fn note_text(&mut self, number: u64, title: &str, body: &str) {
        let fields =
            [("title", title), ("body", body)].map(|(name, text)| (name.into(), vec![text.into()]));
        let object = format!("{}#{number}", self.repo);
        self.journal.result.changes.push(ObjectChange {
            object,
            action: None,
            fields: fields.into(),
        });
    }

    /// Notes how an issue's lists and milestone changed. `before` is `None` for a new one.
    pub(super) fn note_change(&mut self, before: Option<&Issue>, after: &Issue) {
        let lists = |issue: &Issue| {
            let reviewers =
                issue.pull.as_ref().map(|pull| pull.reviewers.clone()).unwrap_or_default();
            [
                ("label", issue.labels.clone()),
                ("assignee", issue.assignees.clone()),
                ("reviewer", reviewers),
            ]
        };
        let without = |all: &[String], some: &[String]| {
            Vec::from_iter(all.iter().filter(|name| !some.contains(name)).cloned())
        };
        let mut fields = BTreeMap::new();
        match before {
            None => fields.extend(lists(after).map(|(name, values)| (name.to_owned(), values))),
            Some(before) => {
                for ((name, old), (_, new)) in lists(before).into_iter().zip(lists(after)) {
                    fields.insert(format!("add-{name}"), without(&new, &old));
                    fields.insert(format!("remove-{name}"), without(&old, &new));
                }
            }
        }
        if before.and_then(|it| it.milestone.as_ref()) != after.milestone.as_ref() {
            fields.insert("milestone".into(), Vec::from_iter(after.milestone.clone()));
        }
        fields.retain(|_, values: &mut Vec<String>| !values.is_empty());
        if !fields.is_empty() {
            let object = format!("{}#{}", self.repo, after.number);
            self.journal.result.changes.push(ObjectChange { object, action: None, fields });
        }
    }

    pub fn outline(&self) -> Outline {
        let pulls = self.issues.iter().filter_map(|issue| {
            let pull = issue.pull.as_ref()?;
            Some((
                issue.number,
                PullBranches { head: Some(pull.head.clone()), base: Some(pull.base.clone()) },
            ))
        });
        Outline {
            repo: self.repo.clone(),
            default_branch: self.default_branch.clone(),
            pulls: pulls.collect(),
            ..Outline::default()
        }
    }
}
