//! Which traces of a forget go to other devices. Only those of text that they have been sent do, since a hash of anything
//! else would let whoever reads the remote confirm a guess at it.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Shared;
use crate::{
    compile::{self, Setting},
    formats,
    model::{DocPath, Fingerprint, Hash, Reach, Sharing, Tombstone, Traces, Version},
    privacy::{Sample, Tombstones},
    store::Catalog,
};

/// What other devices may have of a version. `None` if its source has never been shared.
pub(super) fn sent_text(
    shared: &Shared,
    catalog: &Catalog,
    path: &DocPath,
    version: &Version,
) -> Result<Option<String>> {
    let sharing =
        if path.is_remote() { Some(&Sharing::Text) } else { catalog.discretion.ever_shared.get(path.source()) };
    let Some(sharing) = sharing else { return Ok(None) };
    let content = shared.ledger.whole(version)?;
    if *sharing == Sharing::Text {
        return Ok(Some(formats::render(content)));
    }
    let user = shared.identity(catalog);
    let digest = compile::digest(path, &content, Setting { user: Some(&user), ..Setting::default() });
    let claims = digest.names.iter().flat_map(|usage| &usage.claims);
    Ok(Some(claims.map(|claim| format!("{}\n\n", claim.quote.text)).collect()))
}

/// The path that other devices know a document by, below this device's folder.
pub(super) fn sent_path(catalog: &Catalog, path: &DocPath) -> DocPath {
    DocPath::new(catalog.shown_path(path).trim_start_matches("sources/"))
}

/// Those of `own` that bear on what was sent of the `affected` versions.
pub(super) fn traces(
    shared: &Shared,
    catalog: &Catalog,
    own: &Traces,
    affected: &[(DocPath, Version)],
) -> Result<Traces> {
    let mut phrases = FxHashSet::default();
    let mut fingerprints = Vec::new();
    for (path, version) in affected {
        let Some(sent) = sent_text(shared, catalog, path, version)? else { continue };
        let is_in_sent = |phrase: &&Tombstone| {
            let anywhere = Tombstones::of(&[Tombstone { heading: None, ..**phrase }]);
            anywhere.redact(&sent, None) != sent || anywhere.names(path.relative())
        };
        phrases.extend(own.phrases.iter().filter(is_in_sent));

        let home = sent_path(catalog, path).home();
        for fingerprint in own.fingerprints.iter().filter(|known| known.places.contains(&known.place(path))) {
            // Only the quotes may have been sent, without the headings above them.
            let at_home = |phrase: &Tombstone| {
                let heading = phrase.heading.filter(|_| sent.contains("# "));
                Tombstone { reach: Reach::WordsIn(home), heading, ..*phrase }
            };
            phrases.extend(fingerprint.part.iter().filter(is_in_sent).map(at_home));
            if fingerprint.is_of_whole() && !path.is_remote() {
                let sentences = Sample::new(Hash::of(&sent), &[&sent]);
                let own = sentences.keys().filter(|key| !fingerprint.common.contains(key)).collect();
                fingerprints.push(Fingerprint { own, places: [home].into(), ..Fingerprint::default() });
            }
        }
    }
    // The versions of one document come one after another.
    fingerprints.dedup_by(|later, first| {
        let is_same_document = later.places == first.places;
        if is_same_document {
            first.own.append(&mut later.own);
        }
        is_same_document
    });
    fingerprints.retain(|fingerprint| !fingerprint.own.is_empty());
    Ok(Traces { phrases: phrases.into_iter().collect(), fingerprints, ..Traces::default() })
}
