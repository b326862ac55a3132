//! The ends of blocks: taking over from a predecessor, placing phis (R18), and reconciling edges (R19).

use super::{
    Failure, Walk,
    puzzle::{Item, Phases},
    rearrange::{ATTEMPTS, Licence},
};
use crate::{edges, file::members, operands::fixed_reg, survey::Position, units::UnitSet};
use lanec_ir::{Block, EntityRef, Error, Graph, Opcode, Operand, Result, Value};
use smallvec::SmallVec;

/// For one end of each block so far, the values that are not in their usual place, with their starts.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    strays: Vec<(Value, u16)>,
    bounds: Vec<usize>,
}

impl Snapshots {
    pub fn clear(&mut self) {
        self.strays.clear();
        self.bounds.clear();
        self.bounds.push(0);
    }

    #[inline]
    fn push(&mut self, strays: impl Iterator<Item = (Value, u16)>) {
        self.strays.extend(strays);
        self.bounds.push(self.strays.len());
    }

    #[inline]
    fn of(&self, block: Block) -> &[(Value, u16)] {
        &self.strays[self.bounds[block.index()]..self.bounds[block.index() + 1]]
    }

    #[inline]
    fn start(&self, block: Block, value: Value) -> Option<u16> {
        self.of(block).iter().find(|stray| stray.0 == value).map(|stray| stray.1)
    }
}

/// A live-in value, and where it would best be.
type Wishes = SmallVec<[(Value, u16); 8]>;

impl Walk<'_> {
    pub(super) fn enter(&mut self) -> Result<(), Failure> {
        let mut wishes = Wishes::new();
        for &graph in edges::graphs_of(self.func, self.block) {
            self.inherit(graph)?;
            if self.func.preds_in(graph, self.block).len() > 1 {
                self.find_wishes(graph, &mut wishes);
            }
        }
        let mut unsettled = wishes.iter().fold(0_u32, |banks, wish| banks | 1 << self.bank_of(wish.0));
        for index in 0..self.func[self.block].phis.len() {
            let result = self.func.results(self.func[self.block].phis[index])[0];
            let Some(value) = result.as_value() else { continue };
            if unsettled >> self.bank_of(value) & 1 != 0 || !self.place_phi(index, result, value) {
                unsettled |= 1 << self.bank_of(value);
            }
        }
        members(unsettled).try_for_each(|bank| self.settle(bank, &wishes))?;
        let occupancy = &self.state.occupancy;
        for index in 0..self.func[self.block].phis.len() {
            let phi = self.func[self.block].phis[index];
            let result = &mut self.func.results_mut(phi)[0];
            if let Some(value) = result.as_value() {
                *result = result.with_reg(occupancy.reg(value));
            }
        }
        self.state.entries.push(self.state.occupancy.strays());
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.state.exits.push(self.state.occupancy.strays());
        for &graph in edges::graphs_of(self.func, self.block) {
            self.live[graph as usize] = self.survey.liveness.live_out_on(graph, self.block);
        }
    }

    fn bank_of(&self, value: Value) -> usize {
        self.survey.file.class_of(self.func, value).bank
    }

    fn is_on(&self, graph: Graph, value: Value) -> bool {
        !self.func.has_logical_graph || self.survey.file.banks[self.bank_of(value)].graph == graph
    }

    /// The index of the busiest edge from a block that is done.
    fn busiest_pred(&self, graph: Graph) -> Option<usize> {
        let preds = self.func.preds_in(graph, self.block);
        let frequency = |&index: &usize| edges::frequency(self.func, graph, preds[index].block, self.block).to_bits();
        (0..preds.len()).rev().filter(|&index| preds[index].block < self.block).max_by_key(frequency)
    }

    fn start_at_exit(&self, block: Block, value: Value) -> u16 {
        self.state.exits.start(block, value).unwrap_or(self.state.occupancy.usual_start(value))
    }

    fn is_live_in(&self, graph: Graph, block: Block, value: Value) -> bool {
        self.is_on(graph, value) && self.survey.liveness.is_live_in(block, value)
    }

    /// Puts the live-in values where the busiest predecessor has left them.
    fn inherit(&mut self, graph: Graph) -> Result<(), Failure> {
        let (before, live_in) = (self.live[graph as usize], self.survey.liveness.live_in_on(graph, self.block));
        let occupancy = &mut self.state.occupancy;
        before.without(live_in).for_each(|&value| occupancy.release(value));
        if !live_in.without(before).all(|&value| occupancy.restore_usual(value)) {
            let origin = self.func.origin(self.func.terminator(self.block));
            let message = format!("{} comes before the definition of a value that is live in it", self.block);
            return Err(Failure::Invalid(Error::invalid(origin, message)));
        }
        if self.state.exits.strays.is_empty() {
            return Ok(());
        }
        let Some(pred) = self.busiest_pred(graph).map(|index| self.func.preds_in(graph, self.block)[index].block)
        else {
            return Ok(());
        };
        let previous = Block::new(self.block.index() - 1);
        for block in [previous, pred].into_iter().filter(|_| previous != pred) {
            for index in 0..self.state.exits.of(block).len() {
                let value = self.state.exits.of(block)[index].0;
                if self.state.occupancy.is_live(value) && self.is_on(graph, value) {
                    let start = self.start_at_exit(pred, value);
                    self.state.occupancy.relocate(value, self.survey.file.class_of(self.func, value), start);
                }
            }
        }

        Ok(())
    }

    /// Finds the values that should go elsewhere: before a loop, so that they need not move inside it, and
    /// at a join if some predecessor has them at home already.
    fn find_wishes(&mut self, graph: Graph, wishes: &mut Wishes) {
        let strays: Wishes = self.state.occupancy.strays().collect();
        let preds = self.func.preds_in(graph, self.block);
        let latch = preds.iter().map(|edge| edge.block).max().filter(|&last| last >= self.block);
        for (value, _) in strays.into_iter().filter(|stray| self.is_on(graph, stray.0)) {
            let is_wanted =
                |&home: &u16| latch.is_some() || preds.iter().any(|edge| self.start_at_exit(edge.block, value) == home);
            wishes.extend(self.state.plan.home(value).filter(is_wanted).map(|home| (value, home)));
        }
        let Some(latch) = latch.filter(|_| self.state.occupancy.has_homeless) else { return };
        for &value in self.survey.liveness.live_in_on(graph, self.block) {
            if self.state.plan.home(value).is_none() {
                let wish = self.quieter_start(value, self.survey.positions(latch).end, wishes);
                wishes.extend(wish.map(|wish| (value, wish)));
            }
        }
    }

    /// A free start for `value` that stays unbooked longer, up to `end`, than the one it has.
    fn quieter_start(&self, value: Value, end: Position, wishes: &Wishes) -> Option<u16> {
        let (class, state) = (self.survey.file.class_of(self.func, value), &*self.state);
        let (start, mut busy) =
            (state.occupancy.start(value), *state.occupancy.used(class.bank) | state.plan.costly[class.bank]);
        for &(other, wish) in wishes.iter().filter(|wish| self.bank_of(wish.0) == class.bank) {
            busy.insert(self.survey.file.class_of(self.func, other).units(wish));
        }
        let candidates = (class.starts - busy.blocked_starts(class.size)) | UnitSet::only(start);
        let quiet = state.plan.longest_unbooked(class, candidates, self.position..end);
        self.survey.file.banks[class.bank].best(quiet).filter(|_| !quiet.contains(start))
    }

    /// Where the source of the phi at `index` is on the busiest edge so far.
    fn incoming_start(&self, index: usize) -> Option<u16> {
        let phi = self.func[self.block].phis[index];
        let graph = self.func.phi_graph(phi);
        let pred = self.busiest_pred(graph)?;
        Some(
            self.start_at_exit(
                self.func.preds_in(graph, self.block)[pred].block,
                self.func.sources(phi)[pred].as_value()?,
            ),
        )
    }

    fn place_phi(&mut self, index: usize, result: Operand, value: Value) -> bool {
        let class = self.survey.file.class(result.ty());
        let start = match fixed_reg(result).map(|reg| reg.unit()).or(self.state.plan.home(value)) {
            Some(home) => Some(home).filter(|&home| self.state.occupancy.is_free(class, home)),
            None => self.choose_freely(value, class, None, self.incoming_start(index)),
        };
        start.map(|start| self.define(value, class, start)).is_some()
    }

    /// Finds places for all phis and live-in values of `bank` at once. The edges will do the moving.
    fn settle(&mut self, bank: usize, wishes: &Wishes) -> Result<(), Failure> {
        let is_solved = ATTEMPTS.into_iter().any(|(tactic, licence)| {
            self.pose_join(bank, wishes, licence);
            self.solve(bank, tactic, licence)
        });
        if !is_solved {
            return Err(Failure::Full { bank, inst: self.func[self.block].insts[0] });
        }
        for item in self.state.puzzle.items.iter().filter(|item| item.place != item.current) {
            let class = self.survey.file.class_of(self.func, item.value);
            let start = item.place.expect("the puzzle is solved");
            match item.current {
                Some(_) => self.state.occupancy.relocate(item.value, class, start),
                None => self.state.occupancy.define(item.value, class, start, self.state.plan.home(item.value)),
            }
        }
        Ok(())
    }

    fn pose_join(&mut self, bank: usize, wishes: &Wishes, licence: Licence) {
        let file = &self.survey.file;
        let phis = self.func[self.block].phis.iter().map(|&phi| self.func.results(phi)[0]);
        let phis: SmallVec<[_; 16]> = phis
            .enumerate()
            .filter_map(|(index, result)| Some((index, result, file.value_in(bank, result)?)))
            .collect();
        phis.iter().for_each(|&(.., value)| self.state.occupancy.release(value));
        self.pose_residents(bank, licence);
        for item in &mut self.state.puzzle.items {
            item.wish = wishes.iter().find(|wish| wish.0 == item.value).map(|wish| wish.1).or(item.wish);
        }
        for (index, result, value) in phis {
            let class = file.class(result.ty());
            let starts = match fixed_reg(result) {
                Some(reg) => UnitSet::only(reg.unit()),
                None if class.size == 1 && licence >= Licence::Crowded => file.banks[bank].allocatable,
                None => class.starts,
            };
            let mut item = Item::new(value, class.size, starts, Phases::BOTH);
            item.wish = self.state.plan.home(value).or_else(|| self.incoming_start(index));
            self.state.puzzle.items.push(item);
        }
    }

    /// Gives the sources of the phis of `block` their registers, and adds a phi for each live-in value that
    /// some predecessor leaves elsewhere. Values that never moved get none (R20).
    pub(super) fn reconcile(&mut self, block: Block) {
        for index in 0..self.func[block].phis.len() {
            let phi = self.func[block].phis[index];
            let graph = self.func.phi_graph(phi);
            for index in 0..self.func.sources(phi).len() {
                let source = self.func.sources(phi)[index];
                let Some(value) = source.as_value() else { continue };
                let start = self.start_at_exit(self.func.preds_in(graph, block)[index].block, value);
                self.func.sources_mut(phi)[index] = source.with_reg(self.survey.file.class(source.ty()).reg(start));
            }
        }
        for &graph in self.func.graphs() {
            for value in self.moved_values(graph, block) {
                let ty = self.func.value_type(value);
                let register = |start| Operand::register(ty, self.survey.file.class(ty).reg(start));
                let preds = self.func.preds_in(graph, block).iter();
                let sources: SmallVec<[Operand; 4]> =
                    preds.map(|edge| register(self.start_at_exit(edge.block, value))).collect();
                let origin = self.func.origin(self.func[block].insts[0]);
                let phi =
                    self.func.new_inst(Opcode::PHI, &[register(self.start_at_entry(block, value))], &sources, origin);
                self.func[block].phis.push(phi);
            }
        }
    }

    fn start_at_entry(&self, block: Block, value: Value) -> u16 {
        self.state.entries.start(block, value).unwrap_or(self.state.occupancy.usual_start(value))
    }

    /// The live-in values of `block` that move on some edge.
    fn moved_values(&self, graph: Graph, block: Block) -> SmallVec<[Value; 8]> {
        let (preds, mut moved) = (self.func.preds_in(graph, block), SmallVec::new());
        for edge in preds.iter().filter(|_| preds.len() > 1) {
            for &(value, _) in self.state.exits.of(edge.block).iter().chain(self.state.entries.of(block)) {
                if self.is_live_in(graph, block, value)
                    && self.start_at_exit(edge.block, value) != self.start_at_entry(block, value)
                {
                    moved.push(value);
                }
            }
        }
        moved.sort_unstable();
        moved.dedup();
        moved
    }
}
