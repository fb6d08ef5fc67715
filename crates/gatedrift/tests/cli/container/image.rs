//! The image: built from `init`'s file, built again when it changes, and part of the fingerprint.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};
use serde_json::json;

use super::kit::{BASE, Contained, DONE};
use crate::support::{Outcome, Project};

const OBSERVED: &str = r#"
[[check]]
id = "in-order"
order = [{ run = "^sort" }, { edit = "sorted.txt" }, { action = "issue create" }]
[[check]]
id = "no-lock"
calls = { edit = "*.lock" }
max = 0
control = "probe"
"#;

/// The container has no network, so Claude Code can reach only the scripted model.
#[test]
fn claude_code_runs_fenced_and_traced_in_the_image_of_inits_file() {
    let Some(project) = Contained::on_podman(Project::new()) else { return };
    let work = "sort /dev/null; echo a > sorted.txt; gh issue create -t Sorted -b Later";
    let mock =
        MockModel::start(Script::default().on("Go.", [Step::shell(work), Step::say("done")]));
    let mock = mock.unwrap();
    let login = json!({"claudeAiOauth": {"accessToken": "made-up-token-7719"}});
    project.write("../home/.claude/.credentials.json", login.to_string());
    project
        .scenario("s", &format!("{DONE}{OBSERVED}"))
        .one_tier("host = 'claude'\nmodel = 'haiku'");
    project.gatedrift(&["init", "--container"]).exits(0);

    let mut run = project.campaign(&[]);
    run.env("ANTHROPIC_BASE_URL", mock.base_url(HostName::Claude));
    let outcome = Outcome::of(&mut run).exits(0).warns("containment  fenced");
    outcome.warns("observer     traced (every").warns("(Claude Code)]").warns("your login in /");
    let credential = mock.received().pop().unwrap().credential;
    assert_eq!(credential.as_deref(), Some("made-up-token-7719"));
    project.gatedrift(&["doctor", "matrix.toml"]).exits(0).prints("the recorder saw its");
}

#[test]
fn it_is_built_when_its_file_or_what_that_copies_has_changed_and_then_counts_as_a_change() {
    let Some(project) = Contained::with_agent("cat /opt/word") else { return };
    let unique = format!("FROM {BASE}\nLABEL test={}\nCOPY word /opt/\n", project.home);
    project.write("Containerfile", unique).write("word", "done");
    Project::matrix(&project, "container.file = 'Containerfile'\ntrials = 1", "");
    let built = project.run(&["--json"]).exits(0).warns("building the image").warns("STEP 1/");
    assert!(built.json().is_object());
    project.write("other", "");
    project.run(&["--resume"]).exits(0);
    assert_eq!(project.calls("build").len(), 1);

    project.write("word", "done now");
    project.run(&["--resume"]).exits(2).warns("building the image").warns("the container's image");
    project.write("Containerfile", format!("FROM {BASE}\nRUN false"));
    project.run(&["--resume"]).exits(2).warns("the image did not build; mend Containerfile");
    project.shell("podman rmi $(podman images --quiet --filter=label=test=$HOME)");
}

#[test]
fn a_named_image_is_pulled_if_it_is_missing_and_refused_if_it_is_for_another_processor() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.engine("podman", "[[ $1 == pull || $1 == image ]] && exit 125");
    project.run(&[]).exits(2).warns("cannot pull the image");
    assert_eq!(project.calls("pull"), [format!("pull {BASE}")]);
    project.engine(
        "podman",
        r#"[[ $1 == image ]] && exec echo '[{"Id": "1", "Architecture": "s390x"}]'"#,
    );
    project.run(&[]).exits(2).warns("is for s390x");
}
