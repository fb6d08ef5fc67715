//! The requests that a curl command line makes.

use super::{
    HttpRequest, REQUEST_LIMIT, absolute, encode, headers, in_folder, remote_name, with_query,
};
use crate::command::{CommandLine, Flag};
use crate::inputs::{InputReader, STDIN};
use crate::pack::Pack;

/// How many config files may name one another.
const CONFIG_DEPTH: usize = 8;

/// The command with its `--config` files read in, and every URL as a `--url` in its place.
pub(crate) fn expand(pack: &Pack, command: CommandLine, inputs: &mut InputReader) -> CommandLine {
    let mut expanded = CommandLine { flags: Vec::new(), args: Vec::new(), ..command.clone() };
    splice(pack, &command, inputs, CONFIG_DEPTH, &mut expanded);
    expanded
}

fn splice(
    pack: &Pack,
    from: &CommandLine,
    inputs: &mut InputReader,
    depth: usize,
    into: &mut CommandLine,
) {
    let mut urls = from.args.iter().zip(&from.places).peekable();
    for index in 0..=from.flags.len() {
        while let Some((url, _)) = urls.next_if(|(_, place)| **place <= index) {
            into.flags.push(Flag { name: "url".into(), value: Some(url.clone()) });
        }
        let Some(flag) = from.flags.get(index) else { break };
        let is_new = flag.name == "config" && !into.flags.contains(flag);
        into.flags.push(flag.clone());
        if let (Some(name), 1.., true) = (&flag.value, depth, is_new) {
            let config = CommandLine::parse(pack, &config_words(&inputs.text(name)));
            splice(pack, &config, inputs, depth - 1, into);
        }
    }
}

/// A config file has one option a line: `name = "value"`, `name: value` or `-n value`.
fn config_words(text: &str) -> Vec<String> {
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_separator = |c: char| c.is_whitespace() || c == '=' || c == ':';
    let words = lines.flat_map(|line| {
        let (name, rest) = line.split_once(is_separator).unwrap_or((line, ""));
        let rest = rest.trim_start_matches(is_separator);
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let value = match strings.next() {
            Some(Ok(quoted)) => Some(quoted),
            _ => rest.split_whitespace().next().map(|word| word.trim_matches('"').into()),
        };
        let dashes = if name.starts_with('-') { "" } else { "--" };
        [format!("{dashes}{name}")].into_iter().chain(value)
    });
    words.collect()
}

pub(crate) fn requests(expanded: &CommandLine, inputs: &mut InputReader) -> Vec<HttpRequest> {
    let sections = expanded.flags.split(|flag| flag.name == "next");
    let options =
        sections.map(|flags| CommandLine { flags: flags.to_vec(), ..CommandLine::default() });
    options.flat_map(|options| section(&options, inputs)).collect()
}

fn section(options: &CommandLine, inputs: &mut InputReader) -> Vec<HttpRequest> {
    let (mut body, is_get) = (data(options, inputs), options.has("get"));
    let mut query: Vec<_> = options.values("url-query").map(|p| urlencoded(p, inputs)).collect();
    query.extend(body.take_if(|_| is_get).map(|data| String::from_utf8_lossy(&data).into()));
    let mut implied = if body.is_some() { "POST" } else { "GET" };
    if let Some(name) = options.value("upload-file") {
        body = Some(inputs.read(if name == "." { STDIN } else { name }).to_vec());
        implied = "PUT";
    } else if options.has("head") && body.is_none() {
        implied = "HEAD";
    }
    let lines: Vec<_> = (options.values("header"))
        .map(|line| line.strip_prefix('@').map_or_else(|| line.into(), |name| inputs.text(name)))
        .collect();
    let mut outputs =
        options.flags.iter().filter(|f| f.name == "output" || f.name == "remote-name");

    let request = |url: &str| {
        let url = with_query(absolute(url), &query.join("&"));
        let save_to = match outputs.next() {
            Some(output) => output.value.clone().or_else(|| remote_name(&url)),
            None => remote_name(&url).filter(|_| options.has("remote-name-all")),
        };
        HttpRequest {
            method: options.value("request").unwrap_or(implied).to_uppercase(),
            headers: headers(lines.iter().flat_map(|text| text.lines())),
            body: body.clone(),
            save_to: (save_to.filter(|name| name != "-"))
                .map(|name| in_folder(options.value("output-dir"), name)),
            options: options.clone(),
            url,
        }
    };
    options.values("url").take(REQUEST_LIMIT + 1).map(request).collect()
}

/// A multipart form is kept as if it were URL-encoded: its fields matter, and not their framing.
fn data(options: &CommandLine, inputs: &mut InputReader) -> Option<Vec<u8>> {
    let part = |flag: &Flag| {
        let value = flag.value.as_deref()?;
        Some(match (flag.name.as_str(), value.strip_prefix('@')) {
            ("data" | "data-ascii", Some(name)) => {
                inputs.read(name).iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect()
            }
            ("data-binary" | "json", Some(name)) => inputs.read(name).to_vec(),
            ("data" | "data-ascii" | "data-binary" | "data-raw" | "json", _) => value.into(),
            ("data-urlencode", _) => urlencoded(value, inputs).into(),
            ("form" | "form-string", _) => {
                let (key, text) = value.split_once('=').unwrap_or((value, ""));
                let file = text.strip_prefix(['@', '<']).filter(|_| flag.name == "form");
                let file = file.and_then(|file| file.split(';').next());
                format!("{key}={}", encode(file.map_or(text.as_bytes(), |f| inputs.read(f)))).into()
            }
            _ => return None,
        })
    };
    let parts: Vec<Vec<u8>> = options.flags.iter().filter_map(part).collect();
    let separator: &[u8] = if options.has("json") { b"" } else { b"&" };
    (!parts.is_empty()).then(|| parts.join(separator))
}

/// `content`, `name=content` or `name@file`.
fn urlencoded(part: &str, inputs: &mut InputReader) -> String {
    let (name, content) = match (part.split_once('='), part.split_once('@')) {
        (Some((name, text)), _) => (name, text.as_bytes()),
        (None, Some((name, file))) => (name, inputs.read(file)),
        (None, None) => ("", part.as_bytes()),
    };
    format!("{name}{}{}", if name.is_empty() { "" } else { "=" }, encode(content))
}
