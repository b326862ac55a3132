//! Turning slots into a base register and an offset.

use lanec_arm_isa::{Op, reg};
use lanec_ir::{Access, Align, Base, Builder, Error, Function, Inst, Opcode, Operand, Result, Slot, SlotKind, Space};
use smallvec::SmallVec;

use super::layout::Frame;
use super::sequences::push_or_pop;
use super::{BASE_POINTER, FRAME_POINTER};
use crate::abi::WORD;
use crate::late::RegisterSet;
use crate::machine::{
    self, CONSTANT, CORE_BANK, DOUBLE, PREDICATE, SP, VECTOR, addend, core_operand, immediate, op_of, opcode,
};
use crate::subtarget::{Features, Subtarget};
use crate::transfer::Transfer;

/// Every load and store can hold an aligned offset below this.
const LEAST_REACH: i32 = 128;
/// How far ahead to look for a register that is overwritten before it is read.
const LOOK_AHEAD: usize = 16;

/// Makes `result` be `base` plus `offset`, in as many steps as that takes, and keeps the flags.
pub(super) fn add_offset(builder: &mut Builder, result: Operand, mut base: Operand, mut offset: i32) {
    if offset == 0 && result.reg() != base.reg() {
        builder.emit(opcode(Op::MOV), &[result], &[base]);
    }
    while offset != 0 {
        let top_byte =
            || offset.signum() * (offset.unsigned_abs() & 0xff << (offset.unsigned_abs().ilog2() - 7)) as i32;
        let step = if addend(offset).is_some() { offset } else { top_byte() };
        let (op, amount) = addend(step).expect("a shifted byte is an immediate");
        builder.emit(opcode(op), &[result], &[base, amount]);
        (base, offset) = (result, offset - step);
    }
}

/// Addresses in a block that has this frame.
pub(super) struct Addresses<'a> {
    pub frame: Frame,
    pub subtarget: &'a Subtarget,
}

impl Addresses<'_> {
    /// Appends `inst`, or what it becomes. `after` is the rest of its block.
    #[inline]
    pub(super) fn lower(&self, builder: &mut Builder, inst: Inst, after: &[Inst]) -> Result<()> {
        let func = &*builder.func;
        let Some(index) = func.sources(inst).iter().position(|source| source.as_slot().is_some()) else {
            builder.keep(inst);
            return Ok(());
        };
        let address = func.sources(inst)[index];
        match (func.opcode(inst), func.results(inst), func.sources(inst)) {
            (CONSTANT, &[result], _) => {
                let (base, offset) = self.resolve(func, address);
                add_offset(builder, result, base, offset);
                Ok(())
            }
            (Opcode::SPILL, _, &[_, register]) => self.spill(builder, register, address, false, after),
            (Opcode::RELOAD, &[register], _) => self.spill(builder, register, address, true, after),
            _ => self.access(builder, inst, index, after),
        }
    }

    /// Appends the constants that `call` takes, and makes it read their registers.
    pub(super) fn make_constant_arguments(&self, builder: &mut Builder, call: Inst) -> Result<()> {
        let mut sources: SmallVec<[Operand; 8]> = builder.func.sources(call).into();
        let Some(first) = sources.iter().position(|source| source.is_const()) else { return Ok(()) };
        for pair in sources.drain(first..).collect::<SmallVec<[Operand; 8]>>().chunks_exact(2) {
            let register = core_operand(immediate(pair[0]) as u8 % reg::PC);
            let constant = builder.func.new_inst(CONSTANT, &[register], &pair[1..], builder.origin);
            self.lower(builder, constant, &[])?;
            sources.push(register);
        }
        builder.func.set_sources(call, &sources);
        Ok(())
    }

    fn resolve(&self, func: &Function, address: Operand) -> (Operand, i32) {
        let (frame, slot) = (&self.frame, &func[slot_of(address)]);
        let offset = slot.offset.unwrap_or(0).wrapping_add(address.offset());
        let base = if frame.grows { core_operand(BASE_POINTER) } else { SP };
        match slot.kind {
            SlotKind::Incoming if frame.realignment != 0 => {
                (core_operand(FRAME_POINTER), offset.wrapping_add(((2 + frame.pushed_arguments) * WORD) as i32))
            }
            SlotKind::Incoming => (base, offset.wrapping_add(frame.size() as i32)),
            _ => (base, offset),
        }
    }

    /// Stores or loads `register`, a piece at a time if no instruction moves it whole.
    fn spill(
        &self,
        builder: &mut Builder,
        register: Operand,
        address: Operand,
        loads: bool,
        after: &[Inst],
    ) -> Result<()> {
        let (Some(class), Some(first)) = (builder.func.isa.class(register.ty()), register.reg()) else {
            return Err(Error::invalid(builder.origin, "only a register can be spilled"));
        };
        let (piece, units) = match class.size {
            ..=2 => (register.ty(), class.size),
            _ if self.subtarget.has(Features::MVE) => (VECTOR, 4),
            _ => (DOUBLE, 2),
        };
        let bytes = u32::from(units) * WORD;
        for start in (0..class.size).step_by(units.into()) {
            let address = address.with_offset(address.offset() + i32::from(start) * WORD as i32);
            let register = Operand::register(piece, first.plus(start));
            let mut sources: SmallVec<[Operand; 4]> = [address, Operand::i32(0)].into_iter().collect();
            let op = match (piece, loads) {
                (VECTOR, true) => Op::VLDRW,
                (VECTOR, false) => Op::VSTRW,
                (_, true) => Transfer::load(piece, bytes, false).plain,
                (_, false) => Transfer::store(piece, bytes).plain,
            };
            let index = usize::from(!loads && piece != PREDICATE);
            if !loads {
                sources.insert(if piece == PREDICATE { sources.len() } else { 0 }, register);
            }
            let place = Access {
                base: Base::Slot(slot_of(address)),
                offset: Some(address.offset()),
                ..Access::new(Space::FLAT, bytes, Align::of(WORD.into()))
            };
            let head = builder.accessing(opcode(op), place);
            let inst = builder.func.new_inst(head, &[register][..usize::from(loads)], &sources, builder.origin);
            self.access(builder, inst, index, after)?;
        }
        Ok(())
    }

    /// Appends a load or store whose source at `index` is a slot, which an offset follows.
    fn access(&self, builder: &mut Builder, inst: Inst, index: usize, after: &[Inst]) -> Result<()> {
        let func = &mut *builder.func;
        let (Some(op), &[address, extra, ..]) = (op_of(func.opcode(inst)), &func.sources(inst)[index..]) else {
            return Err(Error::invalid(builder.origin, "a slot can only be the base of a load or store"));
        };
        let (base, offset) = self.resolve(func, address.with_offset(address.offset().wrapping_add(immediate(extra))));
        let aim = |func: &mut Function, base, offset| {
            func.sources_mut(inst)[index..][..2].copy_from_slice(&[base, Operand::i32(offset)])
        };
        aim(func, base, offset);
        let encodes =
            || machine::instruction(func, inst, op).is_some_and(|(instruction, _)| instruction.encode().is_some());
        if Transfer::of(op).map_or_else(encodes, |transfer| transfer.reaches(offset)) {
            builder.keep(inst);
            return Ok(());
        }
        let busy = RegisterSet::read_by(func, inst);
        let loaded = func
            .results(inst)
            .first()
            .copied()
            .filter(|result| result.reg().is_some_and(|reg| reg.bank() == CORE_BANK));
        let free = loaded.or_else(|| free_register(func, busy, after));
        let scratch = free.unwrap_or_else(|| core_operand(busy.core().trailing_ones() as u8));
        let borrowed = if free.is_some() { 0 } else { 1 << machine::unit(scratch) };
        let offset = offset.wrapping_add(if borrowed != 0 && base == SP { WORD as i32 } else { 0 });
        // A misaligned offset into an aligned slot cannot stay in a scaled field.
        let near = offset.rem_euclid(LEAST_REACH) & -(WORD as i32);
        aim(func, scratch, near);
        push_or_pop(builder, Op::PUSH, borrowed);
        add_offset(builder, scratch, base, offset - near);
        builder.keep(inst);
        push_or_pop(builder, Op::POP, borrowed);
        Ok(())
    }
}

fn slot_of(address: Operand) -> Slot {
    address.as_slot().expect("this is an address in a slot")
}

/// A core register, not among `busy`, that the instructions `after` overwrite before they read it.
fn free_register(func: &Function, mut busy: RegisterSet, after: &[Inst]) -> Option<Operand> {
    busy |= RegisterSet::of_core(1 << reg::SP);
    after.iter().take(LOOK_AHEAD).find_map(|&inst| {
        busy |= RegisterSet::read_by(func, inst);
        let free = RegisterSet::written_by(func, inst).core() & !busy.core();
        (free != 0).then(|| core_operand(free.trailing_zeros() as u8))
    })
}
