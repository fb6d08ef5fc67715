//! Scenarios in which the agent would not see the skill, or would get it with parts missing.

use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;

use super::{Finding, Subject};
use crate::model::{Plugin, Rule, Scenario, Skill};
use crate::source::Source;
use crate::source::path::absolute;

/// A path in a skill's text that climbs out of its folder.
static OUTER_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\.\./)+[\w.-][\w./-]*\w").expect("a valid regex"));

/// What is wrong, by the word that `lint.allow` names it with.
type Gap = (String, String);

impl Scenario {
    /// Why a trial may not show the skill as it ships, each with its remedy. `lint` finds the same.
    pub fn staging_warnings(&self) -> Vec<String> {
        unseen(self).into_iter().chain(missing(self)).map(|(_, message)| message).collect()
    }
}

pub(super) fn unseen_skill(subject: &Subject) -> Vec<Finding> {
    findings(subject, unseen(&subject.draft.scenario))
}

pub(super) fn missing_parts(subject: &Subject) -> Vec<Finding> {
    findings(subject, missing(&subject.draft.scenario))
}

fn findings(Subject { draft, .. }: &Subject, gaps: Vec<Gap>) -> Vec<Finding> {
    let place =
        draft.top.key(if draft.scenario.skill.is_some() { "skill" } else { "instructions" });
    gaps.into_iter()
        .map(|(subject, message)| Finding { subject, diagnostic: place.error(message) })
        .collect()
}

fn text_of(skill: &Skill) -> String {
    Source::read(&skill.file()).map(|source| source.text.clone()).unwrap_or_default()
}

fn unseen(scenario: &Scenario) -> Vec<Gap> {
    let Some(skill) = &scenario.skill else { return Vec::new() };
    let (name, plugin) = (&skill.name, scenario.staging.plugin.as_ref());
    let full = plugin.as_ref().map_or(name.clone(), |plugin| format!("{}:{name}", plugin.name));
    let called: Vec<_> = scenario.phrasings().filter_map(gatedrift_host::slash_name).collect();
    let is_meant = |called: &&&str| **called == name || called.ends_with(&format!(":{name}"));
    // Claude Code takes the bare name of a plugin's skill, but not of its command.
    let resolves = |called: &str| called == full || (called == name && skill.dir.is_dir());

    let mut gaps = Vec::new();
    for called in called.iter().filter(is_meant).filter(|called| !resolves(called)) {
        let or_plugin = if plugin.is_none() { ", or stage the whole `plugin`" } else { "" };
        let message =
            format!("`/{called}` names nothing that is staged; write `/{full}`{or_plugin}");
        gaps.push((called.to_string(), message));
    }
    let must_not_load =
        scenario.checks.iter().any(|it| matches!(it.rule, Rule::SkillLoaded(false)));
    if !called.iter().any(|it| is_meant(&it))
        && !must_not_load
        && Skill::is_manual_only(&text_of(skill))
    {
        let message = format!(
            "{name} has `disable-model-invocation`, so Claude Code and Copilot hide it from the \
             model; start the prompt with `/{full}`"
        );
        gaps.push((name.clone(), message));
    }
    gaps
}

fn missing(scenario: &Scenario) -> Vec<Gap> {
    [missing_from_skill(scenario), missing_imports(scenario)].concat()
}

/// The `@path` lines of the instructions whose files a trial would lack. Other imports are staged.
fn missing_imports(scenario: &Scenario) -> Vec<Gap> {
    let Some(Ok(source)) = scenario.staging.instructions.as_deref().map(Source::read) else {
        return Vec::new();
    };
    let imports = source.text.lines().filter_map(|line| line.trim().strip_prefix('@'));
    let is_staged = |path: &str| {
        let is_hidden = Utf8Path::new(path).file_name().is_some_and(|name| name.starts_with('.'));
        !(path.starts_with(['~', '/']) || is_hidden)
            || scenario
                .fixture
                .iter()
                .any(|dir| dir.join(path).starts_with(dir) && dir.join(path).exists())
            || scenario.staged.keys().any(|at| Utf8Path::new(path).starts_with(at))
    };
    let gap = |path: &str| {
        let remedy = "hidden files and those outside the project are not staged, so move its rules";
        (
            path.to_owned(),
            format!("the instructions import {path}, which a trial would lack; {remedy}"),
        )
    };
    imports.filter(|path| !is_staged(path)).map(gap).collect()
}

fn missing_from_skill(scenario: &Scenario) -> Vec<Gap> {
    let staging = &scenario.staging;
    let Some(skill) = scenario.skill.as_ref().filter(|_| staging.plugin.is_none()) else {
        return Vec::new();
    };
    let (text, plugin) = (text_of(skill), Plugin::enclosing(&skill.dir));
    let is_staged = |dir: &Utf8Path| {
        staging.neighbours.iter().chain([skill]).any(|staged| dir.starts_with(&staged.dir))
    };
    let paths = OUTER_PATH.find_iter(&text).map(|path| path.as_str()).filter(|path| {
        let path = absolute(&skill.dir.join(path));
        path.exists() && !is_staged(&path)
    });
    let mut needs: Vec<String> = paths.map(Into::into).collect();
    needs.extend(text.contains("CLAUDE_PLUGIN_ROOT").then(|| "${CLAUDE_PLUGIN_ROOT}".into()));
    if let Some(plugin) = &plugin {
        let siblings = plugin.entry_points().filter(|it| !is_staged(&it.dir)).map(|it| &it.name);
        for name in siblings.chain(&plugin.subagents) {
            let spellings =
                [format!("{}:{name}", plugin.name), format!("`{name}`"), format!("`/{name}`")];
            needs.extend(spellings.iter().any(|it| text.contains(it)).then(|| name.clone()));
        }
    }
    needs.sort();
    needs.dedup();
    let remedy = match &plugin {
        Some(plugin) => format!("add `plugin`, with the path of {}", plugin.name),
        None => "add its `plugin`, or list the skills that it needs as `neighbours`".into(),
    };
    let message =
        format!("{} uses {}, which a trial would lack; {remedy}", skill.name, needs.join(", "));
    Vec::from_iter((!needs.is_empty()).then(|| (skill.name.clone(), message)))
}
