//! How numbers and names are written, in every format.

use gatedrift_archive::Containment;
use gatedrift_assess::stats::Interval;
use gatedrift_assess::{Cell, Cost};
use gatedrift_compare::Compared;
use gatedrift_spec::{Bar, Better};

/// Less than any real difference between rates, and more than the error of their arithmetic.
const NOISE: f64 = 1e-9;

/// Only all is 100%, and only none is 0%.
pub(crate) fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        100.0 if share < 1.0 - NOISE => ">99%".into(),
        0.0 if share > NOISE => "<1%".into(),
        rounded => format!("{rounded}%"),
    }
}

/// The ends in whole percent, rounded outwards so that they never claim more than was shown.
pub(crate) fn ends(Interval { low, high }: Interval) -> (i32, i32) {
    ((low * 100.0 + NOISE).floor() as i32, (high * 100.0 - NOISE).ceil() as i32)
}

pub(crate) fn interval(interval: Interval) -> String {
    let (low, high) = ends(interval);
    format!("{low}–{high}%")
}

/// A difference of rates, in percentage points.
pub(crate) fn points(difference: f64) -> String {
    match (difference * 100.0).round() as i32 {
        0 => "0".into(),
        points => format!("{points:+}"),
    }
}

pub(crate) fn points_interval(interval: Interval) -> String {
    let (low, high) = ends(interval);
    format!("{low:+} to {high:+}")
}

pub(crate) fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

/// Such as `-27 points (-46 to -7), p 0.037`.
pub(crate) fn difference_in_full(cell: &Compared) -> String {
    let (interval, p) = (points_interval(cell.interval), p_value(cell.p_holm));
    format!("{} points ({interval}), p {p}", points(cell.difference))
}

/// Three significant digits at most, but every digit before the point.
pub(crate) fn number(value: f64) -> String {
    let magnitude = if value == 0.0 { 0.0 } else { value.abs().log10().floor() };
    let digits = format!("{value:.*}", (2.0 - magnitude).clamp(0.0, 6.0) as usize);
    match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').into(),
        false => digits,
    }
}

pub(crate) fn usd(amount: f64) -> String {
    match amount > 0.0 && amount < 0.1 {
        true => format!("${}", number(amount)),
        false => format!("${amount:.2}"),
    }
}

pub(crate) fn cost(cost: Cost) -> String {
    match (cost.usd, cost.unknown) {
        (Some(known), 0) => usd(known),
        (Some(known), _) => format!("{} + unknown", usd(known)),
        (None, _) => "unknown".into(),
    }
}

pub(crate) fn seconds(seconds: f64) -> String {
    format!("{} s", number(seconds))
}

/// A value of a measure, with its unit if it has one.
pub(crate) fn measured(measure: &str, built_in: bool, value: f64) -> String {
    match measure {
        "cost" if built_in => usd(value),
        "time" if built_in => seconds(value),
        _ => number(value),
    }
}

pub(crate) fn direction(better: Better) -> &'static str {
    match better {
        Better::Lower => "lower is better",
        Better::Higher => "higher is better",
    }
}

/// Such as `1 trial` and `2 trials`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Such as `trials 1–3, 5`, for rising indices.
pub(crate) fn trials(indices: &[u32]) -> String {
    const SHOWN: usize = 6;
    let runs: Vec<String> = indices
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        })
        .collect();
    match (indices.len(), runs.len()) {
        (1, _) => format!("trial {}", runs[0]),
        (_, ..=SHOWN) => format!("trials {}", runs.join(", ")),
        (all, _) => format!("{all} trials ({}, …)", runs[..SHOWN].join(", ")),
    }
}

pub(crate) fn containment(containment: Containment) -> &'static str {
    match containment {
        Containment::Fenced => "fenced",
        Containment::Unfenced => "unfenced",
    }
}

/// A tier and variant, as trial ids write them.
pub(crate) fn column(tier: &str, variant: Option<&str>) -> String {
    variant.map_or_else(|| tier.into(), |variant| format!("{tier}@{variant}"))
}

/// What a cell must reach, unless that is every trial.
pub(crate) fn bar(bar: Bar) -> Option<String> {
    let exact = |share: f64| format!("{}%", number(share * 100.0));
    match bar {
        Bar::Rate(1.0) => None,
        Bar::Rate(rate) => Some(format!("needs {}", exact(rate))),
        Bar::LowerBound(bound) => Some(format!("needs a lower bound of {}", exact(bound))),
        Bar::Sequential(test) => Some(format!("sequential, above {}", exact(test.p0))),
    }
}

/// What qualifies a cell's k/n. With every trial unknown there is no k/n to qualify.
pub(crate) fn caveats(cell: &Cell) -> String {
    let unknown = if cell.counts.unknown == cell.counts.planned { 0 } else { cell.counts.unknown };
    let counts =
        [(unknown, "unknown"), (cell.counts.not_applicable, "n/a"), (cell.reused as u32, "reused")];
    let counts = counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}"));
    let stopped = cell.stopped_early.then(|| "stopped early".into());
    counts.chain(stopped).collect::<Vec<_>>().join(", ")
}

/// A cell in a few words, such as `fail 3/5, 14–95% (1 unknown)`.
pub(crate) fn result(cell: &Cell) -> String {
    let rate = cell.proportion().map(|p| format!(" {p}, {}", interval(p.interval())));
    let caveats = Some(caveats(cell)).filter(|c| !c.is_empty()).map(|c| format!(" ({c})"));
    format!("{}{}{}", cell.verdict, rate.unwrap_or_default(), caveats.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_flatters() {
        assert_eq!(interval(Interval { low: 0.7999, high: 0.9001 }), "79–91%");
        assert_eq!(interval(Interval { low: 0.29, high: 0.57 }), "29–57%");
        assert_eq!(
            [0.0, 0.001, 0.5, 0.999, 1.0].map(percent),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
    }

    #[test]
    fn an_unknown_cost_is_not_zero() {
        assert_eq!(cost(Cost { usd: None, unknown: 3 }), "unknown");
        assert_eq!(cost(Cost { usd: Some(1.5), unknown: 1 }), "$1.50 + unknown");
        assert_eq!(cost(Cost { usd: Some(0.0), unknown: 0 }), "$0.00");
        assert_eq!(usd(0.00042), "$0.00042");
    }

    #[test]
    fn numbers_keep_three_digits() {
        let shown = [0.0, 1.0, 1.456, 20.0, 100.0, 12345.6, 0.01234].map(number);
        assert_eq!(shown, ["0", "1", "1.46", "20", "100", "12346", "0.0123"]);
    }

    #[test]
    fn trials_are_listed_as_runs() {
        assert_eq!(trials(&[4]), "trial 4");
        assert_eq!(trials(&[1, 2, 3, 5]), "trials 1–3, 5");
        assert_eq!(trials(&[1, 3, 5, 7, 9, 11, 13]), "7 trials (1, 3, 5, 7, 9, 11, …)");
    }
}
