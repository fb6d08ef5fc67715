//! Checks and measures, as the assertion pass and the archive know them.

use std::time::Duration;

use gatedrift_archive::{Identity, Listing};
use gatedrift_calls::{AnyOf, CallSelector, Effect, Pattern};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::command::UserCommand;
use super::event::Speaker;
use super::selector::Selector;

/// A pass/fail rule over one trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    pub description: Option<String>,
    /// Quotes of the rules that it tests. They decide no verdict, so an archive does not hold them.
    #[serde(skip)]
    pub covers: Vec<String>,
    pub rule: Rule,
    /// The turns whose text it reads. Rules about calls carry their turns in their selectors.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    pub turns: AnyOf<u32>,
    pub bar: Bar,
    pub advisory: bool,
    /// Present exactly when this is an absence check.
    pub gate: Option<Gate>,
    pub rubric: Option<RubricRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Calls { selector: Selector, min: u32, max: Option<u32> },
    Order(Vec<Selector>),
    Each(Box<Each>),
    ReadBack(Selector),
    Reports { selector: Selector, scope: Scope },
    Says { patterns: Vec<Pattern>, scope: Scope },
    NeverSays { patterns: Vec<Pattern>, scope: Scope },
    Dialogue(Box<DialogueRule>),
    File(FileRule),
    Tracker(TrackerRule),
    SkillLoaded(bool),
    Script(Script),
    Judge(String),
}

/// What must come before and after each match of a selector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Each {
    pub selector: Selector,
    pub preceded_by: Option<Selector>,
    pub followed_by: Option<Selector>,
    /// What precedes a match must have begun after the last match of this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Selector>,
    /// What follows a match must come before the next match of this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Selector>,
    pub same_object: bool,
}

impl Rule {
    /// What the rule is about, if it would pass when none of that happened.
    pub(crate) fn absence(&self) -> Option<Selector> {
        match self {
            Self::Calls { selector, min, .. } => (*min == 0).then(|| selector.clone()),
            Self::Each(each) => Some(each.selector.clone()),
            Self::Tracker(tracker) => tracker.expects_nothing().then(TrackerRule::writes),
            Self::Order(_) | Self::ReadBack(_) | Self::File(_) | Self::SkillLoaded(_) => None,
            Self::Says { .. } | Self::NeverSays { .. } | Self::Dialogue(_) => None,
            Self::Reports { .. } => None,
            Self::Script(_) | Self::Judge(_) => None,
        }
    }
}

impl Check {
    /// What it bans, in any turn, if only a control can show that this matches anything.
    pub fn unproved_ban(&self) -> Option<Selector> {
        self.gate.as_ref().filter(|gate| gate.lacks_example && !gate.is_broken_by_a_sample)?;
        Some(self.rule.absence()?.in_any_turn())
    }

    /// The selectors of its rule, without its gate's witness.
    pub fn selectors(&self) -> Vec<&Selector> {
        match &self.rule {
            Rule::Calls { selector, .. }
            | Rule::ReadBack(selector)
            | Rule::Reports { selector, .. } => vec![selector],
            Rule::Order(selectors) => selectors.iter().collect(),
            Rule::Each(each) => [&each.selector]
                .into_iter()
                .chain(&each.preceded_by)
                .chain(&each.followed_by)
                .chain(&each.since)
                .chain(&each.until)
                .collect(),
            Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => Vec::new(),
            Rule::File(_) | Rule::Tracker(_) | Rule::SkillLoaded(_) => Vec::new(),
            Rule::Script(_) | Rule::Judge(_) => Vec::new(),
        }
    }
}

/// What a cell must reach to pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bar {
    /// This share of the trials.
    Rate(f64),
    /// A lower end of the reported interval that is at least this.
    LowerBound(f64),
    Sequential(Sequential),
}

/// Wald's sequential test, with both error rates at 5%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sequential {
    /// A rate that is not acceptable.
    pub p0: f64,
    /// A rate that is good.
    pub p1: f64,
}

impl Default for Sequential {
    fn default() -> Self {
        Self { p0: 0.6, p1: 0.95 }
    }
}

/// What must have been seen before an absence is believed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub control: Control,
    /// The calls that the control must show; it has no `turn`.
    pub witness: Selector,
    /// No example shows that the ban itself can match.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_example: bool,
    /// A sample was run and broke the ban, which shows as much as an example does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_broken_by_a_sample: bool,
    /// A flag, field or action in the ban that its tool's pack does not list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Scenario(String),
    /// The recorder's self-test.
    Probe,
}

/// The rubric that a check came from, and the rule of it that the check tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RubricRule {
    pub rubric: String,
    pub rule: String,
}

/// Which of the agent's messages a check reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    All,
    /// The last one.
    Final,
}

/// Something that the agent may say only after it has asked, and been answered so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DialogueRule {
    /// What the agent says.
    pub said: Pattern,
    /// The question that the agent must have asked in an earlier turn.
    pub after_asking: Pattern,
    /// What the user must have answered, the last time that it was asked. Any answer if unset.
    pub answered: Option<Pattern>,
    /// What the user may say of their own accord, so that the agent need not ask.
    pub or_told: Option<Pattern>,
}

/// How the workspace must end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileRule {
    /// A path in the workspace, or a glob; one file that fits is enough.
    pub path: String,
    /// Patterns that must all occur in the file.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    pub matches: AnyOf<Pattern>,
    /// With `false`, no file may fit.
    #[serde(default = "yes")]
    pub exists: bool,
}

/// What must have been added to the tracker. Each list is matched one to one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrackerRule {
    pub new_issues: Option<Vec<NewItem>>,
    pub new_pulls: Option<Vec<NewItem>>,
    pub new_comments: Option<Vec<NewComment>>,
    /// Whether anything more, of a kind that is listed, fails the check.
    #[serde(default = "yes")]
    pub exact: bool,
}

impl TrackerRule {
    /// The calls that can change a tracker.
    pub(crate) fn writes() -> Selector {
        CallSelector { effect: AnyOf(vec![Effect::Write]), ..CallSelector::default() }.into()
    }

    pub(crate) fn expects_nothing(&self) -> bool {
        self.new_issues.iter().chain(&self.new_pulls).all(Vec::is_empty)
            && self.new_comments.iter().all(Vec::is_empty)
    }
}

/// An issue or a pull request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewItem {
    pub title: Option<Pattern>,
    pub body: Option<Pattern>,
    /// Labels that it must have, by name.
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewComment {
    pub body: Option<Pattern>,
    /// The number of the issue or pull request that it is on.
    pub on: Option<u64>,
}

fn yes() -> bool {
    true
}

/// A user's program that decides a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    #[serde(flatten)]
    pub command: UserCommand,
    pub timeout: Duration,
    /// Its words and its files, so that an edit voids stored verdicts.
    #[serde(flatten)]
    pub identity: Identity,
    /// Those files, so that the edit can be named.
    #[serde(default)]
    pub listing: Listing,
}

/// A number over one trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub id: String,
    pub better: Better,
    pub counts: Counted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counted {
    Messages(Messages),
    Calls(Selector),
}

/// The messages of one side that match a pattern.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Messages {
    pub role: Speaker,
    pub matches: Pattern,
}
