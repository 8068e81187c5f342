//! Credentials that nothing names. A string that looks random is masked unless it is known to be harmless.

use std::ops::Range;

use super::{ByteSet, Kind, Secret, randomness::most_random};

/// A shorter string gives too little to go by.
const SHORTEST: usize = 12;
/// The odds that a string is random, in bits, from which it is masked.
const LEAST_BITS: f32 = 15.0;
/// The same for letters of one case alone, which may be a word of any language.
const LEAST_BITS_OF_LETTERS: f32 = 30.0;
/// A number in hex with fewer digits than this is an id, whatever stands before it.
const SHORTEST_HEX_KEY: usize = 32;
const PASSWORD_SYMBOLS: &str = "!@#$%^&*?~+=-_.";

/// What may stand just before a digest, a public key, a temporary name or a public id, or at its start.
const PUBLIC_MARKS: [&str; 22] = [
    "GHSA-",
    "/var/folders/",
    "/tmp/",
    "ipfs:",
    "_ZN",
    "req_0",
    "msg_0",
    "toolu_0",
    "spotify:track:",
    "sha1-",
    "sha256-",
    "sha384-",
    "sha512-",
    "sha256:",
    "sha256=",
    "h1:",
    "/nix/store/",
    "/ipfs/",
    "ssh-rsa ",
    "ssh-ed25519 ",
    "-nistp256 ",
    "magnet:?xt=urn:btih:",
];

/// The parameters of an address that choose a document or count a visit.
const PUBLIC_PARAMETERS: [&str; 17] = [
    "heading", "v", "id", "list", "si", "t", "s", "q", "p", "ref", "gid", "tab", "fbclid", "gclid", "igshid", "igsh",
    "page",
];

/// With one of these in it, an address is itself the permission to do something.
const GRANTING_WORDS: [&str; 13] = [
    "hook", "/bot", "token", "secret", "key", "reset", "invite", "verify", "confirm", "magic", "auth", "login",
    "private",
];

pub(super) fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    static MARKS: ByteSet = ByteSet::of(b"\"'`<>");
    let is_in_word = |byte: u8| byte.is_ascii_graphic() & !MARKS.has(byte);
    for word in runs(text, 0..text.len(), is_in_word) {
        match address_start(&text[word.clone()]) {
            Some(offset) => {
                found.extend(in_plain_text(text, word.start..word.start + offset));
                found.extend(in_address(text, word.start + offset..word.end));
            }
            None => {
                found.extend(password(text, word.clone()));
                found.extend(in_plain_text(text, word));
            }
        }
    }
    found.into_iter().map(|range| Secret { range, kind: Kind::Token }).collect()
}

/// The runs of bytes within `range` that all `belong`, and are long enough to be judged.
fn runs(text: &str, range: Range<usize>, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    text.as_bytes()[range].split(move |&byte| !belongs(byte)).filter_map(move |run| {
        let own = start..start + run.len();
        start = own.end + 1;
        (run.len() >= SHORTEST).then_some(own)
    })
}

fn is_in_token(byte: u8) -> bool {
    static IN_TOKEN: ByteSet = ByteSet::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/");
    IN_TOKEN.has(byte)
}

fn in_plain_text(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    runs(text, range, is_in_token).filter_map(|token| random_part(text, token))
}

/// The part of a token to mask. Of a path, that is the names that look random.
fn random_part(text: &str, mut token: Range<usize>) -> Option<Range<usize>> {
    // The `n` of an escaped line break is no part of what follows it.
    if text[..token.start].ends_with('\\') {
        token.start += 1;
    }
    let is_public = || is_marked_public(text, &token) || is_public_id(&text[token.clone()]);
    if is_prefixed_hex_key(&text[token.clone()]) {
        return (!is_public()).then_some(token);
    }
    let judged = without_numbers(&text[token.clone()]);
    let stretch = most_random(&judged);
    if !is_random(&judged[stretch.range.clone()], stretch.bits) || is_public() {
        return None;
    }
    let (mut start, mut end) = (token.start, token.end);
    if 2 * stretch.range.len() < token.len() {
        start += judged[..stretch.range.start].rfind('/').map_or(0, |slash| slash + 1);
        end = judged[stretch.range.end..].find('/').map_or(end, |slash| token.start + stretch.range.end + slash);
    }
    let padding = text[end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
    Some(start..end + padding)
}

fn is_random(stretch: &str, bits: f32) -> bool {
    let letters_alone = |case: fn(&u8) -> bool| stretch.bytes().all(|byte| case(&byte) || b"-_/".contains(&byte));
    let is_one_case = letters_alone(u8::is_ascii_lowercase) || letters_alone(u8::is_ascii_uppercase);
    let is_mostly_signs = 2 * stretch.bytes().filter(u8::is_ascii_alphanumeric).count() < stretch.len();
    stretch.len() >= SHORTEST - 2
        && !is_mostly_signs
        && bits >= if is_one_case { LEAST_BITS_OF_LETTERS } else { LEAST_BITS }
}

/// Hashes, UUIDs and times are blanked out, with the length kept.
fn without_numbers(token: &str) -> String {
    let mut judged = String::with_capacity(token.len());
    for part in token.split_inclusive(['-', '_', '/', '+']) {
        let digits = part.trim_end_matches(['-', '_', '/', '+']);
        if digits.len() >= 4 && is_hex(digits.trim_start_matches("0x").trim_start_matches(['g', 'v', 'r', 'R', 'L'])) {
            judged.extend(std::iter::repeat_n('0', digits.len()));
            judged.push_str(&part[digits.len()..]);
        } else {
            judged.push_str(part);
        }
    }
    judged
}

pub(super) fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `key-` or `SK`, and then as many hex digits as a hash has. A hash stands alone, or after the name of a file.
fn is_prefixed_hex_key(token: &str) -> bool {
    const DIGEST_WORDS: [&str; 9] = ["0x", "sha", "md5", "hash", "git", "rev", "diff", "blob", "tree"];
    let prefix = token.trim_end_matches(|c: char| matches!(c, '0'..='9' | 'a'..='f'));
    if token.len() - prefix.len() < SHORTEST_HEX_KEY {
        return false;
    }
    let first_word = prefix.split(['-', '_']).next().unwrap_or_default().to_ascii_lowercase();
    (2..=12).contains(&prefix.len())
        && (1..=6).contains(&first_word.len())
        && !prefix.contains('/')
        && !["commit", "id", "uuid"].contains(&first_word.as_str())
        && !DIGEST_WORDS.iter().any(|word| first_word.starts_with(word))
}

fn is_marked_public(text: &str, token: &Range<usize>) -> bool {
    let is_at =
        |bytes: Option<&[u8]>, mark: &str| bytes.is_some_and(|bytes| bytes.eq_ignore_ascii_case(mark.as_bytes()));
    PUBLIC_MARKS.iter().any(|mark| {
        let before = token.start.checked_sub(mark.len()).map(|start| &text.as_bytes()[start..token.start]);
        is_at(before, mark) || is_at(text.as_bytes().get(token.start..token.start + mark.len()), mark)
    })
}

/// A ULID, the hash of a file on IPFS, or an alphabet that is written out.
fn is_public_id(token: &str) -> bool {
    let is_ulid = token.len() == 26 && token.starts_with("01") && !token.contains(char::is_lowercase);
    let is_ipfs = (token.len() == 46 && token.starts_with("Qm")) || (token.len() == 59 && token.starts_with("baf"));
    let steps = token.as_bytes().windows(2).filter(|pair| pair[0] + 1 == pair[1]).count();
    is_ulid || is_ipfs || 4 * steps > 3 * token.len()
}

/// What a password manager makes: letters of both cases, digits and symbols, as a word of its own.
fn password(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let value = text[word.clone()].trim_end_matches(['.', ',', ';', ':']);
    let has = |test: fn(char) -> bool| value.contains(test);
    let is_mixed = has(char::is_lowercase) && has(char::is_uppercase) && has(|c| "!#$%^&*?~".contains(c));
    let is_candidate = is_mixed
        && value.len() <= 64
        && value.chars().all(|c| c.is_ascii_alphanumeric() || PASSWORD_SYMBOLS.contains(c));
    if !is_candidate || value.contains("%2") {
        return None;
    }
    let stretch = most_random(value);
    (stretch.bits >= LEAST_BITS && 4 * stretch.range.len() >= 3 * value.len())
        .then_some(word.start..word.start + value.len())
}

/// Where a web address starts in a word, with or without its scheme.
fn address_start(word: &str) -> Option<usize> {
    if !word.contains('/') {
        return None;
    }
    if let Some(at) = word.find("http://").into_iter().chain(word.find("https://")).min() {
        return Some(at);
    }
    let start = word.len() - word.trim_start_matches(['(', '[', '*']).len();
    let (host, _) = word[start..].split_once('/')?;
    let (name, ending) = host.rsplit_once('.')?;
    let is_host = !name.is_empty()
        && (2..=6).contains(&ending.len())
        && ending.bytes().all(|byte| byte.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte));
    is_host.then_some(start)
}

/// The path of a document is harmless, however random its id. Its parameters are not, unless they are known to be.
fn in_address(text: &str, address: Range<usize>) -> Vec<Range<usize>> {
    let whole = &text[address.clone()];
    let path = &whole[..whole.find(['?', '#']).unwrap_or(whole.len())];
    let mut found = Vec::new();
    for name in runs(text, address.start..address.start + path.len(), |byte| is_in_token(byte) && byte != b'/') {
        let above = &text[text.floor_char_boundary(name.start.saturating_sub(200)).max(address.start)..name.start];
        if grants_access(above) {
            let is_hex_key = name.len() >= SHORTEST_HEX_KEY && is_hex(&text[name.clone()].replace('-', ""));
            found.extend(if is_hex_key { Some(name) } else { random_part(text, name) });
        }
    }

    let is_granting = grants_access(path);
    let mut start = address.start + path.len();
    for parameter in whole[path.len()..].split_inclusive(['?', '#', '&']) {
        let end = start + parameter.len();
        if let Some((name, _)) = parameter.split_once('=') {
            let is_public = PUBLIC_PARAMETERS.contains(&name) || name.starts_with("utm_") || name.ends_with("_id");
            if (!is_public || is_granting) && !parameter.contains("%2") {
                found.extend(in_plain_text(text, start + name.len() + 1..end));
            }
        }
        start = end;
    }
    found
}

/// Whether what follows this start of an address is a key: that of a webhook, of a link to log in, or of an API.
fn grants_access(above: &str) -> bool {
    let above = above.to_ascii_lowercase();
    let mut names = above.rsplit('/').filter(|name| !name.is_empty());
    let is_after_version = names.next().is_some_and(|name| matches!(name, "v1" | "v2" | "v3"));
    let has_word = |word: &&str| {
        above.match_indices(*word).any(|(at, _)| {
            let rest = above[at + word.len()..].trim_start_matches('s');
            let is_end_of_other_word = *word == "key"
                && above[..at].ends_with(|c: char| c.is_ascii_alphabetic())
                && !above[..at].ends_with("api");
            !rest.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_end_of_other_word
        })
    };
    is_after_version || GRANTING_WORDS.iter().any(has_word)
}
