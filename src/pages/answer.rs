//! `answer.md`: the few sentences that answer a question, each with its source.

use super::{
    markdown::{by_model, shorten},
    results::{citation, excerpt, facts, head, whose},
};
use crate::{
    formats::inert,
    model::{Hit, Match, QuotedSentence, Results},
};

const QUOTED_HITS: usize = 3;
const QUOTE_BYTES: usize = 240;

/// What an LLM wrote that the hits support.
pub(crate) struct Answer {
    pub model: String,
    /// Each with the index of its hit.
    pub sentences: Vec<(QuotedSentence, usize)>,
}

/// `depth` is how many folders below the root the page lies.
pub(crate) fn page(results: &Results, answer: Option<&Answer>, depth: usize) -> String {
    if results.quality != Match::Good {
        return head(results)
            + "\n**Not known.** The nearest passages, if there are any, are in [results.md](results.md).\n";
    }
    let source = |hit: &Hit| format!("{}, {}{}", citation(hit, depth), hit.date, whose(hit));
    let mut page = head(results) + &facts(&results.facts, depth);
    match answer {
        Some(Answer { model, sentences }) => {
            page += &format!("\n**Answer**{}\n", by_model(Some(model)).replacen("by", "chosen by", 1));
            for (QuotedSentence { quote, sentence }, hit) in sentences {
                page.extend(
                    (sentence != quote).then(|| format!("\n{}\n", inert::within_line(&inert::inline(sentence)))),
                );
                page += &format!("\n{}\n{}\n", inert::quote(quote), source(&results.hits[*hit]));
            }
        }
        None => {
            page += "\n**The best quotes**\n";
            let mut hits: Vec<&Hit> = results.hits.iter().collect();
            hits.dedup_by_key(|hit| hit.layout.gist);
            for hit in hits.into_iter().take(QUOTED_HITS) {
                page += &format!(
                    "\n{}\n{}\n",
                    inert::quote(&shorten(&excerpt(hit, QUOTE_BYTES), 4 * QUOTE_BYTES)),
                    source(hit)
                );
            }
        }
    }
    page + "\nMore: [results.md](results.md).\n"
}
