//! `gatedrift show`.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Slot, TrialId};
use gatedrift_assess::{Assessment, Status};
use gatedrift_audit::Finding;
use gatedrift_report::{Length, quoted};
use serde_json::json;

use super::check::Checks;
use crate::auditing::{self, Selection};
use crate::campaigns;
use crate::exit::{Exit, Failure};
use crate::output;

/// Print one trial as a timeline, with the evidence for each check marked, or a finding of `audit`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gatedrift show results/tiers gate/haiku/3\n  \
                        gatedrift show results/tiers/trials/gate/haiku/003.1\n  \
                        gatedrift show 3f9a1c07be --rules rules.toml")]
pub(crate) struct Args {
    /// The folder that `gatedrift run` wrote, a trial's folder in it, or a finding's id; by default,
    /// the newest in campaigns/
    archive: Option<Utf8PathBuf>,
    /// SCENARIO/TIER/INDEX or SCENARIO/TIER@VARIANT/INDEX; by default, the first that failed
    trial: Option<String>,
    /// Cut no text short, and fold no program
    #[arg(long)]
    full: bool,
    /// Print the attempts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checks: Checks,
    /// The PATH that `audit` was given; repeat it for each
    #[arg(long, value_name = "PATH", help_heading = FOR_A_FINDING)]
    logs: Vec<Utf8PathBuf>,
    #[command(flatten, next_help_heading = FOR_A_FINDING)]
    selection: Selection,
}

const FOR_A_FINDING: &str = "For a finding, as given to `audit`";

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let is_of_an_audit = !args.logs.is_empty() || args.selection.rules.is_some();
    match args
        .archive
        .as_ref()
        .filter(|it| is_of_an_audit || (Finding::is_id(it.as_str()) && !it.exists()))
    {
        Some(id) => show_finding(id.as_str(), &args),
        None if is_of_an_audit => {
            Err(Failure::input("give the id of a finding that `audit` listed"))
        }
        None => show_trial(args),
    }
}

fn show_finding(id: &str, args: &Args) -> Result<Exit, Failure> {
    let auditor = args.selection.open(&args.logs, None)?;
    let audit = args.selection.audit(&auditor)?;
    let finding = auditing::finding(&audit, id)?;
    let context = auditor.context(finding)?;
    if args.json {
        let events =
            Vec::from_iter(context.prompt.iter().chain(context.events.iter().map(|(_, it)| it)));
        output::print_exact(&gatedrift_report::pretty_json(
            &json!({"finding": finding, "events": events}),
        ))?;
    } else {
        let length = if args.full { Length::Full } else { Length::Short };
        let logs =
            String::from_iter(args.logs.iter().map(|it| format!(" {}", quoted(it.as_str()))));
        let next = format!(
            "gatedrift audit{logs}{} --to-scenario {id} --out scenarios/real",
            args.selection.flags()
        );
        output::print(&gatedrift_report::finding_in_context(finding, &context, length, &next))?;
    }
    Ok(Exit::Success)
}

fn show_trial(args: Args) -> Result<Exit, Failure> {
    let (archive, trial) = match (args.archive, args.trial) {
        (Some(only), None) if is_a_trials_name(&only) => (None, Some(only.into_string())),
        both => both,
    };
    let (root, inside) = split(&campaigns::named_or_newest(archive)?)?;
    let assessor = args.checks.open(&root)?;
    let campaign = assessor.archive().campaign();
    let wanted = trial.as_deref().or(inside.as_deref());
    let slot = match wanted {
        Some(name) => {
            let mut candidates = index_in(name).into_iter().flat_map(|it| assessor.slots_at(it));
            candidates.find(|slot| names(name, &slot.id))
        }
        None => first_of_note(&assessor.assess()?, &campaign.slots()).cloned(),
    };
    let slot = slot.ok_or_else(|| no_such_trial(&root, wanted, &campaign.slots()))?;
    let (timelines, blind) = assessor.one_trial(&slot);
    if timelines.is_empty() {
        let trial = &slot.id;
        return Err(Failure::input(format!(
            "{trial} never ran; `gatedrift check {root}` says why"
        )));
    }
    if args.json {
        output::print_exact(&gatedrift_report::timelines_json(&timelines))?;
    } else {
        let length = if args.full { Length::Full } else { Length::Short };
        output::print(&gatedrift_report::trial_timeline(
            campaign, &blind, &timelines, &root, length,
        ))?;
    }
    Ok(Exit::Success)
}

/// Whether the only argument is `SCENARIO/TIER/INDEX`, and not a path.
fn is_a_trials_name(argument: &Utf8Path) -> bool {
    let is_indexed = argument.file_name().is_some_and(|last| last.parse::<u32>().is_ok());
    is_indexed && argument.components().count() >= 3 && !argument.ancestors().any(Archive::exists)
}

/// The index that ends a trial's name, or starts the name of an attempt's folder.
fn index_in(name: &str) -> Option<u32> {
    Utf8Path::new(name).file_stem()?.parse().ok()
}

/// The archive that a path is, or is in, and the rest of the path.
fn split(path: &Utf8Path) -> Result<(Utf8PathBuf, Option<String>), Failure> {
    let root = path.ancestors().find(|folder| Archive::exists(folder));
    let root = root.ok_or_else(|| gatedrift_archive::Error::NotAnArchive(path.into()))?;
    let inside = path.strip_prefix(root).ok().filter(|inside| *inside != "");
    Ok((if root == "" { "." } else { root.as_str() }.into(), inside.map(ToString::to_string)))
}

/// Whether the text is the trial's name, or the folder of one of its attempts.
fn names(text: &str, trial: &TrialId) -> bool {
    let folder = Utf8Path::new(text).with_extension("1");
    text == trial.to_string() || folder.ends_with(trial.dir(1))
}

/// The first failure that counts, or else any failure, any trial that is not valid, any that ran.
fn first_of_note<'a>(assessment: &Assessment, slots: &'a [Slot]) -> Option<&'a Slot> {
    let failed = assessment.cells.iter().filter_map(|cell| Some((cell, cell.failures().next()?)));
    let failed = failed.min_by_key(|(cell, _)| cell.advisory).map(|(cell, graded)| TrialId {
        scenario: cell.scenario.clone(),
        tier: cell.tier.clone(),
        variant: cell.variant.clone(),
        index: graded.index,
    });
    let ran = assessment.trials.iter().filter(|trial| trial.status != Status::NotRun);
    let id = failed.or_else(|| Some(ran.min_by_key(|t| t.status == Status::Valid)?.id.clone()))?;
    slots.iter().find(|slot| slot.id == id)
}

fn no_such_trial(root: &Utf8Path, wanted: Option<&str>, slots: &[Slot]) -> Failure {
    Failure::input(match wanted.zip(slots.last()) {
        Some((name, example)) => format!(
            "{root} has no trial {name}; give its folder, or SCENARIO/TIER/INDEX such as {}",
            example.id
        ),
        None => format!("no trial of {root} ran; `gatedrift check {root}` says why"),
    })
}
