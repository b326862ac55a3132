//! Sets of the units of one bank.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

/// The allocator reaches the units of a bank that are numbered below this.
pub const MAX_UNITS: u16 = 512;

pub(crate) const WORD_BITS: u16 = u64::BITS as u16;
pub(crate) const WORDS: usize = (MAX_UNITS / WORD_BITS) as usize;

/// A bit for each unit of a bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct UnitSet(pub [u64; WORDS]);

/// Each word that `units` touches, with the bits that it has there.
#[inline]
pub(crate) fn words_of(units: Range<u16>) -> impl Iterator<Item = (usize, u64)> {
    let (mut next, end) = (units.start, units.end.min(MAX_UNITS));
    std::iter::from_fn(move || {
        (next < end).then(|| {
            let (word, shift) = (next / WORD_BITS, next % WORD_BITS);
            let count = (end - next).min(WORD_BITS - shift);
            next += count;
            (usize::from(word), u64::MAX >> (WORD_BITS - count) << shift)
        })
    })
}

/// The lowest unit of `bits`, which are word number `word`.
#[inline]
pub(crate) fn lowest(word: usize, bits: u64) -> Option<u16> {
    (bits != 0).then(|| word as u16 * WORD_BITS + bits.trailing_zeros() as u16)
}

impl UnitSet {
    pub const EMPTY: Self = Self([0; WORDS]);

    #[inline]
    pub fn of(units: Range<u16>) -> Self {
        let mut set = Self::EMPTY;
        set.insert(units);
        set
    }

    #[inline]
    pub fn only(unit: u16) -> Self {
        Self::of(unit..unit + 1)
    }

    #[inline]
    pub fn insert(&mut self, units: Range<u16>) {
        words_of(units).for_each(|(word, bits)| self.0[word] |= bits);
    }

    #[inline]
    pub fn remove(&mut self, units: Range<u16>) {
        words_of(units).for_each(|(word, bits)| self.0[word] &= !bits);
    }

    #[inline]
    pub fn set(&mut self, unit: u16, is_member: bool) {
        let (word, bit) = (&mut self.0[usize::from(unit / WORD_BITS) % WORDS], unit % WORD_BITS);
        *word = *word & !(1 << bit) | u64::from(is_member) << bit;
    }

    #[inline]
    pub fn contains(&self, unit: u16) -> bool {
        self.0.get(usize::from(unit / WORD_BITS)).is_some_and(|word| word >> (unit % WORD_BITS) & 1 != 0)
    }

    #[inline]
    pub fn overlaps(&self, units: Range<u16>) -> bool {
        words_of(units).any(|(word, bits)| self.0[word] & bits != 0)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u16> {
        let word = self.0.iter().position(|&word| word != 0)?;
        lowest(word, self.0[word])
    }

    pub fn iter(self) -> impl Iterator<Item = u16> {
        (0..).zip(self.0).flat_map(|(index, mut word): (u16, u64)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as u16)?;
                word &= word - 1;
                Some(index * WORD_BITS + bit)
            })
        })
    }

    /// Each unit that lies `distance` below a member.
    #[inline]
    pub fn shifted_down(&self, distance: u16) -> Self {
        if distance == 0 {
            return *self;
        }
        let (words, bits) = (usize::from(distance / WORD_BITS).min(WORDS), distance % WORD_BITS);
        let (mut padded, mut shifted) = ([0; 2 * WORDS + 1], Self::EMPTY);
        padded[..WORDS].copy_from_slice(&self.0);
        for index in 0..WORDS {
            shifted.0[index] = padded[index + words] >> bits | padded[index + words + 1] << 1 << (WORD_BITS - 1 - bits);
        }
        shifted
    }

    /// The starts from which `size` units would overlap a member.
    #[inline]
    pub fn blocked_starts(mut self, size: u16) -> Self {
        let mut covered = 1;
        while covered < size {
            let step = covered.min(size - covered);
            self |= self.shifted_down(step);
            covered += step;
        }
        self
    }
}

impl BitOr for UnitSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for UnitSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for UnitSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Sub for UnitSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}
