//! Addresses, bounds and atomics in each memory.

use lanec_amdgpu_isa::Op::*;
use lanec_amdgpu_isa::{Instruction, Operand, Subtarget, scalar};

use crate::harness::*;

fn at(offset: i32, instruction: Instruction) -> Instruction {
    Instruction { offset, ..instruction }
}

#[track_caller]
fn assert_faults(target: Subtarget, body: &[Instruction], expected: &str) {
    let message = run(target, 1, body).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn each_memory_ends_where_it_should() {
    let lds = op(DsStoreB32, [], [OFFSET, v(0)]);
    let scratch = op(ScratchLoadB32, [v(1)], [OFFSET, NONE]);
    for (access, size, expected) in [
        (store(v(0)), 4 * BUFFER_WORDS as u32, "at offset 512 of args[0], which has 512 bytes"),
        (load(v(1)), 4 * BUFFER_WORDS as u32, "outside every buffer"),
        (lds, LDS_BYTES, "outside the 512 bytes of work-group memory"),
        (scratch, SCRATCH_BYTES, "outside the 16 bytes of private memory"),
    ] {
        run(GFX1100, 1, &[at(size as i32 - 4, access)]).unwrap();
        assert_faults(GFX1100, &[at(size as i32, access)], expected);
    }
    assert_faults(GFX1100, &[at(-4, load(v(1)))], "at offset -4 of args[0]");
    assert_faults(GFX1100, &[op(GlobalStoreB32, [], [OFFSET, v(0), s(0)])], "the arguments, which is read-only");
    assert_faults(GFX1100, &[op(SGetpcB64, [BUFFER], []), store(v(0))], "code or constants");
    assert_faults(GFX1100, &[at(2, op(SLoadB32, [s(8)], [BUFFER]))], "not 4-aligned");
    assert_faults(GFX1100, &[at(4, op(DsAddU64, [], [OFFSET, v(0)]))], "not 8-aligned");
}

#[test]
fn scratch_addresses_obey_their_generation() {
    let both = |vector, scalar| [mov(v(2), k(vector)), mov(s(8), k(scalar)), op(ScratchLoadU8, [v(1)], [v(2), s(8)])];
    run(GFX1100, 1, &both(1, 2)).unwrap();
    assert_faults(GFX1100, &both(2, 2), "(H19)");
    assert_faults(GFX1100, &both(0xffff_fffc, 8), "private memory");
    run(GFX1201, 1, &both(0xffff_fffc, 8)).unwrap();
}

#[test]
fn scratch_needs_its_base_on_gfx9() {
    let base = scalar::FLAT_SCRATCH;
    // The prologue has overwritten the initial value, so this one is as the dispatcher gives it.
    let set_up = [op(SAddU32, [s(base)], [k(0xffff_fc00), s(16)]), op(SAddcU32, [s(base + 1)], [k(0x7e00), k(0)])];
    let access = |offset| [mov(s(8), k(4)), at(offset, op(ScratchStoreB32, [], [NONE, v(0), s(8)]))];
    assert_faults(GFX900, &access(0), "flat_scratch");
    run(GFX900, 128, &[set_up, access(0)].concat()).unwrap();
    assert_faults(GFX900, &[set_up, access(-4)].concat(), "(H19)");
}

#[test]
fn flat_addresses_reach_lds_and_scratch() {
    for (aperture, low, read_back) in [
        (scalar::SHARED_BASE, OFFSET, op(DsLoadB32, [v(1)], [OFFSET])),
        (scalar::PRIVATE_BASE, k(8), at(8, op(ScratchLoadB32, [v(1)], [NONE, NONE]))),
    ] {
        let address = [op(SMovB64, [s(8)], [Operand::Scalar(aperture)]), mov(v(4), low), mov(v(5), s(9))];
        let body = [&address[..], &[op(FlatStoreB32, [], [v(4), v(0)]), read_back, immediate(SWaitcnt, 0)]].concat();
        assert!(lanes_of_v1(GFX1100, &body).into_iter().eq(0..32));
    }
}

#[test]
fn narrow_loads_extend_and_merge() {
    for (code, expected) in [
        (DsLoadU8, 0x0000_0081),
        (DsLoadI8, 0xffff_ff81),
        (DsLoadI16, 0xffff_8281),
        (DsLoadI8D16, 0x1111_ff81),
        (DsLoadU8D16Hi, 0x0081_1111),
    ] {
        let fill = [mov(v(1), k(0x1111_1111)), mov(v(2), k(0x8281_0000)), op(DsStoreB16D16Hi, [], [OFFSET, v(2)])];
        let body = [&fill[..], &[op(code, [v(1)], [OFFSET]), immediate(SWaitcnt, 0)]].concat();
        assert_eq!(lanes_of_v1(GFX1100, &body)[0], expected, "{code:?}");
    }
}

#[test]
fn atomics_update_and_return() {
    let (one, two, three) = (1f32.to_bits(), 2f32.to_bits(), 3f32.to_bits());
    for (target, code, old, data, new) in [
        (GFX1100, DsIncRtnU32, 5, [5, 0], 0),
        (GFX1100, DsDecRtnU32, 0, [9, 0], 9),
        (GFX1100, DsRsubRtnU32, 2, [9, 0], 7),
        (GFX1100, DsMinRtnI32, 2, [u32::MAX, 0], u32::MAX),
        (GFX1100, DsMskorRtnB32, 0xff, [0x0f, 0x100], 0x1f0),
        (GFX1100, DsCmpstoreRtnB32, 5, [7, 5], 7),
        (GFX900, DsCmpstRtnB32, 5, [5, 7], 7),
        (GFX1100, DsAddRtnF32, one, [two, 0], three),
        (GFX1100, DsMaxRtnF32, f32::NAN.to_bits(), [two, 0], two),
        (GFX1201, DsPkAddRtnF16, 0x3c00_4000, [0x3c00_3c00, 0], 0x4000_4200),
        (GFX1201, DsPkAddRtnBf16, 0x3f80_4000, [0x3f80_3f80, 0], 0x4000_4040),
        (GFX1201, DsCondSubRtnU32, 2, [3, 0], 2),
        (GFX1201, DsSubClampRtnU32, 2, [3, 0], 0),
    ] {
        let sources = [OFFSET, v(3), v(4)];
        let body = [
            mov(v(2), k(old.into())),
            mov(v(3), k(data[0].into())),
            mov(v(4), k(data[1].into())),
            op(DsStoreB32, [], [OFFSET, v(2)]),
            Instruction::new(code, &[v(5)], &sources[..code.sources().len()]),
            op(DsLoadB32, [v(6)], [OFFSET]),
            wait_lgkm(target, SWaitDscnt, 0),
            op(GlobalStoreB64, [], [OFFSET, v(5), BUFFER]),
        ];
        assert_eq!(words(&run(target, 1, &body).unwrap())[..2], [old, new], "{code:?}");
    }
}

#[test]
fn what_was_never_written_is_not_zero() {
    let fresh_lds = [op(DsLoadB32, [v(1)], [OFFSET]), immediate(SWaitcnt, 0)];
    let fresh_scratch = [op(ScratchLoadB32, [v(1)], [NONE, NONE]), immediate(SWaitcnt, 0)];
    for body in [&[][..], &[mov(v(1), s(30))], &fresh_lds, &fresh_scratch] {
        assert_eq!(lanes_of_v1(GFX1100, body), [0xffba_dbad; 32]);
    }
}
