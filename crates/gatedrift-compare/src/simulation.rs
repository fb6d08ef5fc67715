//! Seeded campaigns whose trials rotate through phrasings that each have a rate of their own.

use gatedrift_assess::stats::Proportion;
use gatedrift_spec::phrasing_position;

pub(crate) const RUNS: u32 = 2_000;

pub(crate) fn campaign(random: &mut fastrand::Rng, rates: &[f64], trials: u32) -> Proportion {
    let passes = |index: &u32| random.f64() < rates[phrasing_position(*index, rates.len())];
    let passed = (1..=trials).filter(passes).count() as u32;
    Proportion::new(passed, trials - passed).expect("there are trials")
}

#[test]
fn intervals_cover_the_mean_rate_of_the_phrasings() {
    let mut random = fastrand::Rng::with_seed(26);
    let mixes = [
        &[0.9][..],
        &[1.0, 0.0],
        &[0.95, 0.6],
        &[1.0, 1.0, 0.2],
        &[0.1, 0.9, 0.9],
        &[1.0, 0.9, 0.8, 0.5],
    ];
    for rates in mixes {
        let mean = rates.iter().sum::<f64>() / rates.len() as f64;
        // Some of these give one phrasing more trials than another.
        for trials in [5, 6, 10, 20, 30] {
            let covers = |_: &u32| {
                let interval = campaign(&mut random, rates, trials).interval();
                (interval.low..=interval.high).contains(&mean)
            };
            let covered = (0..RUNS).filter(covers).count() as f64 / f64::from(RUNS);
            assert!(covered >= 0.95, "{covered} at {rates:?} and {trials}");
        }
    }
}
