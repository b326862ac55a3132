//! Bounds on loop counters, found before the loop's body is known.

use super::{Bits, KnownBits, low_mask};
use lanec_ir::{Block, Flags, Function, Inst, IntPredicate, Opcode, Operand};

impl KnownBits {
    /// What holds for `phi` if it only ever gains some amount on the way round its loop.
    pub(super) fn counter(&self, func: &Function, header: Block, phi: Inst) -> Option<Bits> {
        let (&[first, second], &[first_edge, second_edge]) = (func.sources(phi), func.preds(header)) else {
            return None;
        };
        let (start, next, latch) = match (first_edge.block >= header, second_edge.block >= header) {
            (false, true) => (first, second, second_edge.block),
            (true, false) => (second, first, first_edge.block),
            _ => return None,
        };
        let (counter, update) = (func.result(phi), func.producer(next)?);
        let step = match (func.opcode(update), func.sources(update)) {
            (Opcode::ADD | Opcode::PTR_ADD, &[base, step]) | (Opcode::ADD, &[step, base]) if base == counter => step,
            _ => return None,
        };
        let width = counter.ty().lane_bits();
        let (start, step) = (self.of_address(func, start), self.of(step));
        let mut bits = Bits::unknown(width).aligned(start.trailing_zeros().min(step.trailing_zeros()));
        if !start.is_non_negative() || !step.is_non_negative() {
            return Some(bits);
        }
        if func.opcode(update) == Opcode::ADD && func[update].flags.contains(Flags::NSW) {
            bits = bits.non_negative();
        }
        let signed_max = low_mask(width - 1);
        for (tested, slack) in [(next, 0), (counter, step.max())] {
            let Some((predicate, limit)) = continues_while(func, latch, header, tested) else { continue };
            let Some(last) = last_passing(predicate, self.of(limit), start, step, slack == 0) else { continue };
            // A signed test bounds the counter only if no step takes it past the largest signed number.
            let max = last.saturating_add(slack).max(start.max());
            if !predicate.is_signed() || bits.is_non_negative() || max.saturating_add(step.max() - slack) <= signed_max
            {
                bits = bits.at_most(max);
            }
        }
        Some(bits)
    }
}

/// The comparison of `value` with a limit that holds whenever `from` goes on to `to`.
fn continues_while(func: &Function, from: Block, to: Block, value: Operand) -> Option<(IntPredicate, Operand)> {
    let branch = *func[from].insts.last().filter(|&&last| func.opcode(last) == Opcode::BRANCH)?;
    let [condition, then, otherwise] = func.args(branch);
    let compare = func.producer_if(condition, Opcode::ICMP).filter(|_| then != otherwise)?;
    let predicate = func[compare].int_predicate();
    let predicate = if then.as_block() == Some(to) { predicate } else { predicate.inverse() };
    match func.args(compare) {
        [left, limit] if left == value => Some((predicate, limit)),
        [limit, right] if right == value => Some((predicate.swapped(), limit)),
        _ => None,
    }
}

/// The greatest value of a rising counter that passes a test against `limit`, made before or after each step.
fn last_passing(predicate: IntPredicate, limit: Bits, start: Bits, step: Bits, after_step: bool) -> Option<u64> {
    let signed_limit = || limit.signed_range().1.max(0) as u64;
    Some(match predicate {
        IntPredicate::Ult => limit.max().saturating_sub(1),
        IntPredicate::Ule => limit.max(),
        IntPredicate::Slt => signed_limit().saturating_sub(1),
        IntPredicate::Sle => signed_limit(),
        IntPredicate::Ne => {
            let (start, step, limit) = (start.as_const()?, step.as_const()?, limit.as_const()?);
            let lands = (limit > start || !after_step) && limit.checked_sub(start)?.is_multiple_of(step);
            lands.then(|| limit.saturating_sub(step))?
        }
        _ => return None,
    })
}
