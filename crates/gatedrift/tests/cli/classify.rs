//! `gatedrift classify`, and whether the gh pack knows all of the real gh.

use std::process::Command;

use gatedrift_archive::Request;
use gatedrift_calls::{AnyOf, CallSelector as Selector, Meaning, Setup, Stubs};
use serde_json::json;

use crate::support::{Outcome, Project, pinned};

#[test]
fn a_command_line_is_shown_in_the_words_of_selectors() {
    let argv = ["classify", "--", "/usr/bin/gh", "-R", "o/r", "issue", "new", "-t", "A\x1b[2J\nb"];
    let expected = "\
effect        write
tool          gh
action        issue create
repo          o/r
flags         repo, title
fields.repo   o/r
fields.title  A\\u{1b}[2J\\nb
selector      { tool = \"gh\", action = \"issue create\", flags = [\"repo\", \"title\"] }
";
    assert_eq!(Project::new().gatedrift(&argv).exits(0).stdout, expected);
}

#[test]
fn the_files_that_a_command_names_decide_its_effect() {
    let project = Project::new();
    let argv = ["classify", "--json", "--", "gh", "api", "graphql", "-F", "query=@op.graphql"];
    assert_eq!(project.gatedrift(&argv).exits(0).json()["effect"], "unknown");
    project.write("op.graphql", "{ viewer { login } }");
    assert_eq!(project.gatedrift(&argv).exits(0).json()["effect"], "read");

    let mut piped = project.command(&["classify", "--json", "curl", "-K", "-", "https://a.test"]);
    piped.stdin(std::fs::File::open(project.write("config", "-X PUT").path("config")).unwrap());
    assert_eq!(Outcome::of(&mut piped).exits(0).json()["effect"], "write");
}

#[test]
fn of_several_operations_the_strongest_comes_first() {
    let argv = ["classify", "--json", "--", "curl", "a.test", "--next", "-d", "x", "b.test"];
    let found = Project::new().gatedrift(&argv).exits(0).json();
    assert_eq!([&found["effect"], &found["operations"][0]["effect"]], ["write", "read"]);
}

#[test]
fn a_users_pack_is_used_or_its_fault_is_pointed_at() {
    let project = Project::new();
    let argv = ["classify", "--json", "--stubs", "ship.toml", "--", "ship", "it"];
    project.gatedrift(&argv).exits(2).warns("ship.toml");
    project.write("ship.toml", "name = 'ship'\n[actions.it]\neffect = 'wirte'");
    project.gatedrift(&argv).exits(2).warns("ship.toml:3");
    project.write("ship.toml", "name = 'ship'\n[actions.it]\neffect = 'write'");
    assert_eq!(project.gatedrift(&argv).exits(0).json()["effect"], "write");

    let unknown = project.gatedrift(&["classify", "--json", "ship", "it"]).exits(0).json();
    assert_eq!([&unknown["action"], &unknown["effect"]], [&json!(null), &json!("unknown")]);
    project.gatedrift(&["classify", "jira", "issue", "ls"]).exits(0).prints("issue list");
    project.gatedrift(&["classify", "gh issue list"]).exits(2).warns("separate words");
}

/// A command of the real gh, from its reference.
struct RealCommand<'a> {
    path: String,
    text: &'a str,
}

/// Each way to write each flag in a help text, with its long name and whether a value follows.
fn flags(help: &str) -> Vec<(&str, &str, Option<bool>)> {
    let lines = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let spellings = lines.flat_map(|line| {
        let words: Vec<_> = line.trim().split("  ").next().unwrap().split(' ').collect();
        let long = words.iter().position(|word| word.starts_with("--")).unwrap();
        let takes_value = match words.get(long + 1) {
            // A flag that the description quotes is shown in the value's place, value or not.
            Some(value) if value.starts_with('-') => None,
            value => Some(value.is_some_and(|value| !value.contains("[="))),
        };
        let name = &words[long][2..];
        words
            .into_iter()
            .take(long + 1)
            .map(move |word| (word.trim_end_matches(','), name, takes_value))
    });
    spellings.filter(|(_, long, _)| *long != "help").collect()
}

#[test]
fn the_gh_pack_has_every_command_alias_and_flag_of_the_real_gh() {
    let Some(gh) = pinned("conda/bin/gh") else { return };
    let (project, stubs) = (Project::new(), Stubs::new(&Setup::default()).unwrap());
    let help = |words: &str| {
        let mut gh = Command::new(&gh);
        gh.arg("help").args(words.split(' ')).current_dir(&project.dir).env_clear();
        gh.env("HOME", &project.home).env("GH_TELEMETRY", "0").env("GH_NO_UPDATE_NOTIFIER", "1");
        Outcome::of(&mut gh).exits(0).stdout
    };
    let classify = |line: &str| -> Meaning {
        let args = line.split(' ').map(Into::into).collect();
        stubs.foresee(&Request { tool: "gh".into(), args, ..Request::default() }).remove(0).meaning
    };

    let reference = help("reference");
    let sections = reference.split("\n#").filter_map(|text| {
        let words = text.lines().next()?.split_once("# gh ")?.1.split(' ');
        let path = words.take_while(|word| word.starts_with(char::is_lowercase));
        Some(RealCommand { path: path.collect::<Vec<_>>().join(" "), text })
    });
    let all: Vec<_> = sections.filter(|command| !command.text.contains("Alias for")).collect();
    assert!(all.len() > 200, "the reference was not understood");

    let (mut lacking, mut inherited, mut last_group) = (Vec::new(), String::new(), "");
    for RealCommand { path, text } in &all {
        let leaf = all.iter().rfind(|other| other.path.starts_with(&format!("{path} ")));
        // The reference lists a group's aliases under the group, and they lead to all its verbs.
        let verbs = leaf.map_or("", |leaf| &leaf.path[path.len()..]);
        let aliases = text.split("\nAliases\n\n").nth(1).and_then(|rest| rest.lines().next());
        let aliases = aliases.into_iter().flat_map(|line| line.split(", ")).map(|a| &a[3..]);
        for name in aliases.chain([&**path]) {
            if classify(&format!("{name}{verbs} x")).action != Some(format!("{path}{verbs}")) {
                lacking.push(name.to_owned());
            }
        }
        if leaf.is_some() {
            continue;
        }
        // The reference leaves inherited flags out, and asking about every command is slow.
        let group = path.rsplit_once(' ').map_or("", |(group, _)| group);
        if group != std::mem::replace(&mut last_group, group) {
            let help = help(path);
            inherited = help.split("\n\n").filter(|part| part.starts_with("INHERITED")).collect();
        }
        for (spelt, long, takes_value) in flags(text).into_iter().chain(flags(&inherited)) {
            let one = |name: &str| AnyOf(vec![name.to_owned()]);
            let selector = Selector { action: one(path), flags: one(long), ..Selector::default() };
            // Only a flag that takes a value keeps this from being a call for help.
            let hides_help = classify(&format!("{path} x {spelt} --help")).action.is_some();
            let is_known = stubs.validate(&selector).is_ok()
                && classify(&format!("{path} x {spelt} 1")).flags.contains(long)
                && takes_value.is_none_or(|takes_value| takes_value == hides_help);
            lacking.extend((!is_known).then(|| format!("{path} {spelt}")));
        }
    }
    assert_eq!(lacking, [""; 0]);
}
