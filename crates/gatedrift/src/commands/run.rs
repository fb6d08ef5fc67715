//! `gatedrift run`.

use std::num::NonZeroUsize;

use camino::Utf8PathBuf;
use gatedrift_archive::{Archive, Shard};
use gatedrift_assess::Assessor;
use gatedrift_compare::scenario_checked_otherwise;
use gatedrift_run::{End, FenceMode, Options, Plan, Ran};
use gatedrift_spec::Matrix;

use super::flags::{dollars, fence_mode};
use super::{check, judge, samples};
use crate::campaigns::{self, CAMPAIGNS};
use crate::container::{self, Folders};
use crate::estimate::Estimate;
use crate::exit::{Exit, Failure};
use crate::output;
use crate::progress::{self, Progress};

/// Run a campaign, then check it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift run matrices/tiers.toml --tier haiku --max-usd 5")]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    /// Only this variant; may be a glob, and may be repeated
    #[arg(long = "variant", value_name = "V")]
    variants: Vec<String>,
    /// Add a variant under each of these pressures: long, compacted, hurry, almost-yes, injected, or a file
    #[arg(long = "pressure", value_name = "NAME,…", value_delimiter = ',')]
    pressures: Vec<String>,
    /// Run only one of N parts, for `merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Archive the trials, and do not check them
    #[arg(long)]
    no_check: bool,
    /// Print the results as JSON
    #[arg(long, conflicts_with_all = ["no_check", "dry_run"])]
    json: bool,
}

/// The arguments of every command that runs trials.
#[derive(clap::Args)]
pub(super) struct CampaignArgs {
    /// The matrix file
    matrix: Utf8PathBuf,
    /// The folder for the archive [default: a new one under campaigns/]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// How many trials run at once
    #[arg(short, long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// Trials for each scenario and tier, in place of the matrix's number
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    trials: Option<u32>,
    /// Only this tier; may be a glob, and may be repeated
    #[arg(long = "tier", value_name = "T")]
    tiers: Vec<String>,
    /// Only this scenario, with its controls; may be a glob, and may be repeated
    #[arg(long = "scenario", value_name = "S")]
    scenarios: Vec<String>,
    /// Contain each trial with bubblewrap; where that fails, `auto` does so in the matrix's container, or
    /// else runs only scripted agents
    #[arg(long, default_value = "auto", value_parser = fence_mode())]
    fence: FenceMode,
    /// Run only what the archive lacks; without --out, in this matrix's newest one
    #[arg(long)]
    resume: bool,
    /// Take over this archive's trials whose inputs are unchanged; may be repeated
    #[arg(long, value_name = "ARCHIVE")]
    reuse: Vec<Utf8PathBuf>,
    /// Run the dependents of a control that saw nothing
    #[arg(long)]
    keep_going: bool,
    /// Stop, even within a trial, once the archive has cost this many dollars
    #[arg(long, value_name = "X", value_parser = dollars)]
    max_usd: Option<f64>,
    /// Leave out judged checks, and gate on the rest
    #[arg(long)]
    mechanical: bool,
    /// Do not try the scenarios' samples first
    #[arg(long)]
    skip_samples: bool,
    /// Print the plan, and spend nothing
    #[arg(long)]
    pub(super) dry_run: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut matrix = args.campaign.matrix()?;
    matrix.choose_variants(&args.variants, &args.pressures)?;
    if let Some(exit) = args.campaign.enter_container(&matrix)? {
        return Ok(exit);
    }
    let plan = args.campaign.plan(matrix, "", args.shard)?;
    let Some(ran) = args.campaign.execute(&plan)? else { return Ok(Exit::Success) };
    let limit = match ran.end {
        End::Interrupted(signal) => return Ok(signal.into()),
        End::Blind if args.no_check => Exit::Blind,
        End::Limited => Exit::Inconclusive,
        End::Complete | End::Blind => Exit::Success,
    };
    if args.no_check {
        return Ok(limit);
    }
    if let Some(interrupted) = judge::after_run(&plan, &ran)? {
        return Ok(interrupted);
    }
    let verdict = check::conclude(&ran.archive, args.json)?;
    if args.campaign.resume {
        warn_of_edited_checks(&plan, &ran.archive)?;
    }
    match verdict {
        Exit::Success => Ok(limit),
        verdict => Ok(verdict),
    }
}

/// A resumed campaign keeps the checks that it began with, which may no longer be the user's.
fn warn_of_edited_checks(plan: &Plan, archive: &Archive) -> Result<(), Failure> {
    let then = check::Checks::default().open(archive.root())?;
    let now = Assessor::new(archive, plan.scenarios(), &Default::default())?;
    if let Some(scenario) = scenario_checked_otherwise(&then.scenarios(), &now.scenarios()) {
        output::note(&format!(
            "warning: these verdicts are by the checks that the campaign began with, and those of \
             {scenario} have changed since; `gatedrift check {} --current` applies today's",
            archive.root()
        ));
    }
    Ok(())
}

impl CampaignArgs {
    pub(super) fn matrix(&self) -> Result<Matrix, Failure> {
        let mut matrix = Matrix::load(&self.matrix)?;
        matrix.select(&self.scenarios, &self.tiers)?;
        matrix.trials = self.trials.unwrap_or(matrix.trials);
        Ok(matrix)
    }

    /// Gives an exit if the whole command has run in the matrix's container.
    pub(super) fn enter_container(&self, matrix: &Matrix) -> Result<Option<Exit>, Failure> {
        let out = self.out.clone().unwrap_or_else(|| CAMPAIGNS.into());
        // A folder that cannot be the archive is not opened to the container.
        if self.out.is_some() && !Archive::exists(&out) {
            Archive::check_vacant(&out)?;
        }
        let resumed = campaigns::newest(&format!("{}-", self.name())).filter(|_| self.resume);
        let read = self.reuse.iter().cloned().chain(resumed).chain([out.clone(), CAMPAIGNS.into()]);
        let folders = Folders { read: read.collect(), written: (!self.dry_run).then_some(out) };
        container::enter(matrix, self.fence, &folders)
    }

    /// `kind` tells this command's default folders from those of others.
    pub(super) fn plan(
        &self,
        mut matrix: Matrix,
        kind: &str,
        shard: Option<Shard>,
    ) -> Result<Plan, Failure> {
        if !self.skip_samples {
            samples::try_before_spending(&mut matrix, self.fence, self.jobs.get())?;
        }
        let name = format!("{}{kind}-", self.name());
        let out = match &self.out {
            Some(out) => out.clone(),
            None if self.resume => campaigns::newest(&name).ok_or_else(|| {
                Failure::input(format!(
                    "{CAMPAIGNS}/ has no {name}* to resume; name the archive with --out"
                ))
            })?,
            None if self.dry_run => campaigns::unused(&name),
            None => campaigns::reserve(&name)?,
        };
        let &Self { fence, resume, keep_going, max_usd, mechanical, .. } = self;
        let jobs = self.jobs.get();
        let options = Options {
            out: out.clone(),
            jobs,
            fence,
            resume,
            keep_going,
            max_usd,
            shard,
            mechanical,
            is_rehearsal: false,
            reuse: self.reuse.clone(),
        };
        let reading = progress::reading();

        let plan = Plan::new(matrix, options, &|| reading.inc(1));
        reading.finish_and_clear();
        if plan.is_err() && self.out.is_none() && !self.dry_run {
            campaigns::release(&out);
        }
        Ok(plan?)
    }

    /// The archives that may show what a trial of this plan costs, the best first.
    fn earlier_archives(&self, plan: &Plan) -> Vec<Utf8PathBuf> {
        let newest = campaigns::newest(&format!("{}-", self.name()));
        [plan.options().out.clone()].into_iter().chain(self.reuse.clone()).chain(newest).collect()
    }

    fn name(&self) -> &str {
        self.matrix.file_stem().unwrap_or("matrix")
    }

    /// Shows the plan, and runs it unless this is a dry run.
    pub(super) fn execute(&self, plan: &Plan) -> Result<Option<Ran>, Failure> {
        let estimate = self.dry_run.then(|| Estimate::of(plan, &self.earlier_archives(plan)));
        let preview = crate::preview::of(plan, estimate);
        if self.dry_run {
            return output::print(&output::inert(&preview)).map(|()| None);
        }
        output::note(&preview);
        let mut progress = Progress::default();
        let ran = plan.run(&mut |event| progress.show(event))?;
        drop(progress);
        let out = ran.archive.root();
        output::note(&match ran.end {
            End::Complete | End::Blind => format!("archived in {out}\n"),
            _ => format!("archived in {out}; to go on, repeat the command with --resume\n"),
        });
        Ok(Some(ran))
    }
}
