//! Speakers that are parts in a log, and not people.

/// Whoever the memory belongs to: the `I` of their notes, and the `user` of their logs.
pub const USER: &str = "user";

pub fn is_role(speaker: &str) -> bool {
    is_assistant(speaker) || [USER, "human"].iter().any(|role| role.eq_ignore_ascii_case(speaker))
}

pub fn is_assistant(speaker: &str) -> bool {
    ["assistant", "ai", "bot", "model", "system", "tool", "gpt", "chatgpt"]
        .iter()
        .any(|role| role.eq_ignore_ascii_case(speaker))
}
