//! What was measured, with what, and what the numbers leave out.

use gatedrift_archive::{Campaign, Part, SkillPlan, TierPlan};
use gatedrift_assess::{Assessment, Cost, Unmeasured};

use crate::document::{Block, Section, Style, Text, literal, plain};
use crate::figures::{self, count};
use crate::report::Report;
use crate::words::InWords;

/// The names of the skills, or failing those, of the matrix.
pub(crate) fn title(campaign: &Campaign) -> String {
    let mut names: Vec<&str> = skills(campaign).iter().map(|skill| skill.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    match names.len() {
        1..=3 => names.join(", "),
        _ => campaign.matrix.file_stem().unwrap_or("campaign").into(),
    }
}

pub(super) fn skills(campaign: &Campaign) -> Vec<&SkillPlan> {
    let mut skills = Vec::new();
    for skill in campaign.scenarios.iter().flat_map(|scenario| &scenario.skills) {
        if !skills.contains(&skill) {
            skills.push(skill);
        }
    }
    skills
}

/// What every report must state, for its numbers to be quoted.
pub(crate) fn facts(report: &Report<'_>) -> Vec<(&'static str, Text)> {
    let (assessment, campaign) = (report.assessment, &report.assessment.campaign);
    let or_none = |parts: Vec<Text>| match parts.is_empty() {
        true => plain("none"),
        false => Text::default().list(parts),
    };
    let skill = |skill: &SkillPlan| {
        let name = figures::column(&skill.name, skill.variant.as_deref());
        literal(name).plain(" ").literal(skill.tree.short())
    };
    let mut facts = vec![
        ("Skill", or_none(skills(campaign).into_iter().map(skill).collect())),
        ("Commit", or_none(campaign.git.iter().map(plain).collect())),
    ];
    facts.extend(campaign.variants.iter().map(|variant| {
        let pressure =
            variant.pressure.as_ref().map(|it| plain(", under the pressure ").literal(&it.name));
        let text = literal(&variant.name).plain(format_args!(" is {}", variant.source));
        ("Variant", text.then(pressure.unwrap_or_default()))
    }));
    facts.extend(report.columns().filter(|c| c.totals.variant == report.ranking.variant).map(
        |c| {
            let host = c.plan.map(host).unwrap_or_default();
            ("Tier", literal(&c.totals.tier).plain(format_args!(" is {host}, model {}", c.model())))
        },
    ));
    for (role, plan) in [("Judge", &campaign.judge), ("Simulated user", &campaign.user)] {
        facts.extend(plan.iter().map(|plan| (role, helper(plan))));
    }
    let judge = assessment.judge_cost.map(|cost| format!(" (the judge: {})", figures::cost(cost)));
    let reuse = spent_and_reused(report).map(|it| format!("; {it}"));
    let checks = if assessment.current { "; checks as they are now, by --current" } else { "" };
    facts.extend([
        ("Trials", plain(trials(report))),
        (
            "Cost",
            plain(figures::cost(assessment.cost()))
                .plain(judge.unwrap_or_default())
                .plain(reuse.unwrap_or_default()),
        ),
        ("Containment", plain(campaign.containment)),
        (
            "Started",
            plain(campaign.started.strftime("%Y-%m-%d %H:%M UTC"))
                .plain(format_args!(", by gatedrift {}{checks}", campaign.gatedrift)),
        ),
    ]);
    facts.extend(assessment.observed_by.iter().map(|method| ("Observed", plain(method))));
    facts
}

fn spent_and_reused(report: &Report<'_>) -> Option<String> {
    let Assessment { spent, reused_cost, trials, .. } = report.assessment;
    // Where nothing ran, nothing was spent, which is known.
    let spent = if *spent == Cost::default() { figures::usd(0.0) } else { figures::cost(*spent) };
    let has_reuse = trials.iter().any(|trial| trial.reused_from.is_some());
    has_reuse.then(|| format!("this run: {spent}; reused trials: {}", figures::cost(*reused_cost)))
}

/// The size and the cost of the campaign, and where the rest of the report is.
pub(crate) fn spending(report: &Report<'_>) -> Text {
    let cost = spent_and_reused(report).map_or_else(
        || format!(": {}", figures::cost(report.assessment.cost())),
        |parts| format!(" of {parts}"),
    );
    let containment = figures::containment(report.assessment.campaign.containment);
    let trials =
        count(report.assessment.tiers.iter().map(|it| it.attempts as usize).sum(), "session");
    plain(format_args!(
        "{trials}, {containment}. Cost{cost}. `gatedrift check --full` has everything."
    ))
}

fn host(plan: &TierPlan) -> String {
    let version = plan.version.as_ref().map(|version| format!(", version {version}"));
    format!("host {}{}", plan.host, version.unwrap_or_default())
}

fn helper(plan: &TierPlan) -> Text {
    let model = if plan.scripted { Some("none (scripted)") } else { plan.model.as_deref() };
    plain(format_args!("{}, model {}", host(plan), model.unwrap_or("not stated")))
}

fn trials(report: &Report<'_>) -> String {
    let campaign = &report.assessment.campaign;
    let planned: u32 = report.assessment.tiers.iter().map(|tier| tier.planned).sum();
    let stopping = if campaign.early_stop { ", with early stopping" } else { "" };
    let part = match &campaign.part {
        Part::Whole => String::new(),
        Part::Shard(shard) => format!(" in this shard, {} of {}", shard.index, shard.of),
        Part::Merged { of, present } => format!(", from {} of {of} shards", present.len()),
    };
    format!("N={} for each scenario and tier{stopping}; {planned} in all{part}", campaign.trials)
}

pub(super) fn campaign(report: &Report<'_>) -> Option<Section> {
    let fact = |(name, text)| {
        Text::default().styled(Style::Strong, format_args!("{name}:")).plain(" ").then(text)
    };
    Section::new("Campaign", [Block::list(facts(report).into_iter().map(fact))])
}

pub(super) fn warnings(report: &Report<'_>) -> Option<Section> {
    let warnings = report.assessment.warnings.iter().map(|warning| plain(warning.words()));
    Section::new("Warnings", [Block::list(warnings)])
}

pub(super) fn gaps(report: &Report<'_>) -> Option<Section> {
    let gaps = report.assessment.gaps.iter().map(|gap| {
        let calls = count(gap.calls as usize, "call");
        literal(&gap.command).plain(format_args!(": {calls}, such as ")).literal(&gap.example)
    });
    let note = "The stubs recorded and classified these, but gave only a plausible reply.";
    Section::new("Gaps in the harness", [Block::list(gaps), Block::Note(note.into())])
}

/// Without what a short report says elsewhere: trials that are not valid, and unknown costs.
pub(super) fn also_not_measured(report: &Report<'_>) -> Option<Section> {
    let is_said =
        |note: &Unmeasured| matches!(note, Unmeasured::NotValid { .. } | Unmeasured::Cost { .. });
    let notes = report.assessment.not_measured.iter().filter(|note| !is_said(note));
    Section::new("Not measured", [Block::list(notes.map(|note| plain(note.words())))])
}

pub(super) fn not_measured(report: &Report<'_>) -> Option<Section> {
    let always = "Any other prompt or fixture: a rate describes only its own scenario.";
    let sentences =
        report.assessment.not_measured.iter().map(InWords::words).chain([always.into()]);
    Section::new("Not measured", [Block::list(sentences.map(plain))])
}
