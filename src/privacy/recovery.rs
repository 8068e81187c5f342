//! What gets an account back: the seed phrase of a wallet, and a sheet of recovery codes.

use std::{ops::Range, sync::LazyLock};

use rustc_hash::FxHashSet;

use super::{Kind, Secret, has_any, unlabelled::is_hex};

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
    // Each word of the run, with whether it is on the list.
    let mut run: Vec<(Range<usize>, bool)> = Vec::new();
    let mut start = 0;
    // The words may be numbered, listed or set in a table. The last, empty one ends the last phrase.
    let is_between = |byte: &u8| byte.is_ascii_whitespace() || byte.is_ascii_digit() || b",.)-*|\"'`:=".contains(byte);
    for word in text.as_bytes().split(is_between).chain([&b"?"[..]]) {
        let is_listed = packed(word).is_some_and(|word| LISTED.contains(&word));
        if is_listed || ((5..=8).contains(&word.len()) && word.iter().all(u8::is_ascii_lowercase)) {
            run.push((start..start + word.len(), is_listed));
        } else if !word.is_empty() {
            found.extend(phrase_in(text, &run).map(|range| Secret { range, kind: Kind::Password }));
            run.clear();
        }
        start += word.len() + 1;
    }
    found
}

/// Words off the list at either end are left alone, if the phrase is whole without them.
fn phrase_in(text: &str, run: &[(Range<usize>, bool)]) -> Option<Range<usize>> {
    if run.len() < SHORTEST_PHRASE {
        return None;
    }
    let is_listed = |word: &(Range<usize>, bool)| word.1;
    let inner = &run[run.iter().position(is_listed)?..=run.iter().rposition(is_listed)?];
    let phrase = if inner.len() >= SHORTEST_PHRASE { inner } else { run };
    let listed = phrase.iter().filter(|word| is_listed(word)).count();
    let ((first, _), (last, _)) = (phrase.first()?, phrase.last()?);
    let varies = phrase.iter().any(|(word, _)| text[word.clone()] != text[first.clone()]);
    (varies && 4 * listed >= 3 * phrase.len()).then_some(first.start..last.end)
}

/// A word of three to eight letters as one number, in lower case.
fn packed(word: &[u8]) -> Option<u64> {
    let fits = (3..=8).contains(&word.len());
    fits.then(|| word.iter().fold(0, |packed, byte| packed << 8 | u64::from(byte.to_ascii_lowercase())))
}

/// Codes of one shape in a row, such as `a1b2c-3d4e5`. Plain numbers count only below a label.
pub(super) fn codes(text: &str, lower: &str) -> Vec<Secret> {
    let has_label = has_any(lower, LABELS);
    let mut found = Vec::new();
    let mut sheet: Vec<Range<usize>> = Vec::new();
    let mut close = |sheet: &mut Vec<Range<usize>>| {
        if let Some(first) = sheet.first() {
            let above = &lower[lower.floor_char_boundary(first.start.saturating_sub(LABEL_REACH))..first.start];
            let codes: Vec<&str> = sheet.iter().map(|code| &text[code.clone()]).collect();
            if is_unlabelled_sheet(&codes) || (has_label && is_labelled_sheet(above, &codes)) {
                found.extend(sheet.iter().map(|code| Secret { range: code.clone(), kind: Kind::Password }));
            }
        }
        sheet.clear();
    };

    let mut start = 0;
    for word in text.as_bytes().split(|byte| byte.is_ascii_whitespace() || b",;|`\"'".contains(byte)) {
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
