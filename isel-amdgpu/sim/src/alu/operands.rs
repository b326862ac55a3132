//! From registers to a kernel's plain values, and back.

use half::f16;
use lanec_amdgpu_isa::{
    Flags, Generation, Instruction, Modifiers, Op, Operand, Place, Select, Type, Unused, Variant, scalar,
};

use super::kernel::Batch;
use crate::bits::{has_lane, low_bits, sign_extend};
use crate::cross_lane;
use crate::float::Float;
use crate::registers::{Registers, Row};

const HALF_SIGN: u64 = 1 << 15;

pub(super) fn read_scalar_sources(instruction: &Instruction, registers: &Registers, batch: &mut Batch) {
    let op = instruction.op;
    for ((slot, &source), lanes) in op.sources().iter().zip(&instruction.sources).zip(&mut batch.sources) {
        let bits = registers.uniform(source, slot.ty.constant_bits() == u64::BITS);
        let signed = slot.place == Place::Immediate && op.name().ends_with("i32");
        lanes[0] = if signed { sign_extend(bits, 16) as u64 } else { bits };
    }
    if op.has(Flags::READS_EXEC) {
        batch.sources[1][0] = registers.uniform(Operand::Scalar(scalar::EXEC), true);
    }
}

/// Returns the lanes that are to be written, which DPP can make fewer than the `active` ones.
pub(super) fn read_vector_sources(
    instruction: &Instruction,
    registers: &Registers,
    active: u64,
    batch: &mut Batch,
) -> u64 {
    let mut written = active;
    for (index, slot) in instruction.op.sources().iter().enumerate() {
        let (source, lanes) = (instruction.sources[index], &mut batch.sources[index][..batch.count]);
        let wide = slot.ty.constant_bits() == u64::BITS;
        match registers.rows(source) {
            _ if slot.ty == Type::Mask => {
                let mask = registers.mask(source);
                lanes.iter_mut().enumerate().for_each(|(lane, bit)| *bit = has_lane(mask, lane).into());
            }
            [] => lanes.fill(registers.uniform(source, wide)),
            [row, ..] if index == 0 && instruction.controls.variant.is_dpp() => {
                written = cross_lane::dpp(instruction.controls.variant, row, active, registers.lanes, lanes);
            }
            [low, high, ..] if wide => {
                let pairs = low.iter().zip(high).map(|(&low, &high)| u64::from(high) << 32 | u64::from(low));
                lanes.iter_mut().zip(pairs).for_each(|(lane, bits)| *lane = bits);
            }
            [row, ..] => lanes.iter_mut().zip(row).for_each(|(lane, &bits)| *lane = bits.into()),
        }
        let mut modifiers = instruction.modifiers[index];
        if slot.place == Place::Tied {
            modifiers.set(Modifiers::HIGH, instruction.controls.high_result);
        }
        if !modifiers.is_empty() && !instruction.op.has(Flags::NEG_IS_SIGNED) {
            modify(lanes, slot.ty, modifiers, matches!(source, Operand::Constant(_)));
        }
    }
    written
}

fn modify(lanes: &mut [u64], ty: Type, modifiers: Modifiers, is_constant: bool) {
    let mut update = |function: &dyn Fn(u64) -> u64| lanes.iter_mut().for_each(|bits| *bits = function(*bits));
    let bits_if = |modifier: Modifiers, bits: u64| if modifiers.contains(modifier) { bits } else { 0 };
    if ty.is_packed() {
        let (low_from, high_from) = (bits_if(Modifiers::HIGH, 16), 16 - bits_if(Modifiers::LOW_TWICE, 16));
        let signs = bits_if(Modifiers::NEG, HALF_SIGN) | bits_if(Modifiers::NEG_HIGH, HALF_SIGN << 16);
        return update(&|bits| (bits >> low_from & 0xffff | (bits >> high_from & 0xffff) << 16) ^ signs);
    }
    let is_mixed_half = ty == Type::Mixed && modifiers.contains(Modifiers::HALF);
    if modifiers.contains(Modifiers::HIGH) && (ty.is_half() || is_mixed_half) && !is_constant {
        update(&|bits| bits >> 16);
    }
    if is_mixed_half {
        update(&|bits| f32::from(f16::from_raw(bits)).raw());
    }
    match part(modifiers.select()) {
        (_, u32::BITS) => {}
        (start, width) if modifiers.contains(Modifiers::SIGN_EXTEND) => {
            update(&|bits| sign_extend(bits >> start, width) as u64);
        }
        (start, width) => update(&|bits| bits >> start & low_bits(width)),
    }
    let sign = 1 << (ty.constant_bits() - 1);
    let (cleared, flipped) = (bits_if(Modifiers::ABS, sign), bits_if(Modifiers::NEG, sign));
    lanes.iter_mut().for_each(|bits| *bits = *bits & !cleared ^ flipped);
}

/// The first bit and the width of a part of a register.
fn part(select: Select) -> (u32, u32) {
    match select {
        Select::Dword => (0, 32),
        Select::Byte0 => (0, 8),
        Select::Byte1 => (8, 8),
        Select::Byte2 => (16, 8),
        Select::Byte3 => (24, 8),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
    }
}

/// Where in its register a result goes, and what becomes of the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Placement {
    select: Select,
    unused: Unused,
}

impl Placement {
    pub const WHOLE: Self = Self { select: Select::Dword, unused: Unused::Pad };

    pub fn of(instruction: &Instruction, is_half: bool, mixes_high: bool, generation: Generation) -> Self {
        let half = |select| Self { select, unused: Unused::Preserve };
        match instruction.controls.variant {
            Variant::Sdwa { select, unused } => Self { select, unused },
            _ if !is_half => Self::WHOLE,
            _ if instruction.controls.high_result || mixes_high => half(Select::Word1),
            _ if generation == Generation::Gfx9 && clears_high_half_on_gfx9(instruction.op) => Self::WHOLE,
            _ => half(Select::Word0),
        }
    }

    /// Writes the lanes of `written`.
    #[inline]
    pub fn write(self, row: &mut Row, values: impl ExactSizeIterator<Item = u64>, written: u64) {
        if self.select == Select::Dword && written == low_bits(values.len() as u32) {
            return row.iter_mut().zip(values).for_each(|(old, value)| *old = value as u32);
        }
        let (start, width) = part(self.select);
        let mask = (low_bits(width) << start) as u32;
        for (_, (old, value)) in row.iter_mut().zip(values).enumerate().filter(|&(lane, _)| has_lane(written, lane)) {
            *old = match self.unused {
                Unused::Pad => (value as u32) << start & mask,
                Unused::SignExtend => (sign_extend(value, width) as u32) << start,
                Unused::Preserve => (value as u32) << start & mask | *old & !mask,
            };
        }
    }
}

/// On gfx9 the 16-bit opcodes inherited from gfx8 clear the other half, except the short multiply-adds.
fn clears_high_half_on_gfx9(op: Op) -> bool {
    const INHERITED: std::ops::Range<u16> = 0x100..0x1f0;
    op.number(Generation::Gfx9).is_some_and(|number| INHERITED.contains(&number))
        && !matches!(op, Op::VMacF16 | Op::VMadakF16 | Op::VMadmkF16)
}
