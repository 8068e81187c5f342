//! `results.md` lists the hits of a query, and each file of `hits/` has one of them in full.
//!
//! Throughout, `depth` is how many folders below the root the page lies.

use serde_json::json;

use super::{
    common::{
        excerpts::excerpt,
        hits::{answering_facts, attribution, citation, corrections, period_summary, results_head},
    },
    markdown::{count, front_matter, link, shorten, voice_label},
};
use crate::{
    formats::inert,
    model::{Explanation, Hit, Passage, Results},
};

const RESULTS_BYTES: usize = 8_000;
/// Further lines fill the page only so far, which keeps it to about 2,000 tokens.
const FILLED_BYTES: usize = 6_800;
const DEEP_BYTES: usize = 24_000;
const FURTHER_BYTES: usize = 220;
/// This much is kept free for the line that says what was left out.
const FOOTER_BYTES: usize = 160;
/// As a limit on the text of a hit, this cuts nothing.
const WHOLE_TEXT: usize = usize::MAX;
/// If the hits don't fit whole, they are cut to the first of these lengths at which all fit, or else to the last.
const EXCERPT_BYTES: [usize; 3] = [640, 440, 280];
const TITLE_BYTES: usize = 300;
const NEIGHBOUR_BYTES: usize = 200;
const MAX_COPIES_NAMED: usize = 3;
const MAX_WRONG_STATEMENTS: usize = 3;
const WRONG_STATEMENT_BYTES: usize = 200;
/// A signal that adds or takes less than this would be shown as 0.00, so it is left out.
const MIN_POINTS_SHOWN: f32 = 0.005;

pub(crate) fn page(results: &Results, depth: usize) -> String {
    with_further_lines(hits(results, depth), results, depth, FILLED_BYTES)
}

/// `deep.md` has the same hits in the same room, and a line from many more.
pub(crate) fn deep_page(results: &Results, depth: usize) -> String {
    with_further_lines(hits(results, depth), results, depth, DEEP_BYTES)
}

fn hits(results: &Results, depth: usize) -> String {
    let head = results_head(results);
    let facts = answering_facts(&results.facts, depth);
    let room = RESULTS_BYTES.saturating_sub(head.len() + facts.len() + 2 * FOOTER_BYTES);
    let head = head + &period_summary(&results.period, depth, room) + &facts;
    let groups = group_copies(&results.hits);
    let total = results.hits.len();

    let mut draft = Draft::new(&head, &groups, depth, WHOLE_TEXT);
    if draft.hits_shown == total {
        return draft.text;
    }
    for text_bytes in EXCERPT_BYTES {
        draft = Draft::new(&head, &groups, depth, text_bytes);
        if draft.hits_shown == total {
            break;
        }
    }
    let left_out = total - draft.hits_shown;
    let rest = if left_out > 0 { format!("{}, and whole", count(left_out, "more hit")) } else { "Whole".into() };
    draft.text + &format!("\n{rest} passages: [results.json](results.json) or [hits/](hits/).\n")
}

/// Fills the rest of the page with the best sentences of the passages that came after the hits.
fn with_further_lines(mut page: String, results: &Results, depth: usize, max_bytes: usize) -> String {
    let mut heading = if results.hits.is_empty() { "\n## The nearest\n\n" } else { "\n## Further\n\n" };
    let mut gists: Vec<_> = results.hits.iter().map(|hit| hit.layout.gist).collect();
    // A line has no room for what would have to be said of it.
    let is_plain = |hit: &&Hit| hit.wrong.is_empty() && !hit.corrections.iter().any(|correction| correction.sure);
    for hit in results.further.iter().filter(is_plain) {
        let speaker = hit.speaker.as_deref().map(|speaker| format!(" {}", inert::inline(speaker))).unwrap_or_default();
        let text = inert::inline(&shorten(&excerpt(hit, FURTHER_BYTES), 2 * FURTHER_BYTES));
        let source = link(&format!("line {}", hit.lines.0), &hit.path, depth);
        let voice = if hit.partly_foreign { ", partly foreign" } else { voice_label(hit.voice) };
        let line = format!("{heading}- {}{speaker}: “{text}” {source}{voice}\n", hit.when());
        if page.len() + line.len() <= max_bytes && !gists.contains(&hit.layout.gist) {
            page += &line;
            heading = "";
            gists.push(hit.layout.gist);
        }
    }
    page
}

/// A file of `hits/`, which has one whole passage.
pub(crate) fn hit_page(hit: &Hit, depth: usize) -> String {
    let front_matter = front_matter(&[("path", json!(hit.path)), ("lines", json!(hit.lines))]);
    format!("{front_matter}\n# {}", entry(hit, depth, WHOLE_TEXT))
}

/// A hit, with the later hits that say the same.
struct Group<'r> {
    /// The place of `hit` among all hits, counted from 1.
    rank: usize,
    hit: &'r Hit,
    copies: Vec<&'r Hit>,
}

fn group_copies(hits: &[Hit]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for (rank, hit) in (1..).zip(hits) {
        match groups.iter_mut().find(|group| group.hit.layout.gist == hit.layout.gist) {
            Some(group) => group.copies.push(hit),
            None => groups.push(Group { rank, hit, copies: Vec::new() }),
        }
    }
    groups
}

/// One attempt to fit the hits on the page.
struct Draft {
    text: String,
    /// This counts the copies too.
    hits_shown: usize,
}

impl Draft {
    /// Follows `head` with as many groups as fit, when the text of each is cut to about `text_bytes`.
    fn new(head: &str, groups: &[Group], depth: usize, text_bytes: usize) -> Self {
        let mut draft = Self { text: head.to_owned(), hits_shown: 0 };
        for Group { rank, hit, copies } in groups {
            // The first hit is the likeliest to be the answer, and is never cut.
            let text_bytes = if *rank == 1 { WHOLE_TEXT } else { text_bytes };
            let section = format!("\n## {rank}. {}{}", entry(hit, depth, text_bytes), places_of_copies(copies, depth));
            if draft.text.len() + section.len() + FOOTER_BYTES > RESULTS_BYTES {
                break;
            }
            draft.text += &section;
            draft.hits_shown += 1 + copies.len();
        }
        draft
    }
}

/// A hit's title, where it is from, and its text. A turn of a conversation comes with the turns around it.
fn entry(hit: &Hit, depth: usize, text_bytes: usize) -> String {
    let mut entry = format!("{}\n{}\n", title(hit), attribution(hit, depth));
    for wrong in hit.wrong.iter().take(MAX_WRONG_STATEMENTS) {
        entry += &format!("\nMarked as wrong: “{}”\n", inert::inline(&shorten(wrong, WRONG_STATEMENT_BYTES)));
    }
    if let Some(explanation) = &hit.explanation {
        entry += &score_line(explanation);
    }
    // Of a long turn, the end is what gets answered and the start is what answers.
    if let Some(turn) = &hit.layout.before {
        entry += &neighbour_line("After", turn, &keep_end(&turn.text, NEIGHBOUR_BYTES));
    }
    entry.push('\n');
    let shown = excerpt(hit, text_bytes);
    entry += &inert::quote(&shown);
    entry += &corrections(hit, &shown, depth);
    if let Some(fix) = &hit.fix {
        entry += &format!("\nFixed, unverified: {fix}\n");
    }
    if let Some(turn) = &hit.layout.after {
        entry += &neighbour_line("Answered by", turn, &shorten(&turn.text, NEIGHBOUR_BYTES));
    }
    entry
}

/// The title of the hit's document and the headings above it, as in `Harbor › Deploys`.
fn title(hit: &Hit) -> String {
    let mut trail = vec![hit.title.as_str()];
    trail.extend(hit.headings.iter().map(String::as_str));
    trail.dedup();
    inert::inline(&shorten(&trail.join(" › "), TITLE_BYTES))
}

/// At most the last `bytes` of `text`, with an ellipsis where it was cut.
fn keep_end(text: &str, bytes: usize) -> String {
    match text.len().checked_sub(bytes) {
        None | Some(0) => text.to_owned(),
        Some(excess) => format!("…{}", &text[text.ceil_char_boundary(excess)..]),
    }
}

/// Quotes `text`, which is from the turn before or after a hit.
fn neighbour_line(relation: &str, turn: &Passage, text: &str) -> String {
    let speaker = inert::inline(turn.speaker.as_deref().unwrap_or_default());
    format!("\n{relation} {speaker} (line {}): “{}”\n", turn.lines.0, inert::inline(text))
}

fn places_of_copies(copies: &[&Hit], depth: usize) -> String {
    if copies.is_empty() {
        return String::new();
    }
    let mut places: Vec<String> = copies
        .iter()
        .take(MAX_COPIES_NAMED)
        .map(|copy| format!("{}, {}", citation(copy, depth), copy.when()))
        .collect();
    if copies.len() > MAX_COPIES_NAMED {
        places.push(count(copies.len() - MAX_COPIES_NAMED, "more place"));
    }
    format!("\nThe same in {}.\n", places.join("; "))
}

/// A hit's score, and the points that each signal gave it, the highest first.
fn score_line(explanation: &Explanation) -> String {
    let mut signals: Vec<_> =
        explanation.signals.iter().filter(|(_, signal)| signal.points.abs() >= MIN_POINTS_SHOWN).collect();
    signals.sort_by(|(_, a), (_, b)| b.points.total_cmp(&a.points));
    let points: Vec<String> = signals.iter().map(|(name, signal)| format!("{name} {:+.2}", signal.points)).collect();
    format!("\nScore {:.2}: {}\n", explanation.score, points.join(", "))
}
