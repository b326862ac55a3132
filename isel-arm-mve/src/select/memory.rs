//! Loads, stores and their addresses.

use lanec_arm_isa::{Op, Shift, reg};
use lanec_ir::{Access, AccessId, Inst, Opcode, Operand, OperandKind, Ordering, Scope, Type};

use super::Selector;
use super::values::{NO_SHIFT, imm, number, word_count};
use crate::abi::{STACK_ALIGN, WORD};
use crate::frame::FRAME_POINTER;
use crate::machine::{CORE, DOUBLE, SINGLE, SP, TRAP_CODE, core, core_operand, opcode};
use crate::transfer::Transfer;

/// Fixed addresses share a base that is a multiple of this, which narrow word accesses can span.
const DEVICE_BLOCK: i32 = 128;

/// Where an access goes.
#[derive(Clone, Copy)]
pub(crate) enum Address {
    /// A register or a stack slot, plus a constant.
    Offset(Operand, i32),
    /// A register, plus a register shifted left.
    Indexed(Operand, Operand, u8),
}

impl Selector<'_> {
    /// The best way for `transfer` to reach `pointer` plus `offset`.
    pub(crate) fn address(&mut self, mut pointer: Operand, mut offset: i32, transfer: Transfer) -> Address {
        // The step of a pointer round a loop is left for the access to take as a write-back.
        if let Some((base, amount)) =
            self.made_with_constant(pointer, Opcode::PTR_ADD).filter(|_| !self.feeds_phi(pointer))
        {
            let total = offset.wrapping_add(amount);
            let is_static_array =
                self.solely_made_by(base, Opcode::PTR_ADD).is_some_and(|[array, _]| array.as_symbol().is_some());
            if transfer.reaches(total) || !base.is_value() || is_static_array && transfer.indexed.is_some() {
                (pointer, offset) = (base, total);
            }
        }
        match pointer.kind() {
            OperandKind::Slot => return Address::Offset(pointer.with_offset(pointer.offset().wrapping_add(offset)), 0),
            OperandKind::Symbol | OperandKind::Const => {
                let total = number(pointer).unwrap_or(pointer.offset()).wrapping_add(offset);
                let near = if pointer.is_const() { total % DEVICE_BLOCK } else { total };
                let near = if near >= 0 && transfer.reaches(near) { near } else { 0 };
                let base = if pointer.is_const() { imm(total - near) } else { pointer.with_offset(total - near) };
                return Address::Offset(self.register(base), near);
            }
            _ => {}
        }
        if let Some(indexed) = transfer.indexed.and_then(|_| self.indexed(pointer, offset)) {
            return indexed;
        }
        let base = self.register(pointer);
        if transfer.reaches(offset) {
            return Address::Offset(base, offset);
        }
        let sum = self.output.new_value(CORE);
        self.add_constant(sum, base, offset);
        Address::Offset(sum, 0)
    }

    fn indexed(&mut self, pointer: Operand, offset: i32) -> Option<Address> {
        const MOST_USERS: u32 = 4;
        let [base, index] = self.made_by(pointer, Opcode::PTR_ADD)?;
        let is_shared = self.has_home(pointer) || self.feeds_phi(pointer) || self.uses(pointer) > MOST_USERS;
        if is_shared || !self.is_local(pointer) && self.solely_made_by::<2>(pointer, Opcode::PTR_ADD).is_none() {
            return None;
        }
        let base = match offset {
            0 => base,
            _ if base.as_symbol().is_some() && self.uses(pointer) == 1 => {
                base.with_offset(base.offset().wrapping_add(offset))
            }
            _ => return None,
        };
        let (index, shift) = match self.made_with_constant(index, Opcode::SHL) {
            Some((index, shift @ 1..=3)) => (index, shift as u8),
            // A wider shift folds into the addition instead.
            _ if self.foldable_shift(index).is_some_and(|(_, shift)| shift != Shift::Lsl(0))
                && self.uses(pointer) > 1 =>
            {
                return None;
            }
            _ => (index, 0),
        };
        Some(Address::Indexed(self.register(base), self.register(index), shift))
    }

    /// Emits a load into `registers` or a store from them.
    pub(crate) fn transfer(&mut self, transfer: Transfer, registers: &[Operand], address: Address, access: AccessId) {
        let (op, place): (_, &[Operand]) = match (address, transfer.indexed) {
            (Address::Indexed(base, index, shift), Some(op)) => (op, &[base, index, imm(shift.into())]),
            (Address::Offset(base, offset), _) => (transfer.plain, &[base, imm(offset)]),
            (Address::Indexed(..), None) => unreachable!("an address is indexed only if its transfer can be"),
        };
        let head = opcode(op).with_aux(access.as_u32());
        if transfer.is_load() {
            self.emit(head, registers, place);
        } else {
            let sources: smallvec::SmallVec<[Operand; 5]> = registers.iter().chain(place).copied().collect();
            self.emit(head, &[], &sources);
        }
    }

    /// Moves the register of `class` that holds `bytes` bytes, or a pair of core registers, at `pointer` plus `offset`.
    fn access(&mut self, transfer: Transfer, registers: &[Operand], pointer: Operand, offset: u32, whole: AccessId) {
        let address = self.address(pointer, offset as i32, transfer);
        let access = self.output[whole];
        let piece = if offset == 0 && access.size == transfer.bytes {
            whole
        } else {
            self.output.accesses.push(access.piece(offset, transfer.bytes))
        };
        self.transfer(transfer, registers, address, piece);
    }

    pub(super) fn load(&mut self, inst: Inst) {
        let (result, [pointer], id) = (self.input.result(inst), self.input.args(inst), self.input[inst].access());
        let (access, bytes) = (self.input[id], result.ty().bytes());
        if access.ordering.acquires() {
            let pointer = self.register(pointer);
            let loaded = self.temporary([Op::LDAB, Op::LDAH, Op::LDA][bytes.ilog2() as usize], &[pointer]);
            return self.bind(result, loaded);
        }
        if !self.is_spread(result.ty()) {
            let (home, signed) = (self.home(result), self.usage_mut(result).wants_sign);
            return self.access(Transfer::load(home.ty(), bytes, signed), &[home], pointer, 0, id);
        }
        let mut wanted = (0..word_count(result.ty()))
            .filter(|&word| !access.is_plain() || self.is_word_wanted(result, word))
            .collect::<smallvec::SmallVec<[usize; 4]>>()
            .into_iter()
            .peekable();
        while let Some(word) = wanted.next() {
            let next = wanted.next_if(|&next| next == word + 1 && access.align.bytes() >= WORD);
            let homes: super::values::Words =
                [word].into_iter().chain(next).map(|word| self.word_home(result, word)).collect();
            self.access(
                Transfer::load(CORE, homes.len() as u32 * WORD, false),
                &homes,
                pointer,
                word as u32 * WORD,
                id,
            );
        }
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let ([pointer, value], id) = (self.input.args(inst), self.input[inst].access());
        if self.input[id].ordering.releases() {
            let sources = [self.word(value, 0), self.register(pointer)];
            self.emit(opcode([Op::STLB, Op::STLH, Op::STL][value.ty().bytes().ilog2() as usize]), &[], &sources);
        } else {
            self.store_value(value, pointer, 0, id);
        }
    }

    /// Stores the generic `value` at the generic `pointer` plus `offset`.
    fn store_value(&mut self, value: Operand, pointer: Operand, offset: u32, id: AccessId) {
        let (bytes, access) = (value.ty().bytes(), self.output[id]);
        let is_aligned = access.align.bytes() >= bytes.min(WORD);
        // Bits that only change banks on their way to memory are stored from where they are.
        let value = match self.made_by(value, Opcode::BITCAST) {
            Some([source])
                if is_aligned
                    && !self.is_spread(source.ty())
                    && self.class_of(source.ty()) != crate::machine::VECTOR =>
            {
                source
            }
            _ => value,
        };
        let value = self.stored_bits(value, bytes);
        if value.is_value() && !self.is_spread(value.ty()) {
            let register = self.home(value);
            return self.access(Transfer::store(register.ty(), bytes), &[register], pointer, offset, id);
        }
        let words = self.words(value);
        let step = if access.align.bytes() >= WORD { 2 } else { 1 };
        for (index, registers) in (0..).step_by(step).zip(words.chunks(step)) {
            let transfer = Transfer::store(CORE, bytes.min(registers.len() as u32 * WORD));
            self.access(transfer, registers, pointer, offset + index * WORD, id);
        }
    }

    /// `value` without a mask or an extension that changes none of its low `bytes` bytes.
    fn stored_bits(&self, value: Operand, bytes: u32) -> Operand {
        let Some([whole]) =
            self.made_by(value, Opcode::TRUNC).filter(|[whole]| whole.ty() == Type::I32 && value.ty() != Type::I1)
        else {
            return value;
        };
        self.bit_field(whole)
            .filter(|field| field.start == 0 && field.width as u32 >= bytes * 8 && field.source.is_value())
            .map_or(value, |field| field.source)
    }

    /// A plain access of `bytes` bytes of which nothing else is known.
    pub(crate) fn anonymous_access(&mut self, bytes: u32) -> AccessId {
        self.output.accesses.push(Access::new(
            lanec_ir::Space::FLAT,
            bytes,
            lanec_ir::Align::of(bytes.min(WORD).into()),
        ))
    }

    /// Loads a register of `class`, or as many core registers as `bytes` need, from the machine address `base` + `offset`.
    pub(super) fn load_from(&mut self, result: Operand, bytes: u32, base: Operand, offset: i32) {
        self.transfer_at(Transfer::load(result.ty(), bytes, false), result, base, offset);
    }

    /// Stores a register at the machine address `base` + `offset`.
    pub(super) fn store_to(&mut self, register: Operand, base: Operand, offset: i32) {
        let bytes = match register.ty() {
            CORE | SINGLE => WORD,
            DOUBLE => 2 * WORD,
            _ => 4 * WORD,
        };
        self.transfer_at(Transfer::store(register.ty(), bytes), register, base, offset);
    }

    pub(super) fn transfer_at(&mut self, transfer: Transfer, register: Operand, base: Operand, offset: i32) {
        let (address, access) = (self.reach(base, offset, transfer), self.anonymous_access(transfer.bytes));
        self.transfer(transfer, &[register], address, access);
    }

    fn reach(&mut self, base: Operand, offset: i32, transfer: Transfer) -> Address {
        if base.as_slot().is_some() {
            return Address::Offset(base.with_offset(base.offset() + offset), 0);
        }
        if transfer.reaches(offset) {
            return Address::Offset(base, offset);
        }
        let sum = self.output.new_value(CORE);
        self.add_constant(sum, base, offset);
        Address::Offset(sum, 0)
    }

    /// The operations that make no value and move no data.
    pub(super) fn hint(&mut self, inst: Inst) {
        match self.input.opcode(inst) {
            Opcode::FENCE => {
                let access = self.input[self.input[inst].access()];
                if access.scope != Scope::Thread && access.ordering != Ordering::Relaxed {
                    self.emit(opcode(Op::DMB), &[], &[]);
                }
            }
            Opcode::PREFETCH => {
                let [pointer] = self.input.args(inst);
                let (base, offset) = self
                    .made_with_constant(pointer, Opcode::PTR_ADD)
                    .filter(|&(_, offset)| Transfer::load(CORE, 1, false).reaches(offset))
                    .unwrap_or((pointer, 0));
                let base = self.register(base);
                self.emit(opcode(Op::PLD), &[], &[base, imm(offset)]);
            }
            Opcode::TRAP => _ = self.emit(opcode(Op::UDF), &[], &[imm(TRAP_CODE)]),
            _ => {}
        }
    }

    /// The operations on the stack and the frame.
    pub(super) fn stack(&mut self, inst: Inst) {
        let result = self.input.results(inst).first().map(|result| self.home(result.plain())).unwrap_or_default();
        match (self.input.opcode(inst), self.input.sources(inst)) {
            (Opcode::ALLOCA, &[bytes, align]) => {
                let bytes = self.register(bytes);
                let lowered = self.temporary(Op::SUB, &[SP, bytes, NO_SHIFT]);
                let align = (number(align).unwrap_or(0) as u32).max(STACK_ALIGN);
                self.update(result, Op::BFC, &[lowered, imm(0), imm(align.ilog2() as i32)]);
                self.define(SP, Op::MOV, &[result]);
            }
            (Opcode::STACK_RESTORE, &[saved]) => {
                let saved = self.register(saved);
                self.define(SP, Op::MOV, &[saved]);
            }
            (Opcode::RETURN_ADDRESS, _) => {
                let address =
                    *self.return_address.get_or_insert_with(|| self.output.new_value(CORE).fixed(core(reg::LR)));
                self.alias(result, address.plain());
            }
            (Opcode::FRAME_ADDRESS, _) => {
                self.needs.frame_record = true;
                self.define(result, Op::MOV, &[core_operand(FRAME_POINTER)]);
            }
            _ => self.define(result, Op::MOV, &[SP]),
        }
    }
}
