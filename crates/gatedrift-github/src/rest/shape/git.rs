//! Commits, refs and files.

use serde_json::{Value, json};

use super::{api_url, extended, user};
use crate::GitHub;
use crate::diff::FileChange;
use crate::git::{Commit, Signature, TreeEntry};
use crate::node::{digest, ref_id};

fn page(github: &GitHub, id: &str) -> String {
    format!("{}/commit/{id}", github.repo_url())
}

pub(crate) fn short_commit(github: &GitHub, id: &str) -> Value {
    json!({ "sha": id, "url": api_url(github, &format!("/commits/{id}")) })
}

/// As the git database's routes show it.
pub(crate) fn git_commit(github: &GitHub, commit: &Commit) -> Value {
    let Commit { id, tree, .. } = commit;
    let parent =
        |id: &String| extended(short_commit(github, id), json!({ "html_url": page(github, id) }));
    let unsigned = json!({
        "verified": false, "reason": "unsigned", "signature": null, "payload": null, "verified_at": null,
    });
    json!({
        "sha": id, "node_id": format!("C_kwDOLq7Rvt{id}"), "url": api_url(github, &format!("/git/commits/{id}")),
        "html_url": page(github, id), "author": commit.author, "committer": commit.committer,
        "tree": { "sha": tree, "url": api_url(github, &format!("/git/trees/{tree}")) },
        "message": commit.message, "parents": commit.parents.iter().map(parent).collect::<Value>(),
        "verification": unsigned,
    })
}

pub(crate) fn commit(github: &GitHub, commit: &Commit) -> Value {
    let account = |person: &Signature| github.login_behind(person).map(user);
    let (git, url) =
        (git_commit(github, commit), api_url(github, &format!("/commits/{}", commit.id)));
    let keys = ["author", "committer", "message", "tree", "url", "verification"];
    let inner = extended(
        keys.into_iter().map(|key| (key, git[key].clone())).collect(),
        json!({ "comment_count": 0 }),
    );
    json!({
        "sha": commit.id, "node_id": git["node_id"], "commit": inner, "url": url,
        "html_url": git["html_url"], "comments_url": format!("{url}/comments"),
        "author": account(&commit.author), "committer": account(&commit.committer), "parents": git["parents"],
    })
}

pub(crate) fn git_ref(github: &GitHub, name: &str, id: &str) -> Value {
    let is_tag = name.starts_with("refs/tags/") && github.git.objects.peel(id, "tag").is_some();
    let kind = if is_tag { "tag" } else { "commit" };
    json!({
        "ref": name, "node_id": ref_id(name), "url": api_url(github, &format!("/git/{name}")),
        "object": { "sha": id, "type": kind, "url": api_url(github, &format!("/git/{kind}s/{id}")) },
    })
}

/// A file that changed, as of the commit `head`.
pub(crate) fn file(github: &GitHub, head: &str, file: &FileChange) -> Value {
    let (page, path) = (github.repo_url(), &file.path);
    json!({
        "sha": digest(&file.patch), "filename": path, "status": file.status,
        "additions": file.additions, "deletions": file.deletions,
        "changes": file.additions + file.deletions, "blob_url": format!("{page}/blob/{head}/{path}"),
        "raw_url": format!("{page}/raw/{head}/{path}"),
        "contents_url": api_url(github, &format!("/contents/{path}?ref={head}")),
        "patch": file.patch.trim_end(),
    })
}

/// A file or a folder at `revision`, without its content.
pub(crate) fn content(
    github: &GitHub,
    revision: &str,
    TreeEntry { id, path, kind, size, .. }: &TreeEntry,
) -> Value {
    let is_file = kind == "blob";
    let url = api_url(github, &format!("/contents/{path}?ref={revision}"));
    let git = api_url(github, &format!("/git/{kind}s/{id}"));
    let page = format!("{}/{kind}/{revision}/{path}", github.repo_url());
    let download = format!("https://raw.githubusercontent.com/{}/{revision}/{path}", github.repo);
    json!({
        "name": path.rsplit('/').next(), "path": path, "sha": id, "size": size, "url": url,
        "html_url": page, "git_url": git, "download_url": is_file.then_some(download),
        "type": if is_file { "file" } else { "dir" }, "_links": { "self": url, "git": git, "html": page },
    })
}
