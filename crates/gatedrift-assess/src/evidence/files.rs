//! Completes a transcript's edits and reads with what only the project's files can tell.

use gatedrift_archive::trace::FileGlobs;
use gatedrift_archive::{Archive, Evidence, Tree};

use super::by_products::{self, Project};
use super::file_step::ReadStep;
use super::parse::ParsedAttempt;
use super::paths::PathNames;
use super::reads;
use super::scenario::PlannedScenario;
use super::transcript::{StepKind, Transcript, TranscriptStep};

pub(super) fn complete(
    parsed: &mut ParsedAttempt,
    evidence: &Evidence,
    planned: &PlannedScenario,
    archive: &Archive,
) {
    let watched = FileGlobs::new(evidence.trace.scope.iter().flat_map(|it| &it.watchlist.reads));
    let transcript = &mut parsed.transcript;
    if !watched.is_empty()
        && let Some(names) = PathNames::new(&evidence.trace)
    {
        let missed = reads::missed_outside(&transcript.steps, &names, &watched);
        add_reads(transcript, missed);
    }
    let may_have_read = !watched.is_empty() && reads::git_may_have_printed(&transcript.steps);
    // The fixture can be large, and most attempts do not need it.
    if !may_have_read && !by_products::has_candidates(&transcript.steps) {
        return;
    }
    let unknown = Tree::default();
    let fixture = planned.fixture(archive).unwrap_or(&unknown);
    let set_up =
        planned.scenario.setups().next().and_then(|_| archive.after_setup(evidence, fixture).ok());
    let start = set_up.as_ref().unwrap_or(fixture);

    let committed = parsed.activity.edits.iter().filter(|edit| edit.is_committed);
    let committed = committed.map(|edit| edit.path.clone()).collect();
    let end = |path: &str| evidence.written(path).or_else(|| start.get(path).cloned());
    by_products::mark(&mut transcript.steps, &Project { start, end: &end, committed: &committed });
    if may_have_read {
        let shown = reads::through_git(&transcript.steps, start, &watched);
        add_reads(transcript, shown);
    }
}

/// Each read goes after the step that has its index.
fn add_reads(transcript: &mut Transcript, mut reads: Vec<(usize, ReadStep)>) {
    reads.sort_by_key(|(index, _)| *index);
    for (index, read) in reads.into_iter().rev() {
        let (TranscriptStep { turn, offset, .. }, kind) =
            (&transcript.steps[index], StepKind::Read(read));
        transcript.insert(index + 1, TranscriptStep { turn: *turn, offset: *offset, kind });
    }
}
