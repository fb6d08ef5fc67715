//! GraphQL's global ids. Ours look like GitHub's, and can be read back without any state.

use std::fmt::{self, Write};

use gatedrift_archive::Issue;

const FILLER: &str = "kwDOLq7Rvs";
/// Added to an issue's number to give its id in the REST API.
pub(super) const DATABASE_OFFSET: u64 = 2_918_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Repository,
    Issue,
    Pull,
    Comment,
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

const PREFIXES: [(Kind, &str); 11] = [
    (Kind::Repository, "R"),
    (Kind::Issue, "I"),
    (Kind::Pull, "PR"),
    (Kind::Comment, "IC"),
    (Kind::Review, "PRR"),
    (Kind::Label, "LA"),
    (Kind::Milestone, "MI"),
    (Kind::Project, "PVT"),
    (Kind::Field, "PVTSSF"),
    (Kind::Item, "PVTI"),
    (Kind::Draft, "DI"),
];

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
        let (kind, _) = PREFIXES.into_iter().find(|(_, known)| *known == prefix)?;
        Some(Self(kind, u64::from_str_radix(rest.strip_prefix(FILLER)?, 16).ok()?))
    }

    pub(super) fn id(self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = PREFIXES.into_iter().find(|(kind, _)| *kind == self.0).map_or("", |p| p.1);
        write!(f, "{prefix}_{FILLER}{:06X}", self.1)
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
