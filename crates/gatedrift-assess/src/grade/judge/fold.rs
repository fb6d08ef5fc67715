//! Shortens a list of commands or paths, without losing anything in which they differ.

use std::collections::HashMap;

use itertools::Itertools;

/// A shared start or end is left out only if it has this many bytes. Short lines read better whole.
const WORTH_FOLDING: usize = 40;
const SAME: &str = "[same]";

/// One item a line. A run of equal items is counted. Where an item starts or ends like the last
/// one with the same first piece, that part is marked as the same. `separator` parts the pieces.
pub(super) fn fold(items: &[String], separator: &str) -> String {
    let mut last_like: HashMap<&str, Vec<&str>> = HashMap::new();
    let lines = items.iter().dedup_with_count().map(|(times, item)| {
        let mut pieces = item.split(separator);
        let (first, rest) = (pieces.next().unwrap_or_default(), pieces.collect_vec());
        let before = last_like.insert(first, rest.clone()).unwrap_or_default();
        let line = [first].into_iter().chain(differing(&rest, &before)).join(separator);
        if times > 1 { format!("{line} [{times} times]") } else { line }
    });
    lines.collect_vec().join("\n")
}

fn differing<'a>(now: &[&'a str], before: &[&str]) -> Vec<&'a str> {
    let start = shared(now.iter().zip(before));
    let end = shared(now[start..].iter().rev().zip(before[start..].iter().rev()));
    let mark = |pieces: usize| (pieces > 0).then_some(SAME);
    let middle = now[start..now.len() - end].iter().copied();
    mark(start).into_iter().chain(middle).chain(mark(end)).collect()
}

/// How many pairs agree from the start; 0 if that is too little to fold.
fn shared<'a>(pairs: impl Iterator<Item = (&'a &'a str, &'a &'a str)>) -> usize {
    let lengths = pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len() + 1).collect_vec();
    if lengths.iter().sum::<usize>() >= WORTH_FOLDING { lengths.len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_repeats_is_left_out() {
        let flags = "-Wall -Wextra -O2 -Iinclude -Ivendor/include -c";
        let items = [
            &format!("cc {flags} a.c"),
            "ls",
            "ls",
            &format!("cc {flags} b.c"),
            "ls",
            "rm -f a",
            "rm -f b",
        ];
        assert_eq!(
            fold(&items.map(String::from), " "),
            format!("cc {flags} a.c\nls [2 times]\ncc [same] b.c\nls\nrm -f a\nrm -f b")
        );
        let items = [format!("cc a.c {flags}"), format!("cc b.c {flags}")];
        assert!(fold(&items, " ").ends_with("\ncc b.c [same]"));
    }
}
