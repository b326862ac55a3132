//! Showing that each lane of a vector is what a scalar is on the turn for that element.

use lanec_ir::{Effects, Flags, Function, Inst, Opcode as O, Operand, Type};

use super::memory::Stream;
use super::shape::Pair;
use crate::mve::lanes::{is_full, is_mask, is_promoted};
use crate::mve::loops::blocks::along;
use crate::mve::made_by;

/// The most pairs of values that are compared for one loop. It also bounds the depth.
const FUEL: u32 = 256;

/// The comparison of one vector loop with its scalar one.
pub(super) struct Lanes<'a> {
    func: &'a Function,
    pair: &'a Pair<'a>,
    streams: &'a [Stream],
    has_floats: bool,
    /// Instructions of the vector loop, each with the scalar one that it is like.
    twins: Vec<(Inst, Inst)>,
    fuel: u32,
}

/// Whether a vector instruction or two do `opcode`, so that it can be tail-predicated.
fn is_native(opcode: O) -> bool {
    let ranges = [O::SELECT..=O::SMULH, O::AND..=O::ASHR, O::SMIN..=O::SSUB_SAT, O::FADD..=O::FMUL, O::FMA..=O::FABS];
    ranges.iter().any(|range| range.contains(&opcode))
        || matches!(opcode, O::ICMP | O::FCMP | O::MINNUM | O::MAXNUM | O::CTLZ | O::BITCAST)
        || matches!(opcode, O::TRUNC | O::ZEXT | O::SEXT | O::FPTOSI | O::FPTOUI | O::SITOFP | O::UITOFP)
}

impl<'a> Lanes<'a> {
    pub fn new(func: &'a Function, pair: &'a Pair, streams: &'a [Stream], has_floats: bool) -> Lanes<'a> {
        Lanes { func, pair, streams, has_floats, twins: Vec::new(), fuel: FUEL }
    }

    pub fn into_twins(self) -> Vec<(Inst, Inst)> {
        self.twins
    }

    /// Checks that both loops store the same, and access the same elements.
    pub fn match_accesses(&mut self) -> Option<()> {
        self.streams.iter().try_for_each(|stream| {
            let (ours, theirs) = (self.func.sources(stream.vector), self.func.sources(stream.scalar));
            match self.func.opcode(stream.vector) {
                O::STORE => self.matches(ours[1], theirs[1]),
                O::MASKED_STORE => self.matches(ours[1], theirs[1]).and_then(|()| self.runs_side(ours[2], true)),
                O::MASKED_LOAD => self.runs_side(ours[1], true),
                _ => Some(()),
            }
        })
    }

    /// Checks that `mask` holds of the elements for which the scalar loop runs its side block, or of the others.
    fn runs_side(&mut self, mask: Operand, runs: bool) -> Option<()> {
        let (func, (_, condition, truth)) = (self.func, self.pair.side?);
        if truth == runs {
            return self.matches(mask, condition);
        }
        if let Some([inverse, _]) = made_by(func, mask, O::XOR).filter(|[_, ones]| ones.as_const() == Some(1)) {
            return self.matches(inverse, condition);
        }
        let (ours, theirs) = (func.producer(mask)?, func.producer(condition)?);
        let is_inverse = [ours, theirs].map(|compare| func.opcode(compare)) == [O::ICMP; 2]
            && func[ours].int_predicate().inverse() == func[theirs].int_predicate();
        is_inverse.then(|| self.all_match(func.sources(ours), func.sources(theirs)))?
    }

    /// Runs `check`, and forgets what it found if it fails.
    pub fn attempt(&mut self, check: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let known = self.twins.len();
        check(self).or_else(|| {
            self.twins.truncate(known);
            None
        })
    }

    pub fn all_match(&mut self, ours: &[Operand], theirs: &[Operand]) -> Option<()> {
        (ours.len() == theirs.len()).then_some(())?;
        self.attempt(|lanes| ours.iter().zip(theirs).try_for_each(|(&ours, &theirs)| lanes.matches(ours, theirs)))
    }

    /// Checks that each lane of `ours` is `theirs`. If `ours` is no vector, it stands for itself in every lane.
    pub fn matches(&mut self, ours: Operand, theirs: Operand) -> Option<()> {
        let func = self.func;
        self.fuel = self.fuel.checked_sub(1)?;
        (ours.ty().lane() == theirs.ty() && (!ours.ty().is_vector() || ours.ty().lanes() == self.pair.lanes))
            .then_some(())?;
        if ours.is_const() && ours.as_const() == theirs.as_const() || ours == theirs && self.pair.is_known_before(ours)
        {
            return Some(());
        }
        if let Some([lane]) = made_by(func, ours, O::SPLAT) {
            return self.matches(lane, theirs);
        }
        let (own, producer) = (func.producer(ours)?, func.producer(theirs)?);
        if self.twins.contains(&(own, producer)) {
            return Some(());
        }
        match (func.opcode(own), func.opcode(producer)) {
            (O::LOAD | O::MASKED_LOAD, _) => {
                let is_twin = self.streams.iter().any(|stream| (stream.vector, stream.scalar) == (own, producer));
                (is_twin && self.is_held(ours.ty())).then_some(())
            }
            (O::SELECT, O::PHI) => self.is_choice(own, producer),
            (O::MUL, O::SEXT | O::ZEXT) => self.is_exact_product(own, producer),
            _ => self.same_operation(own, producer),
        }
    }

    /// Checks that `select` chooses as the `phi` after the side block does.
    fn is_choice(&mut self, select: Inst, phi: Inst) -> Option<()> {
        let (func, scalar, (side, ..)) = (self.func, &self.pair.scalar, self.pair.side?);
        func[scalar.latch].phis.contains(&phi).then_some(())?;
        let ([mask, then, otherwise], from) = (func.args(select), |block| along(func, phi, block, scalar.latch));
        let arms = [from(side)?, from(scalar.header)?];
        let mut chooses = |runs: bool, ours: [Operand; 2]| {
            self.attempt(|lanes| lanes.runs_side(mask, runs).and_then(|()| lanes.all_match(&ours, &arms)))
        };
        chooses(true, [then, otherwise]).or_else(|| chooses(false, [otherwise, then]))
    }

    /// Checks that `product`, of two extended factors, is the `extension` of a narrower product that cannot wrap.
    fn is_exact_product(&mut self, product: Inst, extension: Inst) -> Option<()> {
        let (func, [narrow]) = (self.func, self.func.args(extension));
        let factors = |wide: [Operand; 2]| {
            let [left, right] = wide.map(|factor| made_by(func, factor, func.opcode(extension)).map(|[source]| source));
            Some([left?, right?])
        };
        let (ours, [left, right]) = (factors(func.args(product))?, factors(made_by(func, narrow, O::MUL)?)?);
        (left.ty().bits() + right.ty().bits() <= narrow.ty().bits()).then_some(())?;
        self.all_match(&ours, &[left, right]).or_else(|| self.all_match(&ours, &[right, left]))?;
        self.twins.push((product, extension));
        Some(())
    }

    /// Whether values of `ty` fit the vector unit.
    fn is_held(&self, ty: Type) -> bool {
        !ty.is_vector() || is_full(ty) && (self.has_floats || !ty.is_float()) || is_promoted(ty) || is_mask(ty)
    }

    /// Whether `inst` is part of a product that is wider than a register only on its way to a sum or a high half. Other
    /// wide arithmetic pairs neighbouring lanes, which tail predication would part.
    fn is_widening_idiom(&self, inst: Inst) -> bool {
        let (func, sources) = (self.func, self.func.sources(inst));
        let is_from =
            |source: Operand, opcodes: &[O]| func.producer(source).is_some_and(|it| opcodes.contains(&func.opcode(it)));
        let is_scaled = |source| is_from(source, &[O::ASHR, O::LSHR, O::SMIN, O::SMAX]);
        match func.opcode(inst) {
            O::SEXT | O::ZEXT => true,
            O::MUL => sources.iter().all(|&factor| is_from(factor, &[O::SEXT, O::ZEXT])),
            O::ASHR | O::LSHR => is_from(sources[0], &[O::MUL]) && sources[1].is_const(),
            O::SMIN | O::SMAX => is_scaled(sources[0]) && sources[1].is_const(),
            O::TRUNC => is_scaled(sources[0]),
            _ => false,
        }
    }

    /// Notes that `ours` now does the work of `theirs`, unless that would change a float result more than it may.
    pub fn pair_up(&mut self, ours: Inst, theirs: Inst) -> Option<()> {
        let func = self.func;
        let may_flush =
            (O::FADD..=O::FCMP).contains(&func.opcode(ours)) && !matches!(func.opcode(ours), O::FNEG | O::FABS);
        let is_alike = func.opcode(ours) == func.opcode(theirs)
            && func[ours].aux == func[theirs].aux
            && is_native(func.opcode(ours))
            && (func.operands(ours).iter().all(|operand| self.is_held(operand.ty())) || self.is_widening_idiom(ours))
            && (!may_flush || func[theirs].flags.contains(Flags::AFN | Flags::NNAN));
        is_alike.then(|| self.twins.push((ours, theirs)))
    }

    fn same_operation(&mut self, ours: Inst, theirs: Inst) -> Option<()> {
        let (func, own, others) = (self.func, self.func.sources(ours), self.func.sources(theirs));
        self.attempt(|lanes| {
            lanes.pair_up(ours, theirs)?;
            lanes.all_match(own, others).or_else(|| {
                let [left, right, rest @ ..] = own else { return None };
                func.effects(ours)
                    .contains(Effects::COMMUTATIVE)
                    .then(|| lanes.all_match(&[&[*right, *left], rest].concat(), others))?
            })
        })
    }
}
