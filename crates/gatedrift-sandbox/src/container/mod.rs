//! Runs the present command again in a Linux container, where the fence works.
//!
//! The container has no network. The gatedrift outside and its *guest*, the container's first
//! process, talk over the engine's stdin and stdout. That one link carries the logins, the output,
//! signals and the model's connections, so the engine never learns a secret, and servers are reached
//! as from the user's own machine. When the link closes, the container ends.

mod binary;
mod context;
mod engine;
mod environment;
mod guest;
mod image;
mod link;
mod mounts;
mod session;

use std::collections::BTreeMap;

use camino::Utf8Path;
use gatedrift_host::Login;

pub use self::binary::Build;
pub use self::engine::Engine;
pub use self::guest::guest;
pub use self::image::Image;
use self::link::{Start, Streams};
pub use self::mounts::Mounts;
use self::session::Session;
use crate::Error;
use crate::briefing::Briefing;
use crate::system::{Env, user_env};
use crate::upstream::Upstream;

/// Shows the user a line about a wait, such as for a build.
pub type Tell<'a> = &'a dyn Fn(&str);

pub struct Container<'a> {
    pub engine: Engine,
    pub image: Image,
    pub mounts: Mounts,
    pub logins: BTreeMap<String, Login>,
    /// The user's variables that the matrix passes on.
    pub passed: Env,
    pub build: &'a Build,
}

impl Container<'_> {
    /// Runs this process's command line in the folder `here`, and gives its exit code.
    pub fn run(self, here: &Utf8Path, tell: Tell) -> Result<u8, Error> {
        let Self { engine, image, mounts, logins, passed, build } = self;
        let (user, layout) = (user_env(), mounts.layout(here));
        let upstream = Upstream::from_env(&user);
        let endpoints = logins.values().flat_map(|login| &login.endpoints);
        let servers = endpoints.flat_map(|endpoint| upstream.first_hops(endpoint)).collect();
        let container = format!("{image}, by {engine}");
        let (mut env, files) = environment::handed(&user);
        env.extend(passed);
        let start = Start {
            args: std::env::args_os().skip(1).map(|it| it.to_string_lossy().into()).collect(),
            cwd: here.into(),
            env,
            files,
            links: layout.links.clone(),
            streams: Streams::of_process(),
            briefing: Briefing { container, image_id: image.id.clone(), logins, servers },
        };
        let session = Session { engine: &engine, image: &image, layout: &layout, start, build };
        build.try_linux_binaries(&engine, tell, |binary| session.run(binary))
    }
}
