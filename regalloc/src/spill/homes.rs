//! Which values need a slot, where they are stored, and which slots they share (R24).

use super::{
    SIZE_WEIGHT,
    distances::Scope,
    joins::{Chore, Incoming, Joins},
    names::Source,
    remake::is_remade,
    residency::Residency,
};
use crate::{
    Target, edges,
    file::class_id,
    pieces::Overlay,
    slots::new_slot,
    survey::{Position, Survey},
    webs::Webs,
};
use lanec_ir::{Block, CallFlags, Effects, EntityRef, Function, Operand, Table, Type, Value};
use std::{cmp::Reverse, collections::BinaryHeap};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Home {
    pub needs_slot: bool,
    /// Whether one store right after its definition takes the place of all others.
    pub is_stored_early: bool,
    pub is_spilled_phi: bool,
    /// How often it would be stored if that were done only where it is evicted.
    late_stores: f32,
    pub slot: Operand,
}

#[derive(Debug, Default)]
pub(super) struct Homes {
    pub of: Table<Value, Home>,
    /// The values that are stored early, each with its block and the index before which the store goes.
    pub early_stores: Vec<(Block, u32, Value)>,
    /// Not where a call may return a second time, and find its slots as it left them.
    shares_slots: bool,
    webs: Webs,
    blocks: Table<Value, Block>,
}

impl Homes {
    /// Finds the values that need slots, and marks all names that are read.
    pub fn decide(&mut self, scope: Scope<'_>, target: &dyn Target, residency: &mut Residency, joins: &mut Joins) {
        let Scope { func, graph, .. } = scope;
        self.of.reset(func.value_bound(), Home::default());
        joins
            .spilled_phis
            .iter()
            .for_each(|&phi| self.of[phi] = Home { needs_slot: true, is_spilled_phi: true, ..Home::default() });
        self.join_phis(scope, residency, joins);
        let names = &mut residency.names;
        names.simplify();
        residency.reads.iter().for_each(|read| names.mark_used(read.2));
        for chore in &joins.chores {
            if let &Chore::Store { from: Incoming::Register(name, _), .. } = chore {
                names.mark_used(name);
            }
        }
        for data in names.all.values().filter(|data| data.is_used && data.source == Source::Reload) {
            self.of[data.value].needs_slot |= !is_remade(func, data.value);
        }
        for edit in residency.edits.iter().filter(|edit| !edit.is_reload) {
            self.of[names.all[edit.name].value].late_stores += func[edit.block].frequency + SIZE_WEIGHT;
        }
        for edge in &joins.edges {
            for chore in &joins.chores[edge.chores.clone()] {
                if let &Chore::Spill(name) = chore {
                    self.of[names.all[name].value].late_stores +=
                        edges::frequency(func, graph, edge.from, edge.to) + SIZE_WEIGHT;
                }
            }
        }
        self.place_early_stores(scope, target);
        let in_blocks = residency.edits.iter().filter(|edit| !edit.is_reload).map(|edit| edit.name);
        let on_edges =
            joins.chores.iter().filter_map(|chore| if let &Chore::Spill(name) = chore { Some(name) } else { None });
        for name in in_blocks.chain(on_edges) {
            if self.is_stored_late(names.all[name].value) {
                names.mark_used(name);
            }
        }
    }

    pub fn is_stored_late(&self, value: Value) -> bool {
        self.of[value].needs_slot && !self.of[value].is_stored_early
    }

    /// Lets phis in memory share slots with their sources. Storing such a source is then a plain spill.
    fn join_phis(&mut self, Scope { func, survey, graph, .. }: Scope<'_>, residency: &Residency, joins: &mut Joins) {
        self.webs.reset(func);
        self.shares_slots = !func.calls.values().any(|site| site.flags.contains(CallFlags::RETURNS_TWICE));
        let mut stores = Vec::new();
        for edge in &joins.edges {
            let frequency = edges::frequency(func, graph, edge.from, edge.to);
            stores.extend(
                edge.chores
                    .clone()
                    .filter(|&index| matches!(joins.chores[index], Chore::Store { .. }))
                    .map(|index| (frequency, index)),
            );
        }
        stores.sort_by_key(|store| Reverse(store.0.to_bits()));
        for (frequency, index) in stores {
            let Chore::Store { phi, from } = joins.chores[index] else { continue };
            let source = match from {
                Incoming::Register(name, _) => residency.names.all[name].value,
                Incoming::Memory(value) => value,
                Incoming::Constant(_) => continue,
            };
            let copy = Overlay { result: phi, source, into: 0, from: 0, size: survey.file.class_of(func, phi).size };
            let is_shared =
                self.shares_slots && !is_remade(func, source) && self.webs.join(func, survey, copy, frequency);
            joins.chores[index] = match from {
                Incoming::Register(..) if !is_shared => continue,
                Incoming::Register(name, false) => Chore::Spill(name),
                _ => Chore::Store { phi, from: Incoming::Memory(source) },
            };
            self.of[source].needs_slot = true;
        }
    }

    fn place_early_stores(&mut self, Scope { func, graph, .. }: Scope<'_>, target: &dyn Target) {
        self.early_stores.clear();
        func.find_value_blocks(&mut self.blocks);
        let mut has_stores = Table::filled(func.block_count(), false);
        for value in (0..func.value_bound()).map(Value::new) {
            let home = &mut self.of[value];
            if home.needs_slot && !home.is_spilled_phi {
                let is_terminator = |inst| func.info(inst).effects.contains(Effects::TERMINATOR);
                let is_cheaper = func[self.blocks[value]].frequency + SIZE_WEIGHT <= home.late_stores;
                home.is_stored_early =
                    is_remade(func, value) || is_cheaper && !func.definition(value).is_some_and(is_terminator);
                has_stores[self.blocks[value]] |= home.is_stored_early;
            }
        }
        for block in func.blocks().filter(|&block| has_stores[block]) {
            let top = edges::top(func, target, graph, block) as u32;
            let phis = func[block].phis.iter().map(|&phi| (top, phi));
            for (index, inst) in phis.chain((1..).zip(func[block].insts.iter().copied())) {
                let values = func.result_values(inst);
                let stored = values.filter(|&value| self.of[value].is_stored_early);
                self.early_stores.extend(stored.map(|value| (block, index.max(top), value)));
            }
        }
    }

    /// Gives each value that needs one a slot. Those whose lives do not overlap share.
    pub fn assign_slots(&mut self, func: &mut Function, survey: &Survey, target: &dyn Target) {
        let mut lives: Vec<(Position, Position, Value)> = Vec::new();
        for value in (0..self.of.rows().len()).map(Value::new).filter(|&value| self.of[value].needs_slot) {
            let single = [value];
            let members = self.webs.of(value).map_or(&single[..], |web| &web.members);
            if members[0] == value {
                let spans = members.iter().flat_map(|&member| survey.spans(member));
                let (start, end) =
                    spans.fold((Position::MAX, 0), |(start, end), span| (start.min(span.start), end.max(span.end)));
                lives.push((start, end, value));
            }
        }
        lives.sort_unstable();
        let mut slots: Vec<Operand> = Vec::new();
        let mut by_size: Vec<BinaryHeap<Reverse<(Position, usize)>>> = Vec::new();
        for (start, end, value) in lives {
            let class = class_id(func.value_type(value));
            let ty = Type::of_class(target.spills_through(class).unwrap_or(class));
            let size = usize::from(survey.file.class(ty).size);
            by_size.resize_with(by_size.len().max(size + 1), BinaryHeap::new);
            let is_free = self.shares_slots && by_size[size].peek().is_some_and(|&Reverse((end, _))| end <= start);
            let index = is_free.then(|| by_size[size].pop()).flatten().map_or(slots.len(), |Reverse((_, index))| index);
            if index == slots.len() {
                slots.push(new_slot(func, ty));
            }
            by_size[size].push(Reverse((end, index)));
            for &member in self.webs.of(value).map_or(&[value][..], |web| &web.members) {
                self.of[member].slot = slots[index].with_ty(ty);
            }
        }
    }
}
