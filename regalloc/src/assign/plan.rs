//! Registers for the values whose choice matters, picked with the whole function in view.
//!
//! Webs, tuples, hinted values and those that live across calls book a register for their whole lives, the
//! most pressing first. The walk then fits all other values into the gaps. A plan is only advice.

use super::timeline::Timeline;
use crate::{
    Target, edges,
    file::ClassInfo,
    operands::{clobbers, is_dying, units_of},
    pieces::{Overlay, is_copy_like, overlays},
    survey::{CLOBBER, Landmark, Position, STEP, Survey},
    units::{MAX_UNITS, UnitSet, WORD_BITS, WORDS, lowest},
    webs::Webs,
};
use lanec_ir::{BankId, Constraints, EntityRef, Function, Operand, Table, Value};
use smallvec::SmallVec;
use std::{cmp::Reverse, ops::Range};

/// How many registers the members of a web that fits in none may be spread over.
const ROUNDS: usize = 4;
/// What a missed hint costs, where a copy costs 1.
const HINT_WEIGHT: f32 = 0.5;
/// A result's register counts a little less than a source's, since a value that has to go from one to the
/// other can then do so at any time.
const RESULT_WEIGHT: f32 = 0.99;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Hint {
    unit: u16,
    weight: f32,
    /// The value's next hint.
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    home: Option<u16>,
    first_hint: u32,
    /// What the copies that it takes part in would cost.
    weight: f32,
}

/// A web, or a value that is in none, that waits for a register.
#[derive(Clone, Copy, Debug)]
struct Booking {
    /// The value, or any member.
    value: Value,
    size: u16,
    weight: f32,
    hint_weight: f32,
    start: Position,
    length: Position,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    entries: Table<Value, Entry>,
    hints: Vec<Hint>,
    timelines: Vec<Timeline>,
    /// For each bank, the units past its ceiling.
    pub costly: Vec<UnitSet>,
    webs: Webs,
    affinities: Vec<(f32, Overlay)>,
    bookings: Vec<Booking>,
    waiting: Vec<Value>,
    chosen: Vec<Value>,
}

impl Plan {
    pub fn make(&mut self, func: &Function, target: &dyn Target, survey: &Survey) {
        self.entries.reset(func.value_bound(), Entry { home: None, first_hint: NONE, weight: 0.0 });
        self.hints.clear();
        self.affinities.clear();
        self.webs.reset(func);
        self.timelines.resize_with(survey.file.banks.len(), Timeline::default);
        self.costly.clear();
        for (bank, timeline) in self.timelines.iter_mut().enumerate() {
            timeline.reset(survey.position_count());
            let demand = survey.peaks[bank].min(MAX_UNITS.into()) as u16;
            self.costly.push(UnitSet::of(target.ceiling(func, BankId(bank as u8), demand).max(demand)..MAX_UNITS));
        }
        survey.landmarks.iter().rev().for_each(|&landmark| self.note(func, survey, landmark));
        self.note_phis(func, survey);
        self.affinities.sort_by_key(|(weight, _)| Reverse(weight.to_bits()));
        for &(weight, copy) in &self.affinities {
            self.webs.join(func, survey, copy, weight);
            self.entries[copy.result].weight += weight;
            self.entries[copy.source].weight += weight;
        }
        self.book_all(func, survey);
    }

    fn note(&mut self, func: &Function, survey: &Survey, Landmark { inst, position, frequency }: Landmark) {
        for &range in clobbers(func, inst) {
            let timeline = &mut self.timelines[usize::from(range.start.bank().0)];
            timeline.take(units_of(range), position + CLOBBER..position + CLOBBER + 1);
        }
        func.results(inst).iter().for_each(|&result| self.note_hint(result, frequency * RESULT_WEIGHT));
        func.sources(inst).iter().for_each(|&source| self.note_hint(source, frequency));
        if is_copy_like(func.opcode(inst)) {
            for copy in overlays(func, inst).filter(|copy| survey.liveness.is_used(copy.result)) {
                self.webs.note_copy(func, survey, copy);
                self.affinities.push((frequency * f32::from(copy.size), copy));
            }
        }
        for &result in func.results(inst) {
            let Some(source) = result.tie().map(|tie| func.sources(inst)[tie]).filter(|&source| is_dying(source))
            else {
                continue;
            };
            if let (Some(value), Some(old)) = (result.as_value(), source.as_value()) {
                let size = survey.file.class(result.ty()).size;
                let copy = Overlay { result: value, source: old, into: 0, from: source.part_start(), size };
                self.affinities.push((frequency * f32::from(size), copy));
            }
        }
    }

    fn note_hint(&mut self, operand: Operand, frequency: f32) {
        let (Some(value), Some(reg)) = (operand.as_value(), operand.reg()) else { return };
        let is_asked = operand.constraints().intersects(Constraints::FIXED | Constraints::HINT);
        let Some(unit) = reg.unit().checked_sub(operand.part_start()).filter(|_| is_asked) else { return };
        let weight = frequency * if operand.constraints().contains(Constraints::FIXED) { 1.0 } else { HINT_WEIGHT };
        let next = std::mem::replace(&mut self.entries[value].first_hint, self.hints.len() as u32);
        self.hints.push(Hint { unit, weight, next });
    }

    fn note_phis(&mut self, func: &Function, survey: &Survey) {
        for block in func.blocks() {
            for &phi in &func[block].phis {
                let (graph, operand) = (func.phi_graph(phi), func.results(phi)[0]);
                let Some(result) = operand.as_value() else { continue };
                let size = survey.file.class(operand.ty()).size;
                self.note_hint(operand, func[block].frequency);
                for (edge, source) in func.preds_in(graph, block).iter().zip(func.sources(phi)) {
                    let Some(source) = source.as_value() else { continue };
                    // A copy on a critical edge may cost a jump too.
                    let jumps = f32::from(func.succs_in(graph, edge.block).len() > 1);
                    let weight = edges::frequency(func, graph, edge.block, block) * (f32::from(size) + jumps);
                    self.affinities.push((weight, Overlay { result, source, into: 0, from: 0, size }));
                }
            }
        }
    }

    fn hints_of(&self, value: Value) -> impl Iterator<Item = &Hint> {
        let first = self.hints.get(self.entries[value].first_hint as usize);
        std::iter::successors(first, |hint| self.hints.get(hint.next as usize))
    }

    fn book_all(&mut self, func: &Function, survey: &Survey) {
        let mut bookings = std::mem::take(&mut self.bookings);
        let booking = |members: &[Value], size, weight| {
            let (mut hint_weight, mut start, mut length) = (0.0, Position::MAX, 0_u32);
            for &member in members {
                hint_weight = self.hints_of(member).fold(hint_weight, |sum, hint| sum + hint.weight);
                for span in survey.spans(member) {
                    (start, length) = (start.min(span.start), length.saturating_add(span.end - span.start));
                }
            }
            Booking { value: members[0], size, weight, hint_weight, start, length }
        };
        bookings.extend(self.webs.all().map(|web| booking(&web.members, web.size, web.weight)));
        for value in (0..func.value_bound()).map(Value::new).filter(|&value| survey.is_defined(value)) {
            let ClassInfo { size, only_start, .. } = *survey.file.class_of(func, value);
            let matters = size > 1 || survey.crosses_clobber(value) || self.entries[value].first_hint != NONE;
            if matters && (only_start.is_none() || size > 1) && self.webs.of(value).is_none() {
                bookings.push(booking(&[value], size, 0.0));
            }
        }
        if !self.hints.is_empty() {
            bookings.sort_unstable_by_key(|booking| {
                // Of two that want one register as much, the shorter leaves it to more others.
                (Reverse(booking.hint_weight.to_bits()), booking.length, booking.value)
            });
            bookings.retain(|booking| booking.hint_weight == 0.0 || !self.book_hinted(func, survey, booking.value));
        }
        bookings.sort_unstable_by_key(|booking| {
            let weight = if booking.size > 1 { 0 } else { booking.weight.to_bits() };
            (Reverse(booking.size), Reverse(weight), booking.start, booking.value)
        });
        for Booking { value, size, weight, .. } in bookings.drain(..) {
            if size > 1 || weight > 0.0 || survey.crosses_clobber(value) {
                self.book(func, survey, value);
            }
        }
        self.bookings = bookings;
    }

    fn gather(&mut self, value: Value) {
        self.waiting.clear();
        self.waiting.extend_from_slice(self.webs.of(value).map_or(&[value], |web| &web.members));
    }

    /// Where the web of `member` may start, as far as that member goes.
    fn room(&self, func: &Function, survey: &Survey, member: Value) -> UnitSet {
        let class = survey.file.class_of(func, member);
        (class.starts - self.conflicts(survey, class, member)).shifted_down(self.webs.offset(member))
    }

    /// The hinted start among `candidates` with the most weight, for the web of `members`.
    fn best_hint(&self, members: &[Value], candidates: UnitSet) -> Option<u16> {
        let mut votes = SmallVec::<[(u16, f32); 8]>::new();
        for &member in members {
            for hint in self.hints_of(member) {
                let start = hint.unit.checked_sub(self.webs.offset(member)).filter(|&start| candidates.contains(start));
                match (start, votes.iter_mut().find(|vote| Some(vote.0) == start)) {
                    (_, Some(vote)) => vote.1 += hint.weight,
                    (Some(start), None) => votes.push((start, hint.weight)),
                    (None, None) => {}
                }
            }
        }
        votes.iter().max_by_key(|(start, weight)| (weight.to_bits(), Reverse(*start))).map(|vote| vote.0)
    }

    /// Books a hinted register for the web of `value`, if one is free for all of it.
    fn book_hinted(&mut self, func: &Function, survey: &Survey, value: Value) -> bool {
        self.gather(value);
        let room =
            self.waiting.iter().fold(UnitSet::of(0..MAX_UNITS), |all, &member| all & self.room(func, survey, member));
        let Some(start) = self.best_hint(&self.waiting, room) else { return false };
        std::mem::swap(&mut self.chosen, &mut self.waiting);
        self.commit(func, survey, start);
        true
    }

    /// Books one register for the web of `value` or, failing that, for as many of its weightiest members as it can.
    fn book(&mut self, func: &Function, survey: &Survey, value: Value) {
        self.gather(value);
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_unstable_by_key(|&member| (Reverse(self.entries[member].weight.to_bits()), member));
        let bank = survey.file.class_of(func, value).bank;
        for _ in 0..ROUNDS {
            let mut common = UnitSet::of(0..MAX_UNITS);
            self.chosen.clear();
            waiting.retain(|&member| {
                let reach = self.webs.offset(member) + survey.file.class_of(func, member).size;
                let room = self.room(func, survey, member) - self.costly[bank].shifted_down(reach - 1);
                let fits = !(common & room).is_empty();
                if fits {
                    common = common & room;
                    self.chosen.push(member);
                }
                !fits && !room.is_empty()
            });
            if self.chosen.is_empty() {
                break;
            }
            let start = self.best_hint(&self.chosen, common).or_else(|| survey.file.banks[bank].best(common));
            if let Some(start) = start.or(common.first()) {
                self.commit(func, survey, start);
            }
        }
        self.waiting = waiting;
    }

    fn commit(&mut self, func: &Function, survey: &Survey, start: u16) {
        for &member in &self.chosen {
            let (class, home) = (survey.file.class_of(func, member), start + self.webs.offset(member));
            self.entries[member].home = Some(home);
            survey.spans(member).for_each(|span| self.timelines[class.bank].take(class.units(home), span));
        }
    }

    /// The starts that are booked at some time in the life of `value`.
    #[inline]
    pub fn conflicts(&self, survey: &Survey, class: &ClassInfo, value: Value) -> UnitSet {
        self.booked(class, survey.spans(value))
    }

    /// The best unit for the one-unit `value` that is neither `used` nor ever booked in its life: the `liked`
    /// one, or the first in the target's order.
    #[inline(always)]
    pub fn quiet_unit(
        &self,
        survey: &Survey,
        class: &ClassInfo,
        value: Value,
        used: &UnitSet,
        liked: Option<u16>,
    ) -> Option<u16> {
        let (timeline, costly) = (&self.timelines[class.bank], &self.costly[class.bank]);
        let mut known = (usize::MAX, 0);
        let mut best_of = |word: usize, bits: u64| {
            let word = word % WORDS;
            let free = class.starts.0[word] & bits & !(used.0[word] | costly.0[word]);
            if free != 0 && known.0 != word && timeline.has_taken(word) {
                known = (word, survey.spans(value).fold(0, |all, span| all | timeline.taken_in_word(word, span)));
            }
            lowest(word, free & !if known.0 == word { known.1 } else { 0 })
        };
        let liked = liked
            .filter(|&unit| unit < MAX_UNITS)
            .and_then(|unit| best_of((unit / WORD_BITS).into(), 1 << (unit % WORD_BITS)));
        liked.or_else(|| survey.file.banks[class.bank].order.iter().find_map(|&(word, bits)| best_of(word, bits)))
    }

    /// The starts that are booked at some time in `spans`.
    #[inline]
    pub fn booked(&self, class: &ClassInfo, spans: impl IntoIterator<Item = Range<Position>>) -> UnitSet {
        self.timelines[class.bank].taken(spans).blocked_starts(class.size)
    }

    /// Those of `candidates` that stay unbooked the longest, from the start of `range` up to its end.
    pub fn longest_unbooked(&self, class: &ClassInfo, mut candidates: UnitSet, range: Range<Position>) -> UnitSet {
        let (mut start, mut length) = (range.start, STEP);
        while start < range.end {
            let end = (start + length).min(range.end);
            let left = candidates - self.booked(class, Some(start..end));
            if left.is_empty() {
                break;
            }
            (candidates, start, length) = (left, end, length * 2);
        }
        candidates
    }

    /// The best of `free` for `value`, which has no home or cannot be there from `position` on.
    pub fn lodging(
        &self,
        func: &Function,
        survey: &Survey,
        value: Value,
        free: UnitSet,
        position: Position,
    ) -> Option<u16> {
        let class = survey.file.class_of(func, value);
        if let Some(home) = self.home(value).filter(|&home| free.contains(home)) {
            return Some(home);
        }
        let fitting = Some(free & class.starts).filter(|fitting| !fitting.is_empty()).unwrap_or(free);
        let end = survey.spans(value).last().map_or(position, |span| span.end);
        let quiet = self.longest_unbooked(class, fitting, position..end);
        let hinted = self.hints_of(value).map(|hint| hint.unit).find(|&unit| quiet.contains(unit));
        hinted.or_else(|| survey.file.banks[class.bank].best(quiet)).or(quiet.first())
    }

    /// The start that `value` is meant to have.
    #[inline]
    pub fn home(&self, value: Value) -> Option<u16> {
        self.entries[value].home
    }

    /// Notes that the walk has found `value` a register that nothing has booked.
    #[inline]
    pub fn adopt(&mut self, value: Value, home: u16) {
        self.entries[value].home = Some(home);
    }

    /// Whether `value` would cost copies if it were not at home.
    #[inline]
    pub fn is_attached(&self, survey: &Survey, value: Value) -> bool {
        let entry = &self.entries[value];
        entry.weight > 0.0 || entry.first_hint != NONE || survey.crosses_clobber(value)
    }
}
