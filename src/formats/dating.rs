//! Works out when each stretch of a note was written, from its path, its header, its headings and its dated lines.

use std::ops::Range;

use jiff::civil::Date;

use super::{
    date_phrases::{self, DatePhrase, Written},
    dates::{self, Unreadable},
    header::Header,
    split::{self, BlockStart, LineIndex, Section},
};
use crate::model::{DocPath, Passage, Precision, When};

/// The keys that give the date of a note, in its header or on a line of its own. The first listed wins.
pub(super) const DATE_KEYS: &[&str] = &["date", "created", "created-at", "created_at", "created time", "published"];

/// A `Date:` line counts among this many lines below a heading, and among any number of other fields.
const DATELINE_LINES: usize = 5;
/// A date is looked for in this much of the start of a line, and of a heading or a field.
const LINE_START_BYTES: usize = 48;
const HEADING_BYTES: usize = 200;
/// After one of these, a date is what a heading is about, and not when it was written.
const PREPOSITIONS: [&str; 13] =
    ["for", "by", "until", "till", "before", "after", "since", "from", "to", "in", "due", "deadline", "vs"];
/// A heading such as `July 2023 update` has at most this many words beside a month or a week.
const MOST_WORDS_BESIDE_MONTH: usize = 2;

/// The dates that a note states.
#[derive(Default)]
pub(crate) struct Dating {
    /// The date of the note as a whole.
    pub whole: Option<When>,
    /// The offsets at which the date changes, in order. `None` goes back to the date of the whole.
    changes: Vec<(usize, Option<When>)>,
    pub warnings: Vec<String>,
}

impl Dating {
    pub(crate) fn of(path: &DocPath, text: &str) -> Self {
        Self::scanned(text, date_phrases::in_path(path.relative()), None)
    }

    /// The dates of a note that gives days but no year, as `20 Nov` and `20/11` do. They are taken to be the last before
    /// `saved`, which is good enough to put its lines in order but not to show.
    pub(crate) fn guessed(path: &DocPath, text: &str, saved: Date) -> Self {
        let in_name = date_phrases::find(path.name()).and_then(|phrase| match phrase.value {
            Written::WithoutYear { month, day } => last_before(saved, month, day),
            _ => None,
        });
        Self::scanned(text, in_name, Some(saved))
    }

    fn scanned(text: &str, in_path: Option<When>, saved: Option<Date>) -> Self {
        let header = Header::parse(text);
        let mut scanner = Scanner {
            saved,
            dating: Self { whole: in_path, ..Self::default() },
            is_named_by_day: in_path.is_some_and(|when| when.precision == Precision::Day),
            body: &text[header.end..],
            ..Scanner::default()
        };
        if let Some(value) = header.values(DATE_KEYS).first() {
            scanner.is_whole_fixed = true;
            scanner.dating.whole = scanner.read_field(value).or(in_path);
        }
        scanner.scan(header.end);
        scanner.dating
    }

    /// The stated date of the text at `offset`.
    pub(crate) fn at(&self, offset: usize) -> Option<When> {
        let passed = self.changes.partition_point(|(start, _)| *start <= offset);
        self.changes[..passed].last().and_then(|(_, when)| *when).or(self.whole)
    }

    /// Cuts a section into passages, of which none has two dates. What has no stated date takes `saved`.
    pub(super) fn passages(
        &self,
        text: &str,
        section: &Section,
        blocks: &[BlockStart],
        lines: &LineIndex,
        saved: Date,
    ) -> Vec<Passage> {
        let mut passages = Vec::new();
        for stretch in self.stretches(section.range.clone()) {
            let When { date, precision } = self.at(stretch.start).unwrap_or(When::saved(saved));
            for piece in split::pieces(text, stretch, blocks) {
                passages.push(Passage { headings: section.headings.clone(), precision, ..lines.passage(piece, date) });
            }
        }
        passages
    }

    fn stretches(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let first = self.changes.partition_point(|(start, _)| *start <= range.start);
        let cuts = self.changes[first..].iter().map(|(start, _)| *start).take_while(|start| *start < range.end);
        let mut stretches = Vec::new();
        let mut start = range.start;
        for cut in cuts.chain([range.end]) {
            stretches.push(start..cut);
            start = cut;
        }
        stretches
    }
}

/// Whether a value is still a template's placeholder, such as `{{date}}` or `<% tp.date.now() %>`.
pub(super) fn is_placeholder(value: &str) -> bool {
    value.contains("{{") || value.contains("<%")
}

#[derive(Default)]
struct Scanner<'t> {
    dating: Dating,
    body: &'t str,
    /// It is set if a missing year is to be guessed.
    saved: Option<Date>,
    /// The header gives the date of the whole, so no line does.
    is_whole_fixed: bool,
    /// In the note of one day, a line that starts with a date only speaks of that date.
    is_named_by_day: bool,
    /// The headings above the current line, each with its level and its date.
    headings: Vec<(usize, Option<When>)>,
    /// Where the current section starts. It is `None` until some heading other than the title.
    section_start: Option<usize>,
    /// How many lines of the section are neither blank nor fields.
    plain_lines: usize,
    dated_line: Option<(When, Reach)>,
    /// Whether the note writes the day first, if any of its dates shows that. It is worked out when first needed.
    is_day_first: Option<Option<bool>>,
    /// The same for its dates that have no year.
    is_bare_day_first: Option<Option<bool>>,
}

/// How far the date at the start of a line holds. A heading or another such line always ends it.
#[derive(Clone, Copy)]
enum Reach {
    /// The line is no list item, and opens an entry of a log.
    Entry,
    /// It holds for a list item with this indentation, and for what is nested in it.
    Item(usize),
}

impl Scanner<'_> {
    fn scan(&mut self, mut offset: usize) {
        let mut is_in_fence = false;
        for line in self.body.split_inclusive('\n') {
            let words = line.trim();
            let is_fence = words.starts_with("```") || words.starts_with("~~~");
            is_in_fence ^= is_fence;
            if !words.is_empty() && !is_fence && !is_in_fence {
                self.read_line(words, line.len() - line.trim_start().len(), offset);
            }
            offset += line.len();
        }
    }

    fn read_line(&mut self, line: &str, indent: usize, offset: usize) {
        let after_bullet = line.strip_prefix(['-', '*', '+']).and_then(|rest| rest.strip_prefix(' '));
        let words = after_bullet.unwrap_or(line);
        let level = words.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 && words[level..].starts_with(' ') {
            self.read_heading(level, start_of(words[level..].trim(), HEADING_BYTES), offset);
            return self.note_change(offset);
        }

        self.dated_line.take_if(|(_, reach)| matches!(reach, Reach::Item(depth) if indent <= *depth));
        let field = start_of(words, HEADING_BYTES).split_once(':');
        if let Some((key, value)) = field
            && is_date_key(key)
            && self.plain_lines < DATELINE_LINES
        {
            self.read_dateline(value.trim_matches(['*', '_', ':', ' ']));
        } else if let Some(when) = self.date_at_start(words).or_else(|| self.guess_bare(words)) {
            self.dated_line = Some((when, if after_bullet.is_some() { Reach::Item(indent) } else { Reach::Entry }));
        }
        self.plain_lines += usize::from(field.is_none());
        self.note_change(offset);
    }

    fn read_heading(&mut self, level: usize, heading: &str, offset: usize) {
        let is_title = level == 1 && self.headings.is_empty() && self.plain_lines == 0 && self.section_start.is_none();
        self.headings.retain(|(above, _)| *above < level);
        self.dated_line = None;
        self.plain_lines = 0;
        let mut when = self.date_of_heading(heading).or_else(|| self.guess_bare(heading));
        if !is_title {
            self.section_start = Some(offset);
        } else if self.is_whole_fixed || self.dating.whole.is_some_and(|whole| is_finer(whole, when)) {
            when = None;
        } else {
            self.dating.whole = when;
        }
        self.headings.push((level, when));
    }

    /// A dateline dates its whole section, or the whole note if it stands below the title.
    fn read_dateline(&mut self, value: &str) {
        let Some(when) = self.read_field(value) else { return };
        // Only the first one counts, since a `Published:` may follow a `Created:`.
        self.plain_lines = DATELINE_LINES;
        if self.section_start.is_none() && self.is_whole_fixed {
            return;
        }
        if let Some((_, date_of_section)) = self.headings.last_mut() {
            *date_of_section = Some(when);
        }
        let start = self.section_start.unwrap_or_else(|| {
            self.dating.whole = Some(when);
            0
        });
        self.dating.changes.truncate(self.dating.changes.partition_point(|(offset, _)| *offset < start));
        self.note_change(start);
    }

    fn read_field(&mut self, value: &str) -> Option<When> {
        if is_placeholder(value) || value.is_empty() {
            return None;
        }
        match (date_phrases::parse(value), date_phrases::find(value)) {
            (Ok(when), _) => Some(when),
            (Err(Unreadable::Ambiguous), Some(phrase)) => self.resolve(&phrase, value),
            // In the body, `Created: by hand` is an ordinary field.
            (Err(why), _) => {
                if self.is_whole_fixed && self.headings.is_empty() && self.plain_lines == 0 {
                    self.warn(value, &why);
                }
                None
            }
        }
    }

    fn date_of_heading(&mut self, heading: &str) -> Option<When> {
        let phrase = date_phrases::find(heading)?;
        let words = |text| str::split(text, |c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let before = &heading[..phrase.range.start];
        if words(before).next_back().is_some_and(|word| PREPOSITIONS.contains(&&*word.to_lowercase())) {
            return None;
        }
        let when = self.resolve(&phrase, heading)?;
        let other_words = words(before).chain(words(&heading[phrase.range.end..])).count();
        let is_its_date = match when.precision {
            Precision::Day => true,
            Precision::Week | Precision::Month => other_words <= MOST_WORDS_BESIDE_MONTH && !self.is_named_by_day,
            Precision::Year | Precision::Saved => other_words == 0 && self.dating.whole.is_none(),
        };
        is_its_date.then_some(when)
    }

    /// Reads the date of a line such as `2023-07-03: moved the rack`, or of one that is only a date.
    fn date_at_start(&mut self, line: &str) -> Option<When> {
        let line = line.trim_start_matches(['*', '_', '[', '<', '(']);
        let start = start_of(line, LINE_START_BYTES);
        if self.is_named_by_day || !start.split(' ').take(4).any(|word| word.contains(|c: char| c.is_ascii_digit())) {
            return None;
        }
        let phrase = date_phrases::find(start).filter(|phrase| phrase.range.start == 0)?;
        let rest = line[phrase.range.end..].trim_start_matches(['*', '_', ']', '>', ')', ' ']);
        // `3 July came and went` is a sentence about a date. One in figures needs `is` or the like to be that.
        let is_subject = ["is ", "was ", "will "].iter().any(|verb| rest.starts_with(verb));
        let is_in_figures = !line[phrase.range.clone()].contains(char::is_alphabetic) && !is_subject;
        let is_set_apart = rest.is_empty() || rest.starts_with([':', '-', '–', '—', '|']);
        if !is_set_apart && !is_in_figures {
            return None;
        }
        let when = self.resolve(&phrase, line)?;
        (when.precision == Precision::Day || (when.precision > Precision::Year && is_set_apart)).then_some(when)
    }

    /// Guesses the date of a line or a heading that is only `20/11` or `November`.
    fn guess_bare(&mut self, words: &str) -> Option<When> {
        let saved = self.saved?;
        let words = words.trim_matches(['*', '_', ':', ' ']);
        if let Some(month) = dates::month_number(&words.to_lowercase()) {
            return Some(When { precision: Precision::Month, ..last_before(saved, month, 1)? });
        }
        let numbers = |line: &str| -> Option<(i8, i8)> {
            let (first, second) = line.trim_matches(['#', '*', '_', ':', ' ']).split_once('/')?;
            first.parse().ok().zip(second.parse().ok())
        };
        let (first, second) = numbers(words)?;
        // The first such line with a number over 12 shows which is the day.
        let shown = || self.body.lines().filter_map(numbers).find(|(first, second)| *first.max(second) > 12);
        let is_day_first = *self.is_bare_day_first.get_or_insert_with(|| shown().map(|(first, _)| first > 12));
        if is_day_first? { last_before(saved, second, first) } else { last_before(saved, first, second) }
    }

    /// Completes a date from the rest of the note. One that stays ambiguous gives a warning.
    fn resolve(&mut self, phrase: &DatePhrase, text: &str) -> Option<When> {
        match phrase.value {
            Written::Whole(when) => Some(when),
            Written::WithoutYear { month, day } => {
                if let Some(section) = self.date_of_section() {
                    return Date::new(section.date.year(), month, day).ok().map(When::day);
                }
                // A log may run over the new year, forwards or backwards.
                let previous = self.dating.changes.iter().rev().take(2).find_map(|(_, when)| *when);
                let Some(near) = previous.or(self.dating.whole).map(When::period) else {
                    return last_before(self.saved?, month, day);
                };
                let dates =
                    [0, -1, 1].into_iter().filter_map(|years| Date::new(near.first.year() + years, month, day).ok());
                let distance = |date: &Date| (*date - (*date).clamp(near.first, near.last)).get_days().abs();
                dates.min_by_key(distance).map(When::day)
            }
            Written::Ambiguous { day_first, month_first } => {
                let is_day_first = *self.is_day_first.get_or_insert_with(|| dates::is_day_first(self.body));
                if is_day_first.is_none() {
                    self.warn(&text[phrase.range.clone()], &Unreadable::Ambiguous);
                }
                Some(When::day(if is_day_first? { day_first } else { month_first }))
            }
        }
    }

    fn date_of_section(&self) -> Option<When> {
        self.headings.iter().rev().find_map(|(_, when)| *when)
    }

    /// Records the date that holds from `offset` on, if it is another than before.
    fn note_change(&mut self, offset: usize) {
        let when = self.dated_line.map(|(when, _)| when).or(self.date_of_section());
        if when != self.dating.changes.last().and_then(|(_, when)| *when) {
            self.dating.changes.push((offset, when));
        }
    }

    /// One warning a note is enough.
    fn warn(&mut self, value: &str, why: &Unreadable) {
        if self.dating.warnings.is_empty() {
            self.dating.warnings.push(format!("the date {:?} {why}", start_of(value, HEADING_BYTES)));
        }
    }
}

/// This is true of `**Date**`, of Notion's `Created` and of org-mode's `#+DATE`.
fn is_date_key(key: &str) -> bool {
    let key = key.trim_matches(['*', '_', '#', '+', ' ']);
    DATE_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key))
}

/// The last such day that is not after `saved`.
fn last_before(saved: Date, month: i8, day: i8) -> Option<When> {
    let mut dates = [0, -1].into_iter().filter_map(|years| Date::new(saved.year() + years, month, day).ok());
    dates.find(|date| *date <= saved).map(When::day)
}

fn is_finer(when: When, other: Option<When>) -> bool {
    other.is_none_or(|other| when.precision >= other.precision)
}

fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
