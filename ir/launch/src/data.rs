//! Typed arrays of little-endian bytes, and their elements as JSON numbers.

use half::{bf16, f16};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// The type of the elements of a buffer or of a by-value argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the variants are the types that they name")]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Element {
    /// The size of one element in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The bits of `value`, unless this type cannot hold it.
    pub(crate) fn encode(self, value: &Value) -> Option<u64> {
        let unused_bits = 64 - 8 * self.size() as u32;
        let float = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                value.as_i64().filter(|&n| n << unused_bits >> unused_bits == n).map(|n| n as u64)
            }
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => value.as_u64().filter(|&n| n <= u64::MAX >> unused_bits),
            Self::F16 => float().map(|x| f16::from_f32(round_to_odd(x)).to_bits().into()),
            Self::Bf16 => float().map(|x| bf16::from_f32(round_to_odd(x)).to_bits().into()),
            Self::F32 => float().map(|x| (x as f32).to_bits().into()),
            Self::F64 => float().map(f64::to_bits),
        }
    }

    pub(crate) fn decode(self, bytes: &[u8]) -> Number {
        let bits = crate::little_endian(bytes);
        let unused_bits = 64 - 8 * self.size() as u32;
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Number::Signed((bits as i64) << unused_bits >> unused_bits),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Number::Unsigned(bits),
            Self::F16 => Number::Single(f16::from_bits(bits as u16).into()),
            Self::Bf16 => Number::Single(bf16::from_bits(bits as u16).into()),
            Self::F32 => Number::Single(f32::from_bits(bits as u32)),
            Self::F64 => Number::Double(f64::from_bits(bits)),
        }
    }
}

/// One element. JSON has no infinity or NaN, so those are written as strings.
pub(crate) enum Number {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Signed(n) => n.serialize(serializer),
            Self::Unsigned(n) => n.serialize(serializer),
            Self::Single(x) if x.is_finite() => x.serialize(serializer),
            Self::Double(x) if x.is_finite() => x.serialize(serializer),
            Self::Single(x) => serializer.collect_str(&x),
            Self::Double(x) => serializer.collect_str(&x),
        }
    }
}

/// The contents of a buffer or of a by-value argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// How the bytes are shown in a result.
    pub element: Element,
    /// The elements, little-endian.
    pub bytes: Vec<u8>,
}

impl Data {
    /// An array of `u32`.
    pub fn from_words(words: impl IntoIterator<Item = u32>) -> Self {
        Self { element: Element::U32, bytes: words.into_iter().flat_map(u32::to_le_bytes).collect() }
    }

    /// The bytes as `u32`, whatever the element type.
    pub fn words(&self) -> Vec<u32> {
        self.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}

/// `number` cut to an `f32` whose last bit is set if anything was lost, so that rounding it further rounds only once.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(towards_zero | u32::from(f64::from(nearest) != number))
}
