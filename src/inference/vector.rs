//! An embedding, stored in one byte for each dimension.

use simsimd::SpatialSimilarity;

const LARGEST_COMPONENT: f32 = 127.0;

/// A direction in a model's space, quantised so that its largest component is ±127.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    pub components: Vec<i8>,
    /// The components times this factor have unit length.
    pub scale: f32,
}

impl Vector {
    pub fn quantise(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        let factor = LARGEST_COMPONENT / largest;
        Self::new(values.iter().map(|value| (value * factor).round() as i8).collect())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub fn to_bytes(components: &[i8]) -> impl Iterator<Item = u8> {
        components.iter().map(|component| component.cast_unsigned())
    }

    /// Computes the dot product with the widest SIMD instructions that the processor has.
    pub fn dot(a: &[i8], b: &[i8]) -> f32 {
        i8::dot(a, b).unwrap_or_default() as f32
    }

    /// Adds up some vectors, each multiplied by its factor.
    pub fn sum<'a>(vectors: impl Iterator<Item = (&'a [i8], f32)>) -> Vec<f32> {
        let mut sum = Vec::new();
        for (components, factor) in vectors {
            sum.resize(components.len(), 0.0);
            for (total, &component) in sum.iter_mut().zip(components) {
                *total += f32::from(component) * factor;
            }
        }
        sum
    }

    fn new(components: Vec<i8>) -> Self {
        let length = Self::dot(&components, &components).max(1.0).sqrt();
        Self { components, scale: length.recip() }
    }
}
