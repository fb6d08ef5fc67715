//! Child processes: watching one to its end, and leaving none behind.

mod bounded;
mod children;
mod input;
mod janitor;
pub(crate) mod sockets;
mod supervise;
pub(crate) mod table;

pub(crate) use bounded::Feed;
pub use bounded::OutputWithin;
pub(crate) use children::Children;
pub use input::Input;
pub(crate) use janitor::{JANITOR, Janitor, janitor};
pub use supervise::{Sink, Watch};
pub(crate) use supervise::{Supervisor, supervise};
