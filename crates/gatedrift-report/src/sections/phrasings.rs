//! Phrasings that stand apart from the others.

use gatedrift_compare::OddPhrasing;

use crate::document::{Block, Item, Section, literal};
use crate::figures;
use crate::report::Report;
use crate::row::Limit;

pub(super) fn odd(report: &Report<'_>) -> Option<Section> {
    let item = |odd: &OddPhrasing| {
        let OddPhrasing { scenario, check, number, own, others, .. } = odd;
        let chance = if odd.is_significant() { "" } else { ", so it could be chance" };
        let text = literal(format_args!("{scenario}/{check}"))
            .plain(" on ")
            .literal(figures::column(&odd.tier, odd.variant.as_deref()))
            .plain(report.attempt_context().scripted(&odd.tier))
            .plain(format_args!(": {own} with phrasing {number}, and {others} with the others "))
            .faint(format_args!("(p {}{chance})", figures::p_value(odd.p_holm)));
        let words = odd.words.iter().map(|words| literal(Limit::QUOTE.clip(words)).into());
        Item { text, children: words.collect() }
    };
    Section::new("Phrasings that stand apart", [Block::list(report.odd_phrasings.iter().map(item))])
}
