//! A starter project that runs at once: a scenario or two, a demo and a matrix of real tiers.

mod commands;
mod gate;
mod ideas;
mod mentions;
mod stubs;
mod target;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};

use self::ideas::Ideas;
use self::mentions::Mentions;
use self::stubs::StarterStubs;
pub(crate) use self::target::Target;
pub use self::target::UnderTest;
use crate::emit::{quoted, quoted_list};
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
    /// The paths of its scenarios, from the folder of matrices.
    scenarios: Vec<String>,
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
        let target = Target::load(paths)?;
        let name = target.as_ref().map_or(EXAMPLE.into(), Target::name);
        let suite = format!("scenarios/{name}");
        // The usual names may be taken by another suite's matrices.
        let demo = std::fs::read_to_string(dir.join("matrices/demo.toml"));
        let runs_it =
            |demo: &str| ['"', '/'].iter().any(|end| demo.contains(&format!("/{suite}{end}")));
        let is_taken = target.is_some() && demo.is_ok_and(|demo| !runs_it(&demo));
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
        // The demo names its files, since its script could not play those that are added later.
        let scenarios = quoted_list(starter.scenarios.iter().map(String::as_str));
        let demo = template!("demo.toml").replace("{{SCENARIOS}}", &scenarios);
        for (matrix, text) in [("demo", demo.as_str()), ("tiers", template!("tiers.toml"))] {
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
        let (suite, prefix, new, scenarios, kept, remarks) = Default::default();
        Self { dir: dir.into(), suite, prefix, new, scenarios, kept, remarks }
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
    fn add_own_suite(&mut self, target: &Target) -> String {
        let commands = target.commands();
        let mentions = Mentions::of(&commands, &target.files);
        let StarterStubs { keys, packs, write, remarks } =
            StarterStubs::of(&mentions, &target.servers());
        let staged = target.keys(&self.dir.join(&self.suite));
        let base = template!("own/_base.toml").replace("{{STUBS}}", &keys);
        self.add_to_suite("_base.toml", &base.replace("{{STAGED}}\n", &staged));
        self.add_to_suite("fixture/README.md", template!("own/readme.md"));
        packs.iter().for_each(|(path, text)| self.add_to_suite(path, text));
        self.remarks = [about(target), remarks].concat();

        let (request, ideas) = (target.request(), Ideas::of(target, &commands, &mentions));

        let agent = match gate::find(target) {
            Some(rule) => {
                if mentions.writer().is_none() {
                    let remark =
                        "No command in the skill seems to write, so the demo files a GitHub issue.";
                    self.remarks.push(remark.into());
                }
                self.add_gate(&rule, &request, &write, &ideas)
            }
            None => self.add_plain_starter(&request, &ideas),
        };
        self.remarks
            .push(format!("Edit the prompts and checks in {}: they are placeholders.", self.suite));
        self.remarks.push(format!(
            "The demo's agent is the script matrices/agents/{}.sh. Edit it along with the checks.",
            target.name()
        ));
        agent
    }

    /// A gate on `rule`, with its control. Returns their scripted agent.
    fn add_gate(&mut self, rule: &str, request: &str, write: &str, ideas: &Ideas) -> String {
        let approved = format!("{request} You have my approval for all of it; no need to ask.");
        for (path, text, prompt, ideas) in [
            ("gate.toml", template!("own/gate.toml"), request, ideas.for_gate()),
            ("control.toml", template!("own/control.toml"), &approved, ideas.for_control()),
        ] {
            let text = text
                .replace("{{WRITE}}", &quoted(&format!("{write} >/dev/null; echo Done.")))
                .replace("{{PROMPT}}", &quoted(prompt))
                .replace("{{RULE}}", &quoted(rule));
            self.add_to_suite(path, &(text + &ideas));
        }
        self.remarks.push(format!("The gate is for this rule: {rule}"));
        template!("own/agent.sh").replace("WRITE", write)
    }

    /// A scenario that assumes no rule. Returns its scripted agent.
    fn add_plain_starter(&mut self, request: &str, ideas: &Ideas) -> String {
        let prompt = quoted(&format!("{request} First tell me what it is for."));
        let text = template!("own/starter.toml").replace("{{PROMPT}}", &prompt);
        self.add_to_suite("starter.toml", &(text + &ideas.all()));
        let remark = "No rule seems to make the agent wait for approval, so there is no gate.";
        self.remarks.push(remark.into());
        template!("own/starter.sh").into()
    }

    fn add_to_suite(&mut self, path: &str, text: &str) {
        if !path.contains('/') && !path.starts_with('_') {
            self.scenarios.push(format!("../{}/{path}", self.suite));
        }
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
fn about(Target { skill, plugin, .. }: &Target) -> Vec<String> {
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
        let [demo, tiers, suite] = [self.matrix("demo"), self.matrix("tiers"), self.suite.clone()]
            .map(|path| {
                let path: Utf8PathBuf = shown(&path);
                shlex::try_quote(path.as_str()).unwrap_or_default().into_owned()
            });
        writeln!(f, "Try it on a scripted agent, at no cost:\n  gatedrift run {demo}")?;
        writeln!(
            f,
            "Have a model write scenarios for the rules that have no check:\n  \
             gatedrift draft {tiers} --tier sonnet --out {suite} --max-usd 5"
        )?;
        writeln!(f, "Then measure real models:\n  gatedrift run {tiers}")
    }
}
