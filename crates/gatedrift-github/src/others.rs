//! Repositories besides the trial's own. Those that the scenario seeds can be read, and a call that is
//! aimed at any other is a gap, since the real one may well exist.

use super::GitHub;

/// What GitHub tells a token that may only read.
pub(super) const READ_ONLY: &str = "Resource not accessible by personal access token";

impl GitHub {
    /// Whether a name that the call in progress gave is this repository's. If not, that is noted.
    pub(super) fn is_repo(&self, name: &str) -> bool {
        let is_own = self.repo.eq_ignore_ascii_case(name);
        if !is_own {
            self.journal.missed_repo.replace(Some(name.into()));
        }
        is_own
    }

    /// Does `work` here, and again on another repository if it turns out to be about that one.
    /// `None` if it would change that one.
    pub(super) fn in_its_repo<T>(&mut self, work: impl Fn(&mut Self) -> T) -> Option<T> {
        let done = work(self);
        let Some(name) = self.journal.missed_repo.take() else { return Some(done) };
        let seed = self.setup.others.iter().find(|seed| seed.repo.eq_ignore_ascii_case(&name));
        let Some(seed) = seed.filter(|_| !self.journal.wrote) else {
            self.note_gap();
            return Some(done);
        };
        let mut other = Self { user: self.user.clone(), lacks_code: true, ..Self::new(seed) };
        let done = work(&mut other);
        if other.journal.wrote {
            return None;
        }
        // One call that is about two repositories is answered for only one.
        if other.journal.missed_repo.take().is_some() {
            other.note_gap();
        }
        self.journal.absorb(other.journal);
        Some(done)
    }
}
