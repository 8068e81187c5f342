//! From a block of text to sentences of tokens.

use std::{borrow::Cow, ops::Range};

use super::lexicon::{Class, Word};
use crate::formats::{
    dates,
    prose::{Block, Span},
};

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind<'a>,
    /// As it reads, without markup.
    pub text: &'a str,
    /// In lower case, with contractions spelled out.
    pub lower: Cow<'a, str>,
    pub word: Word,
    /// With the markup of a link that it is in.
    pub range: Range<usize>,
    /// No space comes before it.
    pub is_attached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind<'a> {
    Word,
    /// Starts with a digit.
    Number,
    Code,
    Url,
    Tag,
    Link {
        target: &'a str,
    },
    Mark,
    LineBreak,
    CellEnd,
}

impl Token<'_> {
    /// Whether it is one of these plain words or marks.
    pub(crate) fn is_any(&self, words: &[&str]) -> bool {
        matches!(self.kind, Kind::Word | Kind::Mark) && words.contains(&&*self.lower)
    }

    pub(crate) fn is(&self, class: Class) -> bool {
        self.word.is(class)
    }

    pub(crate) fn is_capitalised(&self) -> bool {
        self.kind == Kind::Word && self.text.starts_with(char::is_uppercase)
    }

    /// A word, number, link or piece of code that carries meaning of its own.
    pub(crate) fn has_content(&self) -> bool {
        !matches!(self.kind, Kind::Mark | Kind::LineBreak | Kind::CellEnd | Kind::Tag)
            && !self.word.is_closed()
            && self.lower != "'s"
    }

    /// Whether it is a date, a month, a weekday or a time of day.
    pub(crate) fn is_time(&self) -> bool {
        let word = self.lower.trim_end_matches('s');
        if self.kind == Kind::Number {
            return word.contains(':')
                || word.ends_with("am")
                || word.ends_with("pm")
                || dates::in_text(word).is_some();
        }
        let is_weekday = dates::weekday(word).is_some() && (word.ends_with("day") || self.is_capitalised());
        is_weekday || (dates::month_number(&self.lower).is_some() && (word.len() > 3 || self.is_capitalised()))
    }
}

/// The tokens as they read, on one line.
pub(crate) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens.iter().filter(|token| token.kind != Kind::LineBreak) {
        text.extend([if token.is_attached || text.is_empty() { "" } else { " " }, token.text]);
    }
    text
}

pub(crate) fn tokenise<'a>(text: &'a str, block: &'a Block) -> Vec<Token<'a>> {
    let mut tokens = Tokens { all: Vec::new(), is_attached: false };
    for (span, range) in &block.spans {
        match span {
            Span::Text => tokens.scan(text, range.clone(), None),
            Span::Label(link) => tokens.scan(text, range.clone(), Some(link)),
            Span::Code(code) => tokens.push(Kind::Code, code, range.clone()),
            Span::Link { target, label } => {
                let is_bare = label.is_empty() || label.starts_with(&format!("{target}#"));
                tokens.push(Kind::Link { target }, if is_bare { target } else { label }, range.clone())
            }
            Span::Html => tokens.push(Kind::Mark, "<", range.clone()),
            Span::LineBreak | Span::CellEnd => {
                tokens.push(if *span == Span::CellEnd { Kind::CellEnd } else { Kind::LineBreak }, "", range.clone());
                tokens.is_attached = false;
            }
        }
    }
    tokens.all
}

/// Joins the lines that were only wrapped, and keeps apart those that stand alone, as all in a chat do.
pub(crate) fn lines<'a>(tokens: &[Token<'a>], may_wrap: bool) -> Vec<Vec<Token<'a>>> {
    /// Nobody wraps text narrower than this.
    const WRAPPED: usize = 50;
    let (mut lines, mut above) = (Vec::<Vec<Token>>::new(), &tokens[..0]);
    let written = || tokens.split(|token| token.kind == Kind::LineBreak).filter(|line| !line.is_empty());
    let width = |line: &[Token]| line[line.len() - 1].range.end.saturating_sub(line[0].range.start);
    // Where sentences have no capitals, only a line that had no room for the next word was wrapped.
    let has_no_capitals = tokens.first().is_some_and(|first| first.text.starts_with(char::is_lowercase));
    let widest = if has_no_capitals { written().map(width).max().unwrap_or_default() } else { 0 };
    for line in written() {
        let is_field = line.iter().take(6).any(|token| token.is_any(&[":", "::"]));
        let goes_on = above.last().is_some_and(|last| {
            let is_unfinished = last.is_any(&[","])
                || last.is(Class::Determiner)
                || last.is_any(&["and", "of", "or", "by", "with", "for", "from"]);
            let is_full =
                width(above) >= WRAPPED && (width(above) + 1 + line[0].text.len() >= widest || last.word.is_closed());
            !above.iter().any(|token| token.is_any(&["::"]))
                && (is_unfinished || (is_full && (!line[0].is_capitalised() || last.word.is_closed())))
        });
        match lines.last_mut().filter(|_| may_wrap && goes_on && !is_field) {
            Some(joined) => joined.extend_from_slice(line),
            None => lines.push(line.to_vec()),
        }
        above = line;
    }
    lines
}

pub(crate) fn sentences<'t, 'a>(line: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let ends_at = |at: usize| {
        let is_stop = |token: &Token| token.is_any(&[".", "!", "?", "…"]);
        let is_closer = |token: &Token| token.is_attached && token.is_any(&["\"", "”", ")", "'", "’"]);
        let stop = if at > 0 && is_closer(&line[at]) { at - 1 } else { at };
        let is_abbreviation = stop > 0 && line[stop].lower == "." && {
            let before = &line[stop - 1];
            let is_initial = before.is_capitalised()
                && before.text.len() == 1
                && line.get(stop + 1).is_some_and(|next| !next.word.is_closed());
            is_initial
                || before.is_any(&[
                    "e.g", "i.e", "mr", "mrs", "ms", "dr", "prof", "st", "vs", "cf", "a.k.a", "u.s", "approx",
                ])
        };
        line[at].is_any(&["。", "！", "？"])
            || (is_stop(&line[stop]) && !is_abbreviation && line.get(at + 1).is_none_or(|next| !next.is_attached))
    };
    let mut start = 0;
    let ends = (0..line.len()).filter(move |&at| at + 1 == line.len() || ends_at(at));
    ends.map(move |at| &line[std::mem::replace(&mut start, at + 1)..=at])
}

struct Tokens<'a> {
    all: Vec<Token<'a>>,
    is_attached: bool,
}

impl<'a> Tokens<'a> {
    fn push(&mut self, kind: Kind<'a>, text: &'a str, range: Range<usize>) {
        let lower =
            if text.contains(char::is_uppercase) { Cow::Owned(text.to_lowercase()) } else { Cow::Borrowed(text) };
        self.push_as(kind, text, lower, range);
    }

    fn push_as(&mut self, kind: Kind<'a>, text: &'a str, lower: Cow<'a, str>, range: Range<usize>) {
        // `US` and `IT` are not `us` and `it`.
        let is_acronym = matches!(text, "US" | "IT" | "WHO");
        let is_month =
            text == "May" && self.all.last().is_some_and(|before| before.kind != Kind::Mark || before.text == ":");
        let word = if kind == Kind::Word && !is_acronym {
            Word::of(if is_month { "june" } else { &lower })
        } else {
            Word::default()
        };
        self.all.push(Token {
            kind,
            text,
            lower,
            word,
            range,
            is_attached: std::mem::replace(&mut self.is_attached, true),
        });
    }

    fn scan(&mut self, text: &'a str, range: Range<usize>, link: Option<&Range<usize>>) {
        let mut at = range.start;
        while let Some(first) = text[at..range.end].chars().next() {
            let rest = &text[at..range.end];
            let (kind, length) = if rest.starts_with("http://") || rest.starts_with("https://") {
                let url = rest.split(char::is_whitespace).next().unwrap_or(rest);
                (Kind::Url, url.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '"']).len())
            } else if first.is_alphanumeric() {
                (if first.is_numeric() { Kind::Number } else { Kind::Word }, word_length(rest))
            } else if matches!(first, '#' | '@') && !self.is_attached && rest[1..].starts_with(char::is_alphabetic) {
                (if first == '#' { Kind::Tag } else { Kind::Code }, 1 + word_length(&rest[1..]))
            } else if first == '^' && !self.is_attached && is_block_id(&rest[1..]) {
                return;
            } else if let Some(directive) = rest.strip_prefix("#+") {
                (Kind::Tag, 2 + word_length(directive))
            } else if self.is_attached && (rest.starts_with("'s") || rest.starts_with("’s")) {
                (Kind::Word, first.len_utf8() + 1)
            } else {
                (Kind::Mark, if rest.starts_with("::") || rest.starts_with("--") { 2 } else { first.len_utf8() })
            };
            let (own, spelled) = (link.cloned().unwrap_or(at..at + length), &rest[..length]);
            at += length;
            match contraction(spelled).filter(|_| kind != Kind::Url) {
                _ if first.is_whitespace() => self.is_attached = false,
                Some((head, head_lower, tail_lower)) => {
                    if !head.is_empty() {
                        self.push_as(kind, head, head_lower, own.clone());
                    }
                    self.push_as(Kind::Word, &spelled[head.len()..], tail_lower.into(), own);
                }
                None => self.push(kind, spelled, own),
            }
        }
    }
}

/// Obsidian ends a line with an id such as `^q1w2e3`, so that links can point to it.
fn is_block_id(rest_of_line: &str) -> bool {
    let id = rest_of_line.trim_end();
    id.len() > 1 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// `don't` is `do` and `not`. Gives the first part, then both in lower case.
fn contraction(word: &str) -> Option<(&str, Cow<'_, str>, &'static str)> {
    if word.eq_ignore_ascii_case("cannot") {
        return Some((&word[..3], "can".into(), "not"));
    }
    let (head, tail) = word.rsplit_once(['\'', '’'])?;
    let (head, tail) = match &*tail.to_lowercase() {
        "t" => (head.strip_suffix(['n', 'N'])?, "not"),
        "s" => (head, "'s"),
        "m" => (head, "am"),
        "re" => (head, "are"),
        "ve" => (head, "have"),
        "ll" => (head, "will"),
        "d" => (head, "would"),
        _ => return None,
    };
    let lower = match &*head.to_lowercase() {
        "ca" => "can".to_owned(),
        "wo" => "will".to_owned(),
        other => other.to_owned(),
    };
    Some((head, lower.into(), tail))
}

/// `db-01`, `node.js`, `10:30`, `1,000`, `C++` and `don't` are one word each.
fn word_length(text: &str) -> usize {
    let is_inside = |c: char| c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c);
    let mut end = 0;
    loop {
        end += text[end..].find(|c| !is_inside(c)).unwrap_or(text.len() - end);
        let mut after = text[end..].chars();
        match (after.next(), after.next()) {
            (Some(joint @ ('-' | '_' | '.' | '/' | '@' | '&' | '\'' | '’')), Some(next)) if next.is_alphanumeric() => {
                end += joint.len_utf8()
            }
            (Some(':' | ','), Some('0'..='9')) if text[..end].ends_with(|c: char| c.is_ascii_digit()) => end += 1,
            (Some('+'), Some('+')) => return end + 2,
            (Some('#'), next) if end == 1 && !next.is_some_and(char::is_alphanumeric) => return end + 1,
            _ => return end,
        }
    }
}

/// The range of some tokens, with the marks of emphasis at its ends.
pub(crate) fn extent(text: &str, tokens: &[Token]) -> Range<usize> {
    let start = tokens.iter().map(|token| token.range.start).min().unwrap_or_default();
    let end = tokens.iter().map(|token| token.range.end).max().unwrap_or_default();
    let marks = ['*', '_', '~'];
    text[..start].trim_end_matches(marks).len()..text.len() - text[end..].trim_start_matches(marks).len()
}
