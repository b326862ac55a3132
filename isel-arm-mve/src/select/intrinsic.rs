//! The scalar `llvm.arm.*` intrinsics.

use lanec_arm_isa::{Instruction, Op, Role};
use lanec_ir::{Constraints, Error, Inst, Result};

use super::Selector;
use super::values::{Words, imm, number};
use crate::intrinsics::{self, Lowering};
use crate::machine::{CORE, opcode};

/// The number of `fpscr` in `vmrs` and `vmsr`.
const FPSCR: i32 = 1;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst) -> Result<()> {
        let lowering = intrinsics::lowering(self.input.opcode(inst)).ok_or_else(|| self.unsupported(inst))?;
        let mut arguments = Words::from_slice(self.input.sources(inst));
        let op = match lowering {
            Lowering::VariableArguments => {
                let first = self.variadic_arguments();
                self.bind_to(self.input.result(inst), first);
                return Ok(());
            }
            Lowering::Direct(op) => Some(op),
            Lowering::Accumulate(op) => arguments.pop().filter(|sum| sum.ty().bits() == 64).map(|sum| {
                let halves = [0, 1].map(|half| self.word(sum, half));
                arguments.insert_from_slice(0, &halves);
                op
            }),
            Lowering::Hint => arguments
                .pop()
                .and_then(number)
                .and_then(|hint| [Op::NOP, Op::YIELD, Op::WFE, Op::WFI, Op::SEV].get(hint as usize).copied()),
            Lowering::Exclusive(ops) => {
                let bytes = self.input.accesses_of(inst).first().map_or(0, |access| access.size);
                bytes.checked_ilog2().and_then(|index| ops.get(index as usize).copied())
            }
            Lowering::FloatStatus(op) => {
                arguments.insert(0, imm(FPSCR));
                Some(op)
            }
        };
        let op = op.filter(|op| self.subtarget.features.allow(op.traits())).ok_or_else(|| self.unsupported(inst))?;
        self.by_signature(inst, op, &arguments)
    }

    /// Selects `inst` as `op`, which takes `arguments` and then zeros, and whose results are the words of its result.
    fn by_signature(&mut self, inst: Inst, op: Op, arguments: &[lanec_ir::Operand]) -> Result<()> {
        let (mut arguments, mut results, mut sources) = (arguments.iter().copied(), Words::new(), Words::new());
        let mut trial = Instruction::new(op, &[]);
        let mut is_complete = true;
        for (operand, value) in op.operands().iter().zip(&mut trial.operands) {
            match operand.role {
                Role::Source => {}
                Role::Result => results.push(self.output.new_value(CORE)),
                Role::EarlyResult => results.push(self.output.new_value(CORE).constrained(Constraints::EARLY)),
                Role::Updated => results.push(self.output.new_value(CORE).tied(sources.len() as u8)),
            }
            if matches!(operand.role, Role::Source | Role::Updated) {
                let argument = arguments.next().unwrap_or(imm(0));
                sources.push(match number(argument) {
                    _ if argument.ty() == CORE => argument,
                    _ if operand.kind.is_register() => self.word(argument, 0),
                    constant => {
                        (*value, is_complete) = (constant.unwrap_or(0), is_complete && constant.is_some());
                        imm(*value)
                    }
                });
            }
        }
        let words: usize = self.input.results(inst).iter().map(|result| super::values::word_count(result.ty())).sum();
        if !is_complete || trial.encode().is_none() || words != results.len() {
            let message = format!(
                "`{}` has the wrong type, or an argument that must be a constant in range is not",
                self.input.info(inst).name
            );
            return Err(Error::invalid(self.origin, message));
        }
        self.emit(opcode(op), &results, &sources);
        if let Some(result) = self.input.results(inst).first() {
            let words: Words = results.iter().map(|word| word.plain()).collect();
            self.bind_words(result.plain(), &words);
        }
        Ok(())
    }
}
