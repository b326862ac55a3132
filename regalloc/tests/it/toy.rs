//! A toy target, made of public items only.

use lanec_ir::{
    Bank, BankId, Builder, Class, ClassId, Effects, Function, Graph, Inst, Isa, OpInfo, Opcode, Reg, text::Program,
};
use lanec_regalloc::{Assigner, LaneChange, Lowerer, Registers, Swap, Target, check};

const fn class(name: &'static str, bank: u8, size: u16, stride: u16, end: u16) -> Class {
    Class { name, bank: BankId(bank), size, first: 0, stride, end, graph: Graph::Linear }
}

const FLAG: ClassId = ClassId(4);
const MAD: Opcode = Opcode::target(2);
const OPEN: Opcode = Opcode::target(4);
const CLOSE: Opcode = Opcode::target(5);
const SWAP: Opcode = Opcode::target(6);

pub static ISA: Isa = Isa {
    name: "toy",
    opcodes: &[
        OpInfo::new("op", Effects::ORDERED),
        OpInfo::new("make", Effects::CHEAP),
        OpInfo::new("mad", Effects::PURE),
        OpInfo::new("fork", Effects::TERMINATOR),
        OpInfo::new("open", Effects::ORDERED),
        OpInfo::new("close", Effects::ORDERED),
        OpInfo::new("swap", Effects::PURE),
    ],
    banks: &[
        Bank { name: "r", units: 16, unit_bytes: 4 },
        Bank { name: "v", units: 16, unit_bytes: 4 },
        Bank { name: "f", units: 1, unit_bytes: 4 },
        Bank { name: "y", units: 16, unit_bytes: 1 },
    ],
    classes: &[
        class("w", 0, 1, 1, 16),
        class("pair", 0, 2, 2, 16),
        class("quad", 0, 4, 4, 16),
        Class { graph: Graph::Logical, ..class("lane", 1, 1, 1, 16) },
        class("flag", 2, 1, 1, 1),
        class("low", 0, 1, 1, 2),
        class("byte", 3, 1, 1, 16),
        class("half", 3, 2, 2, 16),
    ],
    ..*Isa::GENERIC
};

#[derive(Clone, Copy, Default)]
pub struct Toy {
    /// The units of each bank.
    pub units: u16,
    /// Whether it swaps registers, which destroys the flag.
    pub swaps: bool,
    /// Whether it would rather move values than use more registers.
    pub is_frugal: bool,
    /// Whether moves in blocks that are loops by themselves carry only some lanes.
    pub masks_loops: bool,
    /// How far reloads are brought forward.
    pub reload_window: u32,
}

pub fn toy(units: u16) -> Toy {
    Toy { units, ..Toy::default() }
}

impl Target for Toy {
    fn registers(&self, _: &Function, _: BankId) -> Registers {
        Registers::new(0..self.units)
    }

    fn ceiling(&self, _: &Function, _: BankId, demand: u16) -> u16 {
        if self.is_frugal { demand } else { u16::MAX }
    }

    fn accumulator(&self, func: &Function, inst: Inst) -> Option<usize> {
        (func.opcode(inst) == MAD).then_some(2)
    }

    fn spills_through(&self, class: ClassId) -> Option<ClassId> {
        (class == FLAG).then_some(ClassId(0))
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

    fn masks_moves(&self, func: &Function, block: lanec_ir::Block, _: ClassId) -> bool {
        self.masks_loops && func.succs(block).iter().any(|edge| edge.block == block)
    }

    fn copies_whole(&self, class: ClassId) -> bool {
        class == ClassId(1)
    }

    fn emit_swap(&self, builder: &mut Builder<'_>, Swap { registers: [a, b], is_live, .. }: Swap<'_>) -> bool {
        (self.swaps && !is_live(Reg::new(BankId(2), 0))).then(|| builder.emit(SWAP, &[a, b], &[b, a])).is_some()
    }
}

/// Reads the body of a selected function. It has two graphs if it names a logical edge.
pub fn parse(body: &str) -> Program {
    let graphs = if body.contains("logical") { " two_graphs" } else { "" };
    let entry = if body.contains("b0") { "" } else { "b0:\n" };
    let source = format!("lir 1\nisa toy\nfunction @f() {{[selected{graphs}]\n{entry}{body}\n}}\n");
    lanec_ir::text::parse(&source, &[&ISA]).unwrap()
}

/// The body of the function, less the class of plain words.
pub fn body(program: &Program) -> String {
    let text = program.to_string().replace(":w", "").replace('$', "");
    let lines = text.lines().skip_while(|line| !line.starts_with("function")).skip(1).take_while(|&line| line != "}");
    lines
        .filter(|line| !line.starts_with("  slot ") && !line.starts_with("  fact "))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Allocates, checks and lowers.
pub fn allocate(target: Toy, source: &str) -> Program {
    let mut program = parse(source);
    let func = &mut program.functions[0];
    let before = func.clone();
    Assigner::default().run(func, &target).unwrap();
    lanec_ir::verify(func, &program.module).unwrap();
    check(&before, func, &target).unwrap();
    Lowerer::default().run(func, &target).unwrap();
    lanec_ir::verify(func, &program.module).unwrap();
    program
}

#[track_caller]
pub fn lowers(target: Toy, source: &str, expected: expect_test::Expect) {
    expected.assert_eq(&body(&allocate(target, source)));
}
