//! The allocator in a compiler that is not lanec: its own opcodes, and registers that overlap in pairs.

use lanec_ir::{
    Bank, BankId, Builder, Class, ClassId, Effects, Function, Graph, Isa, Module, OpInfo, Opcode, Reg, Stage, Type,
};
use lanec_regalloc::{Assigner, Lowerer, Registers, check};

const CORE: BankId = BankId(0);
const WORD: Type = Type::of_class(ClassId(0));
const PAIR: Type = Type::of_class(ClassId(1));
const MULTIPLY: Opcode = Opcode::target(0);
const ADD: Opcode = Opcode::target(1);

/// A pair is any two neighbours, so `r0:r1` and `r1:r2` overlap.
static ISA: Isa = Isa {
    name: "tiny",
    opcodes: &[OpInfo::new("multiply", Effects::PURE), OpInfo::new("sum", Effects::PURE)],
    banks: &[Bank { name: "r", units: 4, unit_bytes: 4 }],
    classes: &[
        Class { name: "word", bank: CORE, size: 1, first: 0, stride: 1, end: 4, graph: Graph::Linear },
        Class { name: "pair", bank: CORE, size: 2, first: 0, stride: 1, end: 4, graph: Graph::Linear },
    ],
    ..*Isa::GENERIC
};

/// `a * b + (b:a)`, with the parameters in `r0` and `r1` and the result in both.
fn multiply_add() -> Function {
    let mut func = Function::default();
    (func.isa, func.stage) = (&ISA, Stage::Selected);
    let (entry, [a, b], sum) = (func.new_block(), [WORD; 2].map(|ty| func.new_value(ty)), func.new_value(PAIR));
    let mut builder = Builder::new(&mut func, entry);
    builder.emit(Opcode::PARAMS, &[a.fixed(Reg::new(CORE, 0)), b.fixed(Reg::new(CORE, 1))], &[]);
    let product = builder.op(MULTIPLY, PAIR, &[a, b]);
    let addend = builder.op(Opcode::BUILD, PAIR, &[a, b]);
    builder.emit(ADD, &[sum.tied(0)], &[addend, product]);
    builder.ret(&[sum.fixed(Reg::new(CORE, 0))]);
    func
}

fn main() -> lanec_ir::Result<()> {
    let (selected, target) = (multiply_add(), [Registers::new(0..4)]);
    let mut func = selected.clone();
    Assigner::default().run(&mut func, &target)?;
    check(&selected, &func, &target)?;
    Lowerer::default().run(&mut func, &target)?;
    println!("{}", func.display_as_numbered(&Module::default()));
    Ok(())
}
