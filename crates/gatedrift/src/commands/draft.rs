//! `gatedrift draft`.

use camino::Utf8PathBuf;
use gatedrift_author::{DraftOptions, Drafter};
use gatedrift_report::quoted;
use gatedrift_run::{Error, FenceMode};
use gatedrift_spec::path::{absolute, relative, shown};
use gatedrift_spec::{Matrix, Tier};

use super::flags::dollars;
use super::init::SubjectArgs;
use crate::container::{self, Folders};
use crate::exit::{Exit, Failure};
use crate::{output, preview};

const HELP: &str = "\
With no --skill, --plugin or --instructions, it drafts for what the matrix's scenarios test.
Repeat the command to go on after a stop, or to draft the rules that are still not covered.

It exits 1 if no scenario was sound, and 4 if the budget or the tier stopped it.

Example:
  gatedrift draft matrices/tiers.toml --tier sonnet --out scenarios/release --max-usd 5";

/// Have a model write scenarios for a skill's rules, and keep those whose checks are proven
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(crate) struct Args {
    /// The matrix that has the tier
    matrix: Utf8PathBuf,
    /// The tier whose model writes them; needed if the matrix has several
    #[arg(long, value_name = "NAME")]
    tier: Option<String>,
    /// The folder for the scenarios; nothing in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: Utf8PathBuf,
    #[command(flatten)]
    subject: SubjectArgs,
    /// The most rules to ask about in one request
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// The most requests about the same rules
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Make no request that is likely to take the draft's cost past this many dollars
    #[arg(long, value_name = "X", value_parser = dollars)]
    max_usd: Option<f64>,
    /// Where the model and what it writes are contained, as for `run`; never `off`
    #[arg(long, default_value = "auto", value_parser = super::flags::fence_mode())]
    fence: FenceMode,
    /// Print the plan, and spend nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let matrix = Matrix::load_awaiting(&args.matrix, &args.out)?;
    let tier = tier(&matrix, &args)?;
    if let Some(exit) = enter_container(&matrix, &tier, &args)? {
        return Ok(exit);
    }
    let options = DraftOptions {
        subject: args.subject.paths(),
        out: args.out.clone(),
        batch: args.batch.into(),
        rounds: args.rounds,
        max_usd: args.max_usd,
    };
    let drafter = Drafter::new(&matrix, &tier, options)?;
    let plan = plan(&drafter, &args)?;
    if args.dry_run {
        return output::print(&output::inert(&plan)).map(|()| Exit::Success);
    }
    output::note(&plan);

    let summary = match drafter.run(&output::note) {
        Err(Error::Interrupted(signal)) => {
            output::note("interrupted; repeat the command to go on");
            return Ok(signal.into());
        }
        summary => summary?,
    };
    let next = if summary.wrote_scenarios() { next_steps(&args) } else { String::new() };
    output::print(&output::inert(&format!("{summary}{next}")))?;
    Ok(match &summary.stopped {
        Some(why) => {
            output::note(&format!("stopped, since {why}\nRepeat the command to go on."));
            Exit::Inconclusive
        }
        None if summary.is_fruitless() => Exit::Failed,
        None => Exit::Success,
    })
}

/// Gives an exit if the whole command has run in the matrix's container.
fn enter_container(matrix: &Matrix, tier: &Tier, args: &Args) -> Result<Option<Exit>, Failure> {
    if args.fence == FenceMode::Off {
        return Err(Failure::input(
            "what a model writes is run only in the fence; leave out --fence off",
        ));
    }
    // The container gets the files that have been read.
    args.subject.paths().check()?;
    let written = (!args.dry_run).then(|| args.out.clone());
    let folders = Folders { read: vec![args.out.clone()], written };
    container::enter(&Matrix { tiers: vec![tier.clone()], ..matrix.clone() }, args.fence, &folders)
}

fn tier(matrix: &Matrix, args: &Args) -> Result<Tier, Failure> {
    let mut chosen = matrix.clone();
    chosen.select(&[], args.tier.as_slice())?;
    match &chosen.tiers[..] {
        [tier] => Ok(tier.clone()),
        tiers => {
            let names = Vec::from_iter(tiers.iter().map(|tier| tier.name.as_str())).join(", ");
            Err(Failure::input(format!(
                "one tier writes the scenarios; give --tier one of: {names}"
            )))
        }
    }
}

fn plan(drafter: &Drafter, args: &Args) -> Result<String, Failure> {
    let ((open, all), tier) = (drafter.rules_to_draft(), drafter.tier());
    let mut rows = vec![
        ("subject", shown(drafter.subject()).to_string()),
        ("rules", format!("{open} to draft, of {all}")),
        ("tier", format!("{}: {}", tier.name, preview::tier(tier, false))),
    ];
    if open > 0 {
        rows.push(("estimate", drafter.estimate()?.to_string()));
    }
    rows.extend(args.max_usd.map(|usd| ("budget", format!("${usd}"))));
    let resumes = if drafter.resumes() { ", where an unfinished draft goes on" } else { "" };
    rows.push(("folder", format!("{}{resumes}", args.out)));
    rows.extend(drafter.warnings().map(|warning| ("warning", warning)));
    Ok(preview::table(&rows))
}

fn next_steps(args: &Args) -> String {
    let (matrix, out) = (absolute(&args.matrix), args.out.canonicalize_utf8().unwrap_or_default());
    let scenarios = Matrix::load(&matrix).map(|it| it.scenarios).unwrap_or_default();
    let mut steps = "\nSamples show that each mechanical check can fail, but not that it tests its rule. Read them.\n".to_owned();
    if !scenarios.iter().any(|it| it.sources[0].parent() == Some(&out)) {
        let path = relative(matrix.parent().unwrap_or(&matrix), &out);
        steps += &format!("Add {:?} to `scenarios` in {}.\n", path.as_str(), args.matrix);
    }
    let matrix = quoted(args.matrix.as_str());
    format!("{steps}Next:\n  gatedrift coverage {matrix}\n  gatedrift run {matrix} --dry-run\n")
}
