//! Gathers what one document says, name by name.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{ToSpan, civil::Date};

use super::{
    digest::{Claim, Mark, MarkKind, Quote, Shape, Standing, Usage},
    prose::{
        names::authority,
        search_terms::terms_of,
        statement::{Statement, Subject, value_of},
    },
};
use crate::{
    formats::periods,
    model::{FactId, NameKey, Precision, Voice, When, speakers},
};

/// A document keeps this many mentions of one name for each day. A page shows no more, and a search finds the rest.
const MOST_MENTIONS: usize = 3;
/// A phrase of more bytes than this is not taken for the kind of its subject.
const LONGEST_KIND: usize = 40;

#[derive(Default)]
pub(super) struct Usages {
    pub project: Option<String>,
    /// The date of what is being read.
    pub date: Date,
    pub claim_count: usize,
    by_key: BTreeMap<NameKey, Usage>,
    /// The claims whose subject is implied by where they stand. Each is a subject and an index into its claims.
    implied: Vec<(NameKey, usize)>,
}

impl Usages {
    /// Records that the document has a name, and returns its usage. The spelling with the most authority is kept.
    pub(crate) fn note(&mut self, spelling: &str, standing: Standing) -> &mut Usage {
        let key = NameKey::of(spelling);
        let usage = self.by_key.entry(key).or_insert_with(|| Usage {
            key,
            spelling: spelling.into(),
            standing,
            last: self.date,
            times: 0,
            kind: None,
            alias_of: None,
            is_first_name: false,
            meetings: Vec::new(),
            said: Vec::new(),
            marks: Vec::new(),
            claims: Vec::new(),
            mentions: Vec::new(),
            home: None,
            lead: None,
        });
        if *usage.spelling != *spelling && authority(spelling, standing) > authority(&usage.spelling, usage.standing) {
            usage.spelling = spelling.into();
        }
        usage.standing = usage.standing.max(standing);
        usage.last = usage.last.max(self.date);
        usage
    }

    /// Records one occurrence of a name, with the sentence that has it if that is worth showing.
    pub(crate) fn mention(&mut self, spelling: &str, standing: Standing, quote: Option<&Arc<Quote>>) {
        let usage = self.note(spelling, standing);
        if standing > Standing::Passing {
            usage.times = usage.times.saturating_add(1);
        }
        let Some(quote) = quote else { return };
        if usage.mentions.last() == Some(quote) {
            return;
        }
        // In a long conversation, each day has its share.
        let mentions_that_day = usage.mentions.iter().rev().take_while(|earlier| earlier.date == quote.date).count();
        if mentions_that_day < MOST_MENTIONS {
            usage.mentions.push(quote.clone());
        }
    }

    pub(crate) fn claims(&self, subject: &str) -> impl Iterator<Item = &Arc<Claim>> {
        self.by_key.get(&NameKey::of(subject)).into_iter().flat_map(|usage| &usage.claims)
    }

    pub(crate) fn alias(&mut self, alias: &str, name: &str) {
        // Only `skc me` and `skc alias` say who the user is. A text that could would speak for the user.
        let involves_user = alias.eq_ignore_ascii_case(speakers::USER) || name.eq_ignore_ascii_case(speakers::USER);
        if NameKey::of(alias) != NameKey::of(name) && !involves_user {
            let usage = self.note(alias, Standing::Passing);
            // An address that two people share stands for neither.
            let is_taken = usage.alias_of.as_deref().is_some_and(|other| NameKey::of(other) != NameKey::of(name));
            usage.alias_of = Some(if is_taken { alias } else { name }.into());
        }
    }

    /// Lets `first_name` stand for `full_name`, unless another person of the document has it too.
    pub(crate) fn first_name(&mut self, first_name: &str, full_name: &str) {
        self.alias(first_name, full_name);
        self.note(first_name, Standing::Passing).is_first_name = true;
    }

    /// Records a sentence of a speaker's. Of those of one day, the longest few are kept.
    pub(crate) fn said(&mut self, speaker: &str, standing: Standing, quote: &Arc<Quote>) {
        let said = &mut self.note(speaker, standing).said;
        let that_day = said.iter().rev().take_while(|earlier| earlier.date == quote.date).count();
        said.push(quote.clone());
        let candidates = said.len() - that_day - 1..said.len();
        if that_day >= MOST_MENTIONS
            && let Some(shortest) = candidates.min_by_key(|&index| said[index].text.len())
        {
            said.remove(shortest);
        }
    }

    /// Records a statement about `subject`, unless it says nothing or speaks for the user in another's voice.
    /// `is_implied` tells that the sentence does not name its subject, as with a field under a heading. It
    /// returns the key of the subject if it has recorded the statement.
    pub(crate) fn claim(
        &mut self,
        subject: &str,
        standing: Standing,
        statement: Statement,
        quote: &Arc<Quote>,
        is_implied: bool,
    ) -> Option<NameKey> {
        let is_label = is_implied && statement.shape == Shape::Attribute && matches!(statement.subject, Subject::Topic);
        let Statement { predicate, object, shape, negated, is_change, slot, replaces, time, matter, .. } = statement;
        let key = NameKey::of(subject);
        let value = object.value();
        let speaks_for_user = quote.voice != Voice::User && key == NameKey::of(speakers::USER);
        if value.is_empty() || value == "thing" || value == value_of(subject) || speaks_for_user {
            return None;
        }
        if let Some(name) = &object.name {
            let is_party = name.standing == Standing::Proper
                || (!name.is_ordinary && name.spelling.starts_with(char::is_uppercase));
            let object_standing = if is_party { Standing::Party.max(name.standing) } else { name.standing };
            self.note(&name.spelling, object_standing);
        }
        let kind = match (shape, predicate.as_str()) {
            (Shape::Attribute, "type") => Some(value.clone()),
            (Shape::Attribute, "decision") => Some(predicate.clone()),
            (Shape::Verb, "is" | "was") if !negated => object.noun.clone(),
            _ => None,
        };
        let claim = Claim {
            ended: None,
            id: FactId::of(key, &predicate, &value, negated, self.project.as_deref()),
            terms: terms_of(&predicate, &object.text),
            object_name: object.name.as_ref().map(|name| NameKey::of(&name.spelling)),
            // `favourite colour` and `favorite color` are one thing.
            slot: slot.map(|slot| NameKey::of(&slot.replace("our", "or"))),
            replaces: replaces.map(|old| old.value().into()),
            kind: kind.filter(|kind| kind.len() <= LONGEST_KIND).map(Into::into),
            when: time.and_then(|time| time_named(&time, quote.when())),
            predicate: predicate.into(),
            object: object.text.into(),
            value: value.into(),
            quote: quote.clone(),
            shape,
            is_label,
            matter,
            negated,
            is_change,
        };
        self.claim_count += 1;
        let claims = &mut self.note(subject, standing).claims;
        let index = claims.len();
        claims.push(Arc::new(claim));
        if is_implied {
            self.implied.push((key, index));
        }
        Some(key)
    }

    /// Files a mark under each name in it, and a task also under whose it is.
    pub(crate) fn file_mark(&mut self, mark: &Arc<Mark>) {
        if let Some(assignee) = &mark.assignee {
            self.note(assignee, Standing::Party);
        }
        let owner = mark.owner().filter(|_| mark.kind == MarkKind::Task).map(NameKey::of);
        for key in mark.quote.names.iter().copied().chain(owner) {
            if let Some(usage) = self.by_key.get_mut(&key)
                && usage.marks.last() != Some(mark)
            {
                usage.marks.push(mark.clone());
            }
        }
    }

    /// Returns the usages that say something, in order of key.
    pub(crate) fn finish(mut self) -> Vec<Arc<Usage>> {
        self.clear_repeated_slots();
        let compact = |mut usage: Usage| {
            usage.claims.shrink_to_fit();
            usage.mentions.shrink_to_fit();
            Arc::new(usage)
        };
        self.by_key.into_values().filter(says_something).map(compact).collect()
    }

    /// A field or a table row that one note repeats is a list, so its values do not compete for a slot. For example,
    /// `Owner: Imani` and `Owner: Tomas` under one heading give two owners, and no dispute.
    fn clear_repeated_slots(&mut self) {
        let mut claims_by_slot: BTreeMap<(NameKey, NameKey), Vec<usize>> = BTreeMap::new();
        for &(subject, index) in &self.implied {
            let claim = &self.by_key[&subject].claims[index];
            if let Some(slot) = claim.slot
                && !claim.is_change
            {
                claims_by_slot.entry((subject, slot)).or_default().push(index);
            }
        }
        for ((subject, _), indexes) in claims_by_slot.into_iter().filter(|(_, indexes)| indexes.len() > 1) {
            let Some(usage) = self.by_key.get_mut(&subject) else { continue };
            for index in indexes {
                Arc::make_mut(&mut usage.claims[index]).slot = None;
            }
        }
    }
}

/// Reads words such as `in March 2024` or `yesterday`. The second is known no better than the day on which it was `written`.
fn time_named(words: &str, written: When) -> Option<When> {
    let period = periods::named_in(words, written.date)?;
    let is_absolute = periods::named_in(words, written.date.saturating_add(1.year())) == Some(period);
    Some(match written.precision {
        Precision::Day => When::of_period(period),
        _ if is_absolute => When::of_period(period),
        Precision::Saved => When::saved(period.first),
        Precision::Week | Precision::Month | Precision::Year => written,
    })
}

fn says_something(usage: &Usage) -> bool {
    usage.standing > Standing::Passing
        || usage.alias_of.is_some()
        || !usage.claims.is_empty()
        || !usage.mentions.is_empty()
        || usage.lead.is_some()
}
