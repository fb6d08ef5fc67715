//! `/git`: refs, and the objects that they point at.

use serde_json::{Value, json};

use super::contents::{decoded, encoded};
use super::{Refusal, Rest, Served, created, no_content, not_found, ok, shape};
use crate::git::{FileEdit, TreeEntry};

fn unprocessable(message: &str) -> Refusal {
    Refusal::Status(422, message.into())
}

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let full = |name: &[&str]| format!("refs/{}", name.join("/"));
    match (method, path) {
        ("GET", [kind @ ("ref" | "refs" | "matching-refs"), name @ ..]) => {
            read_refs(rest, kind, &full(name))
        }
        ("POST", ["refs"]) => {
            let (name, id) = (rest.params.required("ref")?, rest.params.required("sha")?);
            let id = rest.github.create_ref(&name, &id).map_err(unprocessable)?;
            created(shape::git_ref(rest.github, &name, &id))
        }
        ("PATCH" | "POST", ["refs", name @ ..]) => {
            let (id, force) = (rest.params.required("sha")?, rest.params.is_true("force"));
            let id = rest.github.update_ref(&full(name), &id, force).map_err(unprocessable)?;
            ok(shape::git_ref(rest.github, &full(name), &id))
        }
        ("DELETE", ["refs", name @ ..]) => {
            rest.github.delete_ref(&full(name)).map_err(unprocessable)?;
            no_content()
        }
        ("GET", ["commits", id]) => ok(commit(rest, id)?),
        ("GET", ["trees", name @ ..]) => ok(tree(rest, &name.join("/"))?),
        ("GET", ["blobs", id]) => {
            let bytes = rest.github.git.objects.content(id, "blob").ok_or_else(not_found)?;
            let about = json!({ "sha": id, "node_id": format!("B_kwDOLq7Rvt{id}"), "size": bytes.len(), "url": url(rest, "blob", id) });
            ok(shape::extended(about, encoded(&bytes)))
        }
        ("POST", ["blobs"]) => {
            let text = rest.params.required("content")?;
            let is_encoded = rest.params.text("encoding")?.as_deref() == Some("base64");
            let bytes = if is_encoded { decoded(&text) } else { Some(text.into()) };
            let id = bytes.and_then(|bytes| rest.github.git.objects.store("blob", &bytes));
            let id = id.ok_or(unprocessable("content is not valid Base64"))?;
            created(json!({ "sha": id, "url": url(rest, "blob", &id) }))
        }
        ("POST", ["trees"]) => create_tree(rest),
        ("POST", ["commits"]) => create_commit(rest),
        _ => Err(Refusal::NotSimulated),
    }
}

fn url(rest: &Rest, kind: &str, id: &str) -> String {
    shape::api_url(rest.github, &format!("/git/{kind}s/{id}"))
}

/// `ref` wants an exact name, `matching-refs` a prefix, and the older `refs` either.
fn read_refs(rest: &mut Rest, kind: &str, name: &str) -> Served {
    let github = &*rest.github;
    if let Some(id) = github.git.get(name).filter(|_| kind != "matching-refs") {
        return ok(shape::git_ref(github, name, &id));
    }
    let all = github.git.under(name).into_iter();
    let all: Vec<_> =
        all.map(|(end, id)| shape::git_ref(github, &format!("{name}{end}"), &id)).collect();
    if kind == "ref" || (kind == "refs" && all.is_empty()) {
        Err(not_found())
    } else {
        rest.list(all)
    }
}

fn commit(rest: &Rest, id: &str) -> Served<Value> {
    let objects = &rest.github.git.objects;
    let commit =
        objects.peel(id, "commit").and_then(|id| objects.commit(&id)).ok_or_else(not_found)?;
    Ok(shape::git_commit(rest.github, &commit))
}

fn find_tree(rest: &Rest, name: &str) -> Option<String> {
    let git = &rest.github.git;
    git.objects.peel(git.resolve(name).as_deref().unwrap_or(name), "tree")
}

fn tree(rest: &Rest, name: &str) -> Served<Value> {
    let (objects, id) = (&rest.github.git.objects, find_tree(rest, name).ok_or_else(not_found)?);
    let is_recursive = rest.params.get("recursive").is_some();
    let entries = if is_recursive { objects.all_entries(&id) } else { objects.entries(&id, "/") };
    let entry = |TreeEntry { mode, kind, id, size, path }: TreeEntry| {
        let json = json!({ "path": path, "mode": mode, "type": kind, "sha": id, "url": url(rest, &kind, &id) });
        if kind == "blob" { shape::extended(json, json!({ "size": size })) } else { json }
    };
    let entries: Value = entries.into_iter().map(entry).collect();
    Ok(json!({ "sha": id, "url": url(rest, "tree", &id), "tree": entries, "truncated": false }))
}

fn create_tree(rest: &mut Rest) -> Served {
    let objects = &rest.github.git.objects;
    let base = rest.params.text("base_tree")?;
    let base = base.map(|name| {
        find_tree(rest, &name).ok_or(unprocessable("base_tree is not a valid tree oid"))
    });
    let edit = |entry: &Value| {
        let stored =
            entry["content"].as_str().and_then(|text| objects.store("blob", text.as_bytes()));
        let blob = stored.or(entry["sha"].as_str().map(Into::into));
        Some(FileEdit {
            path: entry["path"].as_str()?.into(),
            mode: entry["mode"].as_str()?.into(),
            blob,
        })
    };
    let edits: Option<Vec<_>> = rest
        .params
        .get("tree")
        .and_then(Value::as_array)
        .and_then(|it| it.iter().map(edit).collect());
    let base = base.transpose()?;
    let id = edits.and_then(|edits| objects.edit(base.as_deref(), &edits));
    created(tree(rest, &id.ok_or(unprocessable("Invalid tree info"))?)?)
}

fn create_commit(rest: &mut Rest) -> Served {
    let (params, objects) = (&rest.params, &rest.github.git.objects);
    let tree = objects
        .peel(&params.required("tree")?, "tree")
        .ok_or(unprocessable("Tree SHA does not exist"))?;
    let parents: Option<Vec<_>> =
        params.names("parents")?.iter().flatten().map(|id| objects.peel(id, "commit")).collect();
    let parents =
        parents.ok_or(unprocessable("Parent SHA does not exist or is not a commit object"))?;
    let parents = Vec::from_iter(parents.iter().map(String::as_str));
    let id = rest.github.make_commit(&tree, &parents, &params.required("message")?, None);
    created(commit(rest, &id.ok_or_else(not_found)?)?)
}
