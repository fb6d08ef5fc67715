//! The part of the user's environment that the container is handed, with the files that it names.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::briefing::HANDED;
use crate::environment::CERTIFICATES;
use crate::system::Env;

pub(super) const PROXY_SETTINGS: [&str; 10] = [
    "ALL_PROXY",
    "FTP_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "ftp_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// Who the user is, and how they want the output. An image has few locales, so theirs stays behind.
const SETTINGS: &[&str] = &[
    "CI",
    "CLICOLOR",
    "CLICOLOR_FORCE",
    "COLORTERM",
    "COLUMNS",
    "GITHUB_ACTIONS",
    "HOME",
    "LOGNAME",
    "NO_COLOR",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TERM",
    "TZ",
    "USER",
];

/// Variables, and the content of files by their paths in the container. The files are copied, since
/// an engine's virtual machine can mount few of the places that they are kept in.
pub(super) fn handed(user: &Env) -> (Env, BTreeMap<Utf8PathBuf, String>) {
    let settings = SETTINGS.iter().chain(&PROXY_SETTINGS);
    let settings = settings.filter_map(|&name| Some((name.into(), user.get(name)?.clone())));
    let (mut env, mut files) = (Env::from_iter(settings), BTreeMap::new());
    for (name, paths) in CERTIFICATES.iter().filter_map(|&name| Some((name, user.get(name)?))) {
        let copy = Utf8Path::new(HANDED).join(name);
        match fs::read_to_string(paths) {
            Ok(text) => files.extend([(copy.clone(), certificates(&text))]),
            // OpenSSL takes a list of folders, and finds a certificate by its file's name.
            Err(_) => files.extend(paths.split(':').flat_map(|dir| folder(dir.as_ref(), &copy))),
        }
        if files.keys().any(|file| file.starts_with(&copy)) {
            env.insert(name.into(), copy.into());
        }
    }
    // What the user's git ignores everywhere, such as `.env`, must stay out of the trials.
    let ignored = ignore::gitignore::gitconfig_excludes_path().and_then(|it| fs::read(it).ok());
    let ignored = String::from_utf8_lossy(&ignored.unwrap_or_default()).into();
    files.insert(Utf8Path::new(HANDED).join("git/ignore"), ignored);
    env.insert("XDG_CONFIG_HOME".into(), HANDED.into());
    (env, files)
}

fn folder(dir: &Utf8Path, copy: &Utf8Path) -> Vec<(Utf8PathBuf, String)> {
    let read = |entry: camino::Utf8DirEntry| {
        Some((copy.join(entry.file_name()), certificates(&fs::read_to_string(entry.path()).ok()?)))
    };
    dir.read_dir_utf8().into_iter().flatten().flatten().filter_map(read).collect()
}

/// The certificates in a PEM file, without any private key beside them.
pub(super) fn certificates(pem: &str) -> String {
    let block = |rest: &str| {
        let (body, label) = rest.split_once("-----END ")?;
        let label = label.split_once("-----")?.0;
        label.ends_with("CERTIFICATE").then(|| format!("-----BEGIN {body}-----END {label}-----\n"))
    };
    pem.split("-----BEGIN ").skip(1).filter_map(block).collect()
}

#[test]
fn a_key_beside_the_certificates_stays_behind() {
    let block = |label| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    let [ours, key, theirs] = ["CERTIFICATE", "PRIVATE KEY", "TRUSTED CERTIFICATE"].map(block);
    assert_eq!(certificates(&format!("# Ours\n{ours}{key}{theirs}")), ours + &theirs);
}
