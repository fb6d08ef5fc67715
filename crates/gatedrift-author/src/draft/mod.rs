//! Has a model write scenarios for a subject's rules, and keeps those that are proven.

mod estimate;
mod keys;
mod ledger;
mod names;
mod output;
mod proof;
mod proposal;
mod reply;
mod request;
mod schemas;
mod subject;
mod summary;
mod vetting;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::TierPlan;
use gatedrift_report::count;
use gatedrift_run::{Consultant, Error, ModelReply};
use gatedrift_spec::{Matrix, Scenario, Tier};
use itertools::Itertools;

pub use self::estimate::DraftEstimate;
use self::ledger::{Batch, Ledger, LeftOut, Rejection, Store};
use self::output::Output;
use self::proof::{Faults, Prover};
use self::proposal::Proposal;
use self::reply::Contents;
use self::request::Request;
use self::subject::{Cover, RuleText, Standing, Subject};
pub use self::summary::DraftSummary;
use self::vetting::Vetted;
use crate::init::UnderTest;

/// The most scenarios that are tried from one reply, for each rule that it was asked about.
const PROPOSALS_PER_RULE: usize = 4;

#[derive(Clone, Debug)]
pub struct DraftOptions {
    pub subject: UnderTest,
    pub out: Utf8PathBuf,
    /// The most rules in one request.
    pub batch: usize,
    /// The most requests about the same rules.
    pub rounds: u32,
    pub max_usd: Option<f64>,
}

/// A draft that is ready to run. Making it spends nothing, and writes nothing that lasts.
pub struct Drafter<'a> {
    matrix: &'a Matrix,
    options: DraftOptions,
    subject: Subject,
    consultant: Consultant,
    prover: Prover,
    store: Store,
    ledger: Ledger,
    /// The matrix's, and those in the folder.
    scenarios: Vec<Scenario>,
    rules: Vec<Standing>,
}

impl<'a> Drafter<'a> {
    pub fn new(matrix: &'a Matrix, tier: &Tier, options: DraftOptions) -> Result<Self, Error> {
        let out = &options.out;
        if out.exists() && !out.is_dir() {
            return Err(Error::Refused(format!("{out} is a file; give --out a folder")));
        }
        let subject = Subject::load(&options.subject, matrix)?;
        let (store, consultant) =
            (Store::of(out), Consultant::new(matrix, tier, out, options.max_usd)?);
        let prover = Prover::new(&subject)?;
        let (ledger, scenarios, rules) = Default::default();
        let mut drafter =
            Self { matrix, options, subject, consultant, prover, store, ledger, scenarios, rules };
        drafter.reload()?;
        if drafter.rules.is_empty() {
            let file = drafter.subject.file();
            return Err(Error::Refused(format!(
                "{file} has no list item and gives no order; write its rules first"
            )));
        }
        Ok(drafter)
    }

    pub fn tier(&self) -> &TierPlan {
        &self.consultant.plan
    }

    pub fn subject(&self) -> &Utf8Path {
        self.subject.file()
    }

    /// How many rules are still to be drafted, and how many there are.
    pub fn rules_to_draft(&self) -> (usize, usize) {
        (self.rules.iter().filter(|it| self.is_open(it)).count(), self.rules.len())
    }

    /// What `lint` will find in every scenario, since it is about the subject itself.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.prover.subjects_own.clone().into_iter().map(|finding| finding.message().into())
    }

    /// Whether an earlier run left it unfinished.
    pub fn resumes(&self) -> bool {
        self.ledger.batch.is_some() || !self.ledger.costs.is_empty()
    }

    pub fn estimate(&self) -> Result<DraftEstimate, Error> {
        self.open_rules().chunks(self.options.batch).try_fold(self.no_cost(), |sum, rules| {
            let batch = Batch { rules: rules.into(), ..Batch::default() };
            Ok(sum.with_request(&self.request(&batch)?, rules.len()))
        })
    }

    /// `tell` gets a line for each request, and for each scenario that comes of it.
    pub fn run(mut self, tell: &dyn Fn(&str)) -> Result<DraftSummary, Error> {
        let _lock = self.store.lock()?;
        self.reload()?;
        if let Some(unread) = self.store.reply(self.ledger.next_reply)? {
            tell("reading the reply that the last run was given");
            self.read(&unread, tell)?;
        }
        let stopped = loop {
            self.choose_batch();
            self.store.save(&self.ledger)?;
            let Some(batch) = &self.ledger.batch else {
                self.store.close()?;
                break None;
            };
            let Some(reply) = self.ask(batch, tell)? else {
                break Some("--max-usd leaves no room for another request".into());
            };
            if let Some(why) = self.read(&reply, tell)? {
                self.store.save(&self.ledger)?;
                break Some(format!("the tier did not answer: {why}"));
            }
        };
        Ok(DraftSummary { stopped, out: self.options.out, ledger: self.ledger, rules: self.rules })
    }

    fn reload(&mut self) -> Result<(), Error> {
        self.ledger = self.store.ledger(self.subject.target.keys(&self.options.out))?;
        self.survey()
    }

    /// Finds out which rules are covered now.
    fn survey(&mut self) -> Result<(), Error> {
        let all =
            Scenario::all_in(&self.options.out)?.into_iter().chain(self.matrix.scenarios.clone());
        self.scenarios = all.unique_by(|it| it.sources[0].clone()).collect();
        self.rules = self.subject.rules(&self.scenarios)?;
        Ok(())
    }

    fn is_open(&self, standing: &Standing) -> bool {
        standing.cover == Cover::None
            && self.ledger.left_out.iter().all(|it| it.rule != standing.rule)
    }

    /// The rules that have neither a check, nor a reason to go without.
    fn open_rules(&self) -> Vec<RuleText> {
        let open = self.rules.iter().filter(|it| self.is_open(it));
        open.map(|it| it.rule.clone()).unique().collect()
    }

    /// Ends the batch if it is done or out of rounds, and then begins the next if any rule is open.
    fn choose_batch(&mut self) {
        let open = self.open_rules();
        let is_over = |batch: &mut Batch| {
            batch.rounds_done >= self.options.rounds
                || !batch.rules.iter().any(|it| open.contains(it))
        };
        if let Some(Batch { rules, rejections, .. }) = self.ledger.batch.take_if(is_over) {
            let failed = rules.into_iter().filter(|rule| open.contains(rule));
            self.ledger.left_out.extend(failed.map(|rule| LeftOut { rule, reason: None }));
            self.ledger.refused.extend(rejections.iter().map(Rejection::in_brief));
        }
        if self.ledger.batch.is_none() {
            let open = self.open_rules();
            let first = open.chunks(self.options.batch).next();
            self.ledger.batch =
                first.map(|rules| Batch { rules: rules.into(), ..Batch::default() });
        }
    }

    fn no_cost(&self) -> DraftEstimate {
        DraftEstimate::new(self.consultant.prices, self.options.rounds)
    }

    fn request(&self, batch: &Batch) -> Result<String, Error> {
        let (open, taken_names) = (&self.open_rules(), &self.taken_names());
        Ok(Request { subject: &self.subject, batch, open, taken_names }.text()?)
    }

    /// `None` if the budget does not allow it.
    fn ask(&self, batch: &Batch, tell: &dyn Fn(&str)) -> Result<Option<ModelReply>, Error> {
        let (Self { consultant, ledger, .. }, prompt) = (self, self.request(batch)?);
        let rules = self.open_rules().iter().filter(|rule| batch.rules.contains(rule)).count();
        if !consultant.can_afford(&ledger.costs, self.no_cost().with_request(&prompt, rules).usd())
        {
            return Ok(None);
        }
        let (round, rounds) = (batch.rounds_done + 1, self.options.rounds);
        tell(&format!("asking about {}, in round {round} of {rounds}", count(rules, "rule")));
        let keep =
            |reply: &ModelReply| self.store.keep(ledger.next_reply, reply, &consultant.redactor);
        consultant.ask(&prompt, keep).map(Some)
    }

    /// Acts on a reply. If the tier failed before it said anything of use, this returns why.
    fn read(&mut self, reply: &ModelReply, tell: &dyn Fn(&str)) -> Result<Option<String>, Error> {
        self.ledger.costs.push(reply.usd);
        self.ledger.next_reply += 1;
        let contents = Contents::of(&reply.text);
        if reply.failure.is_some() && contents.is_empty() {
            return Ok(reply.failure.clone());
        }
        let mut batch = self.ledger.batch.take().unwrap_or_default();
        let earlier = Vec::from_iter(batch.rejections.iter().map(|it| &it.proposal));
        let mut proposals = Proposal::gather(contents.files, &earlier);
        proposals.truncate(batch.rules.len() * PROPOSALS_PER_RULE);
        let abandoned = batch
            .rejections
            .drain(..)
            .filter(|old| proposals.iter().all(|new| new.name != old.proposal.name));
        self.ledger.refused.extend(abandoned.map(|it| it.in_brief()));

        let author =
            reply.model.clone().unwrap_or_else(|| format!("the tier {}", self.tier().name));
        for mut proposal in proposals {
            let outcome = match contents
                .unfinished
                .iter()
                .find(|it| Proposal::name_in(it) == proposal.name)
            {
                Some(path) => Err(vec![format!("{path} has no </file>; send it again")]),
                None => self.admit(&mut proposal, &author)?,
            };
            match outcome {
                Ok(()) => tell(&format!("  {}: proven", proposal.name)),
                Err(faults) => {
                    let rejection = Rejection { proposal, faults };
                    let (name, fault) = rejection.in_brief();
                    tell(&format!("  {name}: {fault}"));
                    batch.rejections.push(rejection);
                }
            }
        }
        for (number, reason) in
            contents.left_out.into_iter().filter(|(_, reason)| !reason.is_empty())
        {
            let rule = number.checked_sub(1).and_then(|index| batch.rules.get(index)).cloned();
            self.ledger.left_out.extend(rule.map(|rule| LeftOut { rule, reason: Some(reason) }));
        }
        self.ledger.batch = Some(Batch { rounds_done: batch.rounds_done + 1, ..batch });
        self.survey().map(|()| None)
    }

    /// Writes a proposal if it is safe, loads, lints and is proven. The inner error has its faults.
    fn admit(
        &mut self,
        proposal: &mut Proposal,
        author: &str,
    ) -> Result<Result<(), Faults>, Error> {
        let vetted = match Vetted::of(proposal) {
            Ok(vetted) => vetted,
            Err(faults) => return Ok(Err(faults)),
        };
        let (trial_dir, scratch) = (self.store.trial_dir(), self.store.replies_dir());
        // A killed run may have left one.
        let _ = fs::remove_dir_all(&trial_dir);
        Output::new(&vetted, &trial_dir, &self.subject, author, &[]).write(&scratch)?;
        let proven = self.prover.prove(&trial_dir, &self.subject);
        let _ = fs::remove_dir_all(&trial_dir);
        let loaded = match proven? {
            Ok(loaded) => loaded,
            Err(faults) => return Ok(Err(faults)),
        };

        let output = Output::new(&vetted, &self.options.out, &self.subject, author, &loaded);
        if self.taken_names().contains(&proposal.name) && !output.was_begun() {
            let name = &proposal.name;
            return Ok(Err(vec![format!(
                "the name `{name}` is taken; send all its files under another"
            )]));
        }
        output.write(&scratch)?;
        self.ledger.written.extend(proposal.scenario_paths());
        Ok(Ok(()))
    }

    /// Those that would collide with a scenario's id, or with an entry of the folder on any disk.
    fn taken_names(&self) -> Vec<String> {
        let entries = self.options.out.read_dir_utf8().into_iter().flatten().flatten();
        let used = entries
            .map(|it| it.file_name().to_lowercase())
            .chain(self.scenarios.iter().map(|it| it.id.clone()));
        let names = used.map(|it| Proposal::name_in(&it).to_owned());
        names.filter(|name| names::is_name(name)).sorted().dedup().collect()
    }
}
