//! Operations across lanes, on the lane numbers in `v0`.

use lanec_amdgpu_isa::Op::*;
use lanec_amdgpu_isa::{Controls, Instruction, Shuffle, Subtarget, Variant};

use crate::harness::*;

const OLD: u32 = 99;

#[track_caller]
fn check(target: Subtarget, body: &[Instruction], expected: impl Fn(u32) -> u32) {
    let lanes = lanes_of_v1(target, &[&[mov(v(1), k(OLD.into()))], body].concat());
    assert_eq!(lanes, (0..target.wave.lanes()).map(expected).collect::<Vec<_>>());
}

fn dpp(variant: Variant) -> Instruction {
    Instruction { controls: Controls { variant, ..Controls::NONE }, ..mov(v(1), v(0)) }
}

#[test]
fn dpp_shuffles_and_masks() {
    let masked = |shuffle, row_mask, bank_mask| {
        dpp(Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control: false, fetch_inactive: false })
    };
    check(GFX1100, &[dpp(Variant::shuffle(Shuffle::RowShiftRight(2)))], |i| if i % 16 < 2 { 0 } else { i - 2 });
    check(GFX1100, &[masked(Shuffle::RowShiftLeft(1), 15, 15)], |i| if i % 16 == 15 { OLD } else { i + 1 });
    check(GFX1100, &[masked(Shuffle::RowXor(3), 2, 1)], |i| if (16..20).contains(&i) { i ^ 3 } else { OLD });
    check(GFX900, &[masked(Shuffle::Broadcast15, 0xa, 15)], |i| if i & 16 != 0 { (i & !15) - 1 } else { OLD });
    check(GFX900, &[dpp(Variant::shuffle(Shuffle::WaveRotateRight))], |i| (i + 63) % 64);
    check(GFX1030, &[dpp(Variant::Dpp8 { lanes: 0o0123_4567, fetch_inactive: false })], |i| i ^ 7);

    let odd_lanes = [mov(EXEC, k(0xaaaa_aaaa)), masked(Shuffle::RowXor(1), 15, 15), mov(EXEC, k(u32::MAX.into()))];
    check(GFX1100, &odd_lanes, |_| OLD);
}

#[test]
fn permutes() {
    let identity = [mov(s(8), k(0x7654_3210)), mov(s(9), k(0xfedc_ba98))];
    check(GFX1100, &[&identity[..], &[op(VPermlanex16B32, [v(1)], [v(0), s(8), s(9)])]].concat(), |i| i ^ 16);
    check(GFX1100, &[op(VPermlane16B32, [v(1)], [v(0), k(3), k(0)])], |i| if i % 16 == 0 { i + 3 } else { i & 16 });
    check(GFX1100_WAVE64, &[op(VPermlane64B32, [v(1)], [v(0)])], |i| i ^ 32);

    let wait = immediate(SWaitcnt, 0);
    let next = |code| [Instruction { offset: 4, ..op(code, [v(1)], [OFFSET, v(0)]) }, wait];
    check(GFX900, &next(DsBpermuteB32), |i| (i + 1) % 64);
    check(GFX1100_WAVE64, &next(DsBpermuteB32), |i| i & 32 | ((i + 1) % 32));
    check(GFX1100, &next(DsPermuteB32), |i| (i + 31) % 32);
    check(GFX900, &[Instruction { offset: 0x401f, ..op(DsSwizzleB32, [v(1)], [v(0)]) }, wait], |i| i ^ 16);
}

#[test]
fn lane_reads_and_writes_ignore_exec() {
    let body = [
        mov(EXEC, k(0)),
        op(VReadlaneB32, [s(8)], [v(0), k(7)]),
        op(VWritelaneB32, [v(1)], [s(8), k(3)]),
        mov(EXEC, k(u32::MAX.into())),
    ];
    check(GFX1100, &body, |i| if i == 3 { 7 } else { OLD });
}

#[test]
fn a_compare_gives_zero_in_inactive_lanes() {
    let all = k(u32::MAX.into());
    check(GFX1100, &[mov(EXEC, k(6)), op(VCmpGeU32, [VCC], [v(0), v(0)]), mov(EXEC, all), mov(v(1), VCC)], |_| 6);
}

#[test]
fn calls_return() {
    let skip = immediate(SBranch, 2);
    check(GFX1100, &[op(SCallB64, [s(8)], [k(1)]), skip, mov(v(1), v(0)), op(SSetpcB64, [], [s(8)])], |i| i);
}

/// Every element of row `i` of the left factor is `i`, and of the right factor 1; so the sum's row `i` is `16 i`.
#[test]
fn matrix_rows_lie_where_each_generation_puts_them() {
    let factors = [op(VAndB32, [v(9)], [k(15), v(0)]), op(VMulLoU32, [v(9)], [k(0x0101_0101), v(9)])];
    let copies = (0..4).flat_map(|index| [mov(v(12 + index), v(9)), mov(v(16 + index), k(0x0101_0101))]);
    let product = op(VWmmaI3216x16x16Iu8, [v(0)], [v(12), v(16), k(5)]);
    let body: Vec<_> = factors.into_iter().chain(copies).chain([product]).collect();
    check(GFX1100, &body, |i| 16 * (2 + i / 16) + 5);
    check(GFX1100_WAVE64, &body, |i| 16 * (4 + i / 16) + 5);
    check(GFX1201, &body, |i| 16 * (1 + i / 16 * 8) + 5);
}
