//! A tier that answers questions in words alone, always inside the fence, and within a budget.

use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Prices, Redactor, TierPlan};
use gatedrift_sandbox::{FenceMode, Machine};
use gatedrift_spec::{Matrix, Tier};
use serde::{Deserialize, Serialize};

use crate::campaign::live_prices;
use crate::host::{Host, consult};
use crate::private::private_paths;
use crate::spending::Budget;
use crate::{Error, secrets};

/// A model may think for minutes, and then write for as many.
const TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Consultant {
    pub plan: TierPlan,
    /// The tier's own, or else those by which its host bills.
    pub prices: Option<Prices>,
    pub redactor: Arc<Redactor>,
    tier: Tier,
    private: Vec<Utf8PathBuf>,
    max_usd: Option<f64>,
}

/// What came of one request. It has been redacted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelReply {
    /// All that the model said, even if it did not finish.
    pub text: String,
    /// Why it did not finish.
    pub failure: Option<String>,
    pub usd: Option<f64>,
    /// The model that answered, as far as that is known.
    pub model: Option<String>,
}

impl Consultant {
    /// Finds every fault that can be found for free. `out` is hidden from the tier.
    pub fn new(
        matrix: &Matrix,
        tier: &Tier,
        out: &Utf8Path,
        max_usd: Option<f64>,
    ) -> Result<Self, Error> {
        let private = private_paths(matrix, out);
        let (machine, host) = fenced(tier, &private)?;
        let found = machine.block_on(async {
            let plan = host.describe(&machine).await?;
            Ok::<_, Error>((plan, live_prices(&machine, &host, &mut Vec::new()).await?))
        });
        if let Some(signal) = machine.stop.interruption() {
            return Err(Error::Interrupted(signal));
        }
        let (plan, prices) = found?;
        if max_usd.is_some() {
            Budget::check_metered(&plan).map_err(Error::Refused)?;
        }
        let redactor = secrets::redactor(matrix, &machine.env, &host.login.secrets);
        Ok(Self { plan, prices, redactor, tier: tier.clone(), private, max_usd })
    }

    /// Whether the cap has room for one more request, after those that cost `spent`. It is taken
    /// to cost as much as `estimate` or the dearest of them.
    pub fn can_afford(&self, spent: &[Option<f64>], estimate: Option<f64>) -> bool {
        let mut budget = Budget::new(self.max_usd, 1);
        spent.iter().for_each(|cost| budget.charge(0, *cost));
        budget.expect(0, estimate);
        budget.allows(0)
    }

    /// `keep` gets the reply before a signal can end the process.
    pub fn ask(
        &self,
        prompt: &str,
        keep: impl FnOnce(&ModelReply) -> Result<(), Error>,
    ) -> Result<ModelReply, Error> {
        // A process can have only one machine at a time, and the caller needs its own in between.
        let (machine, host) = fenced(&self.tier, &self.private)?;
        let reply = machine.block_on(async {
            let answer = consult::ask_within(&machine, &host, prompt, TIMEOUT).await?;
            let reply = ModelReply {
                text: self.redactor.text(&answer.messages.join("\n")),
                failure: answer.text.err().map(|why| self.redactor.text(&why)),
                usd: self.plan.cost(answer.usage),
                model: answer.model.or(self.plan.model.clone()),
            };
            keep(&reply).map(|()| reply)
        });
        machine.stop.interruption().map_or(reply, |signal| Err(Error::Interrupted(signal)))
    }
}

fn fenced(tier: &Tier, private: &[Utf8PathBuf]) -> Result<(Arc<Machine>, Host), Error> {
    let machine = Machine::new(FenceMode::Auto, private)?;
    if let Some(why) = &machine.fence_obstacle {
        return Err(Error::Refused(format!(
            "what a model writes is run only in the fence, and there is none here: {why}; \
             `gatedrift doctor` says how to get one"
        )));
    }
    let host = Host::resolve(tier, &machine)?;
    Ok((machine, host))
}
