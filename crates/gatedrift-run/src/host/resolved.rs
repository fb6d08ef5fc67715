//! A tier on this machine: its program, its login, and what it may reach.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Ending, ShellAccess, TierPlan, Tree};
use gatedrift_host::{Access, Adapter, Env, Executable, Launch, Login, adapter, openai};
use gatedrift_sandbox::{
    Briefing, Fence, FenceMounts, Machine, Platform, Program, TrialDirs, environment, install,
};
use gatedrift_spec::{Diagnostic, Diagnostics, Tier};

use super::{login, version_manager};
use crate::Error;

#[derive(Debug)]
pub(crate) struct Host {
    pub(crate) tier: Tier,
    pub(crate) login: Login,
    /// `None` for the built-in agent.
    pub(crate) program: Option<Utf8PathBuf>,
    /// What the tier sets or passes on.
    pub(crate) env: Env,
    pub(crate) mounts: FenceMounts,
    shell: ShellAccess,
    /// Its restricted shell is the host's own sandbox, and not a list of allowed commands.
    pub(crate) uses_own_sandbox: bool,
}

impl Host {
    pub(crate) fn resolve(tier: &Tier, machine: &Machine) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        let mut env = tier_env(tier, machine, &mut faults);
        let found = faults.note(find_program(tier, machine)).flatten();
        let installed = found.map(|found| version_manager::resolve(found, machine));
        let (program, interpreter) = installed.map(|it| (it.program, it.interpreter)).unzip();
        let login = login::find(tier, &machine.env);
        // The key reaches the host through its launch alone, and never `setup` or a command.
        env.retain(|_, value| !login.secrets.contains(value));
        for endpoint in &login.endpoints {
            faults.note(machine.upstream.check(endpoint).map_err(|why| tier.place.error(why)));
        }
        let mut mounts = mounts(tier, program.as_deref(), machine);
        if let Some(interpreter) = interpreter.flatten() {
            mounts.add_program(machine, &interpreter);
            put_first_on_path(&mut env, &interpreter, machine);
        }
        let shell = match (adapter(tier.host).executable, tier.shell, &machine.fence) {
            (Executable::UsersOwn, ..) | (_, None, Some(_)) => ShellAccess::Unrestricted,
            (_, shell, _) => shell.unwrap_or(ShellAccess::Restricted),
        };
        let uses_own_sandbox =
            shell == ShellAccess::Restricted && can_use_own_sandbox(tier, machine);
        faults.or(Self { tier: tier.clone(), login, program, env, mounts, shell, uses_own_sandbox })
    }

    /// Only `--fence off` lets a model run without the fence. A scripted tier is exempt.
    pub(crate) fn check_contained(&self, machine: &Machine) -> Result<(), Error> {
        match machine.fence_obstacle.as_ref().filter(|_| !self.tier.scripted) {
            None => Ok(()),
            Some(why) => Err(Error::Refused(format!(
                "`{}` runs a model, and there is no fence here: {why}. Unfenced, an agent can change \
                 your files and reach the network; to accept that, pass `--fence off`",
                self.tier.name
            ))),
        }
    }

    pub(crate) fn adapter(&self) -> &'static Adapter {
        adapter(self.tier.host)
    }

    /// The adapter that reads its stream.
    pub(crate) fn reader(&self) -> &'static Adapter {
        adapter(self.tier.format)
    }

    pub(crate) fn access(&self, dirs: &TrialDirs) -> Access {
        match self.shell {
            ShellAccess::Restricted => Access::Restricted { stubs: dirs.tools.clone() },
            ShellAccess::Unrestricted => Access::Unrestricted,
        }
    }

    /// The tier's variables and mounts, without its login, for another program in its trials.
    pub(crate) fn surroundings(&self) -> Program {
        Program { env: self.env.clone(), mounts: self.mounts.clone(), ..Program::default() }
    }

    /// Writes the turn's configuration, and gives its command.
    pub(crate) fn program(&self, dirs: &TrialDirs, launch: &Launch) -> std::io::Result<Program> {
        dirs.prepare(launch)?;
        let path = match &self.program {
            Some(program) => program.clone(),
            None => dirs.link(openai::AGENT)?,
        };
        let mut env = self.env.clone();
        env.extend(launch.env.clone());
        // The recorder takes a call made outside any shell for the host's own, and this host has none.
        if !self.adapter().makes_own_calls {
            env.insert("SHLVL".into(), "1".into());
        }
        let secrets = env.iter().filter(|(_, value)| self.login.secrets.contains(value));
        let secret_variables = secrets.map(|(name, _)| name.clone()).collect();
        let guards_model = self.adapter().executable != Executable::UsersOwn;
        let (args, key) = (launch.args.clone(), launch.key.clone());
        Ok(Program {
            path,
            args,
            env,
            mounts: self.mounts.clone(),
            key,
            secret_variables,
            guards_model,
            ..Program::default()
        })
    }

    /// The tier as the archive records it. Asking for the version proves that the program starts.
    pub(crate) async fn describe(&self, machine: &Machine) -> Result<TierPlan, Error> {
        let tier = &self.tier;
        let version = match self.adapter().executable {
            Executable::UsersOwn => None,
            Executable::BuiltIn => Some(format!("gatedrift {}", env!("CARGO_PKG_VERSION"))),
            Executable::Cli(_) => self.version(machine).await?,
        };
        Ok(TierPlan {
            name: tier.name.clone(),
            host: tier.host,
            format: tier.format,
            model: tier.settings.model.clone(),
            answers_as: tier.answers_as.clone(),
            version,
            login: self.login.source.clone(),
            shell: self.shell,
            advisory: tier.advisory,
            scripted: tier.scripted,
            prices: tier.prices,
            identity: tier.identity(&machine.env),
        })
    }

    async fn version(&self, machine: &Machine) -> Result<Option<String>, Error> {
        let dirs = TrialDirs::create(machine, &Tree::default(), None)?;
        let launch = Launch { args: vec!["--version".into()], ..Launch::default() };
        let program = self.program(&dirs, &launch).map_err(Error::cannot("stage"))?;
        let output = dirs.output(machine, &program, &[], b"", Duration::from_secs(60)).await?;
        let why = match output {
            Ok(output) if matches!(output.ending, Ending::Exit(126 | 127)) => output.last_words(),
            Ok(output) => {
                let said = String::from_utf8_lossy(&output.stdout);
                let line = said.trim().lines().next().filter(|_| output.ending == Ending::Exit(0));
                return Ok(line.map(|line| line.chars().take(100).collect()));
            }
            Err(error) => error.to_string(),
        };
        let message = format!("{} does not start in a trial: {why}", program.path);
        Err(self.tier.place.key("program").error(message).into())
    }
}

/// A host's own sandbox is used only without the fence. Inside it, `restricted` is a list of commands.
fn can_use_own_sandbox(tier: &Tier, machine: &Machine) -> bool {
    let works = |program: &&str| match *program {
        "bwrap" => Fence::new(&machine.path, &[]).is_ok(),
        _ => machine.which(program).is_some(),
    };
    machine.fence.is_none()
        && adapter(tier.host).sandbox_programs.is_some_and(|needed| needed.iter().all(works))
}

fn put_first_on_path(env: &mut Env, program: &Utf8Path, machine: &Machine) {
    let users = || machine.path.iter().map(|dir| dir.as_str()).collect::<Vec<_>>().join(":");
    let rest = env.remove("PATH").unwrap_or_else(users);
    env.insert("PATH".into(), format!("{}:{rest}", program.parent().unwrap_or(program)));
}

fn tier_env(tier: &Tier, machine: &Machine, faults: &mut Diagnostics) -> Env {
    let mut env = tier.env.clone();
    for name in tier.env.keys().filter(|name| environment::is_reserved(name)) {
        let message = format!("every trial sets {name} for itself; remove it");
        faults.push(tier.place.key("env").key(name).error(message));
    }
    for (index, name) in tier.pass_env.iter().enumerate() {
        let message = match machine.env.get(name) {
            _ if environment::is_reserved(name) => {
                format!(
                    "every trial sets {name} for itself, and your proxy is used anyway; remove it"
                )
            }
            _ if environment::opens_a_tracker(name) && machine.fence.is_none() => format!(
                "without the fence, {name} would let a tool that gets past its stub act as you; \
                 remove it, or run with `--fence on`"
            ),
            None => format!("{name} is not set; export it, or remove it from `pass_env`"),
            Some(value) => {
                env.entry(name.clone()).or_insert_with(|| value.clone());
                continue;
            }
        };
        faults.push(tier.place.key("pass_env").key(index).error(message));
    }
    env
}

fn find_program(tier: &Tier, machine: &Machine) -> Result<Option<Utf8PathBuf>, Diagnostic> {
    let (key, name) = match (adapter(tier.host).executable, tier.program.as_deref()) {
        (Executable::UsersOwn, Some(name)) => ("command", name),
        (_, Some(name)) => ("program", name),
        (Executable::Cli(name), None) => ("host", name),
        (Executable::BuiltIn | Executable::UsersOwn, None) => return Ok(None),
    };
    let path = Utf8Path::new(name);
    let in_container = Briefing::get().is_some();
    let image_remedy = match key {
        "program" => "remove `program`, and install the host in the image",
        _ => "install it in the image",
    };
    let message = match machine.which(name) {
        Some(found)
            if in_container
                && let Some(platform) = Platform::of(&found).filter(|it| !it.is_ours()) =>
        {
            format!("{found} is for {platform}, and cannot run in the container; {image_remedy}")
        }
        None if in_container && !path.is_file() => {
            format!("the container has no `{name}`; {image_remedy}")
        }
        Some(found) => match install::first_line_fault(&found) {
            None => return Ok(Some(found)),
            Some(fault) => format!("{found} {fault}"),
        },
        None if !path.is_absolute() && key == "host" => {
            format!(
                "`{name}` is not on PATH; install it, or give its path as `program`, or choose other tiers with --tier"
            )
        }
        None if !path.is_absolute() => {
            format!("`{name}` is not on PATH; install it, or give its path")
        }
        None if path.is_file() => format!("{name} cannot be run; make it executable (chmod +x)"),
        None => format!("there is no program at {name}; a path here is relative to this file"),
    };
    Err(tier.place.key(key).error(message))
}

fn mounts(tier: &Tier, program: Option<&Utf8Path>, machine: &Machine) -> FenceMounts {
    let mut mounts = FenceMounts::default();
    program.into_iter().for_each(|program| mounts.add_host(machine, program));
    // Naming a scenario or the matrix as an argument does not show it to the agent.
    let has_checks =
        |file: &Utf8PathBuf| file.extension() == Some("toml") && machine.private.contains(file);
    for file in tier.files.iter().filter(|file| !has_checks(file)) {
        mounts.add_script(machine, file);
    }
    if adapter(tier.host).executable == Executable::UsersOwn {
        let script = tier.files.first().and_then(|script| install::script_text(script));
        for text in tier.settings.args.iter().chain(tier.env.values()).chain(&script) {
            mounts.add_mentioned(machine, text);
        }
    }
    mounts.reads.extend_from_slice(&tier.mounts);
    let certificates = environment::CERTIFICATES.iter().filter_map(|&name| machine.env.get(name));
    mounts.reads.extend(certificates.map(Into::into));
    mounts
}
