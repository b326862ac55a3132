//! Computing 64-bit integers in 32 bits, where the high half is known or unused.

use super::{Cx, Generic, icmp, require};
use crate::{
    analysis::Bits,
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Opcode, Operand, Type};

/// The operations whose low half depends only on their sources' low halves.
const MODULAR: [Opcode; 7] = [Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::AND, Opcode::OR, Opcode::XOR, Opcode::SHL];
const UNSIGNED: [Opcode; 5] = [Opcode::LSHR, Opcode::UDIV, Opcode::UREM, Opcode::UMIN, Opcode::UMAX];
const SIGNED: [Opcode; 5] = [Opcode::ASHR, Opcode::SDIV, Opcode::SREM, Opcode::SMIN, Opcode::SMAX];
/// How many operations deep a truncation reaches.
const MAX_DEPTH: u32 = 5;

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(truncate_operation, [Opcode::TRUNC], "trunc(x op y) -> trunc x op trunc y, from over 32 bits").on(Cue::WIDE),
    rule!(narrow_result, MODULAR, "a wide operation whose result fits 32 bits -> a narrow one, extended").on(Cue::WIDE),
    rule!(narrow_unsigned, UNSIGNED, "a wide unsigned operation whose sources fit 32 bits -> a narrow one")
        .on(Cue::WIDE),
    rule!(narrow_signed, SIGNED, "a wide signed operation whose sources fit 32 bits -> a narrow one").on(Cue::WIDE),
    rule!(narrow_comparison, [Opcode::ICMP], "a wide comparison whose sources fit 32 bits -> a narrow one")
        .on(Cue::WIDE),
];

#[inline]
fn is_wide(cx: &Cx, ty: Type) -> Option<()> {
    require(ty.lane_bits() > u32::BITS && ty.is_int() && !ty.is_vector())?;
    cx.early()
}

fn fits_unsigned(bits: Bits) -> bool {
    bits.unsigned_bits() <= u32::BITS
}

fn fits_signed(bits: Bits) -> bool {
    bits.signed_bits() <= u32::BITS
}

/// Whether an operation has a 32-bit form as far as its second source goes.
fn has_narrow_form(cx: &Cx, opcode: Opcode, second: Operand) -> bool {
    let is_shift = matches!(opcode, Opcode::SHL | Opcode::LSHR | Opcode::ASHR);
    !is_shift || cx.bits(second).is_some_and(|count| count.max() < u32::BITS.into())
}

/// The low half of `operand`.
fn low_half(cx: &mut Cx, operand: Operand, depth: u32) -> Operand {
    computed_low_half(cx, operand, depth).unwrap_or_else(|| match operand.ty().lane_bits() < u32::BITS {
        true => cx.cast(Opcode::ZEXT, Type::I32, operand),
        false => cx.cast(Opcode::TRUNC, Type::I32, operand),
    })
}

/// The low half of `operand` by a narrow form of its producer, if that is no more work.
fn computed_low_half(cx: &mut Cx, operand: Operand, depth: u32) -> Option<Operand> {
    let producer = cx.producer(operand).filter(|_| depth < MAX_DEPTH && operand.ty().lane_bits() > u32::BITS)?;
    let (opcode, is_sole_use) = (cx.func.opcode(producer), cx.uses(operand) <= 1);
    match *cx.func.sources(producer) {
        [condition, x, y] if opcode == Opcode::SELECT && is_sole_use => {
            let [x, y] = [x, y].map(|arm| low_half(cx, arm, depth + 1));
            Some(cx.op(opcode, Type::I32, &[condition, x, y]))
        }
        [x, y] if MODULAR.contains(&opcode) && has_narrow_form(cx, opcode, y) => {
            let is_extended = |source| matches!(cx.opcode_of(source), Some(Opcode::ZEXT | Opcode::SEXT));
            require(is_sole_use || [x, y].iter().all(|&source| source.is_const() || is_extended(source)))?;
            Some(narrow_operation(cx, opcode, [x, y], depth + 1))
        }
        _ => None,
    }
}

fn narrow_operation(cx: &mut Cx, opcode: Opcode, sources: [Operand; 2], depth: u32) -> Operand {
    let [x, y] = sources.map(|source| low_half(cx, source, depth));
    cx.binary(opcode, x, y)
}

/// Turns the current operation into the `extension` of its narrow form.
fn extend_narrow_form(cx: &mut Cx, extension: Opcode) -> Option<Fired> {
    require(has_narrow_form(cx, cx.opcode(), cx.source(1)))?;
    let narrow = narrow_operation(cx, cx.opcode(), cx.args(), 0);
    cx.rewrite(extension, &[narrow])
}

fn truncate_operation(cx: &mut Cx) -> Option<Fired> {
    let [source] = cx.args();
    is_wide(cx, source.ty())?;
    require(cx.ty().lane_bits() <= u32::BITS)?;
    let low = computed_low_half(cx, source, 0)?;
    let result = cx.cast(Opcode::TRUNC, cx.ty(), low);
    cx.replace(result)
}

fn narrow_result(cx: &mut Cx) -> Option<Fired> {
    is_wide(cx, cx.ty())?;
    let bits = cx.result_bits().filter(|&bits| fits_unsigned(bits) || fits_signed(bits))?;
    extend_narrow_form(cx, if fits_unsigned(bits) { Opcode::ZEXT } else { Opcode::SEXT })
}

fn narrow_unsigned(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    is_wide(cx, x.ty())?;
    require(fits_unsigned(cx.bits(x)?) && fits_unsigned(cx.bits(y)?))?;
    extend_narrow_form(cx, Opcode::ZEXT)
}

fn narrow_signed(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    is_wide(cx, x.ty())?;
    let (x, y) = (cx.bits(x)?, cx.bits(y)?);
    // The least 32-bit number divided by -1 needs 33 bits.
    let may_overflow = matches!(cx.opcode(), Opcode::SDIV | Opcode::SREM) && !y.is_non_negative();
    require(x.signed_bits() + u32::from(may_overflow) <= u32::BITS && fits_signed(y))?;
    extend_narrow_form(cx, Opcode::SEXT)
}

fn narrow_comparison(cx: &mut Cx) -> Option<Fired> {
    let ([x, y], predicate) = (cx.args(), cx.func[cx.inst].int_predicate());
    is_wide(cx, x.ty())?;
    let bits = [cx.bits(x)?, cx.bits(y)?];
    let are_unsigned = bits.into_iter().all(fits_unsigned);
    require(are_unsigned || bits.into_iter().all(fits_signed))?;
    let sources = [x, y].map(|source| low_half(cx, source, 0));
    cx.rewrite(icmp(if are_unsigned { predicate.unsigned() } else { predicate }), &sources)
}
