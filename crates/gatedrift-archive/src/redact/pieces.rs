//! Finds a secret that a host streams in pieces, as the same field of successive JSON events.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{Redactor, SHORTEST_SECRET};

static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)("\w+": ?")((?:[^"\\\n]|\\.)*)""#).expect("a fixed pattern compiles")
});

/// One stream's memory of the secrets that it may be in the middle of. Nothing is held back, so
/// the first few characters of such a secret are kept.
#[derive(Debug, Default)]
pub(crate) struct Pieces {
    /// By a field's opening and a secret's position: how much of the secret has gone by.
    begun: HashMap<(Vec<u8>, usize), usize>,
}

impl Pieces {
    pub(crate) fn redact<'a>(&mut self, redactor: &Redactor, events: &'a [u8]) -> Cow<'a, [u8]> {
        if redactor.keys.is_empty() {
            return events.into();
        }
        FIELD.replace_all(events, |field: &Captures| {
            let mut text = field[2].to_vec();
            for (position, key) in redactor.keys.iter().enumerate() {
                let place = (field[1].to_vec(), position);
                let before = self.begun.remove(&place).unwrap_or(0);
                let after = follow(key.as_bytes(), before, &mut text);
                self.begun.extend((after > 0).then_some((place, after)));
            }
            [&field[1], &text, b"\""].concat()
        })
    }
}

/// Redacts what `text` adds to the `seen` bytes of `key`, and returns how many have gone by then.
fn follow(key: &[u8], seen: usize, text: &mut Vec<u8>) -> usize {
    let (rest, mark) = (&key[seen..], Redactor::MARK.bytes());
    if seen > 0 && text.starts_with(rest) {
        text.splice(..rest.len(), mark.clone());
    }
    let (piece, seen) = if text.len() < rest.len() && rest.starts_with(text) {
        (text.len(), seen + text.len())
    } else {
        let head = (1..key.len()).rfind(|&length| text.ends_with(&key[..length])).unwrap_or(0);
        (head, head)
    };
    if piece > 0 && seen >= SHORTEST_SECRET {
        text.splice(text.len() - piece.., mark);
    }
    seen
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    const KEY: &str = "key-7Hq2vN9xLw4Zr8Tb1Kd6Ms3e";

    /// What a reader gets by joining the pieces again.
    fn streamed(pieces: &[&str]) -> String {
        let (redactor, mut memory) = (Redactor::new([KEY]), Pieces::default());
        let text = pieces.iter().map(|piece| {
            let event = json!({"type": "key-", "text": piece, "id": "e"}).to_string();
            let clean = memory.redact(&redactor, event.as_bytes());
            let clean: Value = serde_json::from_slice(&redactor.bytes(&clean)).unwrap();
            assert_eq!((&clean["type"], &clean["id"]), (&json!("key-"), &json!("e")));
            clean["text"].as_str().unwrap().to_owned()
        });
        text.collect()
    }

    #[test]
    fn words_that_only_begin_like_a_secret_stay() {
        assert_eq!(streamed(&["the ke", "y-", "", "ring, a k", "ey"]), "the key-ring, a key");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn at_most_its_first_characters_are_left(lengths in prop::collection::vec(0..30usize, 0..40)) {
            let text = format!("It is \"{KEY}\", or\n{KEY}.");
            let mut rest = text.as_str();
            let mut pieces = Vec::from_iter(lengths.iter().map(|&length| {
                let piece;
                (piece, rest) = rest.split_at(length.min(rest.len()));
                piece
            }));
            pieces.push(rest);

            let left = streamed(&pieces).replace(Redactor::MARK, "");
            let start = "(k(e(y(-(7(Hq?)?)?)?)?)?)?";
            let allowed = Regex::new(&format!("^It is \"{start}\", or\n{start}\\.$")).unwrap();
            prop_assert!(allowed.is_match(left.as_bytes()), "{left}");
        }
    }
}
