//! What each edge into a join must do so that the values are where that block expects them.

use super::{
    distances::Scope,
    names::{Name, Source},
    remake::{constant_of, is_remade},
    residency::Residency,
};
use lanec_ir::{Block, Operand, Table, Value};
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
}

#[derive(Debug, Default)]
pub(super) struct Joins {
    pub edges: Vec<BusyEdge>,
    pub chores: Vec<Chore>,
    /// The phis that live in memory.
    pub spilled_phis: Vec<Value>,
    /// For the block at hand, the values that are in registers at its top.
    expected: Table<Value, Option<(Name, bool)>>,
    /// For the edge at hand, the values that it reloads.
    reloaded: Table<Value, Option<Name>>,
}

impl Joins {
    pub fn link(&mut self, scope: Scope<'_>, residency: &mut Residency) {
        self.edges.clear();
        self.chores.clear();
        self.spilled_phis.clear();
        self.expected.reset(scope.func.value_bound(), None);
        self.reloaded.reset(scope.func.value_bound(), None);
        for to in scope.func.blocks().filter(|&to| scope.func.preds_in(scope.graph, to).len() > 1) {
            residency.at_top(to).iter().for_each(|each| self.expected[each.value] = Some((each.name, each.is_saved)));
            let phis =
                residency.distances.entries(to).iter().filter(|entry| entry.phi.is_some()).map(|entry| entry.value);
            self.spilled_phis.extend(phis.filter(|&phi| self.expected[phi].is_none()));
            for (index, edge) in scope.func.preds_in(scope.graph, to).iter().enumerate() {
                let first = self.chores.len();
                residency.look_at_bottom(edge.block);
                self.link_edge(scope, residency, to, index);
                for chore in &self.chores[first..] {
                    if let &Chore::Reload(name) = chore {
                        self.reloaded[residency.names.all[name].value] = None;
                    }
                }
                let chores = first..self.chores.len();
                self.edges.extend((!chores.is_empty()).then_some(BusyEdge { from: edge.block, to, chores }));
            }
            residency.at_top(to).iter().for_each(|each| self.expected[each.value] = None);
        }
    }

    fn link_edge(&mut self, Scope { func, .. }: Scope<'_>, residency: &mut Residency, to: Block, index: usize) {
        for position in 0..residency.distances.entries(to).len() {
            let entry = residency.distances.entries(to)[position];
            let expected = self.expected[entry.value];
            let Some(phi) = entry.phi.map(|phi| func[to].phis[phi as usize]) else {
                let unsaved = residency.resident(entry.value).filter(|resident| !resident.is_saved);
                if expected.is_none_or(|(_, is_saved)| is_saved) {
                    self.chores.extend(unsaved.map(|resident| Chore::Spill(resident.name)));
                }
                if let Some((merge, _)) = expected {
                    let input = self.name_on_edge(residency, entry.value);
                    residency.names.set_input(merge, index, input);
                }
                continue;
            };
            let source = func.sources(phi)[index];
            let from = match (source.as_value(), expected) {
                (Some(value), Some(_)) => {
                    let name = self.name_on_edge(residency, value);
                    residency.reads.push((phi, index as u32, name));
                    continue;
                }
                (None, Some(_)) => continue,
                (None, None) => Incoming::Constant(source),
                (Some(value), None) => match (residency.resident(value), constant_of(func, value)) {
                    (Some(&resident), _) => {
                        Incoming::Register(resident.name, resident.is_saved && !is_remade(func, value))
                    }
                    (None, Some(constant)) => Incoming::Constant(constant),
                    (None, None) => Incoming::Memory(value),
                },
            };
            if !matches!(from, Incoming::Constant(constant) if constant.is_undef()) {
                self.chores.push(Chore::Store { phi: entry.value, from });
            }
        }
    }

    /// The name that `value` has in a register at the end of the edge.
    fn name_on_edge(&mut self, residency: &mut Residency, value: Value) -> Name {
        residency.resident(value).map(|resident| resident.name).or(self.reloaded[value]).unwrap_or_else(|| {
            let name = residency.names.add(value, Source::Reload);
            self.reloaded[value] = Some(name);
            self.chores.push(Chore::Reload(name));
            name
        })
    }
}
