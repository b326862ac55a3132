//! What a value holds while a program runs.

use super::fault;
use crate::{Result, Type, eval::Number};
use smallvec::SmallVec;

/// What each byte of poison becomes when it is stored or frozen.
const POISON_BYTE: u8 = 0xa5;

/// The lanes of a value. A lane that is `None` is poison.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Datum {
    /// Its type.
    pub ty: Type,
    /// One for a scalar.
    pub lanes: SmallVec<[Option<Number>; 1]>,
}

impl Clone for Datum {
    #[inline]
    fn clone(&self) -> Self {
        let lanes = match &*self.lanes {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only.clone()]),
            lanes => lanes.to_vec().into(),
        };
        Self { ty: self.ty, lanes }
    }
}

impl Datum {
    /// The value of type `ty` with these bits in each lane.
    pub fn scalar(ty: Type, bits: u64) -> Self {
        Self::splat(ty, Some(Number::new(ty, bits)))
    }

    #[inline]
    pub(super) fn splat(ty: Type, lane: Option<Number>) -> Self {
        let count = ty.lanes() as usize;
        Self { ty, lanes: if count == 1 { SmallVec::from_buf([lane]) } else { SmallVec::from_elem(lane, count) } }
    }

    pub(super) fn from_fn(ty: Type, mut lane: impl FnMut(usize) -> Option<Number>) -> Self {
        if ty.lanes() == 1 {
            return Self::splat(ty, lane(0));
        }
        Self { ty, lanes: (0..ty.lanes() as usize).map(lane).collect() }
    }

    /// The value that a load of `ty` gives from `bytes`. Those that are missing are zero.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> Self {
        if is_packed(ty) {
            let byte = |index| Some(Number::new(Type::I8, bytes.get(index).copied().unwrap_or(0).into()));
            return Self::from_bits(
                ty,
                &[Self { ty: Type::I8, lanes: (0..ty.bytes() as usize).map(byte).collect() }],
                0,
            );
        }
        let lane_bytes = ty.lane().bytes() as usize;
        Self::from_fn(ty, |lane| Some(Number::from_bytes(ty, bytes.get(lane * lane_bytes..).unwrap_or_default())))
    }

    /// The bytes that a store writes.
    pub(crate) fn to_bytes(&self) -> SmallVec<[u8; 16]> {
        if let [Some(only)] = &*self.lanes {
            return only.bytes().collect();
        }
        let frozen = self.frozen();
        if is_packed(self.ty) {
            let byte = |index| Self::from_bits(Type::I8, std::slice::from_ref(&frozen), index * u8::BITS);
            return (0..self.ty.bytes()).flat_map(|index| byte(index).to_bytes()).collect();
        }
        frozen.lanes.iter().flatten().flat_map(Number::bytes).collect()
    }

    /// The value of type `ty` that starts `start` bits into `parts`, laid side by side.
    pub(super) fn from_bits(ty: Type, parts: &[Self], start: u32) -> Self {
        let mut sources =
            parts.iter().flat_map(|part| part.lanes.iter().map(|lane| (lane, part.ty.lane_bits()))).peekable();
        let (width, mut position) = (ty.lane_bits(), 0);
        Self::from_fn(ty, |index| {
            let (low, mut sum) = (start + index as u32 * width, Some(Number::new(ty, 0)));
            while let Some(&(lane, bits)) = sources.peek().filter(|_| position < low + width) {
                if position + bits > low {
                    sum = sum.zip(lane.as_ref()).map(|(sum, lane)| {
                        let kept = lane.shifted_right(low.saturating_sub(position), false).resized(ty);
                        sum.zip(&kept.shifted_left(position.saturating_sub(low)), |sum, kept| sum | kept)
                    });
                }
                if position + bits > low + width {
                    break;
                }
                position += bits;
                sources.next();
            }
            sum
        })
    }

    pub(super) fn frozen(&self) -> Self {
        let pattern = || Number::from_bytes(self.ty, &vec![POISON_BYTE; self.ty.lane().bytes() as usize]);
        Self::from_fn(self.ty, |index| self.lanes[index].clone().or_else(|| Some(pattern())))
    }

    /// Its lane at `index`; a scalar stands for all lanes.
    pub(super) fn lane(&self, index: usize) -> Option<Number> {
        self.lanes[if self.ty.is_vector() { index } else { 0 }].clone()
    }

    pub(super) fn bits_at(&self, index: usize) -> Result<u64> {
        self.lanes[index].as_ref().map(Number::saturated).ok_or_else(|| fault("poison decides what happens next"))
    }

    /// Its first lane as an unsigned number, or an error if that is poison.
    pub fn bits(&self) -> Result<u64> {
        self.bits_at(0)
    }
}

/// Whether lanes of `ty` share bytes.
fn is_packed(ty: Type) -> bool {
    ty.is_vector() && !ty.lane_bits().is_multiple_of(u8::BITS)
}
