//! Which values of one bank are in registers where: evict the one that is needed latest (R23).
//!
//! This follows Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs".
//! Nothing in the function changes yet.

use super::{
    arrivals::Arrivals,
    distances::{Distance, Distances, Entry, NEVER, Scope},
    names::{Name, Names, Source},
    remake::is_remade,
};
use crate::{
    need::{Need, Step, too_many_operands},
    operands::{clobbers, is_dying},
};
use lanec_ir::{Block, Constraints, EntityRef, Inst, Result, Table, Value};
use smallvec::SmallVec;
use std::ops::Range;

const ABSENT: u32 = u32::MAX;
/// How many times further off a use seems if the value needs no store here, or no memory at all.
const EASE_WITHOUT_STORE: u64 = 4;
const EASE_OF_REMAKING: u64 = 8;
/// One unit in this many may be filled ahead of its use, up to a number beyond which the wait is shared well enough.
const EARLY_RELOAD_SHARE: u32 = 8;
const MOST_EARLY_RELOADS: u32 = 8;

/// A value in a register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resident {
    pub value: Value,
    pub name: Name,
    /// Whether it can be dropped with no store.
    pub is_saved: bool,
    pub weight: u16,
    is_remade: bool,
    /// Whether it comes from outside the loop at hand, where a store would cost little.
    pub is_invariant: bool,
    next_use: Distance,
}

/// Something to do before the instruction at `index`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edit {
    pub block: Block,
    pub index: u32,
    pub name: Name,
    pub is_reload: bool,
}

#[derive(Debug, Default)]
pub(super) struct Residency {
    pub names: Names,
    pub distances: Distances,
    pub edits: Vec<Edit>,
    /// Each source that reads a name other than its value's own.
    pub reads: Vec<(Inst, u32, Name)>,
    /// The residents at the top and then at the bottom of each block.
    snapshots: Vec<Resident>,
    bounds: Vec<usize>,
    residents: Vec<Resident>,
    /// Each value's index among the residents.
    places: Table<Value, u32>,
    load: u32,
    pub limit: u32,
    /// See [`Target::reload_window`](crate::Target::reload_window).
    reload_window: u32,
    /// For each operand of the block, the last first: its value's next use after that instruction.
    next_uses: Vec<Distance>,
    arrivals: Arrivals,
}

impl Residency {
    pub fn decide(&mut self, scope: Scope<'_>, reload_window: u32) -> Result<()> {
        self.reload_window = reload_window;
        self.names.clear();
        self.edits.clear();
        self.reads.clear();
        self.snapshots.clear();
        self.residents.clear();
        self.next_uses.clear();
        self.bounds.clear();
        self.bounds.push(0);
        self.places.reset(scope.func.value_bound(), ABSENT);
        (self.load, self.limit) = (0, scope.survey.file.banks[scope.bank].aim());
        self.distances.compute(scope);
        self.arrivals.reset(scope);
        for block in scope.func.blocks() {
            self.find_next_uses(scope, block);
            self.enter(scope, block);
            self.snapshot();
            for (index, &inst) in (0..).zip(&scope.func[block].insts) {
                self.step(scope, block, index, inst)?;
            }
            self.snapshot();
            self.residents.drain(..).for_each(|resident| self.places[resident.value] = ABSENT);
            self.load = 0;
        }
        Ok(())
    }

    fn snapshot(&mut self) {
        self.snapshots.extend_from_slice(&self.residents);
        self.bounds.push(self.snapshots.len());
    }

    fn bottom_range(&self, block: Block) -> Range<usize> {
        self.bounds[2 * block.index() + 1]..self.bounds[2 * block.index() + 2]
    }

    pub fn at_top(&self, block: Block) -> &[Resident] {
        &self.snapshots[self.bounds[2 * block.index()]..self.bounds[2 * block.index() + 1]]
    }

    pub fn at_bottom(&self, block: Block) -> &[Resident] {
        &self.snapshots[self.bottom_range(block)]
    }

    #[inline]
    fn admit(&mut self, resident: Resident) {
        self.places[resident.value] = self.residents.len() as u32;
        self.load += u32::from(resident.weight);
        self.residents.push(resident);
    }

    #[inline(always)]
    fn admit_new(&mut self, Scope { func, survey, .. }: Scope<'_>, name: Name, is_saved: bool, next_use: Distance) {
        let value = self.names.all[name].value;
        let (weight, is_remade) = (survey.file.class_of(func, value).weight as u16, is_remade(func, value));
        self.admit(Resident {
            value,
            name,
            is_saved: is_saved || is_remade,
            weight,
            is_remade,
            is_invariant: false,
            next_use,
        });
    }

    #[inline]
    fn dismiss(&mut self, value: Value) {
        let place = std::mem::replace(&mut self.places[value], ABSENT);
        if place != ABSENT {
            self.load -= u32::from(self.residents.swap_remove(place as usize).weight);
            if let Some(moved) = self.residents.get(place as usize) {
                self.places[moved.value] = place;
            }
        }
    }

    fn find_next_uses(&mut self, scope: Scope<'_>, block: Block) {
        let Scope { func, survey, bank, .. } = scope;
        self.distances.look_from_end(scope, block);
        let current = &mut self.distances.current;
        for (index, &inst) in func[block].insts.iter().enumerate().rev() {
            for &operand in func.results(inst).iter().rev().chain(func.sources(inst).iter().rev()) {
                if let Some(value) = survey.file.value_in(bank, operand) {
                    self.next_uses.push(if is_dying(operand) { NEVER } else { current[value] });
                }
            }
            func.source_values(inst).for_each(|value| current[value] = index as u32);
        }
    }

    fn enter(&mut self, scope: Scope<'_>, block: Block) {
        if let [only] = scope.func.preds_in(scope.graph, block)
            && only.block < block
        {
            for index in self.bottom_range(only.block) {
                let resident = self.snapshots[index];
                if scope.survey.liveness.is_live_in(block, resident.value) {
                    self.admit(Resident { next_use: self.distances.current[resident.value], ..resident });
                }
            }
            return;
        }
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let count = scope.func.preds_in(scope.graph, block).len();
        for candidate in arrivals.choose(scope, block, self) {
            let Entry { value, distance, phi, .. } = candidate.entry;
            if self.load + scope.survey.file.class_of(scope.func, value).weight <= self.limit {
                let name = if phi.is_some() {
                    self.names.add(value, Source::Definition)
                } else {
                    self.names.add_merge(value, block, count)
                };
                self.admit_new(scope, name, candidate.is_saved, distance);
                self.residents[self.places[value] as usize].is_invariant = candidate.is_invariant;
            }
        }
        self.arrivals = arrivals;
    }

    #[inline]
    fn step(&mut self, scope: Scope<'_>, block: Block, index: u32, inst: Inst) -> Result<()> {
        let Scope { func, survey, bank, .. } = scope;
        let (first_edit, mut is_plain, mut waits) = (self.edits.len(), true, false);
        let (mut dying, mut read, mut written) = (0, 0, 0);
        for (position, &source) in (0..).zip(func.sources(inst)) {
            let Some(value) = survey.file.value_in(bank, source) else { continue };
            if self.places[value] == ABSENT {
                self.reload(scope, (block, index), value, index);
                waits |= !is_remade(func, value);
            }
            let resident = &mut self.residents[self.places[value] as usize];
            let next_use = self.next_uses.pop().unwrap_or(NEVER);
            dying += if next_use == NEVER && resident.next_use != NEVER { u32::from(resident.weight) } else { 0 };
            (resident.next_use, read) = (next_use, read + u32::from(resident.weight));
            match &mut self.names.all[resident.name] {
                data if data.source == Source::Definition => data.is_used = true,
                _ => self.reads.push((inst, position, resident.name)),
            }
            is_plain &= !source.constraints().intersects(Constraints::FIXED | Constraints::LATE)
                && source.ty() == func.value_type(value);
        }
        for &result in func.results(inst).iter().filter(|&&result| survey.file.value_in(bank, result).is_some()) {
            written += survey.file.class(result.ty()).weight;
            is_plain &= (Constraints::DYING | Constraints::HINT).contains(result.constraints());
        }
        if waits && is_plain && self.reload_window > 0 {
            self.reload_ahead(scope, block, index);
        }
        // At worst, constraints call for a copy of each source.
        let most = if is_plain { written.saturating_sub(dying) } else { written + read };
        if self.load + most > self.limit || !clobbers(func, inst).is_empty() {
            self.make_room(scope, block, index, inst, first_edit)?;
        }
        for &source in func.sources(inst).iter().filter(|&&source| is_dying(source)) {
            survey.file.value_in(bank, source).into_iter().for_each(|value| self.dismiss(value));
        }
        for value in func.results(inst).iter().filter_map(|&result| survey.file.value_in(bank, result)) {
            let (name, next_use) = (self.names.add(value, Source::Definition), self.next_uses.pop().unwrap_or(NEVER));
            if next_use != NEVER {
                self.admit_new(scope, name, false, next_use);
            }
        }
        Ok(())
    }

    fn reload(&mut self, scope: Scope<'_>, (block, index): (Block, u32), value: Value, next_use: Distance) {
        let name = self.names.add(value, Source::Reload);
        self.edits.push(Edit { block, index, name, is_reload: true });
        self.admit_new(scope, name, true, next_use);
    }

    /// Reloads before the instruction at `index` what the next ones will miss. A value that has to leave again
    /// before its use costs nothing, since a reload that nothing reads is not made.
    fn reload_ahead(&mut self, scope: Scope<'_>, block: Block, index: u32) {
        let Scope { func, survey, bank, .. } = scope;
        let mut room = MOST_EARLY_RELOADS.min(self.limit / EARLY_RELOAD_SHARE);
        let mut unborn = SmallVec::<[Value; 64]>::new();
        let window = (index..=index + self.reload_window).zip(&func[block].insts[index as usize..]);
        for (next_use, &inst) in window.take_while(|&(_, &inst)| clobbers(func, inst).is_empty()) {
            for value in func.sources(inst).iter().filter_map(|&source| survey.file.value_in(bank, source)) {
                if self.places[value] == ABSENT && !unborn.contains(&value) && !is_remade(func, value) {
                    let Some(left) = room.checked_sub(survey.file.class_of(func, value).weight) else { return };
                    room = left;
                    self.reload(scope, (block, index), value, next_use);
                }
            }
            unborn.extend(func.results(inst).iter().filter_map(|&result| survey.file.value_in(bank, result)));
        }
    }

    /// Evicts until `inst` fits. A source that is evicted stays in its register until `inst` has read it.
    fn make_room(&mut self, scope: Scope<'_>, block: Block, index: u32, inst: Inst, first_edit: usize) -> Result<()> {
        let step = Step::new(scope.func, &scope.survey.file, inst, scope.bank);
        let is_source = |value: Value| step.sources().any(|source| source.2 == value);
        for (_, _, value) in step.sources().filter(|source| is_dying(source.1)) {
            self.dismiss(value);
        }
        let (reloads, mut need) = (self.edits.len() - first_edit, step.need(|source, _| is_dying(source)));
        let mut late_spills = SmallVec::<[Edit; 4]>::new();
        while self.load + need.reading.max(need.writing) > self.limit {
            let Need { reading, .. } = need;
            // Only a value that is no source makes room for the sources.
            let spares_sources = self.load + reading > self.limit;
            let victim = self.furthest(index, |value| !(spares_sources && is_source(value)));
            let Some(victim) = victim.or_else(|| self.furthest(index, |_| true)) else {
                if need.reading.max(need.writing) <= step.file.banks[step.bank].limit {
                    break;
                }
                return Err(too_many_operands(step.func, step.file, step.bank, inst));
            };
            self.dismiss(victim.value);
            if !victim.is_saved {
                late_spills.push(Edit { block, index, name: victim.name, is_reload: false });
            }
            if is_source(victim.value) {
                need = step.need(|_, value| self.places[value] == ABSENT);
            }
        }
        self.edits.extend(late_spills);
        self.edits[first_edit..].rotate_left(reloads);
        Ok(())
    }

    /// The resident that is cheapest to do without: its next use is far, and it needs no store.
    fn furthest(&self, index: u32, may_go: impl Fn(Value) -> bool) -> Option<Resident> {
        let mut best: Option<(u64, Resident)> = None;
        for resident in &self.residents {
            let ease = match resident {
                Resident { is_remade: true, .. } => EASE_OF_REMAKING,
                Resident { is_saved: true, .. } | Resident { is_invariant: true, .. } => EASE_WITHOUT_STORE,
                _ => 1,
            };
            let score = u64::from(resident.next_use.saturating_sub(index)) * ease;
            if best.is_none_or(|best| score > best.0) && may_go(resident.value) {
                best = Some((score, *resident));
            }
        }
        best.map(|best| best.1)
    }
}
