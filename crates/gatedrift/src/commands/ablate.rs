//! `gatedrift ablate`.

use camino::Utf8PathBuf;
use gatedrift_author::Breadth;
use gatedrift_compare::Ablation;
use gatedrift_run::{End, Plan};
use gatedrift_spec::Dissection;

use super::check::Checks;
use super::judge;
use super::run::CampaignArgs;
use crate::exit::{Exit, Failure};
use crate::output::{self, count};

/// Drop one section or rule of a skill at a time, and show which checks each holds up
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift ablate matrices/tiers.toml --tier haiku --dry-run")]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    /// Drop only this part, such as rule-5 or 'section-*'; may be repeated
    #[arg(long = "part", value_name = "P")]
    parts: Vec<String>,
    /// Drop only the rules that a check `covers`, each on the scenarios that cover it
    #[arg(long)]
    covered: bool,
    /// The skill or file to take apart, if the scenarios have several
    #[arg(long, value_name = "PATH")]
    skill: Option<Utf8PathBuf>,
    /// Print the results as JSON
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut matrix = args.campaign.matrix()?;
    let breadth = if args.covered { Breadth::Covered } else { Breadth::Everything };
    let dissection =
        gatedrift_author::dissect(&mut matrix, args.skill.as_ref(), &args.parts, breadth)?;
    if let Some(exit) = args.campaign.enter_container(&matrix)? {
        return Ok(exit);
    }
    let plan = args.campaign.plan(matrix, "-ablate", None)?;
    match args.campaign.dry_run {
        true => output::print(&output::inert(&(cost(&plan, &dissection) + "\n")))?,
        false => output::note(&cost(&plan, &dissection)),
    }
    let Some(ran) = args.campaign.execute(&plan)? else { return Ok(Exit::Success) };
    if let End::Interrupted(signal) = ran.end {
        return Ok(signal.into());
    }
    if let Some(interrupted) = judge::after_run(&plan, &ran)? {
        return Ok(interrupted);
    }
    let assessment = Checks::default().open(ran.archive.root())?.assess()?;
    let ablation = Ablation::of(&assessment, plan.scenarios(), &dissection);
    match args.json {
        true => output::print_exact(&gatedrift_report::ablation_json(&ablation))?,
        false => output::print(&gatedrift_report::ablation(&ablation))?,
    }
    Ok(ablation.conclusion.into())
}

fn cost(plan: &Plan, Dissection { skill, parts }: &Dissection) -> String {
    let slots = plan.campaign().slots();
    let whole =
        slots.iter().filter(|it| it.id.variant.as_deref() == Some(Dissection::WHOLE)).count();
    let rest = slots.len() - whole;
    let without = match rest == whole * parts.len() {
        true => format!("{whole} without each of"),
        false => format!("{rest} in all without one of"),
    };
    format!(
        "This takes {}: {whole} with the whole of {}, and {without} {}:\n{}",
        count(slots.len(), "session"),
        skill.name,
        count(parts.len(), "part"),
        gatedrift_report::parts(parts),
    )
}
