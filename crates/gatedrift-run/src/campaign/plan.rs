//! A campaign, ready to run. Making it spends nothing, and writes nothing that lasts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{
    Archive, Campaign, FORMAT, Fingerprint, InputCopies, Lock, Observable, Part, PreludeSummary,
    Prices, Redactor, Shard, TierPlan, TrialId,
};
use gatedrift_sandbox::{FenceMode, FenceObstacle, Machine, open_files, self_test};
use gatedrift_spec::path::relative;
use gatedrift_spec::{Diagnostics, Matrix, Scenario, Tier};
use jiff::Timestamp;

use super::fingerprint;
use super::preflight;
use super::resume::{continued, sources};
use super::reuse::Reuse;
use super::staging;
use crate::host::Host;
use crate::judging::Examiner;
use crate::private::{absolute, private_paths};
use crate::spending::Budget;
use crate::trial::prelude::Preludes;
use crate::trial::setup::SetUps;
use crate::trial::stage::Stage;
use crate::trial::world::{Extent, LeftOut, World, describe_variants};
use crate::{Error, secrets, untrusted};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The archive.
    pub out: Utf8PathBuf,
    pub jobs: usize,
    pub fence: FenceMode,
    pub resume: bool,
    /// Run the dependents of a control that saw nothing.
    pub keep_going: bool,
    pub max_usd: Option<f64>,
    pub shard: Option<Shard>,
    /// Leave out judged checks.
    pub mechanical: bool,
    /// The campaign is itself a rehearsal, which shows whether the skill reaches the model.
    pub is_rehearsal: bool,
    /// Archives whose trials are taken over where their inputs are unchanged.
    pub reuse: Vec<Utf8PathBuf>,
}

pub struct Plan {
    pub(crate) options: Options,
    pub(crate) campaign: Campaign,
    pub(crate) matrix: Matrix,
    pub(crate) worlds: Vec<Arc<World>>,
    /// In the order of the campaign's tiers.
    pub(crate) hosts: Vec<Arc<Host>>,
    pub(crate) user: Option<Arc<Host>>,
    pub(crate) judge: Option<Arc<Host>>,
    pub(crate) redactor: Arc<Redactor>,
    /// The skills and fixtures, as the archive keeps them.
    copies: InputCopies,
    fingerprint: Fingerprint,
    pub(super) reuse: Reuse,

    /// With a cap, the prices of each tier's tokens while a session runs.
    pub(super) live_prices: Vec<Option<Prices>>,
    pub(super) set_ups: SetUps,
    pub(super) preludes: Preludes,
    pub(super) left_out: LeftOut,
    warnings: Vec<String>,
    pub(crate) machine: Arc<Machine>,
}

impl Plan {
    /// `on_file` is called for each file of a fixture as it is read.
    pub fn new(matrix: Matrix, options: Options, on_file: &dyn Fn()) -> Result<Self, Error> {
        let resumes = options.resume && Archive::exists(&options.out);
        if !resumes {
            Archive::check_vacant(&options.out)?;
        }
        let sources = sources(&options.reuse, &options.out, resumes)?;
        let reuses: Vec<_> = sources.iter().map(|path| absolute(path)).collect();
        let private = [private_paths(&matrix, &options.out), reuses.clone()].concat();
        let machine = Machine::new(options.fence, &private)?;
        for scenario in &matrix.scenarios {
            untrusted::check_fenced(scenario, &machine).map_err(Error::Refused)?;
        }
        let mut faults = Diagnostics::default();
        let mut resolve = |tier: &Tier| {
            Host::resolve(tier, &machine).map(Arc::new).map_err(|it| faults.append(it)).ok()
        };
        let hosts: Vec<_> = matrix.tiers.iter().filter_map(&mut resolve).collect();
        let has_user = matrix.scenarios.iter().any(|scenario| scenario.user.is_some());
        let user = matrix.user.as_ref().filter(|_| has_user).and_then(&mut resolve);
        let judge = matrix.judge.as_ref().filter(|_| !options.mechanical);
        let judge = judge.and_then(|judge| resolve(&judge.tier));
        faults.or(())?;
        hosts
            .iter()
            .chain(&user)
            .chain(&judge)
            .try_for_each(|host| host.check_contained(&machine))?;

        let logins = hosts.iter().chain(&user).chain(&judge).flat_map(|host| &host.login.secrets);
        let redactor = secrets::redactor(&matrix, &machine.env, logins);

        let (mut worlds, left_out) =
            World::read_all(&matrix, &machine.git, Extent::Whole, on_file)?;
        World::build_repositories(&mut worlds, &machine)?;
        let worlds: Vec<_> = worlds.into_iter().map(Arc::new).collect();
        let mut copies = InputCopies::new(redactor.clone());
        let scenarios = worlds.iter().map(|world| world.describe(&mut copies)).collect();

        let mut warnings = Vec::from_iter(left_out.warnings());
        let (jobs, too_few_files) = open_files::fit(options.jobs);
        warnings.extend(too_few_files);
        warnings.extend(blocked_fence_warning(&machine));
        for world in &worlds {
            staging::check_env(world)?;
            staging::check_history(world, &matrix.tiers)?;
            warnings.extend(staging::warnings(world, &matrix.tiers));
            for host in &hosts {
                warnings.extend(preflight::check_programs(&machine, world, host)?);
                warnings.extend(preflight::check_long_sessions(world, host)?);
            }
        }
        let options = Options { jobs, ..options };
        let mut set_ups = SetUps::default();
        let campaign = machine.block_on(async {
            let stubs = worlds.iter().map(|world| &world.stubs);
            set_ups = SetUps::prepare(Stage::all(&machine, &worlds, &hosts), &redactor).await?;
            Ok::<_, Error>(Campaign {
                format: FORMAT,
                gatedrift: env!("CARGO_PKG_VERSION").into(),
                started: Timestamp::now(),
                matrix: matrix.path.clone(),
                matrix_from_archive: relative(&absolute(&options.out), &matrix.path),
                git: machine.git.state(&subject(&matrix)),
                containment: machine.containment(),
                trials: matrix.trials,
                early_stop: matrix.early_stop,
                mechanical: options.mechanical,
                part: options.shard.map_or(Part::Whole, Part::Shard),
                scenarios,
                tiers: describe(&hosts, &machine).await?,
                variants: describe_variants(&matrix, &machine.git),
                judge: describe(judge.as_slice(), &machine).await?.pop(),
                user: describe(user.as_slice(), &machine).await?.pop(),
                probed: self_test::run(&machine, stubs, &redactor).await?,
                // The self-test fails unless it sees both.
                probed_events: vec![Observable::Run, Observable::Edit, Observable::Read],
                reuses,
            })
        });
        if let Some(signal) = machine.stop.interruption() {
            return Err(Error::Interrupted(signal));
        }
        let mut campaign = campaign?;
        let fingerprint = fingerprint::of_campaign(
            &campaign,
            &matrix,
            &machine.env,
            worlds.iter().map(|it| &**it),
            &copies,
        );
        let resumed =
            resumes.then(|| continued(&options.out, &campaign, &fingerprint)).transpose()?;
        if let Some(archive) = &resumed {
            campaign = archive.campaign().clone();
        }
        let reuse =
            Reuse::find(&sources, &campaign, &fingerprint, &matrix.scenarios, resumed.as_ref())?;
        if options.max_usd.is_some() {
            Budget::check_enforceable(&campaign).map_err(Error::Refused)?;
        }
        let mut preludes = Preludes::new();
        let live_prices = machine.block_on(async {
            if !options.is_rehearsal {
                warnings.extend(
                    preflight::prove_reach(&machine, &matrix, &worlds, &hosts, &set_ups, jobs)
                        .await?,
                );
            }
            let suite = (&worlds[..], &matrix.scenarios[..]);
            preludes = preflight::play_preludes(&machine, suite, &hosts, &set_ups, &redactor, jobs)
                .await?;
            let mut prices = Vec::new();
            for host in hosts.iter().filter(|_| options.max_usd.is_some()) {
                prices.push(preflight::live_prices(&machine, host, &mut warnings).await?);
            }
            Ok::<_, Error>(prices)
        });
        if let Some(signal) = machine.stop.interruption() {
            return Err(Error::Interrupted(signal));
        }
        let mut seen = BTreeSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(Self {
            live_prices: live_prices?,
            options,
            campaign,
            matrix,
            worlds,
            hosts,
            user,
            judge,
            redactor,
            copies,
            fingerprint,
            reuse,
            set_ups,
            preludes,
            left_out,
            warnings,
            machine,
        })
    }

    pub fn campaign(&self) -> &Campaign {
        &self.campaign
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn scenarios(&self) -> &[Scenario] {
        &self.matrix.scenarios
    }

    pub fn examiner(&self) -> Examiner {
        let (machine, redactor) = (self.machine.clone(), self.redactor.clone());
        Examiner::of(&self.matrix, machine, redactor, self.judge.clone(), self.options.jobs)
    }

    /// What is taken over from other archives, and why the rest is not, a line each.
    pub fn reuse_notes(&self) -> Vec<String> {
        self.reuse.describe(&self.campaign)
    }

    /// The size of each variant's prelude on each tier. Of several scenarios', it is the largest.
    pub fn preludes(&self) -> BTreeMap<(&str, &str), PreludeSummary> {
        let mut all = Vec::from_iter(&self.preludes);
        all.sort_by_key(|(_, played)| played.summary.tokens);
        let sizes = all.into_iter().filter_map(|((_, variant, tier), played)| {
            Some(((variant.as_deref()?, tier.as_str()), played.summary))
        });
        sizes.collect()
    }

    pub fn reuses(&self, trial: &TrialId) -> bool {
        self.reuse.takes(trial)
    }

    /// What the user should know before anything is spent.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Logins that are not expected to work, by tier.
    pub fn login_problems(&self) -> impl Iterator<Item = (&str, &str)> {
        let hosts = self.hosts.iter().chain(&self.user).chain(&self.judge);
        hosts.filter_map(|host| Some((host.tier.name.as_str(), host.login.problem.as_deref()?)))
    }

    /// Locks the archive, and makes it unless it is being resumed.
    pub(crate) fn open_archive(&self) -> Result<(Archive, Lock), Error> {
        let out = &self.options.out;
        let lock = Lock::take(out).map_err(|error| match error {
            gatedrift_archive::Error::Write { ref source, .. }
                if source.kind() != std::io::ErrorKind::StorageFull =>
            {
                Error::Refused(format!("{error}; choose another --out"))
            }
            _ => error.into(),
        })?;
        let Self { campaign, fingerprint, matrix, copies, .. } = self;
        let archive = match self.options.resume && Archive::exists(out) {
            // Another run may have made it since this one was planned.
            true => continued(out, campaign, fingerprint)?.redacting(self.redactor.clone()),
            false => {
                Archive::create(&lock, campaign.clone(), fingerprint, &matrix.scenarios, copies)?
            }
        };
        Ok((archive, lock))
    }
}

/// Without bubblewrap the plan's row on containment says enough. With it, no fence is a surprise.
fn blocked_fence_warning(machine: &Machine) -> Option<String> {
    let obstacle = machine.fence_obstacle.as_ref()?;
    let is_installed = !matches!(obstacle, FenceObstacle::NotLinux | FenceObstacle::NotInstalled);
    is_installed.then(|| format!("there is no fence here: {obstacle}"))
}

async fn describe(hosts: &[Arc<Host>], machine: &Machine) -> Result<Vec<TierPlan>, Error> {
    let mut tiers = Vec::new();
    for host in hosts {
        tiers.push(host.describe(machine).await?);
    }
    Ok(tiers)
}

/// The folder whose commit a campaign is of: the skill's, or else the matrix's.
fn subject(matrix: &Matrix) -> Utf8PathBuf {
    let tested = matrix.scenarios.iter().find_map(Scenario::tested_dir);
    tested.unwrap_or_else(|| matrix.path.parent().unwrap_or(&matrix.path).into())
}
