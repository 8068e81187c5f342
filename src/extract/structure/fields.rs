//! Reads the facts that a document states as fields: `Key: value`, `key:: value` and front matter.

use std::ops::Range;

use crate::{
    extract::{
        digest::{Shape, Standing},
        prose::{
            guards,
            lexicon::{Class, Form, Word},
            names::{self, Name},
            statement::{Object, Statement, Subject},
            tokens::{Kind, Token, spell},
        },
    },
    formats::prose::Field,
    model::ShortId,
};

/// A colon further into the line than this ends no key.
const MAX_LABEL_TOKENS: usize = 6;
const MAX_KEY_WORDS: usize = 4;
/// A key that follows a name, as in `Harbor port: 80`, needs this many bytes.
const SHORTEST_OWNED_KEY: usize = 3;
/// After a single colon, a longer value is a remark.
const MAX_VALUE_TOKENS: usize = 10;
const MAX_VALUE_BYTES: usize = 300;

/// A subject can have several values for each of these keys at once.
const MULTI_VALUED_KEYS: [&str; 10] = [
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
];

/// Reads a line such as `Owner: Imani`, `Harbor's port: 8080` or `status:: done`. It returns `None` if the line is not
/// a field. With `needs_proof`, a capital letter at the start of the line does not make a name.
pub(crate) fn in_line(line: &[Token], names: &[Name], needs_proof: bool) -> Option<Vec<Statement>> {
    let is_correction = matches!(line, [label, colon, ..] if label.is_any(&["correction"]) && colon.is_any(&[":"]));
    let start = if is_correction { 2 } else { 0 };
    let colon = start + line[start..].iter().take(MAX_LABEL_TOKENS + 1).position(|token| token.is_any(&[":", "::"]))?;
    let value = &line[colon + 1..];
    if value.first()?.is_attached {
        return None;
    }

    let is_property = line[colon].text == "::";
    let owner = if is_property { None } else { find_owner(line, start..colon, names) };
    let owner = owner.filter(|name| !needs_proof || name.standing > Standing::Passing || is_possessive(line, name));
    let key_start = match owner {
        Some(name) => name.tokens.end + usize::from(is_possessive(line, name)),
        None => start,
    };
    let key = &line[key_start..colon];
    if key.is_empty() || key.len() > MAX_KEY_WORDS || !key.iter().all(can_be_in_key) {
        return None;
    }
    // Prose has single colons too, but no double ones.
    if !is_property && (is_prose_key(key, owner) || is_prose_value(value)) {
        return None;
    }

    let subject = match owner {
        Some(name) => Subject::Named(name.clone(), !name.is_ordinary),
        None => Subject::Topic,
    };
    let mut statements = read_value(&subject, &spell(key), line, colon + 1..line.len(), names);
    for statement in &mut statements {
        statement.is_change |= is_correction;
    }
    Some(statements)
}

/// Whether the line is a property as Logseq and Dataview write them, `key:: value`, and so is not prose.
pub(crate) fn is_property(line: &[Token]) -> bool {
    line.iter().take(MAX_LABEL_TOKENS).any(|token| token.is_any(&["::"]))
}

/// Reads one entry of the front matter as attributes of the note's topic.
pub(crate) fn in_front_matter(field: &Field) -> Vec<Statement> {
    // The id in `replaces: f-17ab04e9` says nothing of the topic.
    let values = field.values.iter().filter(|value| ShortId::parse(value).is_none());
    let objects = values.filter_map(|value| front_matter_object(value)).collect();
    attributes(&Subject::Topic, &field.key, objects)
}

/// Finds the name that the words before the colon start with, such as `Harbor` in `Harbor's port: 8080`. A name that
/// is also an ordinary word counts only with `'s`.
fn find_owner<'n>(line: &[Token], label: Range<usize>, names: &'n [Name]) -> Option<&'n Name> {
    names.iter().find(|name| {
        let starts_label = name.tokens.start == label.start && name.tokens.end < label.end;
        starts_label && (!name.is_ordinary || is_possessive(line, name))
    })
}

fn is_possessive(line: &[Token], name: &Name) -> bool {
    line[name.tokens.end].lower == "'s"
}

fn can_be_in_key(token: &Token) -> bool {
    token.kind == Kind::Word && (token.has_content() || token.is_any(&["of", "by", "on", "in", "at", "to"]))
}

/// Whether the words before a single colon are prose or a title, and name no attribute.
fn is_prose_key(key: &[Token], owner: Option<&Name>) -> bool {
    let has_owner = owner.is_some();
    // `Imani said:` and `Run the tests:` introduce something.
    let introduces = key.iter().any(|token| token.is(Class::Reporting) && !token.word.has_form(Form::Base))
        || key.last().is_some_and(|last| last.word.has_form(Form::Third) && has_owner && last.is(Class::Naming))
        || key.first().is_some_and(|first| first.word.is_closed());
    let is_label = key.first().is_some_and(|first| first.is(Class::Label)) && (!has_owner || key.len() == 1);
    let is_title = key.iter().skip(1).filter(|token| token.is_capitalised()).count() > 1;
    if introduces || is_label || is_title {
        return true;
    }
    if !has_owner {
        return false;
    }
    let spelling = spell(key);
    !spelling.is_ascii() || spelling.len() < SHORTEST_OWNED_KEY
}

/// Whether the words after a single colon are a remark, a clause or an instruction.
fn is_prose_value(value: &[Token]) -> bool {
    let shows_clause = |token: &Token| {
        let is_auxiliary = token.is(Class::Auxiliary) && !token.is_any(&["may", "not"]);
        is_auxiliary || token.is_any(&["i", "we", "you", "it", "this"])
    };
    let is_instruction = value.len() > 2 && value[0].word.has_form(Form::Base) && !value[0].is(Class::Common);
    value.len() > MAX_VALUE_TOKENS || value.iter().any(shows_clause) || is_instruction
}

/// Returns `None` for a value that is too long, is markup or a template, or has something masked in it.
fn front_matter_object(value: &str) -> Option<Object> {
    if value.len() > MAX_VALUE_BYTES || value.contains(['{', '<', '\n']) || value.contains("[masked-") {
        return None;
    }
    let Some(target) = wikilink_target(value) else { return Some(Object::text(value)) };
    let name = Name { tokens: 0..0, spelling: target.to_owned(), standing: Standing::Linked, is_ordinary: false };
    Some(Object { name: Some(name), ..Object::text(target) })
}

/// Returns `Imani Roux` for `[[Imani Roux|Imani]]`. The value must be one link, to something that can be a name.
fn wikilink_target(value: &str) -> Option<&str> {
    let inner = value.strip_prefix("[[")?.strip_suffix("]]")?;
    if inner.contains('[') {
        return None;
    }
    inner.split('|').next().filter(|target| names::can_name(target))
}

/// Reads `tokens[range]` as the value of `key`. A list of names gives one statement for each name.
pub(super) fn read_value(
    subject: &Subject,
    key: &str,
    tokens: &[Token],
    mut range: Range<usize>,
    names: &[Name],
) -> Vec<Statement> {
    let punctuation = tokens[range.clone()].iter().rev().take_while(|token| token.is_any(&[".", ",", ";"])).count();
    range.end -= punctuation;
    let value = &tokens[range.clone()];
    if !is_stated(value) {
        return Vec::new();
    }

    // Both `now 19 March` and `19 March instead of 12 March` change the value to `19 March`.
    let mut is_change = false;
    if value.len() > 1 && value[0].is(Class::Change) {
        is_change = true;
        range.start += 1;
    }
    let introduces_old = |at: &usize| {
        let pairs = [["instead", "of"], ["rather", "than"], [",", "not"]];
        pairs.iter().any(|[first, second]| tokens[*at].is_any(&[first]) && tokens[at + 1].is_any(&[second]))
    };
    let is_cue = |at: &usize| tokens[*at].is(Class::Change) || tokens[*at].is_any(&["instead"]);
    let old_value = (range.start + 1..range.end.saturating_sub(2)).find(introduces_old);
    if let Some(end) = old_value.or(Some(range.end - 1).filter(|last| *last > range.start && is_cue(last))) {
        is_change = true;
        range.end = end;
    }

    let parts = names::listed(tokens, range.clone(), names).unwrap_or_else(|| vec![range]);
    let objects = parts.into_iter().map(|part| Object::of(tokens, part, names)).collect();
    let mut statements = attributes(subject, key, objects);
    for statement in &mut statements {
        statement.is_change = is_change;
    }
    statements
}

/// Whether a value asserts something, and is neither a placeholder nor too long.
fn is_stated(value: &[Token]) -> bool {
    let says_something = value
        .iter()
        .any(|token| matches!(token.kind, Kind::Word | Kind::Number | Kind::Code | Kind::Url | Kind::Link { .. }));
    says_something
        && guards::is_assertion(value)
        && !value.last().is_some_and(|last| last.is_any(&[":", "n/a", "todo"]))
        && spell(value).len() <= MAX_VALUE_BYTES
}

/// Makes a statement for each object. A key that only serves a tool's bookkeeping gives none.
fn attributes(subject: &Subject, key: &str, objects: Vec<Object>) -> Vec<Statement> {
    let key = key.to_lowercase();
    if Word::of(&key).is(Class::Bookkeeping) || key.starts_with("logseq.") {
        return Vec::new();
    }
    let predicate = key.replace(['_', '-'], " ");
    let is_only_value = objects.len() == 1;
    let statement = |object: Object| {
        let slot = (is_only_value && object.is_exclusive() && !MULTI_VALUED_KEYS.contains(&predicate.as_str()))
            .then(|| predicate.clone());
        Statement { slot, ..Statement::new(subject.clone(), predicate.clone(), object, Shape::Attribute) }
    };
    objects.into_iter().map(statement).collect()
}
