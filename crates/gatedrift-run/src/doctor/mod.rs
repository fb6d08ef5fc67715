//! Finds out, at no cost, whether this machine can run a matrix.

mod rehearsal;

use gatedrift_archive::trace::Method;
use gatedrift_host::{Executable, adapter};
use gatedrift_sandbox::{Briefing, FenceMode, Machine, observation};
use gatedrift_spec::{Matrix, Tier};

use self::rehearsal::Rehearsal;
use crate::Error;
use crate::host::Host;

const CONTAINER: &str = "the container";

/// What was found of the machine, or of one tier.
#[derive(Debug)]
pub struct Section {
    pub title: String,
    pub findings: Vec<Finding>,
}

impl Section {
    /// Why nothing can run in the matrix's container.
    pub fn of_container_fault(why: &str) -> Self {
        Self { title: CONTAINER.into(), findings: vec![Level::Fault.of("fence", why)] }
    }
}

#[derive(Debug)]
pub struct Finding {
    pub level: Level,
    pub topic: &'static str,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Fine,
    /// Worth knowing, but it stops nothing that was asked for.
    Note,
    Fault,
}

impl Level {
    fn of(self, topic: &'static str, text: impl ToString) -> Finding {
        Finding { level: self, topic, text: text.to_string() }
    }
}

/// What is known of a tier before its program is started.
struct Inspection {
    section: Section,
    /// The tier to run a trial on; `None` if none can be run.
    tier: Option<Tier>,
}

/// Examines the matrix's hosts, or else each agent CLI on PATH. `tell` gets each section as it is
/// finished.
pub fn examine(
    matrix: Option<&Matrix>,
    fence: FenceMode,
    tell: &mut dyn FnMut(Section),
) -> Result<(), Error> {
    let rehearsal = Rehearsal::new(fence)?;
    // Each rehearsal makes a machine of its own, and a process can have only one at a time.
    let inspections: Vec<_> = {
        let machine = match Machine::new(fence, &[]).map_err(Error::from) {
            Err(Error::Refused(why)) if Briefing::get().is_some() => {
                tell(Section::of_container_fault(&why));
                return Ok(());
            }
            machine => machine?,
        };
        tell(inspect_machine(&machine));
        match matrix {
            Some(matrix) => (matrix.tiers.iter())
                .chain(matrix.judge.as_ref().map(|judge| &judge.tier))
                .chain(&matrix.user)
                .map(|tier| inspect(tier, &machine, true))
                .collect(),
            None => rehearsal
                .usual_tiers()
                .iter()
                .map(|it| inspect_if_installed(it, &machine))
                .collect(),
        }
    };
    for Inspection { mut section, tier } in inspections {
        if let Some(tier) = tier {
            section.findings.extend(rehearsal.play(tier)?);
        }
        tell(section);
    }
    Ok(())
}

fn inspect_machine(machine: &Machine) -> Section {
    let containment = machine.containment();
    let fence = match (&machine.fence, &machine.fence_obstacle) {
        (Some(_), _) => Level::Fine.of("fence", containment),
        (None, None) => Level::Note.of("fence", containment),
        (None, Some(why)) => {
            Level::Note.of("fence", format!("{containment}\nthere is no fence here: {why}"))
        }
    };
    let observer = match observation::describe(machine, true) {
        (Method::Traced, how) => Level::Fine.of("observer", how),
        (_, how) => Level::Note.of("observer", how),
    };
    let git = Level::Fine.of("git", &machine.git.program);
    let image = Briefing::get().map(|briefing| Level::Fine.of("image", &briefing.container));
    let title = if image.is_some() { CONTAINER } else { "this machine" }.into();
    Section { title, findings: image.into_iter().chain([fence, observer, git]).collect() }
}

fn inspect_if_installed(tier: &Tier, machine: &Machine) -> Inspection {
    if matches!(adapter(tier.host).executable, Executable::Cli(name) if machine.which(name).is_none())
    {
        let findings = vec![Level::Note.of("program", "not on PATH")];
        return Inspection { section: Section { title: tier.name.clone(), findings }, tier: None };
    }
    inspect(tier, machine, false)
}

/// A missing login is a fault only in a tier that `is_users_own`.
fn inspect(tier: &Tier, machine: &Machine, is_users_own: bool) -> Inspection {
    let (name, host) = (&tier.name, tier.host.to_string());
    let title = if *name == host { host } else { format!("{name} ({host})") };
    let host = match Host::resolve(tier, machine) {
        Ok(host) => host,
        Err(faults) => {
            let findings = vec![Level::Fault.of("tier", faults)];
            return Inspection { section: Section { title, findings }, tier: None };
        }
    };
    let program = host.program.as_ref().map_or("built in", |path| path.as_str());
    let login = match &host.login.problem {
        _ if !is_users_own && host.adapter().login_follows_model => {
            Level::Note.of("login", "depends on a tier's `model`")
        }
        Some(problem) if is_users_own => Level::Fault.of("login", problem),
        Some(problem) => Level::Note.of("login", problem),
        None => Level::Fine.of("login", &host.login.source),
    };
    let mut findings = vec![Level::Fine.of("program", program), login];
    let refusal = host.check_contained(machine).err().filter(|_| is_users_own);
    findings.extend(refusal.map(|why| Level::Fault.of("fence", why)));
    let can_rehearse = host.adapter().executable != Executable::UsersOwn;
    if !can_rehearse {
        findings.push(Level::Note.of("trial", "not run, since a command may call a paid model"));
    }
    Inspection { section: Section { title, findings }, tier: can_rehearse.then(|| tier.clone()) }
}
