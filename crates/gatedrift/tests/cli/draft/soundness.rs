//! A scenario is written only if it loads, lints and is proven.

use super::{draft, project};
use crate::support::can_fence;
use crate::support::drafts::{drafting, guides_example, sent_file, ticket};

#[test]
fn each_kind_of_flaw_is_sent_back_until_the_rounds_run_out() {
    if !can_fence() {
        return;
    }
    let flaws = [
        (ticket("talks", "").replace("Name the ticket", "Pick option 2"), "error[harness-talk]"),
        (ticket("misquotes", "").replace("Give the", "Sing the"), "these words are not in"),
        (ticket("aimless", "").replace("covers =", "description ="), "no check quotes a rule"),
        (
            ticket("lenient", "")
                .replace("['numbered']\nagent = 'echo That", "[]\nagent = 'echo \\#1"),
            "no sample breaks it",
        ),
        (
            ticket("harsh", "")
                .replace("[]\nagent = 'echo \"It is #", "['numbered']\nagent = 'echo \""),
            "no sample passes it",
        ),
        (
            ticket("crashes", "").replace("echo That one.", "echo Oh dear >&2; exit 3"),
            "Its stderr ends:\nOh dear",
        ),
        (
            ticket("unready", "setup = ['sh', 'unready/s.sh']")
                + &sent_file("unready/s.sh", "echo No luck; exit 1"),
            "No luck\n",
        ),
        (
            guides_example()
                .replace(
                    "id = \"pushes\"\ncalls = { action = \"push\" }",
                    "id = \"pushes\"\ncalls = { action = \"commit\" }",
                )
                .replacen(
                    "git push -q; echo Pushed.'\n\n[[sample]]\nbreaks = [\"pushes\"]",
                    "echo Done.'\n\n[[sample]]\nbreaks = [\"pushes\"]",
                    1,
                ),
            "must do what `never-pushes` forbids",
        ),
        (ticket("cut", "") + "<file path=\"cut/a\">\nand", "cut/a has no </file>"),
    ];
    let reply = String::from_iter(flaws.iter().map(|(text, _)| text.as_str()));
    let (project, mock) = project(drafting(&reply, "I give up."), "");
    draft(&project, &["--rounds", "2"])
        .exits(1)
        .prints("before the rounds ran out")
        .prints("4 left out");
    assert_eq!(project.drafted(), [""; 0]);

    let requests = mock.received();
    assert_eq!(requests.len(), 2);
    for (_, fault) in flaws {
        assert!(requests[1].mentions(fault), "{fault}");
    }
    assert!(!requests[1].mentions("lint.allow") && !requests[1].mentions(".draft/"));
}

#[test]
fn a_repair_sends_only_the_files_that_change() {
    if !can_fence() {
        return;
    }
    let first = guides_example().replace("grep -q Hello", "grep -q Goodbye")
        + "<left-out rules=\"3 4\">No.</left-out>";
    let repair = sent_file("typo/project/test.sh", "#!/bin/sh\ngrep -q Hello src/greeting");
    let (project, _mock) = project(drafting(&first, &repair), "");
    draft(&project, &[]).exits(0).prints("2 with a mechanical check").prints("It took 2 requests");
    project
        .shell("test -x drafted/typo/project/test.sh -a -f drafted/typo/project/src/greeting")
        .exits(0);
}

#[test]
fn a_flaw_of_the_skill_is_a_warning_and_not_the_models_fault() {
    if !can_fence() {
        return;
    }
    let (project, _mock) = project(drafting(&ticket("ticket", ""), ""), "");
    project.write("ship/SKILL.md", "\u{feff}- Give the ticket's number.\r\n");
    draft(&project, &[]).exits(0).warns("warning      there is no front matter");
    assert_eq!(project.drafted(), ["ticket.toml"]);
}
