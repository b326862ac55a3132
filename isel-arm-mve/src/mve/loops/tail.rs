//! Deciding on SSA whether a loop may be tail-predicated, and making it so (M10, M15, M22 to M29).
//!
//! Under `letp` every vector instruction leaves out the *tail*: the lanes past the last element, on the last turn. One
//! that runs under the loop's `vctp` did so already. For the others, a backward sweep finds the values whose tails are
//! read, after the loop or by an instruction that reaches across lanes. Each of those must keep the tail that it had.

use lanec_arm_isa::{Op, Role, Traits};
use lanec_ir::analysis::Liveness;
use lanec_ir::{
    Block, Constraints, Effects, Function, Graph, Inst, Opcode, Operand, Renames, Result, Stage, Table, Value,
};
use lanec_opt::DeadCode;
use smallvec::SmallVec;

use super::reach::{Zeros, grain, is_reduction, is_sum, local_inputs, passed_on, zeros};
use super::{COUNTER, COUNTS_ELEMENTS, LoopKind, LoopReport, Obstacle, has_hardware_loops};
use crate::machine::{PREDICATE, VECTOR, VECTOR_PAIR, VECTOR_QUAD, opcode};
use crate::mve::lanes::{bytes_of, element_in, is_zero};
use crate::mve::opcodes::vector_row;
use crate::mve::predication::{guard_of, under};

/// The most instructions of a loop that `letp` is sure to span, whatever the allocator adds.
const LONGEST: usize = 256;

bitflags::bitflags! {
    /// What is known of the tail of a vector or a predicate.
    #[derive(Clone, Copy, Debug, Default)]
    struct Tail: u8 {
        /// It is zero, or false, as the loop stands.
        const ZERO = 1;
        /// Something reads it.
        const READ = 1 << 1;
    }
}

/// Turns `dls` and `le` into `dlstp` and `letp` where [`HardwareLoops`](super::HardwareLoops) has found the count of
/// elements and leaving out the tail changes nothing that can be seen.
///
/// Each vector instruction of such a loop gains `lr` as a last source, in place of the `vctp` if it had that. `letp`
/// gains a flag that says whether any tail is read, and so whether the allocator's copies must move all lanes.
#[derive(Debug, Default)]
pub struct PredicateTails {
    liveness: Liveness,
    tails: Table<Value, Tail>,
    renames: Renames,
    dead_code: DeadCode,
}

/// One loop of one block.
struct Body<'a> {
    func: &'a mut Function,
    block: Block,
    tails: &'a mut Table<Value, Tail>,
    /// The result of the loop's `vctp`.
    mask: Operand,
    /// The bytes of an element.
    size: u32,
    /// Whether the tail of any vector is read.
    keeps_tails: bool,
}

type Refusal = (Obstacle, Inst);

fn is_vector(operand: Operand) -> bool {
    matches!(operand.ty(), VECTOR | VECTOR_PAIR | VECTOR_QUAD)
}

/// How many sources the row `op` has.
fn source_count(op: Op) -> usize {
    op.operands().iter().filter(|operand| matches!(operand.role, Role::Source | Role::Updated)).count()
}

impl PredicateTails {
    /// Runs the pass on selected code, and reports on each loop that has a count of elements.
    pub fn run(&mut self, func: &mut Function, reports: &mut Vec<LoopReport>) -> Result<()> {
        func.expect_stage(Stage::Selected, "predicate-tails")?;
        if !has_hardware_loops(func) {
            return Ok(());
        }
        let loops: Vec<_> = func.blocks().filter_map(|latch| candidate(func, latch)).collect();
        if loops.is_empty() {
            return Ok(());
        }
        self.liveness.compute(func)?;
        self.tails.reset(func.value_bound(), Tail::empty());
        self.renames.clear();
        for (start, latch, end) in loops {
            let outcome = self.predicate(func, start, latch, end);
            if outcome.is_err() {
                func.set_sources(start, &func.args::<1>(start));
            }
            let kind = if outcome.is_ok() { LoopKind::TailPredicated } else { LoopKind::Hardware };
            let obstacle = outcome.err().map(|(obstacle, inst)| (obstacle, func.origin(inst)));
            reports.push(LoopReport { origin: func.origin(end), kind, obstacle });
        }
        self.renames.apply_to_all(func);
        self.dead_code.run(func)
    }

    fn predicate(&mut self, func: &mut Function, start: Inst, block: Block, end: Inst) -> Result<(), Refusal> {
        let ([_, top], [exit]) = (func.args(end), func.args(func.terminator(block)));
        let exit = exit.as_block().filter(|_| top.as_block() == Some(block)).ok_or((Obstacle::SeveralBlocks, end))?;
        if func[block].insts.len() > LONGEST {
            return Err((Obstacle::TooLong, end));
        }
        let counts = |&inst: &Inst| func.opcode(inst) == opcode(Op::VCTP) && func[inst].flags.contains(COUNTS_ELEMENTS);
        let vctp = func[block].insts.iter().copied().find(counts).ok_or((Obstacle::NoLaneMask, end))?;
        let [_, element] = func.args(vctp);
        let (mask, size) = (func.result(vctp), element_in(element).map_or(1, bytes_of));
        let edge = func.pred_index(Graph::Linear, block, exit).unwrap_or(0);
        let passed = func[exit].phis.iter().map(|&phi| func.sources(phi)[edge]);
        let leaving: Vec<Operand> =
            self.liveness.live_in(exit).iter().map(|&value| func.operand(value)).chain(passed).collect();

        let mut body = Body { func, block, tails: &mut self.tails, mask, size, keeps_tails: false };
        leaving.into_iter().for_each(|value| body.read_tail(value));
        body.find_zeros();
        let verdict =
            (0..body.func[block].insts.len()).rev().try_for_each(|place| body.check(body.func[block].insts[place]));
        if verdict.is_ok() {
            (0..body.func[block].insts.len())
                .for_each(|place| _ = body.rewrite(body.func[block].insts[place], &mut self.renames));
            let [_, elements] = body.func.args(start);
            body.func.rewrite(start, opcode(Op::DLSTP), &[elements, element]);
            body.func.rewrite(end, opcode(Op::LETP), &[COUNTER, top, Operand::i32(body.keeps_tails.into())]);
        }
        body.forget();
        verdict
    }
}

/// The start, the latch and the end of the loop that `latch` ends, if that has a count of elements.
fn candidate(func: &Function, latch: Block) -> Option<(Inst, Block, Inst)> {
    let &[.., end, _] = &func[latch].insts[..] else { return None };
    let [_, header] = (func.opcode(end) == opcode(Op::LE)).then(|| func.args(end))?;
    let preheader = func.preds(header.as_block()?).iter().find(|edge| edge.block != latch)?.block;
    let start = func[preheader].insts.iter().copied().rfind(|&inst| func.opcode(inst) == opcode(Op::DLS))?;
    (func.sources(start).len() == 2).then_some((start, latch, end))
}

impl Body<'_> {
    fn has(&self, operand: Operand, tail: Tail) -> bool {
        operand.as_value().is_some_and(|value| self.tails[value].contains(tail))
    }

    fn read_tail(&mut self, operand: Operand) {
        if let Some(value) = operand.as_value() {
            self.keeps_tails |= is_vector(self.func.operand(value));
            self.tails[value] |= Tail::READ;
        }
    }

    /// The next loop has another tail.
    fn forget(&mut self) {
        for &inst in &self.func[self.block].insts {
            self.func.result_values(inst).for_each(|value| self.tails[value] = Tail::empty());
        }
    }

    fn is_zero(&self, operand: Operand) -> bool {
        let is_cleared = |inst| {
            self.func.opcode(inst) == opcode(Op::VMOV_IMM)
                && matches!(*self.func.sources(inst), [bits, _] | [bits, _, COUNTER] if is_zero(bits))
        };
        self.has(operand, Tail::ZERO) || self.func.producer(operand).is_some_and(is_cleared)
    }

    /// Whether `inst` leaves out the tail as it stands.
    fn is_masked(&self, inst: Inst) -> bool {
        guard_of(self.func, inst).is_some_and(|guard| self.has(guard, Tail::ZERO))
    }

    /// The index of the source whose lanes the vector result of `inst` has where it does not act.
    fn inactive(&self, inst: Inst) -> Option<usize> {
        self.func.results(inst).iter().find(|result| is_vector(**result))?.tie()
    }

    /// The vectors that `inst` computes with.
    fn inputs(&self, inst: Inst, op: Op) -> SmallVec<[Operand; 4]> {
        self.func.sources(inst).iter().take(source_count(op)).copied().filter(|&source| is_vector(source)).collect()
    }

    fn find_zeros(&mut self) {
        for place in 0..self.func[self.block].insts.len() {
            let inst = self.func[self.block].insts[place];
            let Some(op) = vector_row(self.func, inst) else { continue };
            let (sources, inputs) = (self.func.sources(inst), self.inputs(inst, op));
            let Some(&result) = self.func.results(inst).first() else { continue };
            let is_zero = match (op, zeros(op, sources)) {
                _ if result == self.mask => true,
                _ if self.is_masked(inst) && (result.ty() == PREDICATE || op.traits().contains(Traits::LOAD)) => true,
                _ if self.is_masked(inst) => self.inactive(inst).is_some_and(|index| self.is_zero(sources[index])),
                (Op::VPSEL, _) => self.has(sources[2], Tail::ZERO) && self.is_zero(sources[1]),
                _ if guard_of(self.func, inst).is_some()
                    || grain(op, sources).is_none_or(|grain| grain > self.size) =>
                {
                    false
                }
                (_, Zeros::FromAny) => inputs.iter().any(|&input| self.is_zero(input)),
                (_, Zeros::FromAll) => inputs.iter().all(|&input| self.is_zero(input)),
                (_, Zeros::Unknown) => false,
            };
            if let Some(value) = result.as_value().filter(|_| is_zero) {
                self.tails[value] |= Tail::ZERO;
            }
        }
    }

    /// The source whose tail the unmasked `inst` passes on, so that it can be made to keep that.
    fn passed_on(&self, inst: Inst, op: Op) -> Option<usize> {
        let sources = self.func.sources(inst);
        match op {
            Op::VPSEL => self.has(sources[2], Tail::ZERO).then_some(1),
            _ if guard_of(self.func, inst).is_some() || grain(op, sources)? > self.size => None,
            _ => passed_on(self.func, inst, op, |index| self.is_zero(sources[index])),
        }
    }

    fn is_read(&self, inst: Inst) -> bool {
        self.func
            .results(inst)
            .iter()
            .any(|&result| (is_vector(result) || result.ty() == PREDICATE) && self.has(result, Tail::READ))
    }

    /// Checks that `inst` does all that can be seen of it without its tail, and marks the tails that it then reads.
    fn check(&mut self, inst: Inst) -> Result<(), Refusal> {
        let sources = SmallVec::<[Operand; 8]>::from_slice(self.func.sources(inst));
        let Some(op) = vector_row(self.func, inst) else {
            return self.check_scalar(inst, &sources);
        };
        let (traits, is_masked, inputs) = (op.traits(), self.is_masked(inst), self.inputs(inst, op));
        let grain = grain(op, &sources).ok_or((Obstacle::NotPredicable, inst))?;
        let is_interleaving = !traits.contains(Traits::VPT) && traits.intersects(Traits::LOAD | Traits::STORE);
        if grain > self.size {
            inputs[local_inputs(op, grain, self.size)..].iter().for_each(|&input| self.read_tail(input));
        }
        if is_interleaving || self.func.results(inst).first() == Some(&self.mask) {
            return Ok(());
        }
        if is_masked {
            let kept = self.inactive(inst).filter(|_| self.is_read(inst));
            kept.into_iter().for_each(|index| self.read_tail(sources[index]));
            return Ok(());
        }
        if traits.contains(Traits::STORE) || self.func.effects(inst).contains(Effects::ORDERED) {
            return Err((Obstacle::UnmaskedStore, inst));
        }
        let adds_nothing =
            (is_sum(op) || op == Op::VMAXAV) && grain <= self.size && inputs.iter().any(|&input| self.is_zero(input));
        if is_reduction(op) && !adds_nothing {
            return Err((Obstacle::UnmaskedReduction, inst));
        }
        if self.is_read(inst) {
            let kept = self.passed_on(inst, op).ok_or((Obstacle::TailIsRead, inst))?;
            self.read_tail(sources[kept]);
        }
        Ok(())
    }

    /// Scalar instructions and copies are not predicated, so they read whatever they name.
    fn check_scalar(&mut self, inst: Inst, sources: &[Operand]) -> Result<(), Refusal> {
        if self.func.opcode(inst) == opcode(Op::FMSR) {
            return Err((Obstacle::NotPredicable, inst));
        }
        let moves_vectors = matches!(self.func.opcode(inst), Opcode::COPY | Opcode::BUILD)
            && sources.iter().all(|&source| is_vector(source));
        if !moves_vectors || self.is_read(inst) {
            sources.iter().for_each(|&source| self.read_tail(source));
        }
        Ok(())
    }

    fn rewrite(&mut self, inst: Inst, renames: &mut Renames) -> Option<()> {
        let op = vector_row(self.func, inst)?;
        let (mut head, is_read) = (self.func[inst].head(), self.is_read(inst));
        let mut sources = SmallVec::<[Operand; 8]>::from_slice(self.func.sources(inst));
        let mut results = SmallVec::<[Operand; 3]>::from_slice(self.func.results(inst));
        let untied = |result: Operand| result.with_constraints(result.constraints() - Constraints::TIED);
        match guard_of(self.func, inst) {
            None if op == Op::VPSEL && sources[2] == self.mask && !is_read => renames.insert(results[0], sources[0]),
            // A move into the other arm leaves its tail alone (M15).
            None if op == Op::VPSEL && is_read => {
                let guard = if sources[2] == self.mask { COUNTER } else { under(sources[2]) };
                (head, results[0]) =
                    (opcode(Op::VORR).into(), if sources[1].is_value() { results[0].tied(2) } else { results[0] });
                sources = SmallVec::from_slice(&[sources[0], sources[0], sources[1], guard]);
            }
            None if op.traits().contains(Traits::VPT) => {
                if let Some(kept) = self.passed_on(inst, op).filter(|&kept| is_read && sources[kept].is_value()) {
                    results[0] = results[0].tied(kept as u8);
                }
                sources.push(COUNTER);
            }
            Some(guard) if guard == self.mask => {
                sources.pop();
                let is_early = sources.iter().any(|source| source.constraints().contains(Constraints::LATE));
                if sources.len() > source_count(op) && !is_read && !is_early {
                    sources.pop();
                }
                results
                    .iter_mut()
                    .filter(|result| result.tie() >= Some(sources.len()))
                    .for_each(|result| *result = untied(*result));
                sources.push(COUNTER);
            }
            _ => {}
        }
        self.func.replace(inst, head, &results, &sources);
        Some(())
    }
}
