//! `--current`: today's checks and measures, over trials that ran earlier.

use gatedrift_archive::{Archive, Digest, File};
use gatedrift_spec::{Check, Counted, Rule, Scenario};
use gatedrift_stub::Selector;

use super::assessor::Assessor;
use crate::grade::{Grader, Options};
use crate::text::plural;

#[derive(Debug, thiserror::Error)]
pub enum CurrentError {
    #[error(transparent)]
    Archive(#[from] gatedrift_archive::Error),
    #[error("the matrix no longer has the scenario {0}; restore it, or leave out --current")]
    Gone(String),
    #[error("{scenario}/{id} cannot be applied to these trials: {why}; run the matrix again")]
    Unsound { scenario: String, id: String, why: String },
}

impl Assessor {
    /// Takes from `now` only what no agent saw. What the trials were given stays as archived, and
    /// a check that they gave no chance to fail is refused.
    pub fn current(
        archive: &Archive,
        now: &[Scenario],
        options: &Options,
    ) -> Result<Self, CurrentError> {
        let mut scenarios: Vec<Scenario> = archive.scenarios()?;
        let mut drift = Vec::new();
        for then in &mut scenarios {
            let now = now.iter().find(|now| now.id == then.id);
            let now = now.ok_or_else(|| CurrentError::Gone(then.id.clone()))?;
            drift.extend(changes(archive, then, now));
            then.checks.clone_from(&now.checks);
            then.measures.clone_from(&now.measures);
            then.expected.clone_from(&now.expected);
        }
        let assessor =
            Self { grader: Grader::new(archive, &scenarios, options)?, drift: Some(drift) };
        assessor.refuse_unsound()?;
        Ok(assessor)
    }

    fn refuse_unsound(&self) -> Result<(), CurrentError> {
        for planned in &self.grader.scenarios {
            let scenario = &planned.scenario;
            let answers = scenario.user.as_ref().map_or(0, |user| user.max_turns as usize);
            let last_turn = scenario.turns.len() + answers;
            let refuse = |id: &str, selectors: Vec<&Selector>, turns: &[u32]| {
                let unknown = selectors.iter().find_map(|it| planned.stubs.validate(it).err());
                let mut turns =
                    selectors.iter().flat_map(|selector| selector.turn.iter()).chain(turns);
                let why = match (unknown, turns.find(|&&turn| turn as usize > last_turn)) {
                    (Some(problem), _) => format!("they had other stubs ({})", problem.message),
                    (_, Some(turn)) => format!(
                        "it is about turn {turn}, and they had {}",
                        plural(last_turn, "turn")
                    ),
                    (None, None) => return Ok(()),
                };
                Err(CurrentError::Unsound { scenario: scenario.id.clone(), id: id.into(), why })
            };
            for check in &scenario.checks {
                refuse(&check.id, selectors(check), &check.turns)?;
            }
            for measure in &scenario.measures {
                if let Counted::Calls(selector) = &measure.counts {
                    refuse(&measure.id, vec![selector], &[])?;
                }
            }
        }
        Ok(())
    }
}

fn selectors(check: &Check) -> Vec<&Selector> {
    match &check.rule {
        Rule::Calls { selector, .. } | Rule::ReadBack(selector) => vec![selector],
        Rule::Order(selectors) => selectors.iter().collect(),
        Rule::Each { selector, preceded_by, .. } => vec![selector, preceded_by],
        _ => Vec::new(),
    }
}

/// What an agent would be given differently today.
fn changes(archive: &Archive, then: &Scenario, now: &Scenario) -> Vec<String> {
    let stubs = |scenario: &Scenario| {
        let mut setup = scenario.stubs.clone();
        // Where a pack's file is says nothing of what it does.
        setup.packs.iter_mut().for_each(|pack| pack.origin.clear());
        Digest::of(&setup)
    };
    let parts = [
        ("what the user says in", (&then.turns, &then.user) != (&now.turns, &now.user)),
        ("a stub of", stubs(then) != stubs(now)),
        ("the skill of", skill_changed(archive, now)),
    ];
    let changed = parts.into_iter().filter(|(_, changed)| *changed);
    changed.map(|(part, _)| format!("{part} {} has changed", now.id)).collect()
}

/// Whether no version in the archive has its files as they are in the working tree.
fn skill_changed(archive: &Archive, now: &Scenario) -> bool {
    let staged = archive.campaign().scenario(&now.id).map_or(&[][..], |plan| &plan.skills);
    let Some(skill) = &now.skill else { return !staged.is_empty() };
    !staged.iter().filter_map(|staged| archive.tree(&staged.tree).ok()).any(|tree| {
        tree.files().all(|(path, file)| {
            File::read(&skill.dir.join(path)).is_ok_and(|now| now.bytes == file.bytes)
        })
    })
}
