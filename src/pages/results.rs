//! `results.md` and the files of `hits/`.

use serde_json::json;

use super::{count, front_matter, link, shorten};
use crate::{
    formats::inert,
    model::{Hit, Lines, Match, Results},
};

const RESULTS_BYTES: usize = 8_000;
/// Room for the line that says what was left out.
const FOOTER_BYTES: usize = 120;

/// `depth` is how many folders below the root the page lies.
pub fn page(results: &Results, depth: usize) -> String {
    let mut page = front_matter(&[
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
    page.insert_str(page.len() - "---\n".len(), &format!("match: {quality}\n"));
    page.push_str(verdict);
    for note in results.notes.iter().take(6) {
        page += &format!("\nNote: {}\n", inert::inline(&shorten(note, 400)));
    }
    for (index, hit) in results.hits.iter().enumerate() {
        let entry = format!("\n## {}. {}", index + 1, entry(hit, depth));
        if page.len() + entry.len() + FOOTER_BYTES > RESULTS_BYTES {
            let rest = count(results.hits.len() - index, "more hit");
            page += &format!("\n{rest}: see [results.json](results.json) or [hits/](hits/).\n");
            break;
        }
        page += &entry;
    }
    page
}

/// One whole passage.
pub fn hit_page(hit: &Hit, depth: usize) -> String {
    format!("{}\n# {}", front_matter(&[("path", json!(hit.path)), ("lines", json!(hit.lines))]), entry(hit, depth))
}

/// A hit's title, where it is from, and its text.
fn entry(hit: &Hit, depth: usize) -> String {
    let mut trail = vec![hit.title.as_str()];
    trail.extend(hit.headings.iter().map(String::as_str));
    trail.dedup();
    let lines = match hit.lines {
        Lines(first, last) if first == last => format!("line {first}"),
        Lines(first, last) => format!("lines {first}-{last}"),
    };
    let speaker = hit.speaker.as_deref().map(|speaker| format!(", {}", inert::inline(speaker))).unwrap_or_default();
    format!(
        "{}\n{} {lines}, {}{speaker}\n\n{}",
        inert::inline(&shorten(&trail.join(" › "), 300)),
        link(&inert::code(&hit.path), &hit.path, depth),
        hit.date,
        inert::quote(&hit.text),
    )
}
