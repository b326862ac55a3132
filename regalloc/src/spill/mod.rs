//! Spilling, one bank at a time: decide what is in registers where, link the edges, find slots, rewrite.

mod arrivals;
mod distances;
mod homes;
mod joins;
mod names;
mod remake;
mod residency;
mod rewrite;

use crate::{Target, bundles::Bundles, edges::EdgeWriter, survey::Survey};
use distances::Scope;
use lanec_ir::{
    BankId, ClassId, Function, Origin, Result, Stage,
    analysis::{Dominators, Loops},
};
use rewrite::Rewriter;

/// What an instruction costs by its size alone, as a frequency. It keeps rare paths from growing without bound.
const SIZE_WEIGHT: f32 = 1.0 / 32.0;

/// Brings the demand for each bank within its [limit](crate::Registers::count). The result is still SSA.
///
/// Where too much is live, the value that is needed latest leaves its register. It gets a `spill` after its
/// definition or where it leaves, whichever runs less often, and a `reload` before its next use. Constants
/// are made again instead. A phi may live in memory; a `spill` on each edge then takes its place, and that
/// may store a constant or what another slot holds.
#[derive(Debug, Default)]
pub struct Spiller {
    bundles: Bundles,
    survey: Survey,
    state: State,
}

impl Spiller {
    /// Spills in `func`, which is and stays selected.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        func.expect_stage(Stage::Selected, "spill")?;
        self.bundles.around(func, |func| {
            self.survey.prepare(func, target);
            self.state.run(func, target, &mut self.survey)
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct State {
    dominators: Dominators,
    loops: Loops,
    residency: residency::Residency,
    joins: joins::Joins,
    homes: homes::Homes,
    writer: EdgeWriter,
}

impl State {
    /// Spills, and leaves `survey` true of the result.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target, survey: &mut Survey) -> Result<()> {
        survey.run(func, target)?;
        let banks = 0..survey.file.banks.len();
        if !banks.clone().any(|bank| survey.overflows(bank)) {
            return Ok(());
        }
        let isa = func.isa;
        let goes_through_another = |bank: usize| {
            let mut classes =
                (0..=u8::MAX).map(ClassId).zip(isa.classes).filter(|(_, class)| usize::from(class.bank.0) == bank);
            classes.any(|(class, _)| target.spills_through(class).is_some())
        };
        for goes_first in [true, false] {
            for bank in banks.clone().filter(|&bank| goes_through_another(bank) == goes_first) {
                if remake::localise(func, target, survey, bank) {
                    survey.run(func, target)?;
                }
                if survey.overflows(bank) {
                    self.spill_bank(func, target, survey, bank)?;
                    survey.run(func, target)?;
                }
            }
        }
        Ok(())
    }

    fn spill_bank(&mut self, func: &mut Function, target: &dyn Target, survey: &Survey, bank: usize) -> Result<()> {
        let _span = tracing::debug_span!("spill", bank = func.isa.banks[bank].name).entered();
        let graph = survey.file.banks[bank].graph;
        self.dominators.compute(func, graph);
        self.loops.compute(func, graph, &self.dominators);
        let scope = Scope { func, survey, loops: &self.loops, bank, graph };
        self.residency.decide(scope, target.reload_window(BankId(bank as u8)))?;
        self.joins.link(scope, &mut self.residency);
        self.homes.decide(scope, target, &mut self.residency, &mut self.joins);
        self.homes.assign_slots(func, survey, target);
        let (file, homes) = (&survey.file, &self.homes);
        let mut rewriter =
            Rewriter { func, target, file, bank, graph, homes, code: Vec::new(), origin: Origin::UNKNOWN };
        rewriter.run(&mut self.residency, &self.joins, &mut self.writer)
    }
}
