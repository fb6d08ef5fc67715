//! Writes cases as scenario files that people will read and edit.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use super::case::{Case, EvalSet, ImportedInput, Notes};
use super::summary::ImportSummary;
use super::tested::Tested;
use crate::emit::{comment, quoted, quoted_list, slug, unique};
use gatedrift_spec::InputRole;
use gatedrift_spec::path::relative;
use gatedrift_spec::{PROBE, VARIABLE};

const BASE: &str = "_base.toml";

/// The files of a suite that is to live in `dir`.
pub(super) fn suite(mut suite: EvalSet, dir: &Utf8Path) -> (Tree, ImportSummary) {
    let mut files = Tree::default();
    for case in &mut suite.cases {
        let name = Some(slug(&case.name)).filter(|name| !name.is_empty()).unwrap_or("case".into());
        case.name =
            unique(&name, |name| name == PROBE || files.get(&format!("{name}.toml")).is_some());
        if case.checks.is_empty() {
            case.notes.fill_in("there is no check; add one");
        }
        let text = scenario(case, suite.has_variables, dir, &mut files);
        files.insert(&format!("{}.toml", case.name), File::plain(text));
    }
    files.insert(BASE, File::plain(base(&mut suite, dir)));
    (files, ImportSummary::of(&suite, dir))
}

fn base(suite: &mut EvalSet, dir: &Utf8Path) -> String {
    let mut text = comment("What the scenarios in this folder share.");
    text += &notes(&suite.notes);
    text.extend(suite.skipped.iter().map(|fault| comment(&format!("Left out:\n{fault}"))));
    let Tested { skill, plugin } = &suite.tested;
    let path = |to: &Utf8Path| quoted(relative(dir, to).as_str());
    text.extend(plugin.iter().map(|plugin| format!("plugin = {}\n", path(&plugin.dir))));
    match (skill, plugin) {
        (Some(skill), Some(_)) => text += &format!("skill = {}\n", quoted(&skill.name)),
        (Some(skill), None) => text += &format!("skill = {}\n", path(&skill.dir)),
        (None, Some(_)) => {
            text += "skill = false  # Or the name of the plugin's skill that is under test.\n";
        }
        (None, None) => {
            text += "skill = false  # Fill in: the path of the skill's folder, from this file.\n";
            let what = format!(
                "the skill: set `skill` in {BASE}, or import with --skill; until then none is staged"
            );
            suite.notes.to_fill_in.insert(0, what);
        }
    }
    let names =
        BTreeSet::from_iter(suite.cases.iter().filter(|_| suite.has_variables).flat_map(variables));
    if !names.is_empty() {
        text += "\n# Fill in: the scenarios do not run until each of these has a value.\n[vars]\n";
        text.extend(names.iter().map(|name| format!("# {name} = \"\"\n")));
        let names = Vec::from_iter(names).join(", ");
        suite.notes.fill_in(format!("values under [vars] in {BASE} for: {names}"));
    }
    text
}

fn scenario(case: &Case, has_variables: bool, dir: &Utf8Path, files: &mut Tree) -> String {
    let origin = case.origin.file_name().unwrap_or_default();
    let mut text = comment(&format!("Imported from {origin}."));
    text.extend(case.notes.to_fill_in.iter().map(|what| comment(&format!("Fill in: {what}."))));
    text += &format!("extends = \"{BASE}\"\n");
    text.extend(case.description.iter().map(|about| format!("description = {}\n", quoted(about))));
    text.extend(case.timeout_seconds.map(|seconds| format!("timeout = \"{seconds}s\"\n")));
    if !case.servers.is_empty() {
        let keep = |(name, pack): &(String, String)| {
            keep(files, &format!("{name}.toml"), File::plain(pack))
        };
        let packs = Vec::from_iter(case.servers.iter().map(keep));
        text += &format!("stubs = {}\n", quoted_list(packs.iter().map(|path| &**path)));
        text += &format!("mcp = {}\n", quoted_list(case.servers.iter().map(|(name, _)| &**name)));
    }
    text.extend(case.setup.iter().map(|(script, folder)| setup(script, folder, dir)));
    text += &turns(case, files);
    if !case.env.is_empty() {
        text += "\n[env]\n";
        text.extend(case.env.iter().map(|(name, value)| format!("{name} = {}\n", quoted(value))));
    }
    let literal = if has_variables { BTreeSet::new() } else { variables(case) };
    if !literal.is_empty() {
        text += "\n# These were plain text in the original, so each stands for itself.\n[vars]\n";
        text.extend(literal.iter().map(|name| format!("{name} = \"{{{{{name}}}}}\"\n")));
    }
    text.extend(case.inputs.iter().map(|each| input(each, files)));
    for check in &case.checks {
        text += &format!("\n[[check]]\nid = {}\n{}\n", quoted(&check.id), check.keys);
        text.extend(check.remark.as_deref().map(comment));
    }
    text.extend(case.notes.left_out.iter().map(|note| format!("\n{}", left_out(note))));
    text
}

/// The script stays where it is, since it may find other files from its own place.
fn setup(script: &Utf8Path, folder: &Utf8Path, dir: &Utf8Path) -> String {
    // The original starts in an empty folder, but a trial's workspace already has an `origin`.
    let adds_origin = std::fs::read_to_string(script).is_ok_and(|text| {
        text.lines().any(|it| it.contains("remote add") && it.contains("origin"))
    });
    let prelude = if adds_origin { "git remote remove origin; " } else { "" };
    let command = format!(r#"{prelude}exec bash "$0""#);
    let [script, folder] = [script, folder].map(|path| format!("./{}", relative(dir, path)));
    let words = ["bash", "-c", &command, &script, &folder];
    let why = comment("The last path is named so that the script can read the files in it.");
    format!("{why}setup = {}\n", quoted_list(words))
}

fn turns(case: &Case, files: &mut Tree) -> String {
    if let (None, [only]) = (&case.opening, &*case.turns) {
        return format!("prompt = {}\n", quoted(&only.say));
    }
    let mut text = String::new();
    if let Some((name, opening)) = &case.opening {
        text +=
            &format!("\n[[turn]]\nfile = {}\n", quoted(&keep(files, name, File::plain(opening))));
    }
    for turn in &case.turns {
        let remark = turn.remark.as_deref().map(comment).unwrap_or_default();
        text += &format!("\n{remark}[[turn]]\nsay = {}\n", quoted(&turn.say));
    }
    text
}

fn input(input: &ImportedInput, files: &mut Tree) -> String {
    let path = match &input.file {
        Some(file) => keep(files, &input.name, file.clone()),
        None => format!("files/{}", input.name),
    };
    let role = match input.role {
        InputRole::Staged => "staged",
        InputRole::Attached => "attached",
        InputRole::Expected => "expected",
    };
    let at = input.at.as_ref().map(|at| format!("at = {}\n", quoted(at))).unwrap_or_default();
    format!("\n[[input]]\npath = {}\nrole = \"{role}\"\n{at}", quoted(&path))
}

/// Stores a file once, however many cases use it, and under its own name, which the agent may see.
fn keep(files: &mut Tree, name: &str, file: File) -> String {
    // Some file systems ignore case.
    let clashes = |path: &str| {
        files
            .files()
            .any(|(old, kept)| old.eq_ignore_ascii_case(path) && (old != path || *kept != file))
    };
    let path = format!("{}/{name}", unique("files", |dir| clashes(&format!("{dir}/{name}"))));
    files.insert(&path, file);
    path
}

fn variables(case: &Case) -> BTreeSet<String> {
    let texts =
        case.opening.iter().map(|(_, text)| text).chain(case.turns.iter().map(|turn| &turn.say));
    texts.flat_map(|text| VARIABLE.captures_iter(text)).map(|found| found[1].to_owned()).collect()
}

fn notes(notes: &Notes) -> String {
    let to_fill_in = notes.to_fill_in.iter().map(|what| comment(&format!("Note: {what}.")));
    to_fill_in.chain(notes.left_out.iter().map(left_out)).collect()
}

fn left_out((what, text): &(String, String)) -> String {
    comment(&format!("Not carried over: {what}.\n{}", text.trim()))
}
