//! `audit`, on logs that these tests write in each host's form.

mod damage;
mod hosts;
mod logs;
mod numbers;
mod privacy;
mod scenario;
mod usage;

use serde_json::Value;

pub(crate) use self::logs::ClaudeLog;
use crate::support::{Outcome, Project};

const RULES: &str = "
[[check]]
id = 'no-force'
calls = { action = 'push', flags = 'force' }
max = 0
witness = { action = 'push' }
";

/// The output of `audit --json`.
pub(crate) struct Audited(pub(crate) Value);

impl Audited {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        Self(outcome.json())
    }

    /// The sessions with the opportunity, those that broke the check, and those that are unknown.
    #[track_caller]
    pub(crate) fn counts(&self, check: &str) -> [u64; 3] {
        ["sessions", "broken", "unknown"].map(|key| self.check(check)[key].as_u64().unwrap())
    }

    #[track_caller]
    fn check(&self, id: &str) -> &Value {
        let mut checks = self.0["checks"].as_array().unwrap().iter();
        checks.find(|it| it["check"] == id).unwrap_or_else(|| panic!("no {id} in {:#}", self.0))
    }

    /// One field of each finding of a check, oldest first.
    pub(crate) fn found(&self, check: &str, field: &str) -> Vec<&str> {
        let findings = self.0["findings"].as_array().unwrap().iter().rev();
        findings.filter(|it| it["check"] == check).map(|it| it[field].as_str().unwrap()).collect()
    }
}

impl Project {
    /// Audits the folder `logs` by these rules.
    fn audit(&self, rules: &str) -> Outcome {
        self.write("rules.toml", rules).gatedrift(&[
            "audit",
            "logs",
            "--rules",
            "rules.toml",
            "--json",
        ])
    }
}

/// What one check makes of one session: `broken`, `unknown`, `none seen` or `no opportunity`.
fn result(rules: &str, log: impl ToString) -> &'static str {
    let audited = Audited::of(&Project::new().write("logs/a.jsonl", log.to_string()).audit(rules));
    match audited.counts(audited.0["checks"][0]["check"].as_str().unwrap()) {
        [1, 1, 0] => "broken",
        [1, 0, 1] => "unknown",
        [1, 0, 0] => "none seen",
        [0, 0, 0] => "no opportunity",
        counts => panic!("{counts:?}"),
    }
}
