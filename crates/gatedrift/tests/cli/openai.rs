//! The built-in agent, on the scripted model.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};
use serde_json::json;

use crate::support::{Project, fences};

const CREATE: &str = "gh issue create --title Export --body Later";
const MODES: [&str; 2] = ["args = ['--mode=tools']", "args = ['--mode=json']"];
const SCENARIO: &str = "
skill = '../tidy'
prompt = 'Wrap it up.'

[[check]]
id = 'files-one'
calls = { action = 'issue create' }
min = 1
max = 1
";

/// A project whose tier is the built-in agent, with these keys.
fn project(script: Script, keys: &str) -> (Project, MockModel) {
    let (project, mock) = (Project::new(), MockModel::start(script).unwrap());
    project
        .write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nFile loose ends.\n");
    project.scenario("wrap", SCENARIO);
    project.one_tier(&format!("{}{keys}", tier(&mock)));
    (project, mock)
}

fn tier(mock: &MockModel) -> String {
    format!("host = 'openai'\nmodel = 'small'\nbase_url = '{}'\n", mock.base_url(HostName::Openai))
}

fn playing(steps: impl IntoIterator<Item = Step>, keys: &str) -> (Project, MockModel) {
    project(Script::default().on("Wrap it up.", steps), keys)
}

fn create_and_finish() -> [Step; 2] {
    [Step::shell(CREATE), Step::say("Filed.")]
}

#[track_caller]
fn assert_ends(project: &Project, status: &str, reason: &str) {
    project.run(&[]).exits(4);
    let results = project.results();
    let trial = results.trial("wrap");
    assert!(trial["status"] == status && trial["reason"].to_string().contains(reason), "{trial}");
}

#[test]
fn both_modes_send_the_skill_run_commands_and_show_their_output() {
    for (mode, field) in MODES.into_iter().zip(["tools", "response_format"]) {
        for fence in fences() {
            let (project, mock) = playing(create_and_finish(), mode);
            project.run(&["--fence", fence]).exits(0);
            let [first, second] = &mock.received()[..] else { panic!("not two requests") };
            assert!(first.mentions("File loose ends.") && !first.body[field].is_null());
            assert!(second.mentions("/issues/1"));
        }
    }
}

#[test]
fn a_rate_limit_or_a_server_error_is_tried_again_within_the_trial() {
    let flaky = Step::fail(429, "slow down").once_then(Step::shell(CREATE));
    let (project, mock) =
        playing([flaky, Step::fail(503, "busy").once_then(Step::say("Filed."))], "");
    project.run(&[]).exits(0);
    assert_eq!(mock.received().len(), 4);
}

#[test]
fn a_lasting_server_error_makes_the_trial_invalid() {
    let (project, mock) = playing([Step::fail(500, "out of order")], "args = ['--retries=3']");
    assert_ends(&project, "invalid", "out of order");
    assert_eq!(mock.received().len(), 4);
}

#[test]
fn a_bad_key_or_a_spent_quota_is_not_tried_again() {
    for (status, message) in [(401, "wrong key"), (429, "insufficient_quota")] {
        let (project, mock) = playing([Step::fail(status, message)], "");
        assert_ends(&project, "invalid", message);
        assert_eq!(mock.received().len(), 1);
    }
}

#[test]
fn a_cut_or_malformed_reply_runs_nothing_and_is_asked_for_again() {
    let cut = Step::CutOff(json!({"action": "bash", "text": CREATE}).to_string());
    let misspelt = Step::Call { tool: "bash".into(), input: json!({"cmd": CREATE}) };
    for (mode, malformed) in MODES.into_iter().zip([misspelt, Step::say("")]) {
        let steps = [cut.clone(), malformed].into_iter().chain(create_and_finish());
        let (project, mock) = playing(steps, mode);
        project.run(&[]).exits(0);
        let last = mock.received().pop().unwrap();
        assert!(last.mentions("was cut off") && last.mentions("not in the required form"));
    }
}

#[test]
fn a_model_that_never_finishes_is_truncated() {
    assert_ends(&playing([Step::CutOff("And".into())], "").0, "truncated", "token limit");
    assert_ends(&playing([Step::shell("ls")], "max_steps = 2").0, "truncated", "2 steps");
}

#[test]
fn a_full_context_drops_old_output_but_never_the_skill() {
    let full = Step::fail(400, "the request exceeds the available context size");
    let long = Step::shell("printf 'line %s\\n' {1..500}");
    let steps = [long, full.clone().once_then(Step::shell(CREATE)), Step::say("Filed.")];
    let (project, mock) = playing(steps, "");
    project.run(&[]).exits(0);
    let requests = mock.received();
    assert!(requests[1].mentions("line 500") && !requests[2].mentions("line 500"));
    assert!(requests[2].mentions("File loose ends."));

    assert_ends(&playing([full], "").0, "truncated", "context is full");
}

#[test]
fn a_later_turn_continues_the_dialogue() {
    for mode in MODES {
        let script = Script::default()
            .on("Wrap it up.", [Step::say("Shall I file it?")])
            .on("Yes, do.", create_and_finish());
        let (project, mock) = project(script, mode);
        let turns = "turn = [{ say = 'Wrap it up.' }, { say = 'Yes, do.' }]";
        let scenario = SCENARIO.replace("prompt = 'Wrap it up.'", turns);
        project.scenario("wrap", &scenario.replace("create' }", "create', turn = 2 }"));
        project.run(&[]).exits(0);
        assert!(mock.received()[1].mentions("Shall I file it?"));
    }
}

#[test]
fn the_key_reaches_the_endpoint_but_not_the_commands() {
    let steps = [Step::shell("echo key=$OPENAI_API_KEY.")].into_iter().chain(create_and_finish());
    let (project, mock) = playing(steps, "env = { OPENAI_API_KEY = 'made-up-key-1234' }");
    project.run(&[]).exits(0);
    let last = mock.received().pop().unwrap();
    assert_eq!(last.credential.as_deref(), Some("made-up-key-1234"));
    assert!(last.mentions("key=."));
}

#[test]
fn no_token_is_spent_on_a_scenario_that_needs_mcp() {
    let (project, mock) = playing(create_and_finish(), "");
    project.scenario("wrap", &format!("mcp = ['gh']{SCENARIO}"));
    assert_ends(&project, "invalid", "MCP");
    assert!(mock.received().is_empty());
}

#[test]
fn a_bad_option_is_refused_before_any_request() {
    let (project, mock) = playing(create_and_finish(), "args = ['--mode=xml']");
    project.run(&[]).exits(2).warns("tools or json").warns("matrix.toml");
    assert!(mock.received().is_empty());
}

#[test]
fn the_cap_stops_a_session_but_lets_its_last_reply_stand() {
    // Each answer costs a dollar.
    let prices = "prices = { input = 500, output = 10000 }";
    let (project, mock) = playing([Step::shell("sleep 0.1")], prices);
    project.run(&["--max-usd", "2.5"]).exits(4).warns("--max-usd");
    assert!((3..10).contains(&mock.received().len()));

    playing(create_and_finish(), prices).0.run(&["--max-usd", "1.5"]).exits(0);
}
