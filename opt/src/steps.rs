//! The generic passes, in the order in which they are best run.

use crate::{
    Annotate, DeadCode, EstimateFrequencies, ForwardStores, GuardIndices, Hoist, MergeAccesses, Promote,
    ReduceStrength, Rotate, ShortCircuit, Simplify, SimplifyCfg, Sink, Tuning, Unroll, analysis::Flow,
};
use lanec_ir::{Function, Module, Opcode, Result, Stage, Symbol};

/// How often one step may go round its passes while each leaves work for the next.
const MAX_ROUNDS: usize = 3;

/// All generic passes, with their buffers.
#[derive(Debug, Default)]
pub struct Optimiser {
    /// The combiner, to which rules may be added.
    pub simplify: Simplify,
    promote: Promote,
    cfg: SimplifyCfg,
    dead_code: DeadCode,
    flow: Flow,
    rotate: Rotate,
    unroll: Unroll,
    annotate: Annotate,
    forward: ForwardStores,
    frequencies: EstimateFrequencies,
    hoist: Hoist,
    strength: ReduceStrength,
    guard: GuardIndices,
    merge: MergeAccesses,
    short_circuit: ShortCircuit,
    sink: Sink,
    /// The function that was simplified last, and its [`inst_bound`](Function::inst_bound) then. It only tells the
    /// next sweep where to look.
    simplified: Option<(Symbol, usize)>,
}

/// One pass, with the tidying that follows if it has changed anything. Each also runs alone.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What it is called on the command line.
    pub name: &'static str,
    /// What it does, in one line.
    pub description: &'static str,
    /// Runs it on a generic function.
    pub run: fn(&mut Optimiser, &mut Function, &Module, &Tuning) -> Result<()>,
}

/// A row of a table of steps, which runs the method of [`Optimiser`] that it names.
macro_rules! step {
    ($name:literal, $method:ident, $description:literal) => {
        Step { name: $name, description: $description, run: Optimiser::$method }
    };
}

/// What runs before legalising.
pub static STEPS: &[Step] = &[
    step!("promote", promote, "keeps stack slots in SSA values"),
    step!("simplify", simplify, "applies the generic rules, numbers values and drops what is unused"),
    step!("simplify-cfg", simplify_cfg, "folds branches, joins blocks and turns short branches into selects"),
    step!("rotate", rotate, "moves the tests of loops to their bottoms"),
    step!("unroll", unroll, "unrolls loops that run a known number of times"),
    step!("promote-indexed", promote_indexed, "keeps small indexed arrays in SSA values"),
    step!("annotate", annotate, "finds the object and alignment of each access, and the loads that no store precedes"),
    step!("forward-stores", forward_stores, "drops loads whose value is at hand, and stores that nothing sees"),
    step!("hoist", hoist, "moves what does not change out of loops"),
    step!("reduce-strength", reduce_strength, "steps addresses through loops, and counts down to zero"),
    step!("guard-indices", guard_indices, "copies runs of accesses for the case that their indices do not wrap"),
    step!("merge-accesses", merge_accesses, "makes one wide load or store of several neighbours"),
    step!("dead-code", dead_code, "drops unused cycles of phis"),
];

/// What runs after legalising, and keeps the function legal.
pub static TIDY_STEPS: &[Step] = &[
    step!("tidy", tidy, "applies the generic rules that keep a function legal"),
    step!("short-circuit", short_circuit, "branches on each side of `and` and `or`, where branches are cheap"),
    step!("place", place, "estimates block frequencies, and moves arithmetic to where it runs least"),
];

impl Optimiser {
    /// Runs all of [`STEPS`].
    pub fn run(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        STEPS.iter().try_for_each(|step| (step.run)(self, func, module, tuning))
    }

    /// Frees its buffers. Its rules and their counts stay.
    pub fn release(&mut self) {
        self.simplify.release();
        *self = Self { simplify: std::mem::take(&mut self.simplify), simplified: self.simplified, ..Self::default() };
    }

    fn promote(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
        self.simplified = None;
        self.promote_fixed(func, tuning).map(drop)
    }

    /// Promotes the slots that are accessed at fixed offsets; a varying index may yet become constant.
    fn promote_fixed(&mut self, func: &mut Function, tuning: &Tuning) -> Result<bool> {
        let (tuning, mut rounds) = (Tuning { indexed_elements: 0, ..*tuning }, 0);
        // One slot may hold the address of another.
        while rounds < MAX_ROUNDS && self.promote.run(func, &tuning)? {
            rounds += 1;
        }
        Ok(rounds > 0)
    }

    fn promote_indexed(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        func.expect_stage(Stage::Generic, "promote-indexed")?;
        if tuning.indexed_elements > 0 && self.promote.run(func, tuning)? {
            self.settle(func, module, tuning)?;
        }
        Ok(())
    }

    fn simplify_cfg(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        if self.cfg.run(func, tuning)? | self.promote_fixed(func, tuning)? {
            return self.settle(func, module, tuning);
        }
        self.simplify_new(func, module, tuning, false)
    }

    fn simplify(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        self.simplified = None;
        self.simplify_new(func, module, tuning, false)
    }

    /// Simplifies what has been added since the last time.
    fn simplify_new(&mut self, func: &mut Function, module: &Module, tuning: &Tuning, is_legal: bool) -> Result<()> {
        let last =
            self.simplified.take().filter(|&(symbol, bound)| symbol == func.symbol && bound <= func.inst_bound());
        let bound = last.map_or(0, |(_, bound)| bound);
        if bound < func.inst_bound() {
            self.simplify.sweep(func, module, tuning, is_legal, bound)?;
        }
        self.simplified = (!is_legal).then_some((func.symbol, func.inst_bound()));
        Ok(())
    }

    fn rotate(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        // Only once it is tidy does a rotated loop show its counter.
        self.reshape(func, module, tuning, 2, |this, func| this.rotate.run(func, &mut this.flow, tuning))
    }

    fn unroll(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        const MAX_NESTING: usize = 5;
        self.reshape(func, module, tuning, MAX_NESTING, |this, func| this.unroll.run(func, &mut this.flow, tuning))
    }

    /// Runs `pass` and tidies up after it, until it changes nothing or has had its `rounds`.
    fn reshape(
        &mut self,
        func: &mut Function,
        module: &Module,
        tuning: &Tuning,
        rounds: usize,
        pass: impl Fn(&mut Self, &mut Function) -> Result<bool>,
    ) -> Result<()> {
        for _ in 0..rounds {
            if !pass(self, func)? {
                break;
            }
            self.cfg.run(func, tuning)?;
            self.settle(func, module, tuning)?;
        }
        Ok(())
    }

    fn annotate(&mut self, func: &mut Function, module: &Module, _: &Tuning) -> Result<()> {
        self.annotate.run(func, module)
    }

    fn forward_stores(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        if self.forward.run(func, &mut self.flow)? {
            self.simplify(func, module, tuning)?;
        }
        Ok(())
    }

    fn hoist(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
        func.expect_stage(Stage::Generic, "hoist")?;
        if tuning.hoist_budget > 0 && self.flow.prepare_loops(func) {
            self.frequencies.run(func, &mut self.flow)?;
            self.hoist.run(func, &mut self.flow, tuning, false)?;
        }
        Ok(())
    }

    fn reduce_strength(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        self.strength.run(func, module, &mut self.flow, tuning).map(drop)
    }

    fn guard_indices(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        if self.guard.run(func, module, tuning)? {
            self.simplify(func, module, tuning)?;
        }
        Ok(())
    }

    fn merge_accesses(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
        self.merge.run(func, tuning).map(drop)
    }

    fn dead_code(&mut self, func: &mut Function, _: &Module, _: &Tuning) -> Result<()> {
        func.expect_stage(Stage::Generic, "dead-code")?;
        if Flow::has_cycles(func) { self.dead_code.run(func) } else { Ok(()) }
    }

    fn tidy(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        self.simplify_new(func, module, tuning, true)
    }

    fn short_circuit(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
        if !tuning.has_waves && self.short_circuit.run(func)? {
            self.dead_code.run(func)?;
        }
        Ok(())
    }

    fn place(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
        self.frequencies.run(func, &mut self.flow)?;
        // The reciprocal of a divisor that does not change in a loop need not be worked out there.
        let divides = || func.all_insts().any(|inst| func.opcode(inst) == Opcode::RCP_APPROX);
        if tuning.has_waves
            && Flow::has_cycles(func)
            && divides()
            && self.hoist.run(func, &mut self.flow, tuning, true)?
        {
            self.frequencies.run(func, &mut self.flow)?;
        }
        self.sink.run(func, &mut self.flow, tuning, true)
    }

    /// Lets a change work its way through the combiner, the graph and the slots.
    fn settle(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        for round in 1.. {
            self.simplify(func, module, tuning)?;
            if round == MAX_ROUNDS || !(self.cfg.run(func, tuning)? | self.promote_fixed(func, tuning)?) {
                break;
            }
        }
        Ok(())
    }
}
