//! Gathers what one document says, name by name.

use std::{collections::BTreeMap, sync::Arc};

use jiff::civil::Date;

use super::{
    digest::{Claim, Quote, Shape, Standing, Usage},
    prose::{
        names::authority,
        statement::{Statement, value_of},
    },
};
use crate::{
    extract::prose::search_terms::terms_of,
    formats::periods,
    model::{FactId, NameKey, Voice, speakers},
};

/// Of one name in one document. A page shows no more, and a search finds the rest.
const MOST_MENTIONS: usize = 3;

#[derive(Default)]
pub(super) struct Usages {
    pub project: Option<String>,
    /// The date of what is being read.
    pub date: Date,
    pub claim_count: usize,
    by_key: BTreeMap<NameKey, Usage>,
    /// Claims whose subject is implied by where they stand.
    implied: Vec<(NameKey, usize)>,
}

impl Usages {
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
            claims: Vec::new(),
            mentions: Vec::new(),
            home: None,
            lead: None,
        });
        if *usage.spelling != *spelling && authority(spelling, standing) > authority(&usage.spelling, usage.standing) {
            usage.spelling = spelling.into();
        }
        (usage.standing, usage.last) = (usage.standing.max(standing), usage.last.max(self.date));
        usage
    }

    pub(crate) fn mention(&mut self, spelling: &str, standing: Standing, quote: Option<&Arc<Quote>>) {
        let usage = self.note(spelling, standing);
        usage.times = usage.times.saturating_add(u16::from(standing > Standing::Passing));
        let Some(quote) = quote.filter(|quote| usage.mentions.last() != Some(quote)) else { return };
        // In a long conversation, each day has its share.
        if usage.mentions.iter().rev().take_while(|earlier| earlier.date == quote.date).count() < MOST_MENTIONS {
            usage.mentions.push(quote.clone());
        }
    }

    pub(crate) fn claims(&self, subject: &str) -> impl Iterator<Item = &Arc<Claim>> {
        self.by_key.get(&NameKey::of(subject)).into_iter().flat_map(|usage| &usage.claims)
    }

    pub(crate) fn alias(&mut self, alias: &str, name: &str) {
        // Only `skc me` and `skc alias` say who the user is. A text that could would speak for the user.
        let is_user = [alias, name].into_iter().any(|own| own.eq_ignore_ascii_case(speakers::USER));
        if NameKey::of(alias) != NameKey::of(name) && !is_user {
            self.note(alias, Standing::Passing).alias_of = Some(name.into());
        }
    }

    pub(crate) fn claim(
        &mut self,
        subject: &str,
        standing: Standing,
        statement: Statement,
        quote: &Arc<Quote>,
        is_implied: bool,
    ) {
        let Statement { predicate, object, shape, negated, is_change, slot, replaces, time, .. } = statement;
        let (key, value) = (NameKey::of(subject), object.value());
        let speaks_for_user = quote.voice != Voice::User && key == NameKey::of(speakers::USER);
        if value.is_empty() || value == "thing" || value == value_of(subject) || speaks_for_user {
            return;
        }
        if let Some(name) = &object.name {
            let is_party = name.standing == Standing::Proper
                || (!name.is_ordinary && name.spelling.starts_with(char::is_uppercase));
            self.note(&name.spelling, if is_party { Standing::Party.max(name.standing) } else { name.standing });
        }
        let kind = match (shape, predicate.as_str()) {
            (Shape::Attribute, "type") => Some(value.clone()),
            (Shape::Attribute, "decision") => Some(predicate.clone()),
            (Shape::Verb, "is" | "was") if !negated => object.noun.clone(),
            _ => None,
        };
        let claim = Claim {
            id: FactId::of(key, &predicate, &value, negated, self.project.as_deref()),
            terms: terms_of(&predicate, &object.text),
            object_name: object.name.as_ref().map(|name| NameKey::of(&name.spelling)),
            // `favourite colour` and `favorite color` are one thing.
            slot: slot.map(|slot| NameKey::of(&slot.replace("our", "or"))),
            replaces: replaces.map(|old| old.value().into()),
            kind: kind.filter(|kind| kind.len() <= 40).map(Into::into),
            when: time.and_then(|time| periods::named_in(&time, quote.date)).map(|period| period.first),
            predicate: predicate.into(),
            object: object.text.into(),
            value: value.into(),
            quote: quote.clone(),
            shape,
            negated,
            is_change,
        };
        self.claim_count += 1;
        let claims = &mut self.note(subject, standing).claims;
        claims.push(Arc::new(claim));
        let at = claims.len() - 1;
        self.implied.extend(is_implied.then_some((key, at)));
    }

    pub(crate) fn finish(mut self) -> Vec<Arc<Usage>> {
        // A key that one note repeats, or a row that its tables do, heads a list: it has more than one value.
        let mut repeats: BTreeMap<(NameKey, NameKey), Vec<usize>> = BTreeMap::new();
        for &(key, at) in &self.implied {
            let claim = &self.by_key[&key].claims[at];
            claim
                .slot
                .filter(|_| !claim.is_change)
                .into_iter()
                .for_each(|slot| repeats.entry((key, slot)).or_default().push(at));
        }
        for ((key, _), places) in repeats.into_iter().filter(|(_, places)| places.len() > 1) {
            let claims = self.by_key.get_mut(&key).map_or(&mut [][..], |usage| &mut usage.claims);
            places.into_iter().for_each(|at| Arc::make_mut(&mut claims[at]).slot = None);
        }
        let says_something = |usage: &Usage| {
            usage.standing > Standing::Passing
                || usage.alias_of.is_some()
                || !usage.claims.is_empty()
                || !usage.mentions.is_empty()
                || usage.lead.is_some()
        };
        let tight = |mut usage: Usage| {
            usage.claims.shrink_to_fit();
            usage.mentions.shrink_to_fit();
            Arc::new(usage)
        };
        self.by_key.into_values().filter(says_something).map(tight).collect()
    }
}
