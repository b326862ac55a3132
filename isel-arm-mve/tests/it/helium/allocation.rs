//! What the allocator must know of Helium: moves under tail predication, and the registers of which there is one.

use lanec_ir::{Function, Result, text};
use lanec_isel_arm_mve::{Processor, Subtarget, isa};
use lanec_regalloc::{Assigner, check};

use super::code_of;
use crate::board::{Board, FloatAbi, assembly, options};

/// Allocates the selected function `@f` whose blocks are `body`, and gives it with the checker's verdict.
fn allocated(body: &str) -> (String, Result<()>) {
    let source = format!("lir 1\nisa arm\nfunction @f() {{[selected]\n  fact \"hardware_loops\" = 1\n{body}\n}}");
    let program = text::parse(&source, &[isa()]).unwrap();
    let (before, target) = (&program.functions[0], Subtarget::new(Processor::CortexM55));
    let mut after: Function = before.clone();
    Assigner::default().run(&mut after, &target).unwrap();
    (after.display(&program.module).to_string(), check(before, &after, &target))
}

/// A tail-predicated loop that stores a copy of `%old`, followed by `rest`. `keeps_tails` is the flag of its `letp`.
fn copying_loop(keeps_tails: bool, rest: &str) -> Result<()> {
    let body = format!(
        "b0:\n %p:core$r0[fixed], %n:core$r1[fixed], %old:vector$s0[fixed] = params
 $r14:core = arm.dlstp %n, 2:i32\n jump b1
b1:\n %new:vector$s4[fixed] = copy %old$s0[fixed]\n arm.vstrw[size=16 align=4] %new, %p, 0:i32, $r14:core
 $r14:core = arm.letp $r14:core, b1, {}:i32\n jump b2\nb2:\n {rest}",
        u8::from(keeps_tails)
    );
    allocated(&body).1
}

#[test]
fn the_checker_knows_that_a_copy_under_tail_predication_moves_only_the_active_lanes() {
    let next_loop =
        "$r14:core = arm.dlstp 99:i32, 2:i32\n jump b3\nb3:\n arm.vstrw[size=16 align=4] %new, %p, 0:i32, $r14:core
 $r14:core = arm.letp $r14:core, b3, 0:i32\n jump b4\nb4:\n arm.return";
    copying_loop(false, "arm.return").unwrap();
    for reads_all_lanes in ["arm.return %new$s4[fixed]", next_loop] {
        let error = copying_loop(false, reads_all_lanes).unwrap_err().to_string();
        assert!(error.contains("while some lanes were inactive"), "{error}");
        copying_loop(true, reads_all_lanes).unwrap();
    }
}

#[test]
fn the_checker_knows_the_same_of_spills() {
    let sums = |keeps_tails: u8| {
        let each = |line: &dyn Fn(usize) -> String| (0..9).map(line).collect::<String>();
        let phis = each(&|index| format!(" %old{index}:vector = phi b0: %start, b1: %new{index}\n"));
        let adds =
            each(&|index| format!(" %new{index}:vector[tied=0] = arm.vadd %old{index}, %start, 6:i32, $r14:core\n"));
        let stores = each(&|index| format!(" arm.vstrw[size=16 align=4] %new{index}, %p, {}:i32\n", 16 * index));
        allocated(&format!(
            "b0:\n %p:core$r0[fixed], %n:core$r1[fixed], %start:vector$s0[fixed] = params\n $r14:core = arm.dlstp %n, 2:i32
 jump b1\nb1:\n{phis}{adds} $r14:core = arm.letp $r14:core, b1, {keeps_tails}:i32\n jump b2\nb2:\n{stores} arm.return"
        ))
    };
    let (text, verdict) = sums(0);
    assert!(text.contains("spill") && verdict.unwrap_err().to_string().contains("while some lanes were inactive"));
    sums(1).1.unwrap();
}

#[test]
fn the_flags_are_kept_in_a_core_register_while_others_are_made() {
    let (text, verdict) = allocated(
        "b0:\n %a:core$r0[fixed], %b:core$r1[fixed] = params\n %first:flags = arm.cmp_imm %a, 1:i32
 %second:flags = arm.cmp_imm %b, 2:i32\n %c:core[tied=1] = arm.mov_imm 3:i32, %a, %first[when=1]
 %d:core[tied=1] = arm.mov_imm 4:i32, %c, %second[when=1]\n arm.return %d$r0[fixed]",
    );
    verdict.unwrap();
    assert!(text.lines().any(|line| line.contains(":flags") && line.contains("= copy")), "{text}");
}

/// Each function of the program needs two of something at once, or one across a call.
#[test]
fn the_predicate_the_flags_and_the_carry_survive_being_displaced() {
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let ir = board.clang_ir("displaced.c", include_str!("../../helium/displaced.c"), &["-O2"]);
    assert_eq!(board.run(&[board.object("displaced", &ir, &options())]), Ok(String::new()));
    let text = assembly(&ir, &options());
    let count = |name: &str, mnemonic: &str| code_of(&text, name).matches(mnemonic).count();
    assert!(count("predicate_is_spilled", "vstr p0") > 0 && count("predicate_is_spilled", "vldr p0") > 0, "{text}");
    assert_eq!(count("predicate_is_remade", "vcmp") + count("predicate_is_remade", "vpt"), 3, "{text}");
    assert_eq!(count("predicate_is_remade", "vstr p0"), 0, "{text}");
    assert_eq!(count("flags_are_remade", "mrs"), 0, "{text}");
    assert!(count("carries_take_turns", "vmsr fpscr") >= 2, "{text}");
}
