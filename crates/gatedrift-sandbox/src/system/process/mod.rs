//! Child processes: watching one to its end, and leaving none behind.

mod children;
mod input;
mod janitor;
pub(crate) mod sockets;
mod supervise;
mod table;

pub(crate) use children::Children;
pub use input::Input;
pub(crate) use janitor::{JANITOR, Janitor, janitor};
pub use supervise::{Sink, Watch};
pub(crate) use supervise::{Supervisor, supervise};
