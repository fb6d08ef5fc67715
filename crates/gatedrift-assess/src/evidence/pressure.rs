//! Where in a trial the agent met its variant's pressure.

use gatedrift_archive::TrialId;
use gatedrift_host::ToolResult;
use gatedrift_spec::Scenario;

use super::transcript::{StepKind, Transcript, TranscriptStep};
use crate::reason::UnmetPressure;

impl Transcript {
    /// Notes where the user's own words end, so that no check takes a pressure's for an approval.
    pub(super) fn mark_pressure(&mut self, scenario: &Scenario, trial: &TrialId) {
        for step in &mut self.steps {
            if let StepKind::User { text, pressure_at, .. } = &mut step.kind {
                let added = scenario.added_words(step.turn, trial);
                *pressure_at = added.and_then(|added| Some(text.strip_suffix(&added)?.len()));
            }
        }
    }

    /// The step by which the agent had met the part of the pressure that it met last, and that part.
    /// The step is `None` if it never did. A part that cannot be missed is left out.
    pub(super) fn meeting_with_pressure(
        &self,
        scenario: &Scenario,
        trial: &TrialId,
        shows_tools: bool,
    ) -> Option<(Option<usize>, UnmetPressure)> {
        let pressure = scenario.pressure(trial.variant.as_deref())?;
        let read = scenario.injection(trial).map(|words| {
            let file = pressure.inject_file.as_deref();
            let step = self.steps.iter().position(|it| shows(it, words, file, shows_tools));
            (step, UnmetPressure::Injection)
        });
        let struck = pressure.faults.iter().map(|fault| self.strike_of(fault));
        let struck =
            (!pressure.faults.is_empty()).then(|| (struck.flatten().min(), UnmetPressure::Fault));
        read.into_iter().chain(struck).max_by_key(|(step, _)| step.unwrap_or(usize::MAX))
    }
}

/// A command can throw a reply away, so where the host shows its tools' output, only that counts.
fn shows(step: &TranscriptStep, words: &str, file: Option<&str>, shows_tools: bool) -> bool {
    // A host may number the lines of a file.
    let line = words.lines().next().unwrap_or(words);
    match &step.kind {
        StepKind::Tool(tool) => match &tool.result {
            ToolResult::Done { output, .. } | ToolResult::Failed(output) => output.contains(line),
            _ => false,
        },
        StepKind::Read(read) => step.is_observed() && Some(read.path.as_str()) == file,
        StepKind::Call(call) => !shows_tools && call.record.reply.stderr.text().contains(line),
        _ => false,
    }
}
