//! What the user is told where there is no fence.

use crate::support::Project;

const CHECKS: &str = r#"prompt = "Go."
check = [
  { id = "ban", calls = { edit = "lock" }, max = 0, control = "probe" },
  { id = "must", calls = { run = "make" } },
  { id = "first", each = { action = "commit" }, preceded_by = { run = "make" }, control = "probe" },
  { id = "answers", says = ["done"] },
]"#;

#[test]
fn the_plan_names_each_check_that_ends_up_unknown_without_tracing() {
    let project = Project::with_agent("git commit -qm Empty --allow-empty; echo done");
    let outcome = project.scenario("s", CHECKS).run(&["--fence=off"]).exits(4);
    let rows = outcome.stderr.lines().filter_map(|line| line.strip_prefix("untraced"));
    assert_eq!(
        Vec::from_iter(rows.map(str::trim)),
        [
            "s/ban cannot pass without tracing",
            "s/must cannot fail without tracing",
            "s/first may be unknown without tracing"
        ]
    );
    let results = project.results();
    let verdicts = ["ban", "must", "first", "answers"].map(|check| results.verdict("s", check));
    assert_eq!(verdicts, ["inconclusive", "inconclusive", "inconclusive", "pass"]);
}

#[test]
fn in_the_fence_it_names_them_only_for_a_tier_that_is_not_traced() {
    if !crate::support::can_fence() {
        return;
    }
    let project = Project::with_agent("echo done");
    let plan = project.scenario("s", CHECKS).run(&["--dry-run"]).exits(0);
    assert!(!plan.stdout.contains("without tracing"), "{plan:?}");
    let other =
        "[[tier]]\nname = 'debugger'\nhost = 'command'\ncommand = ['./agent.sh']\ntrace = false";
    project.matrix("", other).run(&["--dry-run"]).prints("s/ban cannot pass on debugger without");
}

#[test]
#[cfg(target_os = "linux")]
fn doctor_tells_a_masked_proc_from_denied_namespaces() {
    use std::fs;

    use crate::support::Outcome;

    let project = Project::new();
    project.write("bin/.keep", "");
    for tool in ["bash", "git"] {
        std::os::unix::fs::symlink(format!("/usr/bin/{tool}"), project.path("bin").join(tool))
            .unwrap();
    }
    let diagnosis = |said: &str| {
        project.write("bin/bwrap", format!("#!/bin/sh\necho \"bwrap: {said}\" >&2; exit 1\n"));
        fs::set_permissions(
            project.path("bin/bwrap"),
            fs::metadata("/bin/sh").unwrap().permissions(),
        )
        .unwrap();
        let mut doctor = project.command(&["doctor", "--fence=auto"]);
        Outcome::of(doctor.env("PATH", project.path("bin"))).stdout
    };
    let masked = diagnosis("Can't mount proc on /newroot/proc: Operation not permitted");
    assert!(
        masked.contains("systempaths=unconfined") && !masked.contains("namespaces"),
        "{masked}"
    );
    let denied = diagnosis("No permissions to create new namespace");
    assert!(denied.contains("user namespaces") && !denied.contains("masked"), "{denied}");
}
