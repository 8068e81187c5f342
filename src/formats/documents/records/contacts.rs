//! Converts vCard 2.1 to 4 to a Markdown table, with a row for each contact. Photos, sounds and keys are left out.

use calcard::{
    Entry,
    common::PartialDateTime,
    vcard::{VCard, VCardEntry, VCardParameterName, VCardProperty as Property, VCardValue},
};

use super::{entries, times::month_name};
use crate::{
    formats::{Extracted, SkipReason, documents::draft::Draft},
    model::ContentKind,
};

const COLUMNS: [&str; 9] =
    ["Name", "Nickname", "Email", "Phone", "Organization", "Role", "Birthday", "Address", "Note"];
/// What has no column of its own goes into the note, under these labels.
const IN_NOTE: [(&str, Property); 6] = [
    ("Website", Property::Url),
    ("Anniversary", Property::Anniversary),
    ("Related", Property::Related),
    ("Chat", Property::Impp),
    ("Pronouns", Property::Pronouns),
    ("Groups", Property::Categories),
];
/// Apple's Contacts writes this year for a birthday that has none.
const NO_YEAR: u16 = 1604;

type Row = [String; COLUMNS.len()];

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    let mut rows = vec![COLUMNS.map(str::to_owned)];
    for entry in entries::parse(bytes, "VCARD", &mut draft.warnings)? {
        if let Entry::VCard(card) = entry {
            rows.push(row(&card));
        }
    }
    let is_filled = |column: &usize| rows[1..].iter().any(|row| !row[*column].is_empty());
    let columns: Vec<usize> = (0..COLUMNS.len()).filter(is_filled).collect();
    draft.table(rows.iter().map(|row| columns.iter().map(|&column| row[column].clone()).collect()));
    draft.finish(ContentKind::Document)
}

fn row(card: &VCard) -> Row {
    [
        name(card),
        cell(card, &[Property::Nickname], ", "),
        cell(card, &[Property::Email], ", "),
        cell(card, &[Property::Tel], ", "),
        cell(card, &[Property::Org], "; "),
        cell(card, &[Property::Title, Property::Role], ", "),
        cell(card, &[Property::Bday], ", "),
        cell(card, &[Property::Adr], "; "),
        note(card),
    ]
}

/// A card with no name of a person goes by its organisation, or by whatever else tells it from others.
fn name(card: &VCard) -> String {
    let first_of = |property: Property| card.properties(&property).map(spelled).find(|text| !text.is_empty());
    first_of(Property::Fn)
        .or_else(|| name_from_parts(card.property(&Property::N)?))
        .or_else(|| [Property::Org, Property::Nickname, Property::Email, Property::Tel].into_iter().find_map(first_of))
        .unwrap_or_default()
}

fn name_from_parts(entry: &VCardEntry) -> Option<String> {
    const GIVEN_MIDDLE_FAMILY: [usize; 3] = [1, 2, 0];
    let parts = GIVEN_MIDDLE_FAMILY.iter().filter_map(|&at| entry.values.get(at)).map(value_text);
    Some(joined(parts, " ")).filter(|name| !name.is_empty())
}

fn note(card: &VCard) -> String {
    let mut sentences = vec![cell(card, &[Property::Note], "; ")];
    for (label, property) in IN_NOTE {
        let value = cell(card, &[property], ", ");
        if !value.is_empty() {
            sentences.push(format!("{label}: {value}"));
        }
    }
    joined(sentences.into_iter(), "; ")
}

fn cell(card: &VCard, properties: &[Property], separator: &str) -> String {
    joined(properties.iter().flat_map(|property| card.properties(property)).map(spelled), separator)
}

/// An address may be given only as its label.
fn spelled(entry: &VCardEntry) -> String {
    let text = joined(entry.values.iter().map(value_text), ", ");
    if text.is_empty() {
        let label = entry.parameters(&VCardParameterName::Label).find_map(|label| label.as_text());
        return label.unwrap_or_default().to_owned();
    }
    text.trim_start_matches("tel:").trim_start_matches("mailto:").to_owned()
}

fn value_text(value: &VCardValue) -> String {
    match value {
        VCardValue::Component(parts) => parts.join(", "),
        VCardValue::PartialDateTime(date) => day(date),
        VCardValue::Integer(number) => number.to_string(),
        _ => value.as_text().unwrap_or_default().to_owned(),
    }
}

/// Spells a date as precisely as it is known.
fn day(date: &PartialDateTime) -> String {
    let year = date.year.filter(|&year| year != NO_YEAR);
    if let (Some(year), Some(month), Some(day)) = (year, date.month, date.day) {
        return format!("{year:04}-{month:02}-{day:02}");
    }
    let parts = [date.day.map(|day| day.to_string()), date.month.map(month_name), year.map(|year| year.to_string())];
    joined(parts.into_iter().flatten(), " ")
}

/// Joins the texts that are not blank.
fn joined(texts: impl Iterator<Item = String>, separator: &str) -> String {
    let filled: Vec<String> = texts.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect();
    filled.join(separator)
}
