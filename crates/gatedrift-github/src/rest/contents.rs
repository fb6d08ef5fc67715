//! `/contents` and `/readme`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gatedrift_calls::http::HttpResponse;
use serde_json::{Value, json};

use super::{Refusal, Rest, Served, not_found, ok, shape};
use crate::git::{FileEdit, TreeEntry};

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    match (method, path) {
        ("GET", ["readme"]) => {
            let (revision, commit) = revision(rest)?;
            let mut files = rest.github.git.objects.entries(&commit, "/").into_iter();
            let readme = files.find(|file| file.path.to_lowercase().starts_with("readme"));
            file(rest, &revision, &readme.ok_or_else(not_found)?)
        }
        ("GET", ["contents", path @ ..]) => read(rest, &path.join("/")),
        ("PUT" | "DELETE", ["contents", path @ ..]) => {
            write(rest, &path.join("/"), method == "PUT")
        }
        _ => Err(not_found()),
    }
}

/// The name that the request gives, and its commit.
fn revision(rest: &Rest) -> Served<(String, String)> {
    let name = rest.params.text("ref")?.unwrap_or_else(|| rest.github.default_branch.clone());
    let commit = rest.github.git.resolve(&name);
    let commit = commit
        .ok_or_else(|| Refusal::Status(404, format!("No commit found for the ref {name}")))?;
    Ok((name, commit))
}

fn read(rest: &mut Rest, path: &str) -> Served {
    let (revision, commit) = revision(rest)?;
    let objects = &rest.github.git.objects;
    if !path.is_empty() {
        let entry = objects.entry(&commit, path).ok_or_else(not_found)?;
        if entry.kind == "blob" {
            return file(rest, &revision, &entry);
        }
    }
    let entries = objects.entries(&commit, &format!("{path}/"));
    ok(entries.iter().map(|entry| shape::content(rest.github, &revision, entry)).collect())
}

fn file(rest: &Rest, revision: &str, entry: &TreeEntry) -> Served {
    let bytes = rest.github.git.objects.content(&entry.id, "blob").ok_or_else(not_found)?;
    if rest.accepts("raw") {
        return Ok(HttpResponse::text(String::from_utf8_lossy(&bytes).into()));
    }
    ok(shape::extended(shape::content(rest.github, revision, entry), encoded(&bytes)))
}

/// GitHub breaks its base64 into lines of 60 characters.
pub(super) fn encoded(bytes: &[u8]) -> Value {
    let lines: String = bytes.chunks(45).map(|chunk| STANDARD.encode(chunk) + "\n").collect();
    json!({ "content": lines, "encoding": "base64" })
}

pub(crate) fn decoded(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text.replace(['\n', '\r'], "")).ok()
}

fn write(rest: &mut Rest, path: &str, is_put: bool) -> Served {
    let (params, github) = (&rest.params, &mut *rest.github);
    let message = params.required("message")?;
    let branch = params.text("branch")?.unwrap_or_else(|| github.default_branch.clone());
    let parent = github
        .git
        .branch(&branch)
        .ok_or(Refusal::Status(404, format!("Branch {branch} not found")))?;
    let old = github.git.objects.entry(&parent, path);
    match &old {
        Some(old) if old.id != params.required("sha")? => {
            return Err(Refusal::Status(
                409,
                format!("{path} does not match {}", params.required("sha")?),
            ));
        }
        None if !is_put => return Err(not_found()),
        _ => {}
    }
    let mut edit = FileEdit::new(path, None);
    if is_put {
        let content = decoded(&params.required("content")?);
        let content = content.ok_or(Refusal::Status(422, "content is not valid Base64".into()))?;
        edit.blob = github.git.objects.store("blob", &content);
        edit.mode = old.as_ref().map_or(edit.mode, |old| old.mode.clone());
    }
    let id = github.commit_files(&branch, &[edit], &message);
    let id = id.ok_or(Refusal::Status(422, "path contains a malformed path component".into()))?;
    github.note_branch(&branch);
    let content =
        github.git.objects.entry(&id, path).map(|entry| shape::content(github, &branch, &entry));
    let commit = github.git.objects.commit(&id).map(|commit| shape::git_commit(github, &commit));
    let status = if old.is_some() { 200 } else { 201 };
    Ok(HttpResponse::json(status, &json!({ "content": content, "commit": commit })))
}
