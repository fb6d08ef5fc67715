//! Which of the user's credentials Claude Code gets.

use super::cloud;
use crate::login::{Env, Sources, Stored};
use crate::{Login, Settings};

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
pub(super) const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
pub(super) const API_KEY: &str = "ANTHROPIC_API_KEY";
pub(super) const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const KEYS: [&str; 3] = [AUTH_TOKEN, API_KEY, OAUTH_TOKEN];

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let sources = Sources::new(settings, tier, user, BASE_URL);
    let stored = |file| sources.stored("CLAUDE_CONFIG_DIR", ".claude", file);

    // A tier that has a key of its own means Anthropic's API, whatever cloud the user is on.
    if sources.tier_key(&KEYS).is_none() || sources.tier_key(&cloud::SWITCHES).is_some() {
        let user = cloud::with_settings(user, stored("settings.json"));
        let sources = Sources::new(settings, tier, &user, BASE_URL);
        if let Some(login) = cloud::login(&sources, settings.base_url.as_deref()) {
            return login;
        }
    }
    let remedy = "set CLAUDE_CODE_OAUTH_TOKEN (from `claude setup-token`) or ANTHROPIC_API_KEY";
    let mut login = (sources.key(&KEYS).map(|key| key.login(&key.name)))
        .or_else(|| subscription(&stored(".credentials.json")?))
        .unwrap_or_else(|| sources.keyless(API_KEY, remedy));
    login.keep(BASE_URL, sources.base_url);
    login.endpoints = sources.endpoints(&["api.anthropic.com"]);
    login
}

/// Lends the access token alone. The refresh token works only once, so a trial that used it would
/// log the user out.
fn subscription(stored: &Stored) -> Option<Login> {
    let oauth = &stored.json["claudeAiOauth"];
    let login = Login::by_variable(stored.source(), OAUTH_TOKEN, oauth["accessToken"].as_str()?);
    let remedy = format!(
        "start `claude` once to renew it, or set {OAUTH_TOKEN} (from `claude setup-token`)"
    );
    Some(Login { problem: stored.expired(oauth["expiresAt"].as_u64(), &remedy), ..login })
}
