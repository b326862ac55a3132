//! The register files, copies and lane changes of AMDGPU, for the allocator.

use crate::{
    code::{dword, dwords, is_vector},
    convention::STACK_POINTER_UNIT,
    emit::Abi,
};
use lanec_amdgpu_isa::{
    Flags, Op, Type as SlotType,
    machine::{EXEC, SCC, SGPR, VGPR, class},
    scalar,
};
use lanec_ir::{BankId, Builder, ClassId, Function, Inst, Operand, Result, Type};
use lanec_regalloc::{LaneChange, Registers, Swap, Target, spilled_bytes};

/// The scalar registers that the allocator leaves to [`BuildFrame`](super::BuildFrame): an even pair at least.
pub(super) const SPARE_SGPRS: u32 = 3;
/// The instructions whose reloads from private memory go out together.
const RELOAD_WINDOW: u32 = 64;

/// The machine that one function is allocated for.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    abi: Abi,
    has_stack: bool,
}

impl Machine {
    /// The machine that `func` was selected for.
    pub fn of(func: &Function) -> Result<Self> {
        let abi = Abi::of(func)?;
        Ok(Self { abi, has_stack: has_stack(func, &abi) })
    }
}

/// Whether `func` calls or is called, and so keeps a stack pointer.
pub(crate) fn has_stack(func: &Function, abi: &Abi) -> bool {
    !abi.is_kernel || func.calls.values().any(|site| !site.clobbers.is_empty())
}

/// The vector registers whose lanes hold spilled scalar ones (R24).
pub(super) fn lane_registers(func: &Function, abi: &Abi) -> u32 {
    (spilled_bytes(func, SGPR) / 4).div_ceil(abi.target.wave.lanes())
}

impl Target for Machine {
    fn registers(&self, func: &Function, bank: BankId) -> Registers {
        match bank {
            SGPR => {
                let (end, stack) = ((self.abi.sgpr_limit() - SPARE_SGPRS) as u16, u16::from(STACK_POINTER_UNIT));
                let general =
                    if self.has_stack { Registers::new(0..stack).then(stack + 1..end) } else { Registers::new(0..end) };
                general.then(scalar::VCC.into()..u16::from(scalar::VCC_HI) + 1)
            }
            VGPR => Registers::new(0..self.abi.vgpr_limit().saturating_sub(lane_registers(func, &self.abi)) as u16),
            _ => Registers::new(0..1),
        }
    }

    fn ceiling(&self, _: &Function, bank: BankId, demand: u16) -> u16 {
        let (target, demand) = (self.abi.target, u32::from(demand));
        let most = match bank {
            VGPR => target.vgprs_for_waves(target.waves_for_vgprs(demand)),
            _ => target.sgprs_for_waves(target.waves_for_sgprs(demand + target.reserved_sgprs(true)), true),
        };
        most.max(demand) as u16
    }

    fn accumulator(&self, func: &Function, inst: Inst) -> Option<usize> {
        matches!(Op::of(func.opcode(inst))?, Op::VFmaF32 | Op::VMadF32 | Op::VFmaF16).then_some(2)
    }

    fn reload_window(&self, bank: BankId) -> u32 {
        if bank == VGPR { RELOAD_WINDOW } else { 0 }
    }

    fn lane_change(&self, func: &Function, inst: Inst) -> Option<LaneChange> {
        use Op::*;
        let op = Op::of(func.opcode(inst))?;
        match op {
            _ if op.has(Flags::WRITES_EXEC) => Some(LaneChange::Closes),
            _ if func.results(inst).first()?.reg() != Some(EXEC) => None,
            SAndB32 | SAndB64 | SAndNot1B32 | SAndNot1B64 => Some(LaneChange::Closes),
            _ => Some(LaneChange::Opens),
        }
    }

    fn copies_whole(&self, class: ClassId) -> bool {
        matches!(Type::of_class(class), class::S2 | class::MASK64)
    }

    fn emit_copy(&self, builder: &mut Builder<'_>, to: Operand, from: Operand) {
        let is_pair_move = |bits| SlotType::B64.is_inline(bits);
        if !is_vector(to) && !is_vector(from) && dwords(to) == 2 && from.as_const().is_none_or(is_pair_move) {
            builder.emit(Op::SMovB64, &[to], &[from]);
            return;
        }
        for index in 0..dwords(to) {
            let op = match (is_vector(to), is_vector(from)) {
                (true, _) => Op::VMovB32,
                (false, true) => Op::VReadfirstlaneB32,
                (false, false) => Op::SMovB32,
            };
            builder.emit(op, &[unit(to, index)], &[unit(from, index)]);
        }
    }

    fn emit_swap(&self, builder: &mut Builder<'_>, swap: Swap<'_>) -> bool {
        let [first, second] = swap.registers;
        if !is_vector(first) && (swap.has_scratch || (swap.is_live)(SCC)) {
            return false;
        }
        for (first, second) in (0..dwords(first)).map(|index| (unit(first, index), unit(second, index))) {
            if is_vector(first) {
                builder.emit(Op::VSwapB32, &[first, second], &[second, first]);
            } else {
                for to in [first, second, first] {
                    builder.emit(Op::SXorB32, &[to, Operand::register(class::SCC, SCC)], &[first, second]);
                }
            }
        }
        true
    }
}

/// Dword `index` of a register or a constant.
pub(super) fn unit(operand: Operand, index: u32) -> Operand {
    match operand.reg() {
        Some(reg) => Operand::register(if is_vector(operand) { class::V1 } else { class::S1 }, reg.plus(index as u16)),
        None if index < 2 => dword(operand, index),
        None => Operand::i32(0),
    }
}
