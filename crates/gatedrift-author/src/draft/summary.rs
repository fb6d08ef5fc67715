//! What a draft came to.

use std::fmt;

use camino::Utf8PathBuf;
use gatedrift_report::count;

use super::ledger::{Ledger, LeftOut};
use super::subject::{Cover, Standing};

/// How much of a rule is shown, in characters.
const SHOWN: usize = 80;

/// Its `Display` lists the files, and each rule that has no proven check.
pub struct DraftSummary {
    /// Why it stopped before the end.
    pub stopped: Option<String>,
    pub(super) out: Utf8PathBuf,
    pub(super) ledger: Ledger,
    pub(super) rules: Vec<Standing>,
}

impl DraftSummary {
    /// Whether the model was asked for checks, and gave none that was sound.
    pub fn is_fruitless(&self) -> bool {
        self.ledger.written.is_empty() && self.ledger.left_out.iter().any(|it| it.reason.is_none())
    }

    pub fn wrote_scenarios(&self) -> bool {
        !self.ledger.written.is_empty()
    }

    fn why_uncovered(&self, standing: &Standing) -> &str {
        match self.ledger.left_out.iter().find(|it| it.rule == standing.rule) {
            Some(LeftOut { reason: Some(reason), .. }) => reason,
            Some(_) => "No sound scenario covered it before the rounds ran out.",
            None => "The draft stopped before it was done.",
        }
    }
}

impl fmt::Display for DraftSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ledger { written, refused, costs, .. } = &self.ledger;
        written.iter().try_for_each(|path| writeln!(f, "wrote    {}", self.out.join(path)))?;
        refused.iter().try_for_each(|(name, fault)| writeln!(f, "refused  {name}: {fault}"))?;

        let with = |cover| self.rules.iter().filter(move |it| it.cover == cover);
        for (heading, cover) in
            [("Unproven, with only a judged check:", Cover::Judged), ("Left out:", Cover::None)]
        {
            with(cover).take(1).try_for_each(|_| writeln!(f, "\n{heading}"))?;
            for standing @ Standing { rule, line, .. } in with(cover) {
                let more = if rule.text.chars().count() > SHOWN { "…" } else { "" };
                writeln!(f, "  {}:{line}  {:.SHOWN$}{more}", rule.file, rule.text)?;
                if cover == Cover::None {
                    writeln!(f, "      {}", self.why_uncovered(standing))?;
                }
            }
        }

        let [mechanical, judged, none] =
            [Cover::Mechanical, Cover::Judged, Cover::None].map(|it| with(it).count());
        let rules = count(self.rules.len(), "rule");
        writeln!(
            f,
            "\n{rules}: {mechanical} with a mechanical check, {judged} only judged, {none} left out."
        )?;
        let requests = count(costs.len(), "request");
        match costs.iter().copied().sum::<Option<f64>>() {
            _ if costs.is_empty() => writeln!(f, "No request was made."),
            Some(usd) => writeln!(f, "It took {requests}, for ${usd:.2}."),
            None => writeln!(f, "It took {requests}, whose cost the tier did not report in full."),
        }
    }
}
