//! Float operations that are more than one instruction, and the modifiers of float sources.

use super::{
    Selector,
    table::{self, Choice, F16X2},
};
use crate::code::{SIGN_BIT, modifiers, negated, word};
use lanec_amdgpu_isa::{Controls, Generation, Modifiers, Op};
use lanec_ir::{Flags, FloatMode, Inst, Opcode, Operand, Type};
use smallvec::SmallVec;

/// The sign bits in the top dword of a float of type `ty`.
fn sign_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => SIGN_BIT >> 16,
        F16X2 => SIGN_BIT | SIGN_BIT >> 16,
        _ => SIGN_BIT,
    }
}

/// The modifiers that negate a source of type `ty`.
fn negation(ty: Type) -> Modifiers {
    if ty == F16X2 { Modifiers::NEG | Modifiers::NEG_HIGH } else { Modifiers::NEG }
}

/// The instructions of a division in one precision.
struct Division {
    scale: Op,
    reciprocal: Op,
    multiply: Op,
    fma: Op,
    unscale: Op,
    fix_up: Op,
}

impl Selector<'_> {
    /// `operand` as a source of an arithmetic instruction: a mask, or a number in one piece. The negation and
    /// magnitude of a type whose sign the combiner cannot see become modifiers here (C11).
    #[inline]
    pub(super) fn source(&mut self, mut operand: Operand) -> Operand {
        let (ty, mut modifiers) = (operand.ty(), Modifiers::empty());
        if ty == Type::I1 {
            return self.mask(operand);
        }
        if ty == Type::F64 {
            if let Some((_, [inner])) = self.made_by(operand, Opcode::FNEG) {
                (operand, modifiers) = (inner, Modifiers::NEG);
            }
            if let Some((_, [inner])) = self.made_by(operand, Opcode::FABS) {
                (operand, modifiers) = (inner, modifiers | Modifiers::ABS);
            }
        }
        self.whole(operand).with_mods(modifiers.into())
    }

    pub(super) fn float(&mut self, inst: Inst) -> Option<()> {
        let input = self.input;
        let (opcode, first) = (input.opcode(inst), input.sources(inst)[0]);
        let (ty, signs) = (first.ty(), sign_bits(first.ty()));
        let result = match opcode {
            Opcode::FNEG => return self.with_top_dword(inst, |this, top| this.code.xor(top, word(signs))),
            Opcode::FABS => return self.with_top_dword(inst, |this, top| this.code.and(top, word(!signs))),
            Opcode::COPYSIGN => {
                let sign = self.dword(input.sources(inst)[1], ty.words() - 1);
                return self.with_top_dword(inst, |this, top| this.code.run(Op::VBfiB32, &[word(!signs), top, sign]));
            }
            Opcode::FSUB if table::direct(opcode, ty).is_none() => {
                let [left, right] = input.args(inst).map(|source| self.source(source));
                let right = right.with_mods((modifiers(right) ^ negation(ty)).into());
                self.choose(table::direct(Opcode::FADD, ty)?, inst, Controls::NONE, &[left, right])?
            }
            // Unlike `v_fma_f32`, this has a short form on gfx9; it flushes denormals.
            Opcode::FMULADD if ty == Type::F32 && self.code.has(Op::VMadF32) && self.flushes_f32() => {
                let sources: [Operand; 3] = input.args(inst).map(|source| self.source(source));
                self.choose(Choice { vector: Op::VMadF32, scalar: None }, inst, Controls::NONE, &sources)?
            }
            Opcode::CANONICALIZE => self.canonical(inst, first)?,
            Opcode::MINNUM | Opcode::MAXNUM | Opcode::MINIMUMNUM | Opcode::MAXIMUMNUM if self.must_quiet(inst) => {
                let sources = input.sources(inst).iter().map(|&source| self.canonical(inst, source));
                let sources: SmallVec<[Operand; 2]> = sources.collect::<Option<_>>()?;
                self.choose(table::direct(opcode, ty)?, inst, Controls::NONE, &sources)?
            }
            Opcode::SIN_TURNS | Opcode::COS_TURNS if self.code.generation() == Generation::Gfx9 => {
                // gfx9 takes at most 256 turns.
                let turns = self.source(first);
                let within_one = self.code.run(table::direct(Opcode::FRACT, ty)?.vector, &[turns]);
                self.code.run(table::direct(opcode, ty)?.vector, &[within_one])
            }
            Opcode::FREXP => {
                let source = self.source(first);
                let ops = match ty {
                    Type::F32 => [Op::VFrexpMantF32, Op::VFrexpExpI32F32],
                    _ => [Op::VFrexpMantF64, Op::VFrexpExpI32F64],
                };
                let results = ops.map(|op| self.code.run(op, &[source]));
                return self.define_two(inst, results);
            }
            Opcode::FDIV => {
                let sources = input.args(inst).map(|source| self.source(source));
                if ty == Type::F16 { self.divide_halves(sources) } else { self.divide(ty, sources) }
            }
            _ => return None,
        };
        self.define(inst, result)
    }

    fn flushes_f32(&self) -> bool {
        self.input.float_mode.contains(FloatMode::FLUSH_F32)
    }

    fn with_top_dword(&mut self, inst: Inst, change: impl FnOnce(&mut Self, Operand) -> Operand) -> Option<()> {
        let source = self.input.sources(inst)[0];
        let mut dwords: super::values::Dwords = (0..source.ty().words()).map(|at| self.dword(source, at)).collect();
        let top = dwords.last_mut()?;
        *top = change(self, *top);
        self.bind(self.input.result(inst), &dwords);
        Some(())
    }

    /// H29: in IEEE mode, which gfx12 lacks, a signalling NaN wins a minimum or maximum.
    pub(super) fn must_quiet(&self, inst: Inst) -> bool {
        let has_mode = self.code.generation() < Generation::Gfx12 && self.entry.abi.ieee_mode;
        has_mode && !self.input[inst].flags.contains(Flags::NNAN)
    }

    /// `max(x, x)`, which the combiner drops where `x` is canonical already (C12).
    fn canonical(&mut self, inst: Inst, operand: Operand) -> Option<Operand> {
        let source = self.source(operand);
        if self.input.opcode(inst) != Opcode::CANONICALIZE && operand.is_const() {
            let lane = Operand::constant(operand.ty().lane(), operand.as_const()?);
            if lane.as_float().is_some_and(|number| !number.is_nan()) {
                return Some(source);
            }
        }
        self.choose(table::direct(Opcode::MAXNUM, operand.ty())?, inst, Controls::NONE, &[source, source])
    }

    /// A correctly rounded quotient: Newton's method on operands that are scaled to stay clear of overflow.
    fn divide(&mut self, ty: Type, [numerator, denominator]: [Operand; 2]) -> Operand {
        use Op::*;
        let ops = match ty {
            Type::F32 => Division {
                scale: VDivScaleF32,
                reciprocal: VRcpF32,
                multiply: VMulF32,
                fma: VFmaF32,
                unscale: VDivFmasF32,
                fix_up: VDivFixupF32,
            },
            _ => Division {
                scale: VDivScaleF64,
                reciprocal: VRcpF64,
                multiply: VMulF64,
                fma: VFmaF64,
                unscale: VDivFmasF64,
                fix_up: VDivFixupF64,
            },
        };
        // The steps need denormals, and keeping those is always allowed.
        self.code.func.float_mode -= if ty == Type::F32 { FloatMode::FLUSH_F32 } else { FloatMode::FLUSH_OTHERS };
        let [top, bottom] = [numerator, denominator].map(|source| self.without_magnitude(ty, source));
        let code = &mut self.code;
        let one = Operand::float(ty, 1.0).with_ty(ty.as_int());
        let scaled_bottom = code.run(ops.scale, &[bottom, bottom, top]);
        let minus_bottom = negated(scaled_bottom);
        let mut reciprocal = code.run(ops.reciprocal, &[scaled_bottom]);
        for _ in 0..ty.bits() / 32 {
            let error = code.run(ops.fma, &[minus_bottom, reciprocal, one]);
            reciprocal = code.run(ops.fma, &[error, reciprocal, reciprocal]);
        }
        let [scaled_top, was_scaled] = code.run_with_flag(ops.scale, &[top, bottom, top]);
        let mut quotient = code.run(ops.multiply, &[scaled_top, reciprocal]);
        let mut remainder = code.run(ops.fma, &[minus_bottom, quotient, scaled_top]);
        if ty == Type::F32 {
            quotient = code.run(ops.fma, &[remainder, reciprocal, quotient]);
            remainder = code.run(ops.fma, &[minus_bottom, quotient, scaled_top]);
        }
        let unscaled = code.run(ops.unscale, &[remainder, reciprocal, quotient, was_scaled]);
        code.run(ops.fix_up, &[unscaled, denominator, numerator])
    }

    /// `source` for an instruction that has no room for `abs`.
    fn without_magnitude(&mut self, ty: Type, source: Operand) -> Operand {
        match modifiers(source).contains(Modifiers::ABS) {
            true => self.code.run(if ty == Type::F32 { Op::VMaxF32 } else { Op::VMaxF64 }, &[source, source]),
            false => source,
        }
    }

    /// Refines the quotient in single precision. The last step adds only the sign and size of the remaining
    /// error, which is enough to round the right way.
    fn divide_halves(&mut self, [numerator, denominator]: [Operand; 2]) -> Operand {
        const SIGN_AND_EXPONENT: u32 = 0xff80_0000;
        let code = &mut self.code;
        let [top, bottom] = [numerator, denominator].map(|half| code.run(Op::VCvtF32F16, &[half]));
        let reciprocal = code.run(Op::VRcpF32, &[bottom]);
        let estimate = code.run(Op::VMulF32, &[top, reciprocal]);
        let remainder = code.run(Op::VFmaF32, &[negated(bottom), estimate, top]);
        let quotient = code.run(Op::VFmaF32, &[remainder, reciprocal, estimate]);
        let remainder = code.run(Op::VFmaF32, &[negated(bottom), quotient, top]);
        let error = code.run(Op::VMulF32, &[remainder, reciprocal]);
        let nudge = code.and(error, word(SIGN_AND_EXPONENT));
        let quotient = code.run(Op::VAddF32, &[nudge, quotient]);
        let quotient = code.run(Op::VCvtF16F32, &[quotient]);
        code.run(Op::VDivFixupF16, &[quotient, denominator, numerator])
    }
}
