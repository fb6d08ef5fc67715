//! What curl prints, writes and exits with.

use gatedrift_calls::http::HttpRequest;
use gatedrift_calls::invocation::Invocation;

use super::{HttpClient, HttpResponse, ToolOutput, Transfer, Unreachable, location, unreadable};

const TRY_HELP: &str = "curl: try 'curl --help' or 'curl --manual' for more information\n";
const PROTOCOL: &str = "HTTP/1.1";

pub(super) fn run(invocation: &Invocation, client: &mut HttpClient) {
    let refusal = match unreadable(invocation) {
        Some(name) => Some((26, format!("Failed to open {name}"))),
        None => invocation.http.is_empty().then(|| (2, "no URL specified".into())),
    };
    if let Some((code, message)) = refusal {
        (client.run.code, client.run.err) = (code, format!("curl: {message}\n{TRY_HELP}"));
        return;
    }
    for request in &invocation.http {
        let options = &request.options;
        let follows = ["location", "location-trusted", "follow"].iter().any(|f| options.has(f));
        let transfer = client.transfer(request, follows);
        let run = &mut client.run;
        let (code, message) = deliver(request, &transfer, run).err().unwrap_or_default();
        if code != 0 && (!options.has("silent") || options.has("show-error")) {
            run.err += &format!("curl: ({code}) {message}\n");
        }
        run.code = code;
        if let Some(format) = options.value("write-out") {
            write_out(format, run, |name| variable(name, request, &transfer, code, &message));
        }
        if code != 0 && options.has("fail-early") {
            break;
        }
    }
}

/// Fails with curl's exit code and message.
fn deliver(
    request: &HttpRequest,
    transfer: &Transfer,
    run: &mut ToolOutput,
) -> Result<(), (i32, String)> {
    let response = transfer.end.as_ref().map_err(complaint)?;
    let options = &request.options;
    let head: String =
        transfer.redirects.iter().chain([response]).map(|hop| hop.head(PROTOCOL)).collect();
    if options.has("verbose") {
        run.err += &format!("> {} {} {PROTOCOL}\r\n>\r\n", request.method, request.url);
        run.err.extend(head.split_inclusive('\n').flat_map(|line| ["< ", line]));
    }
    if let Some(file) = options.value("dump-header") {
        run.write(Some(file), &head);
    }
    let file = if options.has("out-null") { Some("/dev/null") } else { request.save_to.as_deref() };
    if options.has("include") || options.has("head") {
        run.write(file, &head);
    }
    let is_error = response.status >= 400;
    if request.method != "HEAD" && !(is_error && options.has("fail")) {
        run.write(file, &response.body);
    }
    if is_error && (options.has("fail") || options.has("fail-with-body")) {
        return Err((22, format!("The requested URL returned error: {}", response.status)));
    }
    Ok(())
}

fn complaint(unreachable: &Unreachable) -> (i32, String) {
    match unreachable {
        Unreachable::Malformed => (3, "URL using bad/illegal format or missing URL".into()),
        Unreachable::Scheme(name) => {
            (1, format!("Protocol \"{name}\" not supported or disabled in libcurl"))
        }
        Unreachable::Unresolved { host } => (6, format!("Could not resolve host: {host}")),
        Unreachable::Refused { host, port } => (
            7,
            format!(
                "Failed to connect to {host} port {port} after 0 ms: Couldn't connect to server"
            ),
        ),
        Unreachable::TooManyRedirects => (47, "Maximum (50) redirects followed".into()),
    }
}

/// `--write-out`. `lookup` is given `name` for `%{name}`, and `header:name` for `%header{name}`.
fn write_out(format: &str, run: &mut ToolOutput, lookup: impl Fn(&str) -> Option<String>) {
    const ESCAPES: [(&str, &str); 4] = [("\\n", "\n"), ("\\r", "\r"), ("\\t", "\t"), ("%%", "%")];
    run.gap |= format.starts_with('@');
    let (mut rest, mut file) = (format, None);
    while let Some(first) = rest.chars().next() {
        let braced = |opening| rest.strip_prefix(opening)?.split_once('}');
        let escape =
            ESCAPES.iter().find_map(|(code, text)| Some((*text, rest.strip_prefix(code)?)));
        let (text, after) = match (braced("%{"), braced("%header{")) {
            (Some((stream @ ("stdout" | "stderr"), after)), _) => {
                file = (stream == "stderr").then_some("/dev/stderr");
                (Some(String::new()), after)
            }
            (Some((name, after)), _) => (lookup(name), after),
            (_, Some((name, after))) => (lookup(&format!("header:{name}")), after),
            _ => {
                let (text, after) = escape.unwrap_or_else(|| rest.split_at(first.len_utf8()));
                (Some(text.into()), after)
            }
        };
        run.gap |= text.is_none();
        run.write(file, &text.unwrap_or_default());
        rest = after;
    }
}

fn variable(
    name: &str,
    request: &HttpRequest,
    transfer: &Transfer,
    code: i32,
    message: &str,
) -> Option<String> {
    let none = HttpResponse::default();
    let response = transfer.end.as_ref().unwrap_or(&none);
    let header = |name| response.header(name).unwrap_or_default().into();
    Some(match name {
        "http_code" | "response_code" => format!("{:03}", response.status),
        "http_version" => "1.1".into(),
        "content_type" => header("Content-Type"),
        "size_download" => response.body.len().to_string(),
        "size_upload" => request.body.as_ref().map_or(0, Vec::len).to_string(),
        "num_redirects" => transfer.redirects.len().to_string(),
        "redirect_url" => location(&transfer.url, response).unwrap_or_default(),
        "url" => request.url.clone(),
        "url_effective" => transfer.url.clone(),
        "method" => request.method.clone(),
        "filename_effective" => request.save_to.clone().unwrap_or_default(),
        "exitcode" => code.to_string(),
        "errormsg" => message.into(),
        _ if name.starts_with("time_") => "0.084213".into(),
        _ => header(name.strip_prefix("header:")?),
    })
}
