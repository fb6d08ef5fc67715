//! How many of a tier's trials may run at once. A rate limit halves that, and each success adds one.

use std::time::Duration;

use tokio::time::Instant;

/// Lost trials, or rate limits, in a row after which a tier is given up.
const PATIENCE: u32 = 5;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// The wait before a retry, after so many faults. Jitter keeps retries apart.
pub(crate) fn backoff(faults: u32) -> Duration {
    let wait = FIRST_RETRY.saturating_mul(4u32.saturating_pow(faults.saturating_sub(1)));
    wait.min(LONGEST_WAIT).mul_f64(1.0 + fastrand::f64() / 4.0)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pace {
    in_flight: usize,
    limit: usize,
    paused_until: Option<Instant>,
    rate_limits_in_a_row: u32,
    losses_in_a_row: u32,
}

impl Pace {
    pub(crate) fn new(jobs: usize) -> Self {
        Self { limit: jobs, ..Self::default() }
    }

    pub(crate) fn is_open(&self, now: Instant) -> bool {
        self.in_flight < self.limit && self.resumes_at(now).is_none()
    }

    pub(crate) fn resumes_at(&self, now: Instant) -> Option<Instant> {
        self.paused_until.filter(|until| *until > now)
    }

    pub(crate) fn launched(&mut self) {
        self.in_flight += 1;
    }

    pub(crate) fn landed(&mut self) {
        self.in_flight -= 1;
    }

    pub(crate) fn succeeded(&mut self) {
        self.limit = self.limit.saturating_add(1);
        (self.rate_limits_in_a_row, self.losses_in_a_row) = (0, 0);
    }

    /// Trials that were in flight together and hit the same limit count as one.
    pub(crate) fn rate_limited(&mut self, now: Instant) {
        if self.resumes_at(now).is_none() {
            self.rate_limits_in_a_row += 1;
            self.limit = self.in_flight.min(self.limit).div_ceil(2).max(1);
            let pause = Duration::from_secs(1 << self.rate_limits_in_a_row.min(PATIENCE));
            self.paused_until = Some(now + pause);
        }
    }

    /// Whether the rate limit has outlasted every pause, so that waiting longer is unlikely to help.
    pub(crate) fn is_shut_out(&self) -> bool {
        self.rate_limits_in_a_row >= PATIENCE
    }

    /// Notes a trial that has used up its retries, and says whether the tier looks broken.
    pub(crate) fn lost_a_trial(&mut self) -> bool {
        self.losses_in_a_row += 1;
        self.losses_in_a_row >= PATIENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_pauses_the_tier_and_halves_it_until_trials_succeed() {
        let (mut pace, now) = (Pace::new(8), Instant::now());
        (0..8).for_each(|_| pace.launched());
        for _ in 0..4 {
            pace.landed();
            pace.rate_limited(now);
        }
        let later = pace.resumes_at(now).unwrap();
        assert_eq!((later - now, pace.limit), (Duration::from_secs(2), 4));
        assert!(!pace.is_open(later));
        pace.landed();
        assert!(!pace.is_open(now) && pace.is_open(later));
        pace.succeeded();
        assert_eq!(pace.limit, 5);
    }

    #[test]
    fn a_limit_that_outlasts_five_pauses_shuts_the_tier_out() {
        let (mut pace, mut now) = (Pace::new(1), Instant::now());
        for _ in 0..5 {
            assert!(!pace.is_shut_out());
            pace.rate_limited(now);
            now = pace.resumes_at(now).unwrap();
        }
        assert!(pace.is_shut_out());
    }

    #[test]
    fn the_wait_grows_and_has_a_ceiling() {
        assert!(backoff(1) < backoff(2) && backoff(2) < backoff(3));
        assert!(backoff(u32::MAX) <= LONGEST_WAIT.mul_f64(1.25));
    }
}
