//! SGPRs that the vector ALU has read, and that are then written and read again (H13, and H12 for gfx11's wave64).

use lanec_amdgpu_isa::{Format, Generation, Operand, Subtarget, Type, Unit, scalar};

use super::Dependency;
use crate::error::{Fault, hazard_if};
use crate::program::Step;
use crate::registers::Register;

/// After this many scalar instructions, a scalar write has settled.
const SETTLING_INSTRUCTIONS: u64 = 11;
const VCC: u128 = 0b11 << scalar::VCC;

/// Each set has a bit for each SGPR and each half of `vcc`.
pub(super) struct ScalarReuse {
    /// What the vector ALU may still be holding.
    held: u128,
    /// Held registers with a write by the scalar ALU that no wait has covered.
    scalar_writes: u128,
    /// The same for the vector ALU.
    vector_writes: u128,
    scalar_instructions: u64,
    /// For each of `scalar_writes`, the value of `scalar_instructions` after the write.
    written_at: [u64; u128::BITS as usize],
}

impl ScalarReuse {
    pub fn new() -> Self {
        Self { held: 0, scalar_writes: 0, vector_writes: 0, scalar_instructions: 0, written_at: [0; _] }
    }

    pub fn observe(&mut self, step: &Step, target: Subtarget) -> Result<(), Fault> {
        let op = step.op();
        match op.unit() {
            Unit::Hint => self.wait(step),
            // These wait for all earlier writes of SGPRs by themselves.
            _ if matches!(op.format(), Format::Smem | Format::Buffer) => {
                (self.scalar_writes, self.vector_writes) = (0, 0)
            }
            Unit::Lds | Unit::VectorMemory => {}
            _ => {
                self.read(step, target)?;
                self.write(step, target);
            }
        }
        Ok(())
    }

    fn wait(&mut self, step: &Step) {
        let covered = |dependency: Dependency, registers: u128| if dependency.is_met_by(step) { registers } else { 0 };
        self.scalar_writes &= !covered(Dependency::ScalarResults, u128::MAX);
        self.vector_writes &= !(covered(Dependency::VectorVcc, VCC) | covered(Dependency::VectorMasks, !VCC));
    }

    fn read(&mut self, step: &Step, target: Subtarget) -> Result<(), Fault> {
        let read = set_of(step.reads.iter().copied());
        let is_unsettled = |register: &Register| {
            set_of([*register]) & self.scalar_writes != 0
                && self.scalar_instructions - self.written_at[register.index()] < SETTLING_INSTRUCTIONS
        };
        hazard_if(
            read & self.scalar_writes != 0 && step.reads.iter().any(is_unsettled),
            "an SGPR that the vector ALU has read was rewritten by the scalar ALU; it needs `depctr 0xfffe` (H12, H13)",
        )?;
        if !step.op().is_valu() {
            // The scalar ALU waits by itself for the vector ALU's writes.
            let covered = |registers: u128| if read & registers != 0 { registers } else { 0 };
            self.vector_writes &= !(covered(VCC) | covered(!VCC));
            self.scalar_instructions += 1;
            return Ok(());
        }
        hazard_if(
            read & self.vector_writes != 0,
            "an SGPR that the vector ALU has read was rewritten by it; it needs `depctr 0xf1ff`, or `0xfffd` for vcc \
             (H12, H13)",
        )?;
        if target.generation() == Generation::Gfx12 {
            const EVEN: u128 = u128::MAX / 3;
            self.held |= ((read | read >> 1) & EVEN) * 0b11;
        } else {
            self.hold_lane_masks(step, read, target);
        }
        Ok(())
    }

    /// On gfx11 only lane masks are held, and only until the vector ALU reads another scalar value.
    fn hold_lane_masks(&mut self, step: &Step, read: u128, target: Subtarget) {
        let instruction = step.instruction();
        let sources = || step.op().sources().iter().zip(instruction.sized_sources(target));
        let is_literal = |ty: Type, source| matches!(source, Operand::Constant(bits) if !ty.is_inline(bits));
        if read != 0 || sources().any(|(slot, (source, _))| is_literal(slot.ty, source)) {
            let masks = sources().filter(|(slot, _)| slot.ty == Type::Mask);
            self.held = set_of(masks.flat_map(|(_, source)| Register::covered_by(source)));
        }
    }

    fn write(&mut self, step: &Step, target: Subtarget) {
        let written = set_of(step.writes.iter().copied()) & self.held;
        if written == 0 {
            return;
        }
        // On gfx11 only the first write after the read is at risk.
        if target.generation() == Generation::Gfx11 {
            self.held &= !written;
        }
        if step.op().is_valu() {
            (self.scalar_writes, self.vector_writes) = (self.scalar_writes & !written, self.vector_writes | written);
            return;
        }
        (self.scalar_writes, self.vector_writes) = (self.scalar_writes | written, self.vector_writes & !written);
        for register in step.writes.iter().filter(|&&register| set_of([register]) != 0) {
            self.written_at[register.index()] = self.scalar_instructions;
        }
    }
}

fn set_of(registers: impl IntoIterator<Item = Register>) -> u128 {
    let tracked = registers.into_iter().map(Register::index).filter(|&index| index <= scalar::VCC_HI.into());
    tracked.fold(0, |set, index| set | 1 << index)
}
