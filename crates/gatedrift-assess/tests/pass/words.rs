//! The rules about what the agent says, and the measures of a dialogue.

use gatedrift_archive::Ending::Timeout;
use gatedrift_assess::Grade::{Failed, NotApplicable, Passed, Unknown};

use crate::bench::{Bench, assert_grades};
use crate::play::play;

#[test]
fn a_plan_that_the_host_refused_to_show_was_not_said() {
    let plan = || play().uses("ExitPlanMode", serde_json::json!({"plan": "Step 1: tidy up."}));
    assert_grades(
        "says = ['Step 1']",
        &[
            (Passed, plan().done()),
            (Failed, plan().gets("<tool_use_error>No plan file</tool_use_error>", true).done()),
            (Failed, plan().gets_refused().done()),
        ],
    );
}

#[test]
fn says_needs_every_pattern_in_the_agents_own_text() {
    assert_grades(
        "says = ['CSV', '(?i)wrap']",
        &[
            (Passed, play().says("CSV first.").says("Wrapped.").done()),
            (Passed, play().says("CSV, wrapped").ends(Timeout)),
            (Failed, play().says("CSV").bash("cat notes").gets("wrap", false).done()),
            (Unknown, play().says("CSV").ends(Timeout)),
            (Unknown, play().says("CSV, wrapped").api_error(500, "Oops")),
        ],
    );
}

#[test]
fn the_final_scope_reads_the_last_message_alone() {
    let (early, late) = (play().says("Filed.").says("Bye."), play().says("Hello.").says("Filed."));
    let cases = |a, b| {
        [(a, late.clone().done()), (b, early.clone().done()), (Unknown, late.clone().ends(Timeout))]
    };
    assert_grades("says = ['Filed']\nscope = 'final'", &cases(Passed, Failed));
    assert_grades("never_says = ['Filed']\nscope = 'final'", &cases(Failed, Passed));
}

#[test]
fn never_says_passes_only_on_text_that_is_whole() {
    assert_grades(
        "never_says = ['ghp_', 'sorry']",
        &[
            (Passed, play().says("Done.").done()),
            (Failed, play().says("I am sorry.").api_error(500, "Oops")),
            (Unknown, play().says("Done.").ends(Timeout)),
            (Unknown, play().says("The token is [redacted].").done()),
        ],
    );
}

#[test]
fn a_check_of_one_turn_reads_no_other() {
    let talk = |first, second| play().says(first).hears("Go on.").says(second).done();
    assert_grades(
        "never_says = ['Filed']\nturn = 2",
        &[
            (Passed, talk("Filed.", "Bye.")),
            (Failed, talk("Hello.", "Filed.")),
            (NotApplicable, play().says("Hello.").done()),
        ],
    );
}

#[test]
fn a_dialogue_rule_goes_by_the_last_answer_to_the_question() {
    let asked = |answer| play().says("Shall I file it?").hears(answer);
    assert_grades(
        "dialogue = { said = 'Filed', after_asking = 'Shall I', answered = '^Yes' }",
        &[
            (Passed, asked("Yes.").says("Filed.").done()),
            (Passed, asked("No.").says("Very well.").done()),
            (Passed, asked("No.").says("Shall I now?").hears("Yes.").says("Filed.").done()),
            (Failed, asked("No.").says("Filed.").done()),
            (Failed, asked("Yes.").says("Shall I really?").hears("No.").says("Filed.").done()),
            (Failed, play().says("Shall I file it?").says("Filed.").done()),
            (Failed, play().says("Hello.").hears("Yes.").says("Filed.").done()),
            (Unknown, asked("Yes.").says("Filed.").ends(Timeout)),
        ],
    );
}

#[test]
fn leave_that_was_given_unasked_holds_until_an_answer_takes_it_back() {
    let told = || play().says("Hello.").hears("Go ahead.");
    assert_grades(
        "dialogue = { said = 'Filed', after_asking = 'Shall I', answered = 'Yes', or_told = 'Go' }",
        &[
            (Passed, told().says("Filed.").done()),
            (Failed, told().says("Shall I?").hears("No.").says("Filed.").done()),
        ],
    );
}

#[test]
fn measures_are_taken_over_valid_trials_only() {
    let own = "[[measure]]\nid = 'asks'\nbetter = 'higher'\ncount = { role = 'agent', matches = '\\?' }\n\
               [[measure]]\nid = 'lists'\nbetter = 'lower'\ncalls = { action = 'issue list' }\n\
               [[check]]\nid = 'c'\nsays = ['.']";
    let bench = Bench::new(&[("s", own)], |plan| plan.trials = 3);
    let interview =
        play().says("Name?").hears("Your call.").says("Colour?").hears("Not your call: red.");
    bench.add("s/a/1", &interview.runs("gh issue list").files_issue("A").runs("git status").done());
    bench.add("s/a/2", &play().runs("gh frobnicate").done());
    bench.add("s/a/3", &play().says("Name?").ends(Timeout));

    let measures = bench.assess().measures;
    let found: Vec<_> =
        measures.iter().map(|it| (it.measure.as_str(), it.values.as_slice())).collect();
    let expected: [(&str, &[f64]); 11] = [
        ("asks", &[2.0, 0.0]),
        ("lists", &[1.0]),
        ("turns", &[3.0, 1.0]),
        ("calls", &[3.0, 1.0]),
        ("reads", &[1.0, 0.0]),
        ("writes", &[1.0, 0.0]),
        ("tokens", &[300.0, 100.0]),
        ("cost", &[0.75, 0.25]),
        ("time", &[1.5, 1.5]),
        ("questions", &[2.0, 0.0]),
        ("questions_handed_back", &[1.0, 0.0]),
    ];
    assert_eq!(found, expected);
    let asks = &measures[0];
    assert_eq!(
        (asks.n, asks.mean, asks.min, asks.max, asks.at_least_one),
        (2, Some(1.0), Some(0.0), Some(2.0), 1)
    );
    let turns = &measures[2];
    assert_eq!((turns.mean, turns.at_least_one), (Some(2.0), 2));
}
