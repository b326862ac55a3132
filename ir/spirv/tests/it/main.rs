//! Tests of the SPIR-V reader. Shaders are written in GLSL, and run on the IR's interpreter.

mod results;

use lanec_ir::{ErrorKind, testing::lacks};
use lanec_spirv::{Options, read};
use std::{
    io::Write,
    process::{Command, Stdio},
};

fn pipe(program: &str, arguments: &[&str], input: &str) -> Vec<u8> {
    let mut child = Command::new(program)
        .args(arguments)
        .args(["-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn glslc(source: &str, level: &str) -> Vec<u8> {
    pipe("glslc", &["-fshader-stage=comp", "--target-env=vulkan1.3", level], source)
}

const WIDE_SWITCH: &str = "%n = OpCopyObject %long %far\nOpSwitch %n %other 0 %other 0x100000000 %hit\n%hit = OpLabel\nOpUnreachable\n%other = OpLabel";
const MIXED: &str = include_str!("mixed.comp");

#[test]
fn byte_order_does_not_matter() {
    if lacks("glslc") {
        return;
    }
    let little = glslc(MIXED, "-O0");
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    let [little, big] = [little, big].map(|bytes| read(&bytes, &Options::default()).unwrap().to_string());
    assert_eq!(little, big);
    assert!(little.contains("@table."), "a constant array is read from memory: {little}");
}

#[test]
fn what_is_not_supported_is_named() {
    if lacks("glslc") {
        return;
    }
    let compute = |source| glslc(&format!("#version 450\n{source}"), "-O0");
    for (shader, expected) in [
        (
            compute("layout(binding = 0, r32f) uniform image2D i; void main() { imageStore(i, ivec2(0), vec4(0)); }"),
            "`OpTypeImage`",
        ),
        (compute("layout(binding = 0) buffer B { int n; } b[2]; void main() { b[1].n = 0; }"), "array of descriptors"),
        (pipe("glslc", &["-fshader-stage=frag"], "#version 450\nvoid main() {}"), "Fragment stage"),
    ] {
        let error = read(&shader, &Options::default()).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn entry_points_and_malformed_modules() {
    if lacks("spirv-as") {
        return;
    }
    let module = |types: &str, body: &str| {
        let text = format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %a \"a\"\nOpEntryPoint GLCompute %b \"b\"
            OpExecutionMode %a LocalSize 1 1 1\nOpExecutionMode %b LocalSize 2 1 1
            %void = OpTypeVoid\n%plain = OpTypeFunction %void\n%int = OpTypeInt 32 0\n{types}
            %a = OpFunction %void None %plain\n%in_a = OpLabel\nOpReturn\nOpFunctionEnd
            %b = OpFunction %void None %plain\n%in_b = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
        );
        pipe("spirv-as", &[], &text)
    };
    let read = |bytes: &[u8], entry| {
        read(bytes, &Options { entry, ..Options::default() })
            .map_or_else(|error| error.to_string(), |program| program.to_string())
    };
    let mut huge = module("", "");
    huge[12..16].fill(0xff);
    for (bytes, entry, expected) in [
        (module("", ""), Some("b"), "\"2,1,1\""),
        (module("", ""), None, "`a`, `b` must be chosen"),
        (module("", ""), Some("c"), "no entry point `c`"),
        (module("%cycle = OpTypeStruct %cycle", ""), Some("a"), "not a type"),
        (module("", "%r = OpFunctionCall %void %b"), Some("b"), "recursive"),
        (module("", "%r = OpIAdd %int %r %r"), Some("b"), "not a value"),
        (module("%long = OpTypeInt 64 0\n%far = OpConstant %long 0x100000000", WIDE_SWITCH), Some("b"), "unreachable"),
        (huge, Some("a"), "bound"),
    ] {
        assert!(read(&bytes, entry).contains(expected), "{expected}: {}", read(&bytes, entry));
    }
}

#[test]
fn damaged_modules_never_panic() {
    if lacks("glslc") {
        return;
    }
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let rounds = std::env::var("LANEC_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    for shader in [
        glslc(MIXED, "-O0"),
        glslc(MIXED, "-O"),
        glslc(&results::shader(results::FLOATS), "-O0"),
        glslc(&results::shader(results::INTEGERS), "-O0"),
    ] {
        let words = shader.as_chunks::<4>().0;
        for _ in 0..rounds {
            let (mut damaged, at) = (words.to_vec(), below(words.len()));
            match below(8) {
                0 => damaged.truncate(at),
                1 => damaged[at] = [0xff; 4],
                2 | 3 => damaged[at] = words[below(words.len())],
                4 | 5 => damaged[at][0] = damaged[at][0].wrapping_add(below(9) as u8).wrapping_sub(4),
                _ => damaged[at][below(4)] ^= 1 << below(8),
            }
            let _ = read(damaged.as_flattened(), &Options::default());
        }
    }
}
