//! Knows a forgotten document again by its sentences, whatever its name.
//!
//! Only hashes of whole sentences are kept. Hashes of shorter runs of words would let the text be guessed word by word.

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Secret, replace, sentences, tombstones::plain_words};
use crate::model::{DocPath, Fingerprint, ForgetId, Hash, SentenceKey};

/// Anyone could write a shorter sentence again, so it is not taken out of other documents.
const FEWEST_WORDS: usize = 4;
const FEWEST_BYTES: usize = 16;
const SKETCH_BYTES: usize = 32;
/// A text of more sentences keeps some of them through any edit, and needs no sketch.
const MOST_SKETCHED: usize = 12;

/// Documents that share more than this weight, about 100 words, have more in common than a template.
const WEIGHT_OF_TEMPLATE: usize = 4000;
/// Templates repeat headings, so only a longer one is taken out of other documents.
const LONGEST_COMMON_HEADING: usize = 5;

/// The sentences of one text of a document.
pub struct Sample {
    pub text: Hash,
    /// The hash of its words alone, which is the same however the lines are wrapped.
    wording: Hash,
    sentences: Vec<Sentence>,
}

struct Sentence {
    key: SentenceKey,
    /// How much it says about which document this is.
    weight: usize,
    /// Its words, if the text is short enough to be sketched.
    words: String,
}

impl Sample {
    /// `parts` are the text of a note, or the turns of a conversation.
    pub fn new(text: Hash, parts: &[impl AsRef<str>]) -> Self {
        let (mut all, mut wording) = (Vec::new(), String::new());
        for part in parts.iter().map(AsRef::as_ref) {
            for (range, words) in keyed_sentences(part) {
                wording.extend([&words, " "]);
                let weight = match is_telling(&words) {
                    _ if is_skeleton(part, &range) => 0,
                    true => 8 * words.len(),
                    false => words.len(),
                };
                let key = key_of(&words);
                all.push(Sentence {
                    key,
                    weight,
                    words: if all.len() < 4 * MOST_SKETCHED { words } else { String::new() },
                });
            }
        }
        Self { text, wording: Hash::of(wording), sentences: all }
    }

    pub fn keys(&self) -> impl Iterator<Item = SentenceKey> {
        self.sentences.iter().map(|sentence| sentence.key)
    }

    /// Makes `fingerprint` know this text at this path, as the latest of its document.
    pub fn teach(&self, fingerprint: &mut Fingerprint, path: &DocPath) {
        let place = fingerprint.place(path);
        fingerprint.places.insert(place);
        fingerprint.present.insert(place);
        fingerprint.names.insert(Hash::of(path.name()));
        fingerprint.texts.insert(self.text);
        let new = self.keys().filter(|key| !fingerprint.own.contains(key) && !fingerprint.common.contains(key));
        fingerprint.later.extend(new.collect::<Vec<_>>());
        fingerprint.weight = self.distinctive(fingerprint).map(|sentence| sentence.weight).sum();
        fingerprint.sketch = self.sketch(fingerprint);
        fingerprint.wording = (fingerprint.weight > 0).then_some(self.wording);
    }

    fn distinctive(&self, fingerprint: &Fingerprint) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(|sentence| sentence.weight > 0 && !fingerprint.common.contains(&sentence.key))
    }

    /// For each of several orders of all word pairs, a byte of the pair that comes first. Two texts agree in as many
    /// bytes as they share pairs.
    fn sketch(&self, fingerprint: &Fingerprint) -> Vec<u8> {
        let sentences: Vec<&Sentence> = self.distinctive(fingerprint).take(MOST_SKETCHED + 1).collect();
        let words: Vec<&str> =
            sentences.iter().flat_map(|sentence| sentence.words.split_whitespace()).take(2000).collect();
        if sentences.len() > MOST_SKETCHED || words.len() < 2 {
            return Vec::new();
        }
        let mut least = [[u8::MAX; 4]; SKETCH_BYTES];
        for pair in words.windows(2) {
            let mut hashes = [[0; 4]; SKETCH_BYTES];
            blake3::Hasher::new().update(pair.join(" ").as_bytes()).finalize_xof().fill(hashes.as_flattened_mut());
            least.iter_mut().zip(hashes).for_each(|(least, hash)| *least = hash.min(*least));
        }
        least.map(|hash| hash[3]).to_vec()
    }

    /// Whether this text at `path` is the document that `fingerprint` knows. The same path needs little likeness, the
    /// same name more, and any other file must consist mostly of its sentences and have nearly all of them. A note from the
    /// same template does not.
    fn matches(&self, fingerprint: &Fingerprint, path: &DocPath, is_new_file: bool) -> bool {
        let is_at_place = fingerprint.present.contains(&fingerprint.place(path));
        let has_its_name = is_new_file && fingerprint.names.contains(&Hash::of(path.name()));
        let (mut total, mut shared, mut has_own) = (0, 0, false);
        for sentence in self.distinctive(fingerprint) {
            let is_own = fingerprint.own.contains(&sentence.key);
            total += sentence.weight;
            shared += if is_own || fingerprint.later.contains(&sentence.key) { sentence.weight } else { 0 };
            has_own |= is_own;
        }
        let has_tenths = |tenths: usize| 10 * shared >= tenths * fingerprint.weight || shared > WEIGHT_OF_TEMPLATE;
        if fingerprint.wording == Some(self.wording) {
            return true;
        }
        if fingerprint.texts.contains(&self.text) {
            return match (total, fingerprint.weight) {
                (_, 0) => total > 0 || is_at_place || has_its_name,
                (0, _) => false,
                _ => is_at_place || has_tenths(if has_its_name { 5 } else { 9 }),
            };
        }
        let likeness = || {
            let sketch = self.sketch(fingerprint);
            sketch.iter().zip(&fingerprint.sketch).filter(|(a, b)| a == b).count()
        };
        let smaller = total.min(fingerprint.weight);
        if is_at_place {
            let is_known = |key: SentenceKey| fingerprint.common.contains(&key) || fingerprint.own.contains(&key);
            let has_only_grown = fingerprint.weight == 0 && self.keys().any(is_known);
            has_only_grown || (shared > 0 && 3 * shared >= smaller) || 3 * likeness() > SKETCH_BYTES
        } else if has_its_name {
            (shared > 0 && has_tenths(5)) || 3 * likeness() > 2 * SKETCH_BYTES
        } else {
            has_own && 5 * shared >= 3 * total && has_tenths(9)
        }
    }
}

/// Fingerprints, each by its forget and its position there, with what finds them quickly.
#[derive(Default, PartialEq)]
pub struct Fingerprints {
    all: Vec<((ForgetId, usize), Fingerprint)>,
    /// By each of their places, names and texts.
    by_hash: FxHashMap<Hash, Vec<usize>>,
    /// By the sentences that were theirs alone.
    by_sentence: FxHashMap<SentenceKey, Vec<usize>>,
}

impl Fingerprints {
    pub fn add(&mut self, id: ForgetId, fingerprints: &[Fingerprint]) {
        for (position, fingerprint) in fingerprints.iter().enumerate() {
            let at = self.all.len();
            for hash in fingerprint
                .places
                .iter()
                .chain(&fingerprint.names)
                .chain(&fingerprint.texts)
                .chain(&fingerprint.wording)
            {
                self.by_hash.entry(*hash).or_default().push(at);
            }
            for key in &fingerprint.own {
                self.by_sentence.entry(*key).or_default().push(at);
            }
            self.all.push(((id, position), fingerprint.clone()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The sentences that are taken out of other documents.
    pub fn sentences(&self) -> BTreeSet<SentenceKey> {
        self.all.iter().filter(|(_, own)| own.is_of_whole()).flat_map(|(_, own)| &own.own).copied().collect()
    }

    fn with_hash(&self, hash: Hash) -> impl Iterator<Item = &((ForgetId, usize), Fingerprint)> {
        self.by_hash.get(&hash).into_iter().flatten().map(|&at| &self.all[at])
    }

    /// Those of whole documents that have ever been at `path`.
    pub fn once_at(&self, path: &DocPath) -> impl Iterator<Item = &((ForgetId, usize), Fingerprint)> {
        let found = (!self.is_empty()).then(|| self.with_hash(path.hash()));
        found.into_iter().flatten().filter(|(_, fingerprint)| fingerprint.is_of_whole())
    }

    /// Those of whole documents that were at `path` when it was last read.
    pub fn last_at(&self, path: &DocPath) -> impl Iterator<Item = (ForgetId, usize)> {
        self.once_at(path).filter(|(_, fingerprint)| fingerprint.present.contains(&path.hash())).map(|(id, _)| *id)
    }

    /// Whether a recorded version is of a document that is forgotten whole.
    pub fn covers(&self, path: &DocPath, text: Hash) -> bool {
        self.once_at(path).any(|(_, fingerprint)| fingerprint.texts.contains(&text))
    }

    /// Those that know this text. `is_new_file` says that no document is shown at `path` now.
    pub fn matching(
        &self,
        path: &DocPath,
        sample: &Sample,
        is_new_file: bool,
    ) -> Vec<(&(ForgetId, usize), &Fingerprint)> {
        // Many documents may have one name, and one that is still at its path needs none of the others.
        let name = (!self.by_hash.contains_key(&path.hash())).then(|| Hash::of(path.name()));
        let hashes = [path.hash(), path.home(), sample.text, sample.wording];
        let by_hash = hashes.iter().chain(&name).filter_map(|hash| self.by_hash.get(hash));
        let by_sentence = sample.keys().filter_map(|key| self.by_sentence.get(&key));
        let candidates: FxHashSet<usize> = by_hash.chain(by_sentence).flatten().copied().collect();
        let found = candidates.into_iter().map(|at| &self.all[at]).map(|(id, fingerprint)| (id, fingerprint));
        found.filter(|(_, fingerprint)| sample.matches(fingerprint, path, is_new_file)).collect()
    }

    /// Takes out the sentences of forgotten documents. Another device's copy of one loses even its shortest.
    pub fn redact<'t>(&self, text: &'t str, path: &DocPath) -> Cow<'t, str> {
        if self.by_sentence.is_empty() {
            return Cow::Borrowed(text);
        }
        let copy_of = path.is_remote().then(|| path.home());
        let is_forgotten = |range: &Range<usize>, words: &str| {
            let may_be_common = is_skeleton(text, range) && words.split(' ').count() <= LONGEST_COMMON_HEADING;
            let owners = self.by_sentence.get(&key_of(words)).into_iter().flatten().map(|&at| &self.all[at].1);
            owners.filter(|owner| owner.is_of_whole()).any(|owner| {
                (is_telling(words) && !may_be_common) || copy_of.is_some_and(|home| owner.places.contains(&home))
            })
        };
        let (mut found, others): (Vec<_>, Vec<_>) =
            keyed_sentences(text).partition(|(range, words)| is_forgotten(range, words));
        // Other work at the same path may have the same headings, and nothing else.
        if !others.is_empty() && found.iter().all(|(range, _)| is_skeleton(text, range)) {
            found.retain(|(_, words)| words.split(' ').count() > LONGEST_COMMON_HEADING);
        }
        let secret = |(range, _)| Secret { range: sentences::with_attached(text, range), kind: Kind::PrivateSpan };
        replace(text, found.into_iter().map(secret).collect())
    }
}

/// Each sentence that has a word, with its words in lower case.
pub(super) fn keyed_sentences(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let with_words =
        sentences::all(text).map(|range| (range.clone(), plain_words(text[range].trim_start_matches("[x]"))));
    with_words.filter(|(_, words)| !words.is_empty())
}

fn key_of(words: &str) -> SentenceKey {
    let hash = Hash::of(words);
    SentenceKey(u64::from_le_bytes(std::array::from_fn(|at| hash.0[at])))
}

/// A heading, or a label with nothing after it. Templates are made of these, so they do not tell one note from another.
fn is_skeleton(text: &str, sentence: &Range<usize>) -> bool {
    text[..sentence.start].ends_with("# ") || text[sentence.clone()].trim_end().ends_with(':')
}

fn is_telling(words: &str) -> bool {
    words.len() >= FEWEST_BYTES && words.split(' ').count() >= FEWEST_WORDS
}
