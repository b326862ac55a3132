//! How many registers hiding latency is worth.
//!
//! The best reachable occupancy is the ceiling. Below it, a rough model of each region says how much time more loads in
//! flight would save, and registers are spent only while the share of time saved outweighs the share of registers added.

use std::ops::Range;

use lanec_amdgpu_isa::{Generation, Unit};

use super::graph::Graph;
use super::pressure::{Plan, Pressure};
use crate::emit::{Abi, Inputs};

/// Kept free, since tuples and fixed registers keep the allocator from filling a bank.
const SPARE: Pressure = Pressure { vgprs: 2, sgprs: 10 };
/// The same beside the wide tuples of matrix products, where a full bank would have to move loads that are in flight.
const SPARE_AMONG_TILES: Pressure = Pressure { vgprs: 4, ..SPARE };
/// What loads may have beyond the plan where they were delayed to save spills, so that they need not go one by one.
const BESIDE_SPILLS: i32 = 8;
/// By how much more work must get done for a wave to be given up.
const WORTH_A_WAVE: f32 = 1.1;
/// What the address of a load from global memory takes for a moment.
const ADDRESS_VGPRS: i32 = 2;
/// A share of the time that is worth no register.
const NEGLIGIBLE: f32 = 0.02;
/// The units whose loads need VGPRs.
const MEMORIES: [Unit; 2] = [Unit::VectorMemory, Unit::Lds];

/// The most registers that may be live because of a move.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// For a load and what it needs.
    pub loads: Pressure,
    pub others: Pressure,
}

/// The loads of a region from one of the `MEMORIES`.
#[derive(Clone, Copy, Debug, Default)]
struct Loads {
    /// The VGPRs that all fill, and that the widest does.
    vgprs: i32,
    widest: i32,
    /// The VGPRs that are busy beside the one at hand.
    resident: i32,
}

/// What a region's time depends on.
#[derive(Clone, Copy, Debug, Default)]
struct Demand {
    frequency: f32,
    /// Its time if loads took none.
    busy_cycles: f32,
    /// Its time with any number of registers.
    least_cycles: f32,
    /// What it loses to waiting for the ALU in the order of the plan, beyond its longest chain.
    stall_cycles: f32,
    peak: i32,
    loads: [Loads; MEMORIES.len()],
}

impl Demand {
    /// Its time when loads go in rounds that each fit `for_loads`, and other work overlaps as far as `for_all` allows.
    fn cycles(&self, for_loads: i32, for_all: i32) -> f32 {
        let (mut cycles, mut busy) = (self.least_cycles, self.peak);
        for (unit, loads) in MEMORIES.iter().zip(self.loads).filter(|(_, loads)| loads.vgprs != 0) {
            let room = ((for_loads - loads.resident) / loads.widest).max(1) * loads.widest;
            let rounds = (loads.vgprs as u32).div_ceil(room as u32) as f32;
            cycles += (rounds - 1.0) * (unit.latency() as f32 - self.busy_cycles / rounds / 2.0).max(0.0);
            busy = busy.max(loads.resident + loads.vgprs.min(room));
        }
        self.frequency * (cycles + self.stall_cycles / (1 + (for_all - busy).max(0)) as f32)
    }
}

#[derive(Debug, Default)]
pub struct Estimator {
    /// The regions that more registers would speed up, with their indices.
    demands: Vec<(usize, Demand)>,
    /// The time of the others.
    fixed_cycles: f32,
    budgets: Vec<Budget>,
}

impl Estimator {
    /// The budget of each region.
    pub fn budgets(&mut self, abi: &Abi, graph: &Graph, plan: &Plan) -> &[Budget] {
        let least = plan.peak.vgprs;
        self.demands.clear();
        self.fixed_cycles = 1.0;
        for (index, region) in graph.regions.iter().enumerate() {
            let demand = Demand { frequency: region.frequency, ..demand(graph, plan, region.nodes.clone()) };
            let unhindered = demand.frequency * demand.least_cycles;
            if demand.cycles(least, least) > unhindered * (1.0 + NEGLIGIBLE) {
                self.demands.push((index, demand));
            } else {
                self.fixed_cycles += unhindered;
            }
        }
        let ceiling = self.ceiling(abi, graph, plan);
        let more = |&vgprs: &i32| (vgprs < ceiling.vgprs).then(|| (vgprs + 1 + vgprs / 8).min(ceiling.vgprs));
        let steps = std::iter::successors(Some(least), more);
        let (for_loads, _) = self.cheapest(steps.clone().map(|vgprs| (vgprs, vgprs)));
        let (_, for_all) = self.cheapest([0, 1, 2, 4, 8].into_iter().map(|extra| (for_loads, for_loads + extra)));

        // The model is on the safe side, so a region is not offered what only another needs.
        let within = |vgprs: i32| Pressure { vgprs: vgprs.min(ceiling.vgprs), ..ceiling };
        let tolerance = self.cycles(for_loads, for_all) * NEGLIGIBLE / self.demands.len().max(1) as f32;
        self.budgets.clear();
        self.budgets.resize(graph.regions.len(), Budget { loads: within(least), others: within(least) });
        for (index, demand) in &self.demands {
            let enough = demand.cycles(for_loads, for_all) + tolerance;
            let suffices = |&vgprs: &i32| demand.cycles(vgprs.min(for_loads), vgprs) <= enough;
            let own = steps.clone().take_while(|&vgprs| vgprs < for_all).find(suffices).unwrap_or(for_all);
            let addresses = if own > least && demand.loads[0].vgprs != 0 { ADDRESS_VGPRS } else { 0 };
            self.budgets[*index] = Budget { loads: within(own + addresses), others: within(own) };
        }
        &self.budgets
    }

    /// The registers that keep the best occupancy. The tiles of matrix products are so wide that a few more registers can
    /// save a whole round of loads, so there one step of occupancy is given up if that gets more work done.
    fn ceiling(&self, abi: &Abi, graph: &Graph, plan: &Plan) -> Pressure {
        let least = plan.peak.vgprs;
        let best = abi.target.waves_for_vgprs(least.max(0) as u32);
        let spare = if graph.has_matrices { SPARE_AMONG_TILES } else { SPARE };
        let floor = least + if plan.has_late_loads && least > abi.vgpr_limit() as i32 { BESIDE_SPILLS } else { 0 };
        let at = |waves: u32| {
            let all = registers_for(abi, waves) - spare;
            Pressure { vgprs: all.vgprs.max(floor), ..all }
        };
        if !graph.has_matrices {
            return at(best);
        }
        let fewer = abi.target.waves_for_vgprs(abi.target.vgprs_for_waves(best) + 1).max(1);
        let rate = |waves: u32| waves as f32 / self.cycles(at(waves).vgprs, at(waves).vgprs);
        at(if rate(fewer) > rate(best) * WORTH_A_WAVE { fewer } else { best })
    }

    fn cycles(&self, for_loads: i32, for_all: i32) -> f32 {
        self.fixed_cycles + self.demands.iter().map(|(_, demand)| demand.cycles(for_loads, for_all)).sum::<f32>()
    }

    /// The best of some numbers of VGPRs for loads and for everything.
    fn cheapest(&self, options: impl Iterator<Item = (i32, i32)>) -> (i32, i32) {
        let cost = |(for_loads, for_all): (i32, i32)| {
            let cycles = f64::from(self.cycles(for_loads, for_all));
            // One part in a hundred of the time is worth three of the registers.
            (cycles * cycles * cycles * f64::from(for_all.max(1)), (for_loads, for_all))
        };
        options.map(cost).min_by(|first, second| first.0.total_cmp(&second.0)).map_or((0, 0), |best| best.1)
    }
}

/// The registers that a function may have when `waves` are to run together.
fn registers_for(abi: &Abi, waves: u32) -> Pressure {
    let target = abi.target;
    let uses_flat_scratch = abi.generation() == Generation::Gfx9 && abi.inputs.contains(Inputs::FLAT_SCRATCH_INIT);
    let sgprs = target.sgprs_for_waves(waves.min(abi.max_waves()), uses_flat_scratch).min(abi.sgpr_limit());
    Pressure { vgprs: target.vgprs_for_waves(waves).min(abi.vgpr_limit()) as i32, sgprs: sgprs as i32 }
}

fn demand(graph: &Graph, plan: &Plan, region: Range<u32>) -> Demand {
    let (mut demand, mut issue_cycles, mut stall_cycles, mut path, mut alu_path) = (Demand::default(), 0, 0, 0, 0);
    for position in region.start as usize..region.end as usize {
        let (step, live) = (&plan.steps[position], i32::from(plan.live[0][position]));
        let node = &graph.nodes[step.node as usize];
        issue_cycles += u32::from(node.issue_cycles);
        (path, alu_path, demand.peak) = (node.depth.max(path), node.alu_depth.max(alu_path), live.max(demand.peak));
        if !node.is_load {
            stall_cycles += u32::from(node.latency).saturating_sub(node.first_use.saturating_sub(position as u32));
        } else if step.defined.vgprs != 0 && !node.is_second_half {
            let loads = &mut demand.loads[usize::from(u32::from(node.latency) != MEMORIES[0].latency())];
            loads.vgprs += step.defined.vgprs;
            loads.widest = loads.widest.max(step.defined.vgprs);
            loads.resident = loads.resident.max(live - step.defined.vgprs);
        }
    }
    // Slow loads go ahead of the whole region, and so across its peak.
    let slowest = &mut demand.loads[0];
    slowest.resident = slowest.resident.max(demand.peak - slowest.widest);
    Demand {
        busy_cycles: issue_cycles.max(alu_path) as f32,
        least_cycles: (path - alu_path.min(path) + issue_cycles.max(alu_path)) as f32,
        stall_cycles: stall_cycles.saturating_sub(alu_path.saturating_sub(issue_cycles)) as f32,
        ..demand
    }
}
