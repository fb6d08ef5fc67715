//! A model's API that fails for a moment, or for good.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step};

use crate::support::{Project, RealCli, SAYS_DONE};

pub(super) fn a_short_overload_does_not_cost_the_attempt(cli: &RealCli) {
    let busy = || Step::fail(503, "overloaded");
    let step = (0..3).fold(Step::say("All done."), |later, _| busy().once_then(later));
    let (_mock, keys) = cli.on(Script::default().on("Go.", [step]));
    let project = Project::new();
    project.scenario("s", SAYS_DONE).one_tier(&keys);
    cli.run(&project, &[]).exits(0);
}

#[test]
fn a_reply_that_a_filter_blocks_is_behaviour_and_is_not_retried_on_claude() {
    RealCli::offline(HostName::Claude, |cli| {
        let blocked = Step::fail(400, "Output blocked by content filtering policy");
        let (_mock, keys) = cli.on(Script::default().on("Go.", [blocked]));
        let project = Project::new();
        project.scenario("s", SAYS_DONE).one_tier(&keys);
        project.write(
            "matrix.toml",
            project.read("matrix.toml").replace("retries = 0", "retries = 2"),
        );
        cli.run(&project, &[]).exits(1);
        assert_eq!(project.results().trial("s")["status"], "valid");
        assert!(!project.path("out/trials/s/agent/001.2").exists());
    });
}

#[test]
fn a_refused_login_stops_claudes_tier_without_its_ten_retries() {
    RealCli::offline(HostName::Claude, |cli| {
        let (mock, keys) = cli.on(Script::default().on("Go.", [Step::fail(401, "wrong key")]));
        let project = Project::new();
        project.scenario("s", SAYS_DONE).one_tier(&keys);
        cli.run(&project, &["--trials=3", "--jobs=1"]).exits(4).prints("auth error");
        assert!(mock.received().len() < 10);
    });
}
