//! Shortens a hit to the whole sentences that bear on the query.

use std::{collections::BTreeSet, ops::Range};

use crate::{formats::prose::is_list_item, model::Hit};

/// A lead-in may take its excerpt this many times past the limit, to bring its list along.
const LIST_ALLOWANCE: usize = 2;

/// The text of a hit. If it is over `max_bytes`, sentences are left out, and an ellipsis stands in each gap.
pub(crate) fn excerpt(hit: &Hit, max_bytes: usize) -> String {
    if hit.text.len() <= max_bytes {
        return hit.text.clone();
    }
    let sentences = Sentences { text: &hit.text, all: &hit.layout.sentences };
    let mut text = String::new();
    let mut next = 0;
    for index in sentences.choose(max_bytes) {
        let range = sentences.range(index);
        if index != next {
            // Sentences of two lines are never put on one, where they would read as one thought.
            let is_on_new_line =
                sentences.starts_line(next) || hit.text[sentences.range(next).start..range.start].contains('\n');
            text += if sentences.starts_line(index) || (is_on_new_line && next > 0) { "…\n" } else { "… " };
        }
        text += &hit.text[range];
        next = index + 1;
    }
    if next < sentences.all.len() {
        text.push('…');
    }
    text
}

/// The sentences of a text, each with how much it bears on the query.
struct Sentences<'a> {
    text: &'a str,
    all: &'a [(Range<usize>, f32)],
}

impl Sentences<'_> {
    /// Chooses those that bear most on the query, and among equals those nearest to the best. The best is chosen even if
    /// it is too long.
    fn choose(&self, max_bytes: usize) -> BTreeSet<usize> {
        let by_score = |a: usize, b: usize| self.all[b].1.total_cmp(&self.all[a].1);
        let mut ranked: Vec<usize> = (0..self.all.len()).collect();
        ranked.sort_by(|&a, &b| by_score(a, b));
        let best = ranked[0];
        // Of two that are equally near, the later wins. What follows a sentence explains it more often than what precedes.
        ranked.sort_by(|&a, &b| by_score(a, b).then(a.abs_diff(best).cmp(&b.abs_diff(best))).then(b.cmp(&a)));

        let mut chosen = BTreeSet::new();
        let mut used = 0;
        for index in ranked {
            let mut wanted = self.needed_for(index);
            wanted.retain(|index| !chosen.contains(index));
            used += wanted.iter().map(|&index| self.range(index).len()).sum::<usize>();
            if index != best && used > max_bytes {
                break;
            }
            chosen.extend(wanted);
            for item in self.list_after(index).filter(|_| index == best) {
                used += self.range(item).len();
                if used > LIST_ALLOWANCE * max_bytes {
                    break;
                }
                chosen.insert(item);
            }
        }
        chosen
    }

    /// A sentence, the opening of the list item that it is in, and the lead-in of that list.
    fn needed_for(&self, index: usize) -> Vec<usize> {
        let mut needed = vec![index];
        if self.is_in_list(index) {
            needed.extend((0..=index).rfind(|&other| self.starts_line(other)).filter(|opening| *opening != index));
            let before_list = (0..index).rfind(|&other| !self.is_in_list(other) && !self.is_blank(other));
            needed.extend(before_list.filter(|&other| self.is_lead_in(other)));
        }
        needed
    }

    fn list_after(&self, index: usize) -> impl Iterator<Item = usize> {
        let end = if self.is_lead_in(index) { self.all.len() } else { index };
        (index + 1..end).take_while(|&other| self.is_in_list(other) || self.is_blank(other))
    }

    fn range(&self, index: usize) -> Range<usize> {
        self.all[index].0.clone()
    }

    fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.text[..self.range(index).start].ends_with('\n')
    }

    fn is_blank(&self, index: usize) -> bool {
        self.text[self.range(index)].trim().is_empty()
    }

    fn is_lead_in(&self, index: usize) -> bool {
        self.text[self.range(index)].trim_end().trim_end_matches('*').ends_with(':')
    }

    fn is_in_list(&self, index: usize) -> bool {
        let opening = (0..=index).rfind(|&other| self.starts_line(other)).unwrap_or_default();
        is_list_item(&self.text[self.range(opening)])
    }
}
