//! Checks that a model decides. This crate words the question and reads the answer; the runner
//! obtains it.

mod fold;
mod judgement;
mod question;
pub(super) mod record;
mod reply;
mod stored;

pub use self::judgement::Judgement;
pub use self::question::Question;
pub use self::reply::{Answer, Vote};
pub(super) use self::stored::{appoint, described, finding, own_judge, stored};
