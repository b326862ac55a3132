//! Logic and shifts.

use super::{Cx, Generic, immediate, is_all_ones, require};
use crate::{
    analysis::low_mask,
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Flags, Opcode, Operand, Type};

const LOGIC: [Opcode; 3] = [Opcode::AND, Opcode::OR, Opcode::XOR];
const SHIFTS: [Opcode; 3] = [Opcode::SHL, Opcode::LSHR, Opcode::ASHR];

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(logic_with_itself, LOGIC, "x & x -> x; x ^ x -> 0; x & ~x -> 0; x | ~x -> -1")
        .on(Cue::made_by(&[Opcode::XOR]).or(Cue::TWINS)),
    rule!(logic_absorbs, LOGIC, "(x | y) & x -> x; (x & y) & x -> x & y; (x ^ y) ^ x -> y").on(Cue::made_by(&LOGIC)),
    rule!(needless_mask, [Opcode::AND, Opcode::OR], "x & y -> x, if y has all bits that x may; likewise x | y"),
    rule!(undemanded_bits, if demands_some_bits, "skips what changes only bits that are masked or shifted away"),
    rule!(upper_word_only, [Opcode::AND], "trunc(x >> k) & (-1 << (32 - k)) -> trunc(x >> 32) << (32 - k)")
        .on(Cue::made_by(&[Opcode::TRUNC])),
    rule!(de_morgan, [Opcode::AND, Opcode::OR], "~x & ~y -> ~(x | y); ~x | ~y -> ~(x & y)")
        .on(Cue::made_by(&[Opcode::XOR])),
    rule!(rotation, [Opcode::OR, Opcode::XOR, Opcode::ADD], "x << k | x >> (32 - k) -> a funnel shift")
        .on(Cue::made_by(&[Opcode::LSHR])),
    rule!(merge_shifts, SHIFTS, "(x << j) << k -> x << (j + k); likewise to the right").on(Cue::made_by(&SHIFTS)),
    rule!(shift_back, SHIFTS, "(x << k) >> k and (x >> k) << k -> x, or x masked").on(Cue::made_by(&SHIFTS)),
    rule!(shift_product, [Opcode::SHL], "(x * j) << k -> x * (j << k)").on(Cue::made_by(&[Opcode::MUL])),
    rule!(unsigned_shift, [Opcode::ASHR], "an arithmetic shift of a non-negative number -> a logical one"),
    rule!(whole_funnel, [Opcode::FSHL, Opcode::FSHR], "a funnel shift by 0 -> one of its halves"),
];

fn logic_with_itself(cx: &mut Cx) -> Option<Fired> {
    let ([x, y], opcode) = (cx.args(), cx.opcode());
    if x == y {
        return if opcode == Opcode::XOR { cx.replace_with_constant(0) } else { cx.replace(x) };
    }
    require(y.is_value() && (cx.inverse_of(x) == Some(y) || cx.inverse_of(y) == Some(x)))?;
    cx.replace_with_constant(if opcode == Opcode::AND { 0 } else { u64::MAX })
}

fn logic_absorbs(cx: &mut Cx) -> Option<Fired> {
    let outer = cx.opcode();
    require(cx.source(1).is_value())?;
    let result = cx.both_orders().find_map(|(whole, x)| {
        let inner = cx.producer(whole).filter(|&inner| LOGIC.contains(&cx.func.opcode(inner)))?;
        let y = match cx.func.args(inner) {
            [left, right] if left == x => right,
            [left, right] if right == x => left,
            _ => return None,
        };
        match (outer, cx.func.opcode(inner)) {
            (Opcode::XOR, Opcode::XOR) => Some(y),
            (Opcode::AND, Opcode::AND) | (Opcode::OR, Opcode::OR) => Some(whole),
            (Opcode::AND, Opcode::OR) | (Opcode::OR, Opcode::AND) => Some(x),
            _ => None,
        }
    })?;
    cx.replace(result)
}

fn needless_mask(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    let (x_bits, y_bits) = (cx.bits(x)?, cx.bits(y)?);
    let x_is_within = x_bits.possible() & !y_bits.ones() == 0;
    require(x_is_within || y_bits.possible() & !x_bits.ones() == 0)?;
    let (subset, superset) = if x_is_within { (x, y) } else { (y, x) };
    cx.replace(if cx.opcode() == Opcode::AND { subset } else { superset })
}

fn demands_some_bits(opcode: Opcode) -> bool {
    SHIFTS.contains(&opcode) || matches!(opcode, Opcode::AND | Opcode::TRUNC)
}

fn undemanded_bits(cx: &mut Cx) -> Option<Fired> {
    let source = cx.source(0);
    let all = source.ty().lane_mask();
    require(!source.ty().is_vector() && source.ty().lane_bits() <= 64)?;
    let count = || u32::try_from(immediate(cx.source(1))?).ok();
    let demanded = match cx.opcode() {
        Opcode::TRUNC => cx.ty().lane_mask(),
        Opcode::AND => immediate(cx.source(1))?,
        Opcode::SHL => all.checked_shr(count()?)?,
        _ => all.checked_shl(count()?)? & all,
    };
    let simpler = with_same_bits(cx, source, demanded, true)?;
    cx.func[cx.inst].flags = Flags::empty();
    cx.set_source(0, simpler)
}

/// A simpler operand that agrees with `operand` in the bits `demanded`.
fn with_same_bits(cx: &mut Cx, operand: Operand, demanded: u64, may_rebuild: bool) -> Option<Operand> {
    let producer = cx.producer(operand)?;
    let (opcode, &[x, y]) = (cx.func.opcode(producer), cx.func.sources(producer)) else { return None };
    // Carries bring in every lower bit.
    let with_carries = low_mask(u64::BITS - demanded.leading_zeros());
    let misses = |operand, mask| cx.dialect.known.of(operand).possible() & mask == 0;
    match opcode {
        Opcode::AND => (demanded & !immediate(y)? == 0).then_some(x),
        Opcode::OR | Opcode::XOR if misses(y, demanded) => Some(x),
        Opcode::OR | Opcode::XOR if misses(x, demanded) => Some(y),
        Opcode::ADD | Opcode::SUB if misses(y, with_carries) => Some(x),
        Opcode::ADD if misses(x, with_carries) => Some(y),
        Opcode::ASHR | Opcode::LSHR => {
            let count = immediate(y)?;
            let kept = x.ty().lane_mask().checked_shr(count.try_into().ok()?)?;
            require(demanded & !kept == 0)?;
            cx.made_with_immediate(x, Opcode::SHL).filter(|&(_, back)| back == count).map(|(inner, _)| inner)
        }
        Opcode::ADD | Opcode::SUB | Opcode::MUL | Opcode::OR | Opcode::XOR if may_rebuild && cx.uses(operand) == 1 => {
            let [new_x, new_y] = [x, y].map(|source| with_same_bits(cx, source, with_carries, false));
            require(new_x.is_some() || new_y.is_some())?;
            Some(cx.binary(opcode, new_x.unwrap_or(x), new_y.unwrap_or(y)))
        }
        _ => None,
    }
}

/// Fixed-point code doubles the upper word of a product, and LLVM merges that shift with the one that takes the word.
fn upper_word_only(cx: &mut Cx) -> Option<Fired> {
    let [word, mask] = cx.args();
    let ([shifted], count) = (cx.solely_made_by(word, Opcode::TRUNC)?, immediate(mask)?.trailing_zeros());
    let [wide, k] = cx.solely_made_by(shifted, Opcode::LSHR)?;
    require((word.ty(), wide.ty()) == (Type::I32, Type::I64) && (1..u32::BITS).contains(&count))?;
    require(immediate(mask)? == u64::from(u32::MAX << count) && immediate(k)? == u64::from(u32::BITS - count))?;
    cx.early()?;
    let upper = cx.binary(Opcode::LSHR, wide, Operand::constant(k.ty(), u32::BITS.into()));
    let upper = cx.cast(Opcode::TRUNC, Type::I32, upper);
    cx.rewrite_with_immediate(Opcode::SHL, upper, count.into())
}

fn de_morgan(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    let inverse = |operand| cx.solely_made_by(operand, Opcode::XOR).filter(|&[_, mask]| is_all_ones(mask));
    let ([y, ones], [x, _]) = (inverse(right)?, inverse(left)?);
    let dual = cx.binary(if cx.opcode() == Opcode::AND { Opcode::OR } else { Opcode::AND }, x, y);
    cx.rewrite(Opcode::XOR, &[dual, ones])
}

fn rotation(cx: &mut Cx) -> Option<Fired> {
    require(cx.ty() == Type::I32)?;
    cx.early()?;
    let ((x, left), (y, right)) = cx.both_orders().find_map(|(high, low)| {
        cx.made_with_immediate(high, Opcode::SHL).zip(cx.made_with_immediate(low, Opcode::LSHR))
    })?;
    require(x == y && left.checked_add(right) == Some(u32::BITS.into()))?;
    cx.rewrite(Opcode::FSHL, &[x, x, Operand::constant(Type::I32, left)])
}

/// The count of a shift by a constant, unless that gives poison.
fn constant_count(shifted: Operand, count: Operand) -> Option<u64> {
    immediate(count).filter(|&count| count < shifted.ty().lane_bits().into())
}

fn merge_shifts(cx: &mut Cx) -> Option<Fired> {
    let ([left, outer], opcode) = (cx.args(), cx.opcode());
    let (k, [x, inner]) = (constant_count(left, outer)?, cx.made_by(left, opcode)?);
    let (total, last) = (constant_count(x, inner)? + k, u64::from(x.ty().lane_bits() - 1));
    if total > last && opcode != Opcode::ASHR {
        return cx.replace_with_constant(0);
    }
    require(last <= outer.ty().lane_mask())?;
    let flags = cx.flags() & cx.flags_of(left);
    cx.rewrite(opcode.with_flags(flags), &[x, Operand::constant(outer.ty(), total.min(last))])
}

fn shift_back(cx: &mut Cx) -> Option<Fired> {
    let ([left, count], outer) = (cx.args(), cx.opcode());
    let k = constant_count(left, count)? as u32;
    let inner = cx.opcode_of(left).filter(|&inner| SHIFTS.contains(&inner))?;
    require((inner == Opcode::SHL) != (outer == Opcode::SHL))?;
    let (x, _) = cx.made_with_immediate(left, inner).filter(|&(_, j)| j == u64::from(k))?;
    let (bits, promises, all) = (cx.bits(x)?, cx.flags_of(left), x.ty().lane_mask());
    let (is_lossless, mask) = match outer {
        Opcode::SHL => (promises.contains(Flags::EXACT), Some(all << k)),
        Opcode::LSHR => (promises.contains(Flags::NUW), Some(all >> k)),
        _ => (promises.contains(Flags::NSW) || bits.sign_bits() > k, None),
    };
    if is_lossless {
        return cx.replace(x);
    }
    cx.may_compute(x.ty())?;
    cx.rewrite_with_immediate(Opcode::AND, x, mask?)
}

fn shift_product(cx: &mut Cx) -> Option<Fired> {
    let [left, count] = cx.args();
    let (k, (x, j)) = (constant_count(left, count)?, cx.made_with_immediate(left, Opcode::MUL)?);
    // A wide shift of an index is usually part of an addressing mode.
    require(cx.uses(left) == 1 && x.ty().lane_bits() <= u32::BITS)?;
    let flags = if j << k <= x.ty().lane_mask() >> 1 { cx.flags() & cx.flags_of(left) } else { Flags::empty() };
    cx.rewrite_with_immediate(Opcode::MUL.with_flags(flags), x, j << k)
}

fn unsigned_shift(cx: &mut Cx) -> Option<Fired> {
    let [x, count] = cx.args();
    require(cx.bits(x)?.is_non_negative() && !x.ty().is_vector())?;
    cx.may_compute(x.ty())?;
    cx.rewrite(Opcode::LSHR.with_flags(cx.flags()), &[x, count])
}

fn whole_funnel(cx: &mut Cx) -> Option<Fired> {
    let [high, low, count] = cx.args();
    require(immediate(count)?.is_multiple_of(high.ty().lane_bits().into()))?;
    cx.replace(if cx.opcode() == Opcode::FSHL { high } else { low })
}
