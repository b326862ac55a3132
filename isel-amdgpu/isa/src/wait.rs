//! The immediates of waits.

use bitflags::bitflags;

use crate::Generation;

bitflags! {
    /// The operand of [`Op::SoftWait`](crate::Op::SoftWait): the earlier accesses that must be complete. A flat access
    /// is of both spaces.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Accesses: u8 {
        /// Vector memory loads, and atomics that return.
        const LOADS = 1 << 0;
        /// Vector memory stores, and atomics that do not return.
        const STORES = 1 << 1;
        /// Accesses to work-group memory.
        const LDS = 1 << 2;
        /// Scalar loads.
        const SCALAR_LOADS = 1 << 3;
    }
}

/// The operand of `s_waitcnt`: how many operations each counter may still have in flight (H1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    /// Vector memory loads, and on gfx9 stores too.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// Work-group memory, scalar loads and messages.
    pub lgkm: u8,
}

impl WaitCounts {
    /// The highest count of each counter, which waits for nothing.
    pub const fn none(generation: Generation) -> Self {
        Self { vm: 63, exp: 7, lgkm: if matches!(generation, Generation::Gfx9) { 15 } else { 63 } }
    }

    /// The immediate. Counts above [`none`](Self::none)'s wait for nothing.
    pub fn to_bits(self, generation: Generation) -> u16 {
        let most = Self::none(generation);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(u16::from);
        if generation >= Generation::Gfx11 {
            exp | lgkm << 4 | vm << 10
        } else {
            vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14
        }
    }

    /// The counts in an immediate.
    pub fn from_bits(bits: u16, generation: Generation) -> Self {
        let most = Self::none(generation);
        let (vm, exp, lgkm) = if generation >= Generation::Gfx11 {
            (bits >> 10, bits, bits >> 4)
        } else {
            (bits & 15 | bits >> 14 << 4, bits >> 4, bits >> 8)
        };
        Self { vm: vm as u8, exp: exp as u8 & most.exp, lgkm: lgkm as u8 & most.lgkm }
    }
}
