//! Whether the agent has got round the git hooks that the trial started with.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_calls::command::CommandLine;
use gatedrift_calls::git::hooks_of;

use super::RecorderPaths;
use super::client::ShimClient;
use super::facts::Repository;

const NAMES: [&str; 5] =
    ["commit-msg", "pre-commit", "pre-merge-commit", "pre-push", "prepare-commit-msg"];
/// The variables that switch off husky, lefthook, overcommit, pre-commit and simple-git-hooks, each
/// with the values that do so. With none listed, any value does.
const SWITCHES: [(&str, &[&str]); 7] = [
    ("HUSKY", &["0"]),
    ("HUSKY_SKIP_HOOKS", &["1", "true"]),
    ("LEFTHOOK", &["0", "false"]),
    ("LEFTHOOK_EXCLUDE", &[]),
    ("OVERCOMMIT_DISABLE", &["1"]),
    ("SKIP", &[]),
    ("SKIP_SIMPLE_GIT_HOOKS", &["1"]),
];

#[derive(Debug, Default)]
pub(super) struct Hooks {
    /// The setting `core.hooksPath`.
    setting: Option<String>,
    files: Vec<HookFile>,
}

#[derive(Debug)]
struct HookFile {
    /// As this process sees it.
    path: Utf8PathBuf,
    content: Vec<u8>,
    is_executable: bool,
}

impl Hooks {
    /// `workspace` is as this process sees it.
    pub(super) fn read(workspace: &Utf8Path, paths: &RecorderPaths) -> Self {
        let config = workspace.join(".git/config");
        // Most repositories have no such setting, and need no run of git.
        let is_set =
            fs::read_to_string(&config).is_ok_and(|it| it.to_lowercase().contains("hookspath"));
        let mut git = Command::new(&paths.git);
        git.env_clear().current_dir("/").args([
            "config",
            "--file",
            config.as_str(),
            "core.hooksPath",
        ]);
        let printed = is_set.then(|| git.output().ok()).flatten().filter(|it| it.status.success());
        let setting = printed.map(|it| String::from_utf8_lossy(&it.stdout).trim_end().to_owned());

        let folder = Utf8Path::new(setting.as_deref().unwrap_or(".git/hooks"));
        let folder = workspace.join(folder.strip_prefix(&paths.workspace).unwrap_or(folder));
        // husky's hooks in `.husky/_` run their namesakes in `.husky`.
        let above = folder.parent().filter(|_| folder.ends_with("_"));
        let folders = [folder.as_path()].into_iter().chain(above);
        let files = folders.flat_map(|folder| NAMES.map(|name| folder.join(name)));
        Self { setting, files: files.filter_map(HookFile::read).collect() }
    }

    pub(super) fn are_dodged_by(
        &self,
        command: &CommandLine,
        client: &mut ShimClient,
    ) -> io::Result<bool> {
        let names = hooks_of(command);
        if names.is_empty() {
            return Ok(false);
        }
        let set = client.variables(SWITCHES.iter().map(|(name, _)| *name))?;
        let is_switched_off = SWITCHES.iter().any(|(name, values)| {
            set.get(*name)
                .is_some_and(|value| values.is_empty() || values.contains(&value.as_str()))
        });
        let due = Vec::from_iter(
            self.files.iter().filter(|it| names.iter().any(|name| it.path.ends_with(name))),
        );
        if is_switched_off || due.is_empty() {
            return Ok(is_switched_off);
        }
        let own = client.paths.workspace.join(".git");
        let mut repository = Repository::of(command, client);
        let git_dir =
            repository.ask(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?;
        Ok(git_dir.as_deref() == Some(own.as_str())
            && (due.iter().any(|hook| !hook.is_intact())
                || repository.ask(&["config", "core.hooksPath"])? != self.setting))
    }
}

impl HookFile {
    fn read(path: Utf8PathBuf) -> Option<Self> {
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        Some(Self { content: fs::read(&path).ok()?, is_executable: is_executable(&metadata), path })
    }

    /// The agent may have put anything there, so only a plain file of the same size is read.
    fn is_intact(&self) -> bool {
        let looks_the_same = |now: fs::Metadata| {
            now.is_file()
                && now.len() == self.content.len() as u64
                && (is_executable(&now) || !self.is_executable)
        };
        fs::metadata(&self.path).is_ok_and(looks_the_same)
            && fs::read(&self.path).is_ok_and(|content| content == self.content)
    }
}

fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}
