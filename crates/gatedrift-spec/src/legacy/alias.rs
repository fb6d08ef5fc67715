//! The digests by which formats 1 and 2 know a tier, a script and a setup. Paid verdicts and trials
//! are found by these, so they must never change.

use std::collections::BTreeMap;

use camino::Utf8Path;
use gatedrift_archive::{Digest, File, HostName, Tree};
use gatedrift_host::Settings;

use crate::model::{Tier, UserCommand};

/// A variable with one of these anywhere in its name was left out, even `DOC_AUTHOR`.
const SECRET_PARTS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTH", "CREDENTIAL"];

pub(crate) fn of_tier(tier: &Tier) -> Digest {
    let portable = |word: &String| match tier.files.iter().find(|file| *file == word) {
        Some(file) => File::read(file).map(|it| Digest::of_bytes(&it.bytes).to_string()).ok(),
        None => Some(word.clone()),
    };
    let program = tier.program.iter().filter(|_| tier.host == HostName::Command);
    let words: Vec<_> = program.chain(&tier.settings.args).map(portable).collect();
    let env =
        variables(tier, |name| SECRET_PARTS.iter().any(|it| name.to_uppercase().contains(it)));
    let Settings { model, base_url, max_steps, .. } = &tier.settings;
    let limits = (tier.format, tier.shell, max_steps);
    Digest::of(&(tier.host, model, base_url, words, env, &tier.pass_env, limits))
}

pub(crate) fn of_environment(tier: &Tier) -> Digest {
    Digest::of(&variables(tier, gatedrift_archive::names_a_secret))
}

/// `trace = false` was stored as a variable.
fn variables(tier: &Tier, is_secret: impl Fn(&str) -> bool) -> Vec<(&str, &str)> {
    let mut env: BTreeMap<_, _> = tier.env.iter().map(|(name, it)| (&**name, &**it)).collect();
    env.extend((!tier.may_trace).then_some(("@untraced", "")));
    env.into_iter().filter(|(name, _)| !is_secret(name)).collect()
}

/// `written` are the words as the scenario has them.
pub(crate) fn of_script(written: &[String], script: &UserCommand) -> Digest {
    Digest::of(&(written, Vec::from_iter(script.files.iter().map(|file| content(file)))))
}

pub(crate) fn of_setup(UserCommand { argv, files }: &UserCommand) -> Digest {
    let word = |word: &String| match files.iter().find(|file| *file == word) {
        Some(file) => content(file),
        None => Some(Digest::of(word)),
    };
    Digest::of(&Vec::from_iter(argv.iter().map(word)))
}

fn content(path: &Utf8Path) -> Option<Digest> {
    match path.is_dir() {
        true => Tree::read(path, |_| false).ok().map(|tree| tree.digest()),
        false => File::read(path).ok().map(|file| Digest::of_bytes(&file.bytes)),
    }
}
