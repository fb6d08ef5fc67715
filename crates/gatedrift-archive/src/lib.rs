//! The on-disk record of a campaign: what was planned, and the raw evidence of every attempt.
//!
//! Nothing here interprets evidence. Meaning is derived when an archive is checked, so a better
//! parser or classifier improves old archives too.

mod archive;
mod attempt;
mod bytes;
mod call;
mod campaign;
mod changes;

mod copies;
mod copy;

mod digest;
mod error;
mod evidence;
mod file;

mod identity;
mod json;
mod legacy;
mod listing;
mod merge;
mod plan;
mod plan_inputs;
mod progress;
mod redact;
mod repository;
mod reuse;
mod setup;
pub mod trace;
mod tracker;
mod tree;
mod verdicts;
mod writer;

pub use archive::{Archive, AttemptDir, Halt, HaltReason, Lock};
pub use attempt::{
    Attempt, Compaction, Ending, Fault, PreludeSummary, Seal, Seals, SetupChanges, TrialId, Turn,
    Usage,
};
pub use bytes::Bytes;
pub use call::{
    CallRecord, Channel, Facts, FakeResult, HttpFacts, ObjectChange, Outcome, Reply, Request,
    StoredCommit,
};
pub use campaign::{
    Campaign, Containment, FORMAT, GitState, HostName, Observable, Part, PressurePlan, Prices,
    ScenarioPlan, Shard, ShellAccess, SkillPlan, TierPlan, VariantPlan,
};
pub use changes::{Change, FolderChanges, IgnoreRules};
pub use copies::InputCopies;
pub use digest::Digest;
pub use error::Error;
pub use evidence::Evidence;
pub use file::{File, read_at_most};
pub use identity::{Difference, Fingerprint, Identity, Input, Key, Subject, Value};
pub use json::{read_json, write_json};
pub use listing::Listing;
pub use merge::MergeError;
pub use plan::{Role, Slot};
pub use redact::{Redactor, names_a_secret};
pub use repository::{GitObject, Repository};
pub use tracker::{
    Comment, Issue, IssueState, Label, Milestone, Place, Project, ProjectItem, Pull, Review,
    ReviewState, StatusCheck, StatusCheckState, Tracker,
};
pub use tree::Tree;
pub use verdicts::Verdicts;
pub use writer::{AttemptWriter, CallLog, Capture};
