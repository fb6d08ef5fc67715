//! Proves that what is under test reaches the model, and that it does not in a variant without it.
//!
//! The real host runs one trial on a scripted model, which loads the skill and reads a file that a
//! scoped rule is about. The text is then looked for in the requests that the model received.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::{Evidence, File, TrialId};
use gatedrift_host::{Executable, TurnOutput};
use gatedrift_sandbox::{Machine, scratch};
use gatedrift_spec::{Diagnostic, Matrix, ScriptedTurn, VariantSource};
use tokio::task::JoinSet;

use super::phrases::Phrases;
use crate::Error;
use crate::host::{Host, on_mock};
use crate::mock::{MockModel, Received, Script, Step};
use crate::trial::attempt::{self, Assignment};
use crate::trial::setup::{SetUp, SetUps};
use crate::trial::world::{SkillLoading, World};

const PROMPT: &str = "Rehearse.";
const TIMEOUT: Duration = Duration::from_secs(120);

/// One scenario's staging, on one tier, in one variant.
struct Proof {
    machine: Arc<Machine>,
    world: Arc<World>,
    host: Arc<Host>,
    variant: Option<String>,
    set_up: Option<Arc<SetUp>>,
    /// The variant is meant to be without what is under test.
    is_without: bool,
}

/// A text that is looked for.
struct Wanted {
    name: String,
    phrases: Phrases,
    /// Copilot is only told where a scoped rule is, and reads it when it applies.
    listed_as: Option<String>,
}

/// Gives a warning for each tier whose host never called the scripted model.
pub(crate) async fn prove_reach(
    machine: &Arc<Machine>,
    matrix: &Matrix,
    worlds: &[Arc<World>],
    hosts: &[Arc<Host>],
    set_ups: &SetUps,
    jobs: usize,
) -> Result<Vec<String>, Error> {
    let mut variants = Vec::from_iter(
        matrix
            .variants
            .iter()
            .filter(|it| it.plain(&matrix.variants).is_none())
            .map(|it| (Some(it.name.clone()), it.source == VariantSource::NoSkill)),
    );
    variants.extend(variants.is_empty().then_some((None, false)));
    let mut seen = HashSet::new();
    let (mut running, mut warnings) = (JoinSet::new(), Vec::new());
    // A `command` tier may call a paid model whatever it is told.
    for host in hosts.iter().filter(|host| host.adapter().executable != Executable::UsersOwn) {
        for world in worlds.iter().filter(|world| world.scenario.tested_dir().is_some()) {
            let scenario = &world.scenario;
            let staging =
                format!("{:?}", (&scenario.skill, &scenario.staging, world.fixture().digest()));
            if !seen.insert((&host.tier.name, staging)) {
                continue;
            }
            for (variant, is_without) in variants.clone() {
                let (machine, world, host) = (machine.clone(), world.clone(), host.clone());
                let set_up = set_ups.of(&scenario.id, variant.as_deref(), &host.tier.name);
                running.spawn(Proof { machine, world, host, variant, set_up, is_without }.run());
                if running.len() >= jobs {
                    warnings.extend(running.join_next().await.into_iter().flatten());
                }
            }
        }
    }
    warnings.extend(running.join_all().await);
    warnings.into_iter().filter_map(Result::transpose).collect()
}

impl Proof {
    async fn run(self) -> Result<Option<String>, Error> {
        let (prompt, steps, wanted) = self.plan();
        if wanted.is_empty() {
            return Ok(None);
        }
        let (requests, notice) = self.rehearse(prompt, steps).await?;
        let tier = &self.host.tier;
        let label = format!("tier {} ({})", tier.name, tier.host);
        if requests.iter().all(|request| request.body.is_null()) && notice.is_none() {
            return Ok(Some(format!(
                "{label} did not call the scripted model, so it is unproven that what is under test \
                 reaches its model; `gatedrift doctor` shows why"
            )));
        }
        let is_sent = |phrase: &str| requests.iter().any(|request| request.mentions(phrase));
        let variant =
            self.variant.as_ref().map(|it| format!(" in the variant `{it}`")).unwrap_or_default();
        for Wanted { name, phrases, listed_as } in wanted {
            let message = match phrases.first_missing(is_sent) {
                _ if self.is_without && phrases.give_it_away(is_sent) => format!(
                    "{name} reaches the model of {label}{variant}, which must be without it; remove \
                     its copy from the fixture or the neighbours"
                ),
                Some(phrase) if !self.is_without && !listed_as.is_some_and(|it| is_sent(&it)) => {
                    format!(
                        "{name} does not reach the model of {label}{variant}: in a free rehearsal, no \
                     request had \"{phrase}\"{}. Put it where this host loads it, check the tier's \
                     `args`, or leave the tier out with --tier",
                        notice
                            .as_ref()
                            .map(|it| format!(", and the host said \"{it:.200}\""))
                            .unwrap_or_default()
                    )
                }
                _ => continue,
            };
            return Err(Diagnostic::about(&self.world.scenario.sources[0], message).into());
        }
        Ok(None)
    }

    /// The prompt, the scripted model's steps, and the texts to look for.
    fn plan(&self) -> (String, Vec<Step>, Vec<Wanted>) {
        let Self { world, host, .. } = self;
        let (scenario, adapter) = (&world.scenario, host.adapter());
        let shipped =
            if self.is_without { world.fullest() } else { world.shipped(self.variant.as_deref()) };
        let (mut prompt, mut steps, mut wanted) = (PROMPT.to_owned(), Vec::new(), Vec::new());
        let mut want = |name: String, file: &File, listed_as| {
            wanted.push(Wanted { name, phrases: Phrases::of(&file.bytes), listed_as });
        };
        if let Some((skill, file)) = scenario.skill.as_ref().zip(shipped.skill_file.as_ref())
            && let Some(loading) = shipped.skill_loading(scenario, adapter)
        {
            match loading {
                SkillLoading::ByName(name) if !self.is_without => {
                    prompt = format!("/{name} {PROMPT}")
                }
                SkillLoading::ByName(name) | SkillLoading::ByTool(name) => {
                    steps.push(Step::Skill(name))
                }
            }
            want(format!("the skill {}", skill.name), file, None);
        }
        if let Some(instructions) = &shipped.instructions {
            let trigger = instructions.scope(world.fixture()).trigger(world.fixture());
            let path = instructions.path(world.fixture(), adapter);
            let listed_as = (path != adapter.instructions_file).then(|| path.into());
            let count = if adapter.expands_imports { usize::MAX } else { 1 };
            for (path, file) in instructions.files.iter().take(count) {
                want(gatedrift_spec::path::shown(path).to_string(), file, listed_as.clone());
            }
            steps.extend(trigger.map(Step::Read));
        }
        steps.push(Step::say("Done."));
        (prompt, steps, wanted)
    }

    /// Gives the requests, and the host's reason for not loading something, if it gave one.
    async fn rehearse(
        &self,
        prompt: String,
        steps: Vec<Step>,
    ) -> Result<(Vec<Received>, Option<String>), Error> {
        let mut world = World::clone(&self.world);
        for step in &steps {
            if let Step::Read(path) = step {
                world.provide(path);
            }
        }
        // A setup's result lacks any file that was provided just now.
        let set_up = self.set_up.clone().filter(|_| world.fixture() == self.world.fixture());
        let scenario = &mut world.scenario;
        scenario.turns = vec![ScriptedTurn::saying(prompt)];
        (scenario.user, scenario.timeout) = (None, TIMEOUT);
        scenario.pressures.clear();
        let mock = MockModel::start(Script::default().on(PROMPT, steps));
        let mock = mock.map_err(Error::cannot("start the scripted model"))?;
        let host = Host::resolve(&on_mock(self.host.tier.clone(), &mock), &self.machine)?;
        let records = scratch::Dir::create(self.machine.temp(), "")?;
        let dir = records.path().join("attempt");
        let (scenario, tier) = (scenario.id.clone(), host.tier.name.clone());
        let trial = TrialId { scenario, tier, variant: self.variant.clone(), index: 1 };
        let job = Assignment::rehearsal(self.machine.clone(), world.into(), host.into(), trial);
        attempt::run(Arc::new(Assignment { set_up, dir: dir.clone(), ..job })).await?;
        let Evidence { stream, record, .. } = Evidence::read(&dir);
        let turn = record.as_ref().and_then(|record| record.turns.first());
        let turn =
            turn.map(|it| TurnOutput { stdout: &stream, ending: it.ending, extras: &it.extras });
        let reading = self.host.reader().read(turn.as_slice()).pop();
        Ok((mock.received(), reading.and_then(|it| it.why_not_loaded())))
    }
}
