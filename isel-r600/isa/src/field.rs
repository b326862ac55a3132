//! Bit fields of an instruction word, so that the encoder and the decoder share each position.

/// A run of bits in a 64-bit word.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    width: u32,
}

impl Field {
    /// Bits `high..=low` of the word's first half, as AMD's documents number them.
    pub(crate) const fn first(high: u32, low: u32) -> Self {
        Self { shift: low, width: high - low + 1 }
    }

    /// Bits `high..=low` of the word's second half.
    pub(crate) const fn second(high: u32, low: u32) -> Self {
        Self::first(high + 32, low + 32)
    }

    /// The field of the same width that lies `count` places further up.
    pub(crate) const fn nth(self, count: usize) -> Self {
        Self { shift: self.shift + self.width * count as u32, width: self.width }
    }

    pub(crate) fn put(self, value: impl Into<u64>) -> u64 {
        let value = value.into();
        debug_assert!(value >> self.width == 0, "{value} does not fit in {} bits", self.width);
        value << self.shift
    }

    pub(crate) fn get(self, word: u64) -> u32 {
        (word >> self.shift & ((1 << self.width) - 1)) as u32
    }

    pub(crate) fn byte(self, word: u64) -> u8 {
        self.get(word) as u8
    }

    pub(crate) fn is_set(self, word: u64) -> bool {
        self.get(word) != 0
    }
}
