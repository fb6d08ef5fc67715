//! The repository's milestones.

use gatedrift_archive::Milestone;

use super::GitHub;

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
    ) -> Result<Milestone, String> {
        if title.trim().is_empty() || self.milestone(title).is_some() {
            return Err("Milestone.title is missing or already exists".into());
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
