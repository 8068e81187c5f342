//! Credentials known by their label, in any layout.
//!
//! Where a sign joins a value to its label, as in `password: swordfish`, even a plain word is masked. In any other layout,
//! whatever stands near the label is masked if it looks like a secret.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    Kind, Secret,
    labels::{Label, Meaning},
    pattern,
    values::{self, Joint},
};

/// No more of a line than this is looked at for one label, so a long line with many labels takes linear time.
const REACH: usize = 300;
const WORDS_AFTER: usize = 8;
const WORDS_BEFORE: usize = 4;
/// So many lines below a label may be blank, or a code fence, before its value.
const LINES_BELOW: usize = 4;

pub(super) fn find(text: &str, label: &Label) -> Vec<Secret> {
    let names_value = label.meaning != Meaning::Access;
    let mut found: Vec<Range<usize>> = names_value.then(|| joined_value(text, label)).flatten().into_iter().collect();
    if found.is_empty() {
        found.extend(names_value.then(|| value_below(text, label)).flatten());
        found.extend(nearby(text, label));
        found.extend(listed_below(text, label));
    }
    let kind = if label.meaning == Meaning::Token { Kind::Token } else { Kind::Password };
    found.into_iter().map(|range| Secret { range, kind }).collect()
}

/// The rest of the line from `start`, as far as it is in reach.
fn line_from(text: &str, start: usize) -> &str {
    let rest = &text[start..text.floor_char_boundary(start + REACH)];
    rest.split('\n').next().unwrap_or(rest)
}

/// The part of the line before `end`, as far as it is in reach.
fn line_until(text: &str, end: usize) -> &str {
    let before = &text[text.ceil_char_boundary(end.saturating_sub(REACH))..end];
    before.rsplit('\n').next().unwrap_or(before)
}

/// How the label is joined to what follows it, and where that starts.
fn joint_after(text: &str, label: &Label) -> Option<(Joint, usize)> {
    static JOINT: LazyLock<Regex> = LazyLock::new(|| {
        let closing = r#"(?:\\?["']\]?|\*\*|__|`| ?[(\[][\w *./-]{1,30}[)\]])?"#;
        let typed = r": ?(?-i:&?str|[Ss]tring) ?=";
        let named_value = r#"\n[ \t]*value:|, ?\x22value\x22:|value ?=| ?--body "#;
        let sign = format!(
            r"[ \t]*(?:{typed}|:=|=>|->|→|::[ \t]|: *[|>]-?\n|: ?\[ ?(?-u:\x22)?\n|[:=]|：|＝|{named_value})(?:\*\*)?"
        );
        let purpose = r"(?: (?:for|to|of|on|at|für|pour|du|de|para|del?)(?: [\w.@-]+){1,4})?";
        let copula = "is|was|to|ist|lautet|est|es|é|è|är|er";
        let spoken = format!(r#"{purpose} (?:{copula})(?: now| still)?:?[ \t]| (?:-|–|—) |["'], ?|>|是|为|は"#);
        pattern(&format!(r"(?i)^(?:{closing}({sign})|{purpose} ?(:)|({spoken})| )[ \t]*"))
    });
    let after = &text[label.range.end..text.floor_char_boundary(label.range.end + REACH)];
    let all = JOINT.captures(after.as_bytes())?;
    let joint = match (all.get(1).or(all.get(2)), all.get(3)) {
        (Some(sign), _) if sign.as_bytes().starts_with(b"=") || sign.as_bytes().ends_with(b"value=") => Joint::Setting,
        (Some(_), _) => Joint::Field,
        // In `["password", "ipv4"]` the next string is another name.
        (None, Some(words)) if words.as_bytes().contains(&b',') => Joint::Adjacent,
        // `<password>` with no closing tag stands for one.
        (None, Some(words)) if words.as_bytes() == b">" && !after.contains("</") => Joint::Adjacent,
        (None, Some(_)) => Joint::Sentence,
        (None, None) => Joint::Adjacent,
    };
    Some((joint, label.range.end + all.get_match().end()))
}

fn joined_value(text: &str, label: &Label) -> Option<Range<usize>> {
    let (joint, start) = joint_after(text, label)?;
    if label.meaning == Meaning::MaybePassword && is_in_other_sense(text, label) {
        return None;
    }
    let value = values::secret_at(&text[start..], joint, label)?;
    Some(start + value.start..start + value.end)
}

/// `second pass:`, `boarding pass:`, and the `--- PASS:` of a test run.
fn is_in_other_sense(text: &str, label: &Label) -> bool {
    const BEFORE: [&str; 24] = [
        "first", "second", "third", "next", "last", "final", "one", "each", "this", "a", "to", "will", "should", "all",
        "tests", "test", "checks", "boarding", "season", "day", "bus", "ski", "forward", "---",
    ];
    let name = text[label.range.clone()].to_ascii_lowercase();
    let word_before = line_until(text, label.range.start).split_whitespace().next_back().unwrap_or_default();
    let first_of_name = name.split('-').next().unwrap_or_default();
    [first_of_name, &word_before.to_ascii_lowercase()].iter().any(|word| BEFORE.contains(word))
}

/// The value of a label that ends its line: `Password:` or `## Password`, and then a line with the value alone.
fn value_below(text: &str, label: &Label) -> Option<Range<usize>> {
    let rest = line_from(text, label.range.end);
    let ends_with_sign = rest.trim_end_matches([' ', '*', '|', '\\']).ends_with([':', '：', '=']) && rest.len() <= 60;
    // A name in code, such as `AuthenticationPassword`, stands in a list of others.
    let is_heading = label.is_bare || !text[label.range.clone()].contains(char::is_lowercase);
    let stands_alone =
        is_heading && !rest.contains(char::is_alphanumeric) && line_until(text, label.range.start).len() <= 40;
    if !ends_with_sign && !stands_alone {
        return None;
    }
    let mut start = label.range.end + rest.len() + 1;
    let mut is_fenced = false;
    for _ in 0..LINES_BELOW {
        let line = line_from(text, Some(start).filter(|&start| text.is_char_boundary(start))?);
        let value = line.trim_start_matches([' ', '\t', '>']).trim_start_matches("- ").trim_start_matches("* ");
        if value.starts_with("```") || value.starts_with("~~~") {
            is_fenced = true;
        } else if !value.trim().is_empty() {
            let is_one_word = !value.trim().contains(' ') && !value.trim().ends_with(':');
            let is_set_apart =
                is_fenced || value.starts_with('`') || (ends_with_sign && label.meaning == Meaning::Password);
            let joint = if is_one_word && is_set_apart { Joint::Field } else { Joint::Adjacent };
            start += line.len() - value.len();
            let found = values::secret_at(&text[start..], joint, label)?;
            return Some(start + found.start..start + found.end);
        }
        start += line.len() + 1;
    }
    None
}

/// Below a line that says only `Passwords`, the last word of each line, unless it is a plain one. A heading ends the list.
fn listed_below(text: &str, label: &Label) -> Vec<Range<usize>> {
    const MOST_LINES: usize = 200;
    let rest = line_from(text, label.range.end);
    let is_title = label.is_bare
        && text[label.range.clone()].ends_with('s')
        && label.meaning == Meaning::Password
        && !rest.contains(char::is_alphanumeric)
        && line_until(text, label.range.start).split_whitespace().count() <= 2;
    let mut start = label.range.end + rest.len() + 1;
    let mut found = Vec::new();
    for _ in 0..if is_title { MOST_LINES } else { 0 } {
        if !text.is_char_boundary(start) {
            break;
        }
        let line = line_from(text, start);
        // Another title finds its own list, so no line is looked at twice.
        if line.starts_with('#') || line.contains(&text[label.range.clone()]) {
            break;
        }
        let words = line.trim_end();
        let last = words.rsplit([' ', '\t']).next().unwrap_or(words);
        if words.split(' ').count() <= WORDS_AFTER && values::is_listed_password(last) {
            found.push(start + words.len() - last.len()..start + words.len());
        }
        start += line.len() + 1;
    }
    found
}

/// The words on either side of the label that look like a secret.
fn nearby(text: &str, label: &Label) -> Vec<Range<usize>> {
    let is_gap = |c: char| !c.is_ascii_graphic() || "\"'`<>()[]{},;|:".contains(c);
    let range_of = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    // A line that opens a block or ends in a backslash goes on below.
    let mut rest = line_from(text, label.range.end);
    if rest.trim_end().ends_with(['{', '(', '[', '\\']) {
        rest = &text[label.range.end..text.floor_char_boundary(label.range.end + REACH)];
    }
    let after = rest.split(is_gap).skip(1).filter(|word| !word.is_empty());
    let before = line_until(text, label.range.start).rsplit(is_gap).skip(1).filter(|word| !word.is_empty());
    let words = after.take(WORDS_AFTER).chain(before.take(WORDS_BEFORE));
    words
        // `admin/Tulip83` is a name and a password.
        .map(|word| word.split_once('/').map_or(word, |(_, second)| second))
        .map(|word| word.trim_end_matches(['.', '?']).trim_matches('*'))
        .filter(|word| values::is_secret_near(word, label))
        .map(range_of)
        .collect()
}
