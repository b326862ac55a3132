//! Shuffles of two vectors that each fill a register.

use lanec_arm_isa::Op;
use lanec_ir::{Inst, Operand, Type};
use smallvec::SmallVec;

use super::moves::single;
use super::rows::Operands;
use crate::machine::{DOUBLE, SINGLE, VECTOR, VECTOR_BITS};
use crate::mve::lanes::{Sign, element, full};
use crate::select::Selector;
use crate::subtarget::Features;

/// For each lane of a result, the lane that it takes of the two sources side by side, unless any will do.
type Picks = SmallVec<[Option<u32>; 16]>;

/// How many of `picks` are not the lane that `expected` gives for their place.
fn misses(picks: &[Option<u32>], expected: impl Fn(u32) -> u32) -> usize {
    (0..).zip(picks).filter(|&(place, pick)| pick.is_some_and(|pick| pick != expected(place))).count()
}

/// The same shuffle on lanes that are twice as wide, if it keeps their halves together.
fn widened(picks: &[Option<u32>]) -> Option<Picks> {
    let join = |pair: &[Option<u32>]| match (pair[0], pair[1]) {
        (Some(low), high) if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => Some(Some(low / 2)),
        (None, Some(high)) if high % 2 == 1 => Some(Some(high / 2)),
        (None, None) => Some(None),
        _ => None,
    };
    picks.chunks(2).map(join).collect()
}

/// A vector that one instruction, or none, makes of the sources. The lanes that it gets wrong are then moved.
#[derive(Clone, Copy)]
enum Start {
    /// One source.
    Whole(u32),
    /// One source, reversed within groups of this many lanes.
    Reversed(u32, u32),
    /// One lane throughout.
    Repeated(u32),
    /// The even lanes of one source, between the even or the odd lanes of the other.
    Merged { into: u32, odd: bool },
}

impl Start {
    /// The lane of the sources, which have `count` each, that it has at `place`.
    fn lane_at(self, place: u32, count: u32) -> u32 {
        match self {
            Start::Whole(side) => side * count + place,
            Start::Reversed(side, group) => side * count + (place ^ (group - 1)),
            Start::Repeated(lane) => lane,
            Start::Merged { into, odd } if (place % 2 == 1) == odd => (1 - into) * count + (place & !1),
            Start::Merged { into, .. } => into * count + place,
        }
    }

    fn cost(self) -> usize {
        match self {
            Start::Whole(_) => 0,
            Start::Repeated(_) => 2,
            _ => 1,
        }
    }

    /// The cheapest for `picks`, and its cost with the moves after it, each of which takes `per_lane` instructions.
    fn best(picks: &[Option<u32>], per_lane: usize) -> Option<(Start, usize)> {
        let count = picks.len() as u32;
        let groups = [2, 4, 8].into_iter().filter(|&group| group < count);
        let reversed = groups.flat_map(|group| [0, 1].map(|side| Start::Reversed(side, group)));
        let merged = [(0, false), (0, true), (1, false), (1, true)].map(|(into, odd)| Start::Merged { into, odd });
        let repeated = picks.iter().flatten().next().map(|&lane| Start::Repeated(lane));
        let all = [0, 1].map(Start::Whole).into_iter().chain(reversed).chain(repeated);
        let all = all.chain(merged.into_iter().filter(|_| count > 4));
        let cost = |start: Start| start.cost() + per_lane * misses(picks, |place| start.lane_at(place, count));
        all.map(|start| (start, cost(start))).min_by_key(|&(_, cost)| cost)
    }
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: Inst) -> Option<Operand> {
        let (&sources, indices) = self.input.sources(inst).split_first_chunk::<2>()?;
        let count = indices.len() as u32;
        let is_defined = |&index: &u32| sources.get((index / count) as usize).is_some_and(|source| !source.is_undef());
        let mut picks: Picks =
            indices.iter().map(|index| index.as_const().map(|index| index as u32).filter(is_defined)).collect();
        while let Some(wider) = widened(&picks).filter(|_| picks.len() > 2) {
            picks = wider;
        }
        let is_used = |side: u32| picks.iter().flatten().any(|pick| pick / picks.len() as u32 == side);
        let registers = [0, 1]
            .map(|side| if is_used(side) { self.register(sources[side as usize]) } else { Operand::undef(VECTOR) });
        self.permute(registers, &picks)
    }

    fn permute(&mut self, sources: [Operand; 2], picks: &[Option<u32>]) -> Option<Operand> {
        let count = picks.len() as u32;
        let ty = full(Type::int(VECTOR_BITS / count));
        let source_of = |pick: u32| (sources[(pick / count) as usize], pick % count);
        if count == 2 {
            let half = |&pick: &Option<u32>| {
                pick.map(source_of)
                    .map_or(Operand::undef(DOUBLE), |(source, half)| source.part(2 * half as u16, DOUBLE))
            };
            return Some(self.join(&picks.iter().map(half).collect::<Operands>()));
        }
        let (start, cost) = Start::best(picks, 2)?;
        if count == 4 && (cost > start.cost() || matches!(start, Start::Whole(_))) {
            let word = |&pick: &Option<u32>| {
                pick.map(source_of).map_or(Operand::undef(SINGLE), |(source, word)| single(source, word))
            };
            return Some(self.join(&picks.iter().map(word).collect::<Operands>()));
        }
        if count == 8 && self.subtarget.has(Features::FP16) && cost > picks.len() {
            return Some(self.permute_halves(picks, source_of));
        }
        let mut vector = self.begin(start, sources, ty)?;
        for (place, pick) in (0..).zip(picks) {
            if let Some((source, lane)) = pick.filter(|&pick| pick != start.lane_at(place, count)).map(source_of) {
                let moved = self.lane_to_core(source, ty, lane)?;
                vector = self.core_to_lane(vector, ty, place, moved)?;
            }
        }
        Some(vector)
    }

    fn begin(&mut self, start: Start, sources: [Operand; 2], ty: Type) -> Option<Operand> {
        let lanes = element(ty, Sign::Bits);
        match start {
            Start::Whole(side) => Some(sources[side as usize]),
            Start::Reversed(side, group) => {
                let op = [Op::VREV16, Op::VREV32, Op::VREV64][(group * ty.lane().bytes()).ilog2() as usize - 1];
                self.row(op, &[sources[side as usize], lanes])
            }
            Start::Repeated(lane) => {
                let lane = self.lane_to_core(sources[(lane / ty.lanes()) as usize], ty, lane % ty.lanes())?;
                self.row(Op::VDUP, &[lane, lanes])
            }
            Start::Merged { into, odd } => {
                let (op, wide) = (if odd { Op::VMOVNT } else { Op::VMOVNB }, Type::int(2 * ty.lane_bits()));
                self.row(op, &[sources[into as usize], sources[1 - into as usize], element(wide, Sign::Either)])
            }
        }
    }

    /// Moves 16-bit lanes through S registers, which takes at most three instructions for two.
    fn permute_halves(&mut self, picks: &[Option<u32>], source_of: impl Fn(u32) -> (Operand, u32)) -> Operand {
        let mut words = Operands::new();
        for pair in picks.chunks(2) {
            if let Some(Some(word)) = widened(pair).map(|words| words[0]) {
                let (source, lane) = source_of(2 * word);
                words.push(single(source, lane / 2));
                continue;
            }
            let [low, high] = [pair[0], pair[1]].map(|pick| match pick.map(&source_of) {
                Some((source, lane)) if lane % 2 == 1 => {
                    self.temporary_of(SINGLE, Op::FMOVX, &[single(source, lane / 2)])
                }
                Some((source, lane)) => single(source, lane / 2),
                None => Operand::undef(SINGLE),
            });
            let is_part = low.as_value().is_some_and(|value| self.output.value_type(value) != SINGLE);
            let low = if is_part && high.is_value() { self.copy(SINGLE, low) } else { low };
            words.push(self.join_halves(low, high));
        }
        self.join(&words)
    }
}
