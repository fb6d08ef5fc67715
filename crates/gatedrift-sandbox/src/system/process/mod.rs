//! Child processes: watching one to its end, and leaving none behind.

mod bounded;
mod children;
mod input;
mod janitor;
mod running;
pub(crate) mod sockets;
mod supervise;
pub(crate) mod table;
#[cfg(any(test, not(target_os = "linux")))]
mod working_folders;

pub(crate) use bounded::Feed;
pub use bounded::OutputWithin;
pub(crate) use children::Children;
pub use input::Input;
pub(crate) use janitor::{JANITOR, Janitor, janitor};
pub(crate) use running::{GRACE, Group, Pipes, Process, Running, Supervisor};
pub(crate) use supervise::supervise;
pub use supervise::{Sink, Watch};
