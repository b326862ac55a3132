//! Orders the instructions of each block, on machine SSA.
//!
//! Three linear sweeps do it. The first finds the dependencies. The second goes backwards and moves definitions down to
//! their uses wherever that frees registers, which shows how few the function can do with, and so the best occupancy
//! within reach. The third goes forwards and draws loads and independent work up into the stalls, within a window and
//! within the registers that this occupancy leaves.

mod budget;
mod defer;
mod graph;
mod halves;
mod latency;
mod merge;
mod pressure;
#[cfg(test)]
mod tests;

use lanec_ir::{Function, Result, Stage, analysis::Liveness};

use self::budget::Estimator;
pub use self::defer::DeferUses;
use self::graph::Graph;
use self::latency::Hoister;
pub use self::merge::MergeAccesses;
use self::pressure::Sinker;
use crate::emit::Abi;

/// Hides latency within the register budget of the best reachable occupancy.
#[derive(Debug, Default)]
pub struct Scheduler {
    liveness: Liveness,
    graph: Graph,
    sinker: Sinker,
    estimator: Estimator,
    hoister: Hoister,
}

impl Scheduler {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "schedule")?;
        let abi = Abi::of(func)?;
        self.liveness.compute(func)?;
        self.graph.build(func, abi.target);
        let plan = self.sinker.run(func, &mut self.graph, &self.liveness, &abi);
        let budgets = self.estimator.budgets(&abi, &self.graph, plan);
        let mut order = self.hoister.run(&mut self.graph, plan, budgets).iter();
        for block in func.blocks() {
            func[block].insts.iter_mut().zip(&mut order).for_each(|(slot, &inst)| *slot = inst);
        }
        Ok(())
    }
}
