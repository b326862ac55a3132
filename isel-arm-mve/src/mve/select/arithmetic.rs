//! The recipes of generic operations that treat each lane alone.

use lanec_arm_isa::{Element, Op};
use lanec_ir::{Flags, Inst, Opcode as O, Operand, Type};

use super::constants::immediate_form;
use super::rows::{Recipe, named};
use crate::mve::lanes::{Sign, element, is_all_ones, is_zero};
use crate::select::Selector;
use crate::subtarget::Features;

/// The row that does `operation` on the same sources, and how it reads their lanes.
fn direct(operation: O) -> Option<(Op, Sign)> {
    use Sign::{Either, Signed, Unsigned};
    Some(match operation {
        O::ADD | O::PTR_ADD | O::FADD => (Op::VADD, Either),
        O::SUB | O::FSUB => (Op::VSUB, Either),
        O::MUL | O::FMUL => (Op::VMUL, Either),
        O::SMULH => (Op::VMULH, Signed),
        O::UMULH => (Op::VMULH, Unsigned),
        O::SMIN => (Op::VMIN, Signed),
        O::UMIN => (Op::VMIN, Unsigned),
        O::SMAX => (Op::VMAX, Signed),
        O::UMAX => (Op::VMAX, Unsigned),
        O::SADD_SAT => (Op::VQADD, Signed),
        O::UADD_SAT => (Op::VQADD, Unsigned),
        O::SSUB_SAT => (Op::VQSUB, Signed),
        O::USUB_SAT => (Op::VQSUB, Unsigned),
        O::ABS | O::FABS => (Op::VABS, Signed),
        O::FNEG => (Op::VNEG, Signed),
        O::CTLZ => (Op::VCLZ, Either),
        O::MINNUM => (Op::VMINNM, Either),
        O::MAXNUM => (Op::VMAXNM, Either),
        O::FLOOR => (Op::VRINTM, Either),
        O::CEIL => (Op::VRINTP, Either),
        O::FTRUNC => (Op::VRINTZ, Either),
        O::RINT => (Op::VRINTN, Either),
        O::ROUND => (Op::VRINTA, Either),
        _ => return None,
    })
}

impl Selector<'_> {
    /// The row that computes the vector that `inst` gives. Any steps before the last are emitted.
    pub(super) fn recipe(&mut self, inst: Inst) -> Option<Recipe> {
        let (operation, sources) = (self.input.opcode(inst), self.input.sources(inst));
        let ty = self.input.result(inst).ty();
        let recipe = self.combined(operation, ty, sources).or_else(|| {
            let (op, sign) = direct(operation)?;
            let mut recipe = Recipe::new(op, sources);
            recipe.sources.push(element(ty, sign));
            Some(recipe)
        });
        recipe.map(|recipe| Recipe { flags: self.input[inst].flags & Flags::FAST, ..recipe })
    }

    /// The operations that have no row of their own, or a better one for some sources.
    fn combined(&mut self, operation: O, ty: Type, sources: &[Operand]) -> Option<Recipe> {
        let (signed, bits) = (element(ty, Sign::Signed), Operand::i32(ty.lane_bits() as i32));
        Some(match (operation, sources) {
            (O::SPLAT, &[lane]) => self.splat(ty, lane)?,
            (O::AND | O::OR | O::XOR, &[left, right]) => self.bitwise(operation, left, right),
            (O::SHL | O::LSHR | O::ASHR, &[source, count]) => self.shift_lanes(operation, source, count)?,
            (O::ADD, &[left, right]) => self.multiply_add(left, right).or_else(|| self.multiply_add(right, left))?,
            (O::SUB, &[left, right]) if is_zero(left) => Recipe::new(Op::VNEG, &[right, signed]),
            (O::SSUB_SAT, &[left, right]) if is_zero(left) => Recipe::new(Op::VQNEG, &[right, signed]),
            (O::SUB, &[left, right]) => self.distance(left, right)?,
            (O::MUL, &[left, right]) => self.widening_product(left, right)?,
            (O::FMA | O::FMULADD, &[left, right, addend]) => self.fused(left, right, addend),
            (O::FNEG | O::FABS, &[source]) if !self.subtarget.has(Features::MVE_FP) => {
                let sign = Operand::constant(ty.as_int(), 1 << (ty.lane_bits() - 1));
                Recipe::new(if operation == O::FNEG { Op::VEOR } else { Op::VBIC }, &[source, sign])
            }
            (O::FABS, &[source]) => {
                let [left, right] = self.solely_made_by(source, O::FSUB)?;
                Recipe::new(Op::VABD, &[left, right, signed])
            }
            (O::MINNUM | O::MAXNUM, &[left, right]) => {
                let ([left], [right]) = (self.made_by(left, O::FABS)?, self.made_by(right, O::FABS)?);
                let [kept, other] = if self.uses(left) == 1 { [left, right] } else { [right, left] };
                Recipe::new(if operation == O::MINNUM { Op::VMINNMA } else { Op::VMAXNMA }, &[kept, other, signed])
            }
            (O::UMIN | O::UMAX, &[left, right]) => {
                let magnitude = |kept, other| Some((kept, self.solely_made_by::<1>(other, O::ABS)?[0]));
                let (kept, other) = magnitude(left, right).or_else(|| magnitude(right, left))?;
                Recipe::new(if operation == O::UMIN { Op::VMINA } else { Op::VMAXA }, &[kept, other, signed])
            }
            (O::BITREVERSE, &[source]) => Recipe::new(Op::VBRSR_SCALAR, &[source, bits, element(ty, Sign::Bits)]),
            (O::CTTZ, &[source]) => {
                let reversed = self.row(Op::VBRSR_SCALAR, &[source, bits, element(ty, Sign::Bits)])?;
                Recipe::new(Op::VCLZ, &[reversed, element(ty, Sign::Either)])
            }
            (O::BSWAP, &[source]) => {
                let op = [Op::VREV16, Op::VREV32, Op::VREV64][ty.lane().bytes().ilog2() as usize - 1];
                Recipe::new(op, &[source, named(Element::Bits8)])
            }
            (O::SITOFP | O::UITOFP, &[source]) => {
                Recipe::new(Op::VCVT_FROM_INT, &[source, element(source.ty(), Sign::of(operation == O::SITOFP))])
            }
            (O::FMUL, &[left, right]) => self.scaled_conversion(left, right)?,
            (O::FPTOSI | O::FPTOSI_SAT, &[source]) => self.to_integers(source, signed),
            (O::FPTOUI | O::FPTOUI_SAT, &[source]) => self.to_integers(source, element(ty, Sign::Unsigned)),
            _ => return None,
        })
    }

    fn complemented(&self, operand: Operand) -> Option<Operand> {
        self.made_by(operand, O::XOR).filter(|&[_, ones]| is_all_ones(ones)).map(|[source, _]| source)
    }

    fn bitwise(&mut self, operation: O, left: Operand, right: Operand) -> Recipe {
        let ty = left.ty();
        if operation == O::XOR {
            return if is_all_ones(right) {
                Recipe::new(Op::VMVN, &[left])
            } else {
                Recipe::new(Op::VEOR, &[left, right])
            };
        }
        let is_and = operation == O::AND;
        if let Some(constant) = right.as_const() {
            if is_and && matches!(ty.lane_bits(), 16 | 32) && constant == ty.lane_mask() >> (ty.lane_bits() / 2) {
                return Recipe::new(Op::VMOVLB, &[left, element(Type::int(ty.lane_bits() / 2), Sign::Unsigned)]);
            }
            let (op, changed) = if is_and { (Op::VBIC_IMM, !constant) } else { (Op::VORR_IMM, constant) };
            let form = immediate_form(op, Operand::constant(ty, changed)).filter(|_| self.uses(left) == 1);
            if let Some([immediate, element]) = form {
                return Recipe::new(op, &[left, immediate, element]);
            }
        }
        let [plain, inverting] = if is_and { [Op::VAND, Op::VBIC] } else { [Op::VORR, Op::VORN] };
        match (self.complemented(left), self.complemented(right)) {
            (_, Some(right)) => Recipe::new(inverting, &[left, right]),
            (Some(left), _) => Recipe::new(inverting, &[right, left]),
            _ => Recipe::new(plain, &[left, right]),
        }
    }

    /// The register whose even lanes, or odd ones, `operand` extends; whether it is the odd ones; and whether by sign.
    fn half_extended(&self, operand: Operand) -> Option<(Operand, bool, bool)> {
        let (ty, producer) = (operand.ty(), self.input.producer(operand)?);
        let half = u64::from(ty.lane_bits() / 2);
        match (self.input.opcode(producer), self.input.sources(producer)) {
            _ if !matches!(half, 8 | 16) => None,
            (O::AND, &[source, mask]) if mask.as_const() == Some(ty.lane_mask() >> half) => {
                Some((source, false, false))
            }
            (O::LSHR, &[source, count]) if count.as_const() == Some(half) => Some((source, true, false)),
            (O::ASHR, &[source, count]) if count.as_const() == Some(half) => Some(match self.made_by(source, O::SHL) {
                Some([source, same]) if same == count => (source, false, true),
                _ => (source, true, true),
            }),
            _ => None,
        }
    }

    fn widening_product(&self, left: Operand, right: Operand) -> Option<Recipe> {
        let ((first, top, signed), (second, also_top, also_signed)) =
            (self.half_extended(left)?, self.half_extended(right)?);
        let element = element(Type::int(left.ty().lane_bits() / 2), Sign::of(signed));
        let op = if top { Op::VMULLT } else { Op::VMULLB };
        (top == also_top && signed == also_signed).then(|| Recipe::new(op, &[first, second, element]))
    }

    fn shift_lanes(&mut self, operation: O, source: Operand, count: Operand) -> Option<Recipe> {
        let (ty, sign) = (source.ty(), Sign::of(operation == O::ASHR));
        if let Some(count) = count.as_const() {
            return Some(self.shift_by_constant(operation, source, (count % u64::from(ty.lane_bits())) as i32));
        }
        Some(match (self.splatted(count), operation) {
            (Some(count), O::SHL) => Recipe::new(Op::VSHL_SCALAR, &[source, count, element(ty, sign)]),
            (Some(count), _) => {
                let count = self.word(count, 0);
                let count = self.temporary(Op::RSB_IMM, &[count, Operand::i32(0)]);
                Recipe::new(Op::VSHL_SCALAR, &[source, count, element(ty, sign)])
            }
            (None, O::SHL) => Recipe::new(Op::VSHL, &[source, count, element(ty, sign)]),
            (None, _) => {
                let count = self.row(Op::VNEG, &[count, element(ty, Sign::Signed)])?;
                Recipe::new(Op::VSHL, &[source, count, element(ty, sign)])
            }
        })
    }

    fn shift_by_constant(&self, operation: O, source: Operand, count: i32) -> Recipe {
        let (ty, signed) = (source.ty(), operation == O::ASHR);
        let (lanes, amount) = (element(ty, Sign::of(signed)), Operand::i32(count));
        if operation == O::SHL || count == 0 {
            return Recipe::new(Op::VSHL_IMM, &[source, amount, element(ty, Sign::Either)]);
        }
        let Some(producer) = self.input.producer(source) else {
            return Recipe::new(Op::VSHR, &[source, amount, lanes]);
        };
        let is_exact = self.input[producer].flags.contains(if signed { Flags::NSW } else { Flags::NUW });
        match (self.input.opcode(producer), self.input.sources(producer)) {
            (O::SHL, &[narrow, same])
                if signed
                    && count >= 8
                    && same.as_const() == Some(count as u64)
                    && count as u32 * 2 == ty.lane_bits() =>
            {
                let top = self.made_by(narrow, O::LSHR).filter(|&[_, by]| by == same);
                let (op, narrow) = top.map_or((Op::VMOVLB, narrow), |[pairs, _]| (Op::VMOVLT, pairs));
                Recipe::new(op, &[narrow, element(Type::int(count as u32), Sign::Signed)])
            }
            (O::ADD, &[left, right]) if is_exact && count == 1 => Recipe::new(Op::VHADD, &[left, right, lanes]),
            (O::ADD, &[left, half]) if is_exact && half.as_const() == Some(1 << (count - 1)) => {
                Recipe::new(Op::VRSHR, &[left, amount, lanes])
            }
            (O::SUB, &[left, right]) if is_exact && count == 1 => Recipe::new(Op::VHSUB, &[left, right, lanes]),
            _ => Recipe::new(Op::VSHR, &[source, amount, lanes]),
        }
    }

    /// `product + addend`, where one of the three is a scalar.
    fn multiply_add(&self, product: Operand, addend: Operand) -> Option<Recipe> {
        let ([left, right], lanes) = (self.solely_made_by(product, O::MUL)?, element(addend.ty(), Sign::Either));
        Some(match (self.splatted(left), self.splatted(right), self.splatted(addend)) {
            (_, Some(scalar), None) => Recipe::new(Op::VMLA_SCALAR, &[addend, left, scalar, lanes]),
            (Some(scalar), _, None) => Recipe::new(Op::VMLA_SCALAR, &[addend, right, scalar, lanes]),
            (None, None, Some(scalar)) => Recipe::new(Op::VMLAS_SCALAR, &[left, right, scalar, lanes]),
            _ => return None,
        })
    }

    /// The greater of two vectors less the lesser.
    fn distance(&self, greater: Operand, lesser: Operand) -> Option<Recipe> {
        [(O::SMAX, O::SMIN, Sign::Signed), (O::UMAX, O::UMIN, Sign::Unsigned)].into_iter().find_map(
            |(max, min, sign)| {
                let ([left, right], others) = (self.made_by(greater, max)?, self.made_by(lesser, min)?);
                let is_same = others == [left, right] || others == [right, left];
                is_same.then(|| Recipe::new(Op::VABD, &[left, right, element(left.ty(), sign)]))
            },
        )
    }

    fn fused(&self, left: Operand, right: Operand, addend: Operand) -> Recipe {
        let lanes = element(addend.ty(), Sign::Either);
        let has_scalar = self.splatted(left).or(self.splatted(right)).is_some();
        match (self.made_by(left, O::FNEG), self.made_by(right, O::FNEG), self.splatted(addend)) {
            (Some([left]), None, _) if self.splatted(left).is_none() => {
                Recipe::new(Op::VFMS, &[addend, left, right, lanes])
            }
            (None, Some([right]), _) if self.splatted(right).is_none() => {
                Recipe::new(Op::VFMS, &[addend, left, right, lanes])
            }
            (.., Some(scalar)) if !has_scalar => {
                let [kept, other] = if self.uses(left) == 1 { [left, right] } else { [right, left] };
                Recipe::new(Op::VFMAS_SCALAR, &[kept, other, scalar, lanes])
            }
            _ => Recipe::new(Op::VFMA, &[addend, left, right, lanes]),
        }
    }

    /// A conversion from integers and a scaling by 2 to a negative power. In halves the two steps could overflow.
    fn scaled_conversion(&self, converted: Operand, scale: Operand) -> Option<Recipe> {
        let fraction = exponent_of(scale).map(i32::wrapping_neg).filter(|fraction| (1..=32).contains(fraction))?;
        let signed = self.made_by(converted, O::SITOFP).map(|[source]| (source, Sign::Signed));
        let (source, sign) =
            signed.or_else(|| self.made_by(converted, O::UITOFP).map(|[source]| (source, Sign::Unsigned)))?;
        let is_exact = source.ty().lane_bits() == 32 || sign == Sign::Signed && fraction <= 14;
        is_exact
            .then(|| Recipe::new(Op::VCVT_FROM_FIXED, &[source, Operand::i32(fraction), element(source.ty(), sign)]))
    }

    fn to_integers(&self, source: Operand, lanes: Operand) -> Recipe {
        let roundings = [(O::FLOOR, Op::VCVTM), (O::CEIL, Op::VCVTP), (O::ROUND, Op::VCVTA), (O::RINT, Op::VCVTN)];
        let rounded = roundings.into_iter().find_map(|(rounding, op)| {
            self.made_by(source, rounding).map(|[source]| Recipe::new(op, &[source, lanes]))
        });
        let scaled = || {
            let [source, scale] = self.made_by(source, O::FMUL)?;
            let fraction = exponent_of(scale).filter(|&bits| (1..=source.ty().lane_bits() as i32).contains(&bits))?;
            Some(Recipe::new(Op::VCVT_TO_FIXED, &[source, Operand::i32(fraction), lanes]))
        };
        rounded.or_else(scaled).unwrap_or_else(|| Recipe::new(Op::VCVT_TO_INT, &[source, lanes]))
    }
}

/// The power of two that a float constant is.
fn exponent_of(constant: Operand) -> Option<i32> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let number = constant.as_float().filter(|number| number.is_normal() && *number > 0.0)?;
    (number.to_bits().trailing_zeros() >= FRACTION_BITS)
        .then(|| (number.to_bits() >> FRACTION_BITS) as i32 + 1 - f64::MAX_EXP)
}
