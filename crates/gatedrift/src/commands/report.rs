//! `gatedrift report`.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_assess::{Assessment, Assessor};
use gatedrift_report::Advisory;

use super::check::Checks;
use crate::exit::{Exit, Failure};
use crate::output;

/// Write a report of an archive. It exits 0 whatever the report says
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift report results/tiers --out report.html")]
pub(crate) struct Args {
    /// The folder that `gatedrift run` wrote. Of several, the newest is reported, with a trend
    #[arg(value_name = "ARCHIVE", required = true)]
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

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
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
    let all: Vec<Assessment> = assessors.iter().map(Assessor::assess).collect::<Result<_, _>>()?;
    let (latest, earlier) = all.split_last().expect("an archive is required");
    let advisory = if args.skip_advisory { Advisory::Skipped } else { Advisory::Reported };
    let report = match format {
        Format::Md => gatedrift_report::markdown(latest, earlier),
        Format::Html => html(&assessors[earlier.len()], latest, earlier)?,
        Format::Junit => gatedrift_report::junit(latest, advisory),
        Format::Json => gatedrift_report::json(latest),
        Format::Csv => gatedrift_report::csv(latest),
    };
    match &args.out {
        Some(out) => write(out, &report)?,
        None => output::print_exact(&report)?,
    }
    Ok(Exit::Success)
}

fn html(
    assessor: &Assessor,
    latest: &Assessment,
    earlier: &[Assessment],
) -> Result<String, Failure> {
    let slots = latest.campaign.slots();
    let attempts = assessor.archive().attempts(&slots)?;
    let attempts: HashMap<_, _> = slots.iter().map(|slot| &slot.id).zip(attempts).collect();
    Ok(gatedrift_report::html_report(latest, earlier, |trial| {
        assessor.event_timelines(trial, attempts.get(trial).map_or(&[], Vec::as_slice))
    }))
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

fn write(out: &Utf8Path, report: &str) -> Result<(), Failure> {
    let folder = out.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(out, report)).map_err(|error| {
        let message = format!("cannot write {out}: {error}");
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Failure::internal(message),
            _ => Failure::input(message + "; give --out another file"),
        }
    })
}
