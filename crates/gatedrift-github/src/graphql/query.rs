//! The fields of each type.

use gatedrift_archive::{Issue, ProjectItem};
use gatedrift_calls::graphql::Field;
use serde_json::{Value, json};

use super::{
    Data, FieldError, Resolved, connection, exported, git, listed, nodes, plain, pull, text, window,
};
use crate::export::export_milestone;
use crate::node::{DATABASE_OFFSET, Node, NodeKind, REPOSITORY_ID, login_of};
use crate::project::status_id;
use crate::search::Query;
use crate::{GitHub, comment, missing};

pub(super) fn type_name(github: &GitHub, data: &Data) -> Option<String> {
    let name = match data {
        Data::Query => "Query",
        Data::Mutation => "Mutation",
        Data::Node(node) => node.0.type_name(),
        Data::Owner(login) => github.owner_type(login),
        Data::Ref(_) => "Ref",
        Data::Commit(_) => "Commit",
        Data::Plain(value) => value["__typename"].as_str()?,
        Data::List(_) | Data::Record(_) => return None,
    };
    Some(name.into())
}

pub(super) fn resolve(github: &mut GitHub, data: &Data, field: &Field) -> Resolved {
    match data {
        Data::Query => root(github, field),
        Data::Owner(login) => owner(github, login, field),
        Data::Node(Node(NodeKind::Repository, _)) => repository(github, field),
        Data::Ref(name) => git::of_ref(github, name, field).ok_or(FieldError::NotSimulated),
        Data::Commit(id) => git::of_commit(github, id, field).ok_or(FieldError::NotSimulated),
        Data::Node(node) => of_node(github, *node, field).ok_or(FieldError::NotSimulated),
        Data::Plain(value) => exported(value, field).ok_or(FieldError::NotSimulated),
        Data::Record(members) => {
            let member = members.iter().find(|(name, _)| *name == field.name);
            member.map(|(_, data)| data.clone()).ok_or(FieldError::NotSimulated)
        }
        Data::Mutation | Data::List(_) => Err(FieldError::NotSimulated),
    }
}

/// `gh api -f number=4` sends a string, which GitHub refuses.
fn number(field: &Field) -> Resolved<u64> {
    let number = field.args.get("number").and_then(Value::as_u64);
    Ok(number.ok_or("Variable $number of type Int! was provided invalid value".to_owned())?)
}

fn issues(github: &mut GitHub, query: &Query, field: &Field) -> Data {
    let total = github.search(query, 0..0).len();
    connection(
        github.search(query, window(field, total)).iter().map(|issue| Data::Node(Node::of(issue))),
        field,
    )
}

fn root(github: &mut GitHub, field: &Field) -> Resolved {
    let mut node = |id: &str| match login_of(id) {
        Some(login) => Ok(Data::Owner(login)),
        None => github.fetch_node(id).map(Data::Node).map_err(FieldError::NotFound),
    };
    Ok(match field.name.as_str() {
        "node" => node(text(field, "id"))?,
        "nodes" => {
            let ids = field.args.get("ids").and_then(Value::as_array).into_iter().flatten();
            Data::List(ids.filter_map(Value::as_str).map(node).collect::<Resolved<_>>()?)
        }
        "rateLimit" => plain(json!({ "limit": 5000, "cost": 1, "remaining": 4999, "used": 1 })),
        "viewer" => Data::Owner(github.user.clone()),
        "user" | "organization" | "repositoryOwner" => find_owner(github, field)?,
        "repository" => find_repository(github, text(field, "owner"), field)?,
        "search" if text(field, "type").starts_with("ISSUE") => {
            issues(github, &Query::parse(text(field, "query")), field)
        }
        _ => return Err(FieldError::NotSimulated),
    })
}

fn find_owner(github: &GitHub, field: &Field) -> Resolved {
    let login = text(field, "login");
    match (field.name.as_str(), github.is_organization(login)) {
        ("user", true) => Err(FieldError::NotFound(missing::owner("a User", login))),
        ("organization", false) => {
            Err(FieldError::NotFound(missing::owner("an Organization", login)))
        }
        _ => Ok(Data::Owner(login.into())),
    }
}

fn find_repository(github: &GitHub, owner: &str, field: &Field) -> Resolved {
    let name = format!("{owner}/{}", text(field, "name"));
    let found = github.is_repo(&name).then_some(Data::Node(Node::REPOSITORY));
    found.ok_or_else(|| FieldError::NotFound(missing::repository(&name)))
}

fn owner(github: &GitHub, login: &str, field: &Field) -> Resolved {
    match field.name.as_str() {
        "repository" => find_repository(github, login, field),
        "projectV2" | "projectsV2" => projects(github, field),
        _ => exported(&github.export_user(login), field).ok_or(FieldError::NotSimulated),
    }
}

fn projects(github: &GitHub, field: &Field) -> Resolved {
    if field.name == "projectsV2" {
        return Ok(nodes(NodeKind::Project, github.projects.iter().map(|p| p.number), field));
    }
    let number = number(field)?;
    let found = github.project(number).map(|_| Data::Node(Node(NodeKind::Project, number)));
    found.ok_or_else(|| FieldError::NotFound(missing::project(number)))
}

fn repository(github: &mut GitHub, field: &Field) -> Resolved {
    let found =
        |kind, id: Option<u64>| id.map_or(plain(Value::Null), |id| Data::Node(Node(kind, id)));
    Ok(match field.name.as_str() {
        "issue" | "pullRequest" | "issueOrPullRequest" => numbered(github, field)?,
        "issues" => issues(github, &filters("is:issue", field), field),
        "pullRequests" => issues(github, &filters("is:pr", field), field),
        "owner" => Data::Owner(github.owner().into()),
        "projectV2" | "projectsV2" => projects(github, field)?,
        "label" => found(NodeKind::Label, github.fetch_label(text(field, "name")).map(|l| l.id)),
        "labels" => nodes(
            NodeKind::Label,
            github.search_labels(text(field, "query")).iter().map(|l| l.id),
            field,
        ),
        "milestone" => {
            found(NodeKind::Milestone, github.milestone_numbered(number(field)?).map(|m| m.number))
        }
        "milestones" => {
            nodes(NodeKind::Milestone, github.milestones.iter().map(|m| m.number), field)
        }
        "ref" | "refs" | "object" if github.lacks_code => return Err(FieldError::NotSimulated),
        "ref" | "refs" | "defaultBranchRef" | "object" | "release" | "releases"
        | "latestRelease" => git::of_repository(github, field),
        "assignableUsers" | "mentionableUsers" | "collaborators" | "suggestedActors" => {
            connection(github.collaborators().cloned().map(Data::Owner), field)
        }
        "databaseId" => plain(REPOSITORY_ID),
        name => listed(github.repo_field(name).ok_or(FieldError::NotSimulated)?, field),
    })
}

fn numbered(github: &mut GitHub, field: &Field) -> Resolved {
    let number = number(field)?;
    let (unwanted, message) = match field.name.as_str() {
        "issue" => (Some(NodeKind::Pull), missing::numbered("an Issue", number)),
        "pullRequest" => (Some(NodeKind::Issue), missing::pull(number)),
        _ => (None, missing::issue(number)),
    };
    let node = github.fetch(number).map(|issue| Node::of(&issue));
    node.filter(|node| Some(node.0) != unwanted)
        .map(Data::Node)
        .ok_or(FieldError::NotFound(message))
}

fn filters(kind: &str, field: &Field) -> Query {
    let mut query = Query::parse(kind);
    let arg = |name: &str| {
        let given = field.args.get(name).or_else(|| field.args.get("filterBy")?.get(name));
        let given =
            given.map(|one| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
        given.into_iter().flatten().filter_map(Value::as_str)
    };
    let keys = [
        ("states", "graphql-state"),
        ("labels", "label"),
        ("assignee", "assignee"),
        ("createdBy", "author"),
        ("mentioned", "mentions"),
        ("headRefName", "head"),
        ("baseRefName", "base"),
    ];
    for (name, key) in keys {
        query.require_any(key, arg(name));
    }
    let order = |part| field.args.get("orderBy").and_then(|order| order[part].as_str());
    query.sort(order("field"), order("direction").or(Some("asc")));
    query
}

fn of_node(github: &GitHub, node @ Node(kind, id): Node, field: &Field) -> Option<Data> {
    let json = match (kind, field.name.as_str()) {
        (_, "id") => return Some(plain(node.id())),
        (NodeKind::Issue | NodeKind::Pull, _) => return of_issue(github, github.issue(id)?, field),
        (_, "databaseId") => return Some(plain(id)),
        (NodeKind::Project, _) => return of_project(github, id, field),
        (NodeKind::Item | NodeKind::Draft, _) => {
            let (project, item) = github.items().filter(|(_, item)| item.id == id).last()?;
            return of_item(github, project.number, item, field);
        }
        (NodeKind::Comment | NodeKind::LineComment | NodeKind::Thread, _) => {
            return pull::of_comment(github, node, field);
        }
        (NodeKind::Release, _) => return git::of_release(github, id, field),
        (NodeKind::Label, name) => {
            let label = github.labels.iter().find(|label| label.id == id)?;
            return github.label_field(label, name).map(plain);
        }
        (NodeKind::Milestone, _) => export_milestone(github.milestone_numbered(id)?),
        (NodeKind::Field, _) => GitHub::export_status_field(id),
        (NodeKind::Repository | NodeKind::Review, _) => return None,
    };
    exported(&json, field)
}

fn of_issue(github: &GitHub, issue: &Issue, field: &Field) -> Option<Data> {
    let number = issue.number;
    Some(match field.name.as_str() {
        "databaseId" => plain(DATABASE_OFFSET + number),
        "bodyText" => plain(&*issue.body),
        "locked" => plain(issue.locked),
        "merged" => plain(!github.export(issue, "mergedAt")?.is_null()),
        "repository" => Data::Node(Node::REPOSITORY),
        "parent" => {
            issue.parent.map_or(plain(Value::Null), |n| Data::Node(Node(NodeKind::Issue, n)))
        }
        "subIssues" => nodes(NodeKind::Issue, github.children(number).map(|c| c.number), field),
        "comments" => nodes(NodeKind::Comment, comment::conversation(issue).map(|c| c.id), field),
        "projectItems" => nodes(NodeKind::Item, github.items_of(number).map(|(_, i)| i.id), field),
        "author" => Data::Owner(issue.author.clone()),
        "assignees" | "assignedActors" => {
            connection(issue.assignees.iter().cloned().map(Data::Owner), field)
        }
        "labels" => nodes(NodeKind::Label, github.labels_of(issue).map(|label| label.id), field),
        "stateReason" => plain(issue.reason.as_ref().map(|reason| reason.to_uppercase())),
        _ if let Some(data) = pull::of_pull(github, issue, field) => data,
        name => listed(github.export(issue, name)?, field),
    })
}

fn of_project(github: &GitHub, number: u64, field: &Field) -> Option<Data> {
    let project = github.project(number)?;
    Some(match field.name.as_str() {
        "items" => nodes(NodeKind::Item, project.items.iter().map(|item| item.id), field),
        "fields" => nodes(NodeKind::Field, [number].into_iter(), field),
        "field" if text(field, "name") == "Status" => Data::Node(Node(NodeKind::Field, number)),
        _ => exported(&github.export_project(project), field)?,
    })
}

fn of_item(github: &GitHub, project: u64, item: &ProjectItem, field: &Field) -> Option<Data> {
    let status = item.status.as_ref().map(|name| {
        plain(json!({
            "__typename": "ProjectV2ItemFieldSingleSelectValue", "name": name,
            "optionId": status_id(name), "field": GitHub::export_status_field(project),
        }))
    });
    let issue = item.number.and_then(|number| github.issue(number));
    Some(match field.name.as_str() {
        "project" => Data::Node(Node(NodeKind::Project, project)),
        "content" => Data::Node(issue.map_or(Node(NodeKind::Draft, item.id), Node::of)),
        "title" => plain(&*item.title),
        "body" => plain(&*item.body),
        "fieldValues" => connection(status, field),
        "fieldValueByName" if text(field, "name") == "Status" => {
            status.unwrap_or(plain(Value::Null))
        }
        _ => return None,
    })
}
