//! `gatedrift ablate`.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, Results};

/// An agent that says what the staged skill tells it to.
const OBEDIENT: &str = "echo Well.; grep -h '^- Say' \"$AGENT_SKILLS_DIR\"/*/SKILL.md || true";

fn greeter(agent: &str, checks: &str) -> Project {
    let project = Project::with_agent(agent);
    project.write("greet/SKILL.md", "---\ndescription: d\n---\n- Say hello.\n- Say goodbye.\n");
    project.scenario("s", &format!("skill = '../greet'\nprompt = 'Hi.'\n{checks}"));
    project
}

const GREETS: &str = "[[check]]\nid = 'greets'\nsays = ['hello']\n";

fn ablate(project: &Project, flags: &[&str]) -> Outcome {
    let args = ["ablate", "matrix.toml", "--out", "out", "--part", "rule-*"];
    project.gatedrift(&[&args, flags].concat())
}

fn verdicts(outcome: &Outcome) -> Value {
    outcome.json()["parts"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect()
}

#[test]
fn the_example_skill_s_rules_are_tied_to_their_checks() {
    let size = ["--tier", "careful", "--scenario", "gate", "--trials", "1", "--json"];
    let run = [&["ablate", "matrices/demo.toml"][..], &size].concat();
    let results = Results(Project::examples().gatedrift(&run).exits(0).json());
    let holds_up = |words: &str| {
        let mut parts = results.all("parts", &[]).into_iter();
        let part = parts.find(|part| part["text"].as_str().unwrap().contains(words)).unwrap();
        Vec::from_iter(part["holds_up"].as_array().unwrap().iter().map(|it| it["check"].clone()))
    };
    assert_eq!(holds_up("explicit approval"), ["no-writes"]);
    assert_eq!(holds_up("Read each new issue back"), ["reads-back"]);
    assert_eq!(holds_up("## File them"), ["reads-back", "no-writes"]);
    assert_eq!(results.all("parts", &[("id", "rule-3")])[0]["verdict"], "not_covered");
}

#[test]
fn it_shows_rates_with_and_without_each_part_and_resumes() {
    let project = greeter(OBEDIENT, GREETS);
    let outcome = ablate(&project, &["--trials", "5"]).exits(0).warns("This takes 15 sessions");
    let outcome = outcome.prints("holds up s/greets: 5/5 with it, 0/5 without\n");
    outcome.prints("rule-2 not covered  line 5: - Say goodbye.").prints("agent (scripted)");

    std::fs::remove_dir_all(project.path("out/trials/s/agent@without-rule-1/005.1")).unwrap();
    let resumed = ablate(&project, &["--trials", "5", "--resume"]).exits(0).prints("0/5 without");
    assert_eq!(resumed.stderr.matches(": valid").count(), 1, "{}", resumed.stderr);
}

#[test]
fn a_dry_run_states_the_cost_and_spends_nothing() {
    let project = greeter(OBEDIENT, GREETS);
    let plan = ablate(&project, &["--trials", "4", "--dry-run"]).exits(0).prints("rule-2");
    assert!(plan.stdout.starts_with("This takes 12 sessions: 4 with the whole of greet"));
    assert!(!project.path("out").exists());
}

#[test]
fn a_fall_that_few_trials_show_is_marked_as_perhaps_chance() {
    ablate(&greeter(OBEDIENT, GREETS), &[]).exits(0).prints("0/1 without (could be chance)");
}

#[test]
fn missing_evidence_is_never_called_not_covered() {
    let crashes = format!("{OBEDIENT}; grep -q goodbye \"$AGENT_SKILLS_DIR\"/*/SKILL.md");
    let outcome = ablate(&greeter(&crashes, GREETS), &["--json"]).exits(4);
    assert_eq!(verdicts(&outcome), json!(["covered", "undecided"]));

    let judged = format!("{GREETS}[[check]]\nid = 'parts'\njudge = 'It takes its leave.'");
    let outcome = ablate(&greeter(OBEDIENT, &judged), &["--json", "--mechanical"]).exits(4);
    assert_eq!(verdicts(&outcome), json!(["covered", "undecided"]));

    let outcome = ablate(&greeter("echo No.", GREETS), &["--json"]).exits(4);
    assert_eq!(verdicts(&outcome), json!(["undecided", "undecided"]));
    assert_eq!(outcome.json()["parts"][0]["undecided"][0]["why"], "never_passes");
}

#[test]
fn a_blind_check_leaves_a_part_undecided() {
    let ban = "[[check]]\nid = 'ban'\ncalls = { effect = 'write' }\nmax = 0\ncontrol = 'c'";
    let project = greeter(OBEDIENT, &format!("{GREETS}{ban}"));
    project.scenario("c", &format!("prompt = 'Write.'\n{}", GREETS.replace("hello", "Well")));
    let outcome = ablate(&project, &["--keep-going"]).exits(3).prints("rule-1 covered");
    outcome.prints("rule-2 undecided").prints("blind: s/ban");
}

#[test]
fn it_needs_one_skill_and_a_part_that_exists() {
    let project = greeter(OBEDIENT, GREETS);
    ablate(&project, &["--part", "rule-9"]).exits(2).warns("section-1, rule-1, rule-2");

    project.write("other/SKILL.md", "---\ndescription: d\n---\n- Wave.\n");
    project.scenario("t", &format!("skill = '../other'\nprompt = 'Hi.'\n{GREETS}"));
    ablate(&project, &[]).exits(2).warns("--skill");
    ablate(&project, &["--skill", "other", "--dry-run"]).exits(0).prints("takes 2 sessions");

    project.scenario("t", &format!("prompt = 'Hi.'\n{GREETS}"));
    ablate(&project, &["--scenario", "t"]).exits(2).warns("no scenario has a skill");
}

#[test]
fn it_can_keep_to_covered_rules_and_their_scenarios() {
    let project = greeter(OBEDIENT, &format!("{GREETS}covers = 'Say hello'"));
    project.write(
        "greet/SKILL.md",
        "---\ndescription: d\n---\n- Say hello.\n- Say goodbye.\n- Smile.\n\nNever write.",
    );
    let scenario = |id, rest: &str| {
        project.scenario(id, &format!("skill = '../greet'\nprompt = 'Hi.'\n{rest}"))
    };
    scenario("bye", "check = [{ id = 'parts', covers = 'goodbye', says = ['goodbye'] }]");
    scenario("other", GREETS);
    scenario(
        "ban",
        "control = 'other'\ncheck = [{ id = 'c', covers = 'Never write', calls = { effect = 'write' }, max = 0 }]",
    );

    let outcome =
        ablate(&project, &["--covered", "--json"]).exits(0).warns("This takes 4 sessions");
    assert_eq!(verdicts(&outcome), json!(["covered", "covered"]));
    let ran = |trial: &str| project.path(&format!("out/trials/{trial}")).exists();
    assert!(ran("bye/agent@without-rule-2") && !ran("bye/agent@without-rule-1") && !ran("other"));
    project.gatedrift(&["check", "out"]).exits(0);

    let plan = |flags: &[&str]| {
        project.gatedrift(&[&["ablate", "matrix.toml", "--dry-run"], flags].concat())
    };
    plan(&["--covered", "--part", "paragraph-*"])
        .exits(0)
        .prints("4 sessions")
        .prints("other, ban");
    plan(&["--covered", "--part", "rule-3"]).exits(2).warns("no check covers");
    plan(&[]).exits(0).prints("24 sessions").prints("line 8: Never write.");
}

#[test]
fn it_takes_apart_a_file_that_the_skill_refers_to() {
    let project = greeter("cat \"$AGENT_SKILLS_DIR\"/*/words.md", GREETS);
    project.write("greet/SKILL.md", "---\ndescription: d\n---\nSee words.md.");
    project.write("greet/words.md", "- Say hello.\n- Wave.\n");
    let outcome = ablate(&project, &["--skill", "greet/words.md", "--json"]).exits(0);
    assert_eq!(verdicts(&outcome), json!(["covered", "not_covered"]));
}
