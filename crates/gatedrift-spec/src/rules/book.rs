//! Puts each check beside the rules that it quotes.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::files::{rule_files, search_order};
use super::parts::PartKind;
use super::quote::RuleFile;
use crate::model::Scenario;
use crate::source::{Diagnostic, Source};

#[derive(Clone, Debug, Default)]
pub struct Rulebook {
    /// By file, and then in the file's order.
    pub rules: Vec<WrittenRule>,
    /// The quotes that no file of their scenario has.
    pub lost: Vec<Quote>,
}

/// A list item, a paragraph that gives an order, or any other part that a check quotes.
#[derive(Clone, Debug)]
pub struct WrittenRule {
    pub file: Utf8PathBuf,
    /// The name of its part, as `ablate --part` takes it.
    pub id: String,
    pub line: usize,
    /// On one line, and without the rules that are nested in it.
    pub text: String,
    /// At most one for each check.
    pub quotes: Vec<Quote>,
}

/// One entry of a check's `covers`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub scenario: String,
    pub check: String,
    pub words: String,
    /// How many different rules have these words. A rule that is given twice counts once.
    pub places: usize,
}

impl Scenario {
    /// Whether any of its checks has `covers`.
    pub(crate) fn quotes_rules(&self) -> bool {
        self.checks.iter().any(|check| !check.covers.is_empty())
    }
}

impl Rulebook {
    /// The rules of all that the scenarios test, and of any other file that they quote.
    pub fn of(scenarios: &[Scenario]) -> Result<Self, Diagnostic> {
        let subjects = scenarios.iter().map(|it| (it.skill.as_ref(), &it.staging)).dedup();
        let tested = subjects.flat_map(|(skill, staging)| rule_files(skill, staging));
        let quoting = Quoting::of(scenarios)?;
        let quoted = Vec::from_iter(quoting.quotes.keys().map(|(file, _)| file.clone()).sorted());
        quoting.into_rulebook(tested.chain(quoted).unique())
    }

    /// The rules of one file, whether or not a scenario tests it.
    pub fn of_file(file: &Utf8Path, scenarios: &[Scenario]) -> Result<Self, Diagnostic> {
        Quoting::of(scenarios)?.into_rulebook([file.to_owned()])
    }
}

/// A part, by its file's real path and its position there. `CLAUDE.md` is often a link.
type PartKey = (Utf8PathBuf, usize);

#[derive(Default)]
struct Quoting {
    files: HashMap<Utf8PathBuf, RuleFile>,
    quotes: HashMap<PartKey, Vec<Quote>>,
    lost: Vec<Quote>,
}

fn real(file: &Utf8Path) -> Utf8PathBuf {
    file.canonicalize_utf8().unwrap_or_else(|_| file.into())
}

impl Quoting {
    fn of(scenarios: &[Scenario]) -> Result<Self, Diagnostic> {
        let mut quoting = Self::default();
        for scenario in scenarios.iter().filter(|it| it.quotes_rules()) {
            let files = search_order(scenario);
            for check in &scenario.checks {
                for words in &check.covers {
                    let (parts, places) = quoting.locate(words, &files)?;
                    let quote = Quote {
                        scenario: scenario.id.clone(),
                        check: check.id.clone(),
                        words: words.clone(),
                        places,
                    };
                    quoting.add(quote, parts);
                }
            }
        }
        Ok(quoting)
    }

    fn add(&mut self, quote: Quote, parts: Vec<PartKey>) {
        for part in parts {
            let quotes = self.quotes.entry(part).or_default();
            if quotes
                .last()
                .is_none_or(|it| (&it.scenario, &it.check) != (&quote.scenario, &quote.check))
            {
                quotes.push(quote.clone());
            }
        }
        self.lost.extend((quote.places == 0).then_some(quote));
    }

    fn read(&mut self, real: &Utf8Path) -> Result<&RuleFile, Diagnostic> {
        Ok(match self.files.entry(real.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(RuleFile::new(Source::read(real)?)),
        })
    }

    /// The parts that have the words, in the first group of files that has them at all, and how many
    /// different rules those are. The body goes before the description, a rule before a heading or an
    /// example, and a whole rule before a piece of one.
    fn locate(
        &mut self,
        words: &str,
        groups: &[Vec<Utf8PathBuf>],
    ) -> Result<(Vec<PartKey>, usize), Diagnostic> {
        let mut found = Vec::new();
        for group in groups {
            for path in group.iter().map(|path| real(path)) {
                let file = self.read(&path)?;
                for occurrence in file.find(words) {
                    let parts = occurrence.parts.iter().copied();
                    let is_in_body =
                        parts.clone().all(|it| file.parts[it].kind != PartKind::FrontMatter);
                    let is_in_a_rule = parts.clone().any(|it| file.parts[it].is_rule());
                    let keys = Vec::from_iter(parts.map(|part| (path.clone(), part)));
                    found.push(((is_in_body, is_in_a_rule, occurrence.is_whole), keys));
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        let best = found.into_iter().max_set_by_key(|(rank, _)| *rank);
        let is_one_rule = best.first().is_some_and(|((.., is_whole), _)| *is_whole);
        let places = BTreeSet::from_iter(best.into_iter().map(|(_, parts)| parts));
        let count = if is_one_rule { 1 } else { places.len() };
        Ok((places.into_iter().flatten().collect(), count))
    }

    fn into_rulebook(
        mut self,
        files: impl IntoIterator<Item = Utf8PathBuf>,
    ) -> Result<Rulebook, Diagnostic> {
        let (mut quotes, mut rules) = (std::mem::take(&mut self.quotes), Vec::new());
        for path in files.into_iter().unique_by(|path| real(path)) {
            let real = real(&path);
            let file = self.read(&real)?;
            for (position, part) in file.parts.iter().enumerate() {
                let quotes = quotes.remove(&(real.clone(), position)).unwrap_or_default();
                if part.is_rule() || !quotes.is_empty() {
                    let (id, line, text) = (part.id.clone(), part.line, file.own_text(position));
                    rules.push(WrittenRule { file: path.clone(), id, line, text, quotes });
                }
            }
        }
        Ok(Rulebook { rules, lost: self.lost })
    }
}
