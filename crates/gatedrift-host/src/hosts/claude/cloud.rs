//! Claude Code's login on Amazon Bedrock and Google Vertex AI.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::Login;
use crate::json::text;
use crate::login::{Env, Sources, Stored, endpoint};

const BEDROCK: &str = "CLAUDE_CODE_USE_BEDROCK";
const VERTEX: &str = "CLAUDE_CODE_USE_VERTEX";
pub(super) const SWITCHES: [&str; 2] = [BEDROCK, VERTEX];

const BEARER: &str = "AWS_BEARER_TOKEN_BEDROCK";
const AWS_KEYS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
pub(super) const GOOGLE_CREDENTIALS: &str = "GOOGLE_APPLICATION_CREDENTIALS";
/// Where a trial has its copy of them, under its HOME.
pub(super) const GOOGLE_FILE: &str = ".claude/google.json";

/// The variables that open a cloud account, which the agent's commands must not inherit.
pub(super) fn credential_names() -> impl Iterator<Item = &'static str> {
    AWS_KEYS.into_iter().chain([BEARER, GOOGLE_CREDENTIALS])
}

/// The starts of the variables that choose models and regions, which are kept as they are.
const CHOICES: &[&str] = &["ANTHROPIC_DEFAULT_", "ANTHROPIC_SMALL_FAST_MODEL", "VERTEX_REGION_"];

fn is_on(sources: &Sources, name: &str) -> bool {
    sources
        .get(name)
        .is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
}

/// `None` if neither cloud is switched on.
pub(super) fn login(sources: &Sources, base_url: Option<&str>) -> Option<Login> {
    let mut login = if is_on(sources, BEDROCK) {
        bedrock(&sources.with_endpoint(base_url, "ANTHROPIC_BEDROCK_BASE_URL"))
    } else if is_on(sources, VERTEX) {
        vertex(&sources.with_endpoint(base_url, "ANTHROPIC_VERTEX_BASE_URL"))
    } else {
        return None;
    };
    let is_choice = |name: &&str| CHOICES.iter().any(|start| name.starts_with(start));
    sources.names().filter(is_choice).for_each(|name| login.keep(name, sources.get(name)));
    Some(login)
}

/// The user's environment, with the `env` table of their settings, where Claude Code's own setup
/// for these clouds stores its choices. The table is only used if it switches one of them on.
pub(super) fn with_settings(user: &Env, settings: Option<Stored>) -> Env {
    let table = settings.as_ref().and_then(|stored| stored.json["env"].as_object());
    let table = table.filter(|table| SWITCHES.iter().any(|name| table.contains_key(*name)));
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let pairs = table.into_iter().flatten().map(|(name, value)| (name.clone(), as_text(value)));
    user.clone().into_iter().chain(pairs).collect()
}

fn bedrock(sources: &Sources) -> Login {
    let profile = sources.get("AWS_PROFILE").unwrap_or("default");
    let config = aws_profile(sources, "AWS_CONFIG_FILE", "config", profile).unwrap_or_default().1;
    let region = (sources.get("AWS_REGION").or(sources.get("AWS_DEFAULT_REGION")))
        .or(config.get("REGION").map(String::as_str))
        .unwrap_or("us-east-1");

    let from_profile = || {
        let (path, keys) =
            aws_profile(sources, "AWS_SHARED_CREDENTIALS_FILE", "credentials", profile)?;
        aws_keys(format!("the profile {profile} in {path}"), |name| {
            keys.get(name).map(String::as_str)
        })
    };
    let mut login = (sources.key(&[BEARER]).map(|key| key.login(BEARER)))
        .or_else(|| aws_keys(AWS_KEYS[0].into(), |name| sources.get(name)))
        .or_else(from_profile)
        .unwrap_or_else(|| {
            let remedy = format!(
                "set {BEARER}; for a profile with SSO or a role, run \
                 `eval \"$(aws configure export-credentials --format env)\"`"
            );
            without_credentials(sources, "CLAUDE_CODE_SKIP_BEDROCK_AUTH", &remedy)
        });
    login.source = format!("Amazon Bedrock in {region}, with {}", login.source);
    login.keep(BEDROCK, Some("1"));
    login.keep("AWS_REGION", Some(region));
    login.keep("AWS_EC2_METADATA_DISABLED", Some("true"));
    login.keep("ANTHROPIC_BEDROCK_BASE_URL", sources.base_url);
    let regions = [Some(region), sources.get("ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION")];
    // The second service lists the account's inference profiles.
    let hosts = regions.into_iter().flatten().flat_map(|region| {
        ["bedrock-runtime", "bedrock"].map(|service| format!("{service}.{region}.amazonaws.com"))
    });
    login.endpoints = sources.endpoints(&hosts.collect::<Vec<_>>());
    login
}

fn aws_keys<'a>(source: String, get: impl Fn(&str) -> Option<&'a str>) -> Option<Login> {
    get(AWS_KEYS[0]).and(get(AWS_KEYS[1]))?;
    let mut login = Login { source, ..Login::default() };
    AWS_KEYS.into_iter().for_each(|name| login.keep(name, get(name)));
    login.secrets = login.env.values().cloned().collect();
    Some(login)
}

/// One profile of an AWS INI file, with its keys in capitals, as their variables are named.
fn aws_profile(
    sources: &Sources,
    variable: &str,
    file: &str,
    profile: &str,
) -> Option<(Utf8PathBuf, Env)> {
    let default = || Some(sources.user_home()?.join(".aws").join(file));
    let path = sources.get(variable).map(Utf8PathBuf::from).or_else(default)?;
    let content = fs::read_to_string(&path).ok()?;
    let is_header = |line: &str| {
        let name = line.strip_prefix('[').and_then(|rest| rest.split(']').next());
        name.is_some_and(|name| name.trim_start_matches("profile ").trim() == profile)
    };
    let lines = content.trim_start_matches('\u{feff}').lines().map(str::trim);
    let section = lines.skip_while(|line| !is_header(line)).skip(1);
    let pairs =
        section.take_while(|line| !line.starts_with('[')).filter_map(|it| it.split_once('='));
    Some((
        path,
        pairs.map(|(key, value)| (key.trim().to_uppercase(), value.trim().into())).collect(),
    ))
}

fn vertex(sources: &Sources) -> Login {
    let stored = match sources.get(GOOGLE_CREDENTIALS) {
        Some(path) => Stored::read(Utf8Path::new(path)),
        None => sources.stored(
            "CLOUDSDK_CONFIG",
            ".config/gcloud",
            "application_default_credentials.json",
        ),
    };
    let stored = stored.filter(|_| !is_on(sources, "CLAUDE_CODE_SKIP_VERTEX_AUTH"));
    // Google's refresh tokens can be used again, so a copy cannot spoil the user's own.
    let mut login = match &stored {
        Some(stored) => stored.lend(GOOGLE_FILE, &stored.json),
        None => {
            let remedy =
                format!("run `gcloud auth application-default login`, or set {GOOGLE_CREDENTIALS}");
            without_credentials(sources, "CLAUDE_CODE_SKIP_VERTEX_AUTH", &remedy)
        }
    };
    let region = sources.get("CLOUD_ML_REGION").unwrap_or("us-east5");
    login.source = format!("Vertex AI in {region}, with {}", login.source);
    login.keep(VERTEX, Some("1"));
    login.keep("CLOUD_ML_REGION", Some(region));
    login.keep("METADATA_SERVER_DETECTION", Some("none"));
    login.keep("ANTHROPIC_VERTEX_BASE_URL", sources.base_url);
    for name in ["ANTHROPIC_VERTEX_PROJECT_ID", "GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT"] {
        login.keep(name, sources.get(name));
    }

    let by_model = sources.names().filter(|name| name.starts_with("VERTEX_REGION_"));
    let hosts =
        by_model.filter_map(|name| sources.get(name)).chain([region]).map(|region| match region {
            "global" => "aiplatform.googleapis.com".to_owned(),
            "us" | "eu" => format!("aiplatform.{region}.rep.googleapis.com"),
            _ => format!("{region}-aiplatform.googleapis.com"),
        });
    login.endpoints = sources.endpoints(&hosts.collect::<Vec<_>>());
    if let Some(Stored { json, .. }) = &stored {
        login.endpoints.push("oauth2.googleapis.com:443".into());
        // Older releases trade a service account's key for a token here.
        let is_service = json["type"] == "service_account";
        login.endpoints.extend(is_service.then(|| "www.googleapis.com:443".into()));
        let urls = ["token_url", "service_account_impersonation_url"];
        login.endpoints.extend(urls.into_iter().filter_map(|key| endpoint(text(&json[key]))));
    }
    login
}

/// A gateway signs requests itself, and `skip` tells Claude Code not to.
fn without_credentials(sources: &Sources, skip: &str, remedy: &str) -> Login {
    if sources.base_url.is_none() {
        return Login::missing(remedy);
    }
    let mut login = match sources.key(&["ANTHROPIC_AUTH_TOKEN"]) {
        Some(key) => key.login(&key.name),
        None => Login { source: "no key".into(), ..Login::default() },
    };
    login.keep(skip, Some("1"));
    login
}
