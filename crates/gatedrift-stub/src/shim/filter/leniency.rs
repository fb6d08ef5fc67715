//! Rewrites a jq program so that jaq accepts what gh's more lenient jq does.

use std::mem::take;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::path::{Opt, Part};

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

fn pipe<'s>(term: &mut Term<&'s str>, next: Term<&'s str>) {
    *term = Term::BinOp(take(term).into(), BinaryOp::Pipe(None), next.into());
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
