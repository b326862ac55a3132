//! Compares, logic on predicates, and selects.

use lanec_arm_isa::{Condition, Op, Traits};
use lanec_ir::{Flags, FloatPredicate, Inst, IntPredicate, Opcode as O, Operand, Type};

use super::rows::{Guard, Recipe};
use crate::machine::{CORE, PREDICATE, VECTOR, VECTOR_BYTES, ZR, opcode};
use crate::mve::lanes::{ALL_LANES, Sign, container, element, is_all_ones, is_zero};
use crate::mve::opcodes::{early, row_of};
use crate::select::{NO_SHIFT, Selector};

/// The condition of `vcmp` that is `predicate`, and how it reads the lanes.
fn integer_test(predicate: IntPredicate) -> Option<(Condition, Sign)> {
    Some(match predicate {
        IntPredicate::Eq => (Condition::Eq, Sign::Either),
        IntPredicate::Ne => (Condition::Ne, Sign::Either),
        IntPredicate::Ugt => (Condition::Hi, Sign::Unsigned),
        IntPredicate::Uge => (Condition::Hs, Sign::Unsigned),
        IntPredicate::Sgt => (Condition::Gt, Sign::Signed),
        IntPredicate::Sge => (Condition::Ge, Sign::Signed),
        IntPredicate::Slt => (Condition::Lt, Sign::Signed),
        IntPredicate::Sle => (Condition::Le, Sign::Signed),
        IntPredicate::Ult | IntPredicate::Ule => return None,
    })
}

/// As [`integer_test`]. `lt`, `le` and `ne` hold for NaN, which matters unless the numbers are `ordinary`.
fn float_test(predicate: FloatPredicate, ordinary: bool) -> Option<(Condition, Sign)> {
    use FloatPredicate::*;
    let exact = |predicate| match predicate {
        Oeq => Some(Condition::Eq),
        Une => Some(Condition::Ne),
        Ogt => Some(Condition::Gt),
        Oge => Some(Condition::Ge),
        Ult => Some(Condition::Lt),
        Ule => Some(Condition::Le),
        _ => None,
    };
    let loose = || exact(predicate.or(Uno)).or(exact(predicate.and(Ord))).filter(|_| ordinary);
    exact(predicate).or_else(loose).map(|condition| (condition, Sign::Either))
}

impl Selector<'_> {
    /// The predicate that `inst` gives.
    pub(super) fn predicate_operation(&mut self, inst: Inst) -> Option<Operand> {
        let (operation, ty) = (self.input.opcode(inst), self.input.result(inst).ty());
        match (operation, self.input.sources(inst)) {
            (O::ICMP | O::FCMP, _) => self.compare_lanes(inst, false, None),
            (O::XOR, &[source, ones]) if is_all_ones(ones) => self.opposite(source),
            (O::AND | O::OR | O::XOR, &[left, right]) => self.combine_predicates(operation, left, right),
            (O::SELECT, &[left, right, no]) if is_zero(no) && left.ty() == ty => {
                self.combine_predicates(O::AND, left, right)
            }
            (O::SELECT, &[left, yes, right]) if is_all_ones(yes) && left.ty() == ty => {
                self.combine_predicates(O::OR, left, right)
            }
            (O::SELECT, sources @ [_, _, _]) => {
                let [condition, then, otherwise] = [0, 1, 2].map(|index| self.predicate_bits(sources[index]));
                let differences = self.temporary(Op::EOR, &[then, otherwise, NO_SHIFT]);
                let changes = self.temporary(Op::AND, &[differences, condition, NO_SHIFT]);
                let bits = self.temporary(Op::EOR, &[changes, otherwise, NO_SHIFT]);
                Some(self.copy(PREDICATE, bits))
            }
            (O::SPLAT, &[truth]) => Some(self.predicate(truth)),
            (O::ACTIVE_LANE_MASK, &[base, end]) => {
                let sources = [self.register(end), self.register(base), NO_SHIFT];
                let (left, clamped) = (self.output.new_value(CORE), self.output.new_value(CORE));
                let flags = self.set_flags(Some(left), Op::SUB, &sources);
                self.define(clamped, Op::CSEL, &[left, ZR, Operand::i32(Condition::Hi as i32), flags]);
                self.row(Op::VCTP, &[clamped, element(container(ty), Sign::Bits)])
            }
            (O::BUILD, parts) => self.build_predicate(ty, parts),
            _ => None,
        }
    }

    /// The generic mask, or truth value for all lanes, in `p0`.
    fn predicate(&mut self, mask: Operand) -> Operand {
        if mask.ty().is_vector() {
            return self.register(mask);
        }
        let bits = self.predicate_bits(mask);
        self.copy(PREDICATE, bits)
    }

    /// The same in the low half of a core register. The high half is zero for a mask.
    pub(super) fn predicate_bits(&mut self, mask: Operand) -> Operand {
        if mask.is_const() {
            return self.register(Operand::i32(if is_zero(mask) { 0 } else { ALL_LANES }));
        }
        let register = self.register(mask);
        match mask.ty() {
            Type::I1 => self.temporary(Op::RSB_IMM, &[register, Operand::i32(0)]),
            _ => self.copy(CORE, register),
        }
    }

    /// The compare that makes `mask`, if nothing else needs it.
    fn sole_compare(&self, mask: Operand) -> Option<Inst> {
        let is_sole = self.uses(mask) == 1 && self.is_local(mask);
        self.input.producer(mask).filter(|&inst| is_sole && matches!(self.input.opcode(inst), O::ICMP | O::FCMP))
    }

    fn opposite(&mut self, mask: Operand) -> Option<Operand> {
        match (self.sole_compare(mask), self.made_by(mask, O::XOR)) {
            (Some(compare), _) => self.compare_lanes(compare, true, None),
            (_, Some([source, ones])) if is_all_ones(ones) => Some(self.register(source)),
            _ => {
                let predicate = self.register(mask);
                Some(self.not(predicate))
            }
        }
    }

    fn not(&mut self, predicate: Operand) -> Operand {
        self.temporary_of(PREDICATE, Op::VPNOT, &[predicate])
    }

    /// A compare under a predicate is their conjunction. All else goes through core registers.
    fn combine_predicates(&mut self, operation: O, left: Operand, right: Operand) -> Option<Operand> {
        let chained = self.sole_compare(right).map(|compare| (left, compare));
        match (operation, chained.or_else(|| self.sole_compare(left).map(|compare| (right, compare)))) {
            (O::AND, Some((first, compare))) => {
                let first = self.register(first);
                self.compare_lanes(compare, false, Some(first))
            }
            (O::OR, Some((first, compare))) => {
                let first = self.opposite(first)?;
                let neither = self.compare_lanes(compare, true, Some(first))?;
                Some(self.not(neither))
            }
            _ => {
                let sources = [self.predicate_bits(left), self.predicate_bits(right), NO_SHIFT];
                let op = match operation {
                    O::AND => Op::AND,
                    O::OR => Op::ORR,
                    _ => Op::EOR,
                };
                let bits = self.temporary(op, &sources);
                Some(self.copy(PREDICATE, bits))
            }
        }
    }

    /// The lanes for which the compare `inst` holds, or fails, among those of the predicate `within`.
    fn compare_lanes(&mut self, inst: Inst, inverts: bool, within: Option<Operand>) -> Option<Operand> {
        let ([left, right], data) = (self.input.args(inst), self.input[inst]);
        if data.opcode == O::ICMP {
            let predicate = if inverts { data.int_predicate().inverse() } else { data.int_predicate() };
            return self.test([predicate, predicate.swapped()].map(integer_test), [left, right], within);
        }
        let predicate = if inverts { data.float_predicate().inverse() } else { data.float_predicate() };
        let tests = |predicate: FloatPredicate| {
            [predicate, predicate.swapped()].map(|predicate| float_test(predicate, data.flags.contains(Flags::NNAN)))
        };
        if tests(predicate) != [None; 2] {
            return self.test(tests(predicate), [left, right], within);
        }
        // What is left holds for NaN and is a conjunction of two tests, or it is the opposite of such a one.
        let unordered = if predicate.holds(None) { predicate } else { predicate.inverse() };
        let mut lanes = within.filter(|_| unordered == predicate);
        if unordered != FloatPredicate::True {
            let first = if unordered == FloatPredicate::Ueq { FloatPredicate::Ule } else { FloatPredicate::Ult };
            for step in [first, FloatPredicate::Uge] {
                lanes = Some(self.test(tests(step), [left, right], lanes)?);
            }
        }
        let lanes = lanes.unwrap_or_else(|| self.constant_predicate(ALL_LANES));
        Some(match within {
            _ if unordered == predicate => lanes,
            None => self.not(lanes),
            Some(within) => {
                let sources = [self.copy(CORE, within), self.copy(CORE, lanes), NO_SHIFT];
                let bits = self.temporary(Op::BIC, &sources);
                self.copy(PREDICATE, bits)
            }
        })
    }

    /// One `vcmp`, given the tests for its sources as they stand and exchanged. A scalar is best the second.
    fn test(
        &mut self,
        tests: [Option<(Condition, Sign)>; 2],
        sources: [Operand; 2],
        within: Option<Operand>,
    ) -> Option<Operand> {
        let swaps = tests[0].is_none() || tests[1].is_some() && self.splatted(sources[0]).is_some();
        let (condition, sign) = tests[usize::from(swaps)]?;
        let [left, right] = if swaps { [sources[1], sources[0]] } else { sources };
        let recipe = Recipe::new(Op::VCMP, &[left, right, Operand::i32(condition as i32), element(left.ty(), sign)]);
        Some(self.cook(recipe, within.map(|predicate| Guard { predicate, inactive: None }))?[0])
    }

    /// The operation that makes `arm`, if it can run here under a predicate and leave `inactive` in the other lanes.
    fn predicable(&self, mask: Operand, arm: Operand, inactive: Operand) -> Option<Inst> {
        let producer = self.input.producer(arm).filter(|_| self.uses(arm) == 1 && self.is_local(arm))?;
        let (operation, sources) = (self.input.opcode(producer), self.input.sources(producer));
        let is_row = match row_of(operation) {
            Some(op) => op.traits().contains(Traits::VPT) && self.early_recipe(producer)?.1.is_none(),
            None => lanec_ir::eval::is_lanewise(operation) || operation == O::SPLAT,
        };
        let is_one = !matches!(operation, O::SELECT | O::ZEXT | O::SEXT | O::BITCAST | O::COPY | O::FREEZE);
        let is_pure = self.input.effects(producer).is_speculatable() && self.input.results(producer).len() == 1;
        // Otherwise `inactive` needs a copy first, and `vpsel` is shorter.
        let is_spent = inactive.is_value()
            && (self.uses(inactive) == 1 || sources.iter().any(|&source| self.has_lanes_of(source, mask, inactive)));
        (is_row && is_one && is_pure && is_spent).then_some(producer)
    }

    /// Whether `vector` is `inactive` in the lanes that `mask` leaves out.
    fn has_lanes_of(&self, vector: Operand, mask: Operand, inactive: Operand) -> bool {
        let selected =
            Some(vector).filter(|vector| vector.ty().is_vector()).and_then(|vector| self.made_by(vector, O::SELECT));
        vector == inactive || selected.is_some_and(|[own, _, otherwise]| own == mask && otherwise == inactive)
    }

    pub(super) fn select_lanes(&mut self, mask: Operand, then: Operand, otherwise: Operand) -> Option<Operand> {
        let ends_loop = self.made_by::<0>(mask, early(Op::VCTP)).is_some();
        let inverted = self
            .predicable(Operand::ABSENT, otherwise, then)
            .filter(|_| self.sole_compare(mask).is_some() && !ends_loop);
        let (producer, inactive, inverts) = match (self.predicable(mask, then, otherwise), inverted) {
            (Some(producer), _) => (producer, otherwise, false),
            (None, Some(producer)) => (producer, then, true),
            (None, None) => {
                let sources = [self.register(then), self.register(otherwise), self.predicate(mask)];
                return Some(self.temporary_of(VECTOR, Op::VPSEL, &sources));
            }
        };
        let recipe = self.early_recipe(producer).map(|early| early.0).or_else(|| self.recipe(producer))?;
        let predicate = if inverts { self.opposite(mask)? } else { self.predicate(mask) };
        if !recipe.accumulates()
            || self.has_lanes_of(*recipe.sources.first()?, if inverts { Operand::ABSENT } else { mask }, inactive)
        {
            let inactive = (!recipe.accumulates()).then_some(inactive);
            return Some(self.cook(recipe, Some(Guard { predicate, inactive }))?[0]);
        }
        let sources = [self.cook(recipe, None)?[0], self.register(inactive), predicate];
        Some(self.temporary_of(VECTOR, Op::VPSEL, &sources))
    }

    /// The vector of type `ty` with 1 or -1 in the lanes of `mask`, and 0 in the others.
    pub(super) fn expand_predicate(&mut self, ty: Type, mask: Operand, signed: bool) -> Option<Operand> {
        self.select_lanes(mask, Operand::int(ty, if signed { -1 } else { 1 }), Operand::int(ty, 0))
    }

    /// The predicate of type `ty` whose lanes are those of `parts`: truth values or shorter predicates.
    fn build_predicate(&mut self, ty: Type, parts: &[Operand]) -> Option<Operand> {
        let (width, length) = (VECTOR_BYTES / ty.lanes(), parts[0].ty().lanes());
        let places = || (0..).step_by((length * width) as usize).zip(parts);
        let ones = places().filter(|(_, part)| is_all_ones(**part));
        let fixed = ones.fold(0, |bits, (start, _)| bits | ((1 << (length * width)) - 1) << start);
        let mut bits = self.constant(Operand::i32(fixed), CORE, parts.iter().any(|part| part.is_value()));
        for (start, &part) in places().filter(|(_, part)| part.is_value()) {
            let source = self.predicate_bits(part);
            for lane in 0..length {
                bits = self.move_lane_bits(bits, start as u32 + lane * width, width, source, part.ty(), lane);
            }
        }
        Some(self.copy(PREDICATE, bits))
    }

    /// `bits` with `width` of them from `start` on set as `lane` is in `source`, a mask of type `from`.
    fn move_lane_bits(
        &mut self,
        bits: Operand,
        start: u32,
        width: u32,
        source: Operand,
        from: Type,
        lane: u32,
    ) -> Operand {
        let number = |number: u32| Operand::i32(number as i32);
        let spread = match from {
            Type::I1 => source,
            _ => self.temporary(Op::SBFX, &[source, number(lane * VECTOR_BYTES / from.lanes()), number(1)]),
        };
        let result = self.output.new_value(CORE);
        self.update(result, Op::BFI, &[bits, spread, number(start), number(width)]);
        result
    }

    pub(super) fn split_predicate(&mut self, parts: &[Operand], whole: Operand) {
        let (source, ty) = (self.predicate_bits(whole), parts[0].ty());
        for (index, part) in (0..).zip(parts).filter(|&(_, &part)| self.is_wanted(part)).collect::<Vec<_>>() {
            if ty == Type::I1 {
                let place = Operand::i32((index * VECTOR_BYTES / whole.ty().lanes()) as i32);
                let home = self.home(part.plain());
                self.emit(opcode(Op::UBFX), &[home], &[source, place, Operand::i32(1)]);
                continue;
            }
            let (width, mut bits) = (VECTOR_BYTES / ty.lanes(), self.constant(Operand::i32(0), CORE, true));
            for lane in 0..ty.lanes() {
                bits = self.move_lane_bits(bits, lane * width, width, source, whole.ty(), index * ty.lanes() + lane);
            }
            self.bind(part.plain(), bits);
        }
    }
}
