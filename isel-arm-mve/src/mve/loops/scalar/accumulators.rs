//! The totals that the vector loop starts and the scalar loop finishes.

use lanec_ir::{Block, Builder, Flags, Function, Graph, Inst, Opcode as O, Operand, eval};
use smallvec::SmallVec;

use super::lanes::Lanes;
use super::shape::{Pair, Way};
use crate::mve::lanes::is_zero;
use crate::mve::loops::{blocks::along, recount::drop_promises};
use crate::mve::made_by;

/// The most operations that one turn may chain into a total.
const LONGEST_CHAIN: usize = 4;

/// A total whose terms may be taken in any order.
pub(super) struct Accumulator {
    /// Its phi in the vector loop: a total for each lane, or one scalar that gains the sum of a vector on each turn.
    pub phi: Inst,
    /// What that takes from the turn before.
    pub next: Operand,
    /// The scalar that the vector loop leaves.
    pub total: Operand,
    /// Its phi in the scalar loop.
    twin: Inst,
    combiner: O,
    /// The steps from the phi to its next value.
    chain: SmallVec<[Inst; 2]>,
    /// The sums across a vector that a scalar phi gains.
    sums: SmallVec<[Inst; 2]>,
}

/// The sources through which a total may pass `inst`, if all that does is to combine it with others by `combiner`.
fn ways_through(func: &Function, inst: Inst, combiner: O) -> &'static [usize] {
    let flags = func[inst].flags;
    let is_free = match combiner {
        O::FADD | O::FMUL => flags.contains(Flags::REASSOC | Flags::NSZ),
        O::MINNUM | O::MAXNUM => flags.contains(Flags::NNAN | Flags::NSZ),
        _ => true,
    };
    match (combiner, func.opcode(inst)) {
        _ if !is_free => &[],
        (O::ADD, O::SUB) | (O::FADD, O::FSUB) => &[0],
        (O::FADD, O::FMA | O::FMULADD) => &[2],
        (_, opcode) if opcode == combiner => &[0, 1],
        _ => &[],
    }
}

fn without(sources: &[Operand], index: usize) -> SmallVec<[Operand; 2]> {
    sources[..index].iter().chain(&sources[index + 1..]).copied().collect()
}

impl Accumulator {
    /// The accumulator of which the join takes `total` when no element is left, and otherwise `looped`.
    pub fn find(
        func: &Function,
        pair: &Pair,
        lanes: &mut Lanes,
        total: Operand,
        looped: Operand,
    ) -> Option<Accumulator> {
        let twin = *func[pair.scalar.header].phis.iter().find(|&&phi| {
            let [start, next] = pair.scalar.phi_sources(func, phi);
            (pair.rest.value(start), next) == (total, looped)
        })?;
        let last = func.producer(total)?;
        let (next, combiner) = match (func.opcode(last), func.sources(last)) {
            (O::REDUCE, &[next]) => (next, func[last].combiner()),
            (O::REDUCE_IN_ORDER, &[start, next]) if func[last].flags.contains(Flags::REASSOC) => {
                Some((next, O::FADD)).filter(|_| func[last].combiner() == O::FADD && start.as_float() == Some(0.0))?
            }
            _ => (total, O::ADD),
        };
        let phi = *func[pair.vector.header].phis.iter().find(|&&phi| pair.vector.phi_sources(func, phi)[1] == next)?;
        let mut found = Accumulator { phi, next, total, twin, combiner, chain: SmallVec::new(), sums: SmallVec::new() };
        let has_lanes = !next.ty().is_vector() || next.ty().lanes() == pair.lanes && next.ty().bits() <= u128::BITS;
        has_lanes.then(|| found.follow(func, lanes, [next, looped], LONGEST_CHAIN))??;
        let is_reduced_after = next == total || func[pair.middle].insts.contains(&last);
        (is_reduced_after && found.sums.iter().all(|sum| func[pair.vector.header].insts.contains(sum))).then_some(found)
    }

    /// Checks that `ours` and `theirs` are the two phis, combined with like terms.
    fn follow(&mut self, func: &Function, lanes: &mut Lanes, [ours, theirs]: [Operand; 2], steps: usize) -> Option<()> {
        if [ours, theirs] == [self.phi, self.twin].map(|phi| func.result(phi)) {
            return Some(());
        }
        let (own, other, steps) = (func.producer(ours)?, func.producer(theirs)?, steps.checked_sub(1)?);
        let [ways, other_ways] = [own, other].map(|inst| ways_through(func, inst, self.combiner));
        let mut ways = ways.iter().flat_map(|&way| other_ways.iter().map(move |&other_way| (way, other_way)));
        ways.find_map(|(way, other_way)| {
            let (sources, others, known) =
                (func.sources(own), func.sources(other), (self.chain.len(), self.sums.len()));
            let found = lanes.attempt(|lanes| {
                lanes.pair_up(own, other)?;
                self.follow(func, lanes, [sources[way], others[other_way]], steps)?;
                let mut terms = without(sources, way);
                if !ours.ty().is_vector() {
                    let sum = func
                        .producer(terms[0])
                        .filter(|&sum| func.opcode(sum) == O::REDUCE && func[sum].combiner() == O::ADD)?;
                    terms[0] = func.sources(sum)[0];
                    self.sums.push(sum);
                }
                self.chain.push(own);
                let others = without(others, other_way);
                lanes.all_match(&terms, &others).or_else(|| {
                    terms.reverse();
                    lanes.all_match(&terms, &others)
                })
            });
            if found.is_none() {
                self.chain.truncate(known.0);
                self.sums.truncate(known.1);
            }
            found
        })
    }

    /// How many phis of the join take it.
    pub fn joins(&self, func: &Function, pair: &Pair) -> usize {
        let takes = |phi: Inst, from, value| along(func, phi, from, pair.join) == Some(value);
        let looped = pair.scalar.phi_sources(func, self.twin)[1];
        func[pair.join]
            .phis
            .iter()
            .filter(|&&phi| takes(phi, pair.middle, self.total) && takes(phi, pair.exit, looped))
            .count()
    }

    /// Whether the vector loop starts from the total that the scalar one starts from on `way`.
    pub fn starts_alike(&self, func: &Function, pair: &Pair, way: &Way) -> bool {
        let ours = pair.vector.phi_sources(func, self.phi)[0];
        let theirs = way.value(pair.scalar.phi_sources(func, self.twin)[0]);
        let is_start = |lane: Operand| lane == theirs || lane.is_const() && lane.as_const() == theirs.as_const();
        let neutral = eval::identity(self.combiner, theirs.ty()).map(|number| number.low());
        let is_neutral = |lane: Operand| {
            lane.is_const() && (lane.as_const() == neutral || self.combiner == O::FADD && is_zero(lane))
        };
        let is_idempotent = matches!(self.combiner, O::AND | O::OR | O::MINNUM | O::MAXNUM)
            || (O::SMIN..=O::UMAX).contains(&self.combiner);
        let everywhere = made_by(func, ours, O::SPLAT).map_or(ours, |[lane]| lane);
        let once = func.producer(ours).is_some_and(|inst| match (func.opcode(inst), func.sources(inst)) {
            (O::INSERT_LANE, &[others, lane, index]) => is_neutral(others) && is_start(lane) && is_zero(index),
            (O::BUILD, [lane, others @ ..]) => {
                !lane.ty().is_vector() && is_start(*lane) && others.iter().all(|&other| is_neutral(other))
            }
            _ => false,
        });
        ours == theirs
            || ours.ty().is_vector() && (once || is_start(everywhere) && (is_idempotent || is_neutral(everywhere)))
    }

    /// If `inst` is one of its sums across a vector, makes that add only the lanes of `mask`.
    pub fn mask_term(&self, builder: &mut Builder, inst: Inst, mask: Operand) {
        if self.sums.contains(&inst) {
            let [terms] = builder.func.args(inst);
            let masked = builder.select(mask, terms, Operand::constant(terms.ty(), 0));
            builder.func.sources_mut(inst)[0] = masked;
        }
    }

    /// Makes the lanes outside `mask` keep their totals.
    pub fn keep_tail(&self, func: &mut Function, body: Block, mask: Operand) -> Option<()> {
        // The terms now meet in another order, in which a partial total may overflow.
        drop_promises(func, self.chain.iter().copied());
        self.chain.iter().for_each(|&step| func[step].flags -= Flags::DISJOINT);
        let (last, back) = (
            func.producer(self.total).filter(|_| self.next != self.total)?,
            func.pred_index(Graph::Linear, body, body)?,
        );
        let old = func.result(self.phi);
        let kept = Builder::before_end(func, body, |builder| builder.select(mask, self.next, old));
        func.sources_mut(self.phi)[back] = kept;
        *func.sources_mut(last).last_mut()? = kept;
        Some(())
    }
}
