//! Vector-slot expansion (V1-V9): the pass alone on `.lir`, and each operation from LLVM IR to its result.

use expect_test::{Expect, expect};
use lanec_isel_r600::{ExpandSlots, Processor};
use lanec_r600_isa::{AluOp, ExportTarget};
use lanec_r600_sim::{Invocation, Parameter, Texture};

use crate::support::*;

/// Expands `body`, which is lowered code, and compares the instructions that come of it.
fn expand(processor: Processor, body: &str, expected: Expect) {
    let mut program = parse_lowered(body);
    ExpandSlots::default().run(&mut program.functions[0], processor).unwrap();
    let printed = program.to_string();
    let lines: Vec<&str> = printed.lines().filter(|line| line.starts_with(' ')).map(str::trim).collect();
    expected.assert_eq(&(lines[..lines.len() - 1].join("\n") + "\n"));
}

fn with_parameter(inputs: [f32; 4]) -> Invocation {
    let parameter = Parameter { origin: [1.0, 2.0, 3.0, 4.0], along_i: [8.0, 16.0, 32.0, 64.0], along_j: [4.0; 4] };
    Invocation { inputs: vec![inputs], parameters: vec![Parameter::default(), parameter], ..Invocation::default() }
}

fn interpolation(half: &str, i: u32, j: u32) -> String {
    pixel_shader(&format!(
        "%i = extractelement <4 x float> %a, i32 {i}
         %j = extractelement <4 x float> %a, i32 {j}
         %pair = call <2 x float> @llvm.R600.interp.{half}(i32 1, float %i, float %j)
         %out = shufflevector <2 x float> %pair, <2 x float> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 2>"
    ))
}

#[test]
fn v1_interpolate_xy() {
    assert_shades(&interpolation("xy", 0, 1), &with_parameter([0.5, 0.25, 0.0, 0.0]), [6.0, 11.0, 0.0, 0.0]);
    assert_shades(&interpolation("xy", 3, 3), &with_parameter([0.0, 0.0, 0.0, 0.5]), [7.0, 12.0, 0.0, 0.0]);
    expand(
        Processor::Redwood,
        "$t8:x, $t13:y = INTERP_XY 3:i32, $t0:x, $t1:y",
        expect![[r#"
        $t8:x = INTERP_XY[slot joins_next] $t1:y, 12:i32[parameter]
        $t13:y = INTERP_XY[slot joins_next] $t0:x, 13:i32[parameter]
        $t2:dword[masked] = INTERP_XY[slot joins_next] $t1:y, 14:i32[parameter]
        $t3:dword[masked] = INTERP_XY[slot] $t0:x, 15:i32[parameter]
    "#]],
    );
}

#[test]
fn v2_interpolate_zw() {
    assert_shades(&interpolation("zw", 2, 3), &with_parameter([0.0, 0.0, 0.5, 0.25]), [20.0, 37.0, 0.0, 0.0]);
    expand(
        Processor::Redwood,
        "$t10:z, $t11:w = INTERP_ZW 3:i32, $t2:z, $t3:w",
        expect![[r#"
        $t0:dword[masked] = INTERP_ZW[slot joins_next] $t3:w, 12:i32[parameter]
        $t1:dword[masked] = INTERP_ZW[slot joins_next] $t2:z, 13:i32[parameter]
        $t10:z = INTERP_ZW[slot joins_next] $t3:w, 14:i32[parameter]
        $t11:w = INTERP_ZW[slot] $t2:z, 15:i32[parameter]
    "#]],
    );
}

#[test]
fn v3_flat_parameter() {
    let shader = pixel_shader("%out = call <4 x float> @llvm.R600.interp.const(i32 1)");
    assert_shades(&shader, &with_parameter([0.0; 4]), [1.0, 2.0, 3.0, 4.0]);
    expand(
        Processor::Cayman,
        "$t4:x, $t5:y, $t6:z, $t7:w = INTERP_LOAD_P0 2:i32",
        expect![[r#"
        $t4:x = INTERP_LOAD_P0[slot joins_next] 8:i32[parameter]
        $t5:y = INTERP_LOAD_P0[slot joins_next] 9:i32[parameter]
        $t6:z = INTERP_LOAD_P0[slot joins_next] 10:i32[parameter]
        $t7:w = INTERP_LOAD_P0[slot] 11:i32[parameter]
    "#]],
    );
}

#[test]
fn v4_dot_product() {
    let shader = pixel_shader(
        "%minus = fneg <4 x float> %b
         %turned = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 0, i32 0, i32 1>
         %first = call float @llvm.r600.dot4(<4 x float> %a, <4 x float> %minus)
         %second = call float @llvm.r600.dot4(<4 x float> %turned,
                                             <4 x float> <float 2.0, float 3.0, float 4.0, float 5.0>)
         %sum = fadd float %first, %second
         %out = insertelement <4 x float> zeroinitializer, float %sum, i32 2",
    );
    let invocation = Invocation { inputs: vec![[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]], ..Invocation::default() };
    assert_shades(&shader, &invocation, [0.0, 0.0, -70.0 + 25.0, 0.0]);
    expand(
        Processor::Redwood,
        "$t14:z = DOT4[clamp] $t0:x[neg], $t1:y, $t2:z, $t3:w, $t4:x, $t5:y[abs], 0x40000000:i32, $t7:w",
        expect![[r#"
            $t0:dword[masked] = DOT4[clamp slot joins_next] $t0:x[neg], $t4:x
            $t1:dword[masked] = DOT4[clamp slot joins_next] $t1:y, $t5:y[abs]
            $t14:z = DOT4[clamp slot joins_next] $t2:z, 0x40000000:i32
            $t3:dword[masked] = DOT4[clamp slot] $t3:w, $t7:w
        "#]],
    );
}

#[test]
fn v5_reduction_of_whole_registers() {
    expand(
        Processor::Redwood,
        "$t9:y = DOT4_IEEE $t0:xyzw, $t4:xyzw[neg]\n$t11:w = MAX4 $t4:xyzw",
        expect![[r#"
        $t0:dword[masked] = DOT4_IEEE[slot joins_next] $t0:dword, $t4:dword[neg]
        $t9:y = DOT4_IEEE[slot joins_next] $t1:dword, $t5:dword[neg]
        $t2:dword[masked] = DOT4_IEEE[slot joins_next] $t2:dword, $t6:dword[neg]
        $t3:dword[masked] = DOT4_IEEE[slot] $t3:dword, $t7:dword[neg]
        $t0:dword[masked] = MAX4[slot joins_next] $t4:dword
        $t1:dword[masked] = MAX4[slot joins_next] $t5:dword
        $t2:dword[masked] = MAX4[slot joins_next] $t6:dword
        $t11:w = MAX4[slot] $t7:dword
    "#]],
    );
}

#[test]
fn v6_cube() {
    let shader = pixel_shader("%out = call <4 x float> @llvm.r600.cube(<4 x float> %a)");
    let faces = [
        ([4.0, 2.0, 1.0], [-2.0, -1.0, 8.0, 0.0]),
        ([-4.0, 2.0, 1.0], [-2.0, 1.0, -8.0, 1.0]),
        ([1.0, 4.0, 2.0], [2.0, 1.0, 8.0, 2.0]),
        ([4.0, -4.0, 2.0], [-2.0, 4.0, -8.0, 3.0]),
        ([4.0, 4.0, 4.0], [-4.0, 4.0, 8.0, 4.0]),
        ([1.0, 2.0, -4.0], [-2.0, -1.0, -8.0, 5.0]),
    ];
    for ([x, y, z], expected) in faces {
        assert_shades(&shader, &Invocation { inputs: vec![[x, y, z, 0.0]], ..Invocation::default() }, expected);
    }
    expand(
        Processor::Redwood,
        "$t4:x, $t5:y, $t6:z, $t7:w = CUBE $t0:xyzw",
        expect![[r#"
        $t4:x = CUBE[slot joins_next] $t2:dword, $t1:dword
        $t5:y = CUBE[slot joins_next] $t2:dword, $t0:dword
        $t6:z = CUBE[slot joins_next] $t0:dword, $t2:dword
        $t7:w = CUBE[slot] $t1:dword, $t2:dword
    "#]],
    );
}

#[test]
fn v7_cayman_replicates_multiplies_and_transcendentals() {
    let body = "$t5:y = MULLO_INT $t0:x, 77:i32\n$t4:x = RECIP_IEEE $t1:y[abs]\n$t7:w = SQRT_IEEE $t1:y";
    expand(
        Processor::Cayman,
        body,
        expect![[r#"
        $t0:dword[masked] = MULLO_INT[slot joins_next] $t0:x, 77:i32
        $t5:y = MULLO_INT[slot joins_next] $t0:x, 77:i32
        $t2:dword[masked] = MULLO_INT[slot joins_next] $t0:x, 77:i32
        $t3:dword[masked] = MULLO_INT[slot] $t0:x, 77:i32
        $t4:x = RECIP_IEEE[slot joins_next] $t1:y[abs]
        $t1:dword[masked] = RECIP_IEEE[slot joins_next] $t1:y[abs]
        $t2:dword[masked] = RECIP_IEEE[slot] $t1:y[abs]
        $t0:dword[masked] = SQRT_IEEE[slot joins_next] $t1:y
        $t1:dword[masked] = SQRT_IEEE[slot joins_next] $t1:y
        $t2:dword[masked] = SQRT_IEEE[slot joins_next] $t1:y
        $t7:w = SQRT_IEEE[slot] $t1:y
    "#]],
    );
    expand(
        Processor::Cypress,
        body,
        expect![[r#"
        $t5:y = MULLO_INT $t0:x, 77:i32
        $t4:x = RECIP_IEEE $t1:y[abs]
        $t7:w = SQRT_IEEE $t1:y
    "#]],
    );
    let kernel = map_kernel("%out = mul i32 %x, %x");
    assert_maps(&kernel, &[3, 0x1_0001], |x| x.wrapping_mul(x));
    assert_eq!(count(&compile(&kernel, Processor::Cayman), AluOp::MulLoInt), 4);
}

#[test]
fn v8_set_predicate() {
    expand(
        Processor::Redwood,
        "set_predicate[for_branch] $t0:x\nset_predicate[comparison=8] $t1:y",
        expect![[r#"
        PRED_SETNE_INT[update_mask] $t0:x, 0:i32
        PRED_SETGT[update_predicate] $t1:y, 0:i32
    "#]],
    );
}

#[test]
fn v9_lds_results_leave_their_queue_in_order() {
    let kernel = format!(
        "@table = addrspace(3) global [8 x i32] poison\n{}",
        map_kernel(
            "%own = getelementptr i32, ptr addrspace(3) @table, i32 %id
             store i32 %x, ptr addrspace(3) %own
             call void @llvm.r600.group.barrier()
             %first = load i32, ptr addrspace(3) @table
             %last = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @table, i32 2)
             call void @llvm.r600.group.barrier()
             %old = atomicrmw add ptr addrspace(3) %own, i32 %last monotonic
             %new = load i32, ptr addrspace(3) %own
             %a = mul i32 %first, 1000
             %b = mul i32 %old, 100
             %sum = add i32 %a, %b
             %out = add i32 %sum, %new"
        )
    );
    assert_maps(&kernel, &[1, 2, 3], |x| 1000 + x * 100 + x + 3);
    expand(
        Processor::Redwood,
        "$t5:y, $t6:z = LDS_READ2_RET[space=3 size=4] $t0:x, 8:i32",
        expect![[r#"
        LDS_READ2_RET[space=3 size=4] $t0:x, 8:i32
        $t5:y = MOV 0:i32[special]
        $t6:z = MOV 1:i32[special]
    "#]],
    );
}

#[test]
fn textures_constant_buffers_and_kills() {
    let shader = pixel_shader(
        "%texel = call <4 x float> @llvm.r600.tex(<4 x float> %a, i32 0, i32 0, i32 0, i32 0, i32 0,
                                                  i32 1, i32 1, i32 1, i32 1)
         %test = extractelement <4 x float> %b, i32 0
         call void @llvm.r600.kill(float %test)
         %index = fptosi float %test to i32
         %place = getelementptr <4 x float>, ptr addrspace(9) null, i32 %index
         %scale = load <4 x float>, ptr addrspace(9) %place
         %out = fmul <4 x float> %texel, %scale",
    );
    let given = |test| Invocation {
        inputs: vec![[0.75, 0.0, 0.0, 0.0], [test; 4]],
        constants: vec![vec![], vec![[0.0; 4], [1.0, 2.0, 3.0, 4.0]]],
        textures: vec![Texture { width: 2, height: 1, texels: vec![[0.0; 4], [5.0; 4]] }],
        ..Invocation::default()
    };
    assert_shades(&shader, &given(1.0), [5.0, 10.0, 15.0, 20.0]);
    let object = compile(&shader, Processor::Redwood);
    assert!(object.kernels[0].config.kills);
    assert_eq!(simulator().shade(&object, "main", &given(-0.5)).unwrap(), []);
}

#[test]
fn the_last_export_of_each_kind_is_marked() {
    let export = |base, kind| format!("call void @llvm.r600.store.swizzle(<4 x float> %a, i32 {base}, i32 {kind})\n");
    let body = [export(60, 1), export(0, 2), export(1, 2)].concat();
    let shader = format!(
        "{DECLARATIONS}define amdgpu_vs void @main(<4 x float> inreg %id, <4 x float> inreg %a) {{\n{body}ret void\n}}"
    );
    let invocation = Invocation { inputs: vec![[0.0; 4], [1.0, 2.0, 3.0, 4.0]], ..Invocation::default() };
    let outputs = simulator().shade(&compile(&shader, Processor::Cayman), "main", &invocation).unwrap();
    let marks: Vec<_> = outputs.iter().map(|output| (output.target, output.base, output.done)).collect();
    assert_eq!(
        marks,
        [(ExportTarget::Position, 60, true), (ExportTarget::Parameter, 0, false), (ExportTarget::Parameter, 1, true)]
    );
    assert!(outputs.iter().all(|output| output.values == [1.0, 2.0, 3.0, 4.0].map(Some)));
}
