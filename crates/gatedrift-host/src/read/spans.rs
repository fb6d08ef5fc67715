//! Divides an attempt's stream among its turns.

use std::collections::BTreeMap;

use gatedrift_archive::{Ending, Turn};

use super::TurnOutput;

/// One turn's part of the stream.
#[derive(Clone, Copy, Debug)]
pub struct TurnSpan<'a> {
    /// Where its `output` starts.
    pub start: u64,
    pub output: TurnOutput<'a>,
    /// What the host printed just before, when it was asked to compact its context.
    pub compaction: Option<TurnOutput<'a>>,
}

impl<'a> TurnSpan<'a> {
    /// One for each turn, and then one for any rest that no finished turn accounts for.
    pub fn all(stream: &'a [u8], turns: &'a [Turn]) -> Vec<Self> {
        static NO_EXTRAS: BTreeMap<String, String> = BTreeMap::new();
        let mut start = 0;
        let mut take = |end: u64, ending, extras| {
            let end = usize::try_from(end).unwrap_or(usize::MAX).clamp(start, stream.len());
            let from = std::mem::replace(&mut start, end);
            (from as u64, TurnOutput { stdout: &stream[from..end], ending, extras })
        };
        let mut spans = Vec::new();
        for turn in turns {
            let compaction = turn.compaction.as_ref();
            let compaction =
                compaction.map(|it| take(it.stream_end, Ending::Exit(0), &it.extras).1);
            let (start, output) = take(turn.stream_end, turn.ending, &turn.extras);
            spans.push(Self { start, output, compaction });
        }
        let (start, output) = take(u64::MAX, Ending::Interrupted, &NO_EXTRAS);
        spans.extend((!output.stdout.is_empty()).then_some(Self {
            start,
            output,
            compaction: None,
        }));
        spans
    }
}
