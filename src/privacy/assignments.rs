//! Credentials known by the name they are given: `DB_PASSWORD=…`, `"api_key": "…"`, `the password is …`.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{Kind, Secret, pattern};

const PASSWORD: &str = r"pass(?:word|wd|phrase|code)|[_.-]pass|[_.-]pwd|\bpwd|\bpw";
const TOKEN: &str = r"secret|token|credentials?|_auth|(?:api|access|secret|private|signing|encryption|license|account|master|auth|app)[ _.-]?key(?:_base)?";

pub(super) fn find(text: &str) -> impl Iterator<Item = Secret> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let closing = r#"(?:\\?["']\]?|\*\*|`)?"#;
        let sign = r"[ \t]*(?::=|=>|::[ \t]|[:=])(?:\*\*)?";
        let spoken = r"(?: (?:for|to|of|on)(?: [\w.@-]+){1,4})? (?:is|was)(?: now)?:?[ \t]";
        pattern(&format!(r"(?i)(?:({PASSWORD})|{TOKEN})(?:{closing}({sign})|({spoken})| )[ \t]*"))
    });
    NAMED.captures_iter(text.as_bytes()).filter_map(|all| {
        let whole = all.get(0)?;
        let is_password = all.get(1).is_some();
        let before = &text[..whole.start()];
        let prefix = &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c)).len()..];
        let form = match (all.get(2), all.get(3)) {
            (Some(sign), _) if sign.as_bytes().starts_with(b"=") => Form::Setting,
            (Some(_), _) => Form::Field,
            (None, Some(_)) => Form::Sentence,
            (None, None) if prefix.starts_with("--") => Form::Sentence,
            (None, None) => return None,
        };
        let value = secret_value(&text[whole.end()..], form, is_password)?;
        let kind = if is_password { Kind::Password } else { Kind::Token };
        Some(Secret { range: whole.end() + value.start..whole.end() + value.end, kind })
    })
}

/// How the name is joined to what follows, from the surest sign of a secret to the least.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `name=value`
    Setting,
    /// `name: value`, `name = value`
    Field,
    /// `name is value`, `--name value`
    Sentence,
}

/// The secret at the start of `rest`, if that is what stands there.
fn secret_value(rest: &str, form: Form, is_password: bool) -> Option<Range<usize>> {
    let line = rest[..rest.floor_char_boundary(4096)].lines().next()?;
    if let Some(range) = quoted(line) {
        let value = &line[range.clone()];
        let secret = is_password || looks_random(value) || (value.len() >= 12 && !value.contains(' '));
        return (secret && !is_reference(value)).then_some(range);
    }
    let word = line.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?;
    // In a query string the next parameter is not part of the value.
    let word = word.split_once('&').filter(|(_, next)| next.contains('=')).map_or(word, |(value, _)| value);
    let value = word.trim_end_matches([',', ';', '.', ')', '}', ':']);
    if is_reference(value) || is_code(word) {
        return None;
    }
    if !is_password {
        let secret = looks_random(value) || (form == Form::Setting && value.len() >= 12);
        return secret.then_some(0..value.len());
    }
    if form == Form::Setting || is_not_a_word(value) {
        return Some(0..value.len());
    }
    // A field holds a password or a passphrase, unless it reads as a sentence about one.
    let phrase = line.split(" #").next()?.trim_end();
    (form == Form::Field && !reads_as_prose(phrase)).then_some(0..phrase.len())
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
            r"|(?i:none|null|nil|true|false|yes|no|str|string|text|bool|int|required|optional|undefined)$)",
        ))
    });
    REFERENCE.is_match(value.as_bytes())
}

/// A call, an index, a type or a path to a field: `getpass()`, `env["X"]`, `Option<String>`, `self.password`.
fn is_code(word: &str) -> bool {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^&?[A-Za-z_]+(?:(?:\.|::)[A-Za-z_]+)*(?:!?\(|\[|<)|^&[a-z']|^(?:self|this|os|env|process|config|settings|args|var)\.",
        )
    });
    CODE.is_match(word.as_bytes())
}

fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    let case_changes = value.as_bytes().windows(2).filter(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    value.len() >= 8
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && ((has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || case_changes.count() >= 4)
}

fn is_not_a_word(value: &str) -> bool {
    let value = value.trim_end_matches(['!', '?']).trim_matches(['*', '_', '(']);
    value.len() >= 4 && value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*_+=~".contains(c))
}

fn reads_as_prose(phrase: &str) -> bool {
    const GRAMMAR: &[&str] = &[
        "a", "an", "the", "is", "are", "was", "be", "to", "of", "in", "on", "at", "for", "and", "or", "not", "it",
        "must", "should", "see", "ask", "your", "my", "our", "you", "we", "i", "with", "from", "by", "as", "that",
        "this", "same",
    ];
    phrase.split_whitespace().count() > 8
        || phrase.split_whitespace().any(|word| GRAMMAR.contains(&word.to_lowercase().as_str()))
}
