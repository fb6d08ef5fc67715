//! Which credential a host gets, and where it may take it. All of them are made up.

use std::collections::BTreeMap;
use std::fs;

use gatedrift_archive::HostName::{self, Claude, Codex, Copilot, Gemini, Openai, Opencode};
use gatedrift_host::{Login, Settings, adapter};
use tempfile::TempDir;

/// Each host, with the variable that holds its key.
const KEYS: [(HostName, &str); 6] = [
    (Claude, "ANTHROPIC_API_KEY"),
    (Codex, "CODEX_API_KEY"),
    (Gemini, "GEMINI_API_KEY"),
    (Opencode, "OPENAI_API_KEY"),
    (Copilot, "COPILOT_GITHUB_TOKEN"),
    (Openai, "OPENAI_API_KEY"),
];

/// Each host's stored login, under the user's home.
const FILES: [(HostName, &str, &str); 5] = [
    (Claude, ".claude/.credentials.json", r#"{"claudeAiOauth": {"accessToken": "stored"}}"#),
    (Codex, ".codex/auth.json", r#"{"tokens": {"refresh_token": "stored"}}"#),
    (Gemini, ".gemini/oauth_creds.json", r#"{"refresh_token": "stored", "token_type": "Bearer"}"#),
    (Opencode, ".local/share/opencode/auth.json", r#"{"openai": {"key": "stored"}}"#),
    (Copilot, ".copilot/config.json", "// A note.\n{\"copilotTokens\": {\"a\": \"stored\"}}"),
];

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn login(host: HostName, base_url: Option<&str>, tier: Pairs, user: Pairs) -> Login {
    let env = |pairs: Pairs| -> BTreeMap<String, String> {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    };
    let settings = Settings {
        model: Some("openai/some-model".into()),
        base_url: base_url.map(String::from),
        ..Settings::default()
    };
    adapter(host).login(&settings, &env(tier), &env(user))
}

fn home_with(path: &str, content: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
    home
}

fn home_variable(home: &TempDir) -> (&str, &str) {
    ("HOME", home.path().to_str().unwrap())
}

#[test]
fn the_users_key_is_lent_named_and_redacted() {
    for (host, key) in KEYS {
        let login = login(host, None, &[], &[(key, "hunter2"), ("GH_TOKEN", "tracker")]);
        assert_eq!(login.env, [(key.into(), "hunter2".into())].into(), "{host}");
        assert_eq!(login.secrets, ["hunter2"]);
        assert!(login.source.contains(key) && !login.source.contains("hunter2"));
        assert!(login.problem.is_none() && !login.endpoints.is_empty());
    }
}

#[test]
fn a_tiers_key_wins() {
    for (host, key) in KEYS {
        assert_eq!(login(host, None, &[(key, "tier")], &[(key, "user")]).secrets, ["tier"]);
    }
}

#[test]
fn a_stored_login_is_found_and_redacted() {
    for (host, path, content) in FILES {
        for content in [content.into(), format!("\u{feff}{}", content.replace('\n', "\r\n"))] {
            let home = home_with(path, &content);
            let login = login(host, None, &[], &[home_variable(&home)]);
            assert_eq!(login.secrets, ["stored"], "{host}");
            assert!(login.source.contains(path) && login.problem.is_none(), "{host}");
        }
    }
}

#[test]
fn the_users_login_never_goes_to_a_tiers_own_endpoint() {
    for (host, path, content) in FILES {
        let home = home_with(path, content);
        let mut user = KEYS.map(|(_, key)| (key, "hunter2")).to_vec();
        user.push(home_variable(&home));
        let login = login(host, Some("https://gateway.test/v1"), &[], &user);
        assert!(login.secrets.is_empty() && login.paths.is_empty(), "{host}");
        assert!(login.env.values().all(|value| value != "hunter2" && value != "stored"));
        assert_eq!((login.endpoints, login.problem), (vec!["gateway.test:443".into()], None));
    }
}

#[test]
fn the_users_gateway_is_kept_with_their_key() {
    let user = [("ANTHROPIC_BASE_URL", "http://gateway.test:4000"), ("ANTHROPIC_API_KEY", "k")];
    let login = login(Claude, None, &[], &user);
    assert_eq!(login.env.len(), 2);
    assert_eq!(login.endpoints, ["gateway.test:4000"]);
}

#[test]
fn a_missing_login_names_its_remedy() {
    for (host, key) in KEYS {
        let login = login(host, None, &[], &[(key, ""), ("GH_TOKEN", "tracker")]);
        assert!(login.problem.unwrap().contains(key), "{host}");
    }
}

#[test]
fn an_expired_subscription_says_how_to_renew_it() {
    let expired = r#"{"claudeAiOauth": {"accessToken": "stored", "expiresAt": 1}}"#;
    let home = home_with(".claude/.credentials.json", expired);
    let problem = login(Claude, None, &[], &[home_variable(&home)]).problem.unwrap();
    assert!(problem.contains("expired") && problem.contains("setup-token"));
}
