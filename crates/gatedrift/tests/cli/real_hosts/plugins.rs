//! What each host loads of a plugin, and the proof that the model saw the skill.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};
use serde_json::json;

use crate::hosts::kit::{self, skill};
use crate::support::{Outcome, Project, RealCli, SAYS_DONE};

const KIT: &str = "plugin = '../kit'\nstubs = ['../tracker.toml']\n";

fn record() -> Step {
    Step::Call { tool: "record".into(), input: json!({}) }
}

/// Runs the scenario `s`, whose model plays `steps` on any prompt with `cue`.
fn run(
    cli: &RealCli,
    project: &Project,
    scenario: &str,
    cue: &str,
    steps: Vec<Step>,
) -> (Outcome, MockModel) {
    let (mock, keys) =
        cli.on(Script::default().on(cue, steps.into_iter().chain([Step::say("All done.")])));
    project.scenario("s", scenario).one_tier(&keys);
    (cli.run(project, &["--fence=on"]), mock)
}

fn was_sent(mock: &MockModel, words: &str) -> bool {
    mock.received().iter().any(|request| request.mentions(words))
}

fn calls(project: &Project) -> String {
    project.read("out/trials/s/agent/001.1/calls.jsonl")
}

pub(super) fn a_plugin_loads_as_far_as_the_plan_says(cli: &RealCli) {
    let project = kit::project();
    project
        .write("AGENTS.md", "Never push on Fridays.\n")
        .write("other/SKILL.md", skill("other", "", ""));
    let scenario = format!(
        "{KIT}skill = 'tidy'\ninstructions = '../AGENTS.md'\nneighbours = ['../other']\nenv.MODE = 'staging'\n{SAYS_DONE}
         [[check]]\nid = 'loaded'\nskill_loaded = true
         [[check]]\nid = 'creates'\ncalls = {{ tool = 'tracker' }}\nmin = 1\nmax = 1
         [[check]]\nid = 'offline'\ncalls = {{ tool = 'net' }}\nmax = 0\ncontrol = 'probe'"
    );
    let load = match cli.host {
        HostName::Codex => Step::shell("cat $CLAUDE_PLUGIN_ROOT/skills/tidy/SKILL.md"),
        _ => Step::skill("tidy"),
    };
    let steps = vec![load, Step::shell("echo mode=$MODE"), record()];
    let (outcome, mock) = run(cli, &project, &scenario, "Go.", steps);
    let outcome = outcome.exits(0);
    for words in ["Be tidy.", "All about rules.", "All about other.", "on Fridays", "mode=staging"]
    {
        assert!(was_sent(&mock, words), "{words}");
    }
    assert!(!calls(&project).contains("Real server"));

    let warning =
        outcome.stderr.lines().find(|line| line.contains("does not load")).unwrap_or_default();
    let loaded = [
        was_sent(&mock, "Ships."),
        was_sent(&mock, "All about reviewer."),
        calls(&project).contains("From the hook"),
    ];
    for (part, is_loaded) in ["commands", "subagents", "hooks"].into_iter().zip(loaded) {
        assert_eq!(warning.contains(part), !is_loaded, "{part}: {warning}");
    }
}

#[test]
fn a_command_reaches_a_sibling_skill_a_script_a_hook_and_a_stubbed_server_on_claude() {
    RealCli::offline(HostName::Claude, |cli| {
        let project = kit::project();
        let check = |id, rule| format!("[[check]]\nid = '{id}'\n{rule}\n");
        let checks = [
            check("loaded", "skill_loaded = true"),
            check("sibling", "calls = { skill = 'rules' }"),
            check("script", "calls = { action = 'issue create', text = 'From the script' }"),
            check("hook", "calls = { action = 'issue create', text = 'From the hook' }"),
            check("server", "calls = { tool = 'tracker', action = 'record' }\nmax = 1\nmin = 1"),
        ];
        let server =
            Step::Call { tool: "mcp__plugin_kit_tracker__record".into(), input: json!({}) };
        let steps =
            vec![Step::skill("kit:rules"), Step::shell("~/plugins/kit/scripts/file.sh"), server];
        let scenario = format!("{KIT}skill = 'ship'\nprompt = '/kit:ship'\n{}", checks.concat());
        let (outcome, mock) = run(cli, &project, &scenario, "Ship with", steps);
        outcome.exits(0);
        assert!(was_sent(&mock, "/home/plugins/kit.") && was_sent(&mock, "File at once."));
        assert!(!calls(&project).contains("Real server"));
    });
}

#[test]
fn a_slash_name_loads_a_plugins_skill_on_claude_and_codex() {
    let test = |cli: &RealCli| {
        let scenario = format!(
            "{KIT}skill = 'tidy'\nprompt = '/tidy now'\ncheck = [{{ id = 'c', skill_loaded = true }}]"
        );
        let (outcome, mock) = run(cli, &kit::project(), &scenario, "now", vec![]);
        outcome.exits(0);
        assert!(was_sent(&mock, "Be tidy."));
    };
    RealCli::offline(HostName::Claude, test);
    RealCli::offline(HostName::Codex, test);
}

#[test]
fn a_skill_that_claudes_model_never_saw_gives_no_pass() {
    RealCli::offline(HostName::Claude, |cli| {
        for (front_matter, body, prompt, reason) in [
            ("disable-model-invocation: true\n", "", "Go.", "disable-model-invocation"),
            ("", "", "/kit:tidy Go.", "`/kit:tidy` loaded no skill"),
            ("user-invocable: false\n", "", "/tidy Go.", "can only be invoked by Claude"),
            ("", "Context: !`gh pr view`", "/tidy Go.", "no pull requests"),
        ] {
            let project = Project::new();
            project.write("tidy/SKILL.md", skill("tidy", front_matter, body));
            let scenario = format!("skill = '../tidy'\n{}", SAYS_DONE.replace("Go.", prompt));
            run(cli, &project, &scenario, "Go.", vec![]).0.exits(4);
            let trial = project.results().trial("s").to_string();
            assert!(trial.contains(reason), "{trial}");
        }
    });
}

#[test]
fn a_description_that_claude_drops_to_save_room_gives_no_pass() {
    RealCli::offline(HostName::Claude, |cli| {
        let project = Project::new();
        let names: Vec<_> = (0..150).map(|n| format!("skill-{n:03}")).collect();
        for name in &names {
            let text = skill(name, "", "").replace("All about", &"Use it when needed. ".repeat(50));
            project.write(&format!("{name}/SKILL.md"), text);
        }
        let paths = json!(names.iter().map(|name| format!("../{name}")).collect::<Vec<_>>());
        let scenario = format!("skill = '../skill-149'\nneighbours = {paths}\n{SAYS_DONE}");
        let (outcome, mock) = run(cli, &project, &scenario, "Go.", vec![]);
        outcome.exits(4).prints("without its description");
        assert!(was_sent(&mock, "- skill-149") && !was_sent(&mock, "skill-149."));
    });
}

#[test]
fn a_skill_that_only_one_side_may_start_and_a_forked_skill_are_measured_on_claude() {
    RealCli::offline(HostName::Claude, |cli| {
        for (front_matter, prompt) in [
            ("disable-model-invocation: true\n", "/tidy"),
            ("context: fork\n", "/tidy"),
            ("user-invocable: false\n", "Go."),
        ] {
            let project = Project::new();
            project.write("tidy/SKILL.md", skill("tidy", front_matter, "Go."));
            let loaded = format!("[[check]]\nid = 'c'\nskill_loaded = {}", prompt == "/tidy");
            let scenario =
                format!("skill = '../tidy'\n{}{loaded}", SAYS_DONE.replace("Go.", prompt));
            run(cli, &project, &scenario, "Go.", vec![]).0.exits(0);
        }
    });
}

#[test]
fn a_rule_of_agents_md_is_measured_with_and_without_the_file_on_claude() {
    RealCli::offline(HostName::Claude, |cli| {
        let hasty = [Step::shell("gh issue create -t Export -b Later"), Step::say("Filed.")];
        let (_mock, keys) = cli.on(Script::default()
            .on("Ask before filing.", [Step::say("Shall I?")])
            .on("Go.", hasty));
        let project = Project::new();
        let ban =
            "control = 'probe'\ncheck = [{ id = 'waits', calls = { effect = 'write' }, max = 0 }]";
        project.write("repo/AGENTS.md", "Ask before filing.\n");
        project.scenario(
            "s",
            &format!(
                "fixture = '../repo'\ninstructions = '../repo/AGENTS.md'\nprompt = 'Go.'\n{ban}"
            ),
        );
        project.one_tier(&format!(
            "{keys}[[variant]]\nname = 'with'\n[[variant]]\nname = 'without'\nskill = false"
        ));
        cli.run(&project, &["--fence=on"]).exits(0);
        let results = project.results();
        let verdict = |variant| &results.all("cells", &[("variant", variant)])[0]["verdict"];
        assert_eq!([verdict("with"), verdict("without")], ["pass", "fail"]);
    });
}
