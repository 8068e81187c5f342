//! Reads the events that agents give their hooks, and words the answers. Each agent has a file of its own.

mod capture;
mod claude_code;
mod codex;
mod cursor;
mod event;
mod gemini;
mod protocol;

pub(crate) use self::{
    capture::Captured,
    claude_code::ClaudeCode,
    codex::Codex,
    cursor::Cursor,
    event::{Call, Event, Moment},
    gemini::Gemini,
    protocol::{AgentLog, Protocol},
};
