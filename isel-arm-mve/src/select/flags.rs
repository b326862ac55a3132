//! Reusing flags. Each user of a condition gets its own compare, which goes again if an earlier instruction can leave
//! the same flags with nothing in between that touches them.

use lanec_arm_isa::{Condition, Kind, Op, Role, Traits, is_modified_immediate};
use lanec_ir::{Function, Inst, Operand};
use smallvec::SmallVec;

use super::Selector;
use crate::machine::{ASSEMBLY, CALL, FLAGS, FLOAT_COMPARE, condition_of, immediate, op_of, opcode};

/// How many instructions before a compare its flags may be made. This bounds the cost of taking it out.
const REACH: usize = 32;

impl Selector<'_> {
    /// Puts the instructions for one generic instruction ahead of those for the rest of the block.
    #[inline]
    pub(super) fn close_group(&mut self) {
        while let Some(inst) = self.state.group.pop() {
            if let Some(place) = self.open_compare {
                if self.state.reversed.len() - place > REACH {
                    self.open_compare = None;
                } else if self.takes_over(inst, place) {
                    self.state.reversed.remove(place);
                }
            }
            if touches_flags(self.output, inst) {
                let is_compare =
                    matches!(self.output.results(inst), [only] if only.ty() == FLAGS && only.tie().is_none());
                self.open_compare = is_compare.then_some(self.state.reversed.len());
            }
            self.state.reversed.push(inst);
        }
    }

    /// Makes `inst` leave the flags of the compare at `place`, if it can.
    fn takes_over(&mut self, inst: Inst, place: usize) -> bool {
        let (output, compare) = (&*self.output, self.state.reversed[place]);
        let (flags, sources, results) = (output.result(compare), output.sources(compare), output.results(inst));
        let (compare_op, op) = (op_of(output.opcode(compare)), op_of(output.opcode(inst)));
        let is_twin = output.opcode(inst) == output.opcode(compare)
            && (compare_op.is_some() || output.opcode(inst) == FLOAT_COMPARE);
        if is_twin && output.sources(inst) == sources {
            self.state.renames.insert(flags, output.result(inst));
            return true;
        }
        let (Some(op), &[result]) = (op, results) else { return false };
        // `addw` and `subw` have no `s` form.
        let is_plain = matches!(op, Op::ADD_IMM | Op::SUB_IMM)
            && !is_modified_immediate(immediate(output.sources(inst)[1]) as u32);
        if !op.traits().contains(Traits::S) || is_plain || !result.is_value() || touches_flags(output, inst) {
            return false;
        }
        let repeats = matches!(
            (compare_op, op),
            (Some(Op::CMP), Op::SUB)
                | (Some(Op::CMP_IMM), Op::SUB_IMM)
                | (Some(Op::TST_IMM), Op::AND_IMM)
                | (Some(Op::TST), Op::AND)
        );
        let tests_result =
            compare_op == Some(Op::CMP_IMM) && sources[0] == result.plain() && immediate(sources[1]) == 0;
        if !(repeats && output.sources(inst) == sources || tests_result && self.reads_only_sign_and_zero(place)) {
            return false;
        }
        let sources: SmallVec<[Operand; 4]> = self.output.sources(inst).into();
        self.output.replace(inst, opcode(op), &[result, flags], &sources);
        true
    }

    /// Whether all that reads the flags of the compare at `place` looks only at N and Z.
    fn reads_only_sign_and_zero(&self, place: usize) -> bool {
        let output = &*self.output;
        let writes_flags = |&inst: &Inst| output.results(inst).iter().any(|result| result.ty() == FLAGS);
        for inst in self.state.reversed[..place].iter().rev().take(REACH * REACH) {
            let reads = output.sources(*inst).iter().any(|source| source.ty() == FLAGS);
            if reads
                && !matches!(
                    tested_condition(output, *inst),
                    Some(Condition::Eq | Condition::Ne | Condition::Mi | Condition::Pl)
                )
            {
                return false;
            }
            if writes_flags(inst) {
                return true;
            }
        }
        place <= REACH * REACH
    }
}

#[inline]
fn touches_flags(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), CALL | ASSEMBLY) || func.operands(inst).iter().any(|operand| operand.ty() == FLAGS)
}

/// The condition that `inst` tests, unless it reads the carry as a number.
fn tested_condition(func: &Function, inst: Inst) -> Option<Condition> {
    if condition_of(func, inst) != Condition::Always {
        return Some(condition_of(func, inst));
    }
    let mut sources = op_of(func.opcode(inst))?.operands().iter().filter(|operand| operand.role == Role::Source);
    let index = sources.position(|operand| operand.kind == Kind::Condition)?;
    Condition::from_operand(immediate(func.sources(inst)[index]))
}
