//! What a run of the binary printed, and how it ended.

use std::process::{Command, Output};

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}", self.both());
        self
    }

    /// Asserts that stdout has the text.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{}", self.both());
        self
    }

    /// Asserts that stderr has the text.
    #[track_caller]
    pub(crate) fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{}", self.both());
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}", self.both()))
    }

    fn both(&self) -> String {
        format!("--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr)
    }
}

/// The output of `check --json`.
pub(crate) struct Results(pub(crate) Value);

impl Results {
    /// The entries of the list `key` that have all these fields.
    pub(crate) fn all(&self, key: &str, fields: &[(&str, &str)]) -> Vec<&Value> {
        let fits = |entry: &&Value| fields.iter().all(|(name, value)| entry[name] == *value);
        self.0[key].as_array().unwrap().iter().filter(fits).collect()
    }

    #[track_caller]
    pub(crate) fn cell(&self, scenario: &str, tier: &str, check: &str) -> &Value {
        let cells = self.all("cells", &[("scenario", scenario), ("tier", tier), ("check", check)]);
        cells.first().unwrap_or_else(|| panic!("no cell {scenario}/{tier}/{check} in {:#}", self.0))
    }

    /// The verdict of a check on the tier `agent`.
    #[track_caller]
    pub(crate) fn verdict(&self, scenario: &str, check: &str) -> &str {
        self.cell(scenario, "agent", check)["verdict"].as_str().unwrap()
    }

    /// A scenario's first trial.
    #[track_caller]
    pub(crate) fn trial(&self, scenario: &str) -> &Value {
        self.all("trials", &[("scenario", scenario)])[0]
    }
}
