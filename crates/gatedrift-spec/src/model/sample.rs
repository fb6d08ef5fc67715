//! A script that plays the agent, to prove a scenario's checks.

use super::check::{Check, Rule};
use super::event::EventKind;
use super::selector::Selector;
use crate::source::Place;

#[derive(Clone, Debug)]
pub struct ScriptedSample {
    pub description: Option<String>,
    /// The text of a bash script, which is run once for each turn.
    pub agent: String,
    /// The ids of exactly the checks that it must fail.
    pub breaks: Vec<String>,
    /// What the user says after the scripted turns, in place of a simulated user.
    pub answers: Vec<String>,
    /// The host's tools that it uses, each as a name and an input. `None` if it does not say.
    pub tools: Option<Vec<String>>,
    pub place: Place,
}

impl ScriptedSample {
    /// Whether its trial shows what the check is about.
    pub fn can_decide(&self, check: &Check) -> bool {
        let is_of_the_host = |selector: &Selector| {
            matches!(selector.kind(), Some(EventKind::HostTool | EventKind::Skill))
        };
        let needs_tools = matches!(check.rule, Rule::SkillLoaded(_))
            || check.selectors().into_iter().any(is_of_the_host);
        self.tools.is_some() || !needs_tools
    }
}
