//! A campaign never leaves a stored login worse than it found it. All logins here are made up.

use std::fs;

use serde_json::json;

use crate::support::{Project, SAYS_DONE, fences};

/// Shows its login on stderr in capitals, which redaction leaves, and then ruins it.
const CARELESS_HOST: &str = r#"
[[ $1 == --version ]] && exit
tr a-z A-Z < "$HOME/$LOGIN" >&2
echo renewed > "$HOME/$LOGIN"
"#;

#[test]
fn a_trial_gets_a_copy_without_any_token_that_works_only_once() {
    let codex = json!({"tokens": {"access_token": "short-lived", "refresh_token": "long-lived"}});
    let gemini = json!({"access_token": "short-lived", "refresh_token": "long-lived"});
    let opencode = json!({
        "openai": {"type": "oauth", "access": "short-lived", "refresh": "long-lived"},
        "groq": {"type": "api", "key": "of-another-provider"},
    });
    for (host, file, login, may_renew) in [
        ("codex", ".codex/auth.json", codex, false),
        ("gemini", ".gemini/oauth_creds.json", gemini, true),
        ("opencode", ".local/share/opencode/auth.json", opencode, false),
    ] {
        for fence in fences() {
            let (project, login) = (Project::new(), login.to_string());
            project
                .write(project.home.join(file).as_str(), &login)
                .script("bin/host", CARELESS_HOST);
            project.scenario("s", SAYS_DONE).one_tier(&format!(
                "host = '{host}'\nmodel = 'openai/m'\nprogram = './bin/host'\nenv.LOGIN = '{file}'"
            ));
            project.run(&["--fence", fence]).exits(4);

            assert_eq!(fs::read_to_string(project.home.join(file)).unwrap(), login, "{host}");
            let lent = project.read("out/trials/s/agent/001.1/stderr.txt");
            assert!(lent.contains("SHORT-LIVED") && !lent.contains("ANOTHER"), "{lent}");
            assert_eq!(lent.contains("LONG-LIVED"), may_renew, "{host}");
        }
    }
}

#[test]
fn an_expired_login_is_reported_before_any_spend() {
    // The middle of the token is `{"exp":1}`.
    let codex = json!({"tokens": {"access_token": "e30.eyJleHAiOjF9.x"}});
    let opencode = json!({"openai": {"type": "oauth", "access": "old", "expires": 1}});
    for (host, file, login) in [
        ("codex", ".codex/auth.json", codex),
        ("opencode", ".local/share/opencode/auth.json", opencode),
    ] {
        let project = Project::new();
        project.write(project.home.join(file).as_str(), login.to_string()).script("bin/host", "");
        let tier = format!("host = '{host}'\nmodel = 'openai/m'\nprogram = './bin/host'");
        project.scenario("s", SAYS_DONE).one_tier(&tier);
        project.run(&["--dry-run"]).prints("has expired").prints(&format!("`{host}` once"));
    }
}
