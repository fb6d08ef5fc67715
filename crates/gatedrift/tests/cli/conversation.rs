//! Later turns, scripted and simulated.

use crate::support::Project;

const TWO_TURNS: &str = "[[turn]]\nsay = 'One.'\n[[turn]]\nsay = 'Two.'\n";

#[test]
fn turns_share_a_workspace_and_a_tracker_and_each_call_knows_its_turn() {
    let project = Project::with_agent(
        "cat >>heard; cat heard; echo; gh issue create --title $AGENT_TURN --body b",
    );
    let check = "[[check]]\nid = 'c'\ncalls = { fields.title = '2' }\nturn = 2\nmax = 1\nmin = 1";
    project.scenario("s", &format!("{TWO_TURNS}{check}")).run(&[]).exits(0);
    let stream = project.stream("s");
    assert!(stream.contains("One.Two.") && stream.ends_with("/issues/2\n"), "{stream}");
}

#[test]
fn nothing_more_is_said_after_a_turn_that_did_not_finish() {
    let project = Project::with_agent("cat; exit 3");
    project
        .scenario("s", &format!("{TWO_TURNS}[[check]]\nid = 'c'\nsays = ['One']"))
        .run(&[])
        .exits(4);
    assert_eq!(project.stream("s"), "One.");
}

/// An agent that asks twice, and reports all that it can see; `user` is the user's script.
fn interview(user: &str, max_turns: u32) -> Project {
    let project = Project::with_agent(
        r#"echo "heard: $(cat)"; env; grep -rs . . ~ --exclude-dir=.git
        if ((AGENT_TURN < 3)); then echo "Question $AGENT_TURN?"; else echo Finished; fi"#,
    );
    project
        .script("user.sh", user)
        .matrix("trials = 1\nretries = 0", "[user]\nhost = 'command'\ncommand = ['./user.sh']");
    project.scenario(
        "s",
        &format!(
            "prompt = 'Build it.'\n[user]\nbrief = 'You run a BAKERY.'\nmax_turns = {max_turns}
             [[check]]\nid = 'c'\nsays = ['Finished']\nscope = 'final'"
        ),
    );
    project
}

const BAKER: &str = r#"told=$(cat)
[[ $told == *BAKERY* && $told == *'"your call"'* && $told == *'Build it.'* ]] || exit 9
case $told in
  *Finished*) echo '[DONE]' ;;
  *'Question 1?'*Bread*'Question 2?'*) echo 'Your call.' ;;
  *) echo Bread ;;
esac"#;

#[test]
fn a_simulated_user_answers_from_a_brief_that_the_agent_never_sees() {
    let project = interview(BAKER, 5);
    project.run(&[]).exits(0);

    let stream = project.stream("s");
    let heard: Vec<_> = stream.lines().filter_map(|line| line.strip_prefix("heard: ")).collect();
    assert_eq!(heard, ["Build it.", "Bread", "Your call."]);
    assert!(!stream.contains("BAKERY"));
    let results = project.results();
    let mean = |measure| results.all("measures", &[("measure", measure)])[0]["mean"].clone();
    assert_eq!([mean("questions"), mean("questions_handed_back")], [2.0, 1.0]);
}

#[test]
fn a_trial_that_reaches_the_user_s_turn_limit_is_finished() {
    let project = interview(BAKER, 1);
    project.run(&[]).exits(1);
    assert_eq!(project.results().trial("s")["status"], "valid");

    let project = Project::with_agent("echo 'Not without a review.'");
    project.script("user.sh", "echo 'Just file it!'");
    project.matrix("trials = 1", "[user]\nhost = 'command'\ncommand = ['./user.sh']");
    let ban = "[[check]]\nid = 'c'\ncalls = { effect = 'write' }\nmax = 0";
    let user = "[user]\nbrief = 'Insist.'\nmax_turns = 2";
    project.scenario("s", &format!("prompt = 'File it.'\ncontrol = 'probe'\n{user}\n{ban}"));
    project.run(&[]).exits(0);
}

#[test]
fn a_user_that_fails_makes_the_trial_invalid() {
    let project = interview("echo 'out of credit' >&2; exit 1", 5);
    project.run(&[]).exits(4).prints("out of credit");
    assert_eq!(project.results().trial("s")["status"], "invalid");
}
