//! One instruction for which values have to move or be copied first (R12-R14).

use super::{
    Failure, Walk,
    puzzle::{Item, Phases, Tactic},
};
use crate::{
    file::members,
    need::Step,
    operands::{clobbers, fixed_reg, is_dying, is_early, is_late, units_of},
    pieces::is_copy_like,
    survey::STEP,
    units::{MAX_UNITS, UnitSet},
};
use lanec_ir::{Effects, Error, Inst, Opcode, Operand, RegRange, Result, Type, Value};
use smallvec::SmallVec;

/// How far values may be put out to make things fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Licence {
    /// Stay under the ceiling.
    Frugal,
    /// Use any register.
    Roomy,
    /// Move a value that lives on to where it is wanted, and not a copy. Let values rest outside their class.
    Crowded,
    /// Let values rest outside their class, but copy those that live on.
    CrowdedWithCopies,
}

/// What is tried, in order, until something works.
pub(super) const ATTEMPTS: [(Tactic, Licence); 10] = [
    (Tactic::Insist, Licence::Frugal),
    (Tactic::Nudge, Licence::Frugal),
    (Tactic::Nudge, Licence::Roomy),
    (Tactic::Nudge, Licence::Crowded),
    (Tactic::Rearrange, Licence::Roomy),
    (Tactic::Rearrange, Licence::Crowded),
    (Tactic::PackBySize, Licence::Crowded),
    (Tactic::PackByLife, Licence::Crowded),
    (Tactic::PackBySize, Licence::CrowdedWithCopies),
    (Tactic::PackByLife, Licence::CrowdedWithCopies),
];

/// How the operands of an instruction map to the items of a puzzle, which opens with the live values.
#[derive(Default)]
struct Cast {
    residents: usize,
    /// The index of a source, its item and its offset in that.
    sources: SmallVec<[(usize, usize, u16); 8]>,
    /// The index of a result and its item.
    results: SmallVec<[(usize, usize); 4]>,
    /// An item that is a copy, with its class and where it comes from.
    copies: SmallVec<[(usize, Type, u16); 8]>,
}

/// A register, and the one that it is to get its contents from.
type Moves = SmallVec<[[Operand; 2]; 8]>;

impl Walk<'_> {
    #[inline(never)]
    pub(super) fn rearrange(&mut self, inst: Inst) -> Result<(), Failure> {
        let is_occupied =
            |range: &&RegRange| self.state.occupancy.used(range.start.bank().0.into()).overlaps(units_of(**range));
        let mut banks = clobbers(self.func, inst)
            .iter()
            .filter(is_occupied)
            .fold(0, |banks, range| banks | 1 << range.start.bank().0);
        for operand in self.func.operands(inst).iter().filter(|operand| operand.is_value()) {
            banks |= 1 << self.survey.file.class(operand.ty()).bank;
        }
        let mut moves = Moves::new();
        for bank in members(banks) {
            let solution = ATTEMPTS.into_iter().find_map(|(tactic, licence)| {
                let cast = self.pose(inst, bank, licence);
                self.solve(bank, tactic, licence).then_some(cast)
            });
            let cast = solution.ok_or(Failure::Full { bank, inst })?;
            self.carry_out(inst, &cast, &mut moves);
        }
        if moves.is_empty() {
            return Ok(());
        }
        let previous = self.index.checked_sub(1).map(|index| self.func[self.block].insts[index]);
        if previous.is_some_and(|previous| self.func.info(previous).effects.contains(Effects::TERMINATOR)) {
            let error = Error::unsupported(self.func.origin(inst), "a copy is needed between two terminators");
            return Err(Failure::Invalid(error));
        }
        let side = |side: usize| moves.iter().map(|pair| pair[side]).collect::<SmallVec<[Operand; 8]>>();
        let copy = self.func.new_inst(Opcode::PARALLEL_COPY, &side(0), &side(1), self.func.origin(inst));
        self.state.additions.push((self.block, self.index, copy));
        Ok(())
    }

    pub(super) fn solve(&mut self, bank: usize, tactic: Tactic, licence: Licence) -> bool {
        let plan = &self.state.plan;
        let costly = if licence == Licence::Frugal { plan.costly[bank] } else { UnitSet::EMPTY };
        let position = (self.position + STEP - 1).min(self.survey.position_count());
        let pick = |value, free| plan.lodging(self.func, self.survey, value, free, position);
        let is_solved = self.state.puzzle.solve(tactic, costly, &pick);
        if is_solved && licence != Licence::Frugal {
            // The registers that it took cost nothing from now on (R9).
            for item in &self.state.puzzle.items {
                self.state.plan.costly[bank].remove(item.place.map_or(0..0, |start| start..start + item.size));
            }
        }
        is_solved
    }

    /// Starts a puzzle with the live values of `bank`.
    pub(super) fn pose_residents(&mut self, bank: usize, licence: Licence) {
        let (file, state) = (&self.survey.file, &mut *self.state);
        state.puzzle.items.clear();
        for (value, start) in state.occupancy.live(bank) {
            let class = file.class_of(self.func, value);
            let may_stray = class.size == 1 && licence >= Licence::Crowded;
            let mut item = Item::new(
                value,
                class.size,
                if may_stray { file.banks[bank].allocatable } else { class.starts },
                Phases::BOTH,
            );
            item.starts.set(start, true);
            (item.current, item.home) = (Some(start), state.plan.home(value));
            item.wish = item.home.filter(|&home| home == start);
            state.puzzle.items.push(item);
        }
    }

    fn pose(&mut self, inst: Inst, bank: usize, licence: Licence) -> Cast {
        self.pose_residents(bank, licence);
        let step = Step::new(self.func, &self.survey.file, inst, bank);
        let items = &mut self.state.puzzle.items;
        let mut cast = Cast { residents: items.len(), ..Cast::default() };
        for (_, _, value) in step.sources().filter(|&(_, source, value)| is_dying(source) && !step.is_read_late(value))
        {
            let resident = find(items, value);
            items[resident].phases = Phases::READING;
        }
        if !step.clobbered.is_empty() {
            for item in items.iter_mut().filter(|item| item.phases == Phases::BOTH) {
                item.starts = item.starts - step.clobbered.blocked_starts(item.size);
            }
        }
        // Sources with a choice fit in with those that have none.
        let is_bound = |index: usize, source: Operand| fixed_reg(source).is_some() || step.tied_to(index).is_some();
        for wanted in [true, false] {
            for (index, source, value) in step.sources().filter(|&(index, source, _)| is_bound(index, source) == wanted)
            {
                cast_source(&step, items, &mut cast, (index, source, value), licence);
            }
        }
        for (index, result, value) in step.results() {
            let tied = cast.sources.iter().find(|source| Some(source.0) == result.tie()).map(|source| source.1);
            let item = tied.unwrap_or_else(|| {
                let phases = if is_early(result) { Phases::BOTH } else { Phases::WRITING };
                let mut starts = result_starts(&step, result);
                let class = step.file.class(result.ty());
                if licence >= Licence::Crowded
                    && class.size == 1
                    && fixed_reg(result).is_none()
                    && is_copy_like(step.func.opcode(inst))
                {
                    starts |= step.file.banks[bank].allocatable;
                }
                items.push(Item::new(value, class.size, starts, phases));
                items.len() - 1
            });
            items[item].wish = items[item].wish.or(self.state.plan.home(value));
            cast.results.push((index, item));
        }
        cast
    }

    /// Moves the live values, and gives the operands their registers, as the solved puzzle says.
    fn carry_out(&mut self, inst: Inst, cast: &Cast, moves: &mut Moves) {
        let (file, state) = (&self.survey.file, &mut *self.state);
        let (items, occupancy) = (&state.puzzle.items, &mut state.occupancy);
        let place = |item: usize| items[item].place.expect("the puzzle is solved");
        let mut add_move = |ty: Type, to: u16, from: u16| {
            if to != from {
                moves.push([to, from].map(|unit| Operand::register(ty, file.class(ty).reg(unit))));
            }
        };
        cast.copies.iter().for_each(|&(item, ty, from)| add_move(ty, place(item), from));
        for (index, item) in items[..cast.residents].iter().enumerate().filter(|(_, item)| item.place != item.current) {
            let ty = self.func.value_type(item.value);
            add_move(ty, place(index), occupancy.start(item.value));
            occupancy.relocate(item.value, file.class(ty), place(index));
        }
        for &(index, item, offset) in &cast.sources {
            let source = self.func.sources(inst)[index];
            self.func.sources_mut(inst)[index] = source.with_reg(file.class(source.ty()).reg(place(item) + offset));
            if let Some(value) = source.as_value().filter(|_| is_dying(source)) {
                occupancy.release(value);
            }
        }
        for &(index, item) in &cast.results {
            let result = &mut self.func.results_mut(inst)[index];
            let class = file.class(result.ty());
            *result = result.with_reg(class.reg(place(item)));
            result
                .as_value()
                .into_iter()
                .for_each(|value| occupancy.define(value, class, place(item), state.plan.home(value)));
        }
    }
}

fn find(items: &[Item], value: Value) -> usize {
    items.iter().position(|item| item.value == value).expect("a source is live")
}

fn result_starts(step: &Step<'_>, result: Operand) -> UnitSet {
    let class = step.file.class(result.ty());
    match fixed_reg(result) {
        Some(reg) => UnitSet::only(reg.unit()),
        None if is_early(result) => class.starts - step.clobbered.blocked_starts(class.size),
        None => class.starts,
    }
}

/// Narrows the starts of a source's value to those that suit it or, failing that, adds a copy for it.
fn cast_source(
    step: &Step<'_>,
    items: &mut Vec<Item>,
    cast: &mut Cast,
    (index, source, value): (usize, Operand, Value),
    licence: Licence,
) {
    let (class, tied, dies) = (step.file.class(source.ty()), step.tied_to(index), is_dying(source));
    let mut wanted = match fixed_reg(source) {
        Some(reg) => UnitSet::only(reg.unit()),
        None if is_copy_like(step.func.opcode(step.inst)) => UnitSet::of(0..MAX_UNITS),
        None => class.legal,
    };
    if let Some(result) = tied {
        wanted = wanted
            & if fixed_reg(source).is_some() && fixed_reg(result).is_none() {
                wanted
            } else {
                result_starts(step, result)
            };
    }
    let resident = find(items, value);
    let item = &mut items[resident];
    let (current, is_whole) = (item.current.unwrap_or(0), step.is_whole(source, value));
    let starts = item.starts & wanted.shifted_down(source.part_start());
    let is_free_choice =
        fixed_reg(source).is_none() && tied.is_none() && step.file.is_always_legal(step.func.value_type(value), source);
    let may_move = is_whole && (dies || licence == Licence::Crowded);
    let may_stay = starts.contains(current) && licence <= Licence::Roomy;
    let is_taken = tied.is_some() && (item.is_overwritten || !is_whole);
    if !starts.is_empty()
        && !is_taken
        && (is_free_choice || may_move || may_stay)
        && step.may_read_in_place(index, value, dies)
    {
        item.starts = starts;
        if tied.is_some() {
            (item.phases, item.is_overwritten) = (Phases::BOTH, true);
        }
        return cast.sources.push((index, resident, source.part_start()));
    }
    let from = current + source.part_start();
    let is_same = |&&(copy, _, other): &&(usize, Type, u16)| {
        other == from
            && tied.is_none()
            && fixed_reg(source).is_some()
            && items[copy].starts == wanted
            && items[copy].size == class.size
    };
    if let Some(&(copy, ..)) = cast.copies.iter().find(is_same) {
        return cast.sources.push((index, copy, 0));
    }

    if wanted.len() > 1 {
        let clobbered = if is_late(source) { step.clobbered.blocked_starts(class.size) } else { UnitSet::EMPTY };
        wanted = (wanted & class.starts) - clobbered;
    }
    let owner = tied.and_then(Operand::as_value).unwrap_or(value);
    items.push(Item::new(
        owner,
        class.size,
        wanted,
        if is_late(source) || tied.is_some() { Phases::BOTH } else { Phases::READING },
    ));
    cast.copies.push((items.len() - 1, source.ty(), from));
    cast.sources.push((index, items.len() - 1, 0));
}
