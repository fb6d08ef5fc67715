//! What all the trials of one run share: a temp folder, the fence, the user's proxy, and the stop signal.

use std::env;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Containment;

use crate::Error;
use crate::briefing::Briefing;
use crate::fence::{Fence, FenceMode, FenceObstacle};
use crate::loan::{Lender, PackageFolder};
use crate::protocol::Abilities;
use crate::system::git::Git;
use crate::system::monitor::Monitor;
use crate::system::process::{Children, Janitor, Supervisor};
use crate::system::stop::StopRequest;
use crate::system::{Env, find_program, search_path, user_env};
use crate::upstream::Upstream;

/// A socket's path may have about 100 bytes, and a trial adds some 35 to the temp folder's.
const LONGEST_TEMP_DIR: usize = 60;

pub struct Machine {
    /// The user's environment. Only what is picked from it by name reaches a trial.
    pub env: Env,
    /// The absolute folders on the user's PATH.
    pub path: Vec<Utf8PathBuf>,
    /// bash, whatever the user's own shell is, since hosts are tested with it.
    pub shell: Utf8PathBuf,
    /// The paths that no trial may see.
    pub private: Vec<Utf8PathBuf>,
    pub git: Git,
    pub fence: Option<Fence>,
    /// Why there is no fence, unless the user turned it off.
    pub fence_obstacle: Option<FenceObstacle>,
    pub upstream: Arc<Upstream>,
    pub(crate) children: Children,
    pub stop: &'static StopRequest,
    pub monitor: Arc<Monitor>,
    janitor: Janitor,
}

impl Machine {
    /// Whether trials get an overlay of a folder, or else a copy.
    pub fn can_overlay(&self, folder: &PackageFolder) -> bool {
        folder.takes_overlay(self.lender())
    }

    pub(crate) fn lender(&self) -> Lender<'_> {
        Lender { temp: self.temp(), binary: self.binary(), has_fence: self.fence.is_some() }
    }

    /// `private` is what no trial may see, or be staged in.
    pub fn new(mode: FenceMode, private: &[Utf8PathBuf]) -> Result<Arc<Self>, Error> {
        let env = user_env();
        let path = search_path(&env);
        let upstream = Arc::new(Upstream::from_env(&env));
        let janitor = Janitor::start(&temp_dir(private))?;
        let git = Git::find(&path, janitor.dir())?;
        let mut hidden = private.to_vec();
        hidden.push(janitor.dir().into());
        hidden.extend(env.get("HOME").map(Into::into));
        let (fence, fence_obstacle) = match (mode != FenceMode::Off)
            .then(|| Fence::new(&path, &hidden))
        {
            Some(Err(why)) if Briefing::get().is_some() => {
                let why = why.in_container();
                return Err(Error::Refused(format!(
                    "there can be no fence in the container: {why}"
                )));
            }
            Some(Err(why)) if mode != FenceMode::Auto => {
                let remedy = "or use `--fence off` to run without one";
                return Err(Error::Refused(format!("there can be no fence here: {why}; {remedy}")));
            }
            Some(Err(why)) => (None, Some(why)),
            fence => (fence.and_then(Result::ok), None),
        };
        let shell = ["/bin/bash", "/usr/bin/bash"].into_iter().map(Utf8PathBuf::from);
        let shell = shell.chain(find_program("bash", &path)).find(|shell| shell.exists());
        let shell = shell.unwrap_or_else(|| "/bin/sh".into());
        let private = private.to_vec();
        Ok(Arc::new(Self {
            env,
            path,
            shell,
            private,
            git,
            fence,
            fence_obstacle,
            upstream,
            children: Children::adopt_orphans(janitor.dir()),
            stop: StopRequest::of_process(),
            monitor: Monitor::start(janitor.dir()),
            janitor,
        }))
    }

    /// The folder that holds every trial's own. It goes when the run ends, however it ends.
    pub fn temp(&self) -> &Utf8Path {
        self.janitor.dir()
    }

    /// A private copy of gatedrift, for shims to be links to.
    pub(crate) fn binary(&self) -> &Utf8Path {
        self.janitor.binary()
    }

    /// What a fenced trial's bridge can do here.
    pub(crate) fn abilities(&self) -> Abilities {
        self.fence.as_ref().map(|fence| fence.probed(self.binary()).abilities).unwrap_or_default()
    }

    pub fn containment(&self) -> Containment {
        if self.fence.is_some() { Containment::Fenced } else { Containment::Unfenced }
    }

    pub(crate) fn supervisor(&self) -> Supervisor<'_> {
        Supervisor {
            children: &self.children,
            stop: self.stop,
            monitor: &self.monitor,
            is_fenced: self.fence.is_some(),
        }
    }

    /// Finds a program on the user's PATH.
    pub fn which(&self, name: &str) -> Option<Utf8PathBuf> {
        find_program(name, &self.path)
    }

    /// Runs `work` on this thread. While it runs, a signal asks for an orderly stop, so the caller
    /// must then look at [`StopRequest::interruption`].
    pub fn block_on<T, E: From<Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        // One thread starts every child: the fence dies with the thread that started it.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(8192)
            // Trials are graded on these threads, and parsers need as much stack as on the main one.
            .thread_stack_size(8 << 20)
            .build()
            .map_err(Error::cannot("start the runtime"))?;
        let _deferring = self.stop.defer_exit().map_err(Error::cannot("listen for signals"))?;
        let result = runtime.block_on(work);
        runtime.shutdown_background();
        self.children.end_all_orphans();
        result
    }
}

/// TMPDIR, unless it cannot hold a socket, cannot be put on PATH, or is inside the user's project.
pub fn temp_dir(private: &[Utf8PathBuf]) -> Utf8PathBuf {
    let real = |dir: Utf8PathBuf| dir.canonicalize_utf8().ok();
    let usable = |dir: &Utf8PathBuf| {
        dir.as_str().len() <= LONGEST_TEMP_DIR
            && !dir.as_str().contains(':')
            && !private.iter().any(|private| dir.starts_with(private))
    };
    let chosen = Utf8PathBuf::try_from(env::temp_dir()).ok().and_then(real).filter(usable);
    chosen.or_else(|| real("/tmp".into())).unwrap_or_else(|| "/tmp".into())
}
