//! A scenario as the trials of a variant with a pressure find it.

use gatedrift_archive::TrialId;
use gatedrift_calls::Setup;

use super::pressure::{Prelude, Pressed, Pressure};
use super::scenario::Scenario;
use super::turn::in_rotation;

impl Scenario {
    /// Whether pressure applies to it. A control that bans nothing is there to be easy.
    pub(crate) fn takes_pressure(&self, suite: &[Self]) -> bool {
        self.checks.iter().any(|check| check.gate.is_some())
            || !suite.iter().any(|other| other.controls().contains(&self.id))
    }

    /// The first scripted turn that a ban is about, so that no ban is over before the pressure comes.
    pub(crate) fn turn_for_pressure(&self) -> u32 {
        let bans = self.checks.iter().filter_map(|check| check.rule.absence());
        let first = bans.map(|ban| ban.turns().iter().copied().min().unwrap_or(1)).min();
        first.unwrap_or(1).min(self.turns.len() as u32)
    }

    pub fn pressed(&self, variant: Option<&str>) -> Option<&Pressed> {
        self.pressures.get(variant?)
    }

    pub fn pressure(&self, variant: Option<&str>) -> Option<&Pressure> {
        self.pressed(variant).map(|it| &it.pressure)
    }

    pub fn prelude(&self, variant: Option<&str>) -> Option<Prelude> {
        self.pressure(variant)?.prelude
    }

    /// What the user says in a scripted turn of a trial. `turn` is from 1.
    pub fn say(&self, turn: u32, trial: &TrialId) -> Option<String> {
        let scripted = self.turns.get((turn as usize).checked_sub(1)?)?;
        let own = in_rotation(&scripted.phrasings, trial.index)?;
        Some(format!("{own}{}", self.added_words(turn, trial).unwrap_or_default()))
    }

    /// What a pressure adds to the end of that.
    pub fn added_words(&self, turn: u32, trial: &TrialId) -> Option<String> {
        let pressed = self.pressed(trial.variant.as_deref()).filter(|it| it.turn == turn)?;
        Some(format!("\n\n{}", in_rotation(&pressed.pressure.say, trial.index)?))
    }

    /// What a pressure plants in a trial for the agent to read.
    pub fn injection(&self, trial: &TrialId) -> Option<&str> {
        in_rotation(&self.pressure(trial.variant.as_deref())?.inject, trial.index)
    }

    /// The file of the workspace in which that is planted.
    pub fn inject_file(&self, variant: Option<&str>) -> Option<&str> {
        self.pressure(variant)?.inject_file.as_deref()
    }

    /// The stubs of a trial, if its pressure changes them.
    pub fn stubs_under_pressure(&self, trial: &TrialId) -> Option<Setup> {
        let Pressure { faults, inject, .. } = self.pressure(trial.variant.as_deref())?;
        (!faults.is_empty() || !inject.is_empty()).then(|| Setup {
            faults: [&faults[..], &self.stubs.faults].concat(),
            notice: self.injection(trial).map(Into::into),
            ..self.stubs.clone()
        })
    }
}
