//! What the user has decided about facts: how disputes were resolved, and which facts are forgotten.

use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fact::{Evidence, Fact};
use crate::model::{FactId, PairRuling, UserDecision, Verdict};

#[derive(Default)]
pub(in crate::knowledge) struct Rulings {
    /// The day of each ruling, by its winner and its loser.
    wins: FxHashMap<(FactId, FactId), Date>,
    /// The pairs of which the user kept both facts. Each is here in both orders.
    both_hold: FxHashSet<(FactId, FactId)>,
    winners: FxHashSet<FactId>,
    pub forgotten: Arc<FxHashSet<FactId>>,
}

impl Rulings {
    pub(crate) fn new(decisions: &[UserDecision]) -> Self {
        let mut wins = FxHashMap::default();
        let mut both_hold = FxHashSet::default();
        for ((first, second), PairRuling { verdict, on, .. }) in PairRuling::all(decisions.iter()) {
            match verdict {
                Verdict::First => {
                    wins.insert((first, second), on);
                }
                Verdict::Second => {
                    wins.insert((second, first), on);
                }
                Verdict::Both => both_hold.extend([(first, second), (second, first)]),
            }
        }
        let winners = wins.keys().map(|(winner, _)| *winner).collect();
        let forgotten = decisions.iter().flat_map(UserDecision::forgotten_facts).map(|(_, id)| id).collect();
        Self { wins, both_hold, winners, forgotten: Arc::new(forgotten) }
    }

    pub(super) fn is_forgotten(&self, fact: &Fact) -> bool {
        fact.ids().any(|id| self.forgotten.contains(&id))
    }

    /// Whether the user has chosen this fact over any other.
    pub(super) fn is_winner(&self, fact: &Fact) -> bool {
        fact.ids().any(|id| self.winners.contains(&id))
    }

    /// Whether the user has said that this fact holds, over another or beside it.
    pub(super) fn has_ruled_on(&self, fact: &Fact) -> bool {
        self.is_winner(fact) || self.both_hold.iter().any(|(kept, _)| fact.ids().any(|id| id == *kept))
    }

    /// The day on which the user chose `winner` over `loser`, if the user did.
    pub(super) fn win_date(&self, winner: &Fact, loser: &Fact) -> Option<Date> {
        if self.wins.is_empty() {
            return None;
        }
        id_pairs(winner, loser).find_map(|pair| self.wins.get(&pair).copied())
    }

    /// Whether two facts clash, and the user has not said that both hold.
    pub(super) fn are_rivals(&self, a: &Fact, b: &Fact) -> bool {
        a.clashes_with(b) && !are_readings_of_one_sentence(a, b) && !self.keeps_both(a, b)
    }

    fn keeps_both(&self, a: &Fact, b: &Fact) -> bool {
        !self.both_hold.is_empty() && id_pairs(a, b).any(|pair| self.both_hold.contains(&pair))
    }
}

/// Another device may have had another reader, which has cut the same sentence differently.
fn are_readings_of_one_sentence(a: &Fact, b: &Fact) -> bool {
    let has_sent_sentence_of = |sent: &Fact, other: &Fact| {
        let is_sent = |evidence: &&Evidence| evidence.origin.path.is_remote();
        sent.evidence.iter().find(is_sent).is_some_and(|sent| sent.claim.quote.text == other.claim().quote.text)
    };
    has_sent_sentence_of(a, b) || has_sent_sentence_of(b, a)
}

/// Each pair of ids under which a ruling on the two facts may have been recorded.
fn id_pairs(a: &Fact, b: &Fact) -> impl Iterator<Item = (FactId, FactId)> {
    a.ids().flat_map(move |a_id| b.ids().map(move |b_id| (a_id, b_id)))
}
