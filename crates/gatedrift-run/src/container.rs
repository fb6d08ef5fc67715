//! Runs a command in the matrix's container, with what the matrix needs from the user's machine.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;
pub use gatedrift_sandbox::container::{Build, guest};
use gatedrift_sandbox::container::{Container, Engine, Image, Mounts, Tell};
use gatedrift_sandbox::{Briefing, Fence, FenceMode, user_env};
use gatedrift_spec::path::{named_so_far, shown};
use gatedrift_spec::rules::rule_files;
use gatedrift_spec::{self as spec, Matrix};

use crate::Error;
use crate::host::login;

/// The folders that a command uses, beside those that its files name.
#[derive(Debug, Default)]
pub struct Folders {
    pub read: Vec<Utf8PathBuf>,
    /// It is made if it is missing, and removed again if it stays empty.
    pub written: Option<Utf8PathBuf>,
}

/// Whether a command with this `--fence` moves into the matrix's container.
pub fn is_wanted(matrix: &Matrix, fence: FenceMode) -> bool {
    match fence {
        _ if Briefing::get().is_some() => false,
        FenceMode::Container => true,
        FenceMode::Auto => matrix.container.is_some() && !Fence::works_here(),
        FenceMode::On | FenceMode::Off => false,
    }
}

/// Runs this process's command line in the container, if `fence` calls for that, and gives its exit
/// code. `None` means that the command is to go on here, as it does once it is inside.
pub fn run(
    matrix: &Matrix,
    fence: FenceMode,
    folders: &Folders,
    build: &Build,
    tell: Tell,
) -> Result<Option<u8>, Error> {
    if !is_wanted(matrix, fence) {
        return Ok(None);
    }
    let source = matrix.container.as_ref().ok_or_else(|| no_container(&matrix.path))?;
    let engine = match Engine::find() {
        Err(why) if fence == FenceMode::Auto && matrix.all_tiers().all(|tier| tier.scripted) => {
            tell(&format!("warning: the scripted agents run without the container, since {why}"));
            return Ok(None);
        }
        engine => engine?,
    };
    let image = match source {
        spec::Container::File(file) => Image::of_file(&engine, shown(file), tell)?,
        spec::Container::Image(name) => Image::named(&engine, name, tell)?,
    };
    let env = user_env();
    let logins = matrix.all_tiers().map(|tier| (login::key(tier), login::find(tier, &env)));
    // The user's PATH names the folders of another system.
    let passed = matrix.all_tiers().flat_map(|tier| &tier.pass_env).filter(|name| *name != "PATH");
    let passed = passed.filter_map(|name| Some((name.clone(), env.get(name)?.clone())));
    let (logins, passed) = (logins.collect(), passed.collect());
    let mounts = mounts(&engine, matrix, folders)?;
    let here = Utf8Path::new(".").canonicalize_utf8().map_err(Error::cannot("find this folder"))?;
    Ok(Some(Container { engine, image, mounts, logins, passed, build }.run(&here, tell)?))
}

fn mounts(engine: &Engine, matrix: &Matrix, folders: &Folders) -> Result<Mounts, Error> {
    let mut mounts = Mounts::new(engine, &matrix.path);
    let programs = matrix.all_tiers().filter_map(|tier| tier.program.as_deref());
    let programs = programs.map(Utf8PathBuf::from).filter(|path| path.is_absolute());
    // Loading does not follow the imports of an instructions file.
    let imported =
        matrix.scenarios.iter().flat_map(|it| rule_files(it.skill.as_ref(), &it.staging));
    let inputs = imported.chain(programs).chain(named_so_far());
    inputs.for_each(|path| mounts.add_input(&path));
    // A resumed campaign goes on taking trials from the archives that it began with.
    let archives = folders.read.iter().chain(&folders.written).flat_map(|it| Archive::open(it));
    let reused = archives.flat_map(|archive| archive.campaign().reuses.clone());
    folders.read.iter().cloned().chain(reused).for_each(|path| mounts.add_read(&path));
    folders.written.iter().try_for_each(|dir| mounts.add_written(dir))?;
    Ok(mounts)
}

fn no_container(matrix: &Utf8Path) -> Error {
    Error::Refused(format!(
        "{} is not a matrix with a `container`; `gatedrift init --container` writes a \
         Containerfile, and names it in your matrices",
        shown(matrix)
    ))
}
