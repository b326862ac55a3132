//! Folding a vector loop and the scalar loop for its remainder, as a vectoriser leaves them, into one loop.
//!
//! ```text
//!  guard: too few? --> preheader --> body (loops) --> middle: none left? --> entry --> scalar (loops) --> join
//!     `--------------------------------------------------|-------------------^                            ^
//!                                                        `------------------------------------------------'
//! ```
//!
//! Nothing is taken on trust from the vectoriser. The fold is made if the scalar loop starts where the body stops, each
//! lane of the body does what one scalar turn does, and no lane depends on another through memory.

mod accumulators;
mod lanes;
mod memory;
mod shape;

use lanec_ir::{
    Access, AccessFlags, Block, Builder, Function, Inst, Opcode as O, Operand, Result, Stage, Table, Type, UseCounts,
    Value,
};
use lanec_opt::analysis::{Flow, SimpleLoop};
use lanec_opt::{DeadCode, SimplifyCfg, Tuning};

use super::blocks::{along, is_harmless};
use super::facts::Facts;
use super::linear::{Atom, Linear, emit_as, ratio};
use super::recount::{count_down, drop_promises};
use crate::subtarget::{Features, Subtarget};
use accumulators::Accumulator;
use lanes::Lanes;
use memory::Stream;
use shape::Pair;

/// Makes one loop under a lane mask of a vector loop and the scalar loop that finishes its work. If other ways lead to
/// the scalar loop, as when arrays may overlap, it stays for those. The pass runs before
/// [`LowerVectors`](crate::mve::LowerVectors), while the two loops are still spelt alike.
///
/// Vector float arithmetic flushes denormals, so floats are folded only under `afn` and `nnan`.
#[derive(Debug, Default)]
pub struct FoldScalarLoops {
    flow: Flow,
    homes: Table<Value, Block>,
    uses: UseCounts,
    dead_code: DeadCode,
    graph: SimplifyCfg,
}

/// All that has been shown of one pair of loops, and all that the fold needs.
struct Proof {
    streams: Vec<Stream>,
    accumulators: Vec<Accumulator>,
    /// The instructions that now do the work of scalar ones too, each with that.
    twins: Vec<(Inst, Inst)>,
    /// The phis of the join that take the last value of a counter, each with that.
    counters: Vec<(Inst, Linear)>,
    /// The block that sends short counts to the scalar loop, if it need not.
    guard: Option<Block>,
}

/// Whether `block` is a loop by itself, with a whole vector's access.
fn is_vector_loop(func: &Function, block: Block) -> bool {
    let is_access = |&inst: &Inst| {
        matches!(func.opcode(inst), O::LOAD | O::STORE) && func.operands(inst).iter().any(|data| data.ty().is_vector())
    };
    func.succs(block).iter().any(|edge| edge.block == block) && func[block].insts.iter().any(is_access)
}

impl FoldScalarLoops {
    /// Runs the pass on generic code, and says whether it folded any loop.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<bool> {
        func.expect_stage(Stage::Generic, "fold-scalar-loops")?;
        if !subtarget.has(Features::MVE)
            || !func.blocks().any(|block| is_vector_loop(func, block))
            || !self.flow.prepare_loops(func)
        {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        self.uses.compute(func);
        // All proofs are made on the code as it came, so the edges of one fold do not mislead the next.
        let prove = |id| {
            let vector = SimpleLoop::new(func, &self.flow, &self.homes, id)?;
            let pair = Pair::find(func, &self.flow, &self.homes, vector)?;
            Some((Proof::of(func, &pair, &self.uses, subtarget.has(Features::MVE_FP))?, pair))
        };
        let vector_loops = self.flow.loops.all().filter(|&id| is_vector_loop(func, self.flow.loops.header(id)));
        let folds: Vec<_> = vector_loops.filter_map(prove).collect();
        if folds.is_empty() {
            return Ok(false);
        }
        folds.iter().for_each(|(proof, pair)| proof.fold(func, pair));
        folds.iter().for_each(|(proof, pair)| proof.bypass(func, pair));
        func.sort_blocks();
        self.dead_code.run(func)?;
        self.graph.run(func, &Tuning::CPU)?;
        Ok(true)
    }
}

impl Proof {
    fn of(func: &Function, pair: &Pair, uses: &UseCounts, has_floats: bool) -> Option<Proof> {
        let streams = memory::streams(func, pair)?;
        let facts = Facts::at(func, pair.dominators, pair.vector.preheader);
        memory::are_independent(func, pair, &streams, &facts).then_some(())?;
        let mut lanes = Lanes::new(func, pair, &streams, has_floats);
        lanes.match_accesses()?;
        let (mut accumulators, mut counters) = (Vec::<Accumulator>::new(), Vec::new());
        for &phi in &func[pair.join].phis {
            let [skipped, looped] = [pair.middle, pair.exit].map(|from| along(func, phi, from, pair.join));
            let (skipped, looped) = (skipped?, looped?);
            if skipped == looped && pair.is_known_before(skipped) {
                continue;
            }
            match Accumulator::find(func, pair, &mut lanes, skipped, looped) {
                Some(found) => {
                    accumulators.extend(accumulators.iter().all(|own| own.phi != found.phi).then_some(found))
                }
                None => counters.push((phi, last_value(func, pair, skipped, looped)?)),
            }
        }
        let mut proof = Proof { twins: lanes.into_twins(), streams, accumulators, counters, guard: None };
        proof.guard = pair.guard.filter(|&guard| proof.holds_from(func, pair, guard));
        proof.is_unseen(func, pair, uses).then_some(proof)
    }

    /// Whether the folded loop also does what the scalar one does when `guard` sends it all the elements.
    fn holds_from(&self, func: &Function, pair: &Pair, guard: Block) -> bool {
        let facts = Facts::at(func, pair.dominators, guard);
        let Some(way) = pair.way_from(func, guard) else { return false };
        let agrees = |ours: &Linear, theirs: &Linear| facts.simplify(ours) == facts.simplify(theirs);
        let counts_alike = |(phi, last): &(Inst, Linear)| {
            along(func, *phi, pair.exit, pair.join).is_some_and(|looped| agrees(last, &way.last(func, pair, looped)))
        };
        is_harmless(func, pair.vector.preheader)
            && agrees(&pair.total, &way.turns)
            && self.streams.iter().all(|stream| stream.start == way.address(func, pair, stream.scalar).at_turn(0))
            && memory::are_independent(func, pair, &self.streams, &facts)
            && self.accumulators.iter().all(|accumulator| accumulator.starts_alike(func, pair, &way))
            && self.counters.iter().all(counts_alike)
    }

    /// Whether the totals are all that is seen of the body, and only by the scalar loop and the join.
    fn is_unseen(&self, func: &Function, pair: &Pair, uses: &UseCounts) -> bool {
        let count = |insts: &mut dyn Iterator<Item = Inst>, value: Operand| {
            insts.flat_map(|inst| func.sources(inst)).filter(|&&source| source == value).count()
        };
        let body = &func[pair.vector.header];
        let is_hidden = |value: Operand| {
            let mut within = count(&mut body.phis_and_insts(), value);
            if let Some(accumulator) = self.accumulators.iter().find(|own| own.total == value) {
                let later = pair.scalar.blocks().iter().chain([&pair.entry]);
                within += count(&mut later.flat_map(|&block| func[block].phis_and_insts()), value);
                within += accumulator.joins(func, pair);
            } else {
                within += self.accumulators.iter().filter(|own| own.next == value).count();
            }
            uses.of(value) as usize == within
        };
        let totals = self.accumulators.iter().map(|accumulator| accumulator.total);
        body.phis_and_insts().flat_map(|inst| func.results(inst)).copied().chain(totals).all(is_hidden)
    }

    /// Makes the body do all the elements.
    fn fold(&self, func: &mut Function, pair: &Pair) {
        let Pair { vector, middle, join, .. } = *pair;
        self.twins.iter().for_each(|&(ours, theirs)| func[ours].flags = func[ours].flags & func[theirs].flags);
        let (body, preheader) = (vector.header, vector.preheader);
        let counts =
            func[body].insts.iter().filter(|&&inst| func.results(inst).iter().all(|own| !own.ty().is_vector()));
        let counts: Vec<Inst> = counts.chain(&func[preheader].insts).chain(&func[middle].insts).copied().collect();
        drop_promises(func, counts);
        let total = Builder::before_end(func, preheader, |builder| pair.total.emit(builder, &[]));
        let mask = count_down(func, &vector, total, Type::I1.vector(pair.lanes));
        let insts = std::mem::take(&mut func[body].insts);
        let mut builder = Builder::new(func, body);
        for inst in insts {
            builder.origin = builder.func.origin(inst);
            if let Some(stream) = self.streams.iter().find(|stream| stream.vector == inst) {
                mask_access(&mut builder, stream, mask);
            }
            self.accumulators.iter().for_each(|accumulator| accumulator.mask_term(&mut builder, inst, mask));
            builder.keep(inst);
        }
        self.accumulators.iter().for_each(|accumulator| _ = accumulator.keep_tail(func, body, mask));
        for (phi, last) in &self.counters {
            let ty = func.result(*phi).ty();
            Builder::before_end(func, middle, |builder| {
                let last = emit_as(builder, last, ty);
                builder.set_phi_source(join, *phi, middle, last);
            });
        }
    }

    /// Removes the ways into the scalar loop that are no longer needed.
    fn bypass(&self, func: &mut Function, pair: &Pair) {
        let guard = self.guard.map(|guard| (guard, pair.vector.preheader));
        for (from, to) in guard.into_iter().chain([(pair.middle, pair.join)]) {
            func.rewrite(func.terminator(from), O::JUMP, &[Operand::block(to)]);
            func.update_edges(from);
        }
    }
}

/// The last value of a counter, if that is what the join takes: `skipped` when no element is left, or else `looped`.
fn last_value(func: &Function, pair: &Pair, skipped: Operand, looped: Operand) -> Option<Linear> {
    let ty = looped.ty();
    (ty == Type::I32 || ty == crate::machine::POINTER).then_some(())?;
    let last = pair.rest.last(func, pair, looped);
    let gain = last.clone() - Linear::of(func, skipped, None);
    let is_counted = gain.as_constant() == Some(0) || ratio(&gain, &pair.rest.turns).is_some();
    (is_counted && last.scale_of(Atom::Turn) == 0 && last.all_values(|value| pair.is_known_before(value)))
        .then_some(last)
}

/// Makes the vector access of `stream` act only on the lanes of `mask`.
fn mask_access(builder: &mut Builder, stream: &Stream, mask: Operand) {
    let [ours, theirs] = [stream.vector, stream.scalar].map(|inst| builder.func.accesses_of(inst)[0]);
    let flags = ours.flags & (theirs.flags - AccessFlags::DEREFERENCEABLE);
    let access = Access { offset: None, align: ours.align.min(theirs.align), leading_zeros: 0, flags, ..ours };
    let (opcode, sources) = match (builder.func.opcode(stream.vector), builder.func.sources(stream.vector)) {
        (O::STORE, &[address, data]) => (O::MASKED_STORE, [address, data, mask]),
        (O::MASKED_STORE, &[address, data, own]) => {
            (O::MASKED_STORE, [address, data, builder.binary(O::AND, mask, own)])
        }
        (O::MASKED_LOAD, &[address, own, others]) => {
            (O::MASKED_LOAD, [address, builder.binary(O::AND, mask, own), others])
        }
        (_, sources) => (O::MASKED_LOAD, [sources[0], mask, Operand::undef(builder.func.result(stream.vector).ty())]),
    };
    let head = builder.accessing(opcode, access);
    builder.func.rewrite(stream.vector, head, &sources);
}
