//! The combiner with a rule of your own: `cargo run -p lanec-opt --example own_rule`.

use lanec_ir::{Opcode, Result, text};
use lanec_opt::{
    Generic, Simplify, Tuning,
    combine::{Context, Fired},
    rule,
};

/// `(x | y) - (x & y)` is `x ^ y`.
fn difference_as_xor(cx: &mut Context<Generic>) -> Option<Fired> {
    let [left, right] = cx.args();
    let [x, y] = cx.made_by(left, Opcode::OR)?;
    cx.made_by(right, Opcode::AND).filter(|&both| both == [x, y] || both == [y, x])?;
    cx.rewrite(Opcode::XOR, &[x, y])
}

const SOURCE: &str = "lir 1
function @differing_bits(i32, i32) -> (i32) {
entry:
  %x:i32, %y:i32 = params
  %same:i32 = mul %x, 1:i32
  %either:i32 = or %same, %y
  %both:i32 = and %y, %x
  %one:i32 = sub %either, %both
  return %one
}";

fn main() -> Result<()> {
    let mut program = text::parse(SOURCE, &[])?;
    let mut simplify = Simplify::default();
    simplify.combiner.add(rule!(difference_as_xor, [Opcode::SUB], "(x | y) - (x & y) -> x ^ y"));
    simplify.run(&mut program.functions[0], &program.module, &Tuning::CPU)?;

    print!("{program}");
    for (rule, fired) in simplify.combiner.counts().filter(|&(_, fired)| fired > 0) {
        println!("{fired} x {}: {}", rule.name, rule.description);
    }
    assert_eq!(program.functions[0].size(), 3);
    Ok(())
}
