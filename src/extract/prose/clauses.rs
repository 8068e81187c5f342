//! Gives a sentence to the reader, and gathers the spans that it tags into clauses.

use std::ops::Range;

use super::{
    guards,
    lexicon::{Class, Form},
    predicates,
    tokens::{Kind, Token},
};
use crate::model::{ClauseKind, ClauseVector, NameKind, Reading, Tag};

/// Tags the spans of a sentence. It gives `None` if the reader has yet to read it.
pub(crate) type ReadSentence<'a> = &'a dyn Fn(&str) -> Option<Reading>;

/// A clause is kept if the reader is this sure of it, in percent. An agent obeys a rule, so a rule needs more.
const LEAST_PERCENT: u8 = 60;
const LEAST_PERCENT_OF_RULE: u8 = 75;
const LEAST_PERCENT_OF_RULE_FOR_ALL: u8 = 40;
/// Most sentences that give a cause are about the trouble at hand. One that is less surely a lesson is kept as a fact.
const LEAST_PERCENT_OF_LESSON: u8 = 90;
/// What a named person tells of themselves in a chat goes only to their own page, where more is of use and none is obeyed.
const LEAST_PERCENT_OF_OWN_NEWS: u8 = 20;
/// A clause that the reader is less sure of gives nothing new, but may still end an earlier statement.
const LEAST_PERCENT_TO_END: u8 = 15;

/// One clause that is worth keeping. Each range is of the tokens of its sentence.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub kind: ClauseKind,
    /// How sure the reader is of it.
    pub percent: u8,
    pub subject: Option<Range<usize>>,
    pub verb: Range<usize>,
    pub object: Option<Range<usize>>,
    pub time: Option<Range<usize>>,
    /// What it replaces or takes back.
    pub old: Option<Range<usize>>,
    pub negated: bool,
    /// The tokens up to where the next clause starts. The first clause starts with the sentence.
    pub extent: Range<usize>,
    pub vector: Option<ClauseVector>,
}

#[derive(Default)]
pub(crate) struct ReadClauses {
    pub clauses: Vec<Clause>,
    /// Those that may only end an earlier statement.
    pub doubtful: Vec<Clause>,
    pub names: Vec<(Range<usize>, Option<NameKind>)>,
}

/// A span of tokens with its tag.
type Span = (Range<usize>, Tag);

pub(crate) fn read(sentence: &[Token], read_sentence: ReadSentence) -> ReadClauses {
    if !guards::is_worth_reading(sentence) {
        return ReadClauses::default();
    }
    let (text, starts) = plain_text(sentence);
    let Some(Reading { spans: tagged, vectors }) = read_sentence(&text) else { return ReadClauses::default() };

    // A token has the tags of its first letter.
    let token_at = |offset: usize| starts.partition_point(|start| *start < offset);
    let spans = tagged.into_iter().map(|span| (token_at(span.range.start)..token_at(span.range.end), span.tag));
    let (words, parts): (Vec<Span>, Vec<Span>) =
        spans.filter(|(range, _)| !range.is_empty()).partition(|(_, tag)| matches!(tag, Tag::Name(_) | Tag::Denial));

    let mut clauses = gather(sentence, &parts);
    for clause in &mut clauses {
        clause.mend(sentence);
        if clause.kind == ClauseKind::Lesson && clause.percent < LEAST_PERCENT_OF_LESSON {
            clause.kind = ClauseKind::Fact;
        }
        let reach = clause.subject.as_ref().map_or(clause.verb.start, |subject| subject.end.min(clause.verb.start))
            ..clause.verb.end;
        let is_tagged = words.iter().any(|(range, tag)| *tag == Tag::Denial && reach.contains(&range.start));
        clause.vector =
            vectors.iter().rfind(|(start, _)| *start <= starts[clause.verb.start]).map(|(_, vector)| vector.clone());
        let has_no_longer =
            sentence[reach.clone()].windows(2).any(|pair| pair[0].is_any(&["no"]) && pair[1].is_any(&["longer"]));
        clause.negated =
            is_tagged || has_no_longer || sentence[reach].iter().any(|token| token.is_any(&["not", "never"]));
    }
    // `has not left Acme` says nothing new, and looks like the opposite of `works at Acme`.
    clauses.retain(|clause| !(clause.negated && clause.is_leaving(sentence)));
    clauses.retain(|clause| guards::is_asserted(sentence, clause.kind, clause.verb.end));
    let (clauses, mut doubtful): (Vec<Clause>, Vec<Clause>) =
        clauses.into_iter().partition(|clause| clause.is_sure(sentence));
    doubtful.retain(|clause| clause.percent >= LEAST_PERCENT_TO_END);
    let names =
        words.into_iter().filter_map(|(range, tag)| if let Tag::Name(kind) = tag { Some((range, kind)) } else { None });
    // The reader learnt names only in sentences with a clause. Elsewhere it is trusted with people who have a capital.
    let is_trusted = |(range, kind): &(Range<usize>, Option<NameKind>)| {
        !clauses.is_empty() || (*kind == Some(NameKind::Person) && sentence[range.start].is_capitalised())
    };
    ReadClauses { names: names.filter(is_trusted).collect(), clauses, doubtful }
}

/// The vector of words that a label has marked, and that are not read for clauses.
pub(crate) fn vector_of(words: &[Token], read_sentence: ReadSentence) -> Option<ClauseVector> {
    let reading = guards::is_worth_reading(words).then(|| read_sentence(&plain_text(words).0))??;
    reading.vectors.into_iter().next().map(|(_, vector)| vector)
}

impl ReadClauses {
    /// Keeps the doubtful facts and events of a sentence in which the speaker tells of themselves.
    pub(crate) fn keep_own_news(&mut self, sentence: &[Token]) {
        let is_own_news = |clause: &mut Clause| {
            matches!(clause.kind, ClauseKind::Fact | ClauseKind::Event)
                && clause.percent >= LEAST_PERCENT_OF_OWN_NEWS
                && sentence[clause.extent.clone()].iter().any(|word| word.is_any(&["i", "my", "me"]))
        };
        self.clauses.extend(self.doubtful.extract_if(.., is_own_news));
        self.clauses.sort_by_key(|clause| clause.verb.start);
    }
}

impl Clause {
    /// A command that says it holds in every project is not only for the job in hand.
    fn is_sure(&self, sentence: &[Token]) -> bool {
        self.percent
            >= match self.kind {
                ClauseKind::Rule if guards::speaks_of_all_projects(sentence) => LEAST_PERCENT_OF_RULE_FOR_ALL,
                ClauseKind::Rule => LEAST_PERCENT_OF_RULE,
                _ => LEAST_PERCENT,
            }
    }

    /// Whether its verb tells of what has happened, and not of a plan such as `is booked for`.
    pub(crate) fn is_past(&self, sentence: &[Token]) -> bool {
        let mut words = sentence[self.verb.clone()].iter().filter(|word| !word.is(Class::Adverb));
        let first = words.find(|word| !word.is_any(&["have", "has"]));
        first.is_some_and(|verb| predicates::is_simple_past(verb) || verb.is_any(&["was", "were", "had", "been"]))
    }

    /// Whether it says that something is different from before.
    pub(crate) fn is_change(&self, sentence: &[Token]) -> bool {
        self.kind == ClauseKind::Change || self.old.is_some() || guards::has_change_cue(&sentence[self.extent.clone()])
    }
}

/// The sentence as the reader gets it, and the offset of each token in that.
fn plain_text(sentence: &[Token]) -> (String, Vec<usize>) {
    let mut text = String::new();
    let mut starts = Vec::with_capacity(sentence.len());
    for token in sentence {
        if !token.is_attached && !text.is_empty() {
            text.push(' ');
        }
        starts.push(text.len());
        // An address is long, and tells the reader nothing.
        text += if token.kind == Kind::Url { "url" } else { token.text };
    }
    (text, starts)
}

/// Makes a clause of each verb. A subject goes with the verb that follows it, or else with the one before, as in
/// `bumped {the limit} to 250`. Any other part goes with the verb before it, or else with the first.
fn gather(sentence: &[Token], parts: &[Span]) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    let mut waiting: Vec<&Span> = Vec::new();
    for (index, part @ (range, tag)) in parts.iter().enumerate() {
        if let Tag::Verb { kind, percent } = *tag {
            match clauses.last_mut() {
                // A word such as `now` may have cut one verb phrase in two.
                Some(last) if waiting.is_empty() && last.object.is_none() && range.start <= last.verb.end + 1 => {
                    last.verb.end = range.end;
                    last.percent = last.percent.max(percent);
                }
                _ => start_clause(&mut clauses, sentence, range.clone(), kind, percent, std::mem::take(&mut waiting)),
            }
            continue;
        }
        let mut next_tags = parts[index + 1..].iter().map(|(_, tag)| tag).filter(|tag| **tag != Tag::Time);
        let leads_to_verb = *tag == Tag::Subject && matches!(next_tags.next(), Some(Tag::Verb { .. } | Tag::Subject));
        match clauses.last_mut() {
            Some(last) if waiting.is_empty() && !leads_to_verb => last.attach(sentence, part),
            _ => waiting.push(part),
        }
    }
    clauses
}

fn start_clause(
    clauses: &mut Vec<Clause>,
    sentence: &[Token],
    verb: Range<usize>,
    kind: ClauseKind,
    percent: u8,
    parts_before: Vec<&Span>,
) {
    let start = parts_before.first().map_or(verb.start, |(range, _)| range.start);
    let extent = if clauses.is_empty() { 0 } else { start }..sentence.len();
    let mut clause = Clause {
        kind,
        percent,
        subject: None,
        verb,
        object: None,
        time: None,
        old: None,
        negated: false,
        extent,
        vector: None,
    };
    for part in parts_before {
        clause.attach(sentence, part);
    }
    if let Some(previous) = clauses.last_mut() {
        previous.extent.end = start;
        // `Imani leads billing and maintains CI` has one subject.
        let is_joined = sentence[..start].iter().rev().take(2).any(|token| token.is_any(&["and", "but", ","]));
        if is_joined && clause.subject.is_none() {
            clause.subject.clone_from(&previous.subject);
        }
    }
    clauses.push(clause);
}

impl Clause {
    fn is_leaving(&self, sentence: &[Token]) -> bool {
        predicates::is_leaving(&predicates::of(&sentence[self.verb.clone()], self.kind, false))
    }

    /// Mends the slips that the reader is known for.
    fn mend(&mut self, sentence: &[Token]) {
        // A date that is the value may be cut in two, as `{T on 19} {O March}`.
        if let Some((time, object)) = self.time.clone().zip(self.object.clone())
            && (time.end == object.start || object.end == time.start)
            && sentence[object.clone()].iter().all(|token| token.is_time() || token.kind == Kind::Number)
        {
            self.object = Some(time.start.min(object.start)..time.end.max(object.end));
            self.time = None;
        }
        // `We moved Harbor from Heroku to Fly` is about Harbor.
        let has_bare_subject = self.subject.clone().is_none_or(|subject| sentence[subject.start].is_any(&["we", "i"]));
        if let Some(from) = self.old.as_ref().and_then(|old| old.start.checked_sub(1))
            && self.kind == ClauseKind::Change
            && has_bare_subject
            && sentence[from].is_any(&["from"])
            && sentence.get(self.verb.end..from).is_some_and(|moved| moved.iter().any(Token::has_content))
        {
            self.subject = Some(self.verb.end..from);
        }
        // An object and what it replaces may have been taken for one, as in `{Salt rather than Chef}`.
        let opens_old = |at: &usize| {
            let [first, second] = [&sentence[*at], &sentence[at + 1]];
            (first.is_any(&["rather"]) && second.is_any(&["than"]))
                || (first.is_any(&["instead"]) && second.is_any(&["of"]))
        };
        if let Some(object) = self.object.clone().xor(self.old.clone()).filter(|_| self.is_change(sentence))
            && let Some(at) = (object.start + 1..object.end.saturating_sub(2)).find(opens_old)
        {
            self.object = Some(object.start..at);
            self.old = Some(at + 2..object.end);
        }
        // The verb may have run on into its object, as in `{are not fine}`.
        let is_function_word = |at: &usize| sentence[*at].word.is_closed();
        if self.kind == ClauseKind::Fact
            && [&self.object, &self.time, &self.old].iter().all(|part| part.is_none())
            && sentence[self.verb.start].is_any(&["is", "are"])
            && let Some(last) = self.verb.clone().rfind(is_function_word).filter(|last| last + 1 < self.verb.end)
        {
            self.object = Some(last + 1..self.verb.end);
            self.verb.end = last + 1;
        }
        // A light verb makes one phrase with a noun that has no article, as in `took charge of` and `keeps track of`.
        if let Some(object) = self.object.clone().filter(|object| object.start == self.verb.end)
            && let [noun, link, _, ..] = &sentence[object.clone()]
            && matches!(sentence[self.verb.end - 1].word.base, "take" | "make" | "keep" | "lose")
            && (noun.word.is(Class::Common) || noun.word.has_form(Form::Base))
            && !noun.lower.ends_with('s')
            && link.is_any(&["of"])
        {
            self.verb.end += 2;
            self.object = Some(self.verb.end..object.end);
        }
        // What one has changed one's mind on is what is taken back, and so is a place or a firm that one has left.
        let verb = &sentence[self.verb.clone()];
        let has_left = self.is_leaving(sentence)
            && self.object.as_ref().is_some_and(|object| sentence[object.clone()].iter().all(Token::is_capitalised));
        if self.old.is_none() && (has_left || verb.iter().any(|word| word.is_any(&["mind", "minds"]))) {
            self.old = self.object.take();
        }
    }

    fn attach(&mut self, sentence: &[Token], (range, tag): &Span) {
        /// Two spans with one tag are one, if no more than this many tokens lie between them.
        const WIDEST_GAP: usize = 2;
        let follows =
            |part: &Range<usize>, word: &str| sentence[..part.start].last().is_some_and(|last| last.is_any(&[word]));
        let is_inherited = self.subject.as_ref().is_some_and(|subject| subject.end <= self.extent.start);
        let part = match tag {
            Tag::Subject if is_inherited => return self.subject = Some(range.clone()),
            // `We raised {the timeout} to 60 s` is about the timeout.
            Tag::Subject
                if range.start >= self.verb.end
                    && self.object.is_none()
                    && self.subject.as_ref().is_some_and(|subject| subject.end <= self.verb.start) =>
            {
                return self.subject = Some(range.clone());
            }
            // An aside before the verb gives way to what follows the verb.
            Tag::Object
                if range.start >= self.verb.end
                    && self.object.as_ref().is_some_and(|object| object.end <= self.verb.start) =>
            {
                return self.object = Some(range.clone());
            }
            Tag::Object
                if follows(range, "to") && self.object.as_ref().is_some_and(|object| follows(object, "from")) =>
            {
                return self.old = self.object.replace(range.clone());
            }
            Tag::Old if follows(range, "from") => return self.old = Some(range.clone()),
            Tag::Subject => &mut self.subject,
            Tag::Object => &mut self.object,
            Tag::Time => &mut self.time,
            _ => &mut self.old,
        };
        match part {
            Some(known)
                if range.start <= known.end + WIDEST_GAP && !(known.end..range.start).contains(&self.verb.start) =>
            {
                known.end = range.end
            }
            // Of two subjects before a verb, the nearer is its own.
            Some(_) if *tag != Tag::Subject || range.start > self.verb.start => {}
            _ => *part = Some(range.clone()),
        }
    }
}
