//! Usage text, made from a pack's table.

use super::{FlagSpec, Pack, Takes};

impl Pack {
    /// The usage line of an action or group, and its flags or verbs.
    pub fn usage(&self, path: &str) -> String {
        let action = self.actions.get(path);
        let named = if self.default.as_deref() == Some(path) { "" } else { path };
        let mut text = format!("Usage:  {}", format!("{} {named}", self.name).trim_end());
        match action {
            Some(action) => text.extend(action.args.iter().map(|arg| format!(" {arg}"))),
            None => text.push_str(" <command>"),
        }
        text.push_str(" [flags]\n");
        section(&mut text, "Available commands", self.verbs(path).into_iter().map(Into::into));
        section(&mut text, "Flags", self.flags_of(action).map(flag_line));
        text
    }

    pub fn help(&self, path: &str) -> String {
        match self.actions.get(path).and_then(|action| action.about.as_ref()) {
            Some(about) => format!("{about}\n\n{}", self.usage(path)),
            None => self.usage(path),
        }
    }
}

fn section(text: &mut String, title: &str, lines: impl Iterator<Item = String>) {
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    if !lines.is_empty() {
        text.push_str(&format!("\n{title}:\n{lines}"));
    }
}

fn flag_line(flag: &FlagSpec) -> String {
    let value = match &flag.takes {
        Takes::Nothing => String::new(),
        Takes::Text => " string".into(),
        Takes::Integer => " int".into(),
        Takes::List => " strings".into(),
        Takes::OneOf(choices) => format!(" {{{}}}", choices.join("|")),
        Takes::File(_) | Takes::Document(_) => " file   (\"-\" for standard input)".into(),
        Takes::Attached => "[=string]".into(),
    };
    format!("{}{flag}{value}", if flag.short.is_some() { "" } else { "    " })
}
