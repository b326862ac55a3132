//! Loop finalisation alone, on a function that has its registers and its frame: the test for no turns and the start of a
//! tail-predicated loop become one `wlstp`.

use lanec_ir::{Result, text};
use lanec_isel_arm_mve::{Emit, LowerFrame, Processor, Subtarget, isa, mve::FinishLoops};

/// Adds to `r0` the `r2` words from `r1` on.
const LOWERED: &str = r#"lir 1
isa arm
function @sum() {[lowered]
  fact "hardware_loops" = 1
entry:
  $r14:core = arm.wls $r2:core, exit
  jump start
start:
  $r14:core = arm.dlstp $r14:core, 2:i32
  jump loop
loop:
  $s0:vector, $r1:core = arm.vldrw_post[size=16 align=4] $r1:core, 16:i32, $r14:core
  $r0:even = arm.vaddva $r0:even, $s0:vector, 14:i32, $r14:core
  $r14:core = arm.letp $r14:core, loop, 0:i32
  jump exit
exit:
  arm.return $r0:core
}"#;

fn main() -> Result<()> {
    let mut program = text::parse(LOWERED, &[isa()])?;
    let (func, module) = (&mut program.functions[0], &program.module);
    let subtarget = Subtarget::new(Processor::CortexM55);
    LowerFrame::default().run(func, &subtarget)?;
    FinishLoops::default().run(func)?;

    let code = Emit::default().run(func, module, &subtarget, true)?;
    let assembly = code.body.assembly.unwrap_or_default();
    print!("{assembly}");
    assert!(assembly.contains("wlstp.32 lr, r2"));
    Ok(())
}
