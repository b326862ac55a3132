//! Groups and clauses at the edge of each limit (V10-V20). The emitter is given lowered code, so that each test
//! decides the registers; the simulator then checks what it packed.

use lanec_isel_r600::Processor::{self, Cayman, Redwood};
use lanec_r600_isa::{AluOp, Control, Select};
use lanec_r600_sim::Invocation;

use crate::support::*;

/// How many operations each group has, clause by clause.
fn shape(processor: Processor, body: &str) -> Vec<Vec<usize>> {
    let program = decode(&emit_lowered(body, processor));
    let clauses = program.statements.iter().filter(|statement| !statement.groups.is_empty());
    clauses.map(|clause| clause.groups.iter().map(|group| group.operations.len()).collect()).collect()
}

/// A move of each source to the next channel, from T8.X on.
fn moves(sources: &[&str]) -> String {
    lines(sources.len(), |index| format!("$t{}:dword = MOV {}", 32 + index, sources[index]))
}

#[test]
fn v10_a_group_holds_five_independent_operations_or_four() {
    let six = moves(&["0:i32"; 6]);
    assert_eq!(shape(Redwood, &six), [[5, 1]]);
    assert_eq!(shape(Cayman, &six), [[4, 2]]);
    assert_eq!(shape(Redwood, "$t4:x = MOV 0:i32\n$t5:y = MOV $t4:x"), [[1, 1]]);
    assert_eq!(shape(Redwood, "$t5:y = MOV $t4:x\n$t4:x = MOV 0:i32"), [[2]]);
    assert_eq!(shape(Redwood, "$t4:x = MOV 0:i32\n$t4:x = MOV 1:i32"), [[1, 1]]);
}

#[test]
fn v10_the_scheduler_fills_groups() {
    let chains = lines(5, |n| {
        format!("%a{n} = xor i32 %x, {}\n%b{n} = lshr i32 %a{n}, 1\n%c{n} = add i32 %b{n}, %x", n % 4 + 2 + n / 4 * 4)
    });
    let sum = "%s = and i32 %c0, %c1\n%t = and i32 %c2, %c3\n%u = or i32 %s, %t\n%out = xor i32 %u, %c4";
    let kernel = map_kernel(&format!("{chains}\n{sum}"));
    let chain = |x: u32, key: u32| ((x ^ key) >> 1) + x;
    assert_maps(&kernel, &[5, 99], |x| (chain(x, 2) & chain(x, 3) | chain(x, 4) & chain(x, 5)) ^ chain(x, 6));
    assert!(groups(&compile(&kernel, Redwood)).iter().any(|group| group.operations.len() == 5));
}

#[test]
fn v11_slot_classes() {
    assert_eq!(shape(Redwood, "$t4:x = RECIP_IEEE $t0:x\n$t5:y = SQRT_IEEE $t0:x"), [[1, 1]]);
    assert_eq!(shape(Redwood, "$t4:x = BCNT_INT $t0:x\n$t8:x = FLT_TO_INT $t0:x"), [[1, 1]]);
    assert_eq!(shape(Redwood, "$t4:x = NOT_INT $t0:x\n$t8:x = BCNT_INT $t0:x"), [[2]]);
    assert_eq!(shape(Cayman, "$t4:x = INT_TO_FLT $t0:x\n$t5:y = UINT_TO_FLT $t0:x"), [[2]]);
    assert_eq!(shape(Cayman, "$t4:x = RECIP_IEEE $t0:x\n$t7:w = MOV $t0:x"), [[4]]);
}

#[test]
fn v12_a_channel_is_read_from_three_registers() {
    assert_eq!(shape(Redwood, &moves(&["$t0:x", "$t4:x", "$t8:x", "$t0:x", "$t4:x"])), [[5]]);
    assert_eq!(shape(Redwood, &moves(&["$t0:x", "$t4:x", "$t8:x", "$t12:x"])), [[3, 1]]);
    // The third fits only if the first two change their swizzles.
    let search = "$t32:x = MOV $t0:x\n$t33:y = MOV $t1:y\n$t34:z = MULADD $t0:x, $t1:y, $t4:x";
    assert_eq!(shape(Redwood, search), [[3]]);
}

#[test]
fn v13_slot_t_reads_two_constants() {
    assert_eq!(shape(Redwood, "$t8:x = BCNT_INT 0:i32\n$t4:x = MULADD 1:i32, 1:i32, $t0:x"), [[2]]);
    assert_eq!(shape(Redwood, "$t8:x = BCNT_INT 0:i32\n$t4:x = MULADD 1:i32, 1:i32, 1:i32"), [[1, 1]]);
}

#[test]
fn v14_a_group_reads_two_half_constants() {
    assert_eq!(shape(Redwood, &moves(&["0:i32[cached]", "1:i32[cached]", "6:i32[cached]", "7:i32[cached]"])), [[4]]);
    assert_eq!(shape(Redwood, &moves(&["0:i32[cached]", "2:i32[cached]", "4:i32[cached]"])), [[2, 1]]);
}

#[test]
fn v15_a_group_has_four_literals() {
    assert_eq!(shape(Redwood, &moves(&["2:i32", "3:i32", "4:i32", "5:i32", "2:i32"])), [[5]]);
    assert_eq!(shape(Redwood, &moves(&["2:i32", "3:i32", "4:i32", "5:i32", "6:i32"])), [[4, 1]]);
    let inline = moves(&["0:i32", "0x3f800000:i32", "1:i32", "-1:i32", "0x3f000000:i32"]);
    assert!(groups(&emit_lowered(&inline, Redwood))[0].literals.is_empty());
}

#[test]
fn v16_results_are_forwarded_within_a_clause() {
    let sources = |between: &str| {
        let body = format!("$t5:y = MOV 0:i32\n$t4:x = RECIP_IEEE 1:i32\n{between}\n$t8:x = ADD $t5:y, $t4:x");
        let sum = groups(&emit_lowered(&body, Redwood))[1].operations[0];
        [sum.sources[0].select, sum.sources[1].select]
    };
    assert_eq!(sources(""), [Select::PreviousVector, Select::PreviousScalar]);
    assert!(sources("end_clause").iter().all(|select| matches!(select, Select::Gpr(_))));
}

#[test]
fn v17_a_third_window_ends_the_clause() {
    assert_eq!(shape(Redwood, &moves(&["0:i32[cached]", "128:i32[cached]", "255:i32[cached]"])), [[2, 1]]);
    assert_eq!(shape(Redwood, &moves(&["0:i32[cached]", "128:i32[cached]", "256:i32[cached]"])), [[2], [1]]);

    let load = |name: &str, space: u32, index: u32| {
        format!(
            "%{name} = load <4 x float>, ptr addrspace({space})
                 getelementptr (<4 x float>, ptr addrspace({space}) null, i32 {index})\n"
        )
    };
    let mad = "%out = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %x, <4 x float> %y, <4 x float> %z)";
    let shader = pixel_shader(&(load("x", 8, 1) + &load("y", 8, 70) + &load("z", 23, 33) + mad));
    let constants = (0..16).map(|buffer| (0..80).map(|index| [(buffer + index) as f32; 4]).collect()).collect();
    assert_shades(&shader, &Invocation { constants, ..Invocation::default() }, [118.0; 4]);
}

#[test]
fn v18_a_clause_has_128_words() {
    let chain = |count| lines(count, |_| "$t4:x = NOT_INT $t4:x".into());
    let lengths = |body: &str| shape(Redwood, body).iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(lengths(&chain(128)), [128]);
    assert_eq!(lengths(&chain(129)), [128, 1]);
    assert_eq!(lengths(&(chain(126) + "\n$t4:x = ADD_INT $t4:x, 9:i32")), [127]);
    assert_eq!(lengths(&(chain(127) + "\n$t4:x = ADD_INT $t4:x, 9:i32")), [127, 1]);
    // What sets a queue or AR stays with what reads it.
    assert_eq!(lengths(&(chain(127) + "\n$t4:x = LDS_READ_RET[space=3 size=4] $t4:x")), [127, 2]);
    assert_eq!(lengths(&(chain(127) + "\n$t4:x = read_frame[space=5 size=4] $t4:x, 0:i32")), [127, 2]);
    assert_eq!(lengths("GROUP_BARRIER\n$t4:x = NOT_INT $t4:x\n$t4:x = NOT_INT $t4:x"), [1, 1]);
}

#[test]
fn v19_a_fetch_clause_has_16_independent_fetches() {
    let fetch =
        |to: usize| format!("$t{to}:dword = fetch[space=1 size=4] $t0:x, _, 0xff8:i32, 1:i32, 0:i32, 4:i32, 1:i32");
    let lengths = |body: &str| {
        let program = decode(&emit_lowered(body, Redwood));
        program
            .statements
            .iter()
            .map(|statement| statement.fetches.len())
            .filter(|&length| length != 0)
            .collect::<Vec<_>>()
    };
    assert_eq!(lengths(&lines(16, |index| fetch(4 + index))), [16]);
    assert_eq!(lengths(&lines(17, |index| fetch(4 + index))), [16, 1]);
    assert_eq!(lengths(&lines(2, |index| fetch(1 + index))), [1, 1]);
}

#[test]
fn v20_short_lived_values_take_clause_temporaries() {
    let steps = lines(20, |n| {
        format!("%a{n} = lshr i32 %v{n}, 3\n%b{n} = shl i32 %v{n}, 7\n%v{} = sub i32 %a{n}, %b{n}", n + 1)
    });
    let kernel = map_kernel(&format!("%v0 = add i32 %x, 1\n{steps}\n%out = add i32 %v20, 1"));
    assert_maps(&kernel, &[77], |x| (0..20).fold(x + 1, |v: u32, _| (v >> 3).wrapping_sub(v << 7)) + 1);
    assert!(compile(&kernel, Redwood).kernels[0].config.gprs <= 2);
}

#[test]
fn v20_a_temporary_that_must_outlast_its_clause_becomes_a_register() {
    let body = |between| format!("$ct0:temporary_x = MOV 0:i32\n{between}\n$t0:x = MOV $ct0:temporary_x");
    assert_eq!(emit_lowered(&body(""), Redwood).kernels[0].config.gprs, 1);
    assert_eq!(emit_lowered(&body("end_clause"), Redwood).kernels[0].config.gprs, 5);
}

/// A kernel that fills a private array of `length` elements of type `ty`, and reads it back at its input.
fn private_array(ty: &str, length: u32) -> String {
    map_kernel(&format!(
        "%array = alloca [{length} x {ty}], addrspace(5)
         br label %fill
         fill:
         %n = phi i32 [0, %entry], [%next, %fill]
         %place = getelementptr {ty}, ptr addrspace(5) %array, i32 %n
         %thrice = mul i32 %n, 3
         %wide = zext i32 %thrice to i64
         %element = trunc i64 %wide to {ty}
         store {ty} %element, ptr addrspace(5) %place
         %next = add i32 %n, 1
         %more = icmp ult i32 %next, {length}
         br i1 %more, label %fill, label %read
         read:
         %chosen = getelementptr {ty}, ptr addrspace(5) %array, i32 %x
         %value = load {ty}, ptr addrspace(5) %chosen
         %extended = zext {ty} %value to i64
         %out = trunc i64 %extended to i32"
    ))
}

#[test]
fn v20_private_arrays_are_indexed_registers_or_scratch_memory() {
    for (ty, length, in_scratch) in [("i32", 96, false), ("i32", 97, true), ("i8", 80, false), ("i16", 400, true)] {
        let kernel = private_array(ty, length);
        assert_maps(&kernel, &[0, 1, 2, 39, length - 1], |x| x * 3);
        let object = compile(&kernel, Redwood);
        let writes_scratch = controls(&object).iter().any(|control| matches!(control, Control::Scratch(_)));
        assert_eq!((writes_scratch, count(&object, AluOp::Mova) == 0), (in_scratch, in_scratch));
    }
}
