//! The vector ALU may hold on to an SGPR that it has read, and then miss a later write to it. gfx12 does so with any
//! pair (H13), and gfx11 in wave64 with lane masks (H12).

use std::ops::Range;

use lanec_amdgpu_isa::{Format, Type, Unit, machine, scalar};

use super::depctr;
use crate::late::{Issue, leaves_function};

/// The SGPRs that are tracked, which end with `vcc`.
const TRACKED: usize = scalar::VCC_HI as usize + 1;
const VCC: u128 = 0b11 << scalar::VCC;
/// After this many scalar instructions, a scalar write has settled.
const SETTLING_INSTRUCTIONS: u8 = 11;

/// Each set has a bit for each SGPR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScalarReuse {
    held: u128,
    /// Held registers with a write by the scalar ALU that no wait has covered.
    scalar_writes: u128,
    /// The same for the vector ALU.
    vector_writes: u128,
    /// The scalar instructions until the last of `scalar_writes` has settled.
    unsettled: u8,
}

#[inline]
fn set_of(units: Range<usize>) -> u128 {
    if units.start < TRACKED { u128::from((1u32 << units.len()) - 1) << units.start } else { 0 }
}

#[inline]
fn reads(issue: &Issue) -> u128 {
    let mut set = 0;
    issue.reads(|units| set |= set_of(units));
    set
}

fn is_alu(issue: &Issue) -> bool {
    issue.op.unit() != Unit::Hint && !issue.op.format().is_memory()
}

impl ScalarReuse {
    /// What holds in a function that has just been called: the call wrote the return address.
    pub fn after_call() -> Self {
        Self { held: u128::MAX, scalar_writes: u128::MAX, vector_writes: 0, unsettled: SETTLING_INSTRUCTIONS }
    }

    /// The `s_waitcnt_depctr` that `issue` needs; if it `leaves` the function, that any later instruction could.
    #[inline]
    pub fn wait_before(&self, issue: &Issue, leaves: bool) -> u16 {
        if self.scalar_writes | self.vector_writes == 0 || !is_alu(issue) {
            return depctr::NONE;
        }
        let read = if leaves { u128::MAX } else { reads(issue) };
        // The scalar ALU waits by itself for the vector ALU.
        let by_vector = if issue.op.is_valu() || leaves { read & self.vector_writes } else { 0 };
        let when = |registers: u128, field| if registers != 0 { field } else { depctr::NONE };
        when(read & self.scalar_writes, depctr::SCALAR_RESULTS)
            & when(by_vector & VCC, depctr::VECTOR_VCC)
            & when(by_vector & !VCC, depctr::VECTOR_MASKS)
    }

    /// Records `wait` and then `issue`.
    #[inline]
    pub fn observe(&mut self, issue: &Issue, wait: u16, holds_only_masks: bool) {
        let covered = |field, registers: u128| if depctr::covers(wait, field) { registers } else { 0 };
        self.scalar_writes &= !covered(depctr::SCALAR_RESULTS, u128::MAX);
        self.vector_writes &= !(covered(depctr::VECTOR_VCC, VCC) | covered(depctr::VECTOR_MASKS, !VCC));
        let op = issue.op;
        if !is_alu(issue) {
            if op.format() == Format::Smem && !holds_only_masks {
                (self.scalar_writes, self.vector_writes) = (0, 0);
            }
            return;
        }
        if leaves_function(op) {
            // Other functions wait for their writes, but may read anything.
            self.held = u128::MAX;
        }
        self.observe_reads(issue, holds_only_masks);
        let mut written = 0;
        issue.writes(|units| written |= set_of(units));
        written &= self.held;
        if op.is_valu() {
            self.vector_writes |= written;
        } else if written != 0 {
            (self.scalar_writes, self.unsettled) = (self.scalar_writes | written, SETTLING_INSTRUCTIONS);
        }
    }

    #[inline]
    fn observe_reads(&mut self, issue: &Issue, holds_only_masks: bool) {
        const EVEN: u128 = u128::MAX / 3;
        match (issue.op.is_valu(), holds_only_masks) {
            (true, true) => {
                let masks = issue.op.sources().iter().zip(issue.sources()).filter(|(slot, _)| slot.ty == Type::Mask);
                masks.for_each(|(_, &mask)| self.held |= set_of(machine::units(mask)));
            }
            (true, false) => {
                let read = reads(issue);
                self.held |= ((read | read >> 1) & EVEN) * 0b11;
            }
            (false, true) => {}
            (false, false) => {
                let read = if self.vector_writes == 0 { 0 } else { reads(issue) & self.vector_writes };
                let waited = |registers: u128| if read & registers != 0 { registers } else { 0 };
                self.vector_writes &= !(waited(VCC) | waited(!VCC));
                self.unsettled = self.unsettled.saturating_sub((issue.op.unit() == Unit::Scalar).into());
                if self.unsettled == 0 {
                    self.scalar_writes = 0;
                }
            }
        }
    }

    pub fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        self.held |= other.held;
        self.scalar_writes |= other.scalar_writes;
        self.vector_writes |= other.vector_writes;
        if other.scalar_writes != 0 {
            self.unsettled = self.unsettled.max(other.unsettled);
        }
        *self != before
    }
}
