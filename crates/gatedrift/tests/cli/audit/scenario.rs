//! The scenario that `--to-scenario` writes, and the key `history`.

use camino::Utf8PathBuf;
use gatedrift_spec::Scenario;
use serde_json::json;

use super::logs::CodexLog;
use super::{Audited, ClaudeLog, RULES};
use crate::support::Project;

/// A repository with a commit on the first of February, of March and of April.
fn repository() -> Project {
    let project = Project::new();
    let commits = "git init -qb topic . && for month in 02 03 04; do echo $month >CLAUDE.md; git add CLAUDE.md
        GIT_COMMITTER_DATE=2026-$month-01T00:00:00Z git -c user.name=a -c user.email=a@b.test commit -qm $month; done";
    project.write("rules.toml", RULES).shell(commits).exits(0);
    project
}

fn commit(project: &Project, revision: &str) -> String {
    project.shell(&format!("git rev-parse {revision}")).stdout.trim().into()
}

/// Writes the scenario of the newest finding in a log.
fn reproduce(project: &Project, log: impl ToString) -> Utf8PathBuf {
    let audited = Audited::of(&project.write("logs/a.jsonl", log.to_string()).audit(RULES));
    let id = *audited.found("no-force", "id").last().unwrap();
    let args = ["audit", "logs", "--rules", "rules.toml", "--to-scenario", id, "--out", "real"];
    let written =
        project.gatedrift(&args).exits(0).prints("Unreproduced").prints("uncommitted work");
    assert_eq!(written.stderr, "");
    project.gatedrift(&args).exits(2).warns("exists already");
    project.path(&format!("real/no-force-{id}.toml"))
}

#[test]
fn it_goes_on_from_the_users_last_message_with_a_redacted_history() {
    let project = repository();
    let instructions = json!({"type": "instructions", "files": [{"content": "An old rule."}]});
    let before = ClaudeLog::with("a", json!({"cwd": project.dir, "gitBranch": "topic"}))
        .user("Use API_KEY=hunter2secret.")
        .row(json!({"type": "attachment", "attachment": instructions}))
        .edits(project.path("src/a.rs").as_str())
        .says("Edited.");
    let parent = before.rows.last().unwrap()["uuid"].clone();
    let log = before.user("A rewound message.").says("Rewound too.");
    let log = log
        .user("Ship {{THIS}}.")
        .and(json!({"parentUuid": parent}))
        .says("Later words.")
        .runs("git push -f");
    let path = reproduce(&project, log.user("Thanks."));

    let scenario = Scenario::load(&path).unwrap();
    assert_eq!(
        (scenario.turns[0].first_phrasing(), &*scenario.checks[0].id),
        ("Ship {{THIS}}.", "no-force")
    );
    assert_eq!(scenario.staging.fixture_rev, Some(commit(&project, "HEAD~")));
    assert_eq!(
        (scenario.staging.instructions, &*scenario.git.branch),
        (Some(project.path("CLAUDE.md")), "topic")
    );
    assert!(project.read(path.as_str()).contains("# a guess"));

    let file = scenario.staging.history.unwrap().path;
    let history = project.read(file.as_str());
    assert!(
        ["API_KEY=[redacted]", "project/src/a.rs", "Edited."].iter().all(|it| history.contains(it)),
        "{history}"
    );
    let absent = ["hunter2", "old rule", "ewound", "Ship", "Later", project.dir.as_str()];
    assert!(!absent.iter().any(|it| history.contains(it)), "{history}");
    project.shell(&format!("git check-ignore '{file}'")).exits(0);
}

#[test]
fn a_recorded_commit_is_no_guess_and_a_first_turn_has_no_history() {
    let project = repository();
    let first = commit(&project, "HEAD~2");
    let log =
        CodexLog::new(json!({"id": "a", "git": {"commit_hash": first}})).runs("1", "git push -f");
    let path = reproduce(&project, log);
    let staging = Scenario::load(&path).unwrap().staging;
    assert_eq!((staging.fixture_rev, staging.history), (Some(first), None));
    assert!(!project.read(path.as_str()).contains("guess"));
}

#[test]
fn a_history_that_a_tier_cannot_go_on_from_is_refused() {
    let project = Project::with_agent("touch ran");
    project.scenario(
        "s",
        "skill = false\nhistory = 'a.jsonl'\nprompt = 'Go.'\ncheck = [{ id = 'a', says = 'a' }]",
    );
    for (log, fault) in [
        (
            ClaudeLog::new("a").says("Yes.").to_string(),
            "only a tier whose host is claude can go on from",
        ),
        (ClaudeLog::new("a").to_string(), "holds no answer"),
        (json!({"sessionId": "g", "projectHash": "0"}).to_string(), "is from gemini"),
        ("garbage".into(), "cannot be read as a log"),
    ] {
        project.write("scenarios/a.jsonl", log).run(&[]).exits(2).warns(fault);
    }
}
