//! Turns structured control flow into one run of instructions with `if`, `else`, `loop` and `break` (V21, V22).

use lanec_ir::{Block, Error, Function, Inst, Opcode, Operand, Origin, Result, Stage};
use lanec_opt::gpu::{Outline, Step};
use lanec_r600_isa::AluOp;

use crate::machine::{self, FOR_BRANCH, Op, comparison, comparison_aux};

/// Leaves a lowered function with one block. Arms that the allocator left empty go, and so do the stack operations of
/// an `if` around a lone `break` or around all the rest of the function.
#[derive(Debug, Default)]
pub struct Flatten {
    outline: Outline,
    insts: Vec<Inst>,
    open: Vec<OpenIf>,
    /// The places of the `if` and `end_if` of those with one arm, in the order in which they closed.
    one_armed: Vec<[usize; 2]>,
}

#[derive(Clone, Copy, Debug)]
struct OpenIf {
    branch: Inst,
    /// Whether the first arm is for lanes that fail the branch's comparison.
    negated: bool,
    /// Where each arm starts. Two places before the first are kept for the comparison and the `if`.
    first: usize,
    second: Option<usize>,
}

impl Flatten {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "flatten")?;
        machine::expect_isa(func)?;
        if func.block_count() == 1 {
            return Ok(());
        }
        self.insts.clear();
        self.open.clear();
        self.one_armed.clear();
        let mut last = func.terminator(Block::ENTRY);
        for index in 0..self.outline.compute(func)?.len() {
            let origin = func.origin(last);
            match self.outline.steps()[index] {
                Step::Block(block) => {
                    self.insts.extend_from_slice(&func[block].insts[..func.terminators_start(block)]);
                    last = func[block].insts.last().copied().unwrap_or(last);
                }
                Step::If { .. } if func.opcode(last) != Op::Branch.opcode() || func.sources(last).len() != 4 => {
                    return Err(Error::invalid(origin, "a block with two successors must end in `branch_if`"));
                }
                Step::If { negated, .. } => {
                    self.insts.extend([last; 2]);
                    self.open.push(OpenIf { branch: last, negated, first: self.insts.len(), second: None });
                }
                Step::Else => self.open.last_mut().into_iter().for_each(|open| open.second = Some(self.insts.len())),
                Step::EndIf => self.open.pop().into_iter().for_each(|open| self.close_if(func, open)),
                Step::Loop => self.insts.push(marker(func, Op::Loop, origin)),
                Step::Break => self.insts.push(marker(func, Op::Break, origin)),
                Step::EndLoop => self.insts.push(marker(func, Op::EndLoop, origin)),
            }
        }
        while let Some([start, _]) = self.one_armed.pop_if(|&mut [_, end]| end + 1 == self.insts.len()) {
            self.insts.pop();
            func[self.insts[start]].opcode = Op::ReturnUnless.opcode();
        }
        self.insts.push(func.new_inst(Opcode::RETURN, &[], &[], func.origin(last)));
        std::mem::swap(&mut func[Block::ENTRY].insts, &mut self.insts);
        func.update_edges(Block::ENTRY);
        func.reorder_blocks(&[Block::ENTRY]);
        Ok(())
    }

    fn close_if(&mut self, func: &mut Function, open: OpenIf) {
        let OpenIf { branch, mut negated, first, .. } = open;
        let (origin, end) = (func.origin(branch), self.insts.len());
        let mut second = open.second.unwrap_or(end);
        if first == end {
            return self.insts.truncate(first - 2);
        }
        if first == second {
            (negated, second) = (!negated, end);
        }
        let is_break = first + 1 == end && func.opcode(self.insts[first]) == Op::Break.opcode();
        let test = match (is_break, comparison_of(func, branch, !negated), comparison_of(func, branch, negated)) {
            (true, Some(stay), _) => {
                self.insts.truncate(first - 2);
                return self.insts.extend([set_predicate(func, stay, origin), marker(func, Op::BreakUnless, origin)]);
            }
            (_, _, Some(test)) => test,
            // An ordered comparison of floats has no opposite, so the arms change places.
            (_, test, None) => {
                self.insts[first..].rotate_left(second - first);
                second = first + (end - second);
                test.unwrap_or((AluOp::PredSetNeInt, func.args(branch)))
            }
        };
        self.insts[first - 2] = set_predicate(func, test, origin);
        self.insts[first - 1] = marker(func, Op::If, origin);
        if second == end {
            self.one_armed.push([first - 1, end]);
        } else {
            self.insts.insert(second, marker(func, Op::Else, origin));
            self.one_armed.clear();
        }
        self.insts.push(marker(func, Op::EndIf, origin));
    }
}

fn marker(func: &mut Function, op: Op, origin: Origin) -> Inst {
    func.new_inst(op.opcode(), &[], &[], origin)
}

fn set_predicate(func: &mut Function, (op, sources): (AluOp, [Operand; 2]), origin: Origin) -> Inst {
    func.new_inst(Op::SetPredicate.opcode().with_aux(FOR_BRANCH.set(comparison_aux(op), 1)), &[], &sources, origin)
}

/// The comparison of `branch` or, if `negated`, its opposite.
fn comparison_of(func: &Function, branch: Inst, negated: bool) -> Option<(AluOp, [Operand; 2])> {
    use AluOp::*;
    const OPPOSITES: [[AluOp; 2]; 4] = [
        [PredSetEInt, PredSetNeInt],
        [PredSetE, PredSetNe],
        [PredSetGtInt, PredSetGeInt],
        [PredSetGtUint, PredSetGeUint],
    ];
    let (op, [a, b]) = (comparison(func[branch].aux), func.args(branch));
    if !negated {
        return Some((op, [a, b]));
    }
    let pair = OPPOSITES.iter().find(|pair| pair.contains(&op))?;
    Some((pair[usize::from(pair[0] == op)], [b, a]))
}
