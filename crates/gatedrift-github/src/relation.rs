//! How issues are organised: sub-issues, dependencies and types.

use gatedrift_archive::Issue;

use super::GitHub;

/// Those of a new organisation.
const TYPES: [&str; 3] = ["Task", "Bug", "Feature"];

pub(super) fn issue_type(name: &str) -> Result<String, String> {
    let known = TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name));
    let missing = || format!("type {name:?} not found; available types: {}", TYPES.join(", "));
    known.map(Into::into).ok_or_else(missing)
}

impl GitHub {
    pub(super) fn children(&self, parent: u64) -> impl Iterator<Item = &Issue> {
        self.issues.iter().filter(move |issue| issue.parent == Some(parent))
    }

    pub(super) fn set_parent(&mut self, child: u64, parent: Option<u64>) -> Result<Issue, String> {
        if parent == Some(child) {
            return Err("An issue cannot be its own parent".into());
        }
        let child = self.fetch(child).ok_or("Not Found")?;
        self.save(Issue { parent, ..child })
    }

    pub(super) fn blockers<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Issue> {
        issue.blocked_by.iter().filter_map(|number| self.issue(*number))
    }

    pub(super) fn blocked(&self, blocker: u64) -> impl Iterator<Item = &Issue> {
        self.issues.iter().filter(move |issue| issue.blocked_by.contains(&blocker))
    }

    /// Notes neither issue: the call is about the one that it names, and that may be either.
    pub(super) fn set_blocker(&mut self, issue: u64, blocker: u64, blocks: bool) {
        self.tick();
        if let Some(issue) = self.issues.iter_mut().rfind(|stored| stored.number == issue) {
            issue.blocked_by.retain(|known| *known != blocker);
            issue.blocked_by.extend(blocks.then_some(blocker));
        }
    }
}
