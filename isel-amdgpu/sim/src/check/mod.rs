//! What a functional simulator would not notice: missing waits, hazards, stale loads and illegal operands.

mod counters;
mod hazards;
mod legality;
mod scalar_reuse;
mod visibility;

use lanec_amdgpu_isa::Op;

pub(crate) use self::counters::{Counters, Queue, Tickets};
pub(crate) use self::hazards::Hazards;
pub(crate) use self::legality::check_operands;
pub(crate) use self::visibility::{Accessor, Visibility};
use crate::program::Step;
use crate::registers::Register;

/// The ALU results that a field of `s_waitcnt_depctr` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependency {
    /// `sa_sdst`: SGPRs from the scalar ALU.
    ScalarResults,
    /// `va_vcc`: `vcc` from the vector ALU.
    VectorVcc,
    /// `va_sdst`: other SGPRs from the vector ALU.
    VectorMasks,
    /// `va_vdst`: VGPRs from the vector ALU.
    VectorResults,
}

impl Dependency {
    const ALL: [Self; 4] = [Self::ScalarResults, Self::VectorVcc, Self::VectorMasks, Self::VectorResults];

    /// The kind of an ALU instruction's write to `register`.
    #[inline]
    fn of_write(step: &Step, register: Register) -> Option<Self> {
        Some(match step.op().is_valu() {
            true if register.is_vector() => Self::VectorResults,
            _ if register == Register::SCC => return None,
            true if Register::VCC.contains(&register) => Self::VectorVcc,
            true => Self::VectorMasks,
            false => Self::ScalarResults,
        })
    }

    /// Whether `step` waits for all results of this kind, as a field of 0 does.
    #[inline]
    fn is_met_by(self, step: &Step) -> bool {
        const FIELDS: [u32; 4] = [0x0001, 0x0002, 0x0e00, 0xf000];
        step.op() == Op::SWaitcntDepctr && step.immediate() & FIELDS[self as usize] == 0
    }
}
