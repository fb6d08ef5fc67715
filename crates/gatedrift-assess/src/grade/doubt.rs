//! The one rule for missing evidence: a grade that an omission could have changed is unknown.
//!
//! Rules grade the evidence that is there. They never ask whether it is complete.

use super::finding::{Finding, Grade};
use super::need::Need;
use crate::evidence::Omission;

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

    pub(super) fn is_failure(&self) -> bool {
        self.finding.grade == Grade::Failed
    }

    /// The cited steps, less each that has a search of its own which an omission could explain.
    pub(super) fn undoubted_steps(&self, omissions: &[Omission]) -> Vec<usize> {
        let stands =
            |at: usize| self.searches.get(at).is_none_or(|it| doubt(it, omissions).is_none());
        let cites = self.finding.cites.iter().enumerate();
        cites.filter(|(at, _)| stands(*at)).map(|(_, (step, _))| *step).collect()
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
