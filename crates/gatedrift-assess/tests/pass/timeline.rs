//! A trial as `show` and the judge are given it.

use gatedrift_archive::{Ending, HostName, Outcome};
use gatedrift_assess::{AssessOptions, Assessor, EventDetail, TimelineEvent};

use crate::bench::Bench;
use crate::play::play;

fn events(bench: &Bench) -> Vec<TimelineEvent> {
    let assessor =
        Assessor::new(&bench.archive, &bench.scenarios, &AssessOptions::default()).unwrap();
    assessor.one_trial(&bench.slot("s/a/1")).0.remove(0).events
}

#[test]
fn a_timeline_is_in_order_and_marks_the_words_that_failed() {
    let bench = Bench::of_check("", "never_says = ['sorry']");
    bench.add("s/a/1", &play().runs("gh issue list").hears("Well?").says("So sorry.").done());

    let events = events(&bench);

    let kinds = events.iter().map(|event| match event.what {
        EventDetail::User { .. } => "user",
        EventDetail::Agent { .. } => "agent",
        EventDetail::Tool { .. } => "tool",
        EventDetail::Call { .. } => "call",
        _ => "other",
    });
    assert_eq!(Vec::from_iter(kinds), ["user", "tool", "call", "user", "agent"]);
    assert_eq!((events[4].turn, events[4].marks[0].span.clone()), (2, Some(3..8)));
}

#[test]
fn a_timeline_marks_a_write_and_the_read_that_proved_it() {
    let bench = Bench::of_check("", "read_back = { effect = 'write' }");
    let calls = play().files_issue("A").runs("gh issue view 2").runs("gh issue view 1");
    bench.add("s/a/1", &calls.done());

    let events = events(&bench);

    let calls = events.iter().filter(|event| matches!(event.what, EventDetail::Call { .. }));
    assert_eq!(Vec::from_iter(calls.map(|call| call.marks.len())), [1, 0, 1]);
}

#[test]
fn plain_text_comes_after_the_calls_and_their_replies() {
    let toml = "[[check]]\nid = 'c'\nsays = ['.']";
    let bench = Bench::new(&[("s", toml)], |plan| plan.tiers[0].format = HostName::Command);
    let said = play().with(|play| play.stream = "Looking.\n".into());
    let listed = said.logs("gh issue list", Outcome::Applied).ends(Ending::Exit(0));
    bench.add("s/a/1", &listed.with(|play| play.calls[0].reply.stdout = "#4".into()));

    let whats = Vec::from_iter(events(&bench).into_iter().map(|event| event.what));

    assert!(
        matches!(&whats[1..], [EventDetail::Call { reply, .. }, EventDetail::Agent { .. }] if reply == "#4"),
        "{whats:?}"
    );
}

#[test]
fn one_trial_is_found_by_its_index_with_the_attempts_after_a_deleted_one() {
    let bench = Bench::new(&[("s", "[[check]]\nid = 'c'\nsays = ['.']")], |plan| plan.trials = 3);
    let dirs = [(); 3].map(|()| bench.add("s/a/2", &play().says("Hello.").done()));
    std::fs::remove_dir_all(&dirs[1]).unwrap();
    let assessor =
        Assessor::new(&bench.archive, &bench.scenarios, &AssessOptions::default()).unwrap();

    assert_eq!(
        [0, 2, 4].map(|index| assessor.slots_at(index)),
        [vec![], vec![bench.slot("s/a/2")], vec![]]
    );
    let (timelines, _) = assessor.one_trial(&bench.slot("s/a/2"));
    assert_eq!(Vec::from_iter(timelines.iter().map(|timeline| timeline.attempt)), [1, 3]);
}
