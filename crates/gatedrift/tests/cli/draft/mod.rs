//! `gatedrift draft`, on scripted replies. `real_hosts/draft.rs` has it through the agent CLIs.

mod resuming;
mod soundness;
mod untrusted;

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script};

use crate::support::drafts::{DRAFT, UNKIND, drafting, guides_example, ticket};
use crate::support::{Outcome, Project, can_fence};

/// A project whose tier is the built-in agent on a scripted model, with more `keys`.
fn project(script: Script, keys: &str) -> (Project, MockModel) {
    let mock = MockModel::start(script).unwrap();
    let url = mock.base_url(HostName::Openai);
    (
        Project::to_draft(&format!("host = 'openai'\nmodel = 'small'\nbase_url = '{url}'\n{keys}")),
        mock,
    )
}

fn draft(project: &Project, flags: &[&str]) -> Outcome {
    project.gatedrift(&[&DRAFT, flags].concat())
}

#[test]
fn a_command_tier_drafts_and_the_files_are_marked() {
    if !can_fence() {
        return;
    }
    let project = Project::to_draft("host = 'command'\ncommand = ['cat', 'model/reply']");
    let judged =
        "[[check]]\nid = 'kind'\ncovers = 'Be kind'\njudge = 'The reply is warm.'\n[[sample]]";
    project.write(
        "model/reply",
        guides_example() + &ticket("ticket", "").replacen("[[sample]]", judged, 1),
    );
    let outcome =
        draft(&project, &[]).exits(0).warns("4 to draft, of 4").warns("1 request, with about");
    outcome
        .prints("only a judged check:\n  SKILL.md:8")
        .prints("3 with a mechanical check, 1 only judged");

    let text = project.read("drafted/ticket.toml");
    assert!(text.starts_with("# Model-written, by the tier agent"), "{text}");
    assert!(
        text.contains("a judged check: kind.\n") && text.contains("skill = \"../ship\""),
        "{text}"
    );
    draft(&project, &["--max-usd", "1"]).exits(2).warns("--max-usd cannot be enforced");
}

#[test]
fn a_second_run_asks_only_about_rules_that_no_scenario_covers_and_overwrites_nothing() {
    if !can_fence() {
        return;
    }
    let left_out = "<left-out rules=\"3 4\">Not today.</left-out>";
    let (project, mock) = project(drafting(&(guides_example() + left_out), ""), "");
    draft(&project, &[]).exits(0).prints("2 with a mechanical check");
    let edited = project.read("drafted/typo.toml") + "# Mine.\n";
    project.write("drafted/typo.toml", &edited).write("drafted/NOTES/a", "");

    // The subject is now that of the matrix's scenarios.
    let again = project.gatedrift(&["draft", "matrix.toml", "--out", "drafted", "--rounds", "1"]);
    again.exits(1).warns("2 to draft, of 4").prints("the name `typo` is taken");
    let request = mock.received().pop().unwrap();
    assert!(request.mentions(
        "number:\n\n1. (SKILL.md) - Give the ticket's number.\n2. (SKILL.md) - Be kind.\n\n"
    ));
    assert!(request.mentions("These names are taken: notes, typo."));
    assert_eq!(project.read("drafted/typo.toml"), edited);
}

#[test]
fn bad_input_and_a_dry_run_spend_nothing() {
    if !can_fence() {
        return;
    }
    let prices = "prices = { input = 0, output = 1000 }";
    let (project, mock) = project(drafting(UNKIND, ""), prices);
    draft(&project, &["--dry-run", "--batch", "3"])
        .exits(0)
        .prints("2 requests")
        .prints("about $3.20");
    assert!(!project.path("drafted").exists());
    draft(&project, &["--tier", "other"]).exits(2).warns("no tier matches `other`");
    project.gatedrift(&["draft", "matrix.toml", "--out", "drafted"]).exits(2).warns("with --skill");
    project
        .gatedrift(&[&DRAFT[..4], &["--out", "other"]].concat())
        .exits(2)
        .warns("drafted does not exist");
    project.write("ship/SKILL.md", "---\ndescription: Ships.\n---\nA ship floats.\n");
    draft(&project, &[]).exits(2).warns("gives no order");
    assert!(mock.received().is_empty());
}

#[test]
fn the_plugins_skill_has_a_suite_whose_results_are_labelled_scripted() {
    if !can_fence() {
        return;
    }
    let project = Project::examples();
    project.gatedrift(&["run", "matrices/write-suite.toml"]).exits(0).prints("scripted");
}
