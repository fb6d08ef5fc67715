//! `/releases`.

use serde_json::json;

use super::{Refusal, Rest, Served, created, no_content, not_found, number, ok, shape};
use crate::release::{Asset, Release};

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let release = match (method, path) {
        ("GET", []) => {
            let all = rest.github.list_releases();
            return rest.list(all.iter().map(|it| shape::release(rest.github, it)).collect());
        }
        ("POST", []) => {
            rest.params.required("tag_name")?;
            let release = save(rest, Release::default())?;
            return created(shape::release(rest.github, &release));
        }
        ("POST", ["generate-notes"]) => {
            let (tag, previous) =
                (rest.params.required("tag_name")?, rest.params.text("previous_tag_name")?);
            return ok(
                json!({ "name": tag, "body": rest.github.generate_notes(&tag, previous.as_deref()) }),
            );
        }
        ("GET", ["latest"]) => rest.github.fetch_release(None),
        ("GET", ["tags", tag @ ..]) => {
            rest.github.fetch_release(Some(&tag.join("/"))).filter(|it| !it.draft)
        }
        (_, ["assets", ..]) => return Err(Refusal::NotSimulated),
        (_, [id, part @ ..]) => return one(rest, method, number(id)?, part),
        _ => None,
    };
    ok(shape::release(rest.github, &release.ok_or_else(not_found)?))
}

fn one(rest: &mut Rest, method: &str, id: u64, part: &[&str]) -> Served {
    let mut release =
        rest.github.releases.iter().find(|it| it.id == id).cloned().ok_or_else(not_found)?;
    rest.github.note_release(&release.tag);
    match (method, part) {
        ("GET", []) => {}
        ("PATCH" | "POST", []) => release = save(rest, release)?,
        ("DELETE", []) => {
            rest.github.delete_release(&release);
            return no_content();
        }
        ("GET", ["assets"]) => {
            return rest.list(
                release.assets.iter().map(|it| shape::asset(rest.github, &release, it)).collect(),
            );
        }
        ("POST", ["assets"]) => {
            let size = rest.request.body.as_ref().map_or(0, Vec::len) as u64;
            let asset =
                Asset { id: rest.github.next_id(), name: rest.params.required("name")?, size };
            release.assets.push(asset.clone());
            let release = rest.github.save_release(release)?;
            return created(shape::asset(rest.github, &release, &asset));
        }
        _ => return Err(Refusal::NotSimulated),
    }
    ok(shape::release(rest.github, &release))
}

/// Changes what the request names, and leaves the rest.
fn save(rest: &mut Rest, mut release: Release) -> Served<Release> {
    let params = &rest.params;
    release.tag = params.text("tag_name")?.unwrap_or(release.tag);
    release.title = params.text("name")?.unwrap_or(release.title);
    release.notes = params.text("body")?.unwrap_or(release.notes);
    release.target = params.text("target_commitish")?.unwrap_or(release.target);
    for (name, field) in [("draft", &mut release.draft), ("prerelease", &mut release.prerelease)] {
        *field = params.get(name).map_or(*field, |_| params.is_true(name));
    }
    if params.is_true("generate_release_notes") {
        rest.github.add_generated_notes(&mut release, None);
    }
    Ok(rest.github.save_release(release)?)
}
