//! A scenario's `[git]` table.

use super::layers::Layers;
use crate::model::{GitChange, GitFixture};
use crate::source::{Diagnostic, Diagnostics, Place, Placed};

pub(super) fn load(layers: &Layers, faults: &mut Diagnostics) -> GitFixture {
    let mut fixture = GitFixture::default();
    for layer in layers.base_first() {
        let Some(git) = &layer.file.git else { continue };
        let table = layer.top.key("git");
        if table.key("branch").is_written() {
            if !is_branch(&git.branch) {
                let message = "git refuses this name; write one such as `feature/export`";
                faults.push(table.key("branch").error(message));
            }
            fixture.branch.clone_from(&git.branch);
        }
        if table.key("pushed").is_written() {
            fixture.pushed = git.pushed;
        }
        for Placed { value, place } in Placed::each(&git.commit, &table, "commit") {
            fixture.commit.extend(faults.note(edit(value, &place)));
        }
        if let Some(uncommitted) = &git.uncommitted {
            let place = table.key("uncommitted");
            if uncommitted.message.is_some() {
                faults.push(place.key("message").error("only a commit has a message; remove it"));
            }
            fixture.uncommitted = faults.note(edit(uncommitted, &place));
        }
    }
    fixture
}

fn edit(edit: &GitChange, table: &Place) -> Result<GitChange, Diagnostic> {
    let from = edit.from.as_ref().map(|from| table.key("from").folder(from.as_str()));
    let files = edit
        .files
        .iter()
        .map(|(path, text)| Ok((table.key("files").key(path).in_workspace(path)?, text.clone())));
    let remove = Placed::each(&edit.remove, table, "remove");
    Ok(GitChange {
        message: edit.message.clone(),
        from: from.transpose()?,
        files: files.collect::<Result<_, Diagnostic>>()?,
        remove: remove.map(|path| path.place.in_workspace(path.value)).collect::<Result<_, _>>()?,
    })
}

/// The rules of `git check-ref-format --branch`.
fn is_branch(name: &str) -> bool {
    let is_part =
        |part: &str| !(part.is_empty() || part.starts_with('.') || part.ends_with(".lock"));
    name.split('/').all(is_part)
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !(name.contains("..") || name.contains("@{") || ["@", "HEAD"].contains(&name))
        && !(name.starts_with('-') || name.ends_with('.'))
}
