//! Branching on each side of an `and` or `or` in turn (P11).

use crate::edit::reopen;
use lanec_ir::{Block, Builder, Function, Graph, Opcode, Operand, Result, Stage, UseCounts};

/// The most conditions that one branch is split into.
const MAX_CONDITIONS: usize = 8;

/// Turns `branch (a or b), T, F` into `branch a, T, N` and `N: branch b, T, F`, and likewise for `and`.
///
/// [`Sink`](crate::Sink) then moves what only `b` needs to `N`.
#[derive(Debug, Default)]
pub struct ShortCircuit {
    uses: UseCounts,
    pending: Vec<Block>,
}

impl ShortCircuit {
    /// Splits each branch on logic that has no other use, and says whether there was any.
    pub fn run(&mut self, func: &mut Function) -> Result<bool> {
        func.expect_stage(Stage::Generic, "short-circuit")?;
        // Logic from an earlier block may have been moved out of a loop.
        let is_candidate = |func: &Function, block| {
            let logic = logic_of(func, block).and_then(|_| func.producer(func.sources(func.terminator(block))[0]));
            logic.is_some_and(|logic| func[block].insts.iter().rev().any(|&inst| inst == logic))
        };
        if !func.blocks().any(|block| is_candidate(func, block)) {
            return Ok(false);
        }
        self.uses.compute(func);
        let block_count = func.block_count();
        for block in func.blocks() {
            self.pending.clear();
            self.pending.extend(is_candidate(func, block).then_some(block));
            for _ in 1..MAX_CONDITIONS {
                let Some(position) = self.pending.iter().position(|&next| self.is_splittable(func, next)) else {
                    break;
                };
                let second = split(func, self.pending[position]);
                self.pending.extend(second);
            }
        }
        let changed = func.block_count() > block_count;
        if changed {
            func.sort_blocks();
        }
        Ok(changed)
    }

    fn is_splittable(&self, func: &Function, block: Block) -> bool {
        logic_of(func, block).is_some() && self.uses.of(func.sources(func.terminator(block))[0]) == 1
    }
}

/// The operation and sources of the logic that `block` branches on.
fn logic_of(func: &Function, block: Block) -> Option<(Opcode, [Operand; 2])> {
    let branch =
        Some(func.terminator(block)).filter(|&it| func.opcode(it) == Opcode::BRANCH && func.succs(block).len() == 2)?;
    let logic =
        func.producer(func.sources(branch)[0]).filter(|&it| matches!(func.opcode(it), Opcode::AND | Opcode::OR))?;
    Some((func.opcode(logic), func.args(logic)))
}

/// Splits the branch of `block`, and gives the block of the second condition. The logic is left unused.
fn split(func: &mut Function, block: Block) -> Option<Block> {
    let ((logic, [first, second]), branch) = (logic_of(func, block)?, func.terminator(block));
    let [_, then, otherwise] = func.args(branch).map(Operand::as_block);
    let (then, otherwise, next) = (then?, otherwise?, func.new_block());
    func.move_successors(block, next);
    func.sources_mut(branch)[0] = second;
    let mut builder = reopen(func, block);
    let early = if logic == Opcode::OR { then } else { otherwise };
    if logic == Opcode::OR {
        builder.branch(first, early, next)
    } else {
        builder.branch(first, next, early)
    };
    Builder::new(func, next).keep(branch);
    let [ours, theirs] = [block, next].map(|pred| func.pred_index(Graph::Linear, pred, early));
    for index in 0..func[early].phis.len() {
        let sources = func.sources_mut(func[early].phis[index]);
        sources[ours?] = sources[theirs?];
    }
    Some(next)
}
