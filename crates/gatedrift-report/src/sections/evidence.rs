//! Why trials failed, or could not be decided, and where to look.

use camino::Utf8PathBuf;
use gatedrift_assess::{Cell, Grade, Graded, Status};

use crate::batch::Batch;
use crate::document::{Block, Item, Section, Style, Text, literal, plain};
use crate::figures::{self, count};
use crate::report::{Report, grouped};
use crate::words::InWords;

/// How many different reasons are shown for one cell, or one scenario's invalid trials.
const REASONS: usize = 5;

/// One trial's reason.
struct Explained<'a> {
    index: u32,
    why: String,
    dir: Option<&'a Utf8PathBuf>,
}

pub(super) fn failures(report: &Report<'_>) -> Option<Section> {
    let counts = |cell: &Cell| !cell.advisory && cell.counts.failed > 0;
    let item = |batch: &Batch<'_>| {
        let mut children: Vec<Item> =
            batch.cells.iter().flat_map(|cell| batch.failures(cell)).collect();
        let last_words =
            batch.trials.iter().find_map(|t| Some((t.id.index, t.last_words.as_ref()?)));
        if let Some((index, words)) = last_words.filter(|_| batch.cells.iter().any(counts)) {
            children.push(plain(format_args!("Trial {index} ended: ")).literal(words).into());
        }
        batch.item(children)
    };
    Section::new("Failures", [Block::list(report.batches().iter().filter_map(item))])
}

/// Trials that never ran are not here: they are under what was not measured.
pub(super) fn undecided(report: &Report<'_>) -> Option<Section> {
    let item = |batch: &Batch<'_>| {
        let mut children = Vec::new();
        for status in [Status::Invalid, Status::Truncated] {
            let trials = batch.trials.iter().filter(|trial| trial.status == status);
            let reasons = trials.map(|trial| Explained {
                index: trial.id.index,
                why: trial.reason.words(),
                dir: trial.dir.as_ref(),
            });
            children.extend(explain(&plain(status), reasons));
        }
        for cell in batch.cells {
            let valid = |index| batch.trial(index).is_some_and(|t| t.status == Status::Valid);
            let unknown =
                cell.trials.iter().filter(|t| t.grade == Grade::Unknown && valid(t.index));
            children.extend(batch.graded(cell, unknown));
        }
        batch.item(children)
    };
    Section::new("Undecided trials", [Block::list(report.batches().iter().filter_map(item))])
}

impl Batch<'_> {
    fn item(&self, children: Vec<Item>) -> Option<Item> {
        (!children.is_empty()).then(|| Item { text: self.title(), children })
    }

    /// What the check is for comes before why it failed.
    fn failures(&self, cell: &Cell) -> Vec<Item> {
        let reasons = self.graded(cell, cell.failures());
        match cell.description.as_ref().filter(|_| !reasons.is_empty()) {
            Some(description) => vec![Item { text: plain(description), children: reasons }],
            None => reasons,
        }
    }

    fn graded<'a>(&self, cell: &Cell, trials: impl Iterator<Item = &'a Graded>) -> Vec<Item> {
        let reasons = trials.map(|graded| Explained {
            index: graded.index,
            why: graded.evidence.words(),
            dir: graded.dir.as_ref().or_else(|| self.trial(graded.index)?.dir.as_ref()),
        });
        explain(&literal(&cell.check), reasons)
    }
}

/// An item for each different reason, with the folder of the first trial that had it.
fn explain<'a>(subject: &Text, reasons: impl Iterator<Item = Explained<'a>>) -> Vec<Item> {
    let mut groups = grouped(reasons, |reason| reason.why.clone());
    let rest = groups.split_off(groups.len().min(REASONS));
    let item = |(why, reasons): (String, Vec<Explained<'_>>)| {
        let indices: Vec<u32> = reasons.iter().map(|reason| reason.index).collect();
        let text = subject.clone().plain(format_args!(", {}: ", figures::trials(&indices)));
        let folder = reasons[0].dir.map(|dir| Text::default().styled(Style::Folder, dir).into());
        Item { text: text.literal(why), children: Vec::from_iter(folder) }
    };
    let more = rest.iter().map(|(_, reasons)| reasons.len()).sum();
    let more = (more > 0).then(|| {
        let text = format!(": other reasons in {}; --json lists them all", count(more, "trial"));
        subject.clone().plain(text).into()
    });
    groups.into_iter().map(item).chain(more).collect()
}
