//! Takes what the user has called wrong out of digests, and so out of every page that is built from them.

use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{
    extract::{Digest, Quote, Usage},
    model::{DocPath, FactId, Hash, Lines, UserDecision},
};

/// The facts and items that the user has called wrong.
#[derive(Default, PartialEq)]
pub(super) struct Withdrawals(FxHashMap<FactId, Withdrawal>);

#[derive(PartialEq)]
struct Withdrawal {
    /// The day of the user's feedback.
    on: Date,
    /// The hashes of the paths of the documents that stated it then.
    stated_in: Vec<Hash>,
}

/// One statement of something that the user has called wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Withdrawn {
    pub id: FactId,
    /// The subject of a fact. It is empty for a rule, a decision or a task.
    pub subject: Box<str>,
    pub quote: Arc<Quote>,
}

impl Withdrawals {
    pub(crate) fn new(decisions: &[UserDecision]) -> Self {
        let mut wrong = FxHashMap::default();
        for decision in decisions {
            match decision {
                UserDecision::Feedback { id, useful: false, on, stated_in, .. } => {
                    wrong.insert(*id, Withdrawal { on: *on, stated_in: stated_in.clone() });
                }
                UserDecision::Feedback { id, .. } | UserDecision::Pin { id, pinned: true, .. } => {
                    wrong.remove(id);
                }
                _ => {}
            }
        }
        Self(wrong)
    }

    /// A statement that was made afterwards counts again. Saving an undated note once more makes no new statement.
    fn covers(&self, id: FactId, quote: &Quote, path: &DocPath) -> bool {
        let Some(Withdrawal { on, stated_in }) = self.0.get(&id) else { return false };
        let is_restated = quote.date > *on && (quote.is_dated() || !stated_in.contains(&path.hash()));
        !is_restated
    }

    /// The statements in a document's digest that are withdrawn.
    pub(crate) fn in_digest(&self, path: &DocPath, digest: &Digest) -> Vec<Withdrawn> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let facts = digest
            .names
            .iter()
            .flat_map(|usage| usage.claims.iter().map(|claim| (claim.id, &*usage.spelling, &claim.quote)));
        let items = digest.marks.iter().map(|mark| (mark.id, "", &mark.quote));
        let wrong = facts.chain(items).filter(|(id, _, quote)| self.covers(*id, quote, path));
        wrong.map(|(id, subject, quote)| Withdrawn { id, subject: subject.into(), quote: quote.clone() }).collect()
    }
}

/// Returns the digest without the withdrawn statements and their sentences. Other facts of those sentences stay.
pub(super) fn without(digest: &Digest, withdrawn: &[Withdrawn]) -> Digest {
    let ids: FxHashSet<(FactId, Lines)> = withdrawn.iter().map(|wrong| (wrong.id, wrong.quote.lines)).collect();
    let is_wrong = |quote: &Quote| withdrawn.iter().any(|wrong| is_same_sentence(&wrong.quote, quote));
    let mut digest = without_quotes(digest, is_wrong);
    for usage in &mut digest.names {
        let usage = Arc::make_mut(usage);
        usage.claims.retain(|claim| !ids.contains(&(claim.id, claim.quote.lines)));
        usage.marks.retain(|mark| !is_wrong(&mark.quote));
    }
    digest.marks.retain(|mark| !is_wrong(&mark.quote));
    // A matter keeps its place, since claims and marks point to it. With no terms it meets no other.
    for matter in digest.matters.iter_mut().filter(|matter| is_wrong(&matter.quote)).map(Arc::make_mut) {
        matter.terms = Box::default();
        matter.old_terms = Box::default();
    }
    digest
}

/// Returns the digest without some sentences, wherever it only quotes them. Their facts and marks stay.
pub(super) fn without_quotes(digest: &Digest, is_unwanted: impl Fn(&Quote) -> bool + Copy) -> Digest {
    let mut digest = digest.clone();
    for usage in &mut digest.names {
        let Usage { mentions, said, home, lead, .. } = Arc::make_mut(usage);
        for quotes in [mentions, said].into_iter().chain(home.as_mut().map(|home| &mut home.opening)) {
            quotes.retain(|quote| !is_unwanted(quote));
        }
        lead.take_if(|quote| is_unwanted(quote));
    }
    remove_quotes(&mut digest.days, is_unwanted);
    if let Some(conversation) = &mut digest.talk {
        remove_quotes(&mut conversation.turns, is_unwanted);
    }
    digest.answers.retain(|[_, answer]| !is_unwanted(answer));
    digest
}

/// Whether two quotes share a line, and one has all the text of the other.
fn is_same_sentence(a: &Quote, b: &Quote) -> bool {
    let share_line = a.lines.0 <= b.lines.1 && b.lines.0 <= a.lines.1;
    share_line && (b.text.contains(&*a.text) || a.text.contains(&*b.text))
}

/// Removes the wrong quotes, and then the groups that have none left.
fn remove_quotes(groups: &mut Vec<Vec<Arc<Quote>>>, is_wrong: impl Fn(&Quote) -> bool) {
    groups.retain_mut(|quotes| {
        quotes.retain(|quote| !is_wrong(quote));
        !quotes.is_empty()
    });
}
