//! The result for a whole archive, and the timelines of its trials.

mod assessor;
mod conclusion;
mod current;
mod details;
mod notes;
mod result;
mod timeline;

pub use self::assessor::{Assessor, assess};
pub use self::conclusion::Conclusion;
pub use self::current::CurrentError;
pub use self::details::Details;
pub use self::notes::{Warning, WarningKind};
pub use self::result::{Assessment, FullAssessment};
pub use self::timeline::{CheckNote, EventTimeline};
