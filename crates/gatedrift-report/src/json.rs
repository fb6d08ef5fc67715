//! JSON, for programs.

use gatedrift_archive::trace::Method;
use gatedrift_assess::compare::Ranking;
use gatedrift_assess::{Assessment, Cost, Status};
use serde::Serialize;
use serde_json::json;

use crate::inert::steers;
use crate::report::Report;

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    assessment: &'a Assessment,
    ranking: &'a Ranking,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    observed_by: Vec<&'a Method>,
    /// With reuse, what this campaign paid, and what earlier ones did.
    #[serde(skip_serializing_if = "Option::is_none")]
    spent: Option<Cost>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reused_cost: Option<Cost>,
}

impl Report<'_> {
    pub fn json(&self) -> String {
        let Self { assessment, details, ranking, .. } = self;
        let has_reuse = !details.reused.is_empty();
        let whole = Json {
            assessment,
            ranking,
            observed_by: details.observed_by.iter().collect(),
            spent: has_reuse.then_some(details.spent),
            reused_cost: has_reuse.then_some(details.reused_cost),
        };
        if !has_reuse && details.cache_shares.iter().all(Option::is_none) {
            return pretty(&whole);
        }
        // The rows of trials and tiers are released types, so their new keys are added here.
        let mut whole = json!(whole);
        let attempted = assessment.trials.iter().filter(|trial| trial.status != Status::NotRun);
        for (position, trial) in attempted.enumerate() {
            if let Some(ran) = details.reused.get(&trial.id) {
                whole["trials"][position]["reused"] = true.into();
                whole["trials"][position]["reused_from"] = json!(ran);
            }
        }
        for (position, share) in details.cache_shares.iter().enumerate() {
            whole["tiers"][position]["cache_share"] = json!(share);
        }
        pretty(&whole)
    }
}

/// JSON lets some controls through as they are. Escaped, they mean the same and steer no terminal.
pub fn pretty(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("plain data serialises") + "\n";
    let raw = |c: char| c != '\n' && steers(c);
    if !json.contains(raw) {
        return json;
    }
    json.chars().map(|c| if raw(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_and_read_back_the_same() {
        let text = "\x1b[2J\u{9b}\x7f\u{202e}é\n";
        assert_eq!(pretty(&text), "\"\\u001b[2J\\u009b\\u007f\\u202eé\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&pretty(&text)).unwrap(), text);
    }
}
