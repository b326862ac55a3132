//! Instructions to machine words.

use std::ops::Deref;

use crate::layout::{LITERAL, Layout, NULL, OFF, VGPRS, dpp, dual, long, renumber, sdwa, short};
use crate::legal::{Bus, Form, HIGH_HALF, Short};
use crate::{
    CachePolicy, Flags, Format, Generation, Illegal, Instruction, Modifiers, Operand, Place, Select, Subtarget, Type,
    Unused, Variant, WaveSize, scalar,
};

/// The one to three words of an instruction. A literal is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    words: [u32; 3],
    length: u8,
}

impl Encoded {
    #[inline]
    pub(crate) fn new(bits: u128, dwords: usize, extra: Option<u32>) -> Self {
        let mut words = [bits as u32, (bits >> 32) as u32, (bits >> 64) as u32];
        if let Some(extra) = extra {
            words[dwords] = extra;
        }
        Self { words, length: dwords as u8 + u8::from(extra.is_some()) }
    }
}

impl Deref for Encoded {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words[..usize::from(self.length)]
    }
}

#[inline]
fn register_code(operand: Operand, generation: Generation) -> u32 {
    match operand {
        Operand::Vector(register) => VGPRS + u32::from(register),
        Operand::Scalar(register) => renumber(register, generation).into(),
        _ => renumber(NULL, generation).into(),
    }
}

/// The `neg` and `abs` bits of a source.
fn signs(modifiers: Modifiers) -> u32 {
    (modifiers & (Modifiers::NEG | Modifiers::ABS)).bits().into()
}

impl Short {
    /// The word of a short form, from the codes of its operands.
    #[inline]
    pub fn word(self, result: u32, first: u32, second: u32) -> u128 {
        use short::*;
        SOURCE0.put(first)
            | match self {
                Self::Vop2(number) => VOP2_OP.put(number) | RESULT.put(result) | SOURCE1.put(second),
                Self::Vop1(number) => VOP2_OP.put(VOP1_TAG) | VOP1_OP.put(number) | RESULT.put(result),
                Self::Vopc(number) => VOP2_OP.put(VOPC_TAG) | VOPC_OP.put(number) | SOURCE1.put(second),
            }
    }
}

impl Instruction {
    /// The shortest encoding of the instruction as it stands; sources are never exchanged.
    pub fn encode(&self, target: Subtarget) -> Result<Encoded, Illegal> {
        let mut bus = Bus::default();
        let form = self.form(target, &mut bus)?;
        let generation = target.generation();
        Ok(match form {
            _ if !self.op.is_valu() => self.encode_by_layout(generation, bus.literal),
            Form::Sdwa => self.encode_sdwa(generation),
            Form::Short => {
                let [first, second] = self.short_sources(generation);
                let (first, extension) = self.with_dpp(first, form);
                Encoded::new(self.short_word(generation, first, second), 1, extension.or(bus.literal))
            }
            Form::Long => self.encode_long(generation, bus.literal),
        })
    }

    /// The VOPD in which this instruction is X and `second` is Y (H30). Neither may read what the other writes, unless
    /// it wants the old value.
    pub fn encode_pair(&self, second: &Self, target: Subtarget) -> Result<Encoded, Illegal> {
        let generation = target.generation();
        let (mut bus, mut bits) = (Bus::default(), u128::from(dual::TAG.0));
        for (side, half) in [self, second].into_iter().enumerate() {
            if half.form(target, &mut bus)? != Form::Short || half.controls.variant != Variant::Plain {
                return Err(Illegal::Pair);
            }
            let result = register_code(half.results[0], generation);
            bits |= dual::half(side, half.op, result, half.short_sources(generation)).ok_or(Illegal::Pair)?;
        }
        let apart =
            |x, y, banks: u8| !matches!((x, y), (Operand::Vector(x), Operand::Vector(y)) if (x ^ y) % banks == 0);
        let third = |half: &Self| match half.op.sources().get(2) {
            Some(slot) if slot.place == Place::Tied => half.results[0],
            _ => half.sources[2],
        };
        let legal = generation >= Generation::Gfx11
            && target.wave == WaveSize::Wave32
            && apart(self.results[0], second.results[0], 2)
            && apart(self.sources[0], second.sources[0], 4)
            && apart(self.sources[1], second.sources[1], 4)
            && apart(third(self), third(second), 2);
        if legal { Ok(Encoded::new(bits, 2, bus.literal)) } else { Err(Illegal::Pair) }
    }

    #[inline]
    fn source_code(&self, index: usize, generation: Generation) -> u32 {
        match self.sources[index] {
            Operand::Constant(bits) => self.source_type(index).inline_code(bits).map_or(LITERAL, u32::from),
            register => register_code(register, generation),
        }
    }

    fn encode_by_layout(&self, generation: Generation, literal: Option<u32>) -> Encoded {
        let format = self.op.format();
        let layout = Layout::of(format, generation);
        let mut bits = u128::from(layout.tag.0) | layout.op.put(self.op.number(generation).map_or(0, u32::from));
        let has_result = self.op.results().first().is_some_and(|slot| !slot.place.is_implicit());
        let returns = self.op.is_atomic() && self.results[0] != Operand::None;
        if has_result && (returns || !self.op.is_atomic()) {
            bits |= layout.result.put(register_code(self.results[0], generation));
        }
        let (mut scalars, mut vectors) = (0, 0);
        let data_first = usize::from(format == Format::Buffer && self.op.has(Flags::STORES));
        for (index, (slot, source)) in self.op.sources().iter().zip(self.sources).enumerate() {
            match (slot.place, source) {
                (Place::Tied | Place::Scc | Place::Vcc | Place::M0 | Place::Literal, _) => {}
                (Place::Immediate | Place::Label, Operand::Constant(value)) => {
                    bits |= layout.immediate.put(value as u32)
                }
                (Place::Vgpr, _) => {
                    if let Operand::Vector(register) = source {
                        bits |= layout.vectors[vectors ^ data_first].put(register.into());
                        bits |= layout.has_address.put(slot.optional.into());
                    }
                    vectors += 1;
                }
                (_, Operand::None) => bits |= layout.scalars[scalars].put(self.absent_scalar(generation)),
                _ => {
                    bits |= layout.scalars[scalars].put(self.source_code(index, generation));
                    bits |= layout.has_address.put((format == Format::Smem && slot.optional).into());
                    scalars += 1;
                }
            }
        }
        if layout.dwords > 1 {
            let has_address = !self.op.sources().is_empty();
            if format == Format::Flat || format == Format::Global && !has_address {
                bits |= layout.scalars[0].put(self.absent_scalar(generation));
            }
            let policy = if returns { self.cache | CachePolicy::GLC } else { self.cache };
            bits |= if has_address { layout.fixed } else { 0 } | layout.put_cache(policy);
            bits |= layout.offset.put(self.offset as u32 | u32::from(self.second_offset) << 8);
        }
        Encoded::new(bits, layout.dwords, literal)
    }

    /// The code of a scalar address or offset that is not there.
    fn absent_scalar(&self, generation: Generation) -> u32 {
        match (self.op.format(), generation) {
            (Format::Smem | Format::Flat, Generation::Gfx9) => 0,
            (_, Generation::Gfx9) => OFF,
            (Format::Scratch, Generation::Gfx10) if self.sources[0] == Operand::None => OFF,
            _ => register_code(Operand::None, generation),
        }
    }

    /// The codes of the two sources that a short form has fields for.
    #[inline]
    fn short_sources(&self, generation: Generation) -> [u32; 2] {
        let slots = self.op.sources();
        let second = if slots.get(1).is_some_and(|slot| slot.place == Place::Literal) { 2 } else { 1 };
        [0, second].map(|index| match slots.get(index) {
            Some(slot) if !slot.place.is_implicit() => {
                let high = self.modifiers[index].contains(Modifiers::HIGH) && generation >= Generation::Gfx11;
                self.source_code(index, generation) | if high { HIGH_HALF.into() } else { 0 }
            }
            _ => 0,
        })
    }

    #[inline]
    fn short_word(&self, generation: Generation, first: u32, second: u32) -> u128 {
        let high = if self.controls.high_result && generation >= Generation::Gfx11 { HIGH_HALF.into() } else { 0 };
        let result = if self.op.results().is_empty() { 0 } else { register_code(self.results[0], generation) | high };
        Short::of(self.op, generation).map_or(0, |short| short.word(result, first, second))
    }

    /// What goes in the field of source 0, whose code is `first`, and the DPP word if there is one.
    #[inline]
    fn with_dpp(&self, first: u32, form: Form) -> (u32, Option<u32>) {
        use dpp::*;
        let (mark, word) = match self.controls.variant {
            Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control, fetch_inactive } => {
                let signs = SIGNS[0].put(signs(self.modifiers[0])) | SIGNS[1].put(signs(self.modifiers[1]));
                let word = SHUFFLE.put(shuffle.code())
                    | FETCH_INACTIVE.put(fetch_inactive.into())
                    | BOUND_CONTROL.put(bound_control.into())
                    | BANK_MASK.put(bank_mask.into())
                    | ROW_MASK.put(row_mask.into());
                (MARK16, if form == Form::Short { word | signs } else { word })
            }
            Variant::Dpp8 { lanes, fetch_inactive: false } => (MARK8, LANES.put(lanes)),
            Variant::Dpp8 { lanes, fetch_inactive: true } => (MARK8_INACTIVE, LANES.put(lanes)),
            _ => return (first, None),
        };
        (mark, Some((word | SOURCE0.put(first)) as u32))
    }

    /// Where SDWA puts the result.
    pub(crate) fn sdwa_result(&self) -> (Select, Unused) {
        match self.controls.variant {
            Variant::Sdwa { select, unused } => (select, unused),
            _ if self.controls.high_result => (Select::Word1, Unused::Preserve),
            _ => (Select::Dword, Unused::Pad),
        }
    }

    /// What SDWA reads of each source that it has fields for.
    pub(crate) fn sdwa_selects(&self) -> impl Iterator<Item = Select> {
        let modifiers = self.modifiers.into_iter().take(self.op.sources().len().min(2));
        modifiers.map(|modifiers| if modifiers.contains(Modifiers::HIGH) { Select::Word1 } else { modifiers.select() })
    }

    fn encode_sdwa(&self, generation: Generation) -> Encoded {
        use sdwa::*;
        let codes = self.short_sources(generation);
        let mut word = SOURCE0.put(codes[0]);
        for (index, select) in self.sdwa_selects().enumerate() {
            word |= SELECT[index].put(select.code())
                | SIGN_EXTEND[index].put(self.modifiers[index].contains(Modifiers::SIGN_EXTEND).into())
                | SIGNS[index].put(signs(self.modifiers[index]))
                | IS_SCALAR[index].put((codes[index] < VGPRS).into());
        }
        let (select, unused) = self.sdwa_result();
        word |= match self.results[0] {
            Operand::Vector(_) => {
                RESULT_SELECT.put(select.code())
                    | UNUSED.put(unused as u32)
                    | CLAMP.put(self.controls.clamp.into())
                    | SCALE.put(self.controls.scale as u32)
            }
            _ if self.op.writes_only_exec(generation) => 0,
            Operand::Scalar(scalar::VCC) => 0,
            mask => HAS_MASK.put(1) | MASK.put(register_code(mask, generation)),
        };
        Encoded::new(self.short_word(generation, MARK, codes[1]), 1, Some(word as u32))
    }

    fn encode_long(&self, generation: Generation, mut extra: Option<u32>) -> Encoded {
        use long::*;
        let number = self.op.number(generation).map_or(0, u32::from);
        let exec_only = self.op.writes_only_exec(generation);
        let result = if exec_only { Operand::Scalar(scalar::EXEC) } else { self.results[0] };
        let mut bits = RESULT.put(register_code(result, generation)) | CLAMP.put(self.controls.clamp.into());
        for (index, _) in self.op.sources().iter().enumerate().filter(|(_, slot)| !slot.place.is_implicit()) {
            let mut code = self.source_code(index, generation);
            if index == 0 && self.controls.variant.is_dpp() {
                (code, extra) = self.with_dpp(code, Form::Long);
            }
            bits |= SOURCES[index].put(code);
            if !self.modifiers[index].is_empty() {
                let bit = |flag| u32::from(self.modifiers[index].contains(flag)) << index;
                bits |= NEG.put(bit(Modifiers::NEG)) | ABS.put(bit(Modifiers::ABS)) | OP_SEL.put(bit(Modifiers::HIGH));
            }
        }
        if self.op.format() == Format::Vop3p {
            bits |= u128::from(vop3p_tag(generation).0) | PACKED_OP.put(number);
            bits |= (0..3).fold(0, |bits, index| bits | OP_SEL_HI[index].put(self.op_sel_hi(index).into()));
        } else {
            bits |= u128::from(vop3_tag(generation).0) | OP.put(number) | SCALE.put(self.controls.scale as u32);
            bits |= HIGH_RESULT.put(self.controls.high_result.into());
            if self.op.results().len() == 2 {
                bits |= CARRY.put(register_code(self.results[1], generation));
            }
        }
        Encoded::new(bits, 2, extra)
    }

    /// The hardware's `op_sel_hi` bit of a VOP3P source.
    pub(crate) fn op_sel_hi(&self, index: usize) -> bool {
        (self.op.sources()[0].ty == Type::Mixed) == self.modifiers[index].contains(Modifiers::HALF)
    }
}
