//! Writing the spiller's decisions into the function.

use super::{
    homes::Homes,
    joins::{BusyEdge, Chore, Incoming, Joins},
    names::{Name, Names, Source},
    remake::{is_remade, remake},
    residency::Residency,
};
use crate::{
    Target,
    edges::{self, EdgeWriter},
    file::RegisterFile,
    slots::new_slot,
};
use lanec_ir::{EntityRef, Error, Function, Graph, Inst, Opcode, Operand, Origin, Result, Value};
use smallvec::SmallVec;

pub(super) struct Rewriter<'a> {
    pub func: &'a mut Function,
    pub target: &'a dyn Target,
    pub file: &'a RegisterFile,
    pub bank: usize,
    pub graph: Graph,
    pub homes: &'a Homes,
    /// The instructions that have been made and not yet placed.
    pub code: Vec<Inst>,
    pub origin: Origin,
}

/// A move from slot to slot, or of a register or constant into a slot.
#[derive(Clone, Copy)]
struct Store {
    slot: Operand,
    from: Operand,
}

impl Rewriter<'_> {
    pub fn run(&mut self, residency: &mut Residency, joins: &Joins, writer: &mut EdgeWriter) -> Result<()> {
        let names = &mut residency.names;
        for &(inst, index, name) in &residency.reads {
            let value = names.realise(self.func, name);
            let source = &mut self.func.sources_mut(inst)[index as usize];
            *source = source.with_value(value);
        }
        self.add_phis(names);
        self.edit_blocks(residency)?;
        writer.reset();
        joins.edges.iter().try_for_each(|edge| self.edit_edge(&mut residency.names, joins, edge, writer))?;
        self.drop_unused(&residency.names, joins);
        writer.finish(self.func);
        Ok(())
    }

    fn operand(&mut self, names: &mut Names, name: Name) -> Operand {
        let value = names.realise(self.func, name);
        self.func.operand(value)
    }

    fn emit(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        self.code.push(self.func.new_inst(opcode, results, sources, self.origin));
    }

    /// Whether a value like `operand` reaches `slot` through a register of another bank.
    fn goes_through(&self, slot: Operand, operand: Operand) -> bool {
        operand.is_value() && self.file.class(slot.ty()).bank != self.file.class(operand.ty()).bank
    }

    fn store(&mut self, Store { slot, mut from }: Store) {
        if self.goes_through(slot, from) {
            let carrier = self.func.new_value(slot.ty());
            self.emit(Opcode::COPY, &[carrier], &[std::mem::replace(&mut from, carrier)]);
        }
        self.emit(Opcode::SPILL, &[], &[slot, from]);
    }

    fn reload(&mut self, names: &mut Names, name: Name, slot: Operand) {
        let (value, fresh) = (names.all[name].value, names.realise(self.func, name));
        let result = self.func.operand(fresh);
        if is_remade(self.func, value) {
            self.code.push(remake(self.func, value, fresh, self.origin));
        } else if self.goes_through(slot, result) {
            let carrier = self.func.new_value(slot.ty());
            self.emit(Opcode::RELOAD, &[carrier], &[slot]);
            self.emit(Opcode::COPY, &[result], &[carrier]);
        } else {
            self.emit(Opcode::RELOAD, &[result], &[slot]);
        }
    }

    fn spill_if_late(&mut self, names: &mut Names, name: Name) {
        let value = names.all[name].value;
        if self.homes.is_stored_late(value) {
            let from = self.operand(names, name);
            self.store(Store { slot: self.homes.of[value].slot, from });
        }
    }

    fn add_phis(&mut self, names: &mut Names) {
        for merge in names.used_merges() {
            let Source::Merge { block, count, .. } = names.all[merge].source else { continue };
            let sources: SmallVec<[Operand; 4]> =
                (0..count as usize).map(|index| self.operand(names, names.inputs(merge)[index])).collect();
            let (result, origin) = (self.operand(names, merge), self.func.origin(self.func[block].insts[0]));
            let phi = self.func.new_inst(Opcode::PHI, &[result], &sources, origin);
            self.func[block].phis.push(phi);
        }
    }

    fn edit_blocks(&mut self, residency: &mut Residency) -> Result<()> {
        let (mut stores, mut edits) = (self.homes.early_stores.iter().peekable(), residency.edits.iter().peekable());
        let (names, mut additions) = (&mut residency.names, Vec::new());
        for block in self.func.blocks() {
            loop {
                let next_edit = edits.peek().filter(|edit| edit.block == block).map(|edit| edit.index);
                let store = stores.next_if(|store| store.0 == block && next_edit.is_none_or(|index| store.1 <= index));
                let Some(index) = store.map(|store| store.1).or(next_edit).map(|index| index as usize) else { break };
                self.origin = self.func.origin(self.func[block].insts[index]);
                if let Some(&(_, _, value)) = store {
                    self.store(Store { slot: self.homes.of[value].slot, from: self.func.operand(value) });
                } else if let Some(edit) = edits.next() {
                    match names.all[edit.name] {
                        data if edit.is_reload && data.is_used => {
                            self.reload(names, edit.name, self.homes.of[data.value].slot)
                        }
                        _ if edit.is_reload => {}
                        _ => self.spill_if_late(names, edit.name),
                    }
                }
                additions.extend(self.code.drain(..).map(|inst| (block, index, inst)));
            }
            if additions.last().is_some_and(|last| last.1 > self.func.terminators_start(block)) {
                return Err(Error::unsupported(self.origin, "a spill or reload is needed between two terminators"));
            }
            edges::insert_all(self.func, &additions);
            additions.clear();
        }
        Ok(())
    }

    /// Spills come first, so that there is room for the reloads. The stores to phis' slots go between.
    fn edit_edge(&mut self, names: &mut Names, joins: &Joins, edge: &BusyEdge, writer: &mut EdgeWriter) -> Result<()> {
        self.origin = self.func.origin(self.func.terminator(edge.from));
        let (mut stores, mut reloads) = (Vec::new(), SmallVec::<[(Name, Operand); 8]>::new());
        for &chore in &joins.chores[edge.chores.clone()] {
            match chore {
                Chore::Spill(name) => self.spill_if_late(names, name),
                Chore::Reload(name) if names.all[name].is_used => {
                    reloads.push((name, self.homes.of[names.all[name].value].slot))
                }
                Chore::Reload(_) => {}
                Chore::Store { phi, from } => {
                    let from = match from {
                        Incoming::Register(name, _) => self.operand(names, name),
                        Incoming::Memory(value) => self.homes.of[value].slot,
                        Incoming::Constant(constant) => constant,
                    };
                    let slot = self.homes.of[phi].slot;
                    stores.extend((from.as_slot() != slot.as_slot()).then_some(Store { slot, from }));
                }
            }
        }
        let (only_spills, has_stores) = (stores.is_empty() && reloads.is_empty(), !stores.is_empty());
        let loaded: u32 =
            reloads.iter().map(|&(name, _)| self.file.class_of(self.func, names.all[name].value).weight).sum();
        if !stores.is_empty() {
            self.order_stores(stores, &mut reloads);
        }
        reloads.into_iter().for_each(|(name, slot)| self.reload(names, name, slot));
        self.place(edge, only_spills, !has_stores && loaded <= edge.room, writer)
    }

    fn place(
        &mut self,
        &BusyEdge { from, to, .. }: &BusyEdge,
        only_spills: bool,
        is_harmless: bool,
        writer: &mut EdgeWriter,
    ) -> Result<()> {
        let (file, bank, graph) = (self.file, self.bank, self.graph);
        let disturbs =
            |operand: Operand, is_result: bool| file.value_in(bank, operand).is_some() && (is_result || !only_spills);
        // Before the branch the code runs more often, but needs no block of its own. A logical one is costly.
        let is_cheaper = edges::is_cheaper_hoisted(self.func, graph, from, to, self.code.len());
        let is_hoisted = (is_harmless && is_cheaper || only_spills && graph == Graph::Logical)
            && edges::try_bottom(self.func, self.target, graph, from, &self.code, disturbs);
        if !is_hoisted && !self.code.is_empty() {
            writer.place(self.func, self.target, (graph, from, to), &self.code, disturbs)?;
        }
        self.code.clear();
        Ok(())
    }

    /// Emits stores that happen at once, each after all that read its slot. Cycles, and reloads from a slot
    /// that is overwritten, go through new slots.
    fn order_stores(&mut self, mut stores: Vec<Store>, reloads: &mut [(Name, Operand)]) {
        stores.sort_by_key(|store| store.slot.as_slot());
        let writer = |stores: &[Store], from: Operand| {
            from.as_slot().and_then(|slot| stores.binary_search_by_key(&Some(slot), |store| store.slot.as_slot()).ok())
        };
        for (_, slot) in reloads.iter_mut().filter(|reload| writer(&stores, reload.1).is_some()) {
            *slot = self.set_aside(*slot);
        }
        let mut readers = vec![0_u32; stores.len()];
        stores.iter().filter_map(|store| writer(&stores, store.from)).for_each(|index| readers[index] += 1);
        let mut is_done = vec![false; stores.len()];
        for breaks_cycles in [false, true] {
            for first in 0..stores.len() {
                let mut next = Some(first);
                if breaks_cycles && !is_done[first] {
                    next = writer(&stores, stores[first].from);
                    next.into_iter().for_each(|index| readers[index] -= 1);
                    stores[first].from = self.set_aside(stores[first].from);
                }
                while let Some(index) = next.filter(|&index| readers[index] == 0 && !is_done[index]) {
                    is_done[index] = true;
                    self.store(stores[index]);
                    next = writer(&stores, stores[index].from);
                    next.into_iter().for_each(|index| readers[index] -= 1);
                }
            }
        }
    }

    fn set_aside(&mut self, from: Operand) -> Operand {
        let slot = new_slot(self.func, from.ty());
        self.store(Store { slot, from });
        slot
    }

    /// Drops the phis that live in memory, and definitions whose every use has one of its own now.
    fn drop_unused(&mut self, names: &Names, joins: &Joins) {
        let mut is_dropped = vec![false; self.func.inst_bound()];
        let is_needless = |value: Value| is_remade(self.func, value) && !self.homes.of[value].needs_slot;
        let unused =
            names.all.values().filter(|data| data.source == Source::Definition && !data.is_used).map(|data| data.value);
        let dropped = unused.filter(|&value| is_needless(value)).chain(joins.spilled_phis.iter().copied());
        dropped.filter_map(|value| self.func.definition(value)).for_each(|inst| is_dropped[inst.index()] = true);
        for block in self.func.blocks() {
            self.func[block].phis.retain(|phi| !is_dropped[phi.index()]);
            self.func[block].insts.retain(|inst| !is_dropped[inst.index()]);
        }
    }
}
