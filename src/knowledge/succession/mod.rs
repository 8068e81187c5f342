//! Links each statement to the later ones that have changed or closed it, across entities, items and documents.
//!
//! Statements are listed under each of their terms, in the order of time. A statement is compared only with the few before
//! it in each of its lists, so a change costs the same in a store of any size, and the links do not depend on the order in
//! which documents came.

mod bearing;
mod by_terms;
mod rules;
mod signals;

use std::{collections::BTreeSet, mem, ops::Bound, sync::Arc};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use self::bearing::Bearing;
use super::origin::Origin;
use crate::{
    extract::{Claim, Matter, Quote},
    model::{ClauseKind, DocPath, Voice, When},
    paged::PagedMap,
};

/// A statement is compared with this many before it, for each of its terms.
const MOST_COMPARED: usize = 24;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Succession {
    statements: PagedMap<StatementKey, Stated, 8192>,
    /// The value tells whether the statement could end another.
    by_term: PagedMap<(u32, Position), bool>,
    /// The earlier statements that each statement bears on.
    earlier: PagedMap<StatementKey, Vec<Stated>>,
    /// The same links, by the earlier statement and then the later.
    later: PagedMap<(StatementKey, StatementKey), Later>,
}

/// The statements whose links have to be worked out again, and those whose links have changed.
#[derive(Default)]
pub(super) struct Pending {
    stale: BTreeSet<StatementKey>,
    affected: Vec<Stated>,
}

/// A later sentence that has, or may have, ended a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Later {
    pub origin: Arc<Origin>,
    pub quote: Arc<Quote>,
    pub is_sure: bool,
}

/// A matter, with its document and its index there.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stated {
    pub origin: Arc<Origin>,
    pub index: u32,
    pub matter: Arc<Matter>,
}

type StatementKey = (DocPath, u32);
/// The day, the moment, and the key.
type Position = (Date, i64, StatementKey);

impl Stated {
    fn key(&self) -> StatementKey {
        (self.origin.path.clone(), self.index)
    }

    /// Where no date or time is stated, a change is put last and any other statement first.
    fn position(&self) -> Position {
        let Matter { moment, is_change, kind, .. } = &*self.matter;
        let is_last = *is_change || *kind == ClauseKind::Done;
        let date = self.matter.day().unwrap_or(if is_last { Date::MAX } else { Date::MIN });
        (date, moment.unwrap_or(if is_last { i64::MAX } else { i64::MIN }), self.key())
    }

    /// Where it stands in the mount, and which statement of its document it is.
    fn place(&self) -> String {
        format!("{}:{}:{}", self.origin.mount_path, self.matter.quote.lines.0, self.index)
    }

    /// What is foreign changes nothing, and nothing needs to change it.
    fn is_listed(&self) -> bool {
        self.matter.quote.voice <= Voice::Repository || self.matter.quote.voice == Voice::Unsure
    }

    fn terms(&self) -> impl Iterator<Item = u32> {
        self.matter.terms.iter().chain(&self.matter.old_terms).copied()
    }
}

impl Succession {
    pub(super) fn add(&mut self, stated: Stated, pending: &mut Pending) {
        if stated.is_listed() {
            for term in stated.terms() {
                self.by_term.insert((term, stated.position()), rules::may_end_another(&stated.matter));
            }
            self.note_followers(&stated, pending);
            pending.stale.insert(stated.key());
            self.statements.insert(stated.key(), stated);
        }
    }

    pub(super) fn remove(&mut self, stated: &Stated, pending: &mut Pending) {
        if stated.is_listed() {
            for term in stated.terms() {
                self.by_term.remove(&(term, stated.position()));
            }
            self.note_followers(stated, pending);
            self.statements.remove(&stated.key());
            pending.stale.remove(&stated.key());
            self.set_links(stated, Vec::new(), pending);
        }
    }

    /// Works out the stale links again. Returns the statements that have gained or lost a later one.
    pub(super) fn settle(&mut self, mut pending: Pending) -> Vec<Stated> {
        for key in mem::take(&mut pending.stale) {
            let stated = self.statements[&key].clone();
            let links = self.find_links(&stated);
            self.set_links(&stated, links, &mut pending);
        }
        pending.affected
    }

    /// The first sentence that surely ends the statement with this index, or else the last that may.
    pub(super) fn later_than(&self, path: &DocPath, index: Option<u32>) -> Option<&Later> {
        let key = (path.clone(), index?);
        let from = self.later.range((key.clone(), (DocPath::least(), 0))..);
        let links: Vec<&Later> = from.take_while(|((earlier, _), _)| *earlier == key).map(|(_, later)| later).collect();
        let first_sure = links.iter().filter(|later| later.is_sure).min_by_key(|later| later.quote.when());
        first_sure.or_else(|| links.iter().max_by_key(|later| later.quote.when())).copied()
    }

    /// The day on which a later sentence has surely ended a claim, on this device or on the one that has sent it.
    pub(super) fn end_of(&self, path: &DocPath, claim: &Claim) -> Option<When> {
        let later = self.later_than(path, claim.matter).filter(|later| later.is_sure);
        claim.ended.or(later.map(|later| later.quote.when()))
    }

    /// The statements that are compared with this one, or were until it came between.
    fn note_followers(&self, stated: &Stated, pending: &mut Pending) {
        for term in stated.terms() {
            let after = self.by_term.range((Bound::Excluded((term, stated.position())), Bound::Unbounded));
            let followers = after.take_while(|((other, _), _)| *other == term).take(MOST_COMPARED);
            pending.stale.extend(followers.filter(|(_, may_end)| **may_end).map(|((_, (_, _, key)), _)| key.clone()));
        }
    }

    /// A statement ends all whose value it names, and otherwise only the one that is closest to it.
    fn find_links(&self, stated: &Stated) -> Vec<(Stated, bool)> {
        if !rules::may_end_another(&stated.matter) {
            return Vec::new();
        }
        let mut candidates: BTreeSet<&Position> = BTreeSet::new();
        for term in stated.terms() {
            let before = self.by_term.range(..(term, stated.position())).rev();
            let nearest = before.take_while(|((other, _), _)| *other == term).take(MOST_COMPARED);
            candidates.extend(nearest.map(|((_, position), _)| position));
        }
        let mut found = rules::bearings(stated, candidates.into_iter().map(|(_, _, key)| &self.statements[key]));
        let Some(&(closest, latest)) = found.iter().max_by_key(|(bearing, _)| *bearing) else { return Vec::new() };
        // One that says the same as the closest is ended with it.
        let has_same_value = |earlier: &Stated| earlier.matter.value_terms == latest.matter.value_terms;
        let is_repeat = |bearing: &Bearing, earlier: &Stated| {
            mem::discriminant(bearing) == mem::discriminant(&closest) && has_same_value(earlier)
        };
        found.retain(|(bearing, earlier)| *bearing == closest || is_repeat(bearing, earlier));

        // Of several that are equally close, the latest is meant if it has itself taken the place of the others.
        let is_clear = latest.matter.is_change || found.iter().all(|(_, earlier)| has_same_value(earlier));
        let is_sure = closest == Bearing::NamesIt || (is_clear && matches!(closest, Bearing::Ends(_)));
        found.retain(|(_, earlier)| closest == Bearing::NamesIt || has_same_value(earlier));
        found.into_iter().map(|(_, earlier)| (earlier.clone(), is_sure)).collect()
    }

    fn set_links(&mut self, stated: &Stated, links: Vec<(Stated, bool)>, pending: &mut Pending) {
        for earlier in self.earlier.remove(&stated.key()).unwrap_or_default() {
            self.later.remove(&(earlier.key(), stated.key()));
            pending.affected.push(earlier);
        }
        for (earlier, is_sure) in &links {
            let later = Later { origin: stated.origin.clone(), quote: stated.matter.quote.clone(), is_sure: *is_sure };
            self.later.insert((earlier.key(), stated.key()), later);
            pending.affected.push(earlier.clone());
        }
        if !links.is_empty() {
            self.earlier.insert(stated.key(), links.into_iter().map(|(earlier, _)| earlier).collect());
        }
    }
}
