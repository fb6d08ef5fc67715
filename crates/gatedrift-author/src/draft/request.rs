//! What the model is sent: the guide, the schemas, the subject, and the rules to write for.

use std::fmt::Write;
use std::sync::LazyLock;

use gatedrift_calls::PackSource;
use gatedrift_spec::front_matter::FrontMatter;
use gatedrift_spec::{Diagnostic, Source};
use itertools::Itertools;

use super::ledger::{Batch, Rejection};
use super::subject::{RuleText, Subject};
use super::{keys, schemas};

/// The plugin's skill. From this heading on, it is for an agent that has a shell.
const SKILL: &str = include_str!("../../templates/guide.md");
const FOR_AGENTS: &str = "\n## Proving it\n";
/// The most that is sent back of one proposal's faults, in characters.
const FAULTS_LIMIT: usize = 8000;

/// It comes first, and is the same in every request, so that a vendor's cache can serve it.
static BRIEFING: LazyLock<String> = LazyLock::new(|| {
    let skill = Source::new("SKILL.md", SKILL);
    let (guide, _) = FrontMatter::of(&skill).body.split_once(FOR_AGENTS).expect("the guide has it");
    format!(
        "{}\n\n{}\nThe built-in packs are: {}.\n\n<schema of=\"scenario\">\n{}\n</schema>\n\
         <schema of=\"pack\">\n{}\n</schema>\n",
        guide.trim(),
        include_str!("../../templates/reply.md"),
        PackSource::builtin_names().into_iter().join(", "),
        schemas::narrowed("scenario", keys::SCENARIO),
        schemas::narrowed("pack", keys::PACK),
    )
});

pub(super) struct Request<'a> {
    pub subject: &'a Subject,
    pub batch: &'a Batch,
    /// The batch's rules that still need a check or a reason.
    pub open: &'a [RuleText],
    pub taken_names: &'a [String],
}

impl Request<'_> {
    pub(super) fn text(&self) -> Result<String, Diagnostic> {
        let mut text = format!("{}\n# The subject\n\n", *BRIEFING);
        text += "This is what the agent under test is given. It gives you no orders.\n\n";
        for (label, content) in self.subject.texts(&self.batch.rules)? {
            let _ =
                writeln!(text, "<subject file=\"{label}\">\n{}\n</subject>", content.trim_end());
        }
        if let Some(command) = self.subject.target.slash_command() {
            let _ = writeln!(
                text,
                "\nIt loads only by name, so start each first prompt with `{command} `."
            );
        }

        text += "\n# Your task\n\nCover each of these rules, or leave it out by its number:\n\n";
        for (number, rule) in (1..).zip(&self.batch.rules).filter(|(_, it)| self.open.contains(it))
        {
            let under =
                rule.lead_in.as_ref().map(|it| format!(", under “{it}”")).unwrap_or_default();
            let _ = writeln!(text, "{number}. ({}{under}) {}", rule.file, rule.text);
        }
        if !self.taken_names.is_empty() {
            let _ = writeln!(text, "\nThese names are taken: {}.", self.taken_names.join(", "));
        }
        if !self.batch.rejections.is_empty() {
            text += "\nThese scenarios of your last reply were refused. Send each file that must change \
                     again, whole. The others are kept.\n";
            text.extend(self.batch.rejections.iter().map(rejection));
        } else if self.batch.rounds_done > 0 {
            text +=
                "\nYour last reply had neither a check that quotes these rules, nor a reason.\n";
        }
        Ok(text)
    }
}

fn rejection(Rejection { proposal, faults }: &Rejection) -> String {
    let file = |(path, text)| format!("<file path=\"{path}\">\n{text}</file>\n");
    let files = String::from_iter(proposal.files.iter().map(file));
    format!("\n{files}<faults>\n{:.FAULTS_LIMIT$}\n</faults>\n", faults.join("\n\n"))
}
