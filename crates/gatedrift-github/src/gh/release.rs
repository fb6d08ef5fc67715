//! `gh release`.

use gatedrift_calls::inputs::asset_path;
use serde_json::Value;

use super::{Gh, GhResult, fail, misuse};
use crate::export::go_time;
use crate::git::tag_ref;
use crate::release::{Asset, Release};

impl Gh<'_> {
    fn release(&mut self, tag: Option<&str>) -> GhResult<Release> {
        self.check_repo()?;
        Ok(self.github.fetch_release(tag).ok_or("release not found".to_owned())?)
    }

    /// The files that follow the tag.
    fn assets(&mut self) -> GhResult<Vec<Asset>> {
        let asset = |arg: &String| {
            let path = asset_path(arg);
            if self.facts.unreadable.contains_key(path) {
                return fail(format!("no matches found for `{path}`"));
            }
            let size = self.facts.sizes.get(path).copied();
            let name = path.rsplit('/').next().unwrap_or(path).into();
            Ok(Asset { id: self.github.next_id(), name, size: size.unwrap_or(0) as u64 })
        };
        self.command.args.iter().skip(1).map(asset).collect()
    }

    /// Changes what the flags name, saves the release and prints its address.
    fn save_release(&mut self, mut release: Release) -> GhResult {
        if let Some(file) = self.value("notes-file") {
            release.notes = String::from_utf8_lossy(self.invocation.read(file)?).into();
        }
        let texts = [
            ("title", &mut release.title),
            ("notes", &mut release.notes),
            ("target", &mut release.target),
            ("tag", &mut release.tag),
        ];
        for (flag, field) in texts {
            self.value(flag).into_iter().for_each(|text| *field = text.into());
        }
        for (flag, field) in
            [("draft", &mut release.draft), ("prerelease", &mut release.prerelease)]
        {
            let is_off = self
                .invocation
                .request
                .args
                .iter()
                .any(|arg| arg.text() == format!("--{flag}=false"));
            *field = self.has(flag) || (*field && !is_off);
        }
        let (repo, tag) = (self.github.repo.clone(), self.github.git.get(&tag_ref(&release.tag)));
        if self.has("verify-tag") && tag.is_none() {
            return fail(format!(
                "tag {} doesn't exist in the repo {repo}, aborting due to --verify-tag flag",
                release.tag
            ));
        }
        if let Some(id) = tag.filter(|_| self.has("notes-from-tag")) {
            release.notes = self.github.git.objects.message(&id);
        }
        if self.has("generate-notes") {
            self.github.add_generated_notes(&mut release, self.value("notes-start-tag"));
        }
        let url = format!("https://api.github.com/repos/{repo}/releases");
        let saved = self.github.save_release(release);
        let saved =
            saved.map_err(|invalid| format!("HTTP 422: Validation Failed ({url})\n{invalid}"))?;
        self.say(self.github.release_url(&saved));
        Ok(())
    }
}

pub(super) fn create(gh: &mut Gh) -> GhResult {
    let Some(tag) = gh.command.args.first() else {
        return misuse("tag required when not running interactively");
    };
    let assets = gh.assets()?;
    gh.check_repo()?;
    let is_unpushed = gh.facts.has_local_tag && gh.github.git.get(&tag_ref(tag)).is_none();
    if is_unpushed && gh.count(&["target", "verify-tag", "repo"]) == 0 {
        return fail(format!(
            "tag {tag} exists locally but has not been pushed to {}, please push it before continuing \
             or specify the `--target` flag to create a new tag",
            gh.github.repo
        ));
    }
    gh.save_release(Release { tag: tag.clone(), assets, ..Release::default() })
}

pub(super) fn edit(gh: &mut Gh) -> GhResult {
    let release = gh.release(Some(gh.argument()?))?;
    gh.save_release(release)
}

pub(super) fn upload(gh: &mut Gh) -> GhResult {
    let [tag, _, ..] = &gh.command.args[..] else {
        return fail(format!(
            "requires at least 2 arg(s), only received {}",
            gh.command.args.len()
        ));
    };
    let (assets, mut release) = (gh.assets()?, gh.release(Some(tag))?);
    let is_replaced = |old: &Asset| assets.iter().any(|new| new.name == old.name);
    let replaced =
        Vec::from_iter(release.assets.iter().filter(|it| is_replaced(it)).map(|it| &*it.name));
    if !replaced.is_empty() && !gh.has("clobber") {
        return fail(format!("asset under the same name already exists: [{}]", replaced.join(" ")));
    }
    release.assets.retain(|old| !is_replaced(old));
    release.assets.extend(assets);
    Ok(gh.github.save_release(release).map(drop).map_err(|invalid| invalid.to_string())?)
}

pub(super) fn delete(gh: &mut Gh) -> GhResult {
    let release = gh.release(Some(gh.argument()?))?;
    gh.github.delete_release(&release);
    if gh.has("cleanup-tag") {
        gh.github.move_ref(&tag_ref(&release.tag), None);
    }
    Ok(())
}

pub(super) fn view(gh: &mut Gh) -> GhResult {
    let release = gh.release(gh.optional_argument()?)?;
    if gh.has("json") {
        return gh.print_json(&gh.select_from(&gh.github.export_release(&release)));
    }
    let (user, url) = (gh.github.user.clone(), gh.github.release_url(&release));
    gh.print_pairs(&[
        ("title", &release.title),
        ("tag", &release.tag),
        ("draft", &release.draft.to_string()),
        ("prerelease", &release.prerelease.to_string()),
        ("immutable", "false"),
        ("author", &user),
        ("created", &release.created_at.to_string()),
    ]);
    release.published_at.into_iter().for_each(|time| gh.say(format!("published:\t{time}")));
    gh.say(format!("url:\t{url}"));
    release.assets.iter().for_each(|asset| gh.say(format!("asset:\t{}", asset.name)));
    gh.say(format!("--\n{}", release.notes.strip_suffix('\n').unwrap_or(&release.notes)));
    Ok(())
}

pub(super) fn list(gh: &mut Gh) -> GhResult {
    let limit = gh.limit()?;
    gh.check_repo()?;
    let mut releases = gh.github.list_releases();
    releases.retain(|it| {
        !(it.draft && gh.has("exclude-drafts") || it.prerelease && gh.has("exclude-pre-releases"))
    });
    if gh.value("order") == Some("asc") {
        releases.reverse();
    }
    releases.truncate(limit);
    if gh.has("json") {
        let export = |release: &Release| {
            let mut json = gh.github.export_release(release);
            json["publishedAt"] = go_time(release.published_at).into();
            gh.select_from(&json)
        };
        return gh.print_json(&releases.iter().map(export).collect::<Value>());
    }
    let latest = gh.github.latest_release().map(|release| release.id);
    for release in &releases {
        let badges = [
            (Some(release.id) == latest, "Latest"),
            (release.draft, "Draft"),
            (release.prerelease, "Pre-release"),
        ];
        let badge = badges.into_iter().find(|(applies, _)| *applies).map_or("", |(_, badge)| badge);
        let title = if release.title.is_empty() { &release.tag } else { &release.title };
        let time = release.published_at.unwrap_or(release.created_at).to_string();
        gh.print_row(&[title, badge, &release.tag, &time]);
    }
    Ok(())
}
