//! A tier whose model is the scripted one, so that running it is free.

use gatedrift_host::adapter;
use gatedrift_spec::Tier;

use crate::mock::MockModel;

/// The tier with no credential, and nothing that could lead it to another model.
pub(crate) fn on_mock(mut tier: Tier, mock: &MockModel) -> Tier {
    let is_harmless = |name: &String| {
        !gatedrift_archive::names_a_secret(name)
            && !["URL", "PROVIDER", "_USE_"].iter().any(|it| name.contains(it))
    };
    tier.env.retain(|name, _| is_harmless(name));
    tier.pass_env.retain(is_harmless);
    tier.settings.base_url = Some(mock.base_url(tier.host));
    tier.scripted = true;
    tier.settings.max_steps = None;
    tier.settings.model =
        tier.settings.model.or(adapter(tier.host).rehearsal_model.map(Into::into));
    tier
}
