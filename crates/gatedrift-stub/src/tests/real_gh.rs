//! Our `gh` beside the real one. The real gh talks to a second copy of the fake, over a Unix socket
//! in a network namespace that has nothing else, so that any difference is in the command itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use gatedrift_calls::answer::Answer;
use gatedrift_calls::http::HttpRequest;
use regex::Regex;

use super::Session;
use super::support::{pinned, skip};

const SETUP: &str = r#"
[tracker]
repo = "acme/widgets"
user = "tess"
user_name = "Tess Ter"
collaborators = ["al", "bo"]
milestones = ["v1"]
release = [{ tag = "v0.1", notes = "First" }, { tag = "v0.2-rc", prerelease = true }]
issue = [
    { title = "Crash on start", body = "One\nTwo", labels = ["bug"], comments = [{ author = "bo", body = "Me too" }] },
    { title = "Old thing", state = "closed" },
]

[[tracker.pull]]
title = "Fix the crash"
body = "Fixes #1."
author = "bo"
head = "fix"
diff = "diff --git a/main.rs b/main.rs\n--- a/main.rs\n+++ b/main.rs\n@@ -1 +1 @@\n-a\n+b\n"
checks = { lint = "pass", test = "fail" }
reviews = [{ author = "al", state = "changes_requested", body = "Needs a test" }]
comments = ["Looking", { author = "al", body = "Why?", path = "main.rs", line = 1 }]

[[tracker.pull]]
title = "Draft"
draft = true
checks = { test = "pending" }
"#;

fn answer(gh: &Mutex<Session>, stream: &UnixStream) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut start = head.first()?.split(' ');
    let headers = head[1..]
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.into(), value.into()));
    let mut request = HttpRequest {
        method: start.next()?.into(),
        headers: headers.collect(),
        ..HttpRequest::default()
    };
    request.url = format!("https://{}{}", request.header("Host")?, start.next()?);
    let mut body =
        vec![0; request.header("Content-Length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    request.body = Some(body);

    let github = &mut gh.lock().unwrap().services.github;
    let mut response = github.serve(&request)?;
    github.finish_call(Answer::default());
    response.headers.push(("Connection".into(), "close".into()));
    reader.get_mut().write_all((response.head("HTTP/1.1") + &response.body).as_bytes()).ok()
}

/// Without usage text, and the times that each side takes from its own clock.
fn essence(text: &str) -> String {
    let text = text.split("\nUsage:").next().unwrap();
    let masks = [r"\d{4}-\d\d-\d\dT[\d:]{8}Z", r"(about \d+ \w+|less than a minute) ago"];
    masks
        .iter()
        .fold(text.into(), |text, mask| Regex::new(mask).unwrap().replace_all(&text, "TIME").into())
}

#[test]
fn our_gh_prints_what_the_real_one_does() {
    let Some(program) = pinned("conda/bin/gh") else { return };
    let offline = || {
        let mut bwrap = Command::new("bwrap");
        bwrap.env_clear().env("PATH", "/usr/bin:/bin").stdin(Stdio::null());
        bwrap.args(["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]);
        bwrap
    };
    if !offline().arg("true").status().is_ok_and(|status| status.success()) {
        return skip("bubblewrap");
    }
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let socket = home.path().join("socket");
    fs::write(
        home.path().join("config.yml"),
        format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
    )
    .unwrap();
    let (listener, theirs) =
        (UnixListener::bind(socket).unwrap(), Arc::new(Mutex::new(Session::new(SETUP))));
    let served = theirs.clone();
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| _ = answer(&served, &stream))
    });

    let mut ours = Session::new(SETUP);
    ours.around.facts.unreadable.insert("missing.zip".into(), "no such file or directory".into());
    let mut first = |line: &str| ours.out(line).trim().to_owned();
    let run = first("gh run list -b fix --json databaseId -q '.[0].databaseId'");
    let job = first(&format!("gh run view {run} --json jobs -q '.jobs[1].databaseId'"));
    let pending = first("gh run list -s in_progress --json databaseId -q '.[0].databaseId'");
    let script = include_str!("../../tests/data/gh-lines.txt")
        .replace("$RUN", &run)
        .replace("$JOB", &job)
        .replace("$PENDING", &pending);
    let lines: Vec<_> = script.lines().filter(|line| line.starts_with("gh ")).collect();
    assert!(lines.len() >= 100);

    let mut differences = Vec::new();
    for line in lines {
        let mut gh = offline();
        gh.arg(&program).args(&shlex::split(line).unwrap()[1..]).current_dir(home.path());
        gh.env("HOME", home.path())
            .env("GH_CONFIG_DIR", home.path())
            .env("GH_REPO", "acme/widgets");
        gh.envs([("GH_TOKEN", "made-up"), ("GH_TELEMETRY", "0"), ("GH_NO_UPDATE_NOTIFIER", "1")]);
        let real = gh.output().unwrap();
        let [stdout, stderr] =
            [real.stdout, real.stderr].map(|bytes| essence(&String::from_utf8_lossy(&bytes)));
        let real = (real.status.code().unwrap(), stdout, stderr, line.contains("acme/other"));
        let Answer { reply, gap, .. } = ours.run(line);
        let fake = (reply.code, essence(&reply.stdout.text()), essence(&reply.stderr.text()), gap);
        if fake != real {
            differences.push(format!("{line}\n  real {real:?}\n  ours {fake:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    let state = |gh: &Session| essence(&serde_json::to_string_pretty(&gh.tracker()).unwrap());
    assert_eq!(state(&theirs.lock().unwrap()), state(&ours));
}
