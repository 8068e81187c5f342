//! Credentials known by the name they are given: `DB_PASSWORD=…`, `"api_key": "…"`, `the password is …`.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{Kind, Secret, pattern};

pub(super) const PASSWORD: &str = r"pass(?:word|wd|phrase|code)|[_.-]pass|[_.-]pwd|\bpwd|\bpw";
pub(super) const TOKEN: &str = r"secret|token|credentials?|(?:_|\b)auth|session_?id|(?-i:[A-Z]_KEY)|(?:api|access|secret|private|signing|encryption|license|account|master|auth|app)[ _.-]?key(?:_base)?";

/// One of these is in every name above.
pub(super) const CUES: &str = "pass|pw|secret|token|credential|auth|session|key";

pub(super) fn find(text: &str) -> impl Iterator<Item = Secret> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let closing = r#"(?:\\?["']\]?|\*\*|`| \([\w -]{1,30}\))?"#;
        let sign = r"[ \t]*(?:: ?(?-i:&?str|[Ss]tring) ?=|:=|=>|::[ \t]|: *[|>]-?\n|[:=]|\n[ \t]*value:|, ?\x22value\x22:|s\x22: ?\[| --body )(?:\*\*)?";
        let purpose = r"(?: (?:for|to|of|on)(?: [\w.@-]+){1,4})?";
        let spoken = format!(r#"{purpose} (?:is|was|to)(?: now)?:?[ \t]| (?:-|–|—) |["'], ?|>"#);
        pattern(&format!(r"(?i)(?:({PASSWORD})|{TOKEN})(?:{closing}({sign})|({spoken})| )[ \t]*"))
    });
    NAMED.captures_iter(text.as_bytes()).filter_map(|all| {
        let whole = all.get(0)?;
        let is_password = all.get(1).is_some();
        let form = match (all.get(2), all.get(3)) {
            (Some(sign), _) if sign.as_bytes().starts_with(b"=") => Form::Setting,
            (Some(_), _) => Form::Field,
            // In `["password", "ipv4"]` the next string is another name.
            (None, Some(joint)) if joint.as_bytes().contains(&b',') => Form::Adjacent,
            (None, Some(_)) => Form::Sentence,
            (None, None) => Form::Adjacent,
        };
        // A label on a line of its own may have its value on the next.
        let rest = &text[whole.end()..];
        let below =
            rest.strip_prefix('\n').filter(|_| form == Form::Field).map(|next| next.trim_start_matches([' ', '\t']));
        let start = text.len() - below.unwrap_or(rest).len();
        let value = secret_value(&text[start..], if below.is_some() { Form::Adjacent } else { form }, is_password)?;
        let kind = if is_password { Kind::Password } else { Kind::Token };
        Some(Secret { range: start + value.start..start + value.end, kind })
    })
}

/// How the name is joined to what follows, from the surest sign of a secret to the least.
#[derive(Clone, Copy, PartialEq)]
enum Form {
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
fn secret_value(rest: &str, form: Form, is_password: bool) -> Option<Range<usize>> {
    let line = rest[..rest.floor_char_boundary(4096)].lines().next()?;
    if let Some(range) = quoted(line) {
        let value = &line[range.clone()];
        let is_long = value.len() >= 12 && !value.contains(' ') && !reads_as_name(value);
        let secret = looks_random(value) || (form != Form::Adjacent && (is_password || is_long));
        return (secret && !is_reference(value)).then_some(range);
    }
    let word = line.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?.split("</").next()?;
    // In a query string the next parameter is not part of the value.
    let word = word.split_once('&').filter(|(_, next)| next.contains('=')).map_or(word, |(value, _)| value);
    let value = word.trim_end_matches([',', ';', '.', ')', '}', ':']);
    if is_reference(value) || is_code(word) {
        return None;
    }
    if form == Form::Adjacent {
        let secret = looks_random(value) || (is_password && is_word_and_number(value));
        return secret.then_some(0..value.len());
    }
    if !is_password {
        let secret = looks_random(value) || (form == Form::Setting && value.len() >= 12 && !reads_as_name(value));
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
    CODE.is_match(word.as_bytes())
}

pub(super) fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    let case_changes = value.as_bytes().windows(2).filter(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    value.len() >= 8
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && !value.contains("](")
        && !value.contains("://")
        && !reads_as_name(value)
        && ((has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || case_changes.count() >= 4)
}

/// Several words joined, as programmers name things: `Oauth2AccessToken`, `my-app-tls-cert-2024`.
fn reads_as_name(value: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:[A-Z][a-z]{2,}\d{0,3}){2,}[A-Z][a-z]{2,}|[a-z]{2,12}\d?(?:-[a-z]{2,12}\d?){2,}(?:-v?\d{1,4})?)$",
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
    phrase.split_whitespace().count() > 8
        || phrase.split_whitespace().any(|word| GRAMMAR.contains(&word.to_lowercase().as_str()))
}
