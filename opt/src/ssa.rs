//! Turning variables that are written in several places into SSA values.

use cranelift_entity::{PrimaryMap, entity_impl, packed_option::PackedOption};
use lanec_ir::{Block, Builder, Function, Graph, Inst, Operand, Table, Type, analysis::Dominators};
use smallvec::SmallVec;

/// Something that holds one value at a time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Debug)]
struct VariableData {
    /// What it holds where the walk stands.
    current: Operand,
    last_write: PackedOption<Block>,
    /// The last block that reads what an earlier one wrote.
    last_read: PackedOption<Block>,
    /// The block of the first write, if that comes before every other access on all paths.
    home: PackedOption<Block>,
    is_accessed: bool,
}

/// Places phis at iterated dominance frontiers, and follows the variables down the dominator tree.
///
/// A pass declares its variables, notes their reads and writes in program order, and calls
/// [`place_phis`](Self::place_phis). It then takes each [`next_block`](Self::next_block), and gets and sets the
/// variables there. Some phis may end up unused.
#[derive(Debug, Default)]
pub(crate) struct SsaBuilder {
    dominators: Dominators,
    variables: PrimaryMap<Variable, VariableData>,
    writes: Vec<(Variable, Block)>,
    frontiers: Table<Block, SmallVec<[Block; 4]>>,
    /// For each block, no block before this one can be reached from it.
    earliest: Table<Block, Block>,
    /// The variable that last got a phi in each block.
    placed: Table<Block, PackedOption<Variable>>,
    phis: Table<Block, Vec<(Variable, Inst)>>,
    pending: Vec<Block>,
    /// The blocks that the walk is in, each with the length of `undo` when it was entered.
    scopes: Vec<(Block, usize)>,
    undo: Vec<(Variable, Operand)>,
    walked: usize,
}

impl SsaBuilder {
    /// Forgets all variables. The graph of `func` does not change from here on.
    pub fn start(&mut self, func: &Function) {
        self.dominators.compute(func, Graph::Linear);
        self.variables.clear();
        self.writes.clear();
        self.scopes.clear();
        self.undo.clear();
        self.walked = 0;
    }

    /// A variable that starts undefined.
    pub fn declare(&mut self, ty: Type) -> Variable {
        let none = None.into();
        let current = Operand::undef(ty);
        self.variables.push(VariableData { current, last_write: none, last_read: none, home: none, is_accessed: false })
    }

    fn note_access(&mut self, variable: Variable, block: Block) -> &mut VariableData {
        let data = &mut self.variables[variable];
        data.home = data.home.expand().filter(|&home| self.dominators.dominates(home, block)).into();
        data.is_accessed = true;
        data
    }

    pub fn note_read(&mut self, variable: Variable, block: Block) {
        let data = self.note_access(variable, block);
        if data.last_write != block.into() {
            data.last_read = data.last_read.expand().max(Some(block)).into();
        }
    }

    pub fn note_write(&mut self, variable: Variable, block: Block) {
        if !self.variables[variable].is_accessed {
            self.variables[variable].home = block.into();
        }
        if std::mem::replace(&mut self.note_access(variable, block).last_write, block.into()) != block.into() {
            self.writes.push((variable, block));
        }
    }

    /// Adds the phis, and says whether there are any.
    pub fn place_phis(&mut self, func: &mut Function) -> bool {
        self.phis.reset(func.block_count(), Vec::new());
        self.writes.retain(|&(variable, _)| self.variables[variable].last_read.is_some());
        if self.writes.is_empty() {
            return false;
        }
        self.find_frontiers(func);
        self.placed.reset(func.block_count(), None.into());
        self.writes.sort_unstable();
        let mut any = false;
        for writes in self.writes.chunk_by(|ours, theirs| ours.0 == theirs.0) {
            let variable = writes[0].0;
            let VariableData { current, last_read, home, .. } = self.variables[variable];
            self.pending.extend(writes.iter().map(|&(_, block)| block));
            while let Some(block) = self.pending.pop() {
                for &join in &self.frontiers[block] {
                    let may_be_live = Some(self.earliest[join]) <= last_read.expand()
                        && home.expand().is_none_or(|home| home != join && self.dominators.dominates(home, join));
                    if may_be_live && self.placed[join] != variable.into() {
                        self.placed[join] = variable.into();
                        self.phis[join].push((variable, Builder::new(func, join).phi(join, current.ty())));
                        self.pending.push(join);
                        any = true;
                    }
                }
            }
        }
        any
    }

    fn find_frontiers(&mut self, func: &Function) {
        self.frontiers.reset(func.block_count(), SmallVec::new());
        for join in func.blocks().filter(|&block| func.preds(block).len() > 1) {
            for edge in func.preds(join) {
                let mut runner = edge.block;
                while Some(runner) != self.dominators.parent(join) && self.frontiers[runner].last() != Some(&join) {
                    self.frontiers[runner].push(join);
                    runner = self.dominators.parent(runner).unwrap_or(runner);
                }
            }
        }
        self.earliest.reset(func.block_count(), Block::ENTRY);
        let mut lowest = Block::from_u32(func.block_count() as u32);
        for block in func.blocks().rev() {
            lowest = func.succs(block).iter().map(|edge| edge.block).fold(lowest.min(block), Block::min);
            self.earliest[block] = lowest;
        }
        func.blocks().for_each(|block| self.earliest[block] = self.earliest[self.earliest[block]]);
    }

    /// Hands what the variables hold at the end of the last block to the phis after it, and enters the next.
    pub fn next_block(&mut self, func: &mut Function) -> Option<Block> {
        if let Some(&(left, _)) = self.scopes.last() {
            for index in 0..func.succs(left).len() {
                let edge = func.succs(left)[index];
                for &(variable, phi) in &self.phis[edge.block] {
                    func.sources_mut(phi)[edge.index()] = self.get(variable);
                }
            }
        }
        let block = *self.dominators.preorder().get(self.walked)?;
        self.walked += 1;
        while let Some((_, mark)) = self.scopes.pop_if(|&mut (open, _)| !self.dominators.dominates(open, block)) {
            self.undo.drain(mark..).rev().for_each(|(variable, old)| self.variables[variable].current = old);
        }
        self.scopes.push((block, self.undo.len()));
        for index in 0..self.phis[block].len() {
            let (variable, phi) = self.phis[block][index];
            self.set(variable, func.result(phi));
        }
        Some(block)
    }

    #[inline]
    pub fn get(&self, variable: Variable) -> Operand {
        self.variables[variable].current
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Operand) {
        self.undo.push((variable, std::mem::replace(&mut self.variables[variable].current, value)));
    }
}
