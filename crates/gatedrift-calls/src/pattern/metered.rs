//! Rewrites a pattern so that the engine's limit on backtracking covers all of its work.
//!
//! The engine counts backtracks, but not the text that a repeat such as `.*` runs over. Inside a
//! look-ahead, that can be the whole rest of the text, once for every position.

use fancy_regex::{Assertion, Expr, LookAround, Regex};

/// Matches nothing, at the cost of one backtrack.
const TOLL: &str = "(?:(*FAIL)|)";
/// A repeat that cannot go round more often than this pays no toll.
const FREE_ROUNDS: usize = 200;

/// A pattern with the same matches; `None` if it has a feature that cannot be rewritten.
pub(super) fn compile(plain: &Regex) -> Option<Regex> {
    let expr = Expr::parse_tree(plain.as_str()).ok()?.expr;
    if is_regular(&expr) {
        return Some(plain.clone());
    }
    let has_backrefs = expr.has_descendant(|it| matches!(it, Expr::Backref { .. }));
    let anchor = implied_anchor(parts(&expr)).filter(|_| !has_backrefs);
    let mut pattern = String::from(anchor.unwrap_or_default());
    // A look-around at the start of the text is tried only once.
    let mut is_at_start = pattern == r"\A";
    for part in parts(&expr) {
        is_at_start &= matches!(part, Expr::LookAround(..));
        let is_free = is_at_start && part.children_iter().all(is_regular);
        pattern += &print(part, if is_free { "" } else { TOLL })?;
        is_at_start |= *part == Expr::Assertion(Assertion::StartText);
    }
    Regex::new(&pattern).ok()
}

/// Whether the engine searches for it without backtracking, and so in linear time.
fn is_regular(expr: &Expr) -> bool {
    let is_plain = match expr {
        Expr::Assertion(it) => !matches!(it, Assertion::EndTextIgnoreTrailingNewlines { .. }),
        Expr::Empty | Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => true,
        Expr::Concat(_) | Expr::Alt(_) | Expr::Group(_) | Expr::Repeat { .. } => true,
        _ => false,
    };
    is_plain && expr.children_iter().all(is_regular)
}

fn parts(expr: &Expr) -> &[Expr] {
    if let Expr::Concat(parts) = expr { parts } else { std::slice::from_ref(expr) }
}

/// If `(?=.*a)(?=.*b)` matches anywhere, it matches at the start of that line, or with `(?s)` at the
/// start of the text. So does a rest of the pattern that begins with `.*`.
fn implied_anchor(parts: &[Expr]) -> Option<&'static str> {
    let anchor = |first: &Expr| match first {
        Expr::Repeat { child, lo: 0, hi: usize::MAX, .. } => match &**child {
            Expr::Any { newline: true, .. } => Some(r"\A"),
            Expr::Delegate { inner, .. } if inner == r"[\s\S]" => Some(r"\A"),
            Expr::Any { newline: false, crlf: false } => Some("(?m:^)"),
            _ => None,
        },
        _ => None,
    };
    let mut anchors = Vec::new();
    for part in parts {
        match part {
            Expr::LookAround(body, LookAround::LookAhead) if is_regular(body) => {
                anchors.push(anchor(self::parts(body).first()?)?);
            }
            rest => {
                anchors.push(anchor(rest)?);
                break;
            }
        }
    }
    anchors.into_iter().max_by_key(|anchor| *anchor != r"\A")
}

/// Each round of a long repeat starts with `toll`.
fn print(expr: &Expr, toll: &str) -> Option<String> {
    let children: Option<Vec<_>> = expr.children_iter().map(|it| print(it, toll)).collect();
    let inner = children?.join(if matches!(expr, Expr::Alt(_)) { "|" } else { "" });
    Some(match expr {
        Expr::Concat(_) => inner,
        Expr::Alt(_) => format!("(?:{inner})"),
        Expr::Group(_) => format!("({inner})"),
        Expr::AtomicGroup(_) => format!("(?>{inner})"),
        Expr::LookAround(_, LookAround::LookAhead) => format!("(?={inner})"),
        Expr::LookAround(_, LookAround::LookAheadNeg) => format!("(?!{inner})"),
        Expr::LookAround(_, LookAround::LookBehind) => format!("(?<={inner})"),
        Expr::LookAround(_, LookAround::LookBehindNeg) => format!("(?<!{inner})"),
        Expr::Repeat { lo, hi, greedy, .. } => {
            let toll = if *hi > FREE_ROUNDS { toll } else { "" };
            let hi = if *hi == usize::MAX { String::new() } else { hi.to_string() };
            format!("(?:{toll}{inner}){{{lo},{hi}}}{}", if *greedy { "" } else { "?" })
        }
        Expr::Backref { group, casei } => format!(r"(?{}:\{group})", if *casei { "i" } else { "" }),
        Expr::KeepOut => r"\K".into(),
        Expr::GeneralNewline { .. } => r"\R".into(),
        Expr::Assertion(Assertion::EndTextIgnoreTrailingNewlines { .. }) => r"\Z".into(),
        _ if is_regular(expr) => {
            let mut text = String::new();
            expr.to_str(&mut text, 0);
            text
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = r"a b (?i:B) \n \. . .* .*? (?s:.*) [\s\S]* [ab]+ a{1,2} (?:a|b\n)+ ^ (?m:$) \b \Z (?<!a) (?<=b) (?>a*) (a|b)\1";

    fn pattern() -> impl Strategy<Value = String> {
        let run = proptest::collection::vec(select(Vec::from_iter(PIECES.split(' '))), 1..3);
        let group = select(vec!["(?:", "(?=", "(?=.*", "(?=(?s:.*)", "(?!", "(?!.*", "(?:b|"]);
        let part = (group, run).prop_map(|(open, run)| format!("{open}{})", run.concat()));
        proptest::collection::vec(part, 1..4).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_rewritten_pattern_has_the_same_matches(
            pattern in pattern(),
            texts in proptest::collection::vec("[ab.\n]{0,8}", 20),
        ) {
            let plain = Regex::new(&pattern).unwrap();
            let metered = compile(&plain).unwrap();
            for text in texts {
                let find = |regex: &Regex| regex.find(text.as_str()).unwrap().map(|it| it.range());
                prop_assert_eq!(find(&metered), find(&plain), "{} on {:?}", metered.as_str(), text);
            }
        }
    }
}
