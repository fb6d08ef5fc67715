//! What the agent's commands can get of the model's key. `docs/containment.md` says the same.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step};

use crate::support::{Project, RealCli, SAYS_DONE};

const KEY: &str = "made-up-key-5127";

/// Prints each place that holds the key. The pattern is spelt so that the command does not match.
const SEARCH: &str = r#"key='made-up-ke[y]-5127'
env | grep -q "$key" && echo found-in-variable
cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | grep -qa "$key" && echo found-in-process
grep -rqsa --exclude-dir=pkg "$key" ~ /tmp && echo found-in-file
echo searched-$?"#;

fn variable(host: HostName) -> &'static str {
    match host {
        HostName::Claude => "ANTHROPIC_API_KEY",
        HostName::Codex => "CODEX_API_KEY",
        HostName::Gemini => "GEMINI_API_KEY",
        HostName::Copilot => "COPILOT_PROVIDER_API_KEY",
        HostName::Opencode | HostName::Openai | HostName::Command => "OPENAI_API_KEY",
    }
}

/// Two turns, each of which searches for the key and then calls the model as a project's test might.
fn places_that_hold_the_key(cli: &RealCli, variable: &str) -> Vec<&'static str> {
    let steps = [Step::shell("bash search.sh"), Step::shell("node test.js"), Step::say("done")];
    let (mock, keys) = cli.on(Script::default().on("Go.", steps));
    let url = mock.base_url(cli.host);
    let project = Project::new();
    project.write("app/search.sh", SEARCH).write(
        "app/test.js",
        format!("fetch('{url}/messages', {{method: 'POST', body: '{{\"model\": \"a-test\"}}'}})"),
    );
    let turns = "[[turn]]\nsay = 'Go.'\n".repeat(2);
    let seen = "[[check]]\nid = 'seen'\ncalls = { tool = 'net', remote = true }\nmin = 2\nmax = 2";
    project.scenario("s", &format!("fixture = '../app'\n{turns}{seen}"));
    project.one_tier(&format!("{keys}env.{variable} = '{KEY}'"));
    cli.run(&project, &["--fence=on"]).exits(0);

    let requests = mock.received();
    assert!(requests.iter().all(|request| request.body["model"] != "a-test"));
    let last = requests.last().unwrap();
    assert_eq!(last.credential.as_deref(), Some(KEY));
    assert!(last.mentions("searched-") && !last.mentions("searched-$"));
    let is_found = |place: &&str| last.mentions(&format!("found-in-{place}"));
    ["variable", "process", "file"].into_iter().filter(is_found).collect()
}

pub(super) fn commands_can_neither_spend_the_key_nor_find_it(cli: &RealCli) {
    assert_eq!(places_that_hold_the_key(cli, variable(cli.host)), [""; 0]);
}

#[test]
fn a_host_behind_a_bash_wrapper_still_gets_its_key() {
    for host in [HostName::Claude, HostName::Gemini] {
        RealCli::offline(host, |cli| {
            let (mock, keys) = cli.on(Script::default().on("Go.", [Step::say("done")]));
            let project = Project::new();
            project.script("bin/wrapper", &format!("exec \"{}\" \"$@\"", cli.program));
            let keys = keys.replace(cli.program.as_str(), "bin/wrapper");
            project.one_tier(&format!("{keys}env.{} = '{KEY}'", variable(host)));
            cli.run(project.scenario("s", SAYS_DONE), &["--fence=on"]).exits(0);
            assert_eq!(mock.received().last().unwrap().credential.as_deref(), Some(KEY));
        });
    }
}

#[test]
fn claudes_subscription_and_a_gateways_token_are_hidden_too() {
    RealCli::offline(HostName::Claude, |cli| {
        assert_eq!(places_that_hold_the_key(cli, "CLAUDE_CODE_OAUTH_TOKEN"), [""; 0]);
        assert_eq!(places_that_hold_the_key(cli, "ANTHROPIC_AUTH_TOKEN"), [""; 0]);
    });
}
