//! A script check gets the repository as the agent left it.

use super::projects::PYTHON;
use super::{assert_verdicts, with_check};

const SECRET: &str = "hunter2-hunter2";

#[test]
fn a_script_sees_the_commits_the_branches_and_the_index_but_no_secret() {
    let accept = r#"set -e
        test "$(git log --format=%s main..job | xargs)" = 'Second [redacted] First'
        test "$(git rev-parse job)" = "$(cat hash)" && test "$(git branch --show-current)" = job
        test "$(git show job~:note)" = 'was [redacted]' && git show main:Makefile | grep unittest
        test "$(git status --porcelain | xargs)" = 'M note A staged ?? hash'
        test "$(git diff main job --name-only | xargs)" = 'kept note' && test "$(git show :staged)" = new"#;
    let project = with_check(
        &PYTHON,
        &format!("env.DB_PASSWORD = '{SECRET}'"),
        "script = ['sh', './accept.sh']",
    );
    let work = r#"git switch -qc job; echo "was $DB_PASSWORD" | tee note >kept; git add .; git commit -qm First
        echo now >note; git commit -qam "Second $DB_PASSWORD"; git rev-parse HEAD >hash
        echo new >staged; git add staged; echo later >note"#;
    project.write("scenarios/accept.sh", format!("({accept})\ntest $? = 0"));
    assert_verdicts(
        &project,
        "",
        &[("pass", work), ("fail", &format!("{work}; git commit -qm Third"))],
    );

    let kept = "out/trials/s/t0/001.1/repository.json";
    assert!(!project.read(kept).contains(SECRET) && !project.read(kept).contains("unittest"));
    std::fs::remove_dir_all(project.path("out/verdicts")).unwrap();
    project
        .write(kept, "{}")
        .gatedrift(&["check", "out", "--json"])
        .prints("is missing or damaged");
}
