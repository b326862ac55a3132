//! How many units one instruction needs for itself.

use crate::{
    file::RegisterFile,
    operands::{clobbered_units, fixed_reg, is_early, is_late},
    pieces::is_copy_like,
    units::UnitSet,
};
use lanec_ir::{Error, Function, Inst, Operand, Reg, Value};
use smallvec::SmallVec;

/// The units of one bank that an instruction keeps from the values that live through it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Need {
    /// The sources that leave their registers.
    pub dying: u32,
    /// While it reads: dying sources, copies of sources, and early results.
    pub reading: u32,
    /// From then on: results, late sources, and what is clobbered.
    pub writing: u32,
}

/// One instruction, as it bears on one bank.
pub(crate) struct Step<'a> {
    pub func: &'a Function,
    pub file: &'a RegisterFile,
    pub inst: Inst,
    pub bank: usize,
    pub clobbered: UnitSet,
    /// What is clobbered, and the registers of fixed results.
    pub overwritten: UnitSet,
}

impl<'a> Step<'a> {
    pub fn new(func: &'a Function, file: &'a RegisterFile, inst: Inst, bank: usize) -> Self {
        let clobbered = clobbered_units(func, inst, bank);
        let mut step = Self { func, file, inst, bank, clobbered, overwritten: clobbered };
        for (_, result, _) in step.results() {
            if let Some(reg) = fixed_reg(result) {
                step.overwritten.insert(file.class(result.ty()).units(reg.unit()));
            }
        }
        step
    }

    fn in_bank(&self, operands: &'a [Operand]) -> impl Iterator<Item = (usize, Operand, Value)> + use<'a> {
        let (file, bank) = (self.file, self.bank);
        let with_value = move |(index, &operand)| Some((index, operand, file.value_in(bank, operand)?));
        operands.iter().enumerate().filter_map(with_value)
    }

    /// The results in this bank, each with its index and value.
    pub fn results(&self) -> impl Iterator<Item = (usize, Operand, Value)> + use<'a> {
        self.in_bank(self.func.results(self.inst))
    }

    /// The sources in this bank, each with its index and value.
    pub fn sources(&self) -> impl Iterator<Item = (usize, Operand, Value)> + use<'a> {
        self.in_bank(self.func.sources(self.inst))
    }

    /// The result that is tied to the source at `index`.
    pub fn tied_to(&self, index: usize) -> Option<Operand> {
        self.func.results(self.inst).iter().copied().find(|result| result.tie() == Some(index))
    }

    pub fn is_read_late(&self, value: Value) -> bool {
        self.sources().any(|(_, source, other)| other == value && is_late(source))
    }

    /// Whether the source at `index` could read its value where that lives, and not a copy, were the value
    /// in the right place.
    pub fn may_read_in_place(&self, index: usize, value: Value, dies: bool) -> bool {
        let source = self.func.sources(self.inst)[index];
        if let Some(result) = self.tied_to(index) {
            let is_read_after = |(other, source, read): (usize, Operand, Value)| {
                other != index && read == value && (is_early(result) || is_late(source))
            };
            return dies && !self.sources().any(is_read_after);
        }
        let is_overwritten = |reg: Reg| self.overwritten.overlaps(self.file.class(source.ty()).units(reg.unit()));
        dies && !self.is_read_late(value) || !fixed_reg(source).is_some_and(is_overwritten)
    }

    /// Whether `source` reads all of `value`.
    pub fn is_whole(&self, source: Operand, value: Value) -> bool {
        self.file.class(source.ty()).size == self.file.class_of(self.func, value).size
    }

    /// What it needs, given which of its sources leave their registers.
    pub fn need(&self, dies: impl Fn(Operand, Value) -> bool) -> Need {
        let (mut dying, mut reading, mut results, mut throughout) = (0, 0, 0, 0);
        let mut reserved = self.overwritten;
        let mut counted = SmallVec::<[Value; 8]>::new();
        let mut placed = SmallVec::<[(Value, Operand); 4]>::new();
        let takes_any_register = is_copy_like(self.func.opcode(self.inst));
        for (index, source, value) in self.sources() {
            let (dies, class) = (dies(source, value), self.file.class(source.ty()));
            if dies && !counted.contains(&value) {
                counted.push(value);
                let weight = self.file.class_of(self.func, value).weight;
                dying += weight;
                throughout += if self.is_read_late(value) { weight } else { 0 };
            }
            let (fixed, is_tied) = (fixed_reg(source), self.tied_to(index).is_some());
            if fixed.is_none()
                && !is_tied
                && (takes_any_register || self.file.is_always_legal(self.func.value_type(value), source))
            {
                continue;
            }
            let agrees = |other: Operand| fixed_reg(other) == fixed && other.ty() == source.ty();
            let in_place = self.is_whole(source, value)
                && self.may_read_in_place(index, value, dies)
                && placed.iter().all(|&(other, operand)| other != value || agrees(operand) && !is_tied);
            if in_place {
                placed.push((value, source));
            } else {
                reading += class.weight;
                throughout += if is_late(source) { class.weight } else { 0 };
            }
            if let Some(reg) = fixed.filter(|_| dies || !in_place) {
                reserved.insert(class.units(reg.unit()));
            }
        }
        let mut loose_early = 0;
        for (_, result, _) in self.results() {
            let weight = self.file.class(result.ty()).weight;
            let has_source = result.tie().is_some_and(|tie| self.func.sources(self.inst)[tie].is_value());
            results += weight;
            reading += if is_early(result) && !has_source { weight } else { 0 };
            loose_early += if is_early(result) && fixed_reg(result).is_none() { weight } else { 0 };
        }
        let order = self.file.banks[self.bank].order.iter();
        let reserved: u32 = order.map(|&(word, bits)| (reserved.0[word] & bits).count_ones()).sum();
        Need { dying, reading: dying + reading, writing: throughout + results.max(reserved + loose_early) }
    }
}

pub(crate) fn too_many_operands(func: &Function, file: &RegisterFile, bank: usize, inst: Inst) -> Error {
    let (opcode, limit, bank) = (func.info(inst).name, file.banks[bank].limit, func.isa.banks[bank].name);
    Error::limit(
        func.origin(inst),
        format!("the operands of `{opcode}` do not fit in the {limit} units of bank `{bank}`"),
    )
}
