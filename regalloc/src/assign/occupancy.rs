//! Which values are in which registers at one point of the walk.

use crate::{
    file::{ClassInfo, MAX_BANKS},
    units::{MAX_UNITS, UnitSet},
};
use lanec_ir::{BankId, Function, Reg, Table, Value};

const NOWHERE: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
struct Whereabouts {
    /// Where it starts, or where it last did.
    reg: Reg,
    size: u16,
    /// Where it starts at the ends of blocks, unless they list it as a stray: its home or its first place.
    usual: u16,
    is_live: bool,
    is_listed: bool,
}

/// Values that hold the same bits may overlap, so each unit counts its occupants.
#[derive(Debug, Default)]
pub(super) struct Occupancy {
    values: Table<Value, Whereabouts>,
    used: [UnitSet; MAX_BANKS],
    occupants: Vec<[u32; MAX_UNITS as usize]>,
    /// The live values, among others that have died since the list was last needed.
    listed: Vec<Value>,
    /// The live values that are not in their usual place, among others and with repeats.
    strays: Vec<Value>,
    /// Whether any value has been outside its class.
    pub has_misfits: bool,
    /// Whether any has been defined without a home.
    pub has_homeless: bool,
}

impl Occupancy {
    pub fn reset(&mut self, func: &Function) {
        for (used, occupants) in self.used.iter_mut().zip(&mut self.occupants).filter(|(used, _)| !used.is_empty()) {
            (*used, *occupants) = (UnitSet::EMPTY, [0; MAX_UNITS as usize]);
        }
        self.occupants.resize(self.occupants.len().max(func.isa.banks.len()), [0; MAX_UNITS as usize]);
        let unplaced =
            Whereabouts { reg: Reg::new(BankId(0), 0), size: 0, usual: NOWHERE, is_live: false, is_listed: false };
        self.values.reset(func.value_bound(), unplaced);
        self.listed.clear();
        self.strays.clear();
        (self.has_misfits, self.has_homeless) = (false, false);
    }

    /// Puts `value` at `start` where it is defined. `home` is what the plan says of it.
    #[inline(always)]
    pub fn define(&mut self, value: Value, class: &ClassInfo, start: u16, home: Option<u16>) {
        let known = &mut self.values[value];
        (known.reg, known.size, known.usual) = (class.reg(start), class.size, home.unwrap_or(start));
        if home != Some(start) {
            self.has_homeless |= home.is_none();
            self.note_oddity(value, class, start);
        }
        self.restore(value);
    }

    /// Moves the live `value`.
    pub fn relocate(&mut self, value: Value, class: &ClassInfo, start: u16) {
        self.release(value);
        self.values[value].reg = class.reg(start);
        self.note_oddity(value, class, start);
        self.restore(value);
    }

    fn note_oddity(&mut self, value: Value, class: &ClassInfo, start: u16) {
        self.has_misfits |= !class.legal.contains(start);
        if start != self.values[value].usual {
            self.strays.push(value);
        }
    }

    /// Puts `value` in its usual place, unless it has never had one.
    #[inline]
    pub fn restore_usual(&mut self, value: Value) -> bool {
        let known = &mut self.values[value];
        let is_defined = known.usual != NOWHERE;
        if is_defined {
            known.reg = Reg::new(known.reg.bank(), known.usual);
            self.restore(value);
        }
        is_defined
    }

    /// Puts `value` back where it last was, unless it is live.
    #[inline(always)]
    pub fn restore(&mut self, value: Value) {
        let known = &mut self.values[value];
        if std::mem::replace(&mut known.is_live, true) {
            return;
        }
        if !std::mem::replace(&mut known.is_listed, true) {
            self.listed.push(value);
        }
        let (bank, start) = (usize::from(known.reg.bank().0), known.reg.unit());
        for unit in start..start + known.size {
            self.occupants[bank][usize::from(unit % MAX_UNITS)] += 1;
            self.used[bank % MAX_BANKS].set(unit, true);
        }
    }

    /// Frees the registers of `value`, if it has any.
    #[inline]
    pub fn release(&mut self, value: Value) {
        let known = &mut self.values[value];
        if !std::mem::take(&mut known.is_live) {
            return;
        }
        let (bank, start) = (usize::from(known.reg.bank().0), known.reg.unit());
        for unit in start..start + known.size {
            let occupants = &mut self.occupants[bank][usize::from(unit % MAX_UNITS)];
            *occupants -= 1;
            self.used[bank % MAX_BANKS].set(unit, *occupants > 0);
        }
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.values[value].is_live
    }

    /// Where `value` starts, or where it last did.
    #[inline]
    pub fn reg(&self, value: Value) -> Reg {
        self.values[value].reg
    }

    #[inline]
    pub fn start(&self, value: Value) -> u16 {
        self.reg(value).unit()
    }

    #[inline]
    pub fn usual_start(&self, value: Value) -> u16 {
        self.values[value].usual
    }

    /// The live values of `bank`, each with its start.
    pub fn live(&mut self, bank: usize) -> impl Iterator<Item = (Value, u16)> {
        self.listed.retain(|&value| {
            self.values[value].is_listed = self.values[value].is_live;
            self.values[value].is_live
        });
        let places = self.listed.iter().map(|&value| (value, self.values[value].reg));
        places.filter(move |(_, reg)| usize::from(reg.bank().0) == bank).map(|(value, reg)| (value, reg.unit()))
    }

    /// The live values that are not in their usual place, by rising number, each with its start.
    #[inline]
    pub fn strays(&mut self) -> impl Iterator<Item = (Value, u16)> {
        let values = &self.values;
        self.strays.retain(|&value| values[value].is_live && values[value].reg.unit() != values[value].usual);
        self.strays.sort_unstable();
        self.strays.dedup();
        self.strays.iter().map(|&value| (value, values[value].reg.unit()))
    }

    #[inline]
    pub fn used(&self, bank: usize) -> &UnitSet {
        &self.used[bank % MAX_BANKS]
    }

    #[inline]
    pub fn is_free(&self, class: &ClassInfo, start: u16) -> bool {
        let used = self.used(class.bank);
        !if class.size == 1 { used.contains(start) } else { used.overlaps(class.units(start)) }
    }
}
