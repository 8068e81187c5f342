//! Finds the marks of a document, each with its voice, and notes where a conversation stands.

use std::{ops::Range, sync::Arc};

use jiff::{Timestamp, civil::date};

use super::{LONGEST_QUOTE, Place, Walker, extent, sentences::Sentence};
use crate::{
    extract::{
        digest::{ConversationEnds, Mark, MarkKind, Matter, Quote},
        prose::{
            clauses::{self, Clause},
            lexicon::Class,
            marks,
            names::{self, Name},
            statement::Subject,
            subjects::{self, Referent},
            tokens::{Kind, Token, spell},
        },
    },
    formats::prose::{Block, Part, Role},
    model::{ClauseKind, Voice},
};

/// In a note on some subject, advice to any reader looks like a rule. So the reader must be this sure of one, in percent.
const LEAST_PERCENT_IN_ARTICLE: u8 = 90;
const SECONDS_A_DAY: i64 = 86_400;

impl Walker<'_> {
    /// Records the marks that a label, a checkbox or a heading makes of a line. Returns the tokens of each, with its index.
    pub(super) fn mark_labelled(
        &mut self,
        part: &Part,
        block: &Block,
        line: &[Token],
        is_first: bool,
        place: &mut Place,
    ) -> Vec<(Range<usize>, usize)> {
        place.list_kind = place.list_kind.filter(|(_, depth)| block.depth > *depth || !is_first);
        let by_heading = place.headings.last().map_or(self.title_kind, |(_, heading)| marks::kind_named(heading));
        let given = match block.role {
            Role::Task { is_done } => {
                let is_next_step = !is_done && by_heading.is_some_and(|(kind, _)| kind == MarkKind::NextStep);
                Some((if is_next_step { MarkKind::NextStep } else { MarkKind::Task }, is_done))
            }
            _ if let Some((kind, depth)) = place.list_kind => Some(kind).filter(|_| block.depth == depth + 1),
            _ => by_heading.filter(|(kind, _)| block.depth == 1 || (block.depth == 0 && *kind != MarkKind::Task)),
        };
        let ends_link = |last: &Token| part.text[last.range.clone()].ends_with(')');
        let is_title =
            |last: &Token| last.is_any(&[":"]) || (block.depth == 0 && last.kind == Kind::Word && !ends_link(last));
        if line.len() <= 4 && line.last().is_some_and(is_title) {
            place.list_kind = marks::kind_named(&spell(line)).map(|kind| (kind, block.depth)).or(place.list_kind);
        }
        if place.is_hypothetical || self.is_record {
            return Vec::new();
        }

        let mut marked = Vec::new();
        for found in marks::in_line(line, given.filter(|_| is_first)) {
            let tokens = &line[found.tokens.clone()];
            let Some(quote) = self.quote_of_mark(part, tokens, &names::in_sentence(tokens)) else { continue };
            let body = &line[found.body..found.tokens.end];
            let mut mark = self.new_mark(found.kind, body, quote.clone(), place);
            mark.is_closed = found.is_closed;
            if let Some(kind) = mark.clause_kind() {
                let vector = self.read_sentence.and_then(|reader| clauses::vector_of(body, reader));
                mark.matter = Some(self.add_matter(Matter { vector, ..Matter::of_labelled(body, kind, quote) }, part));
            }
            marked.push((found.tokens, self.marks.len()));
            self.marks.push(mark);
        }
        marked
    }

    /// Records the rule, decision, lesson or task that a clause states, if it states one. Returns whether it did.
    /// `matter` is the index that the clause's matter will have.
    pub(super) fn mark_clause(&mut self, sentence: &Sentence, clause: &Clause, place: &Place, matter: u32) -> bool {
        // `Never cache the token` tells what a commit does, and is no rule.
        if self.is_history || self.is_record || !names_something(sentence.tokens, clause) {
            return false;
        }
        // In a project the request is a job, which no agent is to take up again. Elsewhere it often has the reason.
        let words =
            if self.usages.project.is_some() { without_request(sentence.tokens, clause) } else { sentence.tokens };
        let Some(quote) = self.quote_of_mark(sentence.part, words, &sentence.names) else { return false };
        let phrase = subjects::of(sentence.tokens, clause.subject.clone(), &sentence.names);
        let person = phrase.as_ref().filter(|phrase| phrase.attribute.is_none()).and_then(|phrase| {
            match (&phrase.referent, self.resolve(sentence, clause, phrase, &quote).map(|resolved| resolved.subject)) {
                (Referent::Named(name), _) if !sentence.is_person(name) => None,
                (Referent::Named(_) | Referent::Person, Some(Subject::Named(name, _))) => Some(name.spelling),
                (Referent::Person, _) => Some(sentence.implied.map_or("someone", |implied| &implied.name).to_owned()),
                _ => None,
            }
        });
        let is_ours = phrase.is_none_or(|phrase| {
            phrase.attribute.is_none()
                && matches!(phrase.referent, Referent::Speaker | Referent::Group | Referent::Dropped)
        });
        let is_absolute =
            sentence.tokens[clause.verb.clone()].iter().any(|token| token.is_any(&["never", "always", "ever"]));
        let is_personal = clause.subject.clone().is_some_and(|subject| sentence.tokens[subject.start].is_any(&["i"]));
        let is_in_prompt = quote.turn.is_some() && self.usages.project.is_some();
        let kind = match clause.kind {
            // What another person prefers is a fact about them.
            ClauseKind::Rule if person.is_some() => return false,
            ClauseKind::Rule if is_absolute && !is_personal => MarkKind::Lesson,
            ClauseKind::Rule => MarkKind::Preference,
            // What a prompt says is wrong now is the work at hand. A lesson tells what the cause was.
            ClauseKind::Lesson if is_in_prompt && !clause.is_past(sentence.tokens) => return false,
            ClauseKind::Lesson => MarkKind::Lesson,
            ClauseKind::Decision => MarkKind::Decision,
            ClauseKind::Change if is_ours && clause.old.is_some() && !is_personal => MarkKind::Decision,
            ClauseKind::Task => MarkKind::Task,
            // Outside a project, what was done is mostly a chore.
            ClauseKind::Done if self.usages.project.is_some() => MarkKind::Milestone,
            ClauseKind::Fact | ClauseKind::Change | ClauseKind::Event | ClauseKind::Done => return false,
        };
        // A sentence is one item, and what lasts matters more than what was finished.
        let of_same_sentence = self
            .marks
            .last()
            .filter(|last| quote.text.starts_with(&*last.quote.text) && last.quote.lines.0 == quote.lines.0);
        match of_same_sentence {
            Some(last) if last.kind == MarkKind::Milestone && !last.is_explicit => drop(self.marks.pop()),
            Some(_) => return false,
            None => {}
        }

        // In minutes, a rule with no speaker may be anyone's. In an article, it may be advice to anybody.
        let is_spoken = self.voices.is_spoken(sentence.tokens[0].range.start);
        let is_doubtful = (!self.voices.attendees.people.is_empty() && !is_spoken)
            || (self.is_about_a_subject(&quote) && clause.percent < LEAST_PERCENT_IN_ARTICLE);
        let is_unsure = is_doubtful && kind <= MarkKind::Lesson && quote.voice == Voice::User;
        let quote = if is_unsure { Arc::new(Quote { voice: Voice::Unsure, ..Quote::clone(&quote) }) } else { quote };
        let mut mark = self.new_mark(kind, words, quote, place);
        mark.is_explicit = false;
        mark.is_change = clause.is_change(sentence.tokens);
        mark.matter = Some(matter);
        mark.assignee = person.filter(|name| kind == MarkKind::Task && !self.is_user(name)).map(Into::into);
        self.marks.push(mark);
        true
    }

    fn is_user(&self, name: &str) -> bool {
        self.user.is(name) || self.user.full_name_of(name).is_some()
    }

    /// The quote has the voice of rules. It is `None` for words that are too long, or are surely no person's own.
    fn quote_of_mark(&self, part: &Part, tokens: &[Token], names: &[Name]) -> Option<Arc<Quote>> {
        let range = extent(part.text, tokens);
        let voice = self.voices.of(&range).of_rules;
        if range.len() > LONGEST_QUOTE || voice.is_surely_foreign() {
            return None;
        }
        Some(Arc::new(Quote { voice, ..self.quote_of(part, range, names, true) }))
    }

    fn new_mark(&self, kind: MarkKind, body: &[Token], quote: Arc<Quote>, place: &Place) -> Mark {
        let headings = place.headings.iter().rev().map(|(_, heading)| &**heading);
        Mark::new(kind, body, headings, quote, self.usages.project.as_deref())
    }

    /// Returns its index.
    pub(super) fn add_matter(&mut self, matter: Matter, part: &Part) -> u32 {
        let is_of_meeting = !self.voices.attendees.people.is_empty();
        let moment = moment_of(part).or(self.moment_in_name);
        self.matters.push(Matter { is_of_meeting, moment, guessed_day: self.guessed_day, ..matter });
        self.matters.len() as u32 - 1
    }

    /// A conversation lasts until its last turn, whoever takes that and however little it says.
    pub(super) fn prolong_talk(&mut self, part: &Part) {
        if let Some((talk, moment)) = self.talk.as_mut().zip(moment_of(part)) {
            talk.moment = talk.moment.max(moment);
        }
    }

    /// Keeps the opening `sentences` of the first two turns and the last two.
    pub(super) fn talked(&mut self, part: &Part, sentences: Vec<Arc<Quote>>) {
        if sentences.is_empty() {
            return;
        }
        let midnight = i64::from((self.when.date - date(1970, 1, 1)).get_days()) * SECONDS_A_DAY;
        let mut turns = self.talk.take().map(|talk| talk.turns).unwrap_or_default();
        turns.push(sentences);
        if turns.len() > 4 {
            turns.remove(2);
        }
        self.talk = Some(Box::new(ConversationEnds { turns, moment: moment_of(part).unwrap_or(midnight) }));
    }
}

fn moment_of(part: &Part) -> Option<i64> {
    part.time?.parse().ok().map(Timestamp::as_second)
}

/// Cuts off a request that follows the clause, as in `I prefer tea, so can you find me one?`.
fn without_request<'t>(sentence: &'t [Token<'t>], clause: &Clause) -> &'t [Token<'t>] {
    let parts = [&clause.subject, &clause.object, &clause.time, &clause.old].into_iter().flatten();
    let end = parts.chain([&clause.verb]).map(|part| part.end).max().unwrap_or_default();
    let is_question = sentence.last().is_some_and(|last| last.is_any(&["?"]));
    let asks = |words: &[Token]| match words {
        [verb, you, ..] if verb.is_any(&["can", "could", "would", "do"]) && you.is_any(&["you"]) => true,
        [first, ..] => is_question && first.is_any(&["what", "how", "which", "any", "should", "is", "are"]),
        [] => false,
    };
    let opens_request = |&at: &usize| {
        let joints = sentence[at + 1..].iter().take_while(|word| word.is(Class::Conjunction)).count();
        sentence[at].is_any(&[",", ";", "-"]) && asks(&sentence[at + 1 + joints..])
    };
    &sentence[..(end..sentence.len()).find(opens_request).unwrap_or(sentence.len())]
}

/// `let's go with option 2` and `do that from now on` mean nothing away from their conversation.
fn names_something(sentence: &[Token], clause: &Clause) -> bool {
    let is_vague = |token: &Token| {
        token.kind == Kind::Number
            || token.text.len() == 1
            || token.is_any(&["option", "approach", "first", "second", "third", "latter", "former", "way", "plan"])
    };
    let is_own_word = |token: &&Token| token.has_content() && !is_vague(token);
    let parts = [&clause.subject, &clause.object, &clause.old].into_iter().flatten();
    let has_own_part = parts.flat_map(|range| &sentence[range.clone()]).any(|token| is_own_word(&token));
    // The verb of `never deploy on Fridays` says what the rule is about, and that of `never do that` does not.
    let own_words = sentence[clause.extent.clone()].iter().filter(is_own_word).count();
    let points_back = clause.object.clone().is_some_and(|object| sentence[object.start].is(Class::Pronoun));
    has_own_part || (clause.kind == ClauseKind::Rule && own_words > if points_back { 2 } else { 0 })
}
