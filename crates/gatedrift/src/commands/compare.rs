//! `gatedrift compare`.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use gatedrift_assess::Assessment;
use gatedrift_assess::stats::ExactTest;
use gatedrift_compare::{Comparison, Side, compare};

use super::check::Checks;
use crate::exit::{Exit, Failure};
use crate::output;

const AFTER_HELP: &str = "\
It exits 1 if a cell got worse, and 3 or 4 if one could have without being seen.

Examples:
  gatedrift compare results/last-week results/today
  gatedrift compare results/today --tier sonnet --tier haiku --margin 0.1";

/// Compare two campaigns, or two tiers or variants of one
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// The archive to compare against
    before: Utf8PathBuf,
    /// The archive in question; by default, the same one
    after: Option<Utf8PathBuf>,
    /// Only this tier; given twice, the tier before and the tier after
    #[arg(long)]
    tier: Vec<String>,
    /// Only this variant; given twice, the variant before and the variant after
    #[arg(long)]
    variant: Vec<String>,
    /// Only these scenarios. Fewer comparisons need fewer trials
    #[arg(long)]
    scenario: Vec<String>,
    /// Only these checks
    #[arg(long)]
    check: Vec<String>,
    /// Exit 0 only if each rate is shown to fall by no more than this, such as 0.1
    #[arg(long, value_name = "X", value_parser = margin)]
    margin: Option<f64>,
    /// The exact test
    #[arg(long, default_value = "fisher")]
    test: Test,
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    checks: Checks,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Test {
    Fisher,
    Boschloo,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Md,
    Json,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let (tiers, variants) = (pair("tier", &args.tier)?, pair("variant", &args.variant)?);
    if args.after.is_none() && tiers[0] == tiers[1] && variants[0] == variants[1] {
        return Err(Failure::input(
            "there is only one side; give a second archive, or --tier or --variant twice",
        ));
    }
    let paths = [&args.before, args.after.as_ref().unwrap_or(&args.before)];
    let mut assessments =
        [args.checks.open(paths[0])?.assess()?, args.checks.open(paths[1])?.assess()?];
    for (at, Assessment { campaign, .. }) in assessments.iter().enumerate() {
        let place = paths[at].as_str();
        require("tier", tiers[at], campaign.tiers.iter().map(|tier| &tier.name), place)?;
        require("variant", variants[at], campaign.variants.iter().map(|v| &v.name), place)?;
    }
    args.narrow(&mut assessments)?;
    drop_controls_that_one_side_skips(&mut assessments, variants);
    let [before, after] = [0, 1].map(|at| Side {
        assessment: &assessments[at],
        tier: tiers[at],
        variant: variants[at],
    });
    let test = match args.test {
        Test::Fisher => ExactTest::Fisher,
        Test::Boschloo => ExactTest::Boschloo,
    };
    let comparison = compare(before, after, test);
    let comparison = args.margin.into_iter().fold(comparison, Comparison::with_margin);
    let names = [0, 1].map(|at| {
        let parts = [variants[at], tiers[at], Some(paths[at].as_str())];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" in ")
    });
    match if args.json { Format::Json } else { args.format } {
        Format::Text => output::print(&gatedrift_report::comparison_terminal(&comparison, &names)),
        Format::Md => {
            output::print_exact(&gatedrift_report::comparison_markdown(&comparison, &names))
        }
        Format::Json => output::print_exact(&gatedrift_report::pretty_json(&comparison)),
    }?;
    Ok(comparison.conclusion.into())
}

impl Args {
    /// Keeps the scenarios and checks that were asked for.
    fn narrow(&self, assessments: &mut [Assessment]) -> Result<(), Failure> {
        let cells = || assessments.iter().flat_map(|assessment| &assessment.cells);
        for scenario in &self.scenario {
            require("scenario", Some(scenario), cells().map(|c| &c.scenario), "what is compared")?;
        }
        let wanted = |names: &[String], name: &String| names.is_empty() || names.contains(name);
        for check in &self.check {
            let known = cells().filter(|cell| wanted(&self.scenario, &cell.scenario));
            require("check", Some(check), known.map(|cell| &cell.check), "what is compared")?;
        }
        for Assessment { cells, measures, .. } in assessments {
            cells.retain(|c| wanted(&self.scenario, &c.scenario) && wanted(&self.check, &c.check));
            measures.retain(|measure| wanted(&self.scenario, &measure.scenario));
        }
        Ok(())
    }
}

/// A variant with a pressure has no trials of the controls, and so has not lost them.
fn drop_controls_that_one_side_skips(
    assessments: &mut [Assessment; 2],
    variants: [Option<&str>; 2],
) {
    let sides = assessments.iter().zip(variants).filter(|(_, variant)| variant.is_some());
    let skipped = sides.flat_map(|(Assessment { campaign, .. }, variant)| {
        let ids = campaign.scenarios.iter().map(|plan| plan.id.clone());
        ids.filter(move |id| !campaign.variants_of(id).contains(&variant.map(Into::into)))
    });
    let skipped = Vec::from_iter(skipped);
    assessments.iter_mut().for_each(|it| it.cells.retain(|cell| !skipped.contains(&cell.scenario)));
}

fn margin(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&share| 0.0 < share && share < 1.0);
    share.ok_or("expected a share above 0 and below 1, such as 0.1 for ten percentage points")
}

/// A flag's value for the side before and the side after.
fn pair<'a>(flag: &str, values: &'a [String]) -> Result<[Option<&'a str>; 2], Failure> {
    match values.len() {
        ..=2 => Ok([values.first(), values.last()].map(|value| value.map(String::as_str))),
        _ => Err(Failure::input(format!("there are two sides; give --{flag} once or twice"))),
    }
}

fn require<'a>(
    kind: &str,
    name: Option<&str>,
    known: impl Iterator<Item = &'a String>,
    place: &str,
) -> Result<(), Failure> {
    let known: BTreeSet<&str> = known.map(String::as_str).collect();
    let Some(name) = name.filter(|name| !known.contains(name)) else { return Ok(()) };
    let known = if known.is_empty() { "none".into() } else { Vec::from_iter(known).join(", ") };
    Err(Failure::input(format!("{place} has no {kind} {name}; it has {known}")))
}
