//! Showing that a remainder, with every lane active, does what one turn of its loop does.

use lanec_arm_isa::Traits;
use lanec_ir::{AuxKind, Block, Builder, Effects, Flags, Function, Inst, Opcode as O, Operand, Table, Value};
use lanec_opt::analysis::SimpleLoop;
use smallvec::SmallVec;

use super::fold::Shape;
use super::linear::Linear;
use super::reach::{grain, is_reduction, is_sum, local_inputs};
use crate::machine::VECTOR_BYTES;
use crate::mve::lanes::{is_full, is_mask, is_zero};
use crate::mve::made_by;
use crate::mve::opcodes::row_of;

/// The most pairs of values that are compared for one loop.
const FUEL: u32 = 1024;

/// What a value is once the loop is over.
pub(super) enum State {
    /// A sum in the number of turns.
    Sum(Linear),
    /// What this phi of the body would be on one more turn.
    Phi(Inst),
    Other,
}

/// How a value of the remainder is like one of the body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Like {
    /// The body's value serves on every turn.
    Same,
    /// It depends on the mask or on memory, so the remainder's instruction must run.
    OnWholeTurns,
}

/// The comparison of one remainder with its body.
pub(super) struct Likeness<'a> {
    func: &'a Function,
    inner: &'a SimpleLoop<'a>,
    homes: &'a Table<Value, Block>,
    shape: Shape,
    mask: Operand,
    states: &'a [(Operand, State)],
    /// The number of turns, if one sum gives it whether or not the loop is entered.
    turns: Option<&'a Linear>,
    /// Values of the remainder, each with its like in the body.
    pairs: Vec<(Operand, Operand, Like)>,
    fuel: u32,
}

/// The instructions of the remainder that become the body, and the body's values for those that they use.
pub(super) struct Steps {
    /// Each with the flags that both sides have.
    insts: Vec<(Inst, Flags)>,
    known: Vec<(Operand, Operand)>,
    mask: Operand,
}

impl<'a> Likeness<'a> {
    pub fn new(
        func: &'a Function,
        inner: &'a SimpleLoop<'a>,
        homes: &'a Table<Value, Block>,
        shape: Shape,
        mask: Operand,
        states: &'a [(Operand, State)],
        turns: Option<&'a Linear>,
    ) -> Likeness<'a> {
        Likeness { func, inner, homes, shape, mask, states, turns, pairs: Vec::new(), fuel: FUEL }
    }

    fn is_in(&self, block: Block, operand: Operand) -> bool {
        operand.as_value().and_then(|value| self.homes.get(value)) == Some(&block)
    }

    fn state(&self, operand: Operand) -> Option<&'a State> {
        self.states.iter().find(|state| state.0 == operand).map(|state| &state.1)
    }

    fn stores(&self, block: Block) -> impl Iterator<Item = Inst> + use<'a> {
        let func = self.func;
        func[block].insts[..func.terminators_start(block)]
            .iter()
            .copied()
            .filter(move |&inst| func.effects(inst).must_stay())
    }

    /// How many stores come before `inst`, if it is in `block`.
    fn epoch(&self, block: Block, inst: Inst) -> Option<usize> {
        let before = &self.func[block].insts[..self.func[block].insts.iter().position(|&other| other == inst)?];
        Some(before.iter().filter(|&&other| self.func.effects(other).must_stay()).count())
    }

    /// Checks that both sides make the same stores in the same order, and have no other effects.
    pub fn match_stores(&mut self) -> Option<()> {
        (self.stores(self.shape.body).count() == self.stores(self.shape.remainder).count()).then_some(())?;
        for (ours, theirs) in self.stores(self.shape.body).zip(self.stores(self.shape.remainder)) {
            self.func.sources(theirs).last().filter(|&&mask| self.is_within_mask(mask))?;
            self.same_operation(ours, theirs)?;
        }
        Some(())
    }

    /// Whether `theirs` in the remainder is `ours` in the body.
    pub fn matches(&mut self, ours: Operand, theirs: Operand) -> Option<Like> {
        if let Some(known) = self.pairs.iter().find(|pair| (pair.0, pair.1) == (theirs, ours)) {
            return Some(known.2);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let known = self.pairs.len();
        let Some(like) = self.compare(ours, theirs).filter(|_| ours.ty() == theirs.ty()) else {
            self.pairs.truncate(known);
            return None;
        };
        self.pairs.push((theirs, ours, like));
        Some(like)
    }

    fn compare(&mut self, ours: Operand, theirs: Operand) -> Option<Like> {
        let func = self.func;
        let is_carried = matches!(self.state(theirs), Some(&State::Phi(phi)) if func.result(phi) == ours);
        if ours == theirs && self.inner.is_invariant(ours) || is_carried || self.is_same_sum(ours, theirs) {
            return Some(Like::Same);
        }
        let producer = func.producer(theirs)?;
        let unmasked = match (func.opcode(producer), func.sources(producer)) {
            (O::SELECT, &[mask, active, _]) | (O::AND, &[mask, active] | &[active, mask]) if mask == self.mask => {
                Some(active)
            }
            _ => None,
        };
        if let Some(active) = unmasked {
            return self.matches(ours, active).map(|_| Like::OnWholeTurns);
        }
        let own = func.producer(ours)?;
        let place = |inst, value| func.results(inst).iter().position(|&result| result == value);
        (place(own, ours) == place(producer, theirs)).then(|| self.same_operation(own, producer))?
    }

    fn is_same_sum(&self, ours: Operand, theirs: Operand) -> bool {
        if ours.ty().bits() != u32::BITS || ours.ty().is_vector() || ours.ty().is_float() {
            return false;
        }
        let ours = Linear::of(self.func, ours, Some(self.inner));
        let theirs = Linear::with_phis(self.func, theirs, &|phi| {
            if let State::Sum(sum) = self.state(phi)? { Some(sum.clone()) } else { None }
        });
        ours.all_values(|value| self.inner.is_invariant(value))
            && (ours == theirs || self.turns.is_some_and(|turns| ours.at_turn(turns) == theirs.at_turn(turns)))
    }

    /// The opcode and the sources of `inst` with every lane active, and whether that takes the mask away.
    fn unmasked(&self, inst: Inst) -> (O, &'a [Operand], bool) {
        match (self.func.opcode(inst), self.func.sources(inst)) {
            (O::MASKED_LOAD, sources) if sources[1] == self.mask => (O::LOAD, &sources[..1], true),
            (O::MASKED_STORE, sources) if sources[2] == self.mask => (O::STORE, &sources[..2], true),
            (opcode, [rest @ .., mask]) if *mask == self.mask && row_of(opcode).is_some() => (opcode, rest, true),
            (opcode, sources) => (opcode, sources, false),
        }
    }

    fn same_operation(&mut self, ours: Inst, theirs: Inst) -> Option<Like> {
        let (func, (opcode, sources, is_masked)) = (self.func, self.unmasked(theirs));
        let (effects, own) = (func.effects(ours) | func.effects(theirs), func.sources(ours));
        let touches_memory = effects.intersects(Effects::READS | Effects::WRITES);
        let is_alike = match func.info(ours).aux {
            AuxKind::Access => {
                let epoch = self.epoch(self.shape.body, ours);
                epoch.is_some() && epoch == self.epoch(self.shape.remainder, theirs)
            }
            _ => !touches_memory && func[ours].aux == func[theirs].aux,
        };
        if opcode != func.opcode(ours)
            || opcode == O::PHI
            || !is_alike
            || effects.contains(Effects::ORDERED)
            || sources.len() != own.len()
        {
            return None;
        }
        let least = if is_masked || touches_memory { Like::OnWholeTurns } else { Like::Same };
        let mut in_order = |swapped: bool| {
            let known = self.pairs.len();
            let place = |index: usize| if swapped && index < 2 { 1 - index } else { index };
            let like = (0..own.len())
                .try_fold(least, |like, index| Some(like.max(self.matches(own[place(index)], sources[index])?)));
            self.pairs.truncate(if like.is_some() { usize::MAX } else { known });
            like
        };
        in_order(false)
            .or_else(|| (effects.contains(Effects::COMMUTATIVE) || is_symmetric(opcode)).then(|| in_order(true))?)
    }

    fn is_within_mask(&self, mask: Operand) -> bool {
        mask == self.mask
            || is_mask(mask.ty()) && made_by::<2>(self.func, mask, O::AND).is_some_and(|both| both.contains(&self.mask))
    }

    fn is_zeroing_load(&self, vector: Operand) -> bool {
        let Some(load) = self.func.producer(vector) else { return false };
        let is_gather = row_of(self.func.opcode(load)).is_some_and(|op| op.traits().contains(Traits::LOAD));
        (is_gather || self.func.opcode(load) == O::MASKED_LOAD) && self.func.sources(load).contains(&self.mask)
    }

    /// Whether tail predication will leave the lanes of `vector` past the last element as they are.
    fn keeps_tail(&self, vector: Operand) -> bool {
        let Some(inst) = self.func.producer(vector).filter(|_| self.is_in(self.shape.remainder, vector)) else {
            return true;
        };
        let ignores_zero = vector.ty().is_int() || self.func[inst].flags.contains(Flags::NSZ);
        let is_zero = |operand| self.is_zeroing_load(operand);
        match (self.func.opcode(inst), self.func.sources(inst)) {
            (O::SELECT, &[mask, _, inactive]) => self.is_within_mask(mask) && self.keeps_tail(inactive),
            (O::ADD | O::FADD, &[kept, zero] | &[zero, kept]) if ignores_zero && is_zero(zero) => self.keeps_tail(kept),
            (O::FMA | O::FMULADD, &[left, right, kept]) => {
                ignores_zero && is_zero(left) && is_zero(right) && self.keeps_tail(kept)
            }
            (O::BITCAST, &[source]) => self.keeps_tail(source),
            _ => is_zero(vector),
        }
    }

    /// Whether `inst` is likely to allow tail predication, without which the folded loop would be slower.
    fn suits_tail_predication(&self, inst: Inst) -> bool {
        let (func, size) = (self.func, VECTOR_BYTES / self.mask.ty().lanes());
        let (opcode, sources, is_masked) = self.unmasked(inst);
        let mut vectors = sources.iter().copied().filter(|source| is_full(source.ty()));
        let reach = match row_of(opcode) {
            Some(op) if is_reduction(op) && !is_masked => {
                return is_sum(op)
                    && grain(op, sources) <= Some(size)
                    && vectors.any(|vector| self.is_zeroing_load(vector));
            }
            Some(op) => grain(op, sources),
            None if matches!(
                opcode,
                O::BITCAST | O::SELECT | O::AND | O::OR | O::XOR | O::LOAD | O::STORE | O::MASKED_STORE
            ) =>
            {
                Some(1)
            }
            None if lanec_ir::eval::is_lanewise(opcode) => Some(func.sources(inst)[0].ty().lane().bytes()),
            None => (vectors.clone().count() == 0).then_some(1),
        };
        let local = |reach| row_of(opcode).map_or(0, |op| local_inputs(op, reach, size));
        reach.is_some_and(|reach| reach <= size || vectors.skip(local(reach)).all(|vector| self.keeps_tail(vector)))
    }

    /// The new body, given each phi of the old one with the value of the remainder that it is to carry.
    pub fn finish(self, carried: &[(Inst, Operand)]) -> Option<Steps> {
        let (func, Shape { body, remainder, .. }) = (self.func, self.shape);
        let same = self.pairs.iter().filter(|pair| pair.2 == Like::Same).map(|pair| (pair.0, pair.1));
        let states = self.states.iter().filter_map(|(value, state)| {
            if let State::Phi(phi) = *state { Some((*value, func.result(phi))) } else { None }
        });
        let mut steps = Steps { insts: Vec::new(), known: same.chain(states).collect(), mask: self.mask };
        let mut made = SmallVec::<[Operand; 16]>::from_slice(&[self.mask]);
        for &inst in &func[remainder].insts[..func.terminators_start(remainder)] {
            let like =
                self.pairs.iter().find(|pair| pair.2 == Like::OnWholeTurns && func.results(inst).contains(&pair.0));
            if like.is_none() && !func.effects(inst).must_stay() {
                continue;
            }
            let is_at_hand = |source: &Operand| {
                made.contains(source)
                    || steps.known.iter().any(|known| known.0 == *source)
                    || self.is_from_before(*source)
            };
            match (func.opcode(inst), func.sources(inst)) {
                _ if !self.suits_tail_predication(inst) => return None,
                (_, sources) if sources.iter().all(is_at_hand) => {}
                // Only a masked store reads it, so its other lanes do not matter.
                (O::SELECT, &[mask, _, inactive])
                    if mask == self.mask && self.is_only_stored(func.result(inst), carried) && !is_zero(inactive) =>
                {
                    steps.known.push((inactive, Operand::undef(inactive.ty())));
                }
                _ => return None,
            }
            let own_flags = like.and_then(|like| func.producer(like.1)).map_or(Flags::empty(), |own| func[own].flags);
            steps.insts.push((inst, func[inst].flags & own_flags));
            made.extend(func.results(inst).iter().copied());
        }
        let is_made = |&(_, result): &(Inst, Operand)| {
            made.contains(&result) && (!result.ty().is_vector() || self.keeps_tail(result))
        };
        // The old body's loads would read past the last element, so nothing that stays may depend on them.
        let needed = func[body].phis.iter().filter(|&&phi| carried.iter().all(|carried| carried.0 != phi));
        let needed =
            needed.map(|&phi| self.inner.phi_sources(func, phi)[1]).chain(steps.known.iter().map(|known| known.1));
        let loaded = self.loaded_values();
        (carried.iter().all(is_made) && needed.into_iter().all(|value| !loaded.contains(&value))).then_some(steps)
    }

    /// Whether `operand` is known before the loop, and the same after it.
    fn is_from_before(&self, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| self.homes.get(value).is_some_and(|&home| home <= self.shape.guard))
    }

    fn is_only_stored(&self, value: Operand, carried: &[(Inst, Operand)]) -> bool {
        let mut users =
            self.func[self.shape.remainder].insts.iter().filter(|&&inst| self.func.sources(inst).contains(&value));
        users.all(|&user| self.unmasked(user).0 == O::STORE) && carried.iter().all(|carried| carried.1 != value)
    }

    /// The values of the body that depend on what it reads in the same turn.
    fn loaded_values(&self) -> Vec<Operand> {
        let (func, mut loaded) = (self.func, Vec::new());
        for &inst in &func[self.shape.body].insts {
            if !func.effects(inst).is_speculatable() || func.sources(inst).iter().any(|source| loaded.contains(source))
            {
                loaded.extend(func.results(inst));
            }
        }
        loaded
    }
}

/// Whether the first two sources of the early opcode may change places.
fn is_symmetric(opcode: O) -> bool {
    use lanec_arm_isa::Op as R;
    matches!(
        row_of(opcode),
        Some(R::VABD | R::VHADD | R::VRHADD | R::VQDMULH | R::VQRDMULH | R::VRMULH | R::VMULLB | R::VMULLT)
    )
}

impl Steps {
    /// Puts them in place of the stores of `body`, under `mask`. Gives what each value of the remainder has become.
    pub fn emit(mut self, func: &mut Function, body: Block, mask: Operand) -> impl Fn(Operand) -> Operand + use<> {
        let translate = |known: &[(Operand, Operand)], value: Operand| {
            known.iter().rfind(|known| known.0 == value).map_or(value, |known| known.1)
        };
        self.known.push((self.mask, mask));
        Builder::before_end(func, body, |builder| {
            let mut insts = std::mem::take(&mut builder.func[body].insts);
            insts.retain(|&inst| !builder.func.effects(inst).must_stay());
            builder.func[body].insts = insts;
            for &(inst, flags) in &self.insts {
                let (mut head, results) =
                    (builder.func[inst].head().with_flags(flags), builder.func.results(inst).to_vec());
                if let Some(&access) = builder.func.accesses_of(inst).first() {
                    // It now moves through its object, in steps that keep no more than its lanes aligned.
                    let lane = builder
                        .func
                        .operands(inst)
                        .iter()
                        .find(|operand| operand.ty().is_vector())
                        .map_or(1, |data| data.ty().lane().bytes());
                    let flags = access.flags - lanec_ir::AccessFlags::DEREFERENCEABLE;
                    head = builder.accessing(
                        head,
                        lanec_ir::Access { offset: None, align: access.align.at(lane.into()), flags, ..access },
                    );
                }
                let sources: Vec<Operand> =
                    builder.func.sources(inst).iter().map(|&source| translate(&self.known, source)).collect();
                builder.origin = builder.func.origin(inst);
                let copy = builder.inst(head, &results.iter().map(|result| result.ty()).collect::<Vec<_>>(), &sources);
                self.known.extend(results.into_iter().zip(builder.func.results(copy).iter().copied()));
            }
        });
        move |value| translate(&self.known, value)
    }
}
