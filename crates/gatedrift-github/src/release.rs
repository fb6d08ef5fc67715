//! Releases, and the tags that they make.

use gatedrift_archive::IssueState;
use jiff::Timestamp;

use super::GitHub;
use super::git::tag_ref;
use super::invalid::{Code, Invalid};

#[derive(Clone, Debug, Default)]
pub(super) struct Release {
    /// 0 until it is saved.
    pub id: u64,
    pub tag: String,
    pub title: String,
    pub notes: String,
    pub draft: bool,
    pub prerelease: bool,
    /// The branch or commit that gets the tag, if the tag is new.
    pub target: String,
    pub created_at: Timestamp,
    pub published_at: Option<Timestamp>,
    pub assets: Vec<Asset>,
}

/// Only its name and size are kept.
#[derive(Clone, Debug)]
pub(super) struct Asset {
    pub id: u64,
    pub name: String,
    pub size: u64,
}

impl GitHub {
    pub(super) fn release_url(&self, release: &Release) -> String {
        format!("{}/releases/tag/{}", self.repo_url(), release.tag)
    }

    pub(super) fn note_release(&mut self, tag: &str) {
        self.note_object(format!("{}:release:{tag}", self.repo));
    }

    pub(super) fn latest_release(&self) -> Option<&Release> {
        self.releases.iter().rfind(|release| !release.draft && !release.prerelease)
    }

    /// By its tag, or else the latest. One that is missing is noted too, as an issue is.
    pub(super) fn fetch_release(&mut self, tag: Option<&str>) -> Option<Release> {
        let tag = tag.or(self.latest_release().map(|release| &*release.tag))?.to_owned();
        self.note_release(&tag);
        self.releases.iter().find(|release| release.tag == tag).cloned()
    }

    /// All of them, newest first, noted as shown. A dropped one would have been among them.
    pub(super) fn list_releases(&mut self) -> Vec<Release> {
        let releases = Vec::from_iter(self.releases.iter().rev().cloned());
        let tags = releases.iter().map(|it| it.tag.clone()).chain(self.dropped_releases.clone());
        tags.for_each(|tag| self.note_release(&tag));
        releases
    }

    /// Stores a new or changed release. Publishing it creates its tag.
    pub(super) fn save_release(&mut self, mut release: Release) -> Result<Release, Invalid> {
        let invalid = |field, code| Invalid { resource: "Release", code, field };
        if self.releases.iter().any(|other| other.tag == release.tag && other.id != release.id) {
            return Err(invalid("tag_name", Code::AlreadyExists));
        }
        if release.target.is_empty() {
            release.target.clone_from(&self.default_branch);
        }
        let tag = tag_ref(&release.tag);
        if self.git.get(&tag).is_none() {
            let commit = self
                .git
                .resolve(&release.target)
                .ok_or(invalid("target_commitish", Code::Invalid))?;
            if !self.git.can_create(&tag) {
                return Err(invalid("tag_name", Code::Invalid));
            }
            if !release.draft {
                self.git.set(&tag, Some(&commit));
            }
        }
        let now = self.tick();
        release.published_at = (!release.draft).then_some(release.published_at.unwrap_or(now));
        self.note_release(&release.tag);
        match self.releases.iter_mut().find(|stored| stored.id == release.id) {
            Some(stored) => stored.clone_from(&release),
            None => {
                (release.id, release.created_at) = (self.next_id(), now);
                self.releases.push(release.clone());
            }
        }
        Ok(release)
    }

    pub(super) fn delete_release(&mut self, release: &Release) {
        self.tick();
        self.releases.retain(|other| other.id != release.id);
    }

    /// Puts generated notes after a release's own, and gives it its tag as a title if it has none.
    pub(super) fn add_generated_notes(&self, release: &mut Release, previous: Option<&str>) {
        let own = Some(release.notes.clone()).filter(|notes| !notes.is_empty());
        release.notes =
            Vec::from_iter(own.into_iter().chain([self.generate_notes(&release.tag, previous)]))
                .join("\n\n");
        if release.title.is_empty() {
            release.title.clone_from(&release.tag);
        }
    }

    /// Lists the pull requests that were merged after `previous`, or after the latest release.
    pub(super) fn generate_notes(&self, tag: &str, previous: Option<&str>) -> String {
        let latest = self.latest_release().filter(|release| release.tag != tag);
        let previous = previous.or(latest.map(|release| &*release.tag));
        let start = previous.and_then(|tag| self.git.resolve(tag));
        let merged =
            self.issues.iter().filter(|issue| issue.state == IssueState::Merged).filter(|issue| {
                let commit = self.merge_commit(issue).unwrap_or_default();
                start.as_ref().is_none_or(|start| !self.git.objects.is_ancestor(&commit, start))
            });
        let lines: String = merged
            .map(|it| format!("* {} by @{} in {}\n", it.title, it.author, self.url(it)))
            .collect();
        let changes =
            if lines.is_empty() { lines } else { format!("## What's Changed\n{lines}\n\n") };
        let range = previous
            .map_or(format!("commits/{tag}"), |previous| format!("compare/{previous}...{tag}"));
        format!("{changes}**Full Changelog**: {}/{range}", self.repo_url())
    }
}
