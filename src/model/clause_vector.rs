//! What the reader takes a clause to be about, in a form that can be compared without running the reader again.

use serde::{Deserialize, Serialize};

/// These two are the constants of its training, in `scripts/reader`.
const DIRECTION: usize = 64;
const SCALE: f32 = 12.0;
/// A bias is kept in steps of this size.
const BIAS_STEP: f32 = 0.125;
const UNIT: f32 = i8::MAX as f32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClauseVector {
    /// Two clauses on one matter point the same way, whatever values they give. Its length is [`UNIT`].
    direction: Box<[i8]>,
    /// How readily the clause is ended by another, and how readily it ends another.
    as_earlier: i8,
    as_later: i8,
}

impl ClauseVector {
    /// The number of scores that the model gives for a vector.
    pub const WIDTH: usize = DIRECTION + 2;

    pub fn from_scores(scores: &[f32; Self::WIDTH]) -> Self {
        let [direction @ .., as_earlier, as_later] = scores;
        let length = direction.iter().map(|score| score * score).sum::<f32>().sqrt();
        Self {
            direction: direction.iter().map(|score| (UNIT * score / length).round() as i8).collect(),
            as_earlier: (as_earlier / BIAS_STEP).round() as i8,
            as_later: (as_later / BIAS_STEP).round() as i8,
        }
    }

    /// The chance, in percent, that this clause ends one that was said before it.
    pub fn percent_to_end(&self, earlier: &Self) -> u8 {
        let products =
            self.direction.iter().zip(&earlier.direction).map(|(&one, &other)| i32::from(one) * i32::from(other));
        let cosine = products.sum::<i32>() as f32 / (UNIT * UNIT);
        let log_odds = SCALE * cosine + BIAS_STEP * (f32::from(self.as_later) + f32::from(earlier.as_earlier));
        (100.0 / (1.0 + (-log_odds).exp())) as u8
    }
}
