//! Reads the rows of a table as facts, once it has found which column says what each row is about.

use super::fields;
use crate::extract::{
    digest::Standing,
    prose::{
        names::{self, Name},
        statement::{Statement, Subject},
        tokens::{Kind, Token, spell},
    },
};

/// The layout of a table is chosen from this many of its first rows.
pub(crate) const SAMPLE_ROWS: usize = 20;
/// A longer cell names nothing.
const MAX_NAME_TOKENS: usize = 6;
/// A label such as `staging` or `first year` has at most this many tokens.
const MAX_LABEL_TOKENS: usize = 3;
const MAX_CELL_TOKENS: usize = 20;

/// The cells under one of these headings are names. The first group says so outright.
const NAME_HEADINGS: [&[&str]; 2] = [
    &["name", "full name", "first name", "given name", "title"],
    &["service", "host", "server", "project", "person", "who", "team", "product", "tool", "company", "system"],
];
const SURNAME_HEADINGS: [&str; 3] = ["last name", "surname", "family name"];
/// A table of two columns is a list of keys and values if its second heading is one of these.
const VALUE_HEADINGS: [&str; 5] = ["value", "details", "detail", "info", "setting"];
/// The cells under one of these headings are other names for what the row is about.
const ALIAS_HEADINGS: [&str; 7] = ["email", "e-mail", "email address", "handle", "nickname", "alias", "username"];

#[derive(Default)]
pub(crate) struct Table {
    /// In lower case.
    pub headings: Vec<String>,
    layout: Layout,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    /// The cells of this column name the subjects of the rows.
    NamedBy(usize),
    /// The first cell of a row is a key of the note's topic, and the second is its value.
    KeysAndValues,
    /// The first cell is a part of each key, as `staging` is in `staging port`. If it is a name, it is the subject.
    Labelled,
    /// Nothing says what a row is about, so it gives no facts.
    #[default]
    Unknown,
}

impl Table {
    /// `rows` are its first rows. `is_in_note` is false for a spreadsheet, whose file name is no subject of its rows.
    pub(crate) fn new(headings: Vec<String>, rows: &[Vec<Token>], is_in_note: bool) -> Self {
        let layout = choose_layout(&headings, rows, is_in_note).unwrap_or_default();
        Self { headings, layout }
    }

    /// Each statement comes with the names in its cell.
    pub(crate) fn statements(&self, row: &[Token]) -> Vec<(Statement, Vec<Name>)> {
        let naming_column = if let Layout::NamedBy(column) = self.layout { column } else { 0 };
        let Some(label_cell) = cells(row).nth(naming_column).filter(|cell| is_label(cell)) else { return Vec::new() };
        let label = spell(label_cell);
        let row_name = match self.layout {
            Layout::NamedBy(_) | Layout::Labelled => self.name_of_row(row),
            Layout::KeysAndValues | Layout::Unknown => None,
        };

        let mut found = Vec::new();
        for (column, (cell, heading)) in cells(row).zip(&self.headings).enumerate() {
            let (subject, key) = match (&row_name, self.layout) {
                (Some(name), _) => (Subject::Named(name.clone(), true), heading.clone()),
                (None, Layout::KeysAndValues) => (Subject::Topic, label.clone()),
                (None, Layout::Labelled) if !heading.is_empty() => (Subject::Topic, format!("{label} {heading}")),
                (None, _) => continue,
            };
            // A key that starts with a date or a number is a measurement, and not an attribute.
            if column == naming_column || cell.len() > MAX_CELL_TOKENS || !key.starts_with(char::is_alphabetic) {
                continue;
            }
            let names = names::in_sentence(cell);
            for statement in fields::read_value(&subject, &key, cell, 0..cell.len(), &names) {
                found.push((statement, names.clone()));
            }
        }
        found
    }

    /// The mail addresses, handles and nicknames in a row, each with the name that it stands for.
    pub(crate) fn aliases(&self, row: &[Token]) -> Vec<(String, String)> {
        let Some(name) = self.name_of_row(row) else { return Vec::new() };
        let columns = cells(row).zip(&self.headings).filter(|(_, heading)| ALIAS_HEADINGS.contains(&heading.as_str()));
        let values = columns.flat_map(|(cell, _)| cell.split(|token| token.is_any(&[",", ";"])));
        let single_words = values.filter(|value| value.len() == 1 && value[0].has_content());
        single_words.map(|value| (spell(value), name.spelling.clone())).collect()
    }

    fn name_of_row(&self, row: &[Token]) -> Option<Name> {
        match self.layout {
            Layout::NamedBy(column) => {
                let cell = cells(row).nth(column)?;
                let mut name = written_as_name(cell).or_else(|| taken_as_name(cell))?;
                let mut columns = cells(row).zip(&self.headings);
                if let Some((surname, _)) = columns.find(|(_, heading)| SURNAME_HEADINGS.contains(&heading.as_str()))
                    && !name.spelling.contains(' ')
                {
                    name.spelling = format!("{} {}", name.spelling, spell(surname)).trim_end().to_owned();
                }
                Some(name)
            }
            Layout::Labelled => written_as_name(cells(row).next()?),
            Layout::KeysAndValues | Layout::Unknown => None,
        }
    }
}

fn choose_layout(headings: &[String], rows: &[Vec<Token>], is_in_note: bool) -> Option<Layout> {
    if matches!(headings, [_, second] if VALUE_HEADINGS.contains(&second.as_str()) || (second.is_empty() && is_in_note))
    {
        return Some(Layout::KeysAndValues);
    }
    let column_of =
        |column: usize| rows.iter().filter_map(move |row| cells(row).nth(column)).filter(|cell| !cell.is_empty());
    let are_mostly = |column: usize, test: &dyn Fn(&[Token]) -> bool| {
        2 * column_of(column).filter(|cell| test(cell)).count() > column_of(column).count()
    };
    let has_names = |column: usize| are_mostly(column, &|cell| written_as_name(cell).is_some());
    let has_labels = are_mostly(0, &|cell| cell.len() < MAX_LABEL_TOKENS && cell[0].kind != Kind::Number);
    let headed_as_names = NAME_HEADINGS.iter().find_map(|known| {
        headings.iter().position(|heading| {
            known.contains(&heading.as_str()) || heading.strip_suffix(" name").is_some_and(|noun| known.contains(&noun))
        })
    });
    let is_first_an_id = is_id_heading(headings.first()?) || are_mostly(0, &|cell| cell[0].kind == Kind::Number);

    let is_first_own_subject = is_in_note && !is_first_an_id && (has_labels || has_names(0));
    match headed_as_names {
        Some(column) if column == 0 || !is_first_own_subject || is_remark_heading(&headings[0]) => {
            Some(Layout::NamedBy(column))
        }
        _ if is_in_note && !is_first_an_id => Some(Layout::Labelled),
        _ => {
            let column = usize::from(is_id_heading(&headings[0]));
            (!headings.get(column)?.is_empty() && has_names(column)).then_some(Layout::NamedBy(column))
        }
    }
}

fn is_id_heading(heading: &str) -> bool {
    matches!(heading, "id" | "#" | "no" | "no." | "nr" | "number" | "key")
}

/// A column headed `Notes`, `Status` or `Details` describes its row, and names nothing.
fn is_remark_heading(heading: &str) -> bool {
    names::is_generic(heading) && !heading.is_empty()
}

fn cells<'r, 't>(row: &'r [Token<'t>]) -> impl Iterator<Item = &'r [Token<'t>]> {
    row.split(|token| token.kind == Kind::CellEnd)
}

fn is_label(cell: &[Token]) -> bool {
    (1..=MAX_NAME_TOKENS).contains(&cell.len()) && !cell[0].is_any(&["total", "totals", "sum", "average"])
}

/// The name that the whole cell is, if its spelling shows that it is one.
fn written_as_name(cell: &[Token]) -> Option<Name> {
    let name =
        names::in_sentence(cell).into_iter().find(|name| name.tokens.len() == cell.len() && !name.is_ordinary)?;
    (name.standing == Standing::Linked || cell[0].is_capitalised()).then_some(name)
}

/// Takes a cell of the naming column for a name, however it is spelled.
fn taken_as_name(cell: &[Token]) -> Option<Name> {
    let spelling = spell(cell);
    let can_be_name = cell.first()?.kind != Kind::Code && names::can_name(&spelling);
    can_be_name.then_some(Name { tokens: 0..0, spelling, standing: Standing::Passing, is_ordinary: false })
}
