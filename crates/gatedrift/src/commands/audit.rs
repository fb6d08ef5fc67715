//! `gatedrift audit`.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_audit::Audit;
use gatedrift_author::Reproduction;
use gatedrift_report::{AuditDetail, AuditReport, pretty_json, quoted};
use gatedrift_spec::Scenario;
use jiff::Timestamp;
use serde_json::json;

use super::report::write;
use crate::auditing::{self, Selection};
use crate::exit::{Exit, Failure};
use crate::output;

const HELP: &str = "\
Exit codes:
  0  none seen, or only the built-in risky acts
  1  one of your rules was broken
  3  no session had the opportunity
  4  logs could not be read

Examples:
  gatedrift audit
  gatedrift audit --rules rules.toml --since 30d --out audit.html
  gatedrift audit --to-scenario 3f9a1c07be --out scenarios/real";

/// Check the logs of real sessions for risky acts, or by your own rules. It costs nothing
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(crate) struct Args {
    /// Logs, or folders of them; by default, this repository's sessions on every host
    #[arg(value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Only the sessions that were active in this time, such as 30d, or since a day
    #[arg(long, value_name = "WHEN", value_parser = auditing::since)]
    since: Option<Timestamp>,
    /// The skill that states the rules, to split the results by whether it was loaded
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// List every finding, in a report too, which otherwise holds only counts
    #[arg(long)]
    findings: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write a scenario that goes on from just before this finding
    #[arg(long, value_name = "ID", requires = "out", conflicts_with = "findings")]
    to_scenario: Option<String>,
    /// A .md or .html file for a report, or the folder for --to-scenario
    #[arg(long, value_name = "PATH")]
    out: Option<Utf8PathBuf>,
}

type Render = fn(&AuditReport) -> String;

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    if let Some((id, dir)) = args.to_scenario.as_ref().zip(args.out.as_ref()) {
        return write_scenario(id, dir, &args);
    }
    let report = args.out.as_ref().map(|out| render_for(out).map(|it| (out, it))).transpose()?;
    let mut auditor = args.selection.open(&args.paths, args.since)?;
    for rule in &mut auditor.rules.all {
        rule.skill = args.skill.clone().or(rule.skill.take());
    }
    let audit = &args.selection.audit(&auditor)?;
    let with =
        |usual| AuditReport { audit, detail: if args.findings { AuditDetail::All } else { usual } };
    if let Some((out, render)) = report {
        write(out, &render(&with(AuditDetail::Counts)))?;
    }
    if args.json {
        output::print_exact(&pretty_json(audit))?;
    } else {
        let logs = String::from_iter(
            args.paths.iter().map(|it| format!(" --logs {}", quoted(it.as_str()))),
        );
        let show = |id: &str| format!("gatedrift show {id}{logs}{}", args.selection.flags());
        output::print(&with(AuditDetail::Latest).terminal(show))?;
    }
    Ok(exit(audit))
}

fn write_scenario(id: &str, dir: &Utf8Path, args: &Args) -> Result<Exit, Failure> {
    let auditor = args.selection.open(&args.paths, args.since)?;
    let audit = args.selection.audit(&auditor)?;
    let finding = auditing::finding(&audit, id)?;
    let Reproduction { scenario, files, not_restored } =
        Reproduction::of(finding, &auditor, dir).map_err(Failure::input)?;
    let scenario = dir.join(scenario);
    if scenario.exists() {
        return Err(Failure::input(format!(
            "{scenario} exists already; remove it, or give another --out"
        )));
    }
    for (name, file) in files.files() {
        write(&dir.join(name), &String::from_utf8_lossy(&file.bytes))?;
    }
    // What a log holds may not suit a scenario, and the user is best told so now.
    if let Err(faults) = Scenario::load(&scenario) {
        output::note(&format!("warning: mend this before you run it\n{faults}"));
    }
    if args.json {
        output::print_exact(&pretty_json(
            &json!({"scenario": scenario, "not_restored": not_restored}),
        ))?;
    } else {
        output::print(&gatedrift_report::reproduction(&scenario, finding, &not_restored))?;
    }
    Ok(Exit::Success)
}

fn render_for(out: &Utf8Path) -> Result<Render, Failure> {
    match out.extension().map(str::to_ascii_lowercase).as_deref() {
        Some("md" | "markdown") => Ok(|report| report.markdown()),
        Some("html" | "htm") => Ok(|report| report.html()),
        _ => Err(Failure::input(format!("{out} names no format; give --out a .md or .html file"))),
    }
}

fn exit(audit: &Audit) -> Exit {
    if audit.has_breach() {
        Exit::Failed
    } else if audit.failed_to_read() {
        Exit::Inconclusive
    } else if audit.had_opportunity() {
        Exit::Success
    } else {
        Exit::Blind
    }
}
