//! Which values are in which registers at one point of the walk.

use crate::{
    file::{ClassInfo, RegisterFile},
    units::{MAX_UNITS, UnitSet},
};
use lanec_ir::{Function, Table, Value};

const DEAD: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Whereabouts {
    /// Its index among the live values.
    index: u32,
    /// Where it starts, or where it last did.
    start: u16,
}

/// Values that hold the same bits may overlap, so each unit counts its occupants.
#[derive(Debug, Default)]
pub(super) struct Occupancy {
    values: Table<Value, Whereabouts>,
    live: Vec<Value>,
    used: Vec<UnitSet>,
    occupants: Vec<[u32; MAX_UNITS as usize]>,
}

impl Occupancy {
    pub fn reset(&mut self, func: &Function) {
        let banks = func.isa.banks.len();
        self.values.reset(func.value_bound(), Whereabouts { index: DEAD, start: 0 });
        // Only a walk that failed leaves anything behind.
        if !self.live.is_empty() || self.used.len() != banks {
            self.live.clear();
            self.used = vec![UnitSet::EMPTY; banks];
            self.occupants = vec![[0; MAX_UNITS as usize]; banks];
        }
    }

    #[inline]
    pub fn occupy(&mut self, value: Value, class: &ClassInfo, start: u16) {
        debug_assert!(!self.is_live(value));
        self.values[value] = Whereabouts { index: self.live.len() as u32, start };
        self.live.push(value);
        let (used, occupants) = (&mut self.used[class.bank], &mut self.occupants[class.bank]);
        for unit in class.units(start) {
            occupants[usize::from(unit)] += 1;
            used.set(unit, true);
        }
    }

    /// Frees the registers of `value`, if it has any.
    #[inline]
    pub fn release(&mut self, value: Value, class: &ClassInfo) {
        let Whereabouts { index, start } = self.values[value];
        if index == DEAD {
            return;
        }
        self.live.swap_remove(index as usize);
        if let Some(&moved) = self.live.get(index as usize) {
            self.values[moved].index = index;
        }
        self.values[value].index = DEAD;
        let (used, occupants) = (&mut self.used[class.bank], &mut self.occupants[class.bank]);
        for unit in class.units(start) {
            occupants[usize::from(unit)] -= 1;
            used.set(unit, occupants[usize::from(unit)] > 0);
        }
    }

    pub fn release_all(&mut self, func: &Function, file: &RegisterFile) {
        while let Some(&value) = self.live.last() {
            self.release(value, file.class_of(func, value));
        }
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.values[value].index != DEAD
    }

    /// Where `value` starts, or where it last did.
    #[inline]
    pub fn start(&self, value: Value) -> u16 {
        self.values[value].start
    }

    #[inline]
    pub fn live(&self) -> &[Value] {
        &self.live
    }

    #[inline]
    pub fn used(&self, bank: usize) -> &UnitSet {
        &self.used[bank]
    }

    #[inline]
    pub fn is_free(&self, class: &ClassInfo, start: u16) -> bool {
        !self.used[class.bank].overlaps(class.units(start))
    }
}
