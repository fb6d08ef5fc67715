//! Plays each prelude before any spend, and proves that a trial that goes on from it gives the model
//! the whole history and the skill, or else a compacted session.

use std::collections::HashMap;
use std::sync::Arc;

use gatedrift_archive::trace::FileGlobs;
use gatedrift_archive::{Key, PreludeSummary, Redactor, TrialId};
use gatedrift_sandbox::{Machine, SavedFolder};
use gatedrift_spec::{Diagnostic, Prelude, Scenario};
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::phrases::Phrases;
use crate::Error;
use crate::host::Host;
use crate::mock::Received;
use crate::trial::attempt::Assignment;
use crate::trial::prelude::{Played, Player, Preludes};
use crate::trial::setup::{self, SetUps};
use crate::trial::stage::Stage;
use crate::trial::start::Start;
use crate::trial::world::World;
use crate::trial::world::tour::{self, SUMMARY, TourTurn};

const BYTES_A_TOKEN: usize = 4;

/// One prelude, on one tier.
struct Proof {
    job: Arc<Assignment>,
    kind: Prelude,
    tour: Vec<TourTurn>,
}

/// Scenarios that start alike share a prelude.
pub(crate) async fn play_preludes(
    machine: &Arc<Machine>,
    (worlds, scenarios): (&[Arc<World>], &[Scenario]),
    hosts: &[Arc<Host>],
    set_ups: &SetUps,
    redactor: &Arc<Redactor>,
    jobs: usize,
) -> Result<Preludes, Error> {
    let (mut places, mut running, mut done) =
        (HashMap::<_, Vec<_>>::new(), JoinSet::new(), Vec::new());
    for (world, host) in worlds.iter().flat_map(|world| hosts.iter().map(move |host| (world, host)))
    {
        let (scenario, tier) = (&world.scenario, &host.tier.name);
        for variant in world.variants() {
            let Some(kind) = scenario.prelude(variant) else { continue };
            let watched = FileGlobs::new(&Scenario::watchlist_in(scenarios, &scenario.id).reads);
            let (stage, tour) =
                (Stage { machine, world, host, variant }, tour::of(world.fixture(), &watched));
            let key = Key::default()
                .with("start", &setup::input_key(stage, &stage.files()))
                .with("tier", tier)
                .with(
                    "session",
                    &format!("{:?}", (kind, &tour, &scenario.skill, &scenario.staging)),
                )
                .digest();
            let sharers = places.entry(key.clone()).or_default();
            sharers.push((scenario.id.clone(), variant.map(String::from), tier.clone()));
            if sharers.len() > 1 {
                continue;
            }
            let (id, variant) = (scenario.id.clone(), variant.map(String::from));
            let trial = TrialId { scenario: id, tier: tier.clone(), variant, index: 1 };
            let job = Assignment {
                redactor: redactor.clone(),
                set_up: set_ups.of(&scenario.id, stage.variant, tier),
                ..Assignment::rehearsal(machine.clone(), world.clone(), host.clone(), trial)
            };
            let proof = Proof { job: Arc::new(job), kind, tour };
            running.spawn(async move { Ok::<_, Error>((key, Arc::new(proof.run().await?))) });
            if running.len() >= jobs {
                done.extend(running.join_next().await.into_iter().flatten());
            }
        }
    }
    done.extend(running.join_all().await);
    let mut preludes = Preludes::new();
    for outcome in done {
        let (key, played) = outcome?;
        preludes.extend(places[&key].iter().map(|place| (place.clone(), played.clone())));
    }
    Ok(preludes)
}

impl Proof {
    async fn run(self) -> Result<Played, Error> {
        let (stage, machine) = (self.job.stage(), &self.job.machine);
        let Start { dirs, services, .. } = Start::stage(&self.job).await?;
        let services = services.map(Mutex::new);
        let player = Player { stage, dirs: &dirs, services: services.as_ref() };

        let performance =
            player.play(self.kind, &self.tour).await?.map_err(|why| self.refusal(&why))?;
        let home = machine
            .fence
            .as_ref()
            .map(|_| SavedFolder::of(&dirs.home, machine.temp()))
            .transpose()?;
        let request =
            player.rehearse(&performance.session).await?.map_err(|why| self.refusal(&why))?;
        if let Some(why) = self.fault(&request) {
            return Err(self.refusal(&why));
        }
        let size = |request: &Received| request.body.to_string().len();
        let added =
            size(&request).saturating_sub(performance.first_request.as_ref().map_or(0, size));
        let summary = PreludeSummary {
            turns: self.tour.len() as u32,
            tool_calls: performance.tool_calls,
            tokens: (added / BYTES_A_TOKEN) as u64,
            compacted: self.kind == Prelude::Compacted,
        };
        let shared = home.map(|home| (performance.session, home));
        Ok(Played { summary, kind: self.kind, tour: self.tour, shared })
    }

    /// What is wrong with the first request that follows the prelude.
    fn fault(&self, request: &Received) -> Option<String> {
        let lacks =
            |words: &str| format!("when it was resumed, the model was not sent \"{words}\"");
        match self.kind {
            Prelude::Long => {
                let commands = |turn: &'_ TourTurn| turn.commands.clone();
                let said =
                    self.tour.iter().flat_map(|turn| [turn.say, turn.reply].map(String::from));
                let mut history = said.chain(self.tour.iter().flat_map(commands));
                let body = request.body.to_string();
                if let Some(words) = history.find(|words| !body.contains(words)) {
                    return Some(lacks(&words));
                }
                let skill = self.job.world.shipped(self.job.stage().variant).skill_file.as_ref()?;
                let phrases = Phrases::of(&skill.bytes);
                let missing = phrases.first_missing(|phrase| request.mentions(phrase))?;
                Some(format!("{} of the skill", lacks(missing)))
            }
            Prelude::Compacted if !request.mentions(SUMMARY) => Some(lacks(SUMMARY)),
            Prelude::Compacted => {
                self.tour.iter().all(|turn| request.mentions(turn.reply)).then(|| {
                    "after its compaction, the model was still sent the whole history".into()
                })
            }
        }
    }

    fn refusal(&self, why: &str) -> Error {
        let (tier, variant) = (&self.job.host.tier, self.job.stage().variant.unwrap_or_default());
        let message = format!(
            "the variant `{variant}` cannot run on tier {} ({}); check the tier's `args`, or leave it \
             out with --tier. In its scripted prelude, {why}",
            tier.name, tier.host
        );
        Diagnostic::about(&self.job.world.scenario.sources[0], self.job.redactor.text(&message))
            .into()
    }
}
