//! The agents that skc can be connected to.

use clap::ValueEnum;

use crate::formats::chats::hook::{ClaudeCode, Codex, Cursor, Gemini, Protocol};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl Agent {
    /// As it is written on a command line.
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub(super) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Claude => &ClaudeCode,
            Self::Codex => &Codex,
            Self::Cursor => &Cursor,
            Self::Gemini => &Gemini,
        }
    }
}
