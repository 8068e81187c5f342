//! Finds the names that say a secret follows: `DB_PASSWORD_PROD`, `subscriptionKey`, `Passwort`, `密码`.
//!
//! A name is judged by its words, wherever in it they stand, so no list of whole names is needed.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::has_any;

/// What a label says that its value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    /// A word such as `login` or `wifi`. What follows it is no secret, unless it looks like a password.
    Access,
    /// A machine made it, so it looks random.
    Token,
    /// A word such as `pass` or `pin`, which has other meanings too.
    MaybePassword,
    /// A person chose it, so it may be any word.
    Password,
}

pub(super) struct Label {
    /// The whole name.
    pub range: Range<usize>,
    pub meaning: Meaning,
    /// It is a single word, and not a name made of several.
    pub is_bare: bool,
    /// It can only mean a credential, as `secret` and `api_key` do, and `cache_key` and `signature` do not.
    pub is_of_credential: bool,
    /// It names a session. Agents and their users name those by UUIDs all day, which are no secret.
    pub is_of_session: bool,
}

const PASSWORD_WORDS: &str = "password|passwd|passphrase|pass phrase|passcode|passwort|kennwort|wachtwoord|mot de passe|\
    motdepasse|mot_de_passe|contraseña|contrasena|senha|palavra-passe|parola d|lösenord|losenord|passord|adgangskode|\
    kodeord|salasana|hasło|haslo|heslo|jelszó|şifre|lozinka|kata sandi|mật khẩu|пароль|парола|κωδικός|\
    密码|密碼|口令|パスワード|暗証番号|비밀번호|암호|รหัสผ่าน|पासवर्ड|סיסמה|كلمة المرور|كلمة السر|رمز عبور|\
    seed phrase|recovery phrase|door code|alarm code|gate code|lock code|safe code|access code|security code|security answer";
const ACCESS_WORDS: &str =
    "login|logon|log in|sign in|wifi|wi-fi|wlan|ssid|user|username|account|secure|unlock|community|zugang";
const SHORT_PASSWORD_WORDS: &str = "pass|pwd|pw|p/w|psk|pin|mdp|clave|parola|cvv|cvc";
const TOKEN_WORDS: &str = "secret|token|key|credential|creds|authorization|auth|bearer|session|cookie|signature|salt|\
    schlüssel|sleutel|clé|jeton|chave|chiave|geheim|appid|ключ|токен|密钥|秘钥|金鑰|令牌|トークン|キー|토큰";

const CREDENTIAL_WORDS: &str =
    "secret|token|credential|bearer|api|access|private|licen|master|signing|encryption|subscription";

/// After a word for a secret, these make the name that of something else: `password_file`, `tokenCount`.
const ABOUT_WORDS: [&str; 44] = [
    "file",
    "filename",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "name",
    "names",
    "length",
    "len",
    "size",
    "min",
    "max",
    "count",
    "limit",
    "usage",
    "type",
    "kind",
    "format",
    "hint",
    "label",
    "field",
    "prompt",
    "policy",
    "ttl",
    "timeout",
    "expiry",
    "expires",
    "required",
    "enabled",
    "reset",
    "manager",
    "mode",
    "method",
    "rate",
    "authentication",
    "header",
    "prefix",
    "error",
    "command",
    "cmd",
    "env",
    "ref",
];

/// Before `key`, these name a key that opens nothing.
const PUBLIC_KINDS: [&str; 8] = ["idempotency", "cache", "primary", "foreign", "partition", "sort", "row", "object"];

/// Longer names are data.
const LONGEST_NAME: usize = 80;

/// In order, and none inside another.
pub(super) fn find(text: &str) -> impl Iterator<Item = Label> {
    let (finder, meanings) = &*FINDER;
    let mut done = 0;
    finder.find_iter(text).filter_map(move |found| {
        if found.start() < done {
            return None;
        }
        if !text[found.range()].bytes().all(|byte| byte.is_ascii_alphabetic()) {
            let meaning = meanings[found.pattern().as_usize()];
            return Some(Label {
                range: found.range(),
                meaning,
                is_bare: true,
                is_of_credential: true,
                is_of_session: false,
            });
        }
        let range = name_around(text, found.range());
        done = range.end;
        let (meaning, is_bare) = judge(&text[range.clone()])?;
        // The word before it counts, as in `API key`.
        let name = text[text.floor_char_boundary(range.start.saturating_sub(10))..range.end].to_ascii_lowercase();
        let before = text[text.floor_char_boundary(range.start.saturating_sub(14))..range.end].to_ascii_lowercase();
        let kind = before.strip_suffix("key").map(|kind| kind.trim_end_matches([' ', '_', '-']));
        let next_word =
            text[range.end..].strip_prefix(' ').and_then(|rest| rest.split(|c: char| !c.is_alphabetic()).next());
        if kind.is_some_and(|kind| PUBLIC_KINDS.iter().any(|public| kind.ends_with(public)))
            || next_word == Some("manager")
        {
            return None;
        }
        let is_constant = text[range.clone()].contains("_KEY");
        let is_of_credential = meaning == Meaning::Password || is_constant || has_any(&name, CREDENTIAL_WORDS);
        let is_of_session = text[range.clone()].to_ascii_lowercase().contains("session") && !is_of_credential;
        Some(Label { range, meaning, is_bare, is_of_credential, is_of_session })
    })
}

static FINDER: LazyLock<(AhoCorasick, Vec<Meaning>)> = LazyLock::new(|| {
    // The finder knows the letter case of ASCII alone.
    let spellings = |(word, meaning): (&str, Meaning)| {
        let capitalised = word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
        let others = (!word.is_ascii()).then(|| [capitalised, word.to_uppercase()]);
        others.into_iter().flatten().chain([word.to_owned()]).map(move |word| (word, meaning))
    };
    let (words, meanings): (Vec<String>, Vec<_>) = listed().flat_map(spellings).unzip();
    let finder = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(words);
    (finder.expect("the words are constants"), meanings)
});

fn listed() -> impl Iterator<Item = (&'static str, Meaning)> {
    static LISTED: LazyLock<Vec<(&str, Meaning)>> = LazyLock::new(|| {
        let lists = [
            (PASSWORD_WORDS, Meaning::Password),
            (SHORT_PASSWORD_WORDS, Meaning::MaybePassword),
            (TOKEN_WORDS, Meaning::Token),
            (ACCESS_WORDS, Meaning::Access),
        ];
        lists.into_iter().flat_map(|(words, meaning)| words.split('|').map(move |word| (word, meaning))).collect()
    });
    LISTED.iter().copied()
}

fn name_around(text: &str, word: Range<usize>) -> Range<usize> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let before =
        text.as_bytes()[..word.start].iter().rev().take(LONGEST_NAME).take_while(|byte| is_in_name(byte)).count();
    let after = text.as_bytes()[word.end..].iter().take(LONGEST_NAME).take_while(|byte| is_in_name(byte)).count();
    word.start - before..word.end + after
}

/// What a name means, and whether it is one word.
fn judge(name: &str) -> Option<(Meaning, bool)> {
    let words = words_of(name);
    let (at, _) = words.iter().enumerate().rfind(|(_, word)| meaning_of(word).is_some())?;
    let after = &words[at + 1..];
    if name.len() > LONGEST_NAME || after.iter().any(|word| ABOUT_WORDS.contains(&word.as_str())) {
        return None;
    }
    let meaning = words.iter().filter_map(|word| meaning_of(word)).max()?;
    let is_compound =
        words.len() > 1 || !listed().any(|(word, _)| word == words[0].trim_end_matches('s') || word == words[0]);
    // `DB_PASS` is surely a password. `first-pass`, `onPass` and `pin_version` are not.
    let is_setting = is_compound && after.is_empty() && (name.contains('_') || !name.contains(char::is_lowercase));
    match meaning {
        Meaning::MaybePassword if is_setting && words[at] != "pin" => Some((Meaning::Password, false)),
        // `passwordInput` holds a password only if its value looks like one.
        Meaning::Password if !after.is_empty() && !name.contains('_') => Some((Meaning::MaybePassword, false)),
        _ => Some((meaning, !is_compound)),
    }
}

/// A word counts at the end of a longer one too, as in `DBPASS` and `apikey`.
fn meaning_of(word: &str) -> Option<Meaning> {
    const LOOKALIKES: [&str; 12] = [
        "bypass",
        "compass",
        "surpass",
        "trespass",
        "overpass",
        "underpass",
        "encompass",
        "monkey",
        "turkey",
        "hockey",
        "hotkey",
        "oldpwd",
    ];
    if LOOKALIKES.contains(&word) || word.len() > 24 {
        return None;
    }
    let is_form_of = |listed: &str| {
        let may_end_longer_word = !matches!(listed, "pin" | "pw" | "salt" | "session" | "mdp" | "clave" | "user");
        [word, word.strip_suffix('s').unwrap_or(word)]
            .iter()
            .any(|form| *form == listed || (may_end_longer_word && form.ends_with(listed)))
    };
    let named = listed().filter(|(listed, _)| is_form_of(listed)).map(|(_, meaning)| meaning).max();
    named.or(matches!(word, "sessionid" | "secreto" | "secrete").then_some(Meaning::Token))
}

/// In lower case. They are parted by punctuation, by digits and where a capital follows a small letter.
fn words_of(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_alphabetic() || (previous.is_lowercase() && c.is_uppercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_alphabetic()) {
            word.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    words
}
