//! Legalised code does what it did, and uses only what its target has.

use crate::{
    check_each, effort,
    targets::{self, Target},
    transformed,
};
use lanec_ir::{
    Builder, ErrorKind, Function, Opcode, Operand, Result, Type,
    generate::{Case, Probe},
    interpret::{Datum, Interpreter},
    text::{self, Program},
};

fn check(case: &Case, changed: &Program) -> Result<()> {
    let mut interpreter = Interpreter::new(&changed.module, &changed.functions)?;
    interpreter.outside = Some(Box::new(targets::run_helper));
    case.compare(&case.interpret(&case.program)?, &interpreter.launch(&case.launch)?)
}

fn check_legalised(target: &Target, case: &Case) -> Result<()> {
    check(case, &transformed(&case.program, |func, declaration| target.legalise(func, declaration))?)
}

/// From an effort of 16 on, this takes every probe.
fn sweep(target: &Target) {
    const SHARE: usize = 16;
    let probes = Probe::all(&target.settings).into_iter().step_by(SHARE.div_ceil(effort()) | 1);
    check_each(probes, |probe| {
        probe.case(32 * effort().div_ceil(SHARE), 0).map_or(Ok(()), |case| check_legalised(target, &case))
    });
}

fn random_programs(target: &Target) {
    check_each(0..8 * effort() as u64, |&seed| check_legalised(target, &Case::from_seed(seed, &target.settings)));
}

macro_rules! for_targets {
    ($($target:ident)*) => {$(
        mod $target {
            #[test]
            fn sweep() {
                super::sweep(&crate::targets::$target());
            }

            #[test]
            fn random_programs() {
                super::random_programs(&crate::targets::$target());
            }
        }
    )*};
}
for_targets!(rich_gpu bare_gpu bare_gpu_with_denormals soft_cpu vector_cpu);

/// Moves each normal `f32` reciprocal and root by `units` in the last place.
fn disturb(func: &mut Function, units: i64) {
    const NORMAL: i32 = 0x108;
    for block in func.blocks() {
        let mut builder = Builder::new(func, block);
        for inst in std::mem::take(&mut builder.func[block].insts) {
            let opcode = builder.func.opcode(inst);
            if !matches!(opcode, Opcode::RCP_APPROX | Opcode::SQRT_APPROX)
                || builder.func.result(inst).ty() != Type::F32
            {
                builder.keep(inst);
                continue;
            }
            let exact = builder.unary(opcode, builder.func.sources(inst)[0]);
            let bits = builder.cast(Opcode::BITCAST, Type::I32, exact);
            let moved = builder.binary_imm(Opcode::ADD, bits, units);
            let moved = builder.cast(Opcode::BITCAST, Type::F32, moved);
            let is_normal = builder.op(Opcode::FCLASS, Type::I1, &[exact, Operand::i32(NORMAL)]);
            builder.func.rewrite(inst, Opcode::SELECT, &[is_normal, moved, exact]);
            builder.keep(inst);
        }
    }
}

#[test]
fn quotients_and_roots_survive_approximations_that_are_a_unit_off() {
    let divides = |probe: &Probe| {
        let name = probe.to_string();
        let is_exact =
            ["udiv", "srem", "fdiv", "sqrt"].iter().any(|opcode| name.starts_with(&format!("{opcode}[0 0x0]")));
        is_exact && ["[i16]", "[i32]", "[i64]", "[f32]"].iter().any(|result| name.ends_with(result))
    };
    for (target, units) in
        [(targets::rich_gpu(), 1), (targets::rich_gpu(), -1), (targets::bare_gpu(), 1), (targets::bare_gpu(), -1)]
    {
        check_each(Probe::all(&target.settings).into_iter().filter(divides), |probe| {
            let case = probe.case(256 * effort(), 1).expect("some quotients are defined");
            let mut program = transformed(&case.program, |func, declaration| target.legalise(func, declaration))?;
            disturb(&mut program.functions[0], units);
            check(&case, &program)
        });
    }
}

#[test]
fn what_a_target_cannot_do_is_refused_at_its_place() {
    let source = "lir 1\nfunction @f(f64) -> (f64) {\nb0:\n  %x:f64 = params\n  %y:f64 = fadd %x, %x\n  return %y\n}";
    let program = text::parse(source, &[]).unwrap();
    let error = transformed(&program, |func, declaration| targets::bare_gpu().legalise(func, declaration)).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::Unsupported, "this target cannot do `fadd` on f64")
    );
    assert_eq!(source[..error.origin().offset().unwrap()].matches('\n').count(), 4);
}

/// Calls the one function of `source` before and after legalising, with each pair of `numbers`.
fn check_pairs(target: &Target, source: &str, numbers: impl Iterator<Item = (u64, u64)>) {
    let before = text::parse(&format!("lir 1\n{source}"), &[]).unwrap();
    let after = transformed(&before, |func, declaration| target.legalise(func, declaration)).unwrap();
    let mut interpreters = [&before, &after].map(|it| Interpreter::new(&it.module, &it.functions).unwrap());
    for pair in numbers {
        let arguments = [pair.0, pair.1].map(|number| Datum::scalar(Type::I8, number));
        let [expected, found] = interpreters.each_mut().map(|it| it.call(before.functions[0].symbol, &arguments));
        assert_eq!(found.unwrap(), expected.unwrap(), "{pair:?} in {source}");
    }
}

#[test]
fn each_number_reaches_its_case() {
    for (stride, target) in
        [1, 2, 3, 11].into_iter().flat_map(|it| [(it, targets::bare_gpu()), (it, targets::soft_cpu())])
    {
        let case = |index: u32| {
            format!(", {}:i8, {}", (index * stride + index / 5 + 250) % 256, ["x", "y", "y"][index as usize % 3])
        };
        let source = format!(
            "function @f(i8, i8) -> (i32) {{\nb0:\n%a:i8, %b:i8 = params\nswitch %a, z{}
            x:\nreturn 1:i32\ny:\nreturn 2:i32\nz:\nreturn 3:i32\n}}",
            (0..20).map(case).collect::<String>()
        );
        check_pairs(&target, &source, (0..256).map(|number| (number, 0)));
    }
}

#[test]
fn atomic_updates_of_a_byte_spare_its_neighbours() {
    const EDGES: [u64; 6] = [0, 1, 2, 0x7f, 0x80, 0xff];
    for opcode in Opcode::generic().filter(|it| (Opcode::ATOMIC_XCHG..=Opcode::ATOMIC_DEC).contains(it)) {
        let source = format!(
            r#"variable[align=4 space=1 size=4] @cell = "11223344"
            function @f(i8, i8) -> (i8, i32) {{
            b0:
              %a:i8, %b:i8 = params
              store[space=1 size=1] @cell:p64.1[offset=2], %a
              %old:i8 = {opcode:?}[space=1 size=1 order=seq_cst] @cell:p64.1[offset=2], %b
              %word:i32 = load[space=1 size=4 align=4] @cell:p64.1
              return %old, %word
            }}"#
        );
        check_pairs(&targets::rich_gpu(), &source, EDGES.into_iter().flat_map(|old| EDGES.map(|value| (old, value))));
    }
}

#[test]
fn a_vector_counts_whole_in_the_size_of_a_number_built_from_it() {
    let source = "function @f(i8, i8) -> (i64) {
        b0:
          %a:i8, %b:i8 = params
          %low:i32 = zext %a
          %lane:i16 = zext %b
          %high:i16x2 = build %lane, %lane
          %whole:i64 = build %low, %high
          %quotient:i64 = udiv %whole, 0x1000000000001:i64
          return %quotient
        }";
    check_pairs(&targets::rich_gpu(), source, [(0, 0), (1, 7), (0xff, 0xff)].into_iter());
}
