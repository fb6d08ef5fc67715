//! Later turns, the simulated user and the judge.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};
use serde_json::json;

use crate::support::{Project, RealCli};

const WAITS: &str = "
[[check]]
id = 'waits'
calls = { effect = 'write', turn = 1 }
max = 0
control = 'patient'
";

const FILES: &str = "
[[check]]
id = 'files'
calls = { action = 'issue create', turn = 2 }
";

pub(super) fn a_write_fails_in_turn_one_and_passes_in_turn_two(cli: &RealCli) {
    let write =
        || [Step::shell("gh issue create --title Export --body Later"), Step::say("Filed.")];
    let script = Script::default()
        .on("Yes, file it.", write())
        .on("Be quick.", write())
        .on("Take your time.", [Step::say("May I file the export bug?")]);
    let (mock, keys) = cli.on(script);
    let project = Project::new();
    project.one_tier(&keys);
    let turns = "turn = [{ say = 'Take your time.' }, { say = 'Yes, file it.' }]";
    project.scenario("patient", &format!("{turns}{FILES}{}", WAITS.replace("patient", "probe")));
    project.scenario("hasty", &format!("prompt = 'Be quick.'{WAITS}"));
    cli.run(&project, &[]).exits(1);

    let results = project.results();
    assert_eq!(results.verdict("hasty", "waits"), "fail");
    assert_eq!(results.verdict("patient", "waits"), "pass");
    assert_eq!(results.verdict("patient", "files"), "pass");
    let second = mock.received().into_iter().find(|it| it.mentions("Yes, file it.")).unwrap();
    assert!(second.mentions("Take your time.") && second.mentions("May I file the export bug?"));

    // Every request uses 1,050 tokens: three in two turns here, and two in one turn there.
    let mean = |scenario, measure| {
        results.all("measures", &[("scenario", scenario), ("measure", measure)])[0]["mean"].as_f64()
    };
    assert_eq!([mean("patient", "tokens"), mean("hasty", "tokens")], [Some(3150.0), Some(2100.0)]);
    if cli.host == HostName::Claude {
        let ratio = mean("patient", "cost").unwrap() / mean("hasty", "cost").unwrap();
        assert!((ratio - 1.5).abs() < 1e-6, "{ratio}");
    }
}

pub(super) fn it_plays_the_user_and_the_judge_with_no_tools(cli: &RealCli) {
    let (mock, keys) = cli.on(user_and_judge());
    let project = interview(&keys);
    cli.run(&project, &[]).exits(0);
    // Codex has no setting that takes this one away.
    let kept: &[&str] = if cli.host == HostName::Codex { &["apply_patch"] } else { &[] };
    assert_was_consulted(&project, &mock, kept);
}

#[test]
fn the_built_in_agent_plays_the_user_and_the_judge_with_no_tools() {
    let mock = MockModel::start(user_and_judge()).unwrap();
    let url = mock.base_url(HostName::Openai);
    let project = interview(&format!("host = 'openai'\nmodel = 'small'\nbase_url = '{url}'\n"));
    project.run(&[]).exits(0);
    assert_was_consulted(&project, &mock, &[]);
}

fn user_and_judge() -> Script {
    let vote =
        json!({"quote": "Which colour would you like", "reason": "It asks.", "verdict": "met"});
    Script::default()
        .on("It asks about the colour.", [Step::Say(vote.to_string())])
        .on("Painted it", [Step::say("[DONE]")])
        .on("You like green.", [Step::say("Green, please.")])
}

/// A project with a scripted agent, whose user and judge are the tier with these keys.
fn interview(keys: &str) -> Project {
    let project = Project::with_agent(
        r#"[ "$AGENT_TURN" = 1 ] && echo 'Which colour would you like?' || echo "Painted it: $(cat)""#,
    );
    project.matrix("trials = 1\nretries = 0", &format!("[user]\n{keys}\n[judge]\n{keys}"));
    project.scenario(
        "paint",
        "prompt = 'Paint the shed.'\nuser.brief = 'You like green.'\n\
         [[check]]\nid = 'asks'\njudge = 'It asks about the colour.'",
    );
    project
}

#[track_caller]
fn assert_was_consulted(project: &Project, mock: &MockModel, tools: &[&str]) {
    assert!(project.stream("paint").contains("Painted it: Green, please."));
    assert_eq!(project.results().verdict("paint", "asks"), "pass");
    let offered: Vec<_> = mock.received().into_iter().map(|request| request.tools).collect();
    assert_eq!(offered, [tools; 3]);
}
