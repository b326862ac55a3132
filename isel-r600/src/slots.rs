//! How an operation spreads over the slots of a group (V1-V7). The scheduler plans with this, and
//! [`ExpandSlots`](crate::ExpandSlots) carries it out.

use lanec_ir::{Operand, OperandKind};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Processor, Unit};

use crate::machine::{DWORD, Modified, PARAMETER, SLOT, constant, width};

/// One slot of an operation that takes several.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) op: AluOp,
    pub(crate) sources: [Operand; 2],
}

/// Whether `op` takes several slots, and has not been expanded yet.
#[inline]
pub(crate) fn is_wide(op: AluOp, aux: u32, processor: Processor) -> bool {
    (matches!(op.unit(processor), Unit::Three | Unit::Four) || op == AluOp::InterpLoadP0) && SLOT.get(aux) == 0
}

/// Whether `op` makes one result from its own sources, in any channel and with no other effect.
#[inline]
pub(crate) fn is_plain(op: AluOp) -> bool {
    const SPECIAL: AluFlags = AluFlags::PREDICATE
        .union(AluFlags::ENDS_CLAUSE)
        .union(AluFlags::REDUCES)
        .union(AluFlags::INTERPOLATES)
        .union(AluFlags::LDS);
    !op.is(SPECIAL) && !matches!(op, AluOp::Cube | AluOp::Mova | AluOp::Nop)
}

/// The slot, and so the channel, of result `index`, where the operation leaves no choice.
pub(crate) fn result_channel(op: AluOp, index: usize) -> Option<Channel> {
    match op {
        AluOp::InterpXy | AluOp::InterpLoadP0 | AluOp::Cube => Some(Channel::of(index)),
        AluOp::InterpZw => Some(Channel::of(index + 2)),
        _ => None,
    }
}

/// Channel `channel` of a whole register, with the register's modifiers.
fn component(register: Operand, channel: usize) -> Operand {
    match (register.kind(), register.reg()) {
        (OperandKind::Reg, Some(reg)) => register.with_ty(DWORD).with_reg(reg.plus(channel as u16)),
        (OperandKind::Value, _) => register.part(channel as u16, DWORD),
        _ => register,
    }
}

/// What each of X, Y, Z and W does for a wide operation whose result, if it has a choice, goes to `channel`.
pub(crate) fn parts(op: AluOp, sources: &[Operand], channel: Channel, processor: Processor) -> [Option<Part>; 4] {
    // A vector is one whole register, or four scalars in a row.
    let lane = |vector: usize, lane: usize| match width(sources[0].ty()) {
        1 => sources.get(vector * 4 + lane).copied().unwrap_or_default(),
        _ => sources.get(vector).map_or(Operand::ABSENT, |&register| component(register, lane)),
    };
    let parameter = |slot: usize| {
        let index = sources[0].as_const().unwrap_or(0) as u32;
        constant(index.wrapping_mul(4).wrapping_add(slot as u32)).with(PARAMETER)
    };
    std::array::from_fn(|slot| {
        let sources = match op {
            AluOp::InterpXy | AluOp::InterpZw => [sources[2 - slot % 2], parameter(slot)],
            AluOp::InterpLoadP0 => [parameter(slot), Operand::ABSENT],
            AluOp::Cube => [lane(0, [2, 2, 0, 1][slot]), lane(0, [1, 0, 2, 2][slot])],
            _ if op.is(AluFlags::REDUCES) => [lane(0, slot), lane(1, slot)],
            _ if slot == Channel::W as usize && channel != Channel::W && op.unit(processor) == Unit::Three => {
                return None;
            }
            _ => [sources[0], sources.get(1).copied().unwrap_or_default()],
        };
        Some(Part { op, sources })
    })
}

/// The slots that count the lanes below this one. The sum comes out of X.
pub(crate) fn lane_index_parts() -> [Option<Part>; 4] {
    let part = |op| Some(Part { op, sources: [constant(u32::MAX), Operand::ABSENT] });
    [part(AluOp::MbcntLoAccumulate), part(AluOp::MbcntHi), None, None]
}

/// Whether an ALU operation, expanded or not, can have these operands.
pub(crate) fn has_operand_counts(op: AluOp, aux: u32, results: usize, sources: &[Operand]) -> bool {
    let count = sources.len();
    let is_vector = |scalars: usize, registers: usize| match sources.first().map(|source| width(source.ty())) {
        Some(1) => count == scalars,
        _ => count == registers && sources.iter().all(|source| width(source.ty()) == 4),
    };
    match op {
        _ if op.is(AluFlags::LDS) => {
            let queued = op.flags().intersection(AluFlags::QUEUE_A | AluFlags::QUEUE_B).iter().count();
            [0, queued].contains(&results) && count == op.sources() + usize::from(op == AluOp::LdsWriteRel)
        }
        _ if SLOT.get(aux) != 0 => results == 1 && count == op.sources(),
        AluOp::InterpXy | AluOp::InterpZw => results == 2 && count == 3,
        AluOp::InterpLoadP0 => results == 4 && count == 1,
        AluOp::Cube => results == 4 && is_vector(3, 1),
        _ if op.is(AluFlags::REDUCES) => results == 1 && is_vector(4 * op.sources(), op.sources()),
        _ => results == usize::from(is_plain(op)) && count == op.sources(),
    }
}
