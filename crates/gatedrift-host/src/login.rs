//! Finds the user's login, and lends it to a trial.
//!
//! Two rules hold for every host. The user's login never goes to a tier's own endpoint. And a trial
//! gets only a copy, without any refresh token that works just once, so it cannot log the user out.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::Settings;

pub type Env = BTreeMap<String, String>;

/// How a host will log in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Login {
    /// For the plan, such as `ANTHROPIC_API_KEY (billed per token)`; never the secret itself.
    pub source: String,
    /// Variables that the host needs.
    pub env: Env,
    /// Copies of stored logins, each with its path under the trial's HOME.
    pub files: Vec<(String, String)>,
    /// Values to redact from everything that is stored.
    pub secrets: Vec<String>,
    /// Where the model and its login live, as `host:port`; the proxy lets only these through.
    pub endpoints: Vec<String>,
    /// Why this login is not expected to work, and the remedy.
    pub problem: Option<String>,
    /// It is for a scripted model, whose session will go on at the vendor's own endpoint.
    pub stands_in_for_vendor: bool,
}

/// Stands in for a key, since hosts refuse to start without one and local servers want none.
const NO_KEY: &str = "no-key";

/// The places in which one tier's login is looked for.
pub(crate) struct Sources<'a> {
    tier: &'a Env,
    /// `None` when the tier has an endpoint of its own.
    user: Option<&'a Env>,
    /// The tier's endpoint, or else the gateway that the user's environment names.
    pub(crate) base_url: Option<&'a str>,
}

fn value<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

impl<'a> Sources<'a> {
    /// `url_name` is the variable in which the host takes another endpoint.
    pub(crate) fn new(
        settings: &'a Settings,
        tier: &'a Env,
        user: &'a Env,
        url_name: &str,
    ) -> Self {
        Self { tier, user: Some(user), base_url: None }
            .with_endpoint(settings.base_url.as_deref(), url_name)
    }

    /// The same places, for a provider that takes its endpoint in another variable.
    pub(crate) fn with_endpoint(&self, base_url: Option<&'a str>, url_name: &str) -> Self {
        match base_url.or_else(|| value(self.tier, url_name)) {
            Some(url) => Self { tier: self.tier, user: None, base_url: Some(url) },
            None => Self { base_url: self.get(url_name), ..*self },
        }
    }

    /// The names of all the variables.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.tier.keys().chain(self.user.into_iter().flat_map(Env::keys)).map(String::as_str)
    }

    pub(crate) fn user_home(&self) -> Option<&'a Utf8Path> {
        value(self.user?, "HOME").map(Utf8Path::new)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a str> {
        value(self.tier, name).or_else(|| value(self.user?, name))
    }

    /// The first of these variables that the tier has.
    pub(crate) fn tier_key(&self, names: &[&str]) -> Option<Key> {
        Key::first(self.tier, names, "the tier")
    }

    /// The same, or else the first that the user has.
    pub(crate) fn key(&self, names: &[&str]) -> Option<Key> {
        self.tier_key(names).or_else(|| Key::first(self.user?, names, "your environment"))
    }

    /// A stored login that is for its vendor alone, so that there is none with a base URL.
    pub(crate) fn vendor_login(&self, dir_name: &str, dir: &str, file: &str) -> Option<Stored> {
        self.base_url.is_none().then(|| self.stored(dir_name, dir, file))?
    }

    /// A JSON file in one of the user's folders: the one that `dir_name` names, or else `dir` in
    /// their home.
    pub(crate) fn stored(&self, dir_name: &str, dir: &str, file: &str) -> Option<Stored> {
        let dir = match value(self.user?, dir_name) {
            Some(dir) => dir.into(),
            None => self.user_home()?.join(dir),
        };
        Stored::read(&dir.join(file))
    }

    /// The login of a tier for which no key was found.
    pub(crate) fn keyless(&self, name: &str, remedy: &str) -> Login {
        match self.base_url {
            Some(_) => Login {
                source: "no key".into(),
                env: [(name.into(), NO_KEY.into())].into(),
                ..Login::default()
            },
            None => Login::missing(remedy),
        }
    }

    /// The base URL's `host:port`, or else the vendor's hosts.
    pub(crate) fn endpoints(&self, vendor: &[impl Display]) -> Vec<String> {
        match self.base_url {
            Some(url) => endpoint(url).into_iter().collect(),
            None => vendor.iter().map(|host| format!("{host}:443")).collect(),
        }
    }
}

pub(crate) fn endpoint(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
}

/// A credential from a variable.
pub(crate) struct Key {
    pub(crate) name: String,
    secret: String,
    origin: &'static str,
}

impl Key {
    fn first(env: &Env, names: &[&str], origin: &'static str) -> Option<Self> {
        names.iter().find_map(|&name| {
            Some(Self { name: name.into(), secret: value(env, name)?.into(), origin })
        })
    }

    /// A login that hands the key to the host in the variable `name`.
    pub(crate) fn login(&self, name: &str) -> Login {
        let billing = if self.name.ends_with("API_KEY") { " (billed per token)" } else { "" };
        Login::by_variable(
            format!("{} from {}{billing}", self.name, self.origin),
            name,
            &self.secret,
        )
    }
}

/// A login that a host keeps in the user's home.
pub(crate) struct Stored {
    pub(crate) path: Utf8PathBuf,
    pub(crate) json: Value,
}

impl Stored {
    /// Copilot starts its file with comment lines.
    pub(crate) fn read(path: &Utf8Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let text = text.trim_start_matches('\u{feff}');
        let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let json =
            serde_json::from_str(&lines.collect::<String>()).ok().filter(Value::is_object)?;
        Some(Self { path: path.into(), json })
    }

    pub(crate) fn source(&self) -> String {
        format!("your login in {}", self.path)
    }

    /// A login that gives the trial `copy` as the file `at`, under its HOME.
    pub(crate) fn lend(&self, at: &str, copy: &Value) -> Login {
        let mut secrets = Vec::new();
        collect_secrets(&self.json, &mut secrets);
        Login {
            source: self.source(),
            files: vec![(at.into(), copy.to_string())],
            secrets,
            ..Login::default()
        }
    }

    /// The problem with a token whose end, in milliseconds since 1970, has passed.
    pub(crate) fn expired(&self, end: Option<u64>, remedy: &str) -> Option<String> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        (u128::from(end?) < now)
            .then(|| format!("the login in {} has expired: {remedy}", self.path))
    }
}

fn collect_secrets(json: &Value, secrets: &mut Vec<String>) {
    for (name, value) in json.as_object().into_iter().flatten() {
        let name = name.to_lowercase();
        let secret = ["token", "key", "secret", "access", "refresh"];
        match value {
            Value::String(text) if secret.iter().any(|word| name.ends_with(word)) => {
                secrets.push(text.clone());
            }
            _ => collect_secrets(value, secrets),
        }
    }
}

impl Login {
    pub(crate) fn missing(remedy: &str) -> Self {
        let problem = Some(format!("no login found: {remedy}"));
        Self { source: "none found".into(), problem, ..Self::default() }
    }

    /// Whether a variable leads the host away from its vendor's own endpoint.
    pub fn has_base_url(&self) -> bool {
        self.env.keys().any(|name| name.ends_with("_BASE_URL"))
    }

    /// Whether it is a copy of a stored login, and not a key.
    pub fn is_file(&self) -> bool {
        !self.files.is_empty()
    }

    pub(crate) fn by_variable(source: String, name: &str, secret: &str) -> Self {
        Self {
            source,
            env: [(name.into(), secret.into())].into(),
            secrets: vec![secret.into()],
            ..Self::default()
        }
    }

    /// Adds a variable if there is a value.
    pub(crate) fn keep(&mut self, name: &str, value: Option<&str>) {
        self.env.extend(value.map(|value| (name.into(), value.into())));
    }
}
