//! GraphQL's global ids. Ours look like GitHub's, and can be read back without any state.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gatedrift_archive::{Comment, Issue};

use super::{GitHub, missing};

const FILLER: &str = "kwDOLq7Rvs";
/// Added to an issue's number to give its id in the REST API.
pub(super) const DATABASE_OFFSET: u64 = 2_918_400_000;
/// The repository's id in the REST API.
pub(super) const REPOSITORY_ID: u64 = 771_904_553;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeKind {
    Repository,
    Issue,
    Pull,
    Comment,
    /// The comments on one line, under the id of the first.
    Thread,
    LineComment,
    Review,
    Label,
    Milestone,
    Project,
    /// A project's Status field, under the project's number.
    Field,
    Item,
    /// A draft's text, under its card's id.
    Draft,
    Release,
}

/// Each kind, in order, with the prefix of its ids and its type in the schema.
const KINDS: [(NodeKind, &str, &str); 14] = [
    (NodeKind::Repository, "R", "Repository"),
    (NodeKind::Issue, "I", "Issue"),
    (NodeKind::Pull, "PR", "PullRequest"),
    (NodeKind::Comment, "IC", "IssueComment"),
    (NodeKind::Thread, "PRRT", "PullRequestReviewThread"),
    (NodeKind::LineComment, "PRRC", "PullRequestReviewComment"),
    (NodeKind::Review, "PRR", "PullRequestReview"),
    (NodeKind::Label, "LA", "Label"),
    (NodeKind::Milestone, "MI", "Milestone"),
    (NodeKind::Project, "PVT", "ProjectV2"),
    (NodeKind::Field, "PVTSSF", "ProjectV2SingleSelectField"),
    (NodeKind::Item, "PVTI", "ProjectV2Item"),
    (NodeKind::Draft, "DI", "DraftIssue"),
    (NodeKind::Release, "RE", "Release"),
];

impl NodeKind {
    pub(super) fn type_name(self) -> &'static str {
        KINDS[self as usize].2
    }
}

/// An object's kind, and its number or id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node(pub NodeKind, pub u64);

impl Node {
    pub(super) const REPOSITORY: Self = Self(NodeKind::Repository, 1);

    pub(super) fn of(issue: &Issue) -> Self {
        Self(if issue.pull.is_some() { NodeKind::Pull } else { NodeKind::Issue }, issue.number)
    }

    pub(super) fn of_comment(comment: &Comment) -> Self {
        Self(
            if comment.place.is_some() { NodeKind::LineComment } else { NodeKind::Comment },
            comment.id,
        )
    }

    pub(super) fn parse(id: &str) -> Option<Self> {
        let (prefix, rest) = id.split_once('_')?;
        let (kind, ..) = KINDS.into_iter().find(|(_, known, _)| *known == prefix)?;
        Some(Self(kind, u64::from_str_radix(rest.strip_prefix(FILLER)?, 16).ok()?))
    }

    pub(super) fn id(self) -> String {
        format!("{}_{FILLER}{:06X}", KINDS[self.0 as usize].1, self.1)
    }
}

impl GitHub {
    pub(super) fn holds_node(&self, node @ Node(kind, id): Node) -> bool {
        match kind {
            NodeKind::Repository => node == Node::REPOSITORY,
            NodeKind::Issue | NodeKind::Pull => self.issue(id).map(Node::of) == Some(node),
            NodeKind::Comment | NodeKind::LineComment | NodeKind::Thread => {
                self.find_comment(id).is_some()
            }
            NodeKind::Label => self.labels.iter().any(|label| label.id == id),
            NodeKind::Milestone => self.milestone_numbered(id).is_some(),
            NodeKind::Project | NodeKind::Field => self.project(id).is_some(),
            NodeKind::Item | NodeKind::Draft => self.items().any(|(_, item)| item.id == id),
            NodeKind::Release => self.releases.iter().any(|release| release.id == id),
            NodeKind::Review => false,
        }
    }

    pub(super) fn fetch_node(&mut self, id: &str) -> Result<Node, String> {
        let node = Node::parse(id).inspect(|node| self.note_node(*node));
        node.filter(|node| self.holds_node(*node)).ok_or_else(|| missing::node(id))
    }

    pub(super) fn note_node(&mut self, Node(kind, id): Node) {
        match kind {
            NodeKind::Issue | NodeKind::Pull => self.note(id),
            NodeKind::Comment | NodeKind::LineComment | NodeKind::Thread => {
                drop(self.fetch_comment(id))
            }
            NodeKind::Item | NodeKind::Draft => drop(self.fetch_item(id)),
            NodeKind::Milestone => self.note_milestone(id),
            NodeKind::Label => {
                let label = self.labels.iter().filter(|label| label.id == id);
                self.note_labels(&label.cloned().collect::<Vec<_>>());
            }
            NodeKind::Release => {
                let tag = self.releases.iter().find(|it| it.id == id).map(|it| it.tag.clone());
                tag.into_iter().for_each(|tag| self.note_release(&tag));
            }
            NodeKind::Repository | NodeKind::Review | NodeKind::Project | NodeKind::Field => {}
        }
    }
}

/// Every login exists, so its id has to spell it.
pub(super) fn user_id(login: &str) -> String {
    format!("U_kgDO{}", URL_SAFE_NO_PAD.encode(login))
}

pub(super) fn login_of(id: &str) -> Option<String> {
    String::from_utf8(URL_SAFE_NO_PAD.decode(id.strip_prefix("U_kgDO")?).ok()?).ok()
}

/// From a full name, such as `refs/heads/main`.
pub(super) fn ref_id(name: &str) -> String {
    format!("REF_{FILLER}{}", URL_SAFE_NO_PAD.encode(name))
}

pub(super) fn ref_of(id: &str) -> Option<String> {
    String::from_utf8(URL_SAFE_NO_PAD.decode(id.strip_prefix("REF_")?.strip_prefix(FILLER)?).ok()?)
        .ok()
}

/// Forty hexadecimal digits that depend only on the text, to stand for an id or a token.
pub(super) fn digest(text: &str) -> String {
    gatedrift_archive::Digest::of_bytes(text.as_bytes()).to_string().chars().take(40).collect()
}
