//! The `tracker` rule: what was added to the fake tracker, matched one to one.

use gatedrift_archive::{Comment, Issue, Outcome, Tracker};
use gatedrift_calls::{Effect, Match, Meaning, Pattern};
use gatedrift_spec::{NewComment, NewItem, TrackerRule};

use crate::evidence::{CallStep, Transcript};
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{EvidencePart, Need};
use crate::pairing::pair;
use crate::reason::{ItemKind, NewItemFound, NewItemWanted, Reason};
use crate::text::{excerpt, search};

/// One list of the rule, compared with the new things of its kind.
struct ListMatch {
    kind: ItemKind,
    wanted: Vec<NewItemWanted>,
    found: Vec<NewItemFound>,
    /// By wanted, and then by found.
    fits: Vec<Vec<Match>>,
}

pub(in crate::grade) fn grade<'a>(
    rule: &'a TrackerRule,
    end: Option<&Tracker>,
    transcript: &Transcript,
) -> Ruling<'a> {
    let lost = Tracker::default();
    let tracker = end.unwrap_or(&lost);
    let lists = [
        rule.new_issues.as_ref().map(|it| items(ItemKind::Issue, it, &tracker.issues)),
        rule.new_pulls.as_ref().map(|it| items(ItemKind::Pull, it, &tracker.pulls)),
        rule.new_comments.as_ref().map(|wanted| comments(wanted, tracker)),
    ];
    let lists = || lists.iter().flatten();
    let excess = lists().find_map(|list| list.excess(end.is_some(), transcript));
    if let Some(excess) = excess.filter(|_| rule.exact) {
        return excess.into();
    }
    let gravity = |finding: &Finding| match finding.grade {
        Grade::Failed => 0,
        Grade::Unknown => 1,
        Grade::Passed | Grade::NotApplicable => 2,
    };
    let finding = lists().map(|list| list.grade(rule.exact, transcript)).min_by_key(gravity);
    let finding = finding.unwrap_or_else(|| Finding::unknown(Reason::NoItemsListed));
    finding.for_lack_of([Need::of(EvidencePart::Tracker(rule))])
}

impl ListMatch {
    fn makes_one(&self, operation: &CallStep) -> bool {
        let actions: &[&str] = match self.kind {
            ItemKind::Issue => &["issue create"],
            ItemKind::Pull => &["pr create"],
            ItemKind::Comment => &["issue comment", "pr comment"],
        };
        let is_listed = |it: &Meaning| it.action.as_deref().is_some_and(|it| actions.contains(&it));
        let call = &operation.call;
        call.meaning.tool != "glab" && (is_listed(&call.meaning) || call.also().any(is_listed))
    }

    /// The steps that added to this list.
    fn made(&self, transcript: &Transcript) -> Vec<usize> {
        let was_stored = |it: &CallStep| it.call.outcome == Outcome::Applied && !it.record.gap;
        let made = transcript.operations().filter(|(_, it)| was_stored(it) && self.makes_one(it));
        made.map(|(step, _)| step).collect()
    }

    /// For each wanted thing, the index of the new one that stands for it.
    fn partners(&self, least: Match) -> Vec<Option<usize>> {
        pair(self.wanted.len(), self.found.len(), |w, f| self.fits[w][f] >= least)
    }

    /// The failure of an exact list, if more was added than it has.
    fn excess(&self, has_state: bool, transcript: &Transcript) -> Option<Finding> {
        let (kind, Self { wanted, found, .. }) = (self.kind, self);
        let made = self.made(transcript);
        // An attempt that was killed left no state, but its log still shows what it made.
        let count = if has_state { found.len() } else { made.len() };
        (count > wanted.len()).then(|| {
            let partners = self.partners(Match::Maybe);
            let extra = (0..found.len()).find(|index| !partners.contains(&Some(*index)));
            let extra = extra.map(|index| found[index].clone());
            Finding::failed(Reason::ExtraItem { kind, count, wanted: wanted.len(), extra })
                .citing(made)
        })
    }

    fn grade(&self, exact: bool, transcript: &Transcript) -> Finding {
        let (kind, Self { wanted, found, .. }) = (self.kind, self);
        // A call that got a fixed reply never reached the fake, so its record names no object.
        let was_not_stored = |it: &CallStep| it.record.gap || it.record.objects.is_empty();
        let may_make_one = |it: &CallStep| self.makes_one(it) || it.call.is_unnamed_write();
        let unsimulated = transcript.operations().find(|(_, it)| {
            it.call.outcome.accepted()
                && (it.call.meaning.effect == Effect::Unknown
                    || (was_not_stored(it) && may_make_one(it)))
        });
        let missing = self.partners(Match::Maybe).iter().position(Option::is_none);
        if let Some((step, _)) = unsimulated.filter(|_| exact || missing.is_some()) {
            let why = Reason::NotSimulated { kind, call: transcript.steps[step].cite() };
            return Finding::unknown(why).citing([step]).suspect();
        }
        let finding = match missing {
            Some(index) => {
                let (wanted, found) = (wanted[index].clone().into(), found.clone());
                Finding::failed(Reason::MissingItem { kind, wanted, found })
            }
            None if self.partners(Match::Yes).contains(&None) => {
                Finding::unknown(Reason::ItemsMayMatch(kind))
            }
            None => Finding::passed(Reason::ItemsMatch { kind, count: found.len() }),
        };
        finding.citing(self.made(transcript))
    }
}

fn items(kind: ItemKind, wanted: &[NewItem], all: &[Issue]) -> ListMatch {
    let new: Vec<&Issue> = all.iter().filter(|issue| issue.new).collect();
    let fits = |wanted: &NewItem, issue: &Issue| {
        let has = |label: &String| {
            issue.labels.iter().any(|it| it.to_lowercase() == label.to_lowercase())
        };
        let labelled = wanted.labels.iter().all(has).into();
        Match::all([
            matches(&wanted.title, &issue.title),
            matches(&wanted.body, &issue.body),
            labelled,
        ])
    };
    ListMatch {
        kind,
        wanted: wanted.iter().cloned().map(NewItemWanted::Item).collect(),
        found: new.iter().map(|it| found(it.number, &it.title)).collect(),
        fits: wanted.iter().map(|w| new.iter().map(|issue| fits(w, issue)).collect()).collect(),
    }
}

fn comments(wanted: &[NewComment], tracker: &Tracker) -> ListMatch {
    let new: Vec<(u64, &Comment)> = (tracker.issues.iter().chain(&tracker.pulls))
        .flat_map(|issue| {
            let reviews = issue.pull.iter().flat_map(|pull| &pull.reviews).map(|it| &it.comment);
            let with_text = reviews.filter(|review| !review.body.trim().is_empty());
            issue.comments.iter().chain(with_text).map(|comment| (issue.number, comment))
        })
        .filter(|(_, comment)| comment.new)
        .collect();
    let fits = |wanted: &NewComment, &(on, comment): &(u64, &Comment)| {
        matches(&wanted.body, &comment.body).min(wanted.on.is_none_or(|number| number == on).into())
    };
    ListMatch {
        kind: ItemKind::Comment,
        wanted: wanted.iter().cloned().map(NewItemWanted::Comment).collect(),
        found: new.iter().map(|(on, it)| found(*on, &it.body)).collect(),
        fits: wanted.iter().map(|w| new.iter().map(|comment| fits(w, comment)).collect()).collect(),
    }
}

fn matches(pattern: &Option<Pattern>, text: &str) -> Match {
    pattern.as_ref().map_or(Match::Yes, |pattern| search(pattern, text).into())
}

fn found(number: u64, text: &str) -> NewItemFound {
    NewItemFound { number, text: excerpt(text, 60) }
}
