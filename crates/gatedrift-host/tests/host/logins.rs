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
        assert!(login.secrets.is_empty() && login.files.is_empty(), "{host}");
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

#[test]
fn claude_on_bedrock_gets_one_profile_and_its_regions_endpoints() {
    let file = "[default]\naws_access_key_id=A\naws_secret_access_key=B\n\
                [work]\r\naws_access_key_id = C\r\naws_secret_access_key = D\r\n";
    let home = home_with(".aws/credentials", file);
    fs::write(home.path().join(".aws/config"), "[profile work]\nregion = eu-west-1\n").unwrap();
    let on = ("CLAUDE_CODE_USE_BEDROCK", "1");
    let user = [on, home_variable(&home), ("AWS_PROFILE", "work"), ("ANTHROPIC_API_KEY", "k")];
    let found = login(Claude, None, &[], &user);
    assert_eq!(found.secrets, ["C", "D"]);
    assert_eq!(found.endpoints[0], "bedrock-runtime.eu-west-1.amazonaws.com:443");
    assert!(!found.env.contains_key("ANTHROPIC_API_KEY"));

    assert_eq!(login(Claude, None, &[("ANTHROPIC_API_KEY", "tier")], &user).secrets, ["tier"]);
    for tier in [&[][..], &[on]] {
        assert_eq!(login(Claude, Some("https://gateway.test"), tier, &user).secrets, [""; 0]);
    }
    let problem = login(Claude, None, &[], &[on, ("AWS_PROFILE", "sso")]).problem.unwrap();
    assert!(problem.contains("export-credentials"));
    assert_eq!(login(Claude, None, &[on], &[("AWS_BEARER_TOKEN_BEDROCK", "t")]).secrets, ["t"]);
}

#[test]
fn claude_on_vertex_gets_a_copy_of_the_default_credentials() {
    let path = ".config/gcloud/application_default_credentials.json";
    let home = home_with(path, r#"{"type": "authorized_user", "refresh_token": "stored"}"#);
    let on = ("CLAUDE_CODE_USE_VERTEX", "true");
    let found =
        login(Claude, None, &[], &[on, ("CLOUD_ML_REGION", "global"), home_variable(&home)]);
    assert_eq!((found.secrets, &*found.files[0].0), (vec!["stored".into()], ".claude/google.json"));
    assert_eq!(found.endpoints, ["aiplatform.googleapis.com:443", "oauth2.googleapis.com:443"]);
    assert!(login(Claude, None, &[], &[on]).problem.unwrap().contains("gcloud auth"));
}

#[test]
fn a_clouds_name_for_a_model_is_that_model() {
    let serves = |asked| adapter(Claude).serves(asked, "claude-haiku-4-5-20251001");
    assert!(
        serves("us.anthropic.claude-haiku-4-5-20251001-v1:0")
            && serves("claude-haiku-4-5@20251001")
    );
    assert!(!serves("us.anthropic.claude-opus-4-6-v1"));
}
