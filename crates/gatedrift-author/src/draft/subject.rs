//! What a draft is for, and its rules.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_spec::path::relative;
use gatedrift_spec::rules::Rulebook;
use gatedrift_spec::{Diagnostic, Matrix, Rule, Scenario, Source};
use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::init::{Target, UnderTest};

pub(super) struct Subject {
    pub target: Target,
    /// Those under test, and then those that they refer to.
    files: Vec<Utf8PathBuf>,
}

/// A rule by its words, which outlast an edit elsewhere in its file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct RuleText {
    /// As [`Subject::label`] gives it.
    pub file: String,
    /// What introduces a list item. Without it, an exception would read like an order.
    pub lead_in: Option<String>,
    pub text: String,
}

/// A rule, as the scenarios stand now.
pub(super) struct Standing {
    pub rule: RuleText,
    pub line: usize,
    pub cover: Cover,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cover {
    None,
    Judged,
    Mechanical,
}

impl Subject {
    /// With no paths, it is the one thing that the matrix's scenarios test.
    pub(super) fn load(paths: &UnderTest, matrix: &Matrix) -> Result<Self, Diagnostic> {
        let target = match Target::load(paths)? {
            Some(target) => Some(target),
            None => Target::load(&only_subject(&matrix.scenarios).unwrap_or_default())?,
        };
        let target = target.ok_or_else(|| {
            let remedy = "say what to draft for, with --skill, --plugin or --instructions";
            Diagnostic::about(&matrix.path, format!("its scenarios test no one thing; {remedy}"))
        })?;
        let files = target.rule_files();
        if files.is_empty() {
            let message =
                "the plugin has no skill or command; name a file of rules with --instructions";
            return Err(Diagnostic::about(paths.plugin.as_ref().unwrap_or(&matrix.path), message));
        }
        Ok(Self { target, files })
    }

    /// The file that is most under test.
    pub(super) fn file(&self) -> &Utf8Path {
        &self.files[0]
    }

    /// A file's name for the model, which is told nothing of where the user keeps it.
    fn label(&self, file: &Utf8Path) -> String {
        relative(self.file().parent().unwrap_or(file), file).into_string()
    }

    pub(super) fn rules(&self, scenarios: &[Scenario]) -> Result<Vec<Standing>, Diagnostic> {
        let cover = |scenario: &str, check: &str| {
            let checks = scenarios.iter().filter(|it| it.id == scenario).flat_map(|it| &it.checks);
            let is_judged =
                checks.filter(|it| it.id == check).all(|it| matches!(it.rule, Rule::Judge(_)));
            if is_judged { Cover::Judged } else { Cover::Mechanical }
        };
        let mut all = Vec::new();
        for file in &self.files {
            let source = Source::read(file)?;
            let lines = Vec::from_iter(source.text.lines());
            all.extend(Rulebook::of_file(file, scenarios)?.rules.into_iter().map(|rule| {
                Standing {
                    cover: rule
                        .quotes
                        .iter()
                        .map(|it| cover(&it.scenario, &it.check))
                        .max()
                        .unwrap_or(Cover::None),
                    line: rule.line,
                    rule: RuleText {
                        file: self.label(file),
                        lead_in: lead_in(&lines[..rule.line.min(lines.len())]),
                        text: rule.text,
                    },
                }
            }));
        }
        Ok(all)
    }

    /// The label and text of the main file, and of each other that holds one of `rules`.
    pub(super) fn texts(&self, rules: &[RuleText]) -> Result<Vec<(String, String)>, Diagnostic> {
        let labelled = self.files.iter().map(|file| (self.label(file), file));
        let needed = labelled.filter(|(label, file)| {
            *file == self.file() || rules.iter().any(|rule| rule.file == *label)
        });
        needed.map(|(label, file)| Ok((label, Source::read(file)?.text.clone()))).collect()
    }
}

/// The last line of the paragraph, heading or outer item before the list item that ends `lines`.
fn lead_in(lines: &[&str]) -> Option<String> {
    static ITEM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(?:[-+*]|\d+[.)])\s").expect("a valid regex"));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (item, before) = lines.split_last().filter(|(last, _)| ITEM.is_match(last))?;
    let introduces = |line: &&&str| match ITEM.is_match(line) {
        true => indent(line) < indent(item),
        false => indent(line) == 0 && !line.is_empty(),
    };
    let line = before.iter().rfind(introduces)?.trim();
    line.contains(char::is_alphanumeric).then(|| format!("{line:.120}"))
}

fn only_subject(scenarios: &[Scenario]) -> Option<UnderTest> {
    let subjects = scenarios.iter().map(|scenario| UnderTest {
        skill: scenario.skill.as_ref().map(|skill| skill.dir.clone()),
        plugin: scenario.staging.plugin.as_ref().map(|plugin| plugin.dir.clone()),
        instructions: scenario.staging.instructions.clone(),
    });
    subjects.filter(|it| *it != UnderTest::default()).all_equal_value().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_introduced_by_its_outer_item_or_by_what_stands_before_its_list() {
        let lines =
            ["---", "- a", "", "Except:", "", "1. b", "   more", "   - c", "2. d", "", "End."];
        let found = [2, 6, 8, 9, 11].map(|line| lead_in(&lines[..line]));
        assert_eq!(
            found.each_ref().map(Option::as_deref),
            [None, Some("Except:"), Some("1. b"), Some("Except:"), None]
        );
    }
}
