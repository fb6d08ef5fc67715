//! Statistics for small samples. All of it assumes independent trials.

mod exact;
mod proportion;
mod sequential;

pub use exact::{ExactTest, holm, stratified_fall};
pub use proportion::{Interval, Proportion, trials_to_show};
pub use sequential::{Decision, OperatingPoint, SequentialTest};

/// The error rate of every interval and test.
pub const ALPHA: f64 = 0.05;

#[cfg(test)]
#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}
