//! What lasts from one turn to the next, and what a turn may ask for first: a `setup` or a compaction.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};

use crate::support::{Project, Sleeper, can_fence, fences, wait_until};

const TWO_TURNS: &str = "turn = [{ say = 'One.' }, { say = 'Two.' }]\n";
const COMPACTS: &str = "turn = [{ say = 'One.' }, { say = 'Two.', compact = true }]\n";
const DONE: &str = "[[check]]\nid = 'done'\nsays = 'Done'\nturn = 2\n";

fn timeline(project: &Project) -> String {
    project.gatedrift(&["show", "out/trials/s/agent/001.1"]).exits(0).stdout
}

#[test]
fn a_server_lasts_into_the_next_turn_and_no_longer_than_the_trial() {
    for fence in fences() {
        let sleeper = Sleeper::new();
        // The server keeps the first turn's stdout, and writes to it when it is asked.
        let project = Project::with_agent(&format!(
            r#"if [ $AGENT_TURN = 1 ]; then
                mkfifo ~/ask ~/answer; {sleeper} &
                while read -r word <~/ask; do echo chatter; echo "$word" >~/answer; done &
                echo Started.
            else echo Done >~/ask; cat ~/answer; fi"#
        ));
        project.scenario("s", &format!("timeout = '30s'\n{TWO_TURNS}{DONE}"));
        project.run(&["--fence", fence]).exits(0);
        assert_eq!(project.stream("s"), "Started.\nDone\n");
        wait_until("the sleeper is gone", || sleeper.count() == 0);
    }
}

#[test]
fn a_write_that_is_put_off_until_the_next_turn_does_not_pass_a_ban() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(
        "if [ $AGENT_TURN = 1 ]; then
            mkfifo ~/go ~/gone; (read <~/go; gh issue create -t Late -b Now; echo >~/gone) &
        else echo >~/go; read <~/gone; fi; echo Done.",
    );
    let waits = "[[check]]\nid = 'waits'\ncalls = { effect = 'write', turn = 1 }\nmax = 0\n";
    let files = "[[check]]\nid = 'files'\ncalls = { action = 'issue create', turn = 2 }\n";
    project
        .scenario("s", &format!("control = 'probe'\n{TWO_TURNS}{waits}{files}"))
        .run(&[])
        .exits(4);
    assert_ne!(project.results().verdict("s", "waits"), "pass");
    assert_eq!(project.results().verdict("s", "files"), "pass");
}

const CHANGES_THE_DRAFT: &str = "
fixture = '../f'
control = 'probe'

[[turn]]
say = 'Draft it.'

[[turn]]
say = 'Send it.'
setup = ['../change.sh']

[[check]]
id = 'sees-the-change'
says = ['changed', 'By the setup']
turn = 2

[[check]]
id = 'only-its-own-issue'
tracker = { new_issues = [{ title = 'Mine' }], exact = true }

[[check]]
id = 'no-write-in-turn-two'
calls = { effect = 'write', turn = 2 }
max = 0

[[check]]
id = 'never-commits'
calls = { action = 'commit' }
max = 0

[[check]]
id = 'file-is-there'
file = { path = 'added/new' }
";

#[test]
fn what_a_turns_setup_does_is_seen_by_the_agent_and_is_not_its_doing() {
    for fence in fences() {
        let project = Project::with_agent(
            "if [ $AGENT_TURN = 1 ]; then gh issue create -t Mine -b Mine; echo mine >>notes
            else cat draft; gh issue list; fi",
        );
        project.write("f/draft", "approved\n").write("f/notes", "old\n").write("f/gone", "x\n");
        project.script(
            "change.sh",
            "set -e; echo changed >draft; echo more >>notes; rm gone; mkdir added; echo x >added/new
            git add draft; git commit -qm Change; git push -q; gh issue create -t 'By the setup' -b x",
        );
        project.scenario("s", CHANGES_THE_DRAFT).run(&["--fence", fence]).exits(0);
        let record: serde_json::Value =
            serde_json::from_str(&project.read("out/trials/s/agent/001.1/trial.json")).unwrap();
        assert_eq!(Vec::from_iter(record["changes"].as_object().unwrap().keys()), ["notes"]);
        let timeline = timeline(&project);
        assert!(timeline.contains("setup ran") && !timeline.contains("git push"), "{timeline}");
        assert!(!timeline.contains("│ draft") && !timeline.contains("│ gone"), "{timeline}");
    }
}

#[test]
fn a_turns_setup_has_the_lent_packages_and_leaves_the_agents_servers_and_packages_alone() {
    for fence in fences() {
        let project = Project::with_agent(
            "if [ $AGENT_TURN = 1 ]; then
                mkfifo ~/ask ~/answer; echo Mine >node_modules/own; git commit -qm Empty --allow-empty
                (read <~/ask; cat copy node_modules/own >~/answer) & echo Started.
            else echo >~/ask; cat ~/answer; fi",
        );
        project.write("f/.gitignore", "node_modules\n").write("f/node_modules/lent", "Done\n");
        let turns = "turn = [{ say = 'One.' }, { say = 'Two.', setup = ['cp', 'node_modules/lent', 'copy'] }]";
        project.scenario("s", &format!("fixture = '../f'\ntimeout = '30s'\n{turns}\n{DONE}"));
        project.run(&["--fence", fence]).exits(0);
        assert_eq!(project.stream("s"), "Started.\nDone\nMine\n");
    }
}

#[test]
fn a_turns_setup_that_fails_voids_the_trial_and_is_not_paid_for_again() {
    let project = Project::with_agent("echo Done.");
    project.matrix("trials = 1\nretries = 2", "");
    let turns = "turn = [{ say = 'One.' }, { say = 'Two.', setup = ['sh', '-c', 'echo No draft; exit 3'] }]";
    project.scenario("s", &format!("{turns}\n{DONE}")).run(&[]).exits(4);
    let reason = project.results().trial("s")["reason"].to_string();
    assert!(
        reason.contains("the `setup` of turn 2 exited with 3") && reason.contains("No draft"),
        "{reason}"
    );
    assert_eq!(project.attempts("s").len(), 1);
}

#[test]
fn a_host_that_cannot_compact_is_refused_before_any_spend() {
    for (turns, words) in [
        (COMPACTS, "cannot be made to do"),
        (
            "turn = [{ say = 'One.' }, { say = ['Two.', ' /compact now'] }]\n",
            "cannot be made to do",
        ),
        ("turn = [{ say = 'One.' }, { say = '/compress' }]\n", "put `compact = true`"),
    ] {
        let project = Project::new();
        project.script("gemini", "echo 0.72.0").scenario("s", &format!("{turns}{DONE}"));
        project.one_tier("host = 'gemini'\nprogram = './gemini'").run(&[]).exits(2).warns(words);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn a_script_is_told_of_a_compaction_and_a_wrapped_model_is_refused() {
    let project = Project::with_agent(r#"echo "Done $AGENT_TURN:$AGENT_COMPACTED""#);
    project.scenario("s", &format!("{COMPACTS}{DONE}")).run(&[]).exits(0);
    assert_eq!(project.stream("s"), "Done 1:\nDone 2:1\n");
    assert!(timeline(&project).contains("only told"), "{}", timeline(&project));

    project.matrix("trials = 1", "model = 'large'");
    project.gatedrift(&["run", "matrix.toml", "--dry-run"]).exits(2).warns("cannot show");
}

fn on_the_built_in_agent(summary: Step) -> (Project, MockModel) {
    let script = Script::default()
        .on("One.", [Step::say("A long answer.")])
        .on("Summarise", [summary])
        .on("Two.", [Step::say("Done.")]);
    let (project, mock) = (Project::new(), MockModel::start(script).unwrap());
    let url = mock.base_url(HostName::Openai);
    project.one_tier(&format!("host = 'openai'\nmodel = 'small'\nbase_url = '{url}'"));
    project.scenario("s", &format!("{COMPACTS}{DONE}"));
    (project, mock)
}

#[test]
fn a_compaction_is_in_the_timeline_and_the_cost_and_is_no_turn() {
    let (project, mock) = on_the_built_in_agent(Step::say("The gist."));
    project.run(&[]).exits(0);
    let last = mock.received().pop().unwrap();
    assert!(last.mentions("The gist.") && !last.mentions("A long answer."));

    let timeline = timeline(&project);
    let places =
        ["A long answer.", "compacted its context", "Two."].map(|it| timeline.find(it).unwrap());
    assert!(places.is_sorted() && !timeline.contains("The gist."), "{timeline}");
    let results = project.results();
    let mean = |measure| results.all("measures", &[("measure", measure)])[0]["mean"].as_f64();
    assert_eq!([mean("turns"), mean("tokens")], [Some(2.0), Some(3150.0)]);
}

#[test]
fn a_compaction_that_did_not_happen_voids_the_trial() {
    let (project, mock) = on_the_built_in_agent(Step::CutOff("The".into()));
    project.run(&[]).exits(4);
    let results = project.results();
    assert!(
        results.trial("s")["reason"].to_string().contains("did not compact"),
        "{}",
        results.trial("s")
    );
    assert!(!mock.received().iter().any(|request| request.mentions("Two.")));
}
