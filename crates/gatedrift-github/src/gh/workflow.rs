//! `gh workflow`.

use serde_json::json;

use super::{Gh, GhResult, misuse};
use crate::actions::Workflow;

impl Gh<'_> {
    /// A scenario's fixture need not hold the workflows that its skill names, so one that is
    /// missing is a gap and no error.
    pub(super) fn workflow(&mut self, name: &str) -> Option<Workflow> {
        let found = self.github.workflows().into_iter().find(|workflow| workflow.is(name));
        if found.is_none() {
            self.github.note_gap();
        }
        found
    }
}

pub(super) fn list(gh: &mut Gh) -> GhResult {
    gh.check_repo()?;
    let workflows = gh.github.workflows();
    if gh.has("json") {
        let export = |it: &Workflow| json!({ "id": it.id, "name": it.name, "path": it.path, "state": "active" });
        return gh.print_json(&workflows.iter().map(|it| gh.select_from(&export(it))).collect());
    }
    workflows.iter().for_each(|it| gh.print_row(&[&it.name, "active", &it.id.to_string()]));
    Ok(())
}

pub(super) fn run(gh: &mut Gh) -> GhResult {
    let Some(name) = gh.optional_argument()? else {
        return misuse("workflow ID, name, or filename required when not running interactively");
    };
    gh.check_repo()?;
    let Some(workflow) = gh.workflow(name) else { return Ok(()) };
    let branch = gh.value("ref").unwrap_or(&gh.github.default_branch).to_owned();
    let url = format!(
        "https://api.github.com/repos/{}/actions/workflows/{}/dispatches",
        gh.github.repo, workflow.id
    );
    let run = gh.github.dispatch(workflow, &branch);
    let run = run.map_err(|why| {
        format!("could not create workflow dispatch event: HTTP 422: {why} ({url})")
    })?;
    gh.say(gh.github.run_url(&run));
    Ok(())
}
