//! Merging loads or stores of neighbouring words.

use lanec_arm_isa::{Condition, Instruction, Op, reg};
use lanec_ir::{Access, Effects, Function, Inst, Operand, Result, Stage};
use smallvec::SmallVec;

use super::RegisterSet;
use crate::abi::WORD;
use crate::machine::{CORE, SP, condition_of, immediate, op_of, opcode, unit};
use crate::transfer::Transfer;

/// How far apart the two halves of a pair may be.
const WINDOW: usize = 8;

/// Turns word accesses at neighbouring addresses into `ldrd` and `strd`, and runs of those into `ldm` and `stm`.
#[derive(Debug, Default)]
pub struct PairAccesses {
    insts: Vec<Option<Inst>>,
}

/// A plain, aligned access of whole core registers.
#[derive(Clone)]
struct Words {
    loads: bool,
    registers: SmallVec<[Operand; 4]>,
    base: Operand,
    offset: i32,
    access: Access,
}

impl Words {
    #[inline]
    fn of(func: &Function, inst: Inst) -> Option<Words> {
        let op = op_of(func.opcode(inst)).filter(|&op| matches!(op, Op::LDR | Op::STR | Op::LDRD | Op::STRD))?;
        let (access, (&[ref registers @ .., base, offset], Condition::Always)) =
            (func[func[inst].access()], (func.operands(inst), condition_of(func, inst)))
        else {
            return None;
        };
        let is_aligned = access.align.bytes() >= WORD || base == SP && immediate(offset) % WORD as i32 == 0;
        let is_simple = access.is_plain() && is_aligned && offset.is_const() && base.reg().is_some();
        is_simple.then(|| Words {
            loads: matches!(op, Op::LDR | Op::LDRD),
            registers: registers.into(),
            base,
            offset: immediate(offset),
            access,
        })
    }

    fn end(&self) -> i32 {
        self.offset.saturating_add_unsigned(self.registers.len() as u32 * WORD)
    }

    fn overwrites_base(&self) -> bool {
        self.loads && self.registers.iter().any(|register| register.reg() == self.base.reg())
    }

    /// The one access that does the work of this and of `later`, if they are neighbours.
    fn joined(&self, later: &Words) -> Option<Words> {
        if self.loads != later.loads || self.base.reg() != later.base.reg() || self.overwrites_base() {
            return None;
        }
        let (lower, upper) =
            [(self, later), (later, self)].into_iter().find(|(lower, upper)| lower.end() == upper.offset)?;
        let registers: SmallVec<[Operand; 4]> = lower.registers.iter().chain(&upper.registers).copied().collect();
        let size = registers.len() as u32 * WORD;
        let access = if lower.access.base == upper.access.base {
            Access { size, ..lower.access }
        } else {
            Access::new(lower.access.space, size, lower.access.align)
        };
        let flags = lower.access.flags & upper.access.flags;
        Some(Words { registers, access: Access { flags, ..access }, ..lower.clone() })
    }

    /// Whether it may change places with `other`.
    fn commutes_with(&self, func: &Function, other: Inst) -> bool {
        let (data, base) = (RegisterSet::of(func, &self.registers), RegisterSet::of(func, &[self.base]));
        let (effects, conflicts) =
            (func.effects(other), if self.loads { Effects::WRITES } else { Effects::WRITES | Effects::READS });
        let is_apart = || match (Words::of(func, other), func.accesses_of(other)) {
            (Some(theirs), _) if theirs.base.reg() == self.base.reg() => {
                theirs.end() <= self.offset || self.end() <= theirs.offset
            }
            (_, [access]) => !access.may_alias(&self.access),
            _ => false,
        };
        let shares_register = RegisterSet::written_by(func, other).overlaps(data | base)
            || self.loads && RegisterSet::read_by(func, other).overlaps(data);
        let is_pinned = effects.intersects(Effects::ORDERED | Effects::TERMINATOR)
            || func[other].flags.contains(lanec_ir::Flags::JOINS_NEXT);
        !(shares_register || is_pinned || effects.intersects(conflicts) && !is_apart())
    }

    /// Makes `inst` this access as `ldrd` or `strd`.
    fn write_pair(&self, func: &mut Function, inst: Inst) {
        let op = if self.loads { Op::LDRD } else { Op::STRD };
        self.write(func, inst, op, &[self.base, Operand::i32(self.offset)], false);
    }

    fn is_pair(&self) -> bool {
        let &[first, second] = &self.registers[..] else { return false };
        Transfer::load(CORE, 2 * WORD, false).reaches(self.offset)
            && !(self.loads && first.reg() == second.reg())
            && unit(first) != reg::SP
            && unit(second) != reg::SP
    }

    /// The operation and register list with which `ldm` or `stm` makes this access.
    fn as_multiple(&self) -> Option<(Op, i32)> {
        let op = match (self.offset, self.end(), self.loads) {
            (0, _, true) => Op::LDM,
            (0, _, false) => Op::STM,
            (_, 0, true) => Op::LDMDB,
            (_, 0, false) => Op::STMDB,
            _ => return None,
        };
        let list = self.registers.iter().fold(0, |list, &register| list | 1 << unit(register));
        let rises = self.registers.is_sorted_by(|&lower, &upper| unit(lower) < unit(upper));
        (rises && Instruction::new(op, &[unit(self.base).into(), list]).encode().is_some()).then_some((op, list))
    }

    fn write(&self, func: &mut Function, inst: Inst, op: Op, address: &[Operand], address_first: bool) {
        let head = opcode(op).with_aux(func.accesses.push(self.access).as_u32());
        if self.loads {
            return func.replace(inst, head, &self.registers, address);
        }
        let parts = if address_first { [address, &self.registers] } else { [&self.registers, address] };
        func.replace(inst, head, &[], &parts.concat());
    }
}

impl PairAccesses {
    /// Runs the pass on `func`, whose frame has been laid out.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "pair-accesses")?;
        for block in func.blocks() {
            let is_word =
                |&&inst: &&Inst| matches!(op_of(func.opcode(inst)), Some(Op::LDR | Op::STR | Op::LDRD | Op::STRD));
            if func[block].insts.iter().filter(is_word).nth(1).is_none() {
                continue;
            }
            self.insts.clear();
            self.insts.extend(func[block].insts.drain(..).map(Some));
            (0..self.insts.len()).for_each(|index| _ = self.pair(func, index));
            self.insts.retain(Option::is_some);
            (0..self.insts.len()).for_each(|index| _ = self.gather(func, index));
            func[block].insts.extend(self.insts.iter().flatten());
        }
        Ok(())
    }

    /// Pairs the word access at `index` with one of the next few instructions.
    fn pair(&mut self, func: &mut Function, index: usize) -> Option<()> {
        let inst = self.insts[index]?;
        let first = Words::of(func, inst).filter(|first| first.registers.len() == 1)?;
        let window = &mut self.insts[index..];
        let (distance, second, both) = (1..window.len().min(WINDOW)).find_map(|distance| {
            let second = Words::of(func, window[distance].filter(|&other| func.opcode(other) == func.opcode(inst))?)?;
            let both = first.joined(&second).filter(Words::is_pair)?;
            Some((distance, second, both))
        })?;
        let passes =
            |moved: &Words| window[1..distance].iter().flatten().all(|&other| moved.commutes_with(func, other));
        let (kept, dropped) = if passes(&second) { (0, distance) } else { passes(&first).then_some((distance, 0))? };
        both.write_pair(func, window[kept]?);
        window[dropped] = None;
        Some(())
    }

    /// Merges the longest run of accesses from `index` on that one `ldm` or `stm` can make, if it saves an instruction.
    fn gather(&mut self, func: &mut Function, index: usize) -> Option<()> {
        let inst = self.insts[index]?;
        let (mut run, mut best) = (Words::of(func, inst)?, None);
        for (length, next) in (2..).zip(self.insts[index + 1..].iter().take(WINDOW)) {
            let Some(longer) = next.and_then(|next| run.joined(&Words::of(func, next)?)) else { break };
            run = longer;
            best = run.as_multiple().map(|multiple| (length, run.clone(), multiple)).or(best);
        }
        let (length, run, (op, list)) = best?;
        run.write(func, inst, op, &[run.base, Operand::i32(list)], true);
        self.insts[index + 1..index + length].fill(None);
        Some(())
    }
}
