use std::sync::Arc;

use super::*;
use crate::{AttemptWriter, CallRecord, Redactor};

const SECRET: &str = "hunter2-hunter2";

fn exec(argv: &[&str]) -> Exec {
    let argv: Vec<_> = argv.iter().map(|&arg| crate::Bytes::from(arg)).collect();
    Exec { path: argv[0].clone(), argv, ..Exec::default() }
}

/// The file that `fill` leaves, in an attempt that has 6 bytes of output and one call.
fn written(method: Method, fill: impl FnOnce(&mut TraceLog)) -> Vec<u8> {
    let temp = tempfile::tempdir().unwrap();
    let dir = Utf8Path::from_path(temp.path()).unwrap().join("attempt");
    let writer = AttemptWriter::create(dir.clone(), Arc::new(Redactor::new([SECRET]))).unwrap();
    let (mut stream, _, mut calls) = writer.captures();
    assert_eq!(Trace::read(&dir).coverage, Coverage::Absent);
    let mut log = writer.trace(method, &calls).unwrap();
    stream.append(b"hello\n").unwrap();
    calls.append(CallRecord::default()).unwrap();
    fill(&mut log);
    log.seal().unwrap();
    fs::read(dir.join(TRACE)).unwrap()
}

fn one_program(log: &mut TraceLog) {
    log.append(2, Event::Exec(exec(&["login", SECRET]))).unwrap();
}

#[test]
fn an_event_is_redacted_and_placed_among_the_calls_and_the_output() {
    let trace = Trace::parse(&written(Method::Traced, one_program));
    let [Entry { at, event }] = &trace.entries[..] else { panic!("{trace:?}") };
    assert_eq!(*event, Event::Exec(exec(&["login", "[redacted]"])));
    assert_eq!((at.turn, at.seq, at.stream_at, at.calls), (2, 1, 6, 1));
    assert_eq!(trace.coverage, Coverage::Full);
    assert_eq!(Trace::parse(&written(Method::Spied, one_program)).coverage, Coverage::Partial);
}

#[test]
fn a_trace_that_is_cut_or_changed_anywhere_is_lost() {
    let whole = written(Method::Traced, one_program);
    let is_lost = |bytes: &[u8]| matches!(Trace::parse(bytes).coverage, Coverage::Lost(_));
    // The last byte is the seal's line end.
    for at in 0..whole.len() - 1 {
        assert!(is_lost(&whole[..at]), "cut at {at}");
        assert!(is_lost(&[&whole[..at], &whole[at + 1..]].concat()), "byte {at} removed");
    }
    assert!(is_lost(&whole.repeat(2)));
}

#[test]
fn past_the_limit_the_trace_keeps_its_start_and_says_that_it_is_lost() {
    let large = exec(&["cc", &" ".repeat(TraceLog::LIMIT / 2)]);
    let trace = Trace::parse(&written(Method::Traced, |log| {
        (0..4).for_each(|_| log.append(1, Event::Exec(large.clone())).unwrap());
    }));
    assert_eq!(trace.entries.len(), 2);
    assert_eq!(trace.coverage, Coverage::Lost("the trace came to more than 64 MiB".into()));
}

#[test]
fn a_shell_s_script_is_found_after_any_options() {
    for argv in [
        &["/bin/sh", "-c", "ls"][..],
        &["bash", "-lc", "ls", "name"],
        &["bash", "-c", "-l", "ls"],
        &["bash", "--norc", "-o", "pipefail", "-c", "--", "ls"],
    ] {
        assert_eq!(exec(argv).shell_script().as_deref(), Some("ls"), "{argv:?}");
    }
    for argv in [&["bash", "run.sh", "-c", "ls"][..], &["python3", "-c", "ls"], &["bash", "-c"]] {
        assert_eq!(exec(argv).shell_script(), None, "{argv:?}");
    }
}
