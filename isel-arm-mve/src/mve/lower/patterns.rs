//! Arithmetic that source code spells in wider lanes, or with selects, and that one instruction does.

use lanec_arm_isa::Op;
use lanec_ir::{Flags, Inst, IntPredicate, Opcode as O, Operand, Type};

use super::Rewriter;
use crate::mve::lanes::{Sign, container, element, is_full, is_promoted, is_zero};
use crate::mve::opcodes::early;

impl Rewriter<'_> {
    /// The sources of type `narrow` that both of `wide` extend in the same way, and whether that is by sign.
    pub(super) fn both_extended(&self, wide: [Operand; 2], narrow: Option<Type>) -> Option<([Operand; 2], bool)> {
        let (left, signed) =
            self.extended(wide[0]).filter(|(left, _)| narrow.is_none_or(|narrow| left.ty() == narrow))?;
        let right = match wide[1].as_signed() {
            Some(number) => {
                let cut = Operand::int(left.ty(), number);
                Some(cut).filter(|cut| {
                    if signed { cut.as_signed() == Some(number) } else { cut.as_const() == wide[1].as_const() }
                })
            }
            None => self.extended(wide[1]).filter(|right| right.1 == signed).map(|right| right.0),
        };
        right.filter(|right| right.ty() == left.ty()).map(|right| ([left, right], signed))
    }

    /// As [`Self::both_extended`], but the second may also be a scalar that is extended and then splatted.
    fn narrow_pair(&mut self, wide: [Operand; 2], narrow: Type) -> Option<([Operand; 2], bool)> {
        self.both_extended(wide, Some(narrow)).or_else(|| {
            [wide, [wide[1], wide[0]]].into_iter().find_map(|[vector, splat]| {
                let (left, signed) = self.extended(vector).filter(|(left, _)| left.ty() == narrow)?;
                let (lane, _) =
                    self.extended(self.made_by::<1>(splat, O::SPLAT)?[0]).filter(|lane| lane.1 == signed)?;
                let right = (lane.ty() == narrow.lane()).then(|| self.builder.op(O::SPLAT, narrow, &[lane]))?;
                Some((if vector == wide[0] { [left, right] } else { [right, left] }, signed))
            })
        })
    }

    /// The source of the right shift by `count` that makes `operand`.
    fn shifted_right(&self, operand: Operand, count: u32) -> Option<Operand> {
        let [source, amount] = self.made_by(operand, O::LSHR).or_else(|| self.made_by(operand, O::ASHR))?;
        (amount.as_const() == Some(count.into())).then_some(source)
    }

    /// The truncation of `wide` to `ty`, if it is a high product, a mean or a distance of vectors of that type.
    pub(super) fn narrow_arithmetic(&mut self, ty: Type, wide: Operand) -> Option<Operand> {
        let bits = ty.lane_bits();
        if !(is_full(ty) || is_promoted(ty)) || bits > 32 || wide.ty().lane_bits() < 2 * bits {
            return None;
        }
        if let Some(factors) = self.doubled_product(wide, bits) {
            let (sources, _) = self.narrow_pair(factors, ty).filter(|&(_, signed)| signed)?;
            return Some(self.in_own_lanes(Op::VQDMULH, sources, true));
        }
        if !is_full(ty) {
            return None;
        }
        if let Some(factors) = self.shifted_right(wide, bits).and_then(|product| self.made_by(product, O::MUL)) {
            let (sources, signed) = self.narrow_pair(factors, ty)?;
            return Some(self.builder.op(if signed { O::SMULH } else { O::UMULH }, ty, &sources));
        }
        let (op, terms) = match self.made_by(wide, O::ABS) {
            Some([difference]) => (Op::VABD, self.made_by(difference, O::SUB)?),
            None => self.mean(self.shifted_right(wide, 1)?)?,
        };
        let (sources, signed) = self.narrow_pair(terms, ty)?;
        Some(self.in_own_lanes(op, sources, signed))
    }

    /// The factors of `min(a * b >> (bits - 1), greatest)`, which may have a lower bound that it never meets.
    fn doubled_product(&self, wide: Operand, bits: u32) -> Option<[Operand; 2]> {
        let greatest = (1i64 << (bits - 1)) - 1;
        let unbounded = |operand| match self.made_by(operand, O::SMAX) {
            Some([source, least]) if least.as_signed().is_some_and(|least| least <= -greatest) => source,
            _ => operand,
        };
        let [shifted, _] =
            self.made_by(unbounded(wide), O::SMIN).filter(|[_, most]| most.as_signed() == Some(greatest))?;
        let [product, _] = self
            .made_by(unbounded(shifted), O::ASHR)
            .filter(|[_, count]| count.as_const() == Some((bits - 1).into()))?;
        self.made_by(product, O::MUL)
    }

    /// The row that halves `sum`, and its two terms.
    fn mean(&self, sum: Operand) -> Option<(Op, [Operand; 2])> {
        let Some([left, right]) = self.made_by(sum, O::ADD) else {
            return Some((Op::VHSUB, self.made_by(sum, O::SUB)?));
        };
        let is_one = |operand: Operand| operand.as_const() == Some(1);
        Some(match (self.made_by(left, O::ADD), self.made_by(right, O::ADD)) {
            (Some(terms), _) if is_one(right) => (Op::VRHADD, terms),
            (Some([first, one]), _) if is_one(one) => (Op::VRHADD, [first, right]),
            (_, Some([second, one])) if is_one(one) => (Op::VRHADD, [left, second]),
            _ => (Op::VHADD, [left, right]),
        })
    }

    /// `op` on lanes of the sources' own width. Those of a short vector lie apart, with others between them.
    fn in_own_lanes(&mut self, op: Op, sources: [Operand; 2], signed: bool) -> Operand {
        let ty = sources[0].ty();
        let (held, own) = (container(ty), crate::mve::lanes::full(ty.lane()));
        let [left, right] = sources.map(|source| {
            let extended = self.builder.cast(O::ZEXT, held, source);
            self.builder.cast(O::BITCAST, own, extended)
        });
        let result = self.builder.op(early(op), own, &[left, right, element(ty, Sign::of(signed))]);
        let result = self.builder.cast(O::BITCAST, held, result);
        self.builder.cast(O::TRUNC, ty, result)
    }

    /// The sum or difference `inst` of `total` and `term`, with a select that zeroes the term moved out, or a product fused in.
    pub(super) fn sum_of(&mut self, inst: Inst, total: Operand, term: Operand) -> Option<Operand> {
        let (head, ty) = (self.func()[inst].head(), total.ty());
        let producer = self.func().producer(term).filter(|_| is_full(ty) && self.is_sole_use(term))?;
        let is_neutral = |zero: Operand| match zero.as_float() {
            Some(number) => {
                number == 0.0
                    && (number.is_sign_negative() == (head.opcode == O::FADD) || head.flags.contains(Flags::NSZ))
            }
            None => is_zero(zero),
        };
        match (self.func().opcode(producer), self.func().sources(producer)) {
            (O::SELECT, &[mask, active, zero]) if is_neutral(zero) => {
                let sum = self
                    .sum_of_product(inst, total, active)
                    .unwrap_or_else(|| self.builder.binary(head, total, active));
                Some(self.builder.select(mask, sum, total))
            }
            _ => self.sum_of_product(inst, total, term),
        }
    }

    fn sum_of_product(&mut self, inst: Inst, total: Operand, term: Operand) -> Option<Operand> {
        let [left, right] = self.made_by(term, O::FMUL).filter(|_| self.is_sole_use(term))?;
        let both = self.func()[inst].flags & self.func()[self.func().producer(term)?].flags;
        let fuses = both.contains(Flags::CONTRACT) && self.has_floats && term.ty().lane_bits() <= 32;
        fuses.then(|| {
            let subtracts = self.func().opcode(inst) == O::FSUB;
            let left = if subtracts { self.builder.unary(O::FNEG.with_flags(both), left) } else { left };
            self.builder.op(O::FMA.with_flags(both), term.ty(), &[left, right, total])
        })
    }

    /// The source of `x == least ? greatest : -x`, spelt with a select or as a saturating subtraction.
    fn saturating_negation(&self, condition: Operand, then: Operand, otherwise: Operand) -> Option<Operand> {
        let ([source, least], [zero, negated]) =
            (self.compared(condition, IntPredicate::Eq)?, self.made_by(otherwise, O::SUB)?);
        let greatest = then.ty().lane_mask() >> 1;
        let is_clamped = then.as_const() == Some(greatest) && least.as_const() == Some(greatest + 1);
        (is_clamped && is_zero(zero) && negated == source).then_some(source)
    }

    fn compared(&self, condition: Operand, predicate: IntPredicate) -> Option<[Operand; 2]> {
        let is_that = self.func()[self.func().producer(condition)?].aux == predicate as u32;
        self.made_by(condition, O::ICMP).filter(|_| is_that)
    }

    /// `vqneg` and `vqabs`, as `arm_mve.h` spells them.
    pub(super) fn saturating_sign_change(
        &mut self,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Option<Operand> {
        let ty = Some(then.ty()).filter(|&ty| is_full(ty) && ty.is_int() && ty.lane_bits() <= 32)?;
        if let Some(source) = self.saturating_negation(condition, then, otherwise) {
            return Some(self.builder.binary(O::SSUB_SAT, Operand::int(ty, 0), source));
        }
        let negated = match self.made_by(otherwise, O::SELECT) {
            Some([condition, then, otherwise]) => self.saturating_negation(condition, then, otherwise)?,
            None => self.made_by(otherwise, O::SSUB_SAT).filter(|&[zero, _]| is_zero(zero))?[1],
        };
        let [tested, zero] = self.compared(condition, IntPredicate::Sgt)?;
        let is_magnitude = tested == then && negated == then && is_zero(zero);
        is_magnitude.then(|| self.builder.op(early(Op::VQABS), ty, &[then, element(ty, Sign::Signed)]))
    }
}
