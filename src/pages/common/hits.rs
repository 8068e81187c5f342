//! The parts that `results.md` and `answer.md` share: their opening, and how they cite a hit.
//!
//! Throughout, `depth` is how many folders below the root the page lies.

use serde_json::json;

use crate::{
    formats::inert,
    model::{CitedSentence, Correction, FactLine, FactStatus, Hit, Lines, Match, Results},
    pages::markdown::{by_model, count, front_matter, link, project_suffix, shorten, voice_label},
};

const QUERY_BYTES: usize = 300;
const MAX_NOTES: usize = 6;
const NOTE_BYTES: usize = 400;
const FACTS_BYTES: usize = 2_000;
const OBJECT_BYTES: usize = 300;
const SENTENCE_BYTES: usize = 300;
const MAX_CORRECTIONS: usize = 3;
const PERIOD_BYTES: usize = 4_000;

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

/// A line for each correction of `shown`, which is the whole text of the hit or an excerpt of it.
pub(crate) fn corrections(hit: &Hit, shown: &str, depth: usize) -> String {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let shown = letters(shown);
    let is_shown = |correction: &&Correction| {
        correction
            .earlier
            .as_deref()
            .map(letters)
            .is_none_or(|earlier| shown.contains(&earlier) || earlier.contains(&shown))
    };
    let line = |Correction { text, path, lines, date, sure, .. }: &Correction| {
        let label = if *sure { "**Superseded** by" } else { "Later, and perhaps in its place:" };
        let date = date.map(|date| date.after(", ")).unwrap_or_default();
        let text = inert::inline(&shorten(text, SENTENCE_BYTES));
        format!("\n{label} “{text}” {} line {}{date}\n", link(&inert::code(path), path, depth), lines.0)
    };
    hit.corrections.iter().filter(is_shown).take(MAX_CORRECTIONS).map(line).collect()
}

/// Lists the sentences that stand for a period. It is empty if there are none.
pub(crate) fn period_summary(sentences: &[CitedSentence], depth: usize, room: usize) -> String {
    let line = |CitedSentence { text, path, lines, date, speaker, voice }: &CitedSentence| {
        let speaker = speaker.as_deref().map(|speaker| format!(" {}", inert::inline(speaker))).unwrap_or_default();
        let text = inert::inline(&shorten(text, SENTENCE_BYTES));
        format!(
            "- {date}{speaker}: “{text}” {}{}\n",
            link(&format!("line {}", lines.0), path, depth),
            voice_label(*voice)
        )
    };
    let mut list = String::new();
    for line in sentences.iter().map(line) {
        if list.len() + line.len() <= room.min(PERIOD_BYTES) {
            list += &line;
        }
    }
    if list.is_empty() { list } else { format!("\n**In that time**\n\n{list}") }
}
