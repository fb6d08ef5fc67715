//! Exact tests of whether two rates differ, and Holm's correction for making several.

use serde::Serialize;
use statrs::function::factorial::ln_binomial;

use super::Proportion;

/// Chances this close are equal, though rounding has parted them.
const TIE: f64 = 1.0 + 1e-7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExactTest {
    #[default]
    Fisher,
    /// More powerful than Fisher's, most of all near ten trials a side.
    Boschloo,
}

impl ExactTest {
    /// The two-sided p-value.
    pub fn p_value(self, a: Proportion, b: Proportion) -> f64 {
        let p = match self {
            Self::Fisher => fisher(a, b),
            Self::Boschloo => 2.0 * boschloo_greater(a, b).min(boschloo_greater(b, a)),
        };
        p.min(1.0)
    }
}

/// If the rates are equal, the chance of each way to split `passes` between two sides of these
/// sizes, as the first side's share, from the greatest down.
fn splits(first: u32, second: u32, passes: u32) -> impl Iterator<Item = (u32, f64)> {
    let ways = |n: u32, k: u32| ln_binomial(n.into(), k.into());
    let all = ways(first + second, passes);
    (passes.saturating_sub(second)..=passes.min(first))
        .rev()
        .map(move |k| (k, (ways(first, k) + ways(second, passes - k) - all).exp()))
}

fn fisher(a: Proportion, b: Proportion) -> f64 {
    let splits = || splits(a.n(), b.n(), a.k() + b.k());
    let seen = splits().find(|&(k, _)| k == a.k()).map_or(1.0, |(_, chance)| chance);
    splits().map(|(_, chance)| chance).filter(|&chance| chance <= seen * TIE).sum()
}

fn fisher_greater(a: Proportion, b: Proportion) -> f64 {
    let as_extreme = splits(a.n(), b.n(), a.k() + b.k()).take_while(|&(k, _)| k >= a.k());
    as_extreme.map(|(_, chance)| chance).sum()
}

/// The greatest chance, over all common rates, of a one-sided Fisher p-value as small as this one.
fn boschloo_greater(a: Proportion, b: Proportion) -> f64 {
    const STEPS: u32 = 2_000;
    let (seen, n) = (fisher_greater(a, b), a.n() + b.n());
    let as_extreme = |passes| {
        let tails = splits(a.n(), b.n(), passes).scan(0.0, |tail, (_, chance)| {
            *tail += chance;
            Some(*tail)
        });
        tails.take_while(|&tail| tail <= seen * TIE).last().unwrap_or(0.0)
    };
    let totals: Vec<(f64, f64, f64)> =
        (0..=n).map(|k| (k.into(), ln_binomial(n.into(), k.into()), as_extreme(k))).collect();
    let chance = |rate: f64| -> f64 {
        let term = |&(k, ways, extreme): &(f64, f64, f64)| {
            (ways + k * rate.ln() + (f64::from(n) - k) * (1.0 - rate).ln()).exp() * extreme
        };
        totals.iter().map(term).sum()
    };
    (1..STEPS).map(|step| chance(f64::from(step) / f64::from(STEPS))).fold(0.0, f64::max)
}

/// The one-sided p-value for a fall from the first rate of each pair to the second, over all the
/// pairs together. Each pair may have a rate of its own. For one pair it is Fisher's.
pub fn stratified_fall(pairs: &[[Proportion; 2]]) -> f64 {
    // How far short of its greatest possible total the first side falls, as a distribution.
    let (mut chances, mut seen) = (vec![1.0], 0);
    for [a, b] in pairs {
        let splits: Vec<(u32, f64)> = splits(a.n(), b.n(), a.k() + b.k()).collect();
        seen += (splits[0].0 - a.k()) as usize;
        let mut next = vec![0.0; chances.len() + splits.len() - 1];
        for (short, (_, chance)) in splits.iter().enumerate() {
            next[short..]
                .iter_mut()
                .zip(&chances)
                .for_each(|(sum, so_far)| *sum += so_far * chance);
        }
        chances = next;
    }
    chances[..=seen].iter().sum::<f64>().min(1.0)
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut floor = 0.0_f64;
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64);
        adjusted[index] = floor.min(1.0);
    }
    adjusted
}

/// Expected values come from scipy 1.17.1 and statsmodels 0.15.0.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{ALPHA, assert_near};

    fn of(k: u32, n: u32) -> Proportion {
        Proportion::new(k, n - k).unwrap()
    }

    #[test]
    fn fisher_matches_the_reference() {
        for (a, b, two_sided, greater) in [
            (of(5, 5), of(0, 1), 0.166666667, 0.166666667),
            (of(5, 5), of(0, 5), 0.007936508, 0.003968254),
            (of(5, 5), of(3, 5), 0.444444444, 0.222222222),
            (of(10, 10), of(6, 10), 0.086687307, 0.043343653),
            (of(19, 20), of(12, 20), 0.019656020, 0.009828010),
            (of(5, 5), of(5, 5), 1.0, 1.0),
        ] {
            assert_near(ExactTest::Fisher.p_value(a, b), two_sided, 1e-8);
            assert_near(ExactTest::Fisher.p_value(b, a), two_sided, 1e-8);
            assert_near(fisher_greater(a, b), greater, 1e-8);
        }
    }

    #[test]
    fn boschloo_matches_the_reference() {
        assert_near(ExactTest::Boschloo.p_value(of(5, 5), of(1, 5)), 0.021484, 1e-6);
        assert_near(ExactTest::Boschloo.p_value(of(10, 10), of(6, 10)), 0.042191, 1e-6);
        assert_near(ExactTest::Boschloo.p_value(of(5, 5), of(5, 5)), 1.0, 1e-8);
    }

    #[test]
    fn power_at_ten_a_side_matches_the_reference() {
        let chance = |k: u32, rate: f64| {
            ln_binomial(10, k.into()).exp()
                * rate.powf(k.into())
                * (1.0 - rate).powf((10 - k).into())
        };
        for (test, expected) in [(ExactTest::Fisher, 0.24), (ExactTest::Boschloo, 0.43)] {
            let tables = (0..=10).flat_map(|a| (0..=10).map(move |b| (a, b)));
            let found = tables.filter(|&(a, b)| test.p_value(of(a, 10), of(b, 10)) <= ALPHA);
            let power: f64 = found.map(|(a, b)| chance(a, 0.95) * chance(b, 0.6)).sum();
            assert_near(power, expected, 5e-3);
        }
    }

    #[test]
    fn a_stratified_test_adds_up_evidence_and_is_not_fooled_by_unequal_sizes() {
        assert_near(stratified_fall(&[[of(19, 20), of(12, 20)]]), 0.009828010, 1e-8);
        assert_near(stratified_fall(&[[of(5, 5), of(0, 5)]; 2]), 252_f64.powi(-2), 1e-12);
        // One pair falls and one rises: only both rising would be less extreme.
        assert_near(stratified_fall(&[[of(1, 1), of(0, 1)], [of(0, 1), of(1, 1)]]), 0.75, 1e-12);
        // Pooled, this would be 20/21 against 1/21.
        assert_near(stratified_fall(&[[of(20, 20), of(1, 1)], [of(0, 1), of(0, 20)]]), 1.0, 1e-12);
    }

    #[test]
    fn holm_matches_the_reference() {
        let adjusted = holm(&[0.01, 0.04, 0.03, 0.005]);
        for (found, expected) in adjusted.into_iter().zip([0.03, 0.06, 0.06, 0.02]) {
            assert_near(found, expected, 1e-8);
        }
        assert_eq!(holm(&[0.6, 0.9]), [1.0, 1.0]);
    }
}
