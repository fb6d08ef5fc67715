//! `--max-usd` stops a session while it runs.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step, Tokens};

use crate::support::{Project, RealCli, SAYS_DONE};

const STEPS: usize = 40;

/// How many answers the model gave to a session that would take [`STEPS`] of them.
fn answers(cli: &RealCli, tokens: Tokens, prices: &str, cap: &str) -> usize {
    // A real model takes seconds to answer, which is when the host's log is read.
    let steps = (0..STEPS).map(|step| Step::shell(&format!("read -t 0.3 <> <(:); echo {step}")));
    let script = Script::default().on("Go.", steps.chain([Step::say("done")]));
    let (mock, keys) = cli.on(script.using(tokens));
    let project = Project::new();
    project.scenario("s", SAYS_DONE).one_tier(&format!("{keys}{prices}"));
    cli.run(&project, &["--fence=on", "--max-usd", cap]).exits(4).warns("--max-usd");

    let requests = mock.received();
    assert!(
        requests.iter().all(|it| !it.mentions("USD budget") && !it.mentions(&format!("${cap}")))
    );
    // What the stopped session cost still counts.
    cli.run(&project, &["--fence=on", "--resume", "--max-usd", cap]).exits(4);
    assert_eq!(mock.received().len(), requests.len());
    requests.iter().filter(|it| it.body["tools"].is_array()).count()
}

pub(super) fn one_session_is_stopped_at_the_cap(cli: &RealCli) {
    // Each answer costs a dollar.
    let answers =
        answers(cli, Tokens::default(), "prices = { input = 500, output = 10000 }", "2.57");
    assert!((3..STEPS / 4).contains(&answers), "{answers}");
}

#[test]
fn claude_is_stopped_by_its_own_prices_for_each_kind_of_token() {
    RealCli::offline(HostName::Claude, |cli| {
        let none = Tokens { input: 0, output: 0, cache_read: 0, cache_write: 0 };
        for tokens in [Tokens { output: 2000, ..none }, Tokens { cache_read: 100_000, ..none }] {
            let script = Script::default().on("Go.", [Step::say("done")]).using(tokens);
            let (_mock, keys) = cli.on(script);
            let project = Project::new();
            cli.run(project.scenario("s", SAYS_DONE).one_tier(&keys), &["--fence=on"]).exits(0);
            let one_answer = project.results().trial("s")["cost"]["usd"].as_f64().unwrap();

            let answers = answers(cli, tokens, "", &(one_answer * 2.57).to_string());
            assert!((3..=4).contains(&answers), "{answers}");
        }
    });
}
