//! What scripted samples showed of their scenarios' checks.

use gatedrift_assess::calibration::{CheckProof, Proof, ProofState, TriedSample};
use gatedrift_assess::{CheckNote, Grade};
use gatedrift_spec::Diagnostics;
use serde_json::json;

use crate::document::{Block, Item, Section, Text, Tone, literal, plain, toned};
use crate::figures::count;
use crate::json::pretty_json;
use crate::screen::Screen;
use crate::words::InWords;

/// The version of `calibrate --json` on scenarios.
const FORMAT: u32 = 1;

impl InWords for ProofState {
    fn words(&self) -> String {
        String::from(match self {
            Self::Proven => "proven",
            Self::NeverBroken => "no sample breaks it",
            Self::NeverPassed => "no sample passes it",
            Self::Contradicted => "a sample disagrees with it",
            Self::NeedsJudge => "needs a judge",
            Self::NotTried => "samples not run",
        })
    }
}

/// Why a sample did not match, a sentence each.
pub fn sample_faults(sample: &TriedSample) -> Vec<String> {
    let disagreement = |CheckNote { check, grade, why, .. }: &CheckNote| match grade {
        Grade::Failed => format!("it breaks `{check}`, which is not in `breaks`: {}", why.words()),
        Grade::Unknown => format!("it leaves `{check}` unknown: {}", why.words()),
        Grade::Passed | Grade::NotApplicable => {
            format!("it must break `{check}`, and the grade is {grade}: {}", why.words())
        }
    };
    let invalid = sample.invalid.iter().map(|why| format!("it proves nothing: {}", why.words()));
    invalid.chain(sample.disagreements().map(disagreement)).collect()
}

/// Each sample that did not match, at its place in its file.
pub fn sample_mismatches(proof: &Proof) -> Diagnostics {
    let mut faults = Diagnostics::default();
    for sample in proof.samples.iter().filter(|sample| !sample.matched()) {
        let why = sample_faults(sample).join("; ");
        faults.push(sample.place.error(format!("{} does not match: {why}", name(sample))));
    }
    faults
}

fn name(sample: &TriedSample) -> String {
    format!("sample {} of {}", sample.number, sample.scenario)
}

pub fn proof(proof: &Proof) -> String {
    let mut screen = Screen::new("".into());
    let sections = [
        Section::new("Samples (scripted)", [Block::list(proof.samples.iter().map(sample))]),
        Section::new("Checks that are not proven", [Block::list(unproven(proof))]),
    ];
    sections.iter().flatten().for_each(|section| screen.section(section));
    screen.paragraph(&headline(proof));
    screen.finish()
}

fn sample(sample: &TriedSample) -> Item {
    let verdict = match sample.matched() {
        true => toned(Tone::Good, "ok").plain("       "),
        false => toned(Tone::Bad, "MISMATCH").plain(" "),
    };
    let tried = sample.breaks.iter().filter(|id| sample.untried().all(|it| it != *id));
    let tried = Vec::from_iter(tried.map(literal));
    let text = verdict.literal(format_args!("{} {}", sample.scenario, sample.number));
    let text =
        text.plain(if tried.is_empty() { "  breaks nothing" } else { "  breaks " }).list(tried);
    let untried = Vec::from_iter(sample.untried().map(String::as_str)).join(", ");
    let text =
        text.faint(if untried.is_empty() { untried } else { format!(" (not tried: {untried})") });
    let text =
        text.faint(sample.description.as_ref().map_or(String::new(), |it| format!("  {it}")));

    let mut lines = Vec::from_iter(sample_faults(sample).into_iter().map(plain));
    if !sample.matched() {
        lines.push(Text::default().faint(format_args!("{}:{}", sample.file, sample.line)));
    }
    Item { text, children: lines.into_iter().map(Item::from).collect() }
}

fn unproven(proof: &Proof) -> Vec<Text> {
    let line = |(state, label): (ProofState, &str)| {
        let name = |it: &CheckProof| literal(format_args!("{}/{}", it.scenario, it.check));
        let names = Vec::from_iter(proof.checks.iter().filter(|it| it.proof == state).map(name));
        (!names.is_empty()).then(|| plain(label).list(names))
    };
    let labels = [
        (ProofState::Contradicted, "a sample disagrees with: "),
        (ProofState::NeverBroken, "no sample breaks: "),
        (ProofState::NeverPassed, "no sample passes: "),
        (ProofState::NeedsJudge, "not tried without --judge: "),
    ];
    labels.into_iter().filter_map(line).collect()
}

fn headline(proof: &Proof) -> Text {
    let matched = proof.samples.iter().filter(|sample| sample.matched()).count();
    let proven = proof.checks.iter().filter(|it| it.proof == ProofState::Proven).count();
    let tone = if proof.all_matched() { Tone::Good } else { Tone::Bad };
    toned(tone, format!("{matched} of {} matched", count(proof.samples.len(), "sample")))
        .plain(format_args!(", and {proven} of {} proven.", count(proof.checks.len(), "check")))
}

pub fn proof_json(proof: &Proof) -> String {
    let sample = |sample: &TriedSample| {
        let grade = |note: &CheckNote| json!({"check": note.check, "grade": note.grade, "why": note.why.words()});
        let mut fields = json!(sample);
        fields["matched"] = sample.matched().into();
        fields["faults"] = sample_faults(sample).into();
        fields["checks"] = sample.checks.iter().map(grade).collect();
        fields
    };
    let samples = Vec::from_iter(proof.samples.iter().map(sample));
    pretty_json(&json!({"format": FORMAT, "samples": samples, "checks": proof.checks}))
}
