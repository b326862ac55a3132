//! How often a loop turns, as a count that the loop counter can take: at least 1, and below 2^32.

use lanec_ir::{Builder, Flags, Function, IntPredicate, Opcode as O, Operand};
use lanec_opt::analysis::{ExitTest, SimpleLoop};

use super::facts::{Facts, comparison, widen};
use super::linear::{Atom, Linear};
use crate::mve::made_by;

/// The turns of a loop, if it is left at its latch.
#[derive(Clone, Debug)]
pub(super) enum Turns {
    Sum(Linear),
    /// A sum, divided by 2 to this power and rounded down.
    Floor(Linear, u32),
    /// A sum from 1 to 2^32, divided by 2 to this power and rounded up.
    Ceiling(Linear, u32),
    /// The low bits of a sum, of which there are this many. All zeros stand for 2 to that power.
    Narrow(Linear, u32),
    /// One turn, and as many more as steps of 2 to the power `shift` fit from `from` up to before `to`.
    Clamped {
        from: Linear,
        to: Linear,
        signed: bool,
        shift: u32,
    },
}

/// What the loop counter starts from if it counts elements.
pub(super) enum Elements {
    /// The first operand of the lane mask.
    Plain,
    /// The same, but one whole vector if that is negative.
    UnlessNegative,
}

/// The search for the turns of one loop.
pub(super) struct Counting<'a> {
    pub func: &'a Function,
    pub inner: &'a SimpleLoop<'a>,
    pub test: ExitTest,
    pub facts: Facts<'a>,
    /// A number of elements for which, if it is zero, any number of turns will do.
    pub idle_without: Option<Linear>,
}

impl Counting<'_> {
    fn sum(&self, operand: Operand) -> Linear {
        Linear::of(self.func, operand, None)
    }

    pub fn turns(&self) -> Option<Turns> {
        let ExitTest { counter, predicate, limit, .. } = self.test;
        let step =
            counter.step.as_signed().filter(|step| step.unsigned_abs().is_power_of_two() && step.abs() < 1 << 16)?
                as i32;
        match predicate.unsigned() {
            _ if limit.ty().bits() != u32::BITS => None,
            IntPredicate::Ne => self.until_equal(step),
            IntPredicate::Ult | IntPredicate::Ule if step > 0 => self.until_past(step),
            IntPredicate::Ugt | IntPredicate::Uge if step < 0 => self.until_past(step),
            _ => None,
        }
    }

    fn until_equal(&self, step: i32) -> Option<Turns> {
        let (size, shift) = (step.abs(), step.abs().ilog2());
        let distance = (self.sum(self.test.limit) - self.sum(self.test.counter.start)) * step.signum();
        let total = distance + if self.test.is_after_step { 0 } else { size };
        let quotient = total.divided(size);
        let has_flags = self.func[self.test.counter.update].flags.intersects(Flags::NSW | Flags::NUW | Flags::INBOUNDS);
        let is_bounded = || {
            self.inner.has_one_exit(self.func)
                && (has_flags || self.walks_memory(size, self.is_rounded_up(&total, size)))
        };
        // A quotient by at least the step is small enough that the multiplication lost nothing.
        let is_whole = |turns: &Linear| {
            size == 1 || turns.as_quotient().is_some_and(|(_, by)| by >= shift && matches!(turns.constant, 0 | 1))
        };
        match quotient {
            Some(turns) if size > 1 && is_whole(&turns) && turns.constant == 1 => Some(Turns::Sum(turns)),
            _ if !(quotient.is_some() && self.facts.is_nonzero(&total) || is_bounded()) => {
                // With one turn taken off, even a total that has wrapped to zero divides rightly.
                quotient.filter(|_| size > 1).map(|_| Turns::Ceiling(total, shift))
            }
            Some(turns) if is_whole(&turns) => Some(Turns::Sum(turns)),
            _ => Some(
                total
                    .as_constant()
                    .map_or(Turns::Floor(total, shift), |total| Turns::Sum(((total as u32 >> shift) as i32).into())),
            ),
        }
        .filter(|turns| !matches!(turns, Turns::Sum(turns) if turns.as_constant() == Some(0)))
    }

    /// Whether `total` is some number above 0 that has been rounded up, so that it is 0 only if that was near 2^32.
    fn is_rounded_up(&self, total: &Linear, size: i32) -> bool {
        let quotient = total.divided(size).filter(|turns| turns.constant == 0).and_then(|turns| turns.as_quotient());
        quotient.is_some_and(|(dividend, shift)| {
            let elements = self.sum(dividend) - ((1u32 << shift) - 1) as i32;
            self.facts.is_nonzero(&elements) || self.idle_without == Some(elements)
        })
    }

    /// Whether each turn moves an access at least `size` bytes on. A counter with that step can then not go all the
    /// way round, since no object fills the address space.
    pub fn walks_memory(&self, size: i32, may_be_masked: bool) -> bool {
        let (func, inner) = (self.func, self.inner);
        let certain =
            inner.blocks().iter().filter(|&&block| inner.always_runs(block)).flat_map(|&block| &func[block].insts);
        certain.filter(|&&inst| func.accesses_of(inst).len() == 1).any(|&inst| {
            let is_masked = func.sources(inst).iter().any(|source| crate::mve::lanes::is_mask(source.ty()));
            let address = func.sources(inst).first().filter(|address| address.ty() == crate::machine::POINTER);
            address.filter(|_| may_be_masked || !is_masked).is_some_and(|&address| {
                let address = Linear::of(func, address, Some(inner));
                address.scale_of(Atom::Turn).unsigned_abs() >= size as u32
                    && address.all_values(|value| inner.is_invariant(value))
            })
        })
    }

    fn until_past(&self, step: i32) -> Option<Turns> {
        let ExitTest { counter, predicate, is_after_step, .. } = self.test;
        let (signed, size, shift, flags) =
            (predicate.is_signed(), step.abs(), step.abs().ilog2(), self.func[counter.update].flags);
        let range =
            widen(if signed { i32::MIN } else { 0 }, signed)..=widen(if signed { i32::MAX } else { -1 }, signed);
        // A constant limit, moved by `amount`, unless that wraps.
        let moved = |limit: &Linear, amount: i32| {
            limit
                .as_constant()
                .map(|limit| widen(limit, signed) + i64::from(amount))
                .filter(|limit| range.contains(limit))
        };
        let (start, mut limit) = (self.sum(counter.start), self.sum(self.test.limit));
        if matches!(predicate.unsigned(), IntPredicate::Ule | IntPredicate::Uge) {
            limit = (moved(&limit, step.signum())? as i32).into();
        }
        let has_flag = flags.contains(Flags::INBOUNDS) && !signed
            || flags.contains(if signed { Flags::NSW } else { Flags::NUW }) && (signed || step > 0);
        if !(size == 1
            || moved(&limit, step - step.signum()).is_some()
            || has_flag && self.inner.has_one_exit(self.func))
        {
            return None;
        }
        let ordered = |near: Linear, far: Linear| if step > 0 { (near, far) } else { (far, near) };
        // The first test is in effect the second, if one before it would have passed.
        let earlier =
            if is_after_step { Some(limit.clone()) } else { moved(&limit, step).map(|limit| (limit as i32).into()) };
        if let Some((from, to)) =
            earlier.map(|limit| ordered(start.clone(), limit)).filter(|(from, to)| self.facts.is_less(from, to, signed))
        {
            return Some(match from.as_constant() {
                _ if size == 1 => Turns::Sum(to - from),
                Some(from) if from == size - 1 => Turns::Floor(to, shift),
                _ => Turns::Ceiling(to - from, shift),
            });
        }
        let (from, to) = ordered(start + if is_after_step { step } else { 0 }, limit.clone());
        let is_short = size > 1 && moved(&limit, step).is_some() || moved(&limit, step.signum()).is_some();
        (is_short
            || self.inner.has_one_exit(self.func) && (has_flag && is_after_step || self.walks_memory(size, false)))
        .then_some(Turns::Clamped { from, to, signed, shift })
    }

    /// How to count `turns` in elements, if a lane mask that starts at `elements` and falls by `lanes` ends with them.
    pub fn elements(&self, turns: &Turns, elements: &Linear, lanes: u32) -> Option<Elements> {
        let (size, power) = (lanes as i32, lanes.ilog2());
        let is_rounded_up = |sum: &Linear| {
            let quotient = sum.as_quotient().filter(|&(_, shift)| shift == power && sum.constant == 0);
            quotient.is_some_and(|(dividend, _)| self.sum(dividend) == elements.clone() + (size - 1))
        };
        let agrees = match turns {
            Turns::Sum(turns) => match (turns.as_constant(), turns.as_quotient()) {
                (Some(turns), _) => {
                    elements.as_constant().is_some_and(|elements| (elements as u32).div_ceil(lanes) == turns as u32)
                }
                (_, Some((dividend, shift))) if shift == power && turns.constant == 1 => {
                    let below = self.sum(dividend);
                    let is_last = below == elements.clone() - 1
                        || (below + size).divided(size).is_some_and(|turns| is_rounded_up(&turns));
                    is_last && self.facts.is_nonzero(elements)
                }
                _ => is_rounded_up(turns),
            },
            Turns::Floor(..) | Turns::Narrow(..) => false,
            Turns::Ceiling(total, shift) => {
                *shift == power && total == elements && self.test.predicate != IntPredicate::Ne
            }
            Turns::Clamped { from, to, signed, shift } => {
                // A first step that wraps would be followed by 2^31 elements, which no object holds.
                let has_flag =
                    self.func[self.test.counter.update].flags.contains(Flags::NSW) || self.walks_memory(size, true);
                let is_start = match from.as_constant().filter(|_| *shift == power) {
                    Some(0) => *signed && has_flag && to.clone() + size == *elements,
                    limit => limit == Some(size) && to == elements,
                };
                return is_start.then_some(if *signed { Elements::UnlessNegative } else { Elements::Plain });
            }
        };
        agrees.then_some(Elements::Plain)
    }
}

impl Turns {
    /// The turns of a loop that steps a counter of under 32 bits by one until it meets a constant. The legaliser has
    /// widened the counter, and masks it for the test.
    pub fn of_narrow_counter(func: &Function, inner: &SimpleLoop) -> Option<Turns> {
        let (condition, goes_on) = inner.latch_condition(func)?;
        let (predicate, tested, limit) = comparison(func, condition, goes_on)?;
        let [counter, mask] = made_by(func, tested, O::AND)?;
        let (mask, limit) = (mask.as_const()?, limit.as_const()?);
        let counter = Linear::of(func, counter, Some(inner));
        let step = counter.scale_of(Atom::Turn);
        let is_counted = predicate == IntPredicate::Ne
            && (mask + 1).is_power_of_two()
            && (limit..u64::from(u32::MAX)).contains(&mask)
            && step.unsigned_abs() == 1
            && counter.all_values(|value| inner.is_invariant(value));
        is_counted.then(|| Turns::Narrow((Linear::from(limit as i32) - counter.at_turn(-1)) * step, mask.count_ones()))
    }

    /// Emits the count, from the `existing` values where those are part of it.
    pub fn emit(&self, builder: &mut Builder, existing: &[Operand]) -> Operand {
        let mut shifted = |sum: &Linear, shift: u32| {
            let sum = sum.emit(builder, existing);
            sum.as_const().map_or_else(
                || builder.binary_imm(O::LSHR, sum, shift.into()),
                |sum| Operand::i32((sum >> shift) as i32),
            )
        };
        let fewer = match self {
            Turns::Sum(turns) => return turns.emit(builder, existing),
            Turns::Floor(total, shift) => return shifted(total, *shift),
            Turns::Ceiling(total, shift) => shifted(&(total.clone() - 1), *shift),
            Turns::Narrow(total, bits) => {
                let fewer = (total.clone() - 1).emit(builder, existing);
                builder.binary_imm(O::AND, fewer, (1 << bits) - 1)
            }
            Turns::Clamped { from, to, signed, shift } => {
                let [from, to] = [from, to].map(|end| end.emit(builder, existing));
                let end = builder.binary(if *signed { O::SMAX } else { O::UMAX }, to, from);
                let distance = Linear::opaque(end) - Linear::opaque(from);
                if *shift == 0 {
                    return (distance + 1).emit(builder, &[]);
                }
                let rounded = (distance + ((1 << shift) - 1)).emit(builder, &[]);
                builder.binary_imm(O::LSHR, rounded, (*shift).into())
            }
        };
        (Linear::opaque(fewer) + 1).emit(builder, &[])
    }

    /// The count, if it is constant.
    pub fn as_constant(&self) -> Option<u32> {
        match self {
            Turns::Sum(turns) => turns.as_constant().map(|turns| turns as u32),
            Turns::Ceiling(total, shift) => {
                total.as_constant().map(|total| ((total as u32).wrapping_sub(1) >> shift) + 1)
            }
            _ => None,
        }
    }
}
