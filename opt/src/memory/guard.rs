//! Testing at run time that the indices of many accesses do not wrap.

use super::reaches_device;
use crate::{Tuning, duplicate::Duplicator};
use lanec_ir::{
    BRANCH_ODDS, Block, Builder, Convention, Effects, Function, Inst, IntPredicate, Module, Opcode, Operand, Result,
    Stage, Table, Type, Value,
};
use smallvec::SmallVec;
use std::{mem, ops::Range};

/// The fewest extended sums that repay a test, and the most instructions that are copied for each.
const MIN_SUMS: usize = 16;
const MAX_LENGTH_PER_SUM: usize = 8;
/// How many indices of one block are followed.
const MAX_INDICES: usize = 8;

/// Makes a fast copy of the part of a block that reaches `p[sext(i + k)]` for many constants `k`.
///
/// Without `nsw` each sum may wrap, so each address is worked out alone and no two are known to be neighbours. The
/// copy runs if one comparison shows that none wraps, and uses `p[sext(i) + k]`. Likewise for `zext`.
#[derive(Debug, Default)]
pub struct GuardIndices {
    homes: Table<Value, Block>,
    duplicator: Duplicator,
}

/// An index and the extension that its sums go through.
type Index = (Operand, Opcode);

/// The extended sums of one index in one block.
#[derive(Clone, Copy, Debug)]
struct Sums {
    index: Index,
    count: usize,
    /// The place of the first in the block.
    start: usize,
    least: i32,
    most: i32,
}

impl GuardIndices {
    /// Runs the pass on a kernel, and says whether anything changed. Other functions may yet be inlined, and what was
    /// copied would then be copied again.
    pub fn run(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "guard-indices")?;
        let is_kernel =
            || module.declaration(func.symbol).is_some_and(|it| it.signature.convention == Convention::Kernel);
        let far = func.accesses.values().filter(|access| access.offset.is_none() && reaches_device(access.space));
        if !tuning.shares_addresses || far.take(MIN_SUMS).count() < MIN_SUMS || !is_kernel() {
            return Ok(false);
        }
        let mut chosen = Vec::new();
        for block in func.blocks() {
            let Some((sums, span)) = choose(func, &func[block].insts) else { continue };
            if chosen.is_empty() && calls_indirectly(func) {
                break;
            }
            let (rest, part) = (func.split_block(block, span.end), func.split_block(block, span.start));
            Builder { origin: func.origin(func[part].insts[0]), func, block: part }.jump(rest);
            chosen.push((sums, [block, part, rest]));
        }
        if chosen.is_empty() {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        self.duplicator.start(func, &self.homes, |block| block);
        chosen.into_iter().for_each(|(sums, blocks)| self.guard(func, sums, blocks));
        self.duplicator.finish(func);
        Ok(true)
    }

    /// Ends `head` with a branch to `fast` or to a copy of it. Both go on to `rest`.
    fn guard(&mut self, func: &mut Function, sums: Sums, [head, fast, rest]: [Block; 3]) {
        let (slow, insts) = (func.new_block(), mem::take(&mut func[fast].insts));
        func[slow].insts = insts.iter().map(|&inst| self.duplicator.copy(func, inst)).collect();
        self.duplicator.copy_edge(func, fast, slow, rest);
        self.duplicator.end_region();

        let mut builder = Builder { origin: func.origin(insts[0]), func, block: head };
        let is_safe = never_wraps(&mut builder, sums);
        let branch = builder.branch(is_safe, fast, slow);
        builder.func[branch].aux = BRANCH_ODDS.set(0, BRANCH_ODDS.max());

        builder.block = fast;
        let wide = builder.cast(sums.index.1, Type::I64, sums.index.0);
        for inst in insts {
            if let Some((_, step)) = extended_sum(builder.func, inst).filter(|&(index, _)| index == sums.index) {
                let result = builder.func.result(inst);
                builder.emit(Opcode::ADD, &[result], &[wide, Operand::int(Type::I64, step.into())]);
            } else {
                builder.keep(inst);
            }
        }
    }
}

/// A uniform address to call might no longer be known as such after a branch that parts the lanes.
fn calls_indirectly(func: &Function) -> bool {
    func.all_insts().any(|inst| func.opcode(inst) == Opcode::CALL && func.sources(inst)[0].is_value())
}

/// The index and the constant, if `inst` extends their 32-bit sum to 64 bits. An index alone counts as a sum with 0.
#[inline]
fn extended_sum(func: &Function, inst: Inst) -> Option<(Index, i32)> {
    let extension = Some(func.opcode(inst)).filter(|&opcode| opcode == Opcode::SEXT || opcode == Opcode::ZEXT)?;
    let [narrow] = func.args(inst);
    let sum = func.producer_if(narrow, Opcode::ADD).map(|add| func.args(add));
    let (index, step) = sum.and_then(|[index, step]| Some((index, step.as_signed()? as i32))).unwrap_or((narrow, 0));
    let is_widened = index.is_value() && index.ty() == Type::I32 && func.result(inst).ty() == Type::I64;
    is_widened.then_some(((index, extension), step))
}

/// The index with the most sums among `insts`, and the span from the first of those to the last access that one
/// leads to, if that is worth copying.
fn choose(func: &Function, insts: &[Inst]) -> Option<(Sums, Range<usize>)> {
    if insts.len() < 2 * MIN_SUMS {
        return None;
    }
    let mut all = SmallVec::<[Sums; MAX_INDICES]>::new();
    for (start, &inst) in insts.iter().enumerate() {
        let Some((index, step)) = extended_sum(func, inst) else { continue };
        if let Some(sums) = all.iter_mut().find(|sums| sums.index == index) {
            *sums = Sums { count: sums.count + 1, least: sums.least.min(step), most: sums.most.max(step), ..*sums };
        } else if all.len() < MAX_INDICES {
            all.push(Sums { index, count: 1, start, least: step.min(0), most: step.max(0) });
        }
    }
    let sums = all.into_iter().max_by_key(|sums| sums.count).filter(|sums| sums.count >= MIN_SUMS)?;
    let (mut served, mut end) = (0, sums.start);
    // Lanes may part at the test, which a convergent operation would notice.
    let may_be_copied = |&inst: &Inst| !func.effects(inst).contains(Effects::CONVERGENT);
    for (place, &inst) in insts.iter().enumerate().skip(sums.start).take_while(|(_, inst)| may_be_copied(inst)) {
        let wraps = |(index, step)| index == sums.index && step != 0;
        if matches!(func.opcode(inst), Opcode::LOAD | Opcode::STORE) && sum_in_address(func, inst).is_some_and(wraps) {
            (served, end) = (served + 1, place + 1);
        }
    }
    // What the last load leads to goes with it, so that the load is not waited for alone.
    let follows = |pair: &&[Inst]| {
        let reads = |result| func.sources(pair[1]).contains(result);
        crate::is_arithmetic(func.opcode(pair[1])) && func.results(pair[0]).iter().any(reads)
    };
    let is_worthwhile = served >= MIN_SUMS && end - sums.start <= served * MAX_LENGTH_PER_SUM;
    is_worthwhile.then(|| (sums, sums.start..end + insts[end - 1..].windows(2).take_while(follows).count()))
}

/// The extended sum that, perhaps scaled, is added last to the address of `access`.
fn sum_in_address(func: &Function, access: Inst) -> Option<(Index, i32)> {
    let [_, bytes] = func.args(func.producer_if(func.sources(access)[0], Opcode::PTR_ADD)?);
    let last = func.producer(bytes)?;
    let is_scaled = matches!(func.opcode(last), Opcode::SHL | Opcode::MUL) && func.sources(last)[1].is_const();
    extended_sum(func, if is_scaled { func.producer(func.sources(last)[0])? } else { last })
}

/// Whether the index lies so far from both ends of its range that none of `sums` passes one.
fn never_wraps(builder: &mut Builder, Sums { index: (index, extension), least, most, .. }: Sums) -> Operand {
    // The sums may be poison without harm, but a branch may not.
    let index = builder.op(Opcode::FREEZE, Type::I32, &[index]);
    let (lowest, predicate) =
        if extension == Opcode::SEXT { (i32::MIN, IntPredicate::Sle) } else { (0, IntPredicate::Ule) };
    if least == 0 {
        return builder.icmp(predicate, index, Operand::i32(lowest.wrapping_sub(1).wrapping_sub(most)));
    }
    let above_lowest = builder.binary(Opcode::ADD, index, Operand::i32(least.wrapping_sub(lowest)));
    builder.icmp(IntPredicate::Ule, above_lowest, Operand::i32(!most.wrapping_sub(least)))
}
