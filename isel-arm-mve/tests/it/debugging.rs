//! Debug information, as `gdb` uses it.

use crate::board::{Board, FloatAbi, assembly, compile, options};

const PROGRAM: &str = "#include \"check.h\"
volatile int seen;
OPAQUE void touch(void *address) { seen = address != 0; }
OPAQUE int leaf(int n) {
    seen = n;
    return seen + 1;
}
OPAQUE int grows(int n, double kept) {
    char bytes[n];
    touch(bytes);
    return leaf(n) + kept;
}
static int inlined(int n) { return grows(n, 2) + n; }
OPAQUE int wrapped(int n) {
    if (n == 0) return 0;
    return inlined(n);
}
int main(void) {
    return wrapped(5) != 13;
}
";

/// What gdb prints as it runs `commands` on the program that was linked last.
fn debug(board: &Board, commands: &[&str]) -> String {
    // The debugger starts QEMU itself, and talks to it through a pipe.
    let qemu = "target remote | qemu-system-arm -M mps3-an547 -nodefaults -nic none -display none -semihosting -S -gdb stdio -kernel program";
    // QEMU may exit before `kill` is acknowledged, which must not count as a failure.
    let commands = [&[qemu], commands, &["kill", "quit 0"]].concat();
    board.tool("gdb-multiarch", |gdb| {
        gdb.args(["-batch", "-nx", "program"]).args(commands.iter().flat_map(|command| ["-ex", command]))
    })
}

#[test]
fn breakpoints_steps_and_backtraces() {
    let Some(board) = Board::new(FloatAbi::Hard).filter(|_| !lanec_ir::testing::lacks("gdb-multiarch")) else { return };
    let build = |flags: &[&str]| [board.object("program", &board.clang_ir("program.c", PROGRAM, flags), &options())];
    let plain = board.image(&build(&["-Os"]));
    let objects = build(&["-Os", "-g"]);
    assert!(board.image(&objects) == plain, "debug information changes the code");

    let every_instruction = ["stepi", "backtrace"].repeat(16);
    let session =
        debug(&board, &[&["break program.c:5", "continue", "backtrace", "next"], &every_instruction[..]].concat());
    let frames: Vec<&str> = session.lines().filter(|line| line.starts_with('#')).collect();
    for (frame, (function, line)) in
        frames.iter().zip([("leaf", 5), ("grows", 11), ("inlined", 13), ("wrapped", 16), ("main", 19)])
    {
        assert!(
            frame.contains(&format!("{function} ()")) && frame.ends_with(&format!("program.c:{line}")),
            "{session}"
        );
    }
    assert!(session.contains("6\t    return seen + 1;"), "{session}");
    assert_eq!(frames.iter().filter(|frame| frame.contains("main ()")).count(), 17, "{session}");
}

#[test]
fn bitcode_and_assembly_text_carry_the_same_information() {
    let Some(board) = Board::new(FloatAbi::Hard).filter(|_| !lanec_ir::testing::lacks("llvm-as-22")) else { return };
    let ir = board.clang_ir("program.c", include_str!("../programs/integers.c"), &["-O2", "-g"]);
    let text = board.write("program.ll", &ir);
    board.tool("llvm-as-22", |llvm| llvm.arg(&text));
    let bitcode = std::fs::read(text.with_extension("bc")).unwrap();
    assert!(compile(bitcode, &options()) == compile(&ir, &options()));

    let dump = |object| {
        let program = board.link(&[object]);
        board
            .tool("llvm-dwarfdump-22", |dump| dump.args(["--debug-info", "--debug-line", "--debug-frame"]).arg(program))
    };
    let direct = dump(board.object("program", &ir, &options()));
    assert!(direct.contains("DW_TAG_subprogram"));
    assert!(direct == dump(board.assemble("program", &assembly(&ir, &options()))));
    board.tool("llvm-dwarfdump-22", |dump| dump.args(["--verify", "program.lanec.o"]));
}

#[test]
fn a_backtrace_passes_a_failed_check_or_under_minsize_ends_cleanly() {
    let Some(board) = Board::new(FloatAbi::Hard).filter(|_| !lanec_ir::testing::lacks("gdb-multiarch")) else { return };
    let source = "#include \"check.h\"\nOPAQUE void must(int n) { CHECK(n); }\nint main(void) { must(0); return 1; }";
    for (flag, last) in [("-O2", "main ()"), ("-Os", "main ()"), ("-Oz", "must ()")] {
        board.link(&[board.object("program", &board.clang_ir("program.c", source, &[flag, "-g"]), &options())]);
        let session = debug(&board, &["break *fail", "continue", "backtrace"]);
        assert!(session.lines().rfind(|line| line.starts_with('#')).unwrap().contains(last), "{session}");
        assert!(!session.contains("corrupt"), "{session}");
    }
}
