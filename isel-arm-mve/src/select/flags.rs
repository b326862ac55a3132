//! Reusing flags. Each user of a condition gets its own compare, which goes again if an earlier instruction can leave
//! the same flags with nothing in between that writes them.

use lanec_arm_isa::{Condition, Kind, Op, Role, Traits, is_modified_immediate};
use lanec_ir::{Function, Inst, Operand};
use smallvec::SmallVec;

use super::Selector;
use crate::machine::{ASSEMBLY, CALL, CONSTANT, FLAGS, FLOAT_COMPARE, condition_of, immediate, op_of, opcode};

/// How many instructions before a compare its flags may be made. This bounds the cost of taking it out.
const REACH: usize = 32;

/// A compare that an earlier instruction may yet replace.
#[derive(Clone, Copy)]
pub(super) struct OpenCompare {
    /// Its place among the instructions that are selected so far, the last first.
    place: usize,
    /// Whether something before it reads older flags, which only a repeat of the same compare can serve too.
    follows_reader: bool,
}

impl Selector<'_> {
    /// Puts the instructions for one generic instruction ahead of those for the rest of the block.
    #[inline]
    pub(super) fn close_group(&mut self) {
        while let Some(inst) = self.state.group.pop() {
            self.open_compare.take_if(|open| self.state.reversed.len() - open.place > REACH);
            if let Some(open) = self.open_compare.filter(|&open| self.takes_over(inst, open)) {
                self.state.reversed.remove(open.place);
            }
            match self.output.results(inst) {
                [only] if only.ty() == FLAGS && only.tie().is_none() => {
                    self.open_compare = Some(OpenCompare { place: self.state.reversed.len(), follows_reader: false });
                }
                _ if self.open_compare.is_none() => {}
                _ if writes_flags(self.output, inst) => self.open_compare = None,
                _ if reads_flags(self.output, inst) => {
                    self.open_compare = self.open_compare.map(|open| OpenCompare { follows_reader: true, ..open })
                }
                _ => {}
            }
            self.state.reversed.push(inst);
        }
    }

    /// Makes `inst` leave the flags of the open compare, if it can.
    fn takes_over(&mut self, inst: Inst, OpenCompare { place, follows_reader }: OpenCompare) -> bool {
        let (output, compare) = (&*self.output, self.state.reversed[place]);
        let (flags, sources, results) = (output.result(compare), output.sources(compare), output.results(inst));
        let (compare_op, op) = (op_of(output.opcode(compare)), op_of(output.opcode(inst)));
        let is_twin = output.opcode(inst) == output.opcode(compare)
            && (compare_op.is_some() || output.opcode(inst) == FLOAT_COMPARE);
        let constant = |source: Operand| output.producer_if(source, CONSTANT).map(|maker| output.sources(maker)[0]);
        let are_equal = |(&ours, &theirs): (&Operand, &Operand)| {
            ours == theirs || constant(ours).is_some_and(|ours| Some(ours) == constant(theirs))
        };
        if is_twin
            && output.sources(inst).len() == sources.len()
            && output.sources(inst).iter().zip(sources).all(are_equal)
        {
            self.state.renames.insert(flags, output.result(inst));
            return true;
        }
        let (Some(op), &[result]) = (op, results) else { return false };
        // `addw` and `subw` have no `s` form.
        let is_plain = matches!(op, Op::ADD_IMM | Op::SUB_IMM)
            && !is_modified_immediate(immediate(output.sources(inst)[1]) as u32);
        if !op.traits().contains(Traits::S)
            || is_plain
            || !result.is_value()
            || follows_reader
            || reads_flags(output, inst)
        {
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
        for inst in self.state.reversed[..place].iter().rev().take(REACH * REACH) {
            if reads_flags(output, *inst)
                && !matches!(
                    tested_condition(output, *inst),
                    Some(Condition::Eq | Condition::Ne | Condition::Mi | Condition::Pl)
                )
            {
                return false;
            }
            if writes_flags(output, *inst) {
                return true;
            }
        }
        place <= REACH * REACH
    }
}

#[inline]
fn writes_flags(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), CALL | ASSEMBLY) || func.results(inst).iter().any(|result| result.ty() == FLAGS)
}

#[inline]
fn reads_flags(func: &Function, inst: Inst) -> bool {
    func.sources(inst).iter().any(|source| source.ty() == FLAGS)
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
