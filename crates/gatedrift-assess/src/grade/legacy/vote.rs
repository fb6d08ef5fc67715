//! A vote as formats 1 and 2 stored it: `met`, true or false.

use serde::{Deserialize, Deserializer};

pub(in crate::grade) fn answer_or_met<'de, D, T>(stored: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + From<bool>,
{
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored<T> {
        Met(bool),
        Answer(T),
    }
    Ok(match Stored::deserialize(stored)? {
        Stored::Met(met) => met.into(),
        Stored::Answer(answer) => answer,
    })
}
