//! Speakers that are parts in a log, and not people.

/// Whoever the memory belongs to: the `I` of their notes, and the `user` of their logs.
pub const USER: &str = "user";

pub const ASSISTANT: &str = "assistant";
pub const TOOL: &str = "tool";
/// Of each command in a shell's history.
pub const SHELL: &str = "shell";

pub fn is_role(speaker: &str) -> bool {
    is_assistant(speaker) || is_user(speaker) || speaker.eq_ignore_ascii_case(SHELL)
}

pub fn is_user(speaker: &str) -> bool {
    [USER, "human", "me"].iter().any(|role| role.eq_ignore_ascii_case(speaker))
}

pub fn is_assistant(speaker: &str) -> bool {
    [ASSISTANT, TOOL, "ai", "bot", "model", "system", "gpt", "chatgpt", "claude", "codex", "gemini", "copilot", "llm"]
        .iter()
        .any(|role| role.eq_ignore_ascii_case(speaker))
}
