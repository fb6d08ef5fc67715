//! Makes a trial's folders, and fills them.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use gatedrift_calls::Stubs;

use super::dirs::{FENCED_ROOT, TrialDirs};
use super::environment;
use super::machine::Machine;
use super::protocol::BRIDGE;
use crate::Error;
use crate::copy::{Existing, copy_folder};
use crate::loan::{Loan, PackageFolder};
use crate::system::git::Committer;
use crate::system::scratch;

impl TrialDirs {
    /// Without `stubs` there are no shims, as for a judge.
    pub fn create(machine: &Machine, files: &Tree, stubs: Option<&Stubs>) -> Result<Self, Error> {
        Self::for_repo(machine, files, stubs.map(Stubs::repo), stubs)
    }

    /// With `repo`, the workspace is named after it, and has a trial's paths inside the fence.
    pub fn for_repo(
        machine: &Machine,
        files: &Tree,
        repo: Option<&str>,
        stubs: Option<&Stubs>,
    ) -> Result<Self, Error> {
        let root = scratch::Dir::create(machine.temp(), "")?;
        let name = repo.and_then(|repo| repo.rsplit('/').next());
        let name =
            name.filter(|name| !["bin", "home", "tmp"].contains(name) && !name.starts_with('.'));
        let [workspace, home, tmp, bin] =
            [name.unwrap_or("project"), "home", "tmp", "bin"].map(|dir| root.path().join(dir));
        let tools = stubs.map(Stubs::tools).unwrap_or_default();
        let needs_real = |name: &String| stubs.is_some_and(|stubs| stubs.needs_real(name));
        let passed_on = tools.iter().map(|tool| tool.name.clone()).filter(needs_real).collect();
        let names = tools.iter().map(|tool| tool.name.clone()).collect();
        let is_fenced_trial = machine.fence.is_some() && repo.is_some();
        let inner_root = if is_fenced_trial { FENCED_ROOT.into() } else { root.path().into() };
        let dirs = Self {
            workspace,
            home,
            tmp,
            bin,
            tools: names,
            passed_on,
            binary: machine.binary().into(),
            loans: Vec::new(),
            root: root.into(),
            inner_root,
            aside: None,
        };

        files.write(&dirs.workspace)?;
        let furnish = || {
            [&dirs.home, &dirs.tmp, &dirs.bin].into_iter().try_for_each(fs::create_dir)?;
            dirs.write_dotfiles(machine, stubs)?;
            dirs.link_shims(machine)?;
            for (name, at) in tools.iter().filter_map(|it| Some((&it.name, it.at.as_ref()?))) {
                let at = dirs.workspace.join(at);
                at.parent().map_or(Ok(()), fs::create_dir_all)?;
                symlink(dirs.inside(&dirs.bin).join(name), at)?;
            }
            Ok(())
        };
        furnish().map_err(Error::cannot(format!("stage a trial in {}", machine.temp())))?;
        Ok(dirs)
    }

    /// The same workspace and HOME with shims of their own, for a program that runs while the trial
    /// does, and whose calls must not reach the trial's recorder.
    pub fn aside(&self, machine: &Machine) -> Result<Self, Error> {
        let aside = scratch::Dir::create(machine.temp(), "")?;
        let dirs = Self {
            workspace: self.workspace.clone(),
            home: self.home.clone(),
            tmp: self.tmp.clone(),
            bin: aside.path().join("bin"),
            tools: self.tools.clone(),
            passed_on: self.passed_on.clone(),
            binary: self.binary.clone(),
            loans: self.loans.iter().map(Loan::view).collect(),
            root: self.root.clone(),
            inner_root: self.inner_root.clone(),
            aside: Some(aside),
        };
        let _ = fs::remove_dir_all(dirs.cache());
        let made = fs::create_dir(&dirs.bin).and_then(|()| dirs.link_shims(machine));
        made.map(|()| dirs).map_err(Error::cannot("stage a setup"))
    }

    fn link_shims(&self, machine: &Machine) -> io::Result<()> {
        let bridge = machine.fence.as_ref().map(|_| BRIDGE);
        self.tools
            .iter()
            .map(String::as_str)
            .chain(bridge)
            .try_for_each(|it| self.link(it).map(drop))
    }

    /// Takes the workspace, HOME and temp folder of another trial, which has the same paths inside.
    pub fn copy_from(&self, model: &Self) -> Result<(), Error> {
        let pairs = [
            (&model.workspace, &self.workspace),
            (&model.home, &self.home),
            (&model.tmp, &self.tmp),
        ];
        let copy = |(from, to): (&Utf8PathBuf, &Utf8PathBuf)| {
            copy_folder(from.as_ref(), to.as_ref(), Existing::Replace, Some)
        };
        pairs.into_iter().try_for_each(copy).map_err(Error::cannot("copy what the setup made"))
    }

    /// Gives the trial a package folder, in its copy of the `project` that holds the folder, and
    /// without the `removed` paths.
    pub fn borrow(
        &mut self,
        machine: &Machine,
        folder: &Arc<PackageFolder>,
        project: &Utf8Path,
        removed: &[Utf8PathBuf],
    ) -> Result<(), Error> {
        // A skills folder may be a link.
        let project =
            &project.canonicalize_utf8().map_err(Error::cannot(format!("find {project}")))?;
        self.loans.push(Loan::start(
            machine.lender(),
            folder,
            [project, &self.inside(project)],
            removed,
        )?);
        Ok(())
    }

    /// Leaves only the trial's own changes in the package folders, and gives the paths that it
    /// removed from them.
    pub fn give_back(&mut self) -> Result<Vec<Utf8PathBuf>, Error> {
        let removed =
            std::mem::take(&mut self.loans).into_iter().map(|loan| loan.reclaim(self.root()));
        let removed = removed.collect::<io::Result<Vec<_>>>();
        Ok(removed.map_err(Error::cannot("read the trial's packages"))?.concat())
    }

    /// A login shell rebuilds PATH from `/etc/profile`, and then reads these.
    fn write_dotfiles(&self, machine: &Machine, stubs: Option<&Stubs>) -> io::Result<()> {
        let path = environment::path(machine, self, None);
        let path = shlex::try_quote(&path).map_err(io::Error::other)?;
        fs::write(self.home.join(".profile"), format!("export PATH={path}\n"))?;
        fs::hard_link(self.home.join(".profile"), self.home.join(".zprofile"))?;
        let committer = stubs.map(Committer::of).unwrap_or_default();
        fs::write(self.home.join(".gitconfig"), committer.config())
    }
}
