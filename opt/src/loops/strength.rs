//! Stepping addresses through a loop in place of computing them, and counting down to zero.

use super::linear::{Extension, Linear, Reader, Term};
use crate::{
    DeadCode, Tuning,
    analysis::{ExitTest, Flow, KnownBits, SimpleLoop},
    edit::folded,
};
use lanec_ir::{
    Block, Builder, Function, Inst, IntPredicate, Module, Opcode, Operand, Result, Stage, Table, Type, UseCounts, Value,
};

/// The most pointers that one loop is given.
const MAX_POINTERS: usize = 8;
/// The furthest that an access may lie from its pointer.
const MAX_OFFSET: u64 = 2048;
/// The longest step that an access can take as it goes, and the most that an index can be scaled for free.
const MAX_FREE_STEP: u64 = 255;
const MAX_FREE_SCALE: i64 = 8;
/// The fewest operations that are worth two more vector registers and a 64-bit addition.
const WORTH_A_WIDE_POINTER: u32 = 3;

/// Addresses in one loop that differ only by constants.
#[derive(Debug)]
struct Group {
    /// The first of them.
    sum: Linear,
    /// Each access, and how far it lies from the first.
    members: Vec<(Block, Inst, i64)>,
    /// Whether a new pointer saves work in the loop, and not just the counter.
    saves_work: bool,
    /// Whether some access runs on each pass.
    always_runs: bool,
}

/// Gives innermost loops a pointer for each array that they walk, and then counts their passes down to zero.
#[derive(Debug, Default)]
pub struct ReduceStrength {
    homes: Table<Value, Block>,
    known: KnownBits,
    groups: Vec<Group>,
    uses: UseCounts,
    dead_code: DeadCode,
}

impl ReduceStrength {
    /// Reduces all innermost loops, and says whether any changed.
    pub fn run(&mut self, func: &mut Function, module: &Module, flow: &mut Flow, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "reduce-strength")?;
        if tuning.hoist_budget == 0 || !flow.prepare_loops(func) {
            return Ok(false);
        }
        let is_wide =
            |&inst: &Inst| func.opcode(inst) == Opcode::PTR_ADD && is_long_offset(func, func.sources(inst)[1]);
        let mut blocks =
            flow.loops.all().filter(|&id| flow.loops.is_innermost(id)).flat_map(|id| flow.loops.blocks(id));
        if tuning.has_waves && !blocks.any(|&block| func[block].insts.iter().any(is_wide)) {
            return Ok(false);
        }
        let mut homes = std::mem::take(&mut self.homes);
        func.find_value_blocks(&mut homes);
        // Only addresses that are wider than their indices need ranges.
        if tuning.has_waves {
            self.known.compute(func, module)
        } else {
            self.known.start(func, module)
        }
        let mut changed = false;
        for id in flow.loops.all().filter(|&id| flow.loops.is_innermost(id)) {
            if let Some(inner) = SimpleLoop::new(func, flow, &homes, id) {
                self.find_groups(func, &inner, tuning);
                changed |= !self.groups.is_empty();
                self.groups.drain(..).for_each(|group| step_pointer(func, &inner, &group));
            }
        }
        if !tuning.has_waves {
            if changed {
                self.dead_code.run(func)?;
                func.find_value_blocks(&mut homes);
            }
            self.uses.compute(func);
            for id in flow.loops.all() {
                let inner = SimpleLoop::new(func, flow, &homes, id);
                changed |= inner.and_then(|inner| self.count_down(func, &inner)).is_some();
            }
        }
        self.homes = homes;
        Ok(changed)
    }

    fn find_groups(&mut self, func: &Function, inner: &SimpleLoop, tuning: &Tuning) {
        let (reader, mut has_calls) = (Reader { func, inner, known: &self.known }, false);
        for &block in inner.blocks() {
            for &inst in &func[block].insts {
                has_calls |= func.opcode(inst) == Opcode::CALL;
                let Some(sum) = accessed_address(func, inst).and_then(|address| reader.read(address)) else { continue };
                let always_runs = inner.always_runs(block);
                if !is_steppable(inner, &sum) {
                    continue;
                }
                let saves_work = !is_addressing_mode(func, inst, &sum, tuning);
                let is_near = |group: &Group| {
                    group.sum.terms == sum.terms && group.sum.constant.abs_diff(sum.constant) <= MAX_OFFSET
                };
                if let Some(group) = self.groups.iter_mut().find(|group| is_near(group)) {
                    group.members.push((block, inst, sum.constant - group.sum.constant));
                    (group.saves_work, group.always_runs) =
                        (group.saves_work || saves_work, group.always_runs || always_runs);
                } else if self.groups.len() < MAX_POINTERS {
                    self.groups.push(Group { sum, members: vec![(block, inst, 0)], saves_work, always_runs });
                }
            }
        }
        self.groups.retain(|group| {
            let has_free_step =
                constant_step(func, inner, &group.sum).is_some_and(|step| step.unsigned_abs() <= MAX_FREE_STEP);
            match tuning.has_waves {
                true => group.saves_work && group.always_runs,
                false => group.always_runs && (group.saves_work || has_free_step) && !has_calls,
            }
        });
    }

    /// Replaces a counter that only ends its loop by one that ends at zero.
    fn count_down(&self, func: &mut Function, inner: &SimpleLoop) -> Option<()> {
        let test @ ExitTest { counter, compare, limit, .. } = inner.exit_test(func)?;
        let uses = |inst| self.uses.of(func.result(inst));
        let is_alone = uses(counter.phi) + uses(counter.update) == 3 && uses(compare) == 1;
        let step = counter.step.as_signed().filter(|_| is_alone && test.predicate == IntPredicate::Ne)?;
        (limit.ty().bits() == u32::BITS && !(test.is_after_step && limit.as_const() == Some(0))).then_some(())?;
        let total = Builder::before_end(func, inner.preheader, |builder| {
            let distance = ExitTest { is_after_step: false, ..test }.emit_distance(builder);
            let total = if test.is_after_step { distance } else { builder.binary_imm(Opcode::ADD, distance, step) };
            if step < 0 { builder.binary(Opcode::SUB, Operand::int(total.ty(), 0), total) } else { total }
        });
        let [_, left] = add_counter(func, inner, total, Operand::int(total.ty(), step.wrapping_abs().wrapping_neg()));
        let (head, branch) = (func[compare].head(), func.terminator(inner.latch));
        let zero = Operand::int(total.ty(), 0);
        func.sources_mut(branch)[0] =
            Builder::before_end(func, inner.latch, |builder| builder.op(head, Type::I1, &[left, zero]));
        Some(())
    }
}

/// The one scalar address that `inst` accesses. A target's intrinsic has it as its first pointer.
fn accessed_address(func: &Function, inst: Inst) -> Option<Operand> {
    let is_access =
        func.accesses_of(inst).len() == 1 && !(Opcode::FENCE..=Opcode::LIFETIME_END).contains(&func.opcode(inst));
    func.sources(inst).first().copied().filter(|it| is_access && it.ty().is_pointer() && !it.ty().is_vector())
}

/// Whether `sum` is one pointer plus integers, of which some change.
fn is_steppable(inner: &SimpleLoop, sum: &Linear) -> bool {
    let [pointer, rest @ ..] = &sum.terms[..] else { return false };
    pointer.operand.ty().is_pointer()
        && pointer.scale == 1
        && rest.iter().any(|term| !inner.is_invariant(term.operand))
        && rest.iter().all(|term| term.operand.ty().is_int())
}

/// Whether the access `inst` takes in all that `sum` needs, or as much as a new pointer would.
fn is_addressing_mode(func: &Function, inst: Inst, sum: &Linear, tuning: &Tuning) -> bool {
    if tuning.has_waves {
        return !is_wide_sum(func, inst, sum);
    }
    let [pointer, index] = &sum.terms[..] else { return false };
    let data = func.results(inst).first().or(func.sources(inst).get(1)).map(|data| data.ty());
    data.is_some_and(|ty| !ty.is_float() && !ty.is_vector() && ty.bits() <= u32::BITS)
        && (sum.constant == 0 || !pointer.operand.is_value())
        && index.factor.is_absent()
        && (1..=MAX_FREE_SCALE).contains(&index.scale)
        && index.scale.count_ones() == 1
}

/// Whether adding `offset` takes 64-bit arithmetic. A pointer with a 32-bit offset is an addressing mode.
fn is_long_offset(func: &Function, offset: Operand) -> bool {
    offset.ty().bits() > u32::BITS
        && func.producer(offset).is_some_and(|producer| func.opcode(producer) != Opcode::ZEXT)
}

/// Whether an address takes enough arithmetic on a GPU to be worth stepping.
fn is_wide_sum(func: &Function, inst: Inst, sum: &Linear) -> bool {
    let mut address = func.sources(inst)[0];
    while let Some((Opcode::PTR_ADD, &[base, offset])) =
        func.producer(address).map(|it| (func.opcode(it), func.sources(it)))
    {
        if !offset.is_const() {
            return is_long_offset(func, offset) && sum.operations >= WORTH_A_WIDE_POINTER;
        }
        address = base;
    }
    false
}

/// Each term of `sum` that changes, and what its counter gains on each pass.
fn steps<'a>(func: &'a Function, inner: &'a SimpleLoop, sum: &'a Linear) -> impl Iterator<Item = (Term, Operand)> {
    sum.terms.iter().filter_map(|&term| Some((term, inner.induction(func, term.operand)?.step)))
}

fn constant_step(func: &Function, inner: &SimpleLoop, sum: &Linear) -> Option<i64> {
    steps(func, inner, sum).try_fold(0i64, |total, (term, step)| {
        let step = step.as_signed().filter(|_| term.factor.is_absent() && term.extension == Extension::None)?;
        total.checked_add(step.checked_mul(term.scale)?)
    })
}

/// Adds a phi to the header that starts as `start` and gains `step`, and gives it and its next value.
fn add_counter(func: &mut Function, inner: &SimpleLoop, start: Operand, step: Operand) -> [Operand; 2] {
    let opcode = if start.ty().is_pointer() { Opcode::PTR_ADD } else { Opcode::ADD };
    // The step comes ahead of the loop's test, which stays beside its branch.
    let condition = inner.latch_condition(func).and_then(|(condition, _)| func.producer(condition));
    let last_two =
        func[inner.latch].insts.len().checked_sub(2).filter(|&at| Some(func[inner.latch].insts[at]) == condition);
    let test = last_two.map(|at| func[inner.latch].insts.remove(at));
    Builder::before_end(func, inner.latch, |builder| {
        let phi = builder.phi(inner.header, start.ty());
        let current = builder.func.result(phi);
        let next = builder.binary(opcode, current, step);
        builder.set_phi_source(inner.header, phi, inner.preheader, start);
        builder.set_phi_source(inner.header, phi, inner.latch, next);
        test.into_iter().for_each(|test| builder.keep(test));
        [current, next]
    })
}

fn step_pointer(func: &mut Function, inner: &SimpleLoop, group: &Group) {
    let ty = group.sum.terms[0].operand.ty().as_int();
    let changing: Vec<(Term, Operand)> = steps(func, inner, &group.sum).collect();
    let first_value =
        |func: &Function, term: &Term| inner.induction(func, term.operand).map_or(term.operand, |it| it.start);
    let (start, step) = Builder::before_end(func, inner.preheader, |builder| {
        let (mut offset, mut step) = (Operand::int(ty, group.sum.constant), Operand::int(ty, 0));
        for term in &group.sum.terms[1..] {
            let part = term.emit(builder, first_value(builder.func, term), ty);
            offset = folded(builder, Opcode::ADD, ty, &[part, offset]);
        }
        for (term, gain) in changing {
            let part = term.emit(builder, gain, ty);
            step = folded(builder, Opcode::ADD, ty, &[part, step]);
        }
        let base = first_value(builder.func, &group.sum.terms[0]);
        (folded(builder, Opcode::PTR_ADD, base.ty(), &[base, offset]), step)
    });
    let [pointer, _] = add_counter(func, inner, start, step);
    for members in group.members.chunk_by(|ours, theirs| ours.0 == theirs.0) {
        let (block, mut members) = (members[0].0, members.iter().peekable());
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for inst in insts {
            if let Some(&(.., offset)) = members.next_if(|member| member.1 == inst) {
                builder.origin = builder.func.origin(inst);
                builder.func.sources_mut(inst)[0] =
                    folded(&mut builder, Opcode::PTR_ADD, pointer.ty(), &[pointer, Operand::int(ty, offset)]);
            }
            builder.keep(inst);
        }
    }
}
