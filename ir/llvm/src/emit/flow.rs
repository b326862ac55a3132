//! Blocks, parameters, phis and terminators.

use super::{Emitter, Notes, Operands, Val, memory::Place};
use crate::{limits, types::Ty};
use lanec_ir::{
    BRANCH_ODDS, Base, Block, EntityRef, Error, Flags, Function, Graph, Inst, Opcode, Operand, Origin, Result,
    Signature, Type, analysis::Dominators,
};

/// The control flow of one function. The input's blocks are numbered in the input's order.
#[derive(Debug, Default)]
pub(crate) struct Flow {
    /// The targets of all of the input's blocks, and where those of each block end.
    targets: Vec<u32>,
    ends: Vec<u32>,
    /// The input's number for each of our blocks.
    order: Vec<u32>,
    /// Our block for each of the input's that is reachable.
    blocks: Vec<Option<Block>>,
    stack: Vec<(u32, usize)>,
    dominators: Dominators,
    /// No block before this one is in a cycle.
    first_header: usize,
}

impl Flow {
    pub fn clear(&mut self) {
        self.targets.clear();
        self.ends.clear();
    }

    /// Adds a target to the input's current block.
    pub fn add_target(&mut self, target: u32) {
        self.targets.push(target);
    }

    /// Goes on to the input's next block.
    pub fn end_block(&mut self) {
        self.ends.push(self.targets.len() as u32);
    }

    fn targets(&self, block: u32) -> &[u32] {
        let start = block.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.targets[start as usize..self.ends[block as usize] as usize]
    }

    /// Gives the empty `func` a block for each reachable one, in reverse post-order, and all edges.
    pub fn build(&mut self, func: &mut Function, origin: Origin) -> Result<()> {
        self.search();
        for &block in &self.order {
            self.blocks[block as usize] = Some(func.new_block());
        }
        self.first_header = self.order.len();
        for from in func.blocks() {
            for index in 0..self.targets(self.order[from.index()]).len() {
                let to = self.block(self.targets(self.order[from.index()])[index]).expect("a successor is reachable");
                func.add_edge(Graph::Linear, from, to);
                if to <= from {
                    self.first_header = self.first_header.min(to.index());
                }
            }
        }
        if self.first_header == 0 {
            return Err(Error::invalid(origin, "a branch in this function leads to its entry block"));
        }
        if self.order.len() > 1 {
            self.dominators.compute(func, Graph::Linear);
        }
        Ok(())
    }

    /// Fills `order` so that a branch's first target comes before its second.
    fn search(&mut self) {
        self.order.clear();
        self.blocks.clear();
        self.blocks.resize(self.ends.len(), None);
        self.blocks[0] = Some(Block::ENTRY);
        self.stack.push((0, self.targets(0).len()));
        while let Some((block, unvisited)) = self.stack.pop() {
            let Some(last) = unvisited.checked_sub(1) else {
                self.order.push(block);
                continue;
            };
            self.stack.push((block, last));
            let next = self.targets(block)[last];
            if self.blocks[next as usize].replace(Block::ENTRY).is_none() {
                self.stack.push((next, self.targets(next).len()));
            }
        }
        self.order.reverse();
    }

    /// How many blocks the input has.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Our block for the input's block `number`, unless nothing leads there.
    #[inline]
    pub fn block(&self, number: u32) -> Option<Block> {
        self.blocks[number as usize]
    }

    /// The input's number for `block`.
    pub fn number(&self, block: Block) -> usize {
        self.order[block.index()] as usize
    }

    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        upper == lower || self.dominators.dominates(upper, lower)
    }
}

/// The phis that stand for one of LLVM's, which follow each other in their block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phi {
    block: Block,
    first: usize,
}

/// A block that is open again, for the input of a phi.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reopened {
    terminator: Inst,
    /// The number of the first instruction that is made since.
    first_new: usize,
}

impl Reopened {
    /// Whether `new` is `old` again. A constant that takes instructions is a new value each time that it is named.
    fn repeats(self, func: &Function, old: Operand, new: Operand) -> bool {
        let (mut pairs, mut seen) = (vec![(old, new)], hashbrown::HashSet::new());
        while let Some((old, new)) = pairs.pop() {
            if old == new || !seen.insert(new) {
                continue;
            }
            let (Some(first), Some(second)) = (func.producer(old), func.producer(new)) else { return false };
            let shape = |inst| (func.opcode(inst), func.sources(inst).len());
            if second.index() < self.first_new || old.ty() != new.ty() || shape(first) != shape(second) {
                return false;
            }
            pairs.extend(func.sources(first).iter().copied().zip(func.sources(second).iter().copied()));
        }
        true
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn signature(&self) -> &'a Signature {
        &self.module[self.out.func.symbol].as_function().expect("a body belongs to a function").signature
    }

    pub fn enter(&mut self, block: Block, flow: &Flow) {
        self.out.block = block;
        self.buffers.runs_once = block.index() < flow.first_header;
    }

    /// Opens the entry block, and gives a value for each parameter of these types.
    pub fn params(&mut self, types: impl Iterator<Item = Ty>, mut define: impl FnMut(Val)) -> Result<()> {
        let params = &self.signature().params;
        let values: Operands = params.iter().map(|param| self.out.func.new_value(param.ty)).collect();
        self.out.emit(Opcode::PARAMS, &values, &[]);
        for ((index, param), &value) in (0..).zip(params).zip(&values).filter(|(_, value)| value.ty().is_pointer()) {
            self.set_place(value, Place { base: Base::of_param(index, param.flags), offset: Some(0) });
        }
        let mut values = values.into_iter();
        for ty in types {
            define(self.generate(ty, |this, ty, _| {
                let value = values.next().expect("the signature has a parameter for each leaf");
                if value.ty() == ty { value } else { this.space_cast(value, ty) }
            })?);
        }
        Ok(())
    }

    /// A phi whose inputs are all still absent.
    pub fn phi(&mut self, ty: Ty, flags: Flags) -> Result<(Val, Phi)> {
        let block = self.out.block;
        if !self.out.func[block].insts.is_empty() {
            return Err(self.invalid("a phi must stand at the start of a block other than the entry"));
        }
        let first = self.out.func[block].phis.len();
        let absent = Operands::from_elem(Operand::ABSENT, self.out.func.preds(block).len());
        let value = self.generate(ty, |this, ty, _| {
            let result = this.out.func.new_value(ty);
            let phi = this.out.func.new_inst(Opcode::PHI.with_flags(flags), &[result], &absent, this.out.origin);
            this.out.func[block].phis.push(phi);
            result
        })?;
        Ok((value, Phi { block, first }))
    }

    /// Goes to the end of the finished block `from`, where the constant that a phi takes from it is built.
    /// [`Self::set_phi_input`] closes it again.
    pub fn reopen(&mut self, from: Block) -> Reopened {
        self.out.block = from;
        let terminator = self.out.func[from].insts.pop().expect("a finished block has a terminator");
        Reopened { terminator, first_new: self.out.func.inst_bound() }
    }

    /// Makes `phi` take `value` from the block that was reopened.
    pub fn set_phi_input(&mut self, phi: Phi, value: Val, reopened: Reopened) -> Result<()> {
        self.out.keep(reopened.terminator);
        let index = self.out.func.pred_index(Graph::Linear, self.out.block, phi.block);
        let index = index.ok_or_else(|| self.invalid("this phi names a block that does not lead to it"))?;
        for (position, leaf) in self.leaves(value).into_iter().enumerate() {
            let inst = self.out.func[phi.block].phis[phi.first + position];
            let earlier = std::mem::replace(&mut self.out.func.sources_mut(inst)[index], leaf);
            if !earlier.is_absent() && earlier != leaf && !reopened.repeats(self.out.func, earlier, leaf) {
                return Err(self.invalid("this phi has different values for one block"));
            }
        }
        Ok(())
    }

    /// Checks that every phi has all of its inputs.
    pub fn finish(&self) -> Result<()> {
        let func = &*self.out.func;
        let mut phis = func.blocks().flat_map(|block| &func[block].phis);
        match phis.find(|&&phi| func.sources(phi).iter().any(|source| source.is_absent())) {
            Some(&phi) => Err(Error::invalid(func.origin(phi), "this phi lacks a value for a block that leads to it")),
            None => Ok(()),
        }
    }

    /// Passes what a latch says of its loop on to the header.
    fn hint(&mut self, targets: &[Block], notes: Notes) {
        if let Some(&header) = targets.iter().filter(|&&target| target <= self.out.block).max() {
            self.out.func[header].hints |= notes.hints;
        }
    }

    pub fn jump(&mut self, target: Block, notes: Notes) {
        self.hint(&[target], notes);
        self.out.emit(Opcode::JUMP, &[], &[Operand::block(target)]);
    }

    pub fn branch(&mut self, condition: Operand, targets: [Block; 2], notes: Notes) -> Result<()> {
        if condition.ty() != Type::I1 {
            return Err(self.mismatch(Ty::Plain(Type::I1), Ty::Plain(condition.ty())));
        }
        if targets[0] == targets[1] {
            self.jump(targets[0], notes);
            return Ok(());
        }
        self.hint(&targets, notes);
        let head = Opcode::BRANCH.with_aux(BRANCH_ODDS.set(0, notes.odds.into()));
        self.out.emit(head, &[], &[condition, Operand::block(targets[0]), Operand::block(targets[1])]);
        Ok(())
    }

    /// `sources` are those of [`Opcode::SWITCH`].
    pub fn switch(&mut self, sources: &[Operand]) -> Result<()> {
        let ty = sources[0].ty();
        if !ty.is_int() || ty.is_vector() {
            return Err(self.invalid("type mismatch: a switch takes an integer"));
        }
        if sources.len() / 2 > limits::CASES {
            return Err(Error::limit(self.out.origin, format!("a switch may have at most {} cases", limits::CASES)));
        }
        let mut numbers = Vec::with_capacity(sources.len() / 2);
        for case in sources[2..].iter().step_by(2) {
            if case.ty() != ty {
                return Err(self.mismatch(Ty::Plain(ty), Ty::Plain(case.ty())));
            }
            numbers.push(
                case.as_const().ok_or_else(|| self.unsupported("a case must be a constant of 64 bits or fewer"))?,
            );
        }
        numbers.sort_unstable();
        if numbers.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(self.invalid("this switch has two cases for one value"));
        }
        self.out.emit(Opcode::SWITCH, &[], sources);
        Ok(())
    }

    /// What stands for the address of the input's block `number`. It is never null.
    pub fn block_address(ty: Type, number: u32) -> Operand {
        Operand::constant(ty, u64::from(number) + 1)
    }

    /// An `indirectbr`, as a switch over the numbers that stand for its targets.
    pub fn indirect_branch(&mut self, address: Operand, mut targets: Vec<Block>, flow: &Flow) -> Result<()> {
        let bits = self.reinterpret(address, address.ty().as_int());
        targets.sort_unstable();
        targets.dedup();
        let Some(default) = targets.pop() else {
            self.out.emit(Opcode::UNREACHABLE, &[], &[]);
            return Ok(());
        };
        let case = |block| [Self::block_address(bits.ty(), flow.number(block) as u32), Operand::block(block)];
        let sources: Operands =
            [bits, Operand::block(default)].into_iter().chain(targets.into_iter().flat_map(case)).collect();
        self.switch(&sources)
    }

    pub fn ret(&mut self, value: Val) -> Result<()> {
        let leaves = self.leaves(value);
        if !leaves.iter().map(|leaf| leaf.ty()).eq(self.signature().results.iter().map(|result| result.ty)) {
            let found = self.types.name(value.ty());
            return Err(self.invalid(format!("type mismatch: this function does not return `{found}`")));
        }
        self.out.emit(Opcode::RETURN, &[], &leaves);
        Ok(())
    }
}
