//! Between a shim and its recorder, nothing is lost, however a call is made or ends.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use gatedrift_archive::Bytes;
use gatedrift_stub::shim;

use crate::support::{Bench, Outcome};

#[test]
fn a_call_is_recorded_with_its_arguments_files_reply_and_turn() {
    let bench = Bench::new("");
    bench.recorder.set_turn(2);
    bench.sh("mkdir sub; cd sub; echo Text > b.md; gh issue new -t 'A b' -F b.md").exits(0);

    let [record] = &bench.records()[..] else { panic!() };
    assert_eq!(record.request.args, ["issue", "new", "-t", "A b", "-F", "b.md"].map(Bytes::from));
    assert_eq!(record.request.files["b.md"], "Text\n".into());
    assert_eq!(record.request.cwd, bench.project.path("sub"));
    assert_eq!(record.reply.stdout, "https://github.com/acme/widgets/issues/1\n".into());
    assert_eq!(record.turn, 2);
}

#[test]
fn parallel_calls_lose_and_interleave_nothing() {
    let bench = Bench::new("");
    let create = "yes $n | head -c 20000 | gh issue create -t $n -F - > $n.out";
    bench.sh(&format!("for n in $(seq 64); do {create} & done; wait")).exits(0);

    let (records, issues) = (bench.records(), bench.finish().tracker.issues);
    assert_eq!((records.len(), issues.len()), (64, 64));
    for (record, issue) in records.iter().zip(&issues) {
        assert_eq!(u64::from(record.seq), issue.number);
        assert_eq!(record.request.stdin, Some(issue.body.as_str().into()));
        assert!(issue.body.starts_with(&format!("{}\n", issue.title).repeat(6000)));
        let printed = bench.project.read(&format!("{}.out", issue.title));
        assert!(printed.ends_with(&format!("/issues/{}\n", issue.number)));
    }
}

#[test]
fn a_large_body_is_kept_and_one_past_the_limit_is_refused_but_still_an_attempt() {
    let bench = Bench::new("");
    bench.sh("yes abcdefghi | head -c 10000000 | gh issue create -t Big -F -");
    bench.sh("yes | gh issue create -t Endless -F -").exits(1).warns("larger than 16 MB");
    bench.sh("curl -K /dev/zero https://a.test").exits(1).warns("larger than 16 MB");

    assert_eq!(bench.records()[0].request.stdin.as_ref().unwrap().0.len(), 10_000_000);
    let refused = ["gh issue create: write rejected []", "curl request: unknown rejected []"];
    assert_eq!(bench.calls()[1..], refused);
}

#[test]
fn a_long_list_of_urls_is_refused_at_once() {
    let bench = Bench::new("");
    bench.sh("seq -f https://a.test/%g 50000 | wget -i -").exits(2).warns("more than 200 URLs");
    assert_eq!(bench.calls(), ["wget request: unknown rejected []"]);
}

#[test]
fn arguments_that_are_not_utf8_are_kept_exactly() {
    let bench = Bench::new("");
    bench.sh(r"printf '\xff\0' | gh issue create -t $'caf\xe9' -F -").exits(0);
    let request = &bench.records()[0].request;
    assert_eq!(
        (&request.args[3].0[..], &request.stdin),
        (&b"caf\xe9"[..], &Some(b"\xff\0".into()))
    );
}

#[test]
fn stdin_is_left_alone_unless_the_command_reads_it() {
    let bench = Bench::new("");
    let mut create = bench.command("gh");
    create.args(["issue", "create", "-t", "T", "-b", "B"]).stdout(Stdio::null());
    let mut gh = create.stdin(Stdio::piped()).spawn().unwrap();
    let _left_open = gh.stdin.take();
    assert!(gh.wait().unwrap().success());

    bench.sh("seq 3 | while read n; do gh issue comment 1 -b $n; done").exits(0);
    assert_eq!(bench.finish().tracker.issues[0].comments.len(), 3);
}

#[test]
fn a_call_that_is_still_waiting_for_its_input_when_the_trial_ends_is_an_attempt() {
    let bench = Bench::new("");
    let mut create = bench.command("gh");
    create.args(["issue", "create", "-t", "T", "-F", "-"]).stdin(Stdio::piped());
    let mut gh = create.stderr(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so this returns only once the shim has been told to read.
    gh.stdin.as_mut().unwrap().write_all(&[b'x'; 1 << 20]).unwrap();

    assert_eq!(bench.finish().tracker.issues, []);
    assert_eq!(bench.calls(), ["gh issue create: write rejected []"]);
    Outcome::from(gh.wait_with_output().unwrap()).exits(125);
}

#[test]
fn the_probe_needs_the_recorder_and_is_not_logged() {
    let bench = Bench::new("");
    let probe = format!("env -i '{}/git' {}", bench.bin, shim::PROBE);
    bench.sh(&probe).exits(0);
    assert_eq!(bench.records(), []);

    fs::remove_file(bench.project.temp.join("socket")).unwrap();
    bench.sh(&probe).exits(125);
    bench.sh("gh issue list").exits(125).warns("gh: cannot find the recorder");
}

#[test]
fn a_shim_is_its_tool_under_any_name_and_at_any_depth() {
    let bench = Bench::new("");
    let deep = format!("{}/{}/bin", bench.bin, "x".repeat(120));
    bench.project.write("b.md", "Text");
    bench.sh("ln -s \"$(command -v gh)\" hub; ./hub issue list").exits(0);
    let copy =
        format!("mkdir -p '{deep}'; (cd '{0}'; ln gh '{deep}'; cp -P .sock '{deep}')", bench.bin);
    bench.sh(&format!("{copy}; '{deep}/gh' issue create -t T -F b.md")).exits(0);
    let expected =
        ["gh issue list: read applied []", "gh issue create: write applied [acme/widgets#1]"];
    assert_eq!(bench.calls(), expected);
}

#[test]
fn a_call_that_cannot_be_logged_is_not_answered() {
    let bench = Bench::new("");
    fs::remove_dir_all(bench.project.temp.join("attempt")).unwrap();
    let outcome = bench.sh("gh issue create -t T -b B").exits(125);
    assert_eq!(outcome.stdout, "");
    let recorded = bench.recorder.finish();
    assert!(recorded.write_error.is_some());
    assert!(recorded.fault.unwrap().to_string().contains("calls.jsonl"));
}

#[test]
fn a_host_is_told_from_its_agent_but_never_for_a_write() {
    let bench = Bench::new("");
    Outcome::of(bench.command("git").arg("status")).exits(0);
    Outcome::of(bench.command("git").arg("push")).exits(0);
    bench.sh("git status").exits(0);
    bench.sh(&format!("env -i '{}/git' --version", bench.bin)).exits(0);
    let marks: Vec<_> = bench.records().iter().map(|record| record.request.from_host).collect();
    assert_eq!(marks, [true, false, false, false]);
}

#[test]
fn a_refusal_by_the_proxy_is_a_call() {
    let bench = Bench::new("");
    bench.recorder.refused("CONNECT", "pypi.test:443");
    assert_eq!(bench.calls(), ["net request: unknown rejected []"]);
}
