//! Sorts a model API's failures by whether another try can help.

use std::sync::LazyLock;

use regex::Regex;

use crate::{ApiError, ApiErrorKind, Close};

const QUOTA: &[&str] = &[
    "billing_error",
    "credit balance",
    "daily quota",
    "exhausted your",
    "hit your limit",
    "hit your session limit",
    "hit your weekly limit",
    "insufficient_quota",
    "out of credits",
    "plan and billing",
    "quota exceeded. check",
    "usage limit",
];
const LOGIN: &[&str] =
    &["api key not valid", "authentication", "invalid api key", "not logged in", "refresh token"];
const RATE_LIMIT: &[&str] =
    &["rate limit", "rate_limit", "resource_exhausted", "too many requests"];

static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:status|http|code)\W{1,3}([45]\d\d)\b").expect("a valid regex")
});

impl Close {
    pub(crate) fn token_limit() -> Self {
        Self::Capped("the reply's token limit".into())
    }

    /// A failure, from its HTTP status if the host gives one, and its words.
    pub(crate) fn failed(status: Option<u64>, message: &str) -> Self {
        let status = status.or_else(|| STATUS.captures(message)?[1].parse().ok());
        Self::Failed(ApiError { kind: kind(status, message), message: message.into() })
    }
}

pub(crate) fn kind(status: Option<u64>, message: &str) -> ApiErrorKind {
    let message = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match status {
        Some(500..) => ApiErrorKind::Other,
        Some(402) => ApiErrorKind::Quota,
        // A spent quota arrives as a 400, a 403 or a 429.
        _ if says(QUOTA) => ApiErrorKind::Quota,
        Some(401 | 403) => ApiErrorKind::Login,
        Some(429) => ApiErrorKind::RateLimit,
        _ if says(LOGIN) => ApiErrorKind::Login,
        _ if says(RATE_LIMIT) => ApiErrorKind::RateLimit,
        _ => ApiErrorKind::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_quota_is_not_a_rate_limit() {
        assert_eq!(kind(Some(429), "insufficient_quota"), ApiErrorKind::Quota);
        assert_eq!(kind(Some(400), "Your credit balance is too low"), ApiErrorKind::Quota);
        assert_eq!(kind(Some(429), "request a quota increase"), ApiErrorKind::RateLimit);
    }

    #[test]
    fn a_port_number_is_not_a_status() {
        let close = Close::failed(None, "no route to http://127.0.0.1:401/v1");
        assert!(matches!(close, Close::Failed(ApiError { kind: ApiErrorKind::Other, .. })));
    }
}
