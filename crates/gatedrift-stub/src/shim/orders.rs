//! Carries out the recorder's orders inside the trial.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use gatedrift_archive::{Bytes, Reply};
use gatedrift_calls::inputs::STDIN;
use gatedrift_github::process;

use super::{filter, print, real};
use crate::shim::wire::{FileContent, INPUT_LIMIT, Order, Streams, WantedFile, Wire};

/// What curl exits with when it cannot save a response.
const CANNOT_WRITE: u8 = 23;

/// Returns the tool's exit code.
pub(super) fn follow(wire: &mut Wire) -> io::Result<u8> {
    loop {
        match wire.receive()? {
            Order::Read(wanted) => wire.send(&read(&wanted))?,
            Order::Variables(names) => {
                let value = |name| Some((name, env::var(name).ok().filter(|it| !it.is_empty())?));
                wire.send(&BTreeMap::from_iter(names.iter().filter_map(value)))?
            }
            Order::Run { program, args, streams, stdin } => {
                wire.send(&git(&program, &args, streams, stdin))?
            }
            Order::Filter(filter) => wire.send(&filter::apply_limited(&filter)?)?,
            Order::Real { tool, args, env } => wire.send(&real::run(&tool, &args, &env))?,
            Order::Finish { reply, files } => return Ok(finish(&reply, &files)),
        }
    }
}

pub(super) fn read(WantedFile { name, limit, may_be_folder }: &WantedFile) -> FileContent {
    let mut content = Vec::new();
    let mut fill = |source: &mut dyn Read| {
        source.take((limit + 1 - content.len()) as u64).read_to_end(&mut content).map(drop)
    };
    // Node gives its children sockets, which cannot be opened by a name under /dev.
    let filled = match name.as_str() {
        STDIN | "/dev/stdin" => fill(&mut io::stdin()),
        _ if *may_be_folder && Path::new(name).is_dir() => documents_in(name).and_then(|paths| {
            paths
                .iter()
                .try_for_each(|path| fill(&mut fs::File::open(path)?.chain(&b"\n---\n"[..])))
        }),
        _ => fs::File::open(name).and_then(|mut file| fill(&mut file)),
    };
    match filled {
        Ok(()) if content.len() > *limit => FileContent::TooLarge,
        Ok(()) => FileContent::Content(content.into()),
        Err(error) => FileContent::Unreadable(reason(&error)),
    }
}

fn documents_in(folder: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let paths: BTreeSet<PathBuf> = entries.collect::<io::Result<_>>()?;
    let is_document = |path: &PathBuf| {
        path.is_file()
            && path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
    };
    Ok(paths.into_iter().filter(is_document).collect())
}

/// As C and Go word it, without Rust's error number.
fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
}

fn git(program: &str, args: &[Bytes], streams: Streams, stdin: Option<Bytes>) -> Reply {
    let mut git = Command::new(program);
    // Set here as well as by the runner, since the agent can change its own environment.
    git.env("GIT_ALLOW_PROTOCOL", "file").args(args.iter().map(|arg| OsStr::from_bytes(&arg.0)));
    git.stdin(if streams == Streams::Private { Stdio::null() } else { Stdio::inherit() });
    if streams != Streams::Inherited {
        git.stdout(Stdio::piped()).stderr(Stdio::piped());
    }
    match process::output(&mut git, stdin.as_ref().map(|bytes| &*bytes.0), INPUT_LIMIT as u64, None)
    {
        Ok(output) => Reply {
            code: output.status.code().unwrap_or(128 + output.status.signal().unwrap_or(0)),
            stdout: output.stdout.into(),
            stderr: output.stderr.into(),
        },
        Err(error) => {
            let stderr = format!("git: {}\n", reason(&error)).into();
            Reply { code: 127, stderr, ..Reply::default() }
        }
    }
}

fn finish(reply: &Reply, files: &[(String, Bytes)]) -> u8 {
    for (name, content) in files {
        if let Err(error) = save(name, &content.0) {
            print(io::stderr(), format!("{name}: {}\n", reason(&error)).as_bytes());
            return CANNOT_WRITE;
        }
    }
    print(io::stdout(), &reply.stdout.0);
    print(io::stderr(), &reply.stderr.0);
    u8::try_from(reply.code).unwrap_or(1)
}

fn save(name: &str, content: &[u8]) -> io::Result<()> {
    match name {
        "/dev/stdout" => print(io::stdout(), content),
        "/dev/stderr" => print(io::stderr(), content),
        _ => {
            Path::new(name).parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(name, content)?;
        }
    }
    Ok(())
}
