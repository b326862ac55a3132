//! Branches, and the values that phis take along them.

use lanec_arm_isa::{Condition, Op, is_modified_immediate};
use lanec_ir::{Inst, Opcode, Operand};

use super::Selector;
use super::conditions::Test;
use super::values::{NO_SHIFT, imm, number};
use crate::machine::{CORE, TABLE_BRANCH, opcode};
use crate::subtarget::Features;

/// A phi's constant is made ahead of a branch, which spares its edge a block, if the edge takes this share of the runs.
const LIKELY_EDGE: f32 = 0.3;

/// Where more edges than this meet, their constants stay on them, and those that are equal are merged later.
const FEW_PREDECESSORS: usize = 3;

impl Selector<'_> {
    pub(super) fn terminator(&mut self, inst: Inst) {
        self.feed_phis();
        match (self.input.opcode(inst), self.input.sources(inst)) {
            (Opcode::BRANCH, &[condition, then, otherwise]) => {
                let test = self.condition(condition);
                self.branch_if(test, then);
                self.emit(Opcode::JUMP, &[], &[otherwise]);
            }
            (Opcode::SWITCH, &[value, default, ref cases @ ..]) if !cases.is_empty() => {
                self.table(value, default, cases)
            }
            (Opcode::SWITCH, sources) => _ = self.emit(Opcode::JUMP, &[], &sources[1..]),
            (opcode, sources) => _ = self.emit(opcode, &[], sources),
        }
    }

    pub(crate) fn branch_if(&mut self, test: Test, target: Operand) {
        self.emit(opcode(Op::B_COND), &[], &[imm(test.condition as i32), target, test.flags]);
    }

    /// Gives the phis of each successor their sources from the block at hand.
    pub(crate) fn feed_phis(&mut self) {
        let (input, from) = (self.input, self.block);
        let successors = input.succs(from);
        for edge in successors {
            let share = input[edge.block].frequency / input[from].frequency;
            let is_critical = successors.len() == 2 && (2..=FEW_PREDECESSORS).contains(&input.preds(edge.block).len());
            for (index, &phi) in input[edge.block].phis.iter().enumerate() {
                let (source, copy) = (input.sources(phi)[edge.index()], self.output[edge.block].phis[index]);
                let class = self.class_of(source.ty());
                let source = if source.is_value() {
                    self.home(source)
                } else if source.is_undef()
                    || class != CORE
                    || self.subtarget.has(Features::EXECUTE_ONLY)
                    || is_critical && share >= LIKELY_EDGE
                {
                    self.constant(source, class, true)
                } else {
                    number(source).map_or(source, imm)
                };
                self.output.sources_mut(copy)[edge.index()] = source;
            }
        }
    }

    /// A dense switch, whose cases are pairs of a number and a block in rising order.
    fn table(&mut self, value: Operand, default: Operand, cases: &[Operand]) {
        const NEAR_ZERO: i32 = 4;
        let first = number(cases[0]).filter(|first| !(0..NEAR_ZERO).contains(first)).unwrap_or(0);
        let mut index = self.register(value);
        if first != 0 {
            let value = std::mem::replace(&mut index, self.output.new_value(CORE));
            self.add_constant(index, value, first.wrapping_neg());
        }
        let mut sources = vec![index];
        for case in cases.chunks_exact(2) {
            sources.resize(1 + number(case[0]).unwrap_or(0).wrapping_sub(first) as usize, default);
            sources.push(case[1]);
        }
        let never_runs = |block: lanec_ir::Block| matches!(self.input[block].insts[..], [only] if self.input.opcode(only) == Opcode::UNREACHABLE);
        if default.as_block().is_some_and(never_runs) {
            sources.push(default);
        } else {
            let last = sources.len() as i32 - 2;
            let flags = if is_modified_immediate(last as u32) {
                self.set_flags(None, Op::CMP_IMM, &[index, imm(last)])
            } else {
                let last = self.register(imm(last));
                self.set_flags(None, Op::CMP, &[index, last, NO_SHIFT])
            };
            self.branch_if(Test { condition: Condition::Hi, flags }, default);
        }
        self.emit(TABLE_BRANCH, &[], &sources);
    }
}
