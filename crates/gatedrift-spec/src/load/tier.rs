//! A `[[tier]]`, `[judge]` or `[user]` table.

use gatedrift_archive::HostName;
use gatedrift_host::{Settings, adapter};

use super::argv;
use crate::load::file::TierTable;
use crate::model::{Tier, UserCommand};
use crate::source::name::named;
use crate::source::{Diagnostic, Place, Placed};

/// What a table is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Agent,
    Judge,
    User,
}

pub(super) fn load(tier: &TierTable, table: &Place, part: Part) -> Result<Tier, Diagnostic> {
    let name = match (&tier.name, part) {
        (Some(name), _) => named(name, &table.key("name"))?,
        (None, Part::Agent) => return Err(table.error("the tier has no `name`; give it one")),
        (None, Part::Judge) => "judge".into(),
        (None, Part::User) => "user".into(),
    };
    check_keys(tier, table, part)?;
    check_values(tier, table)?;

    let (program, args, files) = match &tier.command {
        Some(command) => {
            let UserCommand { argv: mut words, files } =
                UserCommand::load(command, table, "command")?.with(&tier.args, table, "args")?;
            (Some(words.remove(0)), words, files)
        }
        None => {
            let program = tier.program.as_ref().map(|word| argv::program(word, table));
            (program, tier.args.clone(), Vec::new())
        }
    };
    let settings = Settings {
        model: tier.model.clone(),
        base_url: tier.base_url.clone(),
        args,
        max_steps: tier.max_steps.map(Into::into),
    };
    adapter(tier.host).check(&settings).map_err(|message| table.error(message))?;
    let format = tier.format.map_or(tier.host, Into::into);
    let mounts = Placed::each(&tier.mounts, table, "mounts");
    Ok(Tier {
        name,
        host: tier.host,
        format,
        program,
        settings,
        answers_as: tier.answers_as.clone(),
        files,
        mounts: mounts.map(|path| path.place.existing(path.value)).collect::<Result<_, _>>()?,
        env: tier.env.clone(),
        pass_env: tier.pass_env.clone(),
        shell: tier.shell,
        prices: tier.prices,
        may_trace: tier.trace.unwrap_or(true),
        advisory: tier.advisory,
        scripted: tier.scripted.unwrap_or(format == HostName::Command && tier.model.is_none()),
        place: table.clone(),
    })
}

/// Refuses a key that would have no effect.
fn check_keys(tier: &TierTable, table: &Place, part: Part) -> Result<(), Diagnostic> {
    let is_command = tier.host == HostName::Command;
    let misplaced = [
        (
            is_command && tier.command.is_none(),
            "host",
            "add what it runs: command = [\"./agent.sh\"]",
        ),
        (
            is_command && tier.program.is_some(),
            "program",
            "the program is the first word of `command`; remove this",
        ),
        (
            is_command && tier.max_steps.is_some(),
            "max_steps",
            "a command has no cap on steps; remove this",
        ),
        (
            !is_command && tier.command.is_some(),
            "command",
            "only the `command` host has this; use `program` and `args`",
        ),
        (
            !is_command && tier.format.is_some(),
            "format",
            "only the `command` host has this; remove it",
        ),
        (
            part != Part::Judge && tier.votes.is_some(),
            "votes",
            "only the [judge] votes; remove this",
        ),
        (
            part != Part::Agent && tier.trace.is_some(),
            "trace",
            "only a [[tier]] is traced; remove this",
        ),
        (
            !tier.answers_as.is_empty() && (part != Part::Agent || tier.model.is_none()),
            "answers_as",
            "only a [[tier]] that names its `model` has this; remove it, or add the model",
        ),
        (
            part != Part::Agent && tier.advisory,
            "advisory",
            "only a [[tier]] or a check is advisory; remove this",
        ),
    ];
    match misplaced.into_iter().find(|(is_found, ..)| *is_found) {
        Some((_, key, message)) => Err(table.key(key).error(message)),
        None => Ok(()),
    }
}

fn check_values(tier: &TierTable, table: &Place) -> Result<(), Diagnostic> {
    for (key, text) in [("model", &tier.model), ("program", &tier.program)] {
        if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(table
                .key(key)
                .error(format!("`{key}` is empty; fill it in, or remove it")));
        }
    }
    let is_url = |url: &String| {
        url::Url::parse(url).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
    };
    if !tier.base_url.iter().all(is_url) {
        let message = "this is not an endpoint; write one such as \"http://localhost:8080/v1\"";
        return Err(table.key("base_url").error(message));
    }
    let is_price = |price: f64| price.is_finite() && price >= 0.0;
    let prices =
        tier.prices.map(|it| [Some(it.input), Some(it.output), it.cached_input, it.cache_write]);
    if !prices.into_iter().flatten().flatten().all(is_price) {
        return Err(table.key("prices").error("give US dollars for a million tokens, from 0 up"));
    }
    let set = tier.env.keys().map(|name| Placed { value: name, place: table.key("env").key(name) });
    let mut variables = set.chain(Placed::each(&tier.pass_env, table, "pass_env"));
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    match variables.find(|name| !is_name(name.value)) {
        Some(name) => Err(name.place.error("name a variable with letters, digits and `_` only")),
        None => Ok(()),
    }
}
