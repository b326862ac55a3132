//! What the branches on the way to a block have shown.

use lanec_ir::analysis::Dominators;
use lanec_ir::{Block, Function, IntPredicate, Opcode as O, Operand};
use smallvec::SmallVec;

use super::linear::{Atom, Linear, significant_bits};

/// How many dominators are looked at.
const REACH: usize = 16;
/// How deep a condition is taken apart.
const DEPTH: u32 = 4;
const SIGN_BIT: u32 = u32::BITS - 1;

/// A comparison that holds: `lesser < greater`, `lesser <= greater` or `lesser != greater`.
struct Fact {
    predicate: IntPredicate,
    lesser: Linear,
    greater: Linear,
}

/// The comparisons of 32-bit values that hold in a block.
pub(super) struct Facts<'a> {
    func: &'a Function,
    facts: SmallVec<[Fact; 4]>,
    /// Conditions that do not both hold.
    exclusions: SmallVec<[[Operand; 2]; 4]>,
}

/// The condition of the branch that is the only way into `block`, and its value on that way.
pub(super) fn entry_condition(func: &Function, block: Block) -> Option<(Operand, bool)> {
    let &[edge] = func.preds(block) else { return None };
    let branch = Some(func.terminator(edge.block)).filter(|&last| func.opcode(last) == O::BRANCH)?;
    let [condition, then, otherwise] = func.args(branch);
    (then != otherwise).then_some((condition, then.as_block() == Some(block)))
}

/// The comparison of 32-bit values that holds when `condition` is `truth`, with any constant second.
pub(super) fn comparison(func: &Function, condition: Operand, truth: bool) -> Option<(IntPredicate, Operand, Operand)> {
    let compare = func.producer_if(condition, O::ICMP)?;
    let ([left, right], predicate) = (func.args(compare), func[compare].int_predicate());
    let predicate = if truth { predicate } else { predicate.inverse() };
    (left.ty().bits() == u32::BITS).then_some(if left.is_const() {
        (predicate.swapped(), right, left)
    } else {
        (predicate, left, right)
    })
}

/// `number` as the integer that it is with or without a sign.
pub(super) fn widen(number: i32, signed: bool) -> i64 {
    if signed { number.into() } else { (number as u32).into() }
}

impl<'a> Facts<'a> {
    pub fn at(func: &'a Function, dominators: &Dominators, block: Block) -> Facts<'a> {
        let mut facts = Facts { func, facts: SmallVec::new(), exclusions: SmallVec::new() };
        for block in std::iter::successors(Some(block), |&block| dominators.parent(block)).take(REACH) {
            if let Some((condition, truth)) = entry_condition(func, block) {
                facts.learn(condition, truth, DEPTH);
            }
        }
        facts
    }

    fn learn(&mut self, condition: Operand, truth: bool, depth: u32) -> Option<()> {
        let (func, producer) = (self.func, self.func.producer(condition)?);
        if func.opcode(producer) == if truth { O::AND } else { O::OR } {
            let depth = depth.checked_sub(1)?;
            func.sources(producer).iter().for_each(|&part| _ = self.learn(part, truth, depth));
            return Some(());
        }
        if func.opcode(producer) == O::AND {
            self.exclusions.push(func.args(producer));
        }
        let (predicate, left, right) = comparison(func, condition, truth)?;
        let [left, right] = [left, right].map(|side| Linear::of(func, side, None));
        self.facts.push(match predicate.unsigned() {
            IntPredicate::Eq => return None,
            IntPredicate::Ugt | IntPredicate::Uge => {
                Fact { predicate: predicate.swapped(), lesser: right, greater: left }
            }
            _ => Fact { predicate, lesser: left, greater: right },
        });
        Some(())
    }

    /// Whether `sum` has a clear sign bit by the way in which it is made.
    fn is_small(&self, sum: &Linear) -> bool {
        match sum.terms[..] {
            [(Atom::Value(value), 1)] => sum.constant == 0 && significant_bits(self.func, value) < u32::BITS,
            [(Atom::Quotient(..), 1)] => sum.constant == 0,
            _ => false,
        }
    }

    /// The least that `sum` can be.
    pub fn least(&self, sum: &Linear, signed: bool) -> i64 {
        if let Some(constant) = sum.as_constant() {
            return widen(constant, signed);
        }
        let is_small = self.is_small(sum);
        let floor = if signed && !is_small { i32::MIN.into() } else { 0 };
        let bounds = self.facts.iter().filter_map(|Fact { predicate, lesser, greater }| {
            let is_strict = i64::from(predicate.unsigned() != IntPredicate::Ule);
            if *predicate == IntPredicate::Ne {
                let differs = lesser.clone() - greater;
                return (floor == 0 && (differs == *sum || differs * -1 == *sum)).then_some(1);
            }
            let bound = lesser.as_constant().map(|bound| widen(bound, predicate.is_signed()));
            let bound = bound.or((!predicate.is_signed()).then_some(0)).filter(|_| greater == sum)? + is_strict;
            (predicate.is_signed() == signed || if signed { is_small } else { bound >= 0 }).then_some(bound)
        });
        bounds.fold(floor, i64::max)
    }

    /// `sum` without the sign bits of the values that are known to have none.
    pub fn simplify(&self, sum: &Linear) -> Linear {
        let is_zero = |atom| matches!(atom, Atom::Quotient(value, SIGN_BIT) if self.least(&Linear::of(self.func, value, None), true) >= 0);
        Linear { terms: sum.terms.iter().copied().filter(|term| !is_zero(term.0)).collect(), constant: sum.constant }
    }

    /// Whether two ranges of addresses, each from its start to its end, are known to have none in common.
    pub fn are_apart(&self, first: &[Linear; 2], second: &[Linear; 2]) -> bool {
        let is = |operand, sum: &Linear| self.simplify(&Linear::of(self.func, operand, None)) == self.simplify(sum);
        let starts_below =
            |condition, ours: &[Linear; 2], theirs: &[Linear; 2]| match comparison(self.func, condition, true) {
                Some((IntPredicate::Ult, start, end) | (IntPredicate::Ugt, end, start)) => {
                    is(start, &ours[0]) && is(end, &theirs[1])
                }
                _ => false,
            };
        let orders = self.exclusions.iter().flat_map(|&[left, right]| [[left, right], [right, left]]);
        orders.into_iter().any(|[left, right]| starts_below(left, first, second) && starts_below(right, second, first))
    }

    pub fn is_less(&self, lesser: &Linear, greater: &Linear, signed: bool) -> bool {
        let wanted = if signed { IntPredicate::Slt } else { IntPredicate::Ult };
        lesser.as_constant().is_some_and(|lesser| widen(lesser, signed) < self.least(greater, signed))
            || self
                .facts
                .iter()
                .any(|fact| fact.predicate == wanted && fact.lesser == *lesser && fact.greater == *greater)
    }

    pub fn is_nonzero(&self, sum: &Linear) -> bool {
        let differs = |fact: &Fact| {
            let difference = fact.greater.clone() - &fact.lesser;
            fact.predicate.unsigned() != IntPredicate::Ule && (difference == *sum || difference * -1 == *sum)
        };
        let is_quotient = match sum.terms[..] {
            [(Atom::Quotient(dividend, shift), scale)]
                if sum.constant == 0 && (1..=1i64 << shift).contains(&scale.into()) =>
            {
                self.least(&Linear::of(self.func, dividend, None), false) >> shift > 0
                    || self.least(&Atom::Quotient(dividend, shift).into(), false) > 0
            }
            _ => false,
        };
        let exceeds = sum.constant <= 0 && self.least(&(sum.clone() - sum.constant), false) > -i64::from(sum.constant);
        is_quotient || exceeds || self.least(sum, false) > 0 || self.facts.iter().any(differs)
    }
}
