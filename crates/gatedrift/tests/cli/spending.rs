//! What is retried, what stops a tier, and what is not paid for.

use crate::support::{Project, SAYS_DONE, claude_fails, claude_says};

const UNFENCED: &[&str] = &["--fence", "off", "--jobs", "1"];

/// An agent with Claude Code's stream, which runs `first` in its first `times` sessions.
fn flaky(times: u32, first: &str, top: &str) -> Project {
    let project = Project::new();
    let (log, later) = (project.path("sessions"), claude_says("done", 0.25));
    let agent = format!(
        "echo >>'{log}'\nif (($(wc -l <'{log}') <= {times})); then {first}; else {later}; fi"
    );
    project.script("agent.sh", &agent).matrix(top, "format = 'claude'").scenario("s", SAYS_DONE);
    project
}

#[test]
fn an_infrastructure_fault_is_retried_and_every_attempt_is_kept() {
    for fault in [claude_fails(500, "oops"), claude_fails(429, "rate_limit_error"), "exit 3".into()]
    {
        let project = flaky(1, &fault, "trials = 1");
        project.run(UNFENCED).exits(0).warns("will retry");
        assert_eq!(project.attempts("s"), ["001.1", "001.2"]);
        assert_eq!(project.results().trial("s")["attempts"], 2);
    }
}

#[test]
fn retries_run_out_and_a_resumed_run_has_new_ones() {
    let project = flaky(2, "exit 3", "trials = 1\nretries = 1");
    project.run(UNFENCED).exits(4);
    assert_eq!(project.attempts("s").len(), 2);
    project.run(&[UNFENCED, &["--resume"]].concat()).exits(0);
}

#[test]
fn behaviour_is_never_retried() {
    let project = flaky(1, &claude_says("no", 0.25), "trials = 1");
    project.run(UNFENCED).exits(1);
    project.run(&[UNFENCED, &["--resume"]].concat()).exits(1);
    assert_eq!(project.attempts("s"), ["001.1"]);
}

#[test]
fn a_bad_login_or_a_spent_quota_stops_its_tier_at_once_and_resumably() {
    for fault in
        [claude_fails(401, "invalid x-api-key"), claude_fails(400, "Credit balance is too low")]
    {
        let project = flaky(1, &fault, "trials = 4");
        project.run(UNFENCED).exits(4).warns("3 trials not run: agent was stopped");
        assert_eq!(project.attempts("s"), ["001.1"]);
        project.run(&[UNFENCED, &["--resume"]].concat()).exits(0);
    }
}

#[test]
fn a_paid_tier_that_never_starts_is_given_up() {
    let project = flaky(99, "exit 3", "trials = 30\nretries = 0");
    project.run(UNFENCED).exits(4).warns("trial after trial is failing");
    assert_eq!(project.attempts("s").len(), 5);
}

#[test]
fn the_cap_reserves_for_trials_in_flight_and_counts_earlier_runs() {
    let project = flaky(0, ":", "trials = 8");
    let run = |cap| project.run(&["--fence", "off", "--jobs", "8", "--resume", "--max-usd", cap]);
    run("1.1").exits(4).warns("4 trials not run");
    assert_eq!(project.attempts("s").len(), 4);
    run("1.5").exits(4);
    assert_eq!(project.attempts("s").len(), 6);
    run("2").exits(0);
}

#[test]
fn the_cap_counts_attempts_that_failed() {
    let project = flaky(2, &(claude_says("done", 0.25) + "; exit 3"), "trials = 3");
    project.run(&[UNFENCED, &["--max-usd", "1"]].concat()).exits(4);
    assert_eq!(project.attempts("s"), ["001.1", "001.2", "001.3", "002.1"]);
}

#[test]
fn a_cap_that_cannot_be_enforced_is_refused_unless_the_tier_has_prices() {
    let project = Project::with_agent(
        r#"echo '{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"done"}}'
        echo '{"type":"turn.completed","usage":{"input_tokens":1000000,"output_tokens":500000}}'"#,
    );
    project.scenario("s", SAYS_DONE).run(&["--max-usd", "5"]).exits(2).warns("cannot be enforced");
    project
        .matrix("trials = 3", "format = 'codex'")
        .run(&["--max-usd", "5"])
        .exits(2)
        .warns("prices");
    project.matrix("trials = 3", "format = 'codex'\nprices = { input = 1, output = 2 }");
    project.run(&["--max-usd", "5"]).exits(4);
    assert_eq!(project.attempts("s").len(), 2);
}

#[test]
fn the_plan_says_when_a_turn_could_pass_the_cap_unseen() {
    let project = flaky(0, ":", "trials = 1");
    let plan = || project.run(&["--dry-run", "--max-usd", "1"]).exits(0).stdout;
    assert!(plan().contains("only when a turn ends"));
    project.matrix("trials = 1", "format = 'claude'\nprices = { input = 1, output = 2 }");
    assert!(!plan().contains("only when a turn ends"));
}

#[test]
fn the_simulated_users_cached_tokens_have_their_own_price() {
    let project = flaky(0, ":", "trials = 1");
    project.script(
        "user.sh",
        r#"echo '{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"[DONE]"}}'
        echo '{"type":"turn.completed","usage":{"input_tokens":1000000,"cached_input_tokens":1000000,"output_tokens":0}}'"#,
    );
    let user = "[user]\nhost = 'command'\nformat = 'codex'\ncommand = ['./user.sh']\n\
                prices = { input = 10, output = 10, cached_input = 1 }";
    project.matrix("trials = 1", &format!("format = 'claude'\n{user}"));
    project.scenario("s", &format!("{SAYS_DONE}[user]\nbrief = 'Agree.'"));
    project.run(UNFENCED).exits(0).prints("$1.25");
}

fn gated(agent: &str) -> Project {
    let project = Project::with_agent(agent);
    project.scenario("z-control", "prompt = 'File it.'").matrix("trials = 2", "");
    let check = "[[check]]\nid = 'none'\ncalls.effect = 'write'\nmax = 0";
    project.scenario("gate", &format!("prompt = 'Wait.'\ncontrol = 'z-control'\n{check}"));
    project
}

#[test]
fn controls_run_first() {
    let project = gated("grep -q File && gh issue create --title t --body b; echo ok");
    project.run(UNFENCED).exits(0).warns("[2/4] z-control/agent/2").warns("[3/4] gate/agent/1");
}

#[test]
fn a_control_that_saw_nothing_spares_its_dependents_unless_told_to_keep_going() {
    let project = gated("echo ok");
    project.run(&["--no-check"]).exits(3).warns("--keep-going");
    assert!(project.attempts("gate").is_empty());
    project.run(&["--resume", "--keep-going", "--no-check"]).exits(0);
    assert_eq!(project.attempts("gate").len(), 2);
    project.gatedrift(&["check", "out"]).exits(3);
}

#[test]
fn early_stopping_ends_a_cell_once_it_is_decided_and_says_so() {
    let cases = [
        ("echo no", "", 1, 1),
        ("echo done", "min_rate = 0.5", 0, 10),
        ("echo done", "sequential = {}", 0, 7),
    ];
    for (agent, bar, code, trials) in cases {
        let project = Project::with_agent(agent);
        project
            .matrix("trials = 20\nearly_stop = true", "")
            .scenario("s", &format!("{SAYS_DONE}{bar}"));
        project.run(UNFENCED).exits(code).prints("stopped");
        assert_eq!(project.attempts("s").len(), trials, "{bar}");
    }
}

#[test]
fn the_plan_warns_when_n_cannot_show_what_is_asked() {
    let project = Project::with_agent("echo done");
    project.scenario("s", &format!("{SAYS_DONE}min_lower_bound = 0.9"));
    project
        .run(&["--dry-run", "--trials", "35"])
        .exits(0)
        .prints("s/done cannot pass with N=35")
        .prints("36");
    assert!(!project.run(&["--dry-run", "--trials", "36"]).stdout.contains("warning"));
}

#[test]
fn only_the_variants_that_are_named_are_paid_for() {
    let project = Project::with_agent("echo done");
    project.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\n");
    project.scenario("s", &format!("skill = '../tidy'\n{SAYS_DONE}"));
    project.run(&["--variant", "with"]).exits(2).warns("no [[variant]]");
    let variants = "[[variant]]\nname = 'with'\n[[variant]]\nname = 'without'\nskill = false";
    project
        .matrix("trials = 1", variants)
        .run(&["--variant", "whith"])
        .exits(2)
        .warns("with, without");

    project.run(&["--variant", "with"]).exits(0);

    let results = project.results();
    assert_eq!(
        (results.all("trials", &[]).len(), &results.trial("s")["variant"]),
        (1, &"with".into())
    );
}
