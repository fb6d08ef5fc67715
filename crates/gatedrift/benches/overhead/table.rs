//! The rows of the table that the benchmark prints.

use crate::meter::Cost;

pub(crate) fn row(work: &str, [ours, baseline]: [String; 2], result: f64, limit: f64, unit: &str) {
    let verdict = if result <= limit { "met" } else { "missed" };
    println!("| {work} | {ours} | {baseline} | {result:.2}{unit} | {limit}{unit} | {verdict} |");
}

pub(crate) fn ratio_row(work: &str, both: [f64; 2], unit: &str, limit: f64) {
    row(work, both.map(|it| format!("{it:.2} {unit}")), both[0] / both[1], limit, "×");
}

pub(crate) fn memory_row(work: &str, both: [Cost; 2], limit_mb: f64) {
    row(work, both.map(|it| format!("{:.0} MB", it.peak_mb)), both[0].peak_mb, limit_mb, " MB");
}
