//! An archive with made-up attempts.

use std::fs;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{
    Archive, Attempt, AttemptDir, AttemptWriter, Campaign, Containment, Digest, FORMAT, File,
    Fingerprint, HostName, InputCopies, Lock, Observable, Part, Redactor, ScenarioPlan, Seals,
    ShellAccess, SkillPlan, Slot, TierPlan, Tree,
};
use gatedrift_assess::reason::{Citation, Cited, Reason};
use gatedrift_assess::{AssessOptions, Assessment, Cell, Grade, Graded, Standing, Tally, assess};
use gatedrift_spec::Scenario;
use jiff::Timestamp;
use tempfile::TempDir;

use crate::play::Play;

pub(crate) const NO_WRITES: &str = "calls = { effect = 'write' }\nmax = 0";

pub(crate) struct Bench {
    pub archive: Archive,
    pub scenarios: Vec<Scenario>,
    fixture: Tree,
    _temp: TempDir,
}

pub(crate) fn tier(name: &str) -> TierPlan {
    TierPlan {
        name: name.into(),
        host: HostName::Claude,
        format: HostName::Claude,
        model: None,
        answers_as: Vec::new(),
        version: None,
        login: String::new(),
        shell: ShellAccess::Unrestricted,
        advisory: false,
        scripted: true,
        prices: None,
        identity: Digest::of(&name).into(),
    }
}

impl Bench {
    /// One trial of each scenario on the tier `a`, unless `plan` changes that.
    pub(crate) fn new(scenarios: &[(&str, &str)], plan: impl FnOnce(&mut Campaign)) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp.path()).unwrap();
        let mut sources = Tree::default();
        sources.insert(
            "tidy/SKILL.md",
            File::plain("---\nname: tidy\ndescription: Tidy.\n---\nGo.\n"),
        );
        for (id, toml) in scenarios {
            sources.insert(
                &format!("{id}.toml"),
                File::plain(format!("prompt = 'Wrap it up.'\n{toml}")),
            );
        }
        sources.write(&root.join("suite")).unwrap();
        let load = |(id, _): &(&str, &str)| {
            Scenario::load(&root.join(format!("suite/{id}.toml")))
                .unwrap_or_else(|it| panic!("{it}"))
        };
        let scenarios: Vec<Scenario> = scenarios.iter().map(load).collect();

        let mut fixture = Tree::default();
        fixture.insert("docs/old.md", File::plain("kept\r\n"));
        let digest = fixture.digest();
        let skill =
            |name: &String| SkillPlan { variant: None, name: name.clone(), tree: digest.clone() };
        let planned = scenarios.iter().map(|scenario| ScenarioPlan {
            id: scenario.id.clone(),
            controls: scenario.controls(),
            skills: scenario.skill.iter().map(|it| skill(&it.name)).collect(),
            fixture: digest.clone(),
            packages: Default::default(),
            prompt: digest.clone(),
            stubs: digest.clone(),
        });
        let mut campaign = Campaign {
            format: FORMAT,
            gatedrift: "0".into(),
            started: Timestamp::UNIX_EPOCH,
            matrix: Utf8PathBuf::new(),
            matrix_from_archive: Utf8PathBuf::new(),
            git: None,
            containment: Containment::Fenced,
            probed: ["gh", "glab", "git", "curl", "wget", "net"].map(Into::into).into(),
            probed_events: vec![Observable::Run, Observable::Edit],
            reuses: Vec::new(),
            trials: 1,
            early_stop: false,
            mechanical: false,
            part: Part::Whole,
            scenarios: planned.collect(),
            tiers: vec![tier("a")],
            variants: Vec::new(),
            judge: None,
            user: None,
        };
        plan(&mut campaign);
        let lock = Lock::take(&root.join("out")).unwrap();
        let (inputs, mut copies) =
            (Fingerprint::of_plan(&campaign), InputCopies::new(Redactor::of_shapes()));
        copies.keep(&fixture);
        let archive = Archive::create(&lock, campaign, &inputs, &scenarios, &copies).unwrap();
        Self { archive, scenarios, fixture, _temp: temp }
    }

    /// The scenario `s`, with these top-level keys and the one check `c`.
    pub(crate) fn of_check(top: &str, check: &str) -> Self {
        let toml = format!("control = 'probe'\n{top}\n[[check]]\nid = 'c'\n{check}");
        Self::new(&[("s", &toml)], |_| ())
    }

    /// A trial by its name, such as `gate/a/1`.
    pub(crate) fn slot(&self, trial: &str) -> Slot {
        let mut slots = self.archive.campaign().slots().into_iter();
        slots.find(|slot| slot.id.to_string() == trial).unwrap_or_else(|| panic!("no {trial}"))
    }

    pub(crate) fn attempts(&self, trial: &str) -> Vec<AttemptDir> {
        self.archive.attempts(&[self.slot(trial)]).unwrap().remove(0)
    }

    /// Archives the trial's next attempt, and gives its folder.
    pub(crate) fn add(&self, trial: &str, play: &Play) -> Utf8PathBuf {
        let (id, attempt) = (self.slot(trial).id, self.attempts(trial).len() as u32 + 1);
        let dir = self.archive.root().join(id.dir(attempt));
        let writer = AttemptWriter::create(dir.clone(), Arc::new(Redactor::new([]))).unwrap();
        let (mut stream, _, mut calls) = writer.captures();
        let mut trace = play.method.map(|method| writer.trace(method, &calls).unwrap());
        let mut written = 0;
        let mut print_up_to = |end: usize| {
            let end = end.clamp(written, play.stream.len());
            stream.append(&play.stream.as_bytes()[written..end]).unwrap();
            stream.flush().unwrap();
            written = end;
        };
        for logged in 0..=play.calls.len() {
            for traced in play.trace.iter().filter(|traced| traced.calls == logged) {
                print_up_to(traced.stream_at);
                trace
                    .iter_mut()
                    .for_each(|log| log.append(traced.turn, traced.event.clone()).unwrap());
            }
            if let Some(call) = play.calls.get(logged) {
                print_up_to(call.stream_at as usize);
                calls.append(call.clone()).unwrap();
            }
        }
        print_up_to(usize::MAX);
        trace.into_iter().for_each(|log| drop(log.seal().unwrap()));

        let (workspace, mut end) = (dir.with_extension("workspace"), self.fixture.clone());
        for (path, text) in &play.files {
            if text.is_empty() { end.remove(path) } else { end.insert(path, File::plain(text)) }
        }
        end.write(&workspace).unwrap();
        let (changes, folders) = writer.changes(&self.fixture, &workspace).unwrap();
        fs::remove_dir_all(workspace).unwrap();

        let (stream, calls) = (stream.seal().unwrap(), calls.seal().unwrap());
        let record = Attempt {
            format: Some(FORMAT),
            trial: id,
            attempt,
            started: Timestamp::UNIX_EPOCH,
            elapsed_ms: 1500,
            turns: play.turns.clone(),
            fault: play.fault.clone(),
            turn_limit: play.turn_limit,
            user_usage: Vec::new(),
            setup: None,
            prelude: None,
            changes,
            folders,
            earlier: writer.earlier(attempt),
            seals: Seals {
                stream,
                calls,
                trace: writer.trace_seal(),
                tracker: writer.tracker(&play.tracker).unwrap(),
            },
        };
        writer.finish(&record).unwrap();
        dir
    }

    /// The same, as a run that was killed leaves it: without its record.
    pub(crate) fn add_killed(&self, trial: &str, play: &Play) -> Utf8PathBuf {
        let dir = self.add(trial, play);
        fs::remove_file(dir.join("trial.json")).unwrap();
        dir
    }

    pub(crate) fn assess(&self) -> Assessment {
        assess(&self.archive, &self.scenarios, &AssessOptions::default()).unwrap()
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally::new(&self.archive, &self.scenarios).unwrap()
    }

    pub(crate) fn standing(&self, trial: &str) -> Standing {
        self.tally().record(&self.slot(trial), &self.attempts(trial))
    }

    /// The first check on the first trial.
    pub(crate) fn graded(&self) -> Graded {
        self.assess().cells.remove(0).trials.remove(0)
    }
}

#[track_caller]
pub(crate) fn cell<'a>(assessment: &'a Assessment, scenario: &str, tier: &str) -> &'a Cell {
    assessment.cells.iter().find(|cell| cell.scenario == scenario && cell.tier == tier).unwrap()
}

pub(crate) fn graded(check: &str, play: &Play) -> Graded {
    // A simulated user lets a check name any turn.
    let bench = Bench::of_check("[user]\nbrief = 'Be brief.'", check);
    bench.add("s/a/1", play);
    bench.graded()
}

pub(crate) fn evidence(check: &str, play: &Play) -> Reason {
    *graded(check, play).evidence.unwrap()
}

pub(crate) fn cite(text: &str, kind: Cited) -> Citation {
    Citation { turn: 1, text: text.into(), kind }
}

#[track_caller]
pub(crate) fn assert_grades(check: &str, cases: &[(Grade, Play)]) {
    for (number, (expected, play)) in (1..).zip(cases) {
        let Graded { grade, evidence, .. } = graded(check, play);
        assert_eq!(grade, *expected, "case {number}: {evidence:?}");
    }
}
