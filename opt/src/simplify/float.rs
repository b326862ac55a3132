//! Float arithmetic. A result changes only as far as the flags allow.

use super::{Cx, Generic, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Flags, FloatMode, Opcode, Operand, Type, eval::Number};

const FUSED: [Opcode; 2] = [Opcode::FMA, Opcode::FMULADD];
const SUMS: [Opcode; 2] = [Opcode::FADD, Opcode::FSUB];
const ROUNDINGS: [Opcode; 5] = [Opcode::FLOOR, Opcode::CEIL, Opcode::FTRUNC, Opcode::RINT, Opcode::ROUND];
const FINITE_AND_UNSIGNED_ZERO: Flags = Flags::NNAN.union(Flags::NSZ);

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(merge_signs, [Opcode::FNEG, Opcode::FABS], "-(-x) -> x; |-x| and ||x|| -> |x|"),
    rule!(add_zero, SUMS, "x + -0 and x - 0 -> x; -0 - x -> -x; either zero under nsz").on(Cue::CONSTANT),
    rule!(add_negation, SUMS, "x + -y -> x - y; x - -y -> x + y").on(Cue::made_by(&[Opcode::FNEG])),
    rule!(multiply_by_unit, [Opcode::FMUL, Opcode::FDIV], "x * 1 -> x; x * -1 -> -x").on(Cue::CONSTANT),
    rule!(multiply_by_zero, [Opcode::FMUL], "x * 0 -> 0, under nnan and nsz").on(Cue::CONSTANT),
    rule!(negate_factor, [Opcode::FMUL, Opcode::FDIV], "-x * k -> x * -k; -x * -y -> x * y")
        .on(Cue::made_by(&[Opcode::FNEG])),
    rule!(divide_by_constant, [Opcode::FDIV], "x / k -> x * (1 / k), if that is exact or under arcp"),
    rule!(merge_float_constants, [Opcode::FADD, Opcode::FMUL], "(x op j) op k -> x op (j op k), under reassoc")
        .on(Cue::CONSTANT),
    rule!(contract, SUMS, "a * b + c -> fmuladd(a, b, c), if both may contract").on(Cue::made_by(&[Opcode::FMUL])),
    rule!(unfuse, FUSED, "a * 1 + c -> a + c; a * b + -0 -> a * b; j * k + c -> jk + c").on(Cue::CONSTANT),
    rule!(narrow_again, [Opcode::FPTRUNC], "fptrunc(fpext x) -> x"),
    rule!(narrow_arithmetic, [Opcode::FPTRUNC], "fptrunc(fpext x + fpext y) -> x + y, which rounds alike"),
    rule!(round_integer, ROUNDINGS, "rounding what is a whole number already -> that number"),
    rule!(round_before_conversion, [Opcode::FPTOSI, Opcode::FPTOUI], "fptosi(ftrunc x) -> fptosi x"),
    rule!(simple_power, [Opcode::POW], "pow(x, 1) -> x; pow(x, 2) -> x * x; pow(2, x) -> exp2(x)"),
];

/// Whether `operand` is the constant `number`, down to a zero's sign.
#[inline]
fn is(operand: Operand, number: f64) -> bool {
    operand.as_float().is_some_and(|constant| constant.to_bits() == number.to_bits())
}

/// Whether adding `operand` changes nothing that `flags` care for.
fn adds_nothing(operand: Operand, flags: Flags) -> bool {
    operand.as_float().is_some_and(|zero| zero == 0.0 && (zero.is_sign_negative() || flags.contains(Flags::NSZ)))
}

fn negate(cx: &mut Cx, operand: Operand) -> Operand {
    cx.op(Opcode::FNEG, operand.ty(), &[operand])
}

fn merge_signs(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.opcode_of(cx.source(0))?;
    let [x] = cx.made_by(cx.source(0), inner)?;
    match (cx.opcode(), inner) {
        (Opcode::FNEG, Opcode::FNEG) => cx.replace(x),
        (Opcode::FABS, Opcode::FNEG | Opcode::FABS | Opcode::COPYSIGN) => cx.set_source(0, x),
        _ => None,
    }
}

fn add_zero(cx: &mut Cx) -> Option<Fired> {
    let ([x, y], flags) = (cx.args(), cx.flags());
    if cx.opcode() == Opcode::FADD {
        require(adds_nothing(y, flags))?;
    } else if adds_nothing(x, flags) {
        cx.early()?;
        return cx.rewrite(Opcode::FNEG.with_flags(flags), &[y]);
    } else {
        require(is(y, 0.0) || (is(y, -0.0) && flags.contains(Flags::NSZ)))?;
    }
    cx.replace(x)
}

fn add_negation(cx: &mut Cx) -> Option<Fired> {
    let is_sum = cx.opcode() == Opcode::FADD;
    let negated = |(x, y)| Some((x, cx.made_by(y, Opcode::FNEG)?));
    let (x, [y]) = cx.both_orders().take(1 + usize::from(is_sum)).find_map(negated)?;
    cx.early()?;
    cx.rewrite(if is_sum { Opcode::FSUB } else { Opcode::FADD }.with_flags(cx.flags()), &[x, y])
}

fn multiply_by_unit(cx: &mut Cx) -> Option<Fired> {
    let [x, unit] = cx.args();
    // The legaliser multiplies by one to quiet a NaN or flush a denormal.
    cx.early()?;
    match unit.as_float()? {
        1.0 => cx.replace(x),
        -1.0 => cx.rewrite(Opcode::FNEG.with_flags(cx.flags() - Flags::RELAXED), &[x]),
        _ => None,
    }
}

fn multiply_by_zero(cx: &mut Cx) -> Option<Fired> {
    require(cx.flags().contains(FINITE_AND_UNSIGNED_ZERO) && cx.source(1).as_float()? == 0.0)?;
    cx.replace_with_constant(0)
}

fn negate_factor(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    let [x] = cx.made_by(left, Opcode::FNEG)?;
    require(right.is_const() || cx.opcode_of(right) == Some(Opcode::FNEG))?;
    let y = negate(cx, right);
    cx.rewrite(cx.head(), &[x, y])
}

fn divide_by_constant(cx: &mut Cx) -> Option<Fired> {
    let [x, divisor] = cx.args();
    let k = divisor.as_float().filter(|k| k.is_normal())?;
    let reciprocal = Number::float(x.ty(), 1.0 / k);
    // Within this range neither number is denormal in any format.
    let least = match x.ty().lane() {
        Type::F16 => 2f64.powi(-14),
        _ => f32::MIN_POSITIVE.into(),
    };
    require((least..=1.0 / least).contains(&k.abs()))?;
    let is_power_of_two = k.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    require(is_power_of_two || cx.flags().intersects(Flags::ARCP | Flags::RELAXED))?;
    cx.early()?;
    cx.rewrite(Opcode::FMUL.with_flags(cx.flags() - Flags::RELAXED), &[x, reciprocal.to_operand(x.ty())?])
}

fn merge_float_constants(cx: &mut Cx) -> Option<Fired> {
    let ([left, k], opcode) = (cx.args(), cx.opcode());
    require(k.is_const())?;
    let [x, j] = cx.made_by(left, opcode).filter(|[_, j]| j.is_const())?;
    let flags = cx.flags() & cx.flags_of(left);
    require(flags.contains(Flags::REASSOC | Flags::NSZ))?;
    let merged = cx.binary(opcode, j, k);
    require(merged.as_float().is_some_and(|merged| merged.is_finite() && (merged != 0.0 || opcode == Opcode::FADD)))?;
    cx.rewrite(opcode.with_flags(flags), &[x, merged])
}

fn contract(cx: &mut Cx) -> Option<Fired> {
    require(cx.flags().contains(Flags::CONTRACT))?;
    cx.early()?;
    let product = |index: usize| {
        let product = cx.sole_producer(cx.source(index)).filter(|&inst| cx.func.opcode(inst) == Opcode::FMUL)?;
        (cx.func[product].flags.contains(Flags::CONTRACT) && cx.is_in_region(product)).then_some((index, product))
    };
    let (index, product) = product(1).or_else(|| product(0))?;
    let ([mut a, mut b], mut c) = (cx.func.args(product), cx.source(1 - index));
    if cx.opcode() == Opcode::FSUB {
        let negated = match index {
            0 => &mut c,
            _ if b.is_const() => &mut b,
            _ => &mut a,
        };
        *negated = negate(cx, *negated);
    }
    cx.rewrite(Opcode::FMULADD.with_flags(cx.flags() & cx.func[product].flags), &[a, b, c])
}

fn unfuse(cx: &mut Cx) -> Option<Fired> {
    let ([a, b, c], flags) = (cx.args(), cx.flags());
    require(b.is_const() || c.is_const())?;
    cx.early()?;
    match b.as_float() {
        Some(1.0) => cx.rewrite(Opcode::FADD.with_flags(flags), &[a, c]),
        Some(-1.0) => cx.rewrite(Opcode::FSUB.with_flags(flags), &[c, a]),
        Some(0.0) if flags.contains(FINITE_AND_UNSIGNED_ZERO) => cx.replace(c),
        Some(_) if a.is_const() && cx.opcode() == Opcode::FMULADD => {
            let product = cx.binary(Opcode::FMUL, a, b);
            cx.rewrite(Opcode::FADD.with_flags(flags), &[c, product])
        }
        _ if adds_nothing(c, flags) => cx.rewrite(Opcode::FMUL.with_flags(flags), &[a, b]),
        _ => None,
    }
}

/// The float of type `ty` that `operand` is an exact extension of.
fn narrow_source(cx: &Cx, operand: Operand, ty: Type) -> Option<Operand> {
    match operand.as_float() {
        Some(number) => Some(Number::float(ty, number)).filter(|narrow| narrow.to_f64() == number)?.to_operand(ty),
        None => cx.made_by(operand, Opcode::FPEXT).map(|[x]| x).filter(|x| x.ty() == ty),
    }
}

fn narrow_again(cx: &mut Cx) -> Option<Fired> {
    cx.replace(narrow_source(cx, cx.source(0), cx.ty())?)
}

fn narrow_arithmetic(cx: &mut Cx) -> Option<Fired> {
    let (wide, ty) = (cx.sole_producer(cx.source(0))?, cx.ty());
    let head = cx.func[wide].head();
    require(matches!(head.opcode, Opcode::FADD | Opcode::FSUB | Opcode::FMUL) && ty.lane() != Type::BF16)?;
    // A narrow operation could flush a denormal that the wide one keeps.
    require(cx.func.float_mode.is_empty() || ty.lane() == Type::F16 && cx.func.float_mode == FloatMode::FLUSH_F32)?;
    cx.early()?;
    let [x, y] = cx.func.args(wide).map(|source| narrow_source(cx, source, ty));
    cx.rewrite(head.with_flags(head.flags - Flags::NINF), &[x?, y?])
}

fn round_integer(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.opcode_of(cx.source(0))?;
    require(ROUNDINGS.contains(&inner) || matches!(inner, Opcode::SITOFP | Opcode::UITOFP))?;
    cx.replace(cx.source(0))
}

fn round_before_conversion(cx: &mut Cx) -> Option<Fired> {
    let [x] = cx.made_by(cx.source(0), Opcode::FTRUNC)?;
    cx.set_source(0, x)
}

fn simple_power(cx: &mut Cx) -> Option<Fired> {
    let [base, exponent] = cx.args();
    cx.early()?;
    match (base.as_float(), exponent.as_float()) {
        (_, Some(1.0)) => cx.replace(base),
        (_, Some(2.0)) => cx.rewrite(Opcode::FMUL.with_flags(cx.flags()), &[base, base]),
        (Some(2.0), _) if cx.flags().contains(Flags::AFN) => {
            cx.rewrite(Opcode::EXP2.with_flags(cx.flags()), &[exponent])
        }
        _ => None,
    }
}
