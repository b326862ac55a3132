//! Sets of physical registers, and where the flags are live.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use lanec_ir::{Block, Function, Inst, Operand, Reg, Table};

use crate::machine::{ASSEMBLY, CALL, FLAGS};

/// The bit of the first unit of each bank.
const BANK_BITS: [u32; 4] = [0, 32, 17, 18];

/// A bit for each unit of each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet(u64);

impl RegisterSet {
    pub(crate) const EMPTY: RegisterSet = RegisterSet(0);

    pub(crate) fn of_core(mask: u16) -> RegisterSet {
        RegisterSet(mask.into())
    }

    pub(crate) fn of_singles(mask: u32) -> RegisterSet {
        RegisterSet(u64::from(mask) << BANK_BITS[1])
    }

    pub(crate) fn core(self) -> u16 {
        self.0 as u16
    }

    pub(crate) fn singles(self) -> u32 {
        (self.0 >> BANK_BITS[1]) as u32
    }

    fn range(first: Reg, units: u16) -> RegisterSet {
        RegisterSet(((1u64 << units) - 1) << (BANK_BITS[usize::from(first.bank().0)] + u32::from(first.unit())))
    }

    /// The registers of these operands.
    #[inline]
    pub(crate) fn of(func: &Function, operands: &[Operand]) -> RegisterSet {
        let ranges = operands
            .iter()
            .filter_map(|operand| Some(RegisterSet::range(operand.reg()?, func.isa.class(operand.ty())?.size)));
        ranges.fold(RegisterSet::EMPTY, BitOr::bitor)
    }

    #[inline]
    pub(crate) fn read_by(func: &Function, inst: Inst) -> RegisterSet {
        RegisterSet::of(func, func.sources(inst))
    }

    /// The results of `inst`, and whatever else it destroys.
    #[inline(always)]
    pub(crate) fn written_by(func: &Function, inst: Inst) -> RegisterSet {
        let clobbers =
            if matches!(func.opcode(inst), CALL | ASSEMBLY) { &func[func[inst].call()].clobbers[..] } else { &[] };
        clobbers.iter().fold(RegisterSet::of(func, func.results(inst)), |all, range| {
            all | RegisterSet::range(range.start, range.units)
        })
    }

    pub(crate) fn overlaps(self, other: RegisterSet) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: RegisterSet) {
        self.0 |= other.0;
    }
}

/// Whether the flags are live at the start of each block.
#[derive(Debug, Default)]
pub(crate) struct FlagLiveness {
    live_in: Table<Block, bool>,
    pending: Vec<Block>,
}

/// Whether the flags are live before `inst`, if that does not depend on what follows it.
#[inline]
fn demand(func: &Function, inst: Inst) -> Option<bool> {
    let is_flags = |operand: Option<&Operand>| operand.is_some_and(|operand| operand.ty() == FLAGS);
    if is_flags(func.sources(inst).last()) {
        return Some(true);
    }
    (is_flags(func.results(inst).last()) || matches!(func.opcode(inst), CALL | ASSEMBLY)).then_some(false)
}

impl FlagLiveness {
    pub(crate) fn compute(&mut self, func: &Function) {
        let first_demand = |block: Block| func[block].insts.iter().find_map(|&inst| demand(func, inst));
        self.live_in.reset(func.block_count(), false);
        self.pending.extend(func.blocks().skip(1).filter(|&block| first_demand(block) == Some(true)));
        while let Some(block) = self.pending.pop() {
            if !std::mem::replace(&mut self.live_in[block], true) {
                self.pending.extend(
                    func.preds(block).iter().map(|edge| edge.block).filter(|&from| first_demand(from).is_none()),
                );
            }
        }
    }

    /// Makes `live` say for each instruction of `block` whether the flags are live after it.
    pub(crate) fn after_each(&self, func: &Function, block: Block, live: &mut Vec<bool>) {
        let mut is_live = func.succs(block).iter().any(|edge| self.live_in[edge.block]);
        live.resize(func[block].insts.len(), false);
        for (after, &inst) in live.iter_mut().zip(&func[block].insts).rev() {
            *after = is_live;
            is_live = demand(func, inst).unwrap_or(is_live);
        }
    }
}
