//! The repository's milestones.

use gatedrift_archive::Milestone;

use super::GitHub;
use super::invalid::{Code, Invalid};

impl GitHub {
    pub(super) fn milestone(&self, title: &str) -> Option<&Milestone> {
        self.milestones.iter().find(|milestone| milestone.title.eq_ignore_ascii_case(title))
    }

    pub(super) fn milestone_numbered(&self, number: u64) -> Option<&Milestone> {
        self.milestones.iter().find(|milestone| milestone.number == number)
    }

    pub(super) fn add_milestone(&mut self, title: &str, description: &str) -> Milestone {
        let number = self.next_milestone();
        let milestone = Milestone { number, title: title.into(), description: description.into() };
        self.milestones.push(milestone.clone());
        milestone
    }

    pub(super) fn create_milestone(
        &mut self,
        title: &str,
        about: &str,
    ) -> Result<Milestone, Invalid> {
        let missing = title.trim().is_empty().then_some(Code::MissingField);
        if let Some(code) = missing.or(self.milestone(title).map(|_| Code::AlreadyExists)) {
            return Err(Invalid { resource: "Milestone", code, field: "title" });
        }
        self.tick();
        let milestone = self.add_milestone(title, about);
        self.note_milestone(milestone.number);
        Ok(milestone)
    }

    pub(super) fn note_milestone(&mut self, number: u64) {
        self.note_object(format!("{}:milestone:{number}", self.repo));
    }
}
