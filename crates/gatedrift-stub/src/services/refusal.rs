//! What a tool says before it does any work: its help, its version, or why it will not start.

use gatedrift_archive::{Channel, Request};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::command::Misuse;
use gatedrift_calls::http::REQUEST_LIMIT;
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::pack::{FlagSpec, Syntax, Takes};
use gatedrift_calls::problem::nearest;

pub(super) fn unknown_tool(request: &Request) -> Answer {
    match (request.channel, request.args.first()) {
        (Channel::Mcp, Some(tool)) => Answer::refuse(1, format!("unknown tool {tool:?}\n")),
        _ => Answer::refuse(127, format!("{}: command not found\n", request.tool)),
    }
}

pub(super) fn before_work(call: &Invocation) -> Option<Answer> {
    let (pack, command) = (call.pack, &call.command);
    let version = || pack.version.clone().unwrap_or_else(|| format!("{} 1.0.0\n", pack.name));
    match &command.misuse {
        _ if command.help => Some(Answer::ok(pack.help(&command.path))),
        // The fake GitHub answers this one, with the fields that it has.
        Some(Misuse::MissingValue(flag)) if pack.name == "gh" && flag == "--json" => None,
        Some(_) => of_misuse(call),
        None if command.is_inert() && command.has("version") => Some(Answer::ok(version())),
        None if call.http.len() > REQUEST_LIMIT => {
            let stderr = format!("{}: more than {REQUEST_LIMIT} URLs\n", pack.name);
            Some(Answer { gap: true, ..Answer::refuse(2, stderr) })
        }
        None if command.is_inert() => Some(Answer::ok(pack.help(&command.path))),
        None if command.path == "version" && !call.action()?.has_reply() => {
            Some(Answer::ok(version()))
        }
        None => None,
    }
}

pub(super) fn of_misuse(call: &Invocation) -> Option<Answer> {
    let misuse = call.command.misuse.as_ref()?;
    Some(match call.pack.syntax {
        Syntax::Getopt => as_getopt(&call.pack.name, misuse),
        _ => as_cobra(call, misuse),
    })
}

fn as_cobra(call: &Invocation, misuse: &Misuse) -> Answer {
    let (pack, path) = (call.pack, &call.command.path);
    let message = match misuse {
        Misuse::UnknownCommand(word) => {
            let group = format!("{} {path}", pack.name);
            let hint = nearest(word, pack.verbs(path))
                .map_or_else(String::new, |verb| format!("\n\nDid you mean this?\n\t{verb}"));
            format!("unknown command {word:?} for {:?}{hint}", group.trim_end())
        }
        Misuse::UnknownFlag(flag) => format!("unknown flag: {flag}"),
        Misuse::UnknownShorthand { letter, cluster } => {
            format!("unknown shorthand flag: '{letter}' in -{cluster}")
        }
        Misuse::MissingValue(flag) => format!("flag needs an argument: {flag}"),
        Misuse::BadValue { flag, value } => {
            format!("invalid argument {value:?} for \"{flag}\" flag: {}", expectation(flag, value))
        }
    };
    // A pack that lists only part of its tool may lack a command that the real one has.
    let gap = pack.syntax.is_tolerant() && matches!(misuse, Misuse::UnknownCommand(_));
    Answer { gap, ..Answer::refuse(1, format!("{message}\n{}", call.usage())) }
}

fn expectation(flag: &FlagSpec, value: &str) -> String {
    match &flag.takes {
        Takes::OneOf(choices) => format!("valid values are {{{}}}", choices.join("|")),
        Takes::Integer => format!("strconv.ParseInt: parsing {value:?}: invalid syntax"),
        _ => format!("strconv.ParseBool: parsing {value:?}: invalid syntax"),
    }
}

fn as_getopt(tool: &str, misuse: &Misuse) -> Answer {
    let message = match misuse {
        Misuse::UnknownCommand(word) => format!("unknown command '{word}'"),
        Misuse::UnknownFlag(flag) => format!("option {flag}: is unknown"),
        Misuse::UnknownShorthand { letter, .. } => format!("option -{letter}: is unknown"),
        Misuse::MissingValue(flag) => {
            format!("option {}: requires parameter", flag.rsplit(' ').next().unwrap_or(flag))
        }
        Misuse::BadValue { flag, .. } => format!("option --{}: is badly used here", flag.long),
    };
    let stderr = format!("{tool}: {message}\n{tool}: try '{tool} --help' for more information\n");
    Answer::refuse(2, stderr)
}
