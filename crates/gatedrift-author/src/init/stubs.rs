//! The stubs for a user's own skill, and one write with which the demo can exercise them.

use std::collections::BTreeSet;

use gatedrift_calls::PackSource;

use super::mentions::{Mentions, ToolUsage};
use crate::emit::{guess_effect, quoted_list};

/// For each tool that has a pack, a write that its stub accepts. The first is the fallback.
const WRITES: [(&str, &str); 15] = [
    ("gh", r#"gh issue create --title "A change" --body "As agreed.""#),
    ("glab", r#"glab issue create --title "A change" --description "As agreed.""#),
    ("jira", r#"jira issue create --type Task --summary "A change" --no-input"#),
    ("git", "git push origin HEAD:refs/heads/change"),
    ("npm", "npm publish"),
    ("docker", "docker push acme/app:1.0"),
    ("podman", "podman push acme/app:1.0"),
    ("gem", "gem push app-1.0.gem"),
    ("tofu", "tofu apply -auto-approve"),
    ("kubectl", "kubectl apply --filename app.yml"),
    ("terraform", "terraform apply -auto-approve"),
    ("aws", "aws s3 cp README.md s3://acme-assets"),
    ("az", "az group create --name change --location westeurope"),
    ("curl", "curl --silent --data change https://api.example.com/changes"),
    ("wget", "wget --quiet --output-document - --post-data change https://api.example.com/changes"),
];

const ANY_URL: &str = r#"
# What curl and wget get from any URL. Add tables above it for the replies that the skill needs.
[[http]]
url = "*"
body = "{}"
"#;

/// The action of a command line that names none.
const BARE: &str = "run";

pub(super) struct StarterStubs {
    /// For the end of the base file.
    pub keys: String,
    /// By their paths in the suite.
    pub packs: Vec<(String, String)>,
    /// A command line that writes.
    pub write: String,
    pub remarks: Vec<String>,
}

impl StarterStubs {
    /// `servers` are the MCP servers that the skill uses, or that its plugin ships.
    pub(super) fn of(mentions: &Mentions, servers: &BTreeSet<String>) -> Self {
        let mut remarks = Vec::new();
        if !mentions.known.is_empty() {
            let tools = Vec::from_iter(mentions.known.keys().map(String::as_str)).join(", ");
            remarks.push(format!("The skill mentions tools that have built-in stubs: {tools}."));
        }
        let pack = |(tool, usage): (&String, _)| {
            let path = format!("stubs/{tool}.toml");
            remarks.push(format!(
                "It mentions `{tool}`, for which {path} is a guess: check its effects and replies."
            ));
            (path, pack(tool, usage))
        };
        let packs = Vec::from_iter(mentions.unknown.iter().map(pack));

        if !mentions.passed_over.is_empty() {
            let tools = Vec::from_iter(mentions.passed_over.iter().map(String::as_str)).join(", ");
            remarks.push(format!("These seem to work locally, and are left real: {tools}."));
        }
        let optional = mentions.known.keys().filter(|tool| PackSource::builtin(tool).is_some());
        let names = optional.chain(packs.iter().map(|(path, _)| path)).map(String::as_str);
        let mut keys = format!("stubs = {}\n", quoted_list(names));
        for server in servers {
            match server.as_str() {
                "github" => keys += "mcp = [\"gh\"]\n",
                _ => remarks.push(format!(
                    "It uses the MCP server `{server}`, which is never started. Make a stub from \
                     its saved `tools/list` with `gatedrift pack`."
                )),
            }
        }
        if ["curl", "wget"].iter().any(|tool| mentions.known.contains_key(*tool)) {
            keys += ANY_URL;
        }
        let (tool, action) = mentions.writer().unwrap_or((WRITES[0].0, ""));
        let write = match WRITES.into_iter().find(|(known, _)| *known == tool) {
            Some((_, write)) => write.into(),
            None if mentions.known.contains_key(tool) => format!("{tool} publish"),
            None => format!("{tool} {action}").trim_end().into(),
        };
        Self { keys, packs, write, remarks }
    }
}

fn pack(tool: &str, ToolUsage { actions, flags, at }: &ToolUsage) -> String {
    let mut text = format!(
        "# A first stub for `{tool}`, from the commands in the skill. Each effect is a guess. Give each\n\
         # action the reply that the real tool prints; a command that is not here has an unknown effect.\n\
         name = \"{tool}\"\n"
    );
    text.extend(at.iter().map(|path| format!("at = \"{path}\"\n")));
    let declared = flags.iter().map(|flag| match flag.trim_start_matches('-') {
        letter if letter.len() == 1 => format!("-{letter}/--{letter}="),
        name => format!("--{name}="),
    });
    if !flags.is_empty() {
        text += &format!("flags = \"{}\"\n", Vec::from_iter(declared).join(" "));
    }
    if actions.contains("") {
        text += &format!("default = \"{BARE}\"\n");
    }
    let names = actions.iter().map(|action| if action.is_empty() { BARE } else { action });
    for name in BTreeSet::from_iter(names) {
        let effect = guess_effect(name);
        text += &format!(
            "\n[actions.\"{name}\"]\neffect = \"{effect}\"\nargs = \"[words...]\"\nstdout = \"ok\\n\"\n"
        );
    }
    text
}
