//! What is known of one integer, and how operations carry that on.

use lanec_ir::IntPredicate;

/// What holds for an integer or address of up to 64 bits, in every lane, unless it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are zero, those beyond its width included.
    zeros: u64,
    ones: u64,
    max: u64,
    width: u8,
    sign_bits: u8,
}

/// The lowest `count` bits.
#[inline]
pub(crate) const fn low_mask(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The same for a `width` of 1 to 64, which takes no test.
#[inline]
const fn width_mask(width: u32) -> u64 {
    u64::MAX.wrapping_shr(width.wrapping_neg())
}

impl Bits {
    /// Nothing is known of an integer of `width` bits, 1 to 64.
    #[inline]
    pub const fn unknown(width: u32) -> Self {
        Self { zeros: !width_mask(width), ones: 0, max: width_mask(width), width: width as u8, sign_bits: 1 }
    }

    /// The number `bits`.
    #[inline]
    pub fn constant(width: u32, bits: u64) -> Self {
        let bits = bits & width_mask(width);
        Self { zeros: !bits, ones: bits, max: bits, width: width as u8, sign_bits: 1 }
    }

    #[inline]
    fn from_masks(width: u32, zeros: u64, ones: u64) -> Self {
        let zeros = zeros | !width_mask(width);
        Self { zeros, ones: ones & !zeros, max: !zeros, width: width as u8, sign_bits: 1 }
    }

    /// The same, and it is no greater than `max`.
    #[inline]
    pub fn at_most(mut self, max: u64) -> Self {
        self.zeros |= !low_mask(64 - max.leading_zeros());
        self.ones &= !self.zeros;
        self.max = self.max.min(max & !low_mask(self.trailing_zeros())).min(!self.zeros);
        self
    }

    /// The same, and its lowest `count` bits are zero.
    #[inline]
    pub fn aligned(self, count: u32) -> Self {
        Self { zeros: self.zeros | low_mask(count), ..self }.at_most(self.max)
    }

    #[inline]
    pub(super) fn with_sign_bits(self, count: u32) -> Self {
        Self { sign_bits: count.clamp(1, self.width()) as u8, ..self }
    }

    #[inline]
    fn width(self) -> u32 {
        self.width.into()
    }

    #[inline]
    fn mask(self) -> u64 {
        width_mask(self.width())
    }

    /// The bits that may be one.
    #[inline]
    pub fn possible(self) -> u64 {
        !self.zeros
    }

    /// The bits that are one.
    #[inline]
    pub fn ones(self) -> u64 {
        self.ones
    }

    /// The least that it can be, unsigned.
    #[inline]
    pub fn min(self) -> u64 {
        self.ones
    }

    /// The most that it can be, unsigned.
    #[inline]
    pub fn max(self) -> u64 {
        self.max
    }

    /// The least and the most that it can be, signed.
    pub fn signed_range(self) -> (i64, i64) {
        if self.is_non_negative() {
            return (self.min() as i64, self.max as i64);
        }
        let least = -1 << (self.signed_bits() - 1);
        (least, if self.ones >> (self.width - 1) == 1 { -1 } else { !least })
    }

    /// Its value, if all bits are known.
    #[inline]
    pub fn as_const(self) -> Option<u64> {
        (self.ones == !self.zeros).then_some(self.ones)
    }

    /// Whether its top bit is zero.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.max >> (self.width - 1) == 0
    }

    /// How many low bits are zero.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones().min(self.width())
    }

    /// How many bits hold it as an unsigned number.
    #[inline]
    pub fn unsigned_bits(self) -> u32 {
        64 - self.max.leading_zeros()
    }

    /// How many top bits are equal, at least 1.
    #[inline]
    pub fn sign_bits(self) -> u32 {
        let leading_ones = (self.ones << (64 - self.width)).leading_ones();
        u32::from(self.sign_bits).max(self.width() - self.unsigned_bits()).max(leading_ones)
    }

    /// How many bits hold it as a signed number.
    #[inline]
    pub fn signed_bits(self) -> u32 {
        self.width() + 1 - self.sign_bits()
    }

    /// Whether adding `other` never wraps, unsigned.
    #[inline]
    pub fn adds_without_carry(self, other: Self) -> bool {
        self.max <= self.mask() - other.max
    }

    /// What holds whether it is this or `other`.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        Self::from_masks(self.width(), self.zeros & other.zeros, self.ones & other.ones)
            .at_most(self.max.max(other.max))
            .with_sign_bits(self.sign_bits().min(other.sign_bits()))
    }

    /// The outcome of comparing it with `other`, if that is certain.
    pub fn compare(self, predicate: IntPredicate, other: Self) -> Option<bool> {
        let range = |bits: Self| {
            let (low, high) = bits.signed_range();
            if predicate.is_signed() { (low.into(), high.into()) } else { (i128::from(bits.min()), bits.max.into()) }
        };
        let ((our_low, our_high), (their_low, their_high)) = (range(self), range(other));
        let differ = self.ones & other.zeros != 0 || self.zeros & other.ones != 0;
        let outcomes = [
            (our_low < their_high, std::cmp::Ordering::Less),
            (!differ && our_low <= their_high && their_low <= our_high, std::cmp::Ordering::Equal),
            (our_high > their_low, std::cmp::Ordering::Greater),
        ];
        let mut answers =
            outcomes.into_iter().filter(|&(possible, _)| possible).map(|(_, order)| predicate.holds(order));
        let first = answers.next()?;
        answers.all(|answer| answer == first).then_some(first)
    }
}

/// Operations. Both sides have one width.
impl Bits {
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        Self::from_masks(self.width(), self.zeros | other.zeros, self.ones & other.ones)
            .at_most(self.max.min(other.max))
            .with_sign_bits(self.sign_bits().min(other.sign_bits()))
    }

    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        self.bitwise(other, self.zeros & other.zeros, self.ones | other.ones)
    }

    #[inline]
    pub(super) fn xor(self, other: Self) -> Self {
        let known = (self.zeros | self.ones) & (other.zeros | other.ones);
        let bits = self.ones ^ other.ones;
        self.bitwise(other, known & !bits, known & bits)
    }

    #[inline]
    fn bitwise(self, other: Self, zeros: u64, ones: u64) -> Self {
        Self::from_masks(self.width(), zeros, ones)
            .at_most(self.max.saturating_add(other.max))
            .with_sign_bits(self.sign_bits().min(other.sign_bits()))
    }

    /// A bit of a sum is known where both sides are, and the carry into it is the same for their extremes.
    #[inline]
    fn sum(self, zeros: u64, ones: u64, carry: u64) -> Self {
        let highest = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let lowest = self.ones.wrapping_add(ones).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(highest ^ lowest);
        Self::from_masks(self.width(), known & !lowest, known & lowest)
    }

    #[inline]
    pub(super) fn add(self, other: Self, no_signed_wrap: bool) -> Self {
        if self == Self::unknown(self.width()) {
            return self;
        }
        let sum = self.sum(other.zeros, other.ones, 0).at_most(self.max.saturating_add(other.max));
        sum.with_sign_bits(self.sign_bits().min(other.sign_bits()) - 1).keeping_sign(no_signed_wrap, self, other)
    }

    #[inline]
    pub(super) fn sub(self, other: Self, no_unsigned_wrap: bool) -> Self {
        let difference = self.sum(other.ones, other.zeros, 1);
        let max = if no_unsigned_wrap || self.min() >= other.max { self.max } else { u64::MAX };
        difference.at_most(max).with_sign_bits(self.sign_bits().min(other.sign_bits()) - 1)
    }

    #[inline]
    pub(super) fn mul(self, other: Self, no_signed_wrap: bool) -> Self {
        Self::unknown(self.width())
            .aligned(self.trailing_zeros() + other.trailing_zeros())
            .at_most(self.max.saturating_mul(other.max))
            .with_sign_bits((self.width() + 1).saturating_sub(self.signed_bits() + other.signed_bits()))
            .keeping_sign(no_signed_wrap, self, other)
    }

    #[inline]
    fn keeping_sign(self, no_signed_wrap: bool, left: Self, right: Self) -> Self {
        if no_signed_wrap && left.is_non_negative() && right.is_non_negative() { self.non_negative() } else { self }
    }

    #[inline]
    pub(super) fn non_negative(self) -> Self {
        self.at_most(self.mask() >> 1)
    }

    pub(super) fn high_product(self, other: Self) -> Self {
        Self::unknown(self.width()).at_most(((u128::from(self.max) * u128::from(other.max)) >> self.width) as u64)
    }

    /// The least and the most that a shift count can be without giving poison.
    #[inline]
    fn counts(self, count: Self) -> (u32, u32) {
        let last = u64::from(self.width - 1);
        (count.min().min(last) as u32, count.max.min(last) as u32)
    }

    #[inline]
    pub(super) fn shl(self, count: Self, no_signed_wrap: bool) -> Self {
        let (least, most) = self.counts(count);
        let shifted = match least == most {
            true => Self::from_masks(self.width(), !(!self.zeros << least), self.ones << least),
            false => Self::unknown(self.width()).aligned(self.trailing_zeros() + least),
        };
        let shifted = shifted.at_most(self.max.saturating_mul(1 << most));
        shifted.with_sign_bits(self.sign_bits().saturating_sub(most)).keeping_sign(no_signed_wrap, self, self)
    }

    #[inline]
    pub(super) fn lshr(self, count: Self) -> Self {
        let (least, most) = self.counts(count);
        let shifted = match least == most {
            true => Self::from_masks(self.width(), !(!self.zeros >> least), self.ones >> least),
            false => Self::unknown(self.width()),
        };
        shifted.at_most(self.max >> least)
    }

    pub(super) fn ashr(self, count: Self) -> Self {
        if self.is_non_negative() {
            return self.lshr(count);
        }
        let (least, most) = self.counts(count);
        let shifted = Self::unknown(self.width()).aligned(self.trailing_zeros().saturating_sub(most));
        shifted.with_sign_bits(self.sign_bits() + least)
    }

    /// Its low bits, or itself widened with zeros.
    #[inline]
    pub(super) fn resize(self, width: u32) -> Self {
        let resized = Self::from_masks(width, self.zeros, self.ones).at_most(self.max);
        if width <= self.width() {
            resized.with_sign_bits((width + 1).saturating_sub(self.signed_bits()))
        } else {
            resized
        }
    }

    #[inline]
    pub(super) fn sext(self, width: u32) -> Self {
        if self.is_non_negative() {
            return self.resize(width);
        }
        Self::from_masks(width, self.zeros & self.mask(), self.ones).with_sign_bits(width + 1 - self.signed_bits())
    }
}
