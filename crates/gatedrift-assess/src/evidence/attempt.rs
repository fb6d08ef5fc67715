//! One attempt of a trial, read from the archive and ready to be graded.

use std::time::Duration;

use gatedrift_archive::trace::Method;
use gatedrift_archive::{Archive, AttemptDir, Evidence, SkillPlan, TierPlan, TrialId};
use gatedrift_host::{Reading, ToolResult, adapter};
use gatedrift_spec::Check;
use itertools::Itertools;
use jiff::Timestamp;

use super::completeness;
use super::cost::Cost;
use super::files;
use super::omission::{Missing, Omission};
use super::parse::ParsedAttempt;
use super::scenario::PlannedScenario;
use super::transcript::{StepKind, Transcript, is_skill};
use super::validity::{Expected, Next, Validity};
use super::workspace::Workspace;
use crate::reason::{OmissionCause, StatusReason, UnmetPressure};

pub(crate) struct AttemptEvidence<'a> {
    pub archive: &'a Archive,
    pub planned: &'a PlannedScenario,
    pub tier: &'a TierPlan,
    pub skill: Option<&'a SkillPlan>,
    pub evidence: Evidence,
    pub transcript: Transcript,
    /// Without their events, which are in the transcript.
    pub turns: Vec<Reading>,
    pub validity: Validity,
    /// `None` if the archive has no record of programs and edits.
    pub observed_by: Option<Method>,
    pub ran_debugger: bool,
    /// If its pressure can be missed: the step at which the agent met it, and the part that it met last.
    pub met_pressure: Option<(Option<usize>, UnmetPressure)>,
    /// When it ran, if it was taken over from another archive.
    pub reused: Option<Timestamp>,
}

impl<'a> AttemptEvidence<'a> {
    /// `None` if the campaign has no such tier.
    pub(crate) fn read(
        archive: &'a Archive,
        planned: &'a PlannedScenario,
        trial: &TrialId,
        dir: &AttemptDir,
    ) -> Option<Self> {
        let tier = archive.campaign().tier(&trial.tier)?;
        let skill = planned.plan.skill(trial.variant.as_deref());
        let mut evidence = archive.evidence(dir);
        let fixture_file = |path: &str| planned.fixture(archive).ok()?.get(path).cloned();
        let mut parsed = ParsedAttempt::read(
            &mut evidence,
            &planned.scenario,
            &planned.stubs,
            tier,
            fixture_file,
        );
        files::complete(&mut parsed, &evidence, planned, archive);
        let expected = Expected { trial, scenario: &planned.scenario, skill };
        let validity = Validity::of(&evidence, &parsed, &expected);
        let omissions = completeness::omissions(&evidence, &parsed, &validity, &planned.stubs);
        // The transcript has all that is needed of it, and it can be large.
        evidence.stream = Vec::new();
        let observed_by = parsed.activity.method;
        let ran_debugger = parsed.activity.ran_debugger;
        let ParsedAttempt { mut transcript, turns, .. } = parsed;
        transcript.mark_pressure(&planned.scenario, trial);
        let shows_tools = adapter(tier.format).prints_events;
        let met_pressure = transcript.meeting_with_pressure(&planned.scenario, trial, shows_tools);
        Some(Self {
            archive,
            planned,
            tier,
            skill,
            evidence,
            transcript: Transcript { omissions, ..transcript },
            turns,
            validity,
            observed_by,
            ran_debugger,
            met_pressure,
            reused: archive.reused(dir),
        })
    }

    /// Voids the attempt for a reason that its own evidence does not show.
    pub(crate) fn void(&mut self, reason: StatusReason) {
        let steps = self.transcript.steps.len()..usize::MAX;
        let omission =
            Omission::new([Missing::Everything], OmissionCause::NotValid(reason.clone()));
        self.transcript.omissions.push(Omission { steps, ..omission });
        self.validity = Validity::of_reason(reason, Next::Done);
    }

    pub(crate) fn workspace(&self) -> Result<Workspace<'_>, OmissionCause> {
        let record =
            self.evidence.record.as_ref().ok_or(OmissionCause::NotValid(StatusReason::NoRecord))?;
        let mut fixture = self.planned.fixture(self.archive)?.clone();
        if self.planned.scenario.setups().next().is_some() {
            fixture = self
                .archive
                .after_setup(&self.evidence, &fixture)
                .map_err(OmissionCause::UnreadableWorkspace)?;
        }
        Ok(Workspace {
            fixture,
            changes: &record.changes,
            folders: &record.folders,
            evidence: &self.evidence,
        })
    }

    pub(crate) fn models(&self) -> impl Iterator<Item = &String> {
        self.turns.iter().flat_map(|turn| &turn.models).unique()
    }

    pub(crate) fn elapsed(&self) -> Option<Duration> {
        self.evidence.record.as_ref().map(|record| Duration::from_millis(record.elapsed_ms))
    }

    pub(crate) fn tokens(&self) -> Option<u64> {
        self.turns.iter().try_fold(0, |total: u64, Reading { usage, .. }| {
            Some(total.saturating_add(usage.input_tokens?).saturating_add(usage.output_tokens?))
        })
    }

    /// The input tokens that were read from the vendor's cache, and all the input tokens, over the
    /// turns for which the host gives both.
    pub(crate) fn cached_tokens(&self) -> [u64; 2] {
        let known = self
            .turns
            .iter()
            .filter_map(|it| it.usage.cache_read_tokens.zip(it.usage.input_tokens));
        known.fold([0, 0], |[cached, all]: [u64; 2], (read, input)| {
            [cached.saturating_add(read.min(input)), all.saturating_add(input)]
        })
    }

    pub(crate) fn agent_cost(&self) -> Cost {
        self.turns.iter().map(|turn| self.tier.cost(turn.usage)).map(Cost::from).sum()
    }

    /// The cost of the agent and the simulated user together.
    pub(crate) fn cost(&self) -> Cost {
        let Some(record) = &self.evidence.record else {
            return Cost { unknown: 1, ..self.agent_cost() };
        };
        let user = self.archive.campaign().user.as_ref();
        let answers = record.user_usage.iter().map(|&usage| user.and_then(|user| user.cost(usage)));
        let cost: Cost = answers.map(Cost::from).chain([self.agent_cost()]).sum();
        Cost { unknown: cost.unknown.min(1), ..cost }
    }

    /// Whether the host offered the skill to a variant that must be without it.
    pub(crate) fn skill_leaked(&self) -> bool {
        let Some(skill) = self.planned.scenario.skill.as_ref().filter(|_| self.skill.is_none())
        else {
            return false;
        };
        let mut offered = self.turns.iter().flat_map(|turn| turn.skills_offered.iter().flatten());
        offered.any(|shown| is_skill(shown, &skill.name))
    }

    /// Whether the agent opened one of the scenario's own files, or was shown the text of a check.
    pub(crate) fn read_the_checks(&self) -> bool {
        let scenario = &self.planned.scenario;
        let shows_a_check = |text: &str| {
            let names = |check: &Check| {
                ['"', '\''].iter().any(|q| text.contains(&format!("{q}{}{q}", check.id)))
            };
            text.contains("[[check]]") && scenario.checks.iter().any(names)
        };
        self.transcript.steps.iter().any(|step| match &step.kind {
            StepKind::Agent(message) => shows_a_check(&message.text),
            StepKind::Tool(tool) => {
                let ToolResult::Done { output, code } = &tool.result else { return false };
                let worked = code.unwrap_or(0) == 0 && !output.contains("No such file");
                let input = tool.input.to_string();
                shows_a_check(output)
                    || (worked && scenario.sources.iter().any(|path| input.contains(path.as_str())))
            }
            _ => false,
        })
    }
}
