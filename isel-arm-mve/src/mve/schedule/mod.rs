//! Ordering the instructions of vector loops so that their beats overlap.
//!
//! One search serves twice: before allocation, where it is free to move anything but must watch the registers, and
//! after it, to fit in the copies and spills.

mod graph;
mod pressure;
mod search;
mod timing;

use lanec_ir::{Block, Function, Inst, Result, Stage, UseCounts};

use super::opcodes::vector_row;
use graph::{LONGEST, Node};
use pressure::Pressure;
use search::Search;

/// Reorders each vector loop of one block so that loads, integer and float instructions take turns, and results are
/// not needed at once. It looks round the back edge, and asks for no more registers than there are. A loop that asks for
/// too many already has its loads put off until they are needed.
#[derive(Debug, Default)]
pub struct ScheduleBeats {
    nodes: Vec<Node>,
    pressure: Pressure,
    uses: UseCounts,
}

/// Does as [`ScheduleBeats`] does once there are registers, to the last block of each vector loop.
#[derive(Debug, Default)]
pub struct RescheduleBeats {
    nodes: Vec<Node>,
}

fn has_vectors(func: &Function, block: Block) -> bool {
    func[block].insts.iter().any(|&inst| vector_row(func, inst).is_some())
}

/// Writes the instructions of `nodes` to `insts` in their best order.
fn reorder(nodes: &mut [Node], pressure: &Pressure, insts: &mut [Inst]) {
    graph::link_consumers(nodes);
    let order = Search { nodes, pressure }.best_order();
    insts.iter_mut().zip(order).for_each(|(inst, index)| *inst = nodes[usize::from(index)].inst);
}

impl ScheduleBeats {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "schedule-beats")?;
        let mut has_counted = false;
        for block in func.blocks() {
            let loops = func.succs(block).iter().any(|edge| edge.block == block);
            if !loops || func[block].insts.len() > LONGEST || !has_vectors(func, block) {
                continue;
            }
            if !std::mem::replace(&mut has_counted, true) {
                self.uses.compute(func);
            }
            graph::build(&mut self.nodes, func, &func[block].insts[..func.terminators_start(block)], false);
            self.pressure.link_values(&mut self.nodes, func, block, &self.uses);
            reorder(&mut self.nodes, &self.pressure, &mut func[block].insts);
        }
        Ok(())
    }
}

impl RescheduleBeats {
    /// Runs the pass on code that has its registers, before its VPT blocks are formed.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "reschedule-beats")?;
        for block in func.blocks() {
            if !func.succs(block).iter().any(|edge| edge.block <= block) || !has_vectors(func, block) {
                continue;
            }
            let end = func.terminators_start(block);
            for start in (0..end).step_by(LONGEST) {
                let part = start..end.min(start + LONGEST);
                graph::build(&mut self.nodes, func, &func[block].insts[part.clone()], true);
                graph::link_registers(&mut self.nodes, func);
                reorder(&mut self.nodes, &Pressure::default(), &mut func[block].insts[part]);
            }
        }
        Ok(())
    }
}
