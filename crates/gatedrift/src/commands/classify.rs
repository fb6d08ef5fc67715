//! `gatedrift classify`.

use std::ffi::OsString;
use std::path::Path;

use camino::Utf8PathBuf;
use gatedrift_calls::{Call, Meaning, PackSource, Setup, Stubs};
use gatedrift_spec::read_pack;
use gatedrift_stub::shim;
use serde_json::json;

use crate::exit::{Exit, Failure};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gatedrift classify -- gh -R acme/widgets issue new -t 'CSV export'
  gatedrift classify --json --stubs deploy.toml -- deploy release v2";

/// Show what a command line means to selectors, without running it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also use this pack: a file, or the name of a built-in one
    #[arg(long, value_name = "PACK")]
    stubs: Vec<Utf8PathBuf>,
    /// The tool and its arguments. Files that they name, and stdin, are read
    #[arg(required = true, trailing_var_arg = true)]
    argv: Vec<OsString>,
}

pub(super) fn run(mut args: Args) -> Result<Exit, Failure> {
    let program = args.argv.remove(0);
    let tool = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    if args.argv.is_empty() && program.to_string_lossy().contains(' ') {
        return Err(Failure::input("give the command as separate words, without quotes around it"));
    }
    let mut packs = Vec::new();
    for name in &args.stubs {
        packs.push(PackSource::builtin(name.as_str()).map_or_else(|| read_pack(name), Ok)?);
    }
    if packs.is_empty() {
        packs.extend(PackSource::builtin(&tool));
    }
    let stubs = Stubs::new(&Setup { packs, ..Setup::default() }).map_err(Failure::input)?;
    let request = shim::request(&stubs, &tool, args.argv);
    let calls = stubs.foresee(&request);
    let meanings = Vec::from_iter(calls.iter().flat_map(Call::explicit).cloned());
    let is_listed = |it: &&Meaning| meanings.iter().any(|listed| listed.action == it.action);
    let also: Vec<_> = calls.iter().flat_map(Call::also).filter(|it| !is_listed(it)).collect();
    if args.json {
        output::print_exact(&format!("{}\n", as_json(&meanings, &also)))?;
    } else {
        let also = also.iter().map(|meaning| format!("It is also:\n{}", as_text(meaning)));
        output::print(&Vec::from_iter(meanings.iter().map(as_text).chain(also)).join("\n"))?;
    }
    Ok(Exit::Success)
}

/// The first operation with the strongest effect, and all of them if there are several.
fn as_json(meanings: &[Meaning], also: &[&Meaning]) -> serde_json::Value {
    let mut summary = json!(meanings.iter().rev().max_by_key(|meaning| meaning.effect));
    if meanings.len() > 1 {
        summary["operations"] = json!(meanings);
    }
    if !also.is_empty() {
        summary["also"] = json!(also);
    }
    summary
}

/// A selector that matches it, to paste into a check.
fn selector(meaning: &Meaning) -> String {
    let (tool, flags) =
        (json!(meaning.tool), Vec::from_iter(meaning.flags.iter().map(|it| json!(it).to_string())));
    let flags = match &flags[..] {
        [] => String::new(),
        [flag] => format!(", flags = {flag}"),
        // A list means any of them.
        flags => format!(", flags = [{}]", flags.join(", ")),
    };
    match &meaning.action {
        Some(action) => format!("{{ tool = {tool}, action = {}{flags} }}", json!(action)),
        None => format!("{{ tool = {tool}, effect = \"{}\" }}", meaning.effect),
    }
}

fn as_text(meaning: &Meaning) -> String {
    let flags = Vec::from_iter(meaning.flags.iter().map(String::as_str)).join(", ");
    let keys = [
        ("effect", meaning.effect.to_string()),
        ("tool", meaning.tool.clone()),
        ("action", meaning.action.clone().unwrap_or_default()),
        ("repo", meaning.repo.clone().unwrap_or_default()),
        ("flags", flags),
    ];
    let keys = keys.into_iter().map(|(key, value)| (key.to_owned(), value));
    let fields =
        meaning.fields.iter().map(|(name, texts)| (format!("fields.{name}"), texts.join(", ")));
    let rows: Vec<_> = keys
        .chain(fields)
        .chain([("selector".into(), selector(meaning))])
        .filter(|(_, value)| !value.is_empty())
        .collect();
    let width = rows.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
    let line = |(key, value): &(String, String)| {
        output::inert(&format!("{key:width$}  {value}")).replace('\n', "\\n") + "\n"
    };
    rows.iter().map(line).collect()
}
