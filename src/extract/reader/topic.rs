//! What a note is about, and the other names that it gives things.

use super::{Implied, Reader};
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
    formats::{self, prose::Part},
    model::{DocPath, Metadata},
};

impl Reader<'_> {
    pub(super) fn open_note(&mut self, part: &Part, path: &DocPath, metadata: &Metadata) {
        let file_name = formats::title_of(path);
        let record = Record::read(part, &metadata.title, &file_name);
        (self.is_record, self.title_kind) = (record.is_some(), marks::kind_named(&metadata.title));
        let titles = [metadata.title.trim_end_matches(':'), &file_name];
        let title = titles.into_iter().find(|title| !names::is_generic(title)).filter(|title| names::can_name(title));
        self.topic = record.as_ref().map(|record| record.name.clone()).or(title.map(str::to_owned));
        let Some(topic) = self.topic.clone() else { return };
        self.usages.note(&topic, Standing::Title);
        // Links go by the file's name, but `notes.md` is no alias of what it happens to be about.
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !"+#".contains(c), "");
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
            let is_closed = status.as_deref().is_some_and(|status| {
                ["supersed", "deprecated", "rejected"].iter().any(|word| status.starts_with(word))
            });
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
