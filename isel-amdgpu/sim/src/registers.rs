//! A wave's registers.

use std::fmt;
use std::ops::Range;

use lanec_amdgpu_isa::{Operand, scalar};

use crate::bits::low_bits;
use crate::memory::{APERTURE_BYTES, PRIVATE_APERTURE, SHARED_APERTURE};

pub(crate) const MAX_LANES: usize = 64;

/// What memory and registers hold before they are written: a NaN, a negative number and no valid address.
pub(crate) const GARBAGE: u32 = 0xffba_dbad;

/// The 16-bit halves of a register, as indices.
pub(crate) const BOTH_HALVES: Range<usize> = 0..2;

pub(crate) fn half(high: bool) -> Range<usize> {
    usize::from(high)..usize::from(high) + 1
}

/// One vector register.
pub(crate) type Row = [u32; MAX_LANES];

/// One 32-bit register of either bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u16);

impl Register {
    /// The numbers that a scalar operand can have; the vector registers follow them.
    pub(crate) const SCALARS: usize = 256;
    pub(crate) const SCC: Self = Self(scalar::SCC as u16);
    pub(crate) const M0: Self = Self(scalar::M0 as u16);
    pub(crate) const VCC: [Self; 2] = [Self(scalar::VCC as u16), Self(scalar::VCC_HI as u16)];
    pub(crate) const EXEC: [Self; 2] = [Self(scalar::EXEC as u16), Self(scalar::EXEC_HI as u16)];

    /// The registers that an operand of `dwords` covers.
    pub(crate) fn covered_by((operand, dwords): (Operand, u8)) -> impl Iterator<Item = Self> + Clone {
        let (first, count) = match operand {
            Operand::Scalar(number @ ..=scalar::EXEC_HI) => (u16::from(number), dwords),
            Operand::Scalar(scalar::SCC) => (Self::SCC.0, 1),
            Operand::Vector(number) => (Self::SCALARS as u16 + u16::from(number), dwords),
            _ => (0, 0),
        };
        (first..first + u16::from(count)).map(Self)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn is_vector(self) -> bool {
        self.index() >= Self::SCALARS
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match u8::try_from(self.0) {
            Err(_) => write!(f, "v{}", self.index() - Self::SCALARS),
            Ok(scalar::VCC) => f.write_str("vcc_lo"),
            Ok(scalar::VCC_HI) => f.write_str("vcc_hi"),
            Ok(number) => write!(f, "s{number}"),
        }
    }
}

/// The values of a wave's registers. Decoding has checked that every operand lies within them.
pub(crate) struct Registers {
    pub lanes: usize,
    /// By operand number, so `exec`, `vcc`, `m0` and `scc` are among them.
    pub scalars: [u32; Register::SCALARS],
    pub vectors: Vec<Row>,
}

impl Registers {
    pub fn new(lanes: usize, vgprs: usize) -> Self {
        let mut scalars = [GARBAGE; Register::SCALARS];
        scalars[Register::SCC.index()] = 1;
        Self { lanes, scalars, vectors: vec![[GARBAGE; MAX_LANES]; vgprs] }
    }

    #[inline]
    pub fn all_lanes(&self) -> u64 {
        low_bits(self.lanes as u32)
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Operand::Scalar(scalar::EXEC))
    }

    pub fn m0(&self) -> u32 {
        self.scalars[Register::M0.index()]
    }

    /// A lane mask.
    #[inline]
    pub fn mask(&self, operand: Operand) -> u64 {
        self.uniform(operand, self.lanes == MAX_LANES) & self.all_lanes()
    }

    pub fn set_mask(&mut self, operand: Operand, mask: u64) {
        self.set_uniform(operand, self.lanes == MAX_LANES, mask);
    }

    /// The value of an operand in lane 0, which for all but a vector register is its value in every lane.
    #[inline]
    pub fn uniform(&self, operand: Operand, wide: bool) -> u64 {
        self.lane(operand, wide, 0)
    }

    /// The 32 bits, or if `wide` the 64, of an operand in one lane.
    #[inline]
    pub fn lane(&self, operand: Operand, wide: bool, lane: usize) -> u64 {
        let join = |word: &dyn Fn(usize) -> u32, first: u8| {
            u64::from(word(first.into())) | if wide { u64::from(word(usize::from(first) + 1)) << 32 } else { 0 }
        };
        let special = |value: u64| if wide { value } else { value & u64::from(u32::MAX) };
        match operand {
            Operand::None => 0,
            Operand::Constant(bits) => bits,
            Operand::Vector(first) => join(&|index| self.vectors[index][lane], first),
            Operand::Scalar(first @ ..=scalar::EXEC_HI) => join(&|index| self.scalars[index], first),
            Operand::Scalar(scalar::SHARED_BASE) => special(SHARED_APERTURE),
            Operand::Scalar(scalar::SHARED_LIMIT) => special(SHARED_APERTURE + APERTURE_BYTES - 1),
            Operand::Scalar(scalar::PRIVATE_BASE) => special(PRIVATE_APERTURE),
            Operand::Scalar(scalar::PRIVATE_LIMIT) => special(PRIVATE_APERTURE + APERTURE_BYTES - 1),
            Operand::Scalar(other) => self.scalars[usize::from(other)].into(),
        }
    }

    /// Writes a scalar result; `null` drops it.
    #[inline]
    pub fn set_uniform(&mut self, operand: Operand, wide: bool, value: u64) {
        if let Operand::Scalar(first) = operand {
            self.scalars[usize::from(first)] = value as u32;
            if wide {
                self.scalars[usize::from(first) + 1] = (value >> 32) as u32;
            }
        }
    }

    /// The 32 bits of an operand in every lane.
    pub fn row(&self, operand: Operand) -> Row {
        match operand {
            Operand::Vector(number) => self.vectors[usize::from(number)],
            _ => [self.uniform(operand, false) as u32; MAX_LANES],
        }
    }

    /// The vector registers from `operand` on; none, if it is no vector register.
    #[inline]
    pub fn rows(&self, operand: Operand) -> &[Row] {
        if let Operand::Vector(first) = operand { &self.vectors[first.into()..] } else { &[] }
    }

    /// Like [`Self::rows`], for writing.
    #[inline]
    pub fn rows_mut(&mut self, operand: Operand) -> &mut [Row] {
        if let Operand::Vector(first) = operand { &mut self.vectors[first.into()..] } else { &mut [] }
    }
}
