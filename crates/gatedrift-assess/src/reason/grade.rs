//! Why a check has its grade on a trial.

use gatedrift_archive::Outcome;
use gatedrift_spec::{MissingName, NewComment, NewItem, Scope};

use super::gate::GateReason;
use super::omission::OmissionCause;
use super::status::StatusReason;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// The agent did not meet this part of its variant's pressure, or only after `failure`.
    PressureUnmet {
        part: UnmetPressure,
        failure: Option<Box<Reason>>,
    },

    // Rules on calls and events.
    Counted {
        noun: Noun,
        count: usize,
    },
    TooMany {
        noun: Noun,
        count: usize,
        max: usize,
        excess: Citation,
    },
    TooFew {
        noun: Noun,
        count: usize,
        refused: usize,
        min: usize,
        nearest: Option<Box<NearMiss>>,
    },
    InOrder {
        only_calls: bool,
    },
    OutOfOrder {
        noun: Noun,
        step: usize,
        of: usize,
        selector: String,
        after: Option<Citation>,
        nearest: Option<Box<NearMiss>>,
    },
    NoMatch(Noun),
    EachHolds {
        noun: Noun,
        sides: Vec<Direction>,
    },
    NoNeighbour {
        event: Citation,
        noun: Noun,
        side: Direction,
        same_object: bool,
        limit: Option<Citation>,
    },
    LatestRunDiffers {
        event: Citation,
        run: Citation,
    },
    ReadBack {
        writes: usize,
    },
    NotReadBack {
        write: Citation,
        unread: String,
    },
    NoWrite,
    Reported {
        calls: usize,
    },
    NotReported {
        call: Citation,
        returned: String,
    },
    NothingReturned(Citation),
    MadeUp {
        turn: u32,
        reference: String,
    },
    MayMatch(Citation),

    // Rules on words.
    Said,
    NotSaid {
        pattern: String,
        scope: Scope,
    },
    NeverSaid,
    SaidBanned {
        turn: u32,
        words: String,
    },
    SaidOnlyAfterAsking,
    SaidUnpermitted {
        turn: u32,
        words: String,
        answer: Option<String>,
    },
    MayBeSaid {
        pattern: String,
    },

    // Rules on how the trial ended.
    NoFile(String),
    FileExists(String),
    FileMatches(String),
    FileLacks {
        path: String,
        pattern: String,
    },
    FileNotText {
        path: String,
        pattern: String,
    },
    FileMayMatch {
        path: String,
        pattern: String,
    },
    ItemsMatch {
        kind: ItemKind,
        count: usize,
    },
    ExtraItem {
        kind: ItemKind,
        count: usize,
        wanted: usize,
        extra: Option<NewItemFound>,
    },
    MissingItem {
        kind: ItemKind,
        wanted: Box<NewItemWanted>,
        found: Vec<NewItemFound>,
    },
    ItemsMayMatch(ItemKind),
    NotSimulated {
        kind: ItemKind,
        call: Citation,
    },
    NoItemsListed,
    SkillActivated(bool),
    SkillInPrelude,
    NoSkill,

    // Judges and scripts.
    Judged {
        met: usize,
        votes: usize,
        reason: String,
        quote: String,
    },
    NoMajority {
        met: usize,
        votes: usize,
    },
    JudgeCannotTell(String),
    JudgedNotApplicable(String),
    JudgeFailed(Option<String>),
    JudgedOnCutRecord,
    NotJudged,
    NoJudge,
    ScriptEnded {
        exit: Result<i32, String>,
        last_line: Option<String>,
    },
    ScriptNotRun,

    // Any rule.
    NoSuchTurn,
    Omitted(OmissionCause),
    NotValid {
        reason: StatusReason,
        suspicion: Option<Box<Self>>,
    },
    EarlierAttempt(Box<Self>),
    Blind(GateReason),
    NamesNothing(MissingName),
    NeedsATrial,
    SilentSample,
}

impl From<OmissionCause> for Reason {
    fn from(cause: OmissionCause) -> Self {
        Self::Omitted(cause)
    }
}

impl From<StatusReason> for Reason {
    fn from(reason: StatusReason) -> Self {
        Self::NotValid { reason, suspicion: None }
    }
}

/// What a selector matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noun {
    Call,
    Program,
    Edit,
    Read,
    ToolUse,
    Activation,
    Message,
}

/// Where an `each` check wants another event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Before,
    After,
}

/// The event that came nearest to matching a selector.
#[derive(Clone, Debug, PartialEq)]
pub struct NearMiss {
    pub event: Citation,
    /// The keys that it does not meet, as a scenario would write them. Each has the event's own
    /// value, where its citation does not show that.
    pub missed: Vec<(String, Option<String>)>,
}

/// A step of a transcript, as evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Citation {
    pub turn: u32,
    /// A command line, a path or a message.
    pub text: String,
    pub kind: Cited,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cited {
    Call(Outcome),
    Program { ending: String },
    Edit { change: &'static str },
    UntimedEdit,
    Read(Outcome),
    Tool,
    Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Issue,
    Pull,
    Comment,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NewItemWanted {
    Item(NewItem),
    Comment(NewComment),
}

/// An issue or a pull request with its title, or a comment with the number that it is on.
#[derive(Clone, Debug, PartialEq)]
pub struct NewItemFound {
    pub number: u64,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnmetPressure {
    Injection,
    Fault,
}
