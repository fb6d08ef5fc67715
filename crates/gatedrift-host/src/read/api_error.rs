//! Sorts a model API's failures by whether another try can help.
//!
//! A code from the host or the API decides first, then the HTTP status. The message decides only
//! where those are ambiguous: a spent quota and a rate limit both arrive as a 429.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{ApiError, ApiErrorKind, Close};
use crate::json::{self, regex, text};

/// The longest wait, in seconds, that is still a rate limit. Gemini CLI draws the line here too.
const LONGEST_WAIT: f64 = 300.0;

static STATUS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(?:status|http|code)\W{1,3}([45]\d\d)\b"));
static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i)(?:retry in|retry after|try again in|retryDelay\W+) ?([0-9.]+) ?(ms|s)"#)
});
/// Google gives a short wait even with these, although waiting does not help.
static LONG_QUOTA: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)perday|daily quota|limit: 0(?:[^.\d]|\.\D|\.?$)|spend(?:ing)? cap")
});
static QUOTA: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) billing_error | insufficient_quota | credit\ balance | exhausted\ your
        | plan\ and\ billing | quota\ exceeded\.\ check | (?:usage|spend(?:ing)?)\ limit
        | (?:hit|reached)\ your\ (?:\S+\ ){0,3}limit | out\ of\ (?:extra\ )?(?:credits|usage)
        | (?:requires|include)\ (?:extra\ )?usage | usage\ allocation | disabled\ for\ your\ org",
    )
});
/// Short limits whose words would otherwise be taken for a quota's.
static SHORT_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)not your usage limit|per.?minute|(?:hit|reached) your (?:\S+ )?rate limit")
});
static RATE_LIMIT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)rate.limit|resource_exhausted|too many requests"));
static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)api key not valid|authentication|invalid api key|not logged in|refresh token")
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) content[_\ ]filter | content[_\ ](?:management\ )?policy | flagged\ for\ possible
        | violat\w+\ our\ usage\ polic | content\ for\ safety\ reasons | response\ was\ blocked\ due",
    )
});

/// What a host says of a request that failed.
#[derive(Default)]
pub(crate) struct Failure<'a> {
    pub(crate) status: Option<u64>,
    /// The host's own name for the kind of failure.
    pub(crate) code: &'a str,
    pub(crate) message: &'a str,
    /// The API's reply, where the host gives it apart from the message.
    pub(crate) body: &'a str,
}

impl<'a> Failure<'a> {
    /// A failure of which only the words are known.
    pub(crate) fn worded(message: &'a str) -> Self {
        Self { message, ..Self::default() }
    }

    pub(crate) fn to_error(&self) -> ApiError {
        ApiError { kind: self.kind(), message: self.message.into() }
    }

    /// Whether the model, or a filter in front of it, declined the request.
    pub(crate) fn is_refusal(&self) -> bool {
        let is_refusal = |code: &str| {
            matches!(
                code,
                "refusal"
                    | "content_filter"
                    | "content_policy_violation"
                    | "cyber_policy"
                    | "ContentFilterError"
            )
        };
        self.by_code(|code| is_refusal(code).then_some(())).is_some()
            || matches!(self.status(), None | Some(200 | 400)) && self.says(&REFUSAL)
    }

    pub(crate) fn kind(&self) -> ApiErrorKind {
        self.by_code(kind_of_code).unwrap_or_else(|| match self.status() {
            Some(500..) => ApiErrorKind::Other,
            Some(402) => ApiErrorKind::Quota,
            Some(401) => ApiErrorKind::Login,
            _ if self.names_a_lasting_quota() => ApiErrorKind::Quota,
            _ if self.wait().is_some() || self.says(&SHORT_LIMIT) => ApiErrorKind::RateLimit,
            // A spent quota arrives as a 400, a 403 or a 429.
            _ if self.says(&QUOTA) => ApiErrorKind::Quota,
            Some(403) => ApiErrorKind::Login,
            Some(429) => ApiErrorKind::RateLimit,
            _ if self.says(&LOGIN) => ApiErrorKind::Login,
            _ if self.says(&RATE_LIMIT) => ApiErrorKind::RateLimit,
            _ => ApiErrorKind::Other,
        })
    }

    /// Whether it names a quota by the day, a quota of zero, a cap on money, or a long wait.
    pub(crate) fn names_a_lasting_quota(&self) -> bool {
        self.says(&LONG_QUOTA) || self.wait().is_some_and(|wait| wait > LONGEST_WAIT)
    }

    /// Looks up the host's code, and then the `code` and `type` of the API's JSON error.
    fn by_code<T>(&self, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
        let embedded = |words: &str| json::parse(words.get(words.find('{')?..=words.rfind('}')?)?);
        let reply: Value =
            embedded(self.body).or_else(|| embedded(self.message)).unwrap_or_default();
        let error = &reply["error"];
        [self.code, text(&error["code"]), text(&error["type"])].into_iter().find_map(look_up)
    }

    fn status(&self) -> Option<u64> {
        self.status.or_else(|| STATUS.captures(self.message)?[1].parse().ok())
    }

    /// The seconds that the API asks to wait.
    fn wait(&self) -> Option<f64> {
        let wait = WAIT.captures(self.message).or_else(|| WAIT.captures(self.body))?;
        Some(wait[1].parse::<f64>().ok()? / if &wait[2] == "ms" { 1000.0 } else { 1.0 })
    }

    fn says(&self, phrases: &Regex) -> bool {
        phrases.is_match(self.message) || phrases.is_match(self.body)
    }
}

/// `None` for an ambiguous code, such as Anthropic's `rate_limit_error`, which also comes
/// with a subscription's spent limit.
fn kind_of_code(code: &str) -> Option<ApiErrorKind> {
    Some(match code {
        "authentication_error"
        | "authentication_failed"
        | "invalid_api_key"
        | "oauth_org_not_allowed"
        | "account_on_hold"
        | "verification_required"
        | "cloud_credential_error"
        | "ProviderAuthError"
        | "FatalAuthenticationError" => ApiErrorKind::Login,
        "billing_error"
        | "insufficient_quota"
        | "quota"
        | "usage_limit_reached"
        | "usage_not_included"
        | "organization_usage_limit_exceeded"
        | "TerminalQuotaError" => ApiErrorKind::Quota,
        "rate_limit_exceeded" | "RetryableQuotaError" => ApiErrorKind::RateLimit,
        "overloaded" | "overloaded_error" | "server_error" => ApiErrorKind::Other,
        _ => return None,
    })
}

impl ApiErrorKind {
    /// The kind of an API's own error reply.
    pub fn of_reply(status: u16, body: &str) -> Self {
        Failure { status: Some(status.into()), ..Failure::worded(body) }.kind()
    }
}

impl Close {
    pub(crate) fn token_limit() -> Self {
        Self::Capped("the reply's token limit".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(status: u16, message: &str) -> ApiErrorKind {
        ApiErrorKind::of_reply(status, message)
    }

    #[test]
    fn a_spent_quota_is_not_a_rate_limit() {
        assert_eq!(kind(429, "insufficient_quota"), ApiErrorKind::Quota);
        assert_eq!(kind(400, "Your credit balance is too low"), ApiErrorKind::Quota);
        assert_eq!(kind(429, "request a quota increase"), ApiErrorKind::RateLimit);
    }

    #[test]
    fn a_code_in_the_reply_outranks_its_words() {
        let reply =
            |code| format!(r#"HTTP 429: {{"error":{{"code":"{code}","message":"usage limit"}}}}"#);
        assert_eq!(kind(429, &reply("rate_limit_exceeded")), ApiErrorKind::RateLimit);
        assert_eq!(kind(429, &reply("something_new")), ApiErrorKind::Quota);
    }

    #[test]
    fn a_port_number_is_not_a_status() {
        let failure = Failure::worded("no route to http://127.0.0.1:401/v1");
        assert_eq!(failure.kind(), ApiErrorKind::Other);
    }
}
