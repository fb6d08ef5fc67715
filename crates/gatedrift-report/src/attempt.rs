//! The heading and the grades of one attempt, as `show` and the HTML report both word them.

use gatedrift_archive::Campaign;
use gatedrift_assess::{CheckKind, CheckNote, EventTimeline, GateResult, GateState, Grade};

use crate::document::{Text, Tone, plain, toned};
use crate::words::InWords;

/// What must be known of the rest of a campaign to describe one attempt.
#[derive(Clone, Copy)]
pub(crate) struct AttemptContext<'a> {
    pub(crate) campaign: &'a Campaign,
    /// At least those that are blind.
    pub(crate) gates: &'a [GateResult],
}

impl AttemptContext<'_> {
    /// What follows a trial's name, such as `, attempt 2, invalid: it crashed`.
    pub(crate) fn status(&self, attempt: &EventTimeline) -> Text {
        let reason = attempt.reason.as_ref().map(|reason| plain(": ").literal(reason.words()));
        let reused =
            attempt.reused.map(|ran| format!(", reused from {}", ran.strftime("%Y-%m-%d")));
        let text = format!(
            ", attempt {}{}, {}",
            attempt.attempt,
            reused.unwrap_or_default(),
            attempt.status
        );
        plain(self.scripted(&attempt.trial.tier)).plain(text).then(reason.unwrap_or_default())
    }

    /// Each check on one attempt. A pass that the gate does not vouch for is shown as blind.
    pub(crate) fn grades(&self, attempt: &EventTimeline) -> Vec<Text> {
        let trial = &attempt.trial;
        let grade = |note: &CheckNote| {
            let gate = self.gates.iter().find(|it| {
                it.is_for(&trial.scenario, &trial.tier, trial.variant.as_deref(), &note.check)
            });
            let (word, why) = match gate.filter(|gate| gate.state == GateState::Blind) {
                Some(gate) if note.grade == Grade::Passed => {
                    (toned(Tone::Blind, "blind"), gate.why.words())
                }
                _ => (toned(note.grade, note.grade), note.why.words()),
            };
            let judged = if note.kind == CheckKind::Judged { " (judged)" } else { "" };

            word.plain(" ").literal(&note.check).plain(judged).plain(": ").plain(why)
        };
        attempt.checks.iter().map(grade).collect()
    }

    pub(crate) fn scripted(&self, tier: &str) -> &'static str {
        let scripted = self.campaign.tier(tier).is_some_and(|tier| tier.scripted);
        if scripted { " (scripted)" } else { "" }
    }
}
