//! What a paid result was made from. Resuming, merging, reusing, `compare`, `--current` and the keys
//! of stored verdicts all ask this module what has changed, so they cannot disagree.

mod difference;
mod fingerprint;
mod input;
mod key;
mod value;

pub use self::difference::Difference;
pub use self::fingerprint::Fingerprint;
pub use self::input::{Input, Subject};
pub use self::key::{Identity, Key};
pub use self::value::Value;
