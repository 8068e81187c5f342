//! Picks the few lines of a failed call's output that tell what went wrong.
//!
//! Programs mark an error in one of three ways: with a label, with a place in a file, or with a word of failure. The first
//! line of each kind is taken, and the last labelled one, which is where a traceback ends. Other marked lines follow while
//! there is room. An output with no marked line gives its start and its end.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use regex::RegexSet;

use super::message::{shortened, spoken_text};
use crate::{formats::text, privacy};

const MAX_BYTES: usize = 600;
const MAX_LINE_BYTES: usize = 200;

/// The marks of an error, from the surest to the least sure.
static MARKS: LazyLock<RegexSet> = LazyLock::new(|| {
    // For example, `error[E0308]:`, `fatal:`, `KeyError` or `--- FAIL`.
    let label = r"(?i-u:\b(?:error|fatal|panic)(?:\[\w+\]| \w*\d+)?:)|(?-u:\w(?:Error|Exception)(?::|$)|\b(?:ERROR|FATAL|FAIL|FAILED)\b)";
    // For example, `src/a.go:12:3: ` or `a.ts(12,3): `.
    let place = r"(?-u:\.[A-Za-z]\w*(?::\d+(?::\d+)?|\(\d+,\d+\)):)";
    let word = r"(?i-u:\b(?:errors?|exception|fail(?:s|ed|ure)?|panicked|cannot|can't|unable|not|no such|denied|refused|invalid|unknown|undefined|missing|(?:un)?expected|conflict|timed out)\b)";
    RegexSet::new([label, place, word]).expect("constant patterns")
});

pub(crate) fn is_marked_as_error(line: &str) -> bool {
    MARKS.is_match(line)
}

/// Returns the telling lines of `output`, masked and in their own order.
pub(super) fn telling_lines(output: &str) -> String {
    // All of it is masked before any is cut, since a secret may span lines.
    let masked = privacy::mask(&text::clean(&spoken_text(output))).text;
    let lines = distinct_lines(&masked);
    let mut chosen = BTreeSet::new();
    let mut room = MAX_BYTES;
    for index in by_importance(&lines) {
        let size = lines[index].len() + 1;
        if size <= room && chosen.insert(index) {
            room -= size;
        }
    }
    chosen.into_iter().map(|index| lines[index].as_str()).collect::<Vec<_>>().join("\n")
}

/// Returns each line that has words, once and shortened.
fn distinct_lines(text: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric) && seen.insert(*line));
    lines.map(|line| shortened(line, MAX_LINE_BYTES)).collect()
}

/// Returns the indices of the lines that are worth keeping, best first. An index may come twice.
fn by_importance(lines: &[String]) -> Vec<usize> {
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() <= MAX_BYTES {
        return (0..lines.len()).collect();
    }
    let mut by_mark: [Vec<usize>; 3] = Default::default();
    for (index, line) in lines.iter().enumerate() {
        if let Some(mark) = MARKS.matches(line).iter().next() {
            by_mark[mark].push(index);
        }
    }
    if by_mark.iter().all(Vec::is_empty) {
        return from_both_ends(lines.len());
    }

    let [labelled, placed, worded] = &by_mark;
    let leading = [labelled.first(), placed.first(), labelled.last(), worded.first()];
    let mut order: Vec<usize> = leading.into_iter().flatten().copied().collect();
    // A line that ends in a colon is completed by the next one.
    let unfinished = order.iter().filter(|index| lines[**index].ends_with(':'));
    let sequels: Vec<usize> = unfinished.map(|index| index + 1).filter(|next| *next < lines.len()).collect();
    order.extend(sequels);
    order.extend(by_mark.concat());
    order
}

/// For example, 4 gives 3, 0, 2, 1.
fn from_both_ends(count: usize) -> Vec<usize> {
    (0..count).rev().zip(0..count).flat_map(<[usize; 2]>::from).take(count).collect()
}
