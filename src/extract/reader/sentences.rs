//! Reads the sentences of a line or a row: their names, their statements and their quotes.

use std::{ops::Range, sync::Arc};

use super::{Implied, LONGEST_QUOTE, OPENING_SENTENCES, Reader, extent, names_in, place::Place, topic};
use crate::{
    extract::{
        digest::{Quote, Standing},
        prose::{
            clauses,
            lexicon::Class,
            names::{self, Name},
            statement::{Statement, Subject},
            tokens::{self, Kind, Token},
        },
        structure::fields,
    },
    formats::prose::{Block, Part},
    model::{NameKey, Voice, When, speakers},
};

impl Reader<'_> {
    /// Gives the first sentence that says something.
    pub(super) fn line(
        &mut self,
        part: &Part,
        line: &[Token],
        implied: Option<&Implied>,
        asserts: bool,
        elided: Option<&Subject>,
    ) -> Option<Arc<Quote>> {
        let is_property = fields::is_property(line);
        let whole = is_property.then_some(line);
        let mut first = None;
        for sentence in whole.into_iter().chain(tokens::sentences(line).filter(|_| !is_property)) {
            self.sentence_count += 1;
            let range = extent(part.text, sentence);
            let attribution = self.voices.of(&range);
            let (voice_of_rules, asserts) = (attribution.of_rules, asserts && attribution.is_stated);
            let is_spoken = attribution.is_stated && (part.speaker.is_some() || self.opens_speech(part, line));
            if range.len() > LONGEST_QUOTE {
                sentence.chunks(64).for_each(|stretch| self.links(stretch));
                continue;
            }
            let (mut names, kinds) = names_in(sentence, self.find_names);
            kinds.into_iter().for_each(|(name, kind)| self.usages.note(&name, Standing::Proper).kind = Some(kind));
            // In a record or in minutes, the capital of `Design ticket:` does not make `Design` a name.
            let is_occasion = self.is_record || !self.voices.attendees.people.is_empty();
            let field = fields::in_line(sentence, &names, is_occasion);
            let is_field = field.is_some();
            let mut said = field.unwrap_or_else(|| {
                if is_property { Vec::new() } else { clauses::statements(sentence, &names, elided) }
            });
            // A record's decision is read whole.
            said.retain(|statement| !(self.is_record && statement.predicate == "chosen option"));
            said.retain(|statement| asserts && (implied.is_some() || !matches!(statement.subject, Subject::Topic)));
            // The first word has its capital anyway. It was tried as a subject, and is no mention.
            names.retain(|name| !name.is_ordinary || name.tokens.start > 0);
            let is_outside_names = |at: &usize| !names.iter().any(|name| name.tokens.contains(at));
            let words =
                (0..sentence.len()).filter(is_outside_names).filter(|&at| sentence[at].kind == Kind::Word).count();
            let says_something = !said.is_empty() || (words > 0 && !is_property);
            let quote = says_something.then(|| self.quote(part, range, &names, !said.is_empty()));
            self.name(&names, quote.as_ref());
            let Some(quote) = quote else { continue };
            if asserts && !quote.voice.is_foreign() && clauses::is_assertion(sentence) {
                topic::aliases_in(sentence, &names).for_each(|(alias, name)| self.usages.alias(&alias, name));
            }
            said.into_iter().for_each(|statement| self.state(statement, &quote, voice_of_rules, implied, false));
            let content = sentence.iter().filter(|token| token.has_content() && token.kind != Kind::Url).count();
            self.mention_contacts(sentence, &quote);
            if is_spoken {
                self.note_said(&quote, content);
            }
            let is_bookkeeping = is_property || (is_field && self.is_record);
            if content >= 2 && !is_bookkeeping && !sentence.iter().any(|token| token.is_any(&["?", "{"])) {
                self.days.entry(self.when.date).or_default().push(quote.clone());
            }
            if content >= 2 && self.sentences.len() < 3 {
                let is_own = quote.voice == voice_of_rules;
                self.sentences.push(if is_own {
                    quote.clone()
                } else {
                    Arc::new(Quote { voice: voice_of_rules, ..Quote::clone(&quote) })
                });
            }
            if self.home.opening.len() < OPENING_SENTENCES && content >= 2 && !is_field {
                self.home.opening.push(quote.clone());
            }
            first = first
                .or(Some(quote).filter(|_| content >= 2 && !sentence.iter().any(|token| token.is_any(&["?", "{"]))));
        }
        first
    }

    pub(super) fn row(&mut self, part: &Part, block: &Block, tokens: &[Token], place: &Place) {
        if block.range.len() > LONGEST_QUOTE {
            return tokens.chunks(64).for_each(|stretch| self.links(stretch));
        }
        let implied = self.implied(place, block.depth);
        self.rows += 1;
        let mut said = place.table.statements(tokens);
        said.retain(|(statement, _)| implied.is_some() || !matches!(statement.subject, Subject::Topic));
        if said.is_empty() || !self.voices.of(&block.range).is_stated || place.is_hypothetical {
            return self.links(tokens);
        }
        let names: Vec<Name> = said.iter().flat_map(|(_, names)| names.iter().cloned()).collect();
        let quote = self.quote(part, block.range.clone(), &names, true);
        self.name(&names, Some(&quote));
        for (alias, name) in place.table.aliases(tokens) {
            self.usages.alias(&alias, &name);
        }
        said.into_iter().for_each(|(statement, _)| self.state(statement, &quote, quote.voice, implied.as_ref(), true));
    }

    pub(super) fn links(&mut self, tokens: &[Token]) {
        let mut names = names::in_sentence(tokens);
        names.retain(|name| name.standing == Standing::Linked);
        self.name(&names, None);
    }

    pub(super) fn name(&mut self, names: &[Name], quote: Option<&Arc<Quote>>) {
        for name in names {
            self.usages.mention(&name.spelling, name.standing, quote);
            self.home.links.extend((name.standing == Standing::Linked).then(|| NameKey::of(&name.spelling)));
        }
    }

    /// `voice_of_i` is whose word an `I` in the sentence is.
    pub(super) fn state(
        &mut self,
        mut statement: Statement,
        quote: &Arc<Quote>,
        voice_of_i: Voice,
        implied: Option<&Implied>,
        is_row: bool,
    ) {
        let is_implied = is_row || matches!(statement.subject, Subject::Topic);
        let (subject, standing) = match (&statement.subject, implied) {
            (Subject::Named(name, is_shown), _) => {
                (name.spelling.clone(), name.standing.max(if *is_shown { Standing::Party } else { Standing::Passing }))
            }
            (Subject::Speaker, _) => match (quote.by.as_deref(), voice_of_i) {
                (None, Voice::User) => (speakers::USER.to_owned(), Standing::Speaker),
                (None, _) | (_, Voice::Unsure) => return,
                (Some(speaker), _) => (speaker.to_owned(), Standing::Speaker),
            },
            (Subject::Topic, None) => return,
            (Subject::Topic, Some(Implied { name, qualifier })) => {
                // A label in minutes belongs to that meeting, and rules out nothing that another one says.
                if !self.voices.attendees.people.is_empty() && !statement.is_change {
                    statement.slot = None;
                }
                if let Some(qualifier) = qualifier {
                    statement.predicate = format!("{qualifier} {}", statement.predicate);
                    statement.slot = statement.slot.map(|_| statement.predicate.clone());
                }
                (name.clone(), Standing::Party)
            }
        };
        if voice_of_i == Voice::User || !subject.eq_ignore_ascii_case(speakers::USER) {
            self.usages.claim(&subject, standing, statement, quote, is_implied);
        }
    }

    pub(super) fn question(&self, part: &Part, tokens: &[Token]) -> Option<Arc<Quote>> {
        let words = tokens.get(if tokens.get(1)?.is_any(&[":"]) { 2 } else { 0 }..)?;
        // One in lower case, or about "you" or "this", was asked in passing.
        let is_passing =
            words.iter().any(|token| token.is_any(&["you", "your", "this", "these", "that", "their", "it"]))
                || words.get(1)?.is_any(&["about", "if"]);
        let opens = |first: &Token| {
            (first.is(Class::Auxiliary) || first.is_any(&["what", "why", "how", "when", "where", "who", "which"]))
                && (words.len() < tokens.len() || first.is_capitalised() && !is_passing)
        };
        let is_one = tokens::sentences(words).count() == 1
            && words.last()?.is_any(&["?"])
            && words.iter().filter(|token| token.has_content()).count() >= 2;
        (part.speaker.is_none() && is_one && opens(&words[0]) && words.len() <= 30)
            .then(|| self.quote(part, extent(part.text, words), &[], false))
    }

    pub(super) fn quote(&self, part: &Part, range: Range<usize>, names: &[Name], states_fact: bool) -> Arc<Quote> {
        Arc::new(self.quote_of(part, range, names, states_fact))
    }

    pub(super) fn quote_of(&self, part: &Part, range: Range<usize>, names: &[Name], states_fact: bool) -> Quote {
        let attribution = self.voices.of(&range);
        let When { date, precision } = self.when_at(range.start);
        Quote {
            lines: part.lines(&range),
            text: part.shown(range).into(),
            date,
            precision,
            states_fact,
            by: attribution.speaker.map(Into::into).or_else(|| self.by.clone()),
            voice: attribution.of_facts,
            turn: self.turn,
            names: names.iter().map(|name| NameKey::of(&name.spelling)).collect(),
            llm_wording: None,
        }
    }
}
