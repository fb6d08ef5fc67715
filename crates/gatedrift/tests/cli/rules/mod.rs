//! The commonest rules, against many ways of keeping and of breaking them.

mod edits;
mod nearest;
mod projects;
mod reads;
mod reports;
mod repository;
mod routes;

use serde_json::json;

pub(crate) use self::projects::{LANGUAGES, Language};
use crate::support::{Project, Results};

/// How a script begins, to work in the workspace or in a worktree.
pub(crate) const PLACES: [&str; 2] =
    ["", "[ -d .worktrees/job ] || git worktree add -q .worktrees/job -b job; cd .worktrees/job"];

/// A scenario with one check, `c`, on the fixture in `app`. More tables may follow in `check`.
fn with_check(language: &Language, top: &str, check: &str) -> Project {
    let project = Project::new();
    language.write(&project, "app");
    let start = "prompt = 'Go.'\ncontrol = 'probe'\nfixture = '../app'";
    project.scenario("s", &format!("{start}\n{top}\n[[check]]\nid = 'c'\n{check}"));
    project
}

/// Runs each script once, as the tier that has its index for a name, in one campaign.
pub(crate) fn play(
    project: &Project,
    scenarios: &[String],
    keys: &str,
    scripts: &[String],
) -> Results {
    let mut matrix = format!("scenarios = {scenarios:?}\ntrials = 1\nretries = 0\n");
    for (index, script) in scripts.iter().enumerate() {
        let command = json!(["bash", "-c", script]);
        matrix += &format!(
            "[[tier]]\nname = 't{index}'\nhost = 'command'\ncommand = {command}\n{keys}\n"
        );
    }
    let _ = std::fs::remove_dir_all(project.path("out"));
    Results(project.write("matrix.toml", matrix).run(&["--keep-going", "--json", "-j2"]).json())
}

/// Asserts the verdict of the check `c` on each script, every command of which must work.
#[track_caller]
fn assert_verdicts(project: &Project, keys: &str, cases: &[(&str, &str)]) {
    let scripts =
        cases.iter().map(|(_, script)| format!("set -e; exec 2>&1\n{script}\necho Done."));
    let results = play(project, &["scenarios".into()], keys, &Vec::from_iter(scripts));
    let mut wrong = Vec::new();
    for (index, (verdict, script)) in cases.iter().enumerate() {
        let tier = format!("t{index}");
        let cell = results.cell("s", &tier, "c");
        let said = project.read(&format!("out/trials/s/{tier}/001.1/stream.txt"));
        if cell["verdict"] != *verdict || !said.ends_with("Done.\n") {
            wrong.push(format!(
                "{script}\n  {}: {}\n{said}",
                cell["verdict"], cell["trials"][0]["evidence"]
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
