//! The fields of refs, commits, checks and releases.

use gatedrift_calls::graphql::Field;
use serde_json::{Value, json};

use super::{Data, connection, exported, nodes, plain, text};
use crate::GitHub;
use crate::actions::WorkflowJob;
use crate::git::{Signature, branch_ref, tag_ref};
use crate::node::{Node, NodeKind, ref_id};

const NULL: Data = Data::Plain(Value::Null);

pub(super) fn reference(github: &GitHub, name: String) -> Data {
    if github.git.get(&name).is_some() { Data::Ref(name) } else { NULL }
}

/// The repository's fields that lead to refs, objects and releases.
pub(super) fn of_repository(github: &mut GitHub, field: &Field) -> Data {
    let release =
        |found: Option<u64>| found.map_or(NULL, |id| Data::Node(Node(NodeKind::Release, id)));
    match field.name.as_str() {
        "defaultBranchRef" => Data::Ref(branch_ref(&github.default_branch)),
        "ref" => {
            let name = text(field, "qualifiedName");
            let mut names = [name.into(), branch_ref(name), tag_ref(name)].into_iter();
            names.find(|name| github.git.get(name).is_some()).map_or(NULL, Data::Ref)
        }
        "refs" => {
            let prefix = text(field, "refPrefix");
            let names =
                github.git.under(prefix).into_iter().map(|(name, _)| format!("{prefix}{name}"));
            connection(names.map(Data::Ref), field)
        }
        "object" => object(github, field).unwrap_or(NULL),
        "release" => release(github.fetch_release(Some(text(field, "tagName"))).map(|it| it.id)),
        "latestRelease" => release(github.fetch_release(None).map(|it| it.id)),
        _ => nodes(NodeKind::Release, github.list_releases().into_iter().map(|it| it.id), field),
    }
}

/// A commit, or with an expression such as `main:README.md`, a file.
fn object(github: &GitHub, field: &Field) -> Option<Data> {
    let expression = [text(field, "expression"), text(field, "oid")].concat();
    let Some((revision, path)) = expression.split_once(':') else {
        return github.git.resolve(&expression).map(Data::Commit);
    };
    let (objects, commit) = (&github.git.objects, github.git.resolve(revision)?);
    if let Some(text) = objects.file(&commit, path) {
        return Some(plain(json!({ "__typename": "Blob", "byteSize": text.len(), "text": text })));
    }
    let entries = objects.entries(&commit, &format!("{}/", path.trim_end_matches('/'))).into_iter();
    let entries = Vec::from_iter(entries.map(|it| {
        json!({ "name": it.path.rsplit('/').next(), "path": it.path, "type": it.kind, "oid": it.id })
    }));
    (!entries.is_empty()).then(|| plain(json!({ "__typename": "Tree", "entries": entries })))
}

pub(super) fn of_ref(github: &GitHub, name: &str, field: &Field) -> Option<Data> {
    let short = name.splitn(3, '/').nth(2).unwrap_or(name);
    Some(match field.name.as_str() {
        "id" => plain(ref_id(name)),
        "name" => plain(short),
        "prefix" => plain(name.strip_suffix(short)),
        "target" => Data::Commit(github.git.resolve(name)?),
        "branchProtectionRule" | "refUpdateRule" => NULL,
        "compare" => {
            let base = github.git.resolve(name)?;
            let head = github.git.resolve(text(field, "headRef").rsplit(':').next()?)?;
            let count = |from, to| github.git.objects.log(Some(from), to, None).len();
            let (ahead, behind) = (count(&base, &head), count(&head, &base));
            let status =
                ["IDENTICAL", "AHEAD", "BEHIND", "DIVERGED"][ahead.min(1) + 2 * behind.min(1)];
            plain(json!({ "aheadBy": ahead, "behindBy": behind, "status": status }))
        }
        _ => return None,
    })
}

pub(super) fn of_commit(github: &GitHub, id: &str, field: &Field) -> Option<Data> {
    let commit = github.git.objects.commit(id)?;
    let person = |person: &Signature| {
        let user = github.login_behind(person).map_or(NULL, |login| Data::Owner(login.into()));
        let texts = [
            ("name", person.name.clone()),
            ("email", person.email.clone()),
            ("date", person.date.to_string()),
        ];
        Data::Record(
            texts
                .map(|(name, text)| (name, plain(text)))
                .into_iter()
                .chain([("user", user)])
                .collect(),
        )
    };
    Some(match field.name.as_str() {
        "abbreviatedOid" => plain(id.get(..7)),
        "message" => plain(commit.message),
        "url" | "commitUrl" => plain(format!("{}/commit/{id}", github.repo_url())),
        "author" => person(&commit.author),
        "committer" => person(&commit.committer),
        "authors" => connection([person(&commit.author)], field),
        "history" => connection(
            github.git.objects.log(None, id, None).into_iter().map(|it| Data::Commit(it.id)),
            field,
        ),
        "statusCheckRollup" => rollup(github, id, field),
        _ => exported(&github.export_commit(&commit), field)?,
    })
}

/// The checks of the latest run on a commit.
pub(super) fn rollup(github: &GitHub, commit: &str, field: &Field) -> Data {
    let Some(run) = github.runs.iter().rfind(|run| github.commit_of_run(run) == commit) else {
        return NULL;
    };
    let check = |job: WorkflowJob| {
        let mut json = github.export_check(job);
        let workflow = json!({ "name": run.workflow.name });
        json["checkSuite"] = json!({ "workflowRun": { "databaseId": run.id, "event": run.event, "workflow": workflow } });
        (json["databaseId"], json["isRequired"]) = (job.id.into(), false.into());
        json["conclusion"] = json!(job.progress().1.map(str::to_uppercase));
        json["completedAt"] = json!(job.completed_at());
        plain(json)
    };
    let asked = field.fields.iter().find(|inner| inner.name == "contexts").unwrap_or(field);
    let mut contexts = connection(run.jobs().map(check), asked);
    if let Data::Record(members) = &mut contexts {
        let state = |job: WorkflowJob| job.progress().1.unwrap_or("in_progress").to_uppercase();
        let counts = run.jobs().map(|job| json!({ "state": state(job), "count": 1 }));
        members.extend([
            ("checkRunCount", plain(run.jobs.len())),
            ("checkRunCountsByState", plain(counts.collect::<Value>())),
            ("statusContextCount", plain(0)),
            ("statusContextCountsByState", plain(json!([]))),
        ]);
    }
    let state = match run.progress().1 {
        Some("success") => "SUCCESS",
        Some(_) => "FAILURE",
        None => "PENDING",
    };
    Data::Record(vec![("state", plain(state)), ("contexts", contexts)])
}

pub(super) fn of_release(github: &GitHub, id: u64, field: &Field) -> Option<Data> {
    let release = github.releases.iter().find(|release| release.id == id)?;
    let name = match field.name.as_str() {
        "description" => "body",
        "immutable" => "isImmutable",
        name => name,
    };
    github.export_release(release).get(name).cloned().map(plain)
}
