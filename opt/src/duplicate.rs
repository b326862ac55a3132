//! Copying blocks, and restoring SSA form afterwards.

use crate::ssa::{SsaBuilder, Variable};
use lanec_ir::{AuxKind, Block, EntityRef, Function, Graph, Inst, Operand, Table, Value};
use smallvec::SmallVec;

/// Copies the instructions of regions of a function, any number of times each.
///
/// A value that is used outside its region then has several definitions. [`finish`](Self::finish) gives each use
/// the one that reaches it.
#[derive(Debug, Default)]
pub(crate) struct Duplicator {
    /// Whether each value is used outside its region.
    escapes: Table<Value, bool>,
    /// The latest copy of each value of the current region.
    copies: Table<Value, Operand>,
    copied: Vec<Value>,
    /// Each escaping value, and a copy of it.
    rivals: Vec<(Value, Operand)>,
    variables: Table<Value, Option<Variable>>,
    ssa: SsaBuilder,
}

impl Duplicator {
    /// Gets ready to copy regions. `region` names that of each block, and `homes` holds the block of each value.
    pub fn start<R: PartialEq>(&mut self, func: &Function, homes: &Table<Value, Block>, region: impl Fn(Block) -> R) {
        self.escapes.reset(func.value_bound(), false);
        self.copies.reset(func.value_bound(), Operand::ABSENT);
        self.copied.clear();
        self.rivals.clear();
        for block in func.blocks() {
            for value in uses_in(func, block) {
                self.escapes[value] |= homes[value] != block && region(homes[value]) != region(block);
            }
        }
    }

    /// Forgets the copies of the region that is done.
    pub fn end_region(&mut self) {
        self.copied.drain(..).for_each(|value| self.copies[value] = Operand::ABSENT);
    }

    /// The latest copy of `operand`, or itself.
    #[inline]
    pub fn mapped(&self, operand: Operand) -> Operand {
        let copy = operand.as_value().and_then(|value| self.copies.get(value));
        copy.copied().filter(|copy| !copy.is_absent()).unwrap_or(operand)
    }

    /// A copy of `inst`, in no block yet, that reads the latest copies of its sources.
    pub fn copy(&mut self, func: &mut Function, inst: Inst) -> Inst {
        let sources: SmallVec<[Operand; 4]> = func.sources(inst).iter().map(|&source| self.mapped(source)).collect();
        self.copy_with(func, inst, &sources)
    }

    /// A copy of `inst`, in no block yet, with other sources.
    pub fn copy_with(&mut self, func: &mut Function, inst: Inst, sources: &[Operand]) -> Inst {
        let mut results = SmallVec::<[Operand; 2]>::from_slice(func.results(inst));
        for result in &mut results {
            let original = std::mem::replace(result, func.new_value(result.ty()));
            let Some(value) = original.as_value() else { continue };
            self.copies[value] = *result;
            self.copied.push(value);
            if self.escapes[value] {
                self.rivals.push((value, *result));
            }
        }
        let mut head = func[inst].head();
        match func.info(inst).aux {
            AuxKind::Call => head.aux = func.calls.push(func[func[inst].call()].clone()).as_u32(),
            AuxKind::Access | AuxKind::AccessPair => {
                head.aux = func.accesses.next_key().as_u32();
                func.accesses.extend(SmallVec::<[_; 2]>::from_slice(func.accesses_of(inst)));
            }
            _ => {}
        }
        func.new_inst(head, &results, sources, func.origin(inst))
    }

    /// Adds an edge from `copy` to `to`, along which phis take the latest copies of what they take from `original`.
    pub fn copy_edge(&self, func: &mut Function, original: Block, copy: Block, to: Block) {
        let theirs = func.pred_index(Graph::Linear, original, to).expect("the original has this edge");
        let ours = func.add_edge(Graph::Linear, copy, to);
        for index in 0..func[to].phis.len() {
            let sources = func.sources_mut(func[to].phis[index]);
            sources[ours] = self.mapped(sources[theirs]);
        }
    }

    /// Sorts the blocks, and makes each use of a copied value read the definition that reaches it.
    pub fn finish(&mut self, func: &mut Function) {
        func.sort_blocks();
        if self.rivals.is_empty() {
            return;
        }
        self.ssa.start(func);
        self.variables.reset(func.value_bound(), None);
        for &(original, copy) in &self.rivals {
            let variable = *self.variables[original].get_or_insert_with(|| self.ssa.declare(copy.ty()));
            copy.as_value().into_iter().for_each(|copy| self.variables[copy] = Some(variable));
        }
        for block in func.blocks() {
            self.note_accesses(func, block);
        }
        self.ssa.place_phis(func);
        while let Some(block) = self.ssa.next_block(func) {
            self.rename(func, block);
        }
    }

    /// The variable that a use of `operand` reads. A use of a copy is right as it stands.
    #[inline]
    fn read_by(&self, operand: Operand) -> Option<Variable> {
        self.written_by(operand)
            .filter(|_| operand.as_value().is_some_and(|value| value.index() < self.escapes.rows().len()))
    }

    #[inline]
    fn written_by(&self, result: Operand) -> Option<Variable> {
        *self.variables.get(result.as_value()?)?
    }

    fn note_accesses(&mut self, func: &Function, block: Block) {
        for (position, inst) in func[block].phis_and_insts().enumerate() {
            for &source in func.sources(inst).iter().filter(|_| position >= func[block].phis.len()) {
                self.read_by(source).into_iter().for_each(|variable| self.ssa.note_read(variable, block));
            }
            for &result in func.results(inst) {
                self.written_by(result).into_iter().for_each(|variable| self.ssa.note_write(variable, block));
            }
        }
        for source in handed_on(func, block) {
            self.read_by(source).into_iter().for_each(|variable| self.ssa.note_read(variable, block));
        }
    }

    fn rename(&mut self, func: &mut Function, block: Block) {
        let phi_count = func[block].phis.len();
        for position in 0..phi_count + func[block].insts.len() {
            let inst =
                position.checked_sub(phi_count).map_or_else(|| func[block].phis[position], |at| func[block].insts[at]);
            if position >= phi_count {
                func.sources_mut(inst).iter_mut().for_each(|source| self.update(source));
            }
            for &result in func.results(inst) {
                self.written_by(result).into_iter().for_each(|variable| self.ssa.set(variable, result));
            }
        }
        for index in 0..func.succs(block).len() {
            let edge = func.succs(block)[index];
            for position in 0..func[edge.block].phis.len() {
                self.update(&mut func.sources_mut(func[edge.block].phis[position])[edge.index()]);
            }
        }
    }

    #[inline]
    fn update(&self, source: &mut Operand) {
        if let Some(variable) = self.read_by(*source) {
            *source = self.ssa.get(variable);
        }
    }
}

/// What the phis after `block` take from it.
pub(crate) fn handed_on(func: &Function, block: Block) -> impl Iterator<Item = Operand> {
    func.succs(block).iter().flat_map(|edge| func[edge.block].phis.iter().map(|&phi| func.sources(phi)[edge.index()]))
}

/// The values that are used in `block`, where a phi uses each source at the end of its predecessor.
fn uses_in(func: &Function, block: Block) -> impl Iterator<Item = Value> {
    let sources = func[block].insts.iter().flat_map(|&inst| func.sources(inst)).copied();
    sources.chain(handed_on(func, block)).filter_map(Operand::as_value)
}
