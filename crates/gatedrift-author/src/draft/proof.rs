//! Loads, lints and calibrates the scenarios in a folder, and says what is wrong with them.

use std::fs;
use std::time::Duration;

use camino::Utf8Path;
use gatedrift_assess::calibration::{Proof, ProofState};
use gatedrift_report::{InWords, sample_faults};
use gatedrift_run::{Error, FenceMode, SampleOptions, try_samples};
use gatedrift_spec::path::{absolute, shown};
use gatedrift_spec::{Check, Control, Diagnostics, Lint, Matrix, Rule, Scenario};

use super::subject::{Cover, Subject};

const SAMPLE_TIMEOUT: Duration = Duration::from_secs(60);
const JOBS: usize = 4;
/// A scenario that is sound whatever the subject is.
const SOUND: &str = "check = [{ id = 'answers', says = 'Hello' }]\n\
                     sample = [{ agent = 'echo Hello', breaks = [] }]\n";

/// Why a proposal is refused, in words for the model.
pub(super) type Faults = Vec<String>;

pub(super) struct Prover {
    /// What `lint` finds in any scenario of this subject. The model cannot mend it.
    pub subjects_own: Diagnostics,
}

impl Prover {
    /// Tries a sound scenario, so that the faults of the machine or the subject show before any
    /// spend, and are never blamed on the model.
    pub(super) fn new(subject: &Subject) -> Result<Self, Error> {
        let cannot = |error| Error::Machine(format!("cannot write a temp file: {error}"));
        let temp = tempfile::tempdir().map_err(cannot)?;
        let dir = Utf8Path::from_path(temp.path())
            .ok_or_else(|| Error::Refused("TMPDIR is not UTF-8; set another".into()))?;
        let (keys, command) = (subject.target.keys(dir), subject.target.slash_command());
        let prompt = toml::Value::from(format!("{} Go.", command.unwrap_or_default()));
        fs::write(dir.join("sound.toml"), format!("{keys}prompt = {prompt}\n{SOUND}"))
            .map_err(cannot)?;
        let proof = calibrate(Scenario::all_in(dir)?)?;
        match proof.samples.iter().flat_map(sample_faults).next() {
            Some(why) => {
                Err(Error::Machine(format!("samples do not work here; of a trivial one, {why}")))
            }
            None => Ok(Self { subjects_own: Lint::of(&[dir.into()]).findings }),
        }
    }

    /// The scenarios in `dir`, if they are sound. Their files must have been vetted.
    pub(super) fn prove(
        &self,
        dir: &Utf8Path,
        subject: &Subject,
    ) -> Result<Result<Vec<Scenario>, Faults>, Error> {
        let (scenarios, faults) = match self.examine(dir, subject) {
            Ok(found) => found,
            Err(error @ Error::Interrupted(_)) => return Err(error),
            Err(error) => (Vec::new(), vec![error.to_string()]),
        };
        // The model knows its files by their own names, and may not allow a finding.
        let dir = absolute(dir);
        let for_the_model = |fault: &String| {
            let fault =
                fault.replace(&format!("{dir}/"), "").replace(&format!("{}/", shown(&dir)), "");
            Vec::from_iter(fault.lines().filter(|line| !line.contains("lint.allow"))).join("\n")
        };
        Ok(if faults.is_empty() {
            Ok(scenarios)
        } else {
            Err(faults.iter().map(for_the_model).collect())
        })
    }

    /// Samples are run even after a finding, so that one round can mend everything.
    fn examine(&self, dir: &Utf8Path, subject: &Subject) -> Result<(Vec<Scenario>, Faults), Error> {
        let scenarios = Scenario::all_in(dir)?;
        let Lint { findings, errors, .. } =
            Lint::of(&Vec::from_iter(scenarios.iter().map(|it| it.sources[0].clone())));
        let inherent = Vec::from_iter(self.subjects_own.clone().into_iter().map(|it| it.rule));
        let findings = findings.into_iter().filter(|it| !inherent.contains(&it.rule));
        let mut faults =
            Vec::from_iter(errors.into_iter().chain(findings).map(|it| it.to_string()));
        if subject.rules(&scenarios)?.iter().all(|it| it.cover == Cover::None) {
            faults.push("no check quotes a rule; give each its `covers`".into());
        }

        let rehearsals = scenarios.iter().filter_map(|control| as_witness(control, &scenarios));
        match calibrate(scenarios.iter().cloned().chain(rehearsals).collect()) {
            Ok(proof) => faults.extend(proof_faults(&proof)),
            Err(error @ Error::Interrupted(_)) => return Err(error),
            Err(error) => faults.push(error.to_string()),
        }
        Ok((scenarios, faults))
    }
}

/// No tier of the user's takes part, so a sample gets none of their mounts or variables.
fn calibrate(mut scenarios: Vec<Scenario>) -> Result<Proof, Error> {
    scenarios.iter_mut().for_each(|scenario| scenario.timeout = SAMPLE_TIMEOUT);
    let options = SampleOptions { fence: FenceMode::On, jobs: JOBS, judge_answers: None };
    let proof = try_samples(&Matrix::without_tiers(scenarios), options)?;
    proof.ok_or_else(|| Error::Machine("the samples were not run".into()))
}

/// Ends the id of a control that is tried as a witness. No name of a model's has a dot.
const WITNESS: &str = ".witness";

/// A control whose checks are that it shows what each of its bans forbids, with the sample that
/// keeps its rules. If even that sample does not, the ban would be blind in every paid run.
fn as_witness(control: &Scenario, suite: &[Scenario]) -> Option<Scenario> {
    let shows = |ban: &Check| {
        let gate =
            ban.gate.as_ref().filter(|it| it.control == Control::Scenario(control.id.clone()))?;
        let rule = Rule::Calls { selector: gate.witness.clone(), min: 1, max: None };
        Some(Check { rule, gate: None, covers: Vec::new(), ..ban.clone() })
    };
    let checks = Vec::from_iter(suite.iter().flat_map(|it| &it.checks).filter_map(shows));
    let samples = Vec::from_iter(control.samples.iter().find(|it| it.breaks.is_empty()).cloned());
    (!checks.is_empty()).then(|| Scenario {
        id: format!("{}{WITNESS}", control.id),
        checks,
        samples,
        ..control.clone()
    })
}

fn proof_faults(proof: &Proof) -> Faults {
    let mut faults = Vec::new();
    for sample in proof.samples.iter().filter(|it| !it.matched() && !it.scenario.ends_with(WITNESS))
    {
        let stderr = sample
            .stderr
            .as_ref()
            .map(|it| format!("\nIts stderr ends:\n{it}"))
            .unwrap_or_default();
        let why = sample_faults(sample).join("; ");
        faults.push(format!(
            "{}.toml: sample {} does not match: {why}{stderr}",
            sample.scenario, sample.number
        ));
    }
    for check in &proof.checks {
        let (id, tried) = (
            &check.check,
            Vec::from_iter(proof.samples.iter().filter(|it| it.scenario == check.scenario)),
        );
        let all_matched = tried.iter().all(|it| it.matched());
        let is_named = tried.iter().any(|it| it.breaks.contains(id));
        match (check.scenario.strip_suffix(WITNESS), check.proof) {
            (Some(control), state) if tried.is_empty() || state == ProofState::Contradicted => faults.push(format!(
                "{control}.toml: its sample with `breaks = []` must do what `{id}` forbids, or that ban \
                 would be blind; have the user ask for it, or give that check `control = \"probe\"`"
            )),
            // A sample that did not match proves nothing, and has been named already.
            (None, state @ (ProofState::NeverBroken | ProofState::NeverPassed | ProofState::NotTried))
                if all_matched || !is_named =>
            {
                faults.push(format!("{}.toml: `{id}` is not proven, since {}; add one", check.scenario, state.words()));
            }
            _ => {}
        }
    }
    faults
}
