//! What a plan is likely to cost, going by the trials of an earlier archive.

use std::collections::HashSet;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, TierPlan, TrialId};
use gatedrift_assess::{Assessment, Status, Trial, assess};
use gatedrift_run::Plan;
use gatedrift_spec::Scenario;

use crate::output::count;

pub(crate) struct Estimate {
    /// The trials that would run.
    trials: usize,
    /// `None` if no earlier trial shows it for one of them.
    usd: Option<f64>,
    seconds: Option<f64>,
    /// The archives that it rests on.
    sources: Vec<Utf8PathBuf>,
}

impl Estimate {
    /// Paths among `earlier` that are no archive are passed over.
    pub(crate) fn of(plan: &Plan, earlier: &[Utf8PathBuf]) -> Self {
        let mut history: Vec<(&Utf8PathBuf, Assessment)> = Vec::new();
        for path in earlier {
            if history.iter().all(|(known, _)| *known != path) {
                history.extend(results(path).map(|results| (path, results)));
            }
        }
        let own = history.iter().filter(|(path, _)| **path == plan.options().out);
        let done: HashSet<_> =
            own.flat_map(|(_, it)| finished(it)).map(|trial| &trial.id).collect();
        let mut slots = plan.campaign().slots();
        slots.retain(|slot| !done.contains(&slot.id) && !plan.reuses(&slot.id));

        let mut estimate =
            Self { trials: slots.len(), usd: Some(0.0), seconds: Some(0.0), sources: Vec::new() };
        for alike in
            slots.chunk_by(|a, b| (&a.id.scenario, &a.id.tier) == (&b.id.scenario, &b.id.tier))
        {
            let id = &alike[0].id;
            let found = history.iter().find_map(|(path, results)| {
                Some((*path, Typical::of(results, id, plan.campaign().tier(&id.tier)?)?))
            });
            let add =
                |total: Option<f64>, each: Option<f64>| Some(total? + each? * alike.len() as f64);
            estimate.usd = add(estimate.usd, found.as_ref().and_then(|(_, it)| it.usd));
            estimate.seconds = add(estimate.seconds, found.as_ref().and_then(|(_, it)| it.seconds));
            let source = found.map(|(path, _)| path.clone());
            estimate.sources.extend(source.filter(|path| !estimate.sources.contains(path)));
        }
        let at_once = plan.options().jobs.min(slots.len()).max(1);
        Self { seconds: estimate.seconds.map(|total| total / at_once as f64), ..estimate }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.trials == 0 {
            return write!(f, "no trial needs to run");
        }
        if self.sources.is_empty() {
            return write!(f, "cost and time unknown, as no earlier archive has these tiers");
        }
        let usd = self.usd.map_or("cost unknown".into(), |usd| format!("about ${usd:.2}"));
        let time = match self.seconds {
            Some(seconds) if seconds < 120.0 => format!("about {seconds:.0} s"),
            Some(seconds) => format!("about {:.0} min", seconds / 60.0),
            None => "time unknown".into(),
        };
        let sources: Vec<_> = self.sources.iter().map(|path| path.as_str()).collect();
        write!(
            f,
            "{usd}, {time}, for {}; going by {}",
            count(self.trials, "trial"),
            sources.join(", ")
        )
    }
}

/// What one trial took on average, with its retries and its share of the judge.
struct Typical {
    usd: Option<f64>,
    seconds: Option<f64>,
}

impl Typical {
    /// By trials of the same host and model: those of the same scenario, or else any.
    fn of(results: &Assessment, planned: &TrialId, tier: &TierPlan) -> Option<Self> {
        let is_same_model = |trial: &&Trial| {
            let then = results.campaign.tier(&trial.id.tier);
            then.is_some_and(|then| {
                (then.host, &then.model) == (tier.host, &tier.model)
                    && (then.name == tier.name || then.identity.matches(&tier.identity))
            })
        };
        let mut trials: Vec<_> = finished(results).filter(is_same_model).collect();
        if trials.iter().any(|trial| trial.id.scenario == planned.scenario) {
            trials.retain(|trial| trial.id.scenario == planned.scenario);
        }
        let mean = |value: fn(&Trial) -> Option<f64>| {
            let known: Vec<_> = trials.iter().filter_map(|trial| value(trial)).collect();
            (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
        };
        let judge = results.judge_cost.and_then(|cost| cost.usd).unwrap_or(0.0);
        let usd =
            mean(|it| it.cost.exact()).map(|usd| usd + judge / finished(results).count() as f64);
        (!trials.is_empty()).then(|| Self { usd, seconds: mean(|trial| trial.seconds) })
    }
}

fn results(path: &Utf8Path) -> Option<Assessment> {
    let archive = Archive::open(path).ok()?;
    assess(&archive, &Scenario::archived(&archive).ok()?, &Default::default()).ok()
}

fn finished(results: &Assessment) -> impl Iterator<Item = &Trial> {
    results.trials.iter().filter(|trial| matches!(trial.status, Status::Valid | Status::Truncated))
}
