//! Opening a VPT block for each run of predicated instructions (M16 to M18).

use lanec_arm_isa::{BlockMask, Op};
use lanec_ir::{Block, Builder, Flags, Function, Inst, Operand, Result, Stage};
use smallvec::SmallVec;

use super::{ELSE, THEN, guard_of, touches_predicate, with_lanes};
use crate::late::RegisterSet;
use crate::machine::{PREDICATE, op_of, opcode};

/// How many instructions a compare may be moved past to open its block, and a block's last use of `p0` be sought in.
const REACH: usize = 16;

/// Puts a `vpst` before each run of up to four predicated instructions. A `vpnot` within the run becomes "else" slots,
/// and a compare before it joins the `vpst` as a `vpt`. It runs last, since nothing may come into a block.
#[derive(Debug, Default)]
pub struct FormVptBlocks {}

/// The instructions of one block, each with whether it is in an "else" slot.
type Slots = SmallVec<[(Inst, bool); BlockMask::CAPACITY]>;

impl FormVptBlocks {
    /// Runs the pass on code that has its registers.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "form-vpt-blocks")?;
        for block in func.blocks() {
            if func[block].insts.iter().any(|&inst| guard_of(func, inst).is_some()) {
                form_blocks(func, block);
            }
        }
        Ok(())
    }
}

fn form_blocks(func: &mut Function, block: Block) {
    let insts = std::mem::take(&mut func[block].insts);
    let (mut builder, mut rest) = (Builder::new(func, block), &insts[..]);
    while let Some(&first) = rest.first() {
        let (slots, taken) = gather(builder.func, rest, builder.func.succs(block).is_empty());
        if slots.is_empty() {
            builder.keep(first);
        } else {
            open(&mut builder, &slots);
        }
        rest = &rest[taken.max(1)..];
    }
}

/// The block that starts `insts`, and how many of them it stands for.
fn gather(func: &Function, insts: &[Inst], ends_function: bool) -> (Slots, usize) {
    let run = |from: usize| {
        insts[from..].iter().take(BlockMask::CAPACITY + 1).take_while(|&&inst| guard_of(func, inst).is_some()).count()
    };
    let mut taken = run(0).min(BlockMask::CAPACITY);
    let (mut slots, mut is_else): (Slots, _) = (insts[..taken].iter().map(|&inst| (inst, false)).collect(), false);
    while taken > 0 && insts.get(taken).is_some_and(|&inst| func.opcode(inst) == opcode(Op::VPNOT)) {
        let (start, end) = (taken + 1, taken + 1 + run(taken + 1));
        let is_rewritten =
            insts[start..end].iter().any(|&inst| !func.results(inst).is_empty() && func.result(inst).ty() == PREDICATE);
        if start == end
            || slots.len() + end - start > BlockMask::CAPACITY
            || !(is_rewritten || is_spent(func, &insts[end..], ends_function))
        {
            break;
        }
        is_else = !is_else;
        slots.extend(insts[start..end].iter().map(|&inst| (inst, is_else)));
        taken = end;
    }
    (slots, taken)
}

/// Whether `p0` is dead before `insts`.
fn is_spent(func: &Function, insts: &[Inst], ends_function: bool) -> bool {
    match insts.iter().take(REACH).find(|&&inst| touches_predicate(func, inst)) {
        Some(&next) => func.sources(next).iter().all(|source| source.ty() != PREDICATE),
        None => ends_function && insts.len() <= REACH,
    }
}

fn open(builder: &mut Builder, slots: &Slots) {
    let mask =
        slots[1..].iter().try_fold(BlockMask::SINGLE, |mask, slot| mask.with(slot.1)).expect("the slots fit a block");
    let (mask, first) = (Operand::i32(mask.0.into()), slots[0].0);
    let predicate = guard_of(builder.func, first).unwrap_or_default();
    builder.origin = builder.func.origin(first);
    let mut previous = match take_compare(builder.func, builder.block) {
        Some((op, [left, right, condition, element])) => {
            builder.emit(opcode(op), &[predicate], &[left, right, condition, element, mask])
        }
        None => builder.emit(opcode(Op::VPST), &[], &[mask, predicate]),
    };
    for &(inst, is_else) in slots {
        builder.func[previous].flags |= Flags::JOINS_NEXT;
        if let Some(guard) = builder.func.sources_mut(inst).last_mut() {
            *guard = with_lanes(*guard, if is_else { ELSE } else { THEN });
        }
        builder.keep(inst);
        previous = inst;
    }
}

/// Removes the compare whose result is in `p0` at the end of `block`, if it can be made there instead.
fn take_compare(func: &mut Function, block: Block) -> Option<(Op, [Operand; 4])> {
    let insts = &func[block].insts;
    let place = (0..insts.len()).rev().take(REACH).find(|&place| touches_predicate(func, insts[place]))?;
    let op = match op_of(func.opcode(insts[place])).filter(|_| guard_of(func, insts[place]).is_none())? {
        Op::VCMP => Op::VPT,
        Op::VCMP_SCALAR => Op::VPT_SCALAR,
        _ => return None,
    };
    let (sources, read) = (func.args(insts[place]), RegisterSet::read_by(func, insts[place]));
    let is_changed = insts[place + 1..].iter().any(|&inst| RegisterSet::written_by(func, inst).overlaps(read));
    (!is_changed).then(|| func[block].insts.remove(place))?;
    Some((op, sources))
}
