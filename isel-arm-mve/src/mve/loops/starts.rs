//! Fusing the test for no turns with the start of a loop (M6, M7).

use lanec_arm_isa::{Condition, Op, Traits};
use lanec_ir::{Block, Function, Opcode, Operand, Result, Stage};

use super::{COUNTER, has_hardware_loops};
use crate::machine::{ASSEMBLY, CALL, FLAGS, immediate, op_of, opcode};
use crate::mve::opcodes::vector_row;

/// Moves each `dls` and `dlstp` to the end of its block, and makes a branch round the loop on a count of zero a `wls`.
///
/// A `dlstp` stays behind, starting from `lr`. [`FinishLoops`](super::FinishLoops) joins it to the `wls` if no vector
/// instruction has come between them.
#[derive(Debug, Default)]
pub struct FuseLoopStarts {}

impl FuseLoopStarts {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "fuse-loop-starts")?;
        for block in func.blocks().filter(|_| has_hardware_loops(func)).collect::<Vec<_>>() {
            let is_start = |&inst| matches!(op_of(func.opcode(inst)), Some(Op::DLS | Op::DLSTP));
            if let Some(place) = func[block].insts.iter().rposition(is_start) {
                let end = func.terminators_start(block);
                func[block].insts[place..end].rotate_left(1);
                fuse(func, block, end - 1);
            }
        }
        Ok(())
    }
}

/// Fuses the start at `place` in `preheader` with the branch before it.
fn fuse(func: &mut Function, preheader: Block, place: usize) -> Option<()> {
    let (&[edge], start) = (func.preds(preheader), func[preheader].insts[place]) else { return None };
    let &[.., branch, jump] = &func[edge.block].insts[..] else { return None };
    let [condition, taken, flags] = (func.opcode(branch) == opcode(Op::B_COND)).then(|| func.args(branch))?;
    let [otherwise] = (func.opcode(jump) == Opcode::JUMP).then(|| func.args(jump))?;
    let (skips, enters) = match Condition::from_operand(immediate(condition))? {
        Condition::Eq => (taken, otherwise),
        Condition::Ne => (otherwise, taken),
        _ => return None,
    };
    let ([count], compare) = (func.args(start), func.producer(flags)?);
    let is_compare = func.opcode(compare) == opcode(Op::CMP_IMM) && func.sources(compare) == [count, Operand::i32(0)];
    let is_by_product =
        func.results(compare) == [count, flags] && op_of(func.opcode(compare))?.traits().contains(Traits::S);
    let loses_counter = func[preheader].insts.iter().any(|&inst| matches!(func.opcode(inst), CALL | ASSEMBLY));
    if !(is_compare || is_by_product) || enters.as_block() != Some(preheader) || skips == enters || loses_counter {
        return None;
    }
    func.replace(branch, opcode(Op::WLS), &[COUNTER], &[count, skips]);
    func.set_sources(jump, &[enters]);
    let is_read = |inst| func.sources(inst).iter().any(|source| source.ty() == FLAGS && source.plain() == flags);
    if is_compare && !func[edge.block].insts.iter().any(|&inst| is_read(inst)) {
        func[edge.block].insts.retain(|&inst| inst != compare);
    }
    if func.opcode(start) == opcode(Op::DLS) {
        func[preheader].insts.remove(place);
    } else {
        func.sources_mut(start)[0] = COUNTER;
        hoist_vector_set_up(func, preheader, edge.block);
    }
    Some(())
}

/// Moves the work of `preheader` ahead of the `wls` in `guard`, if some is on vectors and all is harmless there.
fn hoist_vector_set_up(func: &mut Function, preheader: Block, guard: Block) {
    const MOST: usize = 8;
    let work = &func[preheader].insts[..func.terminators_start(preheader) - 1];
    let has_vectors = work.iter().any(|&inst| vector_row(func, inst).is_some());
    if has_vectors
        && work.len() <= MOST
        && work.iter().all(|&inst| func.effects(inst).is_speculatable())
        && func[preheader].phis.is_empty()
    {
        let (length, end) = (work.len(), func.terminators_start(guard));
        let work: Vec<_> = func[preheader].insts.drain(..length).collect();
        func[guard].insts.splice(end..end, work);
    }
}
