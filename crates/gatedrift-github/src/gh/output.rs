//! `--json`, `--jq` and `--template`, and gh's plain tables.

use gatedrift_archive::Issue;
use gatedrift_calls::command::Misuse;
use gatedrift_calls::filter::{FilterProgram, OutputFilter};
use serde_json::Value;

use super::{Gh, GhResult, fail};

const ISSUE: &str = "assignees author blockedBy blocking body closed closedAt \
    closedByPullRequestsReferences comments createdAt id isPinned issueType labels milestone \
    number parent projectCards projectItems reactionGroups state stateReason subIssues \
    subIssuesSummary title updatedAt url";
const PULL: &str = "additions assignees author autoMergeRequest baseRefName baseRefOid body \
    changedFiles closed closedAt closingIssuesReferences comments commits createdAt deletions \
    files fullDatabaseId headRefName headRefOid headRepository headRepositoryOwner id \
    isCrossRepository isDraft labels latestReviews maintainerCanModify mergeCommit \
    mergeStateStatus mergeable mergedAt mergedBy milestone number potentialMergeCommit \
    projectCards projectItems reactionGroups reviewDecision reviewRequests reviews state \
    statusCheckRollup title updatedAt url";
const REPO: &str = "archivedAt assignableUsers codeOfConduct contactLinks createdAt \
    defaultBranchRef deleteBranchOnMerge description diskUsage forkCount fundingLinks \
    hasDiscussionsEnabled hasIssuesEnabled hasProjectsEnabled hasWikiEnabled homepageUrl id \
    isArchived isBlankIssuesEnabled isEmpty isFork isInOrganization isMirror isPrivate \
    isSecurityPolicyEnabled isTemplate isUserConfigurationRepository issueTemplates issues labels \
    languages latestRelease licenseInfo mentionableUsers mergeCommitAllowed milestones mirrorUrl \
    name nameWithOwner openGraphImageUrl owner parent primaryLanguage projects projectsV2 \
    pullRequestTemplates pullRequests pushedAt rebaseMergeAllowed repositoryTopics \
    securityPolicyUrl squashMergeAllowed sshUrl stargazerCount templateRepository updatedAt url \
    usesCustomOpenGraphImage viewerCanAdminister viewerDefaultCommitEmail viewerDefaultMergeMethod \
    viewerHasStarred viewerPermission viewerPossibleCommitEmails viewerSubscription visibility \
    watchers";
const FOUND_ISSUE: &str = "assignees author authorAssociation body closedAt commentsCount \
    createdAt id isLocked isPullRequest labels number repository state title updatedAt url";
const FOUND_PULL: &str = "assignees author authorAssociation body closedAt commentsCount \
    createdAt id isDraft isLocked isPullRequest labels number repository state title updatedAt url";
const RELEASE: &str = "apiUrl assets author body createdAt databaseId id isDraft isImmutable \
    isPrerelease name publishedAt tagName tarballUrl targetCommitish uploadUrl url zipballUrl";
const RUNS: &str = "attempt conclusion createdAt databaseId displayTitle event headBranch headSha \
    name number startedAt status updatedAt url workflowDatabaseId workflowName";
const RUN: &str = "attempt conclusion createdAt databaseId displayTitle event headBranch headSha \
    jobs name number startedAt status updatedAt url workflowDatabaseId workflowName";

/// The fields that a command's `--json` offers, between spaces.
fn json_fields(action: &str) -> Option<&'static str> {
    Some(match action {
        "auth status" => "hosts",
        "issue list" | "issue status" | "issue view" => ISSUE,
        "label list" => "color createdAt description id isDefault name updatedAt url",
        "pr checks" => "bucket completedAt description event link name startedAt state workflow",
        "pr list" | "pr status" | "pr view" => PULL,
        "repo list" | "repo view" => REPO,
        "release list" => {
            "createdAt isDraft isImmutable isLatest isPrerelease name publishedAt tagName"
        }
        "release view" => RELEASE,
        "run list" => RUNS,
        "run view" => RUN,
        "workflow list" => "id name path state",
        "search issues" => FOUND_ISSUE,
        "search prs" => FOUND_PULL,
        _ => return None,
    })
}

impl Gh<'_> {
    pub(super) fn check_format(&self) -> GhResult {
        let action = self.command.action.as_deref().unwrap_or_default();
        let (flag, spelt) = match json_fields(action) {
            Some(fields) => self.check_fields(fields).map(|()| ("json", "--json"))?,
            None if action.starts_with("project ") => ("format", "--format json"),
            None => return Ok(()),
        };
        match ["jq", "template"].into_iter().find(|filter| self.has(filter)) {
            Some(filter) if !self.has(flag) => {
                fail(format!("cannot use `--{filter}` without specifying `{spelt}`"))
            }
            _ if self.has(flag) && self.has("web") => fail("cannot use `--web` with `--json`"),
            _ => Ok(()),
        }
    }

    fn check_fields(&self, fields: &str) -> GhResult {
        let list = || fields.replace(' ', "\n  ");
        if self.command.misuse == Some(Misuse::MissingValue("--json".into())) {
            let request = "Specify one or more comma-separated fields for `--json`";
            return fail(format!("{request}:\n  {}", list()));
        }
        let mut asked = self.command.values("json");
        let Some(unknown) = asked.find(|name| fields.split(' ').all(|field| field != *name)) else {
            return Ok(());
        };
        fail(format!("Unknown JSON field: {unknown:?}\nAvailable fields:\n  {}", list()))
    }

    /// An object of the fields that `--json` asks for, in gh's order.
    pub(super) fn select(&self, field: impl Fn(&str) -> Option<Value>) -> Value {
        let mut names: Vec<_> = self.command.values("json").collect();
        names.sort_unstable();
        names.into_iter().map(|name| (name, field(name))).collect()
    }

    /// The same, from an object that has all the fields.
    pub(super) fn select_from(&self, object: &Value) -> Value {
        self.select(|field| object.get(field).cloned())
    }

    pub(super) fn select_issue(&self, issue: &Issue) -> Value {
        self.select(|field| self.github.export(issue, field))
    }

    pub(super) fn select_issues(&self, issues: &[Issue]) -> Value {
        issues.iter().map(|issue| self.select_issue(issue)).collect()
    }

    pub(super) fn print_json(&mut self, value: &Value) -> GhResult {
        let program = match (self.value("jq").filter(|jq| !jq.is_empty()), self.value("template")) {
            (Some(source), _) => FilterProgram::Jq(source.into()),
            (None, Some(source)) => FilterProgram::Template(source.into()),
            (None, None) => {
                self.say(value.to_string());
                return Ok(());
            }
        };
        let empty = OutputFilter { program, inputs: Vec::new(), now: self.github.now };
        self.filter.get_or_insert(empty).inputs.push(value.clone());
        Ok(())
    }

    pub(super) fn print_row(&mut self, cells: &[&str]) {
        self.say(cells.join("\t"));
    }

    /// A line of `key:→value` for each pair.
    pub(super) fn print_pairs(&mut self, pairs: &[(&str, &str)]) {
        for (key, value) in pairs {
            self.say(format!("{key}:\t{value}"));
        }
    }
}
