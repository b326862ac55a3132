//! Known bits and trip counts against what really happens, and block layout.

use lanec_ir::{
    Block, Builder, EntityRef, Flags, FloatMode, Function, IntPredicate, Module, Opcode, Operand, Table, Type,
    eval::{Number, evaluate},
    interpret::{Datum, Interpreter, Steps},
    text,
};
use lanec_opt::{
    EstimateFrequencies, Layout,
    analysis::{Flow, KnownBits, SimpleLoop},
};

#[test]
fn known_bits_hold_for_every_value_of_random_expressions() {
    use Opcode as O;
    const OPCODES: [Opcode; 20] = [
        O::ADD,
        O::SUB,
        O::MUL,
        O::UMULH,
        O::AND,
        O::OR,
        O::XOR,
        O::SHL,
        O::LSHR,
        O::ASHR,
        O::UDIV,
        O::UREM,
        O::SDIV,
        O::SREM,
        O::UMIN,
        O::UMAX,
        O::SMIN,
        O::SMAX,
        O::USUB_SAT,
        O::AND,
    ];
    let property = |choices: &mut arbitrary::Unstructured| {
        let mut func = Function::default();
        let mut builder = Builder::entry(&mut func, &[Type::I8]);
        let mut values = builder.func.params().to_vec();
        for _ in 0..8 {
            let (opcode, flags) =
                (*choices.choose(&OPCODES)?, *choices.choose(&[Flags::empty(), Flags::NSW, Flags::NUW])?);
            let constant =
                Operand::constant(Type::I8, (choices.arbitrary::<u8>()? >> choices.int_in_range(0..=7)?).into());
            let (left, right) = (*choices.choose(&values)?, *choices.choose(&values)?);
            let flags = if matches!(opcode, O::ADD | O::SUB | O::MUL | O::SHL) { flags } else { Flags::empty() };
            values.push(builder.binary(
                opcode.with_flags(flags),
                left,
                if choices.arbitrary()? { constant } else { right },
            ));
        }
        let mut known = KnownBits::default();
        known.compute(&func, &Module::default());
        for input in 0..256 {
            let mut numbers = vec![Some(Number::new(Type::I8, input))];
            for inst in func.all_insts().skip(1) {
                let number =
                    |source: Operand| source.as_value().map_or(Number::of(source), |it| numbers[it.index()].clone());
                let sources: Option<Vec<Number>> = func.sources(inst).iter().map(|&source| number(source)).collect();
                let result =
                    sources.and_then(|it| evaluate(func[inst].head(), &it, &[Type::I8], FloatMode::empty()).ok());
                if let Some(byte) = result.as_ref().map(|(number, _)| number.low()) {
                    let bits = known.of(func.result(inst));
                    let (least, most) = bits.signed_range();
                    let holds = byte & !bits.possible() == 0 && byte & bits.ones() == bits.ones() && byte <= bits.max();
                    assert!(holds && (least..=most).contains(&(byte as i8).into()), "{byte} is not {bits:?}");
                }
                numbers.push(result.map(|(number, _)| number));
            }
        }
        Ok(())
    };
    for seed in 0..150u64 {
        let bytes: Vec<u8> = (0..96u64)
            .map(|index| ((seed * 96 + index + 1).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
            .collect();
        let outcome: arbitrary::Result<()> = property(&mut arbitrary::Unstructured::new(&bytes));
        outcome.unwrap();
    }
}

/// A function that gives how often its loop ran, and a second result for the test to fill in.
fn counting_loop(predicate: IntPredicate, step: i64, flags: &str, tested: &str) -> text::Program {
    let source = format!(
        "lir 1
        function @count(i8, i8) -> (i8, i8) {{
        entry:
          %start:i8, %limit:i8 = params
          jump loop
        loop:
          %i:i8 = phi entry: %start, loop: %next
          %trips:i8 = phi entry: 1:i8, loop: %more
          %more:i8 = add %trips, 1:i8
          %next:i8 = add{flags} %i, {step}:i8
          %goes_on:i1 = icmp[{}] %{tested}, %limit
          branch %goes_on, loop, done
        done:
          return %trips, %trips
        }}",
        predicate.name()
    );
    text::parse(&source, &[]).unwrap()
}

#[test]
fn emitted_trip_counts_are_those_that_loops_run() {
    let mut checked = 0;
    for &predicate in IntPredicate::ALL {
        for (step, flags, tested) in
            [(1, "", "next"), (-1, "", "i"), (4, "[nsw]", "next"), (2, "[nuw]", "i"), (-2, "[nsw]", "next")]
        {
            let mut program = counting_loop(predicate, step, flags, tested);
            let (func, mut flow, mut homes) = (&mut program.functions[0], Flow::default(), Table::default());
            flow.prepare_loops(func);
            func.find_value_blocks(&mut homes);
            let inner = SimpleLoop::new(func, &flow, &homes, flow.loops.all().next().unwrap()).unwrap();
            let (test, done) = (inner.exit_test(func).unwrap(), Block::new(2));
            let last = func[done].insts.pop().unwrap();
            let Some(count) = test.emit_trip_count(&mut Builder::new(func, done)) else { continue };
            func.sources_mut(last)[1] = count;
            func[done].insts.push(last);
            for ends in [[0, 0], [0, 8], [8, 0], [3, 4], [120, 127], [250, 2], [2, 250], [128, 140], [140, 128]] {
                let mut interpreter = Interpreter::new(&program.module, &program.functions).unwrap();
                interpreter.steps = Steps::new(2000);
                let arguments = ends.map(|end| Datum::scalar(Type::I8, end));
                if let Ok(results) = interpreter.call(program.functions[0].symbol, &arguments) {
                    assert_eq!(results[0], results[1], "{predicate:?}, step {step}, {ends:?}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 100);
}

#[test]
fn layout_puts_a_loop_test_after_its_body_and_cold_code_last() {
    let source = "lir 1
        function @walk(i1, i1) {
        entry:
          %bad:i1, %more:i1 = params
          branch %bad, fail, before
        fail:
          trap
          unreachable
        before:
          jump test
        test:
          branch %more, body, done
        body:
          jump test
        done:
          return
        }";
    let mut func = text::parse(source, &[]).unwrap().functions.remove(0);
    EstimateFrequencies::default().run(&mut func, &mut Flow::default()).unwrap();
    assert_eq!(Layout::default().order(&func), [0, 2, 4, 3, 5, 1].map(Block::new));
}
