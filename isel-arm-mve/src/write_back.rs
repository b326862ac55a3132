//! Folding the step of a pointer into one of its loads or stores.

use lanec_arm_isa::{Condition, Op};
use lanec_ir::{Block, Flags, Function, Inst, Opcode, Operand, Result, Stage, Table, Value};
use smallvec::SmallVec;

use crate::machine::{condition_of, immediate, op_of, opcode};
use crate::subtarget::{Goal, Subtarget};
use crate::transfer::Transfer;

/// The most uses of a pointer in one block that are looked at.
const MOST_USES: usize = 24;

/// Turns `q = p + k` and an access at `p` or `q` into one post- or pre-indexed access, if `p` is then dead in the block.
/// In a loop, a step that stays is moved below the last use of `p`, so that the two can share a register.
#[derive(Debug, Default)]
pub struct WriteBack {
    /// For each value, one more than the index in `uses` of its last use so far in the block.
    last_use: Table<Value, u32>,
    uses: Vec<Use>,
    /// The places of the block's additions of a constant.
    steps: Vec<usize>,
    /// For each step that moves down, the place that it goes after and its own.
    delays: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug)]
struct Use {
    value: Value,
    /// The place of the user in its block.
    place: usize,
    /// One more than the index of the use before it.
    previous: u32,
}

/// The transfer that `inst` is and its offset, if `pointer` is its base and nothing else to it.
fn access_through(func: &Function, inst: Inst, pointer: Operand) -> Option<(Transfer, i32)> {
    let transfer = Transfer::of(op_of(func.opcode(inst))?)?;
    let sources = func.sources(inst);
    let is_base = sources[transfer.base_index()].as_value() == pointer.as_value()
        && sources.iter().filter(|source| source.as_value() == pointer.as_value()).count() == 1;
    (is_base && condition_of(func, inst) == Condition::Always)
        .then(|| (transfer, immediate(sources[transfer.base_index() + 1])))
}

/// The old pointer, the new one and the step, if `inst` adds a constant.
fn step_of(func: &Function, inst: Inst) -> Option<(Operand, Operand, i32)> {
    let sign = match op_of(func.opcode(inst))? {
        Op::ADD_IMM => 1,
        Op::SUB_IMM => -1,
        _ => return None,
    };
    let &[new, old, amount] = func.operands(inst) else { return None };
    (old.is_value() && new.is_value()).then(|| (old, new.plain(), immediate(amount).wrapping_mul(sign)))
}

/// Whether `inst` is what a folded step leaves: a copy of nothing.
fn is_folded(func: &Function, inst: Inst) -> bool {
    func.opcode(inst) == Opcode::COPY && func.results(inst).is_empty()
}

impl WriteBack {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Selected, "write-back")?;
        self.last_use.reset(func.value_bound(), 0);
        for block in func.blocks() {
            let insts = &func[block].insts;
            self.steps.clear();
            self.steps.extend((0..insts.len()).filter(|&place| step_of(func, insts[place]).is_some()));
            let is_hot = func[block].frequency > 1.0 || func.succs(block).iter().any(|edge| edge.block == block);
            if self.steps.is_empty()
                || !is_hot && !insts.iter().any(|&inst| op_of(func.opcode(inst)).and_then(Transfer::of).is_some())
            {
                continue;
            }
            self.list_uses(func, block);
            let may_rebase = subtarget.goal == Goal::Speed && is_hot;
            let mut steps = std::mem::take(&mut self.steps);
            let count = steps.len();
            steps.retain(|&place| self.fold(func, block, place, may_rebase).is_none());
            self.delays.clear();
            for &place in steps.iter().filter(|_| is_hot) {
                self.delays.extend(self.delay(func, block, place).map(|after| (after, place)));
            }
            if steps.len() < count || !self.delays.is_empty() {
                self.rebuild(func, block);
            }
            self.steps = steps;
            self.uses.drain(..).for_each(|used| self.last_use[used.value] = 0);
        }
        Ok(())
    }

    /// The place of the last use of what the step at `place` adds to, if the step can move down past it.
    fn delay(&self, func: &Function, block: Block, place: usize) -> Option<usize> {
        let (old, new, _) = step_of(func, func[block].insts[place])?;
        let last = *self.users(old)?.first()?;
        let user = func[block].insts[last];
        let is_movable = last < func.terminators_start(block)
            && !func[user].flags.contains(Flags::JOINS_NEXT)
            && step_of(func, user).is_none();
        // Folding has added uses only behind a use that is listed, so the first of these is still the first.
        let is_in_time = self.users(new)?.last().is_none_or(|&first| first > last);
        (last > place && is_movable && is_in_time).then_some(last)
    }

    /// Drops the steps that are folded, and moves those that are delayed.
    fn rebuild(&mut self, func: &mut Function, block: Block) {
        let mut keyed: Vec<_> =
            func[block].insts.iter().enumerate().map(|(place, &inst)| ((place, false), inst)).collect();
        self.delays.iter().for_each(|&(after, place)| keyed[place].0 = (after, true));
        keyed.retain(|&(_, inst)| !is_folded(func, inst));
        keyed.sort_by_key(|&(key, _)| key);
        func[block].insts.clear();
        func[block].insts.extend(keyed.into_iter().map(|(_, inst)| inst));
    }

    fn list_uses(&mut self, func: &Function, block: Block) {
        for (place, &inst) in func[block].insts.iter().enumerate() {
            for value in func.source_values(inst) {
                self.uses.push(Use { value, place, previous: self.last_use[value] });
                self.last_use[value] = self.uses.len() as u32;
            }
        }
    }

    /// The places of the users of `operand`, the last first, unless there are too many.
    fn users(&self, operand: Operand) -> Option<SmallVec<[usize; 8]>> {
        let at = |index: u32| Some(self.uses[index.checked_sub(1)? as usize]);
        let chain = std::iter::successors(at(self.last_use[operand.as_value()?]), |used| at(used.previous));
        Some(chain.map(|used| used.place).take(MOST_USES + 1).collect::<SmallVec<_>>())
            .filter(|users| users.len() <= MOST_USES)
    }

    /// Folds the step at `place` into an access, if one suits.
    fn fold(&self, func: &mut Function, block: Block, place: usize, may_rebase: bool) -> Option<()> {
        let inst_at = |func: &Function, place: usize| func[block].insts[place];
        let (old, new, step) = step_of(func, inst_at(func, place))?;
        let (mut old_users, new_users) = (self.users(old)?, self.users(new)?);
        old_users.retain(|user| *user != place);
        // The step may move down to an access, but not past a use of its result.
        let limit = new_users.last().copied().unwrap_or(usize::MAX);
        let through_old = old_users.iter().enumerate().filter(|&(_, &user)| user < limit).find_map(|(later, &user)| {
            let (transfer, offset) = access_through(func, inst_at(func, user), old)?;
            (transfer.steps_by(step) && (offset == 0 || offset == step)).then_some((user, transfer, offset == 0, later))
        });
        let through_new = || {
            let (transfer, offset) = access_through(func, *func[block].insts.get(limit)?, new)?;
            (transfer.steps_by(step) && offset == 0).then_some((
                limit,
                transfer,
                false,
                old_users.iter().filter(|&&user| user >= limit).count(),
            ))
        };
        let (access, transfer, is_after, later) = through_old.or_else(through_new)?;
        // Later accesses through the old pointer go through the new one.
        let rebased = |&user: &usize| {
            let (transfer, offset) = access_through(func, inst_at(func, user), old).filter(|_| may_rebase)?;
            transfer.reaches(offset - step).then_some((inst_at(func, user), transfer.base_index(), offset - step))
        };
        let rebased: SmallVec<[_; 8]> = old_users[..later].iter().map(rebased).collect::<Option<_>>()?;
        if !rebased.is_empty() && !new_users.iter().all(|&user| step_of(func, inst_at(func, user)).is_none()) {
            return None;
        }
        for (inst, base, offset) in rebased {
            let place = &mut func.sources_mut(inst)[base..][..2];
            place.copy_from_slice(&[new.with_ty(place[0].ty()), Operand::i32(offset)]);
        }
        let (inst, base) = (inst_at(func, access), transfer.base_index());
        let mut sources: SmallVec<[Operand; 6]> = func.sources(inst).into();
        // Some vector accesses take only a low register.
        (sources[base], sources[base + 1]) = (old.with_ty(sources[base].ty()), Operand::i32(step));
        let mut results: SmallVec<[Operand; 3]> = func.results(inst).into();
        results.push(new.tied(base as u8));
        let head = opcode(transfer.write_back?[usize::from(is_after)]).with_aux(func[inst].aux);
        func.replace(inst_at(func, place), Opcode::COPY, &[], &[]);
        func.replace(inst, head, &results, &sources);
        Some(())
    }
}
