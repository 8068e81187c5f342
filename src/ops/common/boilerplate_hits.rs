//! Keeps templates and boilerplate out of the hits of a query.

use anyhow::Result;

use crate::{
    knowledge::Knowledge,
    model::Match,
    search::{Query, RankedHit, Ranking},
};

/// Each search that finds boilerplate is followed by one without it, up to this many in all.
const MOST_SEARCHES: usize = 3;
const QUOTED_BYTES: usize = 200;

/// Runs `search`, and leaves out what only boilerplate matches. A query with a phrase asks for exact words, so it gets all.
pub(crate) fn search_without_boilerplate(
    query: &mut Query,
    knowledge: &Knowledge,
    search: impl Fn(&Query) -> Result<Ranking>,
) -> Result<Ranking> {
    let wants_templates = query.text.to_lowercase().contains("template");
    let is_noise = |hit: &RankedHit| {
        if hit.entry.metadata.is_template { !wants_templates } else { matches_only_boilerplate(knowledge, hit) }
    };
    let mut ranking = search(query)?;
    if query.has_phrase() {
        return Ok(ranking);
    }
    // What would have been the answer is never dropped in silence.
    let best = ranking.found.first().filter(|best| ranking.quality == Match::Good && is_noise(best));
    let note = best.map(note_on);

    for _ in 1..MOST_SEARCHES {
        if !ranking.found.iter().any(is_noise) {
            break;
        }
        for hit in ranking.found.iter().filter(|hit| is_noise(hit)) {
            query.leave_out(&hit.passage);
        }
        ranking = search(query)?;
    }
    ranking.found.retain(|hit| !is_noise(hit));
    if ranking.found.is_empty() {
        ranking.quality = Match::None;
    }
    ranking.notes.extend(note);
    Ok(ranking)
}

/// Whether each sentence that has a word of the query is boilerplate. If none has one, every sentence must be.
fn matches_only_boilerplate(knowledge: &Knowledge, RankedHit { entry, passage, layout, .. }: &RankedHit) -> bool {
    let boilerplate = knowledge.boilerplate_lines(&entry.path);
    if boilerplate.is_empty() {
        return false;
    }
    let is_text = |sentence: &str| sentence.contains(char::is_alphabetic) && !sentence.starts_with('#');
    let has_match = layout.sentences.iter().any(|(_, weight)| *weight > 0.0);
    let mut counting = layout
        .sentences
        .iter()
        .filter(|(range, weight)| if has_match { *weight > 0.0 } else { is_text(&passage.text[range.clone()]) });
    counting.all(|(range, _)| {
        let line = passage.lines.0 + passage.text[..range.start].matches('\n').count() as u32;
        boilerplate.contains(&line)
    })
}

fn note_on(RankedHit { entry, passage, layout, .. }: &RankedHit) -> String {
    if entry.metadata.is_template {
        return "A template matches, and is left out. Add the word \"template\" to see it.".into();
    }
    let best = layout.sentences.iter().max_by(|(_, one), (_, other)| one.total_cmp(other));
    let sentence = best.map_or("", |(range, _)| passage.text[range.clone()].trim());
    let sentence = &sentence[..sentence.floor_char_boundary(QUOTED_BYTES)];
    format!("Many notes repeat “{sentence}”, which is left out. Put its words in quotation marks to list them.")
}
