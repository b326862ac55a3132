//! Tests of the readers of LLVM IR. Set `UPDATE_EXPECT=1` to refresh the expected `.lir`.

mod errors;

use expect_test::expect_file;
use lanec_ir::{Function, Isa, Result, testing::lacks, text::Program};
use lanec_llvm::Context;
use std::{
    io::Write,
    process::{Command, Stdio},
};

const CASES: [(&str, &str); 2] = [("arm", include_str!("arm.ll")), ("gpu", include_str!("gpu.ll"))];

/// Reads a whole module. Whatever is accepted must pass the verifier.
fn read(input: &[u8]) -> Result<Program> {
    let (module, bodies) = lanec_llvm::read(input, None)?;
    let (mut context, mut functions) = (Context::default(), Vec::new());
    for (symbol, _) in module.symbols.iter().filter(|(_, data)| data.as_function().is_some() && data.is_defined()) {
        let mut func = Function::new(symbol, Isa::GENERIC);
        bodies.read(&module, &mut context, &mut func)?;
        lanec_ir::verify(&func, &module).unwrap_or_else(|error| panic!("{error} in {}", input.escape_ascii()));
        functions.push(func);
    }
    Ok(Program { module, functions })
}

fn translate(input: impl AsRef<[u8]>) -> String {
    read(input.as_ref()).unwrap_or_else(|error| panic!("{error} at {:?}", error.origin())).to_string()
}

fn assemble(text: &str) -> Vec<u8> {
    let mut assembler = Command::new("llvm-as-22").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assembler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assembler.wait_with_output().unwrap().stdout
}

#[test]
fn text_gives_the_expected_ir() {
    for (name, text) in CASES {
        expect_file![format!("{name}.lir")].assert_eq(&translate(text));
    }
}

#[test]
fn bitcode_gives_what_text_gives() {
    if lacks("llvm-as-22") {
        return;
    }
    for (_, text) in CASES {
        assert_eq!(translate(assemble(text)), translate(text));
    }
}

#[test]
fn text_as_people_save_it_gives_the_same() {
    for (_, text) in CASES {
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', " ; old Mac\r"),
            format!("\u{feff}{text}"),
            text.replace("  ", "\t"),
            text.replace('\n', " ; } \" ü\n\n  "),
            text.replace(" = ", " /* } */ ="),
            text.trim_end().to_owned(),
            text.replace("%loop", "%\"große schleife\"").replace("loop:", "\"große schleife\":"),
        ];
        for variant in variants {
            assert_eq!(translate(&variant), translate(text));
        }
    }
}

#[test]
fn the_order_of_blocks_does_not_matter() {
    let first = "first:\n %at = getelementptr i32, ptr %p, i32 1\n br i1 %c, label %second, label %third\n";
    let second = "second:\n %x = load i32, ptr %at\n br label %third\n";
    let third = "third:\n %y = phi i32 [ %x, %second ], [ 0, %first ], [ %z, %dead ]\n ret i32 %y\n";
    let dead = "dead:\n %z = add i32 %z, 1\n br label %third\n";
    let function = |blocks: [&str; 4]| {
        format!("target triple = \"thumb\"\ndefine i32 @f(ptr %p, i1 %c) {{\n br label %first\n{}}}", blocks.concat())
    };
    assert_eq!(translate(function([third, dead, second, first])), translate(function([first, second, third, dead])));
}

#[test]
fn older_spellings_give_the_same() {
    let pairs = [
        ("%v = load i32, i32* %p", "%v = load i32, ptr %p"),
        ("%v = load void (i8*)*, void (i8*)** %p", "%v = load ptr, ptr %p"),
        (
            "%s = alloca i8\n call void @llvm.lifetime.end.p0i8(i64 1, i8* %s)",
            "%s = alloca i8\n call void @llvm.lifetime.end.p0(ptr %s)",
        ),
        (
            "call void @llvm.dbg.value(metadata ptr %p, metadata !1, metadata !DIExpression())",
            "#dbg_value(ptr %p, !1, !DIExpression(), !2)",
        ),
        ("store <2 x i8> <i8 1, i8 1>, ptr %p", "store <2 x i8> splat (i8 1), ptr %p"),
        (
            "call void @llvm.masked.store.v4i32.p0(<4 x i32> undef, ptr %p, i32 4, <4 x i1> undef)",
            "call void @llvm.masked.store.v4i32.p0(<4 x i32> poison, ptr align 4 %p, <4 x i1> poison)",
        ),
        ("add i8 1, 2\n store i8 %1, ptr %p", "%1 = add i8 1, 2\n store i8 %1, ptr %p"),
    ];
    let function =
        |body| translate(format!("target triple = \"thumb\"\ndefine void @f(ptr %p) {{\n {body}\n ret void\n}}"));
    for (old, new) in pairs {
        assert_eq!(function(old), function(new));
    }
}

#[test]
fn tinygrad_s_generic_pointers_get_their_spaces() {
    let text = translate(
        "target triple = \"amdgcn-amd-amdhsa\"
        define amdgpu_kernel void @k(float* noalias %out)
        {
          %sum = alloca [4 x float]
          %root = call float @llvm.sqrt.float(float 2.0); \n store float %root, float* %sum\n ret void
        }",
    );
    assert!(text.contains("@k(p64.1[noalias])") && text.contains("space_cast slot0"), "{text}");
}

/// Cuts `input` short at many places, and damages it at many. Each must give an error or sound IR.
fn damage(input: &[u8], replacements: &[u8]) {
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let rounds = std::env::var("LANEC_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let (mut bytes, at) = (input.to_vec(), below(input.len()));
        match below(8) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..(at + below(12)).min(input.len()))),
            2 => drop(bytes.splice(at..at, input[below(input.len())..].iter().copied().take(below(24)))),
            _ if replacements.is_empty() => bytes[at] ^= 1 << below(8),
            _ => bytes[at] = replacements[below(replacements.len())],
        }
        let _ = read(&bytes);
    }
}

#[test]
fn damaged_text_never_panics() {
    CASES.iter().for_each(|(_, text)| damage(text.as_bytes(), b"0123468 \n,%@!#()[]{}<>\"*:=-xi\0\xff"));
}

#[test]
fn damaged_bitcode_never_panics() {
    if lacks("llvm-as-22") {
        return;
    }
    CASES.iter().for_each(|(_, text)| damage(&assemble(text), &[]));
}
