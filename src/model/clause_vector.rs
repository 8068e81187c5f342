//! What the reader takes a clause to be about, in a form that can be compared without running the reader again.

use serde::{Deserialize, Serialize};

/// This is a constant of its training, in `scripts/reader`.
const DIRECTION: usize = 64;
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

    pub fn cosine(&self, other: &Self) -> f32 {
        let products =
            self.direction.iter().zip(&other.direction).map(|(&one, &other)| i32::from(one) * i32::from(other));
        products.sum::<i32>() as f32 / (UNIT * UNIT)
    }

    pub fn bias_as_earlier(&self) -> f32 {
        BIAS_STEP * f32::from(self.as_earlier)
    }

    pub fn bias_as_later(&self) -> f32 {
        BIAS_STEP * f32::from(self.as_later)
    }
}
