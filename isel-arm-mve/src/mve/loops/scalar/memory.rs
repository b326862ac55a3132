//! Pairing the accesses of the two loops, and showing that the lanes of a turn do not meet in memory.

use lanec_ir::{Access, Block, Effects, Function, Inst, Opcode as O};

use super::shape::Pair;
use crate::mve::loops::blocks::work;
use crate::mve::loops::facts::Facts;
use crate::mve::loops::linear::{Atom, Linear};

/// An access that walks through an array, in both loops.
pub(super) struct Stream {
    pub vector: Inst,
    pub scalar: Inst,
    /// The address of its first element.
    pub start: Linear,
    /// The bytes of an element.
    size: i32,
    /// Whether it touches every element.
    is_certain: bool,
}

/// The instructions of `blocks` that touch memory or may trap, each with how many that write come before it.
fn accesses(func: &Function, blocks: &[Block]) -> Vec<(Inst, usize)> {
    let insts =
        blocks.iter().flat_map(|&block| work(func, block)).filter(|&&inst| !func.effects(inst).is_speculatable());
    let number = |stores: &mut usize, &inst: &Inst| {
        let before = *stores;
        *stores += usize::from(func.effects(inst).contains(Effects::WRITES));
        Some((inst, before))
    };
    insts.scan(0, number).collect()
}

/// The accesses of the vector loop in order, if the scalar loop makes the same ones from where that stops, and no others.
pub(super) fn streams(func: &Function, pair: &Pair) -> Option<Vec<Stream>> {
    let blocks = match pair.side {
        Some((side, ..)) => vec![pair.scalar.header, side, pair.scalar.latch],
        None => vec![pair.scalar.header],
    };
    let facts = Facts::at(func, pair.dominators, pair.vector.preheader);
    let mut scalars = accesses(func, &blocks);
    let is_plain = |inst| func.accesses_of(inst).iter().all(Access::is_plain);
    let stream = |(vector, epoch): (Inst, usize)| {
        let (opcode, data) = match func.opcode(vector) {
            O::LOAD | O::MASKED_LOAD => (O::LOAD, func.result(vector).ty()),
            O::STORE | O::MASKED_STORE => (O::STORE, func.sources(vector)[1].ty()),
            _ => return None,
        };
        let (address, size) =
            (Linear::of(func, func.sources(vector)[0], Some(&pair.vector)), data.lane().bytes() as i32);
        let start = address.at_turn(0);
        let is_contiguous = data.lanes() == pair.lanes
            && matches!(data.lane_bits(), 8 | 16 | 32)
            && address.scale_of(Atom::Turn) == size * pair.lanes as i32
            && start.all_values(|value| pair.is_known_before(value));
        let continued = facts.simplify(&(start.clone() + (pair.whole.clone() + Atom::Turn) * size));
        let is_twin = |&(scalar, own_epoch): &(Inst, usize)| {
            (func.opcode(scalar), own_epoch) == (opcode, epoch)
                && func.accesses_of(scalar)[0].size == size as u32
                && facts.simplify(&pair.rest.address(func, pair, scalar)) == continued
        };
        let (scalar, _) = scalars.remove(scalars.iter().position(is_twin)?);
        let is_certain = func.opcode(vector) == opcode;
        (is_contiguous && is_plain(vector) && is_plain(scalar) && is_certain != pair.is_in_side(func, scalar))
            .then_some(Stream { vector, scalar, start, size, is_certain })
    };
    let streams: Vec<Stream> = accesses(func, &[pair.vector.header]).into_iter().map(stream).collect::<Option<_>>()?;
    // An array that is walked whole has fewer than 2^32 elements, so their count does not wrap.
    (scalars.is_empty() && streams.iter().any(|stream| stream.is_certain)).then_some(streams)
}

/// Whether it makes no difference that a vector turn does each access for all its lanes before the next.
pub(super) fn are_independent(func: &Function, pair: &Pair, streams: &[Stream], facts: &Facts) -> bool {
    let writes = |stream: &Stream| func.opcode(stream.scalar) == O::STORE;
    let whole = |stream: &Stream| Access { offset: None, ..func.accesses_of(stream.scalar)[0] };
    let range = |stream: &Stream| [stream.start.clone(), stream.start.clone() + pair.total.clone() * stream.size];
    let is_safe = |earlier: &Stream, later: &Stream| {
        // The order changes only between the later access of one lane and the earlier access of a higher lane.
        let distance = later.start.clone() - &earlier.start;
        let is_behind = || {
            distance.as_constant() == Some(0)
                || facts.least(&distance, false) >= i64::from(later.size * pair.lanes as i32)
        };
        !writes(earlier) && !writes(later)
            || !whole(earlier).may_alias(&whole(later))
            || earlier.size == later.size && is_behind()
            || earlier.is_certain && later.is_certain && facts.are_apart(&range(earlier), &range(later))
    };
    streams.iter().enumerate().all(|(index, later)| streams[..index].iter().all(|earlier| is_safe(earlier, later)))
}
