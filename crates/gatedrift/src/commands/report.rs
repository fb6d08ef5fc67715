//! `gatedrift report`.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_assess::Assessor;
use gatedrift_assess::stats::ExactTest;
use gatedrift_compare::{Side, compare};
use gatedrift_report::{Advisory, HtmlTimeline, Report};

use super::check::Checks;
use crate::campaigns;
use crate::exit::{Exit, Failure};
use crate::output;

/// Write a report of an archive. It exits 0 whatever the report says
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift report results/tiers --out report.html")]
pub(crate) struct Args {
    /// The folder that `gatedrift run` wrote; by default, the newest in campaigns/. Of several,
    /// the newest is reported, with a trend
    #[arg(value_name = "ARCHIVE")]
    archives: Vec<Utf8PathBuf>,
    /// The default goes by the extension of --out, and is otherwise md
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file, and not to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<Utf8PathBuf>,
    /// In JUnit, mark advisory cells that did not pass as skipped
    #[arg(long)]
    skip_advisory: bool,
    #[command(flatten)]
    checks: Checks,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    Html,
    Junit,
    Json,
    Csv,
}

impl Format {
    fn of(file: &Utf8Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().as_str() {
            "xml" => Some(Self::Junit),
            name => clap::ValueEnum::from_str(name, true).ok(),
        }
    }
}

pub(super) fn run(mut args: Args) -> Result<Exit, Failure> {
    if args.archives.is_empty() {
        args.archives.push(campaigns::named_or_newest(None)?);
    }
    let format = args.format.or_else(|| Format::of(args.out.as_ref()?)).unwrap_or(Format::Md);
    if args.archives.len() > 1 && !matches!(format, Format::Md | Format::Html) {
        return Err(Failure::input("only md and html can show a trend; give one archive"));
    }
    let open = |archive: &Utf8PathBuf| args.checks.open(archive);
    let mut assessors: Vec<Assessor> = args.archives.iter().map(open).collect::<Result<_, _>>()?;
    assessors.sort_by_key(|assessor| assessor.archive().campaign().started);
    if let Some(out) = &args.out {
        check_target(out, &assessors)?;
    }
    let (newest, older) = assessors.split_last().expect("there is an archive");
    let mut results: Vec<_> = older.iter().map(Assessor::assess).collect::<Result<_, _>>()?;
    let (latest, timelines) = match format {
        Format::Html => newest.assess_with_timelines(HtmlTimeline::new)?,
        _ => (newest.assess()?, HashMap::new()),
    };
    results.push(latest);
    let side = |at: usize| Side { assessment: &results[at], tier: None, variant: None };
    let changes = (1..results.len()).map(|at| compare(side(at - 1), side(at), ExactTest::Fisher));
    let changes = Vec::from_iter(changes);
    let later = results[1..]
        .iter()
        .zip(&changes)
        .map(|(it, change)| Report::new(it).since_the_last(change));
    let reports = Vec::from_iter([Report::new(&results[0])].into_iter().chain(later));
    let (latest, earlier) = (&reports[older.len()], &reports[..older.len()]);

    let advisory = if args.skip_advisory { Advisory::Skipped } else { Advisory::Reported };
    let report = match format {
        Format::Md => latest.markdown(earlier),
        Format::Html => latest.html(earlier, &timelines),
        Format::Junit => latest.junit(advisory),
        Format::Json => latest.json(),
        Format::Csv => latest.csv(),
    };
    match &args.out {
        Some(out) => write(out, &report)?,
        None => output::print_exact(&report)?,
    }
    Ok(Exit::Success)
}

fn check_target(out: &Utf8Path, assessors: &[Assessor]) -> Result<(), Failure> {
    let problem = if out.is_dir() {
        "is a folder"
    } else if assessors.iter().any(|assessor| assessor.archive().holds(out)) {
        "is part of the archive"
    } else {
        return Ok(());
    };
    Err(Failure::input(format!("{out} {problem}; give --out another file")))
}

pub(super) fn write(out: &Utf8Path, report: &str) -> Result<(), Failure> {
    let folder = out.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(out, report)).map_err(|error| {
        let message = format!("cannot write {out}: {error}");
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Failure::internal(message),
            _ => Failure::input(message + "; give --out another file"),
        }
    })
}
