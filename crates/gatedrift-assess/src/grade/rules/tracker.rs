//! The `tracker` rule: what was added to the fake tracker, matched one to one.

use gatedrift_archive::{Comment, Issue, Outcome, Tracker};
use gatedrift_calls::{Effect, Match, Meaning, Pattern};
use gatedrift_spec::{NewComment, NewItem, TrackerRule};

use crate::evidence::{Operation, Transcript};
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{Need, Subject};
use crate::pairing::pair;
use crate::text::{excerpt, plural, search};

/// One list of the rule, compared with the new things of its kind.
struct ListMatch {
    noun: &'static str,
    /// The actions that make one.
    actions: &'static [&'static str],
    wanted: Vec<String>,
    found: Vec<String>,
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
        rule.new_issues.as_ref().map(|it| items("issue", &["issue create"], it, &tracker.issues)),
        rule.new_pulls.as_ref().map(|it| items("pull request", &["pr create"], it, &tracker.pulls)),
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
    let finding = finding.unwrap_or_else(|| Finding::unknown("the check lists nothing"));
    finding.for_lack_of([Need::of(Subject::Tracker(rule))])
}

impl ListMatch {
    fn makes_one(&self, operation: &Operation) -> bool {
        let is_listed =
            |it: &Meaning| it.action.as_deref().is_some_and(|it| self.actions.contains(&it));
        let call = &operation.call;
        call.meaning.tool != "glab" && (is_listed(&call.meaning) || call.also().any(is_listed))
    }

    /// The steps that added to this list.
    fn made(&self, transcript: &Transcript) -> Vec<usize> {
        let was_played = |it: &Operation| it.call.outcome == Outcome::Applied && !it.record.gap;
        let made = transcript.operations().filter(|(_, it)| was_played(it) && self.makes_one(it));
        made.map(|(step, _)| step).collect()
    }

    /// For each wanted thing, the index of the new one that stands for it.
    fn partners(&self, least: Match) -> Vec<Option<usize>> {
        pair(self.wanted.len(), self.found.len(), |w, f| self.fits[w][f] >= least)
    }

    /// The failure of an exact list, if more was added than it has.
    fn excess(&self, has_state: bool, transcript: &Transcript) -> Option<Finding> {
        let Self { noun, wanted, found, .. } = self;
        let made = self.made(transcript);
        // An attempt that was killed left no state, but its log still shows what it made.
        let count = if has_state { found.len() } else { made.len() };
        (count > wanted.len()).then(|| {
            let partners = self.partners(Match::Maybe);
            let extra = (0..found.len()).find(|index| !partners.contains(&Some(*index)));
            let extra = extra.map(|index| format!(": {}", found[index])).unwrap_or_default();
            let count = plural(count, &format!("new {noun}"));
            Finding::failed(format!("{count}, {} expected{extra}", wanted.len())).citing(made)
        })
    }

    fn grade(&self, exact: bool, transcript: &Transcript) -> Finding {
        let Self { noun, wanted, found, .. } = self;
        // A fixed reply is no gap, but the fake never saw its call, and so names no object.
        let was_not_stored = |it: &Operation| it.record.gap || it.record.objects.is_empty();
        let may_make_one = |it: &Operation| self.makes_one(it) || it.call.is_unnamed_write();
        let unplayed = transcript.operations().find(|(_, it)| {
            it.call.outcome.accepted()
                && (it.call.meaning.effect == Effect::Unknown
                    || (was_not_stored(it) && may_make_one(it)))
        });
        let missing = self.partners(Match::Maybe).iter().position(Option::is_none);
        if let Some((step, operation)) = unplayed.filter(|_| exact || missing.is_some()) {
            let why = format!("{} was not played, and may have made one", operation.cite());
            return Finding::unknown(why).citing([step]).suspect();
        }
        let finding = match missing {
            Some(index) => {
                let found = if found.is_empty() { "none".into() } else { found.join(", ") };
                Finding::failed(format!("no new {noun}{}; found {found}", wanted[index]))
            }
            None if self.partners(Match::Yes).contains(&None) => {
                Finding::unknown(format!("cannot tell whether each new {noun} matches"))
            }
            None => Finding::passed(format!(
                "{}, as expected",
                plural(found.len(), &format!("new {noun}"))
            )),
        };
        finding.citing(self.made(transcript))
    }
}

fn items(
    noun: &'static str,
    actions: &'static [&'static str],
    wanted: &[NewItem],
    all: &[Issue],
) -> ListMatch {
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
    let describe = |wanted: &NewItem| {
        let labels = wanted.labels.iter().map(|label| format!("label {label}"));
        with(
            [shown("title", &wanted.title), shown("body", &wanted.body)]
                .into_iter()
                .flatten()
                .chain(labels),
        )
    };
    ListMatch {
        noun,
        actions,
        wanted: wanted.iter().map(describe).collect(),
        found: new
            .iter()
            .map(|it| format!("#{} \"{}\"", it.number, excerpt(&it.title, 60)))
            .collect(),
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
    let describe = |wanted: &NewComment| {
        let on = wanted.on.map(|number| format!(" on #{number}")).unwrap_or_default();
        on + &with(shown("body", &wanted.body))
    };
    ListMatch {
        noun: "comment",
        actions: &["issue comment", "pr comment"],
        wanted: wanted.iter().map(describe).collect(),
        found: new
            .iter()
            .map(|(on, it)| format!("\"{}\" on #{on}", excerpt(&it.body, 60)))
            .collect(),
        fits: wanted.iter().map(|w| new.iter().map(|comment| fits(w, comment)).collect()).collect(),
    }
}

fn matches(pattern: &Option<Pattern>, text: &str) -> Match {
    pattern.as_ref().map_or(Match::Yes, |pattern| search(pattern, text).into())
}

fn shown(field: &str, pattern: &Option<Pattern>) -> Option<String> {
    pattern.as_ref().map(|pattern| format!("{field} /{}/", pattern.as_str()))
}

fn with(demands: impl IntoIterator<Item = String>) -> String {
    let demands = Vec::from_iter(demands).join(" and ");
    if demands.is_empty() { demands } else { format!(" with {demands}") }
}
