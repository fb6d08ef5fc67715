//! `gatedrift calibrate`.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_assess::calibration::{Answers, Calibrator, Proof, Yardstick};
use gatedrift_assess::{Assessor, Question};
use gatedrift_run::{Examiner, FenceMode, SampleOptions, try_samples};
use gatedrift_spec::path::shown;
use gatedrift_spec::{Check, LabelledSamples, Matrix, Rubric, Rule, Subject};

use super::check::Checks;
use super::flags::fence_mode;
use super::samples;
use crate::container::{self, Folders};
use crate::exit::{Exit, Failure};
use crate::output;

/// How many questions are put to the judge at once.
const JOBS: usize = 4;

/// Prove that checks can fail and can pass, on scenarios' samples or on labelled transcripts and trials
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gatedrift calibrate matrices/demo.toml\n  gatedrift calibrate samples --rubric ./rubrics/support.toml"
)]
pub(crate) struct Args {
    /// Matrices or scenarios; or folders to search for labels, or a file whose `fixture_paths` lists them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    /// A rubric's name or file, perhaps with :SUBSET [default: manners; for a trial, its own checks]
    #[arg(long, value_name = "R")]
    rubric: Option<String>,
    /// Score transcripts by the checks of this matrix's scenarios, in place of a rubric
    #[arg(long, value_name = "MATRIX", conflicts_with = "rubric")]
    checks: Option<Utf8PathBuf>,
    /// Put the judged checks to the [judge] of this matrix
    #[arg(long, value_name = "MATRIX")]
    judge: Option<Utf8PathBuf>,
    /// Where the judge's answers are kept, so that none is paid for twice
    #[arg(long, value_name = "DIR", default_value = "campaigns/calibration", requires = "judge")]
    out: Utf8PathBuf,
    /// Contain the samples and the judge; where that fails, only `off` runs a sample or a model
    #[arg(long, default_value = "auto", value_parser = fence_mode())]
    fence: FenceMode,
    /// Take a trial's checks from the source files as they are now
    #[arg(long)]
    current: bool,
    /// Fail too if a check or a rule lacks a known-bad or a known-good sample
    #[arg(long)]
    complete: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let (suites, labels): (Vec<_>, Vec<_>) =
        args.paths.iter().partition(|it| LabelledSamples::is_a_suite(it));
    match (suites.first(), labels.first()) {
        (None, _) => labelled(&args),
        (Some(_), None) => scripted(&args),
        (Some(suite), Some(other)) => Err(Failure::input(format!(
            "{suite} holds scenarios, and {other} does not; calibrate them one at a time"
        ))),
    }
}

fn exit(holds: bool) -> Exit {
    if holds { Exit::Success } else { Exit::Failed }
}

/// Runs the scenarios' own samples.
fn scripted(args: &Args) -> Result<Exit, Failure> {
    if args.rubric.is_some() || args.checks.is_some() || args.current {
        return Err(Failure::input(
            "a scenario's samples are held to its own checks; leave out --rubric, --checks and --current",
        ));
    }
    let mut matrices: Vec<_> =
        args.paths.iter().map(|path| Matrix::load_or_gather(path)).collect::<Result<_, _>>()?;
    if matrices.iter().flat_map(|it| &it.scenarios).all(|it| it.samples.is_empty()) {
        return Err(Failure::input(format!(
            "no scenario of {} has a sample; add a [[sample]], with a script as `agent` and the checks that it `breaks`",
            args.paths[0]
        )));
    }
    if let Some(path) = &args.judge {
        let judge = Matrix::load(path)?.judge.ok_or_else(|| lacks_a_judge(path))?;
        matrices.iter_mut().for_each(|matrix| matrix.judge = Some(judge.clone()));
    }

    if let Some(exit) = enter_container(&matrices, Vec::new(), args)? {
        return Ok(exit);
    }

    let judge_answers = args.judge.as_ref().map(|_| args.out.as_path());
    let mut proof = Proof::default();
    for matrix in &matrices {
        let options = SampleOptions { judge_answers, ..samples::free(args.fence) };
        let more =
            try_samples(matrix, options)?.ok_or_else(|| Failure::input(samples::NO_FENCE))?;
        proof.samples.extend(more.samples);
        proof.checks.extend(more.checks);
    }
    match args.json {
        true => output::print_exact(&gatedrift_report::proof_json(&proof))?,
        false => output::print(&gatedrift_report::proof(&proof))?,
    }
    Ok(exit(proof.all_matched() && (proof.is_complete() || !args.complete)))
}

/// Gives an exit if the whole command has run in the container that these matrices share.
fn enter_container(
    matrices: &[Matrix],
    read: Vec<Utf8PathBuf>,
    args: &Args,
) -> Result<Option<Exit>, Failure> {
    let Some(first) = matrices.iter().find(|it| container::is_wanted(it, args.fence)) else {
        return Ok(None);
    };
    if let Some(other) = matrices.iter().find(|it| it.container != first.container) {
        let (first, other) = (shown(&first.path), shown(&other.path));
        return Err(Failure::input(format!(
            "{first} and {other} do not have the same container; calibrate them one at a time"
        )));
    }
    let all = Matrix {
        scenarios: matrices.iter().flat_map(|it| it.scenarios.clone()).collect(),
        ..first.clone()
    };
    let written = args.judge.as_ref().map(|_| args.out.clone());
    container::enter(&all, args.fence, &Folders { read, written })
}

/// Grades labelled transcripts and trials.
fn labelled(args: &Args) -> Result<Exit, Failure> {
    let rubric = match &args.checks {
        Some(matrix) => checks_on_words(matrix)?,
        None => Rubric::load(args.rubric.as_deref().unwrap_or("manners"))?,
    };
    let samples = LabelledSamples::load(&args.paths)?;
    let archives = archives(&samples, args.current)?;
    let judges = Vec::from_iter(args.judge.as_deref().map(Matrix::load).transpose()?);
    let roots = archives.iter().map(|it| it.archive().root().into());
    if let Some(exit) = enter_container(&judges, roots.chain(args.paths.clone()).collect(), args)? {
        return Ok(exit);
    }
    for transcript in &samples.unlabelled {
        output::note(&format!("warning: {transcript} is left out; label it with a meta.toml"));
    }
    let (rubric_for_trials, has_judge) = (args.rubric.is_some(), args.judge.is_some());
    let yardstick = Yardstick { rubric: &rubric, rubric_for_trials, has_judge };
    let calibrator = Calibrator::new(&samples.all, yardstick, &archives)?;
    let answers = args.judge.as_ref().map(|matrix| ask(matrix, &calibrator.questions(), args));
    let calibration = calibrator.conclude(answers.transpose()?);
    if calibration.results.is_empty() {
        let name = &rubric.name;
        return Err(Failure::input(format!("no sample is about a rule of {name}; label one")));
    }
    match args.json {
        true => output::print_exact(&gatedrift_report::calibration_json(&calibration))?,
        false => output::print(&gatedrift_report::calibration(&calibration))?,
    }
    Ok(exit(calibration.all_matched() && (calibration.is_complete() || !args.complete)))
}

/// The checks of a matrix that a transcript can decide, as a rubric. Each is named by its id, or
/// as `SCENARIO/ID` if scenarios have different checks with that id.
fn checks_on_words(matrix: &Utf8Path) -> Result<Rubric, Failure> {
    let scenarios = Matrix::load(matrix)?.scenarios;
    let all = || scenarios.iter().flat_map(|it| it.checks.iter().map(move |check| (&it.id, check)));
    let mut checks = BTreeMap::new();
    for (scenario, check) in all() {
        let (Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) | Rule::Judge(_)) =
            check.rule
        else {
            continue;
        };
        let differs = |other: &Check| other.rule != check.rule || other.turns != check.turns;
        let id = match all().any(|(_, other)| other.id == check.id && differs(other)) {
            true => format!("{scenario}/{}", check.id),
            false => check.id.clone(),
        };
        checks.insert(id.clone(), Check { id, rubric: None, ..check.clone() });
    }
    let (rules, checks) = checks.into_iter().unzip();
    Ok(Rubric { name: matrix.to_string(), description: None, checks, rules })
}

fn archives(samples: &LabelledSamples, current: bool) -> Result<Vec<Assessor>, Failure> {
    let roots = samples.all.iter().filter_map(|sample| match &sample.subject {
        Subject::Trial { archive, .. } => Some(archive),
        Subject::Transcript(_) => None,
    });
    let checks = Checks { current, ..Checks::default() };
    BTreeSet::from_iter(roots).into_iter().map(|root| checks.open(root)).collect()
}

fn ask(matrix: &Utf8Path, questions: &[&Question], args: &Args) -> Result<Answers, Failure> {
    let examiner = Examiner::new(&Matrix::load(matrix)?, &args.out, args.fence, JOBS)?;
    let (count, out) = (output::count(questions.len(), "question"), &args.out);
    output::note(&format!("{count} for the judge, less any whose answer is in {out}"));
    let answers = examiner.answer(questions, out)?;
    answers.ok_or_else(|| lacks_a_judge(matrix))
}

fn lacks_a_judge(matrix: &Utf8Path) -> Failure {
    Failure::input(format!("{matrix} has no [judge]; add one"))
}
