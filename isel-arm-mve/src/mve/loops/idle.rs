//! Loops that do nothing while their lane mask is empty.
//!
//! A vectoriser counts on there being an element. With none, its loop would turn until its counter wraps. If those
//! turns change nothing, one will do as well, and the loop needs no proof that it has an element.

use lanec_ir::{Function, Inst, Opcode as O, Operand, UseCounts};
use lanec_opt::analysis::SimpleLoop;

use super::linear::{Atom, Linear};
use super::reach::is_reduction;
use crate::mve::lanes::is_zero;
use crate::mve::made_by;
use crate::mve::opcodes::row_of;

/// The most instructions of a loop that is looked at.
const LONGEST: usize = 64;

/// The end of the lane mask of `inner`, if nothing can tell how often the loop turns when that is zero.
pub(super) fn idle_without(func: &Function, inner: &SimpleLoop, uses: &UseCounts) -> Option<Linear> {
    let (&[block], data) = (inner.blocks(), &func[inner.header]) else { return None };
    let work =
        Some(&data.insts[..func.terminators_start(block)]).filter(|work| work.len() + data.phis.len() <= LONGEST)?;
    let mask = work.iter().copied().find(|&inst| func.opcode(inst) == O::ACTIVE_LANE_MASK)?;
    let (end, mask) = (Linear::of(func, func.sources(mask)[1], Some(inner)), func.result(mask));
    let is_settled = |value: Operand| {
        data.phis
            .iter()
            .any(|&phi| inner.phi_sources(func, phi)[1] == value && stays(func, value, func.result(phi), mask))
    };
    let is_hidden = |value: Operand| {
        let within =
            data.phis_and_insts().flat_map(|inst| func.sources(inst)).filter(|&&source| source == value).count();
        uses.of(value) as usize == within
    };
    let is_idle = |inst: Inst| {
        (!func.effects(inst).must_stay() || func.sources(inst).last() == Some(&mask))
            && func.results(inst).iter().all(|&result| is_hidden(result) || is_settled(result))
    };
    (end.scale_of(Atom::Turn) == 0 && data.phis.iter().chain(work).copied().all(is_idle)).then_some(end)
}

/// Whether `next` is `last` while `mask` is empty.
fn stays(func: &Function, next: Operand, last: Operand, mask: Operand) -> bool {
    let Some(inst) = func.producer(next) else { return false };
    let is_empty =
        |vector| made_by(func, vector, O::MASKED_LOAD).is_some_and(|[_, own, others]| own == mask && is_zero(others));
    match (func.opcode(inst), func.sources(inst)) {
        (O::SELECT, &[own, _, inactive]) => own == mask && inactive == last,
        (O::ADD, &[left, right]) => left == last && is_empty(right) || right == last && is_empty(left),
        (opcode, sources) => {
            let place = func.results(inst).iter().position(|&result| result == next);
            row_of(opcode).is_some_and(is_reduction)
                && sources.last() == Some(&mask)
                && place.and_then(|place| sources.get(place)) == Some(&last)
        }
    }
}
