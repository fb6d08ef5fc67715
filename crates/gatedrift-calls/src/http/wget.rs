//! The requests that a wget command line makes.

use super::{HttpRequest, REQUEST_LIMIT, absolute, headers, in_folder, remote_name};
use crate::command::{CommandLine, Flag};
use crate::inputs::InputReader;
use crate::pack::Pack;

/// The command with its `-nv`, its `--execute` settings and its `--config` file as plain flags.
pub(crate) fn expand(
    pack: &Pack,
    mut command: CommandLine,
    inputs: &mut InputReader,
) -> CommandLine {
    let config = command.value("config").map(|name| inputs.text(name)).unwrap_or_default();
    let lines = config.lines().chain(command.values("execute"));
    let mut flags: Vec<_> = lines.filter_map(|line| setting(pack, line)).collect();
    for flag in command.flags {
        let long = match (&*flag.name, flag.value.as_deref()) {
            ("no", Some("v")) => Some("no-verbose"),
            ("no", Some("c")) => Some("no-clobber"),
            ("no", Some("d")) => Some("no-directories"),
            ("no", Some("p")) => Some("no-parent"),
            _ => None,
        };
        flags.push(long.map_or(flag, |name| Flag { name: name.into(), value: None }));
    }
    command.flags = flags;
    command
}

/// In a setting's name, wget ignores case, dashes and underscores.
fn setting(pack: &Pack, line: &str) -> Option<Flag> {
    let plain = |name: &str| name.trim().replace(['-', '_'], "").to_lowercase();
    let (name, value) = line.split_once('=')?;
    let mut flags = pack.flags_of(pack.actions.values().next());
    let flag = flags.find(|flag| plain(&flag.long) == plain(name))?;
    let value = value.trim();
    (flag.needs_value() || value != "off")
        .then(|| Flag { name: flag.long.clone(), value: flag.needs_value().then(|| value.into()) })
}

pub(crate) fn requests(options: &CommandLine, inputs: &mut InputReader) -> Vec<HttpRequest> {
    let listed = options.value("input-file").map(|name| inputs.text(name)).unwrap_or_default();
    let text = options.value("post-data").or(options.value("body-data"));
    let file = options.value("post-file").or(options.value("body-file"));
    let body = text.map(Vec::from).or_else(|| Some(inputs.read(file?).to_vec()));
    let implied = match (&body, options.has("spider")) {
        (Some(_), _) => "POST",
        (None, true) => "HEAD",
        (None, false) => "GET",
    };
    let request = |url: &str| {
        let url = absolute(url);
        let save_to = match options.value("output-document") {
            _ if options.has("spider") => None,
            Some(name) => (name != "-").then(|| name.into()),
            None => {
                let name = remote_name(&url).unwrap_or_else(|| "index.html".into());
                Some(in_folder(options.value("directory-prefix"), name))
            }
        };
        HttpRequest {
            method: options.value("method").unwrap_or(implied).to_uppercase(),
            headers: headers(options.values("header")),
            body: body.clone(),
            options: options.clone(),
            save_to,
            url,
        }
    };
    let urls = options.args.iter().map(String::as_str).chain(listed.split_whitespace());
    urls.take(REQUEST_LIMIT + 1).map(request).collect()
}
