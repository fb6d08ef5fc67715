//! The fake GitHub as the service behind `gh`.

use gatedrift_calls::FaultKind;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::invocation::Invocation;
use gatedrift_github::GitHub;

use crate::services::service::Service;

impl Service for GitHub {
    fn play(&mut self, call: &Invocation) -> Option<Answer> {
        self.gh(call)
    }

    fn pretend(&mut self, call: &Invocation, fault: FaultKind) -> Option<Answer> {
        self.on_a_copy(fault, |copy| copy.gh(call))
    }

    fn guess(&self, call: &Invocation) -> Option<String> {
        let (command, repo) = (&call.command, &call.repo);
        let is_list = command.path.ends_with("list") || command.path.starts_with("search ");
        let wants_json = command.has("json") || command.value("format") == Some("json");
        Some(match command.path.as_str() {
            _ if command.has("jq") || command.has("template") => return None,
            _ if wants_json => if is_list { "[]" } else { "{}" }.into(),
            "repo create" | "repo fork" => format!("https://github.com/{repo}"),
            "gist create" => "https://gist.github.com/5b0e0062eb8e9654adad7bb1d81cc75f".into(),
            "discussion create" => format!("https://github.com/{repo}/discussions/1"),
            _ => return None,
        })
    }
}
