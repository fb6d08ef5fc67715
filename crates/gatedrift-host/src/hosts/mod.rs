//! One adapter for each host.

mod claude;
mod codex;
mod command;
mod copilot;
mod gemini;
pub mod openai;
mod opencode;

use gatedrift_archive::HostName;

use crate::Adapter;

pub fn adapter(host: HostName) -> &'static dyn Adapter {
    match host {
        HostName::Claude => &claude::Claude,
        HostName::Codex => &codex::Codex,
        HostName::Gemini => &gemini::Gemini,
        HostName::Opencode => &opencode::Opencode,
        HostName::Copilot => &copilot::Copilot,
        HostName::Openai => &openai::Openai,
        HostName::Command => &command::Command,
    }
}
