//! The fence: bubblewrap around a trial, with its own folders, its own processes, and no network
//! but a bridge to the proxy.

mod abilities;
mod obstacle;
mod view;

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_stub::shim;

use self::abilities::Probed;
pub use self::obstacle::FenceObstacle;
pub(crate) use self::obstacle::GET_AN_ENGINE;
use self::view::{Layer, View};
use crate::dirs::TrialDirs;
use crate::java;
use crate::loan::Loan;
use crate::protocol::Abilities;

use crate::system::process::OutputWithin;
use crate::system::{find_program, search_path, user_env};

/// What programs need to run. Nothing else of the machine is shown unless it is asked for, which
/// keeps out the sockets under `/run` and `/var` too: a read-only mount would not stop their use.
const SYSTEM: &[&str] = &[
    "/bin",
    "/etc",
    "/gnu/store",
    "/home/linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/sbin",
    "/snap",
    "/usr",
];

/// Where an agent may look for a tool that is not on its PATH.
const USUAL_PLACES: &[&str] = &["/usr/bin", "/usr/local/bin", "/bin", "/snap/bin"];

/// Where the real `curl` and `wget` are, for their shims' requests to the trial's own servers.
pub(crate) const REAL_TOOLS: &str = "/run/.real";

const ISOLATION: &[&str] =
    &["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FenceMode {
    /// Where bubblewrap works, or else in the matrix's container. With neither, only scripted agents
    /// may run.
    #[default]
    Auto,
    On,
    Off,
    /// Inside the matrix's container.
    Container,
}

/// What a program may reach beyond its trial's own folders and the system's.
#[derive(Clone, Debug, Default)]
pub struct FenceMounts {
    pub reads: Vec<Utf8PathBuf>,
    /// What stays hidden inside those.
    pub(crate) except: Vec<Utf8PathBuf>,
}

#[derive(Debug)]
pub struct Fence {
    pub bwrap: Utf8PathBuf,
    /// What every trial sees.
    common: View,
    /// The folders in which a real tool may be.
    tool_dirs: Vec<Utf8PathBuf>,
    pub(crate) java_stores: BTreeSet<Utf8PathBuf>,
    probed: OnceLock<Probed>,
}

impl Fence {
    pub fn works_here() -> bool {
        Self::new(&search_path(&user_env()), &[]).is_ok()
    }

    pub fn new(path: &[Utf8PathBuf], hidden: &[Utf8PathBuf]) -> Result<Self, FenceObstacle> {
        if !cfg!(target_os = "linux") {
            return Err(FenceObstacle::NotLinux);
        }
        let bwrap = find_program("bwrap", path).ok_or(FenceObstacle::NotInstalled)?;
        let mut common = View::default();
        hidden.iter().for_each(|path| common.hide(path));
        let is_public = |dir: &&Utf8PathBuf| !hidden.iter().any(|hidden| dir.starts_with(hidden));
        for dir in SYSTEM.iter().map(Utf8Path::new) {
            common.show(dir, Layer::Read);
        }
        path.iter().filter(is_public).for_each(|dir| common.show(dir, Layer::Read));

        let mut tool_dirs = path.to_vec();
        tool_dirs.extend(USUAL_PLACES.iter().map(Into::into));
        let mut trial = Command::new(&bwrap);
        trial.env_clear().args(ISOLATION).args(common.arguments()).args(["/bin/sh", "-c", ":"]);
        let output = trial.quick_output().map_err(|it| FenceObstacle::Broken(it.to_string()))?;
        if !output.status.success() {
            return Err(FenceObstacle::of_stderr(&output.stderr));
        }
        let mut java_stores = java::system_stores(path);
        java_stores.retain(|store| common.shows(store));
        Ok(Self { bwrap, common, tool_dirs, java_stores, probed: OnceLock::new() })
    }

    /// Whether a program with these mounts can read the file, under that name.
    pub fn shows(&self, mounts: &FenceMounts, file: &Utf8Path) -> bool {
        let view = self.view_with(mounts);
        view.shows(file) && file.canonicalize_utf8().is_ok_and(|real| view.shows(&real))
    }

    fn view_with(&self, mounts: &FenceMounts) -> View {
        let mut view = self.common.clone();
        mounts.except.iter().for_each(|path| view.hide(path));
        mounts.reads.iter().for_each(|path| view.show(path, Layer::Read));
        view
    }

    /// The real `curl` and `wget`, where they are installed.
    pub(crate) fn web_clients(&self) -> impl Iterator<Item = (&'static str, Utf8PathBuf)> {
        let find = |name| self.tool_dirs.iter().map(|dir| dir.join(name)).find(|it| it.is_file());
        ["curl", "wget"].into_iter().filter_map(move |name| Some((name, find(name)?)))
    }

    /// bubblewrap's arguments, up to the command that it runs.
    pub(crate) fn arguments(
        &self,
        dirs: &TrialDirs,
        loans: &[Loan],
        mounts: &FenceMounts,
        real_git: &Utf8Path,
        abilities: Abilities,
    ) -> Vec<String> {
        let mut view = self.view_with(mounts);
        view.show(real_git.parent().unwrap_or(real_git), Layer::Read);
        view.set(&dirs.inner_root, Layer::Replace(dirs.root().into()));
        view.set(&dirs.inside(&dirs.bin), Layer::Cover(dirs.bin.clone()));
        view.set("/tmp".as_ref(), Layer::Replace(dirs.tmp.clone()));
        if !dirs.tools.is_empty() {
            view.set(shim::FENCED_SOCKET.as_ref(), Layer::Cover(dirs.socket()));
        }
        for (name, real) in
            self.web_clients().filter(|(name, _)| dirs.tools.iter().any(|it| it == name))
        {
            view.set(&Utf8Path::new(REAL_TOOLS).join(name), Layer::Cover(real));
        }
        for store in self.java_stores.iter().filter(|_| java::trial_store(dirs).exists()) {
            view.set(store, Layer::Cover(java::trial_store(dirs)));
        }
        let real_git = real_git.canonicalize_utf8().unwrap_or_default();
        for tool in dirs.tools.iter().filter(|tool| !dirs.passed_on.contains(tool)) {
            for found in self.tool_dirs.iter().map(|dir| dir.join(tool)) {
                let Ok(real) = found.canonicalize_utf8() else { continue };
                // A link to a program of another name, such as busybox, serves other tools too.
                if real != real_git && real.file_name() == Some(tool) {
                    view.cover(&found, &real, dirs.bin.join(tool));
                }
            }
        }
        let mut arguments: Vec<String> = ISOLATION.iter().map(|&flag| flag.into()).collect();
        let extra = self.probed.get().map(|probed| probed.apply(abilities, &mut view));
        arguments.extend(extra.unwrap_or_default().iter().map(|&flag| flag.into()));
        arguments.extend(view.arguments());
        for loan in loans {
            let bind = |(option, source): (&str, Utf8PathBuf)| {
                [option.into(), source.into(), dirs.inside(&loan.at).into()]
            };
            arguments.extend(loan.mount().into_iter().flat_map(bind));
        }
        let [home, workspace] = [&dirs.home, &dirs.workspace].map(|dir| dirs.inside(dir));
        let place = ["--setenv", "HOME", home.as_str(), "--chdir", workspace.as_str(), "--"];
        arguments.extend(place.map(Into::into));
        arguments
    }
}
