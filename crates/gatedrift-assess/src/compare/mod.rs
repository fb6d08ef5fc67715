//! Tiers against each other, and one campaign against another.

mod ablation;
mod change;
mod comparison;
mod ranking;
mod reliability;
mod shared;
mod side;

pub use ablation::{Ablated, Ablation, Fall, PartVerdict, UndecidedCheck, Unseen};
pub use change::compare;
pub use comparison::{
    BrokenBan, CellKey, CellRate, Compared, Comparison, MeasureChange, Obstacle, Overall, Shift,
    Skipped,
};
pub use ranking::{CheckRank, LadderStop, Ranking, TierOrder, TierRank};
pub use reliability::PassK;
pub use side::Side;
