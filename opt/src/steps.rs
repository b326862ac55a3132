//! The generic passes, in the order in which they are best run.

use crate::{DeadCode, Promote, Simplify, SimplifyCfg, Tuning};
use lanec_ir::{Function, Module, Result};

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

/// What runs before legalising.
pub static STEPS: &[Step] = &[
    Step { name: "promote", description: "keeps stack slots in SSA values", run: Optimiser::promote },
    Step {
        name: "simplify",
        description: "applies the generic rules, numbers values and drops what is unused",
        run: |optimiser, func, module, tuning| optimiser.simplify.run(func, module, tuning),
    },
    Step {
        name: "simplify-cfg",
        description: "folds branches, joins blocks and turns short branches into selects",
        run: Optimiser::simplify_cfg,
    },
    Step {
        name: "promote-indexed",
        description: "keeps small indexed arrays in SSA values",
        run: Optimiser::promote_indexed,
    },
    Step {
        name: "dead-code",
        description: "drops unused cycles of phis",
        run: |optimiser, func, _, _| if func.block_count() > 1 { optimiser.dead_code.run(func) } else { Ok(()) },
    },
];

/// What runs after legalising, and keeps the function legal.
pub static TIDY_STEPS: &[Step] = &[Step {
    name: "tidy",
    description: "applies the generic rules that keep a function legal",
    run: |optimiser, func, module, tuning| optimiser.simplify.run_on_legal(func, module, tuning),
}];

impl Optimiser {
    /// Runs all of [`STEPS`].
    pub fn run(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        STEPS.iter().try_for_each(|step| (step.run)(self, func, module, tuning))
    }

    fn promote(&mut self, func: &mut Function, _: &Module, tuning: &Tuning) -> Result<()> {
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
        if self.promote.run(func, tuning)? {
            self.settle(func, module, tuning)?;
        }
        Ok(())
    }

    fn simplify_cfg(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        if self.cfg.run(func, tuning)? | self.promote_fixed(func, tuning)? {
            self.settle(func, module, tuning)?;
        }
        Ok(())
    }

    /// Lets a change work its way through the combiner, the graph and the slots.
    fn settle(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        for round in 1.. {
            self.simplify.run(func, module, tuning)?;
            if round == MAX_ROUNDS || !(self.cfg.run(func, tuning)? | self.promote_fixed(func, tuning)?) {
                break;
            }
        }
        Ok(())
    }
}
