//! How strong a memory is today. It is worked out when it is needed, so nothing runs to age one, and a read changes none.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{entity::Entity, facts::Fact, item::Item};
use crate::{
    extract::MarkKind,
    model::{FactId, NameKey, UserDecision},
};

/// Below this, a memory has faded.
const FAINT: f32 = 0.1;

/// What the user has pinned, and found useful or wrong.
#[derive(Default)]
pub(crate) struct PinsAndFeedback {
    /// In the order of pinning, each with the entity that it is a fact of, if it is one.
    pub pins: Vec<(FactId, String)>,
    feedback: FxHashMap<FactId, (Date, bool)>,
    /// The last day on which a fact of each entity was useful.
    used: FxHashMap<NameKey, Date>,
}

/// Importance × 0.5^(age / half-life). `None` for what has faded.
pub(crate) type Strength = Option<f32>;

impl PinsAndFeedback {
    pub(super) fn new<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> Self {
        let mut attention = Self::default();
        for decision in decisions {
            match decision {
                UserDecision::Pin { subject, id, pinned } => {
                    attention.pins.retain(|(own, _)| own != id);
                    attention.pins.extend(pinned.then(|| (*id, subject.to_string())));
                }
                UserDecision::Feedback { subject, id, useful, on, .. } => {
                    attention.pins.retain(|(own, _)| *useful || own != id);
                    attention.feedback.insert(*id, (*on, *useful));
                    attention.used.extend(useful.then(|| (NameKey::of(subject), *on)));
                }
                _ => {}
            }
        }
        attention
    }

    pub(crate) fn is_pinned(&self, id: FactId) -> bool {
        self.pins.iter().any(|(own, _)| *own == id)
    }

    pub(crate) fn of_item(&self, item: &Item, today: Date) -> Strength {
        let (importance, half_life) = match item.mark.kind {
            _ if item.mark.record.is_some() => (1.0, None),
            MarkKind::Preference | MarkKind::Lesson => (1.0, None),
            MarkKind::Decision | MarkKind::Milestone => (1.0, Some(120.0)),
            MarkKind::Task | MarkKind::Blocker | MarkKind::NextStep => (0.8, Some(30.0)),
        };
        // Not knowing of a change is worse than not knowing at all, since the old way may still be written down.
        let importance = importance
            * if item.mark.is_explicit || half_life.is_none() { 1.0 } else { 0.9 }
            * if item.mark.is_change && item.mark.kind == MarkKind::Decision { 1.6 } else { 1.0 };
        self.strength(item.mark.id, importance, item.times, half_life, item.last, today)
    }

    pub(crate) fn of_fact(&self, fact: &Fact, today: Date) -> Strength {
        let last = fact.evidence.iter().map(|evidence| evidence.claim.quote.date).max()?;
        let (importance, half_life) = if fact.claim().slot.is_some() { (0.8, 365.0) } else { (0.5, 120.0) };
        let id = fact.ids().find(|id| self.is_pinned(*id) || self.feedback.contains_key(id)).unwrap_or(fact.id);
        self.strength(id, importance, fact.evidence.len(), Some(half_life), last, today)
    }

    pub(crate) fn of_entity(&self, entity: &Entity, today: Date) -> Strength {
        let last = self.used.get(&entity.key).map_or(entity.last, |on| entity.last.max(*on));
        let is_pinned = self.pins.iter().any(|(_, subject)| *subject == entity.name);
        decayed(0.6, entity.documents + entity.facts.len(), (!is_pinned).then_some(365.0), last, today)
    }

    fn strength(
        &self,
        id: FactId,
        importance: f32,
        times: usize,
        half_life: Option<f32>,
        last: Date,
        today: Date,
    ) -> Strength {
        match self.feedback.get(&id) {
            _ if self.is_pinned(id) => Some(f32::MAX),
            Some(&(on, true)) => decayed(importance, times + 2, half_life, last.max(on), today),

            _ => decayed(importance, times, half_life, last, today),
        }
    }
}

fn decayed(importance: f32, times: usize, half_life: Option<f32>, last: Date, today: Date) -> Strength {
    let age = (today - last).get_days().max(0) as f32;
    let strength =
        importance * (1.0 + (times.max(1) as f32).ln() / 2.0) * half_life.map_or(1.0, |days| 0.5_f32.powf(age / days));
    Some(strength).filter(|strength| *strength >= FAINT)
}
