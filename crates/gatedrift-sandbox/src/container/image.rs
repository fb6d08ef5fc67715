//! The container's image: found, pulled, or built when its inputs have changed.

use std::process::Command;
use std::{env, fmt, fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Digest;
use serde_json::Value;

use super::context::copied_files;
use super::engine::Engine;
use super::environment::{PROXY_SETTINGS, certificates};
use crate::Error;

/// The build argument that holds the certificates of the user's proxy, if the file asks for it.
const EXTRA_CA: &str = "EXTRA_CA";
/// Linux takes no longer argument than 128 KiB.
const LONGEST_EXTRA_CA: usize = 100 << 10;

#[derive(Debug)]
pub struct Image {
    /// Its name, or its Containerfile's.
    name: String,
    /// The digest of its content, in hex.
    pub(super) id: String,
}

impl Image {
    /// The image of this name, which is pulled if the engine lacks it.
    pub fn named(engine: &Engine, name: &str, tell: &dyn Fn(&str)) -> Result<Self, Error> {
        if let Some(image) = Self::look_up(engine, name, name)? {
            return Ok(image);
        }
        tell(&format!("pulling the image {name}"));
        let failure = || format!("cannot pull the image {name}; correct the matrix's `container`");
        with_progress(engine.command().args(["pull", name]), failure)?;
        Self::look_up(engine, name, name)?.ok_or_else(|| Error::Refused(failure()))
    }

    /// The image of a Containerfile. It is built unless the engine has one from the same inputs.
    pub fn of_file(engine: &Engine, file: &Utf8Path, tell: &dyn Fn(&str)) -> Result<Self, Error> {
        let text =
            fs::read(file).map_err(|it| Error::Refused(format!("cannot read {file}: {it}")))?;
        let text = String::from_utf8_lossy(&text).replace("\r\n", "\n");
        let dir = file.parent().filter(|dir| *dir != "").unwrap_or(".".as_ref());
        let copied = copied_files(&text, &camino::absolute_utf8(dir).unwrap_or(dir.into()));
        let inputs = Digest::of(&(text.trim_start_matches('\u{feff}'), &copied));
        let tag = format!("localhost/gatedrift:{}", inputs.short());
        if let Some(image) = Self::look_up(engine, &tag, file.as_str())? {
            return Ok(image);
        }
        tell(&format!("building the image from {file}, which is new or has changed"));
        // The engine would be sent the whole folder, even if it needs none of it.
        let context = if copied.is_some() { dir.into() } else { cache_dir("empty")? };
        let failure = || format!("the image did not build; mend {file}, by the messages above");
        with_progress(&mut build(engine, file, &context, &tag), failure)?;
        Self::look_up(engine, &tag, file.as_str())?.ok_or_else(|| Error::Refused(failure()))
    }

    fn look_up(engine: &Engine, reference: &str, name: &str) -> Result<Option<Self>, Error> {
        let found = engine.answer(&["image", "inspect", reference]).unwrap_or_default();
        let found: Value = serde_json::from_str(&found).unwrap_or_default();
        let [Some(id), Some(theirs)] = ["Id", "Architecture"].map(|it| found[0][it].as_str())
        else {
            return Ok(None);
        };
        let ours = &engine.architecture;
        if theirs != ours {
            return Err(Error::Refused(format!(
                "the image of {name} is for {theirs}, and {engine} runs on {ours}; trials cannot \
                 be traced under emulation, so use an image for {ours}"
            )));
        }
        Ok(Some(Self { name: name.into(), id: id.trim_start_matches("sha256:").into() }))
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (image {:.12})", self.name, self.id)
    }
}

/// The command that builds an image, through the user's proxy.
pub(super) fn build(engine: &Engine, file: &Utf8Path, context: &Utf8Path, tag: &str) -> Command {
    let mut command = engine.command();
    command.arg("build").arg(format!("--file={file}")).arg(format!("--tag={tag}"));
    // Given a name alone, the engine takes the value from its environment. It keeps no proxy in
    // the image's history.
    let proxies = PROXY_SETTINGS.iter().filter(|name| env::var_os(name).is_some());
    command.args(proxies.map(|name| format!("--build-arg={name}")));
    let is_wanted = fs::read_to_string(file).is_ok_and(|text| text.contains(EXTRA_CA));
    if let Some(pem) = extra_certificates().filter(|_| is_wanted) {
        command.env(EXTRA_CA, pem).arg(format!("--build-arg={EXTRA_CA}"));
    }
    command.arg("--").arg(context);
    command
}

fn extra_certificates() -> Option<String> {
    let read = |name| Some(certificates(&fs::read_to_string(env::var_os(name)?).ok()?));
    let mut found = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].into_iter().filter_map(read);
    found.find(|pem| pem.len() <= LONGEST_EXTRA_CA)
}

/// Lets the engine show its own progress. That goes to stderr, since stdout is for results.
pub(super) fn with_progress(
    command: &mut Command,
    failure: impl Fn() -> String,
) -> Result<(), Error> {
    let status = command.stdout(io::stderr()).status().map_err(Error::cannot("run the engine"))?;
    if status.success() { Ok(()) } else { Err(Error::Refused(failure())) }
}

/// A folder in the user's cache. That is in their home, which every engine's virtual machine shares.
pub(super) fn cache_dir(name: &str) -> Result<Utf8PathBuf, Error> {
    let dir = |name| env::var(name).ok().map(Utf8PathBuf::from).filter(|dir| dir.is_absolute());
    let cache = dir("XDG_CACHE_HOME").or_else(|| Some(dir("HOME")?.join(".cache")));
    let missing = || Error::Refused("there is no folder for a cache; set HOME".into());
    let dir = cache.ok_or_else(missing)?.join("gatedrift").join(name);
    fs::create_dir_all(&dir).map_err(Error::cannot(format!("make {dir}")))?;
    Ok(dir)
}
