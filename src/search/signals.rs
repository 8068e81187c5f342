//! The named signals that rank a candidate, and their weights.
//!
//! Each is on a scale of about 0 to 1 that does not depend on the model or on the size of the store, so one set of
//! weights serves notes and conversations side by side. `scripts/bench/retrieval.py --fit` writes the weights.
//! `measure.rs` works out the signals.

use std::sync::LazyLock;

/// Defines `Signals` with an `f32` for each name, and their weighted sum.
macro_rules! signals {
    ($($(#[doc = $doc:literal])+ $name:ident,)*) => {
        #[derive(Clone, Copy, Default, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct Signals {
            $($(#[doc = $doc])+ pub $name: f32,)*
        }

        impl Signals {
            pub(super) fn score(&self, weights: &Self) -> f32 {
                0.0 $(+ self.$name * weights.$name)*
            }

            /// Lists the points that each signal adds to the score, leaving out the signals that are zero.
            pub(super) fn explain(&self, weights: &Self) -> crate::model::Explanation {
                let all = [$((stringify!($name), self.$name, weights.$name)),*].into_iter();
                let signals = all
                    .filter(|(_, value, _)| *value != 0.0)
                    .map(|(name, value, weight)| (name, crate::model::SignalScore { value, points: value * weight }));
                crate::model::Explanation { score: self.score(weights), signals: signals.collect() }
            }
        }
    };
}
pub(super) use signals;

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
