//! The order that the scheduler gives small blocks.

use lanec_amdgpu_isa::{Processor, Subtarget};

use super::{DeferUses, MergeAccesses, Scheduler};
use crate::emit::Abi;
use crate::late::testing::program;

const GLOBAL: &str = "[space=1 size=4]";

/// The new order of `lines`, by their indices. `%v` and `%p` are a VGPR and a scalar pointer.
fn order(lines: &[String], max_vgprs: u32) -> Vec<usize> {
    let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    let text = format!("function[kernel] @k() {{[selected]\nb0:\n  %v:v1, %p:s2 = params\n{body}  s_endpgm\n}}");
    let mut program = program(&text, Abi { max_vgprs, ..Abi::new(Subtarget::new(Processor::Gfx1030)) });
    let func = &mut program.functions[0];
    let before: Vec<_> = func.all_insts().skip(1).take(lines.len()).collect();
    Scheduler::default().run(func).unwrap();
    func.all_insts().filter_map(|inst| before.iter().position(|&known| known == inst)).collect()
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.trim().replace("[]", GLOBAL)).collect()
}

fn position(order: &[usize], line: usize) -> usize {
    order.iter().position(|&other| other == line).unwrap()
}

/// The lines that load `count` values, and those that add each to a sum.
fn loads_and_sums(count: usize) -> (Vec<String>, Vec<String>) {
    let load = |index| format!("%x{index}:v1 = global_load_b32{GLOBAL} %v, %p, {}, 0", 4 * index);
    let sum = |index| format!("%s{}:v1 = v_add_f32 %s{index}, %x{index}", index + 1).replace("%s0", "%v");
    ((0..count).map(load).collect(), (0..count).map(sum).collect())
}

#[test]
fn loads_go_ahead_of_stalls() {
    let (loads, sums) = loads_and_sums(3);
    let mut lines: Vec<_> = loads.into_iter().zip(sums).flat_map(<[_; 2]>::from).collect();
    lines.push(format!("global_store_b32{GLOBAL} %v, %s3, %p"));
    assert_eq!(order(&lines, 256), [0, 2, 4, 1, 3, 5, 6]);
}

#[test]
fn loads_sink_to_stay_within_the_registers() {
    const COUNT: usize = 40;
    let (loads, sums) = loads_and_sums(COUNT);
    let lines = [loads, sums, vec![format!("global_store_b32{GLOBAL} %v, %s{COUNT}, %p")]].concat();
    let in_flight = order(&lines, 16).into_iter().scan(0, |live, line| {
        *live += if line < COUNT { 1 } else { -1 };
        Some(*live)
    });
    assert!((8..=14).contains(&in_flight.max().unwrap()));
}

#[test]
fn loads_pass_only_stores_that_cannot_alias() {
    let order = order(
        &lines(
            "%a:v1 = global_load_b32[] %v, %p, 0, 0
            global_store_b32[] %v, %a, %p, 4, 0
            %b:v1 = global_load_b32[] %v, %p, 8, 0
            %c:v1 = global_load_b32[] %v, %p, 4, 0
            s_barrier
            %d:v1 = global_load_b32[] %v, %p, 12, 0
            %e:v1 = v_add3_u32 %b, %c, %d
            global_store_b32[] %v, %e, %p, 0, 0",
        ),
        256,
    );
    assert_eq!(order, [0, 2, 1, 3, 4, 5, 6, 7]);
}

#[test]
fn nothing_destroys_a_live_scc() {
    let order = order(
        &lines(
            "%a:s1 = s_load_b32[] %p, _, 0, 0
            %b:s1 = s_mov_b32 5
            %c:scc = s_cmp_eq_u32 %b, 1
            %d:s1 = s_cselect_b32 %a, 2, %c
            %e:s1, %f:scc[dying] = s_lshl_b32 %b, 2
            %g:v1 = v_add_nc_u32 %d, %e
            global_store_b32[] %v, %g, %p, 0, 0",
        ),
        256,
    );
    assert!(!(position(&order, 2)..position(&order, 3)).contains(&position(&order, 4)));
}

#[test]
fn chains_are_interleaved() {
    let order = order(
        &lines(
            "%a:v1 = v_add_f32 %v, %v
            %b:v1 = v_add_f32 %a, %v
            %c:v1 = v_mul_f32 %v, %v
            %d:v1 = v_mul_f32 %c, %v
            global_store_b32[] %b, %d, %p, 0, 0",
        ),
        256,
    );
    assert_eq!(order, [0, 2, 1, 3, 4]);
}

/// The opcodes of each block after `pass`, with the constants of joined accesses. `text` follows the parameters.
fn opcodes_after(pass: impl FnOnce(&mut lanec_ir::Function) -> lanec_ir::Result<()>, text: &str) -> String {
    let text = format!("function[kernel] @k() {{[selected]\nb0:\n  %v:v1, %p:s2 = params\n{text}\n  s_endpgm\n}}");
    let text = text.replace("[]", "[space=1 size=4 align=4]").replace("[lds]", "[space=3 size=4 align=4]");
    let mut program = program(&text, Abi::new(Subtarget::new(Processor::Gfx1030)));
    let func = &mut program.functions[0];
    pass(func).unwrap();
    let word = |&inst: &lanec_ir::Inst| {
        let constants = func.sources(inst).iter().filter_map(|source| source.as_const()).filter(|&bits| bits != 0);
        constants.fold(func.info(inst).name.to_owned(), |word, bits| format!("{word}:{bits}"))
    };
    func.blocks()
        .map(|block| func[block].insts.iter().map(word).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join(" | ")
}

#[test]
fn neighbours_are_joined_up_to_a_store() {
    let text = "  %a:v1 = ds_load_b32[lds] %v, 4, 0
  %b:v1 = ds_load_b32[lds] %v, 40, 0
  ds_store_b32[lds] %v, %a, 256, 0
  ds_store_b32[lds] %v, %b, 2048, 0
  %c:v1 = ds_load_b32[lds] %v, 8, 0
  %d:s1 = s_load_b32[] %p, _, 16, 0
  %e:s1 = s_load_b32[] %p, _, 4, 0
  %f:v1 = global_load_u16[] %v, %p, 2, 0
  %g:v1 = global_load_u16[] %v, %p, 64, 0
  %h:v1 = v_perm_b32 %g, %f, 84148480";
    assert_eq!(
        opcodes_after(|func| MergeAccesses::default().run(func), text),
        "params ds_load_2addr_b32:1:10 split ds_store_2addr_stride64_b32:1:8 ds_load_b32:8 s_load_b128:4 split \
         global_load_u16:2 global_load_d16_hi_b16:64 s_endpgm"
    );
}

#[test]
fn a_use_waits_until_a_guarded_load_has_started() {
    let text = "  %a:v1 = global_load_b32[] %v, %p
  %b:v1 = v_add_f32 %a, %a
  %c:mask32 = v_cmp_eq_u32 %v, 0
  branch %c, b1, b2
b1:
  %d:v1 = global_load_b32[] %v, %p
  jump b2
b2:
  %e:v1 = phi b0: %v, b1: %d
  global_store_b32[] %e, %b, %p";
    let after = |text: &str| opcodes_after(|func| DeferUses::default().run(func), text);
    assert!(after(text).ends_with("| v_add_f32 global_store_b32 s_endpgm"));
    assert!(
        after(&text.replace("%d:v1 = global_load_b32[] %v", "%d:v1 = global_load_b32[] %b"))
            .contains("v_add_f32 v_cmp")
    );
}
