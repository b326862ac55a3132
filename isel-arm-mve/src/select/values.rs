//! Where generic values live, and making machine instructions.
//!
//! A value of a legal type has one machine value. A [foreign](lanec_opt::legalise#foreign-values) one has a core
//! register for each of its words, with unspecified bits above its width. An `i1` is exactly 0 or 1.

use cranelift_entity::EntityRef;
use lanec_arm_isa::{Element, Op};
use lanec_ir::{Head, Inst, Opcode, Operand, Type, Value};
use lanec_opt::analysis::Bits;
use smallvec::SmallVec;

use super::{Selector, Usage};
use crate::abi::WORD;
use crate::machine::{CONSTANT, CORE, DOUBLE, FLAGS, IN_PLACE, PREDICATE, SINGLE, VECTOR, opcode};
use crate::subtarget::Features;

/// The machine values of the words of one generic value, lowest first.
pub(crate) type Words = SmallVec<[Operand; 4]>;

/// An immediate operand.
pub(crate) const fn imm(number: i32) -> Operand {
    Operand::i32(number)
}

/// The operand that says a register is not shifted, or an extension not rotated.
pub(crate) const NO_SHIFT: Operand = imm(0);

pub(crate) const fn element(element: Element) -> Operand {
    imm(element as i32)
}

/// The bits of a constant of at most 32 bits.
pub(crate) fn number(operand: Operand) -> Option<i32> {
    operand.as_const().map(|bits| bits as i32)
}

pub(crate) fn word_count(ty: Type) -> usize {
    ty.bytes().div_ceil(WORD) as usize
}

impl Selector<'_> {
    /// The class of the registers that hold a value of type `ty`.
    #[inline]
    pub(crate) fn class_of(&self, ty: Type) -> Type {
        match ty {
            Type::F16 if self.subtarget.has(Features::FP16) => SINGLE,
            Type::F32 if self.subtarget.has(Features::FP32) => SINGLE,
            Type::F64 if self.subtarget.has(Features::FP32 | Features::FP64) => DOUBLE,
            _ if ty.is_vector() && self.subtarget.has(Features::MVE) => crate::mve::class_of(ty).unwrap_or(CORE),
            _ => CORE,
        }
    }

    /// Whether a value of type `ty` is spread over several core registers.
    #[inline]
    pub(crate) fn is_spread(&self, ty: Type) -> bool {
        ty.bits() > 32 && self.class_of(ty) == CORE
    }

    #[inline]
    fn usage(&self, operand: Operand) -> Option<&Usage> {
        operand.as_value().map(|value| &self.state.usage[value])
    }

    pub(super) fn usage_mut(&mut self, operand: Operand) -> &mut Usage {
        &mut self.state.usage[operand.as_value().expect("only values have a usage")]
    }

    #[inline]
    pub(crate) fn uses(&self, operand: Operand) -> u32 {
        self.usage(operand).map_or(0, |usage| usage.uses)
    }

    /// Whether some user has asked for `result`.
    #[inline]
    pub(crate) fn is_wanted(&self, result: Operand) -> bool {
        self.usage(result).is_some_and(|usage| usage.home.is_some() || usage.flags.is_some())
    }

    /// Whether some user has asked for `result` in a register.
    pub(crate) fn has_home(&self, result: Operand) -> bool {
        self.usage(result).is_some_and(|usage| usage.home.is_some())
    }

    pub(crate) fn is_word_wanted(&self, result: Operand, index: usize) -> bool {
        self.usage(result).is_some_and(|usage| usage.wanted_words & word_bit(index) != 0)
    }

    pub(crate) fn feeds_phi(&self, operand: Operand) -> bool {
        self.usage(operand).is_some_and(|usage| usage.feeds_phi)
    }

    /// Whether `operand` is defined in the block at hand.
    pub(crate) fn is_local(&self, operand: Operand) -> bool {
        self.usage(operand).is_some_and(|usage| usage.block == self.block)
    }

    /// The first `N` sources of the producer of `operand`, if that has `opcode`.
    #[inline(always)]
    pub(crate) fn made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<[Operand; N]> {
        let producer = self.input.producer_if(operand, opcode)?;
        self.input.sources(producer).first_chunk().copied()
    }

    /// As [`Self::made_by`], if this is the producer's only use and folding it makes it run no more often.
    #[inline]
    pub(crate) fn solely_made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<[Operand; N]> {
        let usage = self.usage(operand).filter(|usage| usage.uses == 1)?;
        self.made_by(operand, opcode).filter(|_| self.input[usage.block].frequency >= self.input[self.block].frequency)
    }

    /// The other source and the constant of the `opcode` that makes `operand`.
    #[inline(always)]
    pub(crate) fn made_with_constant(&self, operand: Operand, opcode: Opcode) -> Option<(Operand, i32)> {
        let [source, constant] = self.made_by(operand, opcode)?;
        Some((source, number(constant)?))
    }

    pub(crate) fn known_bits(&mut self, operand: Operand) -> Bits {
        if !std::mem::replace(&mut self.has_known_bits, true) {
            self.state.known_bits.compute(self.input, self.module);
        }
        self.state.known_bits.of(operand)
    }

    /// The machine value that holds `operand`, which is a value of one register. This asks for it to be computed.
    #[inline(always)]
    pub(crate) fn home(&mut self, operand: Operand) -> Operand {
        let class = self.class_of(operand.ty());
        match self.usage_mut(operand).home.expand() {
            Some(home) => Operand::value(home, class),
            None => {
                let home = self.output.new_value(class);
                self.usage_mut(operand).home = home.as_value().into();
                home
            }
        }
    }

    /// The machine value that holds one word of a value that is spread over core registers.
    pub(crate) fn word_home(&mut self, operand: Operand, index: usize) -> Operand {
        let first = self.usage_mut(operand).home.expand().unwrap_or_else(|| {
            let first = Value::new(self.output.value_bound());
            (0..word_count(operand.ty())).for_each(|_| _ = self.output.new_value(CORE));
            first
        });
        let usage = self.usage_mut(operand);
        (usage.home, usage.wanted_words) = (first.into(), usage.wanted_words | word_bit(index));
        Operand::value(Value::new(first.index() + index), CORE)
    }

    /// The home of `result` if it is wanted, else a value that nothing reads.
    pub(crate) fn home_or_scratch(&mut self, result: Operand) -> Operand {
        if self.has_home(result) { self.home(result) } else { self.output.new_value(self.class_of(result.ty())) }
    }

    /// `operand` in a register of its own class.
    #[inline]
    pub(crate) fn register(&mut self, operand: Operand) -> Operand {
        if operand.is_value() { self.home(operand) } else { self.constant(operand, self.class_of(operand.ty()), false) }
    }

    /// `operand`, which is at most as wide as `class`, in a register of that class.
    pub(crate) fn register_of(&mut self, operand: Operand, class: Type) -> Operand {
        if class == CORE {
            return self.word(operand, 0);
        }
        if !operand.is_value() && (!operand.ty().is_vector() || self.class_of(operand.ty()) == class) {
            return self.constant(operand, class, false);
        }
        if operand.is_value() && self.class_of(operand.ty()) == class {
            return self.home(operand);
        }
        let words = self.words(operand);
        let result = self.output.new_value(class);
        self.assemble(result, &words);
        result
    }

    /// A register of `class` that holds a constant or an address. One made `in_place` is not shared with other users.
    pub(crate) fn constant(&mut self, value: Operand, class: Type, in_place: bool) -> Operand {
        if value.is_undef() {
            return Operand::undef(class);
        }
        if value.ty().is_vector() && matches!(class, VECTOR | PREDICATE) && self.subtarget.has(Features::MVE) {
            return self.vector_constant(value, class);
        }
        let result = self.output.new_value(class);
        let is_far = value.as_symbol().is_some() && i16::try_from(value.offset()).is_err();
        if !self.subtarget.has(Features::EXECUTE_ONLY) || class == CORE && !is_far {
            let value = if class == CORE && value.is_const() { self.constant_word(value, 0) } else { value };
            self.emit(CONSTANT.with_aux(IN_PLACE.set(0, in_place.into())), &[result], &[value]);
        } else if class == CORE {
            // The relocations of `movw` and `movt` hold only a short addend.
            let base = self.constant(value.with_offset(0), CORE, false);
            self.add_constant(result, base, value.offset());
        } else {
            let words = self.words(value);
            self.assemble(result, &words);
        }
        result
    }

    fn constant_word(&self, constant: Operand, index: usize) -> Operand {
        if constant.ty().is_vector() {
            return imm(constant.as_word(index as u32).unwrap_or(0) as i32);
        }
        imm((constant.as_const().unwrap_or(0) as i64 >> (index * 32).min(63)) as i32)
    }

    /// The generic operand that is word `index` of `operand`, if that is known without any instruction.
    pub(crate) fn piece(&self, operand: Operand, index: usize) -> Option<Operand> {
        if operand.is_const() && self.class_of(operand.ty()) == PREDICATE {
            return Some(imm(if operand.as_const() == Some(0) { 0 } else { u16::MAX.into() }));
        }
        if operand.is_const() {
            return Some(self.constant_word(operand, index));
        }
        if operand.is_undef() {
            return Some(Operand::undef(Type::I32));
        }
        if operand.ty().bits() <= 32 {
            return Some(operand);
        }
        let producer = self.input.producer_if(operand, Opcode::BUILD)?;
        let parts = self.input.sources(producer);
        (parts.len() == word_count(operand.ty()) && parts[index].ty().bits() == 32).then(|| parts[index])
    }

    /// Word `index` of `operand`, in a core register.
    pub(crate) fn word(&mut self, operand: Operand, index: usize) -> Operand {
        let (operand, index) = self.piece(operand, index).map_or((operand, index), |piece| (piece, 0));
        if !operand.is_value() {
            self.constant(operand, CORE, false)
        } else if self.is_spread(operand.ty()) {
            self.word_home(operand, index)
        } else {
            let home = self.home(operand);
            match home.ty() {
                CORE => home,
                PREDICATE => self.copy(CORE, home),
                _ => self.copy(CORE, home.part(index as u16, SINGLE)),
            }
        }
    }

    /// All words of `operand`, in core registers.
    pub(crate) fn words(&mut self, operand: Operand) -> Words {
        let count = word_count(operand.ty());
        if !operand.is_value() || count == 1 || self.class_of(operand.ty()) == CORE {
            return (0..count).map(|index| self.word(operand, index)).collect();
        }
        let home = self.home(operand);
        self.take_apart(home, count)
    }

    /// The first `count` words of a floating-point register, in core registers.
    pub(crate) fn take_apart(&mut self, register: Operand, count: usize) -> Words {
        if count == 1 {
            return Words::from_slice(&[self.copy(CORE, register.part(0, SINGLE))]);
        }
        let mut words = Words::new();
        for start in (0..count as u16).step_by(2) {
            let pair = [CORE; 2].map(|class| self.output.new_value(class));
            self.emit(opcode(Op::FMOV_TO_PAIR), &pair, &[register.part(start, DOUBLE)]);
            words.extend(pair);
        }
        words.truncate(count);
        words
    }

    /// Defines the floating-point register `result` from words in core registers.
    pub(crate) fn assemble(&mut self, result: Operand, words: &[Operand]) {
        match *words {
            [word] => _ = self.emit(Opcode::COPY, &[result], &[word]),
            [_, _] => self.define(result, Op::FMOV_FROM_PAIR, words),
            _ => {
                let halves: Words = words
                    .chunks(2)
                    .map(|pair| self.temporary_of(DOUBLE, Op::FMOV_FROM_PAIR, &[pair[0], pair[pair.len() - 1]]))
                    .collect();
                self.emit(Opcode::BUILD, &[result], &halves);
            }
        }
    }

    /// Makes the generic `result` the machine value `register`, of any class, which needs no instruction if the two
    /// share a bank.
    pub(crate) fn bind(&mut self, result: Operand, register: Operand) {
        if self.is_spread(result.ty()) {
            let words = self.take_apart(register, word_count(result.ty()));
            return self.bind_words(result, &words);
        }
        let home = self.home(result);
        self.alias(home, register);
    }

    /// Makes the generic `result` these words in core registers.
    pub(crate) fn bind_words(&mut self, result: Operand, words: &[Operand]) {
        if self.is_spread(result.ty()) {
            for (index, &word) in words.iter().enumerate() {
                let home = self.word_home(result, index);
                self.alias(home, word);
            }
        } else if self.class_of(result.ty()) == CORE {
            self.bind(result, words[0]);
        } else {
            let home = self.home(result);
            self.assemble(home, words);
        }
    }

    /// Lets `register` stand wherever `home` has been used.
    pub(crate) fn alias(&mut self, home: Operand, register: Operand) {
        let is_whole = register.as_value().is_some_and(|value| self.output.value_type(value) == home.ty());
        if is_whole && register.ty() == home.ty() {
            self.state.renames.insert(home, register);
        } else {
            self.emit(Opcode::COPY, &[home], &[register]);
        }
    }

    #[inline]
    pub(crate) fn emit(&mut self, head: impl Into<Head>, results: &[Operand], sources: &[Operand]) -> Inst {
        let inst = self.output.new_inst(head, results, sources, self.origin);
        self.state.group.push(inst);
        inst
    }

    /// Emits `op` with this one result.
    #[inline]
    pub(crate) fn define(&mut self, result: Operand, op: Op, sources: &[Operand]) {
        self.emit(opcode(op), &[result], sources);
    }

    /// Emits `op`, which updates its first source, with this one result.
    pub(crate) fn update(&mut self, result: Operand, op: Op, sources: &[Operand]) {
        self.define(result.tied(0), op, sources);
    }

    /// Emits `op` into a new core register.
    pub(crate) fn temporary(&mut self, op: Op, sources: &[Operand]) -> Operand {
        self.temporary_of(CORE, op, sources)
    }

    pub(crate) fn temporary_of(&mut self, class: Type, op: Op, sources: &[Operand]) -> Operand {
        let result = self.output.new_value(class);
        self.define(result, op, sources);
        result
    }

    /// Emits a compare, or with `result` the `s` form of an operation, and gives its flags.
    pub(crate) fn set_flags(&mut self, result: Option<Operand>, op: Op, sources: &[Operand]) -> Operand {
        let flags = self.output.new_value(FLAGS);
        match result {
            Some(result) => self.emit(opcode(op), &[result, flags], sources),
            None => self.emit(opcode(op), &[flags], sources),
        };
        flags
    }

    pub(crate) fn copy(&mut self, class: Type, source: Operand) -> Operand {
        let result = self.output.new_value(class);
        self.emit(Opcode::COPY, &[result], &[source]);
        result
    }

    /// `copy`, `freeze`, `bitcast` and `space_cast`.
    pub(super) fn reinterpret(&mut self, inst: Inst) {
        let (result, [source]) = (self.input.result(inst), self.input.args(inst));
        // Every user of a frozen value must see the same bits.
        let source = if source.is_undef() { Operand::constant(source.ty(), 0) } else { source };
        self.bind_to(result, source);
    }

    /// Makes the generic `result` the low bits of the generic `source`.
    pub(crate) fn bind_to(&mut self, result: Operand, source: Operand) {
        if self.is_spread(result.ty()) {
            let words = self.words(source);
            self.bind_words(result, &words[..words.len().min(word_count(result.ty()))]);
        } else {
            let register = self.register_of(source, self.class_of(result.ty()));
            self.bind(result, register);
        }
    }

    pub(super) fn build(&mut self, inst: Inst) {
        let (result, parts) = (self.input.result(inst), self.input.sources(inst));
        let words: Words = match *parts {
            [low, high] if low.ty().bits() == 16 => {
                let (low, high) = (self.word(low, 0), self.word(high, 0));
                let packed = self.output.new_value(CORE);
                self.update(packed, Op::BFI, &[low, high, imm(16), imm(16)]);
                Words::from_slice(&[packed])
            }
            _ => parts.iter().flat_map(|&part| self.words(part)).collect(),
        };
        self.bind_words(result, &words);
    }

    pub(super) fn split(&mut self, inst: Inst) {
        let (parts, [source]) = (self.input.results(inst), self.input.args(inst));
        let mut wanted: SmallVec<[(usize, Operand); 4]> =
            parts.iter().copied().enumerate().filter(|&(_, part)| self.is_wanted(part)).collect();
        wanted.retain(|&mut (index, part)| {
            let arriving = (self.class_of(part.ty()) == VECTOR).then(|| self.arriving(source, index)).flatten();
            arriving.map(|register| self.bind(part, register)).is_none()
        });
        let whole = (wanted.len() > 1 && !self.is_spread(source.ty())).then(|| self.words(source));
        for (index, part) in wanted {
            let (first, count) = (index * part.ty().bits() as usize / 32, word_count(part.ty()));
            let mut words: Words = match &whole {
                Some(whole) => Words::from_slice(&whole[first..][..count]),
                None => (first..first + count).map(|word| self.word(source, word)).collect(),
            };
            if part.ty().bits() == 16 && index % 2 == 1 {
                words[0] = self.temporary(Op::LSR_IMM, &[words[0], imm(16)]);
            }
            self.bind_words(part, &words);
        }
    }
}

/// The bit of [`Usage::wanted_words`] for a word. The last stands for all later words too.
fn word_bit(index: usize) -> u8 {
    1 << index.min(7)
}
