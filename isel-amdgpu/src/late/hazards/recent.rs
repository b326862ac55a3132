//! Events that matter for a few instructions after them.

use std::ops::Range;

use lanec_amdgpu_isa::machine::UNITS;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The vector ALU wrote the registers.
    VectorWrite,
    TranscendentalWrite,
    MatrixWrite,
    /// The scalar ALU wrote them.
    ScalarWrite,
    /// A store of over 64 bits read them.
    WideStore,
    Setreg,
    Atomic,
    /// Stands for all that a join of very many paths could bring.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub event: Event,
    units: (u16, u16),
    /// The steps since it. A step is a wait state, or from gfx11 a vector instruction.
    age: u8,
    /// The age at which it stops mattering.
    life: u8,
    /// How often something that its rule also counts has happened since.
    pub marks: u8,
}

/// The most entries that are told apart at a join.
const MAX_ENTRIES: usize = 48;
/// No event matters for longer.
const LONGEST_LIFE: u8 = 8;
/// Marks count no further, so that a loop cannot make new entries for ever.
pub const MAX_MARKS: u8 = 8;

#[derive(Clone, Debug, Default)]
pub struct Recent(SmallVec<[Entry; 8]>);

impl Recent {
    /// The registers of an event that has none.
    pub const ANY: Range<usize> = 0..UNITS;
    const OVERFLOW: Entry = Entry { event: Event::Any, units: (0, UNITS as u16), age: 0, life: LONGEST_LIFE, marks: 0 };

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_overflowed(&self) -> bool {
        self.0.iter().any(|entry| entry.event == Event::Any)
    }

    pub fn note(&mut self, event: Event, units: Range<usize>, life: u8) {
        self.0.push(Entry { event, units: (units.start as u16, units.end as u16), age: 0, life, marks: 0 });
    }

    /// Lets `steps` go by.
    #[inline]
    pub fn pass(&mut self, steps: u8) {
        if !self.is_empty() {
            self.0.retain(|entry| {
                entry.age += steps;
                entry.age < entry.life
            });
        }
    }

    /// Adds `count` marks to each entry of `event`, and forgets those that then have `limit`.
    pub fn mark(&mut self, event: Event, count: u8, limit: u8) {
        self.0.retain(|entry| {
            entry.marks = (entry.marks + if entry.event == event { count } else { 0 }).min(MAX_MARKS);
            entry.event != event || entry.marks < limit
        });
    }

    pub fn forget_all_but(&mut self, event: Event) {
        self.0.retain(|entry| entry.event == event || entry.event == Event::Any && entry.age == 0);
    }

    /// The entries for any of `units`.
    pub fn touching(&self, units: &Range<usize>) -> impl Iterator<Item = &Entry> {
        let touches = |entry: &&Entry| units.start.max(entry.units.0.into()) < units.end.min(entry.units.1.into());
        self.0.iter().filter(touches)
    }

    /// The steps that are missing for `distance` to lie between any `event` on `units` and now.
    pub fn shortfall(&self, event: Event, units: &Range<usize>, distance: u8) -> u8 {
        let entries = self.touching(units).filter(|entry| entry.event == event || entry.event == Event::Any);
        entries.map(|entry| distance.saturating_sub(entry.age)).max().unwrap_or(0)
    }

    /// The steps after which nothing matters any more.
    pub fn longest_life(&self) -> u8 {
        self.0.iter().map(|entry| entry.life - entry.age).max().unwrap_or(0)
    }

    pub fn merge(&mut self, other: &Self) -> bool {
        if self.0.contains(&Self::OVERFLOW) {
            return false;
        }
        let known = self.0.len();
        for entry in &other.0 {
            if !self.0.contains(entry) {
                self.0.push(*entry);
            }
        }
        let changed = self.0.len() > known;
        if self.0.len() > MAX_ENTRIES {
            self.0.clear();
            self.0.push(Self::OVERFLOW);
        }
        changed
    }
}
