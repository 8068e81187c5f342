//! Converts iCalendar to Markdown, with a dated section for each event, to-do and journal entry.

use std::sync::LazyLock;

use calcard::{
    Entry,
    icalendar::{
        ICalendar, ICalendarComponent, ICalendarComponentType as Kind, ICalendarEntry,
        ICalendarParameterName as Parameter, ICalendarProperty as Property, ICalendarStatus, ICalendarValue,
    },
};
use jiff::{SignedDuration, tz::TimeZone};
use regex::Regex;

use super::{entries, recurrence, times::Moment};
use crate::{
    formats::{Extracted, SkipReason, documents::draft::Draft, entities, inert, text},
    model::{ContentKind, Tombstone},
};

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut writer = Writer::default();
    for entry in entries::parse(bytes, "VCALENDAR", &mut writer.draft.warnings)? {
        if let Entry::ICalendar(calendar) = entry {
            writer.add_calendar(&calendar);
        }
    }
    if writer.undated > 0 {
        writer.draft.warnings.push(format!("{} of its events have no start that can be read", writer.undated));
    }
    let mut extracted = writer.draft.finish(ContentKind::Document)?;
    extracted.private.extend(writer.private);
    Ok(extracted)
}

#[derive(Default)]
struct Writer {
    draft: Draft,
    undated: usize,
    /// The sentences that were in private spans of descriptions.
    private: Vec<Tombstone>,
}

impl Writer {
    fn add_calendar(&mut self, calendar: &ICalendar) {
        let Some(root) = calendar.components.first() else { return };
        if self.draft.value_of("title").is_empty() {
            self.draft.field("title", extension(root, "X-WR-CALNAME"));
        }
        let home = TimeZone::get(extension(root, "X-WR-TIMEZONE").trim()).unwrap_or(TimeZone::UTC);
        let is_cancellation = text_of(root, &Property::Method).eq_ignore_ascii_case("CANCEL");
        for component in &calendar.components {
            if matches!(component.component_type, Kind::VEvent | Kind::VTodo | Kind::VJournal) {
                self.add_record(&Record { component, home: &home }, is_cancellation);
            }
        }
    }

    fn add_record(&mut self, record: &Record, is_cancellation: bool) {
        let component = record.component;
        let is_cancelled = is_cancellation || component.status() == Some(&ICalendarStatus::Cancelled);
        let summary = text_of(component, &Property::Summary);
        let title = if summary.trim().is_empty() { "Untitled" } else { &summary };
        let day = record.moment(&Property::Dtstart).or_else(|| record.moment(&Property::Due));
        self.undated += usize::from(day.is_none() && component.component_type == Kind::VEvent);
        let date = day.map(|day| day.date.to_string()).unwrap_or_default();
        self.draft.heading(2, &format!("{date} {title}{}", if is_cancelled { " (cancelled)" } else { "" }));

        if component.component_type == Kind::VTodo && !is_cancelled {
            let is_done =
                component.status() == Some(&ICalendarStatus::Completed) || component.has_property(&Property::Completed);
            self.draft.item(0, &format!("[{}] {title}", if is_done { 'x' } else { ' ' }));
        }
        for (label, value) in record.fields() {
            if !value.trim().is_empty() {
                self.draft.item(0, &format!("{label}: {value}"));
            }
        }
        for property in [Property::Description, Property::Comment] {
            self.add_quotation(&without_html(&text_of(component, &property)));
        }
    }

    /// Whoever sends an invitation writes its description, so it is quoted. It is masked first, since the marks of a
    /// quotation could hide a secret of several lines.
    fn add_quotation(&mut self, description: &str) {
        let masked = text::mask(&text::clean(description), &mut self.draft.warnings);
        self.private.extend(masked.private);
        let quote = |line: &str| format!("> {}", inert::at_line_start(line.trim())).trim_end().to_owned();
        let is_rule = |line: &str| !line.is_empty() && line.trim().chars().all(|c| "-=_".contains(c));
        let lines: Vec<String> = masked.text.trim().lines().filter(|line| !is_rule(line)).map(quote).collect();
        if !lines.is_empty() {
            self.draft.block(&lines.join("\n"));
        }
    }
}

/// An event, a to-do or a journal entry.
struct Record<'a> {
    component: &'a ICalendarComponent,
    home: &'a TimeZone,
}

impl Record<'_> {
    fn fields(&self) -> Vec<(&'static str, String)> {
        let component = self.component;
        let is_tentative = component.status() == Some(&ICalendarStatus::Tentative);
        vec![
            ("When", self.span().unwrap_or_default()),
            ("Due", self.moments(&Property::Due)),
            ("Completed", self.moments(&Property::Completed)),
            ("Status", if is_tentative { "tentative".into() } else { String::new() }),
            ("Repeats", self.recurrence()),
            ("Also on", self.moments(&Property::Rdate)),
            ("Except on", self.moments(&Property::Exdate)),
            ("Replaces", self.moments(&Property::RecurrenceId)),
            ("Place", text_of(component, &Property::Location)),
            ("Organizer", component.property(&Property::Organizer).map(person).unwrap_or_default()),
            ("Attendees", self.invited(Invited::Attendee)),
            ("Declined", self.invited(Invited::Declined)),
            ("Rooms", self.invited(Invited::Room)),
            ("Contact", text_of(component, &Property::Contact)),
            ("Categories", text_of(component, &Property::Categories)),
            ("Link", text_of(component, &Property::Url)),
        ]
    }

    fn span(&self) -> Option<String> {
        let start = self.moment(&Property::Dtstart)?;
        Some(match self.moment(&Property::Dtend).or_else(|| self.end_by_duration(&start)) {
            Some(end) => start.until(&end),
            None => start.to_string(),
        })
    }

    fn end_by_duration(&self, start: &Moment) -> Option<Moment> {
        let ICalendarValue::Duration(duration) = self.component.property(&Property::Duration)?.values.first()? else {
            return None;
        };
        let from = start.date.to_datetime(start.time.unwrap_or_default());
        let end = from.checked_add(SignedDuration::from_secs(duration.as_seconds())).ok()?;
        Some(Moment { date: end.date(), time: start.time.map(|_| end.time()), zone: start.zone.clone() })
    }

    fn moment(&self, property: &Property) -> Option<Moment> {
        Moment::all(self.component.property(property)?, self.home).into_iter().next()
    }

    fn moments(&self, property: &Property) -> String {
        let moments = self.component.properties(property).flat_map(|entry| Moment::all(entry, self.home));
        moments.map(|moment| moment.to_string()).collect::<Vec<_>>().join(", ")
    }

    fn recurrence(&self) -> String {
        let mut rules = Vec::new();
        for value in self.component.properties(&Property::Rrule).flat_map(|entry| &entry.values) {
            match value {
                ICalendarValue::RecurrenceRule(rule) => rules.push(recurrence::in_words(rule, self.home)),
                other => rules.extend(other.as_text().map(str::to_owned)),
            }
        }
        rules.join("; ")
    }

    fn invited(&self, wanted: Invited) -> String {
        let entries = self.component.properties(&Property::Attendee).filter(|entry| Invited::of(entry) == wanted);
        entries.map(person).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Invited {
    Attendee,
    Declined,
    Room,
}

impl Invited {
    fn of(entry: &ICalendarEntry) -> Self {
        if matches!(parameter(entry, &Parameter::Cutype), "ROOM" | "RESOURCE") {
            Self::Room
        } else if parameter(entry, &Parameter::Partstat) == "DECLINED" {
            Self::Declined
        } else {
            Self::Attendee
        }
    }
}

/// Spells a person as `Ana Ruiz <ana@example.com>`. Commas separate people, so `Ruiz, Ana` is turned round.
fn person(entry: &ICalendarEntry) -> String {
    let stated = parameter(entry, &Parameter::Cn).trim();
    let name = match stated.split_once(", ") {
        Some((family, given)) if !family.contains(' ') => format!("{given} {family}").replace(',', ""),
        _ => stated.replace(',', ""),
    };
    // Apple's servers put an id where the address belongs, and the address in a parameter.
    let addresses = [entry.calendar_address().unwrap_or_default(), parameter(entry, &Parameter::Email)];
    match addresses.into_iter().map(str::trim).find(|address| address.contains('@')) {
        Some(address) if name.is_empty() || name.eq_ignore_ascii_case(address) => address.to_owned(),
        Some(address) => format!("{name} <{address}>"),
        None => name,
    }
}

fn parameter<'a>(entry: &'a ICalendarEntry, name: &Parameter) -> &'a str {
    entry.parameter(name).and_then(|value| value.as_text()).unwrap_or_default()
}

fn text_of(component: &ICalendarComponent, property: &Property) -> String {
    let values = component.properties(property).flat_map(|entry| &entry.values);
    values.filter_map(ICalendarValue::as_text).collect::<Vec<_>>().join(", ")
}

/// Returns the text of a property that is no part of the standard.
fn extension<'a>(component: &'a ICalendarComponent, name: &str) -> &'a str {
    let is_named =
        |entry: &&ICalendarEntry| matches!(&entry.name, Property::Other(own) if own.eq_ignore_ascii_case(name));
    component.entries.iter().find(is_named).and_then(|entry| entry.values.first()?.as_text()).unwrap_or_default()
}

/// Google Calendar writes descriptions in a small part of HTML. A link keeps its address.
fn without_html(description: &str) -> String {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<br\s*/?>|</(?:p|div|li)>").expect("a constant"));
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i)<a\s[^<>]*?href="([^"]*)"[^<>]*>([^<]*)"#).expect("a constant"));
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)</?(?:[abiup]|div|span|[ou]l|li|em|strong|html-blob)(?:\s[^<>]*)?>").expect("a constant")
    });
    if !BREAK.is_match(description) && !TAG.is_match(description) {
        return description.to_owned();
    }
    let broken = BREAK.replace_all(description, "\n");
    let linked = LINK.replace_all(&broken, "$2 ($1)");
    entities::decode(&TAG.replace_all(&linked, "")).into_owned()
}
