//! Loop counters, and how often loops run.

use super::Flow;
use lanec_ir::{
    Block, Builder, Flags, Function, Graph, Inst, IntPredicate, Opcode, Operand, Table, Value, analysis::Loop,
};

/// A loop with one way in and one latch.
#[derive(Clone, Copy, Debug)]
pub struct SimpleLoop<'a> {
    /// Which loop it is.
    pub id: Loop,
    /// The block before it.
    pub preheader: Block,
    /// Its first block.
    pub header: Block,
    /// The block that goes back to the header.
    pub latch: Block,
    flow: &'a Flow,
    homes: &'a Table<Value, Block>,
}

/// A phi of a header that gains the same amount on each pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Induction {
    /// The phi.
    pub phi: Inst,
    /// Its value on the first pass.
    pub start: Operand,
    /// What it gains, which is known before the loop.
    pub step: Operand,
    /// The `add` or `ptr_add` that gives its next value.
    pub update: Inst,
}

/// The comparison of a counter with a limit, by which a latch goes round again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitTest {
    /// The counter.
    pub counter: Induction,
    /// The `icmp`.
    pub compare: Inst,
    /// Whether it compares the counter's next value, and not the phi.
    pub is_after_step: bool,
    /// The loop goes on while this holds between the counter and the limit.
    pub predicate: IntPredicate,
    /// The limit, which is known before the loop.
    pub limit: Operand,
}

impl<'a> SimpleLoop<'a> {
    /// The loop `id`, if it has a [preheader](Flow::prepare_loops) and one latch. `homes` comes from
    /// [`Function::find_value_blocks`]; values newer than it count as made outside the loop.
    pub fn new(func: &Function, flow: &'a Flow, homes: &'a Table<Value, Block>, id: Loop) -> Option<Self> {
        let (preheader, latch) = (flow.preheader(func, id)?, flow.latch(func, id)?);
        Some(Self { id, preheader, header: flow.loops.header(id), latch, flow, homes })
    }

    /// Its blocks, the header first.
    pub fn blocks(&self) -> &'a [Block] {
        self.flow.loops.blocks(self.id)
    }

    /// Whether `operand` is known before the loop.
    #[inline]
    pub fn is_invariant(&self, operand: Operand) -> bool {
        let home = operand.as_value().and_then(|value| self.homes.get(value));
        home.is_none_or(|&home| !self.flow.loops.contains(self.id, home))
    }

    /// Whether `block` runs on each pass that reaches the latch.
    pub fn always_runs(&self, block: Block) -> bool {
        self.flow.dominators.dominates(block, self.latch)
    }

    /// Whether only the latch leaves the loop.
    pub fn has_one_exit(&self, func: &Function) -> bool {
        self.blocks().iter().all(|&block| block == self.latch || !self.flow.exits(func, self.id, block))
    }

    /// What a phi of the header takes from before the loop, and from the latch.
    pub fn phi_sources(&self, func: &Function, phi: Inst) -> [Operand; 2] {
        let [first, second] = func.args(phi);
        if func.pred_index(Graph::Linear, self.preheader, self.header) == Some(0) {
            [first, second]
        } else {
            [second, first]
        }
    }

    /// The phi of the header that defines `operand`.
    pub fn header_phi(&self, func: &Function, operand: Operand) -> Option<Inst> {
        let is_here = self.homes.get(operand.as_value()?) == Some(&self.header);
        func.producer(operand).filter(|&inst| is_here && func.opcode(inst) == Opcode::PHI)
    }

    /// The counter whose phi defines `operand`.
    pub fn induction(&self, func: &Function, operand: Operand) -> Option<Induction> {
        let phi = self.header_phi(func, operand)?;
        let [start, next] = self.phi_sources(func, phi);
        let update = func.producer(next)?;
        let step = match (func.opcode(update), func.sources(update)) {
            (Opcode::ADD | Opcode::PTR_ADD, &[base, step]) | (Opcode::ADD, &[step, base]) if base == operand => step,
            _ => return None,
        };
        self.is_invariant(step).then_some(Induction { phi, start, step, update })
    }

    /// The condition of the latch's branch out of the loop, and the truth value for which the loop goes on.
    pub fn latch_condition(&self, func: &Function) -> Option<(Operand, bool)> {
        let branch = Some(func.terminator(self.latch)).filter(|&last| func.opcode(last) == Opcode::BRANCH)?;
        let [condition, then, _] = func.args(branch);
        self.flow.exits(func, self.id, self.latch).then_some((condition, then.as_block() == Some(self.header)))
    }

    /// The test at the latch, if it is of a counter. The loop may have other exits.
    pub fn exit_test(&self, func: &Function) -> Option<ExitTest> {
        let (condition, goes_on) = self.latch_condition(func)?;
        let compare = func.producer_if(condition, Opcode::ICMP)?;
        let predicate = if goes_on { func[compare].int_predicate() } else { func[compare].int_predicate().inverse() };
        let (tested, limit, predicate) = match func.args(compare) {
            [tested, limit] if self.is_invariant(limit) => (tested, limit, predicate),
            [limit, tested] if self.is_invariant(limit) => (tested, limit, predicate.swapped()),
            _ => return None,
        };
        let stepped = || {
            let update = func.producer(tested)?;
            func.sources(update).iter().find_map(|&base| self.induction(func, base).filter(|it| it.update == update))
        };
        let counter = self.induction(func, tested).or_else(stepped)?;
        Some(ExitTest { counter, compare, is_after_step: tested != func.result(counter.phi), predicate, limit })
    }
}

impl ExitTest {
    /// Emits what the counter has yet to gain, wrapping, when it is first tested.
    pub(crate) fn emit_distance(&self, builder: &mut Builder) -> Operand {
        let ty = self.limit.ty().as_int();
        let [limit, start] = [self.limit, self.counter.start].map(|end| builder.cast(Opcode::BITCAST, ty, end));
        let distance = builder.binary(Opcode::SUB, limit, start);
        if self.is_after_step { builder.binary(Opcode::SUB, distance, self.counter.step) } else { distance }
    }

    /// Emits how often the header runs if the latch is the way out. A count of 0 stands for 2 to the counter's width.
    ///
    /// It gives `None`, and emits nothing, unless the step is a constant power of two in size and the counter
    /// cannot pass its limit unseen.
    pub fn emit_trip_count(&self, builder: &mut Builder) -> Option<Operand> {
        let step = self.counter.step.as_signed().filter(|step| step.unsigned_abs().is_power_of_two())?;
        let (size, flags) = (step.unsigned_abs(), builder.func[self.counter.update].flags);
        let is_pointer = self.limit.ty().is_pointer();
        let no_wrap = match self.predicate.is_signed() {
            true => !is_pointer && flags.contains(Flags::NSW),
            false => flags.contains(Flags::INBOUNDS) || (step > 0 && flags.contains(Flags::NUW)),
        };
        let (is_rising, is_strict) = match self.predicate.unsigned() {
            IntPredicate::Ne if size == 1 || flags.intersects(Flags::NSW | Flags::NUW) => (step > 0, true),
            IntPredicate::Ult | IntPredicate::Ule => (true, self.predicate.unsigned() == IntPredicate::Ult),
            IntPredicate::Ugt | IntPredicate::Uge => (false, self.predicate.unsigned() == IntPredicate::Ugt),
            _ => return None,
        };
        let is_equality = self.predicate.is_equality();
        (is_rising == (step > 0) && (is_equality || no_wrap || (size == 1 && is_strict))).then_some(())?;
        let mut distance = self.emit_distance(builder);
        if !is_rising {
            distance = builder.binary(Opcode::SUB, Operand::int(distance.ty(), 0), distance);
        }
        // Each test that passes is one more trip.
        if is_equality {
            let passes = builder.binary_imm(Opcode::LSHR, distance, size.ilog2().into());
            return Some(builder.binary_imm(Opcode::ADD, passes, 1));
        }
        let last = builder.binary_imm(Opcode::ADD, distance, -i64::from(is_strict));
        let later_passes = builder.binary_imm(Opcode::LSHR, last, size.ilog2().into());
        let trips = builder.binary_imm(Opcode::ADD, later_passes, 2);
        let Induction { start, step, update, .. } = self.counter;
        let first = if self.is_after_step { builder.binary(builder.func.opcode(update), start, step) } else { start };
        let passes = builder.icmp(self.predicate, first, self.limit);
        Some(builder.select(passes, trips, Operand::int(trips.ty(), 1)))
    }
}
