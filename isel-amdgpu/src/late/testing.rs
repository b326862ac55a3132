//! Lowered functions from short text, for the tests of the late passes and of emission.

use lanec_amdgpu_isa::{Subtarget, machine};
use lanec_ir::Result;
use lanec_ir::text::{Program, parse};

use super::Finisher;
use crate::emit::{Abi, Code, Emitter};

/// Spells out the types of `.lir` words such as `v3`, `s4.2` (a pair), `vcc`, `scc` and `7`.
fn typed(word: &str, abi: &Abi) -> String {
    let (word, comma) = word.strip_suffix(',').map_or((word, ""), |word| (word, ","));
    let (name, size) = word.split_once('.').unwrap_or((word, "1"));
    let is_register = name.starts_with(['s', 'v']) && name[1..].parse::<u8>().is_ok();
    let lanes = abi.target.wave.lanes();
    let typed = match word {
        "vcc" => format!("$s106:mask{lanes}"),
        "exec" => format!("$s126:mask{lanes}"),
        "scc" => "$scc0:scc".into(),
        _ if is_register => format!("${name}:{}{size}", &name[..1]),
        _ if word.parse::<i32>().is_ok() => format!("{word}:i32"),
        _ => word.into(),
    };
    typed + comma
}

/// Parses `text`, in which instructions are indented and may leave out types, and gives each function `abi`.
pub fn program(text: &str, abi: Abi) -> Program {
    let line = |line: &str| match line.starts_with(' ') {
        true => line.split(' ').map(|word| typed(word, &abi)).collect::<Vec<_>>().join(" ") + "\n",
        false => format!("{line}\n"),
    };
    let text = format!("lir 1\nisa amdgpu\n{}", text.lines().map(line).collect::<String>());
    let mut program =
        parse(&text, &[&machine::ISA]).unwrap_or_else(|error| panic!("{error} at {:?}\n{text}", error.origin()));
    for func in &mut program.functions {
        let convention = program.module[func.symbol].as_function().unwrap().signature.convention;
        Abi { is_kernel: convention == lanec_ir::Convention::Kernel, ..abi }.store(func);
    }
    program
}

/// A kernel `k` with `body` after the label of its first block.
pub fn kernel(body: &str, target: Subtarget) -> Program {
    program(&format!("function[kernel] @k() {{[lowered]\nb0{body}\n}}"), Abi::new(target))
}

/// Runs all late passes and encodes.
pub fn finish(program: &mut Program) -> Result<Vec<Code>> {
    let (mut finisher, mut emitter) = (Finisher::default(), Emitter::default());
    program.functions.iter_mut().map(|func| finisher.run(func).and_then(|()| emitter.run(func))).collect()
}
