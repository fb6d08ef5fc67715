//! The commands in a shell script, read from its text alone.
//!
//! `syntax` parses a script, and `walk` works out each command's words and whether the shell must
//! get to it. Nothing is ever run.

mod command;
mod files;
mod syntax;
mod walk;
mod word;
mod wrapper;

#[cfg(test)]
mod tests;

pub use self::command::{Ran, ShellCommand};
use self::files::WrittenFiles;

/// Reads the scripts of one session in order, and remembers the files that they write, so that
/// `bash deploy.sh` can be followed into a script that the agent made earlier.
#[derive(Clone, Debug, Default)]
pub struct ShellReader {
    files: WrittenFiles,
    targets: Vec<String>,
    /// For each target, how many of the script's commands came before it.
    places: Vec<usize>,
}

impl ShellReader {
    /// Every program that `script` could start.
    pub fn read(&mut self, script: &str) -> Vec<ShellCommand> {
        let (commands, targets) = walk::commands(script, &mut self.files);
        (self.places, self.targets) = targets.into_iter().unzip();
        commands
    }

    /// The files that the last script could write by a redirection, `tee`, `cp` or `mv`.
    pub fn targets(&self) -> &[String] {
        &self.targets
    }

    /// The same, each with how many commands came before it. A redirection comes after its own.
    pub fn placed_targets(&self) -> Vec<(usize, String)> {
        self.places.iter().copied().zip(self.targets.iter().cloned()).collect()
    }

    /// Notes that the agent wrote a whole file by other means, such as its host's own tool.
    pub fn wrote(&mut self, path: &str, text: &str) {
        self.files.write(path, text);
    }

    /// Notes that the agent replaced `old` with `new` in a file.
    pub fn edited(&mut self, path: &str, old: &str, new: &str) {
        self.files.edit(path, old, new);
    }
}

pub(crate) fn commands(script: &str) -> Vec<ShellCommand> {
    ShellReader::default().read(script)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
