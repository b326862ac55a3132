//! Control flow (V21-V26).

use expect_test::expect;
use lanec_isel_r600::Processor::{self, Cayman, Cypress, Redwood};
use lanec_r600_isa::{ClauseOp, Control, Flow, FlowOp};

use crate::support::*;

const IF: &str = "set_predicate[for_branch] $t0:x\nif\n";
/// An arm that is worth jumping over.
const WORK: &str = "$t4:x = NOT_INT $t4:x\n$t4:x = NOT_INT $t4:x\n$t4:x = NOT_INT $t4:x\n";

fn listing(processor: Processor, body: &str) -> String {
    let controls = controls(&emit_lowered(body, processor));
    controls.iter().enumerate().map(|(address, control)| format!("{address} {control}\n")).collect()
}

fn nested_ifs(depth: usize) -> String {
    IF.repeat(depth) + WORK + &"end_if\n".repeat(depth)
}

fn nested_loops(depth: usize, body: &str) -> String {
    "loop\n".repeat(depth) + body + &"break\nend_loop\n".repeat(depth)
}

fn pushes_apart(processor: Processor, body: &str) -> usize {
    let is_push = |control: &&Control| matches!(control, Control::Flow(Flow { op: FlowOp::Push, .. }));
    controls(&emit_lowered(body, processor)).iter().filter(is_push).count()
}

#[test]
fn v21_if() {
    expect![[r#"
        0 ALU_PUSH_BEFORE
        1 JUMP @3
        2 ALU
        3 ELSE @5 POP:1
        4 ALU_POP_AFTER
        5 ALU_PUSH_BEFORE
        6 JUMP @13 POP:1
        7 ALU_PUSH_BEFORE
        8 JUMP @12 POP:1
        9 ALU_PUSH_BEFORE
        10 JUMP @12 POP:2
        11 ALU_POP2_AFTER
        12 POP @13 POP:1
        13 NOP
    "#]]
    .assert_eq(&listing(Cypress, &format!("{IF}{WORK}else\n{WORK}end_if\n{}", nested_ifs(3))));

    // The loads keep the arms from becoming selects.
    let kernel = map_kernel(
        "%odd = trunc i32 %x to i1
         br i1 %odd, label %then, label %else
         then:
         %a = load volatile i32, ptr addrspace(1) %own_input
         %large = icmp ugt i32 %a, 10
         br i1 %large, label %inner, label %join
         inner:
         %b = load volatile i32, ptr addrspace(1) %own_input
         %c = mul i32 %b, 5
         br label %join
         else:
         %d = load volatile i32, ptr addrspace(1) %own_input
         %e = lshr i32 %d, 1
         br label %join
         join:
         %out = phi i32 [7, %then], [%c, %inner], [%e, %else]",
    );
    for inputs in [&[1, 2, 11, 12][..], &[2, 4], &[1], &[13]] {
        assert_maps(&kernel, inputs, |x| [x / 2, if x > 10 { x * 5 } else { 7 }][x as usize % 2]);
    }
}

#[test]
fn v21_an_ordered_comparison_is_not_inverted() {
    let kernel = map_kernel(
        "%float = bitcast i32 %x to float
         %not_less = fcmp uge float %float, 2.0
         br i1 %not_less, label %then, label %join
         then:
         %a = load volatile i32, ptr addrspace(1) %own_input
         br label %join
         join:
         %out = phi i32 [0, %entry], [%a, %then]",
    );
    assert_maps(&kernel, &[1.0, 2.0, f32::NAN].map(f32::to_bits), |x| if f32::from_bits(x) < 2.0 { 0 } else { x });
}

#[test]
fn v22_loop() {
    let body = format!("loop\n{IF}{WORK}break\nend_if\nset_predicate[for_branch] $t1:y\nbreak_unless\nend_loop");
    expect![[r#"
        0 LOOP_START_DX10 @8
        1 ALU_PUSH_BEFORE
        2 JUMP @6 POP:1
        3 ALU
        4 LOOP_BREAK @7
        5 POP @6 POP:1
        6 ALU_BREAK
        7 LOOP_END @1
        8 NOP
    "#]]
    .assert_eq(&listing(Cypress, &body));

    let collatz = map_kernel(
        "br label %head
         head:
         %n = phi i32 [%x, %entry], [%half, %even], [%more, %odd]
         %steps = phi i32 [0, %entry], [%next, %even], [%next, %odd]
         %next = add i32 %steps, 1
         %done = icmp eq i32 %n, 1
         br i1 %done, label %exit, label %step
         step:
         %is_odd = trunc i32 %n to i1
         br i1 %is_odd, label %odd, label %even
         even:
         %half = lshr i32 %n, 1
         br label %head
         odd:
         %thrice = mul i32 %n, 3
         %more = add i32 %thrice, 1
         %tired = icmp ugt i32 %steps, 50
         br i1 %tired, label %exit, label %head
         exit:
         %out = phi i32 [%steps, %head], [-1, %odd]",
    );
    assert_maps(&collatz, &[1, 6, 7, 27], |x| match x {
        1 => 0,
        6 => 8,
        7 => 16,
        _ => u32::MAX,
    });
}

#[test]
fn v22_a_cycle_with_two_entries_is_structured() {
    let kernel = map_kernel(
        "%odd = trunc i32 %x to i1
         br i1 %odd, label %left, label %right
         left:
         %a = phi i32 [%x, %entry], [%d, %right]
         %b = add i32 %a, 3
         br label %right
         right:
         %c = phi i32 [%x, %entry], [%b, %left]
         %d = shl i32 %c, 1
         %small = icmp ult i32 %d, 100
         br i1 %small, label %left, label %exit
         exit:
         %out = add i32 %d, 0",
    );
    assert_maps(&kernel, &[1, 2, 60, 61], |x| {
        let first = if x % 2 == 1 { x + 3 } else { x } * 2;
        std::iter::successors(Some(first), |value| Some((value + 3) * 2)).find(|&value| value >= 100).unwrap()
    });
}

#[test]
fn v23_stack_size() {
    let size = |processor, body: &str| emit_lowered(body, processor).kernels[0].config.stack;
    assert_eq!([0, 3, 4].map(|depth| size(Cypress, &nested_ifs(depth))), [0, 1, 2]);
    assert_eq!([2, 3].map(|depth| size(Cayman, &nested_ifs(depth))), [1, 2]);
    assert_eq!([size(Cypress, &nested_loops(2, "")), size(Cypress, &nested_loops(2, &nested_ifs(1)))], [2, 3]);
    assert_eq!(size(Cayman, &nested_loops(1, "")), 2);
}

#[test]
fn v24_redwood_pushes_apart_from_the_third_level() {
    assert_eq!([2, 3, 6].map(|depth| pushes_apart(Redwood, &nested_ifs(depth))), [0, 1, 4]);
    assert_eq!(pushes_apart(Cypress, &nested_ifs(6)), 0);
}

#[test]
fn v25_cayman_pushes_apart_inside_two_loops() {
    assert_eq!([1, 2].map(|depth| pushes_apart(Cayman, &nested_loops(depth, &nested_ifs(1)))), [0, 1]);
    assert_eq!(pushes_apart(Cypress, &nested_loops(2, &nested_ifs(1))), 0);
}

#[test]
fn v26_control_words_then_fetches_then_alu_clauses() {
    for processor in Processor::ALL {
        let program = decode(&compile(&map_kernel("%out = add i32 %x, 5"), processor));
        let (first, fetch, last) = (&program.statements[0], &program.statements[1], program.statements.last().unwrap());
        let (Control::Alu(alu), Control::Flow(flow)) = (first.control, fetch.control) else { panic!("{program}") };
        assert_eq!((alu.op, flow.address as usize), (ClauseOp::Plain, program.statements.len().next_multiple_of(2)));
        assert_eq!(alu.address, flow.address + 2);
        assert_eq!(
            (last.ends_program, last.control == Control::Flow(Flow::new(FlowOp::End))),
            (processor != Cayman, processor == Cayman)
        );
    }
}
