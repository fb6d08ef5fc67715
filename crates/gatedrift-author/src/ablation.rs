//! Takes a skill, a command or an instructions file apart, for `ablate`.

use std::ops::Range;
use std::sync::Arc;

use camino::Utf8PathBuf;
use itertools::Itertools;

use gatedrift_spec::rules::{PartKind, Rulebook, TextPart, WrittenRule, rule_files, text_parts};
use gatedrift_spec::{Diagnostic, Source};
use gatedrift_spec::{
    Dissection, Matrix, Part, Plugin, Scenario, Skill, Variant, VariantSource, matching,
};

/// Which parts to drop, and on which scenarios.
#[derive(Clone, Copy, PartialEq)]
pub enum Breadth {
    /// Every part, on every scenario.
    Everything,
    /// Only the rules that a check covers, each on the scenarios that have such a check.
    Covered,
}

/// Makes `matrix` one with a variant for the whole skill, and one without each part that
/// `filters` name; none names all. `skill` is needed only where it has several.
pub fn dissect(
    matrix: &mut Matrix,
    skill: Option<&Utf8PathBuf>,
    filters: &[String],
    breadth: Breadth,
) -> Result<Dissection, Diagnostic> {
    let skill = choose(matrix, skill)?;
    let source = Source::read(&skill.file())?;
    let error = |message| Diagnostic::about(&source.path, message);
    let rules = Rulebook::of_file(&source.path, &matrix.scenarios)?.rules;
    let mut parts = parts(&source, &rules);
    if parts.is_empty() {
        return Err(error("there is nothing to drop; write the skill's rules first".into()));
    }
    let ids = Vec::from_iter(parts.iter().map(|part| &*part.id));
    let kept = matching("part", filters, &ids).map_err(error)?;
    parts.retain(|part| kept.contains(&part.id));

    let covering = |part: &Part| {
        let quotes = rules.iter().filter(|rule| rule.id == part.id).flat_map(|rule| &rule.quotes);
        Vec::from_iter(quotes.map(|quote| quote.scenario.clone()))
    };
    let users = match breadth {
        Breadth::Everything => {
            let users = matrix.scenarios.iter().filter(|it| staged_texts(it).contains(&skill));
            Vec::from_iter(users.map(|scenario| scenario.id.clone()))
        }
        Breadth::Covered => {
            parts.retain(|part| !covering(part).is_empty());
            parts.iter().flat_map(covering).unique().collect()
        }
    };
    if parts.is_empty() {
        return Err(error(
            "no check covers any of these parts; add `covers` to one, or leave out --covered"
                .into(),
        ));
    }
    matrix.select(&users, &[])?;
    let whole = Variant::new(Dissection::WHOLE, VariantSource::WorkingTree, false);
    let without = |part: &Part| {
        let source = VariantSource::Edited { dir: skill.dir.clone(), text: part.rest.clone() };
        let scenarios = (breadth == Breadth::Covered).then(|| matrix.with_controls(covering(part)));
        Variant { scenarios, ..Variant::new(&part.variant, source, true) }
    };

    matrix.variants = [whole].into_iter().chain(parts.iter().map(without)).collect();
    matrix.scenarios.iter_mut().for_each(|scenario| scenario.pressures.clear());
    // Rates that stopped early are biased, and these are to be compared.
    matrix.early_stop = false;
    Ok(Dissection { skill, parts })
}

/// What a scenario tests: its skill or command and its instructions, or else its whole plugin. The
/// `dir` of anything but a skill is its file.
fn tested_texts(scenario: &Scenario) -> Vec<Skill> {
    let staging = scenario.staging.clone();
    let instructions = staging.instructions.map(of_file);
    let whole_plugin = staging.plugin.iter().filter(|_| scenario.skill.is_none());
    let skills = scenario.skill.iter().chain(whole_plugin.flat_map(Plugin::entry_points));
    skills.cloned().chain(instructions).collect()
}

/// The same, with the files that those refer to, the rest of its plugin, and its neighbours.
fn staged_texts(scenario: &Scenario) -> Vec<Skill> {
    let staging = scenario.staging.clone();
    let of_plugin = staging.plugin.iter().flat_map(Plugin::entry_points).cloned();
    let referred = rule_files(scenario.skill.as_ref(), &staging).into_iter().map(of_file);
    let all = tested_texts(scenario).into_iter().chain(of_plugin).chain(staging.neighbours.clone());
    all.chain(referred).unique_by(Skill::file).collect()
}

fn of_file(file: Utf8PathBuf) -> Skill {
    Skill { name: file.file_name().unwrap_or_default().into(), dir: file }
}

fn choose(matrix: &Matrix, path: Option<&Utf8PathBuf>) -> Result<Skill, Diagnostic> {
    let texts = if path.is_some() { staged_texts } else { tested_texts };
    let mut skills = Vec::from_iter(matrix.scenarios.iter().flat_map(texts));
    skills.sort_by(|a, b| a.dir.cmp(&b.dir));
    skills.dedup();
    let all = Vec::from_iter(skills.iter().map(|skill| skill.dir.as_str())).join(", ");
    if let Some(path) = path {
        let file = if path.is_file() { path.clone() } else { Skill::load(path)?.file() };
        skills
            .retain(|skill| skill.file().canonicalize_utf8().ok() == file.canonicalize_utf8().ok());
    }
    let message = match &skills[..] {
        [skill] => return Ok(skill.clone()),
        _ if all.is_empty() => "no scenario has a skill to take apart; give one `skill`".into(),
        _ => format!("name one of the scenarios' skills with --skill: {all}"),
    };
    Err(Diagnostic::about(&matrix.path, message))
}

/// The sections, the rules, and the other parts that a check quotes. The front matter is never
/// dropped, since no host would offer the skill without it.
fn parts(source: &Arc<Source>, rules: &[WrittenRule]) -> Vec<Part> {
    let part = |TextPart { id, kind, line, span }| {
        let dropped = source.text[Range::clone(&span)].trim_start();
        let words = match kind {
            PartKind::FrontMatter => return None,
            PartKind::Section => dropped.lines().next().unwrap_or(dropped),
            PartKind::Item => dropped,
            PartKind::Paragraph { .. } => rules.iter().any(|it| it.id == id).then_some(dropped)?,
        };
        Some(Part {
            variant: format!("without-{id}"),
            text: Vec::from_iter(words.split_whitespace()).join(" "),
            rest: [&source.text[..span.start], &source.text[span.end..]].concat(),
            id,
            line,
        })
    };
    text_parts(source).into_iter().filter_map(part).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FRONT: &str = "---\ndescription: d\ntags:\n- a\n---\n";

    fn of(body: &str) -> Vec<Part> {
        parts(&Source::new("SKILL.md", &format!("{FRONT}{body}")), &[])
    }

    fn rests(body: &str) -> Vec<String> {
        let rest = |part: &Part| format!("{}: {}", part.id, &part.rest[FRONT.len()..]);
        of(body).iter().map(rest).collect()
    }

    #[test]
    fn a_section_takes_its_subsections_and_a_title_does_not() {
        assert_eq!(
            rests("# T\nt\n## A\na\n### B\nb\n## C\nc"),
            [
                "section-1: ## A\na\n### B\nb\n## C\nc",
                "section-2: # T\nt\n## C\nc",
                "section-3: # T\nt\n## A\na\n## C\nc",
                "section-4: # T\nt\n## A\na\n### B\nb\n",
            ]
        );
        assert_eq!(rests("# T\n\n## A\na"), ["section-1: # T\n\n"]);
    }

    #[test]
    fn a_rule_takes_its_own_lines_and_leaves_the_break_after_it() {
        assert_eq!(
            rests("1. a\n   - b\n   - c\n2. d\n   é\n\nEnd.")[1..],
            [
                "rule-1: 2. d\n   é\n\nEnd.",
                "rule-2: 1. a\n   - c\n2. d\n   é\n\nEnd.",
                "rule-3: 1. a\n   - b\n2. d\n   é\n\nEnd.",
                "rule-4: 1. a\n   - b\n   - c\n\nEnd.",
            ]
        );
    }

    #[test]
    fn code_holds_no_parts_and_lines_count_from_the_top_of_the_file() {
        let parts = of("\r\nHi.\r\n```\r\n# no\r\n- no\r\n```\r\n- Ask\r\n  first.\r\n");
        let found = Vec::from_iter(parts.iter().map(|part| (part.line, &*part.text)));
        assert_eq!(found, [(7, "Hi."), (12, "- Ask first.")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn every_part_drops_something_and_keeps_the_front_matter(
            body in "(#|- |1\\. |> |\t|  |é|\n|\n\n|```|---){0,24}"
        ) {
            for Part { rest, .. } in of(&body) {
                prop_assert!(rest.starts_with(FRONT) && rest.len() < FRONT.len() + body.len());
            }
        }
    }
}
