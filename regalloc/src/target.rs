//! What the allocator asks of a target, beyond the banks and classes of its [`Isa`](lanec_ir::Isa).

use crate::units::UnitSet;
use lanec_ir::{BankId, Block, Builder, ClassId, Error, Function, Inst, Opcode, Operand, Origin, Reg, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// The units of one bank that values may take, in order of preference.
///
/// ```
/// // r0-r7, then r12, lr and r8-r11.
/// let core = lanec_regalloc::Registers::new(0..8).then(12..13).then(14..15).then(8..12);
/// assert_eq!(core.count(), 14);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub(crate) tiers: SmallVec<[Range<u16>; 6]>,
}

impl Registers {
    /// These units, the lowest first. Those from [`MAX_UNITS`](crate::MAX_UNITS) on are never taken.
    pub fn new(units: Range<u16>) -> Self {
        Self::default().then(units)
    }

    /// The same, followed by `units`.
    pub fn then(mut self, units: Range<u16>) -> Self {
        self.tiers.push(units);
        self
    }

    /// How many units there are: the limit to which [`Spiller`](crate::Spiller) brings the demand.
    pub fn count(&self) -> u32 {
        self.units().len()
    }

    pub(crate) fn units(&self) -> UnitSet {
        self.tiers.iter().fold(UnitSet::EMPTY, |all, tier| all | UnitSet::of(tier.clone()))
    }
}

/// How an instruction changes the set of active lanes.
///
/// Copies, spills and reloads of values on the logical graph go after a block's last `Opens` and before
/// its first `Closes`. Such instructions have no operands on that graph, but for sources of the first `Closes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneChange {
    /// It turns on the lanes that enter its block.
    Opens,
    /// It turns on the lanes for a later block.
    Closes,
}

/// Two registers that are to trade contents, and what may be used for it.
#[derive(Clone, Copy)]
pub struct Swap<'a> {
    /// The registers, which are of one class.
    pub registers: [Operand; 2],
    /// Whether a register of that class is free, so that three copies can do the job.
    pub has_scratch: bool,
    /// Whether a unit of any bank holds something that is still needed, such as a condition flag.
    pub is_live: &'a dyn Fn(Reg) -> bool,
}

/// A machine, as the allocator sees it. Only [`registers`](Self::registers) is required.
pub trait Target {
    /// The units of `bank` that `func` may use. A fixed operand may name others.
    ///
    /// The spiller asks again before each bank, and takes the banks in order. So the answer may depend on
    /// the [`spilled_bytes`](crate::spilled_bytes) of earlier banks, if those are kept in this one (R24).
    fn registers(&self, func: &Function, bank: BankId) -> Registers;

    /// How many of the lowest units of `bank` are worth using to save copies, given that `demand` are live
    /// at the peak. Past that, values are moved instead, as long as there is a way (R9).
    fn ceiling(&self, _func: &Function, _bank: BankId, _demand: u16) -> u16 {
        u16::MAX
    }

    /// The source whose register the first result of `inst` would best take, because the instruction then
    /// has a shorter form (R15). Only target opcodes are asked about.
    fn accumulator(&self, _func: &Function, _inst: Inst) -> Option<usize> {
        None
    }

    /// The class through which values of `class` are copied on their way to and from memory, if they cannot
    /// go there directly. Such banks are spilled before all others.
    fn spills_through(&self, _class: ClassId) -> Option<ClassId> {
        None
    }

    /// How many instructions ahead a reload of `bank` may be brought forward to go with an earlier one. Where
    /// memory is slow, the two are then waited for once.
    fn reload_window(&self, _bank: BankId) -> u32 {
        0
    }

    /// What `inst` does to the active lanes. Only functions with a logical graph are asked about.
    fn lane_change(&self, _func: &Function, _inst: Inst) -> Option<LaneChange> {
        None
    }

    /// Whether copies, spills and reloads of `class` in `block` move only the active lanes, as in a
    /// tail-predicated loop. [`check`](crate::check) then refuses any read outside such blocks of what they moved.
    fn masks_moves(&self, _func: &Function, _block: Block, _class: ClassId) -> bool {
        false
    }

    /// Whether one copy can move a whole register of `class`, which has several units. Other copies are cut
    /// into the widest pieces that can be moved.
    fn copies_whole(&self, _class: ClassId) -> bool {
        false
    }

    /// Appends code that writes the register `to` and nothing else. `from` is a register of any bank that
    /// does not overlap it, or a constant or address from a `copy`, `build` or `phi`.
    fn emit_copy(&self, builder: &mut Builder<'_>, to: Operand, from: Operand) {
        builder.emit(Opcode::COPY, &[to], &[from]);
    }

    /// Appends code that swaps two registers, or declines. A cycle of copies is then broken through a
    /// free register or, failing that, a spill slot (R22, P9).
    fn emit_swap(&self, _builder: &mut Builder<'_>, _swap: Swap<'_>) -> bool {
        false
    }

    /// Puts a new block into the critical logical edge from `from` to `to`, and gives it. The block runs for
    /// just the lanes that take the edge, and its phi sources keep their index. It is placed right before
    /// `to`, after any other blocks that the call adds.
    ///
    /// This is asked only when the edge needs code that would do harm at the end of `from`.
    fn split_logical_edge(&self, _func: &mut Function, from: Block, to: Block) -> Result<Block> {
        Err(Error::unsupported(Origin::UNKNOWN, format!("the critical logical edge from {from} to {to} needs code")))
    }
}

/// One entry for each bank makes a target that needs nothing special.
impl<const BANKS: usize> Target for [Registers; BANKS] {
    fn registers(&self, _: &Function, bank: BankId) -> Registers {
        self.get(usize::from(bank.0)).cloned().unwrap_or_default()
    }
}
