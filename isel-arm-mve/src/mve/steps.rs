//! Placing the steps of a vector loop where they cost nothing more.

use lanec_arm_isa::Op;
use lanec_ir::{Block, Function, Graph, Inst, Operand, Result, Stage};
use smallvec::SmallVec;

use crate::machine::{PREDICATE, VECTOR, VECTOR_BYTES, op_of, opcode};

/// How far from the access its pointer's step is sought.
const REACH: usize = 64;

/// Lets the last stage of `vld2`, `vld4`, `vst2` or `vst4` add the size of the whole to its pointer, where its block
/// adds that anyway. [`WriteBack`](crate::WriteBack) does the same for the accesses that have an offset.
///
/// It also moves the step of a vector round its loop below the last use of the old value, so that one register does.
#[derive(Debug, Default)]
pub struct PlaceSteps {}

/// The variant of a last stage that writes back, and what it adds.
fn stepping(op: Op) -> Option<(Op, u32)> {
    Some(match op {
        Op::VLD21 => (Op::VLD21_POST, 2 * VECTOR_BYTES),
        Op::VST21 => (Op::VST21_POST, 2 * VECTOR_BYTES),
        Op::VLD43 => (Op::VLD43_POST, 4 * VECTOR_BYTES),
        Op::VST43 => (Op::VST43_POST, 4 * VECTOR_BYTES),
        _ => return None,
    })
}

impl PlaceSteps {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "place-vector-steps")?;
        for block in func.blocks() {
            (0..func[block].phis.len()).for_each(|index| _ = delay(func, block, func[block].phis[index]));
            // Going backwards, a step that goes never makes an access be passed over.
            (0..func[block].insts.len()).rev().for_each(|place| _ = fold(func, block, place));
        }
        Ok(())
    }
}

/// Moves what makes the next value of `phi` in a loop of one block to just after the last use of this value.
fn delay(func: &mut Function, block: Block, phi: Inst) -> Option<()> {
    let old = Some(func.result(phi)).filter(|old| old.ty() == VECTOR && func[block].insts.len() <= REACH)?;
    let new = func.sources(phi)[func.pred_index(Graph::Linear, block, block)?];
    let (insts, step) = (&func[block].insts, func.producer(new)?);
    let reads =
        |inst: Inst, value: Operand| func.sources(inst).iter().any(|source| source.as_value() == value.as_value());
    let (from, to) = (insts.iter().position(|&inst| inst == step)?, insts.iter().rposition(|&inst| reads(inst, old))?);
    let is_free = func.effects(step).is_speculatable()
        && func.results(step).len() == 1
        && func.sources(step).iter().all(|source| source.ty() != PREDICATE);
    (is_free && from < to && !insts[from..=to].iter().any(|&inst| reads(inst, new)))
        .then(|| func[block].insts[from..=to].rotate_left(1))
}

fn fold(func: &mut Function, block: Block, place: usize) -> Option<()> {
    let (insts, access) = (&func[block].insts, func[block].insts[place]);
    let (op, bytes) = stepping(op_of(func.opcode(access))?)?;
    let [_, pointer] = func.args(access);
    let mut near = place.saturating_sub(REACH)..insts.len().min(place + REACH);
    let is_step = |&at: &usize| {
        func.opcode(insts[at]) == opcode(Op::ADD_IMM)
            && matches!(*func.operands(insts[at]), [new, old, amount] if new.is_value() && old == pointer && amount == Operand::i32(bytes as i32))
    };
    let (later, step) = (place + 1..near.end, near.find(is_step).filter(|_| pointer.is_value())?);
    let new = func.result(insts[step]);
    let reads = |at: usize, value: Operand| {
        at != step && func.sources(insts[at]).iter().any(|source| source.as_value() == value.as_value())
    };
    if (step..=place).any(|at| reads(at, new)) || later.into_iter().any(|at| reads(at, pointer)) {
        return None;
    }
    let results: SmallVec<[Operand; 2]> = func.results(access).iter().copied().chain([new.tied(1)]).collect();
    let sources = SmallVec::<[Operand; 4]>::from_slice(func.sources(access));
    func.replace(access, opcode(op).with_aux(func[access].aux), &results, &sources);
    func[block].insts.remove(step);
    Some(())
}
