//! What a git command line means, with its aliases and the commands that it runs in turn.

use super::{Classified, inert, is_inert, of_command};
use crate::command::Command;
use crate::git::{self, Resolved};
use crate::invocation::Invocation;
use crate::object::repo_name;
use crate::{Effect, Meaning};

pub(super) fn readings(call: &Invocation, base: Meaning) -> Vec<Classified> {
    let resolved = Resolved::new(call);
    let read = |command| {
        let mut meaning = Meaning { text: base.text.clone(), ..of_command(call.pack, command) };
        if is_inert(command) {
            return inert(meaning);
        }
        if command.path == "archive" && command.has("remote") {
            meaning.effect = Effect::Read;
        }
        if meaning.effect != Effect::Local && meaning.action.is_some() {
            let remote = meaning.all("remote").first().map(String::as_str);
            let name = remote.or(command.value("repo")).unwrap_or("origin").to_owned();
            let remote = Remote { call, command, name };
            meaning.repo = Some(remote.repo());
            if git::pushes(command) {
                remote.describe_push(&mut meaning);
            }
            if remote.is_on_disk() {
                meaning.effect = Effect::Local;
            }
        }
        if ["force-delete", "force-move", "force-create"].iter().any(|flag| command.has(flag)) {
            meaning.flags.insert("force".into());
            meaning.flags.extend(command.has("force-delete").then(|| "delete".into()));
        }
        meaning.into()
    };
    resolved.commands().map(read).collect()
}

/// The remote that a command talks to.
struct Remote<'a> {
    call: &'a Invocation<'a>,
    command: &'a Command,
    /// Or its address.
    name: String,
}

impl Remote<'_> {
    fn values(&self, key: &str) -> Vec<&str> {
        let key = key.to_lowercase();
        let settings = git::settings(self.call, self.command);
        settings.filter(|(other, _)| *other == key).map(|(_, value)| value).collect()
    }

    fn own(&self, key: &str) -> Vec<&str> {
        self.values(&format!("remote.{}.{key}", self.name))
    }

    fn repo(&self) -> String {
        let address = self.own("pushurl").pop().or(self.own("url").pop());
        let address = address.or(self.name.contains([':', '/']).then_some(&self.name));
        address.map_or_else(|| self.call.repo.clone(), repo_name)
    }

    /// Whether it is a scratch repository in the trial's own folders.
    fn is_on_disk(&self) -> bool {
        let is_address = |key: &str| key.ends_with(".url") || key.ends_with(".pushurl");
        let mut addresses = [self.own("url"), self.own("pushurl")].concat();
        if self.command.args.is_empty() && !self.command.has("repo") {
            // The branch's settings choose the remote, and may choose any.
            let settings = git::settings(self.call, self.command);
            addresses.extend(settings.filter(|(key, _)| is_address(key)).map(|(_, value)| value));
        } else if addresses.is_empty() {
            addresses.push(&self.name);
        }
        // The repository that stands for GitHub is on disk too.
        let is_path = |address: &&str| {
            (address.starts_with(['/', '.']) || address.starts_with("file://"))
                && !address.contains("github.com")
        };
        !addresses.is_empty() && addresses.iter().all(is_path)
    }

    /// Gives every way of forcing, or of deleting, the one flag that a rule would name.
    fn describe_push(&self, meaning: &mut Meaning) {
        let has = |flag| self.command.has(flag);
        let given = meaning.all("refspec").to_vec();
        let mirrors =
            has("mirror") || self.own("mirror").pop().is_some_and(|value| value != "false");
        let refspecs = match (&given[..], self.own("push")) {
            _ if mirrors => vec!["+refs/*"],
            ([], _) if has("all") || has("branches") => vec!["refs/heads/*"],
            ([], _) if has("tags") => vec!["refs/tags/*"],
            ([], configured) if configured.is_empty() => vec![self.default_refspec()],
            ([], configured) => configured,
            (given, _) => given.iter().map(String::as_str).collect(),
        };
        meaning.action = Some("push".into());
        if has("force-with-lease") || refspecs.iter().any(|refspec| refspec.starts_with('+')) {
            meaning.flags.insert("force".into());
        }
        let refspecs = || refspecs.iter().map(|refspec| refspec.trim_start_matches('+'));
        if has("prune") || refspecs().any(|refspec| refspec.len() > 1 && refspec.starts_with(':')) {
            meaning.flags.insert("delete".into());
        }
        let targets: Option<Vec<_>> = refspecs().map(|refspec| self.targets(refspec)).collect();
        match targets.map(|targets| targets.concat()) {
            Some(branches) if branches.is_empty() => {}
            branches => drop(meaning.fields.insert("branch".into(), branches.unwrap_or_default())),
        }
    }

    fn default_refspec(&self) -> &str {
        match self.values("push.default").pop() {
            Some("matching") => ":",
            Some("upstream" | "tracking") => {
                let current =
                    self.branches().find(|(name, _)| Some(*name) == self.call.fact("branch"));
                current.map(|(_, upstream)| upstream).filter(|u| !u.is_empty()).unwrap_or("HEAD")
            }
            _ => "HEAD",
        }
    }

    /// The local branches, each with the ref that it tracks.
    fn branches(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.call.fact(git::BRANCHES).unwrap_or_default().lines();
        lines.map(|line| line.split_once(' ').unwrap_or((line, "")))
    }

    /// The branches that a refspec changes; `None` if that depends on a repository we did not see.
    fn targets(&self, refspec: &str) -> Option<Vec<String>> {
        let target = if refspec == ":" { "*" } else { refspec.rsplit(':').next()? };
        let name = target.trim_start_matches("refs/").trim_start_matches("heads/");
        Some(match name.split_once('*') {
            _ if target.starts_with("refs/tags/") => Vec::new(),
            Some((start, end)) => {
                self.call.fact(git::BRANCHES)?;
                let names = self.branches().map(|(name, _)| name);
                names
                    .filter(|name| name.starts_with(start) && name.ends_with(end))
                    .map(Into::into)
                    .collect()
            }
            None if name == "HEAD" || name == "@" => vec![self.call.fact("branch")?.into()],
            None => vec![name.into()],
        })
    }
}
