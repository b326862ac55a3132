//! Branches, literal loads and jump tables on each side of each limit of their reach.

use std::fmt::Write;

use lanec::Options;

use crate::board::{Board, FloatAbi, assembly};

/// Instructions of this many bytes that do nothing. Past the reach of a literal they are zeros, which are `movs r0, r0`.
fn padding(bytes: usize) -> String {
    match bytes {
        ..8192 => "  call void @llvm.arm.hint(i32 0)\n".repeat(bytes / 2),
        _ => format!("  call void asm sideeffect \".space {bytes}\", \"\"()\n"),
    }
}

/// A function that gives `n + 1` for `n` below 4, around some padding.
type Shape = fn(&str) -> String;

fn skip_if_zero(padding: &str) -> String {
    format!(
        "  %z = icmp eq i32 %n, 0\n  br i1 %z, label %end, label %pad\npad:\n{padding}  br label %end\nend:\n  %r = add i32 %n, 1\n  ret i32 %r\n"
    )
}

fn skip_if_two(padding: &str) -> String {
    skip_if_zero(padding).replace("icmp eq i32 %n, 0", "icmp eq i32 %n, 2")
}

fn backwards(padding: &str) -> String {
    let exit = "  %next = call i32 asm sideeffect \"\", \"=r,0\"(i32 %r)\n  %more = icmp ule i32 %next, %n\n  br i1 %more, label %pad, label %end";
    format!(
        "  br label %pad\npad:\n  %i = phi i32 [0, %0], [%next, %pad]\n{padding}  %r = add i32 %i, 1\n{exit}\nend:\n  ret i32 %next\n"
    )
}

fn either_arm(padding: &str) -> String {
    let join = "end:\n  call void @llvm.arm.hint(i32 1)\n  call void @llvm.arm.hint(i32 1)\n  %r = add i32 %n, 1\n  ret i32 %r\n";
    let arms =
        format!("a:\n  call void @llvm.arm.hint(i32 4)\n{padding}  br label %end\nb:\n{padding}  br label %end\n");
    format!("  %z = icmp eq i32 %n, 1\n  br i1 %z, label %a, label %b\n{arms}{join}")
}

fn word_literal(padding: &str) -> String {
    let hide = |value| format!("call i32 asm sideeffect \"\", \"=r,0\"(i32 {value})");
    format!(
        "  %k = {}\n{padding}  %d = sub i32 %k, 305419895\n  %r = add i32 %n, %d\n  ret i32 %r\n",
        hide("305419896")
    )
}

fn double_literal(padding: &str) -> String {
    let hidden = "call double asm sideeffect \"\", \"=w,0\"(double 1.1)";
    format!("  %k = {hidden}\n{padding}  %d = fptosi double %k to i32\n  %r = add i32 %n, %d\n  ret i32 %r\n")
}

fn table(padding: &str) -> String {
    let mut body =
        "  switch i32 %n, label %c0 [i32 1, label %c1  i32 2, label %c2  i32 3, label %c3  i32 4, label %c4]\n"
            .to_owned();
    for case in 0..5 {
        let hidden = format!("%r{case} = call i32 asm sideeffect \"\", \"=r,0\"(i32 {})", case + 1);
        write!(body, "c{case}:\n{}  {hidden}\n  ret i32 %r{case}\n", if case == 2 { padding } else { "" }).unwrap();
    }
    body
}

/// Runs `shape` with each size of padding, and gives the assembly text.
fn run(shape: Shape, sizes: impl IntoIterator<Item = usize>) -> Option<String> {
    let (board, mut ir, mut main) = (Board::new(FloatAbi::Hard)?, String::new(), String::new());
    for size in sizes {
        write!(ir, "define i32 @f{size:07}(i32 %n) nounwind noinline {{\n{}}}\n", shape(&padding(size))).unwrap();
        writeln!(main, "int f{size:07}(int); for (int n = 0; n < 4; n++) CHECK(f{size:07}(n) == n + 1);").unwrap();
    }
    ir += "declare void @llvm.arm.hint(i32)\n";
    let main = board.clang_object("main.c", &format!("#include \"check.h\"\nint main(void) {{ {main} }}"), &[]);
    let options = Options::for_target("cortex-m55");
    let objects = [board.object("ranges", &ir, &options), main.clone()];
    assert_eq!(board.run(&objects), Ok(String::new()));
    let text = assembly(&ir, &options);
    assert!(board.image(&objects) == board.image(&[board.assemble("ranges", &text), main]));
    Some(text)
}

/// Checks `shape` around `limit`, and that both the short and the long way were taken.
fn check(shape: Shape, limit: usize, [short, long]: [&str; 2]) {
    let Some(text) = run(shape, [limit - 40].into_iter().chain((limit - 14..limit + 8).step_by(2))) else { return };
    let functions: Vec<&str> = text.split(".fnstart").skip(1).collect();
    let has = |function: &str, choices: &str| choices.split('|').any(|choice| function.contains(choice));
    assert!(has(functions[0], short) && !has(functions[0], long), "{short} is not used below {limit}");
    assert!(has(functions[functions.len() - 1], long), "{long} is not used above {limit}");
}

#[test]
fn compare_and_branch() {
    check(skip_if_zero, 128, ["cbz|cbnz", "cmp"]);
}

#[test]
fn conditional_branches() {
    check(skip_if_two, 256, ["beq |bne ", "beq.w|bne.w"]);
    check(backwards, 256, ["bls ", "bls.w"]);
}

#[test]
fn jumps() {
    check(either_arm, 2048, ["\tb ", "\tb.w"]);
}

#[test]
fn conditional_branch_past_a_megabyte() {
    let Some(text) = run(skip_if_two, [(1 << 20) + 8]) else { return };
    assert!(text.contains("\tb.w"));
}

#[test]
fn literals() {
    check(word_literal, 1024, ["\tldr r", "\tldr.w"]);
    check(word_literal, 4040, ["\tldr.w", "\tb "]);
    check(double_literal, 968, ["\tvldr", "\tb "]);
}

#[test]
fn jump_tables() {
    check(table, 512, ["tbb", "tbh"]);
    let Some(text) = run(table, [8000]) else { return };
    assert!(text.contains("\tb.w"));
}
