//! One scenario, from its file and those that it names.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::check::{PROBE, Setting};
use super::inputs::Inputs;
use super::layers::{Layer, Layers};
use super::rubric::Chosen;
use super::turns::{Conversation, Words, WrittenTurn};
use super::{git, sample, staging, stubs};
use crate::load::file::CheckTable;
use crate::model::{Check, Measure, Rule, Scenario};
use crate::source::name::{check_unique, named};
use crate::source::{Diagnostic, Diagnostics, Place, Placed};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A scenario as far as it could be loaded, with where its parts were written.
pub(crate) struct Draft {
    pub scenario: Scenario,
    pub top: Place,
    pub user: Option<Place>,
    /// The user's own words, without attachments.
    pub turns: Vec<WrittenTurn>,
    /// One for each of the scenario's checks.
    pub checks: Vec<Place>,
    /// Some check had a fault, and is left out.
    pub lacks_checks: bool,
    pub staged: BTreeMap<String, Placed<Utf8PathBuf>>,
    pub expected: Vec<Placed<Utf8PathBuf>>,
    pub allowed: Vec<Placed<String>>,
    /// Every control that it names, whether or not a check relies on it.
    pub(super) controls: Vec<Placed<String>>,
}

impl Draft {
    /// Every phrasing of the first `turns` scripted turns.
    pub(crate) fn words(&self, turns: usize) -> impl Iterator<Item = &Words> {
        self.turns.iter().take(turns).flat_map(|turn| &turn.phrasings)
    }

    /// `None` if one of its files cannot be read at all.
    pub(super) fn load(path: &Utf8Path, faults: &mut Diagnostics) -> Option<Self> {
        let layers = faults.note(Layers::read(path))?;
        let id = faults.note(id(&layers))?;
        let (skill, staging) = staging::load(&layers, faults);
        let control = layers.one("control", |file| &file.control);
        let conversation = Conversation::load(&layers, faults);
        let inputs = Inputs::load(&layers, faults);
        let stubbing = stubs::load(&layers, staging.plugin.as_ref(), faults);
        let samples = sample::load(&layers, faults);
        let setting = Setting {
            samples: &samples,
            stubs: stubbing.stubs.as_ref(),
            control: control.as_ref().map(|control| control.value.as_str()),
            last_turn: conversation.last_turn(),
            has_skill: layers.one("skill", |file| &file.skill).is_some(),
        };
        let mut check_faults = Diagnostics::default();
        let rubrics = rubrics(&layers, &mut check_faults);
        let checks = checks(&layers, &rubrics, &setting, &mut check_faults);
        let lacks_checks = !check_faults.is_empty();
        faults.append(check_faults);

        let mut sources = Vec::from_iter(layers.paths());
        sources.extend(rubrics.iter().filter_map(Chosen::path));
        sources.extend(conversation.brief_file.clone());
        sources.extend(checks.iter().flat_map(|check| script_files(&check.value)).cloned());
        sources.extend(inputs.expected_files.iter().map(|file| file.value.clone()));
        sources.extend(stubbing.pack_files);

        let fixture = layers.one("fixture", |file| &file.fixture);
        let timeout = layers.one("timeout", |file| &file.timeout);
        let scenario = Scenario {
            id,
            description: layers
                .one("description", |file| &file.description)
                .map(|d| d.value.clone()),
            sources,
            skill,
            staging,
            fixture: fixture.and_then(|fixture| faults.note(fixture.place.folder(fixture.value))),
            staged: inputs
                .staged
                .iter()
                .map(|(at, input)| (at.clone(), input.value.clone()))
                .collect(),
            turns: conversation.scripted_turns(&inputs.attachments),
            pressures: BTreeMap::new(),
            expected: inputs.expected,
            user: conversation.user.as_ref().map(|user| user.value.clone()),
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.value.0),
            git: git::load(&layers, faults),
            measures: measures(&layers, &setting, faults),
            checks: checks.iter().map(|check| check.value.clone()).collect(),
            stubs: stubbing.setup,
            samples,
        };
        // A check that did not load would be taken for one that does not exist.
        for it in scenario.samples.iter().filter(|_| !lacks_checks) {
            faults.note(sample::check_fit(it, &scenario));
        }

        Some(Self {
            scenario,
            top: layers.own().top.clone(),
            user: conversation.user.map(|user| user.place),
            controls: named_controls(&layers, &rubrics, &checks),
            turns: conversation.turns,
            checks: checks.into_iter().map(|check| check.place).collect(),
            lacks_checks,
            staged: inputs.staged,
            expected: inputs.expected_files,
            allowed: allowed(&layers),
        })
    }
}

fn id(layers: &Layers) -> Result<String, Diagnostic> {
    let own = layers.own();
    let place = own.top.key("id");
    match own.file.id.as_deref().or(own.top.source.path.file_stem()).unwrap_or_default() {
        PROBE => Err(place.error(format!("the id `{PROBE}` is reserved; set another as `id`"))),
        id => named(id, &place),
    }
}

fn rubrics(layers: &Layers, faults: &mut Diagnostics) -> Vec<Chosen> {
    let named = layers.all("rubrics", |file| &file.rubrics).into_iter();
    let find = |Placed { value, place }: Placed<&String>| {
        let rubric = Chosen::named_at(value, &place, faults);
        faults.note(rubric)
    };
    named.filter_map(find).collect()
}

/// The scenario's own checks, and then those of its rubrics that it does not replace.
fn checks(
    layers: &Layers,
    rubrics: &[Chosen],
    setting: &Setting,
    faults: &mut Diagnostics,
) -> Vec<Placed<Check>> {
    let tables = layers.all("check", |file| &file.check);
    let mut checks = Vec::new();
    for Placed { value: table, place } in latest("check", tables, |check| &check.id, faults) {
        if table.rule.is_some() {
            faults.push(place.key("rule").error("only a rubric's checks have a `rule`; remove it"));
        }
        checks
            .extend(faults.note(setting.check(table, &place)).map(|value| Placed { value, place }));
    }
    let own = checks.len();
    for shared in
        rubrics.iter().flat_map(|rubric| rubric.checks(setting, faults)).collect::<Vec<_>>()
    {
        let id = &shared.value.id;
        match checks.iter().position(|check| check.value.id == *id) {
            None => checks.push(shared),
            // The replacement takes its place on the scorecard.
            Some(index) if index < own => checks[index].value.rubric = shared.value.rubric,
            Some(index) if checks[index].place.shares_file(&shared.place) => {}
            Some(_) => {
                let message =
                    format!("another of the scenario's rubrics has a check `{id}`; rename one");
                faults.push(shared.place.key("id").error(message));
            }
        }
    }
    checks
}

fn measures(layers: &Layers, setting: &Setting, faults: &mut Diagnostics) -> Vec<Measure> {
    let tables = layers.all("measure", |file| &file.measure);
    let tables = latest("measure", tables, |measure| &measure.id, faults).into_iter();
    tables.filter_map(|table| faults.note(setting.measure(table.value, &table.place))).collect()
}

/// A table replaces a base's table of the same id, but within one file an id may not repeat.
fn latest<'a, T>(
    kind: &str,
    tables: Vec<Placed<&'a T>>,
    id: impl Fn(&T) -> &String,
    faults: &mut Diagnostics,
) -> Vec<Placed<&'a T>> {
    for file in tables.chunk_by(|a, b| a.place.shares_file(&b.place)) {
        check_unique(kind, file.iter().map(|t| (id(t.value).as_str(), t.place.key("id"))), faults);
    }
    let mut kept: Vec<Placed<&T>> = Vec::new();
    for table in tables {
        match kept.iter_mut().find(|earlier| id(earlier.value) == id(table.value)) {
            Some(earlier) => *earlier = table,
            None => kept.push(table),
        }
    }
    kept
}

fn allowed(layers: &Layers) -> Vec<Placed<String>> {
    let of = |layer: &Layer| {
        Placed::each(layer.file.lint.allow.clone(), &layer.top.key("lint"), "allow")
    };
    layers.base_first().flat_map(of).collect()
}

fn script_files(check: &Check) -> &[Utf8PathBuf] {
    if let Rule::Script(script) = &check.rule { &script.command.files } else { &[] }
}

fn named_controls(
    layers: &Layers,
    rubrics: &[Chosen],
    kept: &[Placed<Check>],
) -> Vec<Placed<String>> {
    let tables = layers.all("check", |file| &file.check).into_iter();
    let tables = tables.chain(rubrics.iter().flat_map(Chosen::tables));
    let of_check = |table: Placed<&CheckTable>| {
        kept.iter().find(|check| check.place == table.place)?;
        Placed::one(table.value.control.clone(), &table.place, "control")
    };
    let own = layers.one("control", |file| &file.control);
    let own = own.map(|Placed { value, place }| Placed { value: value.clone(), place });
    tables.filter_map(of_check).chain(own).filter(|control| control.value != PROBE).collect()
}
