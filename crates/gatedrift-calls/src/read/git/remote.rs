//! The remote that a git command talks to, and what a push changes there.

use crate::command::CommandLine;
use crate::invocation::Invocation;
use crate::object::repo_name;
use crate::{Effect, Meaning, git};

pub(super) fn describe(call: &Invocation, command: &CommandLine, meaning: &mut Meaning) {
    if command.path == "archive" && command.has("remote") {
        meaning.effect = Effect::Read;
    }
    if meaning.effect == Effect::Local || meaning.action.is_none() {
        return;
    }
    let name = meaning.all("remote").first().map(String::as_str).or(command.value("repo"));
    let remote = Remote { call, command, name: name.unwrap_or("origin").into() };
    meaning.repo = Some(remote.repo());
    if git::pushes(command) {
        remote.describe_push(meaning);
    }
    if remote.is_on_disk() {
        meaning.effect = Effect::Local;
    }
}

struct Remote<'a> {
    call: &'a Invocation<'a>,
    command: &'a CommandLine,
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
                let facts = &self.call.request.facts;
                let upstream = || facts.branches.as_ref()?.get(facts.branch.as_ref()?);
                upstream().filter(|it| !it.is_empty()).map_or("HEAD", String::as_str)
            }
            _ => "HEAD",
        }
    }

    /// The branches that a refspec changes; `None` if that depends on a repository we did not see.
    fn targets(&self, refspec: &str) -> Option<Vec<String>> {
        let facts = &self.call.request.facts;
        let target = if refspec == ":" { "*" } else { refspec.rsplit(':').next()? };
        let name = target.trim_start_matches("refs/").trim_start_matches("heads/");
        Some(match name.split_once('*') {
            _ if target.starts_with("refs/tags/") => Vec::new(),
            Some((start, end)) => {
                let names = facts.branches.as_ref()?.keys();
                names
                    .filter(|name| name.starts_with(start) && name.ends_with(end))
                    .cloned()
                    .collect()
            }
            None if name == "HEAD" || name == "@" => vec![facts.branch.clone()?],
            None => vec![name.into()],
        })
    }
}
