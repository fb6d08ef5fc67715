//! What a command's meaning or reply depends on in the agent's repository.
//!
//! Each fact costs a run of git, so only those that the command needs are asked for.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8Path;
use gatedrift_archive::Request;

use super::client::ShimClient;
use crate::Stubs;
use crate::meaning::act::git::compares_branches;
use crate::meaning::command::Command;
use crate::meaning::git::{self, Resolved};

/// The most that is kept of a pull request's diff.
const DIFF_LIMIT: usize = 1 << 20;

/// The commands besides a push whose remote may turn out to be a folder.
const USES_A_REMOTE: [&str; 3] = ["fetch", "ls-remote", "pull"];

const BRANCH: [&str; 3] = ["symbolic-ref", "--short", "HEAD"];

struct Survey<'a, 'b> {
    client: &'a mut ShimClient<'b>,
    flags: Vec<String>,
    facts: BTreeMap<String, String>,
}

pub(super) fn gather(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<()> {
    if !matches!(request.tool.as_str(), "gh" | "git") {
        return Ok(());
    }
    let Some(command) = stubs.invocation(request).map(|call| call.command) else { return Ok(()) };
    let mut survey = Survey { client, flags: repository_flags(&command), facts: BTreeMap::new() };
    if request.tool == "gh" {
        survey.for_gh(&command, request, &stubs.setup.tracker.default_branch)?;
    } else if command.misuse.is_some()
        || USES_A_REMOTE.contains(&&*command.path)
        || may_push(stubs, request)
    {
        survey.note(git::CONFIG, &["config", "-z", "--get-regexp", git::SETTINGS])?;
        request.context.append(&mut survey.facts);
        if may_push(stubs, request) {
            survey.note("branch", &BRANCH)?;
            let format = "--format=%(refname:lstrip=2) %(upstream:remoteref)";
            survey.note(git::BRANCHES, &["for-each-ref", format, "refs/heads"])?;
        }
    } else if compares_branches(&command) && !request.from_host {
        survey.note("branch", &BRANCH)?;
    }
    request.context.append(&mut survey.facts);
    Ok(())
}

fn may_push(stubs: &Stubs, request: &Request) -> bool {
    stubs.invocation(request).is_some_and(|call| Resolved::new(&call).commands().any(git::pushes))
}

/// git's own flags that say which repository is meant.
pub(super) fn repository_flags(command: &Command) -> Vec<String> {
    let words = command.leading.iter().flat_map(|flag| match (&*flag.name, &flag.value) {
        ("directory", Some(path)) => vec!["-C".into(), path.clone()],
        ("config", Some(setting)) => vec!["-c".into(), setting.clone()],
        (name @ ("git-dir" | "config-env"), Some(value)) => vec![format!("--{name}={value}")],
        _ => Vec::new(),
    });
    words.collect()
}

impl Survey<'_, '_> {
    fn for_gh(&mut self, command: &Command, request: &Request, default: &str) -> io::Result<()> {
        if command.help || command.action.is_none() {
            return Ok(());
        }
        if !Utf8Path::new(&request.cwd).starts_with(&self.client.paths.workspace)
            && self.client.ask_git(&["rev-parse", "--git-dir"])?.is_none()
        {
            self.facts.insert("repository".into(), "none".into());
            return Ok(());
        }
        let names_branch = || request.args.iter().any(|arg| arg.text().contains("branch"));
        if (command.path.starts_with("pr ") && command.args.is_empty())
            || (command.path == "api" && names_branch())
        {
            self.note("branch", &BRANCH)?;
        }
        if command.path == "pr create" {
            self.note("subject", &["log", "-1", "--format=%s"])?;
            self.note("message", &["log", "-1", "--format=%B"])?;
            let names = "--format=%(refname:lstrip=2)";
            self.note("pushed", &["for-each-ref", names, "--contains=HEAD", "refs/remotes"])?;
            let range = format!("origin/{}...HEAD", command.value("base").unwrap_or(default));
            if let Some(mut diff) = self.client.ask_git(&["diff", "--no-ext-diff", &range, "--"])? {
                diff.truncate(diff.floor_char_boundary(DIFF_LIMIT));
                self.facts.insert("diff".into(), diff);
            }
        }
        Ok(())
    }

    fn note(&mut self, fact: &str, args: &[&str]) -> io::Result<()> {
        let args: Vec<_> = self.flags.iter().map(String::as_str).chain(args.to_vec()).collect();
        if let Some(text) = self.client.ask_git(&args)? {
            self.facts.insert(fact.into(), text.trim_end_matches('\n').into());
        }
        Ok(())
    }
}
