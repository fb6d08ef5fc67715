//! What of a program's installation must show through the fence for it to start.

use std::fs;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;

use crate::fence::Reach;
use crate::machine::Machine;

impl Reach {
    /// Adds a program, the package that it is part of, and its interpreter.
    pub(crate) fn add_program(&mut self, machine: &Machine, program: &Utf8Path) {
        let Ok(real) = program.canonicalize_utf8() else { return };
        self.reads.push(program.into());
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
        let neighbours = dir.read_dir_utf8().into_iter().flatten().flatten();
        let is_private = |path: &Utf8PathBuf| {
            let name = path.file_name().unwrap_or_default();
            [".git", "campaigns"].contains(&name)
                || name.starts_with(".env")
                || Archive::exists(path)
        };
        self.except.extend(neighbours.map(|entry| entry.into_path()).filter(is_private));
    }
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
    let mut start = Vec::new();
    fs::File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let mut words = line.lines().next()?.split_whitespace();
    words.find(|word| !word.ends_with("/env") && !word.starts_with('-')).map(Into::into)
}

/// Why a script would not start, if its first line shows it.
pub(crate) fn first_line_fault(script: &Utf8Path) -> Option<&'static str> {
    let mut start = Vec::new();
    fs::File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = start.split(|&byte| byte == b'\n').next()?;
    if line.starts_with("\u{feff}#!".as_bytes()) {
        Some("starts with a byte-order mark, which hides its `#!`; save it without one")
    } else if line.starts_with(b"#!") && line.ends_with(b"\r") {
        Some("has Windows line ends, which break its `#!` line; save it with LF")
    } else {
        None
    }
}
