//! Chooses the traces of a forget that go to other devices.
//!
//! A trace is sent only if the devices already have its text. The hash of any other text would let whoever reads the remote
//! confirm a guess at that text.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::{
    engine::document_digests::Digests,
    formats,
    model::{DocPath, Fingerprint, Hash, Reach, Sharing, Tombstone, Traces, Version},
    privacy::{Sample, Tombstones},
    store::{Catalog, LedgerReader},
};

/// What other devices may have of a version. `None` if its source has never been shared.
pub(crate) fn sent_text(
    ledger: &LedgerReader,
    digests: &Digests,
    catalog: &Catalog,
    path: &DocPath,
    version: &Version,
) -> Result<Option<String>> {
    let sharing = match catalog.visibility.ever_shared.get(path.source()) {
        _ if path.is_remote() => Sharing::Text,
        Some(sharing) => *sharing,
        None => return Ok(None),
    };
    let content = ledger.unfiltered_content(version)?;
    if sharing == Sharing::Text {
        return Ok(Some(formats::render(content)));
    }
    let digest = digests.of_text(catalog, path, &content, None)?;
    let claims = digest.names.iter().flat_map(|usage| &usage.claims);
    Ok(Some(claims.map(|claim| format!("{}\n\n", claim.quote.text)).collect()))
}

/// The path that other devices know a document by, below this device's folder.
pub(crate) fn sent_path(catalog: &Catalog, path: &DocPath) -> DocPath {
    DocPath::new(catalog.mount_path(path).trim_start_matches("sources/"))
}

/// Those of the `own` traces that bear on what was sent of the `affected` versions.
pub(crate) fn choose(
    ledger: &LedgerReader,
    digests: &Digests,
    catalog: &Catalog,
    own: &Traces,
    affected: &[(DocPath, Version)],
) -> Result<Traces> {
    let mut phrases = FxHashSet::default();
    let mut fingerprints = Vec::new();
    for (path, version) in affected {
        let Some(sent) = sent_text(ledger, digests, catalog, path, version)? else { continue };
        let was_sent = |phrase: &&Tombstone| {
            let under_any_heading = Tombstones::of(&[Tombstone { heading: None, ..**phrase }]);
            under_any_heading.redact(&sent, None) != sent || under_any_heading.names(path.relative())
        };
        phrases.extend(own.phrases.iter().filter(was_sent));

        let home = sent_path(catalog, path).home();
        // Only the quotes may have been sent, without the headings above them.
        let has_headings = sent.contains("# ");
        for fingerprint in own.fingerprints.iter().filter(|known| known.places.contains(&known.place(path))) {
            for phrase in fingerprint.part.iter().filter(was_sent) {
                let heading = if has_headings { phrase.heading } else { None };
                phrases.insert(Tombstone { reach: Reach::WordsIn(home), heading, ..*phrase });
            }
            if fingerprint.is_of_whole() && !path.is_remote() {
                let sample = Sample::new(Hash::of(&sent), &[&sent]);
                let own = sample.keys().filter(|key| !fingerprint.common.contains(key)).collect();
                fingerprints.push(Fingerprint { own, places: [home].into(), ..Fingerprint::default() });
            }
        }
    }
    // The versions of one document come one after another, and make one fingerprint.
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
