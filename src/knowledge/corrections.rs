//! Finds what a passage states, and the later sentences that have taken the place of any of it.

use std::{cmp::Reverse, sync::Arc};

use super::{contents::Knowledge, item::Item, origin::Origin};
use crate::{
    extract::{Matter, Quote},
    model::{DocPath, Lines, NameKey},
};

/// A value that was changed again and again is followed through this many changes.
const MOST_CHANGES: usize = 8;

/// A later sentence that has, or may have, ended a statement of a passage.
#[derive(Clone, Copy)]
pub(crate) struct Successor<'k> {
    /// It is `None` where the whole document is superseded, as a decision record may be.
    pub earlier: Option<&'k Quote>,
    pub origin: &'k Origin,
    pub quote: &'k Quote,
    pub is_sure: bool,
}

impl Knowledge {
    /// What the latest statement of an item is about.
    pub(crate) fn matter_of(&self, item: &Item) -> Option<&Arc<Matter>> {
        self.digest(&item.origin.path)?.matters.get(item.mark.matter? as usize)
    }

    /// The matters of the sentences that start in these lines, each with its index in the document.
    pub(crate) fn matters_in(&self, path: &DocPath, lines: Lines) -> impl Iterator<Item = (u32, &Arc<Matter>)> {
        let matters = self.digest(path).map_or(&[][..], |digest| &digest.matters);
        let first = matters.partition_point(|matter| matter.quote.lines.0 < lines.0);
        (first as u32..).zip(&matters[first..]).take_while(move |(_, matter)| matter.quote.lines.0 <= lines.1)
    }

    pub(crate) fn successors_of(&self, path: &DocPath, lines: Lines) -> Vec<Successor<'_>> {
        let mut successors: Vec<Successor> = self.successor_of_record(path).into_iter().collect();
        for (index, matter) in self.matters_in(path, lines) {
            let Some(mut latest) = self.successor_of_matter(path, index, matter) else { continue };
            for _ in 0..MOST_CHANGES {
                let mut of_sentence = self.matters_in(&latest.origin.path, latest.quote.lines);
                let next = of_sentence
                    .find(|(_, matter)| matter.quote.text == latest.quote.text)
                    .and_then(|(index, matter)| self.successor_of_matter(&latest.origin.path, index, matter));
                let Some(next) = next.filter(|next| next.is_sure && latest.is_sure) else { break };
                latest = Successor { earlier: latest.earlier, ..next };
            }
            if successors.iter().all(|known| known.quote != latest.quote) {
                successors.push(latest);
            }
        }
        successors
    }

    /// A fact is ended by a rival fact of its subject, or else by a sentence in other words.
    fn successor_of_matter<'k>(&'k self, path: &DocPath, index: u32, matter: &'k Matter) -> Option<Successor<'k>> {
        let earlier = Some(&*matter.quote);
        let entity = matter.filed_under.and_then(|name| self.entity_in(path, name));
        let fact = entity.and_then(|entity| {
            entity.facts.iter().filter(|fact| fact.until.is_some() || fact.later.is_some()).find(|fact| {
                fact.evidence.iter().any(|said| said.claim.matter == Some(index) && said.origin.path == *path)
            })
        });
        let rival = entity.zip(fact).and_then(|(entity, fact)| {
            let rivals = entity.facts.iter().filter(|other| other.succeeds(fact) && other.voice() <= fact.voice());
            rivals.min_by_key(|other| (other.voice(), Reverse(other.since)))
        });
        if let Some(said) = rival.map(|rival| &rival.evidence[0]) {
            return Some(Successor { earlier, origin: &said.origin, quote: &said.claim.quote, is_sure: true });
        }
        // A fact knows of the user's rulings, which may have kept it.
        let later =
            if entity.is_some() { fact?.later.as_ref()? } else { self.succession.later_than(path, Some(index))? };
        Some(Successor { earlier, origin: &later.origin, quote: &later.quote, is_sure: later.is_sure })
    }

    /// The decision of the record that has superseded this one.
    fn successor_of_record(&self, path: &DocPath) -> Option<Successor<'_>> {
        let (name, _) = self.digest(path)?.marks.first()?.record.as_ref()?;
        let record = self.entity_in(path, NameKey::of(name))?;
        let succession = &record.facts.iter().find(|fact| fact.is_succession())?.evidence[0];
        let newer = self.entity_in(&succession.origin.path, succession.claim.object_name?)?;
        let (origin, _) = self.uses(newer.key).into_iter().find(|(_, usage)| usage.home.is_some())?;
        let decision = self.digest(&origin.path)?.marks.first()?;
        Some(Successor { earlier: None, origin, quote: &decision.quote, is_sure: true })
    }
}
