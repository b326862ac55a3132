//! The search for the order in which a turn takes the fewest cycles.

use smallvec::SmallVec;

use super::graph::{LONGEST, Node, Set, members};
use super::pressure::{Load, Pressure};
use super::timing::{Clock, PIPES};

/// How far ahead an instruction is sought.
const WINDOW: usize = 12;
/// The cycles of a spill and a reload, which each register too many is taken to cost.
const SPILL_CYCLES: i32 = 4;

/// The instructions of a loop, by their first places.
pub(super) type Order = SmallVec<[u8; LONGEST]>;

/// Which instruction goes first, of those that can start equally soon.
#[derive(Clone, Copy)]
enum Preference {
    /// That whose pipe has the most work left.
    BusiestPipe,
    /// That which the longest chain waits for.
    LongestChain,
    /// That which lets the most others run, so that there is a choice next time.
    MostReleased,
}

/// An order, and how it runs.
struct Trial {
    order: Order,
    /// The cycles of a turn that follows another, with those of the spills.
    cost: i32,
    /// The processor after such a turn.
    clock: Clock,
    spills: bool,
}

pub(super) struct Search<'a> {
    pub nodes: &'a [Node],
    pub pressure: &'a Pressure,
}

impl Search<'_> {
    /// The best order that is found, which is the first one unless another is better.
    pub fn best_order(&self) -> Order {
        let mut best = self.trial((0..self.nodes.len()).map(|index| index as u8).collect());
        if best.spills {
            best = std::cmp::min_by_key(best, self.trial(self.on_demand()), |trial| trial.cost);
        }
        let issues = self.nodes.iter().filter(|node| node.timing.cycles > 0).count() as i32;
        let least = self.work().into_iter().fold(issues, i32::max);
        // A turn starts while the last is in flight, so each try starts from how the one before it ended.
        let mut clock = Clock::IDLE;
        for preference in [Preference::LongestChain, Preference::MostReleased, Preference::BusiestPipe] {
            if best.cost <= least {
                break;
            }
            let trial = self.trial(self.greedy(&best.order, clock, preference));
            clock = trial.clock;
            best = std::cmp::min_by_key(best, trial, |trial| trial.cost);
        }
        best.order
    }

    /// The cycles for which a turn keeps each pipe.
    fn work(&self) -> [i32; PIPES] {
        let mut work = [0; PIPES];
        self.nodes.iter().for_each(|node| work[node.timing.pipe as usize] += i32::from(node.timing.cycles));
        work
    }

    fn trial(&self, order: Order) -> Trial {
        let levels = self.pressure.levels(self.nodes, &order);
        let excess = levels.fold(Load::default(), |peak, (_, level)| peak.max(level)).excess();
        let mut clock = Clock::IDLE;
        clock.turn(self.nodes, &order);
        Trial { cost: clock.turn(self.nodes, &order) + SPILL_CYCLES * excess, order, clock, spills: excess > 0 }
    }

    /// The first order, but with each instruction that only takes registers put off until another needs it.
    fn on_demand(&self) -> Order {
        let (mut order, mut waiting) = (Order::new(), Set::MAX);
        let mut stack = Order::new();
        for is_last_sweep in [false, true] {
            for index in 0..self.nodes.len() {
                // What comes before it in the first order is as good as done.
                let grows = self.pressure.change(self.nodes, index, Set::MAX << index).1.is_positive();
                if waiting >> index & 1 == 1 && (is_last_sweep || !grows) {
                    stack.push(index as u8);
                }
                while let Some(&top) = stack.last() {
                    match members(self.nodes[usize::from(top)].after & waiting).next() {
                        Some(earlier) => stack.push(earlier as u8),
                        None => {
                            order.extend(stack.pop());
                            waiting &= !(1 << top);
                        }
                    }
                }
            }
        }
        order
    }

    /// How much the instruction `index` is to be preferred, with `work` and the instructions in `waiting` left.
    fn rank(&self, index: usize, preference: Preference, work: &[i32; PIPES], waiting: Set) -> (i32, i32) {
        let node = &self.nodes[index];
        let (busy, height) = (work[node.timing.pipe as usize], i32::from(node.height));
        match preference {
            Preference::BusiestPipe => (busy, height),
            Preference::LongestChain => (height, busy),
            Preference::MostReleased => {
                let released = members(node.consumers).filter(|&later| self.nodes[later].after & waiting == 1 << index);
                (released.count() as i32, height + node.consumers.count_ones() as i32)
            }
        }
    }

    /// Takes at each step the instruction that can start soonest. One moves ahead of its place in `base` only if there
    /// are registers for its results all the way.
    fn greedy(&self, base: &[u8], mut clock: Clock, preference: Preference) -> Order {
        let mut queue: SmallVec<[(u8, Load); LONGEST]> = self.pressure.levels(self.nodes, base).collect();
        let (mut work, mut waiting) = (self.work(), Set::MAX);
        for done in 0..queue.len() {
            let (mut peak, mut best) = (Load::default(), None);
            for (place, &(index, level)) in queue.iter().enumerate().skip(done).take(WINDOW) {
                let (index, node) = (usize::from(index), &self.nodes[usize::from(index)]);
                if node.after & waiting == 0 {
                    let (_, growth) = self.pressure.change(self.nodes, index, waiting);
                    if place == done || peak.admits(growth) {
                        let rank = self.rank(index, preference, &work, waiting);
                        let key = (clock.start_of(self.nodes, index), -rank.0, -rank.1);
                        if best.is_none_or(|(least, _, _)| key < least) {
                            best = Some((key, place, growth));
                        }
                    }
                }
                peak = peak.max(level);
            }
            let (_, place, growth) = best.expect("the first instruction of an order is ready");
            queue[done..place].iter_mut().for_each(|passed| passed.1 = passed.1 + growth);
            queue[done..=place].rotate_right(1);
            let index = usize::from(queue[done].0);
            clock.issue(self.nodes, index);
            work[self.nodes[index].timing.pipe as usize] -= i32::from(self.nodes[index].timing.cycles);
            waiting &= !(1 << index);
        }
        queue.into_iter().map(|(index, _)| index).collect()
    }
}
