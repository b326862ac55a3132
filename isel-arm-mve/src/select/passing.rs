//! Moving values to and from the registers and stack words in which the ABI passes them.

use lanec_arm_isa::Op;
use lanec_ir::{Align, Opcode, Operand, Param, ParamFlags, SlotData, Type};

use super::Selector;
use super::values::{Words, imm, word_count};
use crate::abi::{Place, WORD, register_at};
use crate::machine::{CORE, DOUBLE, POINTER, SINGLE, SP, VECTOR, core, float};

use super::calls::{Registers, VECTOR_WORDS};

/// The most words of a structure passed by value that are copied without a call.
const INLINE_WORDS: u32 = 8;

fn float_class(words: usize) -> Type {
    match words {
        1 => SINGLE,
        2 => DOUBLE,
        _ => VECTOR,
    }
}

impl Selector<'_> {
    /// Defines `result` from its place. The registers that it arrives in are added to `registers`.
    pub(super) fn receive(&mut self, result: Operand, place: Place, registers: &mut Registers) {
        if let Some(passed) = self.reshaped(result.ty(), place) {
            return self.receive_reshaped(result, passed, place, registers);
        }
        let (class, count) = (self.class_of(result.ty()), word_count(result.ty()));
        let is_direct = !self.is_spread(result.ty()) && !self.needs_masking(result);
        let mut arrive = |selector: &mut Self, arrives_in: Type, reg| {
            let value = if is_direct && arrives_in == class {
                selector.home(result)
            } else {
                selector.output.new_value(arrives_in)
            };
            registers.push(value.fixed(reg));
            value
        };
        let mut words = Words::new();
        match place {
            Place::Float(first) => {
                for start in (0..count).step_by(VECTOR_WORDS) {
                    let length = (count - start).min(VECTOR_WORDS);
                    let register = arrive(self, float_class(length), float(first + start as u8));
                    if register.ty() == class {
                        return;
                    }
                    words.extend(self.take_apart(register, length));
                }
            }
            Place::Words(offset @ 0..) if is_direct && class != VECTOR => {
                let (slot, home) = (self.incoming(offset, count as u32 * WORD), self.home(result));
                self.emit(Opcode::RELOAD, &[home], &[slot]);
                return;
            }
            Place::Words(start) | Place::Packed(start) | Place::Scattered { stack: start, .. } => {
                for offset in (start..).step_by(WORD as usize).take(count) {
                    words.push(match register_at(offset) {
                        Some(number) => arrive(self, CORE, core(number)),
                        None => {
                            let (slot, word) = (self.incoming(offset, WORD), self.output.new_value(CORE));
                            self.emit(Opcode::RELOAD, &[word], &[slot]);
                            word
                        }
                    });
                }
                if is_direct && class == CORE {
                    return;
                }
            }
        }
        if self.needs_masking(result) {
            words[0] = self.temporary(Op::AND_IMM, &[words[0], imm(1)]);
        }
        self.bind_words(result, &words);
    }

    /// Whether `result` is an `i1` parameter or call result that may arrive with anything above its lowest bit.
    fn needs_masking(&self, result: Operand) -> bool {
        let Some(producer) = self.input.producer(result).filter(|_| result.ty() == Type::I1) else { return false };
        let index = self.input.results(producer).iter().position(|other| other.plain() == result).unwrap_or(0);
        let params = match self.input.opcode(producer) {
            Opcode::CALL => &self.input[self.input[producer].call()].signature.results,
            _ => &self.signature().params,
        };
        !params[index].flags.contains(ParamFlags::ZEXT)
    }

    /// Puts the generic `values` in their places, and gives the registers among those.
    pub(super) fn send(&mut self, values: &[Operand], params: &[Param], places: &[Place]) -> Registers {
        let mut registers = Registers::new();
        let all = || values.iter().copied().zip(params).zip(places.iter().copied());
        // A structure may need a call of `memcpy`, so those go first, and registers are filled last.
        for ((pointer, param), place) in all().filter(|((_, param), _)| param.flags.contains(ParamFlags::BYVAL)) {
            if let Place::Words(offset) = place {
                self.send_structure(pointer, param, offset, &mut registers);
            }
        }
        for on_stack in [true, false] {
            for ((value, param), place) in all().filter(|((_, param), _)| !param.flags.contains(ParamFlags::BYVAL)) {
                if matches!(place, Place::Words(0..)) == on_stack && !value.is_undef() {
                    self.send_value(value, param.flags, place, &mut registers);
                }
            }
        }
        registers
    }

    fn send_value(&mut self, value: Operand, flags: ParamFlags, place: Place, registers: &mut Registers) {
        if let Some(passed) = self.reshaped(value.ty(), place) {
            return self.send_reshaped(value, passed, place, registers);
        }
        let count = word_count(value.ty());
        let start = match place {
            Place::Float(first) if count <= VECTOR_WORDS => {
                let class = float_class(count);
                let register = if value.is_value() || value.ty().is_vector() {
                    self.register_of(value, class)
                } else {
                    self.constant(value, class, true)
                };
                return registers.push(register.fixed(float(first)));
            }
            Place::Float(first) => {
                for (start, words) in (first..).step_by(VECTOR_WORDS).zip(self.words(value).chunks(VECTOR_WORDS)) {
                    let register = self.output.new_value(float_class(words.len()));
                    self.assemble(register, words);
                    registers.push(register.fixed(float(start)));
                }
                return;
            }
            Place::Words(offset @ 0..) if value.is_value() && matches!(self.class_of(value.ty()), SINGLE | DOUBLE) => {
                let register = self.home(value);
                return self.store_to(register, SP, offset);
            }
            Place::Words(start) | Place::Packed(start) | Place::Scattered { stack: start, .. } => start,
        };
        let words = self.passed_words(value, flags, start < 0);
        for (offset, word) in (start..).step_by(WORD as usize).zip(words).filter(|(_, word)| word.is_value()) {
            match register_at(offset) {
                Some(number) => registers.push(word.fixed(core(number))),
                None => self.store_to(word, SP, offset),
            }
        }
    }

    /// The words of an argument, extended as `flags` ask. Constants that go `in_registers` are made in place.
    pub(super) fn passed_words(&mut self, value: Operand, flags: ParamFlags, in_registers: bool) -> Words {
        let (count, signed) = (word_count(value.ty()), flags.contains(ParamFlags::SEXT));
        let is_narrow = value.ty().is_int() && !value.ty().is_vector() && value.ty().bits() < 32;
        let value = match value.as_signed() {
            Some(extended) if is_narrow && signed => imm(extended as i32),
            None if is_narrow && flags.intersects(ParamFlags::SEXT | ParamFlags::ZEXT) => {
                return Words::from_slice(&[self.extended(value, signed)]);
            }
            _ => value,
        };
        if value.is_value() && self.class_of(value.ty()) != CORE {
            return self.words(value);
        }
        let word = |index| match self.piece(value, index) {
            Some(piece) if !piece.is_value() => self.constant(piece, CORE, in_registers),
            _ => self.word(value, index),
        };
        (0..count).map(word).collect()
    }

    fn send_structure(&mut self, pointer: Operand, param: &Param, start: i32, registers: &mut Registers) {
        let mut pointer = pointer;
        if param.align.bytes() < WORD {
            let copy = self.output.slots.push(SlotData::new(param.size.next_multiple_of(WORD), Align::of(WORD.into())));
            let copy = Operand::slot(POINTER, copy, 0);
            let arguments = [copy, pointer, imm(param.size as i32)].map(|argument| self.argument(argument));
            self.call_helper("__aeabi_memcpy", &arguments);
            pointer = copy;
        }
        let base = if pointer.as_slot().is_some() { pointer } else { self.register(pointer) };
        let in_registers = (-start).clamp(0, param.size.next_multiple_of(WORD) as i32) as u32;
        let mut end = param.size;
        if param.size.saturating_sub(in_registers) > INLINE_WORDS * WORD {
            let [to, from] = [CORE; 2].map(|class| self.output.new_value(class));
            self.add_constant(to, SP, start.max(0));
            let pointer = self.register(pointer);
            self.add_constant(from, pointer, in_registers as i32);
            let size = self.argument(imm((param.size - in_registers) as i32));
            self.call_helper("__aeabi_memcpy4", &[to, from, size]);
            end = in_registers;
        }
        for offset in (0..end as i32).step_by(WORD as usize).rev() {
            let word = self.output.new_value(CORE);
            self.load_from(word, WORD, base, offset);
            match register_at(start + offset) {
                Some(number) => registers.push(word.fixed(core(number))),
                None => self.store_to(word, SP, start + offset),
            }
        }
    }

    /// A word that goes straight into an argument register.
    pub(super) fn argument(&mut self, operand: Operand) -> Operand {
        if operand.is_value() { self.word(operand, 0) } else { self.constant(operand, CORE, true) }
    }
}
