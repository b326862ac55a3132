//! Vectors that cross a call in another shape than they have in memory.

use lanec_arm_isa::Op;
use lanec_ir::{Opcode, Operand, Type};

use smallvec::SmallVec;

use super::Selector;
use super::calls::{Registers, VECTOR_WORDS};
use super::values::{Words, imm, word_count};
use crate::abi::{Home, Place, WORD, passed_type};
use crate::machine::{CORE, SINGLE, SP, VECTOR, core, float};
use crate::subtarget::Features;

/// One Q register's worth of a parameter, in the shape in which it is passed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    param: Operand,
    part: usize,
    register: Operand,
}

/// The first units of the Q registers in which a value of type `passed` lies at `place`, if all of it does so.
fn whole_registers(passed: Type, place: Place) -> Option<SmallVec<[u8; 4]>> {
    let unit = |home| if let Home::Single(unit) = home { Some(unit) } else { None };
    let units: SmallVec<[u8; 16]> = place.homes().take(word_count(passed)).map(unit).collect::<Option<_>>()?;
    let is_register = |run: &[u8]| {
        let first = usize::from(run[0]);
        first.is_multiple_of(VECTOR_WORDS) && run.iter().map(|&unit| usize::from(unit)).eq(first..first + VECTOR_WORDS)
    };
    units.chunks(VECTOR_WORDS).map(|run| is_register(run).then_some(run[0])).collect()
}

impl Selector<'_> {
    /// The Q register that is `part` of `vector` as it is passed, if that is a parameter which no one register holds.
    pub(crate) fn arriving(&mut self, vector: Operand, part: usize) -> Option<Operand> {
        let (producer, ty) = (self.input.producer(vector)?, vector.ty());
        let (passed, is_param) = (passed_type(ty, true), self.input.opcode(producer) == Opcode::PARAMS);
        let fills_registers = passed.is_vector() && word_count(passed).is_multiple_of(VECTOR_WORDS);
        (is_param && fills_registers && self.class_of(ty) != VECTOR).then_some(())?;
        self.arrival(vector, part).or_else(|| {
            let register = self.output.new_value(VECTOR);
            self.state.arrivals.push(Arrival { param: vector, part, register });
            Some(register)
        })
    }

    fn arrival(&self, param: Operand, part: usize) -> Option<Operand> {
        self.state.arrivals.iter().find(|it| (it.param, it.part) == (param, part)).map(|it| it.register)
    }

    /// Whether some user has asked for a part of `param` as it arrives.
    pub(super) fn is_awaited(&self, param: Operand) -> bool {
        self.state.arrivals.iter().any(|arrival| arrival.param == param)
    }

    /// The legal vectors that the legaliser has made `vector` of, if they are its parts as it is `passed`.
    fn departing(&self, vector: Operand, passed: Type) -> Option<Words> {
        let producer = self.input.producer(vector)?;
        let parts = self.input.sources(producer);
        let is_passed = match self.input.opcode(producer) {
            Opcode::TRUNC => parts[0].ty() == passed,
            opcode => opcode == Opcode::BUILD && passed == vector.ty(),
        };
        (is_passed && parts.iter().all(|part| self.class_of(part.ty()) == VECTOR)).then(|| Words::from_slice(parts))
    }

    /// The type as which a value of `ty` is passed at `place`, if that takes the functions of this file.
    pub(super) fn reshaped(&self, ty: Type, place: Place) -> Option<Type> {
        let passed =
            Some(ty).filter(|ty| ty.is_vector()).map(|ty| passed_type(ty, self.subtarget.has(Features::MVE)))?;
        let passed = if matches!(place, Place::Packed(_)) { ty } else { passed };
        let is_by_words = matches!(place, Place::Scattered { .. }) || word_count(ty) > VECTOR_WORDS;
        (passed != ty || is_by_words || !self.subtarget.has(Features::MVE)).then_some(passed)
    }

    pub(super) fn send_reshaped(&mut self, vector: Operand, passed: Type, place: Place, registers: &mut Registers) {
        if let Some((parts, units)) = self.departing(vector, passed).zip(whole_registers(passed, place)) {
            let parts = parts.into_iter().zip(units).filter(|(part, _)| !part.is_undef());
            return registers.extend(parts.map(|(part, unit)| self.register_of(part, VECTOR).fixed(float(unit))));
        }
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
        let (is_wanted, mut words) = (self.is_wanted(result), Words::new());
        if let Some(units) = whole_registers(passed, place).filter(|_| self.subtarget.has(Features::MVE)) {
            for (part, unit) in units.into_iter().enumerate() {
                let register = self.arrival(result, part).unwrap_or_else(|| self.output.new_value(VECTOR));
                registers.push(register.fixed(float(unit)));
                words.extend(is_wanted.then(|| self.take_apart(register, VECTOR_WORDS)).into_iter().flatten());
            }
        } else {
            words = self.receive_words(word_count(passed), place, registers);
            for (part, words) in words.chunks(VECTOR_WORDS).enumerate() {
                self.arrival(result, part).into_iter().for_each(|register| self.assemble(register, words));
            }
        }
        if is_wanted {
            let words = self.move_lanes(&words, passed, result.ty());
            self.bind_words(result, &words);
        }
    }

    fn receive_words(&mut self, count: usize, place: Place, registers: &mut Registers) -> Words {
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
        place.homes().take(count).map(receive).collect()
    }

    /// The words of a vector of type `to`, given those of one of type `from`. Each lane that both have keeps its low
    /// bits, and all other bits are unspecified.
    pub(super) fn move_lanes(&mut self, words: &[Operand], from: Type, to: Type) -> Words {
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
            moved[target] = if up == 0 { field } else { self.with_field(moved[target], field, up, width) };
        }
        moved
    }
}
