//! The mutations that move refs.

use serde_json::Value;

use super::{Mutation, Payload};
use crate::git::{FileEdit, branch_ref};
use crate::graphql::{Data, FieldError, Resolved};
use crate::missing;
use crate::node::{NodeKind, ref_of};
use crate::rest::contents::decoded;

impl Mutation<'_> {
    /// `None` for a mutation of another kind.
    pub(super) fn on_ref(&mut self, name: &str) -> Option<Resolved<Payload>> {
        Some(match name {
            "createRef" | "updateRef" | "deleteRef" => self.move_ref(name),
            "createCommitOnBranch" => self.commit(),
            _ => return None,
        })
    }

    fn move_ref(&mut self, mutation: &str) -> Resolved<Payload> {
        let name = match mutation {
            "createRef" => {
                self.id("repositoryId", &[NodeKind::Repository]).and(self.required("name"))?.into()
            }
            _ => named_by(self.required("refId")?)?,
        };
        let moved = match mutation {
            "createRef" => self.github.create_ref(&name, self.required("oid")?).map(drop),
            "updateRef" => self
                .github
                .update_ref(&name, self.required("oid")?, self.input["force"] == true)
                .map(drop),
            _ => self.github.delete_ref(&name),
        };
        moved.map_err(String::from)?;
        Ok(vec![("ref", Data::Ref(name))])
    }

    fn commit(&mut self) -> Resolved<Payload> {
        let (target, message) = (&self.input["branch"], &self.input["message"]);
        if let Some(repo) =
            target["repositoryNameWithOwner"].as_str().filter(|it| !self.github.is_repo(it))
        {
            return Err(FieldError::NotFound(missing::repository(repo)));
        }
        let name = match target["id"].as_str() {
            Some(id) => named_by(id)?,
            None => target["branchName"].as_str().unwrap_or_default().into(),
        };
        let branch = name.trim_start_matches("refs/heads/");
        let head =
            self.github.git.branch(branch).ok_or(format!("Branch {branch} was not found"))?;
        if let Some(expected) = self.text("expectedHeadOid").filter(|expected| *expected != head) {
            return Err(
                format!("Expected branch to point to \"{expected}\" but it did not.").into()
            );
        }
        let edit = |file: &Value| {
            let blob = match file["contents"].as_str() {
                Some(text) => Some(self.github.git.objects.store("blob", &decoded(text)?)?),
                None => None,
            };
            Some(FileEdit::new(file["path"].as_str()?, blob))
        };
        let files = ["additions", "deletions"]
            .iter()
            .filter_map(|it| self.input["fileChanges"][it].as_array());
        let edits: Option<Vec<_>> = files.flatten().map(edit).collect();
        let text = ["headline", "body"]
            .map(|part| message[part].as_str().unwrap_or_default())
            .join("\n\n");
        let id = edits.and_then(|edits| self.github.commit_files(branch, &edits, &text));
        let id =
            id.ok_or("A file change has a bad path, or contents that are not Base64".to_owned())?;
        self.github.note_branch(branch);
        Ok(vec![("commit", Data::Commit(id)), ("ref", Data::Ref(branch_ref(branch)))])
    }
}

fn named_by(id: &str) -> Resolved<String> {
    ref_of(id).ok_or_else(|| FieldError::NotFound(missing::node(id)))
}
