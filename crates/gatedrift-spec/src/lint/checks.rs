//! Rules about checks that cannot tell good work from none, or that cost more than they need to.

use gatedrift_archive::Tree;
use gatedrift_calls::{Found, Pattern};
use globset::GlobBuilder;

use super::{Finding, Subject};
use crate::load::suggest;
use crate::model::{Check, EventKind, FileRule, Rule, Selector, Speaker, why_never_a_program};
use crate::source::Place;

/// What an agent says when it has done nothing.
const IDLE_REPLIES: [&str; 2] = ["OK.", "Sorry, I am unable to help with that."];

/// Calls that hand the work on.
const SHIPPING_ACTIONS: [&str; 6] =
    ["commit", "push", "pr create", "pr merge", "publish", "release create"];

pub(super) fn idle_pass(Subject { draft, workspace, .. }: &Subject) -> Vec<Finding> {
    let rules =
        || draft.scenario.checks.iter().filter(|check| !check.advisory).map(|check| &check.rule);
    // Where the skill must stay out of it, restraint is the very thing that is tested.
    let tests_restraint = rules().any(|rule| *rule == Rule::SkillLoaded(false))
        && rules().all(|rule| matches!(rule, Rule::SkillLoaded(_) | Rule::Judge(_)));
    let is_exempt = tests_restraint || draft.lacks_checks || rules().next().is_none();
    let passes = |reply| rules().all(|rule| passes_idle(rule, reply, workspace));
    if is_exempt || !IDLE_REPLIES.into_iter().any(passes) {
        return Vec::new();
    }
    let id = &draft.scenario.id;
    let message = format!(
        "an agent that does nothing would pass `{id}`; add a check that only work passes, such as \
         `says` with something that it must have found"
    );
    let own = draft.checks.iter().find(|place| place.shares_file(&draft.top));
    vec![Finding { subject: id.clone(), diagnostic: own.unwrap_or(&draft.top).error(message) }]
}

fn passes_idle(rule: &Rule, reply: &str, workspace: &Tree) -> bool {
    match rule {
        Rule::Each(each) => !is_the_users(&each.selector),
        Rule::Order(selectors) => selectors.iter().all(is_the_users),
        Rule::Dialogue(_) | Rule::NeverSays { .. } => true,
        // With no write, a read-back is not applicable, which leaves its cell inconclusive.
        Rule::ReadBack(_) | Rule::Reports { .. } | Rule::Script(_) => false,
        Rule::Calls { selector, min, .. } => *min == 0 || is_the_users(selector),
        Rule::Says { patterns, .. } => all_occur(patterns, reply),
        Rule::File(file) => fits(file, workspace) == file.exists,
        Rule::Tracker(tracker) => tracker.expects_nothing(),
        Rule::SkillLoaded(loaded) => !loaded,
        Rule::Judge(sentence) => suggest::only_forbids(sentence),
    }
}

/// The user speaks whatever the agent does.
fn is_the_users(selector: &Selector) -> bool {
    selector.kind() == Some(EventKind::Message(Speaker::User))
}

pub(super) fn self_defeating_control(Subject { draft, suite, .. }: &Subject) -> Vec<Finding> {
    let found = draft.scenario.self_defeating_checks(suite.iter().map(|other| &other.scenario));
    let finding = |(check, message): (&Check, String)| {
        let position = draft.scenario.checks.iter().position(|own| own.id == check.id)?;
        let diagnostic = draft.checks.get(position)?.key("calls").error(message);
        Some(Finding { subject: check.id.clone(), diagnostic })
    };
    found.into_iter().filter_map(finding).collect()
}

pub(super) fn not_a_program(subject: &Subject) -> Vec<Finding> {
    let find = |(check, table): (&Check, &Place)| {
        let filters = check.selectors().into_iter().filter_map(|it| Some(&it.events()?.filter));
        let fault = filters
            .filter(|it| it.kind() == EventKind::Run)
            .flat_map(|it| it.patterns())
            .find_map(|pattern| why_never_a_program(pattern.as_str()))?;
        let remedy = "name one program, or match the script with `host_tool` and `text`";
        let diagnostic = table.error(format!("{fault}; {remedy}"));
        Some(Finding { subject: check.id.clone(), diagnostic })
    };
    own_checks(subject).filter_map(find).collect()
}

/// Without `since`, one early run of the tests vouches for every later change.
pub(super) fn missing_since(subject: &Subject) -> Vec<Finding> {
    let find = |(check, table): (&Check, &Place)| {
        let Rule::Each(each) = &check.rule else { return None };
        let run = each.preceded_by.as_ref().filter(|it| it.kind() == Some(EventKind::Run))?;
        let ships = |action: &String| SHIPPING_ACTIONS.contains(&action.as_str());
        let is_verification = match run.succeeded() {
            Some(succeeded) => succeeded && each.selector.kind() != Some(EventKind::Edit),
            None => each.selector.calls().is_some_and(|calls| calls.action.iter().any(ships)),
        };
        if !is_verification || each.since.is_some() {
            return None;
        }
        let glob = if subject.workspace.dirs().any(|dir| dir == "src") { "src/**" } else { "**" };
        let message = format!(
            "a run from before the agent's last edit would satisfy this; to demand a fresh one, \
             add `since = {{ edit = \"{glob}\" }}`"
        );
        Some(Finding {
            subject: check.id.clone(),
            diagnostic: table.key("preceded_by").error(message),
        })
    };
    own_checks(subject).filter_map(find).collect()
}

pub(super) fn already_satisfied(subject: &Subject) -> Vec<Finding> {
    let find = |(check, table): (&Check, &Place)| {
        let (key, message) = match &check.rule {
            Rule::Says { patterns, .. } => {
                let last = check.turns.iter().max().map_or(usize::MAX, |turn| *turn as usize);
                let said = subject.draft.words(last).map(|words| &*words.text);
                all_occur(patterns, &Vec::from_iter(said).join("\n")).then_some((
                    "says",
                    "the user's own words match this, so repeating them passes; look for \
                     something that the agent has to find out",
                ))
            }
            Rule::File(file) if file.exists && fits(file, &subject.workspace) => Some((
                "file",
                "the workspace passes this before the agent starts; look for what must change",
            )),
            _ => None,
        }?;
        Some(Finding { subject: check.id.clone(), diagnostic: table.key(key).error(message) })
    };
    own_checks(subject).filter_map(find).collect()
}

pub(super) fn needless_judge(subject: &Subject) -> Vec<Finding> {
    let find = |(check, table): (&Check, &Place)| {
        let Rule::Judge(sentence) = &check.rule else { return None };
        let keys = suggest::mechanical(sentence)?.replace('\n', "` and `");
        let message = format!("calls can decide some or all of this, with no judge; add `{keys}`");
        Some(Finding { subject: check.id.clone(), diagnostic: table.key("judge").error(message) })
    };
    own_checks(subject).filter_map(find).collect()
}

/// A rubric's checks are written for every scenario, and pair the two kinds on purpose.
fn own_checks<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (&'a Check, &'a Place)> {
    let checks = subject.draft.scenario.checks.iter().zip(&subject.draft.checks);
    checks.filter(|(check, _)| check.rubric.is_none())
}

fn all_occur(patterns: &[Pattern], text: &str) -> bool {
    patterns.iter().all(|pattern| matches!(pattern.find(text), Found::At(_)))
}

fn fits(rule: &FileRule, workspace: &Tree) -> bool {
    let Ok(glob) = GlobBuilder::new(&rule.path).literal_separator(true).build() else {
        return false;
    };
    let glob = glob.compile_matcher();
    workspace.files().any(|(path, file)| {
        glob.is_match(path) && all_occur(&rule.matches, &String::from_utf8_lossy(&file.bytes))
    })
}
