//! Orders the instructions of each block, on machine SSA.
//!
//! Three linear sweeps do it. The first finds the dependencies. The second goes backwards and moves definitions down to
//! their uses wherever that frees registers, which shows how few the function can do with, and so the best occupancy
//! within reach. The third goes forwards and draws loads and independent work up into the stalls, within a window and
//! within the registers that this occupancy leaves.

mod graph;
mod latency;
mod merge;
mod pressure;
#[cfg(test)]
mod tests;

use lanec_amdgpu_isa::Generation;
use lanec_ir::{Function, Result, Stage, analysis::Liveness};

use self::graph::Graph;
use self::latency::{Budget, Hoister};
pub use self::merge::MergeAccesses;
use self::pressure::{Pressure, Sinker};
use crate::emit::{Abi, Inputs};

/// Hides latency within the register budget of the best reachable occupancy.
#[derive(Debug, Default)]
pub struct Scheduler {
    liveness: Liveness,
    graph: Graph,
    sinker: Sinker,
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
        let budget = budget(&abi, plan.peak);
        let mut order = self.hoister.run(&mut self.graph, plan, budget).iter();
        for block in func.blocks() {
            func[block].insts.iter_mut().zip(&mut order).for_each(|(slot, &inst)| *slot = inst);
        }
        Ok(())
    }
}

pub(crate) fn knob(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// The registers that scheduling may use in a function that needs `least`.
fn budget(abi: &Abi, least: Pressure) -> Budget {
    /// Kept free, since tuples and fixed registers keep the allocator from filling a bank.
    const SPARE: Pressure = Pressure { vgprs: 2, sgprs: 10 };
    let target = abi.target;
    let needed = least.vgprs.max(0) as u32;
    let waves = target.waves_for_vgprs(needed).min(abi.max_waves());
    let vgprs = target.vgprs_for_waves(target.waves_for_vgprs(needed)).min(abi.vgpr_limit()) as i32 - SPARE.vgprs;
    let uses_flat_scratch = abi.generation() == Generation::Gfx9 && abi.inputs.contains(Inputs::FLAT_SCRATCH_INIT);
    let sgprs = target.sgprs_for_waves(waves, uses_flat_scratch).min(abi.sgpr_limit()) as i32 - SPARE.sgprs;
    let share = |percent: i32, extra: i32| Pressure {
        vgprs: vgprs.min(least.vgprs * percent / 100 + extra).max(least.vgprs),
        sgprs,
    };
    Budget { loads: share(knob("LP", 200), knob("LX", 16)), others: share(knob("OP", 110), knob("OX", 2)) }
}
