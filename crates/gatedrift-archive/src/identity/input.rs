//! The names of a campaign's inputs, and what each belongs to.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// What an input belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Trials,
    EarlyStop,
    Mechanical,
    Scenarios,
    Tiers,
    Variants,
    Containment,
    /// The container's image, if there is one.
    Image,
    Controls,

    Skill(String),
    Plugin(String),
    /// Which of the plugin's skills or commands is under test.
    EntryPoint,
    Instructions,
    Pressure,
    Prelude,

    Fixture,
    Packages,
    /// The first phrasing of each turn.
    Prompt,
    Phrasings,
    TurnSetup,
    Compaction,
    Stubs,
    GitHistory,
    EarlierCommits,
    TrackedFiles,
    Timeout,
    /// Only a scenario with a simulated user has it.
    UserTurns,
    Neighbours,
    Setup,
    EarlierSession,

    Host,
    Model,
    HostVersion,
    Settings,
    /// The user's own files that a tier runs.
    ProgramFiles,
    /// The variables that a scenario or a tier sets.
    Environment,
    /// The settings that a tier takes from the user's environment.
    PassedEnvironment,
}

impl Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Skill(name) => return write!(f, "the skill {name}"),
            Self::Plugin(name) => return write!(f, "the plugin {name}"),
            Self::Trials => "the number of trials",
            Self::EarlyStop => "early stopping",
            Self::Mechanical => "--mechanical",
            Self::Scenarios => "the scenarios",
            Self::Tiers => "the tiers",
            Self::Variants => "the variants",
            Self::Containment => "the containment",
            Self::Image => "the container's image",
            Self::Controls => "the controls",
            Self::EntryPoint => "the skill or command under test",
            Self::Instructions => "the instructions",
            Self::Fixture => "the fixture",
            Self::Packages => "the packages",
            Self::Prompt => "the prompt",
            Self::Phrasings => "the phrasings",
            Self::TurnSetup => "the setup of a turn",
            Self::Compaction => "the compaction",
            Self::Pressure => "the pressure",
            Self::Prelude => "the prelude",
            Self::Stubs => "the stubs",
            Self::GitHistory => "the git history",
            Self::EarlierCommits => "the earlier commits",
            Self::TrackedFiles => "the tracked files",
            Self::Timeout => "the timeout",
            Self::UserTurns => "the simulated user's turns",
            Self::Neighbours => "the neighbours",
            Self::Setup => "the setup",
            Self::EarlierSession => "the history",
            Self::Host => "the host",
            Self::Model => "the model",
            Self::HostVersion => "the host version",
            Self::Settings => "the settings",
            Self::ProgramFiles => "the program",
            Self::Environment => "the environment",
            Self::PassedEnvironment => "the `pass_env`",
        })
    }
}
