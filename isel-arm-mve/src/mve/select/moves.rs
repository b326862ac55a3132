//! Moving single lanes, and putting vectors together and taking them apart.

use lanec_arm_isa::Op;
use lanec_ir::{Inst, Opcode as O, Operand, Type};

use super::rows::Operands;
use crate::machine::{CORE, DOUBLE, SINGLE, VECTOR, VECTOR_BITS, opcode};
use crate::mve::lanes::{Sign, container, element, full, is_mask, is_promoted};
use crate::select::Selector;
use crate::subtarget::Features;

const WORD_BITS: u32 = 32;

fn number(number: u32) -> Operand {
    Operand::i32(number as i32)
}

/// Word `index` of a Q register, as a source.
pub(super) fn single(vector: Operand, index: u32) -> Operand {
    if vector.is_value() { vector.part(index as u16, SINGLE) } else { Operand::undef(SINGLE) }
}

impl Selector<'_> {
    /// Lane `index` of the register `vector`, whose lanes are those of `ty`, in a core register.
    pub(super) fn lane_to_core(&mut self, vector: Operand, ty: Type, index: u32) -> Option<Operand> {
        match ty.lane_bits() {
            WORD_BITS => Some(self.copy(CORE, single(vector, index))),
            _ => self.row(Op::VMOV_FROM_LANE, &[vector, number(index), element(ty.as_int(), Sign::Unsigned)]),
        }
    }

    /// The register `vector` with the generic operand or core register `lane` in place of lane `index`.
    pub(super) fn core_to_lane(&mut self, vector: Operand, ty: Type, index: u32, lane: Operand) -> Option<Operand> {
        self.row(Op::VMOV_TO_LANE, &[vector, lane, number(index), element(ty, Sign::Bits)])
    }

    /// Makes `result` the piece of this number of the generic `vector`, which is cut into pieces as wide as it.
    pub(super) fn extract_piece(&mut self, result: Operand, vector: Operand, index: u32) -> Option<()> {
        let (whole, class, bits) = (self.register(vector), self.class_of(result.ty()), result.ty().bits());
        let register = match bits {
            _ if !whole.is_value() => {
                self.bind_to(result, Operand::constant(result.ty(), 0));
                return Some(());
            }
            32 => single(whole, index),
            64 => whole.part(2 * index as u16, DOUBLE),
            16 if class == SINGLE && index.is_multiple_of(2) => single(whole, index / 2),
            16 if class == SINGLE => self.temporary_of(SINGLE, Op::FMOVX, &[single(whole, index / 2)]),
            8 | 16 => self.lane_to_core(whole, Type::int(bits), index)?,
            _ => return None,
        };
        self.bind(result, register);
        Some(())
    }

    pub(super) fn split_vector(&mut self, inst: Inst, whole: Operand) -> Option<()> {
        let parts = self.input.results(inst);
        if is_mask(whole.ty()) {
            self.split_predicate(parts, whole);
            return Some(());
        }
        for (index, part) in (0..).zip(parts) {
            if self.is_wanted(*part) {
                self.extract_piece(part.plain(), whole, index)?;
            }
        }
        Some(())
    }

    /// The register `vector` of type `ty` with the generic `lane` at `index`.
    pub(super) fn insert_lane(&mut self, vector: Operand, ty: Type, index: u32, lane: Operand) -> Option<Operand> {
        let is_in_float_register = lane.is_value() && self.class_of(lane.ty()) != CORE;
        match ty.lane_bits() {
            64 => {
                let half = |start| if vector.is_value() { vector.part(start, DOUBLE) } else { Operand::undef(DOUBLE) };
                let mut halves = [half(0), half(2)];
                halves[index as usize] = self.register_of(lane, DOUBLE);
                Some(self.join(&halves))
            }
            WORD_BITS if is_in_float_register => {
                let mut words = [0, 1, 2, 3].map(|word| single(vector, word));
                words[index as usize] = self.register(lane);
                Some(self.join(&words))
            }
            _ => self.core_to_lane(vector, ty, index, lane),
        }
    }

    /// The vector of type `ty` that is `parts` side by side.
    pub(super) fn build_vector(&mut self, ty: Type, parts: &[Operand]) -> Option<Operand> {
        let bits = parts[0].ty().bits();
        let are_lanes = parts.iter().all(|part| part.ty().bits() == bits && !part.ty().is_vector());
        if are_lanes && parts.iter().all(|part| part.is_const() || part.is_undef()) {
            return self.constant_lanes(parts);
        }
        let is_float = |part: &Operand| part.is_undef() || self.class_of(part.ty()) != CORE;
        if parts.iter().all(is_float) && parts.iter().all(|part| matches!(part.ty().bits(), 32 | 64)) {
            let register =
                |part: &Operand| self.register_of(*part, if part.ty().bits() == 64 { DOUBLE } else { SINGLE });
            let registers: Operands = parts.iter().map(register).collect();
            return Some(self.join(&registers));
        }
        if are_lanes && bits == 16 && parts.iter().all(is_float) && self.subtarget.has(Features::FP16) {
            let words: Operands = parts
                .chunks(2)
                .map(|pair| {
                    let [low, high] = [pair[0], pair[1]].map(|half| self.register_of(half, SINGLE));
                    self.join_halves(low, high)
                })
                .collect();
            return Some(self.join(&words));
        }
        if are_lanes && bits <= WORD_BITS {
            return self.build_from_core(full(Type::int(bits)), parts).filter(|_| ty.bits() == VECTOR_BITS);
        }
        let words: Operands = parts.iter().flat_map(|&part| self.words(part)).collect();
        let result = self.output.new_value(VECTOR);
        (words.len() as u32 * WORD_BITS == VECTOR_BITS).then(|| self.assemble(result, &words))?;
        Some(result)
    }

    /// The S register with the low halves of two others.
    pub(super) fn join_halves(&mut self, low: Operand, high: Operand) -> Operand {
        if !high.is_value() {
            return low;
        }
        let result = self.output.new_value(SINGLE);
        self.emit(opcode(Op::FINS), &[if low.is_value() { result.tied(0) } else { result }], &[low, high]);
        result
    }

    /// Starts from the commonest lane, or from all the constants, and inserts the others.
    fn build_from_core(&mut self, ty: Type, lanes: &[Operand]) -> Option<Operand> {
        let count = |lane: &Operand| lanes.iter().filter(|&other| other == lane).count();
        let common = lanes.iter().filter(|lane| !lane.is_undef()).max_by_key(|lane| count(lane)).copied()?;
        let constants = lanes.iter().filter(|lane| lane.is_const()).count();
        if ty.lane_bits() == WORD_BITS && count(&common) < 3 {
            let words: Operands = lanes.iter().map(|&lane| self.word(lane, 0)).collect();
            let pair = |selector: &mut Self, pair: &[Operand]| match pair.iter().any(|word| word.is_value()) {
                true => selector.temporary_of(DOUBLE, Op::FMOV_FROM_PAIR, pair),
                false => Operand::undef(DOUBLE),
            };
            let halves = [pair(self, &words[..2]), pair(self, &words[2..])];
            return Some(self.join(&halves));
        }
        let from_constants = constants > count(&common).max(2);
        let mut vector = if from_constants {
            let fixed = |&lane: &Operand| if lane.is_const() { lane } else { Operand::undef(lane.ty()) };
            self.constant_lanes(&lanes.iter().map(fixed).collect::<Operands>())?
        } else {
            self.row(Op::VDUP, &[common, element(ty, Sign::Bits)])?
        };
        for (index, &lane) in (0..).zip(lanes) {
            if !lane.is_undef() && !if from_constants { lane.is_const() } else { lane == common } {
                vector = self.core_to_lane(vector, ty, index, lane)?;
            }
        }
        Some(vector)
    }

    /// The generic `source`, which is a mask or a short vector, extended to the type `ty` of a register.
    pub(super) fn widen(&mut self, ty: Type, source: Operand, signed: bool) -> Option<Operand> {
        if is_mask(source.ty()) {
            return self.expand_predicate(ty, source, signed);
        }
        if !is_promoted(source.ty()) {
            return None;
        }
        let constant = if signed { source.as_signed() } else { source.as_const().map(|bits| bits as i64) };
        if !source.is_value() {
            return Some(self.register(Operand::int(ty, constant.unwrap_or(0))));
        }
        if let Some(load) = self.movable_load(source) {
            return self.vector_load(load, signed);
        }
        let (bits, mut vector) = (source.ty().lane_bits(), Operand::undef(VECTOR));
        if let Some([whole]) = self.made_by(source, O::TRUNC).filter(|[whole]| whole.ty() == ty) {
            if let Some([pairs, _]) = self
                .made_by(whole, O::LSHR)
                .filter(|[_, count]| count.as_const() == Some(bits.into()) && 2 * bits == ty.lane_bits())
            {
                return self.row(Op::VMOVLT, &[pairs, element(source.ty(), Sign::of(signed))]);
            }
            vector = self.register(whole);
        } else if let Some(register) = self.arriving(source, 0) {
            vector = register;
        } else {
            let words = self.words(source);
            for lane in 0..ty.lanes() {
                let (word, shift) = (words[(lane * bits / WORD_BITS) as usize], lane * bits % WORD_BITS);
                let low = if shift == 0 { word } else { self.temporary(Op::LSR_IMM, &[word, number(shift)]) };
                vector = self.core_to_lane(vector, ty, lane, low)?;
            }
        }
        for bits in [8, 16].into_iter().filter(|&step| step >= bits && step < ty.lane_bits()) {
            vector = self.row(Op::VMOVLB, &[vector, element(Type::int(bits), Sign::of(signed))])?;
        }
        Some(vector)
    }

    /// Makes the short vector `result` the low bits of each lane of the register `vector`.
    pub(super) fn pack(&mut self, result: Operand, vector: Operand) -> Option<()> {
        let (ty, mut words) = (result.ty(), Operands::new());
        for lane in 0..ty.lanes() {
            let (low, shift) = (self.lane_to_core(vector, container(ty), lane)?, lane * ty.lane_bits() % WORD_BITS);
            if shift == 0 {
                words.push(low);
                continue;
            }
            let (word, packed) = (words.pop()?, self.output.new_value(CORE));
            self.update(packed, Op::BFI, &[word, low, number(shift), number(ty.lane_bits())]);
            words.push(packed);
        }
        self.bind_words(result, &words);
        Some(())
    }
}
