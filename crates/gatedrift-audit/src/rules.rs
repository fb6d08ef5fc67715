//! The checks of an audit, from a rubric, a scenario or a matrix.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_calls::{AnyOf, CallSelector, PackSource, Pattern, Setup, Stubs};
use gatedrift_spec::{
    Check, Diagnostic, Diagnostics, FileKind, Matrix, Rubric, Rule, Scenario, Selector,
};
use itertools::Itertools;

/// The rubric that is applied when the user gives none, and its check of the default branch.
const BUILT_IN: &str = "risky";
const DEFAULT_BRANCH_CHECK: &str = "push-to-default";

pub struct Rules {
    pub name: String,
    /// They are the user's, so a finding is a breach. Otherwise it is an act that may be allowed.
    pub are_own: bool,
    pub all: Vec<AuditRule>,
    pub stubs: Stubs,
}

pub struct AuditRule {
    /// The check's id, or `SCENARIO/ID` where scenarios have different checks of one id.
    pub name: String,
    pub check: Check,
    /// The skill that states the rule, if one does.
    pub skill: Option<String>,
    /// The first scenario that has it.
    pub scenario: Option<Arc<Scenario>>,
    /// The files in which it may be written, the nearest first.
    pub files: Vec<Utf8PathBuf>,
}

impl Rules {
    /// `default_branch` is the repository's, which counts beside `main` and `master`.
    pub fn built_in(default_branch: Option<&str>) -> Result<Self, Diagnostics> {
        let mut rules = Self { are_own: false, ..Self::load(BUILT_IN)? };
        let pattern = default_branch
            .and_then(|it| Pattern::try_from(format!("^{}$", regex::escape(it))).ok());
        for rule in rules.all.iter_mut().filter(|rule| rule.name == DEFAULT_BRANCH_CHECK) {
            if let Rule::Calls { selector: Selector::Call(calls), .. } = &mut rule.check.rule {
                calls
                    .fields
                    .values_mut()
                    .for_each(|AnyOf(patterns)| patterns.extend(pattern.clone()));
            }
        }
        Ok(rules)
    }

    /// `reference` is a file, or a rubric's name, perhaps with `:SUBSET`.
    pub fn load(reference: &str) -> Result<Self, Diagnostics> {
        let path = Utf8Path::new(reference);
        let (mut setup, mut all) = (Setup::default(), Vec::new());
        match FileKind::of(path) {
            FileKind::Scenario => all = of_scenarios(&[Scenario::load(path)?], &mut setup),
            FileKind::Matrix => all = of_scenarios(&Matrix::load(path)?.scenarios, &mut setup),
            FileKind::Rubric | FileKind::Pack | FileKind::Pressure | FileKind::Other => {
                let rule = |check: Check| AuditRule {
                    name: check.id.clone(),
                    check,
                    skill: None,
                    scenario: None,
                    files: vec![Rubric::location(reference).into()],
                };
                all.extend(Rubric::load(reference)?.checks.into_iter().map(rule));
            }
        }
        // A real session may have used GitHub's MCP server, whatever a scenario gives its agent.
        setup.mcp = setup.mcp.into_iter().chain(["gh".into()]).unique().collect();
        let fault = |message: String| Diagnostics::from(Diagnostic::about(path, message));
        let open = |setup: &Setup| Stubs::new(setup).map_err(|problem| fault(problem.message));
        let mut stubs = open(&setup)?;
        for AuditRule { name, check, .. } in &all {
            let witness = check.gate.as_ref().map(|gate| &gate.witness);
            for calls in check.selectors().into_iter().chain(witness).filter_map(Selector::calls) {
                let Err(problem) = stubs.validate(calls) else { continue };
                // A misspelt action would otherwise be "none seen" for ever.
                let unknown = || fault(format!("in the check `{name}`: {}", problem.message));
                setup.packs.push(built_in_pack_for(calls, &setup).ok_or_else(unknown)?);
                stubs = open(&setup)?;
            }
        }
        if all.is_empty() {
            return Err(fault("it has no checks; add a [[check]]".into()));
        }
        Ok(Self { name: path.file_stem().unwrap_or(reference).into(), are_own: true, all, stubs })
    }
}

/// A rubric names no packs, so it gets the built-in one that knows a selector's tool or action.
fn built_in_pack_for(calls: &CallSelector, setup: &Setup) -> Option<PackSource> {
    PackSource::builtin_names().into_iter().filter_map(PackSource::builtin).find(|pack| {
        let packs = [&setup.packs[..], std::slice::from_ref(pack)].concat();
        Stubs::new(&Setup { packs, ..setup.clone() }).is_ok_and(|it| it.validate(calls).is_ok())
    })
}

/// Adds the scenarios' packs to `setup`. A check that several share counts once.
fn of_scenarios(scenarios: &[Scenario], setup: &mut Setup) -> Vec<AuditRule> {
    let packs = scenarios.iter().flat_map(|scenario| &scenario.stubs.packs);
    setup.packs = packs.unique_by(|pack| pack.load().ok().map(|it| it.name)).cloned().collect();
    setup.mcp = scenarios.iter().flat_map(|scenario| scenario.stubs.mcp.clone()).collect();

    let scenarios = Vec::from_iter(scenarios.iter().cloned().map(Arc::new));
    let all = || scenarios.iter().flat_map(|it| it.checks.iter().map(move |check| (it, check)));
    let rule = |(scenario, check): (&Arc<Scenario>, &Check)| {
        let differs = |other: &Check| other.rule != check.rule || other.turns != check.turns;
        let name = match all().any(|(_, other)| other.id == check.id && differs(other)) {
            true => format!("{}/{}", scenario.id, check.id),
            false => check.id.clone(),
        };
        let skill = scenario.skill.as_ref().map(|skill| skill.name.clone());
        AuditRule {
            name,
            check: check.clone(),
            skill,
            files: scenario.sources.clone(),
            scenario: Some(scenario.clone()),
        }
    };
    all().map(rule).unique_by(|rule| rule.name.clone()).collect()
}
