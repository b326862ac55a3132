//! Fitting hardware loops to what allocation and layout have made of them (M19, M20).

use cranelift_entity::EntityRef;
use lanec_arm_isa::{Element, Op};
use lanec_ir::{Block, Builder, Function, Inst, Operand, Result, Stage, Table};

use super::{COUNTER, has_hardware_loops};
use crate::late::RegisterSet;
use crate::machine::{DOUBLE, immediate, op_of, opcode};
use crate::mve::opcodes::vector_row;

/// The most instructions that a `wlstp` may skip. Even with literals among them it is sure to reach.
const SKIPPED: usize = 200;

/// Finishes hardware loops once the blocks are in their final order.
///
/// - Copies that the allocator has put on a back edge move to just above the header, where the loop's end can reach.
/// - `dlstp` moves past any vector copies in its block, and joins a `wls` that is in range.
/// - Where lanes past the last element matter, the allocator's vector moves in a tail-predicated loop become pairs of
///   64-bit moves, which predication does not touch.
///
/// A `wls` or `le` that is out of range becomes a subtraction and a branch when it is [emitted](crate::Emit) (M21).
#[derive(Debug, Default)]
pub struct FinishLoops {
    /// For a header, the block with the copies of its back edge.
    copies: Table<Block, Option<Block>>,
    order: Vec<Block>,
}

/// The first terminator of `block`, if it is one of `ops`.
fn ending(func: &Function, block: Block, ops: &[Op]) -> Option<Inst> {
    let terminators = &func[block].insts[func.terminators_start(block)..];
    terminators.first().copied().filter(|&inst| op_of(func.opcode(inst)).is_some_and(|op| ops.contains(&op)))
}

fn target(func: &Function, branch: Inst) -> Option<Block> {
    func.sources(branch).iter().find_map(|source| source.as_block())
}

/// How the allocator's copies, spills and reloads of vectors are made in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VectorMoves {
    /// As vector instructions, which move every lane.
    Whole,
    /// As vector instructions under tail predication, which on the last turn move only the active lanes.
    Masked,
    /// As pairs of 64-bit moves, since the block is tail-predicated and the other lanes are needed.
    InHalves,
}

/// How vectors move in `block`. Tail predication covers the one block of its loop, and any that the allocator has put
/// on the back edge. Both the allocator's checker and [`FinishLoops`] go by this.
pub(crate) fn vector_moves(func: &Function, block: Block) -> VectorMoves {
    let on_back_edge = || {
        let mut ends = func.preds(block).iter().filter_map(|edge| ending(func, edge.block, &[Op::LETP]));
        ends.find(|&end| target(func, end) == Some(block))
    };
    match ending(func, block, &[Op::LETP]).or_else(on_back_edge).map(|end| func.sources(end)) {
        None => VectorMoves::Whole,
        Some(&[_, _, keeps_tails]) if immediate(keeps_tails) != 0 => VectorMoves::InHalves,
        Some(_) => VectorMoves::Masked,
    }
}

impl FinishLoops {
    /// Runs the pass on code whose frame has been laid out.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "finish-loops")?;
        if !has_hardware_loops(func) {
            return Ok(());
        }
        self.place_back_edges(func);
        for block in func.blocks() {
            finish_start(func, block);
            if vector_moves(func, block) == VectorMoves::InHalves {
                move_whole_vectors(func, block);
            }
        }
        Ok(())
    }

    fn place_back_edges(&mut self, func: &mut Function) {
        self.copies.reset(func.block_count(), None);
        self.order.clear();
        let mut moved = Vec::new();
        for latch in func.blocks() {
            let Some(top) = ending(func, latch, &[Op::LE, Op::LETP]).and_then(|end| target(func, end)) else {
                continue;
            };
            if let (&[_], &[header]) = (func.preds(top), func.succs(top))
                && header.block <= latch
            {
                self.copies[header.block] = Some(top);
                moved.push(top);
            }
        }
        if !moved.is_empty() {
            moved.sort_unstable();
            let staying = func.blocks().filter(|block| moved.binary_search(block).is_err());
            self.order.extend(staying.flat_map(|block| self.copies[block].into_iter().chain([block])));
            func.reorder_blocks(&self.order);
        }
    }
}

fn finish_start(func: &mut Function, block: Block) -> Option<()> {
    let place = func[block].insts.iter().rposition(|&inst| func.opcode(inst) == opcode(Op::DLSTP))?;
    let (start, end) = (func[block].insts[place], func.terminators_start(block));
    let [count, element] = func.args(start);
    let is_vector = |&inst: &Inst| vector_row(func, inst).is_some();
    if let Some(last) = func[block].insts[place..end].iter().rposition(is_vector) {
        let passed = &func[block].insts[place + 1..=place + last];
        if passed.iter().any(|&inst| RegisterSet::written_by(func, inst).overlaps(RegisterSet::of(func, &[count]))) {
            let later = func.new_inst(opcode(Op::DLSTP), &[COUNTER], &[COUNTER, element], func.origin(start));
            func.rewrite(start, opcode(Op::MOV), &[count]);
            func[block].insts.insert(place + last + 1, later);
        } else {
            func[block].insts[place..=place + last].rotate_left(1);
        }
        return None;
    }
    let &[edge] = func.preds(block) else { return None };
    let guard = ending(func, edge.block, &[Op::WLS])
        .filter(|_| count == COUNTER && !func[block].insts.iter().any(is_vector))?;
    let [count, exit] = func.args(guard);
    let skipped = (edge.block.index() + 1..exit.as_block().filter(|&exit| exit > edge.block)?.index()).map(Block::new);
    if skipped.take(SKIPPED).map(|block| func[block].insts.len() + 1).sum::<usize>() < SKIPPED {
        func.rewrite(guard, opcode(Op::WLSTP), &[count, element, exit]);
        func[block].insts.remove(place);
    }
    Some(())
}

/// What [`PredicateTails`](super::PredicateTails) has seen has a further source, so these are the allocator's.
fn move_whole_vectors(func: &mut Function, block: Block) {
    let half =
        |vector: Operand, index: u16| vector.reg().map_or(vector, |reg| Operand::register(DOUBLE, reg.plus(2 * index)));
    let further = |offset: Operand, index: u16| Operand::i32(immediate(offset) + i32::from(index) * 8);
    let insts = std::mem::take(&mut func[block].insts);
    let mut builder = Builder::new(func, block);
    for inst in insts {
        let (head, operands) = (builder.func[inst].head(), builder.func.operands(inst).to_vec());
        builder.origin = builder.func.origin(inst);
        let mut both = |op: Op, results: usize, operands: &dyn Fn(u16) -> [Operand; 3]| {
            for operands in [0, 1].map(operands) {
                builder.emit(opcode(op).with_aux(head.aux), &operands[..results], &operands[results..]);
            }
        };
        match (op_of(head.opcode), &operands[..]) {
            (Some(Op::VORR), &[to, from, _]) => {
                both(Op::FMOV, 1, &|index| [half(to, index), half(from, index), Operand::i32(Element::F64 as i32)])
            }
            (Some(Op::VLDRW), &[to, base, offset]) => {
                both(Op::FLDR_DOUBLE, 1, &|index| [half(to, index), base, further(offset, index)])
            }
            (Some(Op::VSTRW), &[from, base, offset]) => {
                both(Op::FSTR_DOUBLE, 0, &|index| [half(from, index), base, further(offset, index)])
            }
            _ => builder.keep(inst),
        }
    }
}
