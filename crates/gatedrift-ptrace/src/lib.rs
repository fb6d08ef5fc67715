//! Safe wrappers for the Linux calls with which gatedrift observes a trial. This is the only crate
//! that may use unsafe code, and it is empty on other systems.
//!
//! `nix` is not enough for a tracer: its `waitpid` fails on a real-time signal, which any threaded
//! program that calls `setgid` gets, and it has no `PTRACE_LISTEN` and no seccomp.
#![cfg(target_os = "linux")]

mod filter;
mod syscall;
mod thread;

use std::ffi::{CString, c_long};
use std::io;

pub use filter::install_filter;
pub use syscall::{PathArgument, Syscall};
pub use thread::{Stop, Thread, try_wait, wait};

/// Keeps this process and its descendants from gaining capabilities at `exec`, as root would.
pub fn drop_capability_bounds() -> io::Result<()> {
    for capability in 0..64 as libc::c_ulong {
        // SAFETY: this prctl takes only integers.
        match check(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability) }.into()) {
            // The kernel knows no more capabilities.
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => break,
            result => result?,
        };
    }
    Ok(())
}

/// Whether one of a thread's descriptors is a socket of this protocol, such as `UDP`, over IPv4 or IPv6.
pub fn is_socket_of(protocol: &str, thread: Thread, fd: i32) -> bool {
    let Ok(path) = CString::new(format!("/proc/{thread}/fd/{fd}")) else { return false };
    let (key, mut name) = (c"system.sockprotoname", [0u8; 32]);
    // SAFETY: both strings end in NUL, and the kernel writes at most `name.len()` bytes.
    unsafe { libc::getxattr(path.as_ptr(), key.as_ptr(), name.as_mut_ptr().cast(), name.len()) };
    name.starts_with(protocol.as_bytes())
}

fn check(result: c_long) -> io::Result<c_long> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
