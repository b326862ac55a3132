//! Folding a vector loop and the predicated block for its remainder into one loop that counts elements.
//!
//! ```text
//!  guard: turns != 0? --> preheader --> body (loops) --> [exit] --> middle: rest != 0? --> remainder --> join
//!     `------------------------------------------------------------^     `------------------------------^
//! ```
//!
//! If the remainder, with every lane active, does what one turn of the body does, then it can be the body: under
//! `vctp` of the elements that are left, it is the old body on each whole turn and the old remainder on the last.

use lanec_arm_isa::Op;
use lanec_ir::{
    Block, Builder, Effects, Function, Graph, Inst, IntPredicate, Opcode as O, Operand, Renames, Result, Stage, Table,
    UseCounts, Value,
};
use lanec_opt::analysis::{Flow, SimpleLoop};
use lanec_opt::{DeadCode, SimplifyCfg, Tuning};

use super::blocks::{LONGEST, along, is_harmless, other_successor};
use super::count::{Counting, Turns};
use super::facts::{Facts, comparison, entry_condition};
use super::likeness::{Likeness, State};
use super::linear::{Atom, Linear, emit_as, ratio, significant_bits};
use super::recount::{count_down, drop_promises};
use crate::mve::lanes::is_mask;
use crate::mve::opcodes::early;

/// Makes one loop of a vector loop and the block after it that does the last elements under `vctp`, where that loop
/// can then be tail-predicated. It runs after [`LowerVectors`](crate::mve::LowerVectors).
#[derive(Debug, Default)]
pub struct FoldRemainders {
    flow: Flow,
    homes: Table<Value, Block>,
    uses: UseCounts,
    renames: Renames,
    dead_code: DeadCode,
    graph: SimplifyCfg,
}

/// The blocks around one loop.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub guard: Block,
    pub body: Block,
    pub middle: Block,
    pub remainder: Block,
    pub join: Block,
}

/// What is known of the numbers of one loop.
struct Counts {
    turns: Linear,
    /// The operand of the remainder's `vctp`.
    rest: Linear,
    lanes: i32,
    /// Whether the guard skips the loop exactly when `turns` is zero.
    is_exact: bool,
}

impl FoldRemainders {
    /// Runs the pass on generic code, and says whether it folded any loop.
    pub fn run(&mut self, func: &mut Function) -> Result<bool> {
        func.expect_stage(Stage::Generic, "fold-remainders")?;
        if !func.all_insts().any(|inst| func.opcode(inst) == early(Op::VCTP)) || !self.flow.prepare_loops(func) {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        self.uses.compute(func);
        self.renames.clear();
        let mut folded = false;
        for id in self.flow.loops.all() {
            if let Some(inner) =
                SimpleLoop::new(func, &self.flow, &self.homes, id).filter(|inner| inner.blocks().len() == 1)
            {
                let folder = Folder { flow: &self.flow, homes: &self.homes, uses: &self.uses, inner: &inner };
                folded |= folder.fold(func, &mut self.renames).is_some();
            }
        }
        if folded {
            self.renames.apply_to_all(func);
            self.dead_code.run(func)?;
            self.graph.run(func, &Tuning::CPU)?;
        }
        Ok(folded)
    }
}

struct Folder<'a> {
    flow: &'a Flow,
    homes: &'a Table<Value, Block>,
    uses: &'a UseCounts,
    inner: &'a SimpleLoop<'a>,
}

impl Folder<'_> {
    fn fold(&self, func: &mut Function, renames: &mut Renames) -> Option<()> {
        let (shape, vctp) = self.shape(func)?;
        let counts = self.counts(func, shape, vctp)?;
        let states: Vec<(Operand, State)> = func[shape.middle]
            .phis
            .iter()
            .map(|&phi| (func.result(phi), self.state(func, shape, &counts, phi)))
            .collect();
        let turns = counts.is_exact.then_some(&counts.turns);
        let mut likeness = Likeness::new(func, self.inner, self.homes, shape, func.result(vctp), &states, turns);
        likeness.match_stores()?;
        let carried = self.match_results(func, shape, &states, &mut likeness)?;
        let steps =
            likeness.finish(&carried.iter().map(|carried| (carried.phi, carried.result)).collect::<Vec<_>>())?;

        let (mask, whole_turns) = self.count_elements(func, shape, &counts, vctp)?;
        let translated = steps.emit(func, shape.body, mask);
        let back = func.pred_index(Graph::Linear, shape.body, shape.body)?;
        for Carried { phi, state, result, joined } in carried {
            let (old, new) = (func.sources(phi)[back], translated(result));
            func.sources_mut(phi)[back] = new;
            let after = func.producer(state)?;
            func.sources_mut(after).iter_mut().filter(|source| **source == old).for_each(|source| *source = new);
            func.sources_mut(joined).iter_mut().filter(|source| **source == result).for_each(|source| *source = state);
        }
        let mut remainder = std::mem::take(&mut func[shape.remainder].insts);
        remainder.retain(|&inst| !func.effects(inst).contains(Effects::WRITES));
        func[shape.remainder].insts = remainder;
        let later = std::mem::take(&mut func[shape.middle].insts);
        for (value, state) in &states {
            if let State::Sum(sum) = state {
                let mut builder = Builder { origin: func.origin(later[0]), func, block: shape.middle };
                renames.insert(*value, emit_as(&mut builder, &sum.at_turn(&whole_turns), value.ty()));
            }
        }
        func[shape.middle].insts.extend(later);
        Some(())
    }

    fn shape(&self, func: &Function) -> Option<(Shape, Inst)> {
        let (preheader, body) = (self.inner.preheader, self.inner.header);
        let (&[guard], exit) = (func.preds(preheader), other_successor(func, body, body)?) else { return None };
        let middle = other_successor(func, guard.block, preheader)?;
        let leads_on = exit == middle
            || func.preds(exit).len() == 1
                && is_harmless(func, exit)
                && matches!(func.succs(exit), [next] if next.block == middle);
        let remainder = func
            .succs(middle)
            .iter()
            .map(|edge| edge.block)
            .find(|&block| func.preds(block).len() == 1 && func.succs(block).len() == 1)?;
        let join = other_successor(func, middle, remainder).filter(|&join| func.succs(remainder)[0].block == join)?;
        let vctp = func[remainder]
            .insts
            .iter()
            .copied()
            .find(|&inst| func.opcode(inst) == early(Op::VCTP) && func.sources(inst).len() == 2);
        let vctp = vctp.or_else(|| {
            let mut sources =
                func[remainder].insts.iter().flat_map(|&inst| func.sources(inst)).filter(|source| is_mask(source.ty()));
            sources.find_map(|&mask| {
                func.producer(mask)
                    .filter(|&inst| func.opcode(inst) == early(Op::VCTP) && func.sources(inst).len() == 2)
            })
        })?;
        let is_short = func[body].insts.len().max(func[remainder].insts.len()) <= LONGEST;
        let fits = leads_on
            && is_short
            && func.preds(middle).len() == 2
            && is_harmless(func, preheader)
            && is_harmless(func, middle);
        fits.then_some((Shape { guard: guard.block, body, middle, remainder, join }, vctp))
    }

    fn is_known_at(&self, block: Block, value: Operand) -> bool {
        value
            .as_value()
            .is_none_or(|value| self.homes.get(value).is_some_and(|&home| self.flow.dominators.dominates(home, block)))
    }

    fn counts(&self, func: &Function, shape: Shape, vctp: Inst) -> Option<Counts> {
        let facts = Facts::at(func, &self.flow.dominators, self.inner.preheader);
        let counting =
            Counting { func, inner: self.inner, test: self.inner.exit_test(func)?, facts, idle_without: None };
        let turns = match counting.turns()? {
            Turns::Sum(turns) => turns,
            Turns::Floor(total, shift) => match total {
                Linear { terms, constant: 0 } if terms.len() == 1 && terms[0].1 == 1 => {
                    let Atom::Value(dividend) = terms[0].0 else { return None };
                    Atom::Quotient(dividend, shift).into()
                }
                _ => return None,
            },
            _ => return None,
        };
        let (lanes, [rest]) = (func.result(vctp).ty().lanes() as i32, func.args(vctp));
        let is_short = significant_bits(func, rest) <= lanes.ilog2();
        let rest = Linear::of(func, rest, None);
        let entry =
            |block| entry_condition(func, block).and_then(|(condition, truth)| comparison(func, condition, truth));
        let difference = |left, right| Linear::of(func, left, None) - Linear::of(func, right, None);
        let (predicate, left, right) = entry(shape.remainder)?;
        let tests_rest = predicate == IntPredicate::Ne
            && ratio(&rest, &difference(left, right)).is_some_and(|factor| (1..=lanes).contains(&factor.abs()));
        let is_exact = entry(self.inner.preheader).is_some_and(|(predicate, left, right)| {
            match (predicate, turns.as_quotient()) {
                (IntPredicate::Ne, Some((_, shift))) => ratio(&difference(left, right), &turns)
                    .is_some_and(|factor| (1..=1i64 << shift).contains(&factor.into())),
                (IntPredicate::Ne, None) => difference(left, right) == turns,
                (IntPredicate::Ugt | IntPredicate::Uge, Some((dividend, shift))) => {
                    let least = right.as_const().map(|bound| bound + u64::from(predicate == IntPredicate::Ugt));
                    turns.constant == 0 && left == dividend && least == Some(1 << shift)
                }
                _ => false,
            }
        });
        // The elements then number less than the bytes of the address space.
        let is_bounded =
            counting.walks_memory(lanes, false) || turns.as_quotient().is_some_and(|(_, shift)| shift >= lanes.ilog2());
        let is_known = |sum: &Linear| sum.all_values(|value| self.is_known_at(shape.guard, value));
        (is_short && tests_rest && is_bounded && is_known(&turns) && is_known(&rest)).then_some(Counts {
            turns,
            rest,
            lanes,
            is_exact,
        })
    }

    /// What the phi of the middle block is, in terms of the loop.
    fn state(&self, func: &Function, shape: Shape, counts: &Counts, phi: Inst) -> State {
        let [first, second] = func.args(phi);
        let [skipped, looped] =
            if along(func, phi, shape.guard, shape.middle) == Some(first) { [first, second] } else { [second, first] };
        if skipped.ty().bits() == u32::BITS && !skipped.ty().is_vector() && !skipped.ty().is_float() {
            let start = Linear::of(func, skipped, None);
            let gain = Linear::of(func, looped, Some(self.inner)).at_turn(counts.turns.clone() - 1) - &start;
            if let Some(step) = ratio(&gain, &counts.turns) {
                return State::Sum(start + Linear::from(Atom::Turn) * step);
            }
        }
        let carrier =
            func[shape.body].phis.iter().copied().find(|&own| self.inner.phi_sources(func, own) == [skipped, looped]);
        carrier.map_or(State::Other, State::Phi)
    }

    /// Matches what the remainder hands on with what the body carries, and checks that nothing else sees the state.
    fn match_results(
        &self,
        func: &Function,
        shape: Shape,
        states: &[(Operand, State)],
        likeness: &mut Likeness,
    ) -> Option<Vec<Carried>> {
        let state_of = |value: Operand| states.iter().find(|state| state.0 == value).map(|state| &state.1);
        let mut carried = Vec::<Carried>::new();
        for &joined in &func[shape.join].phis {
            let (state, result) =
                (along(func, joined, shape.middle, shape.join)?, along(func, joined, shape.remainder, shape.join)?);
            match state_of(state) {
                Some(&State::Phi(phi)) if carried.iter().all(|other| other.phi != phi) => {
                    likeness.matches(self.inner.phi_sources(func, phi)[1], result)?;
                    carried.push(Carried { phi, state, result, joined });
                }
                Some(State::Phi(_) | State::Other) => return None,
                _ => {
                    let is_lasting = |value: Operand| {
                        matches!(state_of(value), Some(State::Sum(_))) || self.is_known_at(shape.guard, value)
                    };
                    Linear::of(func, result, None).all_values(is_lasting).then_some(())?;
                }
            }
        }
        let is_hidden = |&(value, ref state): &(Operand, State)| {
            let within = func[shape.remainder]
                .insts
                .iter()
                .flat_map(|&inst| func.sources(inst))
                .filter(|&&source| source == value)
                .count();
            matches!(state, State::Sum(_))
                || self.uses.of(value) as usize
                    == within + usize::from(carried.iter().any(|carried| carried.state == value))
        };
        states.iter().all(is_hidden).then_some(carried)
    }

    /// Makes the guard and the body count elements. Gives the body's mask, and the turns of the old loop.
    fn count_elements(
        &self,
        func: &mut Function,
        shape: Shape,
        counts: &Counts,
        vctp: Inst,
    ) -> Option<(Operand, Linear)> {
        let ((entered, truth), preheader) = (entry_condition(func, self.inner.preheader)?, self.inner.preheader);
        let (elements, turns, condition) = Builder::before_end(func, shape.guard, |builder| {
            let (mut elements, mut turns) =
                ((counts.turns.clone() * counts.lanes + &counts.rest).emit(builder, &[]), counts.turns.clone());
            if !counts.is_exact {
                let rest = counts.rest.emit(builder, &[]);
                let [then, otherwise] = if truth { [elements, rest] } else { [rest, elements] };
                elements = builder.select(entered, then, otherwise);
                let whole = builder.binary_imm(O::LSHR, elements, counts.lanes.ilog2().into());
                turns = Linear::opaque(whole);
            }
            (
                elements,
                turns,
                builder.icmp(if truth { IntPredicate::Ne } else { IntPredicate::Eq }, elements, Operand::i32(0)),
            )
        });
        func.sources_mut(func.terminator(shape.guard))[0] = condition;
        // These now also run when there is no whole turn.
        drop_promises(func, [&func[preheader].insts[..], &func[shape.body].insts].concat());
        Some((count_down(func, self.inner, elements, func.result(vctp).ty()), turns))
    }
}

/// A value that the body carries round, and that the remainder takes one step further.
struct Carried {
    /// Its phi in the body.
    phi: Inst,
    /// Its phi in the middle block.
    state: Operand,
    /// What the remainder makes of it.
    result: Operand,
    /// Its phi in the join.
    joined: Inst,
}
