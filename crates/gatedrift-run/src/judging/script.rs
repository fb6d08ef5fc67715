//! Runs a `script` check on a copy of a trial, contained like the trial itself, with no network.

use std::sync::Arc;

use gatedrift_archive::{Ending, Redactor, Tree};
use gatedrift_assess::{ScriptJob, ScriptRun};
use gatedrift_host::Launch;
use gatedrift_sandbox::{FENCED_ROOT, FenceMounts, Machine, PackageFolder, Program, TrialDirs};
use gatedrift_spec::Scenario;
use gatedrift_spec::path::inside_workspace;

use super::read_watch::ReadWatch;
use crate::Error;

/// Names the folder that holds the trial's events, its tracker and the expected outputs.
const TRIAL: &str = "GATEDRIFT_TRIAL";

pub(super) async fn run(
    machine: &Machine,
    job: &ScriptJob,
    scenario: &Scenario,
    packages: &[Arc<PackageFolder>],
    redactor: &Redactor,
) -> Result<ScriptRun, Error> {
    let script = &job.script;
    let (name, args) = script.command.argv.split_first().expect("a script names its program");
    let Some(path) = machine.which(name) else {
        return Ok(ScriptRun::new(Err(format!("did not start: `{name}` was not found")), ""));
    };
    let mut dirs =
        TrialDirs::for_repo(machine, &Tree::default(), Some(&scenario.stubs.tracker.repo), None)?;
    match machine.fence.is_none() && scenario.setups().next().is_some() {
        true => {
            job.workspace.relocated(FENCED_ROOT, dirs.root().as_str()).write(&dirs.workspace)?
        }
        false => job.workspace.write(&dirs.workspace)?,
    }
    let trial = dirs.home.join("trial");
    job.trial.write(&trial)?;
    let events = ReadWatch::start(trial.join(ScriptJob::EVENTS));
    let links = job.links.iter().map(|(path, target)| (dirs.workspace.join(path), target.into()));
    if let Err(error) = dirs.prepare(&Launch { links: links.collect(), ..Launch::default() }) {
        return Ok(ScriptRun::new(Err(format!("has no copy of the workspace: {error}")), ""));
    }

    if let Some(Err(why)) =
        job.repository.as_ref().map(|it| machine.git.restore(it, &dirs.workspace))
    {
        return Ok(ScriptRun::new(Err(format!("has no copy of the repository: {why}")), ""));
    }

    let workspace = dirs.workspace.clone();
    let removed = Vec::from_iter(
        job.removed.iter().filter_map(|it| inside_workspace(it)).map(|it| workspace.join(it)),
    );
    packages.iter().try_for_each(|folder| dirs.borrow(machine, folder, &workspace, &removed))?;

    let mut mounts = FenceMounts::default();
    mounts.add_program(machine, &path);
    script.command.files.iter().for_each(|file| mounts.add_script(machine, file));
    let program = Program {
        path,
        args: args.to_vec(),
        env: [(TRIAL.into(), dirs.inside(&trial).into())].into(),
        mounts,
        ..Program::default()
    };
    let output = match dirs.output(machine, &program, &[], b"", script.timeout).await? {
        Ok(output) => output,
        Err(error) => return Ok(ScriptRun::new(Err(format!("did not start: {error}")), "")),
    };
    let exit = match output.ending {
        // bubblewrap exits 1 when it fails itself, which must not be taken for the script's verdict.
        Ending::Exit(1) if output.stderr.starts_with(b"bwrap: ") => {
            Err("could not be fenced".into())
        }
        Ending::Exit(code) => Ok(code),
        Ending::Signal(signal) => Err(format!("was ended by signal {signal}")),
        Ending::Timeout => Err(format!("took longer than its timeout of {:?}", script.timeout)),
        Ending::OutputLimit => Err("printed more than gatedrift keeps".into()),
        Ending::Interrupted => Err("was interrupted".into()),
    };
    let printed = [output.stdout, output.stderr].concat();
    // Only the end is kept, and a secret that was cut in two could no longer be found.
    Ok(ScriptRun::new(exit, &redactor.text(&String::from_utf8_lossy(&printed)))
        .having_read_events(events.may_have_been_read()))
}
