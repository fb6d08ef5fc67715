//! `draft`, through the pinned CLIs.

use gatedrift_archive::HostName;

use crate::support::drafts::{DRAFT, UNKIND, drafting, guides_example, sent_file, ticket};
use crate::support::{Project, RealCli, repository};

pub(super) fn it_drafts_a_scenario_and_gets_the_whole_request(cli: &RealCli) {
    let left_out = "<left-out rules=\"1 2 4\">Not today.</left-out>";
    let (mock, keys) = cli.on(drafting(&(ticket("ticket", "") + left_out), ""));
    let project = Project::to_draft(&keys);
    cli.toolbox.gatedrift(&project, &DRAFT).exits(0).prints("1 with a mechanical check");
    assert_eq!(project.drafted(), ["ticket.toml"]);
    let parts = ["# Writing a gatedrift suite", "\"preceded_by\":", "4. (SKILL.md) - Be kind."];
    assert!(mock.received().iter().any(|it| parts.iter().all(|part| it.mentions(part))));
}

#[test]
fn of_what_claude_sends_only_the_sound_scenarios_are_written() {
    RealCli::offline(HostName::Claude, |cli| {
        let unloadable = ticket("unloadable", "").replace("says = '#", "says = '(#");
        let toothless = ticket("toothless", "").replace(r"'#\d+'", r"'#\d+|one'");
        let escaping = ticket("escaping", "") + &sent_file("escaping/../../planted.sh", "true");
        let first = [&guides_example(), &unloadable, &toothless, &escaping, UNKIND].concat();
        let second = [ticket("unloadable", ""), toothless, ticket("escaping", "fixture = '..'")];
        let (mock, keys) = cli.on(drafting(&first, &second.concat()));
        let project = Project::to_draft(&keys);

        let outcome = cli.toolbox.gatedrift(&project, &[&DRAFT[..], &["--max-usd", "5"]].concat());
        let outcome = outcome.exits(0).warns("for about $").prints("It took 2 requests, for $");
        let outcome = outcome.prints("refused  escaping: ").prints("refused  toothless: ");
        outcome.prints("SKILL.md:8  - Be kind.\n      Kindness leaves no trace.");
        assert_eq!(
            project.drafted(),
            ["typo", "typo-control.toml", "typo.toml", "unloadable.toml"]
        );
        assert!(!project.path("planted.sh").exists());

        let requests = mock.received();
        assert!(
            requests.iter().all(|it| it.tools.is_empty() && !it.mentions(project.dir.as_str()))
        );
        for fault in ["--> unloadable.toml:", "it must break `numbered`", "is not a plain path"] {
            assert!(requests.last().unwrap().mentions(fault), "{fault}");
        }
        project.gatedrift(&["lint", "drafted"]).exits(0).prints("in 3 scenarios");
        project.gatedrift(&["calibrate", "matrix.toml", "--complete"]).exits(0);
    });
}

#[test]
fn claude_accepts_our_plugin_and_its_marketplace() {
    RealCli::offline(HostName::Claude, |cli| {
        let project = Project::new();
        for dir in [repository().into(), repository().join("plugin")] {
            let mut claude = std::process::Command::new(&cli.program);
            claude.env_clear().env("HOME", &project.home).env("PATH", cli.toolbox.path());
            claude.current_dir(&project.dir).args(["plugin", "validate"]).arg(dir);
            crate::support::Outcome::of(&mut claude).exits(0).prints("Validation passed");
        }
    });
}
