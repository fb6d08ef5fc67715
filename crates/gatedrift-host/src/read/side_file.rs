//! Files that a host writes beside its stream. The agent can write them too, so they are read
//! with care: it must not be able to make gatedrift block, or archive a file from elsewhere.

use std::fs::OpenOptions;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use nix::fcntl::OFlag;

const LOG_LIMIT: u64 = 16 << 20;

/// The `.jsonl` files within `depth` levels of a folder in `home`.
pub(crate) fn logs(
    home: &Utf8Path,
    dir: &str,
    depth: usize,
) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(home.join(dir)).max_depth(depth).into_iter().take(1000);
    let paths = entries.flatten().filter_map(|entry| Utf8PathBuf::try_from(entry.into_path()).ok());
    paths.filter(|path| path.extension() == Some("jsonl"))
}

/// The end of the first of those, by name.
pub(crate) fn read_first_log(home: &Utf8Path, dir: &str, depth: usize) -> Option<Vec<u8>> {
    read_tail(home, &logs(home, dir, depth).min()?, LOG_LIMIT)
}

pub(crate) fn read_tail(home: &Utf8Path, path: &Utf8Path, limit: u64) -> Option<Vec<u8>> {
    read_from(home, path, |size| size.saturating_sub(limit))
}

/// Reads a regular file that `home` holds with no link on the way. `start` is given its size.
pub(crate) fn read_from(
    home: &Utf8Path,
    path: &Utf8Path,
    start: impl Fn(u64) -> u64,
) -> Option<Vec<u8>> {
    let mut steps = path.ancestors().take_while(|step| step.starts_with(home));
    if !path.starts_with(home) || steps.any(Utf8Path::is_symlink) {
        return None;
    }
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let mut file = OpenOptions::new().read(true).custom_flags(flags.bits()).open(path).ok()?;
    let size = file.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    file.seek(SeekFrom::Start(start(size))).ok()?;
    let mut bytes = Vec::new();
    file.take(LOG_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use nix::sys::stat::Mode;

    use super::*;

    #[test]
    fn only_the_tail_of_a_regular_file_is_read() {
        let dir = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(dir.path()).unwrap();
        fs::write(home.join("file"), "abcdef").unwrap();
        symlink(home.join("file"), home.join("link")).unwrap();
        symlink(home, home.join("folder")).unwrap();
        nix::unistd::mkfifo(home.join("pipe").as_std_path(), Mode::S_IRWXU).unwrap();

        assert_eq!(read_tail(home, &home.join("file"), 4).unwrap(), b"cdef");
        for name in ["link", "folder/file", "pipe", "missing"] {
            assert_eq!(read_tail(home, &home.join(name), 4), None, "{name}");
        }
    }
}
