//! Asks for each missing verdict, within the budget, and stores it.

use std::collections::HashSet;
use std::sync::Arc;

use camino::Utf8Path;
use gatedrift_archive::{Archive, Campaign, Difference, Digest, Redactor};
use gatedrift_assess::{Assessor, Judgement, ScriptRun, Wanted};
use gatedrift_report::InWords;
use gatedrift_sandbox::{FenceMode, Interruption, Machine, open_files};
use gatedrift_spec::{Matrix, Rule, Scenario, Script};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::borrowed::Borrowed;
use super::script;
use super::vote::Voter;
use crate::host::Host;
use crate::private::private_paths;
use crate::spending::Budget;
use crate::{Error, secrets, untrusted};

/// After so many questions in a row on which the judge's host failed, no more are put to it.
const PATIENCE: u32 = 3;

/// A matrix's judge and scripts, ready to run on this machine.
pub struct Examiner {
    pub(super) machine: Arc<Machine>,
    pub(super) redactor: Arc<Redactor>,
    pub(super) judge: Option<Arc<Host>>,
    pub(super) votes: u32,
    /// As they are now. Only these ever run, whatever an archive names.
    scripts: Vec<Script>,
    scenarios: Vec<Arc<Scenario>>,
    pub(super) jobs: usize,
}

/// What came of asking.
#[derive(Debug, Default)]
pub struct Obtained {
    pub judgements: usize,
    pub script_runs: usize,
    /// Why some verdicts are still missing, each reason once.
    pub missing: Vec<String>,
    pub interruption: Option<Interruption>,
}

enum Outcome {
    /// With the number of requests that earlier runs paid for, and whether the host answered.
    Judged {
        judgement: Judgement,
        earlier: usize,
        answered: bool,
    },
    Ran(ScriptRun),
}

impl Examiner {
    pub fn new(
        matrix: &Matrix,
        archive: &Utf8Path,
        fence: FenceMode,
        jobs: usize,
    ) -> Result<Self, Error> {
        let machine = Machine::new(fence, &private_paths(matrix, archive))?;
        let judge = matrix.judge.as_ref().map(|judge| Host::resolve(&judge.tier, &machine));
        let judge = judge.transpose()?.map(Arc::new);
        judge.iter().try_for_each(|judge| judge.check_contained(&machine))?;
        let logins = judge.iter().flat_map(|host| &host.login.secrets);
        let redactor = secrets::redactor(matrix, &machine.env, logins);
        Ok(Self::of(matrix, machine, redactor, judge, open_files::fit(jobs).0))
    }

    pub(crate) fn of(
        matrix: &Matrix,
        machine: Arc<Machine>,
        redactor: Arc<Redactor>,
        judge: Option<Arc<Host>>,
        jobs: usize,
    ) -> Self {
        let checks = matrix.scenarios.iter().flat_map(|scenario| &scenario.checks);
        let scripts = checks.filter_map(|check| match &check.rule {
            Rule::Script(script) => Some(script.clone()),
            _ => None,
        });
        let votes = matrix.judge.as_ref().map_or(0, |judge| judge.votes);
        Self {
            machine,
            redactor,
            judge,
            votes,
            scripts: scripts.collect(),
            scenarios: matrix.scenarios.iter().cloned().map(Arc::new).collect(),
            jobs,
        }
    }

    /// Stores each verdict as it arrives. The caller holds the archive's lock.
    pub fn obtain(&self, assessor: &Assessor, max_usd: Option<f64>) -> Result<Obtained, Error> {
        let mut keys = HashSet::new();
        // Trials that went alike share their verdicts.
        let mut wanted =
            assessor.wanted(self.votes)?.filter(|it| keys.insert(it.key().clone())).peekable();
        if wanted.peek().is_none() {
            return Ok(Obtained::default());
        }
        let mut round = Round {
            examiner: self,
            assessor,
            max_usd,
            voter: None,
            borrowed: Borrowed::default(),
            budget: Budget::new(max_usd, 1),
            failures: 0,
            in_flight: JoinSet::new(),
            obtained: Obtained::default(),
        };
        let (sender, receiver) = mpsc::channel(1);
        std::thread::scope(|scope| {
            // Finding what is wanted grades trials, which must not hold up the sessions in flight.
            scope.spawn(move || wanted.all(|it| sender.blocking_send(it).is_ok()));
            self.machine.block_on(async {
                let launched = round.launch_all(receiver).await;
                // What is paid for is stored, whatever went wrong beside it.
                let mut landed = Ok(());
                while !round.in_flight.is_empty() {
                    landed = landed.and(round.land().await);
                }
                launched.and(landed)
            })
        })?;
        Ok(Obtained { interruption: self.machine.stop.interruption(), ..round.obtained })
    }
}

struct Round<'a> {
    examiner: &'a Examiner,
    assessor: &'a Assessor,
    max_usd: Option<f64>,
    /// Made for the first question, since that starts the host.
    voter: Option<Arc<Voter>>,
    borrowed: Borrowed,
    budget: Budget,
    failures: u32,
    in_flight: JoinSet<Result<(Digest, Outcome), Error>>,
    obtained: Obtained,
}

impl Round<'_> {
    fn archive(&self) -> Archive {
        self.assessor.archive().clone().redacting(self.examiner.redactor.clone())
    }

    async fn launch_all(&mut self, mut queue: mpsc::Receiver<Wanted>) -> Result<(), Error> {
        while let Some(wanted) = queue.recv().await {
            let is_paid = matches!(wanted, Wanted::Judgement { .. });
            while self.in_flight.len() >= self.examiner.jobs
                || (is_paid && !self.in_flight.is_empty() && !self.budget.allows(0))
            {
                self.land().await?;
            }
            if self.examiner.machine.stop.interruption().is_some() {
                break;
            }
            self.launch(wanted).await?;
        }
        Ok(())
    }

    async fn launch(&mut self, wanted: Wanted) -> Result<(), Error> {
        let Examiner { machine, redactor, scripts, scenarios, .. } = self.examiner;
        match wanted {
            Wanted::Script { key, mut job } => {
                let Some(now) =
                    scripts.iter().find(|now| now.identity.matches(&job.script.identity))
                else {
                    self.miss(edited(&job.script, scripts));
                    return Ok(());
                };
                job.script = now.clone();
                let scenario = scenarios.iter().find(|it| it.id == job.scenario).cloned();
                let scenario = scenario.ok_or_else(|| {
                    format!("the matrix no longer has the scenario {}", job.scenario)
                });
                let scenario =
                    scenario.and_then(|it| untrusted::check_fenced(&it, machine).map(|()| it));
                let (packages, scenario) =
                    match scenario.and_then(|it| Ok((self.borrowed.of(&job, &it)?, it))) {
                        Ok(found) => found,
                        Err(why) => {
                            self.miss(why);
                            return Ok(());
                        }
                    };
                let (machine, redactor) = (machine.clone(), redactor.clone());
                self.in_flight.spawn(async move {
                    Ok((
                        key,
                        Outcome::Ran(
                            script::run(&machine, &job, &scenario, &packages, &redactor).await?,
                        ),
                    ))
                });
            }
            Wanted::Judgement { .. } if self.failures >= PATIENCE => {
                self.miss("the judge kept failing, and was asked no more".into());
            }
            Wanted::Judgement { .. } if !self.budget.allows(0) => {
                self.miss("the budget was reached".into());
            }
            Wanted::Judgement { key, question, so_far: mut judgement } => {
                let Some(voter) = self.voter().await? else {
                    self.miss("the matrix has no [judge]".into());
                    return Ok(());
                };
                self.budget.reserve(0);
                let archive = self.archive();
                self.in_flight.spawn(async move {
                    let earlier = judgement.costs.len();
                    let store = |so_far: &Judgement| archive.store_verdict(&key, so_far);
                    let answered = voter.vote(&question, &mut judgement, store).await?;
                    Ok((key, Outcome::Judged { judgement, earlier, answered }))
                });
            }
        }
        Ok(())
    }

    async fn voter(&mut self) -> Result<Option<Arc<Voter>>, Error> {
        let Examiner { machine, redactor, judge, .. } = self.examiner;
        if let (None, Some(host)) = (&self.voter, judge) {
            let voter = Voter::new(machine.clone(), host.clone(), redactor.clone()).await?;
            if self.max_usd.is_some() {
                let (tiers, user, judge) = (Vec::new(), None, Some(voter.plan.clone()));
                let spenders = Campaign { tiers, user, judge, ..self.archive().campaign().clone() };
                Budget::check_enforceable(&spenders).map_err(Error::Refused)?;
            }
            self.assessor.appoint(&voter.plan)?;
            self.voter = Some(Arc::new(voter));
        }
        Ok(self.voter.clone())
    }

    async fn land(&mut self) -> Result<(), Error> {
        let Some(joined) = self.in_flight.join_next().await else { return Ok(()) };
        let (key, outcome) =
            joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
        match outcome {
            Outcome::Ran(run) => {
                self.archive().store_verdict(&key, &run)?;
                match run.fault() {
                    Some(fault) => self.miss(fault.words()),
                    None => self.obtained.script_runs += 1,
                }
            }
            Outcome::Judged { judgement, earlier, answered } => {
                self.budget.release(0);
                self.budget.charge(0, judgement.costs[earlier..].iter().copied().sum());
                self.failures = if answered { 0 } else { self.failures + 1 };
                match judgement.fault() {
                    Some(fault) => self.miss(fault.words()),
                    None => self.obtained.judgements += 1,
                }
            }
        }
        Ok(())
    }

    fn miss(&mut self, why: String) {
        if !self.obtained.missing.contains(&why) {
            self.obtained.missing.push(why);
        }
    }
}

/// Says that a script is no longer as it was, and names the files if today's has the same name.
fn edited(then: &Script, scripts: &[Script]) -> String {
    let names = |script: &Script| {
        Vec::from_iter(script.command.files.iter().map(|it| it.file_name().map(String::from)))
    };
    let now = scripts.iter().find(|now| names(now) == names(then));
    let files = now.map(|now| then.listing.changed(&now.listing)).unwrap_or_default();
    let files = Difference::name_parts(&files);
    format!("a script has changed since the campaign{files}; use --current")
}
