//! One check or measure on one attempt.

mod check;
mod completeness;
mod doubt;
mod event;
mod finding;
mod grader;
mod judge;
mod legacy;
mod matching;
mod measure;
mod need;
mod path_glob;
mod rules;
mod script;
mod session;
mod unproved;
mod wanted;

pub(crate) use self::check::is_prohibition;
pub use self::check::{CheckKind, is_ban};
pub use self::event::{Mark, TimelineEvent};
pub use self::finding::{Finding, Grade};
pub use self::grader::AssessOptions;
pub(crate) use self::grader::Grader;
pub use self::judge::{Answer, Judgement, Question, Vote};
pub(crate) use self::matching::Matcher;
pub(crate) use self::measure::ScenarioMeasure;
pub use self::script::{ScriptJob, ScriptRun};
pub use self::session::{Breach, SessionGrade, SessionReader};
pub use self::wanted::Wanted;
