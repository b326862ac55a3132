//! The targets that read their bytes as a file. Each must get an error or a result, and never a panic.

use crate::check::{Family, simulate};
use crate::{Compiler, Emit, Error, Options};
use lanec_ir::Stage;
use lanec_launch::{Argument, Data, Launch};

/// The most instructions that a loaded object may run.
const OBJECT_STEPS: u64 = 10_000;
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const SPIRV_MAGIC: &[u8] = &0x0723_0203_u32.to_le_bytes();

/// Compiles `input` with every pass verified.
fn compile(input: &[u8], family: Option<Family>) {
    compile_with(input, family, true);
}

/// Compiles `input`. Its length picks the processor, among those of `family` if given.
fn compile_with(input: &[u8], family: Option<Family>, verify_each: bool) {
    let processors: Vec<&str> = family.map_or_else(|| crate::processors().collect(), |it| it.processors().collect());
    let Some(&processor) = processors.get(input.len() % processors.len().max(1)) else { return };
    let emit = if (input.len() / processors.len()).is_multiple_of(4) { Emit::Assembly } else { Emit::Object };
    let options = Options { verify_each, emit, ..Options::for_target(processor) };
    if let Err(error @ Error::Internal { .. }) = Compiler::default().compile(input, &options) {
        panic!("{error}\nwith --target {processor}");
    }
}

/// The family that `input` names, which is the only one that would get far with it.
fn named_family(input: &[u8]) -> Option<Family> {
    let names = [("amdg", Family::Amdgpu), ("r600", Family::R600), ("thumb", Family::Arm), ("isa arm", Family::Arm)];
    let mentions = |name: &str| input.windows(name.len()).any(|window| window == name.as_bytes());
    names.into_iter().find(|(name, _)| mentions(name)).map(|(_, family)| family)
}

/// Any bytes as the text of LLVM IR.
pub fn llvm_text(data: &[u8]) {
    compile(data, named_family(data));
}

/// Any bytes, after the magic number, as LLVM's bitcode.
pub fn bitcode(data: &[u8]) {
    let input = starting_with(BITCODE_MAGIC, data);
    // A triple is stored in bit fields, so it cannot be searched for.
    [Family::Amdgpu, Family::R600, Family::Arm].into_iter().for_each(|family| compile(&input, Some(family)));
}

/// Any bytes, after the magic number, as SPIR-V.
pub fn spirv(data: &[u8]) {
    compile(&starting_with(SPIRV_MAGIC, data), Some(Family::Amdgpu));
}

fn starting_with(magic: &[u8], data: &[u8]) -> Vec<u8> {
    [magic, data.get(magic.len()..).unwrap_or_default()].concat()
}

/// Any text as `.lir`. What is read prints as text that reads the same, and goes on through the passes.
pub fn lir(data: &[u8]) {
    let isas = crate::targets::isas();
    let Ok(program) = lanec_ir::text::parse(&String::from_utf8_lossy(data), &isas) else { return };
    let text = program.to_string();
    assert_eq!(lanec_ir::text::parse(&text, &isas).map(|again| again.to_string()).as_ref(), Ok(&text));
    // A pass is not to blame for what follows from senseless registers in machine code, unless it panics.
    compile_with(data, named_family(data), program.functions.iter().all(|func| func.stage == Stage::Generic));
}

/// Any text as Arm assembly, with operands in a function and without any at module level.
pub fn assembly(data: &[u8]) {
    let text: String = data.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let inline = format!(
        "define i32 @f(i32 %word, i64 %pair, float %single, <4 x i32> %vector, ptr %place) {{
            %result = call i32 asm sideeffect \"{text}\", \"=r,r,r,t,w,*m,i,~{{cc}}\"(i32 %word, i64 %pair,
                float %single, <4 x i32> %vector, ptr elementtype(i32) %place, i32 8)
            ret i32 %result
        }}"
    );
    for module in [inline, format!("module asm \"{text}\"")] {
        compile(module.as_bytes(), Some(Family::Arm));
    }
}

/// Any object is refused, or runs until it ends or faults.
pub fn object(data: &[u8]) {
    let (buffer, number) = (Argument::Buffer(Data::from_words(0..64)), Argument::Value(Data::from_words([3])));
    let arguments = vec![buffer.clone(), buffer.clone(), buffer, number.clone(), number];
    drop(simulate(data, &Launch::linear("kernel", 1, 2, arguments), OBJECT_STEPS));
    drop(lanec_r600_isa::Object::parse(data).and_then(|object| lanec_r600_isa::disassemble(&object)));
}

/// Any launch file is refused, or is written back as the same launch.
pub fn launch(data: &[u8]) {
    /// A few digits can ask for buffers so large that the fuzzer would do little but print them.
    const LARGEST_WRITTEN: usize = 1 << 20;
    let is_small = |argument: &Argument| match argument {
        Argument::Buffer(data) | Argument::Value(data) => data.bytes.len() <= LARGEST_WRITTEN,
        _ => true,
    };
    if let Some(launch) = Launch::parse(&String::from_utf8_lossy(data)).ok().filter(|it| it.args.iter().all(is_small)) {
        assert_eq!(Launch::parse(&launch.to_json()).ok(), Some(launch));
    }
}
