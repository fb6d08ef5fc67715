//! A tier's login, from this machine or from the one outside the container.

use gatedrift_archive::Digest;
use gatedrift_host::{Env, Login, adapter};
use gatedrift_sandbox::Briefing;
use gatedrift_spec::Tier;

/// `user` is the user's environment.
pub(crate) fn find(tier: &Tier, user: &Env) -> Login {
    if let Some(login) = Briefing::get().and_then(|briefing| briefing.logins.get(&key(tier))) {
        return login.clone();
    }
    let passed = tier.pass_env.iter().filter_map(|name| user.get_key_value(name));
    let own = passed.chain(&tier.env).map(|(name, value)| (name.clone(), value.clone()));
    adapter(tier.host).login(&tier.settings, &own.collect(), user)
}

/// All of a tier that decides its login. On a scripted model it has another key, and so no login.
pub(crate) fn key(Tier { host, settings, env, pass_env, .. }: &Tier) -> String {
    Digest::of(&(host, &settings.model, &settings.base_url, env, pass_env)).to_string()
}
