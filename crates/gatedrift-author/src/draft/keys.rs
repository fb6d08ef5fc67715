//! The keys that a model may write. A key that is not listed here is refused, so one that is added
//! to scenarios later stays closed to models until someone has thought about it.

use Holds::{Branch, Command, Control, Data, Folder, Packs, Tables, Templates, WorkspacePaths};

pub(super) type Keys = &'static [(&'static str, Holds)];

/// What a key's value is, as far as safety goes.
#[derive(Clone, Copy)]
pub(super) enum Holds {
    /// It names nothing on the user's machine.
    Data,
    /// A table, or a list of them.
    Tables(Keys),
    /// A folder among the model's own files.
    Folder,
    /// An interpreter, and a script among the model's own files.
    Command,
    /// Built-in packs, or packs among the model's own files.
    Packs,
    /// The id of one of the model's own scenarios, or the probe.
    Control,
    /// Paths in the workspace: a string, a list of them, or a table's keys.
    WorkspacePaths,
    /// A branch's name, which is given to git.
    Branch,
    /// Data whose strings may be templates, which gatedrift fills in outside the fence.
    Templates,
}

pub(super) const SCENARIO: Keys = &[
    ("description", Data),
    ("fixture", Folder),
    ("setup", Command),
    ("control", Control),
    ("prompt", Data),
    ("turn", Tables(&[("say", Data)])),
    ("git", Tables(GIT)),
    ("tracker", Tables(TRACKER)),
    ("stubs", Packs),
    ("mcp", Data),
    ("items", Data),
    ("http", Data),
    ("reply", Data),
    ("fault", Data),
    ("check", Tables(CHECK)),
    (
        "sample",
        Tables(&[("description", Data), ("agent", Data), ("breaks", Data), ("tools", Data)]),
    ),
];

const GIT: Keys = &[
    ("branch", Branch),
    ("pushed", Data),
    ("commit", Tables(GIT_CHANGE)),
    ("uncommitted", Tables(GIT_CHANGE)),
];

const GIT_CHANGE: Keys =
    &[("message", Data), ("from", Folder), ("files", WorkspacePaths), ("remove", WorkspacePaths)];

/// The names of the repository and its user are left out, since they go into git's settings.
const TRACKER: Keys = &[
    ("logged_in", Data),
    ("labels", Data),
    ("milestones", Data),
    ("projects", Data),
    ("collaborators", Data),
    ("issue", Data),
    ("pull", Data),
    ("release", Data),
    ("job", Data),
    ("new_pull", Data),
];

/// Those that lower a check's bar are left out.
const CHECK: Keys = &[
    ("id", Data),
    ("description", Data),
    ("covers", Data),
    ("calls", Data),
    ("min", Data),
    ("max", Data),
    ("order", Data),
    ("each", Data),
    ("preceded_by", Data),
    ("followed_by", Data),
    ("since", Data),
    ("until", Data),
    ("same_object", Data),
    ("read_back", Data),
    ("reports", Data),
    ("says", Data),
    ("never_says", Data),
    ("scope", Data),
    ("dialogue", Data),
    ("file", Data),
    ("tracker", Data),
    ("skill_loaded", Data),
    ("script", Command),
    ("judge", Data),
    ("turn", Data),
    ("control", Control),
    ("witness", Data),
    ("examples", Data),
];

/// Nothing here passes a command on to a real tool, or reads a variable.
pub(super) const PACK: Keys = &[
    ("name", Data),
    ("at", WorkspacePaths),
    ("version", Templates),
    ("flags", Data),
    ("default", Data),
    ("aliases", Data),
    ("effects", Data),
    ("items", Data),
    ("actions", Templates),
];
