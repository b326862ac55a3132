//! Webs: groups of values that can all lie at fixed distances from each other, so that the copies between
//! them cost nothing (R4).
//!
//! Two members may overlap in both time and place if they hold the same bits there.

use crate::{
    pieces::Overlay,
    survey::{Position, Survey},
    units::UnitSet,
};
use lanec_ir::{EntityRef, Function, Table, Value};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

/// A stretch of time during which one unit of a web holds one thing.
#[derive(Clone, Copy, Debug)]
struct Tenure {
    start: Position,
    end: Position,
    content: u32,
}

/// Disjoint, and in order.
type Tenures = SmallVec<[Tenure; 3]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Web {
    /// Empty once it has joined another web.
    pub members: SmallVec<[Value; 4]>,
    /// What its copies would cost.
    pub weight: f32,
    pub size: u16,
    /// Where it may start so that each member is in its class.
    starts: UnitSet,
    /// The tenures of each unit. There may be spare lists after the first `size`.
    units: Vec<Tenures>,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    web: u32,
    offset: u16,
    /// The index in `contents` of its first unit.
    content: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Webs {
    members: Table<Value, Member>,
    /// For each unit of a value, the index here of the unit from which its bits first came.
    contents: Vec<u32>,
    /// Those from `count` on are kept for their memory.
    webs: Vec<Web>,
    count: usize,
    spare: Vec<u32>,
}

impl Webs {
    pub fn reset(&mut self, func: &Function) {
        self.members.reset(func.value_bound(), Member { web: NONE, offset: 0, content: NONE });
        self.contents.clear();
        self.spare.clear();
        self.count = 0;
    }

    /// Notes that part of one value is a copy of part of another. Copies are noted in order, before any join.
    pub fn note_copy(&mut self, func: &Function, survey: &Survey, copy: Overlay) {
        let from = self.content(func, survey, copy.source) + usize::from(copy.from);
        let into = self.content(func, survey, copy.result) + usize::from(copy.into);
        self.contents.copy_within(from..from + usize::from(copy.size), into);
    }

    #[inline(always)]
    fn content(&mut self, func: &Function, survey: &Survey, value: Value) -> usize {
        if self.members[value].content == NONE {
            let first = self.contents.len() as u32;
            self.members[value].content = first;
            self.contents.extend(first..first + u32::from(survey.file.class_of(func, value).size));
        }
        self.members[value].content as usize
    }

    /// The index of the web of `value`, which gets one of its own if it has none.
    fn ensure(&mut self, func: &Function, survey: &Survey, value: Value) -> usize {
        if self.members[value].web != NONE {
            return self.members[value].web as usize;
        }
        let (class, content) = (survey.file.class_of(func, value), self.content(func, survey, value));
        let index = self.spare.pop().map_or(self.count, |index| index as usize);
        self.count = self.count.max(index + 1);
        if index == self.webs.len() {
            self.webs.push(Web::default());
        }
        let (web, size) = (&mut self.webs[index], usize::from(class.size));
        (web.weight, web.size, web.starts) = (0.0, class.size, class.starts);
        web.members.clear();
        web.members.push(value);
        web.units.resize_with(web.units.len().max(size), Tenures::new);
        for (tenures, &content) in web.units.iter_mut().zip(&self.contents[content..content + size]) {
            tenures.clear();
            survey.spans(value).for_each(|span| tenures.push(Tenure { start: span.start, end: span.end, content }));
        }
        self.members[value].web = index as u32;
        index
    }

    /// Lines up the two values of `copy` if nothing clashes, and says whether they are lined up.
    pub fn join(&mut self, func: &Function, survey: &Survey, copy: Overlay, weight: f32) -> bool {
        let mut side = |value, unit| (self.ensure(func, survey, value), self.members[value].offset + unit);
        let mut sides = [side(copy.result, copy.into), side(copy.source, copy.from)];
        let rank = |web: usize| (self.webs[web].size, self.webs[web].members.len());
        if rank(sides[0].0) < rank(sides[1].0) {
            sides.swap(0, 1);
        }
        let [(host, host_unit), (guest, guest_unit)] = sides;
        let Ok([host_web, guest_web]) = self.webs.get_disjoint_mut([host, guest]) else {
            self.webs[host].weight += if host_unit == guest_unit { weight } else { 0.0 };
            return host_unit == guest_unit;
        };
        let shift = host_unit.checked_sub(guest_unit).filter(|shift| shift + guest_web.size <= host_web.size);
        let Some(shift) = shift.filter(|&shift| host_web.absorb(guest_web, shift)) else { return false };
        for &member in &guest_web.members {
            self.members[member].web = host as u32;
            self.members[member].offset += shift;
        }
        host_web.weight += guest_web.weight + weight;
        host_web.members.append(&mut guest_web.members);
        self.spare.push(guest as u32);
        true
    }

    /// The webs of several values.
    pub fn all(&self) -> impl Iterator<Item = &Web> {
        self.webs[..self.count].iter().filter(|web| web.members.len() > 1)
    }

    /// The web that `value` shares with others.
    #[inline]
    pub fn of(&self, value: Value) -> Option<&Web> {
        let member = self.members.rows().get(value.index())?;
        self.webs.get(member.web as usize).filter(|web| web.members.len() > 1)
    }

    /// How many units into its web `value` starts.
    #[inline]
    pub fn offset(&self, value: Value) -> u16 {
        self.members[value].offset
    }
}

impl Web {
    /// Takes in the tenures of `guest`, `shift` units up, unless they clash with its own.
    fn absorb(&mut self, guest: &Self, shift: u16) -> bool {
        let starts = self.starts & guest.starts.shifted_down(shift);
        let (own, others) = (&mut self.units[usize::from(shift)..], &guest.units[..usize::from(guest.size)]);
        if starts.is_empty() || own.iter().zip(others).any(|(own, others)| clash(own, others)) {
            return false;
        }
        self.starts = starts;
        for (own, others) in own.iter_mut().zip(others) {
            others.iter().for_each(|&tenure| add(own, tenure));
        }
        true
    }
}

/// The indices of the tenures that overlap `tenure`.
#[inline]
fn overlapping(tenures: &[Tenure], tenure: Tenure) -> std::ops::Range<usize> {
    let first = tenures.partition_point(|other| other.end <= tenure.start);
    first..first + tenures[first..].iter().take_while(|other| other.start < tenure.end).count()
}

fn clash(own: &[Tenure], others: &[Tenure]) -> bool {
    let (few, many) = if own.len() < others.len() { (own, others) } else { (others, own) };
    few.iter().any(|&tenure| many[overlapping(many, tenure)].iter().any(|other| other.content != tenure.content))
}

fn add(tenures: &mut Tenures, tenure: Tenure) {
    let range = overlapping(tenures, tenure);
    if range.is_empty() {
        return tenures.insert(range.start, tenure);
    }
    let (start, end) = (tenures[range.start].start.min(tenure.start), tenures[range.end - 1].end.max(tenure.end));
    tenures[range.start] = Tenure { start, end, ..tenure };
    if range.len() > 1 {
        tenures.drain(range.start + 1..range.end);
    }
}
