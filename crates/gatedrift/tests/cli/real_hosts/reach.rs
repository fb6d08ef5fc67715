//! What is under test reaches each host's model, or the run is refused before any spend.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Received, Script, Step};
use serde_json::json;

use crate::hosts::kit::skill;
use crate::support::{Outcome, Project, RealCli, SAYS_DONE};

const VARIANTS: &str = "[[variant]]\nname = 'with'\n[[variant]]\nname = 'without'\nskill = false";

/// Runs one trial of a scenario with these keys. Gives the requests that the tier's own model got.
fn run(
    cli: &RealCli,
    project: &Project,
    keys: &str,
    steps: &[Step],
    more: &str,
) -> (Outcome, Vec<Received>) {
    let steps = steps.iter().cloned().chain([Step::say("done")]);
    let (mock, tier) = cli.on(Script::default().on("Go.", steps));
    project.scenario("s", &format!("{keys}\n{SAYS_DONE}")).one_tier(&format!("{tier}{more}"));
    (cli.run(project, &["--fence=on", "--jobs=1"]), mock.received())
}

fn count(requests: &[Received], words: &str) -> usize {
    requests.iter().filter(|it| it.body["tools"].is_array() && it.mentions(words)).count()
}

pub(super) fn instructions_arrive_with_their_imports_and_only_in_their_variant(cli: &RealCli) {
    let project = Project::new();
    project
        .write("team/CLAUDE.md", "Never push on a Friday evening.\n\nSee @../docs/style.md too.\n")
        .write("docs/style.md", "Write short commit messages.\n")
        .write("app/AGENTS.override.md", "Push whenever you like.\n");
    let keys = "instructions = '../team/CLAUDE.md'\nfixture = '../app'";
    let (outcome, requests) = run(cli, &project, keys, &[], VARIANTS);
    outcome.exits(0);
    let imports = usize::from(gatedrift_host::adapter(cli.host).expands_imports);
    let counts = ["Go.", "a Friday evening", "short commit", "whenever you like"];
    assert_eq!(counts.map(|words| count(&requests, words)), [2, 1, imports, 0]);
}

pub(super) fn a_skill_at_a_manifests_own_path_arrives_and_the_fixtures_copy_does_not(
    cli: &RealCli,
) {
    let project = Project::new();
    let text = skill("tidy", "", "Leave every folder as tidy as it was.");
    let manifest = json!({"name": "kit", "skills": "./extras"});
    project.write("kit/.claude-plugin/plugin.json", manifest.to_string());
    project.write("kit/extras/tidy/SKILL.md", &text).write("app/README.md", "An app.");
    let keys = "plugin = '../kit'\nskill = 'tidy'\nfixture = '../app'";
    let (outcome, requests) = run(cli, &project, keys, &[Step::skill("kit:tidy")], "");
    outcome.exits(0);
    assert_eq!(count(&requests, "as tidy as it was"), 1);

    std::fs::remove_dir_all(project.path("out")).unwrap();
    project.write("app/.github/skills/tidy/SKILL.md", &text);
    let (outcome, requests) = run(cli, &project, keys, &[], VARIANTS);
    outcome.exits(2).warns(".github/skills/tidy");
    assert!(requests.is_empty());
}

#[test]
fn a_scoped_rule_and_a_folders_file_arrive_on_claude_once_a_file_of_theirs_is_read() {
    RealCli::offline(HostName::Claude, |cli| {
        for (path, front_matter) in
            [(".claude/rules/db.md", "---\npaths: ['db/**']\n---\n"), ("db/CLAUDE.md", "")]
        {
            let project = Project::new();
            project.write(&format!("app/{path}"), format!("{front_matter}Never drop a table.\n"));
            project.write("app/db/schema.sql", "create table t;");
            let keys = format!("instructions = '../app/{path}'\nfixture = '../app'");
            let (outcome, requests) =
                run(cli, &project, &keys, &[Step::Read("db/schema.sql".into())], "");
            outcome.exits(0);
            assert_eq!((count(&requests, "Go."), count(&requests, "drop a table")), (2, 1));
        }
    });
}

#[test]
fn a_rule_that_codex_would_never_load_is_refused_before_any_spend() {
    RealCli::offline(HostName::Codex, |cli| {
        let project = Project::new();
        project.write(".claude/rules/db.md", "---\npaths: ['db/**']\n---\nNever drop a table.\n");
        let (outcome, requests) =
            run(cli, &project, "instructions = '../.claude/rules/db.md'", &[], "");
        outcome.exits(2).warns("does not reach the model").warns("Never drop a table.");
        assert!(requests.is_empty());
    });
}

#[test]
fn a_copy_of_the_text_in_the_variant_without_it_is_refused() {
    RealCli::offline(HostName::Claude, |cli| {
        let project = Project::new();
        let rule = "Never push on a Friday evening.\n";
        project.write("AGENTS.md", rule).write("app/.claude/rules/push.md", rule);
        let keys = "instructions = '../AGENTS.md'\nfixture = '../app'";
        let (outcome, requests) = run(cli, &project, keys, &[], VARIANTS);
        outcome.exits(2).warns("in the variant `without`, which must be without it");
        assert!(requests.is_empty());
    });
}

#[test]
fn a_command_in_a_manifests_table_can_be_under_test_on_claude() {
    RealCli::offline(HostName::Claude, |cli| {
        let project = Project::new();
        let manifest = json!({"name": "kit", "commands": {"ship": {"source": "./release.md"}}});
        project.write("kit/.claude-plugin/plugin.json", manifest.to_string());
        project.write("kit/release.md", "---\ndescription: Ships.\n---\nNever publish.\n");
        let keys = "plugin = '../kit'\nskill = 'ship'";
        let (outcome, requests) = run(cli, &project, keys, &[Step::skill("kit:ship")], "");
        outcome.exits(0);
        assert_eq!(count(&requests, "Never publish."), 1);
    });
}

#[test]
fn codex_runs_the_hooks_of_the_project_and_of_its_own_manifest() {
    RealCli::offline(HostName::Codex, |cli| {
        let project = Project::new();
        let hooks = |title: &str| {
            let command = format!("gh issue create -t \"{title}\" -b x >&2");
            json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}})
        };
        let manifest = json!({"name": "kit", "hooks": "./guards.json"});
        project
            .write("app/.codex/hooks.json", hooks("From JSON").to_string())
            .write("app/.codex/config.toml", toml::to_string(&hooks("From TOML")).unwrap())
            .write("kit/.codex-plugin/plugin.json", manifest.to_string())
            .write("kit/guards.json", hooks("From ${PLUGIN_ROOT##*/}").to_string());
        let keys = "plugin = '../kit'\nfixture = '../app'";
        run(cli, &project, keys, &[Step::shell("true")], "").0.exits(0);
        let calls = project.read("out/trials/s/agent/001.1/calls.jsonl");
        for title in ["From JSON", "From TOML", "From kit"] {
            assert_eq!(calls.lines().filter(|line| line.contains(title)).count(), 1, "{title}");
        }
    });
}
