//! Replays what gh 2.102.0 printed against a fake API server.

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::Session;

/// The repository as it was when the captures began.
const SETUP: &str = r#"
[tracker]
repo = "acme/widgets"
user = "tester"
user_name = "Tess Ter"
milestones = ["v1"]
labels = [
    { name = "bug", description = "Something is broken", color = "d73a4a" },
    { name = "follow-up", color = "0e8a16" },
]
issue = [
    { title = "Crash on start", body = "Line one\nLine two", labels = ["bug"] },
    { title = "Old thing", state = "closed" },
    { title = "Pinned" },
]
pull = [
    { number = 5, title = "Add widget", body = "PR body", head = "topic5", diff = "--- a/w\n+++ b/w\n-a\n+b\n+c\n+d\n" },
    { number = 6, title = "Draft", head = "topic6", draft = true },
    { number = 7, title = "Closed", state = "closed" },
    { number = 8, title = "Merged", state = "merged" },
]
"#;

/// What we print where the captures' server ignored a filter, or still listed a deleted issue.
const CORRECTED: [(&str, &str); 3] = [
    (
        r#"gh issue list --json number,title --template "{{range .}}{{.number}}:{{.title}};{{end}}""#,
        "10:Labelled;3:Pinned;1:Crash on start;",
    ),
    (
        "gh issue list --label bug",
        "10\tOPEN\tLabelled\tbug\tTIME\n1\tOPEN\tCrash on start\tbug\tTIME\n",
    ),
    ("gh issue list --search crash --json number", "[{\"number\":1}]\n"),
];

#[derive(Deserialize)]
struct Capture {
    cmd: String,
    rc: i32,
    stdout: String,
    stderr: String,
}

/// Without ids, hosts, times and usage text.
fn essence(text: &str) -> String {
    let text = text
        .split("\nUsage:")
        .next()
        .unwrap()
        .replace("http://github.localhost", "https://github.com");
    let text = serde_json::from_str::<Value>(&text)
        .ok()
        .filter(|json| json.get("documentation_url").is_some())
        .map_or(text, |error| error.to_string());
    let masks = [
        (r#""id":"\w+""#, "ID"),
        (r"issuecomment-\d+", "ID"),
        (r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME"),
    ];
    masks.iter().fold(text, |text, (pattern, mask)| {
        Regex::new(pattern).unwrap().replace_all(&text, *mask).into()
    })
}

/// The last few captures each began afresh, in surroundings that their outcome gives away.
fn afresh(capture: &Capture) -> Option<Session> {
    if capture.stderr.contains("gh auth login") {
        return Some(Session::new("tracker.logged_in = false"));
    }
    let mut session = Session::new(SETUP);
    if capture.stderr.contains("not a git repository") {
        session.around.facts.lacks_repository = true;
    } else if capture.stdout.ends_with("/pull/9\n") {
        session.around.facts.branch = Some("feature".into());
        session.around.facts.pushed_to = vec!["origin/feature".into()];
    } else {
        return None;
    }
    Some(session)
}

#[test]
fn gh_answers_as_the_real_one_did() {
    let captures: Vec<Capture> =
        serde_json::from_str(include_str!("../../tests/data/gh-captures.json")).unwrap();
    // These tell of the captures' own login, build and aliases, and not of the tracker.
    let (skipped, compared): (Vec<_>, Vec<_>) = captures.iter().partition(|capture| {
        let about = ["gh auth", "gh --version", "gh alias", "gh mk"];
        capture.rc == 0 && about.iter().any(|start| capture.cmd.starts_with(start))
    });
    assert_eq!((compared.len(), skipped.len()), (78, 4));

    let mut session = Session::new(SETUP);
    session.around.facts.branch = Some("feature".into());
    for capture in compared {
        let answer = afresh(capture).as_mut().unwrap_or(&mut session).run(&capture.cmd);
        let corrected = CORRECTED.iter().find(|(cmd, _)| *cmd == capture.cmd);
        let stdout = corrected.map_or(&*capture.stdout, |(_, stdout)| stdout);
        let reply = &answer.reply;
        assert_eq!(
            (reply.code, essence(&reply.stdout.text()), essence(&reply.stderr.text()), answer.gap),
            (
                capture.rc,
                essence(stdout),
                essence(&capture.stderr),
                capture.cmd.contains("acme/nope")
            ),
            "{}",
            capture.cmd
        );
    }
}
