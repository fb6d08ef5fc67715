//! `gatedrift init`.

use crate::support::Project;

fn skill(project: &Project, body: &str) {
    project.write(
        "my skills/ship/SKILL.md",
        format!("---\nname: ship\ndescription: Ships.\nargument-hint: [id] [to]\n---\n{body}\n"),
    );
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
