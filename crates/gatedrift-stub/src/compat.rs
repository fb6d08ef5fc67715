//! Released names that have since been replaced.

/// The released name of [`RecorderPaths`](crate::RecorderPaths).
pub use crate::recorder::RecorderPaths as Site;
