//! `campaign.json` in formats 1 and 2.

use camino::Utf8Path;
use serde::Deserialize;

use crate::json::read_json;
use crate::{Campaign, Error, Observable, Subject};

/// Cache prices were kept apart from their tiers.
#[derive(Deserialize)]
struct Extras {
    #[serde(default)]
    cache_prices: Vec<(Subject, CachePrices)>,
}

#[derive(Deserialize)]
struct CachePrices {
    cached_input: Option<f64>,
    cache_write: Option<f64>,
}

pub(crate) fn read(path: &Utf8Path) -> Result<Campaign, Error> {
    let (mut campaign, extras): (Campaign, Extras) = (read_json(path)?, read_json(path)?);
    for (payer, CachePrices { cached_input, cache_write }) in extras.cache_prices {
        let tier = match payer {
            Subject::Tier(name) => campaign.tiers.iter_mut().find(|tier| tier.name == name),
            _ => campaign.judge.as_mut(),
        };
        if let Some(prices) = tier.and_then(|tier| tier.prices.as_mut()) {
            (prices.cached_input, prices.cache_write) = (cached_input, cache_write);
        }
    }
    // The observer's self-test was listed as two more tools.
    for (name, event) in [("@run", Observable::Run), ("@edit", Observable::Edit)] {
        let found = campaign.probed.extract_if(.., |tool| tool == name);
        campaign.probed_events.extend(found.map(|_| event));
    }
    Ok(campaign)
}
