//! What gets an account back: the seed phrase of a wallet, and a sheet of recovery codes.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::{ByteSet, Kind, Secret, has_any, unlabelled::is_hex};

const SHORTEST_PHRASE: usize = 12;

/// With no label, so many codes of one shape in a row are a sheet of them.
const FEWEST_UNLABELLED: usize = 5;
/// How far below its label a sheet may start.
const LABEL_REACH: usize = 300;
const LABELS: &str = "recovery|backup code|backup-code|backup_code|scratch code|one-time code|2fa|mfa|two-factor|\
    wiederherstellung|de secours|récupération|recuperaci|recuperaç|恢复码|备用码";

/// Twelve or more words in a row from the list that wallets draw on. Prose has none so long, as the list has no `the`,
/// `of` or `is`. A few words may be off the list, since people misspell them and some wallets have lists of their own.
pub(super) fn seed_phrases(text: &str) -> Vec<Secret> {
    static LISTED: LazyLock<FxHashSet<u64>> = LazyLock::new(|| {
        bip39::Language::English.word_list().iter().filter_map(|word| packed(word.as_bytes())).collect()
    });

    let mut found = Vec::new();
    let listed = &*LISTED;
    // Each word of the run, with whether it is on the list.
    let mut run: Vec<(Range<usize>, bool)> = Vec::new();
    let mut start = 0;
    // The words may be numbered, listed or set in a table. The last, empty one ends the last phrase.
    static BETWEEN: ByteSet = ByteSet::of(b" \t\n\r0123456789,.)-*|\"'`:=");
    for word in text.as_bytes().split(|&byte| BETWEEN.has(byte)).chain([&b"?"[..]]) {
        let is_listed = packed(word).is_some_and(|word| listed.contains(&word));
        let is_label = text.as_bytes().get(start + word.len()) == Some(&b':');
        if !is_label && (is_listed || (5..=8).contains(&word.len()) && word.iter().all(u8::is_ascii_lowercase)) {
            run.push((start..start + word.len(), is_listed));
        } else if !word.is_empty() {
            if run.len() >= SHORTEST_PHRASE {
                found.extend(phrases_in(text, &run).map(|range| Secret { range, kind: Kind::Password }));
            }
            run.clear();
        }
        start += word.len() + 1;
    }
    found
}

/// Prose is nearly on the list too. So a phrase with other words counts only if it is written just as a wallet shows one,
/// with nothing else in its sentence.
fn phrases_in(text: &str, run: &[(Range<usize>, bool)]) -> impl Iterator<Item = Range<usize>> {
    let extent = |words: &[(Range<usize>, bool)]| words[0].0.start..words[words.len() - 1].0.end;
    let listed = run.iter().filter(|(_, is_listed)| *is_listed).count();
    let is_as_shown = matches!(run.len(), 12 | 15 | 18 | 21 | 24)
        && 2 * listed >= run.len()
        && text[..extent(run).start].trim_end_matches(' ').chars().next_back().is_none_or(|c| "\n:=\"'`".contains(c))
        && text[extent(run).end..].chars().next().is_none_or(|c| "\n.\"'`".contains(c))
        && text[extent(run)].bytes().all(|byte| byte == b' ' || byte.is_ascii_lowercase());
    let varies =
        |words: &&[(Range<usize>, bool)]| words.iter().any(|(word, _)| text[word.clone()] != text[words[0].0.clone()]);
    let phrases = run.split(move |(_, is_listed)| !is_listed && !is_as_shown);
    phrases.filter(|words| words.len() >= SHORTEST_PHRASE).filter(varies).map(extent)
}

/// A word of three to eight letters as one number, in lower case.
fn packed(word: &[u8]) -> Option<u64> {
    let fits = (3..=8).contains(&word.len());
    fits.then(|| word.iter().fold(0, |packed, byte| packed << 8 | u64::from(byte.to_ascii_lowercase())))
}

/// Codes of one shape in a row, such as `a1b2c-3d4e5`. Plain numbers count only below a label.
pub(super) fn codes(text: &str, lower: &str) -> Vec<Secret> {
    static LABEL: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(LABELS.split('|')).expect("the words are constants"));
    let has_label = LABEL.is_match(lower);
    let mut found = Vec::new();
    // With no label, each code has a hyphen within it.
    let is_inner = |&at: &usize| at > 0 && text.as_bytes()[at - 1].is_ascii_alphanumeric();
    if !has_label && memchr::memchr_iter(b'-', text.as_bytes()).filter(is_inner).nth(FEWEST_UNLABELLED - 1).is_none() {
        return found;
    }
    let mut sheet: Vec<Range<usize>> = Vec::new();
    let mut close = |sheet: &mut Vec<Range<usize>>| {
        if let Some(first) = sheet.first().filter(|_| has_label || sheet.len() >= FEWEST_UNLABELLED) {
            let above = &lower[lower.floor_char_boundary(first.start.saturating_sub(LABEL_REACH))..first.start];
            let codes: Vec<&str> = sheet.iter().map(|code| &text[code.clone()]).collect();
            if is_unlabelled_sheet(&codes) || (has_label && is_labelled_sheet(above, &codes)) {
                found.extend(sheet.iter().map(|code| Secret { range: code.clone(), kind: Kind::Password }));
            }
        }
        sheet.clear();
    };

    let mut start = 0;
    static BETWEEN: ByteSet = ByteSet::of(b" \t\n\r,;|`\"'");
    for word in text.as_bytes().split(|&byte| BETWEEN.has(byte)) {
        let word = word.strip_suffix(b".").map_or((word, 0), |word| (word, 1));
        let range = start..start + word.0.len();
        start = range.end + word.1 + 1;
        let (word, _) = word;
        // Bullets, checkboxes and the numbers of a list stand between codes.
        if word.len() <= 3 && !word.iter().any(u8::is_ascii_alphabetic) {
            continue;
        }
        let is_code = (4..=64).contains(&word.len())
            && word.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
            && (word.iter().any(u8::is_ascii_digit)
                || (word.len() >= 9 && word.contains(&b'-'))
                || word.len() >= 8 && !sheet.is_empty());
        let has_same_shape = |first: &Range<usize>| {
            let is_hyphen = |byte: &u8| *byte == b'-';
            text.as_bytes()[first.clone()].iter().map(is_hyphen).eq(word.iter().map(is_hyphen))
        };
        if !is_code || !sheet.first().is_none_or(has_same_shape) {
            close(&mut sheet);
        }
        if is_code {
            sheet.push(range);
        }
    }
    close(&mut sheet);
    found
}

/// Each is in equal groups that mix letters and digits, and no two start alike as the ids of one series do.
fn is_unlabelled_sheet(codes: &[&str]) -> bool {
    let is_mixed = |code: &&&str| code.contains(char::is_alphabetic) && code.contains(char::is_numeric);
    codes.len() >= FEWEST_UNLABELLED
        && has_equal_groups(codes[0])
        && 3 * codes.iter().filter(is_mixed).count() >= 2 * codes.len()
        && start_differently(codes)
}

/// Below a label, several codes are a sheet. One alone counts if it has groups and stands on the label's line or the next.
fn is_labelled_sheet(above: &str, codes: &[&str]) -> bool {
    let Some(label_end) = LABELS.split('|').filter_map(|label| Some(above.rfind(label)? + label.len())).max() else {
        return false;
    };
    let between = &above[label_end..];
    let says_code = has_any(&above[above.floor_char_boundary(label_end.saturating_sub(30))..], "code|key|digo|码");
    let is_near = between.trim_end().lines().count() <= 1 && between.len() <= 40;
    let is_long = codes[0].len() >= 8;
    let is_commit = is_hex(codes[0]) && matches!(codes[0].len(), 7 | 40);
    match codes.len() {
        _ if is_commit || !start_differently(codes) => false,
        1 => says_code && is_near && is_long && (has_equal_groups(codes[0]) || between.trim_end().ends_with(':')),
        2 => says_code && (is_long || is_near),
        _ => says_code || is_long,
    }
}

fn has_equal_groups(code: &str) -> bool {
    let mut lengths = code.split('-').map(str::len);
    let first = lengths.next().unwrap_or_default();
    code.contains('-') && first >= 4 && lengths.all(|length| length == first)
}

fn start_differently(codes: &[&str]) -> bool {
    let starts: FxHashSet<&str> = codes.iter().map(|code| &code[..3]).collect();
    4 * starts.len() > 3 * codes.len()
}
