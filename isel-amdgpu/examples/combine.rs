//! Selection and the machine combiner alone: a shift and an addition become one instruction.

use lanec_ir::{Result, text};
use lanec_isel_amdgpu::{Combine, ISA, LowerMasks, Processor, Select, Target};

const GENERIC: &str = "lir 1
function[kernel] @fill(p32.3, i32) {
entry:
  %address:p32.3, %first:i32 = params
  %id:i32 = local_id 0:i32
  %scaled:i32 = shl %id, 3:i32
  %number:i32 = add %scaled, %first
  store[space=3 size=4 align=4] %address, %number
  return
}";

fn main() -> Result<()> {
    let mut program = text::parse(GENERIC, &[&ISA])?;
    Select::default().run(&mut program.functions[0], &program.module, &Target::new(Processor::Gfx1100))?;
    LowerMasks::default().run(&mut program.functions[0])?;
    println!("; selected\n{program}");

    Combine::default().run(&mut program.functions[0], &program.module)?;
    println!("; combined\n{program}");
    assert!(program.to_string().contains("v_lshl_add_u32"));
    Ok(())
}
