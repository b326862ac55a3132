//! Random instructions, many of them legal.

use arbitrary::{Result, Unstructured};
use lanec_amdgpu_isa::*;

const CONSTANTS: [u64; 14] =
    [0, 1, 64, 65, !0, !15, !16, 0x3c00, 0x3118, 0x3f80_0000, 0x3e22_f983, 0x4000 << 48, 0x4059 << 48, 0x1234_5678];

fn operand(random: &mut Unstructured, slot: Slot, ty: Type, target: Subtarget) -> Result<Operand> {
    let dwords = ty.dwords(target);
    let vector = Operand::Vector(random.int_in_range(0..=150)?);
    let mut scalar = Operand::Scalar(random.int_in_range(0..=80)? & !(dwords.next_power_of_two().min(4) - 1));
    if ty == Type::Mask && random.arbitrary()? {
        scalar = Operand::Scalar(scalar::VCC);
    }
    let constant = Operand::Constant(ty.truncate(*random.choose(&CONSTANTS)?));
    Ok(match slot.place {
        _ if slot.optional && random.ratio(1, 3)? => Operand::None,
        Place::Null => Operand::None,
        Place::Any | Place::AnyButLiteral => *random.choose(&[vector, vector, vector, scalar, constant])?,
        Place::Vgpr => vector,
        Place::VgprOrInline => *random.choose(&[vector, Operand::Constant(0)])?,
        Place::SgprOrConstant | Place::SgprOrInline => *random.choose(&[scalar, constant])?,
        Place::Literal | Place::Inline => constant,
        Place::Immediate | Place::Label => Operand::Constant(random.int_in_range(0..=15)?),
        _ => scalar,
    })
}

fn controls(random: &mut Unstructured) -> Result<Controls> {
    let bits: u32 = random.arbitrary()?;
    let shuffle = Shuffle::from_code(random.int_in_range(0xf0..=0x16f)?).unwrap_or(Shuffle::RowMirror);
    Ok(match random.int_in_range(0..=11)? {
        0 => Controls::CLAMP,
        1 => Controls { scale: Scale::Times4, ..Controls::NONE },
        2 => Controls { high_result: true, ..Controls::NONE },
        3 => Controls { variant: Variant::shuffle(shuffle), ..Controls::NONE },
        4 => Controls::from_bits(bits & !0xf),
        _ => Controls::NONE,
    })
}

/// An instruction of `op` whose operands are each of a kind that their slot takes.
pub fn instruction(random: &mut Unstructured, op: Op, target: Subtarget) -> Result<Instruction> {
    let mut operands = |slots: &[Slot]| -> Result<Vec<_>> {
        slots.iter().map(|&slot| operand(random, slot, slot.ty, target)).collect()
    };
    let (results, sources) = (operands(op.results())?, operands(op.sources())?);
    let mut instruction = Instruction::new(op, &results, &sources);
    if op.is_valu() && random.arbitrary()? {
        instruction.controls = controls(random)?;
        for index in 0..sources.len() {
            let bits = [1, 2, 3, 4, 8, 12, 0x40, 0xd0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
            instruction.modifiers[index] = Modifiers::from_bits_retain(*random.choose(&bits)?);
            if let Operand::Constant(bits) = instruction.sources[index] {
                instruction.sources[index] = Operand::Constant(instruction.source_type(index).truncate(bits));
            }
        }
    } else if !op.is_valu() && !sources.is_empty() {
        instruction.offset = random.int_in_range(target.generation().offset_range(op))?;
        instruction.second_offset = if op.has(Flags::TWO_OFFSETS) { random.arbitrary()? } else { 0 };
        instruction.cache = CachePolicy::from_bits_retain(*random.choose(&[0, 0, 0, 0, 1, 2, 3, 8, 16, 27])?);
    }
    Ok(instruction)
}

/// Seeded noise.
pub fn noise(mut state: u64, length: usize) -> Vec<u8> {
    let mut next = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    };
    (0..length).map(|_| next()).collect()
}
