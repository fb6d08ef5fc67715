//! The values of flags that several commands have.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gatedrift_run::FenceMode;

pub(super) fn fence_mode() -> impl TypedValueParser<Value = FenceMode> {
    PossibleValuesParser::new(["auto", "on", "off", "container"]).map(|mode| match &*mode {
        "on" => FenceMode::On,
        "off" => FenceMode::Off,
        "container" => FenceMode::Container,
        _ => FenceMode::Auto,
    })
}

pub(super) fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount
        .filter(|usd: &f64| usd.is_finite() && *usd > 0.0)
        .ok_or("expected an amount above 0, such as 2.50")
}
