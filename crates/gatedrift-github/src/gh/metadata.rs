//! The flags that the `create` and `edit` of issues and of pull requests have in common.

use gatedrift_archive::Issue;

use super::{Gh, GhResult, fail, graphql};
use crate::project::card;
use crate::relation::issue_type;
use crate::state::revise;

fn not_found(name: &str) -> String {
    format!("'{name}' not found")
}

impl Gh<'_> {
    fn labels(&self, flag: &str) -> Result<Vec<String>, String> {
        let find = |name| self.github.label(name).map(|l| l.name.clone()).ok_or(not_found(name));
        self.command.values(flag).map(find).collect()
    }

    fn projects(&self, flag: &str) -> Result<Vec<u64>, String> {
        let find = |name| self.github.project_titled(name).map(|p| p.number).ok_or(not_found(name));
        self.command.values(flag).map(find).collect()
    }

    fn milestone(&self) -> Result<Option<String>, String> {
        let find =
            |name| self.github.milestone(name).map(|m| m.title.clone()).ok_or(not_found(name));
        self.value("milestone").filter(|name| !name.is_empty()).map(find).transpose()
    }

    fn logins(&self, flag: &str) -> Vec<String> {
        self.command.values(flag).map(|name| self.github.login(name)).collect()
    }

    /// Looked up without being noted: reading the parent says nothing about its new child.
    pub(super) fn parent(&self) -> GhResult<Option<u64>> {
        self.value("parent").map(|parent| self.existing_number(parent)).transpose()
    }

    /// Each flag that adds or removes a dependency, with the other issue's number.
    pub(super) fn dependencies(&self) -> GhResult<Vec<(String, u64)>> {
        let flags = self.command.flags.iter();
        let flags =
            flags.filter(|f| f.name.ends_with("blocked-by") || f.name.ends_with("blocking"));
        let values = flags.filter_map(|flag| Some((&flag.name, flag.value.as_ref()?)));
        values.map(|(flag, other)| Ok((flag.clone(), self.existing_number(other)?))).collect()
    }

    pub(super) fn depend(&mut self, number: u64, dependencies: &[(String, u64)]) {
        for &(ref flag, other) in dependencies {
            let (issue, blocker) =
                if flag.ends_with("-by") { (number, other) } else { (other, number) };
            self.github.set_blocker(issue, blocker, !flag.starts_with("remove-"));
        }
    }

    /// Creates an issue or a pull request with the metadata of the flags, and prints its URL.
    pub(super) fn create(&mut self, mut issue: Issue) -> GhResult<Issue> {
        issue.assignees = self.logins("assignee");
        issue.labels = self.labels("label").map_err(|e| format!("could not add label: {e}"))?;
        let projects = self.projects("project");
        let projects = projects.map_err(|error| format!("could not add to project: {error}"))?;
        issue.milestone = self.milestone().map_err(|error| {
            let name = self.value("milestone").unwrap_or_default();
            format!("could not add to milestone '{name}': {error}")
        })?;
        issue.parent = self.parent()?;
        issue.kind = self.value("type").map(issue_type).transpose()?;
        let dependencies = self.dependencies()?;
        let is_pull = issue.pull.as_mut().map(|p| p.reviewers = self.logins("reviewer")).is_some();
        let issue = match self.github.open(issue) {
            Ok(issue) => issue,
            Err(why) if is_pull => {
                return fail(format!(
                    "pull request create failed: GraphQL: {why} (createPullRequest)"
                ));
            }
            Err(why) => return Err(graphql("createIssue")(why)),
        };
        for project in projects {
            self.github.add_item(project, card(issue.number));
        }
        self.depend(issue.number, &dependencies);
        self.say(self.github.url(&issue));
        Ok(issue)
    }

    pub(super) fn has_edits(&self) -> bool {
        self.command.flags.iter().any(|flag| flag.name != "repo")
    }

    /// gh sends the text and the labels apart, so the text is saved even if a label is not found.
    pub(super) fn edit(&mut self, mut issue: Issue, body: Option<&str>) -> Result<(), String> {
        let before = issue.clone();
        issue.title = self.value("title").map_or(issue.title, Into::into);
        issue.body = body.map_or(issue.body, Into::into);
        if self.has("milestone") || self.has("remove-milestone") {
            issue.milestone = self.milestone()?;
        }
        if self.has("type") || self.has("remove-type") {
            issue.kind = self.value("type").map(issue_type).transpose()?;
        }
        issue.parent = issue.parent.filter(|_| !self.has("remove-parent"));
        revise(&mut issue.assignees, self.logins("add-assignee"), &self.logins("remove-assignee"));
        if let Some(pull) = &mut issue.pull {
            revise(
                &mut pull.reviewers,
                self.logins("add-reviewer"),
                &self.logins("remove-reviewer"),
            );
            pull.base = self.value("base").unwrap_or(&pull.base).into();
        }
        let labels = self.labels("add-label").and_then(|added| {
            revise(&mut issue.labels, added, &self.labels("remove-label")?);
            Ok(())
        });
        if issue != before {
            self.github.save(issue).map_err(|why| format!("GraphQL: {why} (updateIssue)"))?;
        }
        labels?;
        self.edit_projects(before.number)
    }

    fn edit_projects(&mut self, number: u64) -> Result<(), String> {
        for project in self.projects("add-project")? {
            self.github.add_item(project, card(number));
        }
        let left = self.projects("remove-project")?;
        let cards = self.github.items_of(number).filter(|(on, _)| left.contains(&on.number));
        for id in cards.map(|(_, item)| item.id).collect::<Vec<_>>() {
            self.github.delete_item(id);
        }
        Ok(())
    }
}
