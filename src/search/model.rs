//! An embedder, and what it says about single words.
//!
//! Each word of the model's vocabulary is embedded once for all stores. Its nearest words then stand in for it in
//! keyword search, so `puppy` finds `dog` with no inference, even while vectors are pending.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::{ThreadPoolBuilder, prelude::*};

use super::vectors::Vectors;
use crate::{
    code_version,
    formats::terms::{self, Kind},
    inference::{Embedder, Models, Vector},
};

const MOST_WORDS: usize = 16_000;
const SHORTEST_WORD_BYTES: usize = 3;
const MOST_RELATED: usize = 24;
/// A shortlist is approximate, so it must be many times as long as the number of words wanted.
const SHORTLIST_LENGTH: usize = 12 * MOST_RELATED;
/// Below this cosine, two words have little to do with each other.
const UNRELATED_COSINE: f32 = 0.25;
/// From this cosine on, two words are as good as one.
const SYNONYM_COSINE: f32 = 0.85;
const LEAST_CREDIT: f32 = 0.1;

pub struct SemanticModel {
    pub embedder: Embedder,
    /// The stems of the vocabulary, sorted.
    terms: Vec<String>,
    /// The related terms of each of `terms`.
    related: Vec<Vec<RelatedTerm>>,
}

/// An index into the terms, and the share of a match that this term earns, in 255ths.
type RelatedTerm = (u16, u8);

/// The `terms` and `related` of a [`SemanticModel`], as they are cached on the disk.
type Table = (Vec<String>, Vec<Vec<RelatedTerm>>);

impl SemanticModel {
    /// The first use of a model takes some seconds, to build its table.
    pub fn load(models: &Models) -> Result<Self> {
        let embedder = models.load_embedder()?;
        let name = format!("related-{:.8}-{}", code_version::RELATED_WORDS, hex::encode(embedder.identity.0));
        let table = models.computed_once(&name, || Ok(postcard::to_stdvec(&build_table(&embedder)?)?))?;
        let (terms, related) = postcard::from_bytes(&table)?;
        Ok(Self { embedder, terms, related })
    }

    /// Terms that mean nearly the same as `term`, each with the share of a match that it earns.
    pub fn related(&self, term: &str) -> impl Iterator<Item = (&str, f32)> {
        let related = match self.terms.binary_search_by(|known| known.as_str().cmp(term)) {
            Ok(position) => self.related[position].as_slice(),
            Err(_) => &[],
        };
        related.iter().map(|&(other, credit)| (self.terms[usize::from(other)].as_str(), f32::from(credit) / 255.0))
    }
}

fn build_table(embedder: &Embedder) -> Result<Table> {
    let (terms, words): (Vec<String>, Vec<String>) = words_by_stem(embedder).into_iter().unzip();
    // This runs on threads of its own, so that it holds up no import.
    let related = ThreadPoolBuilder::new().build()?.install(|| find_related(embedder, &words))?;
    Ok((terms, related))
}

/// One word of the vocabulary for each stem. A vocabulary lists common words first, so it is the commonest form.
fn words_by_stem(embedder: &Embedder) -> BTreeMap<String, String> {
    let mut words = BTreeMap::new();
    for word in embedder.vocabulary() {
        if word.len() < SHORTEST_WORD_BYTES || !word.chars().all(char::is_lowercase) {
            continue;
        }
        terms::each(&word, |term, kind| {
            if kind == Kind::Word && words.len() < MOST_WORDS {
                words.entry(term.to_owned()).or_insert_with(|| word.clone());
            }
        });
    }
    words
}

/// For each of `words`, the others that are closest to it, best first.
fn find_related(embedder: &Embedder, words: &[String]) -> Result<Vec<Vec<RelatedTerm>>> {
    let embedded: Vec<Vector> = words.par_iter().map(|word| embedder.query(word)).collect::<Result<_>>()?;
    let centred = subtract_mean(&embedded);
    let mut vectors = Vectors::default();
    for (position, vector) in centred.iter().enumerate() {
        vectors.set(position, &vector.components, vector.scale);
    }

    let allow_all = vec![true; words.len()];
    let related = centred.par_iter().enumerate().map(|(position, vector)| {
        let mut nearest = vectors.shortlist(vector, SHORTLIST_LENGTH, &allow_all);
        nearest.sort_by(|a, b| b.score.total_cmp(&a.score));
        nearest
            .into_iter()
            .map(|other| (other.slot, (other.score - UNRELATED_COSINE) / (SYNONYM_COSINE - UNRELATED_COSINE)))
            .filter(|&(other, credit)| other != position && credit >= LEAST_CREDIT)
            .take(MOST_RELATED)
            .map(|(other, credit)| (other as u16, (credit * 255.0) as u8))
            .collect()
    });
    Ok(related.collect())
}

/// Single words all lie close together. What tells them apart is how each differs from their mean.
fn subtract_mean(vectors: &[Vector]) -> Vec<Vector> {
    let count = vectors.len() as f32;
    let mean = Vector::sum(vectors.iter().map(|vector| (&vector.components[..], vector.scale / count)));
    let centre = |vector: &Vector| {
        let pairs = vector.components.iter().zip(&mean);
        let values: Vec<f32> = pairs.map(|(&component, mean)| f32::from(component) * vector.scale - mean).collect();
        Vector::quantise(&values)
    };
    vectors.iter().map(centre).collect()
}
