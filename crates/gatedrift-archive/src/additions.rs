//! What `campaign.json` holds beside the [`Campaign`], whose fields are fixed.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::fingerprint::{self, Fingerprint, Subject};
use crate::{TierPlan, Usage};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Additions {
    pub(crate) fingerprint: fingerprint::Stored,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cache_prices: Vec<(Subject, CachePrices)>,
    /// The archives that trials are taken over from. Only a run that is resumed needs them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) reuses: Vec<Utf8PathBuf>,
}

/// US dollars for a million tokens of input that were read from the vendor's prompt cache, or written
/// to it. One that is left out is the price of fresh input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CachePrices {
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Additions {
    pub fn new(
        fingerprint: &Fingerprint,
        mut cache_prices: Vec<(Subject, CachePrices)>,
        reuses: Vec<Utf8PathBuf>,
    ) -> Self {
        cache_prices.retain(|(_, prices)| *prices != CachePrices::default());
        Self { fingerprint: fingerprint.stored(), cache_prices, reuses }
    }

    pub(crate) fn cache_prices(&self, payer: &Subject) -> CachePrices {
        let found = self.cache_prices.iter().find(|(subject, _)| subject == payer);
        found.map(|(_, prices)| *prices).unwrap_or_default()
    }
}

impl CachePrices {
    /// What `usage` cost on a tier, when so many of its input tokens were read from the cache, and
    /// written to it. Where the host does not say, they count as fresh.
    pub fn cost(self, tier: &TierPlan, usage: Usage, cached: [Option<u64>; 2]) -> Option<f64> {
        let as_fresh = tier.cost(usage)?;
        let (Some(prices), Some(input), Some(_)) =
            (tier.prices, usage.input_tokens, usage.output_tokens)
        else {
            return Some(as_fresh);
        };
        let read = cached[0].unwrap_or(0).min(input);
        let written = cached[1].unwrap_or(0).min(input - read);
        let extra = |tokens: u64, price: Option<f64>| {
            tokens as f64 * price.map_or(0.0, |price| price - prices.input) / 1e6
        };
        Some(
            (as_fresh + extra(read, self.cached_input) + extra(written, self.cache_write)).max(0.0),
        )
    }
}
