//! From a query to its hits, in order, with a verdict on them.

use std::{collections::HashMap, sync::Arc, thread};

use anyhow::Result;

use super::{
    Entry, Index, Query, SemanticModel, excerpt,
    lexical::Lexical,
    pool,
    semantic::Semantic,
    signals::{self, Signals},
};
use crate::model::{Explanation, HitLayout, Match, Passage};

/// The points that a note's passage gives up for each passage of that note above it, so that one note can't fill the page.
/// They grow to twice this with the share of the note that is listed, since the rest of a short note is seldom news.
const REPEAT_COST: f32 = 2.0;
/// What the evidence of one of the first few hits must reach for the match to be good.
const GOOD: f32 = 0.8;
const JUDGED_HITS: usize = 5;

pub struct Ranking {
    pub found: Vec<Found>,
    pub quality: Match,
    pub notes: Vec<String>,
}

pub struct Found {
    pub entry: Arc<Entry>,
    pub passage: Passage,
    pub(super) slot: usize,
    pub(super) score: f32,
    pub layout: HitLayout,
    pub explanation: Option<Explanation>,
}

/// A slot, with its signals and its score.
type Ranked = (usize, Signals, f32);

/// Without `meaning`, this goes by keywords alone.
pub fn search(index: &Index, query: &Query, meaning: Option<&SemanticModel>, explain: bool) -> Result<Ranking> {
    let allowed = query.filter.apply(index);
    let by_words = || -> Result<_> {
        let lexical = Lexical::new(index, query, meaning)?;
        Ok((pool::by_words(index, query, &lexical, &allowed)?, lexical))
    };
    let (lexical, semantic) = thread::scope(|scope| {
        let lexical = meaning.map(|_| scope.spawn(by_words));
        let semantic = Semantic::new(index, query, meaning)
            .map(|semantic| (pool::by_meaning(index, query, &semantic, &allowed), semantic));
        (
            lexical
                .map_or_else(by_words, |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            semantic,
        )
    });
    let ((mut slots, lexical), (by_meaning, semantic)) = (lexical?, semantic?);
    slots.extend(by_meaning);
    slots.sort_unstable();
    slots.dedup();

    let is_browsing = query.text.is_empty() && !query.filter.is_empty();
    let ranked = if is_browsing {
        pool::newest(index, &allowed, 4 * query.limit).into_iter().map(|slot| (slot, Signals::default(), 0.0)).collect()
    } else {
        in_order(index, &slots, &signals::measure(index, query, &lexical, &semantic, &slots))
    };
    let mut hits: Vec<Ranked> = Vec::new();
    for (slot, signals, score) in ranked {
        if hits.len() < query.limit && !hits.iter().any(|&(listed, ..)| index.is_same_turn(listed, slot)) {
            hits.push((slot, signals, score));
        }
    }

    let is_good = |&(slot, signals, _): &Ranked| evidence(&lexical, slot, &signals) >= GOOD;
    let quality = match &hits[..] {
        [] => Match::None,
        _ if is_browsing || hits.iter().take(JUDGED_HITS).any(is_good) => Match::Good,
        _ => Match::Weak,
    };
    let found = hits.iter().map(|&(slot, signals, score)| {
        let passage = index.keywords.passage(slot)?;
        let layout = excerpt::layout(index, &lexical, slot, &passage)?;
        Ok(Found {
            entry: index.entry_at(slot).clone(),
            passage,
            slot,
            score,
            layout,
            explanation: explain.then(|| signals.explain()),
        })
    });
    let is_filtered_out = !query.filter.is_empty() && !allowed.contains(&true);
    let notes = is_filtered_out.then(|| "No passage passes the filters.".to_owned()).into_iter().collect();
    Ok(Ranking { found: found.collect::<Result<_>>()?, quality, notes })
}

fn in_order(index: &Index, slots: &[usize], signals: &[Signals]) -> Vec<Ranked> {
    let mut scored: Vec<(f32, usize)> = signals.iter().map(Signals::score).zip(0..).collect();
    let order = |a: &(f32, usize), b: &(f32, usize)| index.best_first((a.0, slots[a.1]), (b.0, slots[b.1]));
    scored.sort_by(order);
    let mut above: HashMap<u32, f32> = HashMap::new();
    for (score, at) in &mut scored {
        let row = &index.rows[slots[*at]];
        if row.traits.speaker.is_none() {
            let passages = above.entry(row.document).or_default();
            let listed = *passages / index.entry_at(slots[*at]).passage_count() as f32;
            *score -= REPEAT_COST * passages.sqrt() * (1.0 + listed);
            *passages += 1.0;
        }
    }
    scored.sort_by(order);
    scored.into_iter().map(|(score, at)| (slots[at], signals[at], score)).collect()
}

/// How sure it is that a hit is about the query. Unlike its score, this owes nothing to the other candidates.
fn evidence(lexical: &Lexical, slot: usize, signals: &Signals) -> f32 {
    let has_every_word = !lexical.terms.is_empty() && lexical.terms.iter().all(|term| term.is_in(slot));
    // In another language, a passage can mean the same and share no word.
    if has_every_word || (signals.related < 0.1 && signals.meaning >= 0.5) {
        1.0
    } else {
        signals.meaning + signals.context.max(0.0) + signals.related
    }
}
