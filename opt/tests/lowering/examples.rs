//! What the passes make of small inputs: that it is right is checked elsewhere, and here that it is tidy.

use crate::{control::analyse, declaration, targets, transformed};
use expect_test::{Expect, expect};
use lanec_ir::{Block, Declaration, ErrorKind, Function, Result, text};
use lanec_opt::{
    DeadCode,
    gpu::{InferSpaces, LocalLayout, Outline, Structure},
};

fn parse(source: &str) -> text::Program {
    text::parse(&format!("lir 1\n{source}"), &[]).unwrap()
}

fn check(source: &str, pass: impl FnMut(&mut Function, &Declaration) -> Result<()>, expected: Expect) {
    let program = transformed(&parse(source), pass).unwrap();
    expected.assert_eq(&program.functions[0].display(&program.module).to_string());
}

fn check_legalised(target: targets::Target, source: &str, expected: Expect) {
    check(source, |func, declaration| target.legalise(func, declaration), expected);
}

#[test]
fn narrow_integers_are_masked_only_where_it_shows() {
    let source = "function @f(p32.1) -> (i1) {
        b0:
          %p:p32.1 = params
          %a:i8 = load[space=1 size=1] %p
          %b:i8 = lshr %a, 2:i8
          %c:i8 = add %b, %a
          %d:i8 = xor %c, 5:i8
          store[space=1 size=1] %p, %d
          %e:i1 = icmp[ult] %d, %b
          return %e
        }";
    check_legalised(
        targets::bare_gpu(),
        source,
        expect![[r#"
        function @f(p32.1) -> (i1) {
        b0:
          %0:p32.1 = params
          %1:i8 = load[space=1 size=1] %0
          %2:i32 = zext %1
          %3:i32 = lshr %2, 2:i32
          %4:i32 = add %3, %2
          %5:i32 = xor %4, 5:i32
          %6:i8 = trunc %5
          store[space=1 size=1] %0, %6
          %7:i32 = and %5, 255:i32
          %8:i1 = icmp[ult] %7, %3
          return %8
        }
    "#]],
    );
}

#[test]
fn bytes_that_are_only_moved_stay_packed() {
    let source = "function @f(p64.1, p64.1) {
        b0:
          %p:p64.1, %q:p64.1 = params
          %a:i8x16 = load[space=1 size=16 align=16] %p
          %b:f32x4 = bitcast %a
          %c:f32 = extract_lane %b, 2:i32
          store[space=1 size=16 align=16] %q, %a
          store[space=1 size=4 align=4] %p, %c
          return
        }";
    check_legalised(
        targets::rich_gpu(),
        source,
        expect![[r#"
        function @f(p64.1, p64.1) {
        b0:
          %0:p64.1, %1:p64.1 = params
          %2:i32x4 = load[space=1 size=16 align=16] %0
          %3:i32, %4:i32, %5:i32, %6:i32 = split %2
          %7:f32 = bitcast %5
          %8:i32x4 = build %3, %4, %5, %6
          store[space=1 size=16 align=16] %1, %8
          store[space=1 size=4 align=4] %0, %7
          return
        }
    "#]],
    );
}

#[test]
fn a_quotient_and_its_remainder_share_one_call() {
    let source = "function @f(i64, i64) -> (i64) {
        b0:
          %a:i64, %b:i64 = params
          %q:i64 = sdiv %a, %b
          %r:i64 = srem %a, %b
          %x:i64 = xor %q, %r
          return %x
        }";
    check_legalised(
        targets::soft_cpu(),
        source,
        expect![[r#"
        function @f(i64, i64) -> (i64) {
        b0:
          %0:i64, %1:i64 = params
          %2:i32, %3:i32 = split %0
          %4:i32, %5:i32 = split %1
          %6:i64 = build %2, %3
          %7:i64 = build %4, %5
          %8:i64, %9:i64 = call[may_trap] (i64, i64) -> (i64, i64) "sdiv":p32, %6, %7
          %10:i32, %11:i32 = split %8
          %12:i32, %13:i32 = split %9
          %14:i32 = xor %10, %12
          %15:i32 = xor %11, %13
          %16:i64 = build %14, %15
          return %16
        }
    "#]],
    );
}

#[test]
fn dense_cases_stay_a_switch() {
    let source = "function @f(i8) -> (i32) {
        b0:
          %a:i8 = params
          switch %a, end, 1:i8, one, 2:i8, two, 4:i8, one, 200:i8, two
        one:
          jump end
        two:
          jump end
        end:
          %r:i32 = phi b0: 0:i32, one: 1:i32, two: 2:i32
          return %r
        }";
    check_legalised(
        targets::soft_cpu(),
        source,
        expect![[r#"
        function @f(i8) -> (i32) {
        b0:
          %0:i8 = params
          %1:i32 = zext %0
          %2:i1 = icmp[slt] %1, 200:i32
          branch %2, b1, b2
        b1[frequency=0.5]:
          switch %1, b5, 1:i32, b3, 2:i32, b4, 4:i32, b3
        b2[frequency=0.5]:
          %3:i1 = icmp[eq] %1, 200:i32
          branch %3, b4, b5
        b3:
          jump b5
        b4:
          jump b5
        b5:
          %4:i32 = phi b1: 0:i32, b2: 0:i32, b3: 1:i32, b4: 2:i32
          return %4
        }
    "#]],
    );
}

#[test]
fn a_space_is_followed_around_a_loop() {
    let source = "function @f(p32.3, i1) {
        b0:
          %local:p32.3, %again:i1 = params
          %start:p64 = space_cast %local
          jump b1
        b1:
          %p:p64 = phi b0: %start, b1: %next
          store[size=4 align=4] %p, 0:i32
          %next:p64 = ptr_add %p, 4:i64
          branch %again, b1, b2
        b2:
          return
        }";
    let infer = |func: &mut Function, declaration: &Declaration| {
        InferSpaces::default().run(func, declaration)?;
        DeadCode::default().run(func)
    };
    check(
        source,
        infer,
        expect![[r#"
        function @f(p32.3, i1) {
        b0:
          %0:p32.3, %1:i1 = params
          jump b1
        b1:
          %2:p32.3 = phi b0: %0, b1: %3
          store[space=3 size=4 align=4] %2, 0:i32
          %3:p32.3 = ptr_add %2, 4:i32
          branch %1, b1, b2
        b2:
          return
        }
    "#]],
    );
}

const SEARCH: &str = r#"function[kernel] @f(i32) "reqd_work_group_size"="64,2,1" {
    b0:
      %n:i32 = params
      %x:i32 = local_id 0:i32
      %y:i32 = local_id 1:i32
      jump head
    head:
      %i:i32 = phi b0: %y, latch: %next
      %found:i1 = icmp[eq] %i, %x
      branch %found, done, latch
    latch:
      %next:i32 = add %i, 1:i32
      %more:i1 = icmp[ult] %next, %n
      branch %more, head, done
    done:
      %last:i32 = add %i, %n
      %none:i1 = icmp[eq] %n, 0:i32
      branch %none, then, end
    then:
      jump end
    end:
      %chosen:i32 = phi done: %n, then: %y
      return
    }"#;

#[test]
fn a_counter_is_uniform_only_inside_a_loop_that_lanes_leave_apart() {
    let mut program = parse(SEARCH);
    let func = &mut program.functions[0];
    let uniformity = analyse(func, declaration(&program.module, func)).unwrap();
    let describe = |block: Block| {
        let divergent = func[block]
            .phis_and_insts()
            .filter(|&inst| func.results(inst).iter().any(|&it| uniformity.is_divergent(it)));
        let opcodes: Vec<_> = divergent.map(|inst| func.opcode(inst)).collect();
        format!("{block}: partial {}, divergent {opcodes:?}\n", uniformity.is_partial(block))
    };
    expect![[r#"
        b0: partial false, divergent [local_id]
        b1: partial true, divergent [icmp]
        b2: partial true, divergent []
        b3: partial false, divergent [phi, add]
        b4: partial false, divergent []
        b5: partial false, divergent []
    "#]]
    .assert_eq(&func.blocks().map(describe).collect::<String>());
}

#[test]
fn structured_code_gets_no_guards() {
    let program = transformed(&parse(SEARCH), |func, _| Structure::default().run(func)).unwrap();
    assert_eq!(program.to_string().matches("icmp").count(), SEARCH.matches("icmp").count());
    let steps = format!("{:?}", Outline::default().compute(&program.functions[0]).unwrap());
    expect!["[Block(b0), Loop, Block(b1), If { negated: false }, Block(b2), Break, EndIf, Block(b3), If { negated: true }, Block(b5), Break, EndIf, Block(b4), EndLoop, Block(b6), Block(b7), If { negated: false }, Block(b8), EndIf, Block(b10), Block(b11), Block(b12)]"].assert_eq(&steps);
}

#[test]
fn shared_variables_come_first_and_those_sized_at_launch_last() {
    let program = parse(
        r#"variable[align=4 space=3 size=0] @dynamic
        variable[space=3 size=3] @small = ""
        variable[align=4 space=3 size=64] @large = ""
        variable[align=4 space=3 size=4] @shared = """#,
    );
    let symbols: Vec<_> = program.module.symbols.keys().collect();
    let layout = LocalLayout::new(&program.module, &symbols[3..], &symbols, 1024).unwrap();
    assert_eq!(symbols.iter().map(|&symbol| layout.offset(symbol).unwrap()).collect::<Vec<_>>(), [96, 80, 16, 0]);
    assert_eq!(LocalLayout::new(&program.module, &[], &symbols, 64).unwrap_err().kind(), ErrorKind::Limit);
}
