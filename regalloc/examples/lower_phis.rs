//! Both ways out of SSA, each alone, on a loop that swaps two variables.

use lanec_ir::{Bank, BankId, Class, Effects, Graph, Isa, OpInfo, text};
use lanec_regalloc::{Lowerer, PhiIsolator, Registers};

static ISA: Isa = Isa {
    name: "tiny",
    opcodes: &[OpInfo::new("if", Effects::TERMINATOR)],
    banks: &[Bank { name: "r", units: 4, unit_bytes: 4 }],
    classes: &[Class { name: "word", bank: BankId(0), size: 1, first: 0, stride: 1, end: 4, graph: Graph::Linear }],
    ..*Isa::GENERIC
};

const GENERIC: &str = "lir 1
function @swap(i1) -> (i32) {
entry:
  %again:i1 = params
  jump loop
loop:
  %a:i32 = phi entry: 1:i32, loop: %b
  %b:i32 = phi entry: 2:i32, loop: %a
  branch %again, loop, exit
exit:
  return %a
}";

const ALLOCATED: &str = "lir 1
isa tiny
function @swap() {[allocated]
entry:
  jump loop
loop:
  %a:word$r0 = phi entry: 1:word, loop: %b$r1
  %b:word$r1 = phi entry: 2:word, loop: %a$r0
  if %b$r1, loop, exit
exit:
  return %a$r0
}";

fn main() -> lanec_ir::Result<()> {
    let target = [Registers::new(0..4)];

    // Before allocation: copies make each phi and its sources one variable.
    let mut program = text::parse(GENERIC, &[])?;
    PhiIsolator::default().run(&mut program.functions[0], &target)?;
    println!("{program}");

    // After it: the phis become ordered copies on the edges.
    let mut program = text::parse(ALLOCATED, &[&ISA])?;
    Lowerer::default().run(&mut program.functions[0], &target)?;
    println!("{program}");
    Ok(())
}
