//! Works out how strong a memory is today.
//!
//! Strength is computed when it is needed, so nothing runs to age a memory, and reading one does not change it.

use jiff::civil::Date;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{entity::Entity, facts::Fact, item::Item};
use crate::{
    extract::MarkKind,
    model::{FactId, NameKey, UserDecision},
};

/// Below this, a memory has faded.
const FAINT: f32 = 0.1;

/// A decision or a task that was only inferred from its wording counts a little less than a labelled one.
const INFERRED_FACTOR: f32 = 0.9;
/// Not knowing of a change is worse than not knowing at all, since the old way may still be written down.
const CHANGED_DECISION_FACTOR: f32 = 1.6;
/// Being found useful counts as being stated this many more times.
const USEFUL_REPEATS: usize = 2;

/// Preferences, lessons and decision records never fade.
const LASTING_RULE: Decay = Decay { importance: 1.0, half_life_days: None };
const DECISION: Decay = Decay { importance: 1.0, half_life_days: Some(120.0) };
const TASK: Decay = Decay { importance: 0.8, half_life_days: Some(30.0) };
/// A fact that fills a slot, such as where someone lives, lasts longer than others.
const SLOT_FACT: Decay = Decay { importance: 0.8, half_life_days: Some(365.0) };
const OTHER_FACT: Decay = Decay { importance: 0.5, half_life_days: Some(120.0) };
const ENTITY: Decay = Decay { importance: 0.6, half_life_days: Some(365.0) };

/// What the user has pinned, and found useful or wrong.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PinsAndFeedback {
    /// The pins in the order in which they were made. The pin of a fact has the name of the fact's entity.
    pub pins: Vec<(FactId, String)>,
    /// The latest feedback on each fact or item.
    feedback: FxHashMap<FactId, Feedback>,
    /// The last day on which a fact of each entity was useful.
    last_useful: FxHashMap<NameKey, Date>,
}

#[derive(Serialize, Deserialize)]
struct Feedback {
    on: Date,
    is_useful: bool,
}

/// Strength is importance × 0.5^(age / half-life), and grows with repetition. It is `None` for what has faded.
pub(crate) type Strength = Option<f32>;

impl PinsAndFeedback {
    pub(super) fn new<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> Self {
        let mut state = Self::default();
        for decision in decisions {
            match decision {
                UserDecision::Pin { subject, id, pinned } => {
                    state.unpin(*id);
                    if *pinned {
                        state.pins.push((*id, subject.to_string()));
                    }
                }
                UserDecision::Feedback { subject, id, useful, on, .. } => {
                    state.feedback.insert(*id, Feedback { on: *on, is_useful: *useful });
                    if *useful {
                        state.last_useful.insert(NameKey::of(subject), *on);
                    } else {
                        state.unpin(*id);
                    }
                }
                _ => {}
            }
        }
        state
    }

    pub(crate) fn is_pinned(&self, id: FactId) -> bool {
        self.pins.iter().any(|(pinned, _)| *pinned == id)
    }

    pub(crate) fn of_item(&self, item: &Item, today: Date) -> Strength {
        let mark = &item.mark;
        let mut decay = match mark.kind {
            _ if mark.record.is_some() => LASTING_RULE,
            MarkKind::Preference | MarkKind::Lesson => LASTING_RULE,
            MarkKind::Decision | MarkKind::Milestone => DECISION,
            MarkKind::Task | MarkKind::Blocker | MarkKind::NextStep => TASK,
        };
        if !mark.is_explicit && decay.half_life_days.is_some() {
            decay.importance *= INFERRED_FACTOR;
        }
        if mark.is_change && mark.kind == MarkKind::Decision {
            decay.importance *= CHANGED_DECISION_FACTOR;
        }
        self.strength(mark.id, decay, item.times, item.last, today)
    }

    pub(crate) fn of_fact(&self, fact: &Fact, today: Date) -> Strength {
        let last = fact.evidence.iter().map(|evidence| evidence.claim.quote.date).max()?;
        let decay = if fact.claim().slot.is_some() { SLOT_FACT } else { OTHER_FACT };
        let id = fact.ids().find(|id| self.is_pinned(*id) || self.feedback.contains_key(id)).unwrap_or(fact.id);
        self.strength(id, decay, fact.evidence.len(), last, today)
    }

    pub(crate) fn of_entity(&self, entity: &Entity, today: Date) -> Strength {
        let last = self.last_useful.get(&entity.key).map_or(entity.last, |on| entity.last.max(*on));
        let has_pinned_fact = self.pins.iter().any(|(_, subject)| *subject == entity.name);
        let decay = if has_pinned_fact { Decay { half_life_days: None, ..ENTITY } } else { ENTITY };
        decay.strength(entity.documents + entity.facts.len(), last, today)
    }

    fn unpin(&mut self, id: FactId) {
        self.pins.retain(|(pinned, _)| *pinned != id);
    }

    /// The strength of a fact or an item, taking its pin and its feedback into account.
    fn strength(&self, id: FactId, decay: Decay, times: usize, last: Date, today: Date) -> Strength {
        if self.is_pinned(id) {
            return Some(f32::MAX);
        }
        match self.feedback.get(&id) {
            Some(&Feedback { on, is_useful: true }) => decay.strength(times + USEFUL_REPEATS, last.max(on), today),
            _ => decay.strength(times, last, today),
        }
    }
}

/// How strong a kind of memory starts out, and how fast it fades.
#[derive(Clone, Copy)]
struct Decay {
    importance: f32,
    /// This is `None` for a memory that never fades.
    half_life_days: Option<f32>,
}

impl Decay {
    /// The strength of a memory that was stated this many `times`, most recently on the day `last`.
    fn strength(self, times: usize, last: Date, today: Date) -> Strength {
        let age = (today - last).get_days().max(0) as f32;
        let repetition = 1.0 + (times.max(1) as f32).ln() / 2.0;
        let retention = self.half_life_days.map_or(1.0, |days| 0.5_f32.powf(age / days));
        let strength = self.importance * repetition * retention;
        (strength >= FAINT).then_some(strength)
    }
}
