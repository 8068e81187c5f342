//! A passage with a score, as every step of a search passes it on.

#[derive(Clone, Copy)]
pub(super) struct Scored {
    /// Higher is better. The scale is that of the step that gave it.
    pub score: f32,
    pub slot: usize,
}
