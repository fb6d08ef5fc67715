//! Tiers against each other, and one campaign against another.

mod ablation;
mod change;
mod comparison;
mod ranking;
mod reliability;
mod side;

pub use ablation::{Ablated, Ablation, Coverage, Doubt, Fall, Unseen};
pub use change::compare;
pub use comparison::{
    Change, Compared, Comparison, MeasureChange, Obstacle, Overall, Place, Sample, Skipped,
};
pub use ranking::{CheckRank, Ranking, Stop, TierOrder, TierRank};
pub use reliability::PassK;
pub use side::Side;

use crate::{Assessment, Cell, TierTotals};

impl Assessment {
    /// The cells of one tier and variant.
    pub fn cells_of<'a>(&'a self, tier: &'a TierTotals) -> impl Iterator<Item = &'a Cell> {
        self.cells.iter().filter(|cell| cell.tier == tier.tier && cell.variant == tier.variant)
    }
}
