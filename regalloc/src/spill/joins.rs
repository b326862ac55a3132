//! What each edge into a join must do so that the values are where that block expects them.

use super::{
    distances::Scope,
    names::{Name, Names, Source},
    remake::{constant_of, is_remade},
    residency::{Residency, Resident},
};
use lanec_ir::{Block, EntityRef, Function, Operand, Table, Value};
use std::ops::Range;

/// What a phi that lives in memory takes along one edge.
#[derive(Clone, Copy, Debug)]
pub(super) enum Incoming {
    /// A name, and whether its value is in its own slot too.
    Register(Name, bool),
    Memory(Value),
    Constant(Operand),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Chore {
    Spill(Name),
    Store { phi: Value, from: Incoming },
    Reload(Name),
}

#[derive(Clone, Debug)]
pub(super) struct BusyEdge {
    pub from: Block,
    pub to: Block,
    pub chores: Range<usize>,
    /// The units that are free at the end of `from`.
    pub room: u32,
}

#[derive(Debug, Default)]
pub(super) struct Joins {
    pub edges: Vec<BusyEdge>,
    pub chores: Vec<Chore>,
    /// The phis that live in memory.
    pub spilled_phis: Vec<Value>,
    /// For the block at hand, the values that are in registers at its top, and whether they count as saved.
    expected: Table<Value, Option<bool>>,
    /// For the edge at hand, the values that are in registers, and whether they are saved.
    held: Table<Value, Option<(Name, bool)>>,
}

impl Joins {
    pub fn link(&mut self, scope: Scope<'_>, residency: &mut Residency) {
        self.edges.clear();
        self.chores.clear();
        self.spilled_phis.clear();
        self.expected.reset(scope.func.value_bound(), None);
        self.held.reset(scope.func.value_bound(), None);
        for to in scope.func.blocks().filter(|&to| scope.func.preds_in(scope.graph, to).len() > 1) {
            residency.at_top(to).iter().for_each(|each| self.expected[each.value] = Some(each.is_saved));
            let phis = residency.distances.phis(to).iter().map(|entry| entry.value);
            self.spilled_phis.extend(phis.filter(|&phi| self.expected[phi].is_none()));
            for (index, edge) in scope.func.preds_in(scope.graph, to).iter().enumerate() {
                self.link_edge(scope, residency, edge.block, to, index);
            }
            residency.at_top(to).iter().for_each(|each| self.expected[each.value] = None);
        }
    }

    fn link_edge(&mut self, scope: Scope<'_>, residency: &mut Residency, from: Block, to: Block, index: usize) {
        let (first, first_reload, mut room) = (self.chores.len(), residency.names.all.len(), residency.limit);
        for resident in residency.at_bottom(from) {
            self.held[resident.value] = Some((resident.name, resident.is_saved));
            room = room.saturating_sub(resident.weight.into());
            let must_be_saved = || {
                self.expected[resident.value].unwrap_or(true) && scope.survey.liveness.is_live_in(to, resident.value)
            };
            if !resident.is_saved && must_be_saved() {
                self.chores.push(Chore::Spill(resident.name));
            }
        }
        for position in 0..residency.at_top(to).len() {
            let Resident { value, name, .. } = residency.at_top(to)[position];
            if residency.names.all[name].source != Source::Definition {
                let input = self.name_on_edge(&mut residency.names, value);
                residency.names.set_input(name, index, input);
            }
        }
        for position in 0..residency.distances.phis(to).len() {
            let entry = residency.distances.phis(to)[position];
            let Some(phi) = entry.phi.map(|phi| scope.func[to].phis[phi as usize]) else { continue };
            match scope.func.sources(phi)[index] {
                source if self.expected[entry.value].is_none() => {
                    self.store(scope.func, first_reload, entry.value, source)
                }
                source => {
                    let name = source.as_value().map(|value| self.name_on_edge(&mut residency.names, value));
                    residency.reads.extend(name.map(|name| (phi, index as u32, name)));
                }
            }
        }
        residency.at_bottom(from).iter().for_each(|resident| self.held[resident.value] = None);
        for chore in &self.chores[first..] {
            if let &Chore::Reload(name) = chore {
                self.held[residency.names.all[name].value] = None;
            }
        }
        let chores = first..self.chores.len();
        self.edges.extend((!chores.is_empty()).then_some(BusyEdge { from, to, chores, room }));
    }

    /// Notes that `phi`, which lives in memory, takes `source` along the edge.
    fn store(&mut self, func: &Function, first_reload: usize, phi: Value, source: Operand) {
        let from = source.as_value().map_or(Incoming::Constant(source), |value| {
            // The stores come before the edge's own reloads.
            match (self.held[value].filter(|held| held.0.index() < first_reload), constant_of(func, value)) {
                (Some((name, is_saved)), _) => Incoming::Register(name, is_saved && !is_remade(func, value)),
                (None, Some(constant)) => Incoming::Constant(constant),
                (None, None) => Incoming::Memory(value),
            }
        });
        if !matches!(from, Incoming::Constant(constant) if constant.is_undef()) {
            self.chores.push(Chore::Store { phi, from });
        }
    }

    /// The name that `value` has in a register at the end of the edge.
    #[inline]
    fn name_on_edge(&mut self, names: &mut Names, value: Value) -> Name {
        let reload = || {
            let name = names.add(value, Source::Reload);
            self.chores.push(Chore::Reload(name));
            (name, true)
        };
        self.held[value].get_or_insert_with(reload).0
    }
}
