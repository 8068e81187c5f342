//! What the user has marked as wrong leaves its documents' digests, and so leaves every page that is built from them.

use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    extract::{Digest, Quote, Usage},
    model::{DocPath, FactId, Hash, Lines, UserDecision},
};

/// Each wrong fact or item, with the day on which it was marked and the documents that stated it then.
#[derive(Default, PartialEq)]
pub(super) struct Withdrawals(FxHashMap<FactId, (Date, Vec<Hash>)>);

/// One statement of something that is marked as wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Withdrawn {
    pub id: FactId,
    /// Empty for a rule, a decision or a task.
    pub subject: Box<str>,
    pub quote: Arc<Quote>,
}

impl Withdrawals {
    pub(crate) fn new(decisions: &[UserDecision]) -> Self {
        let mut wrong = FxHashMap::default();
        for decision in decisions {
            match decision {
                UserDecision::Feedback { id, useful: false, on, stated_in, .. } => {
                    drop(wrong.insert(*id, (*on, stated_in.clone())))
                }
                UserDecision::Feedback { id, .. } | UserDecision::Pin { id, pinned: true, .. } => {
                    drop(wrong.remove(id))
                }
                _ => {}
            }
        }
        Self(wrong)
    }

    /// A statement that was made afterwards counts again. Saving an undated note once more makes no new statement.
    fn covers(&self, id: FactId, quote: &Quote, path: &DocPath) -> bool {
        let is_restated = |(on, stated_in): &(Date, Vec<Hash>)| {
            quote.date > *on && (quote.is_dated || !stated_in.contains(&path.hash()))
        };
        self.0.get(&id).is_some_and(|marked| !is_restated(marked))
    }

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

/// The digest without what is withdrawn, and without its sentences. Other facts of those sentences stay.
pub(super) fn without(digest: &Digest, withdrawn: &[Withdrawn]) -> Digest {
    let ids: FxHashSet<(FactId, Lines)> = withdrawn.iter().map(|wrong| (wrong.id, wrong.quote.lines)).collect();
    let is_wrong = |quote: &Quote| {
        withdrawn.iter().any(|wrong| {
            wrong.quote.lines.0 <= quote.lines.1
                && quote.lines.0 <= wrong.quote.lines.1
                && (quote.text.contains(&*wrong.quote.text) || wrong.quote.text.contains(&*quote.text))
        })
    };
    let mut digest = digest.clone();
    for usage in &mut digest.names {
        let Usage { claims, mentions, home, lead, .. } = Arc::make_mut(usage);
        claims.retain(|claim| !ids.contains(&(claim.id, claim.quote.lines)));
        mentions.retain(|quote| !is_wrong(quote));
        home.iter_mut().for_each(|home| home.opening.retain(|quote| !is_wrong(quote)));
        lead.take_if(|quote| is_wrong(quote));
    }
    let turns = digest.talk.iter_mut().map(|talk| &mut talk.turns);
    for groups in [&mut digest.days].into_iter().chain(turns) {
        groups.iter_mut().for_each(|quotes| quotes.retain(|quote| !is_wrong(quote)));
        groups.retain(|quotes| !quotes.is_empty());
    }
    digest.answers.retain(|[_, answer]| !is_wrong(answer));
    digest.marks.retain(|mark| !is_wrong(&mark.quote));
    digest
}
