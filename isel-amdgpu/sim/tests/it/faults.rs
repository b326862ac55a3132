//! Each rule faults where it is broken, and not where the code is mended.

use lanec_amdgpu_isa::Op::*;
use lanec_amdgpu_isa::{Controls, Instruction, Modifiers, Shuffle, Subtarget, Variant};

use crate::harness::*;

/// `before` then `after` must fault with a message that holds `expected`, and run with `remedy` between them.
#[track_caller]
fn check(target: Subtarget, expected: &str, before: &[Instruction], remedy: &[Instruction], after: &[Instruction]) {
    let items = 2 * target.wave.lanes();
    let message = run(target, items, &[before, after].concat()).expect_err("no fault").to_string();
    assert!(message.contains(expected), "{target:?}: {message}");
    if let Err(error) = run(target, items, &[before, remedy, after].concat()) {
        panic!("{target:?}, mended: {error}");
    }
}

fn depctr(fields: u64) -> Instruction {
    immediate(SWaitcntDepctr, fields)
}

fn filler() -> Instruction {
    mov(v(20), k(0))
}

#[test]
fn a_fault_names_its_place() {
    let error = run(GFX1100, 32, &[load(v(1)), mov(v(2), v(1))]).unwrap_err();
    let expected = "at 0x118 `v_mov_b32_e32 v2, v1`, wave 0 of group [0, 0, 0]: \
                    v1 is read before the wait for its load at 0x110";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn loads_need_their_waits() {
    for target in ALL {
        let two_loads = [load(v(1)), load(v(2)), wait_loads(target, 1), mov(v(3), v(1))];
        check(target, "v2 is read", &two_loads, &[wait_loads(target, 0)], &[mov(v(3), v(2))]);
        check(target, "v2 is overwritten", &two_loads, &[wait_loads(target, 0)], &[mov(v(2), k(0))]);

        let lds = [op(DsLoadB32, [v(1)], [OFFSET]), wait_loads(target, 0)];
        check(target, "v1 is read", &lds, &[wait_lgkm(target, SWaitDscnt, 0)], &[mov(v(3), v(1))]);

        let scalar = |to| op(SLoadB32, [s(to)], [BUFFER]);
        let unordered = [scalar(8), scalar(9), wait_lgkm(target, SWaitKmcnt, 1)];
        check(target, "s8 is read", &unordered, &[wait_lgkm(target, SWaitKmcnt, 0)], &[mov(s(10), s(8))]);

        let flat = [mov(v(4), s(2)), mov(v(5), s(3)), op(FlatLoadB32, [v(1)], [v(4)]), wait_loads(target, 0)];
        check(target, "v1 is read", &flat, &[wait_lgkm(target, SWaitDscnt, 0)], &[mov(v(3), v(1))]);
    }
}

#[test]
fn a_wait_is_needed_over_a_back_edge() {
    let body = |wait: Instruction| {
        let back = immediate(SCbranchScc1, -7i16 as u16 as u64);
        let count = [op(SAddU32, [s(8)], [s(8), k(1)]), op(SCmpLtU32, [], [s(8), k(2)])];
        run(GFX1100, 32, &[&[mov(s(8), k(0)), wait, mov(v(2), v(1)), load(v(1))][..], &count, &[back]].concat())
    };
    assert!(body(nop(0)).unwrap_err().to_string().contains("v1 is read"));
    body(wait_loads(GFX1100, 0)).unwrap();
}

#[test]
fn what_may_share_a_pending_target_depends_on_the_generation() {
    run(GFX1100, 32, &[load(v(1)), load(v(1))]).unwrap();
    check(GFX1201, "v1 is overwritten", &[load(v(1))], &[wait_loads(GFX1201, 0)], &[load(v(1))]);
    let from_lds = [op(DsLoadB32, [v(1)], [OFFSET])];
    check(GFX1100, "v1 is overwritten", &[load(v(1))], &[wait_loads(GFX1100, 0)], &from_lds);

    let (one_lane, another) = ([mov(EXEC, k(1)), load(v(1))], [mov(EXEC, k(2)), mov(v(1), k(0))]);
    run(GFX1030, 32, &[one_lane, another].concat()).unwrap();
    check(GFX1100, "v1 is overwritten", &one_lane, &[wait_loads(GFX1100, 0)], &another);
}

#[test]
fn barriers_need_release_and_acquire() {
    let barrier = op(SBarrier, [], []);
    let other_wave = op(VXorB32, [OFFSET], [k(128), OFFSET]);
    let to_lds = [op(DsStoreB32, [], [OFFSET, v(0)])];
    let from_lds = [other_wave, op(DsLoadB32, [v(1)], [OFFSET])];
    let with_barrier = |target| [&[barrier][..], &from_lds, &[wait_lgkm(target, SWaitDscnt, 0)]].concat();
    check(GFX1100, "without waiting", &to_lds, &[wait_lgkm(GFX1100, SWaitDscnt, 0)], &with_barrier(GFX1100));
    check(GFX900, "all counters", &to_lds, &[wait_lgkm(GFX900, SWaitDscnt, 0)], &with_barrier(GFX900));
    let split =
        [&[op(SBarrierSignal, [], [k(u32::MAX.into())]), immediate(SBarrierWait, 0xffff)][..], &from_lds].concat();
    check(GFX1201, "without waiting", &to_lds, &[immediate(SWaitDscnt, 0)], &split);

    let (release, acquire) = (op(SWaitcntVscnt, [], [NONE, k(0)]), op(BufferGl0Inv, [], []));
    check(GFX1100, "without waiting", &[store(v(0))], &[release], &[barrier, acquire, other_wave, load(v(1))]);
    check(GFX1100, "not invalidated", &[store(v(0)), release, barrier], &[acquire], &[other_wave, load(v(1))]);
}

#[test]
fn scalar_loads_do_not_see_stores() {
    let scalar_load = |offset| Instruction { offset, ..op(SLoadB32, [s(8)], [BUFFER]) };
    assert!(run(GFX1100, 1, &[store(v(0)), scalar_load(0)]).unwrap_err().to_string().contains("(H5)"));
    run(GFX1100, 1, &[store(v(0)), scalar_load(4)]).unwrap();
}

#[test]
fn gfx9_wait_states() {
    let read_first = |to, from| op(VReadfirstlaneB32, [to], [from]);
    let check = |expected, before: &[Instruction], wait_states: u64, after: Instruction| {
        let too_few = if wait_states > 1 { vec![nop(wait_states - 2)] } else { Vec::new() };
        check(GFX900, expected, &[before, &too_few].concat(), &[nop(0)], &[after]);
    };
    check("vector memory needs 5", &[mov(v(1), s(2)), read_first(s(2), v(1))], 5, load(v(2)));
    check("lane select", &[read_first(s(8), v(0))], 4, op(VReadlaneB32, [s(9)], [v(0), s(8)]));
    check("v_div_fmas", &[op(VCmpEqU32, [VCC], [k(0), v(0)])], 4, op(VDivFmasF32, [v(1)], [v(0), v(0), v(0)]));

    let controls = Controls { variant: Variant::shuffle(Shuffle::RowMirror), ..Controls::NONE };
    let dpp = Instruction { controls, ..mov(v(2), v(1)) };
    check("(H7)", &[mov(v(1), k(0))], 2, dpp);
    check("(H7)", &[op(VCmpxEqU32, [VCC], [k(0), v(0)])], 5, dpp);

    check("over 64 bits", &[op(GlobalStoreB96, [], [v(0), v(4), BUFFER])], 1, mov(v(6), k(0)));
    check("write of m0", &[mov(M0, k(0))], 1, op(SMovrelsB32, [s(8)], [s(9)]));
    check("s_setreg", &[op(SSetregImm32B32, [], [k(1), k(0)])], 2, op(SGetregB32, [s(8)], [k(1)]));
    self::check(GFX900, "half of vcc", &[mov(VCC, k(0))], &[op(SMovB64, [VCC], [VCC])], &[immediate(SCbranchVccz, 0)]);
}

#[test]
fn gfx9_clauses_are_replayed() {
    check(GFX900, "(H9)", &[load(v(1))], &[nop(0)], &[load(OFFSET)]);
    check(GFX900, "(H9)", &[load(v(1))], &[nop(0)], &[store(v(0))]);
    check(GFX900, "(H9)", &[op(SLoadB32, [s(8)], [BUFFER])], &[nop(0)], &[op(SLoadB32, [s(2)], [s(0)])]);
}

#[test]
fn gfx10_float_atomics_delay_the_denormal_mode() {
    let atomic = [op(GlobalAtomicMaxF32, [NONE], [OFFSET, v(0), BUFFER]), nop(1)];
    for remedy in [nop(0), filler(), wait_loads(GFX1030, 0)] {
        check(GFX1030, "(H10)", &atomic, &[remedy], &[immediate(SDenormMode, 0)]);
    }
}

#[test]
fn gfx11_transcendental_results() {
    let (rcp, reader) = (|to| op(VRcpF32, [v(to)], [v(0)]), [mov(v(2), v(1))]);
    check(GFX1100, "(H11)", &[rcp(1)], &[depctr(0x0fff)], &reader);
    check(GFX1100, "(H11)", &[&[rcp(1)][..], &[filler(); 5]].concat(), &[filler()], &reader);
    check(GFX1100, "(H11)", &[rcp(1), rcp(3)], &[rcp(4)], &reader);
    run(GFX1201, 32, &[rcp(1), reader[0]]).unwrap();

    let mut high_half = op(VMovB16, [v(2)], [v(1)]);
    high_half.modifiers[0] = Modifiers::HIGH;
    let low_half = [op(VRcpF16, [v(1)], [v(0)]), high_half];
    check(GFX1100, "(H11)", &low_half, &[depctr(0x0fff)], &[op(VMovB16, [v(2)], [v(1)])]);
}

#[test]
fn gfx11_wave64_forwarding() {
    let straddle = [mov(v(1), k(0)), op(SMovB64, [EXEC], [k(1)]), mov(v(2), k(0))];
    check(GFX1100_WAVE64, "either side", &straddle, &[depctr(0x0fff)], &[op(VOrB32, [v(3)], [v(1), v(2)])]);
    let mask = [op(VCndmaskB32, [v(1)], [v(0), v(0), s(8)]), op(SMovB64, [s(8)], [k(0)])];
    check(GFX1100_WAVE64, "0xfffe", &mask, &[depctr(0xfffe)], &[mov(s(10), s(8))]);
}

#[test]
fn gfx12_sgpr_reuse() {
    let (read, rewrite) = (mov(v(1), s(8)), mov(s(9), k(0)));
    check(GFX1201, "0xfffe", &[read, rewrite], &[depctr(0xfffe)], &[mov(s(10), s(9))]);
    check(GFX1201, "0xfffe", &[read, rewrite, depctr(0xfffe), rewrite], &[depctr(0xfffe)], &[mov(v(1), s(9))]);
    let ten_more = [&[read, rewrite][..], &[mov(s(20), k(0)); 10]].concat();
    check(GFX1201, "0xfffe", &ten_more, &[mov(s(20), k(0))], &[mov(v(1), s(9))]);
    for (mask, fields) in [(s(8), 0xf1ff), (VCC, 0xfffd)] {
        let select = op(VCndmaskB32, [v(1)], [v(0), v(0), mask]);
        check(GFX1201, "0xf1ff", &[select, op(VCmpEqU32, [mask], [k(0), v(0)])], &[depctr(fields)], &[select]);
    }
}

#[test]
fn small_hazards_from_gfx11() {
    for target in [GFX1100, GFX1201] {
        let narrow = [op(VCmpxEqU32, [NONE], [k(0), v(0)]), op(VNop, [], [])];
        check(target, "v_permlane", &narrow, &[filler()], &[op(VPermlane16B32, [v(1)], [v(0), k(0), k(0)])]);

        let free = immediate(SSendmsg, 3);
        check(target, "`s_nop` before", &[], &[nop(0)], &[free]);
        let wait = if target == GFX1201 { immediate(SWaitStorecnt, 0) } else { op(SWaitcntVscnt, [], [NONE, k(0)]) };
        check(target, "scratch store", &[op(ScratchStoreB32, [], [NONE, v(0), NONE])], &[wait], &[nop(0), free]);

        let product = |to, factor| op(VWmmaF3216x16x16F16, [v(to)], [v(factor), v(0), k(0)]);
        check(target, "WMMA", &[product(8, 0)], &[op(VNop, [], [])], &[product(16, 8)]);
    }
    let mad = |to| run(GFX1100, 32, &[op(VMadU64U32, [v(to), NONE], [v(2), v(0), k(0)])]);
    assert!(mad(1).unwrap_err().to_string().contains("overlap") && mad(3).is_ok());
}

#[test]
fn registers_must_be_in_the_descriptor() {
    let fault = |target, instruction| run(target, 32, &[instruction]).unwrap_err().to_string();
    assert!(fault(GFX1100, mov(v(32), k(0))).contains("v32 is beyond the 32 registers"));
    assert!(fault(GFX1201, op(DsLoadB64, [v(31)], [v(0)])).contains("v32 is beyond"));
    assert!(fault(GFX900, mov(s(36), k(0))).contains("s36 is beyond the 36 registers"));
    run(GFX900, 32, &[mov(s(35), k(0)), mov(v(31), k(0))]).unwrap();
    check(GFX1100, "v33 is beyond", &[mov(M0, k(32))], &[mov(M0, k(30))], &[op(VMovreldB32, [v(1)], [k(0)])]);
}

/// The encoder refuses these, so each is a legal instruction with one field changed.
#[test]
fn illegal_operands() {
    let check = |target, mut words: Vec<u32>, word: usize, change: u32, expected: &str| {
        run_words(target, 32, &words, &Default::default()).unwrap();
        words[word] = words[word].wrapping_add(change);
        let message = run_words(target, 32, &words, &Default::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    };
    check(GFX900, encode(GFX900, &[op(VAdd3U32, [v(1)], [s(8), s(8), v(0)])]), 1, 1, "(H15)");
    check(GFX1100, encode(GFX1100, &[op(VAdd3U32, [v(1)], [s(8), s(8), s(10)])]), 1, 1, "(H15)");
    // The code of `v0` is one above that of a literal, which the `s_nop` then stands for.
    check(GFX900, encode(GFX900, &[op(VAdd3U32, [v(1)], [v(0), v(0), v(0)]), nop(0)]), 1, u32::MAX, "(H16)");
    check(GFX1100, encode(GFX1100, &[op(SMovB64, [s(8)], [s(10)])]), 0, 1, "(H18)");
    let pair = mov(v(2), v(4)).encode_pair(&mov(v(3), v(9)), GFX1100).unwrap();
    check(GFX1100, pair.to_vec(), 0, 1, "(H30)");
}

#[test]
fn kernels_that_go_astray_are_stopped() {
    let fault = |body: &[Instruction]| run(GFX1100, 32, body).unwrap_err().to_string();
    assert!(fault(&[immediate(SBranch, 0xffff)]).contains("did not end within 10000 steps"));
    assert!(fault(&[immediate(SBranch, 1)]).contains("padding"));
    assert!(fault(&[immediate(SBranch, 100)]).contains("(H24)"));
    assert!(fault(&[op(SSetpcB64, [], [BUFFER])]).contains("left the object's code"));
    assert!(fault(&[immediate(STrap, 2)]).contains("trapped with code 2"));
    let unknown = run_words(GFX1100, 32, &[u32::MAX], &Default::default());
    assert!(unknown.unwrap_err().to_string().contains("unknown encoding"));
}
