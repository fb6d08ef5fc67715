//! A scenario that nobody has read may hold any code, in its samples, scripts and fixture.

use gatedrift_sandbox::Machine;
use gatedrift_spec::Scenario;

/// Not even `--fence off` lets one run without the fence.
pub(crate) fn check_fenced(scenario: &Scenario, machine: &Machine) -> Result<(), String> {
    match scenario.staging.is_untrusted && machine.fence.is_none() {
        false => Ok(()),
        true => Err(format!(
            "the scenario {} is `untrusted`, so it runs only in the fence; use one, or read its files \
             and remove that key",
            scenario.id
        )),
    }
}
