//! Compares the shell commands that an agent has run.

/// These programs only look at things, so running one has fixed nothing.
const LOOKING: [&str; 17] = [
    "cat",
    "ls",
    "grep",
    "rg",
    "find",
    "head",
    "tail",
    "wc",
    "echo",
    "pwd",
    "which",
    "sed -n",
    "git status",
    "git diff",
    "git log",
    "git show",
    "git branch",
];

pub(super) fn only_looks(command: &str) -> bool {
    let words = without_change_of_folder(command);
    LOOKING.iter().any(|program| words.starts_with(&words_of(program)))
}

/// Two commands are the same if they run the same program, and most of the words of the first are in the second.
pub(super) fn is_same_command(failed: &str, later: &str) -> bool {
    let failed = without_change_of_folder(failed);
    let later = words_of(later);
    let kept = failed.iter().filter(|word| later.contains(word)).count();
    let is_argument = |word: &&&str| !word.starts_with('-') && !word.contains('=');
    // `git push` is not `git pull`, and `mise run lint` is not `mise run test`.
    let opening = failed.iter().filter(is_argument).take(3).filter(|word| word.chars().all(char::is_alphabetic));
    opening.into_iter().all(|word| later.contains(word)) && 2 * kept > failed.len()
}

/// A command that differs only in its numbers has asked for another thing, and was not mended.
pub(super) fn is_changed(failed: &str, later: &str) -> bool {
    let without_digits = |command| words_of(command).join(" ").replace(|c: char| c.is_ascii_digit(), "");
    without_digits(failed) != without_digits(later)
}

/// The words of `cd web && npm test` are those of `npm test`.
fn without_change_of_folder(command: &str) -> Vec<&str> {
    let after_change = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    words_of(after_change.map_or(command, |(_, rest)| rest))
}

/// The words of a command, without what only passes its output on.
fn words_of(command: &str) -> Vec<&str> {
    let before_pipe = ["| tail", "| head"].iter().fold(command, |rest, pipe| rest.split(pipe).next().unwrap_or(rest));
    before_pipe.split_whitespace().filter(|word| !matches!(*word, "2>&1" | "&&")).collect()
}
