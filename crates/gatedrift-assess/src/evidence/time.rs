//! When something happened, more finely than the order of a transcript's steps.

/// A step, or a moment between it and the step before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time {
    step: usize,
    /// How many bytes of the stream came before it.
    offset: u64,
    /// Its place in the trace. What was traced at an offset came before the line that starts there.
    seq: u32,
}

impl Time {
    /// After everything that happened.
    pub(crate) const NEVER: Self = Self::of_step(usize::MAX);

    pub(crate) const fn of_step(step: usize) -> Self {
        Self { step, offset: u64::MAX, seq: u32::MAX }
    }

    /// A line of plain text that was printed before `next_step`.
    pub(crate) fn of_line(next_step: usize, offset: u64) -> Self {
        Self { step: next_step, offset, seq: u32::MAX }
    }

    /// Stays the same moment when a step is inserted.
    pub(super) fn make_room_at(&mut self, index: usize) {
        self.step = self.step.saturating_add((self.step >= index).into());
    }

    /// The end of a program, before `next_step`.
    pub(super) fn of_exit(next_step: usize, offset: u64, seq: u32) -> Self {
        Self { step: next_step, offset, seq }
    }
}
