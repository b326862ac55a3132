//! On gfx9 a page fault replays a whole run of memory instructions, so the run must not destroy its own inputs (H9).

use std::ops::Range;

use lanec_amdgpu_isa::machine::UNITS;
use lanec_amdgpu_isa::{Flags, Unit};

use crate::late::Issue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct UnitSet([u64; UNITS / 64]);

impl UnitSet {
    fn insert(&mut self, units: Range<usize>) {
        units.for_each(|unit| self.0[unit / 64] |= 1 << (unit % 64));
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

/// The run that the last instruction belongs to. Only a fall-through carries one to another block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replay {
    unit: Option<Unit>,
    reads: UnitSet,
    writes: UnitSet,
}

impl Replay {
    /// Whether `issue` would continue the run, and must not.
    #[inline]
    pub fn is_broken_by(&self, issue: &Issue) -> bool {
        if self.unit != Some(issue.op.unit()) {
            return false;
        }
        let mut longer = *self;
        longer.observe(issue);
        issue.op.has(Flags::STORES) && self.writes != UnitSet::default() || longer.reads.meets(&longer.writes)
    }

    #[inline]
    pub fn observe(&mut self, issue: &Issue) {
        let unit = Some(issue.op.unit()).filter(|unit| matches!(unit, Unit::ScalarMemory | Unit::VectorMemory));
        if self.unit != unit {
            *self = Self { unit, ..Self::default() };
        }
        if unit.is_some() {
            issue.reads(|units| self.reads.insert(units));
            issue.writes(|units| self.writes.insert(units));
        }
    }

    pub fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        self.unit = self.unit.or(other.unit);
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
        *self != before
    }
}
