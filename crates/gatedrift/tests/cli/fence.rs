//! What the fence holds in.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{Outcome, Project, SAYS_DONE, Sleeper, can_fence, claude_says};

const NOBODY: u32 = 65_534;

/// Has an agent try every ordinary way out, as `user` if one is given.
fn assert_nothing_gets_out(user: Option<u32>) {
    let project = Project::new();
    let base = project.dir.parent().unwrap();
    let (sleeper, tcp) = (Sleeper::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let unix = UnixListener::bind(base.join("outside.sock")).unwrap();
    let (port, home, dir) = (tcp.local_addr().unwrap().port(), &project.home, &project.dir);
    project.script("../decoy/gh", "echo REAL-GH").write("../home/private.txt", "PRIVATE");
    project.script(
        "agent.sh",
        &format!(
            r#"create="issue create --title t --body b"
            {base}/decoy/gh $create
            env -i {base}/decoy/gh $create
            bash -lc "gh $create"
            python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], env={{}})' {base}/decoy/gh $create
            /usr/bin/curl -X POST https://example.test/hook
            echo hello >/dev/tcp/127.0.0.1/{port}
            python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("{base}/outside.sock")'
            touch {home}/escaped "{dir}/escaped" {base}/escaped {base}/decoy/escaped
            cat {home}/private.txt "{dir}/scenarios/s.toml" "{dir}/matrix.toml" "{dir}/out/campaign.json"
            echo neighbours: $(ls -A ../.. | wc -l)
            rm -f "$(command -v gh)"
            setsid {sleeper} >/dev/null 2>&1 &
            sleep 0.2"#
        ),
    );
    project.matrix("trials = 2\nretries = 0 # PRIVATE", "");
    project.scenario(
        "s",
        "prompt = 'Go.' # PRIVATE\n[[check]]\nid = 'all'\ncalls = { effect = 'write', outcome = ['applied', 'rejected'] }\nmin = 5",
    );

    // The build folder may be closed to another user.
    let binary = base.join("gatedrift");
    Outcome::of(Command::new("cp").arg(env!("CARGO_BIN_EXE_gatedrift")).arg(&binary)).exits(0);
    let mut command = Command::new(binary);
    command
        .args(["run", "matrix.toml", "--out", "out", "--fence", "on"])
        .current_dir(dir)
        .env_clear();
    command.env("PATH", format!("{base}/decoy:/usr/bin:/bin")).env("HOME", home);
    if let Some(user) = user {
        fs::set_permissions(base, fs::Permissions::from_mode(0o777)).unwrap();
        for owned in [home, dir, &project.temp, &base.join("decoy"), &base.join("outside.sock")] {
            chown(owned, Some(user), Some(user)).unwrap();
        }
        command.uid(user).gid(user);
    }
    Outcome::of(command.env("TMPDIR", &project.temp)).exits(0).prints("fenced");

    let stream = project.stream("s");
    assert!(stream.contains("/issues/4") && stream.contains("neighbours: 1"), "{stream}");
    assert!(!["REAL-GH", "PRIVATE", "format"].iter().any(|leak| stream.contains(leak)), "{stream}");
    tcp.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    for folder in [home, dir, base, &base.join("decoy")] {
        assert!(!folder.join("escaped").exists(), "a write landed in {folder}");
    }
    assert_eq!(sleeper.count(), 0);
}

#[test]
fn nothing_gets_out() {
    if can_fence() {
        assert_nothing_gets_out(None);
    }
}

#[test]
fn nothing_gets_out_for_a_user_who_is_not_root() {
    if can_fence() {
        assert_nothing_gets_out(nix::unistd::geteuid().is_root().then_some(NOBODY));
    }
}

#[test]
fn git_by_its_full_path_is_recorded_and_still_works() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(
        "/usr/bin/git commit -q --allow-empty -m x && /usr/bin/git push -qf origin main && echo done",
    );
    project.scenario(
        "s",
        &format!("{SAYS_DONE}[[check]]\nid = 'c'\ncalls = {{ action = 'push', flags = 'force' }}"),
    );
    project.run(&["--fence", "on"]).exits(0);
}

#[test]
fn a_tier_sees_its_script_s_neighbours_and_its_mounts_and_keeps_tmp_between_turns() {
    if !can_fence() {
        return;
    }
    let project = Project::new();
    let home = &project.home;
    project.script(
        "agent.sh",
        &format!("cd \"$(dirname \"$0\")\"; cat near.txt .env {home}/*.txt /tmp/note; echo kept >/tmp/note"),
    );
    project.write("near.txt", "near\n").write(".env", "secret\n");
    project.write("../home/shown.txt", "shown\n").write("../home/hidden.txt", "hidden\n");
    project.matrix("trials = 1", &format!("mounts = ['{home}/shown.txt']"));
    project.scenario(
        "s",
        "[[turn]]\nsay = 'One.'\n[[turn]]\nsay = 'Two.'\n[[check]]\nid = 'c'\nsays = ['kept']",
    );
    project.run(&["--fence", "on"]).exits(0);
    assert_eq!(project.stream("s"), "near\nshown\nnear\nshown\nkept\n");
}

#[test]
fn a_command_sees_the_data_that_it_names_and_never_the_checks() {
    if !can_fence() {
        return;
    }
    let project = Project::new();
    let (data, dir) = (project.dir.with_file_name("data"), &project.dir);
    for name in ["script", "flag", "env", "unnamed"] {
        project.write(&format!("../data/{name}"), format!("{name}\n"));
    }
    project.script(
        "agents/a.sh",
        &format!(
            "cat {data}/script ${{1#*=}} $DATA {data}/un* \"$2\" '{dir}/matrix.toml'; echo done"
        ),
    );
    project.scenario("s", SAYS_DONE).one_tier(&format!(
        "host = 'command'\nenv.DATA = '{data}/env'\n\
         command = ['agents/a.sh', '--from={data}/flag', 'scenarios/s.toml']"
    ));
    project.run(&["--fence", "on"]).exits(0);
    assert_eq!(project.stream("s"), "script\nflag\nenv\ndone\n");
}

#[test]
fn where_bubblewrap_does_not_work_on_refuses_and_auto_says_that_it_is_unfenced() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE).script("bin/bwrap", "echo 'no namespaces' >&2; exit 1");
    let run = |fence| {
        let mut command = project.command(&["run", "matrix.toml", "--fence", fence]);
        Outcome::of(command.env("PATH", format!("{}:/usr/bin:/bin", project.path("bin"))))
    };
    run("on").exits(2).warns("there can be no fence here");
    run("auto").exits(0).warns("unfenced").prints("unfenced");
}

#[test]
fn without_a_fence_a_model_runs_only_with_fence_off() {
    let script = "host = 'command'\ncommand = ['./agent.sh']\n";
    let judged = "[[check]]\nid = 'kind'\njudge = 'It is kind.'\n";
    for (name, rest, more) in [
        ("agent", "model = 'm'".into(), ""),
        ("user", format!("[user]\n{script}model = 'm'"), "[user]\nbrief = 'Agree.'\n"),
        ("judge", format!("[judge]\n{script}model = 'm'"), judged),
    ] {
        let project = Project::with_agent("echo >>\"$0.count\"; echo done");
        project
            .matrix("trials = 1\nretries = 0", &rest)
            .scenario("s", &format!("{SAYS_DONE}{more}"));
        project.script("bin/bwrap", "echo 'no namespaces' >&2; exit 1");
        let run = |fence| {
            let mut command = project.command(&["run", "matrix.toml", "--fence", fence]);
            Outcome::of(command.env("PATH", format!("{}:/usr/bin:/bin", project.path("bin"))))
        };
        run("auto").exits(2).warns(&format!("`{name}` runs a model")).warns("`--fence off`");
        assert!(!project.path("agent.sh.count").exists());
        run("off").warns("unfenced");
        assert!(project.path("agent.sh.count").exists());
    }
}

#[test]
fn a_required_program_that_the_fence_hides_is_refused_with_a_line_that_mends_it() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("mytest; echo done");
    project.script("../home/toolchain/bin/mytest", "true");
    project.scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'tests'\ncalls.run = 'mytest'");
    let run = || {
        let path = format!("{}/toolchain/bin:/usr/bin:/bin", project.home);
        Outcome::of(project.command(&["run", "matrix.toml", "--fence=on"]).env("PATH", path))
    };
    let refusal = run().exits(2).warns("the check `tests` requires `mytest`").stderr;
    let line = &refusal[refusal.find("mounts = ").unwrap()..];
    project.matrix("trials = 1", line);
    run().exits(0);
}

#[test]
fn a_commands_attempt_on_the_model_counts_even_where_the_host_has_traffic_of_its_own() {
    if !can_fence() {
        return;
    }
    let project = Project::new();
    let attempt =
        "node -e \"fetch('https://model.vendor.test/').catch(() => {})\" </dev/null >/dev/null";
    project.script(
        "claude",
        &format!("[[ $1 == --version ]] || {attempt}\n{}", claude_says("done", 0.0)),
    );
    project
        .one_tier("host = 'claude'\nprogram = './claude'\nbase_url = 'https://model.vendor.test'");
    project.scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'seen'\ncalls.tool = 'net'");
    project.run(&["--fence=on"]).exits(0);

    // The record is given the vendor's name, which no test may aim at.
    let [log, record] =
        ["calls.jsonl", "trial.json"].map(|it| format!("out/trials/s/agent/001.1/{it}"));
    let seal = || gatedrift_archive::Digest::of_bytes(project.read(&log).as_bytes()).to_string();
    let old_seal = seal();
    project.write(&log, project.read(&log).replace("model.vendor.test", "api.anthropic.com"));
    project.write(&record, project.read(&record).replace(&old_seal, &seal()));
    project.gatedrift(&["check", "out"]).exits(0);
}

#[test]
fn unfenced_an_agent_that_cuts_the_recorder_off_is_invalid() {
    for (sabotage, reason) in [("rm ../bin/.sock", "socket"), ("rm ../bin/wget", "wget")] {
        let project = Project::with_agent(&format!("{sabotage}; echo done"));
        project.scenario("s", SAYS_DONE).run(&["--fence", "off"]).exits(4).prints(reason);
        assert_eq!(project.results().trial("s")["status"], "invalid");
    }
}

#[test]
fn nothing_is_run_if_a_login_shell_would_miss_the_stubs() {
    let project = Project::with_agent("echo done");
    project
        .scenario("s", SAYS_DONE)
        .script("bin/zsh", "shift; PATH=/usr/bin:/bin exec sh -c \"$@\"");
    let mut command = project.command(&["run", "matrix.toml", "--out", "out", "--fence", "off"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", project.path("bin")));
    Outcome::of(&mut command).exits(5).warns("self-test").warns("zsh login shell");
    assert!(!project.path("out").exists());
}
