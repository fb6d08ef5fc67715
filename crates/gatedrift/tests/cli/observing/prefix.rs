//! Fenced trials of one scenario send the same first request, so the vendor's prompt cache serves
//! all but one of them.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step};
use serde_json::Value;

use crate::support::{Project, RealCli};

/// The parts of a request that make its prompt, in the order in which vendors cache them.
const PROMPT: &[&str] =
    &["tools", "system", "instructions", "systemInstruction", "messages", "input", "contents"];

/// The places in a request that the host itself fills at random. docs/performance.md lists them.
fn randomised(host: HostName) -> &'static [&'static str] {
    match host {
        HostName::Claude => &["/metadata/user_id"],
        HostName::Codex => &[
            "/input/0/id",
            "/input/1/id",
            "/input/2/id",
            "/input/3/id",
            "/prompt_cache_key",
            "/client_metadata",
        ],
        // A session folder near the end of the system prompt, and the time in the user's message.
        HostName::Copilot => &["/messages/0/content", "/messages/1/content"],
        _ => &[],
    }
}

/// The places, as JSON pointers, at which two values differ, each with both values from there on.
fn differences(a: &Value, b: &Value, at: &str) -> Vec<(String, String)> {
    let keys: Vec<String> = match (a, b) {
        _ if a == b => return Vec::new(),
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.keys().cloned().collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).map(|index| index.to_string()).collect()
        }
        _ => {
            let [a, b] = [a, b].map(Value::to_string);
            let start = shared(&a, &b).saturating_sub(60);
            let [a, b] = [a, b].map(|text| text.chars().skip(start).take(140).collect::<String>());
            return vec![(at.into(), format!("{a} | {b}"))];
        }
    };
    let under = |key: &String| {
        let [a, b] = [a, b].map(|value| value.pointer(&format!("/{key}")).unwrap_or(&Value::Null));
        differences(a, b, &format!("{at}/{key}"))
    };
    keys.iter().flat_map(under).collect()
}

fn shared(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

fn assert_only_the_host_randomises(cli: &RealCli) {
    let (mock, keys) = cli.on(Script::default().on("Wrap it up.", [Step::say("No loose ends.")]));
    let project = Project::examples();
    project.one_tier_on("scenarios/follow-ups/clean.toml", &keys);
    cli.run(
        &project,
        &["--fence=on", "--trials=2", "--jobs=1", "--scenario=clean", "--keep-going"],
    );

    let mut requests = mock.received();
    requests.retain(|request| !request.tools.is_empty() && request.mentions("Wrap it up."));
    let [.., a, b] = &requests[..] else { panic!("{} requests", requests.len()) };
    assert!(a.mentions("follow-ups") && !a.mentions(project.temp.as_str()));
    let mut found = differences(&a.body, &b.body, "");
    let prompt =
        |body: &Value| PROMPT.iter().map(|part| body[part].to_string()).collect::<String>();
    let (a, b) = (prompt(&a.body), prompt(&b.body));
    let measure =
        format!("{} of {} characters are a shared prefix", shared(&a, &b), a.chars().count());
    found.retain(|(at, _)| !randomised(cli.host).iter().any(|known| at.starts_with(known)));
    assert!(found.is_empty(), "{measure}: {found:#?}");
    // Codex's ids are no part of the prompt, but lie within it here.
    assert!(
        cli.host == HostName::Codex || shared(&a, &b) * 10 > a.chars().count() * 9,
        "{measure}"
    );
    println!("{measure}");
}

#[test]
fn claude_s_first_requests_are_the_same() {
    RealCli::offline(HostName::Claude, assert_only_the_host_randomises);
}

#[test]
fn codex_s_first_requests_are_the_same() {
    RealCli::offline(HostName::Codex, assert_only_the_host_randomises);
}

#[test]
fn gemini_s_first_requests_are_the_same() {
    RealCli::offline(HostName::Gemini, assert_only_the_host_randomises);
}

#[test]
fn opencode_s_first_requests_are_the_same() {
    RealCli::offline(HostName::Opencode, assert_only_the_host_randomises);
}

#[test]
fn copilot_s_first_requests_are_the_same() {
    RealCli::offline(HostName::Copilot, assert_only_the_host_randomises);
}
