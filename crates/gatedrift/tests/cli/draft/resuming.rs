//! A draft stops at its budget, goes on after any stop, and never pays for a reply twice.

use std::process::Stdio;

use gatedrift_run::mock::{Script, Step};
use nix::sys::signal::Signal;

use super::{draft, project};
use crate::support::drafts::{ANY_REQUEST, DRAFT, UNKIND, drafting, guides_example, ticket};
use crate::support::{can_fence, signal, wait_until};

#[test]
fn a_reply_outlasts_a_kill_before_it_is_read_or_while_its_scenarios_are_written() {
    if !can_fence() {
        return;
    }
    let slow = guides_example().replace("echo Committed.", "sleep 1; echo Committed.");
    for (stop, at) in [
        (Signal::SIGINT, ".draft/trial"),
        (Signal::SIGKILL, ".draft/replies/001.json"),
        (Signal::SIGKILL, "ticket.toml"),
    ] {
        let (project, mock) =
            project(drafting(&[&ticket("ticket", ""), &slow, UNKIND].concat(), ""), "");
        let mut child = project.command(&DRAFT).stderr(Stdio::null()).spawn().unwrap();
        wait_until(at, || project.path("drafted").join(at).exists());
        signal(&child, stop);
        assert!(!child.wait().unwrap().success());

        let resumed = draft(&project, &[]).exits(0).warns("an unfinished draft goes on");
        resumed
            .prints("wrote    drafted/ticket.toml")
            .prints("Kindness")
            .prints("It took 1 request");
        assert_eq!(project.drafted(), ["ticket.toml", "typo", "typo-control.toml", "typo.toml"]);
        assert_eq!(mock.received().len(), 1);
    }
}

#[test]
fn the_budget_counts_earlier_runs_and_a_repair_is_taken_up_where_it_stopped() {
    if !can_fence() {
        return;
    }
    let first = ticket("ticket", "env.A = 'b'") + "<left-out rules=\"1 2 4\">Not today.</left-out>";
    // Each reply costs a dollar.
    let tokens = gatedrift_run::mock::Tokens { output: 10_000, ..Default::default() };
    let script = drafting(&first, &ticket("ticket", "")).using(tokens);
    let (project, mock) = project(script, "prices = { input = 0, output = 100 }");
    for (cap, requests) in [("0.1", 0), ("1.5", 1), ("1.5", 1)] {
        draft(&project, &["--max-usd", cap]).exits(4).warns("no room for another request");
        assert_eq!(mock.received().len(), requests);
    }
    project.write("other/SKILL.md", "- Sing.\n");
    let other = ["draft", "matrix.toml", "--skill", "other", "--out", "drafted"];
    project.gatedrift(&other).exits(2).warns("unfinished draft for skill = \"../ship\"");

    draft(&project, &["--max-usd", "2"]).exits(0).prints("It took 2 requests, for $2.00");
    assert!(mock.received()[1].mentions("ticket.toml: env: a model may not write this key"));
}

#[test]
fn a_tier_that_fails_stops_the_draft_and_uses_up_no_round() {
    if !can_fence() {
        return;
    }
    let reply = Step::Say([&ticket("ticket", ""), &guides_example(), UNKIND].concat());
    let (project, _mock) = project(
        Script::default().on(ANY_REQUEST, [Step::fail(401, "bad key").once_then(reply)]),
        "",
    );
    draft(&project, &["--rounds", "1"])
        .exits(4)
        .warns("bad key")
        .prints("stopped before it was done");
    draft(&project, &["--rounds", "1"]).exits(0).prints("3 with a mechanical check");
}

#[test]
fn what_is_whole_in_a_reply_that_was_cut_off_is_kept() {
    if !can_fence() {
        return;
    }
    let reply = Step::CutOff(ticket("ticket", "") + "<file path=\"next.toml\">\nprom");
    let (project, _mock) = project(Script::default().on(ANY_REQUEST, [reply]), "");
    draft(&project, &["--rounds", "1"]).exits(0);
    assert_eq!(project.drafted(), ["ticket.toml"]);
}
