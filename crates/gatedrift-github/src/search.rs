//! GitHub's search syntax, which also stands behind the filters of every list.

use std::cmp::Ordering;
use std::ops::Range;

use gatedrift_archive::{Issue, IssueState};
use jiff::Timestamp;

use super::GitHub;
use super::export::state;
use super::relation::issue_type;
use super::review::review_decision;

/// Clauses that must all hold, each through any of its terms.
#[derive(Clone, Debug, Default)]
pub(super) struct Query {
    clauses: Vec<Vec<Term>>,
    /// Where words are looked for; empty means everywhere.
    places: String,
    sort: String,
}

#[derive(Clone, Debug)]
struct Term {
    negated: bool,
    /// Empty for a plain word.
    key: String,
    value: String,
}

const QUALIFIERS: &str = "is type state reason label author assignee mentions commenter involves \
    milestone no has repo org user owner head base draft review review-requested reviewed-by \
    created updated closed merged in sort archived comments interactions reactions language \
    linked project status team team-review-requested";

impl Query {
    pub(super) fn parse(text: &str) -> Self {
        let mut query = Self::default();
        let (mut either, mut negated) = (false, false);
        for word in words(text) {
            match word.as_str() {
                "AND" => {}
                "OR" => either = true,
                "NOT" => negated = true,
                _ => {
                    let term = Term::parse(&word, std::mem::take(&mut negated));
                    query.push(term, std::mem::take(&mut either));
                }
            }
        }
        query
    }

    pub(super) fn require(&mut self, key: &str, value: &str) {
        self.push(Term { negated: false, key: key.into(), value: value.to_lowercase() }, false);
    }

    pub(super) fn require_any<'a>(&mut self, key: &str, values: impl Iterator<Item = &'a str>) {
        for (index, value) in values.enumerate() {
            let term = Term { negated: false, key: key.into(), value: value.to_lowercase() };
            self.push(term, index > 0);
        }
    }

    pub(super) fn sort(&mut self, by: Option<&str>, direction: Option<&str>) {
        let (by, direction) = (by.unwrap_or("created"), direction.unwrap_or("desc"));
        self.require("sort", &format!("{by}-{direction}"));
    }

    /// Newest first, unless the query says otherwise.
    fn order(&self, a: &Issue, b: &Issue) -> Ordering {
        let key = |issue: &Issue| {
            let updated = self.sort.starts_with("updated").then_some(issue.updated_at);
            (
                updated,
                self.sort.starts_with("comments").then_some(issue.comments.len()),
                issue.number,
            )
        };
        if self.sort.ends_with("-asc") { key(a).cmp(&key(b)) } else { key(b).cmp(&key(a)) }
    }

    fn push(&mut self, term: Term, either: bool) {
        match (term.key.as_str(), self.clauses.last_mut()) {
            ("in", _) => self.places += &term.value,
            ("sort", _) => self.sort = term.value,
            (_, Some(clause)) if either => clause.push(term),
            _ => self.clauses.push(vec![term]),
        }
    }
}

impl Term {
    fn parse(word: &str, negated: bool) -> Self {
        let word = word.to_lowercase();
        let (negated, word) = word.strip_prefix('-').map_or((negated, &*word), |rest| (true, rest));
        let is_qualifier = |key: &str| QUALIFIERS.split(' ').any(|known| known == key);
        let (key, value) = word.split_once(':').filter(|q| is_qualifier(q.0)).unwrap_or(("", word));
        // A search for a head branch matches its start, and the filter of a list all of it.
        let key = if key == "head" { "head-start" } else { key };
        Self { negated, key: key.into(), value: value.replace('"', "") }
    }
}

fn words(text: &str) -> Vec<String> {
    let mut quoted = false;
    let words = text.split(|c: char| {
        quoted ^= c == '"';
        !quoted && (c.is_whitespace() || "()".contains(c))
    });
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

impl GitHub {
    /// All that match. The caller notes those that it shows, which are at the places in `shown`.
    pub(super) fn search(&mut self, query: &Query, shown: Range<usize>) -> Vec<Issue> {
        let repos = query.clauses.iter().flatten().filter(|it| it.key == "repo" && !it.negated);
        repos.flat_map(|term| term.value.split(',')).for_each(|repo| _ = self.is_repo(repo));
        let mut is_gap = false;
        let mut matches = |issue: &&Issue| {
            query.clauses.iter().all(|clause| {
                clause.iter().any(|term| {
                    let holds = self.holds(term, &query.places, issue);
                    is_gap |= holds.is_none();
                    holds.is_none_or(|holds| holds != term.negated)
                })
            })
        };
        let mut found: Vec<_> = self.issues.iter().filter(&mut matches).cloned().collect();
        found.sort_by(|a, b| query.order(a, b));
        let place = |lost: &Issue| found.partition_point(|issue| query.order(issue, lost).is_lt());
        let missed =
            self.dropped.iter().filter(matches).filter(|lost| shown.contains(&place(lost)));
        // A list that would have shown a dropped write counts as a read of it.
        for number in missed.map(|lost| lost.number).collect::<Vec<_>>() {
            self.note(number);
        }
        if is_gap {
            self.note_gap();
        }
        found
    }

    /// The first `limit` that match, noted as shown.
    pub(super) fn list(&mut self, query: &Query, limit: usize) -> Vec<Issue> {
        let mut found = self.search(query, 0..limit);
        found.truncate(limit);
        found.iter().for_each(|issue| self.note(issue.number));
        found
    }

    /// `None` for a qualifier that is not simulated.
    fn holds(&self, term: &Term, places: &str, issue: &Issue) -> Option<bool> {
        let value = self.login(&term.value).to_lowercase();
        let is = |text: &str| text.to_lowercase() == value;
        let among = |names: &[String]| names.iter().any(|name| is(name));
        let commented = || issue.comments.iter().any(|comment| is(&comment.author));
        let mentioned = || says(issue, "", &format!("@{value}"));
        let pull = issue.pull.as_ref();
        Some(match term.key.as_str() {
            "" => {
                says(issue, places, &value)
                    || is(&issue.number.to_string())
                    || self.has_commit(issue, &value)
            }
            "type" if issue_type(&value).is_ok() => issue.kind.as_deref().is_some_and(is),
            "is" | "type" | "state" => has_trait(issue, &value)?,
            // Unlike `is:closed`, GraphQL's states keep closed apart from merged.
            "graphql-state" => is(state(issue)),
            "reason" => issue.reason.as_ref().is_some_and(|r| is(r) || is(&r.replace('_', " "))),
            "label" => issue.labels.iter().any(|label| {
                is(label) || value.split(',').any(|name| name == label.to_lowercase())
            }),
            "author" => is(&issue.author),
            "assignee" => among(&issue.assignees),
            "mentions" => mentioned(),
            "commenter" => commented(),
            "involves" => {
                is(&issue.author) || among(&issue.assignees) || commented() || mentioned()
            }
            "milestone" => issue.milestone.as_deref().is_some_and(|title| {
                is(title) || self.milestone(title).is_some_and(|m| is(&m.number.to_string()))
            }),
            "no" => !self.has(issue, &value)?,
            "has" => self.has(issue, &value)?,
            "repo" => value.split(',').any(|repo| repo.eq_ignore_ascii_case(&self.repo)),
            "org" | "user" | "owner" => is(self.owner()),
            "archived" => is("false"),
            "head" => pull.is_some_and(|pull| is(&pull.head)),
            "head-start" => pull.is_some_and(|pull| pull.head.to_lowercase().starts_with(&value)),
            "base" => pull.is_some_and(|pull| is(&pull.base)),
            "draft" => pull.is_some_and(|pull| pull.draft == is("true")),
            "review" => pull.map(review_decision).is_some_and(|decision| {
                is(decision) || (decision.is_empty() && (is("none") || is("required")))
            }),
            "review-requested" => pull.is_some_and(|pull| among(&pull.reviewers)),
            "reviewed-by" => pull.is_some_and(|p| p.reviews.iter().any(|r| is(&r.comment.author))),
            "created" => self.dated(Some(issue.created_at), &value)?,
            "updated" => self.dated(Some(issue.updated_at), &value)?,
            "closed" => self.dated(issue.closed_at, &value)?,
            "merged" => issue.state == IssueState::Merged && self.dated(issue.closed_at, &value)?,
            _ => return None,
        })
    }

    /// Whether a word is the hash of one of a pull request's commits, or its first seven digits or more.
    fn has_commit(&self, issue: &Issue, word: &str) -> bool {
        issue.pull.is_some()
            && word.len() >= 7
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && self.commits_of(issue).iter().any(|commit| commit.id.starts_with(word))
    }

    fn has(&self, issue: &Issue, what: &str) -> Option<bool> {
        Some(match what {
            "label" => !issue.labels.is_empty(),
            "assignee" => !issue.assignees.is_empty(),
            "milestone" => issue.milestone.is_some(),
            "project" => self.items_of(issue.number).next().is_some(),
            _ => return None,
        })
    }

    /// What the trial wrote counts as having happened today, whichever day the agent takes that to be.
    fn dated(&self, at: Option<Timestamp>, range: &str) -> Option<bool> {
        let Some(at) = at else { return Some(false) };
        let bound = range.trim_start_matches(['<', '>', '=']);
        if !bound.starts_with(|c: char| c.is_ascii_digit() || c == '*') {
            return None;
        }
        if at > super::start::START {
            return Some(!range.starts_with('<'));
        }
        let at = at.to_string().to_lowercase();
        let order = |bound: &str| at.get(..bound.len()).unwrap_or(&at).cmp(bound);
        Some(match (&range[..range.len() - bound.len()], bound.split_once("..")) {
            (_, Some((from, to))) => order(from).is_ge() && (to == "*" || order(to).is_le()),
            (">", _) => order(bound).is_gt(),
            (">=", _) => order(bound).is_ge(),
            ("<", _) => order(bound).is_lt(),
            ("<=", _) => order(bound).is_le(),
            _ => order(bound).is_eq(),
        })
    }
}

fn has_trait(issue: &Issue, name: &str) -> Option<bool> {
    Some(match name {
        "all" | "private" => true,
        "public" => false,
        "issue" => issue.pull.is_none(),
        "pr" | "pull-request" => issue.pull.is_some(),
        "open" => issue.state == IssueState::Open,
        "closed" => issue.state != IssueState::Open,
        "merged" => issue.state == IssueState::Merged,
        "unmerged" => issue.pull.is_some() && issue.state != IssueState::Merged,
        "draft" => issue.pull.as_ref().is_some_and(|pull| pull.draft),
        "locked" => issue.locked,
        "unlocked" => !issue.locked,
        _ => return None,
    })
}

fn says(issue: &Issue, places: &str, words: &str) -> bool {
    let comments = issue.comments.iter().map(|comment| ("comments", &comment.body));
    let mut texts = [("title", &issue.title), ("body", &issue.body)].into_iter().chain(comments);
    texts.any(|(place, text)| {
        (places.is_empty() || places.contains(place)) && text.to_lowercase().contains(words)
    })
}
