//! The agents that skc can be connected to.

use crate::formats::chats::hook::{ClaudeCode, Codex, Cursor, Gemini, Protocol};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl Agent {
    pub(super) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Claude => &ClaudeCode,
            Self::Codex => &Codex,
            Self::Cursor => &Cursor,
            Self::Gemini => &Gemini,
        }
    }
}
