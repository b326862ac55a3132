//! The bits of one lane, of any width, with wrapping arithmetic.

use crate::{Operand, Type};
use smallvec::SmallVec;
use std::cmp::Ordering;

const LIMB: u32 = u64::BITS;

/// One integer, float or address.
#[derive(Debug, PartialEq, Eq)]
pub struct Number {
    ty: Type,
    /// The lowest first. Bits beyond the width are zero.
    limbs: SmallVec<[u64; 2]>,
}

impl Clone for Number {
    #[inline]
    fn clone(&self) -> Self {
        match *self.limbs {
            [only] => Self::narrow(self.ty, only),
            _ => Self { ty: self.ty, limbs: SmallVec::from_slice(&self.limbs) },
        }
    }
}

impl Number {
    /// Nearly all numbers have one limb, which needs no loop.
    #[inline]
    fn narrow(ty: Type, limb: u64) -> Self {
        Self { ty, limbs: SmallVec::from_buf_and_len([limb, 0], 1) }
    }

    #[inline]
    fn from_fn(ty: Type, mut limb: impl FnMut(u32) -> u64) -> Self {
        let width = ty.lane_bits();
        let top_mask = u64::MAX >> (width.wrapping_neg() % LIMB);
        if (1..=LIMB).contains(&width) {
            return Self::narrow(ty.lane(), limb(0) & top_mask);
        }
        let mut limbs: SmallVec<[u64; 2]> = (0..width.div_ceil(LIMB)).map(limb).collect();
        if let Some(top) = limbs.last_mut() {
            *top &= top_mask;
        }
        Self { ty: ty.lane(), limbs }
    }

    /// The lane of type `ty` with these bits, cut or widened with zeros.
    #[inline]
    pub fn new(ty: Type, bits: u64) -> Self {
        Self::from_fn(ty, |index| if index == 0 { bits } else { 0 })
    }

    /// The integer `number`, wrapped to `ty`.
    #[inline]
    pub fn signed(ty: Type, number: i64) -> Self {
        Self::from_fn(ty, |index| if index == 0 { number } else { number >> (LIMB - 1) } as u64)
    }

    /// The lane of type `ty` that these little-endian bytes start with.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> Self {
        let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
        let mut chunks = bytes.chunks(size_of::<u64>());
        Self::from_fn(ty, |_| chunks.next().map_or(0, limb))
    }

    /// Its bytes, little-endian.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.limbs.iter().flat_map(|limb| limb.to_le_bytes()).take(self.ty.bytes() as usize)
    }

    /// The number in each lane of a constant.
    #[inline]
    pub fn of(constant: Operand) -> Option<Self> {
        constant.as_const().map(|bits| Self::signed(constant.ty(), bits as i64))
    }

    /// The constant of type `ty` with this in each lane, unless it is too wide for an operand.
    #[inline]
    pub fn to_operand(&self, ty: Type) -> Option<Operand> {
        (self.width() <= LIMB || *self == Self::signed(ty, self.low() as i64))
            .then(|| Operand::constant(ty, self.low()))
    }

    pub(super) fn truth(holds: bool) -> Self {
        Self::new(Type::I1, holds.into())
    }

    pub(super) fn signed_min(ty: Type) -> Self {
        Self::new(ty, 1).shifted_left(ty.lane_bits() - 1)
    }

    /// Its type.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    #[inline]
    pub(super) fn width(&self) -> u32 {
        self.ty.lane_bits()
    }

    #[inline]
    pub(super) fn limb(&self, index: u32) -> u64 {
        self.limbs.get(index as usize).copied().unwrap_or(0)
    }

    /// Its lowest 64 bits.
    #[inline]
    pub fn low(&self) -> u64 {
        self.limb(0)
    }

    /// Itself as an unsigned number, or the largest `u64` if it is greater.
    pub(crate) fn saturated(&self) -> u64 {
        if self.limbs.iter().skip(1).all(|&limb| limb == 0) { self.low() } else { u64::MAX }
    }

    /// Whether all bits are zero.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.limbs.iter().all(|&limb| limb == 0)
    }

    pub(super) fn bit(&self, index: u32) -> bool {
        self.limb(index / LIMB) >> (index % LIMB) & 1 == 1
    }

    pub(super) fn is_negative(&self) -> bool {
        self.bit(self.width() - 1)
    }

    /// The number whose bit `n` is bit `source(n)` of this one.
    pub(super) fn permuted(&self, source: impl Fn(u32) -> u32) -> Self {
        let bit = |index| index < self.width() && self.bit(source(index));
        Self::from_fn(self.ty, |limb| (0..LIMB).fold(0, |bits, at| bits | u64::from(bit(limb * LIMB + at)) << at))
    }

    /// The same bits as a lane of type `ty`, cut or widened with zeros.
    #[inline]
    pub fn resized(&self, ty: Type) -> Self {
        Self::from_fn(ty, |index| self.limb(index))
    }

    /// The same number as a lane of type `ty`, cut or widened with its sign if `signed`.
    pub fn extended(&self, ty: Type, signed: bool) -> Self {
        if signed && self.is_negative() { self.inverted().resized(ty).inverted() } else { self.resized(ty) }
    }

    pub(super) fn inverted(&self) -> Self {
        Self::from_fn(self.ty, |index| !self.limb(index))
    }

    /// Combines the two, 64 bits at a time.
    #[inline]
    pub fn zip(&self, other: &Self, mut combine: impl FnMut(u64, u64) -> u64) -> Self {
        Self::from_fn(self.ty, |index| combine(self.limb(index), other.limb(index)))
    }

    /// Itself shifted left, by any count.
    pub(crate) fn shifted_left(&self, count: u32) -> Self {
        let (limbs, bits) = (count / LIMB, count % LIMB);
        Self::from_fn(self.ty, |index| {
            let source = index.wrapping_sub(limbs);
            let pair = u128::from(self.limb(source)) << LIMB | u128::from(self.limb(source.wrapping_sub(1)));
            (pair << bits >> LIMB) as u64
        })
    }

    /// Itself shifted right by any count, bringing in its sign if `signed`.
    pub fn shifted_right(&self, count: u32, signed: bool) -> Self {
        if signed && self.is_negative() {
            return self.inverted().shifted_right(count, false).inverted();
        }
        let (limbs, bits) = (count / LIMB, count % LIMB);
        Self::from_fn(self.ty, |index| {
            ((u128::from(self.limb(index + limbs + 1)) << LIMB | u128::from(self.limb(index + limbs))) >> bits) as u64
        })
    }

    #[inline]
    pub(super) fn plus(&self, other: &Self) -> Self {
        let mut carry = 0;
        self.zip(other, |ours, theirs| {
            carry = (carry >> LIMB) + u128::from(ours) + u128::from(theirs);
            carry as u64
        })
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.inverted().plus(other).inverted()
    }

    pub(super) fn negated_if(&self, negate: bool) -> Self {
        if negate { Self::new(self.ty, 0).minus(self) } else { self.clone() }
    }

    pub(super) fn magnitude(&self) -> Self {
        self.negated_if(self.is_negative())
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        (0..).zip(&other.limbs).fold(Self::new(self.ty, 0), |sum, (place, &factor): (u32, _)| {
            let mut carry = 0;
            Self::from_fn(self.ty, |index| {
                let product = u128::from(self.limb(index.wrapping_sub(place))) * u128::from(factor);
                carry = (carry >> LIMB) + product + u128::from(sum.limb(index));
                carry as u64
            })
        })
    }

    /// The unsigned quotient and remainder by a divisor that is not zero.
    pub(super) fn divided_by(&self, divisor: &Self) -> (Self, Self) {
        if self.width() <= LIMB {
            return (self.zip(divisor, |ours, theirs| ours / theirs), self.zip(divisor, |ours, theirs| ours % theirs));
        }
        let (mut quotient, mut remainder) = (Self::new(self.ty, 0), self.clone());
        for place in (0..=divisor.leading_zeros()).rev() {
            let multiple = divisor.shifted_left(place);
            if remainder.compare(&multiple, false).is_ge() {
                remainder = remainder.minus(&multiple);
                quotient.limbs[(place / LIMB) as usize] |= 1 << (place % LIMB);
            }
        }
        (quotient, remainder)
    }

    pub(super) fn compare(&self, other: &Self, signed: bool) -> Ordering {
        let signs = if signed { other.is_negative().cmp(&self.is_negative()) } else { Ordering::Equal };
        signs.then_with(|| self.limbs.iter().rev().cmp(other.limbs.iter().rev()))
    }

    pub(super) fn count_ones(&self) -> u32 {
        self.limbs.iter().map(|limb| limb.count_ones()).sum()
    }

    pub(super) fn leading_zeros(&self) -> u32 {
        let top = self.limbs.iter().rposition(|&limb| limb != 0);
        self.width() - top.map_or(0, |top| top as u32 * LIMB + self.limbs[top].ilog2() + 1)
    }

    pub(super) fn trailing_zeros(&self) -> u32 {
        let bottom = self.limbs.iter().position(|&limb| limb != 0);
        bottom.map_or(self.width(), |bottom| bottom as u32 * LIMB + self.limbs[bottom].trailing_zeros())
    }
}
