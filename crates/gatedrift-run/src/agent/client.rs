//! Chat Completions requests, through the trial's proxy, with retries.

use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io, thread};

use gatedrift_host::ApiErrorKind;
use gatedrift_host::json::{self, text};
use gatedrift_host::openai::{AgentOptions, Job, Record};
use serde_json::{Map, Value};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The bytes of an error reply that are kept. Google names the quota at the end of a long one.
const LONGEST_ERROR: usize = 4_000;

pub(super) struct Answer {
    pub(super) message: Value,
    /// It stopped at the token limit.
    pub(super) cut_off: bool,
    /// A content filter stopped it.
    pub(super) filtered: bool,
    model: String,
    usage: Value,
}

impl Answer {
    pub(super) fn record(&self) -> Record {
        Record::Answer {
            model: self.model.clone(),
            input_tokens: self.usage["prompt_tokens"].as_u64(),
            output_tokens: self.usage["completion_tokens"].as_u64(),
            cached_tokens: self.usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
        }
    }
}

pub(super) enum RequestError {
    FullContext,
    Api { status: Option<u16>, message: String },
}

impl RequestError {
    fn of_reply(status: u16, body: &str) -> Self {
        let words = body.to_lowercase();
        let full = ["context length", "context size", "context window", "context_length"];
        if status != 429 && full.iter().any(|phrase| words.contains(phrase)) {
            return Self::FullContext;
        }
        let message =
            format!("HTTP {status}: {}", &body[..body.floor_char_boundary(LONGEST_ERROR)]);
        Self::Api { status: Some(status), message }
    }

    fn is_temporary(&self) -> bool {
        match self {
            Self::Api { status: Some(429), message } => {
                ApiErrorKind::of_reply(429, message) != ApiErrorKind::Quota
            }
            Self::Api { status: None | Some(200 | 408 | 500..), .. } => true,
            _ => false,
        }
    }
}

/// A company's gateway or proxy has an authority of its own, which `SSL_CERT_FILE` names.
fn trusted_roots() -> io::Result<RootCerts> {
    let Some(path) = env::var("SSL_CERT_FILE").ok().filter(|path| !path.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let pem = fs::read(&path)
        .map_err(|error| io::Error::other(format!("cannot read SSL_CERT_FILE {path}: {error}")))?;
    let certificates = parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(certificates.into())
}

pub(super) struct Client {
    http: ureq::Agent,
    url: String,
    key: Option<String>,
    fields: Map<String, Value>,
    retries: u32,
}

impl Client {
    pub(super) fn new(job: &Job, options: &AgentOptions) -> io::Result<Self> {
        #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but builds anywhere")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto);
        // A slow local model may take minutes, so the trial's timeout is the only one.
        let config = ureq::Agent::config_builder()
            .tls_config(tls.root_certs(trusted_roots()?).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(0);
        let mut fields = options.body.clone();
        fields.insert("model".into(), job.model.as_str().into());
        Ok(Self {
            http: config.build().new_agent(),
            url: format!("{}/chat/completions", job.base_url.trim_end_matches('/')),
            key: job.key.clone(),
            fields,
            retries: options.retries,
        })
    }

    pub(super) fn complete(&self, request: Map<String, Value>) -> Result<Answer, RequestError> {
        let body = self.fields.clone().into_iter().chain(request).collect::<Value>().to_string();
        for retry in 0..self.retries {
            match self.send(&body) {
                Err((failure, pause)) if failure.is_temporary() => {
                    thread::sleep(
                        pause.unwrap_or(FIRST_PAUSE * 2u32.pow(retry.min(10))).min(LONGEST_PAUSE),
                    );
                }
                outcome => return outcome.map_err(|(failure, _)| failure),
            }
        }
        self.send(&body).map_err(|(failure, _)| failure)
    }

    /// A failure comes with the pause that the server asked for.
    fn send(&self, body: &str) -> Result<Answer, (RequestError, Option<Duration>)> {
        let unreachable = |error: ureq::Error| {
            (
                RequestError::Api {
                    status: None,
                    message: format!("cannot reach {}: {error}", self.url),
                },
                None,
            )
        };
        let mut request = self.http.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body).map_err(unreachable)?;
        let reply = response.body_mut().read_to_vec().map_err(unreachable)?;
        let reply = String::from_utf8_lossy(&reply);

        let json = json::parse(&reply).unwrap_or_default();
        let choice = &json["choices"][0];
        if response.status().is_success() && choice["message"].is_object() {
            return Ok(Answer {
                message: choice["message"].clone(),
                cut_off: choice["finish_reason"] == "length",
                filtered: choice["finish_reason"] == "content_filter",
                model: text(&json["model"]).into(),
                usage: json["usage"].clone(),
            });
        }
        let pause = response
            .headers()
            .get("retry-after")
            .and_then(|value| value.to_str().ok()?.parse().ok());
        Err((
            RequestError::of_reply(response.status().as_u16(), &reply),
            pause.map(Duration::from_secs),
        ))
    }
}
