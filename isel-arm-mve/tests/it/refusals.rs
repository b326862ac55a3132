//! What cannot be honoured is refused, with its cause.

use lanec::{Compiler, Options};

use crate::board::options;

fn refusal(ir: &str, features: &str) -> String {
    let options = Options { features: features.into(), ..options() };
    Compiler::default().compile(ir.as_bytes(), &options).map(drop).expect_err(ir).to_string()
}

#[test]
fn attributes_and_features() {
    let with = |attributes: &str| format!("define void @f() {attributes} {{\n  ret void\n}}");
    let cases = [
        ("sspstrong", "", "`sspstrong`"),
        ("\"cmse_nonsecure_entry\"", "", "`cmse_nonsecure_entry`"),
        ("\"sign-return-address\"=\"all\"", "", "`sign-return-address`"),
        ("\"target-features\"=\"+neon\"", "", "`+neon`"),
        ("", "-hwdiv", "`-hwdiv`"),
        ("", "+reserve-r2", "`reserve-r2`"),
    ];
    for (attributes, features, cause) in cases {
        let message = refusal(&with(attributes), features);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn instructions() {
    let with = |body: &str| {
        format!(
            "define void @f(ptr %p, i32 %n) {{\n  {body}\n  ret void\n}}\ndeclare i32 @llvm.arm.ssat(i32, i32)\ndeclare i32 @llvm.arm.qadd(i32, i32)"
        )
    };
    let stored = |value: &str| format!("%v = {value}\n  store i32 %v, ptr %p");
    let cases = [
        ("store atomic i64 0, ptr %p seq_cst, align 8".to_owned(), "", "atomic accesses of at most 4 bytes"),
        (stored("call i32 @llvm.arm.ssat(i32 %n, i32 40)"), "", "constant in range"),
        (stored("call i32 @llvm.arm.qadd(i32 %n, i32 %n)"), "-dsp", "`llvm.arm.qadd`"),
        ("call void asm sideeffect \"\", \"i\"(i32 %n)".to_owned(), "", "must be a constant"),
        ("%a = alloca [2000000000 x i8]\n  store ptr %a, ptr %p".to_owned(), "", "larger than 1 GiB"),
    ];
    for (body, features, cause) in cases {
        let message = refusal(&with(&body), features);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn assembly_text() {
    let cases = [
        ("nop; frob r0", "line 1 of the assembly text, `frob r0`: unknown instruction"),
        ("nop\\0A.byte 256", "line 2 of the assembly text, `.byte 256`: 256 is out of range"),
        ("1: .space 300; .byte . - 1b", "`. - 1b` is out of range"),
        (".word first | 1", "no address that a linker can fill in"),
        (".code 32", "only Thumb"),
        (".if 1; nop", "`.endif` is missing"),
        (".macro again; again; .endm; again", "nested too deeply"),
        (".rept 1 << 40; .endr", "grows by more than 16 MiB"),
        (".rept 99; .space 1 << 20; .endr", "16 MiB of space"),
        (".equ a, b; .equ b, a; .word a", "defined by itself"),
        (".equ a, a + a + a; .word a", "more than 64 KiB"),
        ("= 1, = 1", "unknown instruction"),
        (".weak a; .set a, nowhere", "`nowhere`, which is undefined"),
    ];
    for (text, cause) in cases {
        let message = refusal(&format!("module asm \"{text}\""), "");
        assert!(message.contains(cause), "{message}");
    }
}
