//! Puts one question to the judge until it has given its votes.

use std::sync::Arc;

use gatedrift_archive::{Redactor, TierPlan};
use gatedrift_assess::{Judgement, Question};
use gatedrift_sandbox::Machine;

use crate::Error;
use crate::host::Host;
use crate::host::consult;
use crate::spending::backoff;

/// The requests that one vote may take.
const TRIES: u32 = 3;

pub(crate) struct Voter {
    pub(crate) plan: TierPlan,
    machine: Arc<Machine>,
    host: Arc<Host>,
    redactor: Arc<Redactor>,
}

impl Voter {
    pub(crate) async fn new(
        machine: Arc<Machine>,
        host: Arc<Host>,
        redactor: Arc<Redactor>,
    ) -> Result<Self, Error> {
        Ok(Self { plan: host.describe(&machine).await?, machine, host, redactor })
    }

    /// Adds votes until there are as many as are wanted, or one cannot be had. Each is a session of
    /// its own, so they are independent, and `store` is called after each, so that none is paid for
    /// twice. Says whether the host answered the last request at all.
    pub(crate) async fn vote(
        &self,
        question: &Question,
        judgement: &mut Judgement,
        store: impl Fn(&Judgement) -> Result<(), gatedrift_archive::Error>,
    ) -> Result<bool, Error> {
        let (stop, asked) = (&self.machine.stop.soon, question.prompt());
        let (mut prompt, mut failures, mut answered) = (asked.clone(), 0, true);
        while judgement.lacks_votes() && failures < TRIES {
            if !answered {
                stop.run_until_cancelled(tokio::time::sleep(backoff(failures))).await;
            }
            if stop.is_cancelled() {
                break;
            }
            let answer = consult::ask(&self.machine, &self.host, &prompt).await?;

            judgement.costs.push(self.plan.cost(answer.usage));
            judgement.models.extend(answer.model);
            answered = answer.text.is_ok();
            // A fault quotes only the start of a reply, so a secret must go before it is cut.
            let clean = |text: String| self.redactor.text(&text);
            match answer.text.map_err(clean).and_then(|reply| question.vote(&clean(reply))) {
                Ok(vote) => {
                    judgement.votes.push(vote);
                    (prompt, failures) = (asked.clone(), 0);
                }
                Err(fault) => {
                    if answered {
                        prompt = format!("{asked}\n\nAn earlier reply was discarded: {fault}.");
                    }
                    judgement.faults.push(fault);
                    failures += 1;
                }
            }
            store(judgement)?;
        }
        Ok(answered)
    }
}
