//! The words for every reason and note of an assessment.

mod grade;
mod log;
mod notes;
mod remedy;
mod status;

pub(crate) use self::grade::outcome;
pub(crate) use self::remedy::remedy;

pub trait InWords {
    /// One line, which may quote the agent.
    fn words(&self) -> String;
}

/// Nothing has no words.
impl<T: InWords> InWords for Option<T> {
    fn words(&self) -> String {
        self.as_ref().map(T::words).unwrap_or_default()
    }
}

impl<T: InWords> InWords for Box<T> {
    fn words(&self) -> String {
        T::words(self)
    }
}

/// A value between two texts, or nothing if there is no value.
fn between(before: &str, value: Option<impl std::fmt::Display>, after: &str) -> String {
    value.map(|value| format!("{before}{value}{after}")).unwrap_or_default()
}
