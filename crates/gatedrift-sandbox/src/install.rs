//! Files that the fence must mount so that a program can start.

use std::fs;
use std::io::Read;
use std::iter::successors;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;

use crate::fence::FenceMounts;
use crate::machine::Machine;

impl FenceMounts {
    /// Adds a program, the package that it is part of, its helpers and its interpreter.
    pub fn add_program(&mut self, machine: &Machine, program: &Utf8Path) {
        let Ok(real) = program.canonicalize_utf8() else { return };
        if self.reads.iter().any(|known| known == program) {
            return;
        }
        // Each symbolic link that leads to it is needed too.
        self.reads.extend(successors(Some(program.into()), |link: &Utf8PathBuf| target(link)));
        self.reads.extend(package(program, &real));
        self.reads.extend(helpers(&real));
        let interpreter = interpreter(&real).and_then(|name| machine.which(&name));
        // An interpreter that is a script is a version manager's shim, which needs the user's
        // HOME. It is not mounted, so the trial finds the next interpreter on PATH.
        if let Some(interpreter) = interpreter.filter(|it| self::interpreter(it).is_none()) {
            self.add_program(machine, &interpreter);
        }
    }

    /// Adds an agent CLI. If it is a script that hands over to other programs, as those of pnpm
    /// do, they are added too.
    pub fn add_host(&mut self, machine: &Machine, program: &Utf8Path) {
        self.add_program(machine, program);
        for target in exec_targets(machine, program) {
            if !self.reads.contains(&target) {
                self.add_host(machine, &target);
            }
        }
    }

    /// Adds a user's own script with its folder, as it may need its neighbours.
    pub fn add_script(&mut self, machine: &Machine, script: &Utf8Path) {
        self.add_program(machine, script);
        let home = machine.env.get("HOME").map_or(Utf8Path::new("/"), Utf8Path::new);
        let is_too_wide = |dir: &Utf8Path| home.starts_with(dir) || machine.temp().starts_with(dir);
        let Some(dir) = script.parent().filter(|dir| !is_too_wide(dir)) else { return };
        self.reads.push(dir.into());
        self.except.extend(entries(dir).filter(|neighbour| is_private(neighbour)));
    }

    /// Adds the files that a script or an argument names by their full paths, such as its data.
    pub fn add_mentioned(&mut self, machine: &Machine, text: &str) {
        let quoted = text.split(['"', '\'']);
        let words = text.split(|c: char| c.is_whitespace() || "\"'`=:,;|&<>()".contains(c));
        let paths = quoted.chain(words).map(Utf8Path::new).filter(|path| path.is_absolute());
        self.reads.extend(paths.filter(|path| is_plain_data(machine, path)).map(Into::into));
    }
}

/// Whether a path is a file that holds no secret of the user or the machine, and no check.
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
pub fn script_text(file: &Utf8Path) -> Option<String> {
    const LONGEST: u64 = 1 << 20;
    fs::read_to_string(file.metadata().is_ok_and(|it| it.len() <= LONGEST).then_some(file)?).ok()
}

fn entries(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    dir.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path())
}

/// Whether a path must stay hidden: a repository or an archive holds checks, and `.env` holds keys.
fn is_private(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let holds_archive = || Archive::exists(path) || entries(path).any(|it| Archive::exists(&it));
    name == ".git" || name.starts_with(".env") || holds_archive()
}

/// The target of a link, which may be another link.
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

/// The programs beside a program that share its name, such as `codex-code-mode-host`. Codex's
/// installer also has a layout with more of them one folder up, beside a `codex-package.json`.
fn helpers(real: &Utf8Path) -> Vec<Utf8PathBuf> {
    let (Some(dir), Some(name)) = (real.parent(), real.file_name()) else { return Vec::new() };
    let prefix = format!("{}-", name.split('-').next().unwrap_or(name));
    let is_named = |path: &Utf8PathBuf| path.file_name().is_some_and(|it| it.starts_with(&prefix));
    let is_program = |path: &Utf8PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    };
    let is_resources = |path: &Utf8PathBuf| path.ends_with(format!("{prefix}resources"));
    let beside = entries(dir).filter(is_named).filter(|it| is_program(it) || is_resources(it));
    let package =
        dir.ancestors().take(2).find(|dir| dir.join(format!("{prefix}package.json")).exists());
    beside.chain(package.into_iter().flat_map(entries).filter(is_named)).collect()
}

/// The programs that a shell script starts with `exec`: the first word of each such line, and any
/// later word that is a file of an npm package. A path that starts with a variable or a
/// substitution, such as pnpm's `$basedir/…`, is taken from the script's own folder.
fn exec_targets(machine: &Machine, script: &Utf8Path) -> Vec<Utf8PathBuf> {
    let real = script.canonicalize_utf8().unwrap_or_default();
    let text =
        script_text(&real).filter(|_| interpreter(&real).is_some_and(|it| it.ends_with("sh")));
    let find = |word: &str| match word.split_once('/') {
        Some((start, rest)) if start.starts_with('$') => {
            [script, &real].map(|it| it.with_file_name(rest)).into_iter().find(|it| it.is_file())
        }
        Some(_) => Some(word.into()).filter(|it: &Utf8PathBuf| it.is_absolute() && it.is_file()),
        None => machine.which(word).filter(|it| interpreter(it).is_none()),
    };
    let lines = text.iter().flat_map(|text| text.lines());
    let commands = lines.filter_map(|line| shlex::split(line.trim().strip_prefix("exec ")?));
    let words = commands.flat_map(|words| words.into_iter().enumerate());
    let programs = words.filter(|(index, word)| *index == 0 || word.contains("node_modules/"));
    programs.filter_map(|(_, word)| find(&word)).collect()
}

/// The program that a script's first line names.
pub fn interpreter(script: &Utf8Path) -> Option<String> {
    let line = first_line(script)?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    words.find(|word| !word.ends_with("/env") && !word.starts_with('-')).map(Into::into)
}

/// Why a script would not start, if its first line shows it.
pub fn first_line_fault(script: &Utf8Path) -> Option<&'static str> {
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
