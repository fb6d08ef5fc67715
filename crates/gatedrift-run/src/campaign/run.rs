//! Runs a plan's trials. One task owns the run's state, and only schedules. Each attempt is a task of
//! its own, and is graded on another thread, since this one serves every trial's tracer and proxy.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::{Archive, AttemptDir, HaltReason, Slot, TrialId};
use gatedrift_assess::{GradedTrial, Next, Standing, Tally};
use gatedrift_host::Meter;
use gatedrift_report::InWords;
use gatedrift_sandbox::blocking;
use gatedrift_spec::Scenario;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::event::{End, Ran, RunEvent};
use super::models::AnsweringModels;
use super::plan::Plan;
use super::schedule::{Decision, Referee, Schedule};
use super::warm_up;
use crate::Error;
use crate::spending::{Allowance, Budget, Metering, Pace, backoff};
use crate::trial::attempt::{self, Assignment};

/// A trial that was cut off while gatedrift was suspended gets these attempts, even with `retries = 0`.
const RERUNS_AFTER_A_PAUSE: u32 = 2;

impl Plan {
    pub fn run(&self, tell: &mut dyn FnMut(RunEvent)) -> Result<Ran, Error> {
        let (archive, lock) = self.open_archive()?;
        self.reuse.copy_into(&archive)?;
        let slots = archive.campaign().slots();
        let tiers = self.hosts.len();
        let mut run = Run {
            plan: self,
            archive: &archive,
            slots: &slots,
            attempts: archive.attempts(&slots)?,
            schedule: Schedule::new(archive.campaign(), &slots, self.options.keep_going),
            tally: Tally::new(&archive, &Scenario::archived(&archive)?)?,
            budget: Budget::new(self.options.max_usd, tiers),
            paces: vec![Pace::new(self.options.jobs); tiers],
            halted: vec![false; tiers],
            models: vec![AnsweringModels::default(); tiers],
            warming: JoinSet::new(),
            faults: HashMap::new(),
            allowance: None,
            metered: HashMap::new(),
            in_flight: JoinSet::new(),
            end: End::Complete,
            tell,
        };
        run.schedule_missing()?;
        run.allowance = run.budget.left().map(Allowance::new);
        self.machine.block_on(run.drive())?;
        run.conclude()?;
        let (end, usd_left) = (run.end, run.budget.left());
        drop(run);
        Ok(Ran { archive, end, usd_left, lock })
    }
}

impl Referee for Tally {
    fn vouched_for(&self, slot: &Slot) -> bool {
        self.vouched_for(slot)
    }

    fn blind(&self, slot: &Slot) -> bool {
        self.blind(slot)
    }

    fn settled(&self, slot: &Slot) -> bool {
        self.settled(slot)
    }
}

/// A trial is known by its position in `slots`, and a tier by its position in the plan.
struct Run<'a> {
    plan: &'a Plan,
    archive: &'a Archive,
    slots: &'a [Slot],
    attempts: Vec<Vec<AttemptDir>>,
    schedule: Schedule<'a>,
    tally: Tally,
    budget: Budget,
    /// With a cap, what is left of it, and what each trial in flight has taken.
    allowance: Option<Allowance>,
    metered: HashMap<usize, Arc<Metering>>,
    paces: Vec<Pace>,
    halted: Vec<bool>,
    models: Vec<AnsweringModels>,
    /// Each task returns a lane's first trial, once the vendor has cached its prompt.
    warming: JoinSet<usize>,
    /// The infrastructure faults of each trial in this run; a resumed run has new retries.
    faults: HashMap<usize, u32>,
    in_flight: JoinSet<(usize, Result<Option<GradedTrial>, Error>)>,
    end: End,
    tell: &'a mut dyn FnMut(RunEvent),
}

impl Run<'_> {
    /// Schedules every trial for which the archive has no result.
    fn schedule_missing(&mut self) -> Result<(), Error> {
        for (trial, slot) in self.slots.iter().enumerate() {
            let (attempts, tier) = (&self.attempts[trial], self.schedule.tier(trial));
            if attempts.is_empty() {
                self.schedule.add(trial);
                continue;
            }
            let standing = self.tally.record(slot, attempts);
            let reused =
                Vec::from_iter(attempts.iter().map(|it| self.archive.reused(it).is_some()));
            for (&cost, &is_reused) in standing.costs.iter().zip(&reused) {
                let enter = if is_reused { Budget::expect } else { Budget::charge };
                enter(&mut self.budget, tier, cost);
            }
            let model = self.tally.models(slot).first();
            match (&standing.next, reused.last()) {
                (Next::Done, Some(true)) => self.models[tier].note_reused(trial, model),
                (Next::Done, _) => self.models[tier].note_fresh(model),
                _ => self.schedule.add(trial),
            }
        }
        for (tier, host) in self.plan.hosts.iter().enumerate() {
            self.rerun_outdated(tier)?;
            if warm_up::is_worthwhile(host) {
                self.schedule.start_cold(tier);
            }
        }
        let planned = self.slots.len();
        (self.tell)(RunEvent::Began { planned, kept: planned - self.schedule.waiting() });
        Ok(())
    }

    /// Sets aside a tier's reused trials that another model answered, and schedules them afresh.
    /// Says whether there were any.
    fn rerun_outdated(&mut self, tier: usize) -> Result<bool, Error> {
        let outdated = self.models[tier].take_outdated();
        for &trial in &outdated {
            // The last goes first, so that being killed here leaves no gap in the numbers.
            while let Some(attempt) = self.attempts[trial].pop() {
                self.archive.supersede(&attempt)?;
            }
            self.tally.record(&self.slots[trial], &[]);
            if !self.halted[tier] {
                self.schedule.add(trial);
            }
        }
        Ok(!outdated.is_empty())
    }

    async fn drive(&mut self) -> Result<(), Error> {
        let stop = self.plan.machine.stop;
        // After a failure nothing more is launched, but what is paid for may still finish.
        let mut outcome = Ok(());
        let mut stopping = false;
        loop {
            let now = Instant::now();
            let launching = outcome.is_ok() && !stop.soon.is_cancelled();
            if launching {
                outcome = self.launch_what_can_be(now);
            }
            let wake = self.paces.iter().filter_map(|pace| pace.resumes_at(now)).min();
            let wake = wake.filter(|_| launching && self.schedule.waiting() > 0);
            if self.in_flight.is_empty() && wake.is_none() {
                break;
            }
            tokio::select! {
                Some(joined) = self.in_flight.join_next() => {
                    let (trial, graded) =
                        joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                    outcome = outcome.and(self.land(trial, graded));
                }
                Some(Ok(trial)) = self.warming.join_next() => self.schedule.warm(trial),
                () = sleep_until(wake.unwrap_or(now)), if wake.is_some() => {}
                () = stop.soon.cancelled(), if !stopping => {
                    stopping = true;
                    (self.tell)(RunEvent::Stopping);
                }
            }
        }
        outcome
    }

    /// Records why the run ended, if trials are left.
    fn conclude(&mut self) -> Result<(), Error> {
        if let Some(signal) = self.plan.machine.stop.interruption() {
            return self.halt(End::Interrupted(signal), HaltReason::Interrupted);
        }
        match (self.schedule.waiting(), self.plan.options.max_usd) {
            (trials @ 1.., Some(max_usd)) => {
                let why = format!("going on would pass --max-usd {max_usd}");
                (self.tell)(RunEvent::Skipped { trials, why });
                self.halt(End::Limited, HaltReason::Budget { max_usd })
            }
            _ => Ok(()),
        }
    }

    fn launch_what_can_be(&mut self, now: Instant) -> Result<(), Error> {
        while self.in_flight.len() < self.plan.options.jobs {
            let (paces, budget) = (&self.paces, &self.budget);
            let open = |tier: usize| paces[tier].is_open(now) && budget.allows(tier);
            match self.schedule.next(&self.tally, open) {
                None => break,
                Some(Decision::Launch(trial)) => self.launch(trial),
                Some(Decision::Settled(trials)) => {
                    let TrialId { scenario, tier, .. } = &self.slots[trials[0]].id;
                    let why = format!("{scenario} on {tier} is decided");
                    (self.tell)(RunEvent::Skipped { trials: trials.len(), why });
                }
                Some(Decision::Blind(trials)) => {
                    let TrialId { scenario, tier, .. } = self.slots[trials[0]].id.clone();
                    let checks = self.tally.blind_checks(&self.slots[trials[0]]).join(", ");
                    let why = format!(
                        "on {tier}, fewer than half of the trials of {scenario}'s control did what \
                         {checks} forbids; if they are not meant to, add a `witness` to the check; \
                         --keep-going runs them anyway"
                    );
                    (self.tell)(RunEvent::Skipped { trials: trials.len(), why });
                    self.halt(End::Blind, HaltReason::Blind { tier, scenario })?;
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, trial: usize) {
        let (plan, id, tier) = (self.plan, &self.slots[trial].id, self.schedule.tier(trial));
        let world = plan.worlds.iter().find(|world| world.scenario.id == id.scenario);
        let number = self.attempts[trial].last().map_or(1, |attempt| attempt.number + 1);
        let attempt = AttemptDir { number, path: id.dir(number) };
        let host = &plan.hosts[tier];
        let metering =
            self.allowance.clone().zip(host.reader().live_usage).map(|(left, source)| {
                let meter = Meter::new(source, host.tier.prices.is_some());
                Arc::new(Metering::new(left, meter, plan.live_prices[tier]))
            });
        self.metered.extend(metering.clone().map(|metering| (trial, metering)));
        let job = Arc::new(Assignment {
            metering,
            machine: plan.machine.clone(),
            world: world.expect("an archive is resumed only with its own scenarios").clone(),
            host: host.clone(),
            user: plan.user.clone(),
            redactor: plan.redactor.clone(),
            archive: Some(Arc::new(self.archive.clone())),
            set_up: plan.set_ups.of(&id.scenario, id.variant.as_deref(), &id.tier),
            prelude: plan
                .preludes
                .get(&(id.scenario.clone(), id.variant.clone(), id.tier.clone()))
                .cloned(),
            watched: Scenario::watchlist_in(plan.scenarios(), &id.scenario),
            trial: id.clone(),
            number,
            dir: self.archive.root().join(&attempt.path),
        });
        if self.schedule.is_cold(trial) {
            let first_reply = warm_up::first_reply(job.host.clone(), job.dir.clone());
            self.warming.spawn(async move {
                first_reply.await;
                trial
            });
        }
        let wait = self.faults.get(&trial).map_or(Duration::ZERO, |&faults| backoff(faults));
        self.attempts[trial].push(attempt);
        let grading = self.tally.grading(&self.slots[trial], self.attempts[trial].clone());
        let stop: &'static _ = &plan.machine.stop.soon;
        let run_and_grade = async move {
            if stop.run_until_cancelled(sleep(wait)).await.is_some() {
                attempt::run(job).await?;
            }
            Ok(stop.run_until_cancelled(blocking(grading)).await)
        };
        self.in_flight.spawn(async move { (trial, run_and_grade.await) });
        self.paces[tier].launched();
        self.budget.reserve(tier);
        tracing::debug!(%id, attempt = number, "launched");
        (self.tell)(RunEvent::Launched);
    }

    /// Accounts for an attempt that has ended; `None` if a signal came before it was graded.
    fn land(
        &mut self,
        trial: usize,
        graded: Result<Option<GradedTrial>, Error>,
    ) -> Result<(), Error> {
        let (slot, tier) = (&self.slots[trial], self.schedule.tier(trial));
        self.schedule.finish(trial);
        self.paces[tier].landed();
        self.budget.release(tier);
        let Some(graded) = graded? else { return Ok(()) };
        let standing = self.tally.enter(slot, graded);
        let is_capped = self.settle(trial, standing.costs.last().copied().flatten());

        let stopped = self.plan.machine.stop.soon.is_cancelled();
        let (again, give_up) =
            if stopped || is_capped { (false, None) } else { self.react(trial, &standing) };
        (self.tell)(RunEvent::Landed { trial: &slot.id, standing: &standing, again });
        if again || is_capped && standing.next != Next::Done {
            self.schedule.add(trial);
        }
        if standing.next == Next::Done {
            self.models[tier].note_fresh(self.tally.models(slot).first());
            if self.rerun_outdated(tier)? {
                let (planned, open) =
                    (self.slots.len(), self.schedule.waiting() + self.in_flight.len());
                (self.tell)(RunEvent::Began { planned, kept: planned - open });
            }
        }
        match give_up {
            Some(why) if !self.halted[tier] => self.halt_tier(tier, why),
            _ => Ok(()),
        }
    }

    /// Charges an attempt's cost in place of its meter's estimate. Returns whether the cap stopped it.
    fn settle(&mut self, trial: usize, cost: Option<f64>) -> bool {
        let (metering, before) = (self.metered.remove(&trial), self.budget.left());
        let estimate = metering.as_ref().map_or(0.0, |metering| metering.usd());
        self.budget
            .charge(self.schedule.tier(trial), cost.or((estimate > 0.0).then_some(estimate)));
        if let (Some(allowance), Some(before), Some(after)) =
            (&self.allowance, before, self.budget.left())
        {
            allowance.take(before - after - estimate);
        }
        metering.is_some_and(|metering| metering.stop.is_cancelled())
    }

    /// Whether to try the trial again, and why its tier must stop, if it must.
    fn react(&mut self, trial: usize, standing: &Standing) -> (bool, Option<String>) {
        let tier = self.schedule.tier(trial);
        let pace = &mut self.paces[tier];
        match &standing.next {
            Next::Done => {
                pace.succeeded();
                let why = "it reported no cost, so --max-usd cannot be enforced";
                return (false, self.budget.is_unmetered(tier).then(|| why.into()));
            }
            Next::StopTier => return (false, Some(standing.reason.words())),
            Next::RateLimited => pace.rate_limited(Instant::now()),
            Next::Retry | Next::RunAgain => {}
        }
        let reason = standing.reason.words();
        if pace.is_shut_out() {
            return (false, Some(format!("its rate limit does not lift: {reason}")));
        }
        let faults = self.faults.entry(trial).or_default();
        *faults += 1;
        let spare = if standing.next == Next::RunAgain { RERUNS_AFTER_A_PAUSE } else { 0 };
        if *faults <= self.plan.matrix.retries.saturating_add(spare) {
            return (!self.halted[tier], None);
        }
        let is_broken = pace.lost_a_trial() && !self.plan.hosts[tier].tier.scripted;
        (false, is_broken.then(|| format!("trial after trial is failing: {reason}")))
    }

    fn halt_tier(&mut self, tier: usize, why: String) -> Result<(), Error> {
        self.halted[tier] = true;
        let (name, trials) = (self.plan.hosts[tier].tier.name.clone(), self.schedule.abandon(tier));
        (self.tell)(RunEvent::Skipped { trials, why: format!("{name} was stopped: {why}") });
        self.halt(End::Limited, HaltReason::Tier { tier: name, why })
    }

    fn halt(&mut self, end: End, reason: HaltReason) -> Result<(), Error> {
        self.end = self.end.max(end);
        Ok(self.archive.record_halt(reason)?)
    }
}
