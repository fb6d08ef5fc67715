//! How a tier's trials are observed on this machine, in words for `doctor` and the plan.

use gatedrift_archive::trace::Method;

use super::machine::Machine;

/// `may_trace` is `false` if the tier has turned tracing off.
pub fn describe(machine: &Machine, may_trace: bool) -> (Method, String) {
    let Some(fence) = &machine.fence else {
        return (Method::Spied, format!("{}, since tracing needs the fence", Method::Spied));
    };
    let probed = fence.probed(machine.binary());
    let obstacle = probed.obstacle.as_deref().unwrap_or_default();
    match (may_trace, probed.abilities.tracing, probed.abilities.names) {
        (false, ..) => {
            (Method::Spied, format!("{}, since the tier has `trace = false`", Method::Spied))
        }
        (true, false, _) => {
            (Method::Spied, format!("{}, since tracing fails here: {obstacle}", Method::Spied))
        }
        (true, true, true) => (Method::Traced, Method::Traced.to_string()),
        (true, true, false) => {
            let limit = "a client that ignores the proxy cannot resolve names";
            (Method::Traced, format!("{}, but {limit}: {obstacle}", Method::Traced))
        }
    }
}
