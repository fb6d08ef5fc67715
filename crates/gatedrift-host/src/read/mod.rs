//! Turns what a host printed into common events: the part that all hosts share.

mod activation;
pub(crate) mod api_error;
mod question;
mod reading;
pub(crate) mod side_file;
pub(crate) mod stream;
mod turn;
mod words;

pub use self::question::Question;
pub(crate) use self::question::QuestionKind;
pub use self::reading::{
    ApiError, ApiErrorKind, Close, Event, EventKind, Reading, ToolKind, ToolResult, ToolUse,
    TurnOutput,
};
pub(crate) use self::turn::subtract_earlier_turns;
pub use self::turn::{CacheUsage, HIDDEN_SKILL, TurnReading, Unfinished, Unread, Work};
pub use self::words::spoken;
