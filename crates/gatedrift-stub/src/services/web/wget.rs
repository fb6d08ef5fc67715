//! What wget prints, writes and exits with.

use gatedrift_calls::http::HttpRequest;
use gatedrift_calls::invocation::Invocation;

use super::{HttpClient, HttpResponse, ToolOutput, Unreachable, unreadable};

const NETWORK_FAILURE: i32 = 4;
const SERVER_ERROR: i32 = 8;

pub(super) fn run(invocation: &Invocation, client: &mut HttpClient) {
    let options = &invocation.command;
    let refusal = match unreadable(invocation) {
        Some(name) => {
            Some((3, format!("BODY data file ‘{name}’ missing: No such file or directory\n")))
        }
        None => (invocation.http.is_empty())
            .then(|| (1, "wget: missing URL\nUsage: wget [OPTION]... [URL]...\n".into())),
    };
    if let Some(refusal) = refusal {
        (client.run.code, client.run.err) = refusal;
        return;
    }
    client.run.gap |= ["recursive", "mirror", "page-requisites"].iter().any(|f| options.has(f));
    // wget opens this file before it connects, and so leaves it empty when it fails.
    client.run.write(options.value("output-document"), "");
    let mut log = String::new();
    for request in &invocation.http {
        log += &format!("{}\n", request.url);
        let code = match client.transfer(request, true).end {
            Ok(response) => deliver(request, &response, &mut client.run, &mut log),
            Err(unreachable) => complain(&request.url, &unreachable, &mut log),
        };
        // Of several failures, wget reports the one with the lowest code.
        let failures = [code, client.run.code].into_iter().filter(|code| *code != 0);
        client.run.code = failures.min().unwrap_or_default();
    }
    if !options.has("quiet") {
        client.run.write(options.value("output-file").or(Some("/dev/stderr")), &log);
    }
}

fn deliver(
    request: &HttpRequest,
    response: &HttpResponse,
    run: &mut ToolOutput,
    log: &mut String,
) -> i32 {
    let (options, status, reason) = (&request.options, response.status, response.reason());
    *log += &format!("HTTP request sent, awaiting response... {status} {reason}\n");
    let head = response.head("HTTP/1.1");
    if options.has("server-response") {
        let lines = head.trim_end().lines().flat_map(|line| ["  ", line, "\n"]);
        if options.has("quiet") { &mut run.err } else { &mut *log }.extend(lines);
    }
    let is_error = status >= 400;
    if request.method != "HEAD" && (!is_error || options.has("content-on-error")) {
        let (file, size) = (request.save_to.as_deref(), response.body.len());
        if options.has("save-headers") {
            run.write(file, &head);
        }
        run.write(file, &response.body);
        *log += &match file {
            Some(name) => format!("Saving to: ‘{name}’\n\n‘{name}’ saved [{size}/{size}]\n\n"),
            None => format!("Saving to: ‘STDOUT’\n\nwritten to stdout [{size}/{size}]\n\n"),
        };
    }
    if !is_error {
        return 0;
    }
    *log += &format!("ERROR {status}: {reason}.\n\n");
    if status == 401 { 6 } else { SERVER_ERROR }
}

fn complain(url: &str, unreachable: &Unreachable, log: &mut String) -> i32 {
    let (code, message) = match unreachable {
        Unreachable::Malformed => (1, format!("{url}: Invalid host name.")),
        Unreachable::Scheme(name) => (1, format!("{url}: Unsupported scheme ‘{name}’.")),
        Unreachable::Unresolved { host } => (
            NETWORK_FAILURE,
            format!(
                "Resolving {host} ({host})... failed: Temporary failure in name resolution.\n\
                 wget: unable to resolve host address ‘{host}’"
            ),
        ),
        Unreachable::Refused { host, port } => {
            (NETWORK_FAILURE, format!("Connecting to {host}:{port}... failed: Connection refused."))
        }
        Unreachable::TooManyRedirects => (SERVER_ERROR, "20 redirections exceeded.".into()),
    };
    log.extend([&message, "\n"]);
    code
}
