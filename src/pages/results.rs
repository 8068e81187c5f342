//! `results.md` and the files of `hits/`.

use serde_json::json;

use super::{
    count,
    markdown::{front_matter, link, shorten},
};
use crate::{
    formats::inert,
    model::{Explanation, FactLine, Hit, Lines, Match, Passage, Results},
};

const RESULTS_BYTES: usize = 8_000;
/// Room for the line that says what was left out.
const FOOTER_BYTES: usize = 160;
/// How much of each hit's text to show. The first of these with which every hit fits is used.
const TEXT_BYTES: [usize; 4] = [usize::MAX, 640, 440, 280];
const FACTS_BYTES: usize = 2_000;
const NEIGHBOUR_BYTES: usize = 200;
const COPIES_NAMED: usize = 3;

/// `depth` is how many folders below the root the page lies.
pub(crate) fn page(results: &Results, depth: usize) -> String {
    let head = head(results) + &facts(&results.facts, depth);
    // Each hit with its rank, and the later hits that say the same.
    let mut groups: Vec<(usize, &Hit, Vec<&Hit>)> = Vec::new();
    for (rank, hit) in (1..).zip(&results.hits) {
        match groups.iter_mut().find(|(_, first, _)| first.layout.gist == hit.layout.gist) {
            Some((_, _, copies)) => copies.push(hit),
            None => groups.push((rank, hit, Vec::new())),
        }
    }
    let (mut page, mut shown) = (String::new(), 0);
    for text_bytes in TEXT_BYTES {
        (page, shown) = (head.clone(), 0);
        for (rank, hit, copies) in &groups {
            // The first hit is the likeliest to be the answer, and is never cut.
            let entry = entry(hit, depth, if *rank == 1 { usize::MAX } else { text_bytes });
            let entry = format!("\n## {rank}. {entry}{}", also_in(copies, depth));
            if page.len() + entry.len() + FOOTER_BYTES > RESULTS_BYTES {
                break;
            }
            page += &entry;
            shown += 1 + copies.len();
        }
        if shown == results.hits.len() && text_bytes == usize::MAX {
            return page;
        } else if shown == results.hits.len() {
            break;
        }
    }
    let rest = if shown < results.hits.len() {
        format!("{}, and whole", count(results.hits.len() - shown, "more hit"))
    } else {
        "Whole".into()
    };
    page + &format!("\n{rest} passages: [results.json](results.json) or [hits/](hits/).\n")
}

/// One whole passage.
pub(crate) fn hit_page(hit: &Hit, depth: usize) -> String {
    format!(
        "{}\n# {}",
        front_matter(&[("path", json!(hit.path)), ("lines", json!(hit.lines))]),
        entry(hit, depth, usize::MAX)
    )
}

pub(super) fn head(results: &Results) -> String {
    let mut head = front_matter(&[
        ("query", json!(inert::plain(&shorten(&results.query, 300)))),
        ("fresh", json!(results.fresh)),
        ("complete", json!(results.complete)),
    ]);
    let (quality, verdict) = match results.quality {
        Match::Good => ("good", ""),
        Match::Weak => {
            ("weak", "\n**Weak match.** Memory may not hold the answer. These are only the nearest passages.\n")
        }
        Match::None => ("none", "\n**No match.** Nothing in memory answers this query.\n"),
    };
    head.insert_str(head.len() - "---\n".len(), &format!("match: {quality}\n"));
    let notes = results.notes.iter().take(6).map(|note| format!("\nNote: {}\n", inert::inline(&shorten(note, 400))));
    head + verdict + &notes.collect::<String>()
}

pub(super) fn facts(facts: &[FactLine], depth: usize) -> String {
    let line = |fact: &FactLine| {
        let status = match (fact.conflict, fact.until) {
            (Some(id), _) => {
                format!("**{}** ({})", fact.status.as_str(), link("conflict", &format!("conflicts/{id}.md"), depth))
            }
            (None, Some(until)) => format!("superseded on {until}"),
            (None, None) => format!("current, since {}", fact.since),
        };
        let (cited, project) =
            (&fact.evidence[0], fact.project.as_deref().map(|project| format!(", in {}", inert::inline(project))));
        format!(
            "- {} {} {}{}{}: {status}. {} line {}{}\n",
            link(&inert::label(&fact.subject), &fact.page, depth),
            inert::inline(&fact.phrase),
            inert::inline(&shorten(&fact.object, 300)),
            project.unwrap_or_default(),
            super::markdown::by_model(fact.extractor.strip_prefix("llm:")),
            link(&inert::code(&cited.path), &cited.path, depth),
            cited.lines.0,
            super::markdown::voice_label(cited.voice),
        )
    };
    let mut text = String::new();
    for (at, line) in facts.iter().map(line).enumerate() {
        if text.len() + line.len() > FACTS_BYTES {
            text += &format!("- {} in results.json\n", count(facts.len() - at, "more fact"));
            break;
        }
        text += &line;
    }
    if text.is_empty() { text } else { format!("\n**Facts**\n\n{text}") }
}

/// A hit's title, where it is from, and its text.
fn entry(hit: &Hit, depth: usize, text_bytes: usize) -> String {
    let mut trail = vec![hit.title.as_str()];
    trail.extend(hit.headings.iter().map(String::as_str));
    trail.dedup();
    let wrong: String = hit
        .wrong
        .iter()
        .take(3)
        .map(|wrong| format!("\nMarked as wrong: “{}”\n", inert::inline(&shorten(wrong, 200))))
        .collect();
    let speaker = whose(hit);
    format!(
        "{}\n{}, {}{speaker}\n{wrong}{}{}\n{}{}",
        inert::inline(&shorten(&trail.join(" › "), 300)),
        citation(hit, depth),
        hit.date,
        hit.explanation.as_ref().map(explanation).unwrap_or_default(),
        hit.layout.before.as_ref().map(|turn| neighbour("After", turn, true)).unwrap_or_default(),
        inert::quote(&excerpt(hit, text_bytes)),
        hit.layout.after.as_ref().map(|turn| neighbour("Answered by", turn, false)).unwrap_or_default(),
    )
}

/// The speaker and the voice of a hit, each after a comma.
pub(super) fn whose(hit: &Hit) -> String {
    let speaker = hit.speaker.as_deref().map(|speaker| format!(", {}", inert::inline(speaker))).unwrap_or_default();
    speaker + super::markdown::voice_label(hit.voice) + if hit.partly_foreign { ", partly foreign" } else { "" }
}

pub(super) fn citation(hit: &Hit, depth: usize) -> String {
    let lines = match hit.lines {
        Lines(first, last) if first == last => format!("line {first}"),
        Lines(first, last) => format!("lines {first}-{last}"),
    };
    format!("{} {lines}", link(&inert::code(&hit.path), &hit.path, depth))
}

/// The sentences that bear most on the query, and then those nearest to the best, in their own order.
pub(super) fn excerpt(hit: &Hit, bytes: usize) -> String {
    let sentences = &hit.layout.sentences;
    if hit.text.len() <= bytes {
        return hit.text.clone();
    }
    let mut wanted: Vec<usize> = (0..sentences.len()).collect();
    wanted.sort_by(|&a, &b| sentences[b].1.total_cmp(&sentences[a].1));
    let best = wanted[0];
    // What follows a sentence explains it more often than what goes before.
    wanted.sort_by(|&a, &b| {
        sentences[b].1.total_cmp(&sentences[a].1).then((a.abs_diff(best), b).cmp(&(b.abs_diff(best), a)))
    });
    let mut used = 0;
    let fits = |&at: &usize| {
        used += sentences[at].0.len();
        at == best || used <= bytes
    };
    let mut chosen: Vec<usize> = wanted.into_iter().take_while(fits).collect();
    chosen.sort_unstable();
    let (mut text, mut next) = (String::new(), 0);
    for at in chosen {
        if at != next {
            text += if hit.text[..sentences[at].0.start].ends_with('\n') && !text.ends_with(' ') {
                "…\n"
            } else {
                "… "
            };
        }
        text += &hit.text[sentences[at].0.clone()];
        next = at + 1;
    }
    if next < sentences.len() { text + "…" } else { text }
}

/// Of a long turn, the end is what gets answered and the start is what answers.
fn neighbour(relation: &str, turn: &Passage, keep_end: bool) -> String {
    let text = match turn.text.len().checked_sub(NEIGHBOUR_BYTES).filter(|_| keep_end) {
        Some(excess) => format!("…{}", &turn.text[turn.text.ceil_char_boundary(excess)..]),
        None => shorten(&turn.text, NEIGHBOUR_BYTES),
    };
    let speaker = inert::inline(turn.speaker.as_deref().unwrap_or_default());
    format!("\n{relation} {speaker} (line {}): “{}”\n", turn.lines.0, inert::inline(&text))
}

fn also_in(copies: &[&Hit], depth: usize) -> String {
    let mut places: Vec<String> =
        copies.iter().take(COPIES_NAMED).map(|copy| format!("{}, {}", citation(copy, depth), copy.date)).collect();
    places.extend((copies.len() > COPIES_NAMED).then(|| count(copies.len() - COPIES_NAMED, "more place")));
    if places.is_empty() { String::new() } else { format!("\nThe same in {}.\n", places.join("; ")) }
}

fn explanation(explanation: &Explanation) -> String {
    let mut shares: Vec<_> = explanation.signals.iter().filter(|(_, share)| share.points.abs() >= 0.005).collect();
    shares.sort_by(|a, b| b.1.points.total_cmp(&a.1.points));
    let shares: Vec<String> = shares.iter().map(|(name, share)| format!("{name} {:+.2}", share.points)).collect();
    format!("\nScore {:.2}: {}\n", explanation.score, shares.join(", "))
}
