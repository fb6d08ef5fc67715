//! Stops sessions in flight once `--max-usd` is spent. The model is never told of the cap.

use std::sync::Arc;

use gatedrift_archive::{Prices, Usage};
use gatedrift_host::Meter;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// The dollars that are left, after what the attempts in flight have used so far.
#[derive(Clone, Debug)]
pub(crate) struct Allowance(Arc<Mutex<f64>>);

impl Allowance {
    pub(crate) fn new(usd: f64) -> Self {
        Self(Arc::new(Mutex::new(usd)))
    }

    pub(crate) fn take(&self, usd: f64) {
        *self.0.lock() -= usd;
    }
}

/// One attempt's draw on the allowance.
pub(crate) struct Metering {
    allowance: Allowance,
    prices: Option<Prices>,
    /// With the dollars that it has been charged for.
    meter: Mutex<(Meter, f64)>,
    users_usd: Mutex<f64>,
    /// Cancelled when the attempt must stop.
    pub(crate) stop: CancellationToken,
}

impl Metering {
    pub(crate) fn new(allowance: Allowance, meter: Meter, prices: Option<Prices>) -> Self {
        let (meter, users_usd) = (Mutex::new((meter, 0.0)), Mutex::default());
        Self { allowance, prices, meter, users_usd, stop: CancellationToken::new() }
    }

    /// Lets `read` add to the meter. A session on its last reply is left to finish, since that
    /// reply is paid for already.
    pub(crate) fn update(&self, read: impl FnOnce(&mut Meter)) {
        let (meter, charged) = &mut *self.meter.lock();
        read(meter);
        let price = |usage: Usage| self.prices.and_then(|it| it.cost(usage)).or(usage.usd);
        let usd = meter.usd(price);
        self.allowance.take(usd - std::mem::replace(charged, usd));
        if meter.goes_on() {
            self.stop_if_spent();
        }
    }

    pub(crate) fn charge_user(&self, usd: f64) {
        *self.users_usd.lock() += usd;
        self.allowance.take(usd);
    }

    /// Returns whether the attempt is stopped.
    pub(crate) fn stop_if_spent(&self) -> bool {
        if *self.allowance.0.lock() <= 0.0 {
            self.stop.cancel();
        }
        self.stop.is_cancelled()
    }

    /// What it has taken from the allowance.
    pub(crate) fn usd(&self) -> f64 {
        self.meter.lock().1 + *self.users_usd.lock()
    }

    pub(crate) fn reads_logs(&self) -> bool {
        self.meter.lock().0.reads_logs()
    }
}
