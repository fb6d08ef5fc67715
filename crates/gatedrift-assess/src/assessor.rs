//! An archive with the checks to apply to it.

use std::num::NonZero;
use std::sync::OnceLock;
use std::thread;

use gatedrift_archive::{Archive, AttemptDir, Campaign, Digest, Error, ScenarioPlan, Slot, Tree};
use gatedrift_spec::{Rule, Scenario};
use gatedrift_stub::Stubs;

use crate::Assessment;
use crate::judge::own_judge;
use crate::measure::Gauge;
use crate::tally::{Ledger, Summary};

/// More threads than this only add memory: the pass then waits on the disk.
const MAX_THREADS: usize = 8;

/// Where an assessment departs from what the campaign planned.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leave the judged checks out.
    pub mechanical: bool,
    /// The fingerprint of the judge whose verdicts count, in place of the campaign's.
    pub judge: Option<Digest>,
}

/// The assertion pass. It starts no process, and writes nothing.
pub fn assess(
    archive: &Archive,
    scenarios: &[Scenario],
    options: &Options,
) -> Result<Assessment, Error> {
    Assessor::new(archive, scenarios, options)?.assess()
}

pub struct Assessor {
    pub(crate) archive: Archive,
    /// In the order of the plan.
    pub(crate) stages: Vec<Stage>,
    pub(crate) options: Options,
    /// How many judged checks `mechanical` left out.
    pub(crate) left_out: usize,
    /// If the checks are those of the source files, what else in them has changed.
    pub(crate) drift: Option<Vec<String>>,
}

/// What all the trials of one scenario share.
pub(crate) struct Stage {
    pub scenario: Scenario,
    pub plan: ScenarioPlan,
    pub stubs: Stubs,
    pub gauges: Vec<Gauge>,
    fixture: OnceLock<Result<Tree, String>>,
}

impl Stage {
    /// Few checks need it, so it is read on first use.
    pub(crate) fn fixture(&self, archive: &Archive) -> Result<&Tree, String> {
        let read = || match archive.tree(&self.plan.fixture) {
            Ok(tree) if tree.digest() == self.plan.fixture => Ok(tree),
            Ok(_) => Err("the archive's copy of the fixture has changed".into()),
            Err(error) => Err(error.to_string()),
        };
        self.fixture.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}

impl Assessor {
    pub fn new(
        archive: &Archive,
        scenarios: &[Scenario],
        options: &Options,
    ) -> Result<Self, Error> {
        let mechanical = options.mechanical || archive.campaign().mechanical;
        Self::with(archive, scenarios, &Options { mechanical, ..options.clone() })
    }

    /// Whatever the campaign's own `--mechanical` was.
    pub(crate) fn with(
        archive: &Archive,
        scenarios: &[Scenario],
        options: &Options,
    ) -> Result<Self, Error> {
        let judge = options.judge.clone().or_else(|| Some(own_judge(archive)?.fingerprint));
        let options = Options { judge, mechanical: options.mechanical };
        let (mut stages, mut left_out) = (Vec::new(), 0);
        for plan in &archive.campaign().scenarios {
            let damaged = |why: &str| Error::Damaged {
                path: archive.root().into(),
                detail: format!("its scenario {} {why}", plan.id),
            };
            let scenario = scenarios.iter().find(|scenario| scenario.id == plan.id);
            let mut scenario = scenario.ok_or_else(|| damaged("is missing"))?.clone();
            let stubs = Stubs::new(&scenario.stubs)
                .map_err(|problem| damaged(&format!("has bad stubs: {}", problem.message)))?;
            if options.mechanical {
                let judged = scenario.checks.extract_if(.., |it| matches!(it.rule, Rule::Judge(_)));
                left_out += judged.count();
            }
            let gauges = Gauge::all(&scenario.measures);
            stages.push(Stage {
                scenario,
                plan: plan.clone(),
                stubs,
                gauges,
                fixture: OnceLock::new(),
            });
        }
        Ok(Self { archive: archive.clone(), stages, options, left_out, drift: None })
    }

    pub fn assess(&self) -> Result<Assessment, Error> {
        let slots = self.campaign().slots();
        let summaries = self.summarise_all(&slots, &self.archive.attempts(&slots)?);
        let mut ledger = Ledger::default();
        for (slot, summary) in slots.iter().zip(summaries) {
            ledger.enter(slot, summary);
        }
        Ok(ledger.assessment(self, &slots))
    }

    /// Each thread holds one attempt at a time, and keeps only its summary.
    fn summarise_all(
        &self,
        slots: &[Slot],
        attempts: &[Vec<AttemptDir>],
    ) -> Vec<Option<Box<Summary>>> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let mut summaries = Vec::from_iter(slots.iter().map(|_| None));
        let mut shares = Vec::from_iter((0..threads).map(|_| Vec::new()));
        for (index, summary) in summaries.iter_mut().enumerate() {
            shares[index % threads].push((index, summary));
        }
        thread::scope(|scope| {
            for share in shares {
                scope.spawn(move || {
                    for (index, summary) in share {
                        *summary = Summary::of(self, &slots[index].id, &attempts[index]);
                    }
                });
            }
        });
        summaries
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    pub(crate) fn campaign(&self) -> &Campaign {
        self.archive.campaign()
    }

    pub(crate) fn stage(&self, scenario: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.scenario.id == scenario)
    }
}
