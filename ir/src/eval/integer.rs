//! Operations on integers and addresses.

use super::{Failure, Number, Results, poison_if};
use crate::{Flags, Head, IntPredicate, Opcode, Type};

pub(super) fn evaluate(head: Head, sources: &[Number], ty: Type) -> Result<Results, Failure> {
    match sources {
        [a] => unary(head, a, ty).map(|result| (result, None)),
        [a, b] => match with_two_results(head.opcode, a, b) {
            Some((first, second)) => Ok((first, Some(second))),
            None => binary(head, a, b).map(|result| (result, None)),
        },
        [a, b, c] => ternary(head.opcode, a, b, c),
        _ => Err(Failure::NotLanewise),
    }
}

fn unary(head: Head, a: &Number, ty: Type) -> Result<Number, Failure> {
    let has = |flag| head.flags.contains(flag);
    let (width, count) = (a.width(), |count: u32| Number::new(ty, count.into()));
    poison_if((has(Flags::NONZERO) && a.is_zero()) || (has(Flags::NNEG) && a.is_negative()))?;
    Ok(match head.opcode {
        Opcode::ABS => {
            poison_if(has(Flags::NSW) && a.magnitude().is_negative())?;
            a.magnitude()
        }
        Opcode::CTPOP => count(a.count_ones()),
        Opcode::CTLZ => count(a.leading_zeros()),
        Opcode::CTTZ => count(a.trailing_zeros()),
        Opcode::BSWAP => a.permuted(|bit| (width - 1 - bit) ^ 7),
        Opcode::BITREVERSE => a.permuted(|bit| width - 1 - bit),
        Opcode::TRUNC => {
            let loses = |signed| a.resized(ty).extended(a.ty(), signed) != *a;
            poison_if((has(Flags::NUW) && loses(false)) || (has(Flags::NSW) && loses(true)))?;
            a.resized(ty)
        }
        Opcode::ZEXT => a.resized(ty),
        Opcode::SEXT => a.extended(ty, true),
        _ => return Err(Failure::NotLanewise),
    })
}

/// The low and high halves of a product.
fn wide_product(a: &Number, b: &Number, signed: bool) -> (Number, Number) {
    if a.width() <= u64::BITS {
        let widened = |number: &Number| {
            let bits = number.extended(Type::I64, signed).low();
            if signed { i128::from(bits as i64) } else { bits.into() }
        };
        let product = widened(a).wrapping_mul(widened(b));
        return (Number::new(a.ty(), product as u64), Number::new(a.ty(), (product >> a.width()) as u64));
    }
    // The widest type has no double, so the product is summed from those of the halves.
    let half = a.width().div_ceil(2);
    let roomy = Type::int(3 * half + 2);
    let [a_wide, b_wide] = [a, b].map(|number| number.extended(roomy, signed));
    let b_low = b.resized(Type::int(half)).resized(roomy);
    let upper =
        a_wide.times(&b_wide.shifted_right(half, signed)).plus(&a_wide.times(&b_low).shifted_right(half, signed));
    (a.times(b), upper.shifted_right(a.width() - half, signed).resized(a.ty()))
}

/// The wrapped result of an addition, subtraction, multiplication or left shift, and whether it wrapped.
fn overflowing(opcode: Opcode, a: &Number, b: &Number, signed: bool) -> (Number, bool) {
    let differ = |x: &Number, y: &Number| x.is_negative() != y.is_negative();
    match opcode {
        Opcode::ADD => {
            let sum = a.plus(b);
            let wrapped = if signed { !differ(a, b) && differ(a, &sum) } else { sum.compare(a, false).is_lt() };
            (sum, wrapped)
        }
        Opcode::SUB => {
            let difference = a.minus(b);
            let wrapped = if signed { differ(a, b) && differ(a, &difference) } else { a.compare(b, false).is_lt() };
            (difference, wrapped)
        }
        Opcode::MUL => {
            let (low, high) = wide_product(a, b, signed);
            let wrapped = high != low.shifted_right(a.width(), signed);
            (low, wrapped)
        }
        _ => {
            let shifted = a.shifted_left(b.low() as u32);
            let wrapped = shifted.shifted_right(b.low() as u32, signed) != *a;
            (shifted, wrapped)
        }
    }
}

fn saturating(opcode: Opcode, a: &Number, b: &Number, signed: bool) -> Number {
    match overflowing(opcode, a, b, signed) {
        (result, false) => result,
        _ if !signed => Number::signed(a.ty(), if opcode == Opcode::SUB { 0 } else { -1 }),
        _ if a.is_negative() => Number::signed_min(a.ty()),
        _ => Number::signed_min(a.ty()).inverted(),
    }
}

fn with_two_results(opcode: Opcode, a: &Number, b: &Number) -> Option<(Number, Number)> {
    let (result, wrapped) = match opcode {
        Opcode::UMUL_WIDE | Opcode::SMUL_WIDE => return Some(wide_product(a, b, opcode == Opcode::SMUL_WIDE)),
        Opcode::UADD_OVERFLOW => overflowing(Opcode::ADD, a, b, false),
        Opcode::SADD_OVERFLOW => overflowing(Opcode::ADD, a, b, true),
        Opcode::USUB_OVERFLOW => overflowing(Opcode::SUB, a, b, false),
        Opcode::SSUB_OVERFLOW => overflowing(Opcode::SUB, a, b, true),
        Opcode::UMUL_OVERFLOW => overflowing(Opcode::MUL, a, b, false),
        Opcode::SMUL_OVERFLOW => overflowing(Opcode::MUL, a, b, true),
        _ => return None,
    };
    Some((result, Number::truth(wrapped)))
}

fn divide(head: Head, a: &Number, b: &Number) -> Result<Number, Failure> {
    let signed = matches!(head.opcode, Opcode::SDIV | Opcode::SREM);
    if b.is_zero() || (signed && b.inverted().is_zero() && *a == Number::signed_min(a.ty())) {
        return Err(Failure::Undefined);
    }
    let [a_negative, b_negative] = [a, b].map(|number| signed && number.is_negative());
    let (quotient, remainder) = a.negated_if(a_negative).divided_by(&b.negated_if(b_negative));
    if matches!(head.opcode, Opcode::UREM | Opcode::SREM) {
        return Ok(remainder.negated_if(a_negative));
    }
    poison_if(head.flags.contains(Flags::EXACT) && !remainder.is_zero())?;
    Ok(quotient.negated_if(a_negative != b_negative))
}

fn binary(head: Head, a: &Number, b: &Number) -> Result<Number, Failure> {
    let (opcode, has) = (head.opcode, |flag| head.flags.contains(flag));
    if matches!(opcode, Opcode::SHL | Opcode::LSHR | Opcode::ASHR | Opcode::USHL_SAT | Opcode::SSHL_SAT) {
        poison_if(b.saturated() >= a.width().into())?;
    }
    let pick = |signed, lesser| if a.compare(b, signed).is_lt() == lesser { a } else { b }.clone();
    Ok(match opcode {
        Opcode::MUL if head.flags.is_empty() => a.times(b),
        Opcode::ADD | Opcode::SUB | Opcode::MUL | Opcode::SHL => {
            poison_if(has(Flags::NSW) && overflowing(opcode, a, b, true).1)?;
            let (result, wrapped) = overflowing(opcode, a, b, false);
            poison_if(has(Flags::NUW) && wrapped)?;
            result
        }
        Opcode::PTR_ADD => a.plus(b),
        Opcode::UMULH | Opcode::SMULH => wide_product(a, b, opcode == Opcode::SMULH).1,
        Opcode::UDIV | Opcode::SDIV | Opcode::UREM | Opcode::SREM => divide(head, a, b)?,
        Opcode::AND => a.zip(b, |a, b| a & b),
        Opcode::OR => {
            poison_if(has(Flags::DISJOINT) && !a.zip(b, |a, b| a & b).is_zero())?;
            a.zip(b, |a, b| a | b)
        }
        Opcode::XOR => a.zip(b, |a, b| a ^ b),
        Opcode::LSHR | Opcode::ASHR => {
            poison_if(has(Flags::EXACT) && u64::from(a.trailing_zeros()) < b.low())?;
            a.shifted_right(b.low() as u32, opcode == Opcode::ASHR)
        }
        Opcode::SMIN => pick(true, true),
        Opcode::SMAX => pick(true, false),
        Opcode::UMIN => pick(false, true),
        Opcode::UMAX => pick(false, false),
        Opcode::UADD_SAT | Opcode::SADD_SAT => saturating(Opcode::ADD, a, b, opcode == Opcode::SADD_SAT),
        Opcode::USUB_SAT | Opcode::SSUB_SAT => saturating(Opcode::SUB, a, b, opcode == Opcode::SSUB_SAT),
        Opcode::USHL_SAT | Opcode::SSHL_SAT => saturating(Opcode::SHL, a, b, opcode == Opcode::SSHL_SAT),
        Opcode::ICMP => {
            let predicate = IntPredicate::from_aux(head.aux);
            Number::truth(predicate.holds(a.compare(b, predicate.is_signed())))
        }
        _ => return Err(Failure::NotLanewise),
    })
}

fn ternary(opcode: Opcode, a: &Number, b: &Number, c: &Number) -> Result<Results, Failure> {
    Ok(match opcode {
        Opcode::FSHL | Opcode::FSHR => {
            let roomy = Type::int(a.width().max(u32::BITS));
            let count = c.resized(roomy).divided_by(&Number::new(roomy, a.width().into())).1.low() as u32;
            let left = if opcode == Opcode::FSHL { count } else { a.width() - count };
            (a.shifted_left(left).zip(&b.shifted_right(a.width() - left, false), |high, low| high | low), None)
        }
        Opcode::ADD_CARRY | Opcode::SUB_BORROW => {
            let step = if opcode == Opcode::ADD_CARRY { Opcode::ADD } else { Opcode::SUB };
            let (partial, first) = overflowing(step, a, b, false);
            let (result, second) = overflowing(step, &partial, &c.resized(a.ty()), false);
            (result, Some(Number::truth(first || second)))
        }
        Opcode::UDOT4 | Opcode::SDOT4 => {
            let widen = |byte: u8| if opcode == Opcode::SDOT4 { i64::from(byte as i8) } else { byte.into() };
            let sum = a.bytes().zip(b.bytes()).map(|(a, b)| widen(a) * widen(b)).sum();
            (c.plus(&Number::signed(c.ty(), sum)), None)
        }
        _ => return Err(Failure::NotLanewise),
    })
}
