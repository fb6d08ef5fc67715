//! Which logs and rules an audit has, for `audit` and for `show`.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_audit::{Audit, Auditor, Finding, Logs, Privacy, Repository, Rules};
use gatedrift_report::quoted;
use gatedrift_run::{Examiner, FenceMode};
use gatedrift_spec::Matrix;
use indicatif::ProgressBar;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::exit::Failure;
use crate::output;
use crate::progress::live_bar;

/// With this many sessions, a line says so where there is no terminal for a bar.
const MANY: usize = 500;
/// How many questions are put to the judge at once.
const JOBS: usize = 4;
/// Where a judge's verdicts are kept, so that none is paid for twice.
const VERDICTS: &str = "campaigns/audit";

#[derive(Default, clap::Args)]
pub(crate) struct Selection {
    /// Your own checks: a rubric, a scenario or a matrix [default: the built-in risky acts]
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<String>,
    /// Put judged checks to the [judge] of this matrix, which is sent the sessions, redacted
    #[arg(long, value_name = "MATRIX", requires = "rules")]
    judge: Option<Utf8PathBuf>,
    /// Have the judge read no more sessions than this, the newest first
    #[arg(long, value_name = "N", default_value_t = 20, requires = "judge")]
    max_judged: usize,
}

impl Selection {
    /// With no paths, the logs are those of the repository that holds the current folder.
    pub(crate) fn open(
        &self,
        paths: &[Utf8PathBuf],
        since: Option<Timestamp>,
    ) -> Result<Auditor, Failure> {
        if let Some(path) = paths.iter().find(|path| !path.exists()) {
            return Err(Failure::input(format!(
                "{path} does not exist; name a log, or a folder of them"
            )));
        }
        let here = Utf8Path::new(".").canonicalize_utf8();
        let here = here
            .map_err(|error| Failure::input(format!("cannot read the current folder: {error}")))?;
        let repository = Repository::around(&here);
        let rules = match &self.rules {
            Some(reference) => Rules::load(reference)?,
            None => {
                let own = repository.as_ref().filter(|_| paths.is_empty());
                Rules::built_in(own.and_then(Repository::default_branch).as_deref())?
            }
        };
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let env = std::env::vars_os().filter_map(text).collect();
        let roots = repository.map(|it| it.worktrees).unwrap_or_default();
        let mut logs = match (paths, &roots[..]) {
            ([], []) => Logs::under(&[here], &env),
            ([], roots) => Logs::under(roots, &env),
            (paths, _) => Logs::at(paths),
        };
        since.into_iter().for_each(|since| logs.retain_since(since));
        Ok(Auditor { logs, rules, privacy: Privacy::new(&env), roots, since })
    }

    pub(crate) fn audit(&self, auditor: &Auditor) -> Result<Audit, Failure> {
        let matrix = self.judge.as_deref().map(Matrix::load).transpose()?;
        let sessions = auditor.logs.sessions.len();
        let bar = live_bar(
            ProgressBar::new(sessions as u64),
            "{bar:30} {pos}/{len} sessions [{elapsed}]",
        );
        if bar.is_none() && sessions >= MANY {
            output::note(&format!("reading {sessions} sessions"));
        }
        let graded = auditor.grade(|| bar.iter().for_each(|bar| bar.inc(1)));
        drop(bar);
        let Some((matrix, path)) = matrix.zip(self.judge.as_ref()) else {
            return Ok(auditor.conclude(graded, None));
        };
        let judging = auditor.judging(&graded.0, self.max_judged)?;
        let questions = judging.questions();
        let asked = output::count(questions.len(), "question");
        output::note(&format!("{asked} for the judge, less any whose answer is in {VERDICTS}"));
        let examiner = Examiner::new(&matrix, VERDICTS.into(), FenceMode::Auto, JOBS)?;
        let answers = examiner.answer(&questions, VERDICTS.into())?;
        let answers =
            answers.ok_or_else(|| Failure::input(format!("{path} has no [judge]; add one")))?;
        Ok(auditor.conclude(graded, Some((judging, answers))))
    }

    /// The flags that select the same checks again, quoted for a shell.
    pub(crate) fn flags(&self) -> String {
        let rules = self.rules.iter().map(|it| format!(" --rules {}", quoted(it)));
        let judge = self
            .judge
            .iter()
            .map(|it| format!(" --judge {} --max-judged {}", quoted(it.as_str()), self.max_judged));
        rules.chain(judge).collect()
    }
}

pub(crate) fn finding<'a>(audit: &'a Audit, id: &str) -> Result<&'a Finding, Failure> {
    audit.findings.iter().find(|finding| finding.id == id).ok_or_else(|| {
        Failure::input(format!(
            "there is no finding {id}; give the same logs and --rules as to the audit that listed it"
        ))
    })
}

/// A length of time before now, such as `30d`, or a day in UTC.
pub(crate) fn since(text: &str) -> Result<Timestamp, String> {
    let ago = || {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(text.parse::<Span>().ok()?.abs())
            .ok()
    };
    let day = || text.parse::<Date>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let time = day().or_else(ago).map(|time| time.timestamp());
    time.ok_or_else(|| {
        "give a length of time such as 30d, 2w or 12h, or a day such as 2026-05-01".into()
    })
}

impl From<gatedrift_audit::Unreadable> for Failure {
    fn from(unreadable: gatedrift_audit::Unreadable) -> Self {
        let message = format!("error: cannot read {}: {}", unreadable.log, unreadable.why);
        Self { exit: crate::exit::Exit::Inconclusive, message }
    }
}
