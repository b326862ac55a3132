//! Assignment: a [plan](plan) for the whole function, then a walk that carries it out as far as it can (R1).

mod joins;
mod occupancy;
mod plan;
mod puzzle;
mod rearrange;
mod step;
mod timeline;

use crate::{
    Target,
    survey::{Position, STEP, Survey},
};
use lanec_ir::{Block, Function, Inst, Result, Stage};
use occupancy::Occupancy;
use plan::Plan;
use puzzle::Puzzle;

/// Gives each value operand a register. The demand must be within the limits, as [`Spiller`](crate::Spiller)
/// leaves it.
///
/// A value keeps its name when it has to move. The move is a `parallel_copy` or a `phi` whose operands are
/// plain registers, and each later operand says where the value is by then.
#[derive(Debug, Default)]
pub struct Assigner {
    survey: Survey,
    state: State,
}

impl Assigner {
    /// Takes `func` from selected to allocated.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        func.expect_stage(Stage::Selected, "assign")?;
        self.survey.run(func, target)?;
        self.state.run(func, target, &self.survey)
    }
}

#[derive(Debug, Default)]
pub(crate) struct State {
    plan: Plan,
    occupancy: Occupancy,
    puzzle: Puzzle,
    entries: joins::Snapshots,
    exits: joins::Snapshots,
    /// Instructions to add to the block at hand, each with the index before which it goes.
    additions: Vec<(usize, Inst)>,
}

impl State {
    pub fn run(&mut self, func: &mut Function, target: &dyn Target, survey: &Survey) -> Result<()> {
        let _span = tracing::debug_span!("assign").entered();
        self.plan.make(func, target, survey);
        self.occupancy.reset(func);
        self.entries.clear();
        self.exits.clear();
        self.additions.clear();
        let mut walk = Walk { func, target, survey, state: self, block: Block::ENTRY, index: 0, position: 0 };
        for block in walk.func.blocks() {
            walk.visit(block)?;
        }
        walk.func.blocks().for_each(|block| walk.reconcile(block));
        func.stage = Stage::Allocated;
        Ok(())
    }
}

/// The walk over one function, and where it has got to.
struct Walk<'a> {
    func: &'a mut Function,
    target: &'a dyn Target,
    survey: &'a Survey,
    state: &'a mut State,
    block: Block,
    index: usize,
    position: Position,
}

impl Walk<'_> {
    fn visit(&mut self, block: Block) -> Result<()> {
        (self.block, self.position) = (block, self.survey.positions(block).start);
        self.enter()?;
        self.position += 1;
        for index in 0..self.func[block].insts.len() {
            self.index = index;
            self.step(self.func[block].insts[index])?;
            self.position += STEP;
        }
        self.leave();
        crate::edges::insert_all(self.func, block, &self.state.additions);
        self.state.additions.clear();
        Ok(())
    }
}
