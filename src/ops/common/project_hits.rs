//! Puts the hits of other projects after those of the current project and of none.

use std::mem;

use anyhow::Result;

use crate::{
    knowledge::OtherProjects,
    search::{Query, RankedHit, Ranking},
    store::Catalog,
};

/// Other projects keep one place in this many, however many hits come before them.
const PLACES_FOR_EACH_KEPT: usize = 3;

/// Makes `ranking` that of a search without the other projects, and returns the hits that those had in it.
///
/// Almost any passage is a weak hit by its meaning. So if only other projects match well, `ranking` keeps its order, or
/// the answer would be buried.
pub(crate) fn set_others_aside(
    ranking: &mut Ranking,
    query: &mut Query,
    here: &str,
    others: &OtherProjects,
    catalog: &Catalog,
    search: impl Fn(&mut Query) -> Result<Ranking>,
) -> Result<Vec<RankedHit>> {
    if !ranking.found.iter().any(|hit| others.has(&hit.entry.path)) {
        return Ok(Vec::new());
    }
    query.left_out_documents = others.documents().filter_map(|path| Some(catalog.version(path)?.event)).collect();
    let mut preferred = search(query)?;
    // A foreign document is not listed under its project.
    preferred.found.retain(|hit| !others.has(&hit.entry.path));
    if preferred.quality < ranking.quality {
        ranking.notes.push(format!("The best match is from another project than {here}."));
        return Ok(Vec::new());
    }
    // The first search has the notes on what was left out as boilerplate, so those stay.
    ranking.quality = preferred.quality;
    let mut set_aside = mem::replace(&mut ranking.found, preferred.found);
    set_aside.retain(|hit| others.has(&hit.entry.path));
    set_aside.iter_mut().for_each(|hit| hit.layout.measures.is_set_aside = true);
    ranking.notes.push(format!("Hits from other projects than {here} come last."));
    Ok(set_aside)
}

/// Ends `found` with the hits that were set aside, and cuts it to `limit`. Returns those of its own that it has lost.
pub(crate) fn append(found: &mut Vec<RankedHit>, set_aside: Vec<RankedHit>, limit: usize) -> Vec<RankedHit> {
    let kept = limit - set_aside.len().min(limit / PLACES_FOR_EACH_KEPT);
    let lost = found.split_off(kept.min(found.len()));
    found.extend(set_aside);
    found.truncate(limit);
    lost
}
