//! Made-up machines: three shaped like real ones, one with byte-sized units, and random ones.

use crate::{LaneChange, Registers, Swap, Target};
use arbitrary::{Result, Unstructured};
use lanec_ir::{
    Bank, BankId, Builder, Class, ClassId, Effects, Function, Graph, Inst, Isa, OpInfo, Opcode, Reg, RegRange,
};
use std::sync::LazyLock;

/// Reads its sources and gives new bits.
pub(super) const WORK: Opcode = Opcode::target(0);
/// Gives bits that depend on its constant alone.
pub(super) const MAKE: Opcode = Opcode::target(1);
/// Goes to one of its blocks.
pub(super) const FORK: Opcode = Opcode::target(2);
/// Turns on the lanes that wait for its number.
pub(super) const OPEN: Opcode = Opcode::target(3);
/// Makes each active lane wait for one of its numbers.
pub(super) const CLOSE: Opcode = Opcode::target(4);
/// Trades two registers.
pub(super) const SWAP: Opcode = Opcode::target(5);

const OPCODES: &[OpInfo] = &[
    OpInfo::new("work", Effects::ORDERED),
    OpInfo::new("make", Effects::CHEAP),
    OpInfo::new("fork", Effects::TERMINATOR),
    OpInfo::new("open", Effects::ORDERED),
    OpInfo::new("close", Effects::ORDERED),
    OpInfo::new("swap", Effects::PURE),
];

const fn bank(name: &'static str, units: u16) -> Bank {
    Bank { name, units, unit_bytes: 4 }
}

const fn class(name: &'static str, bank: u8, size: u16, stride: u16, end: u16) -> Class {
    Class { name, bank: BankId(bank), size, first: 0, stride, end, graph: Graph::Linear }
}

const fn lanes(name: &'static str, size: u16) -> Class {
    Class { graph: Graph::Logical, ..class(name, 1, size, 1, 128) }
}

const fn isa(name: &'static str, banks: &'static [Bank], classes: &'static [Class]) -> Isa {
    Isa { name, opcodes: OPCODES, banks, classes, ..*Isa::GENERIC }
}

static WAVES: Isa = isa(
    "waves",
    &[bank("s", 108), bank("v", 128), bank("scc", 1)],
    &[
        class("s1", 0, 1, 1, 108),
        class("s2", 0, 2, 2, 108),
        class("s4", 0, 4, 4, 108),
        lanes("v1", 1),
        lanes("v2", 2),
        lanes("v3", 3),
        lanes("v4", 4),
        class("scc", 2, 1, 1, 1),
    ],
);

static CHANNELS: Isa = isa(
    "channels",
    &[bank("t", 496)],
    &[
        class("any", 0, 1, 1, 496),
        class("x", 0, 1, 4, 496),
        Class { first: 1, ..class("y", 0, 1, 4, 496) },
        Class { first: 3, ..class("w", 0, 1, 4, 496) },
        class("pair", 0, 2, 2, 496),
        class("vec4", 0, 4, 4, 496),
    ],
);

static CORES: Isa = isa(
    "cores",
    &[bank("r", 16), bank("s", 32), bank("flags", 1)],
    &[
        class("core", 0, 1, 1, 15),
        class("low", 0, 1, 1, 8),
        class("even", 0, 1, 2, 15),
        class("single", 1, 1, 1, 32),
        class("double", 1, 2, 2, 32),
        class("quad", 1, 4, 4, 32),
        class("flags", 2, 1, 1, 1),
    ],
);

static BYTES: Isa = isa(
    "bytes",
    &[Bank { unit_bytes: 1, ..bank("b", 128) }],
    &[class("byte", 0, 1, 1, 128), class("half", 0, 2, 2, 128), class("word", 0, 4, 4, 128)],
);

/// Instruction sets live for ever, so a fixed number of random ones is made once.
static RANDOM: LazyLock<Vec<Isa>> = LazyLock::new(|| {
    const NAMES: [&str; 8] = ["a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4"];
    const BANKS: &[Bank] = &[bank("a", 72), bank("b", 72)];
    let machine = |seed: u32| {
        let bits = super::mix(seed.into());
        let shapes = (0..).zip(NAMES).filter(|(index, _)| index % 4 == 0 || bits >> index & 1 != 0);
        let classes = shapes.map(|(index, name): (u16, _)| {
            let (bank, size) = (index / 4, index % 4 + 1);
            let is_aligned = bits >> (8 + bank) & 1 != 0;
            class(name, bank as u8, size, if is_aligned { size.next_power_of_two() } else { 1 }, 72)
        });
        isa("random", BANKS, classes.collect::<Vec<_>>().leak())
    };
    (0..32).map(machine).collect()
});

/// A made-up target.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(super) isa: &'static Isa,
    pub(super) registers: Vec<Registers>,
    /// What calls destroy.
    pub(super) clobbers: Vec<RegRange>,
    has_swaps: bool,
    has_wide_copies: bool,
    is_frugal: bool,
    reload_window: u32,
}

/// One instruction's operands in one bank take at most this many units, and a bank that is no flag has twice as many.
pub(super) const OPERAND_UNITS: u16 = 6;

impl Machine {
    /// The instruction sets of all machines, for parsing what a failed case printed.
    pub fn isas() -> [&'static Isa; 4] {
        [&WAVES, &CHANNELS, &CORES, &BYTES]
    }

    pub(super) fn generate(input: &mut Unstructured<'_>) -> Result<Self> {
        let isa = match input.int_in_range(0..=5)? {
            index @ 0..4 => Self::isas()[index],
            4 => &CORES,
            _ => input.choose(&RANDOM)?,
        };
        let (mut registers, mut clobbers) = (Vec::new(), Vec::new());
        for (index, bank) in (0..).zip(isa.banks) {
            let slack = if input.ratio(1, 4)? { 80 } else { 6 };
            let count = input.int_in_range(2 * OPERAND_UNITS..=2 * OPERAND_UNITS + slack)?.min(bank.units);
            registers.push(match bank.name {
                "r" => Registers::new(0..8).then(12..13).then(14..15).then(8..input.int_in_range(10..=12)?),
                "s" if bank.units == 108 => Registers::new(0..count).then(106..108),
                "t" => Registers::new(0..count + 8),
                _ => Registers::new(0..count),
            });
            let units = *input.choose(&[4, 8, count])?;
            clobbers.push(RegRange { start: Reg::new(BankId(index), 0), units: units.min(count) });
        }
        let (has_swaps, has_wide_copies, is_frugal) = input.arbitrary()?;
        let reload_window = *input.choose(&[0, 4, 64])?;
        Ok(Self { isa, registers, clobbers, has_swaps, has_wide_copies, is_frugal, reload_window })
    }

    pub(super) fn has_lanes(&self) -> bool {
        self.isa.classes.iter().any(|class| class.graph == Graph::Logical)
    }
}

impl Target for Machine {
    fn registers(&self, _: &Function, bank: BankId) -> Registers {
        self.registers[usize::from(bank.0)].clone()
    }

    fn ceiling(&self, _: &Function, _: BankId, demand: u16) -> u16 {
        if self.is_frugal { demand } else { u16::MAX }
    }

    fn accumulator(&self, _: &Function, _: Inst) -> Option<usize> {
        Some(0)
    }

    fn spills_through(&self, class: ClassId) -> Option<ClassId> {
        (self.isa.classes[usize::from(class.0)].end == 1).then_some(ClassId(0))
    }

    fn reload_window(&self, _: BankId) -> u32 {
        self.reload_window
    }

    fn lane_change(&self, func: &Function, inst: Inst) -> Option<LaneChange> {
        match func.opcode(inst) {
            OPEN => Some(LaneChange::Opens),
            CLOSE => Some(LaneChange::Closes),
            _ => None,
        }
    }

    fn copies_whole(&self, class: ClassId) -> bool {
        self.has_wide_copies && self.isa.classes[usize::from(class.0)].size.is_power_of_two()
    }

    fn emit_swap(&self, builder: &mut Builder<'_>, Swap { registers: [a, b], .. }: Swap<'_>) -> bool {
        self.has_swaps.then(|| builder.emit(SWAP, &[a, b], &[b, a])).is_some()
    }
}
