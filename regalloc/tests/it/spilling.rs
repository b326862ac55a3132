//! Spilling.

use crate::toy::{Toy, allocate, body, lowers, parse, toy};
use expect_test::expect;
use lanec_ir::{BankId, ErrorKind};
use lanec_regalloc::{Allocator, Demand, Lowerer, Spiller, spilled_bytes};

#[test]
fn r23_the_value_that_is_needed_latest_leaves() {
    let source = "
          %late:w = op
          %soon:w = op
          %now:w = op
          op %now, %soon
          op %late
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          spill slot0, r0
          r0 = op
          r1 = op
          op r1, r0
          r0 = reload slot0
          op r0
          return
    "#]],
    );
}

#[test]
fn r23_reloads_from_slow_memory_go_out_together() {
    let quads = "%p:quad = op\n%q:quad = op\nop %p, %q";
    let source = format!("%a:w = op\n%b:w = op\n{quads}\nop %a\nop %b\nreturn");
    let ending = |reload_window| {
        let text = body(&allocate(Toy { reload_window, ..toy(8) }, &source));
        text.lines().rev().skip(1).take(4).map(|line| line.contains("reload")).collect::<Vec<_>>()
    };
    assert_eq!(ending(0), [false, true, false, true]);
    assert_eq!(ending(4), [false, false, true, true]);
}

#[test]
fn r11_parts_that_feed_phis_and_live_on_are_counted_once() {
    let source = "
        b0:
          %start:w = op
          jump b1
        b1:
          %a:w = phi b0: %start, b1: %next:w[part=0]
          %b:w = phi b0: %start, b1: %next:w[part=1]
          %next:pair = op %a, %b
          fork b1, b2
        b2:
          op %next:w[part=0]
          op %next:w[part=1]
          return";
    let text = body(&allocate(toy(2), source));
    assert!(!text.contains("spill"), "{text}");
}

#[test]
fn r23_constants_are_made_again() {
    let source = "
          %k:w = make 7:i32
          %c:w = copy 9:w
          %a:w = op
          op %a
          op %k
          op %c
          return";
    lowers(
        toy(1),
        source,
        expect![[r#"
        b0:
          r0 = op
          op r0
          r0 = make 7:i32
          op r0
          r0 = copy 9
          op r0
          return
    "#]],
    );
}

#[test]
fn r23_what_passes_through_a_full_loop_waits_in_memory() {
    let source = "
        b0:
          %through:w = op
          %used:w = op
          jump b1
        b1[frequency=8]:
          %t:w = op %used
          op %t
          fork b1, b2
        b2:
          op %through
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          spill slot0, r0
          r0 = op
          jump b1
        b1[frequency=8]:
          r1 = op r0
          op r1
          fork b1, b2
        b2:
          r0 = reload slot0
          op r0
          return
    "#]],
    );
}

#[test]
fn r23_a_rare_call_pays_for_its_own_spill() {
    let source = "
        b0:
          %a:w = op
          fork b1, b2
        b1[frequency=0.125]:
          call[writes clobber=$r0.2] ()
          jump b2
        b2:
          op %a
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          fork b1, b2
        b1[frequency=0.125]:
          spill slot0, r0
          call[writes clobber=r0.2] ()
          r0 = reload slot0
          jump b2
        b2:
          op r0
          return
    "#]],
    );
}

#[test]
fn r24_a_phi_in_memory_shares_the_slot_of_its_sources() {
    let source = "
        b0:
          fork b1, b2
        b1:
          %a:w = op
          %t:w = op
          jump b3
        b2:
          %b:w = op
          %u:w = op
          jump b3
        b3:
          %x:w = phi b1: %a, b2: %b
          op %x
          return";
    lowers(
        toy(1),
        source,
        expect![[r#"
        b0:
          fork b1, b2
        b1:
          r0 = op
          spill slot0, r0
          r0 = op
          jump b3
        b2:
          r0 = op
          spill slot0, r0
          r0 = op
          jump b3
        b3:
          r0 = reload slot0
          op r0
          return
    "#]],
    );
}

#[test]
fn r24_a_flag_is_spilled_through_another_bank() {
    let source = "
          %first:flag = op
          %second:flag = op
          op %second
          op %first
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          f0:flag = op
          r0 = copy f0:flag
          spill slot0, r0
          f0:flag = op
          op f0:flag
          r0 = reload slot0
          f0:flag = copy r0
          op f0:flag
          return
    "#]],
    );
}

const TWO_SPILLS: &str = "
    %a:w = op
    %unused:w = op
    op %a
    %b:w = op
    %idle:w = op
    op %b";

#[test]
fn r24_values_whose_lives_are_apart_share_a_slot() {
    let bytes = |end: &str| spilled_bytes(&allocate(toy(1), &format!("{TWO_SPILLS}\n{end}")).functions[0], BankId(0));
    assert_eq!(bytes("return"), 4);
    assert_eq!(bytes("call[writes returns_twice] ()\nreturn"), 8);
}

#[test]
fn the_spiller_alone_leaves_ssa_within_the_limit() {
    let (mut program, mut demand) = (parse(&format!("{TWO_SPILLS}\nreturn")), Demand::default());
    demand.compute(&mut program.functions[0], &toy(1)).unwrap();
    assert_eq!(demand.peak(BankId(0)), 2);
    Spiller::default().run(&mut program.functions[0], &toy(1)).unwrap();
    demand.compute(&mut program.functions[0], &toy(1)).unwrap();
    assert_eq!(demand.peak(BankId(0)), 1);
    expect![[r#"
        b0:
          %0 = op
          spill slot0, %0[dying]
          %1[dying] = op
          %2 = reload slot0
          op %2[dying]
          %3 = op
          spill slot0, %3[dying]
          %4[dying] = op
          %5 = reload slot0
          op %5[dying]
          return
    "#]]
    .assert_eq(&body(&program));
}

#[test]
fn operands_that_cannot_fit_are_refused() {
    let mut func = parse("%a:w = op\n%b:w = op\nop %a, %b\nreturn").functions.remove(0);
    let error = Allocator::default().run(&mut func, &toy(1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(error.to_string(), "the operands of `op` do not fit in the 1 units of bank `r`");
}

#[test]
fn a_pass_refuses_the_wrong_stage() {
    let error = Lowerer::default().run(&mut parse("return").functions[0], &toy(1)).unwrap_err();
    assert_eq!(error.to_string(), "`lower` works on allocated code, but this function is selected");
}

#[test]
fn a_flood_of_long_lived_constants_is_made_at_its_uses() {
    const COUNT: usize = 600;
    let lines = |line: fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let (makes, uses) = (lines(|n| format!("%k{n}:w = make {n}:i32\n")), lines(|n| format!("op %k{n}\n")));
    let source = format!("b0:\n{makes}jump b1\nb1:\n%i:w = phi b0: %k0, b1: %k1\n{uses}fork %i, b1, b2\nb2:\nreturn");
    let text = body(&allocate(toy(4), &source));
    assert!(!text.contains("spill") && text.matches("make").count() <= COUNT + 4, "{text}");
}
