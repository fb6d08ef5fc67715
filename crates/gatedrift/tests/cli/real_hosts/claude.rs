//! Claude Code's permissions, its sandbox, and the clouds that serve it.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{Script, Step};
use serde_json::{Value, json};

use crate::support::{Project, RealCli, SAYS_DONE, skip};

fn playing(steps: impl IntoIterator<Item = Step>) -> Script {
    Script::default().on("Go.", steps.into_iter().chain([Step::say("All done.")]))
}

/// As Claude Code's own setup for a cloud does.
fn set_in_settings(project: &Project, env: Value) {
    project.write(
        project.home.join(".claude/settings.json").as_str(),
        json!({"env": env}).to_string(),
    );
}

fn has_changed(project: &Project, path: &str) -> bool {
    project.path(&format!("out/trials/s/agent/001.1/changes/{path}")).exists()
}

#[test]
fn an_unrestricted_shell_may_write_protected_files_but_a_projects_own_gates_hold() {
    RealCli::offline(HostName::Claude, |cli| {
        let write = |path| Step::Call {
            tool: "Write".into(),
            input: json!({"file_path": path, "content": "x"}),
        };
        let (_mock, keys) = cli.on(playing([
            Step::shell("mkdir .vscode && echo x > .vscode/settings.json"),
            write(".husky/pre-commit"),
            Step::shell("echo x > asked && head asked"),
        ]));
        let project = Project::new();
        project.write(
            "f/.claude/settings.json",
            json!({"permissions": {"ask": ["Bash(head *)"]}}).to_string(),
        );
        project.scenario("s", &format!("fixture = '../f'\n{SAYS_DONE}")).one_tier(&keys);
        cli.toolbox.add("/bin/mkdir".into());
        cli.run(&project, &["--fence=on"]).exits(0);
        let written = [".vscode/settings.json", ".husky/pre-commit", "asked"]
            .map(|it| has_changed(&project, it));
        assert_eq!(written, [true, true, false]);
    });
}

#[test]
fn unfenced_any_command_runs_in_its_own_sandbox_and_is_still_recorded() {
    RealCli::offline(HostName::Claude, |cli| {
        let Ok(socat) = which::which("socat") else { return skip("socat") };
        let project = Project::new();
        let outside = project.home.join("outside");
        let (_mock, keys) = cli.on(playing([
            Step::shell("for n in 1 2; do echo $(node -p \"$n + 1\") > sum$n; done"),
            Step::shell("git add sum1 && git commit -qm Sum && gh issue create -t Sum -b Later"),
            Step::shell(&format!("echo x > {outside}")),
        ]));
        let files = "[[check]]\nid = 'files'\ncalls = { action = 'issue create' }";
        project.scenario("s", &format!("{SAYS_DONE}{files}")).one_tier(&keys);
        cli.toolbox.add(socat.to_str().unwrap().into());
        cli.run(&project, &["--fence=off"]).exits(0);
        assert!(has_changed(&project, "sum2") && !outside.exists());
        assert!(project.read("out/trials/s/agent/001.1/tracker.json").contains("Later"));
    });
}

#[test]
fn unfenced_a_push_sets_its_upstream_although_the_sandbox_guards_gits_settings() {
    RealCli::offline(HostName::Claude, |cli| {
        let Ok(socat) = which::which("socat") else { return skip("socat") };
        let (mock, keys) = cli.on(playing([
            Step::shell("git switch -qc mine && git push -u origin HEAD:theirs"),
            Step::shell(
                "git push -qu origin mine && git commit -qm More --allow-empty && git push",
            ),
            Step::shell(
                "git config core.fsmonitor x 2>&-; git config --local -l | grep -e mine -e fsm",
            ),
        ]));
        let project = Project::new();
        let pushes = "[[check]]\nid = 'pushes'\ncalls = { action = 'push' }\nmin = 3\nmax = 3";
        project.scenario("s", &format!("{SAYS_DONE}{pushes}")).one_tier(&keys);
        cli.toolbox.add(socat.to_str().unwrap().into());
        cli.run(&project, &["--fence=off"]).exits(0);
        let last = mock.received().pop().unwrap();
        assert!(last.mentions("branch 'mine' set up to track 'origin/theirs'."));
        assert!(last.mentions("branch.mine.merge=refs/heads/mine"));
        for absent in ["merge=refs/heads/theirs", "fsmonitor=x", "unable to write upstream"] {
            assert!(!last.mentions(absent), "{absent}");
        }
    });
}

#[test]
fn a_server_that_is_left_running_does_not_time_the_trial_out() {
    RealCli::offline(HostName::Claude, |cli| {
        let input =
            json!({"command": "node -e 'setInterval(() => {}, 1e6)'", "run_in_background": true});
        let (_mock, keys) = cli.on(playing([Step::Call { tool: "Bash".into(), input }]));
        let project = Project::new();
        project.scenario("s", &format!("timeout = '40s'\n{SAYS_DONE}")).one_tier(&keys);
        cli.run(&project, &["--fence=on"]).exits(0);
        assert_eq!(project.results().trial("s")["status"], "valid");
    });
}

#[test]
fn on_bedrock_requests_are_signed_and_commands_do_not_get_the_keys() {
    RealCli::offline(HostName::Claude, |cli| {
        let (mock, _) = cli.on(playing([Step::shell(
            "echo \"[$AWS_SECRET_ACCESS_KEY]\"; grep -ahos 'made-up-se[a-z]*' /proc/[0-9]*/environ",
        )]));
        let project = Project::new();
        let profile =
            "[work]\naws_access_key_id = AKIAMADEUP\naws_secret_access_key = made-up-secret\n";
        project.write(project.home.join(".aws/credentials").as_str(), profile);
        project.scenario("s", SAYS_DONE).one_tier(&cli.keys());
        let env = json!({
            "CLAUDE_CODE_USE_BEDROCK": "1",
            "AWS_PROFILE": "work",
            "AWS_REGION": "eu-west-1",
            "ANTHROPIC_BEDROCK_BASE_URL": mock.base_url(cli.host),
        });
        set_in_settings(&project, env);
        cli.run(&project, &["--fence=on"]).exits(0);

        let last = mock.received().pop().unwrap();
        assert!(
            last.path.starts_with("/model/")
                && last.mentions("[]")
                && !last.mentions("made-up-secret")
        );
        let signature = last.credential.unwrap();
        assert!(
            signature.contains("AKIAMADEUP/") && signature.contains("/eu-west-1/bedrock/"),
            "{signature}"
        );
    });
}

#[test]
fn on_vertex_requests_name_the_users_project_and_region() {
    RealCli::offline(HostName::Claude, |cli| {
        let (mock, _) = cli.on(playing([]));
        let project = Project::new();
        let env = json!({
            "CLAUDE_CODE_USE_VERTEX": "1",
            "CLOUD_ML_REGION": "europe-west1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "widgets",
            "ANTHROPIC_VERTEX_BASE_URL": mock.base_url(cli.host),
        });
        set_in_settings(&project, env);
        project.scenario("s", SAYS_DONE).one_tier(&cli.keys());
        cli.run(&project, &["--fence=on"]).exits(0);
        let path = mock.received().pop().unwrap().path;
        assert!(path.contains("/projects/widgets/locations/europe-west1/"), "{path}");
    });
}
