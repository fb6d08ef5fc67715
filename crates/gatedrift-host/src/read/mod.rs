//! Turns what a host printed into common events: the part that all hosts share.

mod activation;
pub(crate) mod api_error;
mod event;
mod question;
mod reading;
pub(crate) mod side_file;
mod spans;
pub(crate) mod stream;
mod tool_input;
mod words;

pub(crate) use self::activation::activation;
pub use self::event::{EventKind, StreamEvent, ToolKind, ToolResult, ToolUse};
pub use self::question::Question;
pub(crate) use self::question::QuestionKind;
pub(crate) use self::reading::subtract_earlier_turns;
pub use self::reading::{
    ApiError, ApiErrorKind, Close, ESTIMATED_USD, HIDDEN_SKILL, Reading, TurnOutput, Unfinished,
    Unread, Work,
};
pub use self::spans::TurnSpan;
pub use self::tool_input::TextChange;
pub use self::words::spoken;
