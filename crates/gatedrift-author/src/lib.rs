//! Writes scenarios, packs and variants for the user: `init`, `import` and `ablate`.

mod ablation;
mod emit;
mod import;
mod init;
mod programs;

pub use ablation::dissect;
pub use import::Import;
pub use init::{Starter, UnderTest};
