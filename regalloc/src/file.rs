//! A target's banks and classes as masks, within the limits of one function.

use crate::{
    Registers, Target,
    units::{MAX_UNITS, UnitSet, lowest, words_of},
};
use lanec_ir::{BankId, Class, ClassId, Function, Graph, Isa, Operand, Reg, Type, Value};
use std::ops::Range;

/// A [`Reg`] has room for this many banks.
pub(crate) const MAX_BANKS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct BankInfo {
    registers: Registers,
    /// The allocatable units as words with their indices, the best first.
    pub order: Vec<(usize, u64)>,
    pub allocatable: UnitSet,
    pub limit: u32,
    /// How far under the limit the spiller should aim, because the values did not fit.
    pub margin: u32,
    pub graph: Graph,
}

impl BankInfo {
    /// The demand that the spiller aims for.
    pub fn aim(&self) -> u32 {
        self.limit.saturating_sub(self.margin)
    }

    /// The candidate that the target likes best.
    #[inline]
    pub fn best(&self, candidates: UnitSet) -> Option<u16> {
        self.order.iter().find_map(|&(word, bits)| lowest(word, candidates.0[word] & bits))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ClassInfo {
    pub bank: usize,
    pub size: u16,
    /// What a value adds to the demand: its size, with the gap that alignment leaves after a tuple.
    pub weight: u32,
    /// Where a value may start.
    pub legal: UnitSet,
    /// The legal starts that cover only allocatable units.
    pub starts: UnitSet,
    /// The start, if there is just one, as for condition flags.
    pub only_start: Option<u16>,
    /// Whether every allocatable unit is a legal start.
    is_universal: bool,
}

impl ClassInfo {
    fn new(class: &Class) -> Self {
        let (stride, room) = (class.stride.max(1), class.end.min(MAX_UNITS).checked_sub(class.first + class.size));
        let last = room.map_or(UnitSet::EMPTY, |room| UnitSet::only(class.first + room / stride * stride));
        let distances = std::iter::successors(Some(stride), |distance| Some(distance * 2));
        let repeated = |set: UnitSet, distance| set | set.shifted_down(distance);
        let legal =
            distances.take_while(|&distance| distance < class.end).fold(last, repeated) - UnitSet::of(0..class.first);
        let weight = if class.size > 1 { class.size.next_multiple_of(class.stride.max(1)) } else { class.size };
        Self {
            bank: class.bank.0.into(),
            size: class.size,
            weight: weight.into(),
            legal,
            starts: UnitSet::EMPTY,
            only_start: None,
            is_universal: false,
        }
    }

    #[inline]
    pub fn reg(&self, unit: u16) -> Reg {
        Reg::new(BankId(self.bank as u8), unit)
    }

    #[inline]
    pub fn units(&self, start: u16) -> Range<u16> {
        start..start + self.size
    }
}

/// The masks are worked out again only when the instruction set or the limits change.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegisterFile {
    isa: Option<&'static Isa>,
    pub banks: Vec<BankInfo>,
    classes: Vec<ClassInfo>,
}

impl RegisterFile {
    pub fn update(&mut self, func: &Function, target: &dyn Target) {
        if !self.isa.is_some_and(|isa| std::ptr::eq(isa, func.isa)) {
            self.isa = Some(func.isa);
            self.classes = func.isa.classes.iter().map(ClassInfo::new).collect();
            self.banks = vec![BankInfo::default(); func.isa.banks.len()];
        }
        for (index, bank) in self.banks.iter_mut().enumerate() {
            let id = BankId(index as u8);
            let first_class = func.isa.classes.iter().find(|class| class.bank == id);
            bank.graph = first_class.filter(|_| func.has_logical_graph).map_or(Graph::Linear, |class| class.graph);
            let registers = target.registers(func, id);
            if registers == bank.registers {
                continue;
            }
            bank.allocatable = registers.units() & UnitSet::of(0..func.isa.banks[index].units);
            bank.limit = bank.allocatable.len();
            bank.order.clear();
            bank.order.extend(registers.tiers.iter().cloned().flat_map(words_of));
            bank.registers = registers;
            let reserved = UnitSet::of(0..MAX_UNITS) - bank.allocatable;
            for class in self.classes.iter_mut().filter(|class| class.bank == index) {
                class.starts = class.legal - reserved.blocked_starts(class.size);
                class.is_universal = class.starts == bank.allocatable;
                class.only_start = class.starts.first().filter(|_| class.starts.len() == 1);
            }
        }
    }

    #[inline]
    pub fn class(&self, ty: Type) -> &ClassInfo {
        debug_assert!(ty.class().is_some());
        &self.classes[ty.lane_bits() as usize]
    }

    #[inline]
    pub fn class_of(&self, func: &Function, value: Value) -> &ClassInfo {
        self.class(func.value_type(value))
    }

    /// The value that `operand` names, if it lives in `bank`.
    #[inline]
    pub fn value_in(&self, bank: usize, operand: Operand) -> Option<Value> {
        operand.as_value().filter(|_| self.class(operand.ty()).bank == bank)
    }

    /// Whether `source` is in a legal register wherever its value, of the class `whole`, may be.
    #[inline(always)]
    pub fn is_always_legal(&self, whole: Type, source: Operand) -> bool {
        whole == source.ty() || self.class(source.ty()).is_universal || self.is_part_always_legal(whole, source)
    }

    #[inline(never)]
    fn is_part_always_legal(&self, whole: Type, source: Operand) -> bool {
        (self.class(whole).starts - self.class(source.ty()).legal.shifted_down(source.part_start())).is_empty()
    }
}

#[inline]
pub(crate) fn class_id(ty: Type) -> ClassId {
    ty.class().expect("a value of machine code has a register class")
}

/// The banks whose bits are set.
#[inline]
pub(crate) fn members(mut banks: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bank = (banks != 0).then(|| banks.trailing_zeros() as usize)?;
        banks &= banks - 1;
        Some(bank)
    })
}
