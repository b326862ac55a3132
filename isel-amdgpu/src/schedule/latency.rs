//! The forward sweep, which fills stalls.
//!
//! It follows the plan, and takes an instruction out of turn in two cases: it is or leads to a load whose result will
//! soon be needed, or the next in turn would stall. The plan's pressure is kept up to date for all that is still to come,
//! so a move is only made when no later point goes over the budget for it.

use std::ops::Range;

use lanec_ir::Inst;

use super::budget::Budget;
use super::graph::{Graph, NONE};
use super::pressure::{Plan, Pressure};

/// How many instructions earlier than its latency demands a load is due, since dual issue and copies change the count.
const LEAD: u32 = 24;
/// How many instructions that could issue at once are compared, for the one that heads the longest chain.
const CHOICES: u32 = 3;
/// How far ahead other work, and loads, are looked for.
const WINDOW: u32 = 256;
const LOAD_WINDOW: u32 = 384;
/// How many candidates of each kind are looked at for one place.
const CANDIDATES: usize = 24;

/// What is known of the instruction at a position of the plan.
#[derive(Clone, Copy, Debug)]
struct Timing {
    /// The cycle at which its placed sources are ready.
    earliest: u32,
    /// If it is or leads to a load, the position of the plan from which it should go first.
    urgent_from: u32,
    height: u32,
}

/// A set of positions.
#[derive(Debug, Default)]
struct Positions(Vec<u64>);

impl Positions {
    fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.resize(count / 64 + 1, 0);
    }

    #[inline]
    fn set(&mut self, position: u32, is_member: bool) {
        let (word, bit) = (&mut self.0[position as usize / 64], position % 64);
        *word = *word & !(1 << bit) | u64::from(is_member) << bit;
    }

    /// The members in `range`, in order.
    #[inline]
    fn within(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        let mut base = range.start & !63;
        let mut word = self.0[base as usize / 64] & u64::MAX << (range.start % 64);
        std::iter::from_fn(move || {
            while word == 0 {
                base += 64;
                word = *self.0.get(base as usize / 64).filter(|_| base < range.end)?;
            }
            let position = base + word.trailing_zeros();
            word &= word - 1;
            (position < range.end).then_some(position)
        })
    }
}

#[derive(Debug, Default)]
pub struct Hoister {
    timings: Vec<Timing>,
    /// The positions whose predecessors are all placed, and those of them that are or lead to loads.
    ready: Positions,
    ready_for_loads: Positions,
    /// While the first position in turn is below this, none of the latter is urgent.
    calm_until: u32,
    order: Vec<Inst>,
    clock: u32,
    /// The registers that are live after what is placed, and the most VGPRs that have been.
    live: Pressure,
    peak: i32,
}

impl Hoister {
    /// Gives all instructions of the function in their final order. There is a budget for each region.
    pub fn run(&mut self, graph: &mut Graph, plan: &mut Plan, budgets: &[Budget]) -> &[Inst] {
        let count = graph.nodes.len();
        self.timings.clear();
        self.timings.resize(count, Timing { earliest: 0, urgent_from: NONE, height: 0 });
        self.ready.reset(count);
        self.ready_for_loads.reset(count);
        self.order.clear();
        (self.clock, self.peak) = (0, plan.peak.vgprs);
        for (index, budget) in budgets.iter().enumerate() {
            let region = graph.regions[index].nodes.clone();
            (self.live, self.calm_until) = (graph.regions[index].live_in, 0);
            self.find_urgency(graph, plan, region.clone());
            let mut next = region.start;
            for _ in region.clone() {
                // The first that is not placed is always ready.
                next = self.ready.within(next..region.end).next().expect("the plan respects the graph");
                let chosen = if next + 1 == region.end { next } else { self.choose(plan, budget, next..region.end) };
                self.place(graph, plan, next, chosen);
            }
        }
        &self.order
    }

    /// A load is due its latency before its first use, but not before the stores and barriers that it must follow.
    fn find_urgency(&mut self, graph: &mut Graph, plan: &Plan, region: Range<u32>) {
        for position in region.clone().rev() {
            let id = plan.steps[position as usize].node;
            let node = graph.nodes[id as usize];
            let mut urgent_from = self.timings[position as usize].urgent_from;
            if node.is_load {
                let first_use = node.first_use.min(region.end);
                let orders = graph.pred_range(id).map(|index| graph.edge(index)).filter(|edge| !edge.is_data);
                let gate = orders.map(|edge| plan.positions[edge.from as usize]).max().unwrap_or(0);
                urgent_from = urgent_from.min(first_use).saturating_sub(u32::from(node.latency) + LEAD).max(gate);
                self.timings[position as usize].urgent_from = urgent_from;
            }
            let height = self.timings[position as usize].height + u32::from(node.latency.min(10));
            self.timings[position as usize].height = height;
            for edge in graph.pred_range(id).map(|index| graph.edge(index)).filter(|edge| edge.from >= region.start) {
                let earlier = &mut self.timings[plan.positions[edge.from as usize] as usize];
                earlier.height = earlier.height.max(height);
                // What a load must follow for the sake of `scc` leads to it too, but a store does not.
                if edge.is_data || !node.is_load {
                    earlier.urgent_from = earlier.urgent_from.min(urgent_from);
                }
            }
            self.ready.set(position, node.waiting_preds == 0);
            self.ready_for_loads.set(position, node.waiting_preds == 0 && urgent_from != NONE);
        }
    }

    /// The cycle at which the instruction at `position` could issue.
    #[inline]
    fn start(&self, position: u32) -> u32 {
        self.timings[position as usize].earliest.max(self.clock)
    }

    /// The position to place next, of those `left`.
    #[inline]
    fn choose(&mut self, plan: &Plan, budget: &Budget, left: Range<u32>) -> u32 {
        let next = left.start;
        let urgent = if next < self.calm_until { None } else { self.choose_urgent(plan, budget, left.clone()) };
        let mut best = urgent.unwrap_or(next);
        let mut best_start = self.start(best);
        if urgent.is_some() && best_start == self.clock {
            return best;
        }
        let mut choices = CHOICES - u32::from(best_start == self.clock);
        for position in self.ready.within(next + 1..left.end.min(next + WINDOW)).take(CANDIDATES) {
            let (start, height) = (self.start(position), |position: u32| self.timings[position as usize].height);
            let is_better = start < best_start || start == self.clock && height(position) > height(best);
            let is_taken = is_better && self.fits(plan, next, position, budget.others);
            if is_taken {
                (best, best_start) = (position, start);
            }
            choices -= u32::from(start == self.clock && is_taken == is_better);
            if choices == 0 {
                break;
            }
        }
        best
    }

    /// The first urgent position of those that can issue soonest, unless the next in turn can issue sooner.
    fn choose_urgent(&mut self, plan: &Plan, budget: &Budget, left: Range<u32>) -> Option<u32> {
        /// How long candidates beyond the window or the count may go unseen.
        const LONGEST_CALM: u32 = 16;
        let next = left.start;
        let (mut best, mut limit, mut calm_until) = (None, self.start(next), next + LONGEST_CALM);
        for position in self.ready_for_loads.within(next..left.end.min(next + LOAD_WINDOW)).take(CANDIDATES) {
            let (urgent_from, start) = (self.timings[position as usize].urgent_from, self.start(position));
            calm_until = calm_until.min(urgent_from);
            if urgent_from > next || start > limit {
                continue;
            }
            if !self.fits(plan, next, position, budget.loads) {
                break;
            }
            best = Some(position);
            if start == self.clock {
                break;
            }
            limit = start - 1;
        }
        self.calm_until = calm_until;
        best
    }

    /// Places the instruction at `position`, when that at `next` is the first in turn.
    #[inline]
    fn place(&mut self, graph: &mut Graph, plan: &mut Plan, next: u32, position: u32) {
        let step = plan.steps[position as usize].clone();
        let node = graph.nodes[step.node as usize];
        self.order.push(node.inst);
        self.ready.set(position, false);
        self.ready_for_loads.set(position, false);
        let mut change = step.defined;
        for index in step.reads {
            let ending = &mut plan.endings[plan.reads[index as usize] as usize];
            ending.readers -= 1;
            match (ending.readers, *ending) {
                (0, ending) if ending.position == position => change -= ending.size,
                (0, ending) => {
                    self.live -= ending.size;
                    add(&mut plan.live, next..ending.position, Pressure::default() - ending.size);
                }
                _ => {}
            }
        }
        add(&mut plan.live, next..position, change);
        self.live += change;
        self.peak = self.peak.max(self.live.vgprs);

        let start = self.clock.max(self.timings[position as usize].earliest);
        self.clock = start + u32::from(node.issue_cycles);
        graph.visit_succs(step.node, |edge, later| {
            let position = plan.positions[edge.to as usize];
            let timing = &mut self.timings[position as usize];
            timing.earliest = timing.earliest.max(start + u32::from(edge.latency));
            later.waiting_preds -= 1;
            if later.waiting_preds == 0 {
                self.ready.set(position, true);
                self.ready_for_loads.set(position, timing.urgent_from != NONE);
                self.calm_until = self.calm_until.min(timing.urgent_from);
            }
        });
    }

    /// Whether moving the instruction at `position` up to `next` keeps all in between within `limit`. VGPRs that the
    /// function has needed already are free.
    #[inline]
    fn fits(&self, plan: &Plan, next: u32, position: u32, limit: Pressure) -> bool {
        if position == next {
            return true;
        }
        let step = &plan.steps[position as usize];
        let endings = step.reads.clone().map(|index| &plan.endings[plan.reads[index as usize] as usize]);
        let change =
            endings.filter(|ending| ending.readers == 1).fold(step.defined, |change, ending| change - ending.size);
        let has_room = |ahead: &[i16], now: i32, change: i32, limit: i32| {
            let most = || ahead[next as usize..position as usize].iter().fold(0, |most, &count| count.max(most));
            change <= 0 || now + change <= limit && i32::from(most()) + change <= limit
        };
        has_room(&plan.live[0], self.live.vgprs, change.vgprs, limit.vgprs.max(self.peak))
            && has_room(&plan.live[1], self.live.sgprs, change.sgprs, limit.sgprs)
    }
}

#[inline]
fn add(live: &mut [Vec<i16>; 2], positions: Range<u32>, change: Pressure) {
    for (live, change) in live.iter_mut().zip([change.vgprs, change.sgprs]).filter(|&(_, change)| change != 0) {
        let counts = &mut live[positions.start as usize..positions.end as usize];
        counts.iter_mut().for_each(|count| *count = count.saturating_add(change as i16));
    }
}
