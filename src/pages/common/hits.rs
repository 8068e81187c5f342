//! The parts that `results.md` and `answer.md` share: their opening, and how they cite and excerpt a hit.
//!
//! Throughout, `depth` is how many folders below the root the page lies.

use std::ops::Range;

use serde_json::json;

use crate::{
    formats::inert,
    model::{FactLine, FactStatus, Hit, Lines, Match, Results},
    pages::markdown::{by_model, count, front_matter, link, project_suffix, shorten, voice_label},
};

const QUERY_BYTES: usize = 300;
const MAX_NOTES: usize = 6;
const NOTE_BYTES: usize = 400;
const FACTS_BYTES: usize = 2_000;
const OBJECT_BYTES: usize = 300;

/// The front matter, a warning if the match is not good, and the notes on the search.
pub(crate) fn results_head(results: &Results) -> String {
    let mut head = front_matter(&[
        ("query", json!(inert::plain(&shorten(&results.query, QUERY_BYTES)))),
        ("fresh", json!(results.fresh)),
        ("complete", json!(results.complete)),
    ]);
    let (quality, warning) = match results.quality {
        Match::Good => ("good", ""),
        Match::Weak => {
            ("weak", "\n**Weak match.** Memory may not hold the answer. These are only the nearest passages.\n")
        }
        Match::None => ("none", "\n**No match.** Nothing in memory answers this query.\n"),
    };
    // This field is a bare word, which `front_matter` would put in quotes.
    head.insert_str(head.len() - "---\n".len(), &format!("match: {quality}\n"));
    head += warning;
    for note in results.notes.iter().take(MAX_NOTES) {
        head += &format!("\nNote: {}\n", inert::inline(&shorten(note, NOTE_BYTES)));
    }
    head
}

/// Lists the facts that answer the query. It is empty if there are none.
pub(crate) fn answering_facts(facts: &[FactLine], depth: usize) -> String {
    let mut list = String::new();
    for (shown, fact) in facts.iter().enumerate() {
        let line = answering_fact_line(fact, depth);
        if list.len() + line.len() > FACTS_BYTES {
            list += &format!("- {} in results.json\n", count(facts.len() - shown, "more fact"));
            break;
        }
        list += &line;
    }
    if list.is_empty() { list } else { format!("\n**Facts**\n\n{list}") }
}

fn answering_fact_line(fact: &FactLine, depth: usize) -> String {
    let subject = link(&inert::label(&fact.subject), &fact.page, depth);
    let phrase = inert::inline(&fact.phrase);
    let object = inert::inline(&shorten(&fact.object, OBJECT_BYTES));
    let project = project_suffix(fact.project.as_deref());
    let model = by_model(fact.extractor.strip_prefix("llm:"));
    let status = match (fact.conflict, fact.until) {
        (Some(id), _) => {
            format!("**{}** ({})", fact.status.as_str(), link("conflict", &format!("conflicts/{id}.md"), depth))
        }
        (None, Some(until)) => format!("superseded on {until}"),
        (None, None) if fact.status == FactStatus::Superseded => "superseded".to_owned(),
        (None, None) => format!("current{}", fact.since.map(|since| since.after(", since ")).unwrap_or_default()),
    };
    let evidence = &fact.evidence[0];
    let document = link(&inert::code(&evidence.path), &evidence.path, depth);
    let voice = voice_label(evidence.voice);
    format!("- {subject} {phrase} {object}{project}{model}: {status}. {document} line {}{voice}\n", evidence.lines.0)
}

/// The citation of a hit, followed by its date, its speaker and its voice.
pub(crate) fn attribution(hit: &Hit, depth: usize) -> String {
    let speaker = hit.speaker.as_deref().map(|speaker| format!(", {}", inert::inline(speaker))).unwrap_or_default();
    let partly_foreign = if hit.partly_foreign { ", partly foreign" } else { "" };
    format!("{}, {}{speaker}{}{partly_foreign}", citation(hit, depth), hit.when(), voice_label(hit.voice))
}

/// A link to the document of a hit, with its lines.
pub(crate) fn citation(hit: &Hit, depth: usize) -> String {
    let lines = match hit.lines {
        Lines(first, last) if first == last => format!("line {first}"),
        Lines(first, last) => format!("lines {first}-{last}"),
    };
    format!("{} {lines}", link(&inert::code(&hit.path), &hit.path, depth))
}

/// The text of a hit. If it is over `max_bytes`, sentences are left out, and an ellipsis stands in each gap.
pub(crate) fn excerpt(hit: &Hit, max_bytes: usize) -> String {
    if hit.text.len() <= max_bytes {
        return hit.text.clone();
    }
    let sentences = &hit.layout.sentences;
    let mut text = String::new();
    let mut next = 0;
    for index in choose_sentences(sentences, max_bytes) {
        let (range, _) = &sentences[index];
        if index != next {
            let starts_line = hit.text[..range.start].ends_with('\n') && !text.ends_with(' ');
            text += if starts_line { "…\n" } else { "… " };
        }
        text += &hit.text[range.clone()];
        next = index + 1;
    }
    if next < sentences.len() {
        text.push('…');
    }
    text
}

/// Chooses the sentences that bear most on the query, and among equals those nearest to the best. The best is chosen
/// even if it is too long. Each sentence comes with its score, and the returned indexes are in ascending order.
fn choose_sentences(sentences: &[(Range<usize>, f32)], max_bytes: usize) -> Vec<usize> {
    let by_score = |a: usize, b: usize| sentences[b].1.total_cmp(&sentences[a].1);
    let mut ranked: Vec<usize> = (0..sentences.len()).collect();
    ranked.sort_by(|&a, &b| by_score(a, b));
    let best = ranked[0];
    // Of two that are equally near, the later wins. What follows a sentence explains it more often than what precedes.
    ranked.sort_by(|&a, &b| by_score(a, b).then(a.abs_diff(best).cmp(&b.abs_diff(best))).then(b.cmp(&a)));

    let mut chosen = Vec::new();
    let mut used = 0;
    for index in ranked {
        let (range, _) = &sentences[index];
        used += range.len();
        if index != best && used > max_bytes {
            break;
        }
        chosen.push(index);
    }
    chosen.sort_unstable();
    chosen
}
