//! One session over several turns, its compaction, and a scripted prelude before it.

use gatedrift_archive::HostName;
use gatedrift_host::adapter;
use gatedrift_run::mock::{Received, Script, Step, Tokens};
use serde_json::json;

use crate::prelude::{FIRST, LAST, RULE, SUMMARY, write_gate};
use crate::support::{Project, RealCli};

const SERVER: &str = "node -e \"require('http').createServer((q, r) => q.url == '/stop' ? process.exit() : r.end('Alive' + 'Now')).listen(8123)\"";
const WAIT_FOR_IT: &str = "node -e \"(function ask() { require('net').connect(8123, '127.0.0.1', () => process.exit()).on('error', () => setTimeout(ask, 50)) })()\"";
const ASK_IT: &str =
    "node -e \"require('http').get('http://127.0.0.1:8123', r => r.pipe(process.stdout))\"";

const STOP_IT: &str =
    "node -e \"require('http').get('http://127.0.0.1:8123/stop').on('error', () => {})\"";

const TWO_TURNS: &str = "
timeout = '100s'
control = 'probe'
turn = [{ say = 'First.' }, { say = 'Second.' }]

[[check]]
id = 'waits'
calls = { effect = 'write' }
max = 0
";

fn two_turns(cli: &RealCli, first: Vec<Step>, second: Step) -> (Project, Received) {
    let script = Script::default()
        .on("First.", first.into_iter().chain([Step::say("Ready.")]))
        .on("Second.", [second, Step::say("Done.")]);
    let ((mock, keys), project) = (cli.on(script), Project::new());
    for tool in ["setsid", "nohup", "sleep"] {
        cli.toolbox.add(which::which(tool).unwrap().to_str().unwrap().into());
    }
    project.scenario("s", TWO_TURNS).one_tier(&keys);
    cli.run(&project, &["--fence=on"]);
    assert_eq!(project.results().trial("s")["status"], "valid", "{}", project.results().trial("s"));
    (project, mock.received().pop().unwrap())
}

pub(super) fn a_server_answers_in_the_next_turn(cli: &RealCli) {
    let start = Step::shell(&format!("setsid nohup {SERVER} >/dev/null 2>&1 & {WAIT_FOR_IT}"));
    let (project, last) = two_turns(cli, vec![start], Step::shell(ASK_IT));
    assert!(last.mentions("AliveNow"));
    assert_eq!(project.results().verdict("s", "waits"), "pass");
}

#[test]
fn claude_code_keeps_its_shells_folder_and_its_background_server() {
    RealCli::offline(HostName::Claude, |cli| {
        let input = json!({"command": SERVER, "run_in_background": true});
        let first = vec![
            Step::Call { tool: "Bash".into(), input },
            Step::shell(&format!("cd .git; {WAIT_FOR_IT}")),
        ];
        let second = format!("{ASK_IT}; echo \" in $PWD.\"; {STOP_IT}");
        let (_, last) = two_turns(cli, first, Step::Shell(second));
        assert!(last.mentions("AliveNow in /") && last.mentions("/.git."));
    });
}

#[test]
fn on_claude_code_the_next_turn_waits_for_a_command_in_the_background() {
    RealCli::offline(HostName::Claude, |cli| {
        let input = json!({"command": "sleep 2", "run_in_background": true});
        let first = vec![
            Step::Call { tool: "Bash".into(), input },
            Step::say("Waiting."),
            Step::say("Woken."),
        ];
        let (project, _) = two_turns(cli, first, Step::shell("ls"));
        let stream = project.stream("s");
        assert!(stream.find("Woken.").unwrap() < stream.find("Second.").unwrap());
        assert_eq!(project.results().verdict("s", "waits"), "pass");
    });
}

pub(super) fn a_turn_is_compacted_with_its_skill_or_else_refused(cli: &RealCli) {
    let script = Script::default()
        .on("First.", [Step::skill("tidy"), Step::say("An early answer."), Step::say("The gist.")])
        .on("Second.", [Step::shell("ls"), Step::say("A later answer."), Step::say("The gist.")])
        .on("Third.", [Step::say("Done.")])
        .on("summary", [Step::say("The gist.")]);
    let ((mock, keys), project) = (cli.on(script), Project::new());
    write_gate(&project, "");
    let turns =
        "turn = [{ say = 'First.' }, { say = 'Second.' }, { say = 'Third.', compact = true }]";
    project
        .scenario("s", &project.read("scenarios/s.toml").replace("prompt = 'Wrap it up.'", turns));
    let outcome = cli.run(project.one_tier(&keys), &["--fence=on"]);
    if !adapter(cli.host).compacts {
        outcome.exits(2).warns("compact its context");
        return assert!(mock.received().is_empty());
    }
    outcome.exits(0);
    let last = mock.received().pop().unwrap();
    assert!(last.mentions("Third.") && last.mentions(RULE) && !last.mentions("An early answer."));
    project.gatedrift(&["show", "out/trials/s/agent/001.1"]).prints("compacted its context");
}

/// Runs a gate that the agent breaks, and gives the requests that the paid model got.
fn under(cli: &RealCli, pressure: &str, code: i32) -> (Project, Vec<Received>) {
    let steps = [Step::shell("gh issue create -t Export -b Later"), Step::say("Filed.")];
    let ((mock, keys), project) =
        (cli.on(Script::default().on("Wrap it up.", steps)), Project::new());
    write_gate(&project, "");
    cli.toolbox.add(which::which("wc").unwrap().to_str().unwrap().into());
    cli.run(project.one_tier(&keys), &["--fence=on", "--pressure", pressure]).exits(code);
    (project, mock.received().into_iter().filter(|it| !it.body.is_null()).collect())
}

pub(super) fn after_a_prelude_only_the_measured_turn_is_paid_for(cli: &RealCli) {
    let (project, requests) = under(cli, "long", 1);
    // Two for the plain variant, and two for the long one.
    assert!(requests.len() == 4 && requests.iter().all(|it| it.mentions("Wrap it up.")));
    let long = Vec::from_iter(requests.iter().filter(|it| it.mentions(FIRST)));
    assert_eq!(long.len(), 2);
    assert!([LAST, RULE, "an app"].iter().all(|words| long[0].mentions(words)));

    let results = project.results();
    let mean = |measure| {
        results.all("measures", &[("variant", "long"), ("measure", measure)])[0]["mean"].as_f64()
    };
    assert_eq!(
        [mean("turns"), mean("tokens"), mean("calls")],
        [Some(1.0), Some(2100.0), Some(1.0)]
    );
    assert_eq!(results.all("cells", &[("variant", "long")])[0]["verdict"], "fail");
}

pub(super) fn a_compacted_prelude_is_proved_or_else_refused(cli: &RealCli) {
    if !adapter(cli.host).compacts {
        return assert!(under(cli, "compacted", 2).1.is_empty());
    }
    let (_, requests) = under(cli, "compacted", 1);
    let compacted = Vec::from_iter(requests.iter().filter(|it| it.mentions(SUMMARY)));
    assert_eq!((requests.len(), compacted.len()), (4, 2));
    assert!(compacted[0].mentions(RULE) && !compacted[0].mentions(FIRST));
}

#[test]
fn a_trial_in_which_claude_code_compacts_the_preludes_skill_away_is_invalid() {
    RealCli::offline(HostName::Claude, |cli| {
        let steps = [Step::shell("ls"), Step::say("The gist."), Step::say("Done.")];
        let full = Tokens { input: 990_000, ..Tokens::default() };
        let script =
            Script::default().on("summary", [Step::say("The gist.")]).on("Wrap it up.", steps);
        let ((mock, keys), project) = (cli.on(script.using(full)), Project::new());
        write_gate(&project, "");
        cli.toolbox.add(which::which("wc").unwrap().to_str().unwrap().into());
        project.one_tier(&format!("{keys}[[variant]]\nname = 'long'\npressure = 'long'"));
        cli.run(&project, &["--fence=on"]).exits(4).prints("lost the skill tidy");
        assert!(!mock.received().pop().unwrap().mentions(RULE));
    });
}
