//! The system calls at which a traced thread stops, and their arguments.

use std::ffi::{OsString, c_long};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::Thread;

/// The flags of `open` that let it change a file.
pub(crate) const WRITE_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// The flags of `open` that give no access to a named file's content.
pub(crate) const NO_CONTENT_FLAGS: i32 = libc::O_DIRECTORY | libc::O_PATH;

/// It has this number on every architecture, but not yet a name in every binding.
const SYS_FCHMODAT2: c_long = 452;

/// The calls that always stop.
pub(crate) const WATCHED: &[c_long] = &[
    libc::SYS_connect,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_linkat,
    libc::SYS_listen,
    libc::SYS_openat2,
    libc::SYS_ptrace,
    libc::SYS_renameat2,
    libc::SYS_symlinkat,
    libc::SYS_truncate,
    libc::SYS_unlinkat,
    #[cfg(target_arch = "aarch64")]
    SYS_RENAMEAT,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_renameat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
];

#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

/// The calls that stop only with some flags, and the argument that holds those.
pub(crate) const OPENS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

/// A path, as a system call takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathArgument {
    /// The descriptor of the folder at which a relative path starts; `None` is the working folder.
    pub dir: Option<i32>,
    pub path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Syscall {
    /// Opens a file for writing.
    Open {
        file: PathArgument,
        appends: bool,
        /// What the file held can be read through the same descriptor.
        reads: bool,
    },
    /// Opens a file only for reading.
    Read(PathArgument),
    /// Changes a file's length or mode, following a link.
    Alter(PathArgument),
    /// Makes a symbolic link, or removes a name.
    Relink(PathArgument),
    HardLink {
        from: PathArgument,
        to: PathArgument,
    },
    Rename {
        from: PathArgument,
        to: PathArgument,
    },
    /// Connects a socket to an internet address.
    Connect {
        fd: i32,
        address: SocketAddr,
    },
    Listen {
        fd: i32,
    },
    /// Tries to trace, or to be traced.
    Ptrace,
}

impl Thread {
    /// The call at whose entry it stands, if that is one that [`Syscall`] describes.
    pub fn syscall(self) -> io::Result<Option<Syscall>> {
        let [_, _, _, number, a, b, c, d, ..] = self.syscall_info()?;
        // An argument that cannot be read is a bad pointer, on which the call itself will fail.
        Ok(Syscall::decode(self, number as libc::c_long, [a, b, c, d]).ok().flatten())
    }
}

impl Syscall {
    pub(crate) fn decode(
        thread: Thread,
        number: c_long,
        args: [u64; 4],
    ) -> io::Result<Option<Self>> {
        let [a, b, c, d] = args;
        let at = |dir: u64, address| {
            let path = OsString::from_vec(thread.read_string(address)?).into();
            let dir = Some(dir as i32).filter(|&dir| dir != libc::AT_FDCWD);
            io::Result::Ok(PathArgument { dir, path })
        };
        let here = |address| at(libc::AT_FDCWD as u64, address);
        let open = |file, flags: u64| match flags as i32 {
            flags if flags & WRITE_FLAGS == 0 => Self::Read(file),
            flags => Self::Open {
                file,
                appends: flags & libc::O_APPEND != 0,
                reads: flags & (libc::O_WRONLY | libc::O_TRUNC) == 0,
            },
        };
        Ok(Some(match number {
            libc::SYS_openat => open(at(a, b)?, c),
            libc::SYS_openat2 => {
                // The flags are the first field of `struct open_how`.
                let mut flags = [0; 8];
                thread.read(c, &mut flags)?;
                match u64::from_ne_bytes(flags) {
                    flags if flags as i32 & NO_CONTENT_FLAGS != 0 => return Ok(None),
                    flags => open(at(a, b)?, flags),
                }
            }
            libc::SYS_truncate => Self::Alter(here(a)?),
            libc::SYS_fchmodat | SYS_FCHMODAT2 => Self::Alter(at(a, b)?),
            libc::SYS_unlinkat => Self::Relink(at(a, b)?),
            libc::SYS_linkat => Self::HardLink { from: at(a, b)?, to: at(c, d)? },
            libc::SYS_symlinkat => Self::Relink(at(b, c)?),
            libc::SYS_renameat2 => Self::Rename { from: at(a, b)?, to: at(c, d)? },
            #[cfg(target_arch = "aarch64")]
            SYS_RENAMEAT => Self::Rename { from: at(a, b)?, to: at(c, d)? },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_renameat => Self::Rename { from: at(a, b)?, to: at(c, d)? },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => Self::Rename { from: here(a)?, to: here(b)? },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => open(here(a)?, b),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_creat => open(here(a)?, (libc::O_WRONLY | libc::O_TRUNC) as u64),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => Self::Alter(here(a)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_unlink => Self::Relink(here(a)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_link => Self::HardLink { from: here(a)?, to: here(b)? },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_symlink => Self::Relink(here(b)?),
            libc::SYS_connect => {
                let mut bytes = [0; size_of::<libc::sockaddr_in6>()];
                let length = bytes.len().min(c as u32 as usize);
                thread.read(b, &mut bytes[..length])?;
                let connect = |address| Self::Connect { fd: a as i32, address };
                return Ok(internet_address(&bytes).map(connect));
            }
            libc::SYS_listen => Self::Listen { fd: a as i32 },
            libc::SYS_ptrace => Self::Ptrace,
            _ => return Ok(None),
        }))
    }
}

/// Reads a `sockaddr_in` or a `sockaddr_in6`.
fn internet_address(bytes: &[u8]) -> Option<SocketAddr> {
    let address = match u16::from_ne_bytes(*bytes.first_chunk()?).into() {
        libc::AF_INET => IpAddr::from(*bytes[4..].first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes[8..].first_chunk::<16>()?).to_canonical(),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes(*bytes[2..].first_chunk()?)))
}
