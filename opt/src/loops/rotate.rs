//! Moving the test of a loop from its top to its bottom.

use crate::{
    Tuning,
    analysis::{Flow, SimpleLoop},
    cost,
    duplicate::Duplicator,
};
use lanec_ir::{Block, Effects, Function, Graph, Inst, Opcode, Operand, Result, Stage, Table, Value, analysis::Loop};
use std::mem;

/// Turns `while (c) { body }` into `if (c) do { body } while (c)`, by copying the header before the loop.
#[derive(Debug, Default)]
pub struct Rotate {
    homes: Table<Value, Block>,
    duplicator: Duplicator,
    /// The preheader, the header and the block after it in each loop that is rotated.
    chosen: Vec<[Block; 3]>,
}

impl Rotate {
    /// Rotates each loop that leaves from a short header and not from its latch, and says whether anything changed.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "rotate")?;
        if !flow.prepare_loops(func) {
            return Ok(false);
        }
        self.chosen.clear();
        self.chosen.extend(flow.loops.all().filter_map(|inner| choose(func, flow, inner, tuning)));
        let mut phis = flow.loops.all().flat_map(|id| &func[flow.loops.header(id)].phis);
        if self.chosen.is_empty() && !phis.any(|&phi| may_trail(func, phi)) {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        let mut changed = false;
        for id in flow.loops.all() {
            changed |= SimpleLoop::new(func, flow, &self.homes, id).is_some_and(|inner| join_counters(func, &inner));
        }
        if self.chosen.is_empty() {
            return Ok(changed);
        }
        // The two ways out meet before they go on, in case the next block is another loop's header.
        for &[_, header, body] in &self.chosen {
            let exit = exit_of(func, header, body);
            if func.preds(exit).len() > 1 {
                func.split_edge(header, exit);
            }
        }
        self.duplicator.start(func, &self.homes, |block| block);
        for &[preheader, header, body] in &self.chosen {
            rotate(func, &mut self.duplicator, preheader, header, body);
        }
        self.duplicator.finish(func);
        Ok(true)
    }
}

/// Whether `phi` takes a constant and another phi that starts as one.
fn may_trail(func: &Function, phi: Inst) -> bool {
    let has_constant =
        |inst| func.opcode(inst) == Opcode::PHI && matches!(func.sources(inst), [a, b] if a.is_const() || b.is_const());
    has_constant(phi) && func.sources(phi).iter().filter_map(|&source| func.producer(source)).any(has_constant)
}

/// Where a phi only trails a counter by one step, as rotation leaves it if the header stepped the counter, makes
/// that phi the counter.
fn join_counters(func: &mut Function, inner: &SimpleLoop) -> bool {
    let trailing = func[inner.header].phis.iter().find_map(|&phi| {
        let [start, next] = inner.phi_sources(func, phi);
        let leader = inner.induction(func, next).filter(|leader| leader.phi != phi)?;
        let first = Operand::int(start.ty(), start.as_signed()?.checked_add(leader.step.as_signed()?)?);
        (first == leader.start).then_some((func.result(phi), leader))
    });
    let Some((counter, leader)) = trailing else { return false };
    let (next, header) = (func.result(leader.phi), inner.header);
    func.rewrite(leader.phi, func.opcode(leader.update), &[counter, leader.step]);
    func[header].phis.retain(|&phi| phi != leader.phi);
    // The step comes as late as it can, so that one register serves before and after it.
    let first_use = func[header].insts.iter().position(|&inst| func.sources(inst).contains(&next));
    let place = first_use.unwrap_or(func[header].insts.len() - 1);
    func[header].insts.insert(place, leader.phi);
    true
}

fn choose(func: &Function, flow: &Flow, inner: Loop, tuning: &Tuning) -> Option<[Block; 3]> {
    let (header, preheader, latch) = (flow.loops.header(inner), flow.preheader(func, inner)?, flow.latch(func, inner)?);
    let &[first, second] = func.succs(header) else { return None };
    let body = if flow.loops.contains(inner, first.block) { first.block } else { second.block };
    let size = |&inst| match func.effects(inst).contains(Effects::CONVERGENT) || func.opcode(inst) == Opcode::ASM {
        true => None,
        false => Some(cost::size(func, inst, tuning)),
    };
    let is_top_tested =
        !flow.exits(func, inner, latch) && flow.exits(func, inner, header) && func.preds(body).len() == 1;
    (is_top_tested && func[header].insts.iter().map(size).sum::<Option<u32>>()? <= tuning.rotated_size)
        .then_some([preheader, header, body])
}

fn exit_of(func: &Function, header: Block, body: Block) -> Block {
    func.targets(header).find(|&target| target != body).expect("the header leaves the loop")
}

fn rotate(func: &mut Function, duplicator: &mut Duplicator, preheader: Block, header: Block, body: Block) {
    let exit = exit_of(func, header, body);
    let entry = func.pred_index(Graph::Linear, preheader, header).expect("the preheader leads to the header");
    let guard = func.new_block();
    func.add_edge(Graph::Linear, preheader, guard);
    for phi in func[header].phis.clone() {
        let copy = duplicator.copy_with(func, phi, &[func.sources(phi)[entry]]);
        func[guard].phis.push(copy);
    }
    for inst in func[header].insts.clone() {
        let copy = duplicator.copy(func, inst);
        func[guard].insts.push(copy);
    }
    for next in [body, exit] {
        duplicator.copy_edge(func, header, guard, next);
    }
    duplicator.end_region();
    func.redirect(preheader, header, guard);
    func[body].hints = mem::take(&mut func[header].hints);
}
