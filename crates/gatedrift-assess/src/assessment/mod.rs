//! The result for a whole archive, and the timelines of its trials.

mod assessor;
mod conclusion;
mod current;

mod notes;
mod result;
mod timeline;

pub use self::assessor::{Assessor, assess};
pub use self::conclusion::Conclusion;
pub use self::current::CurrentError;

pub use self::notes::{Flagged, Unmeasured, Warning};
pub use self::result::Assessment;
pub use self::timeline::{CheckNote, EventTimeline};
