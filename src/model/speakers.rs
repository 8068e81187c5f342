//! The speakers of a log that are roles, such as `user` and `assistant`, and not the names of people.

/// The person whom the memory belongs to. They are the `I` of their notes, and the `user` of their logs.
pub(crate) const USER: &str = "user";

pub(crate) const ASSISTANT: &str = "assistant";
pub(crate) const TOOL: &str = "tool";
/// The speaker of each command in a shell's history.
pub(crate) const SHELL: &str = "shell";

pub(crate) fn is_role(speaker: &str) -> bool {
    is_assistant(speaker) || is_user(speaker) || speaker.eq_ignore_ascii_case(SHELL)
}

pub(crate) fn is_user(speaker: &str) -> bool {
    [USER, "human", "me"].iter().any(|role| role.eq_ignore_ascii_case(speaker))
}

pub(crate) fn is_assistant(speaker: &str) -> bool {
    [ASSISTANT, TOOL, "ai", "bot", "model", "system", "gpt", "chatgpt", "claude", "codex", "gemini", "copilot", "llm"]
        .iter()
        .any(|role| role.eq_ignore_ascii_case(speaker))
}
