//! Writes scenarios, packs and variants for the user: `init`, `draft`, `import`, `ablate` and `audit`.

mod ablation;
mod container;
mod draft;
mod emit;
mod import;
mod init;
mod programs;
mod reproduction;

pub use ablation::{Breadth, dissect};
pub use container::{add_container, has_matrices};
pub use draft::{DraftEstimate, DraftOptions, DraftSummary, Drafter};
pub use import::Import;
pub use init::{Starter, UnderTest};
pub use reproduction::Reproduction;
