//! The fields of pull requests and their review threads, where GraphQL differs from `--json`.

use gatedrift_archive::{Issue, IssueState};
use gatedrift_calls::graphql::Field;
use serde_json::{Value, json};

use super::{Data, connection, exported, git, nodes, plain};
use crate::GitHub;
use crate::git::branch_ref;
use crate::node::{Node, NodeKind};
use crate::review::{review_decision, thread};

pub(super) fn of_pull(github: &GitHub, issue: &Issue, field: &Field) -> Option<Data> {
    let pull = issue.pull.as_ref()?;
    let record = |name, data| Data::Record(vec![(name, data)]);
    Some(match field.name.as_str() {
        "commits" => {
            let mut ids =
                Vec::from_iter(github.commits_of(issue).into_iter().map(|commit| commit.id));
            if ids.is_empty() {
                ids.push(github.head_of(issue));
            }
            connection(ids.into_iter().map(|id| record("commit", Data::Commit(id))), field)
        }
        "statusCheckRollup" => git::rollup(github, &github.head_of(issue), field),
        "reviewThreads" => {
            let firsts = issue.comments.iter().filter(|it| thread(issue, it).next() == Some(it));
            nodes(NodeKind::Thread, firsts.map(|first| first.id), field)
        }
        "reviewRequests" => {
            let request = |login: &String| record("requestedReviewer", Data::Owner(login.clone()));
            connection(pull.reviewers.iter().map(request), field)
        }
        "reviewDecision" => plain(Some(review_decision(pull)).filter(|it| !it.is_empty())),
        "headRef" => git::reference(github, branch_ref(&pull.head)),
        "baseRef" => git::reference(github, branch_ref(&pull.base)),
        "headRepository" => Data::Node(Node::REPOSITORY),
        "mergedBy" if issue.state == IssueState::Merged => Data::Owner(github.user.clone()),
        "isInMergeQueue" | "isMergeQueueEnabled" => plain(false),
        _ => return None,
    })
}

/// A comment, or the review thread that it starts.
pub(super) fn of_comment(github: &GitHub, Node(kind, id): Node, field: &Field) -> Option<Data> {
    let (issue, comment) = github.find_comment(id)?;
    let place = comment.place.as_ref();
    let first = thread(issue, comment).next().map(|first| first.id);
    let is_resolved = first.is_some_and(|first| github.resolved.contains(&first));
    Some(match field.name.as_str() {
        "comments" if kind == NodeKind::Thread => {
            nodes(NodeKind::LineComment, thread(issue, comment).map(|it| it.id), field)
        }
        "isResolved" | "isCollapsed" | "viewerCanUnresolve" => plain(is_resolved),
        "viewerCanResolve" => plain(!is_resolved),
        "viewerCanReply" => plain(true),
        "resolvedBy" if is_resolved => Data::Owner(github.user.clone()),
        "isOutdated" | "outdated" => plain(github.is_outdated(issue, comment)),
        "path" => plain(place.map(|place| &*place.path)),
        "line" | "originalLine" => plain(place.and_then(|place| place.line)),
        "diffSide" => plain("RIGHT"),
        "replyTo" if first != Some(id) => Data::Node(Node(NodeKind::LineComment, first?)),
        "resolvedBy" | "replyTo" | "startLine" | "originalStartLine" => plain(Value::Null),
        "pullRequest" | "issue" => Data::Node(Node::of(issue)),
        "author" => Data::Owner(comment.author.clone()),
        "bodyText" => plain(&*comment.body),
        "updatedAt" => plain(json!(comment.created_at)),
        _ => exported(&github.export_comment(issue, comment), field)?,
    })
}
