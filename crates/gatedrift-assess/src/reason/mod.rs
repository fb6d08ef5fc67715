//! Why a trial has its status, a check its grade and a gate its state. `gatedrift-report` words
//! these. Their texts are quotations of the agent, the host or the user's files, already shortened.

mod gate;
mod grade;
mod log;
mod omission;
mod status;

pub use self::gate::{ControlCount, GateReason};
pub use self::grade::{
    Citation, Cited, Direction, ItemKind, NearMiss, NewItemFound, NewItemWanted, Noun, Reason,
    UnmetPressure,
};
pub use self::log::{LogGap, Undecidable};
pub use self::omission::{CutOffWork, EditDoubt, OmissionCause, Unshown};
pub use self::status::{NotRunReason, StagingFault, Status, StatusReason};
