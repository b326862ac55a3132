//! Prologues and epilogues.

use lanec_arm_isa::{Instruction, Op, float_range, reg};
use lanec_ir::{Access, Align, Builder, Inst, Operand, Space};
use smallvec::SmallVec;

use super::addresses::add_offset;
use super::layout::{Frame, LINK, SCRATCH};
use super::{BASE_POINTER, FRAME_POINTER};
use crate::abi::{ARGUMENT_REGISTERS, WORD};
use crate::late::RegisterSet;
use crate::machine::{POP_RETURN, RETURN, SP, core_operand, opcode};

/// The last `count` of the argument registers.
fn last_arguments(count: u32) -> u16 {
    let all = (1 << ARGUMENT_REGISTERS) - 1;
    all & !(all >> count)
}

/// Pushes or pops `registers`. The instruction names them as operands too, so that later passes see its effect.
pub(super) fn push_or_pop(builder: &mut Builder, op: Op, registers: u16) {
    let list = Operand::i32(registers.into());
    let each = (0..reg::PC).filter(|number| registers >> number & 1 != 0).map(core_operand);
    if Instruction::new(op, &[registers.into()]).encode().is_some() {
        let (results, sources): (SmallVec<[_; 12]>, SmallVec<[_; 12]>) = match op {
            Op::PUSH => ([SP].into_iter().collect(), [list].into_iter().chain(each).collect()),
            _ => (each.chain([SP]).collect(), [list].into_iter().collect()),
        };
        builder.emit(opcode(op), &results, &sources);
    } else if let Some(only) = each.into_iter().next() {
        let (access, step) = (Access::new(Space::FLAT, WORD, Align::of(WORD.into())), WORD as i32);
        let head = builder.accessing(opcode(if op == Op::PUSH { Op::STR_PRE } else { Op::LDR_POST }), access);
        match op {
            Op::PUSH => builder.emit(head, &[SP], &[only, SP, Operand::i32(-step)]),
            _ => builder.emit(head, &[only, SP], &[SP, Operand::i32(step)]),
        };
    }
}

impl Frame {
    /// The argument registers that are pushed to make room for the locals.
    fn fillers(&self) -> u16 {
        if self.pushes_locals { last_arguments(self.locals / WORD) } else { 0 }
    }

    fn transfer_doubles(&self, builder: &mut Builder, op: Op) {
        let (first, count) = self.saved_doubles;
        if count > 0 {
            builder.emit(opcode(op), &[SP], &[Operand::i32(float_range(first, count))]);
        }
    }

    pub(super) fn prologue(&self, builder: &mut Builder) {
        let [first, second] = self.pushes();
        push_or_pop(builder, Op::PUSH, last_arguments(self.pushed_arguments));
        push_or_pop(builder, Op::PUSH, first | self.fillers());
        if self.has_frame_pointer {
            let below = self.record_offset() + self.fillers().count_ones() * WORD;
            add_offset(builder, core_operand(FRAME_POINTER), SP, below as i32);
        }
        push_or_pop(builder, Op::PUSH, second);
        self.transfer_doubles(builder, Op::FPUSH_DOUBLES);
        if self.realignment != 0 {
            let (scratch, low_bits) = (core_operand(SCRATCH), Operand::i32(self.realignment.ilog2() as i32));
            add_offset(builder, scratch, SP, -(self.locals as i32));
            builder.emit(opcode(Op::BFC), &[scratch], &[scratch, Operand::i32(0), low_bits]);
            add_offset(builder, SP, scratch, 0);
        } else if !self.pushes_locals {
            add_offset(builder, SP, SP, -(self.locals as i32));
        }
        if self.grows {
            add_offset(builder, core_operand(BASE_POINTER), SP, 0);
        }
    }

    /// Undoes the frame, and leaves by `exit`: a return or a tail call.
    pub(super) fn epilogue(&self, builder: &mut Builder, exit: Inst) {
        let [mut first, second] = self.pushes();
        if self.restores_from_record() {
            // In two steps, since an interrupt may overwrite whatever lies below the stack pointer.
            add_offset(
                builder,
                core_operand(SCRATCH),
                core_operand(FRAME_POINTER),
                -(self.saved_below_record() as i32),
            );
            add_offset(builder, SP, core_operand(SCRATCH), 0);
        } else if self.pushes_locals && RegisterSet::read_by(builder.func, exit).core() & self.fillers() == 0 {
            first |= self.fillers();
        } else {
            add_offset(builder, SP, SP, self.locals as i32);
        }
        self.transfer_doubles(builder, Op::FPOP_DOUBLES);
        push_or_pop(builder, Op::POP, second);
        if builder.func.opcode(exit) == RETURN && first & LINK != 0 && self.pushed_arguments == 0 {
            let list = Operand::i32((first & !LINK | 1 << reg::PC).into());
            let sources: SmallVec<[Operand; 4]> = [list].iter().chain(builder.func.sources(exit)).copied().collect();
            builder.emit(POP_RETURN, &[], &sources);
            return;
        }
        push_or_pop(builder, Op::POP, first);
        add_offset(builder, SP, SP, (self.pushed_arguments * WORD) as i32);
        builder.keep(exit);
    }
}
