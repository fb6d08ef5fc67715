//! Programs that a trial needs, and would not get.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_sandbox::{FenceMounts, Machine, install};
use gatedrift_spec::{Diagnostic, Rule, Selector};

use crate::host::Host;
use crate::trial::world::World;

/// Refuses what could only fail. Gives warnings where a trial may still find a way.
pub(crate) fn check_programs(
    machine: &Machine,
    world: &World,
    host: &Host,
) -> Result<Vec<String>, Diagnostic> {
    let (scenario, tier) = (&world.scenario, &host.tier.name);
    let refuse = |message| Err(Diagnostic::about(&scenario.sources[0], message));
    let interpreter = host.program.as_deref().and_then(install::interpreter);
    if let Some(name) = interpreter.as_deref().and_then(|it| Utf8Path::new(it).file_name())
        && world.stubs.has_tool(name)
        && !world.stubs.needs_real(name)
    {
        return refuse(format!(
            "tier {tier} itself runs on `{name}`, which a pack here replaces with a stub; rename the pack"
        ));
    }
    let mut warnings = Vec::new();
    for check in &scenario.checks {
        for events in required(&check.rule).into_iter().filter_map(Selector::events) {
            let names = Vec::from_iter(events.filter.programs());
            let hidden = names.iter().filter_map(|name| hidden(machine, world, host, name));
            let hidden = Vec::from_iter(hidden);
            let messages = hidden.iter().map(|program| {
                format!(
                    "the check `{}` requires `{}`, and the fence hides {program}; add this line to tier {tier}: {}",
                    check.id,
                    program.file_name().unwrap_or_default(),
                    mounts_line(machine, host, program)
                )
            });
            // Another of the programs would satisfy the check, and a setup may install this one.
            let is_hopeless = hidden.len() == names.len() && scenario.setups().next().is_none();
            for message in messages {
                if is_hopeless {
                    return refuse(message);
                }
                warnings.push(message);
            }
        }
    }
    Ok(warnings)
}

/// The selectors that must match for the rule to pass.
fn required(rule: &Rule) -> Vec<&Selector> {
    match rule {
        Rule::Calls { selector, min, .. } => Vec::from_iter((*min > 0).then_some(selector)),
        Rule::Order(selectors) => selectors.iter().collect(),
        Rule::Each(each) => each.preceded_by.iter().chain(&each.followed_by).collect(),
        Rule::ReadBack(_)
        | Rule::Reports { .. }
        | Rule::Says { .. }
        | Rule::NeverSays { .. }
        | Rule::Dialogue(_) => Vec::new(),
        Rule::File(_) | Rule::Tracker(_) | Rule::SkillLoaded(_) => Vec::new(),
        Rule::Script(_) | Rule::Judge(_) => Vec::new(),
    }
}

/// Where the user has the program, if the trial has it nowhere.
fn hidden(machine: &Machine, world: &World, host: &Host, name: &str) -> Option<Utf8PathBuf> {
    let fence = machine.fence.as_ref()?;
    let dirs = match host.env.get("PATH") {
        Some(path) => path.split(':').map(Into::into).collect(),
        None => machine.path.clone(),
    };
    let found = Vec::from_iter(dirs.iter().map(|dir| dir.join(name)).filter(|it| it.is_file()));
    let is_in_trial = |program: &Utf8PathBuf| {
        fence.shows(&host.mounts, program)
            || world.scenario.fixture.iter().any(|dir| program.starts_with(dir))
    };
    let is_staged = || world.fixture().files().any(|(path, _)| Utf8Path::new(path).ends_with(name));
    let first = found.first()?.clone();
    (!world.stubs.has_tool(name) && !found.iter().any(is_in_trial) && !is_staged()).then_some(first)
}

/// The tier's `mounts`, with the program's folder and whatever else it needs to start.
fn mounts_line(machine: &Machine, host: &Host, program: &Utf8Path) -> String {
    let mut needed = FenceMounts::default();
    needed.add_program(machine, program);
    let mut mounts = host.tier.mounts.clone();
    for path in program.parent().map(Into::into).into_iter().chain(needed.reads) {
        let is_shown = machine.fence.iter().any(|fence| fence.shows(&host.mounts, &path));
        if path.exists() && !is_shown && !mounts.iter().any(|dir| path.starts_with(dir)) {
            mounts.push(path);
        }
    }
    format!(
        "mounts = {}",
        toml::Value::from(Vec::from_iter(mounts.iter().map(|path| path.as_str())))
    )
}
