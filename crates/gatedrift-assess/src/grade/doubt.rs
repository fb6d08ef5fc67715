//! The one rule for missing evidence: a grade that an omission could have changed is unknown.
//!
//! Rules grade the evidence that is there. They never ask whether it is complete.

use gatedrift_spec::{Check, Rule, Scope, Speaker};

use super::finding::{Finding, Grade};
use super::need::{EvidencePart, Need};
use crate::evidence::{Omission, Transcript};

/// A rule's finding on the evidence that is there.
pub(super) struct Ruling<'a> {
    finding: Finding,
    /// For a failure, what the rule looked for and did not find. The failure stands if all the
    /// evidence in one of these lists is complete, or if there is no list.
    searches: Vec<Vec<Need<'a>>>,
}

impl From<Finding> for Ruling<'_> {
    fn from(finding: Finding) -> Self {
        Self { finding, searches: Vec::new() }
    }
}

impl Finding {
    /// A failure because something was not found, which missing evidence could explain.
    pub(super) fn for_lack_of<'a>(self, needs: impl Into<Vec<Need<'a>>>) -> Ruling<'a> {
        Ruling { finding: self, searches: vec![needs.into()] }
    }
}

impl<'a> Ruling<'a> {
    /// Adds another search whose finding nothing is enough, by itself, for the failure.
    pub(super) fn or_for_lack_of(mut self, need: Need<'a>) -> Self {
        self.searches.push(vec![need]);
        self
    }
}

/// The evidence that must be complete for a pass of the check to stand. A pass that rests only on
/// what was seen needs none.
pub(super) fn needed_to_pass<'a>(check: &'a Check, transcript: &Transcript) -> Vec<Need<'a>> {
    let in_its_turns = |subject| Need { turns: &check.turns, ..Need::of(subject) };
    // A later message would be the last one instead.
    let last_message = || {
        let mut messages = transcript.messages(Speaker::Agent);
        let last = messages.rfind(|it| check.turns.is_empty() || check.turns.contains(&it.turn));
        in_its_turns(EvidencePart::Words(&[])).after(last.map_or(0, |message| message.step))
    };
    match &check.rule {
        Rule::Calls { max: None, .. } | Rule::Order(_) => Vec::new(),
        Rule::Calls { selector, max: Some(_), .. } | Rule::ReadBack(selector) => {
            vec![Need::attempts(selector)]
        }
        // More of what must precede or follow could only help.
        Rule::Each(each) => vec![Need::attempts(&each.selector)],
        Rule::Says { scope: Scope::All, .. } => Vec::new(),
        Rule::Says { scope: Scope::Final, .. } | Rule::NeverSays { scope: Scope::Final, .. } => {
            vec![last_message()]
        }
        Rule::NeverSays { patterns, scope: Scope::All } => {
            vec![in_its_turns(EvidencePart::Words(patterns))]
        }
        Rule::Dialogue(rule) => {
            vec![in_its_turns(EvidencePart::Words(std::slice::from_ref(&rule.said)))]
        }
        Rule::File(rule) if rule.exists => vec![Need::of(EvidencePart::ChangesTo(rule))],
        Rule::File(rule) => vec![Need::of(EvidencePart::Files(rule))],
        Rule::Tracker(rule) => vec![Need::of(EvidencePart::Tracker(rule))],
        Rule::SkillLoaded(true) => Vec::new(),
        Rule::SkillLoaded(false) => vec![Need::of(EvidencePart::Activations)],
        Rule::Script(_) => vec![Need::of(EvidencePart::Record), Need::of(EvidencePart::Workspace)],
        Rule::Judge(_) if check.turns.is_empty() => {
            vec![Need::of(EvidencePart::Record), Need::of(EvidencePart::Workspace)]
        }
        Rule::Judge(_) => vec![in_its_turns(EvidencePart::Record)],
    }
}

/// Makes a pass unknown if evidence that it needs is incomplete, and a failure unknown if what the
/// rule did not find may be among what is missing.
pub(super) fn settle(ruling: Ruling, needed_to_pass: &[Need], omissions: &[Omission]) -> Finding {
    let Ruling { finding, searches } = ruling;
    let about_a_pass = doubt(needed_to_pass, omissions);
    let omission = match finding.grade {
        Grade::Passed | Grade::NotApplicable | Grade::Unknown => about_a_pass,
        Grade::Failed => {
            let doubts = searches.iter().map(|needs| doubt(needs, omissions));
            doubts.collect::<Option<Vec<_>>>().and_then(|doubts| doubts.first().copied())
        }
    };
    let Some(omission) = omission else { return finding };
    let is_suspect = finding.is_suspect
        || omission.outlasts_retry
        || about_a_pass.is_some_and(|omission| omission.outlasts_retry);
    match finding.grade {
        Grade::Unknown => Finding { is_suspect, ..finding },
        _ => Finding {
            is_suspect,
            disputed: finding.disputed,
            ..Finding::unknown(omission.cause.clone()).citing(omission.cite)
        },
    }
}

/// The omission that best explains why this evidence is incomplete, if it is.
pub(super) fn doubt<'a>(needs: &[Need], omissions: &'a [Omission]) -> Option<&'a Omission> {
    let affects = |omission: &&Omission| needs.iter().any(|need| need.is_affected_by(omission));
    let lasting = omissions.iter().filter(|omission| omission.outlasts_retry).find(affects);
    lasting.or_else(|| omissions.iter().find(affects))
}
