//! Which values are in registers at the top of a join or of a loop.

use super::{
    SIZE_WEIGHT,
    distances::{Distance, Entry, LOOP_EXIT, Scope},
    remake::is_remade,
    residency::{Residency, Resident},
};
use crate::edges;
use lanec_ir::{Block, EntityRef, Table, Value};
use std::cmp::Reverse;

/// A value that is read this soon has to be loaded anyway, so it is loaded on the edges that lack it, if they are few.
const SOON: Distance = 8;
const FEW_EDGES: u32 = 2;

/// A live-in value or phi, and how it arrives along the edges from blocks that are done.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub entry: Entry,
    pub is_saved: bool,
    pub is_invariant: bool,
    /// On how many edges it is in a register, and their weight.
    presences: u32,
    present: f32,
}

impl Candidate {
    #[inline]
    fn arrive(&mut self, weight: f32) {
        (self.presences, self.present) = (self.presences + 1, self.present + weight);
    }
}

#[derive(Debug, Default)]
pub(super) struct Arrivals {
    candidates: Vec<Candidate>,
    /// Where each value last was among the candidates.
    indices: Table<Value, u32>,
    loop_peaks: Vec<u32>,
    /// How many edges were counted, and their weight.
    edges: u32,
    weight: f32,
}

impl Arrivals {
    pub fn reset(&mut self, Scope { func, survey, loops, bank, .. }: Scope<'_>) {
        self.indices.reset(func.value_bound(), u32::MAX);
        self.loop_peaks.clear();
        self.loop_peaks.resize(loops.all().len(), 0);
        for (block, inner) in func.blocks().filter_map(|block| Some((block, loops.of(block)?.index()))) {
            self.loop_peaks[inner] = self.loop_peaks[inner].max(survey.block_peak(block, bank));
        }
        for (inner, outer) in loops.all().rev().filter_map(|inner| Some((inner.index(), loops.parent(inner)?.index())))
        {
            self.loop_peaks[outer] = self.loop_peaks[outer].max(self.loop_peaks[inner]);
        }
    }

    pub fn choose(&mut self, scope: Scope<'_>, block: Block, residency: &Residency) -> &[Candidate] {
        self.count(scope, block, residency);
        let weight = |candidate: &Candidate| scope.survey.file.class_of(scope.func, candidate.entry.value).weight;
        let absences = |candidate: &Candidate| self.edges - candidate.presences;
        let arrives = |candidate: &Candidate| absences(candidate) == 0 || 2.0 * candidate.present > self.weight;
        if let Some(inner) = scope.loops.headed_by(block) {
            // A loop that is short of registers leaves in memory what only passes through it.
            let mut excess = self.loop_peaks[inner.index()].saturating_sub(residency.limit);
            let mut stays = |candidate: &Candidate, may_stay: bool| {
                let stays = candidate.entry.distance < LOOP_EXIT || may_stay && excess == 0;
                excess = excess.saturating_sub(if stays { 0 } else { weight(candidate) });
                stays
            };
            self.candidates.retain(|candidate| arrives(candidate) || stays(candidate, false));
            self.candidates.sort_by_key(|candidate| Reverse(candidate.entry.distance));
            self.candidates.retain(|candidate| stays(candidate, true));
            self.candidates.reverse();
            self.candidates.iter_mut().for_each(|candidate| candidate.is_invariant = candidate.entry.phi.is_none());
            return &self.candidates;
        }
        let is_due = |candidate: &Candidate| {
            candidate.entry.distance < SOON && absences(candidate) <= FEW_EDGES && candidate.presences > 0
        };
        self.candidates.retain(|candidate| arrives(candidate) || is_due(candidate));
        if self.candidates.iter().map(weight).sum::<u32>() > residency.limit {
            self.candidates
                .sort_by_key(|candidate| (absences(candidate) > 0 && !is_due(candidate), candidate.entry.distance));
        }
        &self.candidates
    }

    fn count(&mut self, Scope { func, graph, .. }: Scope<'_>, block: Block, residency: &Residency) {
        let entries = residency.distances.entries(block);
        let first_phi = entries.partition_point(|entry| entry.phi.is_none());
        self.candidates.clear();
        self.candidates.extend((0..).zip(entries).map(|(index, &(mut entry))| {
            (self.indices[entry.value], entry.distance) = (index, residency.distances.current[entry.value]);
            Candidate { entry, is_saved: entry.phi.is_none(), is_invariant: false, presences: 0, present: 0.0 }
        }));
        let (values, phis) = self.candidates.split_at_mut(first_phi);
        (self.edges, self.weight) = (0, 0.0);
        for (index, edge) in func.preds_in(graph, block).iter().enumerate().filter(|(_, edge)| edge.block < block) {
            let (weight, residents) =
                (edges::frequency(func, graph, edge.block, block) + SIZE_WEIGHT, residency.at_bottom(edge.block));
            (self.edges, self.weight) = (self.edges + 1, self.weight + weight);
            for resident in residents {
                let candidate = values.get_mut(self.indices[resident.value] as usize);
                if let Some(candidate) = candidate.filter(|candidate| candidate.entry.value == resident.value) {
                    candidate.arrive(weight);
                    candidate.is_saved &= resident.is_saved;
                    candidate.is_invariant |= resident.is_invariant;
                }
            }
            for candidate in &mut *phis {
                let source =
                    candidate.entry.phi.and_then(|phi| func.sources(func[block].phis[phi as usize])[index].as_value());
                // What a phi can make afresh costs less in a register than in memory.
                if source.is_none_or(|value| find(residents, value).is_some() || is_remade(func, value)) {
                    candidate.arrive(weight);
                }
            }
        }
    }
}

#[inline]
fn find(residents: &[Resident], value: Value) -> Option<&Resident> {
    residents.iter().find(|resident| resident.value == value)
}
