//! What each late pass makes of small functions.

use expect_test::{Expect, expect};
use lanec_amdgpu_isa::{Processor, Subtarget, WaveSize};
use lanec_ir::{Function, Result};

use super::*;
use crate::emit::{Emitter, disassemble, link};

const GFX900: Subtarget = Subtarget::new(Processor::Gfx900);
const GFX1030: Subtarget = Subtarget::new(Processor::Gfx1030);
const GFX1100: Subtarget = Subtarget::new(Processor::Gfx1100);
const GFX1201: Subtarget = Subtarget::new(Processor::Gfx1201);
const GFX1100_WAVE64: Subtarget = Subtarget { wave: WaveSize::Wave64, ..GFX1100 };

type Pass = fn(&mut Function) -> Result<()>;
const SHRINK: Pass = |func| Shrinker::default().run(func);
const DUAL: Pass = |func| DualIssue::default().run(func);
const WAITS: Pass = |func| Waits::default().run(func);
const HAZARDS: Pass = |func| Hazards::default().run(func);
const HINTS: Pass = |func| Clauses::default().run(func).and_then(|()| Delays::default().run(func));

fn check(pass: Pass, targets: &[Subtarget], body: &str, expected: Expect) {
    let listing = |&target: &Subtarget| {
        let mut program = testing::kernel(body, target);
        pass(&mut program.functions[0]).unwrap();
        let code = Emitter::default().run(&program.functions[0]).unwrap();
        let text = disassemble(&link(&program.module, target, &[code]).unwrap()).unwrap();
        text.replacen('k', target.processor.name(), 1).replace('\t', "  ")
    };
    expected.assert_eq(&targets.iter().map(listing).collect::<String>());
}

#[test]
fn waits_leave_later_loads_in_flight() {
    let body = ":
        v1 = global_load_b32 v0, s0.2
        v2 = global_load_b32 v0, s0.2
        global_store_b32 v0, v0, s0.2
        v3 = ds_load_b32 v0
        s2 = s_load_b32 s0.2, _
        v4 = ds_load_b32 v0
        v1 = v_add_f32 v1, v3
        v2 = global_load_b32 v0, s0.2
        v1 = v_add_f32 s2, v1
        v1 = v_add_f32 v4, v1
        s_endpgm";
    check(
        WAITS,
        &[GFX900, GFX1100, GFX1201],
        body,
        expect![[r#"
            gfx900:
              global_load_dword v1, v0, s[0:1]
              global_load_dword v2, v0, s[0:1]
              global_store_dword v0, v0, s[0:1]
              ds_read_b32 v3, v0
              s_load_dword s2, s[0:1], 0x0
              ds_read_b32 v4, v0
              s_waitcnt vmcnt(1) lgkmcnt(1)
              v_add_f32_e32 v1, v1, v3
              global_load_dword v2, v0, s[0:1]
              s_waitcnt lgkmcnt(0)
              v_add_f32_e32 v1, s2, v1
              v_add_f32_e32 v1, v4, v1
              s_endpgm
            gfx1100:
              global_load_b32 v1, v0, s[0:1]
              global_load_b32 v2, v0, s[0:1]
              global_store_b32 v0, v0, s[0:1]
              ds_load_b32 v3, v0
              s_load_b32 s2, s[0:1], 0x0
              ds_load_b32 v4, v0
              s_waitcnt vmcnt(0) lgkmcnt(1)
              v_add_f32_e32 v1, v1, v3
              global_load_b32 v2, v0, s[0:1]
              s_waitcnt lgkmcnt(0)
              v_add_f32_e32 v1, s2, v1
              v_add_f32_e32 v1, v4, v1
              s_endpgm
            gfx1201:
              global_load_b32 v1, v0, s[0:1]
              global_load_b32 v2, v0, s[0:1]
              global_store_b32 v0, v0, s[0:1]
              ds_load_b32 v3, v0
              s_load_b32 s2, s[0:1], 0x0
              ds_load_b32 v4, v0
              s_wait_loadcnt_dscnt 1
              v_add_f32_e32 v1, v1, v3
              global_load_b32 v2, v0, s[0:1]
              s_wait_kmcnt 0
              v_add_f32_e32 v1, s2, v1
              s_wait_dscnt 0
              v_add_f32_e32 v1, v4, v1
              s_endpgm
        "#]],
    );
}

#[test]
fn waits_follow_joins_and_back_edges() {
    let body = "[next=b1]:
        s4 = s_load_b32 s0.2, _
b1[next=b2]:
        v5 = v_add_f32 s4, v1
        v1 = global_load_b32 v0, s0.2
        s_cbranch_scc1 b3, scc
b2[next=b3]:
        v2 = global_load_b32 v0, s0.2
b3[next=b4]:
        v3 = global_load_b32 v0, s0.2
        s_cbranch_vccnz b1, vcc
b4:
        v2 = v_mov_b32 0
        s_endpgm";
    check(
        WAITS,
        &[GFX1030],
        body,
        expect![[r#"
        gfx1030:
          s_load_dword s4, s[0:1], 0x0
          s_waitcnt lgkmcnt(0)
        .L0_0:
          s_waitcnt vmcnt(1)
          v_add_f32_e32 v5, s4, v1
          global_load_dword v1, v0, s[0:1]
          s_cbranch_scc1 .L0_1
          global_load_dword v2, v0, s[0:1]
        .L0_1:
          global_load_dword v3, v0, s[0:1]
          s_cbranch_vccnz .L0_0
          s_waitcnt vmcnt(1)
          v_mov_b32_e32 v2, 0
          s_endpgm
    "#]],
    );
}

#[test]
fn soft_waits_keep_only_what_is_in_flight() {
    let body = ":
        soft_wait 7
        ds_store_b32 v0, v1
        global_store_b32 v0, v1, s0.2
        soft_wait 7
        soft_wait 7
        v1 = flat_load_b32 v2.2
        v4 = ds_load_b32 v0
        v1 = v_mov_b32 v1
        s_endpgm";
    check(
        WAITS,
        &[GFX900, GFX1030, GFX1201],
        body,
        expect![[r#"
            gfx900:
              ds_write_b32 v0, v1
              global_store_dword v0, v1, s[0:1]
              s_waitcnt vmcnt(0) lgkmcnt(0)
              flat_load_dword v1, v[2:3]
              ds_read_b32 v4, v0
              s_waitcnt vmcnt(0) lgkmcnt(0)
              v_mov_b32_e32 v1, v1
              s_endpgm
            gfx1030:
              ds_write_b32 v0, v1
              global_store_dword v0, v1, s[0:1]
              s_waitcnt lgkmcnt(0)
              s_waitcnt_vscnt null, 0
              flat_load_dword v1, v[2:3]
              ds_read_b32 v4, v0
              s_waitcnt vmcnt(0) lgkmcnt(0)
              v_mov_b32_e32 v1, v1
              s_endpgm
            gfx1201:
              ds_store_b32 v0, v1
              global_store_b32 v0, v1, s[0:1]
              s_wait_storecnt_dscnt 0
              flat_load_b32 v1, v[2:3]
              ds_load_b32 v4, v0
              s_wait_loadcnt_dscnt 0
              v_mov_b32_e32 v1, v1
              s_endpgm
        "#]],
    );
}

#[test]
fn gfx9_hazards_cross_edges() {
    let body = "[next=b1]:
        s2 = v_readfirstlane_b32 v0
        s_cbranch_scc1 b2, scc
b1[next=b2]:
        v1 = v_mov_b32 0
        v2 = v_mov_b32 0
b2:
        v0 = global_load_b32 v0, s2.2
        v1 = global_load_b32 v2, s2.2
        global_store_b96 v5, v6.3, s2.2
        v7 = v_mov_b32 0
        v8 = v_mov_b32[variant=2 pattern=280574] v7
        v1, vcc = v_div_scale_f32 v2, v2, v3
        v1 = v_div_fmas_f32 v1, v2, v3, vcc
        s106 = s_mov_b32 0
        s_cbranch_vccz b2, vcc
        s_endpgm";
    check(
        HAZARDS,
        &[GFX900],
        body,
        expect![[r#"
        gfx900:
          v_readfirstlane_b32 s2, v0
          s_cbranch_scc1 .L0_0
          v_mov_b32_e32 v1, 0
          v_mov_b32_e32 v2, 0
        .L0_0:
          s_nop 3
          global_load_dword v0, v0, s[2:3]
          s_nop 0
          global_load_dword v1, v2, s[2:3]
          s_nop 0
          global_store_dwordx3 v5, v[6:8], s[2:3]
          s_nop 0
          v_mov_b32_e32 v7, 0
          s_nop 1
          v_mov_b32_dpp v8, v7 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
          v_div_scale_f32 v1, vcc, v2, v2, v3
          s_nop 3
          v_div_fmas_f32 v1, v1, v2, v3
          s_mov_b32 vcc_lo, 0
          s_mov_b64 vcc, vcc
          s_cbranch_vccz .L0_0
          s_endpgm
    "#]],
    );
}

#[test]
fn gfx11_hazards_cross_a_back_edge() {
    let body = "[next=b1]:
        _ = v_cmpx_eq_u32 v0, v1
b1:
        v3 = v_permlane16_b32 v2, s0, s1, v3
        v4 = v_rcp_f32 v2
        v5 = v_add_f32 v1, v1
        v1 = v_rcp_f32 v2
        s_cbranch_scc1 b1, scc
        s_endpgm";
    check(
        HAZARDS,
        &[GFX1100],
        body,
        expect![[r#"
        gfx1100:
          v_cmpx_eq_u32_e32 v0, v1
        .L0_0:
          v_mov_b32_e32 v2, v2
          v_permlane16_b32 v3, v2, s0, s1
          v_rcp_f32_e32 v4, v2
          s_waitcnt_depctr 0xfff
          v_add_f32_e32 v5, v1, v1
          v_rcp_f32_e32 v1, v2
          s_cbranch_scc1 .L0_0
          s_endpgm
    "#]],
    );
}

#[test]
fn a_filler_waits_for_the_register_that_it_moves() {
    let body = ":
        v2 = v_rcp_f32 v0
        _ = v_cmpx_eq_u32 v0, v1
        v3 = v_permlane16_b32 v2, s0, s1, v3
        exec = s_mov_b32 s8
        _ = v_cmpx_eq_u32 v0, v1
        v3 = v_permlane16_b32 v0, s0, s1, v3
        s_endpgm";
    check(
        HAZARDS,
        &[GFX1100],
        body,
        expect![[r#"
        gfx1100:
          v_rcp_f32_e32 v2, v0
          v_cmpx_eq_u32_e32 v0, v1
          s_waitcnt_depctr 0xfff
          v_mov_b32_e32 v2, v2
          v_permlane16_b32 v3, v2, s0, s1
          s_mov_b32 exec_lo, s8
          v_cmpx_eq_u32_e32 v0, v1
          v_mov_b32_e32 v0, v0
          v_permlane16_b32 v3, v0, s0, s1
          s_endpgm
    "#]],
    );
    check(
        HAZARDS,
        &[GFX1100_WAVE64],
        &body.replace("s_mov_b32 s8", "s_mov_b64 s8.2"),
        expect![[r#"
        gfx1100:
          v_rcp_f32_e32 v2, v0
          v_cmpx_eq_u32_e32 v0, v1
          s_waitcnt_depctr 0xfff
          v_mov_b32_e32 v2, v2
          v_permlane16_b32 v3, v2, s0, s1
          s_mov_b64 exec, s[8:9]
          v_cmpx_eq_u32_e32 v0, v1
          s_waitcnt_depctr 0xfff
          v_mov_b32_e32 v0, v0
          v_permlane16_b32 v3, v0, s0, s1
          s_endpgm
    "#]],
    );
}

#[test]
fn a_replayed_store_keeps_its_sources() {
    let body = ":
        global_store_b32 v0, v1, s0.2
        global_store_b32 v0, v2, s0.2
        v1 = global_load_b32 v3, s0.2
        s_endpgm";
    check(
        HAZARDS,
        &[GFX900],
        body,
        expect![[r#"
        gfx900:
          global_store_dword v0, v1, s[0:1]
          global_store_dword v0, v2, s[0:1]
          s_nop 0
          global_load_dword v1, v3, s[0:1]
          s_endpgm
    "#]],
    );
}

#[test]
fn rewritten_scalars_are_waited_for() {
    let body = ":
        v1 = v_cndmask_b32 v0, v1, vcc
        v2 = v_add_f32 s1, v0
        s0 = s_mov_b32 1
        exec = s_mov_b64 s8.2
        v3 = v_add_f32 s0, v0
        vcc = v_cmp_eq_u32 v2, v3
        v1 = v_cndmask_b32 v0, v1, vcc
        s_endpgm";
    check(
        HAZARDS,
        &[GFX1100_WAVE64, Subtarget { wave: WaveSize::Wave64, ..GFX1201 }],
        body,
        expect![[r#"
        gfx1100:
          v_cndmask_b32_e32 v1, v0, v1, vcc
          v_add_f32_e32 v2, s1, v0
          s_mov_b32 s0, 1
          s_mov_b64 exec, s[8:9]
          v_add_f32_e32 v3, s0, v0
          s_waitcnt_depctr 0xfff
          v_cmp_eq_u32_e32 vcc, v2, v3
          s_waitcnt_depctr 0xfffd
          v_cndmask_b32_e32 v1, v0, v1, vcc
          s_endpgm
        gfx1201:
          v_cndmask_b32_e32 v1, v0, v1, vcc
          v_add_f32_e32 v2, s1, v0
          s_mov_b32 s0, 1
          s_mov_b64 exec, s[8:9]
          s_wait_alu 0xfffe
          v_add_f32_e32 v3, s0, v0
          v_cmp_eq_u32_e32 vcc, v2, v3
          s_wait_alu 0xfffd
          v_cndmask_b32_e32 v1, v0, v1, vcc
          s_endpgm
    "#]],
    );
}

#[test]
fn forwarding_is_waited_for_after_any_number_of_mask_changes() {
    let changes = "  exec = s_mov_b64 s8.2\n".repeat(12);
    let body = format!(":\n  v1 = v_mov_b32 0\n{changes}  v2 = v_mov_b32 0\n{changes}  v3 = v_add_f32 v1, v2");
    let func = &mut testing::kernel(&body, GFX1100_WAVE64).functions[0];
    HAZARDS(func).unwrap();
    assert!(func.all_insts().any(|inst| func.opcode(inst) == Op::SWaitcntDepctr.opcode()));
}

#[test]
fn pairs_respect_banks_and_dependencies() {
    let body = ":
        v0 = v_and_b32 15, v8
        v2 = v_add_f32 v8, v9
        v3 = v_mul_f32 v12, v14
        v4 = v_mul_f32 v10, v10
        v5 = v_mul_f32 v4, v11
        v6 = v_mov_b32 1000
        v7 = v_mov_b32 1001
        exec = s_mov_b32 s0
        v9 = v_mov_b32 0
        v10 = v_sub_f32 v1, v2
        s_endpgm";
    check(
        DUAL,
        &[GFX1100],
        body,
        expect![[r#"
        gfx1100:
          v_dual_mul_f32 v3, v12, v14 :: v_dual_and_b32 v0, 15, v8
          v_dual_mul_f32 v4, v10, v10 :: v_dual_mov_b32 v7, 0x3e9
          v_dual_add_f32 v2, v9, v8 :: v_dual_mul_f32 v5, v4, v11
          v_mov_b32_e32 v6, 0x3e8
          s_mov_b32 exec_lo, s0
          v_dual_mov_b32 v9, 0 :: v_dual_sub_f32 v10, v1, v2
          s_endpgm
    "#]],
    );
}

#[test]
fn a_pair_does_not_hide_a_later_write() {
    let body = ":
        v0 = v_mov_b32 1
        v2 = v_mov_b32 2
        v0 = v_not_b32 v0
        v1 = v_mov_b32 3
        v3 = v_mov_b32 v0
        s_endpgm";
    check(
        DUAL,
        &[GFX1100],
        body,
        expect![[r#"
        gfx1100:
          v_dual_mov_b32 v0, 1 :: v_dual_mov_b32 v1, 3
          v_mov_b32_e32 v2, 2
          v_not_b32_e32 v0, v0
          v_mov_b32_e32 v3, v0
          s_endpgm
    "#]],
    );
}

#[test]
fn shrinking_picks_short_opcodes() {
    let body = ":
        v0 = v_sub_f32 v1, s0
        v0 = v_fma_f32 v1, s0, v0
        v0 = v_fma_f32 v1, v2, 1000
        v0 = v_fma_f32 v1, 1000, v2
        v0 = v_sub_nc_u32 v1, 3
        s0 = s_mov_b32 -1000
        s0, scc = s_add_i32 1000, s0
        scc = s_cmp_lt_u32 40000, s0
        scc = s_cmp_lt_i32 s0, 40000
        s_cbranch_scc1 b1, scc
        jump b2
b1:
        jump b2
b2:
        unreachable";
    check(
        SHRINK,
        &[GFX1100],
        body,
        expect![[r#"
        gfx1100:
          v_subrev_f32_e32 v0, s0, v1
          v_fmac_f32_e32 v0, s0, v1
          v_fmaak_f32 v0, v1, v2, 0x3e8
          v_fmamk_f32 v0, v1, 0x3e8, v2
          v_add_nc_u32_e32 v0, -3, v1
          s_movk_i32 s0, 0xfc18
          s_addk_i32 s0, 0x3e8
          s_cmpk_gt_u32 s0, 0x9c40
          s_cmp_lt_i32 s0, 0x9c40
          s_cbranch_scc0 .L0_0
        .L0_0:
          s_endpgm
    "#]],
    );
}

#[test]
fn hints_mark_clauses_and_stalls() {
    let body = ":
        v8 = global_load_b32 v0, s0.2
        v9 = global_load_b32 v0, s0.2
        v1 = v_add_f32 v0, v0
        v2 = v_rcp_f32 v1
        s2 = s_mov_b32 0
        v3 = v_add_f32 s2, v0
        v4 = v_add_f32 v2, v3
        s_endpgm";
    check(
        HINTS,
        &[GFX1201],
        body,
        expect![[r#"
        gfx1201:
          s_clause 1
          global_load_b32 v8, v0, s[0:1]
          global_load_b32 v9, v0, s[0:1]
          v_add_f32_e32 v1, v0, v0
          s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
          v_rcp_f32_e32 v2, v1
          s_mov_b32 s2, 0
          v_add_f32_e32 v3, s2, v0
          s_delay_alu instid0(VALU_DEP_1) | instskip(SAME) | instid1(TRANS32_DEP_1)
          v_add_f32_e32 v4, v2, v3
          s_endpgm
    "#]],
    );
}

#[test]
fn passes_refuse_other_stages() {
    for pass in [SHRINK, DUAL, WAITS, HAZARDS, HINTS] {
        assert_eq!(pass(&mut Function::default()).unwrap_err().kind(), lanec_ir::ErrorKind::Stage);
    }
}
