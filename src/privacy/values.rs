//! Judges what follows a label: whether it is a secret, or prose, code or a reference to a secret that is kept elsewhere.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    labels::{Label, Meaning},
    pattern,
    randomness::most_random,
    unlabelled::is_hex,
};

/// A longer value is random, and is masked whole for that.
const LONGEST_VALUE: usize = 512;

/// How a label is joined to what follows it, from the surest sign of a secret to the least.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joint {
    /// `name=value`
    Setting,
    /// `name: value`, `name = value`
    Field,
    /// `name is value`, `name - value`, `<name>value`
    Sentence,
    /// `name value`
    Adjacent,
}

/// The secret at the start of `rest`, if that is what stands there.
pub(super) fn secret_at(rest: &str, joint: Joint, label: &Label) -> Option<Range<usize>> {
    let line = rest[..rest.floor_char_boundary(LONGEST_VALUE)].lines().next()?;
    if let Some(range) = quoted(line) {
        return is_quoted_secret(&line[range.clone()], joint, label).then_some(range);
    }

    let word = line.split(|c: char| c.is_whitespace() || "\"'`，。；".contains(c)).next()?.split("</").next()?;
    // In a query string the next parameter is not part of the value, and in JSON the next line is not.
    let word = word.split_once('&').filter(|(_, next)| next.contains('=')).map_or(word, |(value, _)| value);
    let word = word.split("\\n").next()?;
    let value = word.trim_end_matches([',', ';', '.', ')', '}', ':']);
    if is_reference(value) || is_code(word) {
        return None;
    }
    let is_password = label.meaning != Meaning::Token;
    let is_secret = match joint {
        Joint::Adjacent => {
            is_secret_near(value, label)
                || (label.meaning == Meaning::Password && is_word_and_number(value))
                || (!label.is_bare && is_token(value, label))
        }
        _ if !is_password => is_token(value, label) || (joint == Joint::Setting && is_opaque(value, label)),
        _ if label.meaning == Meaning::MaybePassword && is_count(value) => false,
        Joint::Setting => true,
        Joint::Field | Joint::Sentence => is_not_a_word(value),
    };
    if is_secret {
        return Some(0..value.len());
    }

    // A field holds a password or a passphrase, unless it reads as a sentence about one.
    let phrase = line.split(" #").next()?.split(", ").next()?.trim_end();
    let is_phrase = match label.meaning {
        Meaning::Password => !reads_as_prose(phrase),
        Meaning::MaybePassword => !phrase.contains(' ') && !is_count(value) && !reads_as_prose(phrase),
        Meaning::Token | Meaning::Access => false,
    };
    (joint == Joint::Field && is_phrase).then_some(0..phrase.len())
}

fn is_quoted_secret(value: &str, joint: Joint, label: &Label) -> bool {
    let is_secret = match (joint, label.meaning) {
        (Joint::Adjacent, _) if label.is_bare => is_secret_near(value, label),
        (Joint::Adjacent, _) => is_token(value, label),
        (_, Meaning::Password) => true,
        (Joint::Sentence, Meaning::MaybePassword) => is_not_a_word(value) && !is_code(value),
        (_, Meaning::MaybePassword) => !value.contains(' ') && !is_count(value),
        (_, Meaning::Access) => false,
        (_, Meaning::Token) => is_token(value, label) || is_opaque(value, label),
    };
    is_secret && !is_reference(value)
}

/// Whether the value of a label could be a key that a machine made.
pub(super) fn is_token(value: &str, label: &Label) -> bool {
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    if value.len() < 8
        || !value.bytes().all(|byte| byte.is_ascii_graphic())
        || value.contains("](")
        || value.contains("://")
    {
        return false;
    }
    if label.is_of_session && (value.len() < 16 || value.contains(['/', '<'])) {
        return false;
    }
    if is_hex(&value.replace('-', "")) {
        return has(u8::is_ascii_alphabetic) && (value.len() >= 16 || !label.is_bare) && !label.is_of_session;
    }
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let bits = most_random(value).bits;
    let is_path = value.contains('/') && value.contains('.');
    !is_path && !reads_as_name(value) && (bits >= 14.0 || (is_mixed && bits >= 5.0) || is_word_and_number(value))
}

/// A long value of a name such as `API_KEY` is one whatever it looks like, unless it names something.
fn is_opaque(value: &str, label: &Label) -> bool {
    label.is_of_credential && value.len() >= 12 && !value.contains([' ', '/']) && !reads_as_name(value)
}

/// Whether a word that only stands near a label looks enough like a secret.
pub(super) fn is_secret_near(word: &str, label: &Label) -> bool {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_!@#$%^&*+~".contains(&byte));
    if word.len() < 8 || !is_plain || is_reference(word) || reads_as_name(word) || names_algorithm(word) {
        return false;
    }
    if is_hex(&word.replace('-', "")) {
        // A commit has 40 digits, and is named beside anything.
        let is_key = label.meaning == Meaning::Token && !label.is_of_session && word.len() == 32;
        return label.meaning != Meaning::Access
            && (is_key || label.is_of_credential && word.len() >= 32 && word.len() != 40);
    }
    let has = |test: fn(char) -> bool| word.contains(test);
    // `repo#12` is an issue, and `root@host1` a login.
    let is_address = word.contains(['#', '@']) && !has(char::is_uppercase) && label.meaning != Meaning::Password;
    let has_symbol = word[1..].contains(['!', '@', '#', '$', '%', '^', '&', '*']) && !is_address;
    let has_both_cases = has(char::is_lowercase) && has(char::is_uppercase);
    let bits = most_random(word).bits;
    match label.meaning {
        _ if !has(char::is_numeric) || !has(char::is_alphabetic) => false,
        _ if (looks_chosen(word) || has_symbol) && (label.meaning != Meaning::Token || label.is_bare) => true,
        Meaning::Access => has_both_cases && bits >= 10.0,
        Meaning::MaybePassword if is_word_and_number(&word.replace('_', "")) => true,
        Meaning::Password => has_symbol || (has_both_cases && bits >= 4.0) || bits >= 10.0,
        Meaning::MaybePassword | Meaning::Token => {
            bits >= 13.0 && !word.split(['-', '_']).any(|part| part.len() >= 7 && is_hex(part))
        }
    }
}

/// These are named beside passwords all the time.
fn names_algorithm(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    ["argon2", "pbkdf2", "hmac", "sha1", "sha2", "sha5", "sha-", "aes", "scram-", "chacha20", "ed25519", "wpa2", "wpa3"]
        .iter()
        .any(|name| lower.starts_with(name))
}

/// In a list of passwords, anything that is neither a word nor an address is one.
pub(super) fn is_listed_password(word: &str) -> bool {
    let is_address = word.contains("://") || word.contains('@') && word.contains('.');
    word.len() >= 6 && is_not_a_word(word) && !is_address && !is_reference(word) && !names_algorithm(word)
}

/// What a rule of capitals and digits makes people choose: `Summer2024!`, `Otter26jam`. A name in code has its digits
/// before a capital, or is a standard's, as in `Base64url`.
fn looks_chosen(word: &str) -> bool {
    static CHOSEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[A-Z][a-z]{2,}){1,3}[!@#$%&*]?(\d{1,4})(?:[a-z]+\d*)?[!@#$%&*]*$"));
    let is_size =
        |digits: &[u8]| matches!(digits, b"2" | b"3" | b"8" | b"16" | b"32" | b"64" | b"128" | b"256" | b"512");
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && CHOSEN.captures(word.as_bytes()).is_some_and(|parts| !is_size(&parts[1]) || word.ends_with('!'))
}

/// `pass: 12` counts tests. A PIN has more digits.
fn is_count(value: &str) -> bool {
    value.len() < 4
        || value.trim_end_matches('%').split(['/', '.']).all(|part| part.len() < 4 && part.parse::<u16>().is_ok())
}

/// The inside of the quotes that open `line`, which may themselves be escaped inside JSON.
fn quoted(line: &str) -> Option<Range<usize>> {
    let (open, close) = [("\\\"", "\\\""), ("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("**", "**")]
        .into_iter()
        .find(|(open, _)| line.starts_with(open))?;
    let inside = &line[open.len()..];
    let end = inside.match_indices(close).map(|(at, _)| at).find(|&at| !inside[..at].ends_with('\\'));
    Some(open.len()..open.len() + end.unwrap_or(inside.len()))
}

/// Whether `value` stands for a secret kept elsewhere, or for none.
pub(super) fn is_reference(value: &str) -> bool {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:\$[A-Z_]+[A-Z0-9_]*$|\$[a-z_]+$|\$[{(]|\{\{|\{\w+\}|<[\w -]+>?$|%\w+%$|\[\[|\[masked-|~/|\./|[=:]|https?://",
            r"|/(?:etc|run|home|var|usr|tmp|opt)/|[*xX.|>-]*$",
            r"|(?i:none|null|nil|true|false|yes|no|str|1password|bitwarden|keepass(?:xc)?|lastpass|string|text|bool|int|required|optional|undefined)$)",
        ))
    });
    REFERENCE.is_match(value.as_bytes())
}

/// A call, an index, a type or a path to a field: `getpass()`, `env["X"]`, `Option<String>`, `self.password`.
fn is_code(word: &str) -> bool {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^&?(?:[a-z_][a-z0-9_]*|[A-Za-z_]+)(?:(?:\.|::)\w+)*(?:!?\(|\[|<)|^&[a-z']|^(?:self|this|os|env|process|config|settings|args|var)\.",
        )
    });
    // A password may have a bracket in it too, but then it has no words, or the bracket is left open.
    let (name, inside) = word.split_once(['(', '[', '<']).unwrap_or((word, ""));
    let is_closed = inside.is_empty() || inside.contains([')', ']', '>']) || inside.ends_with([',', '(', '[', '=']);
    CODE.is_match(word.as_bytes()) && is_closed && most_random(name).bits < 10.0
}

/// Several words joined, as programmers name things: `Oauth2AccessToken`, `my-app-tls-cert-2024`.
fn reads_as_name(value: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:[A-Z][a-z]{2,}\d{0,3}){2,}[A-Z][a-z]{2,}|[a-z]{2,12}\d?(?:-[a-z]{2,12}\d?){2,}(?:-v?\d{1,4})?|[A-Z]{2,12}(?:_[A-Z]{2,12})+)$",
        )
    });
    NAME.is_match(value.as_bytes())
}

/// `hunter2`, but not `sha256`, which has too few letters.
fn is_word_and_number(value: &str) -> bool {
    let word = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    word.len() >= 6
        && value[word.len()..].starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_not_a_word(value: &str) -> bool {
    let value = value.trim_end_matches(['!', '?']).trim_matches(['*', '_', '(']);
    value.len() >= 4 && value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*_+=~".contains(c))
}

pub(super) fn reads_as_prose(phrase: &str) -> bool {
    const GRAMMAR: &[&str] = &[
        "a", "an", "the", "is", "are", "was", "be", "to", "of", "in", "on", "at", "for", "and", "or", "not", "it",
        "must", "should", "see", "ask", "your", "my", "our", "you", "we", "i", "with", "from", "by", "as", "that",
        "this", "same",
    ];
    // A wallet's phrase has 12 to 25 words.
    !matches!(phrase.split_whitespace().count(), 0..=8 | 12..=25)
        || phrase.split_whitespace().any(|word| GRAMMAR.contains(&word.to_lowercase().as_str()))
}
