//! A named input, what it belongs to, and how two lists of them differ.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Difference;

/// The value of an input that a campaign does not have.
pub(super) const NONE: &str = "none";

/// What an input belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// Which trials there are, and how they are counted.
    Plan,
    /// What surrounds every trial.
    Containment,
    Judge,
    User,
    /// What is under test in a scenario, in one variant.
    Variant {
        scenario: String,
        variant: Option<String>,
    },
    Scenario(String),
    /// A scenario's controls, which follow from its checks and reach no agent.
    Controls(String),
    Tier(String),
}

/// The words that follow an input's name, as in "the fixture of scenario gate".
impl Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plan | Self::Containment | Self::Variant { .. } => Ok(()),
            Self::Judge => write!(f, " of the judge"),
            Self::User => write!(f, " of the simulated user"),
            Self::Scenario(id) | Self::Controls(id) => write!(f, " of scenario {id}"),
            Self::Tier(name) => write!(f, " of tier {name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(super) name: String,
    pub(super) value: String,
    /// It is compared only with a campaign that recorded it too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) detail: bool,
}

impl Input {
    pub(crate) fn new(name: impl Display, value: impl Display) -> Self {
        Self { name: name.to_string(), value: value.to_string(), detail: false }
    }
}

/// `owner` follows each input's name.
pub(crate) fn compare(before: &[Input], after: &[Input], owner: impl Display) -> Vec<Difference> {
    let is_new = |input: &&Input| before.iter().all(|old| old.name != input.name);
    let compared = before.iter().chain(after.iter().filter(is_new)).filter_map(|input| {
        let sides = [before, after].map(|side| side.iter().find(|it| it.name == input.name));
        if input.detail && sides.contains(&None) {
            return None;
        }
        let values = sides.map(|side| side.map_or(NONE, |it| &it.value));
        Difference::of(format_args!("{}{owner}", input.name), values)
    });
    compared.collect()
}
