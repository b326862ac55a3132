//! A pipeline that leaves out the scheduler, and adds a pass that lets every float operation fuse.

use lanec::{
    Compiler, CustomPass, Emit, Options, PassInfo, Pipeline,
    ir::{Flags, Function, Module, Opcode, Result, Stage},
};

const KERNEL: &str = "define amdgpu_kernel void @scale(ptr addrspace(1) %out, float %a, float %b) {
  %product = fmul float %a, %b
  %sum = fadd float %product, 1.0
  store float %sum, ptr addrspace(1) %out
  ret void
}";

fn allow_fusing(func: &mut Function, _: &Module) -> Result<()> {
    for inst in func.all_insts().collect::<Vec<_>>() {
        if matches!(func.opcode(inst), Opcode::FMUL | Opcode::FADD | Opcode::FSUB) {
            func[inst].flags |= Flags::CONTRACT;
        }
    }
    Ok(())
}

fn main() -> lanec::Result<()> {
    let info = PassInfo { name: "allow-fusing", summary: "Lets products fuse with sums", stage: Stage::Generic };
    let pipeline = Pipeline::default().skip("schedule").insert_after("inline", CustomPass::new(info, allow_fusing));
    let options = Options { pipeline, emit: Emit::Assembly, ..Options::for_target("gfx1100") };
    let assembly = Compiler::default().compile(KERNEL.as_bytes(), &options)?.bytes;
    let assembly = String::from_utf8_lossy(&assembly);
    println!("{}", assembly.lines().find(|line| line.contains("v_fma")).expect("the two have fused").trim());
    Ok(())
}
