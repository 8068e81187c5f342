//! What a note is about, and the other names that it gives things.

use super::{Implied, Walker};
use crate::{
    extract::{
        digest::{Mark, MarkKind, Standing},
        prose::{
            lexicon::is_ordinary,
            marks,
            names::{self, Name},
            tokens::{Kind, Token, spell},
        },
        structure::{
            fields,
            records::{self, Record},
        },
    },
    formats::{self, prose::Part, terms},
    model::{DocPath, Metadata},
};

impl Walker<'_> {
    pub(super) fn open_note(&mut self, part: &Part, path: &DocPath, metadata: &Metadata) {
        let file_name = formats::title_of(path);
        let record = Record::read(part, &metadata.title, &file_name);
        (self.is_record, self.title_kind) = (record.is_some(), marks::kind_named(&metadata.title));
        let title = subject_of_note(path, &metadata.title, &file_name);
        let (title, abbreviation) = title.as_deref().map(without_abbreviation).unzip();
        self.topic = record.as_ref().map(|record| record.name.clone()).or(title.map(str::to_owned));
        let Some(topic) = self.topic.clone() else { return };
        self.usages.note(&topic, Standing::Title);
        let is_named_for_it =
            letters(&file_name) == letters(&topic) || !topic.to_lowercase().split(' ').any(is_ordinary);
        self.home.is_lasting = record.is_some() || (is_named_for_it && !self.when.is_stated());
        let without_article = topic.strip_prefix("The ").filter(|rest| rest.contains(' '));
        for alias in abbreviation.flatten().into_iter().chain(without_article) {
            self.usages.alias(alias, &topic);
        }
        // Links go by the file's name, but `notes.md` is no alias of what it happens to be about.
        let is_alias = |alias: &&String| {
            if **alias == file_name {
                record.is_some() || letters(alias) == letters(&topic)
            } else {
                names::can_name(alias)
            }
        };
        metadata.aliases.iter().filter(is_alias).for_each(|alias| self.usages.alias(alias, &topic));
        if let Some(short) =
            record.as_ref().map(|_| records::without_number(&topic)).filter(|short| short.contains(' '))
        {
            self.usages.alias(short, &topic);
        }
        record.iter().filter_map(|_| records::id_of(&topic)).for_each(|id| self.usages.alias(id, &topic));
        if let Some(record) = &record {
            let status = record.status(part);
            let is_closed = status.as_deref().is_some_and(|status| !records::stands(status));
            let quote = record
                .decision()
                .map(|range| self.quote(part, range, &[], true))
                .filter(|quote| !quote.voice.is_surely_foreign());
            let mark =
                quote.map(|quote| Mark::plain(MarkKind::Decision, &topic, quote, self.usages.project.as_deref()));
            self.marks.extend(mark.map(|mark| Mark {
                record: Some((topic.as_str().into(), status.map(Into::into))),
                is_closed,
                ..mark
            }));
        }
        let stated = part
            .fields
            .iter()
            .flat_map(|field| fields::in_front_matter(field).into_iter().map(|said| (said, field.range.clone())));
        let implied = Implied { name: topic, qualifier: None };
        for (statement, range) in stated.chain(record.into_iter().flat_map(|record| record.statements)) {
            let names: Vec<Name> = statement.object.name.iter().cloned().collect();
            let quote = self.quote(part, range, &names, true);
            names.iter().for_each(|name| self.usages.mention(&name.spelling, name.standing, Some(&quote)));
            self.state(statement, &quote, quote.voice, Some(&implied), false);
        }
    }
}

/// A note is about its title, or else its file's name. A folder's own note is about the folder, unless its title is of
/// something else.
fn subject_of_note(path: &DocPath, title: &str, file_name: &str) -> Option<String> {
    let title = title.trim_end_matches(':');
    let can_name = |name: &str| !names::is_generic(name) && names::can_name(without_abbreviation(name).0);
    if let Some(folder) = formats::folder_described_by(path)
        && can_name(&folder)
        && letters(title) != letters(&folder)
        && (!can_name(title) || terms::contains_phrase(title, &folder))
    {
        return Some(folder);
    }
    let name = [title, file_name].into_iter().find(|name| !names::is_generic(name))?;
    can_name(name).then(|| name.to_owned())
}

/// Parts a title such as `Conflict-free Replicated Data Type (CRDT)` into the name and its abbreviation.
fn without_abbreviation(title: &str) -> (&str, Option<&str>) {
    let Some((name, short)) = title.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) else {
        return (title, None);
    };
    let mut letters = name.chars().flat_map(char::to_uppercase);
    let is_made_of_them = short.chars().filter(|c| c.is_uppercase()).all(|c| letters.any(|letter| letter == c));
    let is_abbreviation = is_made_of_them && short.matches(char::is_uppercase).count() > 1 && !short.contains(' ');
    if is_abbreviation { (name, Some(short)) } else { (title, None) }
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !"+#".contains(c), "")
}

/// `Harbor (also harbor-api)`, `Robert, also known as Bob`.
pub(super) fn aliases_in<'n>(tokens: &[Token], names: &'n [Name]) -> impl Iterator<Item = (String, &'n str)> {
    names.iter().filter_map(|name| {
        let (open, rest) = tokens[name.tokens.end..].split_first().filter(|(open, _)| open.is_any(&["(", ","]))?;
        let cue = rest
            .iter()
            .take_while(|token| token.is_any(&["also", "aka", "a.k.a", ".", "known", "called", "as", "formerly"]))
            .count();
        let is_explicit = rest[..cue].iter().any(|token| token.is_any(&["aka", "a.k.a", "known", "called"]));
        let length = rest[cue..].iter().position(|token| token.is_any(&[")", ",", "."])).unwrap_or(rest.len() - cue);
        let alias = &rest[cue..cue + length];
        let start = name.tokens.end + 1 + cue;
        let other =
            names.iter().find(|other| other.tokens == (start..start + length)).map(|other| other.spelling.clone());
        let other = other.or_else(|| {
            matches!(alias, [word] if word.has_content() && !is_ordinary(&word.lower) && word.kind != Kind::Url)
                .then(|| spell(alias))
        })?;
        let is_cued =
            is_explicit || (open.text == "(" && rest[..cue].iter().any(|token| token.is_any(&["also", "formerly"])));
        (is_cued && !name.is_ordinary).then_some((other, name.spelling.as_str()))
    })
}
