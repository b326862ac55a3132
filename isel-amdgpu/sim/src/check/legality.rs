//! The rules that an instruction breaks by itself, checked once when it is decoded.

use lanec_amdgpu_isa::{Decoded, Generation, Instruction, Op, Operand, Place, Subtarget, Type, WaveSize, scalar};

use crate::descriptor::Descriptor;
use crate::error::{Fault, hazard_if, illegal_if};
use crate::registers::Register;

pub(crate) fn check_operands(decoded: &Decoded, target: Subtarget, descriptor: &Descriptor) -> Result<(), Fault> {
    let halves = || std::iter::once(&decoded.first).chain(&decoded.second);
    for instruction in halves() {
        let mut operands = instruction.sized_results(target).chain(instruction.sized_sources(target));
        operands.try_for_each(|operand| check_register(operand, target, descriptor))?;
    }
    let first = &decoded.first;
    if first.op.is_valu() {
        illegal_if(
            target.generation() == Generation::Gfx9 && decoded.dwords > 2,
            "on gfx900 a long encoding has no room for a literal (H16)",
        )?;
        illegal_if(
            bus_values(halves(), target) > target.generation().constant_bus_limit(first.op),
            "the instruction reads more SGPRs and literals than the constant bus carries (H15)",
        )?;
    }
    if target.generation() == Generation::Gfx11 && matches!(first.op, Op::VMadU64U32 | Op::VMadI64I32) {
        // The addend's high half is exempt: llc lets it overlap where its value is undefined.
        let sources = || first.sources.into_iter().flat_map(|source| Register::covered_by((source, 1)));
        hazard_if(
            Register::covered_by((first.results[0], 2)).any(|result| sources().any(|source| source == result)),
            "on gfx1100 the result of a 64-bit multiply-add must not overlap a source (H14)",
        )?;
    }
    decoded.second.map_or(Ok(()), |second| check_dual_issue(first, &second, target))
}

fn check_register(operand: (Operand, u8), target: Subtarget, descriptor: &Descriptor) -> Result<(), Fault> {
    let dwords = usize::from(operand.1);
    let (first, count) = match operand.0 {
        Operand::Vector(first) => (usize::from(first), descriptor.vgprs),
        Operand::Scalar(first @ ..=scalar::EXEC_HI) => {
            let alignment = dwords.next_power_of_two().min(4);
            illegal_if(!usize::from(first).is_multiple_of(alignment), "a tuple of SGPRs is not aligned (H18)")?;
            let general = target.generation().sgprs() as usize;
            let is_general = usize::from(first) < general;
            let count = if is_general { descriptor.sgprs.min(general) } else { usize::from(scalar::EXEC_HI) + 1 };
            (first.into(), count)
        }
        _ => return Ok(()),
    };
    match Register::covered_by(operand).last() {
        Some(register) if first + dwords > count => Err(Fault::Unallocated { register, count }),
        _ => Ok(()),
    }
}

/// The distinct SGPRs, and the literal, that vector instructions read.
fn bus_values<'a>(instructions: impl Iterator<Item = &'a Instruction>, target: Subtarget) -> usize {
    const LITERAL: Operand = Operand::Constant(0);
    let mut values = Vec::new();
    for instruction in instructions {
        for (index, (slot, &source)) in instruction.op.sources().iter().zip(&instruction.sources).enumerate() {
            let is_free_lane_select = instruction.op == Op::VWritelaneB32
                && target.generation() == Generation::Gfx9
                && source == Operand::Scalar(scalar::M0);
            let ty = instruction.source_type(index);
            let value = match source {
                Operand::Scalar(_) if !is_free_lane_select => source,
                Operand::Constant(bits) if slot.place == Place::Literal || !is_inline(ty, bits) => LITERAL,
                _ => continue,
            };
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    values.len()
}

/// A 16-bit integer source can be given an inline float, and reads a part of it.
fn is_inline(ty: Type, bits: u64) -> bool {
    ty.is_inline(bits) || (ty == Type::B16 && Type::F16.is_inline(bits))
}

/// The two halves of a VOPD share the register file's read ports (H30).
fn check_dual_issue(first: &Instruction, second: &Instruction, target: Subtarget) -> Result<(), Fault> {
    illegal_if(target.wave == WaveSize::Wave64, "dual issue needs wave32 (H30)")?;
    let both_move = first.op == Op::VMovB32 && second.op == Op::VMovB32;
    let conflicts =
        [4, 4, 2].into_iter().enumerate().any(|(port, banks)| match (first.sources[port], second.sources[port]) {
            (Operand::Vector(a), Operand::Vector(b)) => a % banks == b % banks,
            _ => false,
        });
    // On gfx12 the second of two moves reads through the third port.
    let exempt = both_move && target.generation() == Generation::Gfx12;
    illegal_if(conflicts && !exempt, "the halves of a dual-issue pair read the same bank through one port (H30)")
}
