//! One check or measure on one attempt.

mod check;
mod finding;
mod grader;
mod judge;
mod measure;
mod moment;
mod rules;
mod script;
mod wanted;

pub use self::check::CheckKind;
pub use self::finding::{Finding, Grade};
pub(crate) use self::grader::Grader;
pub use self::grader::Options;
pub use self::judge::{Judgement, Question, Vote};
pub(crate) use self::measure::ScenarioMeasure;
pub use self::moment::{Mark, Moment};
pub use self::script::{ScriptJob, ScriptRun};
pub use self::wanted::Wanted;
