//! `answer.md` has the one sentence that answers a question, and then its evidence. `answer.json` has the same as data.

use std::sync::Arc;

use serde_json::json;

use super::{
    common::hits::{answering_facts, attribution, corrections, period_summary, results_head},
    markdown::{self, chosen_by_model, shorten},
};
use crate::{
    formats::inert,
    model::{AnswerLine, Hit, Match, QuotedSentence, Results},
};

/// The answer is followed by this many other sentences, or by more if the question asks for a list or a count.
const OTHER_LINES: usize = 3;
const OTHER_LINES_OF_LIST: usize = 9;
const MAX_QUOTE_BYTES: usize = 960;

pub(crate) struct Answer {
    /// The sentences of the hits, best first.
    pub lines: Vec<AnswerLine>,
    pub by_llm: Option<Arc<LlmAnswer>>,
}

/// What an LLM wrote that the hits support.
pub(crate) struct LlmAnswer {
    pub model: String,
    /// Each sentence comes with the index of the hit that supports it.
    pub sentences: Vec<(QuotedSentence, usize)>,
}

/// `depth` is how many folders below the root the page lies.
pub(crate) fn page(results: &Results, answer: &Answer, depth: usize) -> String {
    let head = results_head(results);
    if results.quality != Match::Good {
        return head + "\n**Not known.** The nearest passages, if there are any, are in [results.md](results.md).\n";
    }
    let facts = answering_facts(&results.facts, depth);
    let body = match (&answer.by_llm, shown_lines(results, answer).split_first()) {
        _ if !results.period.is_empty() => period_summary(&results.period, depth, usize::MAX),
        (Some(by_llm), _) => llm_answer(by_llm, &results.hits, depth) + &facts,
        (None, Some((best, others))) => {
            let quoted = |line: &&AnswerLine| quoted_line(line, &results.hits[line.hit], depth);
            let others: String = others.iter().map(quoted).collect();
            let heading = if others.is_empty() { "" } else { "\n**Other quotes**\n" };
            format!("\n**Answer**\n{}{heading}{others}{facts}", quoted(best))
        }
        (None, None) => facts,
    };
    format!("{head}{body}\nMore: [results.md](results.md).\n")
}

/// With `explain`, it has every sentence that was weighed, each with its signals.
pub(crate) fn json(results: &Results, answer: &Answer, explain: bool) -> String {
    let lines = if explain { answer.lines.iter().collect() } else { shown_lines(results, answer) };
    let entry = |line: &AnswerLine| {
        let Hit { path, lines, date, speaker, turn, voice, partly_foreign, corrections, .. } = &results.hits[line.hit];
        let mut entry = json!({
            "text": line.text, "outdated": line.is_outdated,
            "path": path, "lines": lines, "date": date, "speaker": speaker, "turn": turn, "voice": voice,
            "partly_foreign": partly_foreign, "corrections": corrections,
        });
        if explain {
            entry["explanation"] = json!(line.explanation);
        }
        entry
    };
    let quotes: Vec<_> = lines.into_iter().map(entry).collect();
    markdown::json(
        &json!({ "query": results.query, "match": results.quality, "quotes": quotes, "facts": results.facts, "period": results.period }),
    )
}

/// The best sentences, without repeats. What is outdated comes after all that is not.
fn shown_lines<'a>(results: &Results, answer: &'a Answer) -> Vec<&'a AnswerLine> {
    let count = 1 + if results.asks_for_list { OTHER_LINES_OF_LIST } else { OTHER_LINES };
    let mut shown: Vec<&AnswerLine> = Vec::new();
    for line in answer.lines.iter().filter(|_| results.quality == Match::Good) {
        if shown.len() < count && shown.iter().all(|known| known.text != line.text) {
            shown.push(line);
        }
    }
    shown.sort_by_key(|line| line.is_outdated);
    shown
}

fn llm_answer(answer: &LlmAnswer, hits: &[Hit], depth: usize) -> String {
    let mut text = format!("\n**Answer**{}\n", chosen_by_model(Some(&answer.model)));
    for (QuotedSentence { quote, sentence }, hit_index) in &answer.sentences {
        if sentence != quote {
            text += &format!("\n{}\n", inert::at_line_start(&inert::inline(sentence)));
        }
        text += &attributed_quote(quote, &hits[*hit_index], depth);
    }
    text
}

/// A sentence with its source, and with what has corrected it or fixed it.
fn quoted_line(line: &AnswerLine, hit: &Hit, depth: usize) -> String {
    let mut text = attributed_quote(&shorten(&line.text, MAX_QUOTE_BYTES), hit, depth);
    text += &corrections(hit, &line.text, depth);
    if let Some(fix) = &hit.fix {
        text += &format!("\nFixed, unverified: {fix}\n");
    }
    text
}

fn attributed_quote(quote: &str, hit: &Hit, depth: usize) -> String {
    format!("\n{}\n{}\n", inert::quote(quote), attribution(hit, depth))
}
