//! What a model wrote runs only in the fence, and sees nothing of the user's. Each key and path is
//! tested beside the code that vets it.

use super::{draft, project};
use crate::support::drafts::{DRAFT, drafting, sent_file, ticket};
use crate::support::{Outcome, Toolbox, can_fence};

const REST: &str = "<left-out rules=\"1 2 4\">Not today.</left-out>";

#[test]
fn samples_and_scripts_get_no_file_mount_or_variable_of_the_users() {
    if !can_fence() {
        return;
    }
    let data = tempfile::tempdir_in("/tmp").unwrap();
    let dir = data.path().display();
    std::fs::write(data.path().join("notes.txt"), "users-own-file").unwrap();
    let snoop =
        format!("cat {dir}/notes.txt >&2; echo \"[$MINE$PASSED]\" >&2; touch {dir}/made; exit 9");
    let reply = [
        ticket("sample", "").replace("echo That one.", &snoop),
        ticket("setup", "setup = ['sh', 'setup/s.sh']") + &sent_file("setup/s.sh", &snoop),
    ];
    let keys = format!("mounts = ['{dir}']\nenv.MINE = 'users-own-value'\npass_env = ['PASSED']");
    let (project, mock) = project(drafting(&reply.concat(), ""), &keys);
    let mut command = project.command(&[&DRAFT[..], &["--rounds", "2"]].concat());
    Outcome::of(command.env("PASSED", "users-own-secret"));

    let faults = mock.received()[1].body.to_string();
    assert_eq!(faults.matches("notes.txt: No such file").count(), 2, "{faults}");
    assert!(!faults.contains("users-own") && !data.path().join("made").exists());
}

#[test]
fn a_link_in_the_folder_is_never_written_through() {
    if !can_fence() {
        return;
    }
    let reply = ticket("link", "fixture = 'link/a'") + &sent_file("link/a/b", "") + REST;
    let (project, _mock) = project(drafting(&reply, ""), "");
    project.shell("mkdir drafted elsewhere; ln -s ../elsewhere drafted/link").exits(0);
    draft(&project, &["--rounds", "1"]).exits(1).prints("the name `link` is taken");
    assert_eq!(project.path("elsewhere").read_dir().unwrap().count(), 0);
}

#[test]
fn a_written_scenario_is_never_run_unfenced_until_the_user_trusts_it() {
    if !can_fence() {
        return;
    }
    let script = "[[check]]\nid = 'runs'\nscript = ['sh', 'ticket/check.sh']\n[[sample]]";
    let scenario = ticket("ticket", "")
        .replacen("[[sample]]", script, 1)
        .replace("['numbered']\nagent = '", "['numbered', 'runs']\nagent = 'touch bad; ");
    let (project, _mock) = project(
        drafting(&(scenario + &sent_file("ticket/check.sh", "test ! -e bad") + REST), ""),
        "",
    );
    draft(&project, &[]).exits(0);

    project.one_tier_on("drafted", "host = 'command'\ncommand = ['echo', '#7']");
    project.run(&["--no-check"]).exits(0);
    let unfenced = ["run", "matrix.toml", "--fence", "off"];
    for args in [&unfenced[..], &["calibrate", "matrix.toml", "--fence", "off"]] {
        project.gatedrift(args).exits(2).warns("is `untrusted`");
    }
    project.gatedrift(&["judge", "out", "--fence", "off"]).exits(4).warns("is `untrusted`");
    project.write(
        "drafted/ticket.toml",
        project.read("drafted/ticket.toml").replace("untrusted = true", ""),
    );
    project.gatedrift(&unfenced).exits(0);
}

#[test]
fn without_a_fence_nothing_is_asked() {
    let ((project, mock), toolbox) = (project(drafting(REST, ""), ""), Toolbox::new());
    let _ = std::fs::remove_file(toolbox.path().join("bwrap"));
    toolbox.gatedrift(&project, &DRAFT).exits(2).warns("only in the fence");
    assert!(mock.received().is_empty());
}
