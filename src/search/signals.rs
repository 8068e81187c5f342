//! The named signals that rank a candidate, and their weights.
//!
//! Each is on a scale of about 0 to 1 that does not depend on the model or on the size of the store, so one set of
//! weights serves notes and conversations side by side. `scripts/bench/retrieval.py --fit` writes the weights.
//! `measure.rs` works out the signals.

use std::sync::LazyLock;

use crate::model::signals;

signals! {
    /// The passage's BM25 score, as a share of the best candidate's.
    words,
    /// The share of the query's identifiers that it spells exactly.
    exact,
    /// How nearly the query is its document's title.
    title,
    /// The share of the query that it or its neighbours hold, counting words of like meaning in part.
    related,
    /// The likeness of its vector to the query's.
    meaning,
    /// How much closer to the query it is when read with the passages around it.
    context,
    /// The BM25 score of its sitting (its whole note, or its day of the conversation), as a share of the best.
    whole_words,
    /// The likeness of the closest candidate in its sitting.
    whole_meaning,
    /// For a note, how much closer it is to the best few notes than to the query.
    feedback,
    /// The query names its speaker.
    speaker,
    /// An assistant said it, and the query does not ask what the assistant said.
    assistant,
    /// It is from the days that the query names, or soon after, or tells of them.
    date,
    /// How long the turn is, from -1 for one word to 0 for fifty.
    length,
    /// The speaker talks about themselves.
    personal,
    /// The turn is among the first of its day, when news is told.
    opening,
    /// The share of the query that one of its statements holds, with its subject resolved.
    statement,
}

/// The weight of each signal, in the field of that signal.
pub(super) static WEIGHTS: LazyLock<Signals> =
    LazyLock::new(|| toml::from_str(include_str!("weights.toml")).expect("the weights are tested"));
