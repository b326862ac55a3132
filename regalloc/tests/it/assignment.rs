//! Assignment, rule by rule.

use crate::toy::{Toy, lowers, toy};
use expect_test::expect;

#[test]
fn r1_r3_a_result_takes_the_register_of_a_dying_source() {
    let source = "
          %a:w = op
          %b:w = op
          %c:w = op %a, %b
          %unused:w = op
          op %c
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          r1 = op
          r0 = op r0, r1
          r1 = op
          op r0
          return
    "#]],
    );
}

#[test]
fn r2_lanes_reuse_a_register_that_only_the_other_arm_needs() {
    let source = "
        b0[logical=b1 logical=b2]:
          %x:lane = op
          close
          fork b1, b2
        b1[logical=b3]:
          open
          %y:lane = op
          op %y
          close
          fork b2
        b2[logical=b3]:
          open
          op %x
          close
          fork b3
        b3:
          open
          return";
    lowers(
        toy(1),
        source,
        expect![[r#"
        b0[logical=b1 logical=b2]:
          v0:lane = op
          close
          fork b1, b2
        b1[logical=b3]:
          open
          v0:lane = op
          op v0:lane
          close
          fork b2
        b2[logical=b3]:
          open
          op v0:lane
          close
          fork b3
        b3:
          open
          return
    "#]],
    );
}

#[test]
fn r2_copies_of_lanes_stand_where_those_lanes_are_active() {
    let source = "
        b0[logical=b1 logical=b2]:
          close
          fork b1, b2
        b1[logical=b3]:
          open
          close
          fork b2
        b2[logical=b3]:
          open
          close
          fork b3
        b3:
          %x:lane = phi b1: 1:lane, b2: 2:lane
          open
          op %x
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0[logical=b1 logical=b2]:
          close
          fork b1, b2
        b1[logical=b3]:
          open
          v0:lane = copy 1:lane
          close
          fork b2
        b2[logical=b3]:
          open
          v0:lane = copy 2:lane
          close
          fork b3
        b3:
          open
          op v0:lane
          return
    "#]],
    );
}

#[test]
fn r3_early_results_and_late_sources_overlap_nothing() {
    let source = "
          %a:w = op
          %b:w[early] = op %a
          %c:w = op %b[late]
          op %c
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = op
          r1 = op r0
          r0 = op r1
          op r0
          return
    "#]],
    );
}

#[test]
fn r4_a_loop_variable_keeps_one_register() {
    let source = "
        b0:
          %first:w = op
          %other:w = op
          jump b1
        b1[frequency=8]:
          %i:w = phi b0: %other, b1: %next
          %t:w = op %i, %first
          %u:w = copy %t
          %next:w = op %u
          fork b1, b2
        b2:
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r1 = op
          r0 = op
          jump b1
        b1[frequency=8]:
          r0 = op r0, r1
          r0 = op r0
          fork b1, b2
        b2:
          return
    "#]],
    );
}

#[test]
fn r4_the_busier_of_two_rival_copies_is_free() {
    let source = "
        b0:
          %a:w = op
          jump b1
        b1[frequency=8]:
          %i:w = phi b0: %a, b1: %next
          %next:w = op %i
          fork b1, b2
        b2:
          op %a
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r1 = op
          r0 = copy r1
          jump b1
        b1[frequency=8]:
          r0 = op r0
          fork b1, b2
        b2:
          op r1
          return
    "#]],
    );
}

#[test]
fn r5_r10_the_parts_of_a_tuple_are_born_in_place() {
    let source = "
          %d:w = op
          %other:w = op
          %a:w = op
          %bc:pair = op
          %q:quad = build %bc, %a, %d
          op %q, %other
          return";
    lowers(
        toy(8),
        source,
        expect![[r#"
        b0:
          r3 = op
          r4 = op
          r2 = op
          r0:pair = op
          op r0:quad, r4
          return
    "#]],
    );
}

#[test]
fn r6_small_values_leave_aligned_gaps_to_tuples() {
    let source = "
          %a:w = op
          %b:w = op
          %q:quad = op
          op %a, %b, %q
          return";
    lowers(
        toy(6),
        source,
        expect![[r#"
        b0:
          r4 = op
          r5 = op
          r0:quad = op
          op r4, r5, r0:quad
          return
    "#]],
    );
}

#[test]
fn r7_r8_r12_a_tuple_pushes_small_values_aside() {
    let source = "
          %a:w$r0[fixed], %b:w$r2[fixed] = params
          %p:pair = op
          op %p
          op %a, %b
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0, r2 = params
          r3 = copy r0
          r0:pair = op
          op r0:pair
          op r3, r2
          return
    "#]],
    );
}

#[test]
fn r9_a_frugal_target_moves_values_to_stay_at_the_demand() {
    let source = "
          %a:w$r0[fixed], %b:w$r2[fixed] = params
          %p:pair = op
          op %p
          op %a, %b
          return";
    lowers(
        Toy { is_frugal: true, ..toy(8) },
        source,
        expect![[r#"
        b0:
          r0, r2 = params
          r3 = copy r0
          r0:pair = op
          op r0:pair
          op r3, r2
          return
    "#]],
    );
}

#[test]
fn r9_others_take_more_registers_instead() {
    let source = "
          %a:w$r0[fixed], %b:w$r2[fixed] = params
          %p:pair = op
          op %p
          op %a, %b
          return";
    lowers(
        toy(8),
        source,
        expect![[r#"
        b0:
          r0, r2 = params
          r4:pair = op
          op r4:pair
          op r0, r2
          return
    "#]],
    );
}

#[test]
fn r9_values_that_alignment_keeps_out_are_spilled() {
    let source = "
          %a:pair$r2[fixed] = params
          %b:pair = op
          call[writes clobber=$r1.1 clobber=$r4.1] ()
          op %a
          op %b
          return";
    lowers(
        toy(6),
        source,
        expect![[r#"
        b0:
          r2:pair = params
          r0:pair = op
          spill slot0:pair, r0:pair
          call[writes clobber=r1.1 clobber=r4.1] ()
          op r2:pair
          r0:pair = reload slot0:pair
          op r0:pair
          return
    "#]],
    );
}

#[test]
fn r10_a_source_that_lives_on_shares_with_its_tuple() {
    let source = "
          %a:w = op
          %b:w = op
          %p:pair = build %a, %b
          op %p
          op %a, %b
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = op
          r1 = op
          op r0:pair
          op r0, r1
          return
    "#]],
    );
}

#[test]
fn r11_a_split_costs_nothing() {
    let source = "
          %q:quad = op
          %a:pair, %b:w, %c:w = split %q
          op %c, %a
          op %q, %b
          return";
    lowers(
        toy(8),
        source,
        expect![[r#"
        b0:
          r0:quad = op
          op r3, r0:pair
          op r0:quad, r2
          return
    "#]],
    );
}

#[test]
fn r11_a_tuple_frees_each_part_after_its_last_use() {
    let source = "
          %q:quad = op
          %a:w = op %q:w[part=0]
          %b:w = op %a, %q:w[part=1]
          op %b, %q:pair[part=2]
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0:quad = op
          r0 = op r0
          r0 = op r0, r1
          op r0, r2:pair
          return
    "#]],
    );
}

#[test]
fn r13_sources_are_brought_to_fixed_registers_and_narrow_classes() {
    let source = "
          %a:w$r2[fixed], %b:w$r3[fixed] = params
          op %a$r1[fixed], %a$r0[fixed]
          op %b:low
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r2, r3 = params
          r0 = copy r2
          r1 = copy r2
          op r1, r0
          r0 = copy r3
          op r0:low
          return
    "#]],
    );
}

#[test]
fn r14_a_tied_source_that_lives_on_is_copied() {
    let source = "
          %a:w = op
          %b:w[tied=0] = op %a
          %c:w[tied=0] = op %b
          op %a, %c
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r1 = op
          r0 = copy r1
          r0 = op r0
          r0 = op r0
          op r1, r0
          return
    "#]],
    );
}

#[test]
fn r14_a_fixed_result_moves_the_occupant() {
    let source = "
          %a:w$r0[fixed] = params
          %b:w$r0[fixed] = op
          op %a, %b
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = params
          r1 = copy r0
          r0 = op
          op r1, r0
          return
    "#]],
    );
}

#[test]
fn r14_what_lives_across_a_call_is_born_out_of_its_way() {
    let source = "
          %kept:w = op
          %argument:w = op
          call[writes clobber=$r0.2] () %argument$r1[fixed]
          op %kept
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r2 = op
          r1 = op
          call[writes clobber=r0.2] () r1
          op r2
          return
    "#]],
    );
}

#[test]
fn r14_a_parameter_moves_only_on_the_path_that_calls() {
    let source = "
        b0:
          %a:w$r0[fixed] = params
          fork b1, b2
        b1:
          return %a$r0[fixed]
        b2:
          call[writes clobber=$r0.2] ()
          op %a
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = params
          fork b1, b2
        b1:
          return r0
        b2:
          r2 = copy r0
          call[writes clobber=r0.2] ()
          op r2
          return
    "#]],
    );
}

#[test]
fn r15_a_result_prefers_its_accumulator() {
    let source = "
          %a:w = op
          %b:w = op
          %sum:w = op
          %next:w = mad %a, %b, %sum
          op %next
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = op
          r1 = op
          r2 = op
          r2 = mad r0, r1, r2
          op r2
          return
    "#]],
    );
}

#[test]
fn r16_a_hint_goes_to_the_shorter_life() {
    let source = "
          %long:w$r3[hint] = op
          %short:w$r3[hint] = op
          op %short
          op %long
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          r0 = op
          r3 = op
          op r3
          op r0
          return
    "#]],
    );
}

#[test]
fn r21_bytes_and_halves_share_a_word() {
    let source = "
          %a:byte = op
          %h:half = op
          %b:byte = op
          op %a, %h, %b
          return";
    lowers(
        toy(4),
        source,
        expect![[r#"
        b0:
          y2:byte = op
          y0:half = op
          y3:byte = op
          op y2:byte, y0:half, y3:byte
          return
    "#]],
    );
}

#[test]
fn a_bundle_reads_before_it_writes() {
    let source = "
          %a:w = op
          %b:w = op
          %c:w = op[joins_next] %a
          %d:w = op %b
          op %c, %d
          return";
    lowers(
        toy(2),
        source,
        expect![[r#"
        b0:
          r0 = op
          r1 = op
          r0 = op[joins_next] r0
          r1 = op r1
          op r0, r1
          return
    "#]],
    );
}
