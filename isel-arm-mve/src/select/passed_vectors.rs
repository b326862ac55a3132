//! Vectors that cross a call in another shape than they have in memory.

use lanec_arm_isa::Op;
use lanec_ir::{Opcode, Operand, Type};

use super::Selector;
use super::calls::Registers;
use super::values::{Words, imm, word_count};
use crate::abi::{Home, Place, WORD, passed_type};
use crate::machine::{CORE, SINGLE, SP, core, float};
use crate::subtarget::Features;

impl Selector<'_> {
    /// The type as which a value of `ty` is passed at `place`, if that takes the functions of this file.
    pub(super) fn reshaped(&self, ty: Type, place: Place) -> Option<Type> {
        let passed =
            Some(ty).filter(|ty| ty.is_vector()).map(|ty| passed_type(ty, self.subtarget.has(Features::MVE)))?;
        (passed != ty || matches!(place, Place::Scattered { .. })).then_some(passed)
    }

    pub(super) fn send_reshaped(&mut self, vector: Operand, passed: Type, place: Place, registers: &mut Registers) {
        let words = self.words(vector);
        let words = self.move_lanes(&words, vector.ty(), passed);
        for (word, home) in words.into_iter().zip(place.homes()).filter(|(word, _)| word.is_value()) {
            match home {
                Home::Core(number) => registers.push(word.fixed(core(number))),
                Home::Single(unit) => {
                    let single = self.output.new_value(SINGLE);
                    self.emit(Opcode::COPY, &[single], &[word]);
                    registers.push(single.fixed(float(unit)));
                }
                Home::Stack(offset) => self.store_to(word, SP, offset),
            }
        }
    }

    pub(super) fn receive_reshaped(&mut self, result: Operand, passed: Type, place: Place, registers: &mut Registers) {
        let receive = |home| {
            let word = self.output.new_value(CORE);
            match home {
                Home::Core(number) => registers.push(word.fixed(core(number))),
                Home::Single(unit) => {
                    let single = self.output.new_value(SINGLE);
                    registers.push(single.fixed(float(unit)));
                    self.emit(Opcode::COPY, &[word], &[single]);
                }
                Home::Stack(offset) => {
                    let slot = self.incoming(offset, WORD);
                    self.emit(Opcode::RELOAD, &[word], &[slot]);
                }
            }
            word
        };
        let words: Words = place.homes().take(word_count(passed)).map(receive).collect();
        let words = self.move_lanes(&words, passed, result.ty());
        self.bind_words(result, &words);
    }

    /// The words of a vector of type `to`, given those of one of type `from`. Each lane that both have keeps its low
    /// bits, and all other bits are unspecified.
    fn move_lanes(&mut self, words: &[Operand], from: Type, to: Type) -> Words {
        let mut moved: Words = (0..word_count(to)).map(|_| Operand::undef(CORE)).collect();
        if from.lane_bits() == to.lane_bits() {
            moved.iter_mut().zip(words).for_each(|(moved, &word)| *moved = word);
            return moved;
        }
        let width = from.lane_bits().min(to.lane_bits());
        for lane in 0..from.lanes().min(to.lanes()) {
            let [(source, down), (target, up)] =
                [from, to].map(|ty| ((lane * ty.lane_bits() / u32::BITS) as usize, lane * ty.lane_bits() % u32::BITS));
            let field =
                if down == 0 { words[source] } else { self.temporary(Op::LSR_IMM, &[words[source], imm(down as i32)]) };
            moved[target] = if up == 0 {
                field
            } else {
                let merged = self.output.new_value(CORE);
                self.update(merged, Op::BFI, &[moved[target], field, imm(up as i32), imm(width as i32)]);
                merged
            };
        }
        moved
    }
}
