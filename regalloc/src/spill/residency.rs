//! Which values of one bank are in registers where: evict the one that is needed latest (R23).
//!
//! This follows Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs".
//! Nothing in the function changes yet.

use super::{
    distances::{Distance, Distances, Entry, LOOP_EXIT, NEVER, Scope},
    names::{Name, Names, Source},
    remake::is_remade,
};
use crate::{
    edges,
    file::clobbers,
    need::{Need, Step, too_many_operands},
    survey::is_dying,
};
use lanec_ir::{Block, Constraints, EntityRef, Inst, Result, Table, Value};
use std::ops::Range;

const ABSENT: u32 = u32::MAX;

/// A value in a register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resident {
    pub value: Value,
    pub name: Name,
    /// Whether it can be dropped with no store.
    pub is_saved: bool,
    weight: u16,
    /// How much further off its next use seems, because it is cheap to bring back.
    discount: u8,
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
    limit: u32,
    /// For each operand of the block, the last first: its value's next use after that instruction.
    next_uses: Vec<Distance>,
    loop_peaks: Vec<u32>,
    candidates: Vec<Candidate>,
}

/// A value that might be in a register at the top of a join.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    entry: Entry,
    /// How often it arrives in a register, and how often not.
    present: f32,
    absent: f32,
    is_ever_absent: bool,
    is_saved: bool,
}

impl Residency {
    pub fn decide(&mut self, scope: Scope<'_>) -> Result<()> {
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
        self.find_loop_peaks(scope);
        for block in scope.func.blocks() {
            self.find_next_uses(scope, block);
            self.enter(scope, block);
            self.snapshot();
            for (index, &inst) in (0..).zip(&scope.func[block].insts) {
                self.step(scope, block, index, inst)?;
            }
            self.snapshot();
            self.load_snapshot(0..0);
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

    /// Makes the residents those at the bottom of `block`, for [`resident`](Self::resident) to find.
    pub fn look_at_bottom(&mut self, block: Block) {
        self.load_snapshot(self.bottom_range(block));
    }

    fn load_snapshot(&mut self, range: Range<usize>) {
        self.residents.drain(..).for_each(|resident| self.places[resident.value] = ABSENT);
        self.load = 0;
        range.for_each(|index| self.admit(self.snapshots[index]));
    }

    #[inline]
    pub fn resident(&self, value: Value) -> Option<&Resident> {
        self.residents.get(self.places[value] as usize)
    }

    #[inline]
    fn admit(&mut self, resident: Resident) {
        self.places[resident.value] = self.residents.len() as u32;
        self.load += u32::from(resident.weight);
        self.residents.push(resident);
    }

    #[inline]
    fn admit_new(&mut self, Scope { func, survey, .. }: Scope<'_>, name: Name, is_saved: bool, next_use: Distance) {
        let value = self.names.all[name].value;
        let (weight, is_remade) = (survey.file.class_of(func, value).weight as u16, is_remade(func, value));
        self.admit(Resident {
            value,
            name,
            is_saved: is_saved || is_remade,
            weight,
            discount: u8::from(is_remade),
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

    fn find_loop_peaks(&mut self, Scope { func, survey, loops, bank, .. }: Scope<'_>) {
        self.loop_peaks.clear();
        self.loop_peaks.resize(loops.all().len(), 0);
        let mut raise = |inner: Option<lanec_ir::analysis::Loop>, peak: Result<u32, usize>| {
            let peak = peak.unwrap_or_else(|index| self.loop_peaks[index]);
            inner
                .into_iter()
                .for_each(|inner| self.loop_peaks[inner.index()] = self.loop_peaks[inner.index()].max(peak));
        };
        func.blocks().for_each(|block| raise(loops.of(block), Ok(survey.block_peak(block, bank))));
        loops.all().rev().for_each(|inner| raise(loops.parent(inner), Err(inner.index())));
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
            func.sources(inst)
                .iter()
                .filter_map(|source| source.as_value())
                .for_each(|value| current[value] = index as u32);
        }
    }

    fn enter(&mut self, scope: Scope<'_>, block: Block) {
        let preds = scope.func.preds_in(scope.graph, block);
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.extend(self.distances.entries(block).iter().map(|&entry| {
            let mut entry = entry;
            entry.distance = self.distances.current[entry.value];
            Candidate { entry, present: 0.0, absent: 0.0, is_ever_absent: false, is_saved: entry.phi.is_none() }
        }));
        match preds {
            [only] if only.block < block => {
                self.look_at_bottom(only.block);
                let kept = candidates.iter().filter_map(|candidate| {
                    Some(Resident { next_use: candidate.entry.distance, ..*self.resident(candidate.entry.value)? })
                });
                let kept: smallvec::SmallVec<[Resident; 32]> = kept.collect();
                self.load_snapshot(0..0);
                kept.into_iter().for_each(|resident| self.admit(resident));
            }
            _ => {
                self.count_arrivals(scope, block, &mut candidates);
                self.choose(scope, block, &mut candidates);
            }
        }
        candidates.clear();
        self.candidates = candidates;
    }

    fn count_arrivals(&mut self, Scope { func, graph, .. }: Scope<'_>, block: Block, candidates: &mut [Candidate]) {
        for (index, edge) in func.preds_in(graph, block).iter().enumerate().filter(|(_, edge)| edge.block < block) {
            let frequency = edges::frequency(func, graph, edge.block, block);
            self.look_at_bottom(edge.block);
            for candidate in &mut *candidates {
                let source = |phi: u32| func.sources(func[block].phis[phi as usize])[index].as_value();
                let value = candidate.entry.phi.map_or(Some(candidate.entry.value), source);
                let resident = value.and_then(|value| self.resident(value));
                // What a phi can make afresh costs less in a register than in memory.
                let is_made = candidate.entry.phi.is_some() && value.is_none_or(|value| is_remade(func, value));
                if resident.is_some() || is_made {
                    candidate.present += frequency;
                } else {
                    (candidate.absent, candidate.is_ever_absent) = (candidate.absent + frequency, true);
                }
                candidate.is_saved &= resident.is_none_or(|resident| resident.is_saved);
            }
        }
        self.load_snapshot(0..0);
    }

    /// Picks the residents at the top of a join or of a loop.
    fn choose(&mut self, scope: Scope<'_>, block: Block, candidates: &mut Vec<Candidate>) {
        let Scope { func, survey, loops, graph, .. } = scope;
        let weight = |candidate: &Candidate| survey.file.class_of(func, candidate.entry.value).weight;
        let arrives = |candidate: &Candidate| !candidate.is_ever_absent || candidate.present > candidate.absent;
        if let Some(inner) = loops.headed_by(block) {
            // A loop that is short of registers leaves in memory what only passes through it.
            let passes_through = |candidate: &Candidate| candidate.entry.distance >= LOOP_EXIT;
            let mut excess = self.loop_peaks[inner.index()].saturating_sub(self.limit);
            candidates.sort_by_key(|candidate| (arrives(candidate), std::cmp::Reverse(candidate.entry.distance)));
            candidates.retain(|candidate| {
                let stays_out = passes_through(candidate) && (excess > 0 || !arrives(candidate));
                excess = excess.saturating_sub(if stays_out { weight(candidate) } else { 0 });
                !stays_out
            });
            candidates.sort_by_key(|candidate| candidate.entry.distance);
        } else {
            candidates.retain(arrives);
            if candidates.iter().map(weight).sum::<u32>() > self.limit {
                candidates.sort_by_key(|candidate| (candidate.is_ever_absent, candidate.entry.distance));
            }
        }
        for candidate in &*candidates {
            if self.load + weight(candidate) <= self.limit {
                let Entry { value, distance, phi, .. } = candidate.entry;
                let name = match phi {
                    Some(_) => self.names.add(value, Source::Definition),
                    None => self.names.add_merge(value, block, func.preds_in(graph, block).len()),
                };
                self.admit_new(scope, name, candidate.is_saved, distance);
            }
        }
    }

    #[inline]
    fn step(&mut self, scope: Scope<'_>, block: Block, index: u32, inst: Inst) -> Result<()> {
        let Scope { func, survey, bank, .. } = scope;
        let (first_edit, mut is_plain) = (self.edits.len(), clobbers(func, inst).is_empty());
        let (mut dying, mut written) = (0, 0);
        for (position, &source) in (0..).zip(func.sources(inst)) {
            let Some(value) = survey.file.value_in(bank, source) else { continue };
            if self.places[value] == ABSENT {
                let name = self.names.add(value, Source::Reload);
                self.edits.push(Edit { block, index, name, is_reload: true });
                self.admit_new(scope, name, true, index);
            }
            let resident = &mut self.residents[self.places[value] as usize];
            let next_use = self.next_uses.pop().unwrap_or(NEVER);
            dying += if next_use == NEVER && resident.next_use != NEVER { u32::from(resident.weight) } else { 0 };
            resident.next_use = next_use;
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
        if !is_plain || self.load + written.saturating_sub(dying) > self.limit {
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

    /// Evicts until `inst` fits. A source that is evicted stays in its register until `inst` has read it.
    fn make_room(&mut self, scope: Scope<'_>, block: Block, index: u32, inst: Inst, first_edit: usize) -> Result<()> {
        let step = Step::new(scope.func, &scope.survey.file, inst, scope.bank);
        let is_source = |value: Value| step.sources().any(|source| source.2 == value);
        for (_, _, value) in step.sources().filter(|source| is_dying(source.1)) {
            self.dismiss(value);
        }
        let (reloads, mut need) = (self.edits.len() - first_edit, step.need(|source, _| is_dying(source)));
        let mut late_spills = smallvec::SmallVec::<[Edit; 4]>::new();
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
            let ease = 2 + u64::from(resident.is_saved) + 3 * u64::from(resident.discount);
            let score = u64::from(resident.next_use.saturating_sub(index)) * ease;
            if best.is_none_or(|best| score > best.0) && may_go(resident.value) {
                best = Some((score, *resident));
            }
        }
        best.map(|best| best.1)
    }
}
