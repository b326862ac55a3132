//! Compiling and running, for all processors at once.

use lanec::{Compiler, Options};
use lanec_ir::text;
use lanec_isel_r600::{Emitter, ExpandSlots, Object, Processor, link};
use lanec_launch::{Argument, Data, Launch};
use lanec_r600_isa::{AluOp, Control, Group, Program};
use lanec_r600_sim::{Invocation, Simulator};

pub const DECLARATIONS: &str = "
declare i32 @llvm.r600.read.tidig.x()
declare <2 x float> @llvm.R600.interp.xy(i32, float, float)
declare <2 x float> @llvm.R600.interp.zw(i32, float, float)
declare <4 x float> @llvm.R600.interp.const(i32)
";

pub fn simulator() -> Simulator {
    Simulator { strict: true, ..Simulator::default() }
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

pub fn zeros(dwords: usize) -> Argument {
    Argument::Buffer(Data::from_words(vec![0; dwords]))
}

/// A kernel in which each work-item `%id` stores the `%out` that `body` computes from its input `%x`.
pub fn map_kernel(body: &str) -> String {
    format!(
        "{DECLARATIONS}
         define amdgpu_kernel void @main(ptr addrspace(1) %output, ptr addrspace(1) %input) {{
         entry:
           %id = call i32 @llvm.r600.read.tidig.x()
           %own_input = getelementptr inbounds i32, ptr addrspace(1) %input, i32 %id
           %x = load i32, ptr addrspace(1) %own_input
           {body}
           %own_output = getelementptr inbounds i32, ptr addrspace(1) %output, i32 %id
           store i32 %out, ptr addrspace(1) %own_output
           ret void
         }}\n"
    )
}

/// A shader that exports the `%out` that `body` computes from `%a` and `%b`.
pub fn pixel_shader(body: &str) -> String {
    format!(
        "{DECLARATIONS}
         define amdgpu_ps void @main(<4 x float> inreg %a, <4 x float> inreg %b) {{
           {body}
           call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
           ret void
         }}\n"
    )
}

pub fn compile_bytes(module: &str, processor: Processor) -> lanec_ir::Result<Vec<u8>> {
    let options = Options { verify_each: true, ..Options::for_target(processor.name()) };
    match Compiler::default().compile(module.as_bytes(), &options) {
        Ok(output) => Ok(output.bytes),
        Err(lanec::Error::Input(error)) => Err(error),
        Err(other) => panic!("{other}"),
    }
}

pub fn compile(module: &str, processor: Processor) -> Object {
    Object::parse(&compile_bytes(module, processor).unwrap()).unwrap()
}

/// The buffers that `launch` leaves, which must be the same on every processor.
pub fn run(module: &str, launch: &Launch) -> Vec<Vec<u32>> {
    let [first, others @ ..] = Processor::ALL.map(|processor| {
        let outcome =
            simulator().run(&compile(module, processor), launch).unwrap_or_else(|error| panic!("{processor}: {error}"));
        outcome.args.iter().flatten().map(Data::words).collect::<Vec<_>>()
    });
    others.iter().for_each(|other| assert_eq!(*other, first));
    first
}

/// Runs a [`map_kernel`] with a work-item for each input.
#[track_caller]
pub fn assert_maps(kernel: &str, inputs: &[u32], expected: impl Fn(u32) -> u32) {
    let args = vec![zeros(inputs.len()), Argument::Buffer(Data::from_words(inputs.iter().copied()))];
    let buffers = run(kernel, &Launch::linear("main", 1, inputs.len() as u32, args));
    assert_eq!(buffers[0], inputs.iter().copied().map(expected).collect::<Vec<_>>());
}

/// Runs a [`pixel_shader`].
#[track_caller]
pub fn assert_shades(shader: &str, invocation: &Invocation, expected: [f32; 4]) {
    for processor in Processor::ALL {
        let outputs = simulator().shade(&compile(shader, processor), "main", invocation).unwrap();
        assert_eq!(outputs.iter().map(|output| output.values).collect::<Vec<_>>(), [expected.map(Some)], "{processor}");
    }
}

/// A kernel whose one block is the lowered code `body`.
pub fn parse_lowered(body: &str) -> text::Program {
    let source = format!("lir 1\nisa r600\nfunction[kernel] @main() {{[lowered]\nb0:\n{body}\nreturn\n}}\n");
    text::parse(&source, &[lanec_isel_r600::isa()]).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// The object of the lowered code `body`, once the simulator has checked its groups and clauses.
pub fn emit_lowered(body: &str, processor: Processor) -> Object {
    let text::Program { module, mut functions } = parse_lowered(body);
    ExpandSlots::default().run(&mut functions[0], processor).unwrap();
    let code = Emitter::default().run(&functions[0], &module, processor).unwrap();
    let object = link(&module, processor, [&code]).unwrap();
    simulator().check(&object).unwrap();
    object
}

/// The first function of `object`.
pub fn decode(object: &Object) -> Program {
    object.kernels[0].decode(&object.text).unwrap()
}

pub fn controls(object: &Object) -> Vec<Control> {
    decode(object).statements.iter().map(|statement| statement.control).collect()
}

pub fn groups(object: &Object) -> Vec<Group> {
    decode(object).statements.into_iter().flat_map(|statement| statement.groups).collect()
}

/// How many slots of `object` run `op`.
pub fn count(object: &Object, op: AluOp) -> usize {
    groups(object).iter().flat_map(|group| &group.operations).filter(|alu| alu.op == op).count()
}
