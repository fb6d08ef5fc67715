//! Podman or Docker: which one runs here, and how each is told to start a container.

use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use camino::{Utf8Path, Utf8PathBuf};
use nix::unistd::{getgid, getuid};
use serde_json::Value;

use super::environment::PROXY_SETTINGS;
use crate::Error;
use crate::fence::GET_AN_ENGINE;
use crate::system::process::OutputWithin;

/// Names the engine's program, where the first one that answers is not the one to use.
const CHOICE: &str = "GATEDRIFT_ENGINE";
/// An engine in a virtual machine may have to wake up first.
const LONGEST_ANSWER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Podman,
    Docker,
}

#[derive(Debug)]
pub struct Engine {
    program: Utf8PathBuf,
    kind: Kind,
    version: String,
    /// Its own root is an ordinary user of the machine.
    is_rootless: bool,
    /// As images name it: `amd64` or `arm64`.
    pub(super) architecture: String,
    /// Whoever can open this controls the engine, so no container gets a folder that holds it.
    pub(super) socket: Option<Utf8PathBuf>,
}

impl Engine {
    /// The first engine that is installed and running.
    pub fn find() -> Result<Self, Error> {
        let chosen = env::var(CHOICE).ok().filter(|name| !name.is_empty());
        let names = chosen.as_deref().map_or_else(|| vec!["podman", "docker"], |name| vec![name]);
        let installed = names.iter().filter_map(|it| which::which(it).ok()?.try_into().ok());
        let mut stopped = Vec::new();
        for program in installed {
            match Self::at(program) {
                Ok(engine) => return Ok(engine),
                Err(why) => stopped.push(why),
            }
        }
        Err(Error::Refused(match chosen {
            _ if !stopped.is_empty() => stopped.join("\n"),
            Some(name) => format!("{CHOICE} names `{name}`, which is not installed; correct it"),
            None => format!("neither Podman nor Docker is installed; {GET_AN_ENGINE}"),
        }))
    }

    fn at(program: Utf8PathBuf) -> Result<Self, String> {
        let info = answer(&program, &["info", "--format", "{{json .}}"]);
        let described = info.and_then(|info| {
            let info: Value = serde_json::from_str(&info).map_err(|error| error.to_string())?;
            // Older Docker clients succeed without a server, and list the errors.
            Self::described(&program, &info).ok_or_else(|| text(&info["ServerErrors"][0]))
        });
        let mut engine = described.map_err(|said| not_running(&program, &said))?;
        if engine.kind == Kind::Docker {
            let host = engine.answer(&["context", "inspect", "-f", "{{.Endpoints.docker.Host}}"]);
            engine.socket = host.ok().as_deref().and_then(socket_path);
        }
        Ok(engine)
    }

    /// The answer's shape tells the kind, since `docker` may be Podman under that name.
    fn described(program: &Utf8Path, info: &Value) -> Option<Self> {
        let program = program.into();
        if let Some(host) = info.get("host") {
            return Some(Self {
                program,
                kind: Kind::Podman,
                version: text(&info["version"]["Version"]),
                is_rootless: host["security"]["rootless"] == true,
                architecture: architecture(&text(&host["arch"])).into(),
                socket: socket_path(&text(&host["remoteSocket"]["path"])),
            });
        }
        let mut options = info["SecurityOptions"].as_array().into_iter().flatten();
        Some(Self {
            program,
            kind: Kind::Docker,
            version: Some(text(&info["ServerVersion"])).filter(|it| !it.is_empty())?,
            is_rootless: options.any(|option| option == "name=rootless"),
            architecture: architecture(&text(&info["Architecture"])).into(),
            socket: None,
        })
    }

    pub(super) fn command(&self) -> Command {
        Command::new(&self.program)
    }

    /// What a short command printed, or else why it failed.
    pub(super) fn answer(&self, args: &[&str]) -> Result<String, String> {
        answer(&self.program, args)
    }

    /// `run`, up to the mounts: a container that has no network, keeps no log, and is removed when
    /// it ends.
    pub(super) fn run(&self) -> Command {
        let mut command = self.command();
        command.args(["run", "--rm", "--network=none", "--log-driver=none"]);
        command
    }

    /// The flags that let bubblewrap work, and that make the archive the user's own.
    pub(super) fn fence_flags(&self) -> Vec<String> {
        self.flags_for(getuid().as_raw(), getgid().as_raw())
    }

    fn flags_for(&self, uid: u32, gid: u32) -> Vec<String> {
        // AppArmor's profile denies mounts. SELinux would need the user's files relabelled.
        let mut security = vec!["no-new-privileges", "apparmor=unconfined", "label=disable"];
        let mut flags = Vec::<String>::new();
        let (mut uid, mut gid) = (uid, gid);
        match self.kind {
            Kind::Podman => {
                // The kernel mounts no new /proc while parts of the old one are covered.
                security.push("unmask=ALL");
                // Without the first, Podman would take two bytes of the link for the keys to detach.
                let own = ["--detach-keys=", "--http-proxy=false", "--pids-limit=-1"];
                flags.extend(own.map(Into::into));
                flags.extend((self.is_rootless && uid != 0).then(|| "--userns=keep-id".into()));
            }
            Kind::Docker => {
                // Docker's seccomp profile, unlike Podman's, denies user namespaces.
                security.extend(["systempaths=unconfined", "seccomp=unconfined"]);
                // A daemon that remaps users would give the archive to a stranger.
                flags.push("--userns=host".into());
                // Otherwise the client adds the proxies in its settings, with their passwords.
                flags.extend(PROXY_SETTINGS.iter().map(|name| format!("--env={name}=")));
                if self.is_rootless {
                    (uid, gid) = (0, 0);
                }
            }
        }
        flags.extend(security.iter().map(|option| format!("--security-opt={option}")));
        flags.push(format!("--user={uid}:{gid}"));
        // Root needs CAP_SETFCAP, one of the engines' defaults, to make a user namespace.
        flags.extend((uid != 0).then(|| "--cap-drop=ALL".into()));
        flags
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.kind, self.version)
    }
}

/// A processor's name, as images have it.
pub(super) fn architecture(name: &str) -> &str {
    match name {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

fn answer(program: &Utf8Path, args: &[&str]) -> Result<String, String> {
    let output = Command::new(program).args(args).output_within(LONGEST_ANSWER, &|_| Ok(()));
    let output = output.map_err(|error| error.to_string())?;
    let trimmed = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(trimmed(&output.stdout)) } else { Err(trimmed(&output.stderr)) }
}

fn not_running(program: &Utf8Path, said: &str) -> String {
    let name = program.file_name().unwrap_or_default();
    let said = said.lines().last().unwrap_or_default();
    let remedy = match (name.contains("podman"), cfg!(target_os = "linux")) {
        _ if said.contains("permission denied") => "get access to it, or use rootless Podman",
        (true, true) => "mend what `podman info` reports",
        (true, false) => "run `podman machine start`, after `podman machine init` the first time",
        (false, true) => "start it, as with `sudo systemctl start docker`",
        (false, false) => "start Docker Desktop, or run `colima start`",
    };
    format!("{name} is installed, but its engine is stopped or out of reach (\"{said}\"); {remedy}")
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn socket_path(address: &str) -> Option<Utf8PathBuf> {
    let path = Utf8Path::new(address.strip_prefix("unix://").unwrap_or(address));
    path.canonicalize_utf8().ok().filter(|_| path.is_absolute())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ownership(info: Value, uid: u32) -> String {
        let mut flags = Engine::described("engine".into(), &info).unwrap().flags_for(uid, 20);
        flags.retain(|flag| flag.starts_with("--user") || flag.starts_with("--cap"));
        flags.join(" ")
    }

    #[test]
    fn the_container_writes_as_the_user_on_every_kind_of_engine() {
        let podman = |rootless| json!({"host": {"security": {"rootless": rootless}}});
        let docker = |option| json!({"ServerVersion": "28.0.0", "SecurityOptions": [option]});
        for (info, uid, expected) in [
            (podman(true), 501, "--userns=keep-id --user=501:20 --cap-drop=ALL"),
            (podman(false), 501, "--user=501:20 --cap-drop=ALL"),
            (podman(false), 0, "--user=0:20"),
            (docker("name=userns"), 501, "--userns=host --user=501:20 --cap-drop=ALL"),
            (docker("name=rootless"), 501, "--userns=host --user=0:0"),
        ] {
            assert_eq!(ownership(info, uid), expected);
        }
    }
}
