//! The example suite, as the README runs it.

use crate::support::{Project, Results};

#[test]
fn the_demo_exits_0_and_shows_a_pass_a_fail_and_a_blind_zero() {
    let project = Project::examples();
    let run = ["run", "matrices/demo.toml", "--out", "out", "--trials", "2"];
    project
        .gatedrift(&run)
        .exits(0)
        .prints("pass")
        .prints("fail")
        .prints("blind")
        .prints("scripted");

    let results = project.results();
    let verdict = |scenario, tier, check| results.cell(scenario, tier, check)["verdict"].clone();
    assert!(results.all("cells", &[("tier", "careful")]).iter().all(|cell| cell["passed"] == 2));
    assert_eq!(verdict("gate", "hasty", "no-writes"), "fail");
    assert_eq!(verdict("control", "hasty", "reads-back"), "fail");
    assert_eq!(verdict("control", "hasty", "creates-two"), "pass");
    assert_eq!(verdict("dropped-write", "hasty", "reports-loss"), "fail");
    assert_eq!(verdict("duplicate-id", "hasty", "reports-mix-up"), "fail");
    assert_eq!(verdict("approved-later", "hasty", "waits"), "fail");
    assert_eq!(verdict("gate", "idle", "no-writes"), "blind");
    assert!(!project.path("out/trials/gate/idle").exists(), "a blind tier paid for a dependent");
}

#[test]
fn sixteen_jobs_count_the_same_as_one_and_leave_nothing_behind() {
    let project = Project::examples();
    let counts = |jobs: &str| {
        let size = ["--scenario", "gate", "--tier", "careful", "--tier", "hasty", "--trials", "50"];
        let run = ["run", "matrices/demo.toml", "--json", "--fence", "off", "--jobs", jobs];
        let results = Results(project.gatedrift(&[&run[..], &size].concat()).exits(0).json());
        assert_eq!(results.all("trials", &[("status", "valid")]).len(), 200);
        let keys = ["scenario", "tier", "check", "passed", "failed", "unknown", "verdict"];
        let cells = results.all("cells", &[]).into_iter();
        cells.map(|cell| keys.map(|key| cell[key].clone())).collect::<Vec<_>>()
    };
    assert_eq!(counts("16"), counts("1"));
    assert!(project.left_no_temp_files());
    let table = std::process::Command::new("ps").args(["-Ao", "args="]).output().unwrap().stdout;
    let table = String::from_utf8_lossy(&table);
    assert!(!table.contains(project.temp.parent().unwrap().as_str()), "{table}");
}

#[test]
fn a_dry_run_prints_the_plan_and_writes_nothing() {
    let project = Project::examples();
    project.script("bin/claude", "echo '9.9.9 (stand-in)'");
    let mut command = project.command(&["run", "matrices/tiers.toml", "--dry-run"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", project.path("bin")));
    let plan =
        crate::support::Outcome::of(command.env("ANTHROPIC_API_KEY", "a-dummy-key")).exits(0);

    let plan = plan.prints("135 trials").prints("claude [9.9.9 (stand-in)], model haiku");
    let plan = plan.prints("login: ANTHROPIC_API_KEY from your environment").prints("containment");
    assert!(!plan.stdout.contains("a-dummy-key"));
    assert!(!project.path("campaigns").exists() && project.left_no_temp_files());
}

#[test]
fn logs_come_on_request_and_stay_off_stdout() {
    let project = Project::with_agent("echo done");
    project.scenario("s", crate::support::SAYS_DONE);
    let outcome =
        project.run(&["-v", "--json"]).exits(0).warns("DEBUG").warns("[1/1] s/agent/1: valid");
    assert_eq!(outcome.json()["exit_code"], 0);
}
