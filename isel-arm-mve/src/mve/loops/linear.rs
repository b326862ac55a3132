//! 32-bit integers and addresses as wrapping sums, so that two spellings of one count can be compared.

use std::ops::{Add, Mul, Sub};

use lanec_ir::{Builder, Flags, Function, Opcode as O, Operand, Type};
use lanec_opt::analysis::SimpleLoop;
use smallvec::SmallVec;

use crate::mve::made_by;

/// The most instructions that are looked through for one sum.
const FUEL: u32 = 32;

/// What a sum is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Atom {
    /// A value or a symbol's address.
    Value(Operand),
    /// A value shifted right with zeros.
    Quotient(Operand, u32),
    /// How many turns of the loop at hand have passed.
    Turn,
}

/// A constant plus multiples of distinct atoms.
#[derive(Debug, Default)]
pub(super) struct Linear {
    pub terms: SmallVec<[(Atom, i32); 3]>,
    pub constant: i32,
}

impl From<Atom> for Linear {
    fn from(atom: Atom) -> Linear {
        Linear { terms: SmallVec::from_slice(&[(atom, 1)]), constant: 0 }
    }
}

impl From<i32> for Linear {
    fn from(constant: i32) -> Linear {
        Linear { constant, ..Linear::default() }
    }
}

impl Linear {
    /// Adds `factor` times `other`.
    fn plus(mut self, other: &Linear, factor: i32) -> Linear {
        for &(atom, scale) in &other.terms {
            let gain = scale.wrapping_mul(factor);
            match self.terms.iter().position(|term| term.0 == atom) {
                Some(place) if self.terms[place].1 == gain.wrapping_neg() => _ = self.terms.remove(place),
                Some(place) => self.terms[place].1 = self.terms[place].1.wrapping_add(gain),
                None if gain != 0 => self.terms.push((atom, gain)),
                None => {}
            }
        }
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Linear;

    fn add(self, other: T) -> Linear {
        self.plus(&other.into(), 1)
    }
}

impl Mul<i32> for Linear {
    type Output = Linear;

    fn mul(self, factor: i32) -> Linear {
        Linear::default().plus(&self, factor)
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Linear;

    fn sub(self, other: T) -> Linear {
        self.plus(&other.into(), -1)
    }
}

impl From<&Linear> for Linear {
    fn from(sum: &Linear) -> Linear {
        sum.clone()
    }
}

impl Clone for Linear {
    /// The derived one would go term by term.
    fn clone(&self) -> Linear {
        Linear { terms: SmallVec::from_slice(&self.terms), constant: self.constant }
    }
}

impl PartialEq for Linear {
    fn eq(&self, other: &Linear) -> bool {
        self.constant == other.constant && self.has_terms_of(other)
    }
}

impl Linear {
    /// The sum that `operand` is. In `inner`, a counter with a constant step is a multiple of [`Atom::Turn`].
    pub fn of(func: &Function, operand: Operand, inner: Option<&SimpleLoop>) -> Linear {
        let counter = |operand| {
            let induction = inner?.induction(func, operand)?;
            let step = induction.step.as_signed()? as i32;
            Some(Linear::of(func, induction.start, None) + Linear::from(Atom::Turn) * step)
        };
        Linear::with_phis(func, operand, &counter)
    }

    /// The sum that `operand` is, given those of some phis.
    pub fn with_phis(func: &Function, operand: Operand, phis: &dyn Fn(Operand) -> Option<Linear>) -> Linear {
        Reader { func, phis, fuel: FUEL }.read(operand)
    }

    /// `operand` itself, with no look at what makes it.
    pub fn opaque(operand: Operand) -> Linear {
        match operand.as_const() {
            Some(bits) => (bits as i32).into(),
            None if operand.as_symbol().is_some() || operand.as_slot().is_some() => {
                Linear::from(Atom::Value(operand.with_offset(0))) + operand.offset()
            }
            None => Atom::Value(operand).into(),
        }
    }

    pub fn has_terms_of(&self, other: &Linear) -> bool {
        self.terms.len() == other.terms.len() && self.terms.iter().all(|term| other.terms.contains(term))
    }

    pub fn as_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The dividend and the shift, if this is one quotient plus its constant.
    pub fn as_quotient(&self) -> Option<(Operand, u32)> {
        if let [(Atom::Quotient(dividend, shift), 1)] = self.terms[..] { Some((dividend, shift)) } else { None }
    }

    pub fn scale_of(&self, atom: Atom) -> i32 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    /// What it is on the turn of this number.
    pub fn at_turn(&self, turn: impl Into<Linear>) -> Linear {
        let scale = self.scale_of(Atom::Turn);
        self.clone().plus(&Atom::Turn.into(), scale.wrapping_neg()).plus(&turn.into(), scale)
    }

    /// A sum that is this one when multiplied by `divisor`, if each part allows one.
    pub fn divided(&self, divisor: i32) -> Option<Linear> {
        let exact = |number: i32| (number.checked_rem(divisor)? == 0).then(|| number / divisor);
        let terms = self.terms.iter().map(|&(atom, scale)| Some((atom, exact(scale)?))).collect::<Option<_>>()?;
        Some(Linear { terms, constant: exact(self.constant)? })
    }

    /// Whether `holds` is true of every value in it.
    pub fn all_values(&self, holds: impl Fn(Operand) -> bool) -> bool {
        self.terms.iter().all(|term| match term.0 {
            Atom::Value(value) | Atom::Quotient(value, _) => holds(value),
            Atom::Turn => true,
        })
    }

    /// Emits it as an `i32`, unless one of the `existing` values is it already. It does not depend on the turn.
    pub fn emit(&self, builder: &mut Builder, existing: &[Operand]) -> Operand {
        let is_it = |&operand: &Operand| operand.ty() == Type::I32 && Linear::of(builder.func, operand, None) == *self;
        if let Some(known) = existing.iter().copied().find(is_it) {
            return known;
        }
        let (added, subtracted) =
            (self.terms.iter().filter(|term| term.1 > 0), self.terms.iter().filter(|term| term.1 < 0));
        let (mut total, mut constant) = (None, self.constant);
        for &(atom, scale) in added.chain(subtracted) {
            let term = emit_term(builder, atom, scale.unsigned_abs());
            total = Some(match total {
                None if scale > 0 => term,
                None => builder.binary(O::SUB, Operand::i32(std::mem::take(&mut constant)), term),
                Some(total) => builder.binary(if scale > 0 { O::ADD } else { O::SUB }, total, term),
            });
        }
        match total {
            Some(total) if constant != 0 => builder.binary_imm(O::ADD, total, constant.into()),
            _ => total.unwrap_or(Operand::i32(constant)),
        }
    }
}

fn emit_term(builder: &mut Builder, atom: Atom, scale: u32) -> Operand {
    let value = match atom {
        Atom::Value(value) => builder.cast(O::BITCAST, Type::I32, value),
        Atom::Quotient(dividend, shift) if scale == 1 << shift => {
            return builder.binary_imm(O::AND, dividend, -1 << shift);
        }
        Atom::Quotient(dividend, shift) => builder.binary_imm(O::LSHR, dividend, shift.into()),
        Atom::Turn => unreachable!("the turn is known only inside its loop"),
    };
    match scale {
        1 => value,
        _ if scale.is_power_of_two() => builder.binary_imm(O::SHL, value, scale.ilog2().into()),
        _ => builder.binary_imm(O::MUL, value, scale.into()),
    }
}

struct Reader<'a> {
    func: &'a Function,
    phis: &'a dyn Fn(Operand) -> Option<Linear>,
    fuel: u32,
}

impl Reader<'_> {
    fn read(&mut self, operand: Operand) -> Linear {
        self.look_through(operand).unwrap_or_else(|| Linear::opaque(operand))
    }

    fn look_through(&mut self, operand: Operand) -> Option<Linear> {
        let func = self.func;
        let inst = func.producer(operand).filter(|_| operand.ty().bits() == u32::BITS && !operand.ty().is_vector())?;
        self.fuel = self.fuel.checked_sub(1)?;
        let number = func.sources(inst).get(1).and_then(|source| source.as_const()).map(|bits| bits as u32);
        Some(match (func.opcode(inst), func.sources(inst), number) {
            (O::PHI, ..) => (self.phis)(operand)?,
            (O::ADD | O::PTR_ADD, &[left, right], _) => self.read(left) + self.read(right),
            (O::OR, &[left, right], _) if func[inst].flags.contains(Flags::DISJOINT) => {
                self.read(left) + self.read(right)
            }
            (O::SUB, &[left, right], _) => self.read(left) - self.read(right),
            (O::XOR, &[source, _], Some(u32::MAX)) => Linear::from(-1) - self.read(source),
            (O::MUL, &[source, _], Some(factor)) => self.read(source) * factor as i32,
            (O::SHL, &[source, _], Some(shift @ ..32)) => self.read(source) * (1 << shift),
            (O::LSHR, &[source, _], Some(shift @ 1..32)) => self.quotient(source, shift),
            (O::AND, &[source, _], Some(mask @ 1..)) => self.masked(source, mask)?,
            (O::BITCAST | O::COPY, &[source], _) if !source.ty().is_float() && !source.ty().is_vector() => {
                self.read(source)
            }
            _ => return None,
        })
    }

    fn quotient(&mut self, dividend: Operand, shift: u32) -> Linear {
        match made_by(self.func, dividend, O::LSHR).and_then(|[inner, by]| Some((inner, by.as_const()? as u32))) {
            _ if shift == 0 => self.read(dividend),
            _ if shift >= significant_bits(self.func, dividend) => 0.into(),
            Some((inner, by @ ..32)) if by + shift < u32::BITS => Atom::Quotient(inner, by + shift).into(),
            _ => Atom::Quotient(dividend, shift).into(),
        }
    }

    /// One run of bits is the difference of two quotients.
    fn masked(&mut self, source: Operand, mask: u32) -> Option<Linear> {
        let (low, high) = (mask.trailing_zeros(), u32::BITS - mask.leading_zeros());
        // A mask that only clears the upper bits is an extension, and best left whole.
        const LONGEST_REMAINDER: u32 = 7;
        if mask.count_ones() != high - low || low == 0 && high > LONGEST_REMAINDER {
            return None;
        }
        let scaled = made_by(self.func, source, O::SHL).and_then(|[inner, by]| Some((inner, by.as_const()? as u32)));
        let (source, by) = scaled.filter(|&(_, by)| by <= low).unwrap_or((source, 0));
        Some(self.quotient(source, low - by) * (1 << low) - self.quotient(source, high - by) * (1u64 << high) as i32)
    }
}

/// How many of the low bits of the 32-bit `operand` may be ones, as far as its nearest producers show.
pub(super) fn significant_bits(func: &Function, operand: Operand) -> u32 {
    const DEPTH: u32 = 4;
    u64::BITS - greatest(func, operand, DEPTH).leading_zeros()
}

fn greatest(func: &Function, operand: Operand, depth: u32) -> u64 {
    let (most, of) = (u64::from(u32::MAX), |source| greatest(func, source, depth - 1));
    let made = func.producer(operand).filter(|_| depth > 0).map(|inst| (func.opcode(inst), func.sources(inst)));
    let bound = match made {
        Some((O::ZEXT, &[narrow])) => narrow.ty().lane_mask(),
        Some((O::AND | O::UMIN, &[left, right])) => of(left).min(of(right)),
        Some((O::ADD, &[left, right])) => of(left) + of(right),
        Some((O::MUL, &[left, right])) => of(left) * of(right),
        Some((O::LSHR, &[source, shift])) => of(source) >> shift.as_const().unwrap_or(0).min(31),
        Some((O::SHL, &[source, shift])) => of(source) << shift.as_const().unwrap_or(u64::MAX).min(32),
        _ => operand.as_const().unwrap_or(most),
    };
    bound.min(most)
}

/// The factor by which `unit` is `sum`.
pub(super) fn ratio(sum: &Linear, unit: &Linear) -> Option<i32> {
    let &(atom, scale) = unit.terms.first()?;
    sum.scale_of(atom).checked_div(scale).filter(|&factor| unit.clone() * factor == *sum)
}

/// Emits `sum` as a value of type `ty`. An address is made from the pointer in it.
pub(super) fn emit_as(builder: &mut Builder, sum: &Linear, ty: Type) -> Operand {
    let pointers: SmallVec<[Operand; 1]> = sum
        .terms
        .iter()
        .filter_map(|term| match *term {
            (Atom::Value(value), 1) if value.ty() == ty && ty.is_pointer() => Some(value),
            _ => None,
        })
        .collect();
    let offset = pointers.first().map_or(sum.clone(), |&pointer| sum.clone() - Atom::Value(pointer)).emit(builder, &[]);
    match pointers.first() {
        Some(&pointer) => builder.binary(O::PTR_ADD, pointer, offset),
        None => builder.cast(O::BITCAST, ty, offset),
    }
}
