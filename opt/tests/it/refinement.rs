//! Running a function before and after a pass, on edge values.

use crate::has_attribute;
use lanec_ir::{
    Function, Result, Space, Type,
    eval::Number,
    interpret::{Datum, Interpreter},
    text::Program,
};

const BUFFER_BYTES: usize = 512;
const RUNS: usize = 144;
const FLOATS: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.3, -2.5, 1e-40, 6e4, 3e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

fn edge_value(ty: Type, choice: usize) -> Option<Number> {
    let top = 1 << (ty.lane_bits().min(64) - 1);
    let integers = [0, 1, 2, 4, 7, 255, 1023, top - 1, top, u64::MAX, u64::MAX - 2, 0x1234_5678_9abc_def1];
    Some(if ty.is_float() { Number::float(ty, FLOATS[choice % 12]) } else { Number::new(ty, integers[choice % 12]) })
}

/// The results of one run, and what it leaves in the buffer that each pointer parameter points at.
fn run(program: &Program, func: &Function, run: usize) -> Result<(Vec<Datum>, Vec<u8>)> {
    let mut interpreter = Interpreter::new(&program.module, &program.functions)?;
    let buffer = interpreter.allocate((0..BUFFER_BYTES).map(|index| (index * 37) as u8).collect());
    let argument = |(index, param): (usize, &lanec_ir::Operand)| match param.ty() {
        ty if ty.is_pointer() && ty.space() != Space::PRIVATE => {
            Datum::scalar(ty, buffer + (index * BUFFER_BYTES / 8) as u64)
        }
        // Each pair of neighbouring parameters meets in every combination.
        ty => {
            let choice = if index % 2 == 0 { run } else { run / 12 } + index / 2;
            Datum { ty, lanes: (0..ty.lanes() as usize).map(|lane| edge_value(ty, choice + lane)).collect() }
        }
    };
    let arguments: Vec<Datum> = func.params().iter().enumerate().map(argument).collect();
    Ok((interpreter.call(func.symbol, &arguments)?, interpreter.bytes(buffer, BUFFER_BYTES)?.to_vec()))
}

/// Checks that wherever `func` was defined `before`, it gives the same `after`. Poison may become anything.
pub fn check(before: &Program, after: &Program, func: &Function) {
    let (name, has) = (&after.module[func.symbol].name, |attribute| has_attribute(&after.module, func, attribute));
    let floats_agree = |old: f64, new: f64| {
        let is_close = has("inexact") && (!(1e-30..1e30).contains(&old.abs()) || (old - new).abs() <= old.abs() * 1e-5);
        is_close || (old.is_nan() && new.is_nan()) || (has("unsigned-zeros") && old == new)
    };
    let mut defined = 0;
    for index in 0..RUNS {
        let Ok((expected, memory)) = run(before, func, index) else { continue };
        let (results, new_memory) = run(after, func, index).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(memory, new_memory, "{name}");
        let lanes = |data: Vec<Datum>| data.into_iter().flat_map(|datum| datum.lanes);
        for (old, new) in lanes(expected).zip(lanes(results)).filter_map(|(old, new)| Some((old?, new))) {
            let agrees =
                |new: &Number| *new == old || (old.ty().is_float() && floats_agree(old.to_f64(), new.to_f64()));
            assert!(new.as_ref().is_some_and(agrees), "{name}, run {index}: {old:?} became {new:?}");
        }
        defined += 1;
    }
    assert!(defined > 0, "{name} never ran");
}
