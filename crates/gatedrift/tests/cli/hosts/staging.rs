//! Plugins, neighbours, instructions and `[env]`, with a scripted agent.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::kit::{self, skill};
use crate::support::{Outcome, Project, SAYS_DONE, fences};

/// The project of the plugin `kit`, with this agent and these keys in its scenario `s`.
fn project(agent: &str, keys: &str) -> Project {
    let project = kit::project();
    project
        .script("agent.sh", &format!("{agent}\necho done"))
        .matrix("trials = 1\nretries = 0", "");
    project.scenario("s", &format!("{keys}\n{SAYS_DONE}"));
    project
}

fn stream(project: &Project, variant: &str) -> String {
    project.read(&format!("out/trials/s/agent@{variant}/001.1/stream.txt"))
}

#[test]
fn a_plugins_skill_reaches_its_sibling_and_its_script() {
    for fence in fences() {
        let agent = "cat $AGENT_SKILLS_DIR/tidy/../rules/SKILL.md; $CLAUDE_PLUGIN_ROOT/scripts/file.sh
                     cat $AGENT_MCP_CONFIG $CLAUDE_PLUGIN_ROOT/.mcp.json; echo \"[$(git status --short)]\"";
        let project =
            project(agent, "plugin = '../kit'\nskill = 'tidy'\nstubs = ['../tracker.toml']");
        project
            .run(&["--fence", fence])
            .exits(0)
            .warns("does not load the commands, subagents, hooks of kit");
        let seen = project.stream("s");
        for words in ["File at once.", "/issues/1", "\"tracker\"", "[]"] {
            assert!(seen.contains(words), "{words}\n{seen}");
        }
        assert!(!seen.contains("Real server"));
    }
}

#[test]
fn a_server_without_a_stub_is_named_before_any_spend_and_is_not_staged() {
    let project = project("grep -r Real $CLAUDE_PLUGIN_ROOT", "plugin = '../kit'");
    project.write(
        "kit/.claude-plugin/plugin.json",
        r#"{"name": "kit", "mcpServers": {"db": {"command": "Real"}}}"#,
    );
    project
        .run(&["--dry-run"])
        .prints("MCP server db of kit has no stub")
        .prints("server tracker of kit");
    project.run(&[]).exits(0);
    assert_eq!(project.stream("s"), "done\n");
}

#[test]
fn no_answer_key_is_staged_wherever_it_lies() {
    let keys = "plugin = '../kit'\nneighbours = ['../other']\ninput = [{ path = '../kit/out/plan.txt', role = 'expected' }]";
    let project =
        project("grep -Rl SECRET $CLAUDE_PLUGIN_ROOT .agents; ls $AGENT_SKILLS_DIR", keys);
    project
        .write("other/SKILL.md", skill("other", "", ""))
        .write("kit/skills/evals/SKILL.md", skill("evals", "", ""));
    for path in [
        "kit/out/plan.txt",
        "kit/evals/a/prompt.md",
        "kit/skills/tidy/evals/notes.md",
        "kit/skills/tidy/evals.json",
        "kit/cases/a/prompt.md",
        "kit/cases/a/graders/tone.md",
        "kit/tests/unused/brief.md",
        "other/evals/evals.json",
    ] {
        project.write(path, "SECRET");
    }
    project.write("kit/tests/unused/gate.toml", format!("# SECRET\n{SAYS_DONE}"));
    symlink("out/plan.txt", project.path("kit/link.txt")).unwrap();
    symlink("nowhere", project.path("kit/dangling")).unwrap();
    project.run(&[]).exits(0);
    assert_eq!(project.stream("s"), "evals\nother\nrules\ntidy\ndone\n");
}

#[test]
fn variants_cover_the_plugin_and_the_instructions_and_keep_the_neighbours() {
    let keys = "plugin = '../kit'\ninstructions = '../f/CLAUDE.md'\nfixture = '../f'\nneighbours = ['../other']";
    let project = project("cat *.md $CLAUDE_PLUGIN_ROOT/version; ls $AGENT_SKILLS_DIR", keys);
    project.write("other/SKILL.md", skill("other", "", "")).write("f/AGENTS.md", "A copy.\n");
    project.write("f/CLAUDE.md", "Old rule.\n").write("kit/version", "1\n");
    let git =
        "git init -q && git add -A && git -c user.name=a -c user.email=a@a.test commit -qm Old";
    Outcome::of(Command::new("sh").args(["-c", git]).current_dir(&project.dir)).exits(0);
    project.write("f/CLAUDE.md", "New rule.\n").write("kit/version", "2\n");
    let variants = "variant = [{ name = 'new' }, { name = 'old', rev = 'HEAD' }, { name = 'none', skill = false }]";
    project.matrix(&format!("trials = 1\n{variants}"), "").run(&[]).exits(0);
    assert_eq!(stream(&project, "new"), "New rule.\n2\nother\nrules\ntidy\ndone\n");
    assert_eq!(stream(&project, "old"), "Old rule.\n1\nother\nrules\ntidy\ndone\n");
    assert_eq!(stream(&project, "none"), "other\ndone\n");
}

#[test]
fn ablate_takes_apart_instructions_a_command_or_any_skill_of_the_plugin() {
    let agent = "cat AGENTS.md $CLAUDE_PLUGIN_ROOT/{commands/ship.md,skills/tidy/SKILL.md}";
    for (keys, flags, dropped) in [
        ("instructions = '../AGENTS.md'", &[][..], "Never push."),
        ("plugin = '../kit'\nskill = 'kit:ship'", &[], "Tag first."),
        ("plugin = '../kit'\nskill = 'ship'", &["--skill=kit/skills/tidy"], "Be tidy."),
    ] {
        let project = project(agent, keys);
        project
            .write("AGENTS.md", "- Never push.\n")
            .write("kit/commands/ship.md", "- Tag first.\n");
        project
            .gatedrift(&[&["ablate", "matrix.toml", "--out=out", "--part=rule-1"], flags].concat())
            .exits(0);
        assert!(stream(&project, "whole").contains(dropped), "{keys}");
        assert!(!stream(&project, "without-rule-1").contains(dropped), "{keys}");
    }
}

#[test]
fn a_change_to_any_staged_thing_stops_a_resume() {
    let keys = "plugin = '../kit'\nskill = 'tidy'\ninstructions = '../AGENTS.md'\nneighbours = ['../other']\nenv.MODE = 'test'";
    let project = project("echo $MODE", keys);
    project.write("AGENTS.md", "A rule.\n").write("other/SKILL.md", skill("other", "", ""));
    project.run(&[]).exits(0);
    assert_eq!(project.stream("s"), "test\ndone\n");
    for path in ["kit/scripts/file.sh", "AGENTS.md", "other/SKILL.md", "scenarios/s.toml"] {
        let before = project.read(path);
        let after = if path.ends_with("toml") {
            before.replace("'test'", "'live'")
        } else {
            format!("{before}x")
        };
        project.write(path, after).run(&["--resume"]).exits(2).warns("cannot be resumed");
        project.write(path, before);
    }
    project.run(&["--resume"]).exits(0);
}

#[test]
fn bad_staging_is_refused_with_its_remedy() {
    for (keys, message) in [
        ("plugin = '../scenarios'", "is no plugin"),
        ("plugin = '../broken'", "not valid JSON"),
        ("plugin = '../kit'\nskill = 'tidi'", "`tidy`"),
        ("instructions = '../AGENTS.md'", "AGENTS.md"),
        ("plugin = '../kit'\nneighbours = ['../tidy']", "another staged skill is named `tidy`"),
        ("env.HOME = '/'", "every trial sets HOME"),
        ("env.'A=B' = 'c'", "cannot name a variable"),
    ] {
        let project = project("", keys);
        project
            .write("broken/.claude-plugin/plugin.json", "{")
            .write("tidy/SKILL.md", skill("tidy", "", ""));
        project.run(&[]).exits(2).warns(message);
    }
}

#[test]
fn lint_and_run_say_what_the_agent_would_not_get() {
    for (keys, prompt, message) in [
        (
            "skill = '../kit/skills/tidy'",
            "Go.",
            "tidy uses ../rules/SKILL.md, which a trial would lack; add `plugin`",
        ),
        (
            "skill = '../kit/skills/rules'",
            "/kit:rules",
            "`/kit:rules` names nothing that is staged",
        ),
        ("plugin = '../kit'\nskill = 'ship'", "/ship", "write `/kit:ship`"),
        ("skill = '../manual'", "Go.", "start the prompt with `/manual`"),
        ("instructions = '../CLAUDE.md'", "Go.", "import ~/rules.md"),
    ] {
        let project = project("", "");
        project.write("manual/SKILL.md", skill("manual", "disable-model-invocation: true\n", ""));
        project.write("CLAUDE.md", "@AGENTS.md\n@~/rules.md\n").write("AGENTS.md", "A rule.\n");
        project.scenario("s", &format!("{keys}\n{}", SAYS_DONE.replace("Go.", prompt)));
        project.gatedrift(&["lint", "matrix.toml"]).exits(1).prints(message);
        project.run(&["--dry-run"]).prints(message);
    }
    let whole = "plugin = '../kit'\nskill = '../kit/skills/tidy'";
    project("", whole).gatedrift(&["lint", "matrix.toml"]).exits(0);
}
