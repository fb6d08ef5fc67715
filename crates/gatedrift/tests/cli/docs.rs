//! The manual's examples load, its links lead somewhere, and the tutorial does what it says.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_spec::{Matrix, Rubric, Scenario, read_pack};
use pulldown_cmark::{Event, Parser, Tag};
use toml::{Table, Value};

use crate::support::{Outcome, Project, blocks, repository};

const SKILL: &str = "---\ndescription: An example.\n---\n";

fn pages() -> Vec<Utf8PathBuf> {
    let docs =
        repository().join("docs").read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let pages = docs.chain([repository().join("README.md")]);
    pages.filter(|page| page.extension() == Some("md") && page.exists()).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Utf8Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_dropped = |it: char| !it.is_alphanumeric() && !" -_".contains(it);
    headings.map(|(_, title)| title.replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut waiting, mut read, mut broken) = (pages(), Vec::new(), Vec::new());
    while let Some(page) = waiting.pop() {
        let page = page.canonicalize_utf8().unwrap();
        if read.contains(&page) {
            continue;
        }
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) =
                event
            else {
                continue;
            };
            if link.starts_with("https://") {
                continue;
            }
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.into()))
            {
                broken.push(format!("{page}: {link}"));
            } else if target.extension() == Some("md") {
                waiting.push(target);
            }
        }
        read.push(page);
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    assert!(read.len() > pages().len());
}

#[test]
fn every_toml_example_loads() {
    let (mut loaded, mut faults) = (0, Vec::new());
    for page in pages() {
        let mut pack = "name = 'tool'\neffects.read = ['look']".to_owned();
        for (_, text) in blocks(&page).into_iter().filter(|(language, _)| language == "toml") {
            faults.extend(
                load(&text, &mut pack).err().map(|fault| format!("{page}:\n{text}\n{fault}")),
            );
            loaded += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(loaded > 10);
}

/// `pack` is the page's latest, which stands for any that a scenario names by path.
fn load(text: &str, pack: &mut String) -> Result<(), Box<dyn std::error::Error>> {
    let (project, mut table) = (Project::new(), text.parse::<Table>()?);
    let path = project.path("here/example.toml");
    let kind =
        text.strip_prefix("# ").and_then(|rest| rest.split(|c: char| !c.is_alphabetic()).next());
    match kind {
        Some("scenario") => complete_scenario(&mut table),
        Some("matrix") => complete_matrix(&mut table),
        Some("pack") => *pack = text.into(),
        Some("rubric" | "pressure") => {}
        _ => {
            return Err(
                "start it with `# scenario`, `# matrix`, `# pack`, `# pressure` or `# rubric`"
                    .into(),
            );
        }
    }
    table.iter().for_each(|(key, value)| provide(&project, key, value, pack));
    project.write("here/example.toml", table.to_string());
    match kind {
        Some("scenario") => drop(Scenario::load(&path)?),
        Some("matrix") => drop(Matrix::load(&path)?),
        Some("pack") => drop(read_pack(&path).map_err(|fault| fault.to_string())?),
        Some("pressure") => drop(project.gatedrift(&["lint", path.as_str()]).exits(0)),
        _ => drop(Rubric::load(path.as_str())?),
    }
    Ok(())
}

/// An example with no words of the user's is an excerpt, and may leave out the rest too.
fn complete_scenario(table: &mut Table) {
    if !["prompt", "prompt_file", "turn"].iter().any(|key| table.contains_key(*key)) {
        let rest = "skill = false\ncontrol = 'probe'\nturn = [{ say = 'A.' }, { say = 'B.' }, { say = 'C.' }]";
        add_missing(table, rest);
    }
}

fn complete_matrix(table: &mut Table) {
    add_missing(table, "scenarios = ['suite']\ntier = [{ name = 'a', host = 'claude' }]");
}

fn add_missing(table: &mut Table, keys: &str) {
    for (key, value) in keys.parse::<Table>().unwrap() {
        table.entry(key).or_insert(value);
    }
}

/// Makes the files that an example names.
fn provide(project: &Project, key: &str, value: &Value, pack: &str) {
    let path = match value {
        Value::Array(items) => {
            return items.iter().for_each(|item| provide(project, key, item, pack));
        }
        Value::Table(table) => {
            return table.iter().for_each(|(key, value)| provide(project, key, value, pack));
        }
        Value::String(path) if !path.starts_with(['/', '~']) => {
            format!("here/{}", path.replace('*', "a"))
        }
        _ => return,
    };
    let stem = Utf8Path::new(&path).file_stem().unwrap_or_default();
    let scenario = format!("id = '{stem}'\nprompt = 'Go.'");
    match key {
        "extends" => project.write(&path, "skill = false\ncontrol = 'probe'\nprompt = 'Go.'"),
        "plugin" => project.write(&format!("{path}/skills/follow-ups/SKILL.md"), SKILL),
        "neighbours" => project.write(&format!("{path}/SKILL.md"), "---\ndescription: A.\n---\n"),
        "skill" => {
            project.write(&format!("{}/SKILL.md", path.trim_end_matches("/SKILL.md")), SKILL)
        }
        "fixture" | "from" | "mounts" => project.write(&format!("{path}/a"), ""),
        "instructions" | "prompt_file" | "brief_file" | "file" | "path" => {
            project.write(&path, "Text.")
        }
        "scenarios" if path.ends_with(".toml") => project.write(&path, scenario),
        "scenarios" => project.write(&format!("{path}/a.toml"), scenario),
        "stubs" if path.ends_with(".toml") => project.write(&path, pack),
        "rubrics" if path.ends_with(".toml") => {
            project.write(&path, "check = [{ id = 'r', says = 'a' }]")
        }
        "script" | "command" if path.contains("./") && !path.ends_with('.') => {
            project.script(&path, "")
        }
        _ => project,
    };
}

/// In a `console` block, the lines under a `$ command` are some of those that it prints.
#[test]
fn the_tutorial_goes_as_it_says() {
    let (project, mut commands) = (Project::new(), 0);
    for (language, text) in blocks(&repository().join("docs/tutorial.md")) {
        if language == "toml" {
            project
                .write(text.lines().next().unwrap().strip_prefix("# scenario: ").unwrap(), &text);
        }
        for step in format!("\n{text}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let end = step.find("\nEOF").map_or(step.find('\n').unwrap_or(step.len()), |at| at + 4);
            let (command, shown) = step.split_at(end);
            let outcome = project.shell(command).exits(0);
            shown.lines().fold(outcome, Outcome::prints);
            commands += 1;
        }
    }
    assert!(commands > 10);
}
