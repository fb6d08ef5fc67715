//! A campaign, ready to run. Making it spends nothing, and writes nothing that lasts.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{
    Additions, Archive, Campaign, Difference, FORMAT, Fingerprint, Lock, Part, Redactor, Shard,
    Subject, TierPlan, Tree, TrialId,
};
use gatedrift_sandbox::{Fence, FenceMode, Machine, open_files, self_test};
use gatedrift_spec::{Diagnostics, Matrix, Scenario, Tier};
use jiff::Timestamp;

use super::fingerprint;
use super::reuse::Reuse;
use super::staging;
use crate::Error;
use crate::host::Host;
use crate::judging::Examiner;
use crate::private::{absolute, private_paths};
use crate::spending::Budget;
use crate::trial::setup;
use crate::trial::world::{ArchivedInputs, World, describe_variants};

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
}

/// What else goes into a plan, beside the [`Options`].
#[derive(Default)]
#[non_exhaustive]
pub struct Preparation<'a> {
    /// Archives whose trials are taken over where their inputs are unchanged.
    pub reuse: Vec<Utf8PathBuf>,
    /// Called for each file of a fixture as it is read.
    pub on_file: Option<&'a dyn Fn()>,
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
    inputs: Vec<Tree>,
    fingerprint: Fingerprint,
    pub(super) reuse: Reuse,
    /// The archives in `reuse`, as absolute paths.
    reuses: Vec<Utf8PathBuf>,
    warnings: Vec<String>,
    pub(crate) machine: Arc<Machine>,
}

impl Plan {
    pub fn new(matrix: Matrix, options: Options) -> Result<Self, Error> {
        Self::prepare(matrix, options, &Preparation::default())
    }

    pub fn prepare(matrix: Matrix, options: Options, with: &Preparation) -> Result<Self, Error> {
        let resumes = options.resume && Archive::exists(&options.out);
        if !resumes {
            Archive::check_vacant(&options.out)?;
        }
        let sources = sources(&with.reuse, &options.out, resumes)?;
        let reuses: Vec<_> = sources.iter().map(|path| absolute(path)).collect();
        let private = [private_paths(&matrix, &options.out), reuses.clone()].concat();
        let machine = Machine::new(options.fence, &private)?;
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

        let secrets = hosts.iter().chain(&user).chain(&judge).flat_map(|host| host.secrets());
        let redactor = Arc::new(Redactor::new(secrets));
        let (mut worlds, cut_links) =
            World::read_all(&matrix, Some(&machine.git), with.on_file.unwrap_or(&|| ()))?;
        World::build_repositories(&mut worlds, &machine)?;
        let worlds: Vec<_> = worlds.into_iter().map(Arc::new).collect();
        let mut copies = ArchivedInputs::new(&redactor);
        let scenarios = worlds.iter().map(|world| world.describe(&mut copies)).collect();
        let inputs = copies.into_trees();
        let mut warnings = Vec::from_iter(cut_links_warning(&cut_links));
        let (jobs, too_few_files) = open_files::fit(options.jobs);
        warnings.extend(too_few_files);
        warnings.extend(blocked_fence_warning(options.fence, &machine));
        for world in &worlds {
            staging::check_env(world)?;
            for warning in staging::warnings(world, &matrix.tiers) {
                warnings.extend(Some(warning).filter(|new| !warnings.contains(new)));
            }
        }
        let options = Options { jobs, ..options };
        let campaign = machine.block_on(async {
            let stubs = worlds.iter().map(|world| &world.stubs);
            setup::rehearse(&machine, &worlds, &hosts, &redactor).await?;
            Ok::<_, Error>(Campaign {
                format: FORMAT,
                gatedrift: env!("CARGO_PKG_VERSION").into(),
                started: Timestamp::now(),
                matrix: matrix.path.clone(),
                matrix_from_archive: relative(&matrix.path, &absolute(&options.out)),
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
            })
        });
        if let Some(signal) = machine.stop.interruption() {
            return Err(Error::Interrupted(signal));
        }
        let mut campaign = campaign?;
        let fingerprint =
            fingerprint::of_campaign(&campaign, &matrix, worlds.iter().map(|it| &**it));
        let resumed =
            resumes.then(|| continued(&options.out, &campaign, &fingerprint)).transpose()?;
        if let Some(archive) = &resumed {
            campaign = archive.campaign().clone();
        }
        let reuse = Reuse::find(&sources, &campaign, &fingerprint, resumed.as_ref())?;
        if options.max_usd.is_some() {
            Budget::check_enforceable(&campaign).map_err(Error::Refused)?;
        }
        Ok(Self {
            options,
            campaign,
            matrix,
            worlds,
            hosts,
            user,
            judge,
            redactor,
            inputs,
            fingerprint,
            reuse,
            reuses,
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
        if self.options.resume && Archive::exists(out) {
            // Another run may have made it since this one was planned.
            return Ok((continued(out, &self.campaign, &self.fingerprint)?, lock));
        }
        let mut scenarios = self.matrix.scenarios.clone();
        for scenario in &mut scenarios {
            let brief = scenario.user.as_mut().map(|user| &mut user.brief);
            scenario.turns.iter_mut().chain(brief).for_each(|it| *it = self.redactor.text(it));
        }
        let tiers = self.matrix.tiers.iter().map(|tier| (Subject::Tier(tier.name.clone()), tier));
        let judge = self.matrix.judge.iter().map(|judge| (Subject::Judge, &judge.tier));
        let prices = tiers.chain(judge).map(|(payer, tier)| (payer, tier.cache_prices())).collect();
        let additions = Additions::new(&self.fingerprint, prices, self.reuses.clone());
        Ok((
            Archive::create_with(
                &lock,
                self.campaign.clone(),
                additions,
                &scenarios,
                &self.inputs,
            )?,
            lock,
        ))
    }
}

/// The archives to take trials over from. A resumed run goes on with those that it began with.
fn sources(
    named: &[Utf8PathBuf],
    out: &Utf8Path,
    resumes: bool,
) -> Result<Vec<Utf8PathBuf>, Error> {
    if named.iter().any(|path| absolute(path) == absolute(out)) {
        let remedy = "to add to it, use --resume alone; or choose another --out";
        return Err(Error::Refused(format!("{out} cannot reuse its own trials; {remedy}")));
    }
    let mut sources = named.to_vec();
    if resumes {
        sources
            .extend(Archive::open(out)?.reuses().iter().filter(|it| Archive::exists(it)).cloned());
    }
    let mut seen = BTreeSet::new();
    sources.retain(|path| seen.insert(absolute(path)));
    Ok(sources)
}

fn cut_links_warning(links: &BTreeSet<Utf8PathBuf>) -> Option<String> {
    let more = match links.len() {
        0 | 1 => String::new(),
        count => format!(" (and {} more)", count - 1),
    };
    Some(format!(
        "the link {}{more} leads out of its fixture, so it dangles in each trial; if the agent \
         needs what it leads to, copy that into the fixture",
        links.first()?
    ))
}

/// Without bubblewrap the plan's row on containment says enough. With it, no fence is a surprise.
fn blocked_fence_warning(mode: FenceMode, machine: &Machine) -> Option<String> {
    machine.which("bwrap").filter(|_| mode == FenceMode::Auto && machine.fence.is_none())?;
    Some(format!("there is no fence here: {}", Fence::new(&machine.path, &[]).err()?))
}

async fn describe(hosts: &[Arc<Host>], machine: &Machine) -> Result<Vec<TierPlan>, Error> {
    let mut tiers = Vec::new();
    for host in hosts {
        tiers.push(host.describe(machine).await?);
    }
    Ok(tiers)
}

/// The archive, if `now` would add only trials that can be pooled with its own.
fn continued(out: &Utf8Path, now: &Campaign, inputs: &Fingerprint) -> Result<Archive, Error> {
    let before = Archive::open(out)?;
    let part = |campaign: &Campaign| match &campaign.part {
        Part::Whole => "the whole campaign".into(),
        Part::Shard(shard) => format!("shard {}/{}", shard.index, shard.of),
        Part::Merged { .. } => "merged shards".to_owned(),
    };
    let mut changes = before.fingerprint()?.differences(inputs);
    changes.extend(Difference::of("what it holds", [before.campaign(), now].map(part)));
    if changes.is_empty() {
        return Ok(before);
    }
    let changes: String = changes.iter().map(|change| format!("  {change}\n")).collect();
    Err(Error::Refused(format!(
        "{out} cannot be resumed, since its trials and new ones would not be alike:\n{changes}\
         Restore these, and give the flags that it was started with; or choose another --out"
    )))
}

/// The folder whose commit a campaign is of: the skill's, or else the matrix's.
fn subject(matrix: &Matrix) -> Utf8PathBuf {
    let tested = matrix.scenarios.iter().find_map(Scenario::tested_dir);
    tested.unwrap_or_else(|| matrix.path.parent().unwrap_or(&matrix.path).into())
}

/// The way to `path` from the folder `from`; both are absolute.
fn relative(path: &Utf8Path, from: &Utf8Path) -> Utf8PathBuf {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| "..");
    up.chain(path.iter().skip(shared)).collect()
}
