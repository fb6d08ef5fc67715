//! The mutations of issues, pull requests, labels and project items.

mod git;
mod pull;

use gatedrift_archive::{Issue, IssueState, ProjectItem, Pull};
use gatedrift_calls::graphql::Field;
use serde_json::Value;

use super::{Data, FieldError, Resolved, plain};
use crate::label::LabelEdit;
use crate::node::{Node, NodeKind, login_of};
use crate::project::{card, status_with_id};
use crate::state::revise;
use crate::{GitHub, missing};

type Payload = Vec<(&'static str, Data)>;

/// The names under which inputs refer to an issue or a pull request.
const SUBJECTS: &str = "id issueId pullRequestId subjectId labelableId assignableId lockableId";
/// The names under which payloads give it back.
const RESULTS: [&str; 7] = [
    "issue",
    "pullRequest",
    "subject",
    "labelable",
    "assignable",
    "lockedRecord",
    "unlockedRecord",
];

struct Mutation<'a> {
    github: &'a mut GitHub,
    input: &'a Value,
}

pub(super) fn apply(github: &mut GitHub, field: &Field) -> Resolved {
    let input = field.args.get("input").unwrap_or(&Value::Null);
    let mut mutation = Mutation { github, input };
    let mut payload = match mutation.play(&field.name) {
        Err(FieldError::NotSimulated) => {
            mutation.github.note_gap();
            Vec::new()
        }
        played => played?,
    };
    payload.push(("clientMutationId", plain(input["clientMutationId"].clone())));
    Ok(Data::Record(payload))
}

fn about(issue: &Issue) -> Payload {
    RESULTS.map(|name| (name, Data::Node(Node::of(issue)))).into()
}

fn one(name: &'static str, kind: NodeKind, id: u64) -> Payload {
    vec![(name, Data::Node(Node(kind, id)))]
}

impl<'a> Mutation<'a> {
    fn play(&mut self, name: &str) -> Resolved<Payload> {
        match name {
            "createIssue" => self.create(None),
            "createPullRequest" => {
                let head = self.required("headRefName")?.rsplit(':').next().unwrap_or_default();
                let (base, draft) = (self.required("baseRefName")?, self.input["draft"] == true);
                let (head, base) = (head.into(), base.into());
                self.create(Some(Pull { head, base, draft, ..Pull::default() }))
            }
            "deleteIssue" => {
                let number = self.id("issueId", &[NodeKind::Issue])?;
                self.github.delete(number);
                Ok(one("repository", NodeKind::Repository, Node::REPOSITORY.1))
            }
            "addComment" => self.add_comment(),
            "updateIssueComment" | "deleteIssueComment" | "deletePullRequestReviewComment" => {
                let body = name.starts_with("update").then(|| self.required("body")).transpose()?;
                let id = self.id("id", &[NodeKind::Comment, NodeKind::LineComment])?;
                self.github.revise_comment(id, body)?;
                Ok(one("issueComment", NodeKind::Comment, id))
            }
            "addSubIssue" | "removeSubIssue" => {
                let parent = self.id("issueId", &[NodeKind::Issue])?;
                let child = self.id("subIssueId", &[NodeKind::Issue])?;
                self.github.set_parent(child, (name == "addSubIssue").then_some(parent))?;
                Ok([one("issue", NodeKind::Issue, parent), one("subIssue", NodeKind::Issue, child)]
                    .concat())
            }
            "createLabel" | "updateLabel" | "deleteLabel" => self.label(name),
            "addBlockedBy" | "removeBlockedBy" => {
                let (issue, blocker) =
                    (self.subject()?, self.id("blockingIssueId", &[NodeKind::Issue])?);
                self.github.set_blocker(issue.number, blocker, name == "addBlockedBy");
                Ok(about(&issue))
            }
            _ if let Some(played) = self.on_pull(name).or_else(|| self.on_ref(name)) => played,
            _ if name.contains("ProjectV2") => self.project(name),
            _ => self.edit(name),
        }
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        self.input[name].as_str()
    }

    fn required(&self, name: &str) -> Resolved<&'a str> {
        Ok(self.text(name).ok_or(format!("Argument '{name}' on the input object is required."))?)
    }

    fn find(&self, id: &str, kinds: &[NodeKind]) -> Resolved<u64> {
        let node = Node::parse(id).filter(|node| kinds.contains(&node.0));
        let node = node.filter(|node| self.github.holds_node(*node));
        node.map(|node| node.1).ok_or_else(|| FieldError::NotFound(missing::node(id)))
    }

    /// The number or id of the object that the input names under `name`.
    fn id(&self, name: &str, kinds: &[NodeKind]) -> Resolved<u64> {
        self.find(self.required(name)?, kinds)
    }

    fn subject(&mut self) -> Resolved<Issue> {
        let name = SUBJECTS.split(' ').find(|name| self.text(name).is_some()).unwrap_or("id");
        let number = self.id(name, &[NodeKind::Issue, NodeKind::Pull])?;
        self.github.fetch(number).ok_or_else(|| FieldError::NotFound(missing::issue(number)))
    }

    fn names(
        &self,
        list: &str,
        name: impl Fn(&str) -> Option<String>,
    ) -> Resolved<Option<Vec<String>>> {
        let ids = match &self.input[list] {
            Value::Null => return Ok(None),
            Value::Array(ids) => ids.as_slice(),
            id => std::slice::from_ref(id),
        };
        let ids = ids.iter().map(|id| id.as_str().unwrap_or_default());
        let names = ids.map(|id| name(id).ok_or_else(|| FieldError::NotFound(missing::node(id))));
        names.collect::<Resolved<_>>().map(Some)
    }

    fn labels(&self) -> Resolved<Option<Vec<String>>> {
        self.names("labelIds", |id| {
            let id = self.find(id, &[NodeKind::Label]).ok()?;
            Some(self.github.labels.iter().find(|label| label.id == id)?.name.clone())
        })
    }

    fn assignees(&self) -> Resolved<Option<Vec<String>>> {
        let by_id = self.names("assigneeIds", login_of)?.or(self.names("actorIds", login_of)?);
        Ok(by_id.or(self.names("actorLogins", |login| Some(login.into()))?))
    }

    /// Changes what the input names, and leaves the rest.
    fn fill(&self, mut issue: Issue) -> Resolved<Issue> {
        issue.title = self.text("title").map_or(issue.title, Into::into);
        issue.body = self.text("body").map_or(issue.body, Into::into);
        issue.labels = self.labels()?.unwrap_or(issue.labels);
        issue.assignees = self.assignees()?.unwrap_or(issue.assignees);
        if let Some(id) = self.text("milestoneId") {
            let milestone = self.github.milestone_numbered(self.find(id, &[NodeKind::Milestone])?);
            issue.milestone = milestone.map(|milestone| milestone.title.clone());
        }
        if let Some(id) = self.text("parentIssueId") {
            issue.parent = Some(self.find(id, &[NodeKind::Issue])?);
        }
        if let Some((pull, base)) = issue.pull.as_mut().zip(self.text("baseRefName")) {
            pull.base = base.into();
        }
        issue.state = match self.text("state") {
            Some("OPEN") => IssueState::Open,
            Some("CLOSED") => IssueState::Closed,
            _ => issue.state,
        };
        Ok(issue)
    }

    fn create(&mut self, pull: Option<Pull>) -> Resolved<Payload> {
        self.required("title")?;
        self.id("repositoryId", &[NodeKind::Repository])?;
        let issue = self.fill(Issue { pull, ..Issue::default() })?;
        Ok(about(&self.github.open(issue)?))
    }

    fn edit(&mut self, name: &str) -> Resolved<Payload> {
        let edit: fn(&Self, &mut Issue) -> Resolved<()> = match name {
            "updateIssue" | "updatePullRequest" | "replaceActorsForAssignable" => {
                |mutation, issue| mutation.fill(issue.clone()).map(|filled| *issue = filled)
            }
            "closeIssue" | "closePullRequest" => |mutation, issue| {
                issue.reason = mutation.text("stateReason").map(str::to_lowercase);
                issue.state = IssueState::Closed;
                Ok(())
            },
            "addLabelsToLabelable" => {
                |m, issue| m.labels().map(|added| issue.labels.extend(added.unwrap_or_default()))
            }
            "removeLabelsFromLabelable" => |m, issue| {
                m.labels().map(|gone| revise(&mut issue.labels, vec![], &gone.unwrap_or_default()))
            },
            "addAssigneesToAssignable" => |m, issue| {
                m.assignees().map(|added| issue.assignees.extend(added.unwrap_or_default()))
            },
            "removeAssigneesFromAssignable" => |m, issue| {
                let gone = m.assignees().map(Option::unwrap_or_default);
                gone.map(|gone| revise(&mut issue.assignees, vec![], &gone))
            },
            _ => return self.toggle(name),
        };
        let mut issue = self.subject()?;
        edit(self, &mut issue)?;
        Ok(about(&self.github.save(issue)?))
    }

    fn toggle(&mut self, name: &str) -> Resolved<Payload> {
        let toggle: fn(&mut Issue) = match name {
            "reopenIssue" | "reopenPullRequest" => |issue| issue.state = IssueState::Open,
            "pinIssue" => |issue| issue.pinned = true,
            "unpinIssue" => |issue| issue.pinned = false,
            "lockLockable" => |issue| issue.locked = true,
            "unlockLockable" => |issue| issue.locked = false,
            "markPullRequestReadyForReview" => |i| i.pull.iter_mut().for_each(|p| p.draft = false),
            "convertPullRequestToDraft" => |i| i.pull.iter_mut().for_each(|p| p.draft = true),
            _ => return Err(FieldError::NotSimulated),
        };
        let mut issue = self.subject()?;
        toggle(&mut issue);
        Ok(about(&self.github.save(issue)?))
    }

    fn add_comment(&mut self) -> Resolved<Payload> {
        let (body, mut issue) = (self.required("body")?, self.subject()?);
        let comment = self.github.comment(&mut issue, body)?;
        let edge = Data::Record(one("node", NodeKind::Comment, comment.id));
        Ok([about(&issue), vec![("commentEdge", edge)]].concat())
    }

    fn label(&mut self, name: &str) -> Resolved<Payload> {
        let id = match name {
            "createLabel" => self.id("repositoryId", &[NodeKind::Repository]).map(|_| None)?,
            _ => Some(self.id("id", &[NodeKind::Label])?),
        };
        let old = self.github.labels.iter().find(|label| Some(label.id) == id).cloned();
        if let ("deleteLabel", Some(label)) = (name, &old) {
            self.github.delete_label(label);
            return Ok(Vec::new());
        }
        let [name, color, description] = ["name", "color", "description"].map(|key| self.text(key));
        let saved = self.github.save_label(old.as_ref(), LabelEdit { name, color, description });
        let label = saved.map_err(|invalid| invalid.to_string())?;
        Ok(one("label", NodeKind::Label, label.id))
    }

    fn project(&mut self, name: &str) -> Resolved<Payload> {
        let item = match name {
            "addProjectV2ItemById" => {
                card(self.id("contentId", &[NodeKind::Issue, NodeKind::Pull])?)
            }
            "addProjectV2DraftIssue" => {
                let (title, body) =
                    (self.required("title")?, self.text("body").unwrap_or_default());
                ProjectItem { title: title.into(), body: body.into(), ..ProjectItem::default() }
            }
            "updateProjectV2ItemFieldValue" => {
                let option = self.input["value"]["singleSelectOptionId"].as_str();
                return self
                    .set_status(Some(status_with_id(option.ok_or(FieldError::NotSimulated)?)?));
            }
            "clearProjectV2ItemFieldValue" => return self.set_status(None),
            "deleteProjectV2Item" => {
                let id = self.id("itemId", &[NodeKind::Item])?;
                self.github.delete_item(id);
                return Ok(vec![("deletedItemId", plain(self.text("itemId")))]);
            }
            _ => return Err(FieldError::NotSimulated),
        };
        let id = self.github.add_item(self.id("projectId", &[NodeKind::Project])?, item).id;
        Ok([one("item", NodeKind::Item, id), one("projectItem", NodeKind::Item, id)].concat())
    }

    fn set_status(&mut self, status: Option<String>) -> Resolved<Payload> {
        let id = self.id("itemId", &[NodeKind::Item])?;
        if let Some((project, item)) = self.github.fetch_item(id) {
            self.github.save_item(project, ProjectItem { status, ..item });
        }
        Ok(one("projectV2Item", NodeKind::Item, id))
    }
}
