//! Files that the fence must mount so that a program can start.

use std::fs;
use std::io::Read;
use std::iter::successors;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;

use crate::sandbox::fence::FenceMounts;
use crate::sandbox::machine::Machine;

impl FenceMounts {
    /// Adds a program, the package that it is part of, and its interpreter.
    pub(crate) fn add_program(&mut self, machine: &Machine, program: &Utf8Path) {
        let Ok(real) = program.canonicalize_utf8() else { return };
        // Every link on the way to it must show too.
        self.reads.extend(successors(Some(program.into()), |link: &Utf8PathBuf| target(link)));
        self.reads.extend(package(program, &real));
        let interpreter = interpreter(&real).and_then(|name| machine.which(&name));
        // A version manager's wrapper needs more of the home than should show. Left out, it gives
        // way to the system's own interpreter.
        if let Some(interpreter) = interpreter.filter(|it| self::interpreter(it).is_none()) {
            self.add_program(machine, &interpreter);
        }
    }

    /// Adds a user's own script with its folder, as it may need its neighbours.
    pub(crate) fn add_script(&mut self, machine: &Machine, script: &Utf8Path) {
        self.add_program(machine, script);
        let home = machine.env.get("HOME").map_or(Utf8Path::new("/"), Utf8Path::new);
        let is_too_wide = |dir: &Utf8Path| home.starts_with(dir) || machine.temp().starts_with(dir);
        let Some(dir) = script.parent().filter(|dir| !is_too_wide(dir)) else { return };
        self.reads.push(dir.into());
        self.except.extend(entries(dir).filter(|neighbour| is_private(neighbour)));
    }

    /// Adds the files that a script or an argument names by their full paths, such as its data.
    pub(crate) fn add_mentioned(&mut self, machine: &Machine, text: &str) {
        let quoted = text.split(['"', '\'']);
        let words = text.split(|c: char| c.is_whitespace() || "\"'`=:,;|&<>()".contains(c));
        let paths = quoted.chain(words).map(Utf8Path::new).filter(|path| path.is_absolute());
        self.reads.extend(paths.filter(|path| is_plain_data(machine, path)).map(Into::into));
    }
}

/// Whether a path is a file that gives away nothing of the user, the machine or the checks.
fn is_plain_data(machine: &Machine, path: &Utf8Path) -> bool {
    let Ok(real) = path.canonicalize_utf8() else { return false };
    let home = machine.env.get("HOME").and_then(|it| Utf8Path::new(it).canonicalize_utf8().ok());
    let is_closed = |part: &Utf8Path| {
        ["/dev", "/proc", "/run", "/sys"].contains(&part.as_str())
            || home.as_deref() == Some(part)
            || part.file_name().is_some_and(|name| name.starts_with(".env") || name == ".git")
            || part.join("SKILL.md").exists()
            || Archive::exists(part)
    };
    // A scenario that this run leaves out may share its checks with one that it runs.
    let holds_checks = |private: Utf8PathBuf| {
        private == real || (real.starts_with(private) && real.extension() == Some("toml"))
    };
    // The trial has a /tmp of its own, in which the script may mean to write that name.
    real.is_file()
        && real.parent().is_some_and(|dir| dir != "/tmp")
        && !real.ancestors().any(is_closed)
        && !machine.private.iter().filter_map(|it| it.canonicalize_utf8().ok()).any(holds_checks)
}

/// `None` for a compiled program, and for anything too long to be a script.
pub(crate) fn script_text(file: &Utf8Path) -> Option<String> {
    const LONGEST: u64 = 1 << 20;
    fs::read_to_string(file.metadata().is_ok_and(|it| it.len() <= LONGEST).then_some(file)?).ok()
}

fn entries(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    dir.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path())
}

/// A repository and an archive hold the checks, and a dotenv file holds keys.
fn is_private(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let holds_archive = || Archive::exists(path) || entries(path).any(|it| Archive::exists(&it));
    name == ".git" || name.starts_with(".env") || holds_archive()
}

/// What a link names, which may be another link.
fn target(link: &Utf8Path) -> Option<Utf8PathBuf> {
    let target = link.parent()?.join(link.read_link_utf8().ok()?);
    if target.iter().all(|part| part != "..") {
        return Some(target);
    }
    Some(target.parent()?.canonicalize_utf8().ok()?.join(target.file_name()?))
}

/// The npm tree or Python environment that holds a program, or else the libraries beside it.
fn package(program: &Utf8Path, real: &Utf8Path) -> Option<Utf8PathBuf> {
    let is_package = |dir: &&Utf8Path| {
        dir.file_name() == Some("node_modules") || dir.join("pyvenv.cfg").exists()
    };
    let package = real.ancestors().chain(program.ancestors()).filter(is_package).last();
    let libraries = || {
        let bin = real.parent().filter(|dir| dir.file_name() == Some("bin"))?;
        Some(bin.with_file_name("lib"))
    };
    package.map(Into::into).or_else(libraries)
}

/// The program that a script's first line names.
fn interpreter(script: &Utf8Path) -> Option<String> {
    let line = first_line(script)?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    words.find(|word| !word.ends_with("/env") && !word.starts_with('-')).map(Into::into)
}

/// Why a script would not start, if its first line shows it.
pub(crate) fn first_line_fault(script: &Utf8Path) -> Option<&'static str> {
    let line = first_line(script)?;
    if line.starts_with("\u{feff}#!") {
        Some("starts with a byte-order mark, which hides its `#!`; save it without one")
    } else if line.starts_with("#!") && line.ends_with('\r') {
        Some("has Windows line ends, which break its `#!` line; save it with LF")
    } else {
        None
    }
}

fn first_line(file: &Utf8Path) -> Option<String> {
    let mut start = Vec::new();
    fs::File::open(file).ok()?.take(256).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).split('\n').next().map(Into::into)
}
