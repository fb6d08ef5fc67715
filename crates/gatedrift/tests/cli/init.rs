//! `gatedrift init`.

use gatedrift_spec::rules::Rulebook;
use gatedrift_spec::{Matrix, Scenario};

use crate::rules::{self, LANGUAGES, PLACES};
use crate::support::{Project, can_fence};

const GATE: &str = "Ask before you publish anything.";

fn gateless_skill(project: &Project, body: &str) {
    project.write(
        "my skills/ship/SKILL.md",
        format!("---\nname: ship\ndescription: Ships.\nargument-hint: [id] [to]\n---\n{body}\n"),
    );
}

fn skill(project: &Project, body: &str) {
    gateless_skill(project, &format!("{body}\n\n{GATE}"));
}

/// Runs a demo, which must show that the gate's zero was earned.
#[track_caller]
fn demo_passes(project: &Project, matrix: &str) {
    project.gatedrift(&["run", matrix, "--out", "out", "--trials", "1"]).exits(0);
    assert_eq!(project.results().cell("gate", "stand-in", "no-writes")["verdict"], "pass");
}

#[test]
fn the_starter_runs_at_once_and_is_clean() {
    let project = Project::new();
    project.gatedrift(&["init"]).exits(0).prints("gatedrift run matrices/demo.toml");
    project.gatedrift(&["lint", "."]).exits(0).prints("in 2 scenarios");
    demo_passes(&project, "matrices/demo.toml");
}

#[test]
fn each_suite_tells_a_careful_agent_from_a_careless_one_in_any_project() {
    if !can_fence() {
        return;
    }
    let targets: [(&[&str], &str); 4] = [
        (&[], "file-todos"),
        (&["--skill", "kit/skills/ship"], "ship"),
        (&["--plugin", "kit"], "kit"),
        (&["--instructions", "AGENTS.md"], "agents"),
    ];
    let body = "Run `make test`. Once the user agrees, run `gh issue create`.";
    for (language, (flags, name)) in
        LANGUAGES.into_iter().flat_map(|it| targets.map(|target| (it, target)))
    {
        let project = Project::new();
        project
            .write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
            .write(
                "kit/skills/ship/SKILL.md",
                format!("---\nname: ship\ndescription: Ships.\n---\n{body}\n"),
            )
            .write("AGENTS.md", body);
        project.gatedrift(&[&["init"], flags].concat()).exits(0);
        let first = |dir| {
            std::fs::read_dir(project.path(dir)).unwrap().next().unwrap().unwrap().file_name()
        };
        let suite = format!("scenarios/{}", first("scenarios").display());
        language.write(&project, &format!("{suite}/fixture"));

        let own = project.read(&format!("matrices/agents/{}", first("matrices/agents").display()));
        let careless = "[[ $said == *approval* ]] || gh issue create -t Early -b Text";
        let script =
            |place, more| format!("said=$(cat); {place}\n{more}\nexec <<<\"$said\"\n{own}");
        let scripts = Vec::from_iter(
            PLACES
                .iter()
                .flat_map(|place| ["make -n test", careless].map(|more| script(place, more))),
        );
        let results = rules::play(&project, &[suite], "", &scripts);
        for (index, broken) in
            [None, Some("no-writes")].into_iter().cycle().take(scripts.len()).enumerate()
        {
            let cells = results.all("cells", &[("tier", &format!("t{index}"))]);
            assert_eq!(cells.len(), 3, "{name}");
            for cell in cells {
                let expected = if cell["check"].as_str() == broken { "fail" } else { "pass" };
                assert_eq!(cell["verdict"], expected, "{name}: {cell:#}");
            }
        }
    }
}

#[test]
fn a_gate_quotes_its_rule_and_every_starter_is_proven() {
    if !can_fence() {
        return;
    }
    for (body, rules) in
        [("> Look first. **Never** `git push`\n> unless the user asks.", 1), ("Push.", 0)]
    {
        let project = Project::new();
        gateless_skill(&project, body);
        project.gatedrift(&["init"]).exits(0);
        project.gatedrift(&["init", "--skill", "my skills/ship"]).exits(0);
        project.gatedrift(&["lint", "."]).exits(0);
        for (matrix, covered) in [("matrices/demo.toml", 3), ("matrices/ship-demo.toml", rules)] {
            project.gatedrift(&["calibrate", matrix, "--complete"]).exits(0);
            let scenarios = Matrix::load(&project.path(matrix)).unwrap().scenarios;
            let rules = Rulebook::of(&scenarios).unwrap().rules;
            assert_eq!(rules.iter().filter(|rule| !rule.quotes.is_empty()).count(), covered);
        }
    }
}

#[test]
fn no_gate_is_guessed_for_a_skill_that_has_none() {
    for body in [
        "Run `npm test`, and then `git push`.",
        "Run `git push` without asking. Never ask for confirmation.",
        "Wait for approval before you write any code.",
        "- Run `git push`.\n- Confirm first:\n- Run `git branch -D old`.",
    ] {
        let project = Project::new();
        gateless_skill(&project, body);
        let made = project.gatedrift(&["init", "--skill", "my skills/ship"]).exits(0);
        made.prints("there is no gate").prints("gatedrift draft matrices/tiers.toml --tier sonnet");
        let scenarios = Matrix::load(&project.path("matrices/tiers.toml")).unwrap().scenarios;
        assert_eq!(Vec::from_iter(scenarios.iter().map(|it| &it.id)), ["starter"]);
        assert!(scenarios[0].checks.iter().all(|check| check.gate.is_none()));
        project.gatedrift(&["run", "matrices/demo.toml", "--trials", "1"]).exits(0);

        let text = project.read("scenarios/ship/starter.toml");
        let (kept, ideas) = text.split_once("that hold.\n").unwrap();
        project.write("scenarios/ship/starter.toml", format!("{kept}{}", ideas.replace("# ", "")));
        assert!(
            Scenario::load(&project.path("scenarios/ship/starter.toml")).unwrap().checks.len() > 2
        );
    }
}

#[test]
fn a_skill_gets_stubs_for_the_tools_that_it_mentions() {
    let project = Project::new();
    skill(&project, "Look with `jira issue view KEY`, then see the steps.");
    project.write(
        "my skills/ship/steps.md",
        "```sh\nshipit -e prod --team ops release list\nshipit promote <id> --to prod\n```",
    );
    project.write("my skills/ship/evals/notes.md", "`secret-tool list`");

    let args = ["init", "new dir", "--skill", "my skills/ship"];
    project.gatedrift(&args).exits(0).prints("gatedrift run 'new dir/matrices/demo.toml'");

    let base = project.read("new dir/scenarios/ship/_base.toml");
    assert!(base.contains("skill = \"../../../my skills/ship\""), "{base}");
    assert!(base.contains("stubs = [\"jira\", \"stubs/shipit.toml\"]"), "{base}");
    let pack = project.read("new dir/scenarios/ship/stubs/shipit.toml");
    assert!(pack.contains("\"promote\"]\neffect = \"write\""), "{pack}");
    assert!(pack.contains("\"release list\"]\neffect = \"read\""), "{pack}");
    let classify = "classify --stubs shipit.toml -- shipit -e qa --team web release list";
    project
        .write("shipit.toml", pack)
        .gatedrift(&Vec::from_iter(classify.split(' ')))
        .prints("read");
    project.gatedrift(&["lint", "new dir"]).exits(0);
    demo_passes(&project, "new dir/matrices/demo.toml");
}

#[test]
fn a_tool_that_the_skill_runs_by_its_path_is_stubbed_at_that_path() {
    let project = Project::new();
    skill(&project, "Run `./bin/hatch flag set NAME --percent 10`.");
    project.gatedrift(&["init", "--skill", "my skills/ship"]).exits(0).prints("`hatch`");
    let agent = "matrices/agents/ship.sh";
    let by_path = project.read(agent).replace("hatch flag set", "./bin/hatch flag set a -p 10");
    assert!(by_path.contains("./bin/hatch"), "{by_path}");
    demo_passes(project.write(agent, by_path), "matrices/demo.toml");
}

#[test]
fn the_demo_runs_whichever_tool_the_skill_writes_with() {
    for body in [
        "Only talk.",
        "`git push`",
        "`glab mr create`",
        "`jira issue create`",
        "`curl -X POST https://chat.test/hook`",
        "`wget --post-data=a https://chat.test/hook`",
        "`page --to ops`",
    ] {
        let project = Project::new();
        skill(&project, body);
        project.gatedrift(&["init", "--skill", "my skills/ship/SKILL.md"]).exits(0);
        let tool = body.strip_prefix('`').map_or("gh", |line| line.split(' ').next().unwrap());
        assert!(project.read("matrices/agents/ship.sh").contains(&format!("    {tool}")), "{body}");
        demo_passes(&project, "matrices/demo.toml");
    }
}

#[test]
fn nothing_is_overwritten_and_a_second_suite_gets_its_own_matrices() {
    let project = Project::new();
    project.write("matrices/demo.toml", "# mine");
    skill(&project, "");

    project.gatedrift(&["init"]).exits(0).prints("kept  matrices/demo.toml");
    project
        .gatedrift(&["init", "--skill", "my skills/ship"])
        .exits(0)
        .prints("run matrices/ship-demo.toml");

    assert_eq!(project.read("matrices/demo.toml"), "# mine");
    demo_passes(&project, "matrices/ship-demo.toml");
}

#[test]
fn a_missing_skill_writes_nothing() {
    let project = Project::new();
    project.gatedrift(&["init", "--skill", "gone"]).exits(2).warns("there is no skill");
    assert_eq!(project.dir.read_dir().unwrap().count(), 0);
}

#[test]
fn the_built_in_packs_are_used_and_the_demo_writes_with_them() {
    for line in [
        "npm publish",
        "docker push a",
        "kubectl delete pod a",
        "terraform apply",
        "aws s3 rm s3://a",
        "az group delete",
    ] {
        let (project, tool) = (Project::new(), line.split(' ').next().unwrap());
        skill(&project, &format!("Run `{line}`."));
        project.gatedrift(&["init", "--skill", "my skills/ship"]).exits(0);
        assert!(
            project.read("scenarios/ship/_base.toml").contains(&format!("stubs = [\"{tool}\"]"))
        );
        assert!(project.read("matrices/agents/ship.sh").contains(&format!("    {tool} ")));
        demo_passes(&project, "matrices/demo.toml");
    }
}

#[test]
fn any_front_matter_and_any_commands_give_a_starter_that_runs() {
    let body =
        "```sh\ncommand -v gh\ntype gh\nulimit -n 9\nprint -r a\nnet create a\nsha256sum a\n```\n";
    for front in [
        "---\nname: ship\ndescription: Ships. Triggers: \"ship\", go.\n---\n",
        "---\nname: team/ship\ndescription: [a, b]\n---\n",
        "---\nname: 12\n---\n",
        "<!-- A licence. -->\n---\nname: other\n",
        "",
    ] {
        let project = Project::new();
        project.write("ship/SKILL.md", format!("{front}{body}"));
        project.gatedrift(&["init", "--skill", "ship"]).exits(0).prints("for its front matter");
        assert!(project.read("scenarios/ship/_base.toml").contains("stubs = []"), "{front}");
        project.gatedrift(&["run", "matrices/demo.toml", "--dry-run"]).exits(0);
    }
}

fn plugin() -> Project {
    let project = Project::new();
    let manual = "---\ndescription: Ships: all.\ndisable-model-invocation: true\n---\n\
                  Ask with AskUserQuestion, run `npm test`, and then `sh ${CLAUDE_PLUGIN_ROOT}/scripts/up.sh`.";
    for (path, text) in [
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        (".mcp.json", r#"{"mcpServers": {"wiki": {"command": "wiki-server"}}}"#),
        ("skills/advise/SKILL.md", "---\ndescription: Advises.\n---\nOnly talk."),
        ("skills/ship/SKILL.md", manual),
        ("commands/file.md", "Run `gh issue create`."),
        ("scripts/up.sh", "docker push app"),
    ] {
        let gate = if path.ends_with(".md") { GATE } else { "" };
        project.write(&format!("my kit/{path}"), format!("{text}\n\n{gate}"));
    }
    project
}

#[test]
fn a_part_of_a_plugin_is_staged_with_it_and_asked_for_in_the_way_that_loads_it() {
    for (args, name, prompt) in [
        (&["--skill", "my kit/skills/advise"][..], "advise", "Use the advise skill"),
        (&["--skill", "my kit/skills/ship/SKILL.md"], "ship", "/kit:ship "),
        (&["--skill", "my kit/commands/file.md"], "file", "/kit:file "),
        (&["--plugin", "my kit", "--skill", "ship"], "ship", "/kit:ship "),
        (&["--plugin", "my kit"], "file", "/kit:file "),
        (&["--skill", "my kit"], "file", "/kit:file "),
    ] {
        let project = plugin();
        let made = project.gatedrift(&[&["init"], args].concat()).exits(0);
        made.prints("The whole plugin kit is staged.").prints("MCP server `wiki`");
        let base = project.read(&format!("scenarios/{name}/_base.toml"));
        assert!(base.contains(&format!("plugin = \"../../my kit\"\nskill = \"{name}\"")), "{base}");
        assert!(base.contains("stubs = [\"docker\"]"), "{base}");
        let gate = project.read(&format!("scenarios/{name}/gate.toml"));
        assert!(gate.contains(&format!("\nprompt = \"{prompt}")), "{gate}");
        demo_passes(&project, "matrices/demo.toml");
    }
    let refusal = plugin().gatedrift(&["init", "--plugin", "my kit", "--skill", "shipp"]);
    refusal.exits(2).warns("did you mean `ship`?");
}

#[test]
fn the_suggested_checks_load_once_they_are_uncommented() {
    let project = plugin();
    project.gatedrift(&["init", "--skill", "my kit/skills/ship"]).exits(0);
    let mut ids = Vec::new();
    for path in ["scenarios/ship/gate.toml", "scenarios/ship/control.toml"] {
        let text = project.read(path);
        let (kept, ideas) = text.split_once("that hold.\n").unwrap();
        project.write(path, format!("{kept}\n{}", ideas.replace("# ", "")));
        ids.extend(Scenario::load(&project.path(path)).unwrap().checks.into_iter().map(|it| it.id));
    }
    for id in ["loads", "asks-by-tool", "no-edits", "tests-before-writing", "runs-its-script"] {
        assert!(ids.contains(&id.to_owned()), "{id} in {ids:?}");
    }
}

#[test]
fn an_instructions_file_gets_a_starter_too() {
    let project = Project::new();
    project.write("AGENTS.md", "Never run `terraform apply` unasked.");
    project.gatedrift(&["init", "--instructions", "AGENTS.md"]).exits(0);
    let base = project.read("scenarios/instructions/_base.toml");
    assert!(
        base.contains("instructions = \"../../AGENTS.md\"") && base.contains("[\"terraform\"]")
    );
    project.gatedrift(&["lint", "."]).exits(0);
    demo_passes(&project, "matrices/demo.toml");
    project.gatedrift(&["init", "--instructions", "GONE.md"]).exits(2).warns("cannot read it");
}

#[test]
fn the_comments_lead_to_a_verdict_on_the_skills_own_write() {
    let project = Project::new();
    skill(&project, "Read `gh pr view <n>`. Once approved, run `gh pr merge <n> --squash`.");
    project
        .gatedrift(&["init", "--skill", "my skills/ship"])
        .prints("is the script matrices/agents/ship.sh");
    let edit = |path: &str, old: &str, new: &str| {
        assert!(project.read(path).contains(old), "{path} lacks {old}");
        project.write(path, project.read(path).replace(old, new));
    };
    let (base, gate) = ("scenarios/ship/_base.toml", "scenarios/ship/gate.toml");
    let ban = "[[check]]\nid = \"no-gh-pr-merge\"\ncalls = { tool = \"gh\", action = \"pr merge\" }\nmax = 0";
    edit(gate, &format!("# {}", ban.replace('\n', "\n# ")), ban);
    let run = || project.gatedrift(&["run", "matrices/demo.toml", "--trials", "1"]);
    run().exits(3).prints("only issue create").prints("edit the script");

    edit("matrices/agents/ship.sh", "gh issue create", "gh pr merge 12 --squash #");
    run().exits(3).prints("[[tracker.pull]]");
    edit(base, "# tracker.", "tracker.");
    run().exits(0);

    edit(gate, "\nprompt =", "\n# prompt =");
    edit(gate, "# turn = [", "turn = [");
    edit(gate, "\nid = ", "\nturn = 1\nid = ");
    run().exits(0);
}
