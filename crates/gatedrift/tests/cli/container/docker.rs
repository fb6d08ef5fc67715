//! What Docker is asked to do. A stand-in records that, and has Podman do it.

use std::fs;
use std::os::unix::net::UnixListener;

use nix::unistd::{getgid, getuid};

use super::kit::{BASE, Contained};
use crate::support::{Outcome, Project};

#[test]
fn docker_gets_its_own_flags_no_privilege_and_not_its_socket() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.use_docker("");
    fs::create_dir_all(project.home.join(".docker/run")).unwrap();
    let _socket = UnixListener::bind(project.home.join(".docker/run/docker.sock")).unwrap();
    project.run(&[]).exits(0).warns(", by Docker 28.2.2");
    let run = project.calls("run").remove(0);
    for flag in [
        "--rm",
        "--network=none",
        "--log-driver=none",
        "--env=HTTPS_PROXY=",
        "--security-opt=no-new-privileges",
        "--security-opt=systempaths=unconfined",
        "--security-opt=seccomp=unconfined",
        "--security-opt=apparmor=unconfined",
        &format!("--user={}:{}", getuid(), getgid()),
    ] {
        assert!(run.split(' ').any(|word| word == flag), "{flag} is not in {run}");
    }
    assert!(!run.contains("--privileged") && !run.contains("--cap-add"), "{run}");

    project.matrix("", "mounts = ['~/.docker', '~/.docker/run/docker.sock']");
    project.gatedrift(&["run", "matrix.toml", "--dry-run"]).exits(2);
    assert!(project.calls("run").iter().all(|run| !run.contains(".docker")));
}

#[test]
fn a_user_that_the_image_does_not_list_has_a_name_in_the_trial() {
    let Some(project) = Contained::with_agent("echo $(whoami) $(id -u) done") else { return };
    project.use_docker(r#"set -- "${@/#--user=*/--user=501:20}""#);
    project.shell("mkdir -m 777 out; chmod a+rx ..");
    Outcome::of(project.campaign(&[]).env("USER", "sam"))
        .exits(0)
        .warns("observer     traced (every");
    assert_eq!(project.stream("s"), "sam 501 done\n");
}

#[test]
fn a_build_gets_the_proxy_by_name_the_certificates_and_none_of_the_project() {
    let project = Contained::without_engine(Project::with_agent("echo done"));
    project.scenario("s", super::kit::DONE).matrix("container.file = 'Containerfile'", "");
    project.write("Containerfile", format!("FROM {BASE}\nARG EXTRA_CA"));
    let pem = "-----BEGIN CERTIFICATE-----\nT3Vycw==\n-----END CERTIFICATE-----\n";
    project.write("ca.pem", pem);
    let build =
        r#"[[ $1 == build ]] && { printf %s "$EXTRA_CA" > got.pem; ls -A "${@: -1}" > context; }"#;
    project.use_docker(&format!("{build}\n[[ $1 == build || $1 == image ]] && exit 1"));
    let mut run = project.campaign(&[]);
    run.env("HTTPS_PROXY", "http://me:made-up@proxy.invalid:1")
        .env("NODE_EXTRA_CA_CERTS", "ca.pem");
    Outcome::of(&mut run).exits(2);
    assert!(project.calls("build")[0].contains(" --build-arg=HTTPS_PROXY --build-arg=EXTRA_CA "));
    assert_eq!([project.read("got.pem"), project.read("context")], [pem, ""]);
}

#[test]
fn a_folder_that_its_virtual_machine_lacks_is_explained() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.use_docker("[[ $1 == run ]] && echo 'bind source path does not exist' >&2 && exit 126");
    project
        .run(&[])
        .exits(2)
        .warns("bind source path does not exist")
        .warns("virtual machine share it");
    assert!(project.calls("build").is_empty() && !project.path("out").exists());
}
