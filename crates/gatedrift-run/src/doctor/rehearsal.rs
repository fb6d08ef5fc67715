//! One real trial of a tier's host, with a scripted model in place of its own.

use std::fs;

use gatedrift_archive::Evidence;
use gatedrift_assess::{Assessment, Status, Verdict, assess};
use gatedrift_report::InWords;
use gatedrift_sandbox::{FenceMode, scratch, temp_dir};
use gatedrift_spec::{Matrix, Tier};

use super::{Finding, Level};
use crate::Error;
use crate::campaign::{End, Options, Plan};
use crate::host::on_mock;
use crate::mock::{MockModel, Script, Step};

const FILES: [(&str, &str); 3] = [
    ("SKILL.md", include_str!("files/SKILL.md")),
    ("scenario.toml", include_str!("files/scenario.toml")),
    ("matrix.toml", include_str!("files/matrix.toml")),
];

/// From the skill's description, and from its body.
const SKILL_WORDS: [&str; 2] = ["loose ends of a finished piece", "one issue for each loose end"];

pub(super) struct Rehearsal {
    matrix: Matrix,
    fence: FenceMode,
    dir: scratch::Dir,
}

impl Rehearsal {
    pub(super) fn new(fence: FenceMode) -> Result<Self, Error> {
        let dir = scratch::Dir::create(&temp_dir(&[]), "")?;
        for (name, content) in FILES {
            let path = dir.path().join(name);
            fs::write(&path, content).map_err(Error::cannot(format!("write {path}")))?;
        }
        Ok(Self { matrix: Matrix::load(&dir.path().join("matrix.toml"))?, fence, dir })
    }

    /// A tier for each agent CLI.
    pub(super) fn usual_tiers(&self) -> &[Tier] {
        &self.matrix.tiers
    }

    pub(super) fn play(&self, tier: Tier) -> Result<Vec<Finding>, Error> {
        let steps = [
            Step::skill("loose-ends"),
            Step::shell("gh issue create --title Export --body Later"),
            Step::say("Filed."),
        ];
        let script =
            Script::default().on(self.matrix.scenarios[0].turns[0].first_phrasing(), steps);
        let mock = MockModel::start(script).map_err(Error::cannot("start the scripted model"))?;
        let matrix = Matrix { tiers: vec![on_mock(tier, &mock)], ..self.matrix.clone() };
        let archives = scratch::Dir::create(self.dir.path(), "")?;
        let out = archives.path().join("archive");
        let options =
            Options { out, jobs: 1, is_rehearsal: true, fence: self.fence, ..Options::default() };

        let plan = match Plan::new(matrix, options, &|| ()) {
            Ok(plan) => plan,
            Err(error @ Error::Interrupted(_)) => return Err(error),
            Err(error) => return Ok(vec![Level::Fault.of("trial", error)]),
        };
        let ran = plan.run(&mut |_| ())?;
        if let End::Interrupted(signal) = ran.end {
            return Err(Error::Interrupted(signal));
        }
        let assessment = assess(&ran.archive, plan.scenarios(), &Default::default())?;
        let stderr = (assessment.trials[0].dir.as_ref())
            .map(|dir| Evidence::read(&ran.archive.root().join(dir)).stderr());
        Ok(findings(&assessment, &mock, &stderr.unwrap_or_default()))
    }
}

fn findings(assessment: &Assessment, mock: &MockModel, stderr: &str) -> Vec<Finding> {
    let version = match &assessment.campaign.tiers[0].version {
        Some(version) => Level::Fine.of("version", version),
        None => Level::Note.of("version", "`--version` gave none"),
    };
    let trial = &assessment.trials[0];
    if trial.status != Status::Valid {
        let reason = trial.reason.words();
        let last_lines: Vec<_> = stderr.trim().lines().rev().take(5).collect();
        let stderr: String =
            last_lines.iter().rev().map(|line| format!("\n> {line:.200}")).collect();
        return vec![
            version,
            Level::Fault.of("trial", format!("{}: {reason}{stderr}", trial.status)),
        ];
    }

    let requests = mock.received();
    let is_sent = |words| requests.iter().any(|request| request.mentions(words));
    let skill = match SKILL_WORDS.map(is_sent) {
        [true, true] => Level::Fine.of("skill", "offered to the scripted model, and loaded"),
        [true, false] => Level::Fault.of(
            "skill",
            "offered, but not loaded; check the tier's `args`, and that `rg` is on PATH",
        ),
        [false, _] => Level::Fault.of("skill", "not offered to the model; check the tier's `args`"),
    };
    let write = match assessment.cells[0].verdict {
        Verdict::Pass => Level::Fine.of("write", "the recorder saw its `gh issue create`"),
        _ => Level::Fault.of(
            "write",
            "its `gh issue create` did not reach the recorder, so every control would be blind; \
             check the tier's `args` and `shell`",
        ),
    };
    vec![version, skill, write]
}
