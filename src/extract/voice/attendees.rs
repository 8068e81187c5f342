//! Reads the lists of who was at a meeting, and tells which of them a short name means.

use std::ops::Range;

use super::lines::Line;
use crate::{
    formats::{prose::Field, terms},
    model::NameKey,
};

const LABELS: [&str; 9] = [
    "attendees",
    "present",
    "participants",
    "attending",
    "attendance",
    "in attendance",
    "members present",
    "guests",
    "speakers",
];
/// A remark or a label with one of these words is about people who were not there.
const ABSENCE: [&str; 4] = ["absent", "regrets", "apologies", "excused"];
/// More different people than this are a register, and no meeting.
const MOST_PEOPLE: usize = 200;
const MOST_WORDS_IN_NAME: usize = 4;
const MAX_ENTRY_BYTES: usize = 300;

/// All who are listed as present anywhere in a note.
#[derive(Default)]
pub(crate) struct Attendees {
    /// Each person once.
    pub people: Vec<Person>,
    /// A note with several meetings lists a person several times. They are in the order of the text.
    pub entries: Vec<Entry>,
}

pub(crate) struct Person {
    pub name: String,
    /// Handles, each with its `@`, and mail addresses.
    pub contacts: Vec<String>,
    /// The list says `(me)`.
    pub is_writer: bool,
}

pub(crate) struct Entry {
    /// An index into the people.
    pub person: usize,
    /// The line that lists the person.
    pub range: Range<usize>,
    /// The line is a list item with nothing else in it.
    pub is_item: bool,
}

impl Attendees {
    pub(super) fn read(fields: &[Field], lines: &[Line]) -> Self {
        let mut attendees = Self::default();
        for field in fields.iter().filter(|field| is_label(&field.key)) {
            for value in &field.values {
                attendees.add_list(value, field.range.clone(), false);
            }
        }
        for (at, line) in lines.iter().enumerate() {
            let (label, rest) = line.words.split_once(':').unwrap_or((line.words, ""));
            if !is_label(label) {
                continue;
            }
            attendees.add_list(rest, line.range.clone(), false);
            for below in list_below(line, rest, &lines[at + 1..]) {
                attendees.add_list(below.words, below.range.clone(), below.is_item);
            }
        }
        attendees
    }

    /// Those whom `label` may mean. A full name is the best fit, then a first name or a handle, then a first name with
    /// an initial, and last a surname.
    pub(crate) fn called(&self, label: &str) -> Vec<&Person> {
        if self.people.is_empty() {
            return Vec::new();
        }
        let key = NameKey::of(label);
        let is_label = |name: &str| NameKey::of(name) == key;
        let fits: [&dyn Fn(&Person) -> bool; 4] = [
            &|person| is_label(&person.name) && person.name.contains(' '),
            &|person| is_label(person.first_name()) || person.handles().any(is_label),
            &|person| person.is_abbreviated_as(label),
            &|person| person.name.rsplit(' ').next().is_some_and(is_label),
        ];
        let fitting = fits.iter().map(|fits| self.people.iter().filter(|person| fits(person)).collect::<Vec<_>>());
        fitting.into_iter().find(|people| !people.is_empty()).unwrap_or_default()
    }

    /// Whether the line at `offset` is an item of a list of attendees.
    pub(crate) fn has_item_at(&self, offset: usize) -> bool {
        let next = self.entries.partition_point(|entry| entry.range.end <= offset);
        self.entries.get(next).is_some_and(|entry| entry.is_item && entry.range.start <= offset)
    }

    fn add_list(&mut self, list: &str, range: Range<usize>, is_item: bool) {
        // An item such as `Berg, Ulla` is one person.
        let is_word = |word: &str| word.starts_with(char::is_uppercase) && !word.contains([' ', ',']);
        let inverted = list.split_once(", ").filter(|(last, first)| is_item && is_word(last) && is_word(first));
        let turned = inverted.map(|(last, first)| format!("{first} {last}"));
        for person in split_list(turned.as_deref().unwrap_or(list)).into_iter().filter_map(Person::read) {
            let known = self.people.iter().position(|known| known.name == person.name);
            let index = known.unwrap_or(self.people.len());
            match known {
                Some(_) => self.people[index].merge(person),
                None if index < MOST_PEOPLE => self.people.push(person),
                None => return,
            }
            self.entries.push(Entry { person: index, range: range.clone(), is_item });
        }
    }
}

impl Person {
    /// Reads an entry such as `Ulla Berg @ulla (chair)`, `Ulla Berg <ulla@example.org>` or `[[people/Ulla Berg]]`.
    fn read(entry: &str) -> Option<Self> {
        let entry = entry.trim_start_matches(['*', '_', '[', ':', ' ', '"']);
        let entry = ["Dr. ", "Dr ", "Prof. ", "Mr. ", "Mrs. ", "Ms. "]
            .iter()
            .find_map(|title| entry.strip_prefix(title))
            .unwrap_or(entry);
        if tells_of_absence(entry) {
            return None;
        }
        let words = entry.split([' ', '(', ')', '<', '>', '[', ']']).map(|word| word.trim_end_matches(['.', ',', '*']));
        let contacts: Vec<String> = words.filter(|word| word.len() > 1 && word.contains('@')).map(Into::into).collect();

        let before_contact = contacts.first().and_then(|contact| entry.split(contact).next()).unwrap_or(entry);
        let before_remark = before_contact.split(['(', '<', '@', ']', '|']).next()?;
        let name =
            [" - ", " – ", " — "].iter().fold(before_remark, |name, dash| name.split(dash).next().unwrap_or(name));
        let name = name.rsplit('/').next()?.trim_matches(['*', '_', ' ', '.', '"', '\\']);
        let is_name = name.starts_with(char::is_alphabetic) && name.split(' ').count() <= MOST_WORDS_IN_NAME;
        let name = if is_name { name } else { contacts.first().filter(|_| name.is_empty())? };
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_writer = entry.to_lowercase().contains("(me)");
        (entry.len() <= MAX_ENTRY_BYTES).then_some(Self { name, contacts, is_writer })
    }

    pub(crate) fn first_name(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    /// The handles without their `@`, as people write them before a colon.
    fn handles(&self) -> impl Iterator<Item = &str> {
        self.contacts.iter().filter_map(|contact| contact.strip_prefix('@'))
    }

    /// `Michaël Zasso` is abbreviated as `Michael Z`, with or without the accent.
    fn is_abbreviated_as(&self, label: &str) -> bool {
        let Some((first, initial)) = label.trim_end_matches('.').split_once(' ') else { return false };
        let surname = self.name.rsplit(' ').next().unwrap_or_default();
        initial.chars().count() == 1
            && surname.starts_with(initial)
            && terms::comparable(first) == terms::comparable(self.first_name())
    }

    fn merge(&mut self, other: Self) {
        self.is_writer |= other.is_writer;
        for contact in other.contacts {
            if !self.contacts.contains(&contact) {
                self.contacts.push(contact);
            }
        }
    }
}

/// Whether a label introduces people, present or absent, and so is no speaker's name.
pub(super) fn introduces_people(label: &str) -> bool {
    is_label(label) || tells_of_absence(label)
}

fn tells_of_absence(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| ABSENCE.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// This is true of `**Attendees**` and of `Present (7)`.
fn is_label(label: &str) -> bool {
    let label = label.split('(').next().unwrap_or(label).trim_matches(['*', '_', ' ']);
    LABELS.iter().any(|known| known.eq_ignore_ascii_case(label))
}

/// The items below a label, or else the one line of names below a heading.
fn list_below<'l, 't>(label: &Line, rest: &str, below: &'l [Line<'t>]) -> &'l [Line<'t>] {
    let is_entry =
        |line: &&Line| line.is_item && (!label.is_item || line.indent > label.indent) && !line.words.contains(": ");
    let items = below.iter().take_while(is_entry).count();
    let is_line_of_names = |line: &Line| line.heading.is_none() && !line.is_item && !line.words.contains(": ");
    let has_line_of_names = label.heading.is_some() && rest.is_empty() && below.first().is_some_and(is_line_of_names);
    &below[..items.max(usize::from(has_line_of_names))]
}

/// Cuts a list at its commas and at `and`, except within brackets.
fn split_list(list: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = move |c: char| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | ';' | '&')
    };
    let mut entries = Vec::new();
    for part in list.split(is_separator).take(MOST_PEOPLE) {
        match part.split_once(" and ") {
            Some((first, second)) if first.matches('(').count() == first.matches(')').count() => {
                entries.extend([first, second]);
            }
            _ => entries.push(part),
        }
    }
    entries
}
