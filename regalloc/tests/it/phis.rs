//! Phis, edges and parallel copies.

use crate::toy::{Toy, allocate, body, lowers, parse, toy};
use expect_test::expect;
use lanec_ir::{Block, analysis::Liveness};
use lanec_regalloc::PhiIsolator;

#[test]
fn r17_a_swap_that_would_destroy_a_live_flag_uses_a_spare_register() {
    let source = "
          %a:w$r0[fixed], %b:w$r1[fixed] = params
          %f:flag = op
          op %a$r1[fixed], %b$r0[fixed], %f
          return";
    lowers(
        Toy { swaps: true, ..toy(3) },
        source,
        expect![[r#"
        b0:
          r0, r1 = params
          f0:flag = op
          r2 = copy r1
          r1 = copy r0
          r0 = copy r2
          op r1, r0, f0:flag
          return
    "#]],
    );
}

#[test]
fn r18_a_phi_takes_the_place_of_its_sources_and_a_dead_one_none() {
    let source = "
        b0:
          %kept:w = op
          fork b1, b2
        b1:
          %a:w = op
          jump b3
        b2:
          %b:w = op
          jump b3
        b3:
          %dead:w = phi b1: 1:w, b2: 2:w
          %x:w = phi b1: %a, b2: %b
          op %x, %kept
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r1 = op
          fork b1, b2
        b1:
          r0 = op
          jump b3
        b2:
          r0 = op
          jump b3
        b3:
          op r0, r1
          return
    "#]],
    );
}

#[test]
fn r19_a_value_that_moved_in_one_arm_is_reconciled() {
    let source = "
        b0:
          %a:w$r0[fixed] = params
          fork b1, b2
        b1:
          call[writes clobber=$r0.2] ()
          jump b3
        b2:
          op
          jump b3
        b3:
          op %a
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = params
          r2 = copy r0
          fork b1, b2
        b1:
          call[writes clobber=r0.2] ()
          jump b3
        b2:
          op
          jump b3
        b3:
          op r2
          return
    "#]],
    );
}

#[test]
fn r19_r20_a_value_moves_before_a_loop_and_not_inside() {
    let source = "
        b0:
          %a:w$r0[fixed] = params
          jump b1
        b1[frequency=8]:
          call[writes clobber=$r0.2] ()
          fork b1, b2
        b2:
          op %a
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = params
          r2 = copy r0
          jump b1
        b1[frequency=8]:
          call[writes clobber=r0.2] ()
          fork b1, b2
        b2:
          op r2
          return
    "#]],
    );
}

#[test]
fn r22_a_cycle_is_swapped() {
    let source = "
          %a:w$r0[fixed], %b:w$r1[fixed] = params
          op %a$r1[fixed], %b$r0[fixed]
          return";
    lowers(
        Toy { swaps: true, ..toy(3) },
        source,
        expect![[r#"
        b0:
          r0, r1 = params
          r0, r1 = swap r1, r0
          op r1, r0
          return
    "#]],
    );
}

#[test]
fn r22_an_aligned_pair_moves_as_one() {
    let source = "
          %q:quad$r0[fixed] = params
          op %q$r4[fixed]
          return";
    lowers(
        toy(8),
        source,
        expect![[r#"
        b0:
          r0:quad = params
          r4:pair = copy r0:pair
          r6:pair = copy r2:pair
          op r4:quad
          return
    "#]],
    );
}

#[test]
fn p4_p7_a_critical_edge_is_split_when_its_copy_would_do_harm() {
    let source = "
        b0:
          %a:w = op
          jump b1
        b1[frequency=8]:
          %i:w = phi b0: %a, b1: %next
          %next:w = op %i
          fork b1, b2
        b2:
          op %i
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          jump b1
        b1[frequency=8]:
          r1 = op r0
          fork b2, b3
        b2[frequency=7]:
          r0 = copy r1
          jump b1
        b3:
          op r0
          return
    "#]],
    );
}

#[test]
fn p7_a_harmless_copy_stands_before_the_branch() {
    let source = "
        b0:
          fork b1, b2
        b1[frequency=0.25]:
          %a:w = op
          jump b2
        b2:
          %x:w = phi b0: 7:w, b1: %a
          op %x
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = copy 7
          fork b1, b2
        b1[frequency=0.25]:
          r0 = op
          jump b2
        b2:
          op r0
          return
    "#]],
    );
}

#[test]
fn p8_a_register_is_read_before_it_is_written_and_constants_come_last() {
    let source = "
          %a:w$r0[fixed], %b:w$r1[fixed] = params
          %q:quad$r0[fixed] = build 5:w, %a, %b, undef:w
          op %q
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0, r1 = params
          r2 = copy r1
          r1 = copy r0
          r0 = copy 5
          op r0:quad
          return
    "#]],
    );
}

#[test]
fn p9_a_cycle_goes_through_a_spare_register() {
    let source = "
          %a:w$r0[fixed], %b:w$r1[fixed], %c:w$r2[fixed] = params
          op %a$r1[fixed], %b$r2[fixed], %c$r0[fixed]
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0, r1, r2 = params
          r3 = copy r2
          r2 = copy r1
          r1 = copy r0
          r0 = copy r3
          op r1, r2, r0
          return
    "#]],
    );
}

#[test]
fn p9_or_through_memory_if_there_is_none() {
    let source = "
          %a:w$r0[fixed], %b:w$r1[fixed] = params
          op %a$r1[fixed], %b$r0[fixed]
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0, r1 = params
          spill slot0, r1
          r1 = copy r0
          r0 = reload slot0
          op r1, r0
          return
    "#]],
    );
}

const SWAPPING_LOOP: &str = "
    b0:
      %x:w = op
      jump b1
    b1:
      %a:w = phi b0: %x, b1: %b
      %b:w = phi b0: 2:w, b1: %a
      %dead:w = phi b0: %x, b1: %dead
      %test:flag = op %a
      fork %test, b1, b2
    b2:
      return %b";

#[test]
fn p5_p6_isolated_phis_have_values_of_their_own_and_leave_the_test_by_its_branch() {
    let mut program = parse(SWAPPING_LOOP);
    PhiIsolator::default().run(&mut program.functions[0], &toy(4)).unwrap();
    expect![[r#"
        b0:
          %0 = op
          %1 = copy %0
          %2 = copy 2
          %3 = copy %0
          jump b1
        b1:
          %4 = phi b0: %1, b1: %10
          %5 = phi b0: %2, b1: %11
          %6 = phi b0: %3, b1: %12
          %7 = copy %4
          %8 = copy %5
          %9 = copy %6
          %10 = copy %8
          %11 = copy %7
          %12 = copy %9
          %13:flag = op %7
          fork %13, b1, b2
        b2:
          return %8
    "#]]
    .assert_eq(&body(&program));
}

#[test]
fn p10_a_phi_reads_on_the_edge_and_a_dead_one_keeps_nothing_alive() {
    let mut liveness = Liveness::default();
    liveness.compute(&parse(SWAPPING_LOOP).functions[0]).unwrap();
    let sets = |block| [liveness.live_in(block), liveness.live_out(block)].map(|set| set.iter().collect::<Vec<_>>());
    let all = [0, 1, 2].map(Block::from_u32).map(sets);
    expect!["[[[], [%0]], [[], [%1, %2]], [[%2], []]]"].assert_eq(&format!("{all:?}"));
}

#[test]
fn p10_a_value_that_is_live_on_entry_is_an_error() {
    let mut func = parse("%x:w = op\nreturn %x").functions.remove(0);
    func[Block::ENTRY].insts.remove(0);
    let error = Liveness::default().compute(&func).unwrap_err();
    assert_eq!(error.to_string(), "%0 is live into b0, where nothing defines it");
}

#[test]
fn hundreds_of_phis_rotate_through_registers_and_memory() {
    const COUNT: usize = 300;
    let phis: String = (0..COUNT).map(|n| format!("%v{n}:w = phi b0: {n}:w, b1: %v{}\n", (n + 1) % COUNT)).collect();
    let program = allocate(toy(8), &format!("b0:\njump b1\nb1:\n{phis}op %v0\nfork b1, b2\nb2:\nreturn %v1"));
    assert!(program.functions[0].size() < 5 * COUNT);
}
