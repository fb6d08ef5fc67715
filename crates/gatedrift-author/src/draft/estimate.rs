//! What a draft is likely to cost.

use std::fmt;

use gatedrift_archive::{Prices, Usage};
use gatedrift_report::count;

/// Of text that is mostly code.
const BYTES_PER_TOKEN: u64 = 3;
/// For a rule's checks and samples, its share of a fixture, and the thinking before them.
const TOKENS_PER_RULE: u64 = 800;

#[derive(Clone, Copy, Debug, Default)]
pub struct DraftEstimate {
    /// If no reply needs mending.
    requests: usize,
    input_tokens: u64,
    output_tokens: u64,
    prices: Option<Prices>,
    rounds: u32,
}

impl DraftEstimate {
    pub(super) fn new(prices: Option<Prices>, rounds: u32) -> Self {
        Self { prices, rounds, ..Self::default() }
    }

    pub(super) fn with_request(self, prompt: &str, rules: usize) -> Self {
        Self {
            requests: self.requests + 1,
            input_tokens: self.input_tokens + prompt.len() as u64 / BYTES_PER_TOKEN,
            output_tokens: self.output_tokens + rules as u64 * TOKENS_PER_RULE,
            ..self
        }
    }

    pub(super) fn usd(&self) -> Option<f64> {
        let (input_tokens, output_tokens) = (Some(self.input_tokens), Some(self.output_tokens));
        self.prices?.cost(Usage { input_tokens, output_tokens, ..Usage::default() })
    }
}

impl fmt::Display for DraftEstimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [input, output] = [self.input_tokens, self.output_tokens].map(|it| it.div_ceil(1000));
        write!(
            f,
            "{}, with about {input}k tokens in and {output}k out",
            count(self.requests, "request")
        )?;
        match self.usd() {
            Some(usd) => write!(f, ", for about ${usd:.2}")?,
            None => write!(f, " (for dollars, give the tier `prices`)")?,
        }
        match self.rounds {
            1 => Ok(()),
            rounds => write!(f, "; up to {rounds} times that if replies need mending"),
        }
    }
}
