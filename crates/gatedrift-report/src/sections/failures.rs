//! The first few failures, for a short report.

use gatedrift_assess::reason::Reason;
use gatedrift_assess::{Cell, Graded};

use crate::batch::Batch;
use crate::document::{Block, Item, Section, Style, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::report::{Report, grouped};
use crate::words::InWords;

/// How many failing cells are explained. Advisory ones get less room, since they decide nothing.
const COUNTED: usize = 6;
const ADVISORY: usize = 1;
/// The most characters shown of a check's pattern.
const PATTERN: usize = 70;

pub(super) fn first_few(report: &Report<'_>) -> Option<Section> {
    let batches = report.batches();
    let cells = batches.iter().flat_map(|batch| batch.cells.iter().map(move |cell| (batch, cell)));
    let (advisory, counted): (Vec<_>, Vec<_>) =
        cells.filter(|(_, cell)| cell.counts.failed > 0).partition(|(_, cell)| cell.advisory);
    let total = counted.len() + advisory.len();
    let room = if counted.is_empty() { ADVISORY } else { COUNTED };
    let shown = counted.into_iter().chain(advisory).take(room);
    let items = shown.filter_map(|(batch, cell)| failure(batch, cell));
    let more = total.checked_sub(room).filter(|more| *more > 0);
    let more = more.map(|more| format!("Trials failed in {} too.", count(more, "other cell")));
    Section::new("Failures", [Block::list(items), Block::Note(more.unwrap_or_default())])
}

/// What the check is for, then what the agent did, and only then the pattern.
fn failure(batch: &Batch<'_>, cell: &Cell) -> Option<Item> {
    let reasons = grouped(cell.failures(), |graded| graded.evidence.words());
    let (why, trials): &(String, Vec<&Graded>) =
        reasons.iter().rev().max_by_key(|(_, it)| it.len())?;
    let indices = Vec::from_iter(trials.iter().map(|graded| graded.index));
    let name = literal(format_args!("{}/{}", cell.scenario, cell.check));
    let about = cell.description.as_ref().map(|description| plain(": ").plain(description));
    let heading = toned(Tone::Bad, "failed").plain(" ").then(name).plain(" on ");
    let heading = heading.then(batch.column.label()).then(about.unwrap_or_default());

    let lead = plain(format_args!("In {}", figures::trials(&indices)));
    let last_words = batch.trial(indices[0]).and_then(|trial| trial.last_words.as_ref());
    let mut lines = match (trials[0].evidence.as_deref(), last_words) {
        // The pattern alone shows nothing of what the agent did.
        (Some(Reason::NotSaid { pattern, .. }), Some(words)) => {
            let end = if pattern.chars().count() > PATTERN { '…' } else { '/' };
            let ending = match indices[..] {
                [first, _, ..] => format!(" it was not said. Trial {first} ended with: "),
                _ => " the agent ended with: ".into(),
            };
            let pattern = format!("/{pattern:.PATTERN$}{end}");
            vec![lead.plain(ending).literal(words), plain("It had to say ").literal(pattern)]
        }
        _ => vec![lead.plain(": ").literal(why)],
    };
    lines.extend(trials[0].dir.iter().map(|dir| Text::default().styled(Style::Folder, dir)));
    Some(Item { text: heading, children: lines.into_iter().map(Into::into).collect() })
}
