//! The numbers at which arithmetic goes wrong.

use crate::{Type, eval::Number};

/// A stream of well-mixed numbers: Steele, Lea and Flood's SplitMix.
pub(super) struct Scatter(pub u64);

impl Scatter {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// A number of the scalar type `ty`. Integers are of every length, and floats often near 1.
    pub fn number(&mut self, ty: Type) -> Number {
        let bytes: Vec<u8> = (0..ty.bytes()).map(|_| self.next() as u8).collect();
        let any = Number::from_bytes(ty, &bytes);
        match self.below(3) {
            0 => any,
            _ if ty.is_float() => {
                let fraction = self.next() as i64 as f64 / i64::MAX as f64;
                Number::float(ty, fraction * f64::from(1 << self.below(9)))
            }
            kind => any.shifted_right(self.below(ty.bits() as usize) as u32, kind == 1),
        }
    }
}

/// The bits of the least normal number of a float type.
pub(super) fn least_normal(ty: Type) -> u64 {
    1 << Number::float(ty, f64::INFINITY).low().trailing_zeros()
}

/// The edge values of the scalar type `ty`.
pub(super) fn of(ty: Type) -> Vec<Number> {
    if ty.is_float() {
        let (infinity, one, normal) =
            (Number::float(ty, f64::INFINITY).low(), Number::float(ty, 1.0).low(), least_normal(ty));
        let patterns =
            [0, 1, normal - 1, normal, one - 1, one, one + 1, infinity - 1, infinity, infinity | normal >> 1];
        let numbers = [0.5, 1.5, 2.5, 3.0, 255.0, normal as f64 - 0.5, 2f64.powi(31), 2f64.powi(32), 2f64.powi(63)];
        let positive = patterns.into_iter().chain(numbers.map(|number| Number::float(ty, number).low()));
        return positive
            .flat_map(|bits| [bits, bits | 1 << (ty.bits() - 1)])
            .map(|bits| Number::new(ty, bits))
            .collect();
    }
    let bits = i64::from(ty.bits());
    let small =
        [0, 1, 2, 3, 7, -1, -2, -3, bits - 1, bits / 2, bits, 0xff, 0xff_ffff, 0x100_0001, 0xffff_ffff, 1 << 32];
    let least = Number::new(ty, 1).shifted_left(ty.bits() - 1);
    let ends = [
        least.zip(&Number::new(ty, 1), |least, one| least | one),
        Number::signed(ty, -1).shifted_right(1, false),
        least,
    ];
    small.into_iter().map(|number| Number::signed(ty, number)).chain(ends).collect()
}
