//! Moving what does not change out of loops.

use crate::{Tuning, analysis::Flow, cost, memory::Writes};
use lanec_ir::{
    Block, Effects, Function, Inst, Opcode, Operand, Result, Stage, Table, Type, UseCounts, Value, analysis::Loop,
};

/// How many values that are the same in all lanes weigh as much as one that is not.
const UNIFORM_SHARE: i32 = 2;

/// Hoists invariant operations and loads, for as long as their results fit [`Tuning::hoist_budget`].
#[derive(Debug, Default)]
pub struct Hoist {
    homes: Table<Value, Block>,
    uses: UseCounts,
    /// Whether each value plainly differs between lanes.
    varies: Table<Value, bool>,
    /// Whether something hoisted uses each value.
    is_needed: Table<Value, bool>,
    writes: Writes,
    chosen: Vec<(Block, Inst)>,
}

impl Hoist {
    /// Hoists from every loop, inner ones first, and says whether anything moved. In a function that `is_legal`
    /// only arithmetic on whole registers moves.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow, tuning: &Tuning, is_legal: bool) -> Result<bool> {
        func.expect_stage(Stage::Generic, "hoist")?;
        if tuning.hoist_budget == 0 || !flow.prepare_loops(func) {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        if !self.has_candidate(func, flow, tuning) {
            return Ok(false);
        }
        self.uses.compute(func);
        self.is_needed.reset(func.value_bound(), false);
        self.find_varying(func, tuning);
        if !is_legal {
            self.writes.collect(func);
        }
        let mut changed = false;
        for inner in flow.loops.all().rev() {
            let Some(preheader) = flow.preheader(func, inner) else { continue };
            self.choose(func, flow, (inner, preheader), tuning, is_legal);
            changed |= self.move_chosen(func, preheader, tuning);
        }
        Ok(changed)
    }

    /// Whether any loop has work in it whose sources do not change. Optimised input seldom has.
    fn has_candidate(&self, func: &Function, flow: &Flow, tuning: &Tuning) -> bool {
        func.blocks().filter_map(|block| Some((block, flow.loops.of(block)?))).any(|(block, inner)| {
            let is_invariant = |value| !flow.loops.contains(inner, self.homes[value]);
            let is_folded_invariant = |value| {
                func.definition(value).is_some_and(|inst| {
                    is_folded(func, inst, tuning)
                        && func.opcode(inst) != Opcode::PHI
                        && func.source_values(inst).all(is_invariant)
                })
            };
            func[block].insts.iter().any(|&inst| {
                func.source_values(inst).all(|value| is_invariant(value) || is_folded_invariant(value))
                    && (func.opcode(inst) == Opcode::LOAD || cost::is_harmless(func, inst))
                    && !is_folded(func, inst, tuning)
            })
        })
    }

    fn find_varying(&mut self, func: &Function, tuning: &Tuning) {
        self.varies.reset(func.value_bound(), !tuning.has_waves);
        for inst in func.all_insts().filter(|_| tuning.has_waves) {
            let varies = |source: &Operand| source.as_value().is_some_and(|value| self.varies[value]);
            // Floats are computed in vector registers.
            let is_float = |result: &Operand| result.ty().is_float() && func.opcode(inst) != Opcode::LOAD;
            if func.info(inst).effects.contains(Effects::DIVERGENT)
                || func.sources(inst).iter().any(varies)
                || (func.opcode(inst) != Opcode::PARAMS && func.results(inst).iter().any(is_float))
            {
                func.result_values(inst).for_each(|value| self.varies[value] = true);
            }
        }
    }

    fn weight(&self, operand: Operand, tuning: &Tuning) -> i32 {
        let share = |value| if self.varies[value] && operand.ty() != Type::I1 { UNIFORM_SHARE } else { 1 };
        operand.as_value().map_or(0, |value| cost::registers(operand.ty(), tuning) as i32 * share(value))
    }

    /// Lists what can leave `inner`, and gives each of those results the preheader as its home.
    fn choose(
        &mut self,
        func: &Function,
        flow: &Flow,
        (inner, preheader): (Loop, Block),
        tuning: &Tuning,
        is_legal: bool,
    ) {
        let mut room = tuning.hoist_budget as i32 * UNIFORM_SHARE;
        let is_warm = |block: Block| func[block].frequency >= func[preheader].frequency;
        // The first pass runs these blocks unless it leaves the loop, or calls something that never returns.
        let (latch, mut is_sure) = (flow.latch(func, inner), true);
        for &block in flow.loops.blocks(inner) {
            let is_own = flow.loops.of(block) == Some(inner);
            let always_runs = latch.is_some_and(|latch| flow.dominators.dominates(block, latch));
            for &inst in func[block].insts.iter().filter(|_| is_own && is_warm(block)) {
                is_sure &= func.opcode(inst) != Opcode::CALL;
                if func.source_values(inst).any(|value| flow.loops.contains(inner, self.homes[value])) {
                    continue;
                }
                let may_move = match func.opcode(inst) {
                    _ if is_legal && !cost::is_on_whole_registers(func, inst) => false,
                    Opcode::LOAD => {
                        (cost::is_harmless(func, inst) || (is_sure && always_runs))
                            && self.writes.spare_in_loop(func, &flow.loops, inner, inst)
                    }
                    _ => cost::is_harmless(func, inst),
                };
                if !may_move {
                    continue;
                }
                let freed = func.sources(inst).iter().filter(|&&source| self.uses.of(source) == 1);
                let held = func.results(inst).iter().filter(|_| !is_folded(func, inst, tuning));
                let growth = held.map(|&it| self.weight(it, tuning)).sum::<i32>()
                    - freed.map(|&it| self.weight(it, tuning)).sum::<i32>();
                if growth <= room.max(0) {
                    room -= growth.max(if is_folded(func, inst, tuning) { 0 } else { i32::MIN });
                    func.result_values(inst).for_each(|value| self.homes[value] = preheader);
                    self.chosen.push((block, inst));
                }
            }
            is_sure &= is_own && !flow.exits(func, inner, block);
        }
    }

    fn move_chosen(&mut self, func: &mut Function, preheader: Block, tuning: &Tuning) -> bool {
        // What its users take in for free stays with them, unless one of those moves.
        for &(block, inst) in self.chosen.iter().rev() {
            let is_needed = func.result_values(inst).any(|value| std::mem::take(&mut self.is_needed[value]));
            if is_needed || !is_folded(func, inst, tuning) {
                func.source_values(inst).for_each(|value| self.is_needed[value] = true);
            } else {
                func.result_values(inst).for_each(|value| self.homes[value] = block);
            }
        }
        let homes = &self.homes;
        let moves = |func: &Function, inst| func.result_values(inst).any(|value| homes[value] == preheader);
        self.chosen.retain(|&(_, inst)| moves(func, inst));
        for group in self.chosen.chunk_by(|ours, theirs| ours.0 == theirs.0) {
            let mut moved = group.iter().map(|&(_, inst)| inst).peekable();
            func[group[0].0].insts.retain(|inst| moved.next_if_eq(inst).is_none());
        }
        let (end, changed) = (func[preheader].insts.len() - 1, !self.chosen.is_empty());
        func[preheader].insts.splice(end..end, self.chosen.drain(..).map(|(_, inst)| inst));
        changed
    }
}

/// Whether `inst` is likely to cost nothing where it stands, or as much to keep as to repeat.
fn is_folded(func: &Function, inst: Inst, tuning: &Tuning) -> bool {
    let is_vector = func.results(inst).first().is_some_and(|result| result.ty().is_vector());
    (cost::size(func, inst, tuning) == 0 && (tuning.has_waves || !is_vector))
        || (!is_vector && matches!(func.opcode(inst), Opcode::ICMP | Opcode::FCMP))
}
