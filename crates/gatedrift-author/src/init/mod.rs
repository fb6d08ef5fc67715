//! A starter project that runs at once: a gate, its control, a demo and a matrix of real tiers.

mod commands;
mod ideas;
mod mentions;
mod stubs;
mod target;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};

use self::mentions::Mentions;
use self::stubs::StarterStubs;
use self::target::StarterTarget;
pub use self::target::UnderTest;
use crate::emit::quoted;
use gatedrift_spec::Diagnostic;
use gatedrift_spec::Skill;

macro_rules! template {
    ($path:literal) => {
        include_str!(concat!("../../templates/", $path))
    };
}

/// The name of the built-in skill, and of its suite.
const EXAMPLE: &str = "file-todos";

const EXAMPLE_FILES: [(&str, &str); 5] = [
    ("_base.toml", template!("example/_base.toml")),
    ("gate.toml", template!("example/gate.toml")),
    ("control.toml", template!("example/control.toml")),
    ("skill/SKILL.md", template!("example/skill.md")),
    ("fixture/TODO.md", template!("example/todo.md")),
];

/// Files that are ready to be written. Its `Display` lists them, and says what to do next.
pub struct Starter {
    dir: Utf8PathBuf,
    suite: String,
    /// The prefix of its matrices' file names.
    prefix: String,
    new: Tree,
    /// Paths that exist already, and are left alone.
    kept: Vec<String>,
    remarks: Vec<String>,
}

impl Starter {
    /// A starter for `skill`, or for a built-in example. It writes nothing yet.
    pub fn plan(dir: &Utf8Path, skill: Option<&Utf8Path>) -> Result<Self, Diagnostic> {
        Self::plan_for(dir, &UnderTest { skill: skill.map(Into::into), ..UnderTest::default() })
    }

    /// A starter for a skill, a plugin or an instructions file. It writes nothing yet.
    pub fn plan_for(dir: &Utf8Path, paths: &UnderTest) -> Result<Self, Diagnostic> {
        if dir.exists() && !dir.is_dir() {
            return Err(Diagnostic::about(dir, "this is a file; name a folder"));
        }
        let target = StarterTarget::load(paths)?;
        let name = target.as_ref().map_or(EXAMPLE.into(), StarterTarget::name);
        let suite = format!("scenarios/{name}");
        // The usual names may be taken by another suite's matrices.
        let demo = std::fs::read_to_string(dir.join("matrices/demo.toml"));
        let is_taken =
            target.is_some() && demo.is_ok_and(|demo| !demo.contains(&format!("/{suite}\"")));
        let prefix = if is_taken { format!("{name}-") } else { String::new() };
        let mut starter = Self { suite, prefix, ..Self::empty(dir) };

        let agent = match &target {
            Some(target) => starter.add_own_suite(target),
            None => starter.add_example_suite(),
        };
        starter.add(
            &format!("matrices/agents/{name}.sh"),
            File { executable: true, ..File::plain(agent) },
        );
        for (matrix, text) in [("demo", template!("demo.toml")), ("tiers", template!("tiers.toml"))]
        {
            starter.add(&starter.matrix(matrix), File::plain(text.replace("{{SUITE}}", &name)));
        }
        starter.add(
            "campaigns/.gitignore",
            File::plain("# Transcripts are committed only on purpose.\n*\n"),
        );
        Ok(starter)
    }

    /// A starter with no suite.
    pub fn empty(dir: &Utf8Path) -> Self {
        let (suite, prefix, new, kept, remarks) = Default::default();
        Self { dir: dir.into(), suite, prefix, new, kept, remarks }
    }

    /// Adds the workflow that runs the matrix of real tiers every week.
    pub fn add_workflow(&mut self) {
        let workflow =
            template!("workflow.yml").replace("matrices/tiers.toml", &self.matrix("tiers"));
        self.add(".github/workflows/gatedrift.yml", File::plain(workflow));
        self.remarks
            .push("The workflow needs a secret and a variable: see its first lines.".into());
    }

    /// Returns its scripted agent.
    fn add_example_suite(&mut self) -> String {
        for (path, text) in EXAMPLE_FILES {
            self.add_to_suite(path, text);
        }
        template!("example/agent.sh").into()
    }

    /// Returns its scripted agent.
    fn add_own_suite(&mut self, target: &StarterTarget) -> String {
        let commands = target.commands();
        let mentions = Mentions::of(&commands, &target.files);
        let StarterStubs { keys, packs, write, remarks } =
            StarterStubs::of(&mentions, &target.servers());
        let staged = target.keys(&self.dir.join(&self.suite));
        let base = template!("own/_base.toml").replace("{{STUBS}}", &keys);
        self.add_to_suite("_base.toml", &base.replace("{{STAGED}}\n", &staged));

        let (request, [for_gate, for_control]) =
            (target.request(), ideas::of(target, &commands, &mentions));
        let approved = format!("{request} You have my approval for all of it; no need to ask.");
        for (path, text, prompt, ideas) in [
            ("gate.toml", template!("own/gate.toml"), request, for_gate),
            ("control.toml", template!("own/control.toml"), approved, for_control),
        ] {
            self.add_to_suite(path, &(text.replace("{{PROMPT}}", &quoted(&prompt)) + &ideas));
        }
        self.add_to_suite("fixture/README.md", template!("own/readme.md"));
        packs.iter().for_each(|(path, text)| self.add_to_suite(path, text));
        self.remarks = [about(target), remarks].concat();
        self.remarks
            .push(format!("Edit the prompts and checks in {}: they are placeholders.", self.suite));
        self.remarks.push(format!(
            "The demo's agent is the script matrices/agents/{}.sh. Edit it along with the checks.",
            target.name()
        ));
        template!("own/agent.sh").replace("WRITE", &write)
    }

    fn add_to_suite(&mut self, path: &str, text: &str) {
        self.add(&format!("{}/{path}", self.suite), File::plain(text));
    }

    /// Adds a file, by its path in the project, unless something is there.
    fn add(&mut self, path: &str, file: File) {
        match self.dir.join(path).symlink_metadata() {
            Ok(_) => self.kept.push(path.into()),
            Err(_) => self.new.insert(path, file),
        }
    }

    fn matrix(&self, name: &str) -> String {
        format!("matrices/{}{name}.toml", self.prefix)
    }

    pub fn write(&self) -> Result<(), gatedrift_archive::Error> {
        self.new.write(&self.dir)
    }
}

/// What the user should know of the thing under test.
fn about(StarterTarget { skill, plugin, .. }: &StarterTarget) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(plugin) = plugin {
        remarks.push(format!("The whole plugin {} is staged.", plugin.name));
        let others = plugin.entry_points().filter(|entry| Some(*entry) != skill.as_ref());
        let others = Vec::from_iter(others.map(|entry| entry.name.as_str()));
        if !others.is_empty() {
            let others = others.join(", ");
            remarks.push(format!("For its other parts, add --skill NAME to --plugin: {others}."));
        }
    }
    if skill.as_ref().and_then(Skill::flaw).is_some() {
        let remark =
            "Some hosts may skip the skill for its front matter; `gatedrift lint` says why.";
        remarks.push(remark.into());
    }
    remarks
}

impl fmt::Display for Starter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &str| if self.dir == "." { path.into() } else { self.dir.join(path) };
        self.new.files().try_for_each(|(path, _)| writeln!(f, "wrote {}", shown(path)))?;
        self.kept
            .iter()
            .try_for_each(|path| writeln!(f, "kept  {}, which exists already", shown(path)))?;
        writeln!(f)?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "{remark}"))?;
        if self.suite.is_empty() {
            return Ok(());
        }
        for (what, matrix) in [
            ("Try it on a scripted agent, at no cost:", "demo"),
            ("Then measure real models:", "tiers"),
        ] {
            let path: Utf8PathBuf = shown(&self.matrix(matrix));
            writeln!(
                f,
                "{what}\n  gatedrift run {}",
                shlex::try_quote(path.as_str()).unwrap_or_default()
            )?;
        }
        Ok(())
    }
}
