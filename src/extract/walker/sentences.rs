//! Reads the sentences of a line or a row: their names, their statements and their quotes.

use std::{ops::Range, sync::Arc};

use super::{Implied, LONGEST_QUOTE, OPENING_SENTENCES, Walker, extent, names_in, place::Place, topic};
use crate::{
    extract::{
        digest::{MarkKind, Matter, Quote, Shape, Standing},
        prose::{
            clauses::{self, Clause},
            guards,
            lexicon::Class,
            names::{self, Name},
            statement::{Statement, Subject},
            tokens::{self, Kind, Token},
        },
        structure::fields,
    },
    formats::prose::{Block, Part},
    model::{NameKey, NameKind, Voice, When, speakers},
};

/// Where a line stands.
pub(super) struct LineContext<'a> {
    pub implied: Option<&'a Implied>,
    /// It is false for a task, and under a heading such as `Options`.
    pub asserts: bool,
    /// It is among the first lines of a note, which may leave out their subject.
    pub may_define: bool,
    /// The tokens of the marks that labels have made of it, each with its index.
    pub labelled: &'a [(Range<usize>, usize)],
    pub place: &'a Place,
}

/// One sentence, with all that is needed to tell what its clauses are about.
pub(super) struct Sentence<'a> {
    pub part: &'a Part<'a>,
    pub tokens: &'a [Token<'a>],
    pub names: Vec<Name>,
    /// The kinds that the models give its names.
    pub kinds: Vec<(String, NameKind)>,
    pub implied: Option<&'a Implied>,
    pub may_define: bool,
    /// Whose word an `I` or a rule in it is.
    pub voice_of_rules: Voice,
}

impl Sentence<'_> {
    /// The matter of a clause that states no fact. It may be about its writer, so it has the voice of an `I`.
    fn bare_matter(&self, clause: &Clause, quote: &Arc<Quote>) -> Matter {
        let quote = Arc::new(Quote { voice: self.voice_of_rules, ..Quote::clone(quote) });
        Matter::of_clause(self.tokens, &self.names, clause, quote)
    }

    pub(super) fn has_kind(&self, name: &Name) -> bool {
        self.kinds.iter().any(|(spelling, _)| *spelling == name.spelling)
    }

    pub(super) fn is_person(&self, name: &Name) -> bool {
        self.kinds.iter().any(|(spelling, kind)| *kind == NameKind::Person && *spelling == name.spelling)
    }
}

impl Walker<'_> {
    /// Gives the first sentence that says something.
    pub(super) fn line(&mut self, part: &Part, line: &[Token], context: &LineContext) -> Option<Arc<Quote>> {
        let is_property = fields::is_property(line);
        let whole = is_property.then_some(line);
        let mut first = None;
        let mut end = 0;
        for sentence in whole.into_iter().chain(tokens::sentences(line).filter(|_| !is_property)) {
            self.sentence_count += 1;
            let label = context.labelled.iter().find(|(tokens, _)| tokens.contains(&end)).map(|(_, mark)| *mark);
            end += sentence.len();
            let range = extent(part.text, sentence);
            let attribution = self.voices.of(&range);
            let voice_of_rules = attribution.of_rules;
            let asserts = context.asserts && attribution.is_stated;
            let is_spoken = attribution.is_stated && (part.speaker.is_some() || self.opens_speech(part, line));
            if range.len() > LONGEST_QUOTE {
                sentence.chunks(64).for_each(|stretch| self.links(stretch));
                continue;
            }
            let (mut names, mut kinds) = names_in(sentence, self.find_names);
            for (name, kind) in &kinds {
                self.usages.note(name, Standing::Proper).kind = Some(*kind);
            }
            let (said, is_field) = self.fields_of(sentence, &names, context.implied, asserts);

            let is_task = label.is_some_and(|mark| self.marks[mark].kind >= MarkKind::Task);
            let is_prose = asserts && said.is_empty() && !is_property && !is_task;
            let mut read = self
                .read_sentence
                .filter(|_| is_prose)
                .map(|reader| clauses::read(sentence, reader))
                .unwrap_or_default();
            if part.speaker.is_some() && voice_of_rules == Voice::Person {
                read.keep_own_news(sentence);
            }
            names::doubt_first_word(&mut names, sentence, &read);
            let relatives = names::add_relatives(&mut names, sentence);
            for (name, kind) in names::add_read(&mut names, sentence, &read.names).into_iter().chain(relatives) {
                self.usages.note(&name, Standing::Passing).kind.get_or_insert(kind);
                kinds.push((name, kind));
            }

            // The first word has its capital anyway. It may be a subject, but is no mention.
            let mentioned: Vec<Name> =
                names.iter().filter(|name| !name.is_ordinary || name.tokens.start > 0).cloned().collect();
            let is_outside_names = |at: &usize| !mentioned.iter().any(|name| name.tokens.contains(at));
            let has_words = (0..sentence.len()).filter(is_outside_names).any(|at| sentence[at].kind == Kind::Word);
            let states_something = !said.is_empty() || !read.clauses.is_empty();
            let says_something = states_something || (has_words && !is_property);
            let quote = says_something.then(|| self.quote(part, range, &mentioned, states_something));
            self.name(&mentioned, quote.as_ref());
            let Some(quote) = quote else { continue };
            if asserts && !quote.voice.is_foreign() && guards::is_assertion(sentence) {
                topic::aliases_in(sentence, &mentioned).for_each(|(alias, name)| self.usages.alias(&alias, name));
            }

            let LineContext { implied, may_define, .. } = *context;
            let whole =
                Sentence { part, tokens: sentence, names: mentioned, kinds, implied, may_define, voice_of_rules };
            self.state_fields(&whole, said, &quote);
            for clause in &read.clauses {
                self.take_clause(&whole, clause, &quote, label, context.place);
            }
            for clause in read.doubtful.iter().filter(|_| label.is_none()) {
                self.add_matter(Matter { is_doubtful: true, ..whole.bare_matter(clause, &quote) }, part);
            }
            self.note_people(&whole);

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
                self.telling_words += content
                    - sentence.iter().filter(|word| word.has_content() && word.is(Class::Feeling)).count().min(content);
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
        for (statement, _) in said {
            self.state(statement, &quote, quote.voice, implied.as_ref(), true);
        }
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

    /// Returns the statements of a sentence that is a field, and whether it is one.
    fn fields_of(
        &self,
        sentence: &[Token],
        names: &[Name],
        implied: Option<&Implied>,
        asserts: bool,
    ) -> (Vec<Statement>, bool) {
        // In a record or in minutes, the capital of `Design ticket:` does not make `Design` a name.
        let is_occasion = self.is_record || !self.voices.attendees.people.is_empty();
        let Some(mut said) = fields::in_line(sentence, names, is_occasion) else { return (Vec::new(), false) };
        // In minutes, `net: drop the timeout #412` is the title of an issue on the agenda.
        let ends_with_issue =
            sentence.last().is_some_and(|last| last.text.trim_start_matches('#').parse::<u32>().is_ok());
        let is_meeting = !self.voices.attendees.people.is_empty();
        let may_be_title = is_meeting || (is_occasion && sentence[0].text.starts_with(char::is_lowercase));
        said.retain(|_| !(may_be_title && ends_with_issue && sentence.len() > 4));
        // `Upkeep: nothing new` only says that there was no news that day.
        let value = sentence.iter().skip_while(|token| !token.is_any(&[":"])).nth(1);
        said.retain(|_| !(is_meeting && value.is_some_and(|first| first.is_any(&["no", "nothing", "none"]))));
        // A record's decision is read whole.
        said.retain(|statement| !(self.is_record && statement.predicate == "chosen option"));
        said.retain(|statement| asserts && (implied.is_some() || !matches!(statement.subject, Subject::Topic)));
        (said, true)
    }

    /// A field with one value is also a matter, so that a later sentence can change it.
    fn state_fields(&mut self, sentence: &Sentence, said: Vec<Statement>, quote: &Arc<Quote>) {
        let colon = sentence.tokens.iter().rposition(|token| token.is_any(&[":", "::"]));
        let colon = colon.filter(|_| matches!(&said[..], [only] if only.slot.is_some()));
        for statement in said {
            let matter = colon.map(|_| self.matters.len() as u32);
            let filed_under =
                self.state(Statement { matter, ..statement }, quote, sentence.voice_of_rules, sentence.implied, false);
            if let Some(colon) = colon.filter(|_| filed_under.is_some()) {
                let matter = Matter::of_field(sentence.tokens, colon, quote.clone());
                self.add_matter(Matter { filed_under, named_subject: filed_under, ..matter }, sentence.part);
            }
        }
    }

    /// Records a clause as facts, as a mark, or as both. `label` is the mark that a label has made of its sentence.
    fn take_clause(
        &mut self,
        sentence: &Sentence,
        clause: &Clause,
        quote: &Arc<Quote>,
        label: Option<usize>,
        place: &Place,
    ) {
        let index = self.matters.len() as u32;
        let is_marked = label.is_none() && self.mark_clause(sentence, clause, place, index);
        let as_fact = self.state_clause(sentence, clause, quote);
        let bare = || sentence.bare_matter(clause, quote);

        // The clause tells more of a labelled line than its words alone do, such as what it replaces.
        if let Some(known) =
            label.and_then(|mark| self.marks[mark].matter).map(|index| &mut self.matters[index as usize])
            && known.old_terms.is_empty()
            && (clause.extent.start == 0 || clause.old.is_some())
            && known.quote.text.contains(&*quote.text)
        {
            let read = bare();
            // The reader may have taken the label for a word of the clause.
            let terms = read.terms.iter().copied().filter(|term| known.terms.contains(term)).collect();
            let Matter { kind, moment, is_of_meeting, .. } = *known;
            *known = Matter { kind, moment, is_of_meeting, terms, quote: known.quote.clone(), ..read };
        }
        // A clause whose subject is unclear gives no fact, but may still end an earlier one.
        let counts = is_marked || label.is_none();
        if let Some(mut matter) = as_fact.or_else(|| counts.then(bare)) {
            if let Some(mark) = self.marks.last().filter(|_| is_marked) {
                matter.quote = mark.quote.clone();
            }
            self.add_matter(matter, sentence.part);
        }
    }

    /// `voice_of_i` is whose word an `I` in the sentence is. It returns the name that the statement is filed under.
    pub(super) fn state(
        &mut self,
        mut statement: Statement,
        quote: &Arc<Quote>,
        voice_of_i: Voice,
        implied: Option<&Implied>,
        is_row: bool,
    ) -> Option<NameKey> {
        let is_implied = is_row || matches!(statement.subject, Subject::Topic);
        let (subject, standing) = match (&statement.subject, implied) {
            (Subject::Named(name, is_shown), _) => {
                (name.spelling.clone(), name.standing.max(if *is_shown { Standing::Party } else { Standing::Passing }))
            }
            (Subject::Speaker, _) => match (quote.by.as_deref(), voice_of_i) {
                (None, Voice::User) => (speakers::USER.to_owned(), Standing::Speaker),
                (None, _) | (_, Voice::Unsure) => return None,
                (Some(speaker), _) => (speaker.to_owned(), Standing::Speaker),
            },
            (Subject::Topic, None) => return None,
            (Subject::Topic, Some(Implied { name, qualifier })) => {
                // A label in minutes belongs to that meeting, and rules out nothing that another one says.
                if !self.voices.attendees.people.is_empty() && !statement.is_change {
                    statement.slot = None;
                }
                if let Some(qualifier) = qualifier.as_ref().filter(|_| statement.shape == Shape::Attribute) {
                    statement.predicate = format!("{qualifier} {}", statement.predicate);
                    statement.slot = statement.slot.map(|_| statement.predicate.clone());
                }
                (name.clone(), Standing::Party)
            }
        };
        if voice_of_i != Voice::User && subject.eq_ignore_ascii_case(speakers::USER) {
            return None;
        }
        self.usages.claim(&subject, standing, statement, quote, is_implied)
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
