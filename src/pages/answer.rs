//! `answer.md` has the few sentences that answer a question, each with its source.

use super::{
    common::hits::{answering_facts, attribution, excerpt, results_head},
    markdown::{chosen_by_model, shorten},
};
use crate::{
    formats::inert,
    model::{Hit, Match, QuotedSentence, Results},
};

const QUOTED_HITS: usize = 3;
const EXCERPT_BYTES: usize = 240;
/// An excerpt keeps its best sentence however long that is, so it is cut off here.
const MAX_QUOTE_BYTES: usize = 4 * EXCERPT_BYTES;

/// What an LLM wrote that the hits support.
pub(crate) struct Answer {
    pub model: String,
    /// Each sentence comes with the index of the hit that supports it.
    pub sentences: Vec<(QuotedSentence, usize)>,
}

/// Without an `answer`, the page quotes the best hits. `depth` is how many folders below the root the page lies.
pub(crate) fn page(results: &Results, answer: Option<&Answer>, depth: usize) -> String {
    let head = results_head(results);
    if results.quality != Match::Good {
        return head + "\n**Not known.** The nearest passages, if there are any, are in [results.md](results.md).\n";
    }
    let facts = answering_facts(&results.facts, depth);
    let body = match answer {
        Some(answer) => llm_answer(answer, &results.hits, depth),
        None => best_quotes(&results.hits, depth),
    };
    format!("{head}{facts}{body}\nMore: [results.md](results.md).\n")
}

fn llm_answer(answer: &Answer, hits: &[Hit], depth: usize) -> String {
    let mut text = format!("\n**Answer**{}\n", chosen_by_model(Some(&answer.model)));
    for (QuotedSentence { quote, sentence }, hit_index) in &answer.sentences {
        if sentence != quote {
            text += &format!("\n{}\n", inert::at_line_start(&inert::inline(sentence)));
        }
        text += &attributed_quote(quote, &hits[*hit_index], depth);
    }
    text
}

fn best_quotes(hits: &[Hit], depth: usize) -> String {
    let mut distinct: Vec<&Hit> = hits.iter().collect();
    distinct.dedup_by_key(|hit| hit.layout.gist);
    let mut text = "\n**The best quotes**\n".to_owned();
    for hit in distinct.into_iter().take(QUOTED_HITS) {
        let quote = shorten(&excerpt(hit, EXCERPT_BYTES), MAX_QUOTE_BYTES);
        text += &attributed_quote(&quote, hit, depth);
    }
    text
}

fn attributed_quote(quote: &str, hit: &Hit, depth: usize) -> String {
    format!("\n{}\n{}\n", inert::quote(quote), attribution(hit, depth))
}
