//! A linear model whose inputs have names, so that its weights can be a readable file.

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
pub(crate) use signals;
