//! The Linux binary that runs in the container. It must be made from the same sources as this one.

use std::env;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Digest, File, Tree};

use super::engine::{Engine, architecture};
use super::image::{build, cache_dir, with_progress};
use crate::Error;
use crate::system::scratch;

/// What a release for macOS has beside `gatedrift`.
const SHIPPED: &str = "gatedrift-linux";

/// Alpine's Rust makes a static binary, which runs in any image.
const BUILDER: &str = concat!(
    "FROM docker.io/library/rust:",
    env!("CARGO_PKG_RUST_VERSION"),
    "-alpine\n",
    "ARG EXTRA_CA=\"\"\n",
    "RUN echo \"$EXTRA_CA\" >> /etc/ssl/certs/ca-certificates.crt && apk add --no-cache musl-dev\n",
    "COPY source /source\n",
    "RUN cargo install --locked --path /source/crates/gatedrift --root /built\n",
);

/// The sources that this program was built from. They are part of it, so that a Linux binary can
/// be built when the clone has changed or gone.
#[derive(Debug)]
pub struct Build {
    /// By their paths in the workspace.
    pub sources: &'static [(&'static str, &'static [u8])],
}

/// What came of starting a container with one binary.
pub(super) enum Attempt {
    /// With the command's exit code.
    Ran(u8),
    /// With the reason.
    Unfit(String),
}

impl Build {
    /// Two commits may have one version number, so the sources count too.
    pub(super) fn version(&self) -> String {
        let files = self.sources.iter().map(|(path, bytes)| (path, Digest::of_bytes(bytes)));
        format!("{}+{}", env!("CARGO_PKG_VERSION"), Digest::of(&Vec::from_iter(files)).short())
    }

    /// Has `run` try the binary that a release carries, or else this one, or else one that is built
    /// and kept for next time.
    pub(super) fn try_linux_binaries(
        &self,
        engine: &Engine,
        tell: &dyn Fn(&str),
        run: impl Fn(&Utf8Path) -> Result<Attempt, Error>,
    ) -> Result<u8, Error> {
        let own =
            env::current_exe().and_then(|it| Utf8PathBuf::try_from(it).map_err(io::Error::other));
        let own =
            own.and_then(|it| it.canonicalize_utf8()).map_err(Error::cannot("find gatedrift"))?;
        let name = format!("{}-{}", self.version(), engine.architecture);
        let (shipped, kept) = (own.with_file_name(SHIPPED), cache_dir("linux")?.join(name));
        let fits_engine =
            cfg!(target_os = "linux") && architecture(env::consts::ARCH) == engine.architecture;
        if !kept.exists() {
            if shipped.exists() {
                keep(&kept, |file| io::copy(&mut fs::File::open(&shipped)?, file).map(drop))?;
            } else {
                // It is unfit if the image has an older C library than this machine, or another.
                match fits_engine.then(|| run(&own)).transpose()? {
                    Some(Attempt::Ran(code)) => return Ok(code),
                    Some(Attempt::Unfit(why)) => tell(&format!("{own} {why}")),
                    None => {}
                }
                self.compile(engine, &kept, tell)?;
            }
        }
        match run(&kept)? {
            Attempt::Ran(code) => Ok(code),
            Attempt::Unfit(why) => {
                _ = fs::remove_file(&kept);
                Err(Error::Refused(match shipped.exists() {
                    true => format!(
                        "{shipped} {why}; unpack both programs from one release, or delete this one"
                    ),
                    false => format!("the Linux build of gatedrift {why}; run this again"),
                }))
            }
        }
    }

    fn compile(&self, engine: &Engine, to: &Utf8Path, tell: &dyn Fn(&str)) -> Result<(), Error> {
        let remedy = format!("put the {SHIPPED} of this release beside gatedrift");
        if self.sources.is_empty() {
            return Err(Error::Refused(format!(
                "the container needs a Linux build of gatedrift; install from a clone, or {remedy}"
            )));
        }
        tell("building gatedrift for the container, which takes some minutes, once");
        let context = scratch::Dir::create(&cache_dir("linux")?, "build.")?;
        let mut files = Tree::default();
        files.insert("Containerfile", File::plain(BUILDER));
        for (path, bytes) in self.sources {
            files.insert(&format!("source/{path}"), File::plain(bytes));
        }
        files.write(context.path())?;
        let tag = format!("localhost/gatedrift-builder:{}", std::process::id());
        let mut command =
            build(engine, &context.path().join("Containerfile"), context.path(), &tag);
        with_progress(&mut command, || {
            format!("gatedrift did not build for Linux; mend what is said above, or {remedy}")
        })?;
        let copied = keep(to, |file| {
            let mut cat = engine.run();
            cat.args([&tag, "cat", "/built/bin/gatedrift"]).stdin(Stdio::null());
            let status = cat.stdout(file.try_clone()?).status()?;
            status.success().then_some(()).ok_or_else(|| io::Error::other(status.to_string()))
        });
        _ = engine.answer(&["rmi", &tag]);
        copied
    }
}

/// Writes a program whole or not at all, since another run may be about to start it.
fn keep(path: &Utf8Path, fill: impl Fn(&mut fs::File) -> io::Result<()>) -> Result<(), Error> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        fill(file.as_file_mut()).and_then(|()| file.flush())?;
        file.as_file().set_permissions(Permissions::from_mode(0o755))?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(Error::cannot(format!("write {path}")))
}
