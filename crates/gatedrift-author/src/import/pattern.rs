//! A JavaScript pattern, and how often it must match, as one of our patterns.

use gatedrift_calls::Pattern;

/// A pattern that a text must match, or must not.
pub(super) struct Demand {
    pub pattern: String,
    pub is_forbidden: bool,
}

impl Demand {
    /// `None` if the pattern, or the way in which it is to match, has no equivalent.
    pub(super) fn new(pattern: &str, flags: &str, how: &str) -> Option<Self> {
        // The other flags do not change whether there is a match.
        let modes = String::from_iter("ims".chars().filter(|&mode| flags.contains(mode)));
        let pattern = pattern.replace("[^]", r"[\s\S]");
        let flagged =
            if modes.is_empty() { pattern.clone() } else { format!("(?{modes}){pattern}") };
        let count = how.strip_prefix("count:").map(|count| count.trim().parse::<u32>());
        let (pattern, is_forbidden) = match (how, count) {
            _ if flags.contains('y') => return None,
            ("contains", _) => (flagged, false),
            ("not_contains", _) | (_, Some(Ok(0))) => (flagged, true),
            // The pattern is written twice, which would renumber the groups that it refers to.
            (_, Some(Ok(count))) if !pattern.contains(r"\1") => {
                let next = format!(r"[\s\S]*?(?{modes}:{pattern})");
                (format!(r"\A(?>{next}){{{count}}}(?!{next})"), false)
            }
            _ => return None,
        };
        Pattern::try_from(pattern.clone()).ok().map(|_| Self { pattern, is_forbidden })
    }

    /// One pattern that a text matches exactly when it meets the demand.
    pub(super) fn as_required(&self) -> String {
        match self.is_forbidden {
            true => format!(r"\A(?![\s\S]*?(?:{}))", self.pattern),
            false => self.pattern.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use gatedrift_calls::Found;

    use super::*;

    fn meets(pattern: &str, flags: &str, how: &str, text: &str) -> bool {
        let required = Demand::new(pattern, flags, how).unwrap().as_required();
        matches!(Pattern::try_from(required).unwrap().find(text), Found::At(_))
    }

    #[test]
    fn a_count_is_met_by_exactly_that_many_matches() {
        let texts = ["- a", "x\n- a\n- b - c", "- a\n- b\n- c"];
        assert_eq!(texts.map(|text| meets("^- ", "gm", "count:2", text)), [false, true, false]);
    }

    #[test]
    fn flags_and_look_arounds_keep_their_meaning() {
        assert!(meets(r"(?<!un)done\/ok", "i", "contains", "DONE/OK"));
        assert!(!meets("(?<!un)done", "", "contains", "undone"));
        assert!(!meets("a|todo", "i", "not_contains", "x\nTODO"));
        assert!(meets("todo", "", "not_contains", "TODO"));
    }

    #[test]
    fn what_has_no_equivalent_is_refused() {
        for (pattern, flags, how) in
            [("(", "", "contains"), ("a", "y", "contains"), ("a", "", "often")]
        {
            assert!(Demand::new(pattern, flags, how).is_none());
        }
    }
}
