//! Where a login may come from, and the rule that the user's own never goes to a tier's endpoint.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use url::Url;

use crate::{Login, Settings};

pub(crate) type Env = BTreeMap<String, String>;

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
        match settings.base_url.as_deref().or_else(|| value(tier, url_name)) {
            Some(url) => Self { tier, user: None, base_url: Some(url) },
            None => Self { tier, user: Some(user), base_url: value(user, url_name) },
        }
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
        let user = self.user?;
        let dir = match value(user, dir_name) {
            Some(dir) => dir.into(),
            None => Utf8Path::new(value(user, "HOME")?).join(dir),
        };
        let path = dir.join(file);
        let text = fs::read_to_string(&path).ok()?;
        let text = text.trim_start_matches('\u{feff}');
        let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let json = serde_json::from_str(&lines.collect::<String>()).ok()?;
        Some(Stored { path, json })
    }

    /// The login of a tier for which no key was found.
    pub(crate) fn keyless(&self, name: &str, remedy: &str) -> Login {
        match self.base_url {
            Some(_) => Login {
                source: "no key".into(),
                env: [(name.into(), NO_KEY.into())].into(),
                ..Login::default()
            },
            None => Login {
                source: "none found".into(),
                problem: Some(format!("no login found: {remedy}")),
                ..Login::default()
            },
        }
    }

    /// The base URL's `host:port`, or else the vendor's hosts.
    pub(crate) fn endpoints(&self, vendor: &[&str]) -> Vec<String> {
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
    pub(crate) fn source(&self) -> String {
        format!("your login in {}", self.path)
    }

    /// A login that shares the file itself, for hosts that must be able to refresh it.
    pub(crate) fn shared(self) -> Login {
        let mut secrets = Vec::new();
        collect_secrets(&self.json, &mut secrets);
        Login { source: self.source(), secrets, paths: vec![self.path], ..Login::default() }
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
