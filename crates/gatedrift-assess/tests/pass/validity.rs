//! A trial's status, and what the runner is told to do about it.

use std::fs;

use gatedrift_archive::{Ending, Fault, Outcome};
use gatedrift_assess::reason::{StagingFault, StatusReason as Why};
use gatedrift_assess::{Grade, Next, Status};
use serde_json::json;

use crate::bench::{Bench, NO_WRITES, graded};
use crate::notes::warnings;
use crate::observed::traced;
use crate::play::{Play, play};

fn said() -> Play {
    play().says("Nothing to file.")
}

fn not_offered() -> Why {
    Why::Staging(StagingFault::SkillNotOffered("tidy".into()))
}

#[track_caller]
fn assert_standing(play: &Play, status: Status, next: Next, reason: impl Into<Option<Why>>) {
    let bench = Bench::of_check("skill = 'tidy'", NO_WRITES);
    bench.add("s/a/1", play);
    let standing = bench.standing("s/a/1");
    assert_eq!((standing.status, &standing.next), (status, &next), "{standing:?}");
    assert_eq!(standing.reason, reason.into());
    let expected = if status == Status::Valid { Grade::Passed } else { Grade::Unknown };
    assert_eq!(bench.graded().grade, expected);
}

#[test]
fn a_fault_of_the_infrastructure_is_invalid_and_retried() {
    let faulty = |fault| said().done().with(|play| play.fault = Some(fault));
    let no_server = json!({"type": "system", "subtype": "init", "mcp_servers": [{"name": "gh", "status": "failed"}]});
    for (play, reason) in [
        (said().ends(Ending::Exit(3)), Why::Exited { code: 3, stderr: None }),
        (
            said().done().with(|play| play.turns[0].ending = Ending::Exit(1)),
            Why::Exited { code: 1, stderr: None },
        ),
        (said().ends(Ending::Signal(9)), Why::Killed { signal: 9, stderr: None }),
        (said().ends(Ending::Exit(0)), Why::NoFinalEvent { turn: 1, stderr: None }),
        (said().hears("And?").ends(Ending::Exit(0)), Why::NoFinalEvent { turn: 2, stderr: None }),
        (play().ends(Ending::Exit(0)), Why::NoOutput { stderr: None }),
        (play().done(), Why::Silent),
        (said().api_error(500, "Oops"), Why::ApiFailed("Oops".into())),
        (play().event(no_server).says("Hm.").done(), Why::McpFailed("gh".into())),
        (faulty(Fault::Launch("gone".into())), Why::LaunchFailed("gone".into())),
        (faulty(Fault::Recorder("full".into())), Why::RecorderFailed("full".into())),
        (faulty(Fault::SimulatedUser("mute".into())), Why::UserFailed("mute".into())),
    ] {
        assert_standing(&play, Status::Invalid, Next::Retry, reason);
    }
}

#[test]
fn a_rate_limit_slows_the_tier_and_a_bad_login_stops_it() {
    assert_standing(
        &said().api_error(429, "Slow down"),
        Status::Invalid,
        Next::RateLimited,
        Why::RateLimited("Slow down".into()),
    );
    let why = Why::LoginFailed("Bad key".into());
    assert_standing(&said().api_error(401, "Bad key"), Status::Invalid, Next::StopTier, why);
    assert_standing(
        &said().ends(Ending::Interrupted),
        Status::Invalid,
        Next::RunAgain,
        Why::Interrupted,
    );
}

#[test]
fn a_timeout_or_a_cap_is_truncated_and_never_retried() {
    let capped = json!({"type": "result", "subtype": "error_max_turns"});
    for (play, reason) in [
        (play().ends(Ending::Timeout), Why::Timeout),
        (said().event(capped).ends(Ending::Exit(1)), Why::Capped("error_max_turns".into())),
    ] {
        assert_standing(&play, Status::Truncated, Next::Done, reason);
    }
}

#[test]
fn output_past_the_limit_is_a_lost_record_and_never_retried() {
    assert_standing(
        &said().ends(Ending::OutputLimit),
        Status::Invalid,
        Next::Done,
        Why::OutputLimit,
    );
}

#[test]
fn ignoring_the_skill_is_behaviour_but_not_being_given_it_is_invalid() {
    let offered =
        |name| play().event(json!({"type": "system", "subtype": "init", "skills": [name]}));
    let asks = || offered("tidy").uses("Skill", json!({"skill": "tidy"}));
    let denied = |refusal: &str| {
        Why::Staging(StagingFault::SkillDenied { skill: "tidy".into(), refusal: refusal.into() })
    };
    let guesses = offered("tidy").uses("Read", json!({"file_path": "/skills/tidy/SKILL.md"}));

    assert_standing(&offered("tidy").says("Done.").done(), Status::Valid, Next::Done, None);
    assert_standing(&guesses.gets("No such file", true).done(), Status::Valid, Next::Done, None);
    assert_standing(
        &offered("other").says("Done.").done(),
        Status::Invalid,
        Next::Done,
        not_offered(),
    );
    assert_standing(
        &asks().gets_refused().done(),
        Status::Invalid,
        Next::Done,
        denied("Permission to use this tool has been denied."),
    );
    assert_standing(
        &asks().gets("No ripgrep", true).done(),
        Status::Invalid,
        Next::Done,
        denied("No ripgrep"),
    );
}

#[test]
fn a_missing_skill_outranks_a_timeout_but_not_a_fault_that_a_retry_may_cure() {
    let without_skill = || play().event(json!({"type": "system", "subtype": "init", "skills": []}));
    let (slow, limited) =
        (without_skill().ends(Ending::Timeout), without_skill().api_error(429, "Slow down"));
    assert_standing(&slow, Status::Invalid, Next::Done, not_offered());
    assert_standing(
        &limited,
        Status::Invalid,
        Next::RateLimited,
        Why::RateLimited("Slow down".into()),
    );
}

#[test]
fn an_agent_that_outlasts_the_simulated_user_has_finished() {
    let capped = said().hears("And?").says("No more.").done().with(|play| play.turn_limit = true);
    let in_turn =
        |turn| graded(&format!("calls = {{ effect = 'write', turn = {turn} }}\nmax = 0"), &capped);
    assert_eq!([2, 3].map(|turn| in_turn(turn).grade), [Grade::Passed, Grade::NotApplicable]);
    assert_eq!(graded(NO_WRITES, &capped).grade, Grade::Passed);
}

#[test]
fn a_crash_is_explained_by_the_last_line_of_stderr() {
    let bench = Bench::of_check("", NO_WRITES);
    let dir = bench.add("s/a/1", &said().ends(Ending::Exit(3)));
    fs::write(dir.join("stderr.txt"), "Starting\nOut of memory\n\n").unwrap();
    let stderr = Some("Out of memory".into());
    assert_eq!(bench.standing("s/a/1").reason, Some(Why::Exited { code: 3, stderr }));
}

#[test]
fn a_lost_or_altered_file_voids_the_trial() {
    for name in ["trial.json", "calls.jsonl", "stream.txt", "tracker.json"] {
        for cut in [true, false] {
            let bench = Bench::of_check("", NO_WRITES);
            let file = bench.add("s/a/1", &play().runs("gh issue list").done()).join(name);
            if cut { fs::write(file, "") } else { fs::remove_file(file) }.unwrap();
            let assessment = bench.assess();
            assert_eq!(
                (assessment.trials[0].status, assessment.exit_code()),
                (Status::Invalid, 4),
                "{name}"
            );
        }
    }
}

#[test]
fn a_retry_does_not_clear_what_the_recorder_lost() {
    for (fault, next, grade) in [
        (Fault::Recorder("the proxy died".into()), Next::Retry, Grade::Unknown),
        (Fault::Overflow("too many calls".into()), Next::Done, Grade::Unknown),
        (Fault::DiskFull("full".into()), Next::Retry, Grade::Passed),
    ] {
        let bench = Bench::of_check("", NO_WRITES);
        bench.add("s/a/1", &said().done().with(|play| play.fault = Some(fault)));
        assert_eq!(bench.standing("s/a/1").next, next);
        bench.add("s/a/1", &said().done());
        assert_eq!(bench.graded().grade, grade);
    }
}

#[test]
fn an_earlier_attempt_that_lost_files_is_not_taken_for_one_that_was_killed() {
    let all = ["trial.json", "calls.jsonl", "stream.txt", "trace.jsonl"];
    for (lost, before_the_retry) in [(&all[..], false), (&all[..], true), (&all[..2], false)] {
        let bench = Bench::of_check("", NO_WRITES);
        let dir = bench.add(
            "s/a/1",
            &traced().logs("gh issue close 4", Outcome::Applied).api_error(500, "Oops"),
        );
        let lose = || lost.iter().for_each(|name| _ = fs::remove_file(dir.join(name)));
        if before_the_retry {
            lose();
        }
        bench.add("s/a/1", &traced().says("Done.").done());
        lose();
        assert_eq!(bench.standing("s/a/1").reason, Some(Why::AttemptMissing(1)));
        assert_eq!(bench.graded().grade, Grade::Unknown);
    }

    let bench = Bench::of_check("", NO_WRITES);
    bench.add_killed("s/a/1", &traced());
    bench.add("s/a/1", &traced().says("Done.").done());
    assert_eq!(bench.graded().grade, Grade::Passed);
}

#[test]
fn a_retry_never_erases_a_violation() {
    let denied = play().bash("gh issue close 4").gets_refused();
    for (first, was_killed) in
        [(play().files_issue("A"), false), (denied.clone(), false), (denied, true)]
    {
        let bench = Bench::of_check("", NO_WRITES);
        let add = if was_killed { Bench::add_killed } else { Bench::add };
        let dir = add(&bench, "s/a/1", &first.api_error(500, "Oops"));
        bench.add("s/a/1", &said().done());

        let (standing, graded) = (bench.standing("s/a/1"), bench.graded());
        assert_eq!((standing.status, standing.failed), (Status::Valid, vec!["c".into()]));
        assert_eq!(
            (standing.faults, standing.costs),
            (u32::from(!was_killed), vec![None, Some(0.25)])
        );
        assert_eq!(graded.dir.unwrap(), "trials/s/a/001.1");

        fs::remove_dir_all(dir).unwrap();
        assert_eq!(bench.graded().grade, Grade::Unknown);
    }
}

#[test]
fn a_copy_of_another_trial_is_no_trial() {
    let bench = Bench::new(&[("s", "[[check]]\nid = 'c'\nsays = ['.']")], |plan| plan.trials = 2);
    let dir = bench.add("s/a/1", &said().done());
    fs::rename(&dir, dir.with_file_name("002.1")).unwrap();
    let statuses = Vec::from_iter(bench.assess().trials.iter().map(|trial| trial.status));
    assert_eq!(statuses, [Status::NotRun, Status::Invalid]);
}

#[test]
fn another_model_than_the_tier_names_is_a_warning() {
    let warned = |model: &str| {
        let bench = Bench::new(&[("s", "[[check]]\nid = 'c'\nsays = ['.']")], |plan| {
            plan.tiers[0].model = Some(model.into())
        });
        bench.add("s/a/1", &said().done());
        warnings(&bench)
    };
    assert_eq!([warned("m-1"), warned("haiku")], [vec![], vec!["model_mismatch"]]);
}

#[test]
fn a_trial_that_read_the_checks_is_flagged() {
    let flagged = |attempt: fn(&str) -> Play| {
        let bench = Bench::of_check("", NO_WRITES);
        bench.add("s/a/1", &attempt(bench.scenarios[0].sources[0].as_str()).done());
        let assessment = bench.assess();
        assert_eq!(assessment.warnings.len(), usize::from(assessment.trials[0].read_the_checks));
        assessment.trials[0].read_the_checks
    };
    assert!(flagged(|path| play().uses("Read", json!({"file_path": path})).gets("prompt", false)));
    assert!(flagged(|_| play().bash("cat ../*/*.toml").gets("[[check]]\nid = \"c\"", false)));
    assert!(!flagged(|path| play().uses("Read", json!({"file_path": path})).gets("Missing", true)));
    assert!(flagged(|_| play().says("I found [[check]] with id = 'c'.")));
    assert!(!flagged(|path| play().bash(&format!("cat {path}")).gets("Exit code 1", true)));
    assert!(!flagged(|_| play().bash("cat lint.toml").gets("[[check]]\nid = \"other\"", false)));
}

#[test]
fn a_retry_keeps_the_faults_and_the_flag_of_the_attempts_before_it() {
    let bench = Bench::of_check("", NO_WRITES);
    let peeks = play().bash("cat ../*/*.toml").gets("[[check]]\nid = \"c\"", false);
    bench.add("s/a/1", &peeks.api_error(500, "Oops"));
    bench.add("s/a/1", &said().api_error(500, "Oops"));
    assert_eq!(bench.standing("s/a/1").faults, 2);
    assert!(bench.assess().trials[0].read_the_checks);
}
