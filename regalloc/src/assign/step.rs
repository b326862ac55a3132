//! One instruction, in the usual case in which nothing has to move (R3).

use super::{Failure, Walk};
use crate::{
    file::ClassInfo,
    operands::{clobbered_units, clobbers, fixed_reg, is_dying, is_early, is_late, units_of},
    pieces::{is_copy_like, overlays},
    units::UnitSet,
};
use lanec_ir::{Constraints, Inst, Opcode, Operand, RegRange, Result, Value};

impl Walk<'_> {
    /// An instruction that is no landmark, while all values are within their classes.
    #[inline]
    pub(super) fn plain_step(&mut self, inst: Inst) -> Result<(), Failure> {
        for source in self.func.sources_mut(inst) {
            let Some(value) = source.as_value() else { continue };
            *source = source.with_reg(self.state.occupancy.reg(value).plus(source.part_start()));
            if is_dying(*source) {
                self.state.occupancy.release(value);
            }
        }
        let mut has_unused = false;
        for index in 0..self.func.results(inst).len() {
            let result = self.func.results(inst)[index];
            let Some(value) = result.as_value() else { continue };
            let class = self.survey.file.class(result.ty());
            let start = match class.only_start.or(self.state.plan.home(value)) {
                Some(start) => Some(start).filter(|&start| self.state.occupancy.is_free(class, start)),
                None => self.choose_freely(value, class, None, self.accumulator_start(inst, index, class)),
            };
            let Some(start) = start else {
                self.undo(inst);
                return self.step(inst);
            };
            self.func.results_mut(inst)[index] = result.with_reg(class.reg(start));
            // Unused condition flags are common, and no other result could take their place.
            if !(is_dying(result) && class.only_start.is_some() && self.survey.file.banks[class.bank].limit == 1) {
                self.define(value, class, start);
                has_unused |= is_dying(result);
            }
        }
        if has_unused {
            self.release_unused(inst);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn step(&mut self, inst: Inst) -> Result<(), Failure> {
        let has_late = self.func.sources(inst).iter().any(|&source| is_late(source));
        if !self.read_in_place(inst) {
            self.rearrange(inst)?;
        } else if !self.write_in_place(inst, has_late) {
            self.undo(inst);
            self.rearrange(inst)?;
        } else if has_late {
            self.release_sources(inst, |_| true);
        }
        self.release_unused(inst);
        self.fill_undefs(inst);
        Ok(())
    }

    #[inline]
    pub(super) fn define(&mut self, value: Value, class: &ClassInfo, start: u16) {
        self.state.occupancy.define(value, class, start, self.state.plan.home(value));
    }

    fn release_unused(&mut self, inst: Inst) {
        let unused = self.func.results(inst).iter().filter(|&&result| is_dying(result));
        unused.filter_map(|result| result.as_value()).for_each(|value| self.state.occupancy.release(value));
    }

    /// Gives each source the register that its value is in, if that suits them all.
    #[inline]
    fn read_in_place(&mut self, inst: Inst) -> bool {
        let takes_any = is_copy_like(self.func.opcode(inst));
        for source in self.func.sources_mut(inst) {
            let Some(value) = source.as_value() else { continue };
            let (class, unit) =
                (self.survey.file.class(source.ty()), self.state.occupancy.start(value) + source.part_start());
            if !fixed_reg(*source).map_or(takes_any || class.legal.contains(unit), |reg| reg.unit() == unit) {
                return false;
            }
            *source = source.with_reg(class.reg(unit));
        }
        true
    }

    #[inline]
    fn release_sources(&mut self, inst: Inst, is_done: impl Fn(Value) -> bool) {
        for &source in self.func.sources(inst) {
            if let Some(value) = source.as_value().filter(|&value| is_dying(source) && is_done(value)) {
                self.state.occupancy.release(value);
            }
        }
    }

    /// Frees the dying sources and finds room for the results, or gives up half way.
    #[inline]
    fn write_in_place(&mut self, inst: Inst, has_late: bool) -> bool {
        if has_late {
            let late = self.func.sources(inst).iter().filter(|&&source| is_late(source));
            let late: smallvec::SmallVec<[Value; 4]> = late.filter_map(|source| source.as_value()).collect();
            self.release_sources(inst, |value| !late.contains(&value));
        } else {
            self.release_sources(inst, |_| true);
        }
        let is_occupied =
            |&range: &RegRange| self.state.occupancy.used(range.start.bank().0.into()).overlaps(units_of(range));
        if clobbers(self.func, inst).iter().any(is_occupied) {
            return false;
        }
        // Results that have no choice, or that stay where their source is, go first.
        let count = self.func.results(inst).len();
        if count > 1 || is_copy_like(self.func.opcode(inst)) {
            self.keep_sources_in_place(inst);
            let is_bound = |result: Operand| result.constraints().intersects(Constraints::FIXED | Constraints::TIED);
            if !(0..count).all(|index| !is_bound(self.func.results(inst)[index]) || self.place_result(inst, index)) {
                return false;
            }
        }
        (0..count).all(|index| self.place_result(inst, index))
    }

    fn undo(&mut self, inst: Inst) {
        let occupancy = &mut self.state.occupancy;
        self.func.result_values(inst).for_each(|value| occupancy.release(value));
        self.func.source_values(inst).for_each(|value| occupancy.restore(value));
    }

    /// Lets each result of a copy or split lie where its bits already are, unless it has a better home (R11).
    fn keep_sources_in_place(&mut self, inst: Inst) {
        if !matches!(self.func.opcode(inst), Opcode::COPY | Opcode::PARALLEL_COPY | Opcode::SPLIT) {
            return;
        }
        let is_bound = |result: &Operand| result.constraints().intersects(Constraints::FIXED | Constraints::EARLY);
        if self.func.results(inst).iter().any(is_bound) {
            return;
        }
        for copy in overlays(self.func, inst) {
            let (class, occupancy) = (self.survey.file.class_of(self.func, copy.result), &self.state.occupancy);
            let start = occupancy.start(copy.source) + copy.from;
            let is_content = match self.state.plan.home(copy.result) {
                _ if !self.survey.liveness.is_used(copy.result) => true,
                Some(home) => home == start || class.starts.contains(start) && !occupancy.is_free(class, home),
                None => {
                    class.starts.contains(start)
                        && (occupancy.is_live(copy.source)
                            || !self.state.plan.conflicts(self.survey, class, copy.result).contains(start))
                }
            };
            if is_content && copy.size == class.size {
                self.state.occupancy.define(copy.result, class, start, self.state.plan.home(copy.result));
            }
        }
    }

    #[inline]
    fn place_result(&mut self, inst: Inst, index: usize) -> bool {
        let result = self.func.results(inst)[index];
        let Some(value) = result.as_value() else { return true };
        let class = self.survey.file.class(result.ty());
        if !self.state.occupancy.is_live(value) {
            let Some(start) = self.choose(inst, index, value, class) else { return false };
            self.define(value, class, start);
        }
        self.func.results_mut(inst)[index] = result.with_reg(class.reg(self.state.occupancy.start(value)));
        true
    }

    /// A start for a result (R5), unless something should move.
    #[inline]
    fn choose(&mut self, inst: Inst, index: usize, value: Value, class: &ClassInfo) -> Option<u16> {
        let result = self.func.results(inst)[index];
        let barred = is_early(result).then(|| self.barred_early(inst, result, class));
        let is_open = |start: u16| {
            (self.state.occupancy.is_free(class, start) || self.builds_in_place(inst, class, start))
                && !barred.is_some_and(|barred| barred.contains(start))
        };
        let fixed = fixed_reg(result).map(|reg| reg.unit());
        let tied = result.tie().map(|tie| self.func.sources(inst)[tie]).filter(|source| source.is_value());
        if let Some(start) = tied.and_then(Operand::reg).map(|reg| reg.unit()) {
            return (fixed.map_or(class.legal.contains(start), |unit| unit == start) && is_open(start))
                .then_some(start);
        }
        if let Some(start) = fixed.or(class.only_start) {
            return is_open(start).then_some(start);
        }
        match self.state.plan.home(value) {
            Some(home) if is_open(home) && class.starts.contains(home) => Some(home),
            Some(_) if self.state.plan.is_attached(self.survey, value) => None,
            _ => self.choose_freely(value, class, barred.as_ref(), self.accumulator_start(inst, index, class)),
        }
    }

    /// The best free start for a value that has no home, which then becomes its home if nothing has booked it.
    #[inline(always)]
    pub(super) fn choose_freely(
        &mut self,
        value: Value,
        class: &ClassInfo,
        barred: Option<&UnitSet>,
        liked: Option<u16>,
    ) -> Option<u16> {
        let (plan, used) = (&mut self.state.plan, self.state.occupancy.used(class.bank));
        if class.size == 1
            && barred.is_none()
            && let Some(unit) = plan.quiet_unit(self.survey, class, value, used, liked)
        {
            plan.adopt(value, unit);
            return Some(unit);
        }
        self.search_freely(value, class, barred.copied().unwrap_or_default(), liked)
    }

    #[inline(never)]
    fn search_freely(&mut self, value: Value, class: &ClassInfo, barred: UnitSet, liked: Option<u16>) -> Option<u16> {
        let plan = &mut self.state.plan;
        let busy = (*self.state.occupancy.used(class.bank) | plan.costly[class.bank]).blocked_starts(class.size);
        let free = class.starts - busy - barred;
        let quiet = free - plan.conflicts(self.survey, class, value);
        let start =
            liked.filter(|&start| quiet.contains(start)).or_else(|| self.survey.file.banks[class.bank].best(quiet));
        start
            .inspect(|&start| plan.adopt(value, start))
            .or_else(|| plan.lodging(self.func, self.survey, value, free, self.position))
    }

    /// Where the source is that the target would like the result at `index` to be written over (R15).
    #[inline]
    fn accumulator_start(&self, inst: Inst, index: usize, class: &ClassInfo) -> Option<u16> {
        if index > 0 || self.func.opcode(inst).is_generic() {
            return None;
        }
        let source = *self.func.sources(inst).get(self.target.accumulator(self.func, inst)?)?;
        source.reg().filter(|reg| usize::from(reg.bank().0) == class.bank).map(|reg| reg.unit())
    }

    /// The starts at which an early result would overlap a source or a clobber.
    fn barred_early(&self, inst: Inst, result: Operand, class: &ClassInfo) -> UnitSet {
        let is_fixed = fixed_reg(result).is_some();
        let mut units = if is_fixed { UnitSet::EMPTY } else { clobbered_units(self.func, inst, class.bank) };
        for (index, &source) in self.func.sources(inst).iter().enumerate() {
            let reg = self.survey.file.value_in(class.bank, source).and(source.reg());
            if let Some(reg) = reg.filter(|_| result.tie() != Some(index)) {
                units.insert(self.survey.file.class(source.ty()).units(reg.unit()));
            }
        }
        units.blocked_starts(class.size)
    }

    /// Whether `inst` builds a tuple at `start` whose busy units already hold the right bits (R10).
    fn builds_in_place(&self, inst: Inst, class: &ClassInfo, start: u16) -> bool {
        if self.func.opcode(inst) != Opcode::BUILD {
            return false;
        }
        let mut busy = *self.state.occupancy.used(class.bank);
        for copy in overlays(self.func, inst) {
            if self.state.occupancy.start(copy.source) + copy.from == start + copy.into {
                busy.remove(start + copy.into..start + copy.into + copy.size);
            }
        }
        !busy.overlaps(class.units(start))
    }

    /// Names a register for each undefined source of a class: that of the result tied to it, or any.
    #[inline]
    fn fill_undefs(&mut self, inst: Inst) {
        for index in 0..self.func.sources(inst).len() {
            let source = self.func.sources(inst)[index];
            if source.is_undef() && source.ty().class().is_some() && !is_copy_like(self.func.opcode(inst)) {
                let class = self.survey.file.class(source.ty());
                let tied = self.func.results(inst).iter().find(|result| result.tie() == Some(index));
                let any = class.starts.first().or(class.legal.first()).map(|start| class.reg(start));
                if let Some(reg) = tied.and_then(|result| result.reg()).or(source.reg()).or(any) {
                    self.func.sources_mut(inst)[index] = source.with_reg(reg);
                }
            }
        }
    }
}
