//! Reductions, with the extensions, products, masks and accumulators that their instructions take in.

use lanec_arm_isa::Op;
use lanec_ir::{Flags, Head, Inst, IntPredicate, Opcode as O, Operand, Type};
use smallvec::SmallVec;

use super::{Results, Rewriter};
use crate::machine::VECTOR_BITS;
use crate::mve::lanes::{
    ALL_LANES, Sign, container, element, has_register_lanes, is_full, is_mask, is_promoted, is_zero,
};
use crate::mve::opcodes::{FROM_PREDICATE, TO_PREDICATE, early, row_of};

/// What one instruction can add up: the lanes of a vector, or the products of two.
struct Terms {
    factors: SmallVec<[Operand; 2]>,
    signed: bool,
    mask: Option<Operand>,
}

impl Rewriter<'_> {
    /// A reduction that may be reassociated needs no order.
    pub(super) fn reordered(&mut self, inst: Inst, start: Operand, vector: Operand) -> Option<Operand> {
        let head = Some(self.func()[inst].head()).filter(|head| head.flags.contains(Flags::REASSOC))?;
        let total = self.builder.op(Head { opcode: O::REDUCE, ..head }, start.ty(), &[vector]);
        let operation = self.func()[inst].combiner();
        Some(self.builder.binary(operation.with_flags(head.flags), total, start))
    }

    /// `operation` on `start` and `total`, where that is a reduction that can begin from `start` instead.
    pub(super) fn accumulation(&mut self, operation: O, total: Operand, start: Operand) -> Option<Operand> {
        let producer = self.func().producer(total).filter(|_| self.is_sole_use(total))?;
        // From further away the reduction might move into a loop.
        const REACH: usize = 64;
        self.pass.pending.iter().rev().take(REACH).find(|&&inst| inst == producer)?;
        match self.func().opcode(producer) {
            O::REDUCE if self.func()[producer].combiner() == operation => self.reduction(producer, Some(start)),
            O::BUILD if operation == O::ADD && total.ty() == Type::I64 => {
                let halves = Results::from_slice(self.func().sources(producer));
                let sum = self.func().producer(halves[0]).filter(|&sum| self.func().results(sum) == &halves[..])?;
                halves.iter().all(|&half| self.is_sole_use(half)).then_some(())?;
                self.restart(sum, &[Op::VADDLVA, Op::VMLALDAVA, Op::VMLALDAVAX, Op::VMLSLDAVA, Op::VMLSLDAVAX], start)
            }
            _ if operation == O::ADD && total.ty() == Type::I32 => {
                self.restart(producer, &[Op::VADDVA, Op::VMLADAVA, Op::VMLADAVAX, Op::VMLSDAVA, Op::VMLSDAVAX], start)
            }
            _ => None,
        }
    }

    /// `sum` once more from `start`, if it is one of `ops` and starts from zero.
    fn restart(&mut self, sum: Inst, ops: &[Op], start: Operand) -> Option<Operand> {
        let op = row_of(self.func().opcode(sum)).filter(|op| ops.contains(op))?;
        let (zeros, rest) = self.func().sources(sum).split_at_checked(start.ty().bytes() as usize / 4)?;
        let rest = zeros.iter().all(|&zero| is_zero(zero)).then(|| Results::from_slice(rest))?;
        Some(self.accumulate(op, start, &rest))
    }

    /// Emits `op` with `start`, an `i32` or an `i64`, ahead of the `rest` of its sources.
    fn accumulate(&mut self, op: Op, start: Operand, rest: &[Operand]) -> Operand {
        if start.ty() == Type::I32 {
            return self.builder.op(early(op), Type::I32, &[&[start], rest].concat());
        }
        let halves =
            if is_zero(start) { [Operand::i32(0); 2] } else { self.builder.op2(O::SPLIT, [Type::I32; 2], &[start]) };
        let halves = self.builder.op2(early(op), [Type::I32; 2], &[&halves, rest].concat());
        self.builder.op(O::BUILD, Type::I64, &halves)
    }

    /// What the reduction `inst` gives, combined with `start` if there is one.
    pub(super) fn reduction(&mut self, inst: Inst, start: Option<Operand>) -> Option<Operand> {
        let ([vector], head) = (self.func().args(inst), self.func()[inst].head());
        let (operation, ty) = (self.func()[inst].combiner(), vector.ty());
        if is_mask(ty) {
            return self.any_or_all(operation, vector).filter(|_| start.is_none());
        }
        if let Some(terms) =
            self.terms(vector).filter(|_| operation == O::ADD && matches!(ty.lane_bits(), 8 | 16 | 32 | 64))
        {
            return Some(self.sum(terms, start.unwrap_or(Operand::int(ty.lane(), 0))));
        }
        if ty.lane_bits() > 32 || ty.is_float() && !self.has_floats || !has_register_lanes(ty) {
            return None;
        }
        let combine = operation.with_flags(head.flags);
        if ty.bits() > VECTOR_BITS && ty.bits().is_multiple_of(VECTOR_BITS) {
            let mut parts = self.interleaved(vector).unwrap_or_else(|| self.pieces(vector)).into_iter();
            let first = parts.next()?;
            let folded = parts.fold(first, |total, part| self.builder.binary(combine, total, part));
            let total = self.builder.op(head, ty.lane(), &[folded]);
            return Some(start.map_or(total, |start| self.builder.binary(combine, total, start)));
        }
        match operation {
            O::SMIN | O::SMAX | O::UMIN | O::UMAX if is_full(ty) || is_promoted(ty) => {
                Some(self.extreme(operation, vector, start))
            }
            _ if start.is_some() || !is_full(ty) => None,
            O::MINNUM | O::MAXNUM => {
                let op = if operation == O::MINNUM { Op::VMINNMV } else { Op::VMAXNMV };
                let first = self.builder.op(O::EXTRACT_LANE, ty.lane(), &[vector, Operand::i32(0)]);
                Some(self.builder.op(early(op), ty.lane(), &[first, vector, element(ty, Sign::Either)]))
            }
            O::MINIMUM | O::MAXIMUM => None,
            _ => (ty.lanes() > 4).then(|| self.by_halving(combine, vector)),
        }
    }

    /// The cast of `source` to `ty`, if that is between a predicate of 16 lanes and its bits.
    pub(super) fn predicate_bits(&mut self, ty: Type, source: Operand) -> Option<Operand> {
        const BYTES: Type = Type::I1.vector(16);
        match (source.ty(), ty) {
            (BYTES, Type::I16) => {
                let bits = self.builder.op(FROM_PREDICATE, Type::I32, &[source]);
                Some(self.builder.cast(O::TRUNC, ty, bits))
            }
            (Type::I16, BYTES) => {
                let bits = self.builder.cast(O::ZEXT, Type::I32, source);
                Some(self.builder.op(TO_PREDICATE, ty, &[bits]))
            }
            _ => None,
        }
    }

    /// The comparison `inst`, if it asks whether the `bits` of a predicate are all clear or all set.
    pub(super) fn test_of_lanes(&mut self, inst: Inst, bits: Operand, constant: Operand) -> Option<Operand> {
        let [mask] = self.made_by(bits, O::BITCAST).filter(|[mask]| is_mask(mask.ty()))?;
        let predicate = Some(self.func()[inst].int_predicate()).filter(|predicate| predicate.is_equality())?;
        let wanted = constant.as_signed().filter(|wanted| matches!(wanted, 0 | -1))? as i32 & ALL_LANES;
        let lanes = self.builder.op(FROM_PREDICATE, Type::I32, &[mask]);
        Some(self.builder.icmp(predicate, lanes, Operand::i32(wanted)))
    }

    fn any_or_all(&mut self, operation: O, mask: Operand) -> Option<Operand> {
        let (predicate, bits) = match operation {
            O::OR => (IntPredicate::Ne, 0),
            O::AND => (IntPredicate::Eq, ALL_LANES),
            _ => return None,
        };
        let lanes = self.builder.op(FROM_PREDICATE, Type::I32, &[mask]);
        Some(self.builder.icmp(predicate, lanes, Operand::i32(bits)))
    }

    /// `vector` without a select that zeroes some lanes, and the mask of that.
    fn unmasked(&self, vector: Operand, mask: Option<Operand>) -> (Operand, Option<Operand>) {
        match self.made_by(vector, O::SELECT) {
            Some([own, inner, zero]) if mask.is_none() && is_zero(zero) && is_mask(own.ty()) => (inner, Some(own)),
            _ => (vector, mask),
        }
    }

    fn terms(&self, vector: Operand) -> Option<Terms> {
        let fits = |operand: &Operand| is_promoted(operand.ty()) || is_full(operand.ty()) && operand.ty().lanes() > 2;
        let (vector, mask) = self.unmasked(vector, None);
        let (inner, outer_sign) = self.extended(vector).map_or((vector, None), |(inner, signed)| (inner, Some(signed)));
        let (inner, mask) = self.unmasked(inner, mask);
        if let Some(wide) = self.made_by::<2>(inner, O::MUL) {
            // A product that is extended further must not have wrapped, and must be extended as it is meant.
            let is_exact = |(factors, signed): &([Operand; 2], bool)| {
                let spare = inner.ty().lane_bits().checked_sub(2 * factors[0].ty().lane_bits());
                outer_sign.is_none_or(|outer| {
                    spare.is_some_and(|spare| {
                        outer == *signed || if *signed { factors[0] == factors[1] } else { spare > 0 }
                    })
                })
            };
            match self.both_extended(wide, None).filter(|narrow| fits(&narrow.0[0]) && is_exact(narrow)) {
                Some((factors, signed)) => return Some(Terms { factors: factors.into(), signed, mask }),
                None if outer_sign.is_none() && fits(&inner) => {
                    return Some(Terms { factors: wide.into(), signed: false, mask });
                }
                None => {}
            }
        }
        fits(&inner).then(|| Terms { factors: SmallVec::from_slice(&[inner]), signed: outer_sign == Some(true), mask })
    }

    fn sum(&mut self, Terms { factors, signed, mask }: Terms, start: Operand) -> Operand {
        let (held, extend) = (container(factors[0].ty()), if signed { O::SEXT } else { O::ZEXT });
        let mut sources: Results = factors.iter().map(|&factor| self.builder.cast(extend, held, factor)).collect();
        sources.extend([element(held, Sign::of(signed))].into_iter().chain(mask));
        let (short, long, has_long) = match factors.len() {
            1 => (Op::VADDVA, Op::VADDLVA, held.lane_bits() == 32),
            _ => (Op::VMLADAVA, Op::VMLALDAVA, held.lane_bits() > 8),
        };
        match start.ty() {
            Type::I64 if has_long => self.accumulate(long, start, &sources),
            Type::I64 => {
                let total = self.accumulate(short, Operand::i32(0), &sources);
                let total = self.builder.cast(extend, Type::I64, total);
                self.builder.binary(O::ADD, total, start)
            }
            ty => {
                let start = if is_zero(start) { Operand::i32(0) } else { self.builder.cast(O::ZEXT, Type::I32, start) };
                let total = self.accumulate(short, start, &sources);
                self.builder.cast(O::TRUNC, ty, total)
            }
        }
    }

    fn extreme(&mut self, operation: O, vector: Operand, start: Option<Operand>) -> Operand {
        let (ty, signed) = (vector.ty(), matches!(operation, O::SMIN | O::SMAX));
        let (extend, greatest) = (if signed { O::SEXT } else { O::ZEXT }, (ty.lane_mask() >> u32::from(signed)) as i32);
        let (op, neutral) = match operation {
            O::SMIN | O::UMIN => (Op::VMINV, greatest),
            _ => (Op::VMAXV, if signed { !greatest } else { 0 }),
        };
        let start = start.map_or(Operand::i32(neutral), |start| self.builder.cast(extend, Type::I32, start));
        let vector = self.builder.cast(extend, container(ty), vector);
        let best = self.builder.op(early(op), Type::I32, &[start, vector, element(vector.ty(), Sign::of(signed))]);
        self.builder.cast(O::TRUNC, ty.lane(), best)
    }

    /// Combines neighbouring lanes in the vector unit until each word has one result, and those four as scalars.
    fn by_halving(&mut self, combine: Head, mut vector: Operand) -> Operand {
        let (ty, per_word) = (vector.ty(), vector.ty().lanes() / 4);
        for group in (1..=per_word.ilog2()).map(|power| 1 << power) {
            let reversed = (0..ty.lanes()).map(|lane| Operand::i32((lane ^ (group - 1)) as i32));
            let sources: Vec<Operand> = [vector, Operand::undef(ty)].into_iter().chain(reversed).collect();
            let neighbours = self.builder.op(O::SHUFFLE, ty, &sources);
            vector = self.builder.binary(combine, vector, neighbours);
        }
        let lanes = [0, 1, 2, 3]
            .map(|word| self.builder.op(O::EXTRACT_LANE, ty.lane(), &[vector, Operand::i32((word * per_word) as i32)]));
        let [low, high] = [0, 2].map(|first| self.builder.binary(combine, lanes[first], lanes[first + 1]));
        self.builder.binary(combine, low, high)
    }
}
