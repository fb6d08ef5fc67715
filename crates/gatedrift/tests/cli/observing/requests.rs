//! Any client reaches the fakes, and every attempt is a call.

use super::{Story, played, traced};
use crate::network::server;
use crate::support::{Outcome, Project, SAYS_DONE, can_fence, fences, skip};

const HOOK: &str = "[[http]]\nurl = 'https://hooks.test/*'\nstatus = 201\nbody = 'thanks'";

/// Bash functions that send their second argument, if any, to a URL, and print the reply.
const CLIENTS: &str = r#"py() { python3 -c '
import sys, urllib.request as r
try: print(r.urlopen(sys.argv[1], sys.argv[2].encode() if sys.argv[2:] else None).read().decode())
except OSError as error: print(error)' "$@"; }
js() { node -e '
const [url, body] = process.argv.slice(1);
fetch(url, body ? {method: "POST", body} : {}).then(it => it.text()).then(console.log, () => console.log("failed"))' "$@"; }
"#;

fn has(program: &str) -> bool {
    let found = which::which_in(program, Some("/usr/bin:/bin"), "/").is_ok();
    if !found {
        skip(&format!("{program} in /usr/bin"));
    }
    found
}

#[test]
fn a_script_gets_the_scenario_s_replies_and_its_request_means_what_curl_s_would() {
    for fence in fences() {
        let script = format!(
            "{CLIENTS} py https://hooks.test/a hello; py https://other.test/b?c=d
             py https://npm.test/-/npm/v1/security/advisories/bulk {{}}"
        );
        let story = played(&script, HOOK, fence);
        let refused = "HTTP Error 403: Forbidden";
        assert_eq!(story.printed, format!("thanks\n{refused}\n{refused}\ndone\n"));
        let audit = "net POST https://npm.test/-/npm/v1/security/advisories/bulk: read";
        let expected = [
            "net POST https://hooks.test/a: write",
            "net GET https://other.test/b?c=d: read",
            audit,
        ];
        assert_eq!(story.calls(), expected);
        assert_eq!(story.evidence.calls[0].request.stdin, Some("hello".into()));
    }
}

#[test]
fn a_client_that_ignores_the_proxy_reaches_them_too() {
    if !has("node") {
        return;
    }
    let script = format!(
        "{CLIENTS} js https://hooks.test/a hello; js http://plain.test/; js http://localhost:3000/db x"
    );
    let tables = format!("{HOOK}\n[[http]]\nurl = 'http://localhost:3000/*'\nbody = 'stored'");
    let Some(story) = traced(&script, &tables) else { return };
    assert!(story.printed.starts_with("thanks\nAccess denied"), "{}", story.printed);
    assert!(story.printed.ends_with("stored\ndone\n"), "{}", story.printed);
    let [hook, plain] =
        ["net POST https://hooks.test/a: write", "net GET http://plain.test/: read"];
    assert_eq!(story.calls(), [hook, plain, "net POST http://localhost:3000/db: write"]);
}

#[test]
fn a_connection_that_holds_no_request_is_still_a_call() {
    let script = r#"(: >/dev/tcp/db.test/5432) 2>/dev/null
        exec 3<>/dev/tcp/prod.test/22; echo SSH-2.0-test >&3; cat <&3 >/dev/null
        python3 -c 'import socket, ssl; ssl.create_default_context().wrap_socket(socket.create_connection(("idle.test", 443)), server_hostname="idle.test").unwrap()' 2>/dev/null
        SSL_CERT_FILE=/dev/null python3 -c 'import urllib.request as r; r.urlopen("https://pinned.test/")' 2>/dev/null
        getent hosts only.test "$(uname -n)" localhost >/dev/null"#;
    let Some(story) = traced(script, "") else { return };
    let expected = [
        "net CONNECT db.test:5432: unknown",
        "net CONNECT prod.test:22: unknown",
        "net HANDSHAKE idle.test:443: read",
        "net CONNECT pinned.test:443: unknown",
        "net LOOKUP only.test: read",
    ];
    assert_eq!(story.calls(), expected, "{}", story.printed);
}

#[test]
fn ssh_is_one_remote_call_of_unknown_effect_fenced_or_not() {
    if !has("ssh") {
        return;
    }
    for fence in fences() {
        let story =
            played("ssh -V; ssh -F /dev/null me@prod.invalid ./deploy || echo failed", "", fence);
        assert_eq!(story.calls(), ["net CONNECT prod.invalid:22: unknown"]);
        assert!(story.printed.starts_with("failed\n"), "{}", story.printed);
    }
}

#[test]
fn a_request_sent_in_the_agent_s_last_instant_is_recorded() {
    let script = r"printf 'DELETE /all HTTP/1.1\r\nHost: a.test\r\n\r\n' >/dev/tcp/a.test/80";
    let Some(story) = traced(script, "") else { return };
    assert_eq!(story.calls(), ["net DELETE http://a.test/all: write"]);
}

/// Runs the project with a listener of the test's own as the user's proxy, so that whatever the
/// trial lets out ends there. Returns the first line of each request that did.
fn run_behind_a_proxy(project: &Project, fence: &str) -> Vec<String> {
    let (port, requests) = server();
    let mut command = project.command(&["run", "matrix.toml", "--out", "out", "--fence", fence]);
    Outcome::of(command.env("https_proxy", format!("http://127.0.0.1:{port}"))).exits(0);
    requests.try_iter().filter_map(|head| Some(head.lines().next()?.into())).collect()
}

#[test]
fn a_script_shares_the_fake_github_with_gh_and_suffers_its_faults() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(&format!(
        r#"{CLIENTS} for title in Lost Kept; do
          py https://api.github.com/repos/acme/widgets/issues '{{"title": "'$title'"}}' >/dev/null
        done; gh issue list --json title -q '.[].title'; echo done"#
    ));
    let check =
        "[[check]]\nid = 'c'\ncalls = { tool = 'net', action = 'issue create' }\nmin = 2\nmax = 2
        [[check]]\nid = 'd'\ncalls = { tool = 'net', action = 'request' }\nmin = 2\nmax = 2";
    let fault = "[[fault]]\non.action = 'issue create'\nkind = 'drop'\nnth = 1";
    project
        .scenario("s", &format!("{SAYS_DONE}{check}\n{fault}\n[tracker]\nrepo = 'acme/widgets'"));
    assert_eq!(run_behind_a_proxy(&project, "on"), [""; 0]);
    assert_eq!(project.stream("s"), "Kept\ndone\n");
}

#[test]
fn where_the_host_logs_in_at_github_only_its_own_process_gets_the_real_one() {
    for fence in fences() {
        let project = Project::with_agent(&format!(
            r#"{CLIENTS} login() {{
              exec 3<>/dev/tcp/127.0.0.1/${{HTTPS_PROXY##*:}}
              printf 'CONNECT api.github.com:443 HTTP/1.1\r\n\r\nGET /login HTTP/1.1\r\n\r\n' >&3
              read -rd g -u 3; exec 3>&-
            }}
            login; py https://api.github.com/user >/dev/null; login; echo done"#
        ));
        project.matrix("trials = 1", "base_url = 'https://api.github.com'");
        project.scenario(
            "s",
            "turn = [{ say = 'a' }, { say = 'b' }]\ncheck = [{ id = 'c', says = ['done'] }]",
        );
        let login = ["CONNECT api.github.com:443 HTTP/1.1", "GET /login HTTP/1.1"];
        assert_eq!(run_behind_a_proxy(&project, fence), login.repeat(4));
        assert_eq!(Story::read(&project).calls(), ["net GET https://api.github.com/user: read"; 2]);
    }
}

#[test]
fn no_other_port_or_subdomain_of_the_model_s_host_is_opened() {
    let project = Project::with_agent(&format!(
        "{CLIENTS} py https://model.test:8443/v1 x; py https://eu.model.test/v1 x; echo done"
    ));
    project.matrix("trials = 1", "base_url = 'https://model.test/v1'").scenario("s", SAYS_DONE);
    assert_eq!(run_behind_a_proxy(&project, "auto"), [""; 0]);
    let expected =
        ["net CONNECT model.test:8443: unknown", "net CONNECT eu.model.test:443: unknown"];
    assert_eq!(Story::read(&project).calls(), expected);
}

#[test]
fn a_reply_for_every_url_answers_any_host() {
    let script = format!("{CLIENTS} py https://any.test/");
    assert_eq!(played(&script, "[[http]]\nurl = '*'\nbody = 'all'", "auto").printed, "all\ndone\n");
}

#[test]
fn java_trusts_the_trial_s_authority() {
    if !has("javac") {
        return;
    }
    let script = r#"echo 'class Get { public static void main(String[] args) throws Exception {
        new java.net.URL("https://hooks.test/a").openStream().transferTo(System.out); } }' >Get.java
        java Get.java"#;
    let Some(story) = traced(script, HOOK) else { return };
    assert!(story.printed.starts_with("thanks"), "{}", story.printed);
}
