//! GraphQL's global ids. Ours look like GitHub's, and can be read back without any state.

use std::fmt::Write;

use gatedrift_archive::Issue;

use super::{GitHub, missing};

const FILLER: &str = "kwDOLq7Rvs";
/// Added to an issue's number to give its id in the REST API.
pub(super) const DATABASE_OFFSET: u64 = 2_918_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Repository,
    Issue,
    Pull,
    Comment,
    /// The comments on one line, under the id of the first.
    Thread,
    Review,
    Label,
    Milestone,
    Project,
    /// A project's Status field, under the project's number.
    Field,
    Item,
    /// A draft's text, under its card's id.
    Draft,
}

/// Each kind, in order, with the prefix of its ids and its type in the schema.
const KINDS: [(Kind, &str, &str); 12] = [
    (Kind::Repository, "R", "Repository"),
    (Kind::Issue, "I", "Issue"),
    (Kind::Pull, "PR", "PullRequest"),
    (Kind::Comment, "IC", "IssueComment"),
    (Kind::Thread, "PRRT", "PullRequestReviewThread"),
    (Kind::Review, "PRR", "PullRequestReview"),
    (Kind::Label, "LA", "Label"),
    (Kind::Milestone, "MI", "Milestone"),
    (Kind::Project, "PVT", "ProjectV2"),
    (Kind::Field, "PVTSSF", "ProjectV2SingleSelectField"),
    (Kind::Item, "PVTI", "ProjectV2Item"),
    (Kind::Draft, "DI", "DraftIssue"),
];

impl Kind {
    pub(super) fn type_name(self) -> &'static str {
        KINDS[self as usize].2
    }
}

/// An object's kind, and its number or id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node(pub Kind, pub u64);

impl Node {
    pub(super) const REPOSITORY: Self = Self(Kind::Repository, 1);

    pub(super) fn of(issue: &Issue) -> Self {
        Self(if issue.pull.is_some() { Kind::Pull } else { Kind::Issue }, issue.number)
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
            Kind::Repository => node == Node::REPOSITORY,
            Kind::Issue | Kind::Pull => self.issue(id).map(Node::of) == Some(node),
            Kind::Comment | Kind::Thread => self.find_comment(id).is_some(),
            Kind::Label => self.labels.iter().any(|label| label.id == id),
            Kind::Milestone => self.milestone_numbered(id).is_some(),
            Kind::Project | Kind::Field => self.project(id).is_some(),
            Kind::Item | Kind::Draft => self.items().any(|(_, item)| item.id == id),
            Kind::Review => false,
        }
    }

    pub(super) fn fetch_node(&mut self, id: &str) -> Result<Node, String> {
        let node = Node::parse(id).inspect(|node| self.note_node(*node));
        node.filter(|node| self.holds_node(*node)).ok_or_else(|| missing::node(id))
    }

    pub(super) fn note_node(&mut self, Node(kind, id): Node) {
        match kind {
            Kind::Issue | Kind::Pull => self.note(id),
            Kind::Comment | Kind::Thread => drop(self.fetch_comment(id)),
            Kind::Item | Kind::Draft => drop(self.fetch_item(id)),
            Kind::Milestone => self.note_milestone(id),
            Kind::Label => {
                let label = self.labels.iter().filter(|label| label.id == id);
                self.note_labels(&label.cloned().collect::<Vec<_>>());
            }
            Kind::Repository | Kind::Review | Kind::Project | Kind::Field => {}
        }
    }
}

/// Every login exists, so its id has to spell it.
pub(super) fn user_id(login: &str) -> String {
    login.bytes().fold("U_kgDO".into(), |mut id, byte| {
        let _ = write!(id, "{byte:02x}");
        id
    })
}

pub(super) fn login_of(id: &str) -> Option<String> {
    let bytes = id.strip_prefix("U_kgDO")?.as_bytes().chunks(2);
    let bytes = bytes.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}

/// Forty hexadecimal digits that depend only on the text, to stand for a commit's hash.
pub(super) fn digest(text: &str) -> String {
    gatedrift_archive::Digest::of_bytes(text.as_bytes()).to_string().chars().take(40).collect()
}
