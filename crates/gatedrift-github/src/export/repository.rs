//! The fields of the repository.

use gatedrift_archive::IssueState;
use serde_json::{Value, json};

use super::{export_label, export_milestone};
use crate::GitHub;
use crate::node::{Node, NodeKind, user_id};
use crate::release::Release;
use crate::start::START;

impl GitHub {
    pub(crate) fn export_release(&self, release: &Release) -> Value {
        let Release { id, tag, .. } = release;
        let api = format!("https://api.github.com/repos/{}", self.repo);
        let archive =
            |kind| if release.draft { String::new() } else { format!("{api}/{kind}/{tag}") };
        let assets = release.assets.iter().map(|asset| {
            json!({
                "name": asset.name, "size": asset.size, "state": "uploaded", "downloadCount": 0,
                "url": format!("{}/releases/download/{tag}/{}", self.repo_url(), asset.name),
            })
        });
        json!({
            "apiUrl": format!("{api}/releases/{id}"), "assets": assets.collect::<Value>(),
            "author": { "id": user_id(&self.user), "login": self.user }, "body": release.notes,
            "createdAt": release.created_at, "databaseId": id, "id": Node(NodeKind::Release, *id).id(),
            "isDraft": release.draft, "isImmutable": false, "isPrerelease": release.prerelease,
            "isLatest": self.latest_release().is_some_and(|latest| latest.id == *id),
            "name": release.title, "publishedAt": release.published_at, "tagName": tag,
            "tarballUrl": archive("tarball"), "targetCommitish": release.target,
            "uploadUrl": format!("{}/releases/{id}/assets{{?name,label}}", api.replacen("api.", "uploads.", 1)),
            "url": self.release_url(release), "zipballUrl": archive("zipball"),
        })
    }

    pub(crate) fn repo_field(&self, field: &str) -> Option<Value> {
        let open = |pulls: bool| {
            let issues = self.issues.iter().filter(|issue| issue.pull.is_some() == pulls);
            json!({ "totalCount": issues.filter(|issue| issue.state == IssueState::Open).count() })
        };
        Some(match field {
            "id" => Node::REPOSITORY.id().into(),
            "name" => self.name().into(),
            "nameWithOwner" => json!(self.repo),
            "owner" => self.export_owner(),
            "url" => self.repo_url().into(),
            "sshUrl" => format!("git@github.com:{}.git", self.repo).into(),
            "defaultBranchRef" => json!({ "name": self.default_branch }),
            "createdAt" | "pushedAt" | "updatedAt" => json!(START),
            "issues" => open(false),
            "pullRequests" => open(true),
            "labels" => self.labels.iter().map(export_label).collect(),
            "milestones" => self.milestones.iter().map(export_milestone).collect(),
            "assignableUsers" | "mentionableUsers" => {
                self.collaborators().map(|login| self.export_user(login)).collect()
            }
            "projectsV2" => {
                let projects = self.projects.iter().map(|project| {
                    let id = Node(NodeKind::Project, project.number).id();
                    json!({ "id": id, "title": project.title, "number": project.number })
                });
                json!({ "Nodes": projects.collect::<Value>() })
            }
            "latestRelease" => json!(self.latest_release().map(|release| json!({
                "name": release.title, "tagName": release.tag, "url": self.release_url(release),
                "publishedAt": release.published_at,
            }))),
            "isInOrganization" => self.is_organization(self.owner()).into(),
            "visibility" => "PRIVATE".into(),
            "viewerPermission" => "ADMIN".into(),
            "viewerDefaultMergeMethod" => "MERGE".into(),
            "viewerSubscription" => "SUBSCRIBED".into(),
            "watchers" => json!({ "totalCount": 1 }),
            _ => return repo_setting(field),
        })
    }
}

/// The fields of a repository that are the same in every scenario.
fn repo_setting(field: &str) -> Option<Value> {
    let among = |names: &str| names.split_whitespace().any(|name| name == field);
    let settings = [
        (
            "hasIssuesEnabled hasProjectsEnabled isBlankIssuesEnabled isPrivate
             mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed viewerCanAdminister",
            json!(true),
        ),
        (
            "deleteBranchOnMerge hasDiscussionsEnabled hasWikiEnabled isArchived isEmpty isFork
             isMirror isSecurityPolicyEnabled isTemplate isUserConfigurationRepository
             usesCustomOpenGraphImage viewerHasStarred",
            json!(false),
        ),
        ("diskUsage forkCount stargazerCount", json!(0)),
        (
            "description homepageUrl mirrorUrl openGraphImageUrl securityPolicyUrl
             viewerDefaultCommitEmail",
            json!(""),
        ),
        (
            "contactLinks fundingLinks issueTemplates languages projects pullRequestTemplates
             viewerPossibleCommitEmails",
            json!([]),
        ),
        (
            "archivedAt codeOfConduct licenseInfo parent primaryLanguage
             repositoryTopics templateRepository",
            Value::Null,
        ),
    ];
    settings.into_iter().find_map(|(names, value)| among(names).then_some(value))
}
