//! Each host's login, command line and stream. The table says which function belongs to which.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod command;
pub(crate) mod copilot;
pub(crate) mod gemini;
pub mod openai;
pub(crate) mod opencode;
