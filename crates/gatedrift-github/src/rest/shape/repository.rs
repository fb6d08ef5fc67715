//! The repository, its collaborators and its releases.

use gatedrift_archive::IssueState;
use serde_json::{Value, json};

use super::{api_url, extended, links, owner, user};
use crate::GitHub;
use crate::node::{Node, NodeKind, REPOSITORY_ID};
use crate::release::{Asset, Release};
use crate::start::START;

const LINKS: &str = "archive={archive_format}{/ref} assignees{/user} blobs=git/blobs{/sha} \
    branches{/branch} collaborators{/collaborator} comments{/number} commits{/sha} \
    compare=compare/{base}...{head} contents=contents/{+path} contributors deployments downloads \
    events forks git_commits=git/commits{/sha} git_refs=git/refs{/sha} git_tags=git/tags{/sha} hooks \
    issue_comment=issues/comments{/number} issue_events=issues/events{/number} issues{/number} \
    keys{/key_id} labels{/name} languages merges milestones{/number} \
    notifications{?since,all,participating} pulls{/number} releases{/id} stargazers \
    statuses=statuses/{sha} subscribers subscription tags teams trees=git/trees{/sha}";

pub(crate) fn repository(github: &GitHub) -> Value {
    let open = github.issues.iter().filter(|issue| issue.state == IssueState::Open).count();
    let (url, page) = (api_url(github, ""), github.repo_url());
    let identity = json!({
        "id": REPOSITORY_ID, "node_id": Node::REPOSITORY.id(), "name": github.name(),
        "full_name": github.repo, "private": true, "owner": owner(github), "html_url": page,
        "description": null, "fork": false, "url": url, "created_at": START, "updated_at": START,
        "pushed_at": START, "git_url": format!("git://github.com/{}.git", github.repo),
        "ssh_url": format!("git@github.com:{}.git", github.repo), "clone_url": format!("{page}.git"),
        "svn_url": page, "homepage": null, "language": null, "mirror_url": null, "license": null,
        "visibility": "private", "default_branch": github.default_branch, "topics": [],
    });
    let settings = json!({
        "has_issues": true, "has_projects": true, "has_downloads": true, "has_wiki": false,
        "has_pages": false, "has_discussions": false, "archived": false, "disabled": false,
        "open_issues": open, "open_issues_count": open, "size": 0, "forks": 0, "forks_count": 0,
        "stargazers_count": 0, "watchers": 0, "watchers_count": 0, "network_count": 0,
        "subscribers_count": 1, "permissions": permissions(true), "allow_squash_merge": true,
        "allow_merge_commit": true, "allow_rebase_merge": true, "delete_branch_on_merge": false,
    });
    extended(extended(identity, links(&url, LINKS)), settings)
}

fn permissions(is_admin: bool) -> Value {
    json!({ "admin": is_admin, "maintain": is_admin, "push": true, "triage": true, "pull": true })
}

pub(crate) fn collaborator(github: &GitHub, login: &str) -> Value {
    let is_admin = login == github.user;
    let role = if is_admin { "admin" } else { "write" };
    extended(user(login), json!({ "permissions": permissions(is_admin), "role_name": role }))
}

pub(crate) fn release(github: &GitHub, release: &Release) -> Value {
    let Release { id, tag, .. } = release;
    let url = api_url(github, &format!("/releases/{id}"));
    let archive = |kind| (!release.draft).then(|| api_url(github, &format!("/{kind}/{tag}")));
    json!({
        "url": url, "assets_url": format!("{url}/assets"),
        "upload_url": format!("{}/assets{{?name,label}}", url.replacen("api.", "uploads.", 1)),
        "html_url": github.release_url(release), "id": id, "author": user(&github.user),
        "node_id": Node(NodeKind::Release, *id).id(), "tag_name": tag,
        "target_commitish": release.target, "name": release.title, "draft": release.draft,
        "immutable": false, "prerelease": release.prerelease, "created_at": release.created_at,
        "published_at": release.published_at,
        "assets": release.assets.iter().map(|it| asset(github, release, it)).collect::<Value>(),
        "tarball_url": archive("tarball"), "zipball_url": archive("zipball"), "body": release.notes,
    })
}

pub(crate) fn asset(github: &GitHub, release: &Release, Asset { id, name, size }: &Asset) -> Value {
    json!({
        "url": api_url(github, &format!("/releases/assets/{id}")), "id": id,
        "node_id": format!("RA_kwDOLq7Rvs{id:X}"), "name": name, "label": "",
        "uploader": user(&github.user), "content_type": "application/octet-stream",
        "state": "uploaded", "size": size, "digest": null, "download_count": 0,
        "created_at": release.created_at, "updated_at": release.created_at,
        "browser_download_url": format!("{}/releases/download/{}/{name}", github.repo_url(), release.tag),
    })
}
