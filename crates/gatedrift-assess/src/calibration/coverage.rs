//! The rules of what is under test, each with its checks and what is known of them.

use gatedrift_spec::rules::{Quote, Rulebook, WrittenRule};

use super::proof::{Proof, ProofState};
use crate::assessment::{Assessment, Warning};
use crate::tally::Cell;

pub struct RuleCoverage<'a> {
    pub rulebook: &'a Rulebook,
    /// `None` if the samples were not run.
    pub proof: Option<&'a Proof>,
    /// An archive, assessed by today's checks.
    pub assessment: Option<&'a Assessment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleState {
    /// By a check whose quote fits no other rule.
    Proven,
    Unproven,
    Unchecked,
}

impl RuleCoverage<'_> {
    pub fn state(&self, rule: &WrittenRule) -> RuleState {
        let proves =
            |quote: &Quote| quote.places == 1 && self.proof_of(quote) == ProofState::Proven;
        if rule.quotes.is_empty() {
            RuleState::Unchecked
        } else if rule.quotes.iter().any(proves) {
            RuleState::Proven
        } else {
            RuleState::Unproven
        }
    }

    pub fn proof_of(&self, Quote { scenario, check, .. }: &Quote) -> ProofState {
        self.proof.map_or(ProofState::NotTried, |proof| proof.state(scenario, check))
    }

    /// The check's cell on each tier and variant, and whether a script played that tier.
    pub fn rates_of(&self, quote: &Quote) -> Vec<(&Cell, bool)> {
        let Some(Assessment { cells, campaign, .. }) = self.assessment else { return Vec::new() };
        let own =
            cells.iter().filter(|it| it.scenario == quote.scenario && it.check == quote.check);
        own.map(|cell| (cell, campaign.tier(&cell.tier).is_some_and(|it| it.scripted))).collect()
    }

    /// What to know before quoting a rate, such as that the skill has changed since.
    pub fn warnings(&self) -> &[Warning] {
        self.assessment.map_or(&[], |assessment| &assessment.warnings)
    }
}
