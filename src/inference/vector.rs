//! A direction in a model's space, a byte a dimension.

use simsimd::SpatialSimilarity;

/// Quantised so that its largest component is ±127.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    pub components: Vec<i8>,
    /// The factor that gives it unit length.
    pub scale: f32,
}

impl Vector {
    pub fn quantise(values: &[f32]) -> Self {
        let scale = 127.0 / values.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        Self::new(values.iter().map(|value| (value * scale).round() as i8).collect())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub fn to_bytes(components: &[i8]) -> impl Iterator<Item = u8> {
        components.iter().map(|component| component.cast_unsigned())
    }

    /// With the widest SIMD instructions that the processor has.
    pub fn dot(a: &[i8], b: &[i8]) -> f32 {
        i8::dot(a, b).unwrap_or_default() as f32
    }

    /// The sum of some vectors, each times its factor.
    pub fn sum<'a>(vectors: impl Iterator<Item = (&'a [i8], f32)>) -> Vec<f32> {
        vectors.fold(Vec::new(), |mut sum, (components, factor)| {
            sum.resize(components.len(), 0.0);
            sum.iter_mut().zip(components).for_each(|(total, &component)| *total += f32::from(component) * factor);
            sum
        })
    }

    fn new(components: Vec<i8>) -> Self {
        Self { scale: Self::dot(&components, &components).max(1.0).sqrt().recip(), components }
    }
}
