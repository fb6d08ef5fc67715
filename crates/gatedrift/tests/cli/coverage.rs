//! `covers`: under `coverage`, and under `lint`.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, Results, can_fence};

const SKILL: &str = "\u{feff}---\r\ndescription: Greets people.\r\n---\r\n# Greet\r\n\r\n\
    People like a greeting.\r\n\r\nAlways say **hello**\r\nto the user’s team.\r\n\r\n\
    - Be brief.\r\n  - Say goodbye to the team.\r\n";

/// A check for each quote, named `c0`, `c1` and so on, and passed by saying hello.
fn checks(quotes: &[&str]) -> String {
    let check = |(index, quote)| {
        format!("[[check]]\nid = 'c{index}'\ncovers = {}\nsays = ['hello']\n", json!(quote))
    };
    quotes.iter().enumerate().map(check).collect()
}

fn greeter(rest: &str) -> Project {
    let project = Project::with_agent("grep -h hello \"$AGENT_SKILLS_DIR\"/*/SKILL.md || echo Hi.");
    project.write("greet/SKILL.md", SKILL);
    project.scenario("s", &format!("skill = '../greet'\nprompt = 'Hi.'\n{rest}"));
    project
}

fn coverage(project: &Project, flags: &[&str]) -> Outcome {
    project.gatedrift(&[&["coverage", "matrix.toml"], flags].concat())
}

/// Each rule as `FILE:LINE`, with the ids of its checks.
fn rules(project: &Project) -> Vec<String> {
    let line = |rule: &&Value| {
        let checks = rule["checks"].as_array().unwrap().iter();
        let checks = checks.flat_map(|it| [" ", it["check"].as_str().unwrap()]);
        format!("{}:{}{}", rule["file"].as_str().unwrap(), rule["line"], String::from_iter(checks))
    };
    Results(coverage(project, &["--json"]).exits(0).json())
        .all("rules", &[])
        .iter()
        .map(line)
        .collect()
}

fn lint(project: &Project) -> Outcome {
    project.gatedrift(&["lint", "matrix.toml"])
}

#[test]
fn it_lists_items_and_orders_and_whatever_else_a_check_quotes() {
    let project = greeter(&checks(&["say hello to the user's team", "Say goodbye"]));
    assert_eq!(
        rules(&project),
        ["greet/SKILL.md:8 c0", "greet/SKILL.md:11", "greet/SKILL.md:12 c1"]
    );
    assert_eq!(coverage(&project, &["--json"]).json()["rules"][1]["text"], "- Be brief.");
    coverage(&project, &[]).prints("unchecked line 11: - Be brief.").prints("no sample breaks it");
    lint(&project).exits(0);

    project.write("greet/SKILL.md", format!("{SKILL}\n## Say goodbye\n\n```\nsay goodbye\n```\n"));
    assert_eq!(rules(&project)[2..], ["greet/SKILL.md:12 c1"]);

    let project = greeter(&checks(&["Greets people", "like a greeting"]));
    assert_eq!(rules(&project)[..2], ["greet/SKILL.md:1 c0", "greet/SKILL.md:6 c1"]);
}

#[test]
fn a_quote_that_is_gone_or_fits_several_rules_is_a_finding() {
    let project = greeter(&checks(&["Be brief", "team"]));
    lint(&project).exits(1).prints("ambiguous-quote").prints("SKILL.md:8, greet/SKILL.md:12");
    coverage(&project, &[]).prints("its quote fits 2 rules");

    project.write("greet/SKILL.md", "---\ndescription: d\n---\n- Be briefer than the team.");
    let found = lint(&project).exits(1).prints("stale-quote").prints("covers = \"Be brief\"");
    found.prints("not in greet/SKILL.md").prints("1 finding");
    coverage(&project, &[]).exits(0).prints("Quotes that no rule has\n  s/c0: Be brief");

    project.scenario("s", &format!("prompt = 'Hi.'\n{}", checks(&["Be brief"])));
    lint(&project).exits(1).prints("no `skill`, `plugin` or `instructions` to quote");
    coverage(&project, &[]).exits(2).warns("give one a `skill`");
    lint(&greeter(&checks(&["**"]))).exits(2).warns("there are no words here");
}

#[test]
fn rules_are_found_in_all_that_a_plugin_ships_and_that_instructions_import() {
    let project = Project::with_agent("echo hello");
    for (path, text) in [
        (
            "kit/skills/a/SKILL.md",
            "---\ndescription: d\n---\nThe rest is in [this](more.md), and in `notes/`.",
        ),
        ("kit/skills/a/more.md", "- Never amend. See README.md."),
        ("kit/skills/a/notes/git.md", "- Never rebase."),
        ("kit/commands/ship.md", "Run the tests, and write to `docs/`."),
        ("kit/agents/critic.md", "- Change nothing."),
        ("kit/README.md", "- Never merge."),
        ("kit/docs/plan.md", "- Never merge."),
        ("AGENTS.md", "@docs/style.md and @package.json"),
        ("docs/style.md", "- Use tabs."),
        ("package.json", "{}"),
    ] {
        project.write(path, text);
    }
    let top = "plugin = '../kit'\ninstructions = '../AGENTS.md'\nprompt = 'Hi.'";
    let checks =
        checks(&["Never amend", "Run the tests", "Change nothing", "Use tabs", "Never merge"]);
    project.scenario("s", &format!("{top}\n{checks}"));
    let (command, agent) = ("kit/commands/ship.md:1 c1", "kit/agents/critic.md:1 c2");
    let referred =
        ["kit/skills/a/more.md:1 c0", "kit/skills/a/notes/git.md:1", "docs/style.md:1 c3"];
    assert_eq!(rules(&project), [&[command, agent][..], &referred].concat());
    lint(&project).exits(1).prints("stale-quote:c4").prints("1 finding");

    project.write("kit/commands/other.md", "- Wave.");
    project.scenario("s", &format!("skill = 'a'\n{top}\n{checks}"));
    assert_eq!(rules(&project), [&referred[..], &[agent, command]].concat());
}

#[test]
fn a_rule_is_proven_only_by_samples_that_have_just_run() {
    if !can_fence() {
        return;
    }
    let samples = "[[sample]]\nagent = 'echo hello'\n[[sample]]\nagent = 'true'\nbreaks = ['c0']";
    let project = greeter(&(checks(&["say hello"]) + samples));
    coverage(&project, &[])
        .exits(0)
        .prints("3 rules: 1 proven, 0 checked but unproven, 2 unchecked");
    coverage(&project, &["--skip-samples"]).prints("samples not run").prints("0 proven");

    project.write("greet/SKILL.md", format!("{SKILL}- Say hello to nobody else."));
    coverage(&project, &[]).prints("4 rules: 0 proven, 2 checked but unproven");
    project.write("greet/SKILL.md", format!("{SKILL}- Say hello.\n- Say hello!"));
    coverage(&project, &[]).prints("5 rules: 2 proven, 0 checked but unproven");

    project.scenario("s", &project.read("scenarios/s.toml").replace("['hello']", "['howdy']"));
    coverage(&project, &[]).warns("a sample does not match").prints("0 proven");
}

#[test]
fn an_archive_gives_each_check_its_rate_in_each_variant() {
    let project = greeter(&checks(&["Always say hello"]));
    let variants = "[[variant]]\nname = 'now'\n[[variant]]\nname = 'bare'\nskill = false";
    project.matrix("trials = 2", variants).run(&[]).exits(0);
    lint(&project).exits(0);
    let shown = coverage(&project, &["out"]).exits(0).prints("agent@now (scripted): pass 2/2");
    shown.prints("agent@bare (scripted): fail 0/2");
    let rates = &coverage(&project, &["out", "--json"]).json()["rules"][0]["checks"][0]["rates"];
    assert_eq!([&rates[0]["rate"], &rates[1]["rate"]], [1.0, 0.0]);

    project.write("greet/SKILL.md", format!("{SKILL}- Smile.\n"));
    coverage(&project, &["out"]).exits(0).prints("has changed");
    std::fs::rename(project.path("scenarios/s.toml"), project.path("scenarios/t.toml")).unwrap();
    coverage(&project, &["out"]).exits(2).warns("has the scenario s");
}
