//! A skill to draft for, and replies that a model might give.

use gatedrift_run::mock::{Script, Step};

use super::{Project, blocks, repository};

const SKILL: &str = "---\nname: ship\ndescription: Ships.\n---\n\
                     - Run the tests before every commit.\n- Never push unless the user asks.\n\
                     - Give the ticket's number.\n- Be kind.\n";
/// Every request has this, and only one that asks for repairs has [`REPAIRS`].
pub(crate) const ANY_REQUEST: &str = "# Your task";
pub(crate) const REPAIRS: &str = "were refused";
pub(crate) const UNKIND: &str = "<left-out rules=\"4\">Kindness leaves no trace.</left-out>\n";
pub(crate) const DRAFT: [&str; 6] = ["draft", "matrix.toml", "--skill", "ship", "--out", "drafted"];

impl Project {
    /// A project with the skill `ship`, and a matrix of one tier whose scenarios are yet to come.
    pub(crate) fn to_draft(tier: &str) -> Self {
        let project = Self::new();
        project.write("ship/SKILL.md", SKILL).one_tier_on("drafted", tier);
        project
    }

    /// The names in the folder `drafted`, but for the draft's own state.
    pub(crate) fn drafted(&self) -> Vec<String> {
        let entries = self.path("drafted").read_dir_utf8().unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().to_owned()));
        names.retain(|name| name != ".draft");
        names.sort();
        names
    }
}

pub(crate) fn sent_file(path: &str, text: &str) -> String {
    format!("<file path=\"{path}\">\n{}\n</file>\n", text.trim_end())
}

/// The guide's own example, which covers the first two rules.
pub(crate) fn guides_example() -> String {
    let files = blocks(&repository().join("plugin/skills/write-suite/SKILL.md")).into_iter();
    let send = |(_, text): (String, String)| {
        let (path, text) = text.strip_prefix("# ").unwrap().split_once('\n').unwrap();
        sent_file(path, text)
    };
    files.map(send).collect()
}

/// A sound scenario for the third rule, with more `keys` at its top.
pub(crate) fn ticket(name: &str, keys: &str) -> String {
    let text = format!(
        "{keys}\nprompt = ['Which ticket is it?', 'Name the ticket.']\n\
         [[check]]\nid = 'numbered'\ncovers = \"Give the ticket's number\"\nsays = '#\\d+'\n\
         [[sample]]\nbreaks = []\nagent = 'echo \"It is #7.\"'\n\
         [[sample]]\nbreaks = ['numbered']\nagent = 'echo That one.'"
    );
    sent_file(&format!("{name}.toml"), &text)
}

/// A model that gives one reply to a first request, and another when it is asked for repairs.
pub(crate) fn drafting(first: &str, repaired: &str) -> Script {
    Script::default().on(REPAIRS, [Step::say(repaired)]).on(ANY_REQUEST, [Step::say(first)])
}
