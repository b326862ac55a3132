//! Machine words to instructions.

use crate::layout::{LITERAL, Layout, NULL, OFF, SMEM_IMMEDIATE, VGPRS, dpp, dual, long, renumber, sdwa, short};
use crate::legal::{HIGH_HALF, Short};
use crate::{
    CachePolicy, Decoded, Flags, Format, Generation, Instruction, Modifiers, Op, Operand, Place, Scale, Select,
    Shuffle, Subtarget, Type, Unused, Variant, scalar,
};

/// Why words are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The words end within the instruction.
    #[error("the code ends within an instruction")]
    Truncated,
    /// The encoding, the opcode or an operand is not one of those in the table. This holds the first word.
    #[error("unknown instruction {0:#010x}")]
    Unknown(u32),
}

/// The opcode numbers that each format has room for in the index; the vector ALU's, which is last, has four times that.
const PAGE: usize = 256;
const DUAL_PAGE: usize = (Format::Valu as usize + 4) * PAGE;

/// The opcode of each format and number, by generation, and last those of VOPD.
static INDEX: [[Option<Op>; DUAL_PAGE + 32]; Generation::ALL.len()] = {
    let mut index = [[None; DUAL_PAGE + 32]; Generation::ALL.len()];
    let mut entry = 0;
    while entry < Op::ALL.len() * index.len() {
        let (op, generation) = (Op::ALL[entry / index.len()], entry % index.len());
        if let (Some(number), false) = (op.number(Generation::ALL[generation]), op.has(Flags::ALIAS)) {
            index[generation][op.format() as usize * PAGE + number as usize] = Some(op);
            if let Some(number) = op.dual_number() {
                index[generation][DUAL_PAGE + number as usize] = Some(op);
            }
        }
        entry += 1;
    }
    index
};

/// Decodes the instruction at the start of `words`.
pub fn decode(target: Subtarget, words: &[u32]) -> Result<Decoded, DecodeError> {
    let &head = words.first().ok_or(DecodeError::Truncated)?;
    let bits = words.iter().take(3).rev().fold(0, |bits, &word| bits << 32 | u128::from(word));
    let mut decoder = Decoder { generation: target.generation(), bits, dwords: 1, has_extra_word: false };
    let (mut first, mut second) = decoder.any().ok_or(DecodeError::Unknown(head))?;
    let dwords = decoder.dwords + usize::from(decoder.has_extra_word);
    if dwords > words.len().min(3) {
        return Err(DecodeError::Truncated);
    }
    std::iter::once(&mut first).chain(&mut second).for_each(Instruction::fill_implicit);
    Ok(Decoded { first, second, dwords })
}

struct Decoder {
    generation: Generation,
    bits: u128,
    /// The size without the literal, SDWA or DPP word.
    dwords: usize,
    has_extra_word: bool,
}

/// The `neg` and `abs` bits of an SDWA or DPP word as modifiers.
fn signs(bits: u32) -> Modifiers {
    Modifiers::from_bits_retain(bits as u8)
}

impl Decoder {
    fn any(&mut self) -> Option<(Instruction, Option<Instruction>)> {
        let (head, generation) = (self.bits as u32, self.generation);
        let is = |(tag, mask): (u32, u32)| head & mask == tag;
        let single = if head >> 31 == 0 {
            self.short()
        } else if is(long::vop3p_tag(generation)) {
            self.long(self.op(Format::Vop3p, long::PACKED_OP.get(self.bits))?)
        } else if is(long::vop3_tag(generation)) {
            self.long(self.op(Format::Valu, long::OP.get(self.bits)).filter(|op| !op.has(Flags::SHORT_ONLY))?)
        } else if is(dual::TAG) && generation >= Generation::Gfx11 {
            return Some((self.half(0)?, Some(self.half(1)?)));
        } else {
            self.by_layout(Layout::FORMATS.into_iter().find(|&format| is(Layout::of(format, generation).tag))?)
        };
        Some((single?, None))
    }

    fn op(&self, format: Format, number: u32) -> Option<Op> {
        INDEX[self.generation as usize][format as usize * PAGE + number as usize]
    }

    fn extra_word(&mut self) -> u128 {
        self.has_extra_word = true;
        self.bits >> (32 * self.dwords) & u128::from(u32::MAX)
    }

    fn register(&self, code: u32) -> Option<Operand> {
        if code >= VGPRS {
            return Some(Operand::Vector(code as u8));
        }
        match renumber(code as u8, self.generation) {
            NULL => Some(Operand::None),
            register @ (..=scalar::EXEC_HI | scalar::SHARED_BASE..=scalar::PRIVATE_LIMIT | scalar::SCC) => {
                Some(Operand::Scalar(register))
            }
            _ => None,
        }
    }

    /// Sets a source from its code. Its modifiers must be set already.
    fn read(&mut self, instruction: &mut Instruction, index: usize, code: u32) -> Option<()> {
        let ty = instruction.source_type(index);
        instruction.sources[index] = match code {
            LITERAL => Operand::Constant(ty.literal_value(self.extra_word() as u32)),
            _ => self.register(code).or_else(|| ty.inline_value(code as u8).map(Operand::Constant))?,
        };
        Some(())
    }

    /// Sets result 0 from an 8-bit field, in whichever bank the opcode writes.
    fn write(&self, instruction: &mut Instruction, field: u32) -> Option<()> {
        instruction.results[0] = match instruction.op.results().first().map(|slot| slot.place) {
            Some(Place::Vgpr) => Operand::Vector(field as u8),
            Some(Place::Sgpr) if !instruction.op.writes_only_exec(self.generation) => self.register(field)?,
            _ => Operand::None,
        };
        Some(())
    }

    fn by_layout(&mut self, format: Format) -> Option<Instruction> {
        let (layout, bits) = (Layout::of(format, self.generation), self.bits);
        self.dwords = layout.dwords;
        let op = self.op(format, layout.op.get(bits))?;
        let mut instruction = Instruction::bare(op);
        self.write(&mut instruction, layout.result.get(bits))?;

        let has_address = match (format, layout.has_address.width) {
            (Format::Scratch, 0) if self.generation == Generation::Gfx9 => layout.scalars[0].get(bits) == OFF,
            (Format::Scratch, 0) => self.register(layout.scalars[0].get(bits)) == Some(Operand::None),
            (_, 0) => true,
            _ => layout.has_address.get(bits) != 0,
        };
        let (mut scalars, mut vectors) = (0, 0);
        let data_first = usize::from(format == Format::Buffer && op.has(Flags::STORES));
        for (index, slot) in op.sources().iter().enumerate() {
            match slot.place {
                Place::Tied | Place::Scc | Place::Vcc | Place::M0 => {}
                Place::Literal => self.read(&mut instruction, index, LITERAL)?,
                Place::Immediate | Place::Label => {
                    instruction.sources[index] = Operand::Constant(layout.immediate.get(bits).into());
                }
                Place::Vgpr => {
                    if has_address || !slot.optional {
                        instruction.sources[index] =
                            Operand::Vector(layout.vectors[vectors ^ data_first].get(bits) as u8);
                    }
                    vectors += 1;
                }
                _ => {
                    let code = layout.scalars[scalars].get(bits);
                    let is_off = match format {
                        Format::Smem => slot.optional && !has_address,
                        Format::Global | Format::Scratch => code == OFF && self.generation < Generation::Gfx11,
                        _ => false,
                    };
                    if !is_off {
                        self.read(&mut instruction, index, code)?;
                    }
                    scalars += 1;
                }
            }
        }
        self.memory_fields(instruction, layout)
    }

    fn memory_fields(&self, mut instruction: Instruction, layout: &Layout) -> Option<Instruction> {
        let (op, offset) = (instruction.op, layout.offset.get(self.bits));
        instruction.cache = layout.get_cache(self.bits);
        if op.is_atomic() && op.format() != Format::Ds {
            if !instruction.cache.contains(CachePolicy::GLC) {
                instruction.results[0] = Operand::None;
            }
            instruction.cache.remove(CachePolicy::GLC);
        }
        let is_signed = op.format() == Format::Smem || *self.generation.offset_range(op).start() < 0;
        if op.has(Flags::TWO_OFFSETS) {
            (instruction.offset, instruction.second_offset) = (i32::from(offset as u8), (offset >> 8) as u8);
        } else if layout.fixed == SMEM_IMMEDIATE && self.bits & SMEM_IMMEDIATE == 0 && !op.sources().is_empty() {
            instruction.sources[1] = self.register(offset & OFF)?;
        } else {
            let unused = if is_signed { 32 - layout.offset.width } else { 0 };
            instruction.offset = (offset << unused) as i32 >> unused;
        }
        Some(instruction)
    }

    fn short(&mut self) -> Option<Instruction> {
        use short::*;
        let bits = self.bits;
        let number = match VOP2_OP.get(bits) {
            VOPC_TAG => VOPC_OP.get(bits),
            VOP1_TAG => Short::vop1_base(self.generation) + Some(VOP1_OP.get(bits)).filter(|&number| number < 128)?,
            number => Short::VOP2_BASE + number,
        };
        let mut instruction = Instruction::bare(self.op(Format::Valu, number)?);
        let mut result = if number < Short::VOP2_BASE { scalar::VCC.into() } else { RESULT.get(bits) };
        let mut codes = [SOURCE0.get(bits), VGPRS + SOURCE1.get(bits)];
        if codes[0] == sdwa::MARK && self.generation < Generation::Gfx11 {
            self.sdwa(&mut instruction, &mut result, &mut codes);
        } else if let Some(word) = self.dpp(&mut instruction, &mut codes[0])
            && matches!(instruction.controls.variant, Variant::Dpp16 { .. })
        {
            instruction.modifiers[..2].copy_from_slice(&dpp::SIGNS.map(|field| signs(field.get(word))));
        }
        self.short_operands(instruction, result, codes)
    }

    fn half(&mut self, side: usize) -> Option<Instruction> {
        use dual::*;
        let bits = self.bits;
        self.dwords = 2;
        let op = INDEX[self.generation as usize][DUAL_PAGE + OP[side].get(bits) as usize]?;
        let result = RESULT[side].get(bits) | !RESULT[0].get(bits) & side as u32;
        self.short_operands(Instruction::bare(op), result, [SOURCE0[side].get(bits), VGPRS + SOURCE1[side].get(bits)])
    }

    fn short_operands(
        &mut self,
        mut instruction: Instruction,
        mut result: u32,
        codes: [u32; 2],
    ) -> Option<Instruction> {
        let (op, high_half) = (instruction.op, u32::from(HIGH_HALF));
        let has_halves = self.generation >= Generation::Gfx11;
        if has_halves && op.results().first().is_some_and(|slot| slot.ty.is_half()) {
            instruction.controls.high_result = result & high_half != 0;
            result &= !high_half;
        }
        self.write(&mut instruction, result)?;
        if op.results().len() == 2 {
            instruction.results[1] = Operand::Scalar(scalar::VCC);
        }
        let mut codes = codes.into_iter();
        for (index, slot) in op.sources().iter().enumerate().filter(|(_, slot)| !slot.place.is_implicit()) {
            let mut code = match (slot.place, slot.ty) {
                (Place::Literal, _) => LITERAL,
                (_, Type::Mask) => scalar::VCC.into(),
                _ => codes.next()?,
            };
            if has_halves && slot.ty.is_half() && code >= VGPRS + high_half {
                instruction.modifiers[index] |= Modifiers::HIGH;
                code -= high_half;
            }
            self.read(&mut instruction, index, code)?;
        }
        Some(instruction)
    }

    fn sdwa(&mut self, instruction: &mut Instruction, result: &mut u32, codes: &mut [u32; 2]) {
        use sdwa::*;
        let word = self.extra_word();
        codes[0] = VGPRS + SOURCE0.get(word);
        for (index, code) in codes.iter_mut().enumerate().take(instruction.op.sources().len()) {
            *code -= VGPRS * IS_SCALAR[index].get(word);
            let mut modifiers = signs(SIGNS[index].get(word)).with_select(Select::from_code(SELECT[index].get(word)));
            modifiers.set(Modifiers::SIGN_EXTEND, SIGN_EXTEND[index].get(word) != 0);
            instruction.modifiers[index] = modifiers;
        }
        if instruction.op.results().first().is_some_and(|slot| slot.ty == Type::Mask) {
            if HAS_MASK.get(word) != 0 {
                *result = MASK.get(word);
            }
            return;
        }
        let (select, unused) = (Select::from_code(RESULT_SELECT.get(word)), Unused::from_bits(UNUSED.get(word)));
        instruction.controls.variant = Variant::Sdwa { select, unused };
        instruction.controls.clamp = CLAMP.get(word) != 0;
        instruction.controls.scale = Scale::from_bits(SCALE.get(word));
    }

    /// If the code of source 0 marks a valid DPP word, reads it, puts the real code there, and gives the word.
    fn dpp(&mut self, instruction: &mut Instruction, code: &mut u32) -> Option<u128> {
        use dpp::*;
        let word = matches!(*code, MARK16 | MARK8 | MARK8_INACTIVE).then(|| self.extra_word())?;
        instruction.controls.variant = match *code {
            MARK16 => Variant::Dpp16 {
                shuffle: Shuffle::from_code(SHUFFLE.get(word))?,
                row_mask: ROW_MASK.get(word) as u8,
                bank_mask: BANK_MASK.get(word) as u8,
                bound_control: BOUND_CONTROL.get(word) != 0,
                fetch_inactive: FETCH_INACTIVE.get(word) != 0,
            },
            mark => Variant::Dpp8 { lanes: LANES.get(word), fetch_inactive: mark == MARK8_INACTIVE },
        };
        *code = VGPRS + SOURCE0.get(word);
        Some(word)
    }

    fn long(&mut self, op: Op) -> Option<Instruction> {
        use long::*;
        let bits = self.bits;
        self.dwords = 2;
        let mut instruction = Instruction::bare(op);
        self.write(&mut instruction, RESULT.get(bits))?;
        instruction.controls.clamp = CLAMP.get(bits) != 0;
        let (is_packed, has_carry) = (op.format() == Format::Vop3p, op.results().len() == 2);
        if has_carry {
            instruction.results[1] = self.register(CARRY.get(bits))?;
        }
        if !is_packed {
            instruction.controls.scale = Scale::from_bits(SCALE.get(bits));
            instruction.controls.high_result = !has_carry && HIGH_RESULT.get(bits) != 0;
        }
        for (index, slot) in op.sources().iter().enumerate().filter(|(_, slot)| !slot.place.is_implicit()) {
            let (modifiers, is_set) = (&mut instruction.modifiers[index], |field: u32| field >> index & 1 != 0);
            modifiers.set(Modifiers::NEG, is_set(NEG.get(bits)));
            modifiers.set(Modifiers::ABS, !has_carry && is_set(ABS.get(bits)));
            modifiers.set(Modifiers::HIGH, !has_carry && is_set(OP_SEL.get(bits)));
            if is_packed && (slot.ty.is_packed() || slot.ty == Type::Mixed) {
                modifiers.set(Modifiers::HALF, (OP_SEL_HI[index].get(bits) != 0) == (slot.ty == Type::Mixed));
            }
            let mut code = SOURCES[index].get(bits);
            if index == 0 && self.generation >= Generation::Gfx11 {
                self.dpp(&mut instruction, &mut code);
            }
            self.read(&mut instruction, index, code)?;
        }
        Some(instruction)
    }
}
