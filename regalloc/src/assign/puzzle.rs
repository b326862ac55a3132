//! Fitting everything that one bank must hold around one instruction, by moving live values (R7-R9).

use crate::units::{MAX_UNITS, UnitSet};
use lanec_ir::Value;
use std::{cmp::Reverse, ops::Range};

/// When an item needs its units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Phases {
    pub reading: bool,
    pub writing: bool,
}

impl Phases {
    pub const READING: Self = Self { reading: true, writing: false };
    pub const WRITING: Self = Self { reading: false, writing: true };
    pub const BOTH: Self = Self { reading: true, writing: true };

    fn meets(self, other: Self) -> bool {
        self.reading && other.reading || self.writing && other.writing
    }
}

/// A live value, a copy of one, or a result.
#[derive(Clone, Debug)]
pub(super) struct Item {
    /// The value whose liking for registers counts.
    pub value: Value,
    pub size: u16,
    pub starts: UnitSet,
    pub phases: Phases,
    /// Where it is now. Items that hold the same bits may overlap there.
    pub current: Option<u16>,
    /// Where it would best go, even if something must make way.
    pub wish: Option<u16>,
    /// What it wishes for once it has to move anyway.
    pub home: Option<u16>,
    /// Where it goes.
    pub place: Option<u16>,
    /// Whether it is written over, and so cannot overlap others even where it is now.
    pub is_overwritten: bool,
    /// Whether it has been placed for good.
    is_settled: bool,
}

impl Item {
    pub fn new(value: Value, size: u16, starts: UnitSet, phases: Phases) -> Self {
        let (current, wish, home, place) = (None, None, None, None);
        Self { value, size, starts, phases, current, wish, home, place, is_overwritten: false, is_settled: false }
    }

    fn units(&self) -> Range<u16> {
        self.place.map_or(0..0, |start| start..start + self.size)
    }
}

/// A way to go about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tactic {
    /// Grant wishes, if what makes way finds free units.
    Insist,
    /// Move as little as possible.
    Nudge,
    /// Start afresh, largest first, and keep values where they are if that is free.
    Rearrange,
    /// Start afresh and pack from the bottom, largest first. This is perfect for aligned powers of two.
    PackBySize,
    /// The same, but first what lives through. This is perfect where nothing is aligned.
    PackByLife,
}

/// Picks one of several starts for a value.
pub(super) type Picker<'a> = &'a dyn Fn(Value, UnitSet) -> Option<u16>;

#[derive(Debug, Default)]
pub(super) struct Puzzle {
    pub items: Vec<Item>,
    queue: Vec<usize>,
    while_reading: UnitSet,
    while_writing: UnitSet,
}

impl Puzzle {
    /// Places every item, keeping off `costly` units where one has a choice, or fails.
    pub fn solve(&mut self, tactic: Tactic, costly: UnitSet, pick: Picker<'_>) -> bool {
        let keeps_places = matches!(tactic, Tactic::Insist | Tactic::Nudge);
        for item in &mut self.items {
            let has_other_wish = tactic == Tactic::Insist && item.wish.is_some_and(|wish| Some(wish) != item.current);
            let may_stay = keeps_places && !item.is_overwritten && !has_other_wish;
            item.place = item.current.filter(|&start| may_stay && item.starts.contains(start));
            item.is_settled = false;
        }
        self.recount();
        self.queue.clear();
        self.queue.extend((0..self.items.len()).rev().filter(|&index| self.items[index].place.is_none()));
        self.sort_queue(tactic);
        while let Some(index) = self.queue.pop() {
            let Some(start) = self.find_start(index, tactic, costly, pick) else { return false };
            self.put(index, start, tactic);
        }
        true
    }

    /// Puts the item with the least choice at the end.
    fn sort_queue(&mut self, tactic: Tactic) {
        let items = &self.items;
        self.queue.sort_by_cached_key(|&index| {
            let item = &items[index];
            let (choices, lives_through) = (item.starts.len(), item.phases == Phases::BOTH);
            let leads = match tactic {
                Tactic::Insist => item.wish.is_some(),
                Tactic::PackByLife => lives_through,
                _ => false,
            };
            (choices <= 1, leads, item.size, Reverse(choices), lives_through, item.current.is_some())
        });
    }

    fn find_start(&self, index: usize, tactic: Tactic, costly: UnitSet, pick: Picker<'_>) -> Option<u16> {
        let item = &self.items[index];
        let free = item.starts - self.taken(item.phases).blocked_starts(item.size);
        if matches!(tactic, Tactic::PackBySize | Tactic::PackByLife) {
            return free.first();
        }
        if let Some(wish) = item.wish.or(item.home).filter(|&wish| item.starts.contains(wish)) {
            // What is merely pushed aside displaces only values that have a home to go to.
            let yields = |victim: &Item| {
                !victim.is_settled && victim.wish != victim.place && (item.wish.is_some() || victim.home.is_some())
            };
            let may_evict = || self.victims(item, wish).all(yields);
            if tactic == Tactic::Insist && (free.contains(wish) || may_evict()) {
                return Some(wish);
            }
        }
        if let Some(start) = [item.current, item.wish].into_iter().flatten().find(|&start| free.contains(start)) {
            return Some(start);
        }
        let is_fixed = item.starts.len() == 1;
        let costly = if is_fixed { UnitSet::EMPTY } else { costly.blocked_starts(item.size) };
        pick(item.value, free - costly).or_else(|| match tactic {
            Tactic::Insist if !is_fixed => None,
            _ => self.cheapest_window(item, item.starts - costly),
        })
    }

    fn victims<'a>(&'a self, item: &'a Item, start: u16) -> impl Iterator<Item = &'a Item> {
        self.items.iter().filter(move |other| is_in_the_way(other, item, start))
    }

    /// The start at which `item` would push aside the fewest units, and the smallest values (R7).
    fn cheapest_window(&self, item: &Item, mut starts: UnitSet) -> Option<u16> {
        let mut costs = [0_u32; MAX_UNITS as usize];
        for other in self.items.iter().filter(|other| other.phases.meets(item.phases)) {
            let Some(place) = other.place else { continue };
            let blocked = (place + 1).saturating_sub(item.size)..place + other.size;
            if other.is_settled {
                starts.remove(blocked);
                continue;
            }
            // What is no smaller than the newcomer, and stays as long, will be as hard to house.
            let size = u32::from(other.size);
            let cost = (4 * size + size.ilog2())
                * if other.size >= item.size && (other.phases == Phases::BOTH || item.phases != Phases::BOTH) {
                    4
                } else {
                    1
                };
            let cost = cost + u32::from(other.wish == other.place);
            blocked.for_each(|start| costs[usize::from(start)] += cost);
        }
        starts.iter().min_by_key(|&start| costs[usize::from(start)])
    }

    fn put(&mut self, index: usize, start: u16, tactic: Tactic) {
        let item = self.items[index].clone();
        let evicts = self.taken(item.phases).overlaps(start..start + item.size);
        if evicts {
            for (index, other) in
                self.items.iter_mut().enumerate().filter(|(_, other)| is_in_the_way(other, &item, start))
            {
                other.place = None;
                self.queue.push(index);
            }
            self.recount();
            self.sort_queue(tactic);
        }
        (self.items[index].place, self.items[index].is_settled) = (Some(start), true);
        self.count(index);
    }

    fn taken(&self, phases: Phases) -> UnitSet {
        let during = |applies: bool, units: UnitSet| if applies { units } else { UnitSet::EMPTY };
        during(phases.reading, self.while_reading) | during(phases.writing, self.while_writing)
    }

    fn recount(&mut self) {
        (self.while_reading, self.while_writing) = (UnitSet::EMPTY, UnitSet::EMPTY);
        (0..self.items.len()).for_each(|index| self.count(index));
    }

    fn count(&mut self, index: usize) {
        let item = &self.items[index];
        if item.phases.reading {
            self.while_reading.insert(item.units());
        }
        if item.phases.writing {
            self.while_writing.insert(item.units());
        }
    }
}

fn is_in_the_way(other: &Item, item: &Item, start: u16) -> bool {
    let units = other.units();
    other.phases.meets(item.phases) && units.start < start + item.size && start < units.end
}
