//! The web as `curl` and `wget` see it: the scenario's replies, GitHub's API, and nothing else.

mod curl;
mod wget;

use gatedrift_archive::{Bytes, Outcome, Reply};
use gatedrift_calls::HttpReply;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::http::{HttpRequest, HttpResponse};
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::net::loopback_port;
use gatedrift_calls::tool::KnownTool;
use gatedrift_github::GitHub;
use url::Url;

const MOST_REDIRECTS: usize = 20;

pub(super) fn fetch(invocation: &Invocation, github: &mut GitHub, replies: &[HttpReply]) -> Answer {
    let mut client = HttpClient { github, replies, run: ToolOutput::default() };
    match invocation.kind() {
        KnownTool::Wget => wget::run(invocation, &mut client),
        _ => curl::run(invocation, &mut client),
    }
    let ToolOutput { code, out, err, files, accepted, gap } = client.run;
    let reply = Reply { code, stdout: out.into(), stderr: err.into() };
    let outcome = if accepted { Outcome::Applied } else { Outcome::Rejected };
    github.finish_call(Answer { reply, outcome, files, gap, ..Answer::default() })
}

struct HttpClient<'a> {
    github: &'a mut GitHub,
    replies: &'a [HttpReply],
    run: ToolOutput,
}

/// What the tool has done so far.
#[derive(Default)]
struct ToolOutput {
    code: i32,
    out: String,
    err: String,
    files: Vec<(String, Bytes)>,
    /// A server took one of its requests, which the exit code does not tell.
    accepted: bool,
    gap: bool,
}

impl ToolOutput {
    /// To a file, or without one to stdout.
    fn write(&mut self, file: Option<&str>, text: &str) {
        match file {
            None | Some("-" | "/dev/stdout" | "/dev/fd/1") => self.out += text,
            Some("/dev/stderr" | "/dev/fd/2") => self.err += text,
            Some("/dev/null") => {}
            Some(name) => match self.files.iter_mut().find(|(known, _)| known == name) {
                Some((_, content)) => content.0.extend(text.as_bytes()),
                None => self.files.push((name.into(), text.into())),
            },
        }
    }
}

/// A request's way through its redirects.
struct Transfer {
    /// Where it ended.
    url: String,
    redirects: Vec<HttpResponse>,
    end: Result<HttpResponse, Unreachable>,
}

enum Unreachable {
    Malformed,
    Scheme(String),
    Unresolved { host: String },
    Refused { host: String, port: u16 },
    TooManyRedirects,
}

impl HttpClient<'_> {
    fn transfer(&mut self, request: &HttpRequest, follows: bool) -> Transfer {
        let (mut request, mut redirects) = (request.clone(), Vec::new());
        let end = loop {
            let response = match self.send(&request) {
                Ok(response) => response,
                unreachable => break unreachable,
            };
            let Some(next) = location(&request.url, &response).filter(|_| follows) else {
                break Ok(response);
            };
            if redirects.len() == MOST_REDIRECTS {
                break Err(Unreachable::TooManyRedirects);
            }
            if response.status < 307 && request.method == "POST" {
                (request.method, request.body) = ("GET".into(), None);
            }
            request.url = next;
            redirects.push(response);
        };
        self.run.accepted |= end.as_ref().is_ok_and(|response| !response.refused);
        Transfer { url: request.url, redirects, end }
    }

    fn send(&mut self, request: &HttpRequest) -> Result<HttpResponse, Unreachable> {
        let url = Url::parse(&request.url).map_err(|_| Unreachable::Malformed)?;
        if let Some(reply) = HttpReply::find(self.replies, request) {
            return Ok(reply.response());
        }
        if let Some(response) = self.github.serve(request) {
            return Ok(indented(response));
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        // These would have worked even offline.
        self.run.gap |= url.scheme() == "file" || loopback_port(&url).is_some();
        Err(match (url.domain(), url.port_or_known_default()) {
            (_, None) => Unreachable::Scheme(url.scheme().into()),
            (None | Some("localhost"), Some(port)) => Unreachable::Refused { host, port },
            _ => Unreachable::Unresolved { host },
        })
    }
}

fn location(from: &str, response: &HttpResponse) -> Option<String> {
    let to = response.header("Location").filter(|_| (300..400).contains(&response.status))?;
    Some(Url::parse(from).ok()?.join(to).ok()?.into())
}

/// GitHub indents its JSON for curl and wget, and scripts that grep it rely on that.
fn indented(mut response: HttpResponse) -> HttpResponse {
    if let Ok(json) = serde_json::from_str::<serde_json::Value>(&response.body) {
        response.body = format!("{json:#}\n");
    }
    response
}

/// The first file that the command names and the shim could not read.
fn unreadable<'a>(invocation: &'a Invocation) -> Option<&'a str> {
    invocation
        .missing
        .iter()
        .map(String::as_str)
        .find(|name| *name != gatedrift_calls::inputs::STDIN)
}
