//! Markdown scenarios: `### Turn N` sections, and bullets under `## Success criteria`.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::case::{Case, EvalSet, ImportedTurn, Notes};
use super::enclosing::enclosing;
use super::faults::sift;
use super::files::check_within;
use super::tested::Tested;
use gatedrift_spec::Skill;
use gatedrift_spec::outline::{BlockKind, Section, sections};
use gatedrift_spec::{Diagnostic, Diagnostics, Source};

const APPENDIX: [&str; 2] =
    ["<!-- eval:turn0-appendix-start -->", "<!-- eval:turn0-appendix-end -->"];

pub(super) fn is_scenario(source: &Source) -> bool {
    sections(&source.text).iter().any(|section| turn_number(section).is_some())
}

fn turn_number(section: &Section) -> Option<u32> {
    let title = section.title.to_lowercase();
    let digits = title.strip_prefix("turn ").filter(|_| section.level == 3)?.trim_start();
    digits.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub(super) fn read(
    path: &Utf8Path,
    sources: &[Arc<Source>],
    skill: Option<&Skill>,
) -> Result<EvalSet, Diagnostics> {
    let (cases, skipped) = sift(sources.iter().map(case))?;
    Ok(EvalSet {
        format: "Markdown scenarios",
        path: path.into(),
        tested: Tested::of(skill),
        has_variables: true,
        cases,
        skipped,
        notes: Notes::default(),
    })
}

fn case(source: &Arc<Source>) -> Result<Case, Diagnostic> {
    let name = source.path.file_stem().unwrap_or_default().into();
    let mut case = Case { name, origin: source.path.clone(), ..Case::default() };
    let mut in_criteria = false;
    for section in sections(&source.text) {
        let is_criteria = section.title.to_lowercase().starts_with("success criteria");
        in_criteria = is_criteria || (in_criteria && section.level == 3);
        harness(&section, &mut case.notes);
        match turn_number(&section) {
            Some(0) => opening(source, &section, &mut case)?,
            Some(_) => case.turns.push(turn(source, &section, &mut case.notes)?),
            None if in_criteria => criteria(&source.text, &section, &mut case),
            None => {
                if section.level == 1 {
                    case.description.get_or_insert(section.title.clone());
                }
                if !section.body.trim().is_empty() {
                    let what = match section.level {
                        0 | 1 => "the text before the first section".into(),
                        _ => format!("the section `{}`, which is for people", section.title),
                    };
                    case.notes.leave_out(what, section.body);
                }
            }
        }
    }
    Ok(case)
}

fn turn(source: &Source, section: &Section, notes: &mut Notes) -> Result<ImportedTurn, Diagnostic> {
    let (quoted, rest): (Vec<_>, Vec<_>) =
        section.body.lines().partition(|line| line.trim_start().starts_with('>'));
    let say = if quoted.is_empty() {
        section.body.trim().to_owned()
    } else {
        if !rest.concat().trim().is_empty() {
            notes.leave_out("a turn's text outside its quotation", rest.join("\n"));
        }
        let unquoted = quoted.iter().map(|line| &line.trim_start()[1..]);
        let unquoted = unquoted.map(|line| line.strip_prefix(' ').unwrap_or(line));
        Vec::from_iter(unquoted).join("\n").trim().to_owned()
    };
    if say.is_empty() {
        let message = format!("`{}` is empty; write what the user says under it", section.title);
        return Err(Diagnostic::about(&source.path, message));
    }
    let is_optional = section.title.to_lowercase().contains("optional");
    Ok(ImportedTurn {
        say,
        remark: is_optional.then(|| "Optional: delete this turn to skip it.".into()),
    })
}

fn criteria(text: &str, section: &Section, case: &mut Case) {
    for block in &section.blocks {
        let written = text[block.span.clone()].trim();
        let sentence =
            written.split_once(char::is_whitespace).map_or("", |(_marker, rest)| rest.trim());
        let sentence = ["[ ] ", "[x] "]
            .iter()
            .find_map(|box_| sentence.strip_prefix(box_))
            .unwrap_or(sentence);
        if block.kind == BlockKind::Item && !sentence.is_empty() {
            case.judge(&format!("criterion-{}", case.checks.len() + 1), sentence);
        } else {
            case.notes.leave_out("text among the criteria that is no bullet", written);
        }
    }
}

/// Turn 0 only describes the opening prompt, which is another file's template and an appendix.
fn opening(source: &Source, section: &Section, case: &mut Case) -> Result<(), Diagnostic> {
    let template = template(&source.path, section.body)?.unwrap_or_else(|| {
        case.notes.fill_in("Turn 0 needs a prompt file with a `## Template`, and none was found");
        "{{OPENING_PROMPT}}".into()
    });
    let described = section.body.lines().take_while(|line| line.trim() != APPENDIX[0]);
    let what = "Turn 0's own text, which describes the opening prompt";
    case.notes.leave_out(what, Vec::from_iter(described).join("\n"));
    // The markers count only on lines of their own, since prose mentions them too.
    let mut lines = source.text.lines().skip_while(|line| line.trim() != APPENDIX[0]).skip(1);
    let is_closed = lines.clone().any(|line| line.trim() == APPENDIX[1]);
    let appendix = Vec::from_iter(lines.by_ref().take_while(|line| line.trim() != APPENDIX[1]));
    case.opening = Some(match (appendix.is_empty(), is_closed) {
        (true, _) => ("opening.md".into(), format!("{}\n", template.trim_end())),
        (false, true) => {
            let text = format!("{}\n\n{}\n", template.trim_end(), appendix.join("\n").trim());
            (format!("{}-opening.md", case.name), text)
        }
        (false, false) => {
            let message =
                format!("the appendix is never closed; end it with a line of {}", APPENDIX[1]);
            return Err(Diagnostic::about(&source.path, message));
        }
    });
    Ok(())
}

/// From a file beside the scenario, or one folder up. Links in such files go stale, so a file that
/// Turn 0 names is only preferred.
fn template(scenario: &Utf8Path, turn_zero: &str) -> Result<Option<String>, Diagnostic> {
    let mut found = Vec::new();
    let dirs = scenario.parent().map(Utf8PathBuf::from).into_iter();
    for dir in dirs.chain(enclosing(scenario).into_iter().nth(1)) {
        let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.into_path()));
        paths.retain(|path| {
            path.extension().is_some_and(|ending| ending.starts_with("md")) && path.is_file()
        });
        paths.sort();
        for path in paths {
            if let Some(template) =
                Source::read(&path).ok().and_then(|file| fenced_template(&file.text))
            {
                check_within(&dir, &path)?;
                found.push((path, template));
            }
        }
    }
    let is_named = |path: &Utf8Path| {
        turn_zero.contains(&format!("{}.md", path.file_stem().unwrap_or_default()))
    };
    let index = found.iter().position(|(path, _)| is_named(path));
    Ok(index.or((found.len() == 1).then_some(0)).map(|index| found.swap_remove(index).1))
}

fn fenced_template(text: &str) -> Option<String> {
    let is_template =
        |section: &Section| section.level == 2 && section.title.eq_ignore_ascii_case("template");
    let blocks = sections(text).into_iter().find(is_template)?.blocks;
    blocks.into_iter().find_map(|block| match block.kind {
        BlockKind::Code { code, .. } => Some(code),
        _ => None,
    })
}

/// An `eval-harness` fence asks for clones, which an import does not make.
fn harness(section: &Section, notes: &mut Notes) {
    for block in &section.blocks {
        let BlockKind::Code { language, code } = &block.kind else { continue };
        if language != "eval-harness" {
            continue;
        }
        let settings: Value = serde_json::from_str(code).unwrap_or_default();
        let steps = settings["preSteps"].as_array().map_or(&[][..], Vec::as_slice);
        for step in steps {
            notes.fill_in(match (step["type"].as_str(), step["url"].as_str()) {
                (Some("git_clone"), Some(url)) => {
                    format!("the agent is to start in a git_clone of {url}; clone it, and name it as `fixture`")
                }
                _ => format!("the step {step} was not run; name a folder that has its result as `fixture`"),
            });
        }
        if steps.is_empty() {
            notes.fill_in(
                "the `eval-harness` block was not applied; give the workspace as `fixture`",
            );
        }
    }
}
