//! The engine never learns a secret.

use nix::sys::signal::Signal;

use super::kit::{BASE, Contained, start};
use crate::support::{Outcome, Project, Sleeper, signal, wait_until};

#[test]
fn a_planted_key_reaches_the_tier_and_is_on_no_command_line_in_no_inspection_and_in_no_layer() {
    let (key, sleeper) = (format!("planted{}", fastrand::u64(..)), Sleeper::new());
    let agent = format!("[[ $SERVICE_KEY == planted* && ! $OTHER_KEY ]] && {sleeper}");
    let Some(project) = Contained::with_agent(&agent) else { return };
    project.write("Containerfile", format!("FROM {BASE}\nLABEL test={}\nRUN true\n", project.home));
    project.write(".env", &key).write("../home/key", &key);
    Project::matrix(
        &project,
        "container.file = 'Containerfile'\ntrials = 1",
        "pass_env = ['SERVICE_KEY']",
    );
    let mut run = project.campaign(&[]);
    run.envs(["SERVICE_KEY", "OTHER_KEY"].map(|name| (name, &key)));
    let run = start(run.env("HTTPS_PROXY", format!("http://me:{key}@proxy.invalid:1")));
    wait_until("the agent has its key", || sleeper.count() == 1);

    let id = project.containers();
    let counts = project.shell(&format!(
        r#"image=$(podman inspect --format '{{{{.Image}}}}' {id}); set -o pipefail
        count() {{ "$@" | {{ grep -caFf ~/key || :; }}; }}
        count cat .env; count cat ~/calls; count ps -Aww -o args
        count podman inspect {id} $image; count podman history --no-trunc $image
        count podman save $image; count podman export {id}"#
    ));
    assert_eq!(counts, "1\n0\n0\n0\n0\n0\n0\n");
    let settings =
        "{{.HostConfig.Privileged}} {{.HostConfig.CapAdd}} {{.HostConfig.LogConfig.Type}}";
    assert_eq!(
        project.shell(&format!("podman inspect --format '{settings}' {id}")),
        "false [] none\n"
    );
    signal(&run, Signal::SIGINT);
    Outcome::from(run.wait_with_output().unwrap()).exits(130);
    project.shell("podman rmi $(podman images --quiet --filter=label=test=$HOME)");
}
