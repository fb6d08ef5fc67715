//! The budget of a jq program: steps, stack, the size of what it builds, and time.
//!
//! jaq has no budget of its own. It does ask for its lookup table at every step, which is where
//! we count; and programs are rewritten so that each value that they build is weighed.

use std::cell::Cell;
use std::mem::take;
use std::panic::resume_unwind;
use std::time::Instant;

use jaq_core::data::HasLut;
use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::native::{Fun, bome, v};
use jaq_core::ops::Math;
use jaq_core::path::{Opt, Part};
use jaq_core::{DataT, Lut, Native};
use jaq_json::{Num, Val};

/// Far more than the program may use, since dropping what it has built recurses too.
pub(super) const STACK_BYTES: usize = 256 << 20;
const USABLE_STACK_BYTES: usize = 8 << 20;
const STEPS: usize = 500_000;
/// In units of one value, or of `UNIT_BYTES` of text.
const WEIGHT: usize = 8_000_000;
const UNIT_BYTES: usize = 32;

// No program can spell these names, and so none can redefine them.
const WEIGH: &str = "!weigh";
const MULTIPLY: &str = "!multiply";
const OPERAND: &str = "$!operand";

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

    /// A text times a number is the one operation that has to be paid for in advance.
    fn weigh_product(&self, text: &Val, count: &Val) {
        let (Val::TStr(text) | Val::BStr(text), Val::Num(count)) = (text, count) else { return };
        let count = count.to_string().parse::<f64>().unwrap_or(f64::MAX) as usize;
        spend(&self.weight, text.len().saturating_mul(count) / UNIT_BYTES);
    }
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
pub(super) fn functions() -> [Fun<Metered>; 2] {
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
    [(WEIGH, v(0), weigh), (MULTIPLY, v(2), multiply)]
}

/// Rewrites a term to weigh what it builds, and to take a step for each value that it yields.
pub(super) fn instrument(term: &mut Term<&str>, natives: &[&str]) {
    if let Term::BinOp(target, BinaryOp::UpdateMath(op), operand) = term {
        let update = binary(Term::Id, BinaryOp::Math(*op), Term::Var(OPERAND));
        let update = binary(take(target), BinaryOp::Update, update);
        *term = binary(take(operand), BinaryOp::Pipe(Some(Pattern::Var(OPERAND))), update);
    }
    children(term).into_iter().for_each(|child| instrument(child, natives));
    let builds = match term {
        Term::BinOp(left, BinaryOp::Math(Math::Mul), right) => {
            *term = Term::Call(MULTIPLY, vec![take(left), take(right)]);
            true
        }
        Term::Str(_, parts) => {
            let inserts = parts.iter_mut().filter_map(insert);
            inserts.map(|insert| pipe(insert, Term::Call(WEIGH, Vec::new()))).count() > 0
        }
        Term::Path(_, path) => {
            let slices = path.0.iter().any(|(part, _)| is_slice(part));
            if slices || path.0.iter().any(|(part, _)| matches!(part, Part::Range(..))) {
                pipe(term, Term::Id);
            }
            slices
        }
        Term::Recurse => {
            pipe(term, Term::Id);
            false
        }
        Term::Call(name, _) => natives.contains(name),
        Term::BinOp(_, op, _) => matches!(
            op,
            BinaryOp::Math(_) | BinaryOp::Assign | BinaryOp::Update | BinaryOp::UpdateAlt
        ),
        _ => matches!(term, Term::Arr(_) | Term::Obj(_) | Term::Neg(_)),
    };
    if builds {
        pipe(term, Term::Call(WEIGH, Vec::new()));
    }
}

/// Rewrites the two paths on which gh's jq is more lenient than jaq: an index into a string,
/// and a slice of null.
pub(super) fn soften(term: &mut Term<&str>) {
    children(term).into_iter().for_each(soften);
    let Term::Path(_, path) = term else { return };
    let last = match path.0.last() {
        Some((Part::Index(index @ Term::Num(_)), Opt::Essential)) => {
            Term::Call("_at", vec![index.clone()])
        }
        Some(slice @ (Part::Range(from, to), _))
            if is_slice(&slice.0) && from.iter().chain(to).all(|t| matches!(t, Term::Num(_))) =>
        {
            let slice = jaq_core::path::Path(vec![slice.clone()]);
            Term::Call("_slice", vec![Term::Path(Term::Id.into(), slice)])
        }
        _ => return,
    };
    path.0.pop();
    if let Term::Path(subject, path) = term
        && path.0.is_empty()
    {
        *term = take(subject);
    }
    pipe(term, last);
}

fn is_slice<T>(part: &Part<T>) -> bool {
    matches!(part, Part::Range(from, to) if from.is_some() || to.is_some())
}

fn binary<S>(left: Term<S>, op: BinaryOp<S>, right: Term<S>) -> Term<S> {
    Term::BinOp(left.into(), op, right.into())
}

fn pipe<'s>(term: &mut Term<&'s str>, next: Term<&'s str>) {
    *term = binary(take(term), BinaryOp::Pipe(None), next);
}

fn insert<S>(part: &mut StrPart<S, Term<S>>) -> Option<&mut Term<S>> {
    if let StrPart::Term(term) = part { Some(term) } else { None }
}

fn children<S>(term: &mut Term<S>) -> Vec<&mut Term<S>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) => Vec::new(),
        Term::Str(_, parts) => parts.iter_mut().filter_map(insert).collect(),
        Term::Arr(items) => items.as_deref_mut().into_iter().collect(),
        Term::Obj(entries) => {
            entries.iter_mut().flat_map(|(key, value)| [key].into_iter().chain(value)).collect()
        }
        Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::BinOp(left, BinaryOp::Pipe(Some(pattern)), right) => {
            keys(pattern).into_iter().chain([&mut **left, right]).collect()
        }
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, source, pattern, steps) => {
            keys(pattern).into_iter().chain([&mut **source]).chain(steps).collect()
        }
        Term::TryCatch(body, handler) => {
            [&mut **body].into_iter().chain(handler.as_deref_mut()).collect()
        }
        Term::IfThenElse(branches, otherwise) => {
            let branches = branches.iter_mut().flat_map(|(condition, then)| [condition, then]);
            branches.chain(otherwise.as_deref_mut()).collect()
        }
        Term::Def(defs, rest) => {
            defs.iter_mut().map(|d| &mut d.body).chain([&mut **rest]).collect()
        }
        Term::Call(_, args) => args.iter_mut().collect(),
        Term::Path(subject, path) => {
            let indexes = path.0.iter_mut().flat_map(|(part, _)| match part {
                Part::Index(index) => [Some(index), None],
                Part::Range(from, to) => [from.as_mut(), to.as_mut()],
            });
            indexes.flatten().chain([&mut **subject]).collect()
        }
    }
}

fn keys<S>(pattern: &mut Pattern<S>) -> Vec<&mut Term<S>> {
    match pattern {
        Pattern::Var(_) => Vec::new(),
        Pattern::Arr(items) => items.iter_mut().flat_map(keys).collect(),
        Pattern::Obj(entries) => entries
            .iter_mut()
            .flat_map(|(key, inner)| keys(inner).into_iter().chain([key]))
            .collect(),
    }
}
