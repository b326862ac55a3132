//! Assignment: a [plan](plan) for the whole function, then a walk that carries it out as far as it can (R1).

mod homing;
mod joins;
mod occupancy;
mod plan;
mod puzzle;
mod rearrange;
mod step;
mod timeline;

use crate::{
    Target,
    bundles::Bundles,
    edges::{self, Addition},
    need::too_many_operands,
    spill,
    survey::{Landmark, Position, STEP, Survey},
};
use lanec_ir::{Block, Error, Function, Inst, Result, Stage, analysis::LiveSet};
use occupancy::Occupancy;
use plan::Plan;
use puzzle::Puzzle;
use std::iter::{Peekable, Rev};

/// Gives each value operand a register, after running [`Spiller`](crate::Spiller) if the demand calls for it.
///
/// A value keeps its name when it has to move. The move is a `parallel_copy` or a `phi` whose operands are
/// plain registers, and each later operand says where the value is by then.
///
/// It fails only if the operands of one instruction cannot all be in registers at once. Where alignment or
/// narrow classes keep values from fitting although there are units enough, it spills more and starts again.
#[derive(Debug, Default)]
pub struct Assigner {
    bundles: Bundles,
    survey: Survey,
    spiller: spill::State,
    state: State,
}

impl Assigner {
    /// Takes `func` from selected to allocated.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        func.expect_stage(Stage::Selected, "assign")?;
        self.bundles.around(func, |func| {
            self.survey.prepare(func, target);
            loop {
                self.spiller.run(func, target, &mut self.survey)?;
                match self.state.run(func, target, &self.survey) {
                    Ok(()) => return Ok(()),
                    Err(Failure::Invalid(error)) => return Err(error),
                    Err(Failure::Full { bank, inst }) => {
                        tracing::debug!(bank, %inst, "values do not fit");
                        let bank_info = &mut self.survey.file.banks[bank];
                        if bank_info.margin >= bank_info.limit {
                            return Err(too_many_operands(func, &self.survey.file, bank, inst));
                        }
                        bank_info.margin = (bank_info.margin * 2).max(2);
                    }
                }
            }
        })
    }
}

/// Why a walk stopped. It has then changed nothing but the registers on operands.
enum Failure {
    /// No way was found to fit the values of a bank.
    Full {
        bank: usize,
        inst: Inst,
    },
    Invalid(Error),
}

#[derive(Debug, Default)]
struct State {
    plan: Plan,
    occupancy: Occupancy,
    puzzle: Puzzle,
    entries: joins::Snapshots,
    exits: joins::Snapshots,
    /// Parallel copies, each with its block and the index before which it goes.
    additions: Vec<Addition>,
}

impl State {
    fn run(&mut self, func: &mut Function, target: &dyn Target, survey: &Survey) -> Result<(), Failure> {
        let _span = tracing::debug_span!("assign").entered();
        self.plan.make(func, target, survey);
        self.occupancy.reset(func);
        self.entries.clear();
        self.exits.clear();
        self.additions.clear();
        let (landmarks, live) = (survey.landmarks.iter().rev().peekable(), Default::default());
        let mut walk =
            Walk { func, target, survey, landmarks, live, state: self, block: Block::ENTRY, index: 0, position: 0 };
        walk.func.blocks().try_for_each(|block| walk.visit(block))?;
        walk.func.blocks().for_each(|block| walk.reconcile(block));
        edges::insert_all(func, &self.additions);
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
    /// Those that are still to come.
    landmarks: Peekable<Rev<std::slice::Iter<'a, Landmark>>>,
    /// For each graph, the values that were live at the end of its last block.
    live: [LiveSet<'a>; 2],
    block: Block,
    index: usize,
    position: Position,
}

impl Walk<'_> {
    fn visit(&mut self, block: Block) -> Result<(), Failure> {
        (self.block, self.position) = (block, self.survey.positions(block).start);
        self.enter()?;
        self.position += 1;
        let homing = (self.func.succs(block).len() > 1).then(|| self.homing_index());
        for index in 0..self.func[block].insts.len() {
            self.index = index;
            if homing == Some(index) {
                self.send_home();
            }
            let inst = self.func[block].insts[index];
            let landmark = self.landmarks.next_if(|landmark| landmark.inst == inst);
            if landmark.is_some() || self.state.occupancy.has_misfits {
                self.step(inst)?
            } else {
                self.plain_step(inst)?
            }
            self.position += STEP;
        }
        self.leave();

        Ok(())
    }
}
