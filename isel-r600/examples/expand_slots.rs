//! Slot expansion alone. A dot product takes four slots on every chip, and Cayman, which has no slot T, also spreads a
//! reciprocal over three.

use lanec_ir::{Result, text};
use lanec_isel_r600::{ExpandSlots, Processor, isa};

const LOWERED: &str = "lir 1
isa r600
function[kernel] @inverse_square() {[lowered]
entry:
  $t4:x = DOT4_IEEE $t0:xyzw, $t0:xyzw
  $t5:y = RECIP_IEEE $t4:x
  return
}";

fn main() -> Result<()> {
    for (processor, reciprocals) in [(Processor::Redwood, 1), (Processor::Cayman, 3)] {
        let mut program = text::parse(LOWERED, &[isa()])?;
        ExpandSlots::default().run(&mut program.functions[0], processor)?;

        let expanded = program.to_string();
        println!("; {processor:?}\n{expanded}");
        assert_eq!(["DOT4_IEEE", "RECIP_IEEE"].map(|name| expanded.matches(name).count()), [4, reciprocals]);
    }
    Ok(())
}
