//! The instructions of functions.

mod arithmetic;
mod composite;
mod elementary;
mod flow;
mod geometry;
mod glsl;
mod integer;
mod memory;
mod subgroup;
mod synchronise;

pub(crate) use flow::Label;
pub(crate) use memory::Pointer;

use crate::{
    ids::Meaning,
    module::{PRECISE, Reader},
    words::Instruction,
};
use lanec_ir::Result;
use spirv::{Decoration, Op};

impl Reader<'_> {
    /// An instruction that neither starts nor ends a block.
    fn instruction(&mut self, inst: &Instruction) -> Result<()> {
        match inst.op {
            Op::Line | Op::NoLine | Op::Nop | Op::SelectionMerge | Op::AssumeTrueKHR => Ok(()),
            Op::Load => self.load_instruction(inst),
            Op::Store => self.store_instruction(inst),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(inst)
            }
            Op::Variable => self.variable(inst),
            Op::CopyMemory => self.copy_memory(inst),
            Op::ArrayLength => self.array_length(inst),
            Op::PtrDiff => self.pointer_difference(inst),
            Op::FunctionCall => {
                let results = self.inline(inst, inst.arg(2)?, inst.rest(3))?;
                self.define(inst, &results)
            }
            Op::Undef => self.declare_constant(inst).map(drop),
            Op::ExtInst => match self.ids.get(inst.arg(2)?) {
                Some(Meaning::IgnoredSet) => Ok(()),
                Some(Meaning::GlslSet) => self.glsl(inst),
                _ => Err(crate::ids::not_a(inst, inst.arg(2)?, "a set of instructions")),
            },
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier_instruction(inst),
            op if synchronise::is_atomic(op) => self.atomic(inst),
            op if subgroup::is_subgroup(op) => self.subgroup(inst),
            _ => self.compute(inst),
        }
    }

    /// Gives the float arithmetic that follows the freedoms that the result of `inst` has.
    #[inline]
    fn choose_float_flags(&mut self, inst: &Instruction) {
        let is_precise = |&id| {
            [Decoration::NoContraction, Decoration::FPFastMathMode].iter().any(|&it| self.decorations.has(id, it))
        };
        let is_precise = self.decorations.has_precise && inst.operands.get(1).is_some_and(is_precise);
        self.code.float_flags = if is_precise { PRECISE } else { self.float_flags };
    }
}
