//! The budget of a jq program: steps, stack, the size of what it builds, and time.
//!
//! jaq has no budget of its own. It does ask for its lookup table at every step, which is where
//! we count; and programs are rewritten so that each value that they build is weighed.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::time::Instant;

use jaq_core::data::HasLut;
use jaq_core::native::{Fun, bome, v};
use jaq_core::{DataT, Lut, Native};
use jaq_json::{Num, Val};

/// Far more than the program may use, since dropping what it has built recurses too.
pub(super) const STACK_BYTES: usize = 256 << 20;
const USABLE_STACK_BYTES: usize = 8 << 20;
const STEPS: usize = 500_000;
/// In units of one value, or of `UNIT_BYTES` of text.
const WEIGHT: usize = 2_000_000;
const UNIT_BYTES: usize = 32;
/// The most text that one operation may take apart, since each piece costs far more than a byte.
const LONGEST_SPLIT: usize = 256 << 10;

// No program can spell these names, and so none can redefine them.
pub(super) const WEIGH: &str = "!weigh";
pub(super) const MULTIPLY: &str = "!multiply";
pub(super) const DIVIDE: &str = "!divide";
pub(super) const SPLITS: &str = "!splits";

pub(super) struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Meter<'a>;
}

pub(super) struct Meter<'a> {
    lut: &'a Lut<Metered>,
    steps: Cell<usize>,
    weight: Cell<usize>,
    stack_start: usize,
    deadline: Instant,
}

impl<'a> HasLut<'a, Metered> for &'a Meter<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        spend(&self.steps, 1);
        let deep = stack_position().abs_diff(self.stack_start) > USABLE_STACK_BYTES;
        if deep || Instant::now() > self.deadline {
            stop();
        }
        self.lut
    }
}

impl<'a> Meter<'a> {
    pub(super) fn new(lut: &'a Lut<Metered>, deadline: Instant) -> Self {
        let (steps, weight) = (STEPS.into(), WEIGHT.into());
        Self { lut, steps, weight, stack_start: stack_position(), deadline }
    }

    /// Shared parts count once for each use, as they would when printed.
    pub(super) fn weigh(&self, value: &Val) {
        let own = match value {
            Val::TStr(text) | Val::BStr(text) => text.len() / UNIT_BYTES,
            Val::Num(Num::BigInt(number)) => number.bits() as usize,
            _ => 0,
        };
        spend(&self.weight, own + 1);
        match value {
            Val::Arr(items) => items.iter().for_each(|item| self.weigh(item)),
            Val::Obj(map) => map.iter().flat_map(<[_; 2]>::from).for_each(|v| self.weigh(v)),
            _ => {}
        }
    }

    /// A text times a number has to be paid for in advance.
    fn weigh_product(&self, text: &Val, count: &Val) {
        let (Val::TStr(text) | Val::BStr(text), Val::Num(count)) = (text, count) else { return };
        let count = count.to_string().parse::<f64>().unwrap_or(f64::MAX) as usize;
        spend(&self.weight, text.len().saturating_mul(count) / UNIT_BYTES);
    }
}

/// Each group of a regex gives a piece for each match.
fn check_split(text: &Val, pattern: &Val) {
    let groups = bytes(pattern).iter().filter(|byte| **byte == b'(').count();
    if bytes(text).len().saturating_mul(groups + 1) > LONGEST_SPLIT {
        stop();
    }
}

fn bytes(value: &Val) -> &[u8] {
    if let Val::TStr(text) | Val::BStr(text) = value { text } else { &[] }
}

fn spend(account: &Cell<usize>, amount: usize) {
    account.set(account.get().checked_sub(amount).unwrap_or_else(|| stop()));
}

/// Ends the program's thread. Unlike an error it cannot be caught by `try`, and unlike a panic
/// it prints nothing.
fn stop() -> ! {
    resume_unwind(Box::new(()))
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// The functions that rewritten programs call.
pub(super) fn functions() -> [Fun<Metered>; 4] {
    let weigh = Native::<Metered>::new(|(ctx, value)| {
        ctx.data().weigh(&value);
        bome(Ok(value))
    });
    let weigh = weigh
        .with_paths(|(_, located)| Box::new(std::iter::once(Ok(located))))
        .with_update(|(_, value), update| update(value));
    let multiply = Native::<Metered>::new(|(mut ctx, _)| {
        let (right, left) = (ctx.pop_var(), ctx.pop_var());
        ctx.data().weigh_product(&left, &right);
        ctx.data().weigh_product(&right, &left);
        bome(left * right)
    });
    let divide = Native::<Metered>::new(|(mut ctx, _)| {
        let (right, left) = (ctx.pop_var(), ctx.pop_var());
        check_split(&left, &Val::Null);
        bome(left / right)
    });
    let splits = Native::<Metered>::new(|(mut ctx, text)| {
        check_split(&text, &ctx.pop_var());
        bome(Ok(text))
    });
    [
        (WEIGH, v(0), weigh),
        (MULTIPLY, v(2), multiply),
        (DIVIDE, v(2), divide),
        (SPLITS, v(1), splits),
    ]
}
