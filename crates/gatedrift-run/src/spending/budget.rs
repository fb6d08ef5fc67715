//! Which trials `--max-usd` lets start. A trial's cost is known only when it ends, so each in flight, and each whose
//! cost was lost, is charged at the most that any attempt on its tier has cost.

use gatedrift_archive::{Campaign, TierPlan};
use gatedrift_host::adapter;

#[derive(Clone, Debug, Default)]
struct Account {
    known: f64,
    highest: Option<f64>,
    unknown: u32,
    in_flight: u32,
}

#[derive(Debug)]
pub(crate) struct Budget {
    cap: Option<f64>,
    tiers: Vec<Account>,
}

impl Budget {
    pub(crate) fn new(cap: Option<f64>, tiers: usize) -> Self {
        Self { cap, tiers: vec![Account::default(); tiers] }
    }

    pub(crate) fn check_enforceable(campaign: &Campaign) -> Result<(), String> {
        let mut tiers = campaign.tiers.iter().chain(&campaign.user).chain(&campaign.judge);
        tiers.try_for_each(Self::check_metered)
    }

    /// Refuses a tier whose cost cannot be known.
    pub(crate) fn check_metered(tier: &TierPlan) -> Result<(), String> {
        let reader = adapter(tier.format);
        let why = if !reader.prints_events {
            "prints plain text, with no tokens or cost; drop the cap"
        } else if !reader.reports_cost && tier.prices.is_none() {
            "reports tokens but no cost; give it `prices = { input = …, output = … }`, in dollars \
             for a million tokens"
        } else {
            return Ok(());
        };
        Err(format!("--max-usd cannot be enforced: `{}` {why}", tier.name))
    }

    pub(crate) fn reserve(&mut self, tier: usize) {
        self.tiers[tier].in_flight += 1;
    }

    pub(crate) fn release(&mut self, tier: usize) {
        self.tiers[tier].in_flight -= 1;
    }

    pub(crate) fn charge(&mut self, tier: usize, cost: Option<f64>) {
        let account = &mut self.tiers[tier];
        match cost {
            Some(cost) => {
                account.known += cost;
                account.highest = Some(account.highest.map_or(cost, |it| it.max(cost)));
            }
            None => account.unknown += 1,
        }
    }

    /// Notes the cost of a reused attempt. It is not charged, but it predicts the next one's cost.
    pub(crate) fn expect(&mut self, tier: usize, cost: Option<f64>) {
        let highest = &mut self.tiers[tier].highest;
        *highest = highest.iter().copied().chain(cost).reduce(f64::max);
    }

    /// Whether a cap is set, and this tier has yet to show any cost.
    pub(crate) fn is_unmetered(&self, tier: usize) -> bool {
        self.cap.is_some() && self.tiers[tier].highest.is_none()
    }

    /// What is left under the cap, if there is one.
    pub(crate) fn left(&self) -> Option<f64> {
        let spent = |it: &Account| it.known + f64::from(it.unknown) * it.highest.unwrap_or(0.0);
        Some(self.cap? - self.tiers.iter().map(spent).sum::<f64>())
    }

    /// Whether one more trial of this tier fits, beside those in flight.
    pub(crate) fn allows(&self, tier: usize) -> bool {
        // Sums of cents are not exact.
        const SLACK: f64 = 1e-9;
        let Some(left) = self.left() else { return true };
        // An attempt that cost $0, such as one that the API refused, says nothing about the next.
        let price = |account: &Account| account.highest.filter(|cost| *cost > 0.0);
        let flying = self.tiers.iter().filter(|account| account.in_flight > 0);
        let reserved: Option<f64> =
            flying.map(|it| Some(f64::from(it.in_flight) * price(it)?)).sum();
        match (price(&self.tiers[tier]), reserved) {
            (Some(price), Some(reserved)) => reserved + price <= left + SLACK,
            // A trial at an unknown price runs alone, so that only it can pass the cap.
            (None, Some(0.0)) => left > SLACK,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_trial_runs_alone_and_later_ones_are_reserved_for() {
        let mut budget = Budget::new(Some(0.3), 2);
        assert!(budget.allows(0));
        budget.reserve(0);
        assert!(!budget.allows(0) && !budget.allows(1));
        budget.release(0);
        budget.charge(0, Some(0.1));
        for _ in 0..2 {
            assert!(budget.allows(0));
            budget.reserve(0);
        }
        assert!(!budget.allows(0) && !budget.allows(1));
    }

    #[test]
    fn an_unknown_cost_is_charged_at_the_highest_and_not_as_nothing() {
        let mut budget = Budget::new(Some(1.0), 1);
        [None, Some(0.1), Some(0.35)].into_iter().for_each(|cost| budget.charge(0, cost));
        assert!(!budget.allows(0));
    }
}
