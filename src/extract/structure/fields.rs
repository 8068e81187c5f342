//! Facts that structure states: `Key: value`, `key:: value`, front matter and tables.

use std::ops::Range;

use crate::{
    extract::{
        digest::{Shape, Standing},
        prose::{
            clauses,
            lexicon::{Class, Form, Word},
            names::{self, Name},
            objects,
            statement::{Object, Statement, Subject},
            tokens::{Kind, Token, spell},
        },
    },
    formats::prose::Field,
};

const KEY_TOKENS: usize = 6;
/// After a single colon, a longer value is a remark.
const VALUE_TOKENS: usize = 10;
const LONGEST_VALUE: usize = 300;

/// Whether the line is a property of Logseq's or Dataview's, and so no prose.
pub(crate) fn is_property(line: &[Token]) -> bool {
    line.iter().take(KEY_TOKENS).any(|token| token.is_any(&["::"]))
}

/// `None` if the line is not a field.
pub(crate) fn in_line(line: &[Token], names: &[Name]) -> Option<Vec<Statement>> {
    let is_correction = matches!(line, [label, colon, ..] if label.is_any(&["correction"]) && colon.is_any(&[":"]));
    let start = if is_correction { 2 } else { 0 };
    let colon = start + line[start..].iter().take(KEY_TOKENS + 1).position(|token| token.is_any(&[":", "::"]))?;
    let (is_property, value) = (
        line[colon].text == "::",
        line.get(colon + 1..).filter(|value| value.first().is_some_and(|first| !first.is_attached))?,
    );
    let owner = names.iter().find(|name| {
        name.tokens.start == start
            && name.tokens.end < colon
            && (!name.is_ordinary || line[name.tokens.end].lower == "'s")
            && !is_property
    });
    let key =
        &line[owner.map_or(start, |name| name.tokens.end + usize::from(line[name.tokens.end].lower == "'s"))..colon];
    let is_noun = |token: &Token| {
        token.kind == Kind::Word && (token.has_content() || token.is_any(&["of", "by", "on", "in", "at", "to"]))
    };
    let is_clause = |tokens: &[Token]| {
        tokens.iter().any(|token| {
            token.is(Class::Auxiliary) && !token.is_any(&["may", "not"])
                || token.is_any(&["i", "we", "you", "it", "this"])
        })
    };
    // `Imani said:` and `Run the tests:` introduce something.
    let introduces = key.iter().any(|token| token.is(Class::Reporting) && !token.word.has_form(Form::Base))
        || key.last().is_some_and(|last| last.word.has_form(Form::Third) && owner.is_some() && last.is(Class::Naming))
        || key.first().is_some_and(|first| first.word.is_closed());
    let is_label =
        key.first().is_some_and(|first| first.is(Class::Label)) && (owner.is_none() || key.len() == 1) && !is_property;
    if key.is_empty() || key.len() > 4 || !key.iter().all(is_noun) || (introduces && !is_property) || is_label {
        return None;
    }
    let is_remark = (value.len() > 2 && value[0].word.has_form(Form::Base) && !value[0].is(Class::Common))
        || (owner.is_some() && (!spell(key).is_ascii() || spell(key).len() < 3));
    if !is_property
        && (value.len() > VALUE_TOKENS
            || is_clause(value)
            || is_remark
            || key.iter().skip(1).filter(|token| token.is_capitalised()).count() > 1)
    {
        return None;
    }
    let subject = owner.map_or(Subject::Topic, |name| Subject::Named(name.clone(), !name.is_ordinary));
    let mut said = valued(subject, &spell(key), line, colon + 1..line.len(), names);
    said.iter_mut().for_each(|statement| statement.is_change |= is_correction);
    Some(said)
}

pub(crate) fn in_front_matter(field: &Field) -> Vec<Statement> {
    let object = |value: &String| {
        let linked =
            value.strip_prefix("[[").and_then(|value| value.strip_suffix("]]")).filter(|inner| !inner.contains('['));
        let target = linked.and_then(|inner| inner.split('|').next()).filter(|target| names::can_name(target));
        let name = target.map(|target| Name {
            tokens: 0..0,
            spelling: target.to_owned(),
            standing: Standing::Linked,
            is_ordinary: false,
        });
        let is_stated =
            value.len() <= LONGEST_VALUE && !value.contains(['{', '<', '\n']) && !value.contains("[masked-");
        is_stated.then(|| Object { name, ..Object::text(target.unwrap_or(value)) })
    };
    attributes(&Subject::Topic, &field.key, field.values.iter().filter_map(object).collect())
}

/// A row under the heading row `head`. Its first cell is the subject if that is a name, and else a part of the key.
pub(crate) fn in_row(head: &[String], row: &[Token]) -> Vec<(Statement, Vec<Name>)> {
    const NAMING: [&str; 12] = [
        "name", "service", "host", "server", "project", "person", "who", "team", "product", "tool", "company", "system",
    ];
    const PAIRS: [&str; 6] = ["", "value", "details", "detail", "info", "setting"];
    let mut cells = row.split(|token| token.kind == Kind::CellEnd);
    let Some((first, first_head)) =
        cells.next().filter(|cell| (1..=KEY_TOKENS).contains(&cell.len())).zip(head.first())
    else {
        return Vec::new();
    };
    let (label, is_pairs) = (spell(first), head.len() == 2 && PAIRS.contains(&head[1].as_str()));
    if first[0].is_any(&["total", "totals", "sum", "average"]) {
        return Vec::new();
    }
    let whole =
        names::in_sentence(first).into_iter().find(|name| name.tokens.len() == first.len() && !name.is_ordinary);
    let by_heading = (NAMING.contains(&first_head.as_str()) && names::can_name(&label) && first[0].kind != Kind::Code)
        .then(|| Name { tokens: 0..0, spelling: label.clone(), standing: Standing::Passing, is_ordinary: false });
    let subject = whole
        .filter(|name| name.standing == Standing::Linked || first[0].is_capitalised())
        .or(by_heading)
        .filter(|_| !is_pairs);
    let mut found = Vec::new();
    for (cell, column) in cells.zip(&head[1..]).filter(|(cell, _)| cell.len() <= 2 * VALUE_TOKENS) {
        let (subject, key) = match &subject {
            Some(name) => (Subject::Named(name.clone(), true), column.clone()),
            None if is_pairs => (Subject::Topic, label.clone()),
            None => (Subject::Topic, format!("{label} {column}")),
        };
        let names = names::in_sentence(cell);
        // A row that starts with a date or a number is a measurement, and no attribute.
        if key.starts_with(char::is_alphabetic) && (is_pairs || !column.is_empty()) {
            found.extend(
                valued(subject, &key, cell, 0..cell.len(), &names)
                    .into_iter()
                    .map(|statement| (statement, names.clone())),
            );
        }
    }
    found
}

fn valued(subject: Subject, key: &str, tokens: &[Token], mut range: Range<usize>, names: &[Name]) -> Vec<Statement> {
    range.end -= tokens[range.clone()].iter().rev().take_while(|token| token.is_any(&[".", ",", ";"])).count();
    let value = &tokens[range.clone()];
    let says_something = value
        .iter()
        .any(|token| matches!(token.kind, Kind::Word | Kind::Number | Kind::Code | Kind::Url | Kind::Link { .. }));
    if !says_something
        || !clauses::is_assertion(value)
        || value.last().is_some_and(|last| last.is_any(&[":", "n/a", "todo"]))
        || spell(value).len() > LONGEST_VALUE
    {
        return Vec::new();
    }
    // `now 19 March` and `19 March instead of 12 March`.
    let is_now = value.len() > 1 && value[0].is(Class::Change);
    range.start += usize::from(is_now);
    let changed = objects::read_value(&tokens[..range.end], range.start).filter(|complement| complement.is_change);
    let range = changed.as_ref().map_or(range, |complement| complement.object.clone());
    let parts = objects::listed_names(tokens, range.clone(), names).unwrap_or_else(|| vec![range]);
    let mut said = attributes(&subject, key, parts.into_iter().map(|part| Object::of(tokens, part, names)).collect());
    said.iter_mut().for_each(|statement| statement.is_change = is_now || changed.is_some());
    said
}

fn attributes(subject: &Subject, key: &str, objects: Vec<Object>) -> Vec<Statement> {
    let key = key.to_lowercase();
    if Word::of(&key).is(Class::Bookkeeping) || key.starts_with("logseq.") {
        return Vec::new();
    }
    let (predicate, count) = (key.replace(['_', '-'], " "), objects.len());
    // Two descriptions of a thing can both be right, and so can two addresses.
    let is_open = |object: &Object| {
        object.text.contains("://")
            || object.text.split(' ').count() > 6
            || [
                "description",
                "type",
                "category",
                "attendees",
                "participants",
                "present",
                "absent",
                "guests",
                "facilitator",
                "scribe",
            ]
            .contains(&predicate.as_str())
    };
    let statement = |object: Object| {
        let slot = (count == 1 && !is_open(&object)).then(|| predicate.clone());
        Statement { slot, ..Statement::new(subject.clone(), predicate.clone(), object, Shape::Attribute) }
    };
    objects.into_iter().map(statement).collect()
}
