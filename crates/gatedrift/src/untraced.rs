//! The checks that a plan cannot decide, because a tier's trials will not be traced.

use gatedrift_run::Plan;
use gatedrift_spec::{Check, EventKind, Rule, Selector};

/// A line for each such check.
pub(crate) fn limits(plan: &Plan) -> Vec<String> {
    let tiers = plan.untraced_tiers();
    let on = match tiers.len() {
        0 => return Vec::new(),
        count if count == plan.campaign().tiers.len() => String::new(),
        _ => format!(" on {}", tiers.join(", ")),
    };
    let checks =
        plan.scenarios().iter().flat_map(|it| it.checks.iter().map(|check| (&it.id, check)));
    let line = |(scenario, check): (&String, &Check)| {
        Some(format!("{scenario}/{} {}{on} without tracing", check.id, limit(check)?))
    };
    checks.filter_map(line).collect()
}

/// What was seen still counts, so only a verdict that rests on seeing everything is out of reach.
fn limit(check: &Check) -> Option<&'static str> {
    check.selectors().into_iter().find(|selector| needs_tracing(selector))?;
    match &check.rule {
        Rule::Calls { max: Some(_), .. } | Rule::ReadBack(_) | Rule::Reports { .. } => {
            Some("cannot pass")
        }
        Rule::Each(each) if needs_tracing(&each.selector) => Some("cannot pass"),
        Rule::Calls { max: None, .. } => Some("cannot fail"),
        Rule::Order(steps) if steps.iter().all(needs_tracing) => Some("cannot fail"),
        Rule::Each(_) | Rule::Order(_) => Some("may be unknown"),
        Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => None,
        Rule::File(_) | Rule::Tracker(_) | Rule::SkillLoaded(_) => None,
        Rule::Script(_) | Rule::Judge(_) => None,
    }
}

fn needs_tracing(selector: &Selector) -> bool {
    selector.events().is_some_and(|events| match events.filter.kind() {
        EventKind::Run | EventKind::Edit | EventKind::Read => true,
        EventKind::HostTool | EventKind::Skill | EventKind::Message(_) => false,
    })
}
