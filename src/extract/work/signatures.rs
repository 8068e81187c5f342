//! Reduces the output of a failed command to signatures, which are the same when its error comes back.
//!
//! An error that only says that the code in hand is wrong, as a failed assertion or a type error does, has none. The next
//! one with the same words will have another cause.

use std::sync::LazyLock;

use regex::Regex;

use crate::{extract::digest::Signature, formats::chats::is_marked_as_error};

const MOST_SIGNATURES: usize = 6;
/// A line must have this many words beside those that any failure has.
const FEWEST_WORDS: usize = 2;
const WORDS_OF_ANY_FAILURE: [&str; 14] = [
    "error", "errors", "fatal", "fail", "failed", "failure", "exit", "exited", "status", "code", "with", "command",
    "task", "make",
];

struct Patterns {
    /// A task runner's `[lint]`, and a place such as `src/a.go:12:3:`.
    prefix: Regex,
    /// A linter ends its line with the name of the rule, as in `(nilerr)` or `[no-undef]`.
    rule: Regex,
    /// A label by which a program reports an error of its own.
    label: Regex,
    /// A test that does not pass, or code that does not compile.
    ordinary: Regex,
    /// The name that is missing is all that tells two of these apart.
    missing: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text: &str| Regex::new(text).expect("a constant pattern");
    Patterns {
        prefix: pattern(
            r"^(?:\[[^\] ]+\] )?(?<place>[^ ]+\.[A-Za-z][A-Za-z0-9]*(?::[0-9]+(?::[0-9]+)?|\([0-9]+,[0-9]+\)): )?",
        ),
        rule: pattern(r" [(\[](?<name>[a-z][a-z0-9/_-]{2,})[)\]]$"),
        label: pattern(r"(?-u:\b(?:ERROR|FATAL|panic|[A-Za-z]+(?:Error|Exception)):)"),
        ordinary: pattern(
            r"(?i-u:^(?:--- )?fail(?:ed)?\b|assert|\bexpected\b(?u:.*)\b(?:got|found|received)\b|\bgot\b(?u:.*)\bwant|error\[E[0-9]|error TS[0-9]|\(typecheck\)|could not compile|\b(?:Syntax|Name|Indentation)Error|\b[0-9]+ (?:failed|passed|issues?)\b|^CONFLICT |^traceback)",
        ),
        missing: pattern(r"(?i-u:no such|not found|not exist|not match|cannot find)"),
    }
});

/// The signatures of the telling lines of a failure, each with its line.
pub(crate) fn signatures_of(lines: &str) -> Vec<(Signature, &str)> {
    // What a command prints as it goes is told from its error only by the marks of an error.
    let has_marks = lines.lines().any(is_marked_as_error);
    let is_ordinary = lines.lines().any(|line| PATTERNS.ordinary.is_match(line));
    let mut found: Vec<(Signature, &str)> = Vec::new();
    for line in lines.lines().filter(|line| !has_marks || is_marked_as_error(line)) {
        if let Some(signature) = signature(line, is_ordinary)
            && found.iter().all(|(known, _)| *known != signature)
        {
            found.push((signature, line));
        }
    }
    found.truncate(if has_marks { MOST_SIGNATURES } else { 1 });
    found
}

/// The parts of the line of an error.
pub(super) struct ErrorLine<'a> {
    /// The line without its place.
    pub message: &'a str,
    pub lint: Option<Lint<'a>>,
}

/// What a linter has objected to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lint<'a> {
    pub rule: &'a str,
    /// The name of the file, without its folder.
    pub file: &'a str,
}

impl<'a> ErrorLine<'a> {
    pub(super) fn of(line: &'a str) -> Self {
        let prefix = PATTERNS.prefix.captures(line);
        let message = &line[prefix.as_ref().map_or(0, |prefix| prefix[0].len())..];
        let file = prefix.and_then(|prefix| prefix.name("place")?.as_str().split([':', '(']).next());
        let rule = PATTERNS.rule.captures(message).and_then(|rule| Some(rule.name("name")?.as_str()));
        Self { message, lint: rule.zip(file).map(|(rule, file)| Lint { rule, file: file_name(file) }) }
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `is_among_ordinary` tells that some line of the same output is of an ordinary failure.
fn signature(line: &str, is_among_ordinary: bool) -> Option<Signature> {
    let prefix = PATTERNS.prefix.captures(line)?;
    let message = &line[prefix.get(0)?.end()..];
    if message.starts_with(['$', '#', '>']) || PATTERNS.ordinary.is_match(message) {
        return None;
    }
    let has_place = prefix.name("place").is_some();
    if let Some(rule) = PATTERNS.rule.captures(message).filter(|_| has_place) {
        // One linter may have many rules, whose code then opens the message, as in `G304: …`.
        let code = message.split_once(": ").map(|(code, _)| code).filter(|code| !code.contains(' '));
        return Some(Signature::of(&format!("{} {}", &rule["name"], code.unwrap_or_default())));
    }
    if (has_place || is_among_ordinary) && !PATTERNS.label.is_match(message) {
        return None;
    }
    let words = lasting_words(message);
    let telling = words.iter().filter(|word| !WORDS_OF_ANY_FAILURE.contains(&word.as_str())).count();
    (telling >= FEWEST_WORDS).then(|| Signature::of(&words.join(" ")))
}

/// The words of a message that stay the same from one run to the next.
fn lasting_words(message: &str) -> Vec<String> {
    let keeps_names = PATTERNS.missing.is_match(message);
    let mut words = Vec::new();
    for word in message.split_whitespace() {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        let word = match word.rsplit_once('/') {
            Some((_, name)) if keeps_names => name,
            Some(_) => continue,
            None => word,
        };
        if word.contains(char::is_alphabetic) && !word.contains(|c: char| c.is_ascii_digit()) {
            words.push(word.to_lowercase());
        }
    }
    words
}
